"""Delimited text as people save it: any usual delimiter, title rows, and quoted cells that span
lines.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import FileError
from .cells import is_number

MOST_COLUMNS = 5000
_MOST_LINE_LENGTH = 1_000_000
_HEADING_SEARCH = 500  # lines
_MOST_LINES_IN_A_CELL = 10
OPEN_CELL = re.compile(r'(^|[,;\t])"[^"]*$')


@dataclass(frozen=True)
class Sheet:
    """A file's lines, of which number `heading_at`, from 0, holds the headings.

    A delimiter of None is white space.
    """

    lines: list[str]
    heading_at: int
    delimiter: str | None

    def cells(self, index: int) -> list[str]:
        return split(self.lines[index], self.delimiter)

    @cached_property
    def headings(self) -> list[str]:
        return self.cells(self.heading_at)

    @property
    def preamble(self) -> list[str]:
        return self.lines[: self.heading_at]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row below the headings that holds something, with its line number from 1."""
        for index in range(self.heading_at + 1, len(self.lines)):
            if self.lines[index].strip('\t ,;|"'):
                yield index + 1, self.cells(index)


def read_sheet(text: str, is_heading: Callable[[list[str]], bool], numeric: bool) -> Sheet | None:
    """Find the heading row, and with it the delimiter. None if no row will do.

    In a `numeric` table, white space may part the cells. Its heading row is the last before the
    numbers begin, since a title may look like one too.
    """
    lines = _joined_lines(text)
    delimiters = ("\t", ";", ",", "|", None) if numeric else ("\t", ";", ",")
    found: Sheet | None = None
    for index, line in enumerate(lines[:_HEADING_SEARCH]):
        if found and numeric and _is_numbers(found.cells(index)):
            break
        if len(line) >= _MOST_LINE_LENGTH:
            raise FileError(
                f"a line is over the limit of {_MOST_LINE_LENGTH:,} characters. Remove unused "
                "columns."
            )
        if found and not numeric:
            break
        candidates = (Sheet(lines, index, delimiter) for delimiter in delimiters)
        sheet = next(
            (sheet for sheet in candidates if _splits(sheet) and is_heading(sheet.headings)), None
        )
        if sheet and (found is None or _outranks(sheet, found)):
            found = sheet
    if found and len(found.headings) > MOST_COLUMNS:
        count = len(found.headings)
        raise FileError(
            f"there are {count:,} columns, over the limit of {MOST_COLUMNS:,}. Remove unused ones."
        )
    return found


def _splits(sheet: Sheet) -> bool:
    return len(sheet.headings) > 1 or not re.search("[\t;,]", sheet.lines[sheet.heading_at])


def _outranks(later: Sheet, earlier: Sheet) -> bool:
    """Any sentence splits at white space, so a row that does only that is the weakest candidate."""
    if earlier.delimiter is None:
        return True
    return later.delimiter is not None and sum(map(bool, later.headings)) >= sum(
        map(bool, earlier.headings)
    )


def _is_numbers(row: list[str]) -> bool:
    filled = [cell for cell in row if cell.strip()]
    return (
        bool(filled) and is_number(filled[0]) + sum(map(is_number, filled)) > (len(filled) + 1) / 2
    )


def _joined_lines(text: str) -> list[str]:
    """The lines, with a quoted cell that spans a few of them joined up.

    Blank lines keep the numbering.
    """
    lines = text.split("\n")
    for index, line in enumerate(lines if '"' in text else ()):
        if line.count('"') % 2 and OPEN_CELL.search(line):
            following = range(index + 1, min(index + _MOST_LINES_IN_A_CELL, len(lines)))
            last = next((k for k in following if lines[k].count('"') % 2), index)
            lines[index : last + 1] = [" ".join(lines[index : last + 1]), *[""] * (last - index)]
    return lines


def split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        # A unit in brackets belongs to the word before it.
        return re.sub(r"\s+(?=[(\[])", "", line.lstrip("#% ")).split()
    if '"' not in line:
        return line.split(delimiter)
    if len(line) > csv.field_size_limit():
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(len(line))
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
