"""Which of a study's trials are compared, whose they are, and why the others are left out."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import FileError, unknown_name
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


@dataclass(frozen=True, eq=False)
class Trial:
    folder: Path
    group: str
    subject: str
    summary: Summary | None
    #: Why it is in no mean, if it is not.
    left_out: str = ""
    #: The options that its row of the manifest set, and that are so meant to vary.
    own_options: tuple[str, ...] = ()
    #: Why its last run failed, if it did. Its results are then those of an earlier one.
    failure: str = ""


def find_heading(wanted: Iterable[str], headings: Iterable[str]) -> str | None:
    """Case and spaces do not matter."""
    known = {heading_key(heading): heading for heading in headings}
    return next((known[key] for key in map(heading_key, wanted) if key in known), None)


def subject_heading(index: StudyIndex) -> str | None:
    return find_heading(
        _SUBJECT_HEADINGS, (heading for name in index.rows for heading in index.labels(name))
    )


def check_heading(wanted: str, headings: Iterable[str]) -> None:
    known = list(dict.fromkeys(headings))
    if not known:
        raise FileError(
            f"There is no column '{wanted}' to group by. Give a --manifest that has one."
        )
    if find_heading([wanted], known) is None:
        raise unknown_name("column to group by", wanted, known)


def reason_to_leave_out(index: StudyIndex, name: str, summary: Summary | None) -> str:
    """Why a trial should be in no mean, however the study is grouped; or nothing."""
    if name in index.unlisted:
        return "The manifest no longer lists it."
    if name in index.failures and (summary is None or name in index.outdated):
        stale = " Its earlier results are of files that have changed since." if summary else ""
        return f"It failed: {index.failures[name]}{stale}"
    if summary is None:
        return "Its results cannot be read. Run it again."
    return without_folders(" ".join(item.message for item in summary.notices if item.is_severe))


def trials_of(index: StudyIndex, study: Path, group_by: str) -> list[Trial]:
    by_subject = subject_heading(index)
    groups = _column(index, group_by)
    subjects = _column(index, by_subject) if by_subject else {name: name for name in index.rows}
    trials = []
    for name in index.rows:
        summary = readable_summary(study / name)
        blanks = [
            heading
            for heading, cell in ((group_by, groups[name]), (by_subject, subjects[name]))
            if not cell
        ]
        reasons = [
            reason_to_leave_out(index, name, summary),
            *(f"Its cell under '{x}' is empty." for x in blanks),
        ]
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


def look_alikes(subjects: Iterable[str]) -> list[list[str]]:
    """The sets of labels that may be one person's, such as "s3", "S-03" and "subject 3"."""
    by_key: dict[tuple[str, ...], list[str]] = {}
    for subject in dict.fromkeys(subjects):
        letters = "".join(
            x
            for x in unicodedata.normalize("NFKD", subject.casefold())
            if not unicodedata.combining(x)
        )
        words = [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", letters)]
        is_numbered = len(words) > 1 and words[0] in _FOR_SUBJECT and words[1].isdecimal()
        by_key.setdefault(tuple(words[is_numbered:]), []).append(subject)
    return [labels for labels in by_key.values() if len(labels) > 1]


def _column(index: StudyIndex, heading: str) -> dict[str, str]:
    """By trial. Cells that differ only in case or in spaces are one label, spelt as it first was."""
    spellings: dict[str, str] = {}

    def cell(labels: Mapping[str, str]) -> str:
        text = " ".join(labels.get(find_heading([heading], labels) or "", "").split())
        return spellings.setdefault(text.casefold(), text)

    return {name: cell(index.labels(name)) for name in index.rows}


def unlike_settings(trials: Iterable[Trial]) -> list[str]:
    """What the trials were analysed with that differs between them, though the manifest did not ask
    for that.
    """
    settings = []
    meant = set[str]()
    for trial in trials:
        assert trial.summary is not None
        settings.append(
            trial.summary.options
            | {"model": trial.summary.model_sha256, "version": trial.summary.version}
        )
        meant |= set(trial.own_options)
    names = dict.fromkeys(name for own in settings for name in own if name != "table_format")
    unlike = [
        name for name in names if any(own.get(name) != settings[0].get(name) for own in settings)
    ]
    if {"gravity", "xacro_arg", "lock", "version"} & set(unlike):
        # each of those changes its hash, and is the better name for the difference
        meant.add("model")
    return [name for name in unlike if name not in meant]
