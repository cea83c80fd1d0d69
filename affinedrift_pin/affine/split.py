"""The public faces of an output that is split by source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, frozen, numbers, rows
from .._errors import AffineDriftError, unknown_name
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

    def plot(self, time: ArrayLike | None = None, columns: str | Sequence[str] | None = None) -> Any:
        """Draw each source and group with Matplotlib: as lines over the states, or as bars for one state.

        Args:
            time: (N,) seconds. By default the states are numbered.
            columns: Which of `columns` to draw. By default they all are.

        Returns:
            The Matplotlib axes, one for each column.
        """
        from matplotlib import pyplot, rc_context  # slow to import

        chosen = [columns] if isinstance(columns, str) else list(columns or self.columns)
        for name in set(chosen) - set(self.columns):
            raise unknown_name("column", name, self.columns)
        count, lines = len(self._parts.values), self._parts.grouped() | {"total": self._parts.total}
        x = np.arange(count) if time is None else rows(np.ravel(time)[:, None], "time", ["time"], count)[:, 0]
        with rc_context({"text.parse_math": False}):  # a "$" in a user's name must not start a formula
            size = (8, 1 + 1.8 * len(chosen))
            figure, axes = pyplot.subplots(
                len(chosen), squeeze=False, sharex=count > 1, figsize=size, layout="constrained"
            )
            for name, own in zip(chosen, axes[:, 0], strict=True):
                values = {source: y.reshape(count, -1)[:, self.columns.index(name)] for source, y in lines.items()}
                own.set_title(name, loc="left")
                if count == 1:
                    own.barh(list(values), np.ravel(list(values.values())))
                for source, y in values.items() if count > 1 else ():
                    own.plot(x, y, label=f" {source}", color="black" if source == "total" else None)
            if count > 1:
                axes[-1, 0].set_xlabel("state" if time is None else "time (s)")
                figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right upper")
        return axes[:, 0]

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
