"""A motion that this tool saved brings back how it was made, and what was wrong with it."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..core.files import sha256
from ..core.migrations import migrated
from ..core.notices import Notice, notice
from ..motion.motion import WARNING_PREFIX, Motion
from ..motion.provenance import Provenance

# These fields describe the movement itself, and so still hold when its table is read again.
_LASTING = (
    "estimated_loads",
    "consistent_fit",
    "simulated",
    "events",
    "capture",
    "gaps_filled",
    "rejected_samples",
    "cutoff_sensitivity",
    "notices",
)


def earlier_record(file: Path, is_whole: bool) -> Provenance:
    """Return what still holds of the record in a summary beside a motion's file.

    Args:
        file: The motion's table.
        is_whole: Whether all of it is read. A part of the motion keeps only its filter.
    """
    earlier = _record_in_summary(file)
    if earlier is None:
        return Provenance()
    kept = ["filter"]
    if is_whole:
        kept += [name for name in _LASTING if name in earlier.model_fields_set]
    return Provenance().updated(**{name: getattr(earlier, name) for name in kept})


def with_marked_warnings(motion: Motion, headings: Sequence[str]) -> Motion:
    """Add the severe warnings that a saved table marks in columns, which outlive its summary."""
    was_saved_by_us = all(f"{name}_acc" in headings for name in motion.plant.coordinates)
    if not was_saved_by_us:
        return motion
    known = {item.code for item in motion.provenance.notices}
    marked = []
    for heading in map(str.strip, headings):
        code = heading.removeprefix(WARNING_PREFIX)
        if heading.startswith(WARNING_PREFIX) and code not in known:
            marked.append(_marked_notice(code))
    if not marked:
        return motion
    return motion.with_provenance(notices=[*motion.provenance.notices, *marked])


def _marked_notice(code: str) -> Notice:
    message = (
        f"This motion was saved with the severe warning '{code}' (the column "
        f"{WARNING_PREFIX}{code}). The summary of the run that made it gives the details."
    )
    return notice(code, message, severe=True)


def _record_in_summary(file: Path) -> Provenance | None:
    """Return the motion's record, if the file is an unedited table of a results folder."""
    try:
        stored = json.loads(file.with_name("summary.json").read_text(encoding="utf-8"))
        if stored["files"][file.name] != sha256(file):
            return None
        summary = migrated("summary", stored)
        return Provenance.model_validate(summary["motion"] | {"filter": summary["filter"]})
    except (OSError, ValueError, KeyError, TypeError):
        return None
