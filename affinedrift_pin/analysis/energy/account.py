"""The powers along a whole motion, impacts included, and their integrals."""

from collections.abc import Sequence

import numpy as np

from ...affine.split import accumulated
from ...core.arrays import Array, chunks
from ...motion.motion import Motion
from ...motion.stretches import stretches
from .exchanges import IMPACT, SLIDING_FRICTION, Powers, loss_name, powers_of, powers_of_impact
from .segments import GROUND_SEGMENT, Segments

CONVENTION = "each segment is a well-mixed tank of kinetic energy, tagged by who generated it"
# Intervals are taken a block at a time. A block's arrays hold segments × sources values for each,
# and these bound the memory used.
_LONGEST_BLOCK = 512
_VALUES_PER_BLOCK = 4_000_000
_TRACE = 1e-12  # J that an empty tank is taken to hold, so that its mix is defined
# Through an impact the powers are linear, so the work is exact with any number of steps. The mixing
# needs a few.
_THROUGH_IMPACT = np.linspace(0.0, 1.0, 9)


class Account:
    """The energies (J) and powers (W) along a motion.

    The rows run through each smooth stretch and each impact in turn. Every one of those has a
    clock of its own.

    Attributes:
        mix: (segments, sources): whose energy each segment holds at the end.
        sample_rows: Where the motion's own samples stand among the rows.
        energies: (rows, segments): the kinetic energy.
        by_source: (rows, sources): the net power.
        generating: (rows, sources): the sum of its positive parts, exchange by exchange.
        supplied: (rows, segments): the power into each segment.
        sides: See `Powers.sides`.
    """

    def __init__(self, motion: Motion, segments: Segments) -> None:
        self.sources = _source_names(motion)
        self.mix = np.zeros((len(segments.names), len(self.sources)))
        self.mix[:, 0] = 1.0  # at the start it is all initial
        self._clocks: list[Array] = []
        self._blocks: list[list[Array]] = []
        self.sample_rows: list[int] = []
        widest = max(self.mix.size, len(self.mix) ** 2)
        block_length = min(_LONGEST_BLOCK, max(1, _VALUES_PER_BLOCK // widest))
        for stretch in stretches(motion):
            clock = stretch.motion.time
            first = sum(map(len, self._clocks))
            self.sample_rows += range(first, first + len(clock))[stretch.samples]
            self._clocks.append(clock)
            for block in chunks(max(len(clock) - 1, 1), block_length):
                part = stretch.motion.part(slice(block.start, block.stop + 1))
                powers = powers_of(part, segments)
                self._add(part.time, powers, overlap=min(block.start, 1))
            change = stretch.ends_in
            if change and change.jump.modes.any():
                self._clocks.append(_THROUGH_IMPACT)
                self._add(_THROUGH_IMPACT, powers_of_impact(change, segments, _THROUGH_IMPACT))
        columns = map(np.concatenate, zip(*self._blocks, strict=True))
        self.energies, self.by_source, self.generating, self.supplied, self.sides = columns

    def _add(self, time: Array, powers: Powers, overlap: int = 0) -> None:
        """Append a block, whose first `overlap` rows were the last of the block before."""
        self.mix = _mixed(self.mix, time, powers.energies, *_inflows(powers, self.sources))
        by_source = np.zeros((len(time), len(self.sources)))
        generating = np.zeros_like(by_source)
        supplied = np.zeros_like(powers.energies)
        for exchange in powers.exchanges:
            for name, power in exchange.sources.items():
                column = self.sources.index(name)
                by_source[:, column] += power
                generating[:, column] += np.maximum(power, 0)
            for segment, power in exchange.into.items():
                if segment != GROUND_SEGMENT:
                    supplied[:, segment] += power
        block = (powers.energies, by_source, generating, supplied, powers.sides)
        self._blocks.append([values[overlap:] for values in block])

    def integral(self, powers: Array) -> Array:
        """Integrate powers (rows, ...) from the first row on."""
        so_far = 0.0
        pieces = []
        for clock in self._clocks:
            own, powers = np.split(powers, [len(clock)])
            pieces.append(so_far + accumulated(own, clock))
            so_far = pieces[-1][-1]
        return np.concatenate(pieces)

    def amount(self, powers: Array) -> Array:
        """Return the whole integral of powers that are never negative.

        Simpson's rule can take that below zero, so it is clipped.
        """
        return np.asarray(np.maximum(self.integral(powers)[-1], 0))


def _source_names(motion: Motion) -> list[str]:
    """Name whatever can do work on this motion, after "initial" for the energy at the start."""
    plant = motion.plant
    passive = [name for name in plant.drift_sources if name not in ("velocity", "activation")]
    names = ["initial", *passive, *plant.input_families()]
    if motion.has_residual:
        names.append("residual")
    if motion.ground and not plant.is_supported:
        names += [loss_name(plant, SLIDING_FRICTION), loss_name(plant, IMPACT)]
    return list(dict.fromkeys(names))


def _inflows(powers: Powers, sources: Sequence[str]) -> tuple[Array, Array]:
    """Split the power (W) into each segment by where it comes from.

    Returns:
        What other segments pass on (N, segments, segments), and what is newly generated
        (N, segments, sources).
    """
    count, tanks = powers.energies.shape
    transferred = np.zeros((count, tanks, tanks))
    generated = np.zeros((count, tanks, len(sources)))
    for exchange in powers.exchanges:
        ports = [segment for segment in exchange.into if segment != GROUND_SEGMENT]
        if not ports:
            continue
        receivers = np.array(ports)[:, None]
        into = np.column_stack([exchange.into[segment] for segment in ports])
        gains = np.maximum(into, 0)
        losses = np.maximum(-into, 0)
        transfer = np.minimum(gains.sum(axis=1), losses.sum(axis=1))
        received = transfer[:, None] * _shares(gains)
        transferred[:, receivers, ports] += received[..., None] * _shares(losses)[:, None]
        if exchange.sources:
            giving = np.maximum(np.column_stack(list(exchange.sources.values())), 0)
            fresh = np.maximum(gains - received, 0)
            tags = [sources.index(name) for name in exchange.sources]
            generated[:, receivers, tags] += fresh[..., None] * _shares(giving)[:, None]
    return transferred, generated


def _shares(amounts: Array) -> Array:
    """Scale each row to add up to one, unless it is all zero."""
    return np.asarray(amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300))


def _mixed(mix: Array, time: Array, energies: Array, transferred: Array, generated: Array) -> Array:
    """Carry each tank's mix (segments, sources) from the first of N samples to the last.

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
