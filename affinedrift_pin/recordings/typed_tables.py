"""The table that every log is read as, and its typed sources: arrays, data frames and Parquet.

A `Stream` is one column on a clock of its own, which `on_clock` brings onto a table's.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from ..core.arrays import LARGEST_VALUE, Array
from ..core.errors import FileError, import_extra
from ..core.labels import in_seconds
from .cells import is_blank
from .headers import is_time, is_unit, readings
from .limits import check_rows

# A column that pauses for this many of its own steps has a gap there, which is left blank for the
# checks to judge.
_LONGEST_STEP = 3.5
# The share of a step by which a time may lie outside a stream, since clocks are saved rounded.
_CLOCK_SLACK = 1e-3
# Rows. A delay moves a message by a few places, and a clock that was reset by many more.
_MOST_OVERTAKEN = 5


@dataclass
class Table:
    """A log's columns, which are read only when they are asked for.

    Attributes:
        headings: Each column's heading.
        read: Takes column indices, with the time's first. Returns the values (rows, columns), with
            NaN where blank, and each row's line number.
        texts: Takes a column index. Returns its cells as text for the rows that `read` gives, with
            "" where blank or NaN.
        units: The row of units, which may be short or empty.
        preamble: The text above the heading row.
        in_si: Whether the format itself says that values are in SI.
        is_mapped: Whether a user's map chose the columns.
        converted: The headings whose values that map has scaled into SI.
        origin: If the times are dates that count from the first, that date in seconds since 1970.
    """

    headings: list[str]
    read: Callable[[Sequence[int]], tuple[Array, Array]]
    texts: Callable[[int], list[str]]
    units: list[str] = field(default_factory=list)
    preamble: str = ""
    in_si: bool = False
    is_mapped: bool = False
    converted: Collection[str] = ()
    origin: float = 0.0

    def unit_in_row(self, column: int) -> str:
        """Return a column's cell in the row of units, or "" if it has none."""
        return self.units[column] if column < len(self.units) else ""

    def stated_unit(self, column: int) -> str:
        """Return the unit in a column's heading, or else that in the row of units."""
        for _, unit in readings(self.headings[column]):
            if unit and is_unit(unit):
                return unit
        return self.unit_in_row(column)


def cell_text(value: object) -> str:
    """Return a cell as text, or "" for any of the ways in which a missing value is written."""
    text = str(value).strip()
    return "" if is_blank(text) or text in ("<NA>", "NaT") else text


def array_table(headings: Sequence[str], columns: Sequence[Any]) -> Table:
    """Make a table of arrays or pandas series. Dates and durations become seconds."""

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        values = np.empty((len(columns[0]), len(wanted)))
        for position, column in enumerate(wanted):
            values[:, position] = _numbers(headings[column], columns[column])
        return values, 1 + np.arange(len(values))

    def texts(column: int) -> list[str]:
        return [cell_text(value) for value in columns[column]]

    # NumPy's kind "m" is a duration, and "M" a date.
    units = ["s" if column.dtype.kind in "mM" else "" for column in columns]
    dates = [column for column in columns if column.dtype.kind == "M" and len(column)]
    origin = _first_timestamp(dates[0]) if dates else 0.0
    return Table(list(headings), read, texts, units, origin=origin)


def indexed_columns(name: str, values: Array) -> dict[str, Array]:
    """Return an array's columns as NAME[0], NAME[1] and so on, or as NAME if it has only one."""
    columns = values.reshape(len(values), -1).T
    if len(columns) == 1:
        return {name: columns[0]}
    return {f"{name}[{index}]": column for index, column in enumerate(columns)}


def _numbers(heading: str, column: Any) -> Array:
    """Convert a column to floats, or refuse it."""
    values = np.empty(len(column))
    with suppress(TypeError, ValueError):
        values[:] = in_seconds(np.asarray(column))
        if not (np.abs(values) >= LARGEST_VALUE).any():
            return values
    raise FileError(f"the column '{heading}' does not hold finite numbers. Correct it.")


def _first_timestamp(dates: Any) -> float:
    """Return a column's first date in seconds since 1970."""
    first = np.asarray(dates)[0]
    if isinstance(first, datetime):
        return first.timestamp()
    since_1970 = first - np.datetime64(0, "s")
    return float(since_1970 / np.timedelta64(1, "s"))


def frame_table(frame: Any) -> Table:
    """Make a table of a data frame.

    If no column is the time, the index is, provided that it is named so or holds times or floats.
    """
    headings = [str(name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    index_name = str(frame.index.name)
    is_clock = is_time(index_name) or frame.index.dtype.kind in "mMf"
    if is_clock and not any(map(is_time, headings)):
        headings.insert(0, index_name if is_time(index_name) else "time")
        columns.insert(0, frame.index)
    return array_table(headings, columns)


def parquet_table(path: Path) -> Table:
    """Open a Parquet file. Dates and durations become seconds."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    types = import_extra("pyarrow", "parquet").types
    try:
        file = parquet.ParquetFile(path)
    except (OSError, ValueError) as error:
        raise FileError(
            f"{path}: this Parquet file is damaged ({error}). Export it again."
        ) from None
    row_count = file.metadata.num_rows
    check_rows(path, row_count)
    schema = file.schema_arrow
    # A column of lists of numbers becomes a column for each place in them.
    from_lists: dict[str, Array] = {}
    for column in schema:
        if types.is_list(column.type) or types.is_fixed_size_list(column.type):
            with suppress(OSError, TypeError, ValueError):
                cells = np.vstack(file.read([column.name]).column(0).to_numpy()).astype(float)
                from_lists |= indexed_columns(column.name, cells)
    plain = [column for column in schema if not types.is_nested(column.type)]
    headings = [column.name for column in plain] + list(from_lists)

    def load(heading: str, as_objects: bool = False) -> Any:
        if heading in from_lists:
            return from_lists[heading]
        try:
            stored = file.read([heading]).column(0)
            return stored.to_pylist() if as_objects else np.asarray(stored.to_numpy())
        except (OSError, ValueError):
            raise FileError(
                f"the column '{heading}' cannot be read. Export the file again."
            ) from None

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        names = [headings[column] for column in wanted]
        loaded = array_table(names, [load(name) for name in names])
        return loaded.read(range(len(names)))

    def texts(column: int) -> list[str]:
        return [cell_text(value) for value in load(headings[column], as_objects=True)]

    units = ["s" if types.is_temporal(column.type) else "" for column in plain]
    dates = [column.name for column in schema if types.is_timestamp(column.type)]
    origin = _first_timestamp(load(dates[0])) if dates and row_count else 0.0
    return Table(headings, read, texts, units, origin=origin)


@dataclass(frozen=True, eq=False)
class Stream:
    """One signal's `values` (N,), NaN where blank, at its own `time` (N,) in seconds."""

    time: Array
    values: Array

    @property
    def is_in_order(self) -> bool:
        """Whether sorting by time loses no reading and moves none far.

        A reading may come twice, and neighbours may change places on their way to the recorder.
        """
        seen = ~np.isnan(self.values)
        order = np.argsort(self.time[seen], kind="stable")
        is_repeat = np.diff(self.time[seen][order]) == 0
        is_lost = is_repeat & (np.diff(self.values[seen][order]) != 0)
        moved = np.abs(order - np.arange(len(order)))
        return bool(not is_lost.any() and moved.max(initial=0) <= _MOST_OVERTAKEN)


def on_clock(stream: Stream, clock: Array, is_smooth: bool) -> Array:
    """Interpolate a stream at a clock's times, leaving NaN outside it and in its gaps.

    Args:
        stream: The signal.
        clock: (N,) seconds.
        is_smooth: Whether to use a cubic spline instead of straight lines. A position needs one,
            since it is differentiated later.
    """
    seen = ~np.isnan(stream.values)
    if not stream.is_in_order:
        raise FileError(
            "the times of a column repeat or go back, so its rows cannot be put on one clock with "
            "the others. Sort them, save more decimals, or split the log where its clock was reset."
        )
    time, first_rows = np.unique(stream.time[seen], return_index=True)
    values = stream.values[seen][first_rows]
    if np.array_equal(time, clock):
        return values
    if len(time) < 2:
        return np.full(len(clock), np.nan)
    degree = min(3, len(time) - 1) if is_smooth else 1
    spline = make_interp_spline(time - time[0], values, k=degree)

    steps = np.diff(time)
    usual_step = np.median(steps)
    slack = _CLOCK_SLACK * usual_step
    is_inside = (clock >= time[0] - slack) & (clock <= time[-1] + slack)
    step_around = steps.take(np.searchsorted(time, clock) - 1, mode="clip")
    is_in_gap = (step_around > _LONGEST_STEP * usual_step) & ~np.isin(clock, time)
    return np.where(is_inside & ~is_in_gap, spline(clock - time[0]), np.nan)


def is_regularly_sparse(values: Array) -> bool:
    """Tell whether a column (N,) is blank between its readings throughout.

    That is how a slower signal looks in a table that it shares with faster ones. A column with only
    a few dropped readings, or with one long gap, does not count.
    """
    steps = np.diff(np.flatnonzero(~np.isnan(values)))
    if (steps > 1).sum() <= 10:
        return False
    skips_often = steps.mean() > 1.05 and np.quantile(steps, 0.98) > 1
    has_gap = steps.max() > _LONGEST_STEP * np.median(steps)
    return bool(skips_often and not has_gap)
