"""A study's manifest: a table with one row per motion, and a column for each option that varies."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from .._errors import AffineDriftError, located, suggestion
from .._files import read_text
from ..measurement import cells
from ..measurement.tables import split
from ..plant.schema import check_format

FORMAT = 1
_MOTION = ("motion", "file", "path", "capture")
_ALIASES = {
    "body_mass": ("mass", "weight", "body_weight"),
    "height": ("stature", "body_height"),
    "sex": ("gender",),
    "handedness": ("hand",),
    "club": ("club_type",),
    "lowpass": ("cutoff", "cut_off"),
    "subject": ("marker_subject",),
    "": ("subject",),  # in a study this labels the person; it is not the markers' prefix
}
_OPTION_OF = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
_SPELT_OUT = {"sex": {"m": "male", "f": "female"}, "handedness": {"r": "right", "l": "left"}}
_FOR_THE_WHOLE_STUDY = ("gravity", "horizon", "members", "branches", "seed", "off", "scale", "delay", "joint")
_UNIT = re.compile(r"_*[(\[].*[)\]]$|_(kg|lbs?|cm|mm|m|hz|ms|s)$")
_NUMBERS = {
    "body_mass": "kg",
    "height": "m",
    "lowpass": "hz",
    "address": "s",
    "top": "s",
    "impact": "s",
    "ztcf_from": "s",
}
_WORDS = ("sex", "handedness", "shaft", "grip", "allocation", "up", "target", "length_unit")
FILE_OPTIONS = ("model", "calibration", "club", "marker_set")
_OPTIONS = (*_NUMBERS, *_WORDS, *FILE_OPTIONS, "subject", "frame", "name")


@dataclass(frozen=True)
class Entry:
    """One motion of a study. `labels` are the manifest's other columns, which go into the study's table."""

    motion: Path  # absolute
    typed: str
    options: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    place: str = ""
    #: What is wrong with this row, if anything. The other rows still run.
    fault: str = ""


def _key(heading: str) -> tuple[str, str]:
    """A heading's option name, and any unit that it states."""
    text = re.sub(r"[\s-]+", "_", heading.strip().lower())
    bare = _UNIT.sub("", text)
    name, unit = _OPTION_OF.get(bare, bare), text[len(bare) :].strip("_()[]")
    return (name, unit) if name in (*_OPTIONS, *_MOTION, "format") else ("", "")


def read_manifest(path: Path) -> list[Entry]:
    lines = read_text(path, most_megabytes=20).split("\n")
    found = (
        (k, mark)
        for k, line in enumerate(lines[:50])
        for mark in "\t;,"
        for row in [split(line, mark)]
        if len(row) > 1 or not re.search("[\t;,]", line)
        if any(_key(cell)[0] in _MOTION for cell in row)
    )
    first, delimiter = next(found, (-1, ","))
    with located(path):
        if first < 0:
            raise AffineDriftError(
                "the manifest has no heading row with a 'motion' column. Add one, and name each file under it."
            )
        reader = csv.reader(
            io.StringIO("\n".join(lines[first:])), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            (_, headings), *rows = [(first + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise AffineDriftError(f"line {first + reader.line_num}: {error}. Check the quotes.") from None
        _check_headings(headings)
        rows = [(line, row) for line, row in rows if any(row) and not _is_comment(row, headings) and row != headings]
        if not rows:
            raise AffineDriftError("the manifest lists no motions. Add a row for each.")
    return [_entry(path, line, headings, row) for line, row in rows]


def _is_comment(row: list[str], headings: list[str]) -> bool:
    """A row may also start with an identifier such as #1."""
    motion = next((cell for heading, cell in zip(headings, row, strict=False) if _key(heading)[0] in _MOTION), "")
    return row[0].startswith("#") and (motion.startswith("#") or not Path(motion).suffix)


def _check_headings(headings: list[str]) -> None:
    names = ["motion" if name in _MOTION else name for name, _ in map(_key, headings)]
    for heading, name in zip(headings, names, strict=True):
        unit = _key(heading)[1]
        if name and names.count(name) > 1:
            raise AffineDriftError(f"two columns give '{name}'. Remove one.")
        if unit and unit != _NUMBERS.get(name):
            raise AffineDriftError(
                f"the column '{heading}' is not in SI units. Give {name} in {_NUMBERS.get(name, 'no unit')}."
            )
        if heading.lower() in _FOR_THE_WHOLE_STUDY:
            raise AffineDriftError(
                f"'{heading}' cannot vary by row. Give it as --{heading.lower()}, and remove the column."
            )
        close = suggestion(heading.lower(), {*_OPTIONS} - {*names, "subject", "name", "frame", "model"}, cutoff=0.8)
        if not name and close:
            raise AffineDriftError(
                f"the column '{heading}' looks like a misspelt option.{close} Correct it, or rename it to keep "
                "it as a label."
            )


def _entry(path: Path, line: int, headings: list[str], row: list[str]) -> Entry:
    place, cell_of = f"{path}, line {line}", dict(zip(headings, row, strict=False))
    labels = {heading: cell for heading, cell in cell_of.items() if heading and not _key(heading)[0]}
    given = {
        _key(heading)[0]: cell for heading, cell in cell_of.items() if _key(heading)[0] and not cells.is_blank(cell)
    }
    typed = next((given.pop(name) for name in _MOTION if name in given), "")
    motion = _beside(path, typed or f"line_{line}")
    try:
        if any(row[len(headings) :]):
            raise AffineDriftError("the row has more cells than the heading row. Quote cells that hold commas.")
        if not typed:
            raise AffineDriftError("no motion is named. Add its file.")
        version = given.pop("format", str(FORMAT))
        check_format(int(version) if version.isdecimal() else version, FORMAT)
        return Entry(motion, typed, {name: _value(path, name, cell) for name, cell in given.items()}, labels, place)
    except AffineDriftError as error:
        return Entry(motion, typed, {}, labels, place, str(error))


def _beside(manifest: Path, cell: str) -> Path:
    return manifest.absolute().parent / PureWindowsPath(cell).as_posix()


def _value(manifest: Path, name: str, cell: str) -> str | float:
    if name in _NUMBERS:
        try:
            return cells.number(cell.lower().removesuffix(_NUMBERS[name]), "," if "," in cell else ".")
        except ValueError:
            raise AffineDriftError(f"'{cell}' under '{name}' is not a number. Correct it.") from None
    if name in FILE_OPTIONS and Path(cell).suffix:
        return str(_beside(manifest, cell))
    return _SPELT_OUT.get(name, {}).get(cell.lower(), cell.lower()) if name in (*_WORDS, *FILE_OPTIONS) else cell
