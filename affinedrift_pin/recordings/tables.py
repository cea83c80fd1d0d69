"""Tables of numbers with a time column, from delimited text or a workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..core.arrays import LARGEST_VALUE, Array
from ..core.errors import FileError, import_extra
from ..core.files import read_text
from ..core.notices import collected_warnings, warn
from . import cells
from .array_files import mat_table, npz_table
from .delimited import MOST_COLUMNS, Sheet, numbered_sheet, read_sheet
from .headers import is_time, is_unit
from .limits import (
    MOST_TABLE_MEGABYTES,
    PARQUET_START,
    WORKBOOK_START,
    check_motion_size,
    check_rows,
)
from .typed_tables import Table, cell_text, parquet_table

# How each maker's export of marker positions begins.
_MARKER_EXPORTS = {
    "Vicon": r'^"?Trajectories"?[,;\t]*$',
    "Motive": r'^"?Format Version"?[,;].*Take Name',
    "QTM": r"^NO_OF_(MARKERS|FRAMES)\t",
}
# An ISO 8601 date and time in a line's first cell.
_DATE = re.compile(
    r'(?m)^"?('
    r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d"
    r"[ T][0-2]\d:[0-5]\d:[0-5]\d(?:\.\d+)?"
    r"(?:Z|[+-]\d\d:\d\d)?"
    r')"?(?=[,\t])'
)
_COMMENT_STARTS = ("# ", "##", "//")
_SPREADSHEET_ERRORS = ("#N/A", "#VALUE", "#REF", "#DIV")
# Text is converted this many cells at a time, which bounds the memory used.
_BLOCK_CELLS = 200_000
# The decimal mark is found from this many rows.
_ROWS_SAMPLED = 500


def open_table(
    path: Path, is_known: Callable[[str], bool] = is_time, by_number: bool = False
) -> Table:
    """Open a Parquet file, an Excel workbook, a file of named arrays, or delimited text.

    Args:
        path: The file, whose format is told from its suffix and its first bytes.
        is_known: Tells whether a heading is one that marks the heading row.
        by_number: Whether the user chose columns by number, so that there may be no heading row.
    """
    head = check_motion_size(path)
    if path.suffix.lower() == ".npz":
        return npz_table(path)
    if path.suffix.lower() == ".mat":
        return mat_table(path)
    if head.startswith(PARQUET_START):
        return parquet_table(path)
    if head.startswith(WORKBOOK_START):
        text = _workbook_text(path)
    else:
        text = read_text(path, MOST_TABLE_MEGABYTES)
    _refuse_marker_export(text)
    text = _with_times_as_numbers(text)
    sheet = (numbered_sheet(text) if by_number else None) or _find_sheet(text, is_known)

    sample = [row for _, row in islice(sheet.rows(), _ROWS_SAMPLED)]
    decimal = cells.decimal_mark(chain(*sample), sheet.delimiter)
    has_units_below = bool(sample) and _is_units_row(sample[0])
    units = sample[0] if has_units_below else _units_above(sheet)
    body = _Body(path, sheet, has_units_below, decimal, _clock_column(sheet, is_known))
    return Table(sheet.headings, body.read, body.texts, units, "\n".join(sheet.preamble))


def _workbook_text(path: Path) -> str:
    """Return a workbook's first sheet as tab-separated text, to be read like any other table."""
    openpyxl = import_extra("openpyxl", "excel")
    try:
        content = io.BytesIO(path.read_bytes())
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        raise FileError(
            "this is not an Excel workbook, or it is damaged. Save it again as .xlsx or CSV."
        ) from None
    sheet = book.worksheets[0]
    sheet.reset_dimensions()  # the size that a sheet states may be stale, or enormous
    rows = []
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(cell is not None for cell in row[MOST_COLUMNS:]):
            raise FileError(
                f"row {number} is over the limit of {MOST_COLUMNS:,} columns. Remove unused ones."
            )
        check_rows(path, number)
        rows.append([_workbook_cell(cell) for cell in row[:MOST_COLUMNS]])
    width = max(map(len, rows), default=0)
    for row in filter(None, rows):
        row += [""] * (width - len(row))
    return "\n".join(map("\t".join, rows))


def _workbook_cell(value: object) -> str:
    """Return a cell as text on one line. JSON keeps its spaces and its quotes."""
    text = "" if value is None else str(value)
    if '"' in text and cells.is_json(text):
        escaped = text.replace('"', '""').replace("\n", " ")
        return f'"{escaped}"'
    return " ".join(text.split())


def _refuse_marker_export(text: str) -> None:
    for maker, opening in _MARKER_EXPORTS.items():
        if re.search(opening, text[:3000], re.M):
            raise FileError(
                f"this is a table of markers from {maker}, not of joint angles. Export it as C3D "
                "or TRC."
            )


def _with_times_as_numbers(text: str) -> str:
    """Rewrite a first column of dates or of MATLAB durations ("0.01 sec") as seconds."""
    if re.search(r"^[\d.]+ sec\b", text[:3000], re.M):
        text = re.sub(r"(?m)^([-+\d.eE]+) sec\b", r"\1", text)
    if len(_DATE.findall(text[:20_000])) > 3:  # a title may hold a date or two
        text = _DATE.sub(_date_as_seconds, text)
    return text


def _date_as_seconds(date: re.Match[str]) -> str:
    """Spell a date as seconds since 1970. Without a zone it is UTC, whose clock never jumps."""
    try:
        moment = datetime.fromisoformat(date[1])
    except ValueError:
        return date[0]
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return f"{moment.timestamp():.6f}"


def _find_sheet(text: str, is_known: Callable[[str], bool]) -> Sheet:
    """Find the heading row, or refuse the file."""

    def is_heading_row(row: list[str]) -> bool:
        row = row[:MOST_COLUMNS]
        is_only_units = all(is_unit(cell) for cell in row if cell.strip())
        is_only_a_clock = len(row) == 1 and is_time(row[0])
        return any(map(is_known, row)) and not (is_only_units or is_only_a_clock)

    sheet = read_sheet(text, is_heading_row, numeric=True)
    if sheet is None:
        first_line = text[:1000].strip().split("\n")[0]
        raise FileError(
            "no heading row with a 'time' column was found (the file starts with "
            f"{first_line[:120]!r}). Add a row that names 'time' and each joint. If the clock has "
            "another name, or there is none, give --columns or --rate. Columns without headings "
            "are mapped by their numbers, from 1."
        )
    return sheet


def _is_units_row(row: list[str]) -> bool:
    """Tell whether a row has a unit and no number but 1, which is itself a unit."""
    has_number = any(cells.is_number(cell) and cell.strip() != "1" for cell in row)
    return not has_number and any(map(is_unit, row))


def _units_above(sheet: Sheet) -> list[str]:
    """Return the row just above the headings if it gives their units, and otherwise nothing."""
    if not sheet.preamble or sheet.is_numbered:
        return []
    above = sheet.cells(sheet.heading_index - 1)
    is_units = len(above) == len(sheet.headings) and sum(map(is_unit, above)) > 1
    return above if is_units else []


def _clock_column(sheet: Sheet, is_known: Callable[[str], bool]) -> int:
    """Return the time column or, if there is none, the first known one."""
    known = [column for column, heading in enumerate(sheet.headings) if is_known(heading)]
    clocks = (column for column in known if is_time(sheet.headings[column]))
    return next(chain(clocks, known), 0)


@dataclass
class _Body:
    """The rows below a sheet's headings.

    A data row is one with a number in the first column that is asked for, normally the time.
    """

    path: Path
    sheet: Sheet
    has_units_row: bool
    decimal: str
    #: The column that tells the data rows for `texts`, if `read` has not been called.
    clock: int
    #: The line numbers of the rows that `read` last gave.
    lines: list[int] | None = None

    def read(self, columns: Sequence[int]) -> tuple[Array, Array]:
        """Return these columns (rows, columns), and each row's line number."""
        blocks = [np.empty((0, len(columns)))]
        lines = []
        rows = self._data_rows(columns)
        rows_in_a_block = 1 + _BLOCK_CELLS // len(columns)
        while block := dict(islice(rows, rows_in_a_block)):
            blocks.append(self._numbers(block, columns))
            lines += list(block)
        self.lines = lines
        return np.concatenate(blocks), np.array(lines)

    def texts(self, column: int) -> list[str]:
        """Return a column's cells as text, for the rows that `read` gives."""
        lines = self.lines
        if lines is None:
            with collected_warnings():  # a footer is for `read` to report
                lines = [line for line, _ in self._data_rows([self.clock])]
        rows = (self.sheet.cells(line - 1) for line in lines)
        return [cell_text(row[column]) if column < len(row) else "" for row in rows]

    def _data_rows(self, columns: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the wanted cells of each data row.

        Comments and repeated headings are skipped. Other text is allowed only after the last row.
        """
        sheet = self.sheet
        clock = columns[0]
        width = len(sheet.headings)
        needed = max(columns) + 1
        footer: tuple[int, str] | None = None  # the line and the time cell at which text begins
        has_data = False
        for line, row in islice(sheet.rows(), int(self.has_units_row), None):
            text = sheet.lines[line - 1].lstrip()
            if sheet.delimiter == "\t" and len(row) < needed and len(text.split()) == width:
                row = text.split()  # OpenSim files may mix tabs and spaces
            if text.startswith(_COMMENT_STARTS) or (
                row == sheet.headings and not sheet.is_numbered
            ):
                continue
            stamp = row[clock] if clock < len(row) else ""
            if not cells.is_number(stamp):
                is_comment = text.startswith("#") and not stamp.startswith(_SPREADSHEET_ERRORS)
                if footer is None and not is_comment:
                    footer = (line, stamp)
                continue
            if footer:
                raise self._not_a_time(*footer, clock)
            # Between white space, a missing cell would shift the others unnoticed.
            is_short = len(row) < (width if sheet.delimiter is None else needed)
            if is_short or any(map(str.strip, row[width:])):
                raise FileError(
                    f"line {line} has {len(row)} cells, but the heading row has {width}. The file "
                    "may be cut short, or may use commas both as decimal marks and between cells."
                )
            has_data = True
            yield line, [row[column] for column in columns]
        if footer is None:
            return
        if not has_data:
            raise self._not_a_time(*footer, clock)
        line = footer[0]
        message = f"{self.path}: the text from line {line} on has no time, and is ignored."
        warn("footer_ignored", message, line=line)

    def _not_a_time(self, line: int, stamp: str, column: int) -> FileError:
        return FileError(
            f"line {line}, column '{self.sheet.headings[column]}': {stamp!r} is not a time. Give "
            "one in seconds, or remove the row."
        )

    def _numbers(self, block: dict[int, list[str]], columns: Sequence[int]) -> Array:
        """Convert rows of cells, keyed by line number, to an array (rows, columns)."""
        rows = list(block.values())
        # NumPy converts plain numbers far faster, but would take 1_0 for 10.
        if self.decimal == "." and not any("_" in "".join(row) for row in rows):
            with suppress(ValueError):
                values = np.array(rows, dtype=float)
                if not (np.abs(values) >= LARGEST_VALUE).any():
                    return values
        values = np.empty((len(rows), len(columns)))
        for index, (line, row) in enumerate(block.items()):
            for position, cell in enumerate(row):
                try:
                    value = cells.number(cell, self.decimal)
                except ValueError:
                    value = np.inf
                if abs(value) >= LARGEST_VALUE:
                    raise self._not_a_number(line, cell, columns[position])
                values[index, position] = value
        return values

    def _not_a_number(self, line: int, cell: str, column: int) -> FileError:
        heading = self.sheet.headings[column].strip()
        return FileError(
            f"line {line}, column '{heading}': {cell.strip()[:40]!r} is not a finite number with "
            f"'{self.decimal}' as its decimal mark. Correct it, or leave the cell blank."
        )
