"""Which of a study's trials are compared, whose they are, and why the others are left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..._errors import FileError, unknown_name
from ...results.summary import Summary, read_summary
from ..batch.manifest import heading_key, option_of
from ..batch.study_table import StudyIndex

_SUBJECT_HEADINGS = ("subject", "subject_id", "participant", "participant_id", "person", "player", "golfer")
_POOR_FITS = ("poor_fit", "poor_club_fit", "club_mismatch", "impossible_torque")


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


def find_heading(wanted: Iterable[str], headings: Iterable[str]) -> str | None:
    """Case and spaces do not matter."""
    known = {heading_key(heading): heading for heading in headings}
    return next((known[key] for key in map(heading_key, wanted) if key in known), None)


def subject_heading(index: StudyIndex) -> str | None:
    return find_heading(_SUBJECT_HEADINGS, (heading for name in index.rows for heading in index.labels(name)))


def check_heading(wanted: str, headings: Iterable[str]) -> None:
    known = list(dict.fromkeys(headings))
    if not known:
        raise FileError(f"There is no column '{wanted}' to group by. Give a --manifest that has one.")
    if find_heading([wanted], known) is None:
        raise unknown_name("column to group by", wanted, known)


def trials_of(index: StudyIndex, study: Path, group_by: str) -> list[Trial]:
    by_subject = subject_heading(index)
    groups = _column(index, group_by)
    subjects = _column(index, by_subject) if by_subject else {name: name for name in index.rows}
    trials = []
    for name in index.rows:
        trial = Trial(
            study / name, groups[name], subjects[name], None, own_options=tuple(map(option_of, index.labels(name)))
        )
        if name in index.failures:
            trials.append(replace(trial, left_out=f"It failed: {index.failures[name]}"))
            continue
        try:
            summary = read_summary(trial.folder)
        except FileError:
            trials.append(replace(trial, left_out="Its results cannot be read. Run it again."))
            continue
        reasons = [item.message for item in summary.notices if _is_poor_fit(item.code, item.message)]
        blanks = [heading for heading, cell in ((group_by, trial.group), (by_subject, trial.subject)) if not cell]
        reasons += [f"Its cell under '{heading}' is empty." for heading in blanks]
        trials.append(replace(trial, summary=summary, left_out=" ".join(reasons)))
    return trials


def _is_poor_fit(code: str, message: str) -> bool:
    return code in _POOR_FITS or message.startswith("POOR FIT")  # the first release stored no codes


def _column(index: StudyIndex, heading: str) -> dict[str, str]:
    """By trial. Cells that differ only in case or in spaces are one label, spelt as it first was."""
    spellings: dict[str, str] = {}

    def cell(labels: Mapping[str, str]) -> str:
        text = " ".join(labels.get(find_heading([heading], labels) or "", "").split())
        return spellings.setdefault(text.casefold(), text)

    return {name: cell(index.labels(name)) for name in index.rows}


def unlike_settings(trials: Iterable[Trial]) -> list[str]:
    """What the trials were analysed with that differs between them, though the manifest did not ask for that."""
    settings, meant = [], set[str]()
    for trial in trials:
        assert trial.summary is not None
        model = " ".join(file.sha256 for role, file in trial.summary.inputs.items() if role in ("urdf", "plant_file"))
        settings.append(trial.summary.options | {"model": model, "version": trial.summary.version})
        meant |= set(trial.own_options)
    names = dict.fromkeys(name for own in settings for name in own if name not in meant)
    return [name for name in names if any(own.get(name) != settings[0].get(name) for own in settings)]
