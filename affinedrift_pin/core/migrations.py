"""Every migration of a stored file, so that readers need know only the newest format.

A migration is a function from the plain content of one format to that of the next. To change a
format, add a migration to `_MIGRATIONS`, which also raises the number that is written, and store a
file of the old format under tests/release/stored.

The TOML files (plant, marker set, club and column map) need none, since each of their formats has
only added optional keys.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from .schema import check_format

Kind = Literal["summary", "identification", "view", "study", "manifest"]
Content = dict[str, Any]

# Before warnings had a severity, these words began the severe ones.
_SEVERE_OPENINGS = ("POOR FIT", "UNRELIABLE")
# The texts in a row of a study's table that are not labels, up to format 3.
_STUDY_OWN_HEADINGS = ("name", "motion", "status", "cause", "frame")

#: The headings that only format 1 of the manifest has, and what format 2 calls each.
FORMER_HEADINGS = {
    "file": "motion", "path": "motion", "capture": "motion",
    "cutoff": "lowpass", "cut_off": "lowpass",
    "log_rate": "rate", "log_start": "start", "log_end": "end", "bag_topic": "topic",
    "mass": "body_mass", "weight": "body_mass", "body_weight": "body_mass",
    "stature": "height", "body_height": "height", "gender": "sex", "hand": "handedness",
    "club_type": "club", "swing_in_file": "swing", "body_model": "body", "contact_model": "contact",
}  # fmt: skip
# What format 1 of the manifest made of the headings that format 2 has. Any other was a label.
_MANIFEST_1 = {
    # These set an option, and a near miss of one was refused as a misspelling.
    "spell_checked": (
        "lowpass", "allocation", "ztcf_from", "length_unit", "marker_set", "up", "body_mass",
        "height", "sex", "handedness", "club", "shaft", "grip", "calibration", "target",
        "address", "top", "impact",
    ),
    # These set one too, but a near miss, such as "load", was a label.
    "unchecked": (
        "motion", "name", "model", "format", "frame", "columns", "loads", "marker_subject",
        "angle_unit", "time_unit", "base_velocity",
    ),
    # Exactly these were refused, so no stored manifest has them as labels, and they may set one.
    "refused": (
        "gravity", "horizon", "members", "branches", "seed", "off", "scale", "delay", "joint",
    ),
    # These two set one only if every cell was one of these words.
    "body": ("upper", "whole"),
    "contact": ("rolling", "point", "weld", "measured"),
}  # fmt: skip


@dataclass(frozen=True)
class StudyHelpers:
    """What the migrations of a study need from the layers above this one.

    Attributes:
        table_rows: Reads the rows of a table in the study's folder, given the file's name and the
            columns to take as text.
        manifest_options: Gives the options that a row of a manifest sets, given its cells by
            heading and the manifest's format.
        public_path: Cuts an absolute path to its file's name.
        without_folders: Does the same to every path in a text.
    """

    table_rows: Callable[[str, Sequence[str]], list[Content]]
    manifest_options: Callable[[Mapping[str, str], int], Content]
    public_path: Callable[[str], str]
    without_folders: Callable[[str], str]


def newest_format(kind: Kind) -> int:
    """Return the format that this release writes."""
    return len(_MIGRATIONS[kind]) + 1


def migrated(kind: Kind, content: Content, *helpers: StudyHelpers) -> Content:
    """Return a file's content in the newest format, and refuse a format that is unknown.

    Args:
        kind: The kind of file.
        content: What it holds, with its number under "format". It is left as it is.
        helpers: For a study alone.
    """
    found: Any = content.get("format")
    check_format(found, newest_format(kind))
    for migration in _MIGRATIONS[kind][int(found) - 1 :]:
        content = migration(content, *helpers)
    return content | {"format": newest_format(kind)}


def _without(content: Content, key: str) -> Content:
    return {name: value for name, value in content.items() if name != key}


def _warnings_to_notices(content: Content) -> Content:
    """Replace a list of messages under "warnings" by notices, unless those are there already."""
    if "notices" in content:
        return _without(content, "warnings")
    notices = [
        {
            "code": "stored",
            "message": message,
            "severity": "severe" if message.startswith(_SEVERE_OPENINGS) else "caution",
            # Notices are told apart by their code and fields, and not by their message.
            "fields": {"number": number},
        }
        for number, message in enumerate(content["warnings"], 1)
    ]
    return _without(content, "warnings") | {"notices": notices}


def _summary_1_to_2(summary: Content) -> Content:
    """Drop "warnings", and fill in what the earliest summaries lack."""
    newer = _warnings_to_notices(summary)
    newer["headlines"] = [_with_value(headline) for headline in summary["headlines"]]
    severe = [item for item in newer["notices"] if item["severity"] == "severe"]
    if severe and "notices" not in summary:
        # Nothing says which warnings were about the motion, so it keeps every severe one.
        newer["motion"] = summary["motion"] | {"notices": severe}
    return newer


def _with_value(headline: Content) -> Content:
    """Give a headline that has only its text, such as "1.5 m/s", that rounded value and unit."""
    if "value" not in headline:
        number, _, unit = headline["figure"].partition(" ")
        with suppress(ValueError):
            return headline | {"value": float(number), "unit": unit}
    return headline


def _view_2_to_3(view: Content) -> Content:
    """Drop "assumptions", which was a copy of parts of the summary."""
    return _without(view, "assumptions")


def _view_3_to_4(view: Content) -> Content:
    """Put every kind of ghost in one list, and every answer on the first screen."""
    opening = {
        "label": view["ghostLabel"],
        "assumes": view.get("ghostAssumes", ""),
        "branches": view["branches"],
    }
    kinds = [kind for kind in (opening, *view.get("otherGhosts", ())) if kind["branches"]]
    answers = [panel["key"] for panel in view["panels"] if panel.get("answer")]
    moved = ("ghostLabel", "ghostNote", "ghostAssumes", "branches", "otherGhosts")
    kept = {key: value for key, value in view.items() if key not in moved}
    # A page converts only the speeds that are marked, as report/numbers.py does.
    headlines = [
        line | {"figure": f"⟦{line['value']:.9g}⟧ ⟦m/s⟧"} if line.get("unit") == "m/s" else line
        for line in view["headlines"]
    ]
    return kept | {"ghosts": kinds, "answers": answers, "headlines": headlines}


def _study_1_to_2(study: Content, helpers: StudyHelpers) -> Content:
    """Take the rows from the study's table, which alone held them."""
    rows: Content = {}
    for file in study["files"]:
        headings = [heading for row in helpers.table_rows(file, ())[:1] for heading in row]
        texts = headings
        if "warnings" in headings:  # the labels stand before it, and the figures after it
            texts = [*headings[: headings.index("warnings")], "frame"]
        rows |= {row["name"]: row for row in helpers.table_rows(file, texts)}
    return study | {"rows": rows}


def _study_2_to_3(study: Content, helpers: StudyHelpers) -> Content:
    """Add the manifest's cells, of which format 2 kept none."""
    return study | {"cells": {}}


def _study_3_to_4(study: Content, helpers: StudyHelpers) -> Content:
    """Add each trial's options and the table's format, and take absolute paths out."""
    rows = {}
    cells = {}
    for name, row in study["rows"].items():
        rows[name] = row | {
            "motion": helpers.public_path(row["motion"] or ""),
            "cause": helpers.without_folders(row.get("cause") or ""),
        }
        # A trial that was last run under format 1 or 2 has its labels in its row alone.
        labels = {
            heading: cell
            for heading, cell in row.items()
            if isinstance(cell, str) and heading not in _STUDY_OWN_HEADINGS
        }
        cells[name] = study["cells"].get(name) or labels
    options = {name: helpers.manifest_options(row, 1) for name, row in study["cells"].items()}
    failures = {name: helpers.without_folders(cause) for name, cause in study["failures"].items()}
    return study | {
        "rows": rows,
        "cells": cells,
        "options": options,
        "failures": failures,
        # A trial with cells came from a manifest, but nothing says from which.
        "manifests": {name: "" for name in rows if cells[name]},
        "table_format": "parquet" if "study.parquet" in study["files"] else "csv",
    }


def _manifest_1_to_2(manifest: Content) -> Content:
    """Give each column the key under which format 2 means the same, or none if it is a label.

    A column has its "heading" as written, its "cells" that are not blank, and a "key", which is
    the heading in lower case, with underscores and without a unit.
    """
    columns = [column | {"key": _key_in_format_2(column)} for column in manifest["columns"]]
    return manifest | {"columns": columns, "spell_checked": _MANIFEST_1["spell_checked"]}


def _key_in_format_2(column: Content) -> str:
    key: str = column["key"]
    if key in _MANIFEST_1["spell_checked"] + _MANIFEST_1["unchecked"]:
        return key
    heading: str = column["heading"].lower()
    if heading in _MANIFEST_1["refused"]:
        return heading
    words = {cell.lower() for cell in column["cells"]}
    if heading in ("body", "contact") and words and words.issubset(_MANIFEST_1[heading]):
        return heading
    return FORMER_HEADINGS.get(key, "")


# For each kind of file, the migrations from format 1 onwards, in order.
_MIGRATIONS: dict[Kind, Sequence[Callable[..., Content]]] = {
    "summary": [_summary_1_to_2],
    "identification": [_warnings_to_notices],
    "view": [_warnings_to_notices, _view_2_to_3, _view_3_to_4],
    "study": [_study_1_to_2, _study_2_to_3, _study_3_to_4],
    "manifest": [_manifest_1_to_2],
}
