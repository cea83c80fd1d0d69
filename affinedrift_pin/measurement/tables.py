"""Delimited text and Parquet tables, read a block at a time so that a large one is never held as text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from .._arrays import LARGEST_VALUE, Array
from .._errors import AffineDriftError, import_extra, warn
from .._files import open_text
from . import cells
from .headers import is_time, is_unit
from .limits import MOST_TABLE_MEGABYTES, check_motion_size, check_rows

MOST_COLUMNS = 5000
_MOST_LINE_LENGTH = 1_000_000
_HEADER_SEARCH = 500  # lines
_OPEN_CELL = re.compile(r'(^|[,;\t])"[^"]*$')
_BLOCK_CELLS = 200_000


@dataclass
class Table:
    """`read(columns)` gives those columns (rows, len(columns)), NaN where blank, and each row's line number."""

    headings: list[str]
    read: Callable[[Sequence[int]], tuple[Array, Array]]
    units: list[str] = field(default_factory=list)
    preamble: str = ""


def open_table(path: Path) -> Table:
    """Find the heading row, which is the first that has a time column, under any title rows."""
    if check_motion_size(path).startswith(b"PAR1"):
        return _parquet(path)
    with open_text(path, MOST_TABLE_MEGABYTES) as file:
        lines = list(islice(_records(file), _HEADER_SEARCH))
    if any(len(line) >= _MOST_LINE_LENGTH for line in lines):
        raise AffineDriftError(
            f"{path}: a line is over the limit of {_MOST_LINE_LENGTH:,} characters. Remove unused columns."
        )
    index, delimiter, headings = _heading_row(path, lines)
    if len(headings) > MOST_COLUMNS:
        raise AffineDriftError(
            f"{path}: there are {len(headings):,} columns, over the limit of {MOST_COLUMNS:,}. Remove unused ones."
        )
    below = [split(line, delimiter) for line in lines[index + 1 :]]
    first = next((k for k, row in enumerate(below) if any(map(str.strip, row))), 0)
    has_units = (
        bool(below)
        and any(map(is_unit, below[first]))
        and not any(cells.is_number(c) and c.strip() != "1" for c in below[first])
    )
    decimal = cells.decimal_mark((cell for row in below for cell in row), delimiter)
    body = _Body(path, index + 1 + (first + 1) * has_units, delimiter, decimal, headings)
    above = split(lines[index - 1], delimiter) if index else []
    units_above = len(above) == len(headings) and sum(map(is_unit, above)) > 1
    return Table(headings, body.read, below[first] if has_units else above * units_above, "".join(lines[:index]))


def _records(file: TextIO) -> Iterator[str]:
    """The lines, with a quoted cell that spans a few of them joined up. Blank lines keep the numbering."""
    lines = iter(partial(file.readline, _MOST_LINE_LENGTH), "")
    for line in lines:
        if '"' not in line or not _OPEN_CELL.search(line) or line.count('"') % 2 == 0:
            yield line
            continue
        pieces = [line]
        while len(pieces) < 10 and "".join(pieces).count('"') % 2:
            pieces.append(next(lines, ""))
        closed = "".join(pieces).count('"') % 2 == 0
        yield from (
            [" ".join(piece.rstrip("\n") for piece in pieces) + "\n", *["\n"] * (len(pieces) - 1)] if closed else pieces
        )


def split(line: str, delimiter: str | None) -> list[str]:
    """A delimiter of None is any run of white space."""
    if delimiter is None:
        return re.sub(r"\s+(?=[(\[])", "", line.lstrip("#% ") if line[:1] in "#%" else line).split()
    if '"' not in line:
        return line.rstrip("\n").split(delimiter)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _heading_row(path: Path, lines: list[str]) -> tuple[int, str | None, list[str]]:
    """Of the rows that name a time column, the last before the numbers begin: a title may say "time" too."""
    found: tuple[int, str | None, list[str]] | None = None
    for index, line in enumerate(lines):
        if found:
            row = [cell for cell in split(line, found[1]) if cell.strip()]
            if row and cells.is_number(row[0]) + sum(map(cells.is_number, row)) > len(row) / 2 + 0.5:
                break
        for delimiter in ("\t", ";", ",", "|", None):
            headings = split(line, delimiter)
            wide_enough = len(headings) > 1 and (found is None or delimiter is not None or found[1] is None)
            if (
                wide_enough
                and any(map(is_time, headings[:MOST_COLUMNS]))
                and not all(is_unit(h) or not h.strip() for h in headings)
            ):
                if found is None or sum(map(bool, headings)) >= sum(map(bool, found[2])) or found[1] is None:
                    found = (index, delimiter, headings)
                break
    if found is None:
        shown = next(line for line in [*lines, "nothing"] if line.strip()).strip()[:120]
        raise AffineDriftError(
            f"{path}: no heading row with a 'time' column was found (the file starts with {shown!r}). Add a "
            "row that names 'time' and each joint."
        )
    return found


@dataclass
class _Body:
    path: Path
    skipped: int
    delimiter: str | None
    decimal: str
    headings: list[str]

    def read(self, columns: Sequence[int]) -> tuple[Array, Array]:
        blocks, lines = [np.empty((0, len(columns)))], []
        rows = self._rows(columns)
        while block := list(islice(rows, 1 + _BLOCK_CELLS // len(columns))):
            blocks.append(self._numbers(block, columns))
            lines += [line for line, _ in block]
        return np.concatenate(blocks), np.array(lines)

    def _rows(self, columns: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        """The wanted cells of each data row. The first wanted column is the time."""
        width, needed = len(self.headings), max(columns) + 1
        footer: tuple[int, str] | None = None
        empty = True
        delimiter = self.delimiter
        with open_text(self.path, MOST_TABLE_MEGABYTES) as file:
            for line, text in islice(enumerate(_records(file), start=1), self.skipped, None):
                row = split(text, delimiter)
                if delimiter == "\t" and len(row) < needed and len(text.split()) == width:
                    row = text.split()  # OpenSim files may mix tabs and spaces
                if (
                    not text.strip('\x1a\n\t ,;|"')
                    or text.lstrip().startswith(("# ", "##", "//"))
                    or row == self.headings
                ):
                    continue
                stamp = row[columns[0]] if len(row) > columns[0] else ""
                if not cells.is_number(stamp):
                    if not text.lstrip().startswith("#") or stamp.startswith(("#N/A", "#VALUE", "#REF", "#DIV")):
                        footer = footer or (line, stamp)
                    continue
                if footer:
                    break
                if len(row) < needed or any(map(str.strip, row[width:])) or (delimiter is None and len(row) != width):
                    raise AffineDriftError(
                        f"line {line} has {len(row)} cells, but the heading row has {width}. The file may be cut "
                        "short, or may use commas both as decimal marks and between cells."
                    )
                empty = False
                yield line, [row[column] for column in columns]
            else:
                stamp = ""
        if footer and (empty or stamp):
            raise AffineDriftError(
                f"line {footer[0]}, column '{self.headings[columns[0]]}': {footer[1]!r} is not a time. Give one in "
                "seconds, or remove the row."
            )
        if footer:
            warn(f"{self.path}: the text from line {footer[0]} on has no time, and is ignored.")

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
                    raise AffineDriftError(
                        f"line {line}, column '{self.headings[columns[position]].strip()}': {cell.strip()[:40]!r} "
                        f"is not a finite number with '{self.decimal}' as its decimal mark. Correct it, or leave "
                        "the cell blank."
                    )
        return values


def _parquet(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(path)
    except (OSError, ValueError) as error:
        raise AffineDriftError(f"{path}: this Parquet file is damaged ({error}). Export it again.") from None
    count, headings = file.metadata.num_rows, list(file.schema_arrow.names)
    check_rows(path, count)

    def read(columns: Sequence[int]) -> tuple[Array, Array]:
        values = np.empty((count, len(columns)))
        for position, column in enumerate(columns):
            try:
                values[:, position] = file.read([headings[column]]).column(0).to_numpy()
                if (np.abs(values[:, position]) >= LARGEST_VALUE).any():
                    raise ValueError
            except (OSError, TypeError, ValueError):
                raise AffineDriftError(
                    f"the column '{headings[column]}' does not hold finite numbers. Correct it."
                ) from None
        return values, np.arange(1, count + 1)

    return Table(headings, read)
