"""Many motions: a results folder for each, and one table for the study."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from ...core.errors import AffineDriftError, listed, located, no_effect
from ...core.files import Location, user_path
from ...core.notices import collected_warnings, issue, warn
from ...core.parallel import Failure, Workers, run_all
from ...core.result import Columns, Result, table
from ...core.version import __version__
from ...plant.plant import Plant
from ...report.page import study_page_bytes
from ...results.folder import Folder, writing
from ...results.privacy import relative_path, withheld, without_folders
from ...results.summary import readable_summary
from ...results.table_files import Tables, checked_format
from ..domain import Domain, domain_of
from ..groups.comparison import TABLES, compared_groups
from ..groups.page import study_notices, study_view
from ..groups.trials import check_heading, reason_to_leave_out
from ..options import Options, checked_options, with_files
from ..subject import loaded_plant
from .manifest import Entry, public_path, read_manifest
from .naming import PAGE, folder_names, identity, is_same_path, motion_hash
from .study_table import INDEX, STUDY_FORMAT, StudyIndex, as_columns, figures_in, read_study, row_of
from .trial_runs import Done, TrialRun

if TYPE_CHECKING:
    import pandas as pd

_LOCK = ".affinedrift-lock"


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """Each motion of this batch is in exactly one of the three lists."""

    path: Path
    computed: tuple[str, ...]
    reused: tuple[str, ...]
    #: Each failed motion's name and cause.
    failures: tuple[tuple[str, str], ...]
    _columns: Columns

    def to_dataframe(self) -> "pd.DataFrame":
        """The study's table, with the motions of earlier batches too."""
        return table(self._columns)


def batch(
    model: Location,
    motions: Iterable[Location],
    out: Location,
    *,
    manifest: Location | None = None,
    group_by: str | None = None,
    executor: Workers = None,
    **options: Any,
) -> Study:
    """Analyse many motions, each into its own folder, and add a row for each to the study's table.

    A motion whose folder is whole, and whose files and options are unchanged, is not run again. A
    bad one does not stop the others.

    Args:
        model: A bundled name or a file.
        motions: Tables or captures. One that is in the study already keeps its labels and options.
        out: The study's folder. What earlier batches put there stays. A batch waits for any other
            that is using it.
        manifest: A table that names more motions, with a column for each option that varies. Trials
            that it no longer lists are left out of the means.
        group_by: A column of the manifest. Its groups are compared in study.html and in the tables
            beside it, with the column named "subject" as the unit. Later batches into the folder
            keep these up to date.
        executor: As in `sweep`.
        **options: As in `analyze`. A manifest's cells override them.

    Returns:
        What was computed, reused and failed, and the table.
    """
    if isinstance(model, Plant):
        raise AffineDriftError(
            "A batch needs the model as a name or a file, to tell when it changes. Use "
            "plant.save(...)."
        )
    shared = checked_options(options)
    entries = _entries(motions, manifest)
    _check_model(model, shared, entries)
    folder = Folder(user_path(out), INDEX)
    if not folder.path.exists():  # so that a mistyped column leaves no folder behind
        _check_grouping(group_by, entries, StudyIndex(), manifest or folder.path)
    with _one_batch_at_a_time(folder.path):
        earlier = read_study(folder)
        _check_grouping(group_by, entries, earlier, manifest or folder.path)
        table_format = checked_format(options.get("table_format") or earlier.table_format)
        group_by = group_by or earlier.group_by
        folder.check(
            [
                f"study.{table_format}",
                *([PAGE, *(f"{x}.{table_format}" for x in TABLES)] if group_by else ()),
            ]
        )

        common = {"model": os.fspath(model), **shared.given(), "table_format": table_format}
        common = with_files(common, lambda file: str(user_path(file).absolute()))
        runs = {
            name: TrialRun(
                entry if entry.place else earlier.remembered(name, entry),
                common,
                folder.path.absolute() / name,
            )
            for name, entry in folder_names(entries, earlier, folder.path).items()
        }
        _refuse_if_none_can_start(runs.values())
        _refuse_overridden(shared, [run.entry for run in runs.values()])
        outcomes = dict(
            zip(runs, run_all(TrialRun.run, list(runs.values()), executor, "Batch"), strict=True)
        )

        index = _with_outcomes(earlier, runs, outcomes).updated(
            group_by=group_by, table_format=table_format
        )
        if manifest:
            on_it = [name for name, run in runs.items() if run.entry.place]
            index = _as_listed(index, folder.path, user_path(manifest), on_it)
        if gone := [name for name in earlier.folders if name not in index.rows]:
            warn(
                "trials_removed",
                f"These trials' folders were deleted, so they are gone: {listed(gone)}.",
                trials=gone,
            )
        columns = _write_study(folder, index)

    done = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Done)}
    return Study(
        path=folder.path,
        computed=tuple(name for name in done if not done[name].reused),
        reused=tuple(name for name in done if done[name].reused),
        failures=tuple(
            (name, outcome.cause)
            for name, outcome in outcomes.items()
            if isinstance(outcome, Failure)
        ),
        _columns=columns,
    )


def _entries(motions: Iterable[Location], manifest: Location | None) -> list[Entry]:
    on_manifest = read_manifest(user_path(manifest)) if manifest else []
    known = {entry.motion.resolve() for entry in on_manifest}
    named = [motions] if isinstance(motions, str | os.PathLike) else motions
    typed = {user_path(path).absolute(): public_path(str(path)) for path in named}
    entries = [
        Entry(path, text) for path, text in typed.items() if path.resolve() not in known
    ] + on_manifest
    if not entries:
        raise AffineDriftError("The batch has no motions. Name some files, or give --manifest.")
    return entries


def _check_model(model: Location, shared: Options, entries: list[Entry]) -> None:
    """Refuse at once what would fail for every motion."""
    if any({"model", "xacro_arg"} & set(entry.options) for entry in entries):
        return
    with collected_warnings():
        plant = loaded_plant(model, shared)
    # A domain may build a plant with more frames.
    for name in shared.frame if type(domain_of(plant)) is Domain else ():
        plant.tree.frame_id(name)


def _check_grouping(
    group_by: str | None, entries: list[Entry], earlier: StudyIndex, place: Location
) -> None:
    if group_by is not None:
        rows = [*(entry.cells for entry in entries), *map(earlier.labels, earlier.rows)]
        with located(place):
            check_heading(group_by, (heading for row in rows for heading in row))


def _refuse_if_none_can_start(runs: Iterable[TrialRun]) -> None:
    """A row with a bad cell fails alone.

    If no row's options will do, the fault is the whole batch's.
    """
    refusals = []
    for run in runs:
        try:
            run.options()
            return
        except AffineDriftError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _refuse_overridden(shared: Options, entries: list[Entry]) -> None:
    """Without the manifest at hand, nobody sees that the rows which the study remembers override an
    option.
    """
    given = shared.given() if not any(entry.place for entry in entries) else {}
    for name in (name for name in given if all(name in entry.options for entry in entries)):
        if any(
            checked_options({name: entry.options[name]}).given().get(name) != given[name]
            for entry in entries
        ):
            raise no_effect(
                [name], "each of these trials keeps the value that its row of the manifest gave it"
            )


@contextmanager
def _one_batch_at_a_time(study: Path) -> Iterator[None]:
    """Each batch rewrites the index from what it read at its start, so two at once would lose each
    other's rows.
    """
    lock = FileLock(study / _LOCK)
    with writing(study):
        study.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(
                f"Waiting for another batch that is using {study} ...", file=sys.stderr, flush=True
            )
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _with_outcomes(
    earlier: StudyIndex, runs: Mapping[str, TrialRun], outcomes: Mapping[str, Done | Failure]
) -> StudyIndex:
    """A run that fails leaves its trial's earlier results as they were, and so its row keeps their
    figures.
    """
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
            # A row that cannot be read no longer names its files, so the last one that could is
            # asked too.
            as_it_was = replace(run, entry=replace(earlier.remembered(name, entry), fault=""))
            is_outdated = (
                name in earlier.outdated
                or run.has_outdated_results()
                or as_it_was.has_outdated_results()
            )
            outdated += [name] if is_outdated else []
            figures = figures_in(rows.get(name, {})) if run.out.is_dir() else {}
        else:
            figures = outcome.figures
        rows[name] = row_of(name, entry, figures, failures.get(name, ""))
        cells[name] = entry.cells
        if not entry.fault:
            options[name] = _public_options(entry)
    folders = earlier.folders | {
        name: identity(run.entry.motion, run.out.parent) for name, run in runs.items()
    }
    return StudyIndex(
        format=STUDY_FORMAT,
        version=__version__,
        folders={name: path for name, path in folders.items() if name in rows},
        failures=failures,
        rows=rows,
        cells={name: own for name, own in cells.items() if own and name in rows},
        options={name: own for name, own in options.items() if own and name in rows},
        manifests={name: path for name, path in earlier.manifests.items() if name in rows},
        unlisted=[name for name in earlier.unlisted if name in rows],
        outdated=outdated,
    )


def _public_options(entry: Entry) -> dict[str, object]:
    options = with_files(entry.options, partial(relative_path, start=entry.motion.parent))
    if isinstance(arguments := options.get("xacro_arg"), dict):
        options["xacro_arg"] = {
            name: withheld(x) if Path(x).is_absolute() else x for name, x in arguments.items()
        }
    return options


def _files_of(run: TrialRun) -> list[Path]:
    files = [run.entry.motion]

    def noted(file: str) -> str:
        files.append(Path(file))
        return file

    with_files(run.shared | run.entry.options, noted)
    return files


def _as_listed(index: StudyIndex, study: Path, manifest: Path, names: list[str]) -> StudyIndex:
    """A manifest replaces its own earlier version, and any other that it shares a trial with.

    The rest it adds to.
    """
    own = identity(manifest, study)
    others = {name: path for name, path in index.manifests.items() if name not in names}

    @cache
    def recording(name: str) -> tuple[object, ...]:
        """A motion that was moved or renamed gets a new folder, but has the same contents and
        labels.
        """
        return (motion_hash(study / name) or name, *sorted(index.row_labels(name).items()))

    listed_now = set(map(recording, names))
    shared = (path for name, path in index.manifests.items() if recording(name) in listed_now)
    replaced = {own, *shared}
    dropped = [
        name for name, path in others.items() if any(is_same_path(path, x) for x in replaced)
    ]
    unlisted = [name for name in dict.fromkeys([*index.unlisted, *dropped]) if name not in names]
    return index.updated(unlisted=unlisted, manifests=index.manifests | dict.fromkeys(names, own))


def _write_study(folder: Folder, index: StudyIndex) -> Columns:
    reasons = {
        name: reason_to_leave_out(index, name, readable_summary(folder.path / name))
        for name in index.rows
    }
    rows = [
        dict(list(row.items())[:4]) | {"left_out": reasons[name]} | row
        for name, row in index.rows.items()
    ]
    columns = as_columns(rows)
    groups = compared_groups(index, folder.path, index.group_by) if index.group_by else None
    # With no trial to compare there is nothing to put in the place of the earlier comparison.
    kept = (
        [folder.path / f"{stem}.{index.table_format}" for stem in TABLES]
        if groups and not groups.used
        else []
    )
    with folder.draft() as draft:
        with Tables(draft, index.table_format) as tables:
            for stem, content in ({"study": columns} | (groups.tables() if groups else {})).items():
                tables.append(stem, content)
        if groups:
            (draft / PAGE).write_bytes(
                study_page_bytes(study_view(groups, folder.path.resolve().name))
            )
        folder.commit(draft, index, keep=kept)
    issue(study_notices(groups) if groups else ())
    return columns
