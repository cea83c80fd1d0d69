"""A table of a log, and those whose columns have types of their own: arrays, data frames and Parquet."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..._arrays import LARGEST_VALUE, Array
from ..._errors import FileError, import_extra
from ..._labels import in_seconds
from .headers import is_time
from .limits import check_rows


@dataclass
class Table:
    """`read(columns)` gives those columns (rows, len(columns)), NaN where blank, and each row's line number."""

    headings: list[str]
    read: Callable[[Sequence[int]], tuple[Array, Array]]
    units: list[str] = field(default_factory=list)
    preamble: str = ""
    #: Whether the format itself says that values are in SI, and whether a user's map chose the columns.
    in_si: bool = False
    is_mapped: bool = False
    #: The headings whose values that map has scaled into SI.
    converted: Collection[str] = ()
    #: Where its times are dates that count from the first: that date, in seconds since 1970.
    origin: float = 0.0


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
                raise FileError(f"the column '{headings[column]}' does not hold finite numbers. Correct it.") from None
        return values, first_line + np.arange(len(values))

    kinds = [getattr(column, "dtype", np.dtype(float)).kind for column in columns]
    dates = [_since_1970(column) for column, kind in zip(columns, kinds, strict=True) if kind == "M" and len(column)]
    return Table(list(headings), read, ["s" if kind in "mM" else "" for kind in kinds], origin=[*dates, 0.0][0])


def frame_table(frame: Any) -> Table:
    """A data frame. Its index is the clock if it is named so or holds times, and no column does."""
    headings, columns = [str(name) for name in frame.columns], [column for _, column in frame.items()]
    is_clock = is_time(str(frame.index.name)) or frame.index.dtype.kind in "mMf"
    if is_clock and not any(map(is_time, headings)):
        headings, columns = (
            [str(frame.index.name) if is_time(str(frame.index.name)) else "time", *headings],
            [frame.index, *columns],
        )
    return array_table(headings, columns)


def _since_1970(dates: Any) -> float:
    """The first date, in seconds."""
    first = np.asarray(dates)[0]
    return float(
        first.timestamp() if isinstance(first, datetime) else (first - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    )


def parquet_table(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(path)
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: this Parquet file is damaged ({error}). Export it again.") from None
    count, headings = file.metadata.num_rows, list(file.schema_arrow.names)
    check_rows(path, count)

    def column(heading: str) -> Array:
        try:
            return np.asarray(file.read([heading]).column(0).to_numpy())
        except (OSError, ValueError):
            raise FileError(f"the column '{heading}' cannot be read. Export the file again.") from None

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        names = [headings[k] for k in wanted]
        return array_table(names, list(map(column, names))).read(range(len(names)))

    types = import_extra("pyarrow", "parquet").types
    dates = [name for name, kind in zip(headings, file.schema_arrow.types, strict=True) if types.is_timestamp(kind)]
    units = ["s" if types.is_temporal(kind) else "" for kind in file.schema_arrow.types]
    return Table(headings, read, units, origin=_since_1970(column(dates[0])) if dates and count else 0.0)
