"""Which folder of a study each motion gets."""

import hashlib
import os
import re
from collections import Counter
from itertools import chain, count
from pathlib import Path

from ...core.files import sha256
from ...results.summary import readable_summary
from ...results.table_files import FORMATS
from ..groups.comparison import TABLES
from .manifest import Entry
from .study_table import INDEX, StudyIndex

PAGE = "study.html"


def identity(path: Path, study: Path) -> str:
    """Stands for a path without giving away the folders above it.

    It has two parts. The absolute path's outlasts a move of the study, and the relative one's a
    move of both together.
    """
    ways = (path.resolve(), os.path.relpath(path.resolve(), study.resolve()))
    return " ".join(hashlib.sha256(os.fsencode(way)).hexdigest()[:16] for way in ways)


def is_same_path(one: str, other: str) -> bool:
    """Of two results of `identity`."""
    return one == other or not set(one.split()).isdisjoint(other.split())


def motion_hash(results: Path) -> str | None:
    """The SHA-256 of the motion whose results a folder holds, if it holds any."""
    summary = readable_summary(results)
    return summary.inputs["motion"].sha256 if summary and "motion" in summary.inputs else None


def folder_names(entries: list[Entry], earlier: StudyIndex, study: Path) -> dict[str, Entry]:
    """A motion keeps the name that it had.

    A new one gets its file's stem, after its folder's where stems clash.
    """
    stems = Counter(entry.motion.stem.casefold() for entry in entries)
    taken = {
        INDEX,
        PAGE,
        *(f"{stem}.{suffix}" for stem in ("study", *TABLES) for suffix in FORMATS),
    }
    names: dict[str, Entry] = {}
    for entry in entries:
        path = identity(entry.motion, study)
        own = [
            name
            for name, known in earlier.folders.items()
            if is_same_path(known, path) and name not in names
        ]
        stem = entry.motion.stem
        qualified = f"{entry.motion.parent.name}_{entry.motion.stem}"
        if "name" in entry.options:
            wanted = [str(entry.options["name"])]
        else:
            wanted = own[:1] or ([stem, qualified] if stems[stem.casefold()] == 1 else [qualified])
        bases = [re.sub(r"[^\w.-]+", "_", text).strip(".")[:80] or "motion" for text in wanted]
        choices = chain(bases, (f"{bases[-1]}-{number}" for number in count(2)))
        name = next(
            x
            for x in choices
            if x.casefold() not in taken and (x in own or _is_free(x, entry, earlier, study))
        )
        taken.add(name.casefold())
        names[name] = entry
        if not entry.place:  # without a manifest, it stands for every row that the motion has
            taken |= {other.casefold() for other in own}
            names |= dict.fromkeys(own, entry)
    return names


def _is_free(name: str, entry: Entry, earlier: StudyIndex, study: Path) -> bool:
    """Whether a folder of this name would hold no other motion's results.

    One that the index lacks was left by a run that was cut short. One that it has under another
    path is this motion's only if it is the same file, moved.
    """
    holder = next((other for other in earlier.folders if other.casefold() == name.casefold()), None)
    if (held := motion_hash(study / name)) is None:
        return holder is None
    is_same = entry.motion.is_file() and held == sha256(entry.motion)
    return is_same and (holder is None or earlier.rows.get(holder, {}).get("motion") == entry.typed)
