"""A study's manifest: a table with one row per motion, and a column for each option that varies."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from .._errors import AffineDriftError, located, suggestion
from .._files import read_text
from ..measurement import cells
from ..measurement.tables import split

FORMAT = 1
_MOTION = ("motion", "file", "path", "capture")
_ALIASES = {
    "mass": "body_mass",
    "weight": "body_mass",
    "subject": "label_subject",
    "marker_subject": "subject",
}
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
    """`labels` are the manifest's other columns, which are carried into the study's table."""

    motion: Path
    options: dict[str, Any]
    labels: dict[str, str]
    #: What is wrong with this row, if anything. The other rows still run.
    fault: str = ""


def _key(heading: str) -> tuple[str, str]:
    """A heading's option name, and any unit that it states."""
    text = re.sub(r"[\s-]+", "_", heading.strip().lower())
    name, unit = re.fullmatch(r"(.*?)(?:_*[(\[](.*)[)\]]|_(kg|lbs?|cm|mm|m|hz|ms|s))?", text).group(1), ""  # type: ignore[union-attr]
    name, unit = _ALIASES.get(name, name), text[len(name) :].strip("_()[]")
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
        reader = csv.reader(io.StringIO("\n".join(lines[first:])), delimiter=delimiter, skipinitialspace=True)
        try:
            (_, headings), *rows = [(first + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise AffineDriftError(f"line {first + reader.line_num}: {error}. Check the quotes.") from None
        _check_headings(headings)
        rows = [(line, row) for line, row in rows if any(row) and not row[0].startswith("#") and row != headings]
        if not rows:
            raise AffineDriftError("the manifest lists no motions. Add a row for each.")
    return [_entry(path, line, headings, row) for line, row in rows]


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
        close = suggestion(heading.lower(), {*_OPTIONS} - {*names, "subject", "name", "frame", "model"}, cutoff=0.8)
        if not name and close:
            raise AffineDriftError(
                f"the column '{heading}' looks like a misspelt option.{close} Correct it, or rename it to keep "
                "it as a label."
            )


def _entry(path: Path, line: int, headings: list[str], row: list[str]) -> Entry:
    options: dict[str, Any] = {}
    labels: dict[str, str] = {}
    motion = fault = ""
    if any(row[len(headings) :]):
        fault = "the row has more cells than the heading row. Quote cells that hold commas."
    for heading, cell in zip(headings, row, strict=False):
        name = _key(heading)[0]
        beside = path.parent / PureWindowsPath(cell).as_posix()
        if not name:
            labels |= {heading: cell} if heading else {}
        elif name in _MOTION:
            motion = str(beside) if cell else ""
        elif name == "format":
            fault = fault or (
                ""
                if cell in ("", str(FORMAT))
                else f"the format is {cell}, and this release reads format {FORMAT}. Upgrade affinedrift_pin."
            )
        elif cell and name in _NUMBERS:
            try:
                options[name] = cells.number(cell.lower().removesuffix(_NUMBERS[name]), "," if "," in cell else ".")
            except ValueError:
                fault = f"'{cell}' under '{heading}' is not a number. Correct it."
        elif cell:
            options[name] = (
                str(beside)
                if name in FILE_OPTIONS and Path(cell).suffix
                else cell.lower()
                if name in (*_WORDS, *FILE_OPTIONS)
                else cell
            )
    fault = fault or ("" if motion else "no motion is named. Add its file.")
    return Entry(Path(motion or f"line_{line}"), options, labels, fault and f"{path}, line {line}: {fault}")
