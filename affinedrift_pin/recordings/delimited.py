"""Delimited text as people save it.

It may have any usual delimiter, title rows, and quoted cells that span lines.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import FileError
from .cells import is_number

MOST_COLUMNS = 5000
#: Matches a line that ends inside a quoted cell.
OPEN_CELL = re.compile(r'(^|[,;\t])"[^"]*$')
# These bound the search for the heading row, which tries every delimiter on every line.
_MOST_LINE_LENGTH = 1_000_000
_MOST_LINES_BEFORE_DATA = 500
# A quote that stays open for longer is taken to be a stray one.
_MOST_LINES_IN_A_CELL = 10


@dataclass(frozen=True)
class Sheet:
    """The lines of a file, and how to split them into cells.

    Attributes:
        lines: Every line of the file.
        heading_index: The index in `lines` of the heading row.
        delimiter: What separates the cells, or None for white space.
        is_numbered: Whether it has no heading row, so that its columns are headed 1, 2 and so on.
            `heading_index` is then that of the line before the first row.
    """

    lines: list[str]
    heading_index: int
    delimiter: str | None
    is_numbered: bool = False

    def cells(self, index: int) -> list[str]:
        """Split the line at this index."""
        return _split(self.lines[index], self.delimiter)

    @cached_property
    def headings(self) -> list[str]:
        if self.is_numbered:
            return [str(number) for number, _ in enumerate(self.cells(self.heading_index + 1), 1)]
        return self.cells(self.heading_index)

    @property
    def preamble(self) -> list[str]:
        """The lines above the heading row."""
        return self.lines[: self.heading_index + self.is_numbered]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number (from 1) and cells of each non-empty row below the headings."""
        for index in range(self.heading_index + 1, len(self.lines)):
            if self.lines[index].strip('\t ,;|"'):
                yield index + 1, self.cells(index)


def read_sheet(text: str, is_heading: Callable[[list[str]], bool], numeric: bool) -> Sheet | None:
    """Find the heading row, and with it the delimiter.

    Args:
        text: The whole file.
        is_heading: Tells whether these cells could be the heading row.
        numeric: Whether the table holds numbers. White space may then separate its cells, and its
            heading row is the last before the numbers begin, since a title may look like one too.

    Returns:
        The sheet, or None if no row will do.
    """
    lines = _joined_lines(text)
    delimiters = ("\t", ";", ",", "|", None) if numeric else ("\t", ";", ",")
    found: Sheet | None = None
    for index, line in enumerate(lines[:_MOST_LINES_BEFORE_DATA]):
        if found and numeric and _is_data_row(found.cells(index)):
            break
        if len(line) >= _MOST_LINE_LENGTH:
            raise FileError(
                f"a line is over the limit of {_MOST_LINE_LENGTH:,} characters. Remove unused "
                "columns."
            )
        if found and not numeric:
            break
        for delimiter in delimiters:
            sheet = Sheet(lines, index, delimiter)
            has_wrong_delimiter = len(sheet.headings) <= 1 and re.search("[\t;,]", line)
            if has_wrong_delimiter or not is_heading(sheet.headings):
                continue
            if found is None or _outranks(sheet, found):
                found = sheet
            break
    if found and len(found.headings) > MOST_COLUMNS:
        count = len(found.headings)
        raise FileError(
            f"there are {count:,} columns, over the limit of {MOST_COLUMNS:,}. Remove unused ones."
        )
    return found


def numbered_sheet(text: str) -> Sheet | None:
    """Return the sheet that begins at the first row of numbers, whatever stands above that.

    It is None if there is no such row, or if that row is itself the headings 0, 1, 2 or 1, 2, 3.
    """
    lines = _joined_lines(text)
    for index, line in enumerate(lines[:_MOST_LINES_BEFORE_DATA]):
        for delimiter in ("\t", ";", ",", "|", None):
            row = [cell.strip() for cell in _split(line[:_MOST_LINE_LENGTH], delimiter)]
            filled = list(filter(None, row))
            if not 1 < len(filled) <= MOST_COLUMNS or not all(map(is_number, filled)):
                continue
            counting = [str(number) for number in range(len(filled) + 1)]
            if filled == counting[1:] or (filled == counting[:-1] and len(filled) > 2):
                return None
            return Sheet(lines, index - 1, delimiter, is_numbered=True)
    return None


def count_filled(cells: list[str]) -> int:
    """Count the cells that are not empty."""
    return len(cells) - cells.count("")


def _outranks(later: Sheet, earlier: Sheet) -> bool:
    """Tell whether a later candidate for the heading row replaces an earlier one."""
    # Any sentence splits at white space, so a row that does only that is the weakest candidate.
    if earlier.delimiter is None:
        return True
    if later.delimiter is None:
        return False
    return count_filled(later.headings) >= count_filled(earlier.headings)


def _is_data_row(row: list[str]) -> bool:
    """Tell whether most of a row's filled cells are numbers. The first counts twice."""
    filled = [cell for cell in row if cell.strip()]
    votes = [is_number(cell) for cell in filled[:1] + filled]
    return sum(votes) > len(votes) / 2


def _joined_lines(text: str) -> list[str]:
    """Split text into lines, joining those that a quoted cell spans.

    Blank lines take the place of the joined ones, which keeps the numbering.
    """
    lines = text.split("\n")
    if '"' not in text:
        return lines
    for first, line in enumerate(lines):
        if not (line.count('"') % 2 and OPEN_CELL.search(line)):
            continue
        following = lines[first + 1 : first + _MOST_LINES_IN_A_CELL]
        for count, later in enumerate(following, start=1):
            if later.count('"') % 2:
                spanned = slice(first, first + count + 1)
                lines[spanned] = [" ".join(lines[spanned])] + [""] * count
                break
    return lines


def _split(line: str, delimiter: str | None) -> list[str]:
    """Split a line into cells. A line that is not valid CSV is one cell."""
    if delimiter is None:
        # A unit in brackets belongs to the word before it.
        return re.sub(r"\s+(?=[(\[])", "", line.lstrip("#% ")).split()
    if '"' not in line:
        return line.split(delimiter)
    if len(line) > csv.field_size_limit():
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(len(line))
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    try:
        return next(reader, [])
    except csv.Error:
        return [line]
