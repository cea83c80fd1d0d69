"""The public faces of an output that is split by source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, frozen, numbers
from .._errors import AffineDriftError
from .._result import Result, table
from .parts import Parts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class BySource(Result):
    """Index it by a source or an input group. Each part has shape (..., len(columns)).

    A scalar output, such as power, has no last axis. A drift source that the plant lacks is zero.
    """

    _parts: Parts
    _single: bool

    @property
    def columns(self) -> tuple[str, ...]:
        """The names along the last axis."""
        return self._parts.columns

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the parts."""
        return self._parts.sources

    def _shaped(self, values: Array) -> Array:
        return frozen(np.asarray(values[0] if self._single else values))

    def __getitem__(self, name: str) -> Array:
        return self._shaped(self._parts[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    @cached_property
    def total(self) -> Array:
        """The sum of every source."""
        return self._shaped(self._parts.total)

    def to_dataframe(self, time: ArrayLike | None = None) -> "pd.DataFrame":
        """One row per state and source, `total` included. States are numbered unless `time` is given."""
        count = len(self._parts.values)
        key = np.arange(count) if time is None else numbers(time, "time").ravel()
        if len(key) != count:
            raise AffineDriftError(f"time has {len(key)} entries; expected {count}.")
        (_, first), *others = self._parts.table(key)
        return table([("state" if time is None else "time", first), *others])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._parts.values)} state(s): {', '.join(self.sources)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Split(BySource):
    """A same-state output, split into the drift's sources and the inputs' increments."""

    #: Gives the same output at the ZVCF's states.
    _at_rest: Callable[[], Parts] | None

    @cached_property
    def drift(self) -> Array:
        """The sum of every source that is not an input."""
        return self._shaped(self._parts.drift)

    @cached_property
    def ztcf(self) -> Array:
        """The pointwise ZTCF: the drift plus the disturbances' increments."""
        return self._shaped(self._parts.ztcf)

    @cached_property
    def zvcf(self) -> Array:
        """The total at this posture with velocities and controls zero and prescribed joints held still."""
        if self._at_rest is None:
            raise AffineDriftError("This output is defined along a motion, so it has no ZVCF.")
        return self._shaped(self._at_rest().total)
