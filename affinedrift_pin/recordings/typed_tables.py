"""A table of a log, and those whose columns have types of their own: arrays, data frames and
Parquet.
"""

from collections.abc import Callable, Collection, Sequence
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
from .headers import is_time
from .limits import check_rows


@dataclass
class Table:
    """`read(columns)` gives those columns (rows, len(columns)), NaN where blank, and each row's
    line number.

    `texts(column)` gives one column's cells as text for the same rows, "" where blank or NaN.
    """

    headings: list[str]
    read: Callable[[Sequence[int]], tuple[Array, Array]]
    texts: Callable[[int], list[str]]
    units: list[str] = field(default_factory=list)
    preamble: str = ""
    #: Whether the format itself says that values are in SI, and whether a user's map chose the
    #: columns.
    in_si: bool = False
    is_mapped: bool = False
    #: The headings whose values that map has scaled into SI.
    converted: Collection[str] = ()
    #: Where its times are dates that count from the first: that date, in seconds since 1970.
    origin: float = 0.0


def cell_text(value: object) -> str:
    """A cell as text, or "" for any of the ways in which a missing value is written."""
    text = str(value).strip()
    return "" if is_blank(text) or text in ("<NA>", "NaT") else text


def array_table(headings: Sequence[str], columns: Sequence[Any], first_line: int = 1) -> Table:
    """From columns that are in memory. Dates and durations become seconds."""

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        values = np.empty((len(columns[0]), len(wanted)))
        for position, column in enumerate(wanted):
            try:
                values[:, position] = in_seconds(np.asarray(columns[column]))
                if (np.abs(values[:, position]) >= LARGEST_VALUE).any():
                    raise ValueError
            except (TypeError, ValueError):
                raise FileError(
                    f"the column '{headings[column]}' does not hold finite numbers. Correct it."
                ) from None
        return values, first_line + np.arange(len(values))

    def texts(column: int) -> list[str]:
        return [cell_text(value) for value in columns[column]]

    kinds = [getattr(column, "dtype", np.dtype(float)).kind for column in columns]
    dates = [
        _since_1970(column)
        for column, kind in zip(columns, kinds, strict=True)
        if kind == "M" and len(column)
    ]
    return Table(
        list(headings),
        read,
        texts,
        ["s" if kind in "mM" else "" for kind in kinds],
        origin=[*dates, 0.0][0],
    )


def frame_table(frame: Any) -> Table:
    """A data frame. Its index is the clock if it is named so or holds times, and no column does."""
    headings = [str(name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    is_clock = is_time(str(frame.index.name)) or frame.index.dtype.kind in "mMf"
    if is_clock and not any(map(is_time, headings)):
        headings = [str(frame.index.name) if is_time(str(frame.index.name)) else "time", *headings]
        columns = [frame.index, *columns]
    return array_table(headings, columns)


def _since_1970(dates: Any) -> float:
    """The first date, in seconds."""
    first = np.asarray(dates)[0]
    return float(
        first.timestamp()
        if isinstance(first, datetime)
        else (first - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    )


def parquet_table(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(path)
    except (OSError, ValueError) as error:
        raise FileError(
            f"{path}: this Parquet file is damaged ({error}). Export it again."
        ) from None
    count = file.metadata.num_rows
    headings = list(file.schema_arrow.names)
    check_rows(path, count)

    def column(heading: str, as_objects: bool = False) -> Any:
        try:
            stored = file.read([heading]).column(0)
            return stored.to_pylist() if as_objects else np.asarray(stored.to_numpy())
        except (OSError, ValueError):
            raise FileError(
                f"the column '{heading}' cannot be read. Export the file again."
            ) from None

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        names = [headings[k] for k in wanted]
        return array_table(names, list(map(column, names))).read(range(len(names)))

    def texts(index: int) -> list[str]:
        return [cell_text(value) for value in column(headings[index], as_objects=True)]

    types = import_extra("pyarrow", "parquet").types
    dates = [
        name
        for name, kind in zip(headings, file.schema_arrow.types, strict=True)
        if types.is_timestamp(kind)
    ]
    units = ["s" if types.is_temporal(kind) else "" for kind in file.schema_arrow.types]
    origin = _since_1970(column(dates[0])) if dates and count else 0.0
    return Table(headings, read, texts, units, origin=origin)


@dataclass(frozen=True, eq=False)
class Stream:
    time: Array
    values: Array


# A column that pauses for this many of its own steps has a gap there, which is left blank for the
# checks to judge.
_LONGEST_STEP = 3.5


def on_clock(stream: Stream, clock: Array, is_smooth: bool) -> Array:
    """Its values at the clock's times, and NaN outside it.

    A position is differentiated later, so it gets a spline.
    """
    seen = ~np.isnan(stream.values)
    time, first = np.unique(stream.time[seen], return_index=True)
    values = stream.values[seen][first]
    if np.array_equal(time, clock):
        return values
    if len(time) < 2:
        return np.full(len(clock), np.nan)
    found = make_interp_spline(time - time[0], values, k=min(3, len(time) - 1) if is_smooth else 1)(
        clock - time[0]
    )
    steps = np.diff(time)
    around = steps[np.clip(np.searchsorted(time, clock) - 1, 0, len(steps) - 1)]
    slack = 1e-3 * np.median(steps)
    is_inside = (clock >= time[0] - slack) & (clock <= time[-1] + slack)
    return np.where(
        is_inside & ((around <= _LONGEST_STEP * np.median(steps)) | np.isin(clock, time)),
        found,
        np.nan,
    )


def is_regularly_sparse(values: Array) -> bool:
    """Whether a column is blank between readings throughout, as when signals of several rates share
    one table.
    """
    steps = np.diff(np.flatnonzero(~np.isnan(values)))
    return bool(
        len(steps) > 3
        and steps.mean() > 1.05
        and np.quantile(steps, 0.98) > 1
        and steps.max() <= _LONGEST_STEP * max(np.median(steps), 1)
        and (steps > 1).sum() > 10
    )
