"""One output, split by source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, frozen, numbers
from .._errors import AffineDriftError, unknown_name
from .._result import Result, long_table
from ..plant.channels import DRIFT_SOURCES
from ..plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Split(Result):
    """Index it by a source or an input group. Each part has shape (..., len(columns)).

    A scalar output, such as power, has no last axis. A drift source that the plant lacks is zero.
    """

    columns: tuple[str, ...]
    _plant: Plant
    _values: Array  # (N, sources, columns), or (N, sources) for a scalar
    _single: bool
    _at_rest: Callable[[], "Split"] | None

    @property
    def sources(self) -> tuple[str, ...]:
        return self._plant.sources

    def _sum(self, indices: Sequence[int] | slice | Array) -> Array:
        total = self._values[:, indices].sum(axis=1)
        return frozen(np.asarray(total[0] if self._single else total))

    def _indices(self, name: str) -> list[int]:
        plant = self._plant
        if not isinstance(name, str) or name not in (*self.sources, *plant.groups, *DRIFT_SOURCES):
            raise unknown_name("source", name, [*self.sources, *plant.groups])
        members = plant.groups.get(name, (name,))
        return [plant._source_index[member] for member in members if member in plant._source_index]

    def __getitem__(self, name: str) -> Array:
        return self._sum(self._indices(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    @cached_property
    def drift(self) -> Array:
        """The sum of every source that is not an input."""
        return self._sum(slice(len(self._plant._drift_sources)))

    @cached_property
    def ztcf(self) -> Array:
        """The pointwise ZTCF: the drift plus the disturbances' increments."""
        return self._sum(np.r_[np.ones(len(self._plant._drift_sources), bool), ~self._plant._is_control])

    @cached_property
    def total(self) -> Array:
        return self._sum(slice(None))

    @cached_property
    def zvcf(self) -> Array:
        """The total at this posture with velocities and controls zero and prescribed joints held still."""
        if self._at_rest is None:
            raise AffineDriftError("This output is defined along a motion, so it has no ZVCF.")
        return self._at_rest().total

    def to_dataframe(self, time: ArrayLike | None = None) -> "pd.DataFrame":
        """One row per state and source, `total` included. States are numbered unless `time` is given."""
        values = self._values.reshape(*self._values.shape[:2], -1)
        key = ("state", np.arange(len(values))) if time is None else ("time", numbers(time, "time").ravel())
        if len(key[1]) != len(values):
            raise AffineDriftError(f"time has {len(key[1])} entries; expected {len(values)}.")
        with_total = np.concatenate([values, values.sum(axis=1, keepdims=True)], axis=1)
        return long_table(key, ("source", (*self.sources, "total")), with_total, self.columns)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._values)} state(s): {', '.join(self.sources)}>"
