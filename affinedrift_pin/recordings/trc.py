"""TRC files, whose rows hold a frame number, a time, and three coordinates for each marker."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError
from ..core.files import read_text
from ..core.notices import warn
from . import cells
from .c3d import RawMarkers
from .delimited import Sheet, count_filled, read_sheet
from .limits import MOST_MARKER_MEGABYTES

# The decimal mark is found from this many rows.
_ROWS_SAMPLED = 50
# Saved times are rounded ones if they lie within a millisecond (s), or else within a quarter of a
# frame, of those that the frame rate gives.
_ROUNDING_SECONDS = 1.1e-3
_ROUNDING_FRAMES = 0.25
# The Time column and the frame rate contradict each other if their spans differ by this share.
_MOST_SPAN_ERROR = 0.02


def read_trc(path: Path) -> RawMarkers:
    """Read a TRC file's markers, in its own unit, with NaN where one was not seen."""
    text = read_text(path, MOST_MARKER_MEGABYTES)
    sheet = read_sheet(text, _is_heading_row, numeric=True)
    header = _header(sheet) if sheet else None
    if sheet is None or header is None:
        raise FileError(
            "this is not a TRC file: it needs its 'DataRate' and 'Frame#' rows. Export it again."
        )
    labels = _labels(sheet)
    rows = _frame_rows(sheet)
    if not rows or not labels:
        raise FileError("the file has no markers or no frames. Export it again.")
    sample = (cell for _, row in rows[:_ROWS_SAMPLED] for cell in row)
    decimal = cells.decimal_mark(sample, sheet.delimiter)
    table = _table(path, rows, len(labels), decimal, sheet.delimiter)
    _check_frame_count(path, header.get("numframes", ""), len(rows))
    time = _exact_times(table[:, 0], table[:, 1], header.get("datarate", ""), decimal)
    points = table[:, 2:].reshape(len(table), -1, 3)
    return RawMarkers(time, labels, points, header.get("units", ""))


def _is_heading_row(row: list[str]) -> bool:
    return len(row) > 1 and row[0].strip().lower().startswith("frame")


def _header(sheet: Sheet) -> dict[str, str] | None:
    """Return the row that begins with DataRate as keys to the next row's values, in lower case."""
    rows = []
    for index, line in enumerate(sheet.preamble):
        if line.strip("\t ,;"):
            rows.append([cell.strip().lower() for cell in sheet.cells(index)])
    for keys, values in pairwise(rows):
        if keys[0] != "datarate":
            continue
        if count_filled(keys) == count_filled(values):  # some writers pad with extra tabs
            return dict(zip(filter(None, keys), filter(None, values), strict=True))
        return dict(zip(keys, values, strict=False))
    return None


def _labels(sheet: Sheet) -> list[str]:
    """Return the markers' names, which usually stand in every third cell of the heading row."""
    names = [cell.strip() for cell in sheet.headings[2:]]
    if any(names[1::3] + names[2::3]):
        return [name for name in names if name]
    return _without_trailing_blanks(names[::3])


def _without_trailing_blanks(row: list[str]) -> list[str]:
    stop = len(row)
    while stop and not row[stop - 1].strip():
        stop -= 1
    return row[:stop]


def _frame_rows(sheet: Sheet) -> list[tuple[int, list[str]]]:
    """Return each frame's line number and cells. Up to two rows, such as X1 Y1 Z1, come first."""
    rows = list(sheet.rows())
    for index, (_, row) in enumerate(rows[:3]):
        if cells.is_number(row[0]):
            return rows[index:]
    return []


def _table(
    path: Path,
    rows: list[tuple[int, list[str]]],
    marker_count: int,
    decimal: str,
    delimiter: str | None,
) -> Array:
    """Convert the frames' rows to an array (frames, 2 + 3 × markers), with NaN where blank."""
    width = 2 + 3 * marker_count
    table = np.full((len(rows), width), np.nan)
    long_lines = []
    previous_time = -np.inf
    for values, (line, padded_row) in zip(table, rows, strict=True):
        row = _without_trailing_blanks(padded_row)
        # Between white space, there is no telling which markers a short row lacks.
        is_ambiguous = delimiter is None and len(row) < width
        if (len(row) - 2) % 3 or is_ambiguous:
            raise FileError(
                f"line {line} has {len(row)} cells, which do not fit {marker_count} markers. The "
                "file may be truncated."
            )
        if len(row) > width:
            long_lines.append(line)
        values[: len(row)] = _numbers(line, row[:width], decimal)
        time = values[1]
        if np.isnan(time) or time < previous_time:
            raise FileError(
                f"line {line}, column 'Time': time must increase. Sort the rows, or export them "
                "again."
            )
        previous_time = time
    if long_lines:
        message = (
            f"{path}: from line {long_lines[0]}, there are unnamed columns after the named "
            "markers. They are skipped."
        )
        warn("unnamed_columns", message, line=long_lines[0])
    return table


def _numbers(line: int, row: list[str], decimal: str) -> list[float]:
    try:
        return [cells.number(cell, decimal) for cell in row]
    except ValueError as error:
        raise FileError(
            f"line {line} holds something that is not a number ({error}). Correct it, or leave it "
            "blank."
        ) from None


def _check_frame_count(path: Path, promised: str, count: int) -> None:
    if promised.isdecimal() and int(promised) != count:
        message = (
            f"{path}: NumFrames says {promised}, but there are {count} frames, which are read. "
            "The file was cropped, or is truncated."
        )
        warn("row_count", message, promised=int(promised), rows=count)


def _exact_times(frames: Array, saved_time: Array, stated_rate: str, decimal: str) -> Array:
    """Return the times (s) that the frame rate gives, if the saved ones are those rounded.

    Times are often saved to the millisecond, which would wreck derivatives.
    """
    if len(frames) < 2 or not cells.is_number(stated_rate):
        return saved_time
    rate = cells.number(stated_rate.replace(".", decimal), decimal)
    if rate <= 0:
        return saved_time
    even_time: Array = saved_time[0] + (frames - frames[0]) / rate
    rounding = max(_ROUNDING_SECONDS, _ROUNDING_FRAMES / rate)
    if np.abs(even_time - saved_time).max() < rounding:
        return even_time
    saved_span = np.ptp(saved_time)
    even_span = np.ptp(even_time)
    if abs(saved_span / max(even_span, 1e-300) - 1) > _MOST_SPAN_ERROR:
        raise FileError(
            f"the Time column spans {saved_span:g} s, but at a DataRate of {rate:g} Hz these "
            f"frames span {even_span:g} s. Correct whichever is wrong; Time is in seconds."
        )
    return saved_time
