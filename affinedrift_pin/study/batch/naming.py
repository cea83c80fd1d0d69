"""Which folder of a study each motion gets."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ...core.files import sha256
from ...results.groups import TABLES
from ...results.summary import readable_summary
from ...results.table_files import FORMATS
from .manifest import Entry
from .study_table import INDEX, PAGE, StudyIndex

_LONGEST_NAME = 80  # characters, which leaves room within the limits on a path's length
# No trial may take the name of one of the study's own files.
_STUDY_TABLES = [f"{stem}.{suffix}" for stem in ("study", *TABLES) for suffix in FORMATS]


def path_identity(path: Path, study: Path) -> str:
    """Return a text that stands for a path without giving away the folders above it.

    It has two hashes. That of the absolute path outlasts a move of the study, and that of the
    relative one a move of both together.
    """
    absolute = path.resolve()
    relative = os.path.relpath(absolute, study.resolve())
    hashes = [hashlib.sha256(os.fsencode(way)).hexdigest()[:16] for way in (absolute, relative)]
    return " ".join(hashes)


def is_same_path(one: str, other: str) -> bool:
    """Tell whether two results of `path_identity` stand for the same path."""
    return one == other or not set(one.split()).isdisjoint(other.split())


def motion_hash(results: Path) -> str | None:
    """Return the SHA-256 of the motion whose results a folder holds, if it holds any."""
    summary = readable_summary(results)
    if summary is None or "motion" not in summary.inputs:
        return None
    return summary.inputs["motion"].sha256


def folder_names(entries: list[Entry], earlier: StudyIndex, study: Path) -> dict[str, Entry]:
    """Return the entries by the names of their folders. A motion keeps the name that it had."""
    stem_counts = Counter(entry.motion.stem.casefold() for entry in entries)
    taken = {INDEX, PAGE, *_STUDY_TABLES}
    by_name: dict[str, Entry] = {}
    for entry in entries:
        identity = path_identity(entry.motion, study)
        own_names = [
            name
            for name, known in earlier.folders.items()
            if is_same_path(known, identity) and name not in by_name
        ]
        stem_clashes = stem_counts[entry.motion.stem.casefold()] > 1
        for name in _candidate_names(entry, own_names, stem_clashes):
            if name.casefold() in taken:
                continue
            if name in own_names or _is_free(name, entry, earlier, study):
                break
        # Without a manifest, the entry stands for every row that its motion has.
        names = [name] if entry.place else [name, *own_names]
        taken.update(map(str.casefold, names))
        by_name |= dict.fromkeys(names, entry)
    return by_name


def _candidate_names(entry: Entry, own_names: list[str], stem_clashes: bool) -> Iterator[str]:
    """Yield safe names for a motion's folder, the best first and without end."""
    stem = entry.motion.stem
    qualified = f"{entry.motion.parent.name}_{stem}"
    if "name" in entry.options:
        wanted = [str(entry.options["name"])]
    elif own_names:
        wanted = own_names[:1]
    elif stem_clashes:
        wanted = [qualified]
    else:
        wanted = [stem, qualified]
    for text in wanted:
        name = re.sub(r"[^\w.-]+", "_", text).strip(".")[:_LONGEST_NAME] or "motion"
        yield name
    for number in count(2):
        yield f"{name}-{number}"


def _is_free(name: str, entry: Entry, earlier: StudyIndex, study: Path) -> bool:
    """Tell whether a folder of this name would hold no other motion's results.

    One that the index lacks was left by a run that was cut short. One that it has under another
    path is this motion's only if it is the same file, moved.
    """
    holders = [other for other in earlier.folders if other.casefold() == name.casefold()]
    held_motion = motion_hash(study / name)
    if held_motion is None:
        return not holders
    if not entry.motion.is_file() or sha256(entry.motion) != held_motion:
        return False
    return not holders or earlier.rows.get(holders[0], {}).get("motion") == entry.typed
