"""One output at N states, split by source."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_simpson

from .._arrays import Array
from .._errors import unknown_name
from .._result import Columns, by_source
from ..plant.channels import DRIFT_SOURCES
from ..plant.system import System

MOTION_COLUMNS = ("x", "y", "z", "rx", "ry", "rz")
WRENCH_COLUMNS = ("fx", "fy", "fz", "mx", "my", "mz")


@dataclass(slots=True, eq=False)
class Parts:
    """`values` is (N, sources, columns), or (N, sources) for a scalar."""

    plant: System
    sources: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array

    @classmethod
    def of(cls, plant: System, columns: tuple[str, ...], values: Array) -> "Parts":
        """Split by the plant's own sources."""
        return cls(plant, plant.sources, columns, values)

    def _sum(self, indices: Sequence[int] | slice | Array) -> Array:
        return np.asarray(self.values[:, indices].sum(axis=1))

    def __getitem__(self, name: str) -> Array:
        """A source or a group. A drift source that the plant lacks is zero."""
        groups = self.plant.groups
        absent = set(DRIFT_SOURCES) - set(self.plant.sources)
        if not isinstance(name, str) or name not in (*self.sources, *groups, *absent):
            raise unknown_name("source", name, [*self.sources, *groups])
        return self._sum([self.sources.index(item) for item in groups.get(name, (name,)) if item not in absent])

    @property
    def total(self) -> Array:
        return self._sum(slice(None))

    @property
    def drift(self) -> Array:
        return self._sum(slice(len(self.plant.drift_sources)))

    @property
    def ztcf(self) -> Array:
        return self._sum(np.r_[np.ones(len(self.plant.drift_sources), bool), ~self.plant.is_control])

    def grouped(self) -> dict[str, Array]:
        """Every source once, with the members of each group added up."""
        others = [name for name in self.sources if name not in self.plant.inputs]
        return {name: self[name] for name in (*others, *self.plant.input_families())}

    def table(self, time: Array) -> Columns:
        return by_source(time, self.sources, self.values, self.columns)


def accumulated(rates: Array, time: Array) -> Array:
    """The integral of (N, ...) from the first sample on."""
    return np.asarray(cumulative_simpson(rates, x=time, axis=0, initial=0.0)) if len(time) > 1 else 0 * rates
