"""A study's manifest: a table with one row per motion, and a column for each option that varies."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import get_args

from ..._errors import FileError, located, suggestion
from ..._files import read_text, user_path
from ..._schema import check_format
from ...measurement.formats import cells
from ...measurement.formats.delimited import OPEN_CELL, read_sheet
from ..declaration import Column, Option
from ..options import every_option

FORMAT = 1
_MOST_MEGABYTES = 20
_UNIT = re.compile(r"_*[(\[].*[)\]]$|_(kg|lbs?|cm|mm|m|hz|ms|s)$")
# The columns that are not options of an analysis.
_OWN_COLUMNS = (
    Option("", name="motion", column=Column(("file", "path", "capture"), keeps_case=True)),
    Option("", name="name", column=Column(keeps_case=True)),
    Option("", name="model", column=Column(), is_file=True),
    Option("", name="format", column=Column()),
)
# Labels are often named much like these, so a near miss is not taken for a misspelling.
_NEVER_SUGGESTED = {"subject", "frame", *(item.name for item in _OWN_COLUMNS)}
# The first release did not have these, so a label that is much like one, such as "load", must stay a label.
_NEVER_SUGGESTED |= {"swing", "columns", "rate", "start", "end", "topic", "loads", "contact"}
_NEVER_SUGGESTED |= {"angle_unit", "time_unit", "base_velocity", "body"}


# Format 1 refuses these, and takes any other heading that it does not know for a label.
_FOR_THE_WHOLE_STUDY = ("gravity", "horizon", "members", "branches", "seed", "off", "scale", "delay", "joint")


@dataclass(frozen=True)
class Entry:
    """One motion of a study. `labels` are the manifest's other columns, which go into the study's table."""

    motion: Path  # absolute
    typed: str
    options: dict[str, str | float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    place: str = ""
    #: What is wrong with this row, if anything. The other rows still run.
    fault: str = ""
    #: By heading, the labels and the options, with files by name alone. A study can be grouped by any of them.
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Heading:
    """`option` is None for a label. `unit` is the one that the heading states."""

    text: str
    option: Option | None
    unit: str

    @property
    def name(self) -> str:
        return self.option.name if self.option else ""


@cache
def _columns() -> dict[str, Option]:
    """The option that each heading gives."""
    found: dict[str, Option] = {}
    for item in (*_OWN_COLUMNS, *every_option().values()):
        if item.column:
            found |= dict.fromkeys(item.column.headings, item)
            if not item.column.renamed:
                found[item.name] = item
    return found


def heading_key(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _heading(text: str) -> _Heading:
    key = heading_key(text)
    bare = _UNIT.sub("", key)
    return _Heading(text.strip(), _columns().get(bare), key[len(bare) :].strip("_()[]"))


def option_of(heading: str) -> str:
    """The option that a column may give, or "" for a label."""
    return _heading(heading).name or (heading_key(heading) if heading_key(heading) in ("body", "contact") else "")


def _heading_over(text: str, column: list[str]) -> _Heading:
    """A name that may well be a label's, such as "body", is the option's if its cells are all that option's choices."""
    option, given = (
        every_option().get(text.strip().lower()),
        {x.strip().lower() for x in column if not cells.is_blank(x)},
    )
    if option and option.column and option.column.renamed and given and given <= set(get_args(option.kind)):
        return _Heading(text.strip(), option, "")
    return _heading(text)


def read_manifest(path: Path) -> list[Entry]:
    text = read_text(path, _MOST_MEGABYTES)
    with located(path):
        sheet = read_sheet(text, lambda row: any(_heading(cell).name == "motion" for cell in row), numeric=False)
        if sheet is None:
            raise FileError(
                "the manifest has no heading row with a 'motion' column. Add one, and name each file under it."
            )
        rows = [row for _, row in sheet.rows() if row != sheet.headings]
        headings = [
            _heading_over(cell, [row[k] for row in rows if k < len(row)]) for k, cell in enumerate(sheet.headings)
        ]
        _check_headings(headings)
        entries = []
        for line, row in sheet.rows():
            if sheet.lines[line - 1].count('"') % 2 and OPEN_CELL.search(sheet.lines[line - 1]):
                raise FileError(f"line {line}: a quoted cell never ends. Check the quotes.")
            if row != sheet.headings and not _is_comment(row, headings):
                entries.append(_entry(path, line, headings, [cell.strip() for cell in row]))
        if not entries:
            raise FileError("the manifest lists no motions. Add a row for each.")
    return entries


def _is_comment(row: list[str], headings: list[_Heading]) -> bool:
    """A row may also start with an identifier such as #1."""
    motion = next((cell.strip() for heading, cell in zip(headings, row, strict=False) if heading.name == "motion"), "")
    return row[0].lstrip().startswith("#") and (motion.startswith("#") or not Path(motion).suffix)


def _check_headings(headings: list[_Heading]) -> None:
    names = [heading.name for heading in headings]
    unused = {item.name for item in _columns().values()} - set(names) - _NEVER_SUGGESTED
    for heading in headings:
        text, option = heading.text, heading.option
        if option and option.column:
            if names.count(option.name) > 1:
                raise FileError(f"two columns give '{option.name}'. Remove one.")
            if heading.unit not in ("", option.column.unit):
                unit = option.column.unit or "no unit"
                raise FileError(f"the column '{text}' is not in SI units. Give {option.name} in {unit}.")
        elif text.lower() in _FOR_THE_WHOLE_STUDY:
            raise FileError(f"'{text}' cannot vary by row. Give it as --{text.lower()}, and remove the column.")
        elif close := suggestion(text.lower(), unused, cutoff=0.8):
            raise FileError(
                f"the column '{text}' looks like a misspelt option.{close} Correct it, or rename it to keep it as a "
                "label."
            )


def _entry(path: Path, line: int, headings: list[_Heading], row: list[str]) -> Entry:
    pairs = list(zip(headings, row, strict=False))
    labels = {heading.text: cell for heading, cell in pairs if heading.text and not heading.option}
    given = {heading.name: cell for heading, cell in pairs if heading.option and not cells.is_blank(cell)}
    typed, version = given.pop("motion", ""), given.pop("format", str(FORMAT))
    options = {x.text: cell for x, cell in pairs if x.option and x.name != "motion"}
    public = labels | {text: PureWindowsPath(cell).name for text, cell in options.items()}
    entry = Entry(_beside(path, typed or f"line_{line}"), typed, {}, labels, f"{path}, line {line}", cells=public)
    try:
        if any(row[len(headings) :]):
            raise FileError("the row has more cells than the heading row. Quote cells that hold commas.")
        if not typed:
            raise FileError("no motion is named. Add its file.")
        check_format(int(version) if version.isdecimal() else version, FORMAT)
        chosen = [heading.option for heading in headings if heading.option and heading.name in given]
        return replace(entry, options={item.name: _value(path, item, given[item.name]) for item in chosen})
    except FileError as error:
        return replace(entry, fault=str(error))


def _beside(manifest: Path, cell: str) -> Path:
    return manifest.absolute().parent / user_path(PureWindowsPath(cell).as_posix())


def _value(manifest: Path, option: Option, cell: str) -> str | float:
    column = option.column or Column()
    if column.unit:
        try:
            return cells.number(cell.lower().removesuffix(column.unit), "," if "," in cell else ".")
        except ValueError:
            raise FileError(f"'{cell}' under '{option.name}' is not a number. Correct it.") from None
    if option.is_file and Path(cell).suffix:
        return str(_beside(manifest, cell))
    return cell if column.keeps_case else column.spelt_out.get(cell.lower(), cell.lower())
