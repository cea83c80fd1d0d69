"""An output at N states, split by source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_simpson

from ..core.arrays import Array, frozen, numbers, rows
from ..core.errors import AffineDriftError, unknown_name
from ..core.result import Columns, Result, by_source, table
from ..plant.channels import RESIDUAL
from ..plant.loads.elements import DRIFT_SOURCES
from ..plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd

MOTION_COLUMNS = ("x", "y", "z", "rx", "ry", "rz")
WRENCH_COLUMNS = ("fx", "fy", "fz", "mx", "my", "mz")


@dataclass(frozen=True, eq=False, repr=False)
class BySource(Result):
    """An output split into parts, which is indexed by a source or by an input group.

    Each part has shape (..., len(columns)). A scalar output, such as power, has no last axis. A
    drift source that the plant lacks is zero, and so is a residual that the motion lacks.
    """

    plant: Plant
    #: The names of the parts.
    sources: tuple[str, ...]
    #: The names along the last axis.
    columns: tuple[str, ...]
    #: (N, sources, columns), or (N, sources) for a scalar.
    values: Array
    #: Whether the user gave one state without a leading axis, so that the parts have none.
    single: bool = False

    def _sum(self, indices: Sequence[int] | slice | Array) -> Array:
        summed = self.values[:, indices].sum(axis=1)
        return frozen(np.asarray(summed[0] if self.single else summed))

    def __getitem__(self, name: str) -> Array:
        if isinstance(name, str) and name in self.sources:
            # The values are read-only, so a source's part needs no copy.
            part: Array = self.values[
                0 if self.single else slice(None), self.sources.index(name), ...
            ]
            return part
        groups = self.plant.groups
        absent = {*DRIFT_SOURCES, RESIDUAL} - {*self.plant.sources, *self.sources}
        if not isinstance(name, str) or name not in (*self.sources, *groups, *absent):
            raise unknown_name("source", name, [*self.sources, *groups])
        members = groups.get(name, (name,))
        return self._sum([self.sources.index(item) for item in members if item not in absent])

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    @cached_property
    def total(self) -> Array:
        """The sum of every source."""
        return self._sum(slice(None))

    def grouped(self) -> dict[str, Array]:
        """Return every source once, with the members of each group added up."""
        others = [name for name in self.sources if name not in self.plant.inputs]
        return {name: self[name] for name in (*others, *self.plant.input_families())}

    def table(self, time: Array) -> Columns:
        """Return the columns of a table with a row for each time (N,) and source, and the total."""
        return by_source(time, self.sources, self.values, self.columns)

    def to_dataframe(self, time: ArrayLike | None = None) -> "pd.DataFrame":
        """Return one row per state and source, `total` included.

        States are numbered unless `time` is given.
        """
        count = len(self.values)
        key = np.arange(count) if time is None else numbers(time, "time").ravel()
        if len(key) != count:
            raise AffineDriftError(f"time has {len(key)} entries; expected {count}.")
        heading = "state" if time is None else "time"
        (_, keys), *others = self.table(key)
        return table([(heading, keys), *others])

    def plot(
        self, time: ArrayLike | None = None, columns: str | Sequence[str] | None = None
    ) -> Any:
        """Draw each source and group with Matplotlib, as lines or, for one state, as bars.

        Args:
            time: (N,) seconds. By default the states are numbered.
            columns: Which of `columns` to draw. By default they all are.

        Returns:
            The Matplotlib axes, one for each column.
        """
        from matplotlib import pyplot, rc_context  # slow to import

        chosen = [columns] if isinstance(columns, str) else list(columns or self.columns)
        for name in chosen:
            if name not in self.columns:
                raise unknown_name("column", name, self.columns)
        count = len(self.values)
        abscissa = np.arange(count)
        if time is not None:
            abscissa = rows(np.ravel(time)[:, None], "time", ["time"], count).ravel()
        parts = self.grouped() | {"total": self.total}
        values = np.reshape(list(parts.values()), (len(parts), count, -1))
        # A "$" in a user's name must not start a formula.
        with rc_context({"text.parse_math": False}):
            size = (8, 1 + 1.8 * len(chosen))
            figure, grid = pyplot.subplots(
                len(chosen), squeeze=False, sharex=count > 1, figsize=size, layout="constrained"
            )
            stack = grid[:, 0]
            for name, axes in zip(chosen, stack, strict=True):
                axes.set_title(name, loc="left")
                _draw_parts(axes, abscissa, list(parts), values[..., self.columns.index(name)])
            if count > 1:
                stack[-1].set_xlabel("state" if time is None else "time (s)")
                figure.legend(*stack[0].get_legend_handles_labels(), loc="outside right upper")
        return stack

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.values)} state(s): {', '.join(self.sources)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Split(BySource):
    """A same-state output, split into the drift's sources, the increments and any residual."""

    #: Gives the same output at the ZVCF's states.
    output_at_rest: Callable[[], "Split"] | None = None

    @classmethod
    def of(cls, plant: Plant, columns: tuple[str, ...], values: Array) -> "Split":
        """Return the split of values (N, sources, columns). A source more is the residual."""
        sources = plant.sources_with(has_residual=values.shape[1] > len(plant.sources))
        return Split(plant, sources, columns, values)

    @cached_property
    def drift(self) -> Array:
        """The sum of the plant's sources that are not inputs. The residual is not among them."""
        return self._sum(slice(len(self.plant.drift_sources)))

    @cached_property
    def ztcf(self) -> Array:
        """The pointwise ZTCF: the drift plus the disturbances' increments."""
        is_drift = np.ones(len(self.plant.drift_sources), dtype=bool)
        return self._sum(np.flatnonzero(np.r_[is_drift, ~self.plant.is_control]))

    @cached_property
    def zvcf(self) -> Array:
        """The total at this posture, with no velocity or control and prescribed joints held."""
        if self.output_at_rest is None:
            raise AffineDriftError("This output is defined along a motion, so it has no ZVCF.")
        return self.output_at_rest().total


def accumulated(rates: Array, time: Array) -> Array:
    """Return the integral of rates (N, ...) from the first sample on, by Simpson's rule."""
    if len(time) < 2:
        return 0 * rates
    return np.asarray(cumulative_simpson(rates, x=time, axis=0, initial=0.0))


def _draw_parts(axes: Any, abscissa: Array, sources: list[str], values: Array) -> None:
    """Draw values (sources, N) as lines, or as bars if N is 1."""
    if len(abscissa) == 1:
        axes.barh(sources, values.ravel())
        return
    for source, line in zip(sources, values, strict=True):
        colour = "black" if source == "total" else None
        # Matplotlib leaves out a label that starts with an underscore, hence the space.
        axes.plot(abscissa, line, label=f" {source}", color=colour)
