"""Tables of numbers with a time column, from delimited text or Parquet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from ..._arrays import LARGEST_VALUE, Array
from ..._errors import FileError, import_extra
from ..._files import read_text
from ..._labels import in_seconds
from ..._notices import warn
from . import cells
from .delimited import MOST_COLUMNS, Sheet, read_sheet
from .headers import is_time, is_unit
from .limits import MOST_TABLE_MEGABYTES, check_motion_size, check_rows

_BLOCK_CELLS = 200_000
_ROWS_SAMPLED = 500  # to find the decimal mark


@dataclass
class Table:
    """`read(columns)` gives those columns (rows, len(columns)), NaN where blank, and each row's line number."""

    headings: list[str]
    read: Callable[[Sequence[int]], tuple[Array, Array]]
    units: list[str] = field(default_factory=list)
    preamble: str = ""


def open_table(path: Path) -> Table:
    if check_motion_size(path).startswith(b"PAR1"):
        return _parquet(path)
    text = read_text(path, MOST_TABLE_MEGABYTES)
    sheet = read_sheet(text, _names_a_time, numeric=True)
    if sheet is None:
        start = text[:1000].strip().split("\n")[0][:120]
        raise FileError(
            f"no heading row with a 'time' column was found (the file starts with {start!r}). Add a row that names "
            "'time' and each joint."
        )
    sample = [row for _, row in islice(sheet.rows(), _ROWS_SAMPLED)]
    decimal = cells.decimal_mark((cell for row in sample for cell in row), sheet.delimiter)
    below, above = sample[0] if sample else [], sheet.cells(sheet.heading_at - 1) if sheet.heading_at else []
    units_below = any(map(is_unit, below)) and not any(cells.is_number(cell) and cell.strip() != "1" for cell in below)
    units_above = len(above) == len(sheet.headings) and sum(map(is_unit, above)) > 1
    units = below if units_below else above if units_above else []
    return Table(sheet.headings, _Body(path, sheet, units_below, decimal).read, units, "\n".join(sheet.preamble))


def _names_a_time(row: list[str]) -> bool:
    is_units = all(is_unit(cell) or not cell.strip() for cell in row[:MOST_COLUMNS])
    return len(row) > 1 and any(map(is_time, row[:MOST_COLUMNS])) and not is_units


@dataclass
class _Body:
    path: Path
    sheet: Sheet
    has_units_row: bool
    decimal: str

    def read(self, columns: Sequence[int]) -> tuple[Array, Array]:
        blocks, lines = [np.empty((0, len(columns)))], []
        rows = self._rows(columns)
        while block := list(islice(rows, 1 + _BLOCK_CELLS // len(columns))):
            blocks.append(self._numbers(block, columns))
            lines += [line for line, _ in block]
        return np.concatenate(blocks), np.array(lines)

    def _rows(self, columns: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        """The wanted cells of each data row. The first wanted column is the time."""
        sheet, width, needed = self.sheet, len(self.sheet.headings), max(columns) + 1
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
            if len(row) < needed or any(map(str.strip, row[width:])) or (sheet.delimiter is None and len(row) != width):
                raise FileError(
                    f"line {line} has {len(row)} cells, but the heading row has {width}. The file may be cut "
                    "short, or may use commas both as decimal marks and between cells."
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
            f"line {line}, column '{self.sheet.headings[column]}': {stamp!r} is not a time. Give one in seconds, or "
            "remove the row."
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
                        f"{cell.strip()[:40]!r} "
                        f"is not a finite number with '{self.decimal}' as its decimal mark. Correct it, or leave "
                        "the cell blank."
                    )
        return values


def _parquet(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(path)
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: this Parquet file is damaged ({error}). Export it again.") from None
    count, headings = file.metadata.num_rows, list(file.schema_arrow.names)
    check_rows(path, count)

    def read(columns: Sequence[int]) -> tuple[Array, Array]:
        values = np.empty((count, len(columns)))
        for position, column in enumerate(columns):
            try:
                values[:, position] = in_seconds(file.read([headings[column]]).column(0).to_numpy())
                if (np.abs(values[:, position]) >= LARGEST_VALUE).any():
                    raise ValueError
            except (OSError, TypeError, ValueError):
                raise FileError(f"the column '{headings[column]}' does not hold finite numbers. Correct it.") from None
        return values, np.arange(1, count + 1)

    is_a_time = import_extra("pyarrow", "parquet").types.is_temporal
    return Table(headings, read, ["s" if is_a_time(kind) else "" for kind in file.schema_arrow.types])
