"""Many motions: a results folder for each, and one table for the study."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._errors import AffineDriftError, FileError, listed, located
from ..._files import Location, sha256, user_path
from ..._notices import collected_warnings, issue, warn
from ..._parallel import Failure, Workers, run_all
from ..._result import Columns, Result, table
from ..._version import __version__
from ...plant.plant import Plant
from ...report.page import study_page_bytes
from ...results.folder import Folder, plain
from ...results.summary import SUMMARY, read_summary
from ...results.table_files import FORMATS, Tables, checked_format
from ..analysis import write_results
from ..domain import Domain, domain_of
from ..groups.comparison import TABLES, compared_groups
from ..groups.page import study_notices, study_view
from ..groups.trials import check_heading
from ..options import checked_options, every_option
from ..subject import described, fingerprint, input_files, loaded_plant
from .manifest import Entry, read_manifest
from .study_table import INDEX, STUDY_FORMAT, Row, StudyIndex, as_columns, read_study, row_of

if TYPE_CHECKING:
    import pandas as pd

_PAGE = "study.html"
_TOO_FINE = ("by_marker", "model_minus_measured_rms")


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


@dataclass(frozen=True)
class _Task:
    model: str
    entry: Entry
    shared: dict[str, object]
    out: Path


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

    A motion whose folder is whole, and whose files and options are unchanged, is not run again. A bad one does
    not stop the others.

    Args:
        model: A bundled name or a file.
        motions: Tables or captures.
        out: The study's folder. What earlier batches put there stays.
        manifest: A table that names more motions, with a column for each option that varies.
        group_by: A column of the manifest. Its groups are compared in study.html and in the tables beside it, with the
            column named "subject" as the unit. Later batches into the folder keep these up to date.
        executor: As in `sweep`.
        **options: As in `analyze`. A manifest's cells override them.

    Returns:
        What was computed, reused and failed, and the table.
    """
    if isinstance(model, Plant):
        raise AffineDriftError(
            "A batch needs the model as a name or a file, to tell when it changes. Use plant.save(...)."
        )
    shared, entries = checked_options(options), _entries(motions, manifest)
    with collected_warnings():
        plant = loaded_plant(model, shared)
    # A domain may build a plant with more frames, and a row may name another model.
    if type(domain_of(plant)) is Domain and not any("model" in entry.options for entry in entries):
        for name in shared.frame:
            plant.tree.frame_id(name)

    folder = Folder(user_path(out), INDEX)
    folder.check([f"study.{checked_format(shared.table_format)}"])
    earlier = read_study(folder)
    if group_by is not None:
        headings = [
            *(x for entry in entries for x in entry.cells),
            *(x for y in earlier.rows for x in earlier.labels(y)),
        ]
        with located(manifest or folder.path):
            check_heading(group_by, headings)
        folder.check([_PAGE, *(f"{stem}.{shared.table_format}" for stem in TABLES)])
    names = _folder_names(entries, earlier, folder.path)
    # Workers elsewhere do not share this working directory.
    common = {
        key: _absolute(value) if every_option()[key].is_file or every_option()[key].metavar == "FILE" else value
        for key, value in shared.given().items()
    }
    tasks = [
        _Task(str(_absolute(model)), entry, common, folder.path.absolute() / name) for name, entry in names.items()
    ]
    done = dict(zip(names, run_all(_run, tasks, executor, "Batch"), strict=True))

    failures = {name: item.cause for name, item in done.items() if isinstance(item, Failure)}
    finished = {name: item for name, item in done.items() if not isinstance(item, Failure)}
    rows = {
        name: row_of(name, names[name], item if isinstance(item, Failure) else item.figures)
        for name, item in done.items()
    }
    index = StudyIndex(
        format=STUDY_FORMAT,
        version=__version__,
        folders=earlier.folders | {name: _identity(entry) for name, entry in names.items()},
        failures={name: cause for name, cause in earlier.failures.items() if name not in done} | failures,
        rows=earlier.rows | rows,
        cells=earlier.cells | {name: entry.cells for name, entry in names.items() if entry.cells},
        group_by=group_by or earlier.group_by,
    )
    if index.group_by:
        _say_what_else_counts(index, names)
    columns = _write_study(folder, index, shared.table_format)
    computed = tuple(name for name, item in finished.items() if not item.reused)
    reused = tuple(name for name, item in finished.items() if item.reused)
    return Study(folder.path, computed, reused, tuple(failures.items()), columns)


def _say_what_else_counts(index: StudyIndex, named: Collection[str]) -> None:
    if earlier := [name for name in index.rows if name not in named and name not in index.failures]:
        message = (
            f"The groups also hold these trials of earlier batches: {listed(earlier)}. To drop one, delete its folder."
        )
        warn("earlier_trials", message, trials=earlier)
    if gone := [name for name in index.folders if name not in index.rows]:
        warn(
            "trials_removed",
            f"These trials' folders were deleted, so they are in no group: {listed(gone)}.",
            trials=gone,
        )


def _write_study(folder: Folder, index: StudyIndex, table_format: str) -> Columns:
    columns = as_columns(list(index.rows.values()))
    groups = compared_groups(index, folder.path, index.group_by) if index.group_by else None
    with folder.draft() as draft:
        with Tables(draft, table_format) as tables:
            for stem, content in ({"study": columns} | (groups.tables() if groups else {})).items():
                tables.append(stem, content)
        if groups:
            (draft / _PAGE).write_bytes(study_page_bytes(study_view(groups, folder.path.resolve().name)))
        folder.commit(draft, index)
    issue(study_notices(groups) if groups else ())
    return columns


def _entries(motions: Iterable[Location], manifest: Location | None) -> list[Entry]:
    named = [motions] if isinstance(motions, str | os.PathLike) else motions
    typed = {user_path(path).absolute(): str(path) for path in named}
    entries = [Entry(path, text) for path, text in typed.items()]
    entries += read_manifest(user_path(manifest)) if manifest else []
    if not entries:
        raise AffineDriftError("The batch has no motions. Name some files, or give --manifest.")
    return entries


def _absolute(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_absolute, value))
    if isinstance(value, str | os.PathLike) and Path(value).suffix:
        return str(user_path(value).absolute())
    return value


def _identity(entry: Entry) -> str:
    """Stands for a motion's path without giving away the folders above it."""
    return hashlib.sha256(os.fsencode(entry.motion.resolve())).hexdigest()[:16]


def _folder_names(entries: list[Entry], earlier: StudyIndex, study: Path) -> dict[str, Entry]:
    """A motion keeps the name that it had. A new one gets its file's stem, after its folder's where stems clash."""
    stems = Counter(entry.motion.stem.casefold() for entry in entries)
    taken = {INDEX, _PAGE, *(f"{stem}.{suffix}" for stem in ("study", *TABLES) for suffix in FORMATS)}
    names: dict[str, Entry] = {}
    for entry in entries:
        own = [name for name, identity in earlier.folders.items() if identity == _identity(entry) and name not in names]
        stem, qualified = entry.motion.stem, f"{entry.motion.parent.name}_{entry.motion.stem}"
        if "name" in entry.options:
            wanted = [str(entry.options["name"])]
        else:
            wanted = own[:1] or ([stem, qualified] if stems[stem.casefold()] == 1 else [qualified])
        bases = [re.sub(r"[^\w.-]+", "_", text).strip(".")[:80] or "motion" for text in wanted]
        choices = chain(bases, (f"{bases[-1]}-{number}" for number in count(2)))
        name = next(
            x for x in choices if x.casefold() not in taken and (x in own or _is_free(x, entry, earlier, study))
        )
        taken.add(name.casefold())
        names[name] = entry
    return names


def _is_free(name: str, entry: Entry, earlier: StudyIndex, study: Path) -> bool:
    """Whether a folder of this name would hold no other motion's results.

    One that the index lacks was left by a run that was cut short. One that it has under another path is this
    motion's only if the whole study was moved.
    """
    holder = next((other for other in earlier.folders if other.casefold() == name.casefold()), None)
    try:
        held = read_summary(study / name).inputs["motion"].sha256
    except (FileError, KeyError):
        return holder is None
    is_same = entry.motion.is_file() and held == sha256(entry.motion)
    return is_same and (holder is None or earlier.rows.get(holder, {}).get("motion") == entry.typed)


@dataclass(frozen=True)
class _Done:
    reused: bool
    figures: Row


def _run(task: _Task) -> _Done:
    own = {key: value for key, value in task.entry.options.items() if key != "name"}
    model, folder = str(own.pop("model", task.model)), Folder(task.out, SUMMARY)
    with located(task.entry.place):
        if task.entry.fault:
            raise AffineDriftError(task.entry.fault)
        options = checked_options(task.shared | own)
    with collected_warnings():
        plant = loaded_plant(model, options)
        wanted = fingerprint(described(input_files(plant, task.entry.motion, options)), options)
    reused = folder.is_whole() and read_summary(task.out).fingerprint == wanted
    if not reused:
        write_results(model, task.entry.motion, task.out, options, 1)
    summary = read_summary(task.out)
    stored = plain(summary)
    sections = ("events", *domain_of(plant).sections, "fit", "results", "energy")
    figures = _flattened({key: stored[key] for key in sections if key in stored})
    return _Done(reused, {"warnings": len(summary.warnings), "frame": summary.frames[0], **figures})


def _flattened(tree: Mapping[str, object], prefix: str = "") -> dict[str, float]:
    flat: dict[str, float] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and key not in _TOO_FINE:
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            flat[prefix.removeprefix("results.") + key] = float(value)
    return flat
