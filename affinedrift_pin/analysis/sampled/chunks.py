"""A motion's split, a run of samples at a time, so that memory stays flat however long it is."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...affine.decomposition import Decomposition, decompose_states
from ...core.arrays import Array, chunks
from ...core.parallel import progress
from ...core.result import Columns, long_columns
from ...motion.motion import Motion

#: Appends rows to the table of a name.
TableWriter = Callable[[str, Columns], None]

# Of a chunk's largest array, which then stays in the processor's cache.
_VALUES_PER_CHUNK = 600_000
_LONGEST_CHUNK = 8192  # samples
# Each analysis goes over the chunks again. This many values (240 MB) are kept for that, and the
# rest are solved anew.
_VALUES_KEPT = 30_000_000
_PLOTTED_SAMPLES = 1200  # about a screen's width


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive samples of a motion, with their acceleration by source."""

    rows: slice
    motion: Motion
    parts: Decomposition

    @property
    def time(self) -> Array:
        return self.motion.time


class Chunks:
    """The chunks of one motion, which any number of analyses can go over."""

    def __init__(self, motion: Motion) -> None:
        self.motion = motion
        plant = motion.plant
        #: Of this many samples, a plot keeps the least and the greatest.
        self.bucket = math.ceil(2 * len(motion.time) / _PLOTTED_SAMPLES)
        values_per_sample = len(plant.sources) * len(plant.coordinates)
        most = max(16, _VALUES_PER_CHUNK // values_per_sample)
        #: The samples in a chunk: a whole number of buckets, if one fits.
        self.length = min(most, _LONGEST_CHUNK) // self.bucket * self.bucket or most
        self.rows = list(chunks(len(motion.time), self.length))
        self._samples_kept = _VALUES_KEPT // values_per_sample
        self._kept: dict[int, Chunk] = {}

    def each(self, label: str) -> Iterator[Chunk]:
        """Go over the chunks in order, under a progress bar with this label."""
        for rows in progress(self.rows, label, len(self.rows)):
            chunk = self._kept.get(rows.start) or self._solved(rows)
            if rows.stop <= self._samples_kept:
                self._kept[rows.start] = chunk
            # A fresh view, so that the outputs which it caches are not kept too.
            yield replace(chunk, parts=chunk.parts.part(slice(None)))

    def _solved(self, rows: slice) -> Chunk:
        part = self.motion.part(rows)
        states = replace(part.states(), first=rows.start)
        return Chunk(rows, part, decompose_states(part.plant, states))


def labelled_rows(time: Array, rows: Mapping[str, Array], names: Sequence[str]) -> Columns:
    """Return one row for each time and label, from an array (N, names) for each label."""
    values = np.stack(list(rows.values()), axis=1)
    return long_columns(("time", time), ("source", list(rows)), values, names)
