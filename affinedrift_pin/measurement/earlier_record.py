"""A motion that this tool saved brings back how it was made, and what was wrong with it."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..core.files import sha256
from ..core.notices import Notice, notice, notices_from_messages
from ..motion.motion import WARNING_PREFIX, Motion
from ..motion.provenance import Provenance

# What an earlier record says of the movement itself, and so still holds when the table is read
# again.
_LASTING = (
    "simulated",
    "events",
    "capture",
    "gaps_filled",
    "rejected_samples",
    "cutoff_sensitivity",
    "notices",
)


def earlier_record(file: Path, is_whole: bool) -> Provenance:
    """What still holds of the record in a summary beside the file.

    A part of the motion keeps only its filter.
    """
    earlier = _summarised(file)
    if earlier is None:
        return Provenance()
    lasting = [name for name in _LASTING if is_whole and name in earlier.model_fields_set]
    return Provenance().updated(**{name: getattr(earlier, name) for name in ("filter", *lasting)})


def with_marked_warnings(motion: Motion, headings: Sequence[str]) -> Motion:
    """Severe warnings are in the table's own columns too, so that they outlive the summary."""
    known = {item.code for item in motion.provenance.notices}
    codes = [
        heading.strip().removeprefix(WARNING_PREFIX)
        for heading in headings
        if heading.strip().startswith(WARNING_PREFIX)
    ]
    is_ours = all(f"{name}_acc" in headings for name in motion.plant.coordinates)
    marked = [_marked(code) for code in codes if is_ours and code not in known]
    return (
        motion.with_provenance(notices=[*motion.provenance.notices, *marked]) if marked else motion
    )


def _marked(code: str) -> Notice:
    message = (
        f"This motion was saved with the severe warning '{code}' (the column "
        f"{WARNING_PREFIX}{code}). The summary of the run that made it gives the details."
    )
    return notice(code, message, severe=True)


def _summarised(file: Path) -> Provenance | None:
    """The record in the summary of the results folder that holds this very file, if there is one."""
    try:
        summary = json.loads(file.with_name("summary.json").read_text(encoding="utf-8"))
        if summary["files"][file.name] != sha256(file):
            return None
        record = Provenance.model_validate(summary["motion"] | {"filter": summary["filter"]})
        if "notices" in summary:
            return record
        severe = [item for item in notices_from_messages(summary["warnings"]) if item.is_severe]
        return record.updated(notices=severe) if severe else record
    except (OSError, ValueError, KeyError, TypeError):
        return None
