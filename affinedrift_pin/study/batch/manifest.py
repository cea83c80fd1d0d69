"""A study's manifest: a table with one row per motion, and a column for each option that varies.

In format 2 every option can be a column, under its own name. Format 1 has fewer, and takes the
other names for labels. A manifest is of format 1 unless its column `format` says otherwise, since
those that exist do not say.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

from ...core.errors import AffineDriftError, FileError, listed, located, suggestion
from ...core.files import read_text, user_path
from ...core.notices import warn
from ...core.schema import check_format
from ...recordings import cells
from ...recordings.delimited import OPEN_CELL, read_sheet
from ...results.privacy import without_folders
from ..declaration import Column, Option
from ..options import checked_options, every_option, with_files
from .option_cells import cell_value, choices_of

FORMAT = 2
_MOST_MEGABYTES = 20
_UNIT = re.compile(r"_*[(\[].*[)\]]$|_(kg|lbs?|cm|mm|m|hz|ms|s)$")
# The columns that are not options of an analysis.
_OWN_COLUMNS = (
    Option("", name="motion", column=Column(("file", "path", "capture"), keeps_case=True)),
    Option("", name="name", column=Column(keeps_case=True)),
    Option("", name="model", column=Column(), is_file=True),
    Option("", name="format", column=Column()),
)
# This heading labels the person in every format. The option of that name is the column
# "marker_subject".
_PERSON = "subject"
# Labels are often named much like these, so a near miss is not taken for a misspelling.
_NEVER_SUGGESTED = {_PERSON, "frame", *(item.name for item in _OWN_COLUMNS)}
# Format 1 allows labels that are much like these too, such as "load".
_NEVER_SUGGESTED_IN_1 = {
    "swing",
    "columns",
    "rate",
    "start",
    "end",
    "topic",
    "loads",
    "contact",
    "body",
}
_NEVER_SUGGESTED_IN_1 |= {"angle_unit", "time_unit", "base_velocity"}
# Letters. A near miss of a shorter name is as likely a word of its own, as "speed" is of "seed".
_UNLIKE_A_WORD = 7
# Format 1 refused these headings, so they are never its labels.
_REFUSED_IN_1 = (
    "gravity",
    "horizon",
    "members",
    "branches",
    "seed",
    "off",
    "scale",
    "delay",
    "joint",
)


@dataclass(frozen=True)
class Entry:
    """One motion of a study.

    `labels` are the manifest's other columns, which go into the study's table.
    """

    motion: Path  # absolute
    #: As the user wrote it, or its name alone if that was absolute.
    typed: str
    options: dict[str, object] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    #: Its line of the manifest, if it is on this batch's.
    place: str = ""
    #: What is wrong with this row, if anything. The other rows still run.
    fault: str = ""
    #: By heading, the labels and the options, with files by name alone. A study can be grouped by
    #: any of them.
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Heading:
    """`option` is None for a label. `unit` is the one that the heading states."""

    text: str
    option: Option | None
    unit: str = ""

    @property
    def name(self) -> str:
        return self.option.name if self.option else ""


@cache
def _columns(version: int) -> dict[str, Option]:
    """The option that each heading gives."""
    found: dict[str, Option] = {}
    for item in (*_OWN_COLUMNS, *every_option().values()):
        found |= dict.fromkeys(item.column.headings if item.column else (), item)
        is_in_1 = (item.column and not item.column.renamed) or item.name in _REFUSED_IN_1
        if item.name != _PERSON and (version > 1 or is_in_1):
            found[item.name] = item
    return found


def heading_key(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def public_path(typed: str) -> str:
    """A path as it may be stored."""
    return PureWindowsPath(typed).name if PureWindowsPath(typed).root else typed


def _heading(text: str, version: int) -> _Heading:
    key = heading_key(text).lstrip("_")
    bare = _UNIT.sub("", key)
    if version == 1 and bare in _REFUSED_IN_1 and bare != text.strip().lower():
        return _Heading(text.strip(), None)
    return _Heading(text.strip(), _columns(version).get(bare), key[len(bare) :].strip("_()[]"))


def _heading_over(text: str, column: Sequence[str], version: int) -> _Heading:
    """Even in format 1, a column such as "body" is the option's if its cells are all that option's
    own words.
    """
    newest = _heading(text, FORMAT)
    words = {cell.lower() for cell in column}
    if newest.option and words and words <= set(choices_of(newest.option)):
        return newest
    return _heading(text, version)


def read_manifest(path: Path) -> list[Entry]:
    text = read_text(path, _MOST_MEGABYTES)
    with located(path):
        sheet = read_sheet(
            text, lambda row: any(_heading(x, FORMAT).name == "motion" for x in row), numeric=False
        )
        if sheet is None:
            raise FileError(
                "the manifest has no heading row with a 'motion' column. Add one, and name each "
                "file under it."
            )
        rows = {}
        for line, row in sheet.rows():
            if sheet.lines[line - 1].count('"') % 2 and OPEN_CELL.search(sheet.lines[line - 1]):
                raise FileError(f"line {line}: a quoted cell never ends. Check the quotes.")
            if row != sheet.headings and not _is_comment(row, sheet.headings):
                rows[line] = [cell.strip() for cell in row]
        if not rows:
            raise FileError("the manifest lists no motions. Add a row for each.")
        columns = [
            [row[k] for row in rows.values() if k < len(row) and not cells.is_blank(row[k])]
            for k in range(len(sheet.headings))
        ]
        version = _stated_format(sheet.headings, columns)
        headings = [
            _heading_over(x, own, version or 1)
            for x, own in zip(sheet.headings, columns, strict=True)
        ]
        _check_headings(headings, version or 1)
    if version is None:
        _warn_of_options_read_as_labels(path, headings, columns)
    return [_entry(path, line, headings, row) for line, row in rows.items()]


def _is_comment(row: list[str], headings: list[str]) -> bool:
    """A row may also start with an identifier such as #1."""
    motions = (
        cell.strip()
        for x, cell in zip(headings, row, strict=False)
        if _heading(x, FORMAT).name == "motion"
    )
    motion = next(motions, "")
    return row[0].lstrip().startswith("#") and (motion.startswith("#") or not Path(motion).suffix)


def _stated_format(headings: list[str], columns: list[list[str]]) -> int | None:
    """One cell is enough to state it."""
    given = (
        cell
        for x, own in zip(headings, columns, strict=True)
        if heading_key(x) == "format"
        for cell in own
    )
    # pandas writes 2.0 in a column that has blanks
    stated = {re.sub(r"[.,]0+$", "", cell) for cell in given}
    if len(stated) > 1:
        raise FileError(
            f"the column 'format' holds {listed(sorted(stated))}. Give one format for the whole "
            "file."
        )
    for text in stated:
        check_format(int(text) if text.isdecimal() else text, FORMAT)
        return int(text)
    return None


def _check_headings(headings: list[_Heading], version: int) -> None:
    names = [heading.name for heading in headings]
    distinctive = {item.name for item in _columns(1).values()} - {
        *_NEVER_SUGGESTED_IN_1,
        *_REFUSED_IN_1,
    }
    if version > 1:
        distinctive |= {
            item.name for item in _columns(version).values() if len(item.name) >= _UNLIKE_A_WORD
        }
    unused = distinctive - set(names) - _NEVER_SUGGESTED
    for heading in headings:
        text = heading.text
        option = heading.option
        if option:
            if names.count(option.name) > 1:
                raise FileError(f"two columns give '{option.name}'. Remove one.")
            unit = (
                option.column.unit
                if option.column
                else "s"
                if option.metavar in ("S", "NAME=S")
                else ""
            )
            if heading.unit not in ("", unit):
                raise FileError(
                    f"the column '{text}' is not in SI units. Give {option.name} in "
                    f"{unit or 'no unit'}."
                )
        elif close := suggestion(text.lower(), unused, cutoff=0.8):
            raise FileError(
                f"the column '{text}' looks like a misspelt option.{close} Correct it, or rename "
                "it to keep it as a label."
            )


def _warn_of_options_read_as_labels(
    path: Path, headings: list[_Heading], columns: list[list[str]]
) -> None:
    """Where the cells would suit the option, nothing in the file tells what its writer meant."""

    def suits(option: Option | None, column: list[str]) -> bool:
        try:
            return bool(
                option
                and [checked_options({option.name: cell_value(option, x)}) for x in set(column)]
            )
        except AffineDriftError:
            return False

    labels = [(x.text, own) for x, own in zip(headings, columns, strict=True) if not x.option]
    if names := [text for text, column in labels if suits(_heading(text, FORMAT).option, column)]:
        message = (
            f"{path}: these columns are read as labels and set nothing, since the manifest states "
            f"no format: {listed(names)}. To apply them as options, add a column 'format' that "
            "holds 2. To keep them as labels, make that 1."
        )
        warn("options_as_labels", message, columns=names)


def _entry(path: Path, line: int, headings: list[_Heading], row: list[str]) -> Entry:
    pairs = list(zip(headings, row, strict=False))
    labels = {
        heading.text: without_folders(cell)
        for heading, cell in pairs
        if heading.text and not heading.option
    }
    typed = next(
        (cell for heading, cell in pairs if heading.name == "motion" and not cells.is_blank(cell)),
        "",
    )
    shown = {x.text: _shown(x.option, cell) for x, cell in pairs if x.option and x.name != "motion"}
    motion = _beside(path.absolute().parent, typed or f"line_{line}")
    entry = Entry(
        Path(motion), public_path(typed), {}, labels, f"{path}, line {line}", cells=labels | shown
    )
    try:
        if any(row[len(headings) :]):
            raise FileError(
                "the row has more cells than the heading row. Quote cells that hold commas."
            )
        if not typed:
            raise FileError("no motion is named. Add its file.")
        return replace(entry, options=files_beside(path.absolute().parent, _values(pairs)))
    except FileError as error:
        return replace(entry, fault=str(error))


def _shown(option: Option, cell: str) -> str:
    return (
        "; ".join(PureWindowsPath(x).name for x in cell.split(";"))
        if option.takes_files
        else without_folders(cell)
    )


def _values(pairs: Sequence[tuple[_Heading, str]]) -> dict[str, object]:
    given = [
        (x.option, cell) for x, cell in pairs if x.option and x.name not in ("motion", "format")
    ]
    return {
        option.name: cell_value(option, cell) for option, cell in given if not cells.is_blank(cell)
    }


def headings_of(entry: Entry, options: Sequence[str]) -> list[str]:
    """The columns in which this row sets any of these options."""
    return [
        text
        for text in entry.cells
        if _heading(text, FORMAT).name in set(options) & set(entry.options)
    ]


def options_in_cells(stored: Mapping[str, str]) -> dict[str, object]:
    """The options in one row of format 1, by heading, as an older study kept it.

    Empty if that row was at fault.
    """
    try:
        return _values(
            [(_heading_over(heading, [cell], 1), cell) for heading, cell in stored.items()]
        )
    except FileError:
        return {}


def files_beside(folder: Path, options: Mapping[str, object]) -> dict[str, object]:
    """The options, with the paths among them starting from this folder."""
    return with_files(options, lambda cell: _beside(folder, cell))


def _beside(folder: Path, cell: str) -> str:
    return str(folder / user_path(PureWindowsPath(cell).as_posix()))
