"""C3D and TRC files."""

import io
import struct
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..._arrays import Array
from ..._errors import FileError, located
from ..._files import checked_head, read_text
from ..markers.tracks import Markers, markers_in_metres
from . import cells
from .delimited import read_sheet
from .limits import MOST_MARKER_MEGABYTES

_BLOCK = 512
_DEC, _BIG_ENDIAN = 85, 86


def read_markers(path: Path, length_unit: str | None = None) -> Markers:
    """`length_unit` replaces the unit that the file states."""
    with located(path):
        time, labels, points, unit = _read_c3d(path) if path.suffix.lower() == ".c3d" else _read_trc(path)
        return markers_in_metres(path, time, labels, points, length_unit or unit)


def _check_whole(path: Path) -> None:
    """ezc3d reads a file that was cut short without complaint, so its size is checked against its header."""
    head, size = checked_head(path, MOST_MARKER_MEGABYTES), path.stat().st_size
    if len(head) > 1 and (head[1] != 0x50 or head[0] == 0):
        raise FileError("this is not a C3D file. Export the capture as C3D or TRC.")
    expected = 3 * _BLOCK
    if len(head) >= _BLOCK and len(head) > (head[0] - 1) * _BLOCK + 3:
        processor = head[(head[0] - 1) * _BLOCK + 3]
        points, analog, first, last, _, _, data_block = struct.unpack(
            (">" if processor == _BIG_ENDIAN else "<") + "5H4sH", head[2:18]
        )
        stored_as_floats = head[{_DEC: 13, _BIG_ENDIAN: 12}.get(processor, 15)] >= 0x80  # the scale's sign
        expected = (data_block - 1) * _BLOCK + (last - first + 1) * (4 * points + analog) * (
            4 if stored_as_floats else 2
        )
    if size < expected:
        raise FileError(
            f"the file is truncated: its header needs {expected:,} bytes, and it has {size:,}. Copy or export it again."
        )


def _read_c3d(path: Path) -> tuple[Array, list[str], Array, str]:
    _check_whole(path)
    # In a process of its own, a damaged file can crash or hang the C++ reader without taking this one down.
    command = [sys.executable, "-P", str(Path(__file__).with_name("c3d_process.py")), str(path)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=20 + path.stat().st_size / 2e6, check=False)
    except subprocess.TimeoutExpired:
        raise FileError("the C3D file is damaged: reading it does not end. Export it again.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines()[-1:] or ["the reader crashed"]
        raise FileError(f"the C3D file cannot be read ({cause[0]}). Export it again.")
    data = np.load(io.BytesIO(done.stdout))
    points, rate = data["points"], float(data["rate"])
    if not rate > 0 or not points.size:
        raise FileError("the C3D file holds no marker data or no frame rate. Export it again with its markers.")
    labels = (data["labels"].tolist() + [""] * points.shape[1])[: points.shape[1]]
    return np.arange(len(points)) / rate, labels, points, str(data["unit"])


def _read_trc(path: Path) -> tuple[Array, list[str], Array, str]:
    sheet = read_sheet(read_text(path, MOST_MARKER_MEGABYTES), _starts_with_frame, numeric=True)
    filled = [index for index, line in enumerate(sheet.preamble if sheet else ()) if line.strip("\t ,;")]
    settings = [pair for pair in pairwise(filled) if sheet and sheet.cells(pair[0])[0].strip().lower() == "datarate"]
    if sheet is None or not settings:
        raise FileError("this is not a TRC file: it needs its 'DataRate' and 'Frame#' rows. Export it again.")
    delimiter = sheet.delimiter
    keys, values = ([cell.strip().lower() for cell in sheet.cells(index)] for index in settings[0])
    if len(list(filter(None, keys))) == len(list(filter(None, values))):  # some writers pad with extra tabs
        keys, values = list(filter(None, keys)), list(filter(None, values))
    header = dict(zip(keys, values, strict=False))
    cells_named = [cell.strip() for cell in sheet.headings][2:]
    in_threes = any(cells_named[::3]) and not any(cells_named[1::3] + cells_named[2::3])
    labels = cells_named[::3] if in_threes else [cell for cell in cells_named if cell]
    while labels and not labels[-1]:
        labels.pop()
    body = list(sheet.rows())
    body = body[next((k for k, (_, row) in enumerate(body[:3]) if cells.is_number(row[0])), len(body)) :]
    if not body or not labels:
        raise FileError("the file has no markers or no frames. Export it again.")
    decimal = cells.decimal_mark((cell for _, row in body[:50] for cell in row), delimiter)
    table = np.full((len(body), 2 + 3 * len(labels)), np.nan)
    for index, (number, row) in enumerate(body):
        while row and not row[-1].strip():
            row.pop()
        if len(row) > table.shape[1] or (len(row) - 2) % 3 or (delimiter is None and len(row) < table.shape[1]):
            raise FileError(
                f"line {number} has {len(row)} cells, which do not fit {len(labels)} markers. The file may be "
                "truncated."
            )
        try:
            table[index, : len(row)] = [cells.number(cell, decimal) for cell in row]
        except ValueError as error:
            raise FileError(
                f"line {number} holds something that is not a number ({error}). Correct it, or leave it blank."
            ) from None
        if not table[index, 1] >= (table[index - 1, 1] if index else -np.inf):
            raise FileError(f"line {number}, column 'Time': time must increase. Sort the rows, or export them again.")
    if header.get("numframes", "").isdigit() and len(body) < int(header["numframes"]):
        raise FileError(
            f"the file is truncated: its header promises {header['numframes']} frames, and it has {len(body)}. "
            "Export it again, or correct NumFrames."
        )
    return (
        _exact_times(table, header.get("datarate", ""), decimal),
        labels,
        table[:, 2:].reshape(len(table), -1, 3),
        header.get("units", ""),
    )


def _exact_times(table: Array, rate: str, decimal: str) -> Array:
    """Times are often saved to the millisecond, which would wreck derivatives; the frame rate has them exactly."""
    time = table[:, 1]
    if len(time) > 1 and cells.is_number(rate) and (hertz := cells.number(rate.replace(".", decimal), decimal)) > 0:
        even = time[0] + (table[:, 0] - table[0, 0]) / hertz
        if np.abs(even - time).max() < max(1.1e-3, 0.25 / hertz):
            return np.asarray(even)
        if abs(np.ptp(time) / max(np.ptp(even), 1e-300) - 1) > 0.02:
            raise FileError(
                f"the Time column spans {np.ptp(time):g} s, but at a DataRate of {hertz:g} Hz these frames span "
                f"{np.ptp(even):g} s. Correct whichever is wrong; Time is in seconds."
            )
    return time


def _starts_with_frame(row: list[str]) -> bool:
    return len(row) > 1 and row[0].strip().lower().startswith("frame")
