"""Which of a study's trials are compared, whose they are, and why the others are left out."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...core.errors import FileError, unknown_name
from ...results.groups import Trial
from ...results.privacy import without_folders
from ...results.summary import Summary, readable_summary
from ..batch.manifest import heading_key
from ..batch.study_table import StudyIndex

_SUBJECT_HEADINGS = (
    "subject",
    "subject_id",
    "participant",
    "participant_id",
    "person",
    "player",
    "golfer",
)
# These words before a number are all the same kind of person. "P3" and "C3" may be a patient and a
# control.
_FOR_SUBJECT = ("s", "sub", "subj", "subject")
_NUMBER_OR_WORD = re.compile(r"\d+|[^\W\d_]+")


# Each of these changes the model's hash, and is the better name for the difference.
_CHANGE_THE_MODEL = frozenset({"gravity", "xacro_arg", "lock", "version"})


def _find_heading(wanted: Iterable[str], headings: Iterable[str]) -> str | None:
    """Return the first wanted heading that is there, as it is spelt there.

    Case and spaces do not matter.
    """
    known = {heading_key(heading): heading for heading in headings}
    for key in map(heading_key, wanted):
        if key in known:
            return known[key]
    return None


def subject_heading(index: StudyIndex) -> str | None:
    """Return the heading of the manifest's column of subjects, if it has one."""
    headings = [heading for name in index.rows for heading in index.labels(name)]
    return _find_heading(_SUBJECT_HEADINGS, headings)


def check_heading(wanted: str, headings: Iterable[str]) -> None:
    """Refuse to group by a column that is not among the manifest's headings."""
    known = list(dict.fromkeys(headings))
    if not known:
        raise FileError(
            f"There is no column '{wanted}' to group by. Give a --manifest that has one."
        )
    if _find_heading([wanted], known) is None:
        raise unknown_name("column to group by", wanted, known)


def reason_to_leave_out(index: StudyIndex, name: str, summary: Summary | None) -> str:
    """Return why a trial should be in no mean, however the study is grouped, if it should."""
    if name in index.unlisted:
        return "The manifest no longer lists it."
    if name in index.failures and (summary is None or name in index.outdated):
        stale = " Its earlier results are of files that have changed since." if summary else ""
        return f"It failed: {index.failures[name]}{stale}"
    if summary is None:
        return "Its results cannot be read. Run it again."
    severe = [item.message for item in summary.notices if item.is_severe]
    return without_folders(" ".join(severe))


def trials_of(index: StudyIndex, study: Path, group_by: str | None) -> list[Trial]:
    """Return every trial of a study. Without a column of subjects, each is a subject of its own."""
    by_subject = subject_heading(index)
    groups = _column(index, group_by or "")
    subjects = _column(index, by_subject) if by_subject else {name: name for name in index.rows}
    trials = []
    for name in index.rows:
        summary = readable_summary(study / name)
        reasons = [reason_to_leave_out(index, name, summary)]
        if group_by and not groups[name]:
            reasons.append(f"Its cell under '{group_by}' is empty.")
        if group_by and not subjects[name]:
            reasons.append(f"Its cell under '{by_subject}' is empty.")
        trial = Trial(
            folder=study / name,
            group=groups[name],
            subject=subjects[name],
            summary=summary,
            left_out=" ".join(filter(None, reasons)),
            own_options=tuple(index.options.get(name, ())),
            failure=index.failures.get(name, ""),
        )
        trials.append(trial)
    return trials


def _column(index: StudyIndex, heading: str) -> dict[str, str]:
    """Return each trial's cell under a heading.

    Cells that differ only in case or in spaces are one label, spelt as it first was.
    """
    spellings: dict[str, str] = {}
    cells = {}
    for name in index.rows:
        labels = index.labels(name)
        own_heading = _find_heading([heading], labels) or ""
        text = " ".join(labels.get(own_heading, "").split())
        cells[name] = spellings.setdefault(text.casefold(), text)
    return cells


def look_alikes(subjects: Iterable[str]) -> list[list[str]]:
    """Return the sets of labels that may be one person's, such as "s3", "S-03" and "subject 3"."""
    by_key: dict[tuple[str, ...], list[str]] = {}
    for subject in dict.fromkeys(subjects):
        by_key.setdefault(_essence(subject), []).append(subject)
    return [labels for labels in by_key.values() if len(labels) > 1]


def _essence(label: str) -> tuple[str, ...]:
    """Return a label's words and numbers, without case, accents, leading zeros or "subject"."""
    decomposed = unicodedata.normalize("NFKD", label.casefold())
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    words = [word.lstrip("0") or "0" for word in _NUMBER_OR_WORD.findall(unaccented)]
    if len(words) > 1 and words[0] in _FOR_SUBJECT and words[1].isdecimal():
        del words[0]
    return tuple(words)


def unlike_settings(summaries: Mapping[Trial, Summary]) -> list[str]:
    """Return the settings that differ between trials, though the manifest did not ask for that."""
    settings = []
    expected = {"table_format"}
    for trial, summary in summaries.items():
        made_with = {"model": summary.model_sha256, "version": summary.version}
        settings.append({**summary.options, **made_with})
        expected.update(trial.own_options)
    unlike = []
    for name in dict.fromkeys(name for own in settings for name in own):
        first, *others = (own.get(name) for own in settings)
        if any(other != first for other in others):
            unlike.append(name)
    if _CHANGE_THE_MODEL.intersection(unlike):
        expected.add("model")
    return [name for name in unlike if name not in expected]
