"""One output, split by source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, frozen, numbers
from .._errors import AffineDriftError, unknown_name
from .._result import Columns, Result, by_source, table
from ..plant.channels import DRIFT_SOURCES
from ..plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class BySource(Result):
    """Index it by a source or an input group. Each part has shape (..., len(columns)).

    A scalar output, such as power, has no last axis. A drift source that the plant lacks is zero.
    """

    columns: tuple[str, ...]
    sources: tuple[str, ...]
    _plant: Plant
    _values: Array  # (N, sources, columns), or (N, sources) for a scalar
    _single: bool

    def _sum(self, indices: Sequence[int] | slice | Array) -> Array:
        total = self._values[:, indices].sum(axis=1)
        return frozen(np.asarray(total[0] if self._single else total))

    def __getitem__(self, name: str) -> Array:
        groups = self._plant.groups
        absent = set(DRIFT_SOURCES) - set(self._plant.sources)
        if not isinstance(name, str) or name not in (*self.sources, *groups, *absent):
            raise unknown_name("source", name, [*self.sources, *groups])
        return self._sum([self.sources.index(item) for item in groups.get(name, (name,)) if item not in absent])

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    @cached_property
    def total(self) -> Array:
        return self._sum(slice(None))

    def _grouped(self) -> dict[str, Array]:
        """Every source once, with the members of each group added up."""
        others = [name for name in self.sources if name not in self._plant.inputs]
        return {name: self[name] for name in (*others, *self._plant._input_families())}

    def to_dataframe(self, time: ArrayLike | None = None) -> "pd.DataFrame":
        """One row per state and source, `total` included. States are numbered unless `time` is given."""
        count = len(self._values)
        key = np.arange(count) if time is None else numbers(time, "time").ravel()
        if len(key) != count:
            raise AffineDriftError(f"time has {len(key)} entries; expected {count}.")
        (_, first), *others = self._table(key)
        return table([("state" if time is None else "time", first), *others])

    def _table(self, time: Array) -> Columns:
        return by_source(time, self.sources, self._values, self.columns)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._values)} state(s): {', '.join(self.sources)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Split(BySource):
    """A same-state output, split into the drift's sources and the inputs' increments."""

    _at_rest: Callable[[], "Split"] | None

    @classmethod
    def _of(cls, plant: Plant, columns: tuple[str, ...], values: Array) -> "Split":
        return Split(columns, plant.sources, plant, values, False, None)

    @cached_property
    def drift(self) -> Array:
        """The sum of every source that is not an input."""
        return self._sum(slice(len(self._plant._drift_sources)))

    @cached_property
    def ztcf(self) -> Array:
        """The pointwise ZTCF: the drift plus the disturbances' increments."""
        return self._sum(np.r_[np.ones(len(self._plant._drift_sources), bool), ~self._plant._is_control])

    @cached_property
    def zvcf(self) -> Array:
        """The total at this posture with velocities and controls zero and prescribed joints held still."""
        if self._at_rest is None:
            raise AffineDriftError("This output is defined along a motion, so it has no ZVCF.")
        return self._at_rest().total
