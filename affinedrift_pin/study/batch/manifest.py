"""A study's manifest: a table with one row per motion, and a column for each option that varies.

Every option can be a column, under its own name. Any other column is a label.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

from ...core.errors import AffineDriftError, FileError, listed, located, suggestion
from ...core.files import read_text, user_path
from ...core.migrations import FORMER_HEADINGS, Content, migrated
from ...core.notices import warn
from ...recordings import cells
from ...recordings.delimited import OPEN_CELL, read_sheet
from ...results.privacy import public_path, without_folders
from ..declaration import Option
from ..options import checked_options, every_option, with_files
from .option_cells import cell_value

_MOST_MEGABYTES = 20  # a larger file is a motion that was named by mistake
# A unit at the end of a heading's key, as in "height_(m)" or "height_m".
_UNIT = re.compile(r"_*[(\[].*[)\]]$|_(kg|lbs?|cm|mm|m|hz|ms|s)$")
# The columns that are not options of an analysis.
_OWN_COLUMNS = (
    Option("", name="motion"),
    Option("", name="name"),
    Option("", name="model", is_file=True, ignores_case=True),
    Option("", name="format"),
)
# A near miss of a heading is refused as a misspelling if the heading has this many letters. That
# of a shorter one is as likely a word of its own, as "speed" is of "seed", except for these.
_LETTERS_UNLIKE_A_WORD = 7
_SHORT_BUT_UNLIKE_A_WORD = (
    "up",
    "height",
    "sex",
    "club",
    "shaft",
    "grip",
    "target",
    "top",
    "impact",
)


@dataclass(frozen=True)
class Entry:
    """One motion of a study.

    Attributes:
        motion: Its absolute path.
        typed: Its path as the user wrote it, or its name alone if that was absolute.
        options: What its row sets, as keywords, with `name` and `model`. Paths are absolute.
        labels: The row's other cells, by heading. They go into the study's table.
        place: Its line of the manifest, if it is on this batch's.
        fault: What is wrong with the row, if anything. The other rows still run.
        cells: The labels and the options as text, by heading, with files by name alone. A study
            can be grouped by any of them.
    """

    motion: Path
    typed: str
    options: dict[str, object] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    place: str = ""
    fault: str = ""
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Column:
    """A column's heading as written, and the option that it sets, which is None for a label."""

    heading: str
    option: Option | None

    @property
    def name(self) -> str:
        return self.option.name if self.option else ""


def read_manifest(path: Path) -> list[Entry]:
    """Return an entry for each motion that a manifest lists."""
    text = read_text(path, _MOST_MEGABYTES)
    with located(path):
        headings, rows = _headings_and_rows(text)
        written = [
            _column_content(heading, [row[k] for row in rows.values() if k < len(row)])
            for k, heading in enumerate(headings)
        ]
        version = _stated_format(written)
        # The first format did not have to be stated.
        stated = 1 if version is None else version
        manifest = migrated("manifest", {"format": stated, "columns": written})
        columns = _columns(manifest)
        _check_options(columns)
        _check_labels(manifest)
    if version is None:
        _warn_of_options_read_as_labels(path, written, columns)
    return [_entry(path, line, columns, row) for line, row in rows.items()]


def options_in_cells(row: Mapping[str, str], version: int) -> dict[str, object]:
    """Return the options that one row sets, given its cells by heading, or none if it is faulty."""
    written = [_column_content(heading, [cell]) for heading, cell in row.items()]
    manifest = migrated("manifest", {"format": version, "columns": written})
    try:
        return _option_values(_columns(manifest), list(row.values()))
    except FileError:
        return {}


def headings_of(entry: Entry, options: Sequence[str]) -> list[str]:
    """Return the headings under which an entry's row sets any of these options."""
    names = set(options) & set(entry.options)
    return [heading for heading in entry.cells if _option_name(heading) in names]


def files_beside(folder: Path, options: Mapping[str, object]) -> dict[str, object]:
    """Return the options with the paths among them starting from this folder."""
    return with_files(options, lambda cell: str(_beside(folder, cell)))


def _beside(folder: Path, cell: str) -> Path:
    return folder / user_path(PureWindowsPath(cell).as_posix())


def heading_key(text: str) -> str:
    """Return a heading in lower case, with underscores for its spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _key_and_unit(heading: str) -> tuple[str, str]:
    """Split a heading such as "Body mass (kg)" into "body_mass" and "kg"."""
    whole = heading_key(heading).lstrip("_")
    key = _UNIT.sub("", whole)
    return key, whole.removeprefix(key).strip("_()[]")


@cache
def _options_by_key() -> dict[str, Option]:
    options = (*_OWN_COLUMNS, *every_option().values())
    return {option.heading or option.name: option for option in options}


def _option_name(heading: str) -> str:
    """Return the option that a heading can set in any format, or else an empty name."""
    key, _ = _key_and_unit(heading)
    option = _options_by_key().get(FORMER_HEADINGS.get(key, key))
    return option.name if option else ""


def _headings_and_rows(text: str) -> tuple[list[str], dict[int, list[str]]]:
    """Find the heading row, and the rows that list motions, by their line numbers."""
    sheet = read_sheet(text, lambda row: "motion" in map(_option_name, row), numeric=False)
    if sheet is None:
        raise FileError(
            "the manifest has no heading row with a 'motion' column. Add one, and name each "
            "file under it."
        )
    rows = {}
    for number, row in sheet.rows():
        line = sheet.lines[number - 1]
        if line.count('"') % 2 and OPEN_CELL.search(line):
            raise FileError(f"line {number}: a quoted cell never ends. Check the quotes.")
        stripped = [cell.strip() for cell in row]
        if row != sheet.headings and not _is_comment(stripped, sheet.headings):
            rows[number] = stripped
    if not rows:
        raise FileError("the manifest lists no motions. Add a row for each.")
    return sheet.headings, rows


def _is_comment(row: list[str], headings: list[str]) -> bool:
    """Tell a comment from a row that starts with an identifier such as #1, and names a file."""
    if not row[0].startswith("#"):
        return False
    motion = dict(zip(map(_option_name, headings), row, strict=False)).get("motion", "")
    return motion.startswith("#") or not Path(motion).suffix


def _column_content(heading: str, column: list[str]) -> Content:
    """Return a column in the plain form that the migrations take."""
    key, _ = _key_and_unit(heading)
    filled = [cell for cell in column if not cells.is_blank(cell)]
    return {"heading": heading.strip(), "key": key, "cells": filled}


def _columns(manifest: Content) -> list[_Column]:
    return [
        _Column(column["heading"], _options_by_key().get(column["key"]))
        for column in manifest["columns"]
    ]


def _stated_format(columns: list[Content]) -> int | str | None:
    """Return what the column "format" holds, if anything. One cell is enough to state it."""
    stated = set()
    for column in columns:
        if heading_key(column["heading"]) == "format":
            # pandas writes 2.0 in a column that has blanks.
            stated |= {re.sub(r"[.,]0+$", "", cell) for cell in column["cells"]}
    if len(stated) > 1:
        raise FileError(
            f"the column 'format' holds {listed(sorted(stated))}. Give one format for the whole "
            "file."
        )
    if not stated:
        return None
    text = stated.pop()
    return int(text) if text.isdecimal() else text


def _check_options(columns: list[_Column]) -> None:
    """Refuse an option that has two columns, or whose heading states the wrong unit."""
    names = [column.name for column in columns]
    for column in columns:
        option = column.option
        if option is None:
            continue
        if names.count(option.name) > 1:
            raise FileError(f"two columns give '{option.name}'. Remove one.")
        _, unit = _key_and_unit(column.heading)
        if unit not in ("", option.unit):
            raise FileError(
                f"the column '{column.heading}' is not in SI units. Give {option.name} in "
                f"{option.unit or 'no unit'}."
            )


def _check_labels(manifest: Content) -> None:
    """Refuse a label that was probably meant as an option, since it would silently set nothing."""
    long_keys = [key for key in _options_by_key() if len(key) >= _LETTERS_UNLIKE_A_WORD]
    spell_checked = manifest.get("spell_checked", [*long_keys, *_SHORT_BUT_UNLIKE_A_WORD])
    unused = set(spell_checked) - {column["key"] for column in manifest["columns"]}
    for column in manifest["columns"]:
        heading = column["heading"]
        key = column["key"]
        if key in _options_by_key():
            continue
        if key in FORMER_HEADINGS:
            raise FileError(
                f"the column '{heading}' is called '{FORMER_HEADINGS[key]}' in this format. Give "
                "it that name, or another to keep it as a label."
            )
        close = suggestion(heading.lower(), unused, cutoff=0.8)
        if close:
            raise FileError(
                f"the column '{heading}' looks like a misspelt option.{close} Correct it, or "
                "rename it to keep it as a label."
            )


def _warn_of_options_read_as_labels(
    path: Path, written: list[Content], columns: list[_Column]
) -> None:
    """Warn of labels that are named like an option, and whose cells would suit it."""
    headings = [
        column.heading
        for content, column in zip(written, columns, strict=True)
        if column.option is None and _suits_its_option(content)
    ]
    if headings:
        message = (
            f"{path}: these columns are read as labels and set nothing, since the manifest states "
            f"no format: {listed(headings)}. To apply them as options, add a column 'format' that "
            "holds 2. To keep them as labels, make that 1."
        )
        warn("options_as_labels", message, columns=headings)


def _suits_its_option(column: Content) -> bool:
    """Tell whether a column has an option's name, and holds only values that the option takes."""
    option = _options_by_key().get(column["key"])
    if option is None or not column["cells"]:
        return False
    try:
        for cell in set(column["cells"]):
            checked_options({option.name: cell_value(option, cell)})
    except AffineDriftError:
        return False
    return True


def _entry(path: Path, line: int, columns: list[_Column], row: list[str]) -> Entry:
    """Read one row of the manifest at `path`. What is wrong with it goes into the entry."""
    typed = ""
    labels = {}
    option_cells = {}
    for column, cell in zip(columns, row, strict=False):
        if column.name == "motion":
            typed = "" if cells.is_blank(cell) else cell
        elif column.option:
            option_cells[column.heading] = _public_cell(column.option, cell)
        elif column.heading:
            labels[column.heading] = without_folders(cell)
    folder = path.absolute().parent
    entry = Entry(
        motion=_beside(folder, typed or f"line_{line}"),
        typed=public_path(typed),
        labels=labels,
        place=f"{path}, line {line}",
        cells=labels | option_cells,
    )
    if any(row[len(columns) :]):
        fault = "the row has more cells than the heading row. Quote cells that hold commas."
        return replace(entry, fault=fault)
    if not typed:
        return replace(entry, fault="no motion is named. Add its file.")
    try:
        return replace(entry, options=files_beside(folder, _option_values(columns, row)))
    except FileError as error:
        return replace(entry, fault=str(error))


def _public_cell(option: Option, cell: str) -> str:
    """Return an option's cell as it may be stored, with files by name alone."""
    if option.is_file:
        return "; ".join(PureWindowsPath(file).name for file in cell.split(";"))
    return without_folders(cell)


def _option_values(columns: list[_Column], row: list[str]) -> dict[str, object]:
    """Return the options that a row sets, as keywords."""
    values = {}
    for column, cell in zip(columns, row, strict=False):
        if column.option and column.name not in ("motion", "format") and not cells.is_blank(cell):
            values[column.name] = cell_value(column.option, cell)
    return values
