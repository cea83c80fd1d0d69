"""Many motions: a results folder for each, and one table for the study."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from ...core.errors import AffineDriftError, listed, located, no_effect
from ...core.files import Location, user_path
from ...core.notices import collected_warnings, warn
from ...core.parallel import Failure, Workers, run_all
from ...core.result import Columns, Result, table
from ...plant.plant import Plant
from ...results.folder import Folder, writing
from ...results.groups import TABLES
from ...results.privacy import public_path
from ...results.table_files import checked_format
from ..domain import Domain, domain_of
from ..groups.trials import check_heading
from ..options import Options, checked_options, with_files
from ..subject import loaded_plant
from .manifest import Entry, read_manifest
from .naming import folder_names
from .study_table import INDEX, PAGE, StudyIndex, read_study, table_file
from .study_update import with_manifest, with_outcomes, write_study
from .trial_runs import Done, TrialRun

if TYPE_CHECKING:
    import pandas as pd

_LOCK = ".affinedrift-lock"


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """What a batch did. Each of its motions is in exactly one of the three lists."""

    #: The study's folder.
    path: Path
    computed: tuple[str, ...]
    reused: tuple[str, ...]
    #: Each failed motion's name and cause.
    failures: tuple[tuple[str, str], ...]
    #: The file of the study's table.
    table_path: Path
    _columns: Columns

    def to_dataframe(self) -> "pd.DataFrame":
        """Return the study's table, with the motions of earlier batches too."""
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
    grouping_source = manifest or folder.path
    if not folder.path.exists():  # so that a mistyped column leaves no folder behind
        _check_grouping(group_by, entries, StudyIndex(), grouping_source)
    with _one_batch_at_a_time(folder.path):
        earlier = read_study(folder)
        _check_grouping(group_by, entries, earlier, grouping_source)
        earlier = earlier.updated(
            group_by=group_by or earlier.group_by,
            table_format=checked_format(options.get("table_format") or earlier.table_format),
        )
        folder.check(_files_to_write(folder.path, earlier))

        runs = _trial_runs(model, shared, entries, earlier, folder.path)
        _refuse_if_none_can_start(runs.values())
        _refuse_overridden(shared, [run.entry for run in runs.values()])
        in_order = run_all(TrialRun.run, list(runs.values()), executor, "Batch")
        outcomes = dict(zip(runs, in_order, strict=True))

        index = with_outcomes(earlier, runs, outcomes)
        if manifest:
            on_manifest = [name for name, run in runs.items() if run.entry.place]
            index = with_manifest(index, folder.path, user_path(manifest), on_manifest)
        _warn_of_removed_trials(earlier, index)
        columns = write_study(folder, index)

    done = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Done)}
    failed = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Failure)}
    return Study(
        path=folder.path,
        computed=tuple(name for name in done if not done[name].reused),
        reused=tuple(name for name in done if done[name].reused),
        failures=tuple((name, failure.cause) for name, failure in failed.items()),
        table_path=table_file(folder.path, index),
        _columns=columns,
    )


def _entries(motions: Iterable[Location], manifest: Location | None) -> list[Entry]:
    """Return the named motions that the manifest does not list, and then the manifest's."""
    on_manifest = read_manifest(user_path(manifest)) if manifest else []
    listed_files = {entry.motion.resolve() for entry in on_manifest}
    if isinstance(motions, str | os.PathLike):
        motions = [motions]
    named = {}
    for motion in motions:
        path = user_path(motion).absolute()
        if path.resolve() not in listed_files:
            named[path] = Entry(path, public_path(str(motion)))
    entries = [*named.values(), *on_manifest]
    if not entries:
        raise AffineDriftError("The batch has no motions. Name some files, or give --manifest.")
    return entries


def _trial_runs(
    model: Location, shared: Options, entries: list[Entry], earlier: StudyIndex, study: Path
) -> dict[str, TrialRun]:
    """Return a run for each entry, by the name of its folder."""
    keywords = {"model": os.fspath(model), **shared.given(), "table_format": earlier.table_format}
    keywords = with_files(keywords, lambda file: str(user_path(file).absolute()))
    runs = {}
    for name, entry in folder_names(entries, earlier, study).items():
        if not entry.place:  # it was named without a manifest
            entry = earlier.remembered(name, entry)
        runs[name] = TrialRun(entry, keywords, study.absolute() / name)
    return runs


def _files_to_write(study: Path, index: StudyIndex) -> list[str]:
    names = [table_file(study, index).name]
    if index.group_by:
        names.append(PAGE)
        names += [table_file(study, index, stem).name for stem in TABLES]
    return names


def _check_model(model: Location, shared: Options, entries: list[Entry]) -> None:
    """Refuse at once a model, or a frame of it, that would fail for every motion."""
    if any("model" in entry.options or "xacro_arg" in entry.options for entry in entries):
        return
    with collected_warnings():  # each analysis gives them
        plant = loaded_plant(model, shared)
    if type(domain_of(plant)) is Domain:  # any other may build a plant with more frames
        for name in shared.frame:
            plant.tree.frame_id(name)


def _check_grouping(
    group_by: str | None, entries: list[Entry], earlier: StudyIndex, place: Location
) -> None:
    """Refuse a column to group by that no trial has, whether in this batch or an earlier one."""
    if group_by is None:
        return
    headings = [heading for entry in entries for heading in entry.cells]
    headings += [heading for name in earlier.rows for heading in earlier.labels(name)]
    with located(place):
        check_heading(group_by, headings)


def _refuse_if_none_can_start(runs: Iterable[TrialRun]) -> None:
    """Refuse the whole batch if no row's options will do. Otherwise a bad row fails alone."""
    refusals = []
    for run in runs:
        try:
            run.options()
            return
        except AffineDriftError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _refuse_overridden(shared: Options, entries: list[Entry]) -> None:
    """Refuse an option that every trial's remembered row overrides.

    With no manifest at hand, nobody would see that it does nothing.
    """
    if any(entry.place for entry in entries):
        return
    for name, value in shared.given().items():
        if not all(name in entry.options for entry in entries):
            continue
        for entry in entries:
            remembered = checked_options({name: entry.options[name]}).given().get(name)
            if remembered != value:
                reason = "each of these trials keeps the value that its row of the manifest gave it"
                raise no_effect([name], reason)


def _warn_of_removed_trials(earlier: StudyIndex, index: StudyIndex) -> None:
    gone = [name for name in earlier.folders if name not in index.rows]
    if gone:
        message = f"These trials' folders were deleted, so they are gone: {listed(gone)}."
        warn("trials_removed", message, trials=gone)


@contextmanager
def _one_batch_at_a_time(study: Path) -> Iterator[None]:
    """Lock the study's folder, and wait for it if need be.

    Each batch rewrites the index from what it read at its start, so two at once would lose each
    other's rows.
    """
    lock = FileLock(study / _LOCK)
    with writing(study):
        study.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            message = f"Waiting for another batch that is using {study} ..."
            print(message, file=sys.stderr, flush=True)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
