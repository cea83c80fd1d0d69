"""The powers along a whole motion, impacts included, and their integrals."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._arrays import Array, chunks
from ..affine.split import accumulated
from ..motion.motion import Change, Motion
from ..motion.stretches import stretches
from .exchanges import IMPACT, SLIDING_FRICTION, Powers, loss_name, powers_of, powers_of_impact
from .mixing import flows, mixed
from .segments import GROUND_SEGMENT, Segments

_BLOCK = 512
# Through an impact the powers are linear, so the work is exact with any number of steps. The mixing needs a few.
_THROUGH_IMPACT = np.linspace(0.0, 1.0, 9)


class Account:
    """Its rows run through each smooth stretch and each impact in turn. Every one of those has a clock of its own."""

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
            smooth, first = stretch.motion, sum(map(len, self._clocks))
            own_rows.append(first + np.arange(len(smooth.time))[stretch.samples])
            self._add(smooth.time, partial(_powers_along, smooth, segments, has_residual))
            if (change := stretch.ends_in) and change.jump.modes.any():
                self._add(_THROUGH_IMPACT, partial(_powers_through, change, segments))
        #: Where the motion's own samples stand among the rows.
        self.sample_rows = np.concatenate(own_rows)
        #: Each segment's kinetic energy; the power of each source, and its positive parts joint by joint and segment by
        #: segment; the power into each segment; and `Powers.sides`.
        self.energies, self.by_source, self.generating, self.supplied, self.sides = map(
            np.concatenate, zip(*self._blocks, strict=True)
        )

    def _add(self, clock: Array, powers_at: Callable[[slice], Powers]) -> None:
        self._clocks.append(clock)
        for block in chunks(max(len(clock) - 1, 1), _BLOCK):
            rows = slice(block.start, block.stop + 1)
            powers = powers_at(rows)
            self.mix = mixed(self.mix, clock[rows], powers.energies, *flows(powers, self.sources))
            by_source, supplied = np.zeros((len(powers.energies), len(self.sources))), np.zeros_like(powers.energies)
            generating = np.zeros_like(by_source)
            for exchange in powers.exchanges:
                for name, power in exchange.sources.items():
                    by_source[:, self.sources.index(name)] += power
                    generating[:, self.sources.index(name)] += np.maximum(power, 0)
                for segment in set(exchange.into) - {GROUND_SEGMENT}:
                    supplied[:, segment] += exchange.into[segment]
            # Blocks overlap by one row.
            self._blocks.append(
                tuple(x[bool(block.start) :] for x in (powers.energies, by_source, generating, supplied, powers.sides))
            )

    def integral(self, powers: Array) -> Array:
        """Of (rows, ...), from the first row on."""
        cuts, so_far, pieces = np.cumsum([len(clock) for clock in self._clocks])[:-1], 0.0, []
        for clock, own in zip(self._clocks, np.split(powers, cuts), strict=True):
            pieces.append(so_far + accumulated(own, clock))
            so_far = pieces[-1][-1]
        return np.concatenate(pieces)


def _powers_along(motion: Motion, segments: Segments, has_residual: bool, rows: slice) -> Powers:
    return powers_of(motion.part(rows), segments, has_residual)


def _powers_through(change: Change, segments: Segments, rows: slice) -> Powers:
    return powers_of_impact(change, segments, _THROUGH_IMPACT[rows])
