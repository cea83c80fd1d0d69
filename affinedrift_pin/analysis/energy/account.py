"""The powers along a whole motion, impacts included, and their integrals."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...affine.split import accumulated
from ...core.arrays import Array, chunks
from ...motion.motion import Change, Motion
from ...motion.stretches import stretches
from .exchanges import IMPACT, SLIDING_FRICTION, Powers, loss_name, powers_of, powers_of_impact
from .segments import GROUND_SEGMENT, Segments

_BLOCK = 512
# Through an impact the powers are linear, so the work is exact with any number of steps. The mixing
# needs a few.
_THROUGH_IMPACT = np.linspace(0.0, 1.0, 9)


class Account:
    """Its rows run through each smooth stretch and each impact in turn.

    Every one of those has a clock of its own.
    """

    def __init__(self, motion: Motion, segments: Segments, has_residual: bool) -> None:
        plant = motion.plant
        passive = [name for name in plant.drift_sources if name not in ("velocity", "activation")]
        more = ["residual"] if has_residual else []
        if motion.ground and not plant.is_supported:
            more += [loss_name(plant, SLIDING_FRICTION), loss_name(plant, IMPACT)]
        self.sources = list(dict.fromkeys(["initial", *passive, *plant.input_families(), *more]))
        #: (segments, sources): whose energy each segment holds at the end.
        self.mix: Array = np.eye(len(self.sources))[np.zeros(len(segments.names), dtype=int)]
        self._clocks: list[Array] = []
        self._blocks: list[tuple[Array, ...]] = []
        own_rows = []
        for stretch in stretches(motion):
            smooth = stretch.motion
            first = sum(map(len, self._clocks))
            own_rows.append(first + np.arange(len(smooth.time))[stretch.samples])
            self._add(smooth.time, partial(_powers_along, smooth, segments, has_residual))
            if (change := stretch.ends_in) and change.jump.modes.any():
                self._add(_THROUGH_IMPACT, partial(_powers_through, change, segments))
        #: Where the motion's own samples stand among the rows.
        self.sample_rows = np.concatenate(own_rows)
        #: Each segment's kinetic energy; the power of each source, and its positive parts joint by
        #: joint and segment by segment; the power into each segment; and `Powers.sides`.
        self.energies, self.by_source, self.generating, self.supplied, self.sides = map(
            np.concatenate, zip(*self._blocks, strict=True)
        )

    def _add(self, clock: Array, powers_at: Callable[[slice], Powers]) -> None:
        self._clocks.append(clock)
        for block in chunks(max(len(clock) - 1, 1), _BLOCK):
            rows = slice(block.start, block.stop + 1)
            powers = powers_at(rows)
            self.mix = mixed(self.mix, clock[rows], powers.energies, *flows(powers, self.sources))
            by_source = np.zeros((len(powers.energies), len(self.sources)))
            supplied = np.zeros_like(powers.energies)
            generating = np.zeros_like(by_source)
            for exchange in powers.exchanges:
                for name, power in exchange.sources.items():
                    by_source[:, self.sources.index(name)] += power
                    generating[:, self.sources.index(name)] += np.maximum(power, 0)
                for segment in set(exchange.into) - {GROUND_SEGMENT}:
                    supplied[:, segment] += exchange.into[segment]
            # Blocks overlap by one row.
            self._blocks.append(
                tuple(
                    x[bool(block.start) :]
                    for x in (powers.energies, by_source, generating, supplied, powers.sides)
                )
            )

    def integral(self, powers: Array) -> Array:
        """Of (rows, ...), from the first row on."""
        cuts = np.cumsum([len(clock) for clock in self._clocks])[:-1]
        so_far = 0.0
        pieces = []
        for clock, own in zip(self._clocks, np.split(powers, cuts), strict=True):
            pieces.append(so_far + accumulated(own, clock))
            so_far = pieces[-1][-1]
        return np.concatenate(pieces)


def _powers_along(motion: Motion, segments: Segments, has_residual: bool, rows: slice) -> Powers:
    return powers_of(motion.part(rows), segments, has_residual)


def _powers_through(change: Change, segments: Segments, rows: slice) -> Powers:
    return powers_of_impact(change, segments, _THROUGH_IMPACT[rows])


CONVENTION = "each segment is a well-mixed tank of kinetic energy, tagged by who generated it"
_TRACE = 1e-12  # J that an empty tank is taken to hold, so that its mix is defined


def flows(powers: Powers, sources: Sequence[str]) -> tuple[Array, Array]:
    """W into each segment: from each other (N, segments, segments), and newly generated (N,
    segments, sources).
    """
    count, tanks = powers.energies.shape
    transferred = np.zeros((count, tanks, tanks))
    generated = np.zeros((count, tanks, len(sources)))
    for exchange in powers.exchanges:
        ports = np.array(
            [segment for segment in exchange.into if segment != GROUND_SEGMENT], dtype=int
        )
        if not ports.size:
            continue
        into = np.column_stack([exchange.into[segment] for segment in ports.tolist()])
        gains = np.maximum(into, 0)
        losses = np.maximum(-into, 0)
        transfer = np.minimum(gains.sum(axis=1), losses.sum(axis=1))[:, None, None]
        transferred[:, ports[:, None], ports] += (
            transfer * _shares(gains)[:, :, None] * _shares(losses)[:, None]
        )
        if exchange.sources:
            giving = _shares(np.maximum(np.column_stack(list(exchange.sources.values())), 0))
            fresh = gains - transfer[:, 0] * _shares(gains)
            tags = [sources.index(name) for name in exchange.sources]
            generated[:, ports[:, None], tags] += np.maximum(fresh, 0)[:, :, None] * giving[:, None]
    return transferred, generated


def _shares(amounts: Array) -> Array:
    return np.asarray(amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300))


def mixed(mix: Array, time: Array, energies: Array, transferred: Array, generated: Array) -> Array:
    """Each tank's mix (segments, sources) at the last of N samples, from that at the first.

    The step is implicit, which keeps a nearly empty tank stable. Each new mix is a weighted mean of
    the tank's own and of all that flows in, so its shares stay positive and add up to one.
    """
    spans = np.diff(time)[:, None, None]
    passed, fresh = (spans * (flow[1:] + flow[:-1]) / 2 for flow in (transferred, generated))
    held = energies[:-1] + _TRACE
    weights = held + passed.sum(axis=2) + fresh.sum(axis=2)
    inverses = np.linalg.inv(np.eye(len(mix)) - passed / weights[..., None]) / weights[:, None]
    for inverse, own, new in zip(inverses, held, fresh, strict=True):
        mix = inverse @ (own[:, None] * mix + new)
    return mix
