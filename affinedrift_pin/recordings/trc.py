"""TRC files."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError
from ..core.files import read_text
from ..core.notices import warn
from . import cells
from .c3d import RawMarkers
from .delimited import Sheet, read_sheet
from .limits import MOST_MARKER_MEGABYTES


def read_trc(path: Path) -> RawMarkers:
    sheet = read_sheet(read_text(path, MOST_MARKER_MEGABYTES), _starts_with_frame, numeric=True)
    header = _header(sheet) if sheet else None
    if sheet is None or header is None:
        raise FileError(
            "this is not a TRC file: it needs its 'DataRate' and 'Frame#' rows. Export it again."
        )
    labels = _labels(sheet)
    body = list(sheet.rows())
    body = body[
        next((k for k, (_, row) in enumerate(body[:3]) if cells.is_number(row[0])), len(body)) :
    ]
    if not body or not labels:
        raise FileError("the file has no markers or no frames. Export it again.")
    decimal = cells.decimal_mark((cell for _, row in body[:50] for cell in row), sheet.delimiter)
    table = np.full((len(body), 2 + 3 * len(labels)), np.nan)
    unnamed = []
    for index, (line, row) in enumerate(body):
        while row and not row[-1].strip():
            row.pop()
        if (len(row) - 2) % 3 or (sheet.delimiter is None and len(row) < table.shape[1]):
            raise FileError(
                f"line {line} has {len(row)} cells, which do not fit {len(labels)} markers. The "
                "file may be truncated."
            )
        if len(row) > table.shape[1]:
            unnamed.append(line)
        table[index, : len(row)] = _numbers(line, row[: table.shape[1]], decimal)
        if not table[index, 1] >= (table[index - 1, 1] if index else -np.inf):
            raise FileError(
                f"line {line}, column 'Time': time must increase. Sort the rows, or export them "
                "again."
            )
    if unnamed:
        message = (
            f"{path}: from line {unnamed[0]}, there are unnamed columns after the named markers. "
            "They are skipped."
        )
        warn("unnamed_columns", message, line=unnamed[0])
    if header.get("numframes", "").isdecimal() and int(header["numframes"]) != len(body):
        warn(
            "row_count",
            f"{path}: NumFrames says {header['numframes']}, but there are {len(body)} frames, "
            "which are read. The file was cropped, or is truncated.",
            promised=int(header["numframes"]),
            rows=len(body),
        )
    time = _exact_times(table, header.get("datarate", ""), decimal)
    return RawMarkers(
        time, labels, table[:, 2:].reshape(len(table), -1, 3), header.get("units", "")
    )


def _header(sheet: Sheet) -> dict[str, str] | None:
    filled = [index for index, line in enumerate(sheet.preamble) if line.strip("\t ,;")]
    for pair in pairwise(filled):
        keys, values = ([cell.strip().lower() for cell in sheet.cells(index)] for index in pair)
        if keys[0] == "datarate":
            if sum(map(bool, keys)) == sum(map(bool, values)):  # some writers pad with extra tabs
                keys = list(filter(None, keys))
                values = list(filter(None, values))
            return dict(zip(keys, values, strict=False))
    return None


def _labels(sheet: Sheet) -> list[str]:
    named = [cell.strip() for cell in sheet.headings[2:]]
    in_threes = any(named[::3]) and not any(named[1::3] + named[2::3])
    labels = named[::3] if in_threes else [cell for cell in named if cell]
    while labels and not labels[-1]:
        labels.pop()
    return labels


def _numbers(line: int, row: list[str], decimal: str) -> list[float]:
    try:
        return [cells.number(cell, decimal) for cell in row]
    except ValueError as error:
        raise FileError(
            f"line {line} holds something that is not a number ({error}). Correct it, or leave it "
            "blank."
        ) from None


def _exact_times(table: Array, rate: str, decimal: str) -> Array:
    """Times are often saved to the millisecond, which would wreck derivatives; the frame rate has
    them exactly.
    """
    time = table[:, 1]
    if (
        len(time) > 1
        and cells.is_number(rate)
        and (hertz := cells.number(rate.replace(".", decimal), decimal)) > 0
    ):
        even = time[0] + (table[:, 0] - table[0, 0]) / hertz
        if np.abs(even - time).max() < max(1.1e-3, 0.25 / hertz):
            return np.asarray(even)
        if abs(np.ptp(time) / max(np.ptp(even), 1e-300) - 1) > 0.02:
            raise FileError(
                f"the Time column spans {np.ptp(time):g} s, but at a DataRate of {hertz:g} Hz "
                f"these frames span {np.ptp(even):g} s. Correct whichever is wrong; Time is in "
                "seconds."
            )
    return time


def _starts_with_frame(row: list[str]) -> bool:
    return len(row) > 1 and row[0].strip().lower().startswith("frame")
