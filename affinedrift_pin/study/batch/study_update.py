"""How a batch's outcomes go into a study's index, and from there into its tables and its page."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from ...core.notices import issue
from ...core.parallel import Failure
from ...core.result import Columns, as_columns
from ...core.version import __version__
from ...report.page import study_page_bytes
from ...report.study_page import study_notices, study_view, ungrouped_view
from ...results.folder import Folder
from ...results.groups import TABLES
from ...results.privacy import relative_path, withheld, without_folders
from ...results.summary import readable_summary
from ...results.table_files import Tables
from ..groups.comparison import compared_groups
from ..groups.trials import reason_to_leave_out, trials_of
from ..options import with_files
from .manifest import Entry
from .naming import is_same_path, motion_hash, path_identity
from .study_table import PAGE, STUDY_FORMAT, StudyIndex, figures_in, row_of, table_file
from .trial_runs import Done, TrialRun

Value = TypeVar("Value")


def with_outcomes(
    earlier: StudyIndex, runs: Mapping[str, TrialRun], outcomes: Mapping[str, Done | Failure]
) -> StudyIndex:
    """Return the index after these runs, which are by trial, as their outcomes are."""
    folders = dict(earlier.folders)
    rows = dict(earlier.rows)
    cells = dict(earlier.cells)
    options = dict(earlier.options)
    failures = {name: cause for name, cause in earlier.failures.items() if name not in runs}
    outdated = [name for name in earlier.outdated if name not in runs]
    for name, run in runs.items():
        entry = run.entry
        outcome = outcomes[name]
        if isinstance(outcome, Failure):
            failures[name] = without_folders(outcome.cause, _files_of(run))
            if _is_outdated(name, run, earlier):
                outdated.append(name)
            # The trial's earlier results are as they were, and so its row keeps their figures.
            figures = figures_in(rows.get(name, {})) if run.out.is_dir() else {}
        else:
            figures = outcome.figures
        folders[name] = path_identity(entry.motion, run.out.parent)
        rows[name] = row_of(name, entry, figures, failures.get(name, ""))
        cells[name] = entry.cells
        if not entry.fault:
            options[name] = _public_options(entry)

    def of_trials_with_rows(by_trial: dict[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in by_trial.items() if name in rows and value != {}}

    return StudyIndex(
        format=STUDY_FORMAT,
        version=__version__,
        folders=of_trials_with_rows(folders),
        failures=failures,
        rows=rows,
        cells=of_trials_with_rows(cells),
        options=of_trials_with_rows(options),
        manifests=of_trials_with_rows(earlier.manifests),
        unlisted=[name for name in earlier.unlisted if name in rows],
        outdated=outdated,
        group_by=earlier.group_by,
        table_format=earlier.table_format,
    )


def _is_outdated(name: str, failed: TrialRun, earlier: StudyIndex) -> bool:
    """Tell whether the results that a failed run left in place are of files that have changed."""
    if name in earlier.outdated or failed.has_outdated_results():
        return True
    # A row that cannot be read no longer names its files, so the last one that could is asked too.
    last_readable = replace(earlier.remembered(name, failed.entry), fault="")
    return replace(failed, entry=last_readable).has_outdated_results()


def _public_options(entry: Entry) -> dict[str, object]:
    """Return an entry's options as they may be stored, with no absolute path."""
    options = with_files(entry.options, partial(relative_path, start=entry.motion.parent))
    xacro_args = options.get("xacro_arg")
    if isinstance(xacro_args, dict):
        options["xacro_arg"] = {
            name: withheld(text) if Path(text).is_absolute() else text
            for name, text in xacro_args.items()
        }
    return options


def _files_of(run: TrialRun) -> list[Path]:
    """Return the run's motion, and every path among its options."""
    files = [run.entry.motion]

    def note(file: str) -> str:
        files.append(Path(file))
        return file

    with_files(run.keywords, note)
    return files


def with_manifest(index: StudyIndex, study: Path, manifest: Path, listed: list[str]) -> StudyIndex:
    """Return the index after a batch whose manifest listed these trials.

    A manifest replaces its own earlier version, and any other that it shares a trial with, so
    their other trials become unlisted. The rest it adds to.
    """

    @cache
    def recording(name: str) -> tuple[object, ...]:
        """Return what a trial keeps when its file is renamed: the file's hash, and its labels."""
        labels = sorted(index.row_labels(name).items())
        return (motion_hash(study / name) or name, *labels)

    identity = path_identity(manifest, study)
    listed_recordings = set(map(recording, listed))
    replaced = {identity}
    for name, listed_by in index.manifests.items():
        if recording(name) in listed_recordings:
            replaced.add(listed_by)
    dropped = [
        name
        for name, listed_by in index.manifests.items()
        if any(is_same_path(listed_by, other) for other in replaced)
    ]
    unlisted = [name for name in dict.fromkeys(index.unlisted + dropped) if name not in listed]
    manifests = index.manifests | dict.fromkeys(listed, identity)
    return index.updated(unlisted=unlisted, manifests=manifests)


def write_study(folder: Folder, index: StudyIndex) -> Columns:
    """Write the study's index, tables and page, and return its own table."""
    columns = _study_table(folder.path, index)
    tables = {"study": columns}
    groups = compared_groups(index, folder.path, index.group_by) if index.group_by else None
    kept = []
    if groups:
        tables |= groups.tables()
        if not groups.used:  # there is nothing to put in the place of the earlier comparison
            kept = [table_file(folder.path, index, stem) for stem in TABLES]
    with folder.draft() as draft:
        with Tables(draft, index.table_format) as writer:
            for stem, content in tables.items():
                writer.append(stem, content)
        name = folder.path.resolve().name
        if groups:
            view = study_view(groups, name)
        else:
            view = ungrouped_view(trials_of(index, folder.path, None), name)
        (draft / PAGE).write_bytes(study_page_bytes(view))
        folder.commit(draft, index, keep=kept)
    if groups:
        issue(study_notices(groups))
    return columns


def _study_table(study: Path, index: StudyIndex) -> Columns:
    """Return the index's rows as columns, with the reason to leave a trial out after its status."""
    rows = []
    for name, row in index.rows.items():
        leading = {heading: row[heading] for heading in ("name", "motion", "status", "cause")}
        reason = reason_to_leave_out(index, name, readable_summary(study / name))
        rows.append(leading | {"left_out": reason} | row)
    return as_columns(rows)
