"""Tables of numbers with a time column, from delimited text or a workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from ..core.arrays import LARGEST_VALUE, Array
from ..core.errors import FileError, import_extra
from ..core.files import read_text
from ..core.notices import collected_warnings, warn
from . import cells
from .delimited import MOST_COLUMNS, Sheet, read_sheet
from .headers import is_time, is_unit
from .limits import MOST_TABLE_MEGABYTES, WORKBOOK_START, check_motion_size, check_rows
from .typed_tables import Table, cell_text, parquet_table

_MARKER_EXPORTS = {
    "Vicon": r'^"?Trajectories"?[,;\t]*$',
    "Motive": r'^"?Format Version"?[,;].*Take Name',
    "QTM": r"^NO_OF_(MARKERS|FRAMES)\t",
}
_DATE = re.compile(
    r'(?m)^"?(\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d[ T][0-2]\d:[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)"?(?=[,\t])'
)
_BLOCK_CELLS = 200_000
_ROWS_SAMPLED = 500  # to find the decimal mark


def _workbook_text(path: Path) -> str:
    """The first sheet as tab-separated text, so that title rows and rows of units are found as in
    any table.
    """
    try:
        book = import_extra("openpyxl", "excel").load_workbook(
            io.BytesIO(path.read_bytes()), read_only=True, data_only=True
        )
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        raise FileError(
            "this is not an Excel workbook, or it is damaged. Save it again as .xlsx or CSV."
        ) from None
    lines: list[list[str]] = []
    sheet = book.worksheets[0]
    sheet.reset_dimensions()  # the size that a sheet states may be stale, or enormous
    for row in sheet.iter_rows(values_only=True):
        if len(row) > MOST_COLUMNS and any(cell is not None for cell in row[MOST_COLUMNS:]):
            raise FileError(
                f"row {len(lines) + 1} is over the limit of {MOST_COLUMNS:,} columns. Remove "
                "unused ones."
            )
        lines.append([_workbook_cell(cell) for cell in row[:MOST_COLUMNS]])
        check_rows(path, len(lines))
    width = max(map(len, lines), default=0)
    return "\n".join("\t".join(line) + "\t" * (width - len(line)) if line else "" for line in lines)


def _workbook_cell(value: object) -> str:
    """A cell on one line. JSON keeps its spaces and its quotes."""
    text = "" if value is None else str(value)
    if cells.is_json(text) and '"' in text:
        return '"' + text.replace('"', '""').replace("\n", " ") + '"'
    return " ".join(text.split())


def open_table(path: Path, is_known: Callable[[str], bool] = is_time) -> Table:
    """The heading row is one with a heading that `is_known`."""
    head = check_motion_size(path)
    if head.startswith(b"PAR1"):
        return parquet_table(path)
    text = (
        _workbook_text(path)
        if head.startswith(WORKBOOK_START)
        else read_text(path, MOST_TABLE_MEGABYTES)
    )
    for maker, opening in _MARKER_EXPORTS.items():
        if re.search(opening, text[:3000], re.M):
            raise FileError(
                f"this is a table of markers from {maker}, not of joint angles. Export it as C3D "
                "or TRC."
            )
    # MATLAB writes a timetable's unit in every row
    if re.search(r"^[\d.]+ sec\b", text[:3000], re.M):
        text = re.sub(r"(?m)^([-+\d.eE]+) sec\b", r"\1", text)
    if len(_DATE.findall(text[:20_000])) > 3:
        text = _DATE.sub(_as_seconds, text)
    sheet = read_sheet(text, lambda row: _is_heading_row(row, is_known), numeric=True)
    if sheet is None:
        start = text[:1000].strip().split("\n")[0][:120]
        raise FileError(
            f"no heading row with a 'time' column was found (the file starts with {start!r}). Add "
            "a row that names 'time' and each joint. If the clock has another name, or there is "
            "none, give --columns or --rate."
        )
    sample = [row for _, row in islice(sheet.rows(), _ROWS_SAMPLED)]
    decimal = cells.decimal_mark((cell for row in sample for cell in row), sheet.delimiter)
    below = sample[0] if sample else []
    above = sheet.cells(sheet.heading_at - 1) if sheet.heading_at else []
    units_below = any(map(is_unit, below)) and not any(
        cells.is_number(cell) and cell.strip() != "1" for cell in below
    )
    units_above = len(above) == len(sheet.headings) and sum(map(is_unit, above)) > 1
    units = below if units_below else above if units_above else []
    known = [column for column, heading in enumerate(sheet.headings) if is_known(heading)]
    clock = next((column for column in known if is_time(sheet.headings[column])), known[0])
    body = _Body(path, sheet, units_below, decimal, clock)
    return Table(sheet.headings, body.read, body.texts, units, "\n".join(sheet.preamble))


def _is_heading_row(row: list[str], is_known: Callable[[str], bool]) -> bool:
    is_units = all(is_unit(cell) or not cell.strip() for cell in row[:MOST_COLUMNS])
    is_only_a_clock = len(row) == 1 and is_time(row[0])
    return any(map(is_known, row[:MOST_COLUMNS])) and not (is_units or is_only_a_clock)


@dataclass
class _Body:
    path: Path
    sheet: Sheet
    has_units_row: bool
    decimal: str
    #: The column that tells data rows from others, until `read` is given its own.
    clock: int
    #: The line numbers of the rows that `read` last gave.
    lines: list[int] | None = None

    def read(self, columns: Sequence[int]) -> tuple[Array, Array]:
        blocks = [np.empty((0, len(columns)))]
        lines = []
        rows = self._rows(columns)
        while block := list(islice(rows, 1 + _BLOCK_CELLS // len(columns))):
            blocks.append(self._numbers(block, columns))
            lines += [line for line, _ in block]
        self.lines = lines
        return np.concatenate(blocks), np.array(lines)

    def texts(self, column: int) -> list[str]:
        lines = self.lines
        if lines is None:
            with collected_warnings():  # a footer is for `read` to report
                lines = [line for line, _ in self._rows([self.clock])]
        rows = (self.sheet.cells(line - 1) for line in lines)
        return [cell_text(row[column]) if column < len(row) else "" for row in rows]

    def _rows(self, columns: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        """The wanted cells of each data row. The first wanted column is the time."""
        sheet = self.sheet
        width = len(self.sheet.headings)
        needed = max(columns) + 1
        footer: tuple[int, str] | None = None
        empty = True
        for line, row in islice(sheet.rows(), int(self.has_units_row), None):
            text = sheet.lines[line - 1].lstrip()
            if sheet.delimiter == "\t" and len(row) < needed and len(text.split()) == width:
                row = text.split()  # OpenSim files may mix tabs and spaces
            if text.startswith(("# ", "##", "//")) or row == sheet.headings:
                continue
            stamp = row[columns[0]] if len(row) > columns[0] else ""
            if not cells.is_number(stamp):
                if not text.startswith("#") or stamp.startswith(("#N/A", "#VALUE", "#REF", "#DIV")):
                    footer = footer or (line, stamp)
                continue
            if footer:
                raise self._not_a_time(*footer, columns[0])
            if (
                len(row) < needed
                or any(map(str.strip, row[width:]))
                or (sheet.delimiter is None and len(row) != width)
            ):
                raise FileError(
                    f"line {line} has {len(row)} cells, but the heading row has {width}. The file "
                    "may be cut short, or may use commas both as decimal marks and between cells."
                )
            empty = False
            yield line, [row[column] for column in columns]
        if footer and empty:
            raise self._not_a_time(*footer, columns[0])
        if footer:
            message = f"{self.path}: the text from line {footer[0]} on has no time, and is ignored."
            warn("footer_ignored", message, line=footer[0])

    def _not_a_time(self, line: int, stamp: str, column: int) -> FileError:
        return FileError(
            f"line {line}, column '{self.sheet.headings[column]}': {stamp!r} is not a time. Give "
            "one in seconds, or remove the row."
        )

    def _numbers(self, block: list[tuple[int, list[str]]], columns: Sequence[int]) -> Array:
        if self.decimal == "." and not any("_" in "".join(row) for _, row in block):
            try:
                values = np.array([row for _, row in block], dtype=float)
                if not (np.abs(values) >= LARGEST_VALUE).any():
                    return values
            except ValueError:
                pass
        values = np.empty((len(block), len(columns)))
        for index, (line, row) in enumerate(block):
            for position, cell in enumerate(row):
                try:
                    values[index, position] = value = cells.number(cell, self.decimal)
                except ValueError:
                    value = np.inf
                if abs(value) >= LARGEST_VALUE:
                    raise FileError(
                        f"line {line}, column '{self.sheet.headings[columns[position]].strip()}': "
                        f"{cell.strip()[:40]!r} is not a finite number with '{self.decimal}' as "
                        "its decimal mark. Correct it, or leave the cell blank."
                    )
        return values


def _as_seconds(date: re.Match[str]) -> str:
    """A date without a zone is taken for UTC, whose clock never jumps."""
    try:
        moment = datetime.fromisoformat(date[1])
    except ValueError:
        return date[0]
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).timestamp():.6f}"
