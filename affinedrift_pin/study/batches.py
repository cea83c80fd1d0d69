"""Many motions: a results folder for each, and one table for the study."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import AffineDriftError, collected_warnings
from .._parallel import Failure, Workers, run_all
from .._result import Result, table
from .._version import __version__
from ..plant.plant import Plant
from ..report.folder import Folder
from ..report.results import SUMMARY, Results
from ..report.table_files import Tables, checked_format
from .analysis import fingerprint, write_results
from .inputs import checked_options, described, input_files, loaded_plant
from .manifest import FILE_OPTIONS, Entry, read_manifest

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
INDEX = "study.json"
_SECTIONS = ("events", "swing", "fit", "results")
_TOO_FINE = ("by_marker", "model_minus_measured_rms")


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """`to_dataframe()` is the study's table. Each motion is in exactly one of the three lists."""

    path: Path
    computed: tuple[str, ...]
    reused: tuple[str, ...]
    #: Each failed motion's name and cause.
    failures: tuple[tuple[str, str], ...]
    _columns: tuple[tuple[str, Any], ...]

    def to_dataframe(self) -> "pd.DataFrame":
        return table(self._columns)


@dataclass(frozen=True)
class _Task:
    model: str
    entry: Entry
    shared: dict[str, Any]
    out: Path


def batch(
    model: str | os.PathLike[str],
    motions: Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    manifest: str | os.PathLike[str] | None = None,
    executor: Workers = None,
    **options: Any,
) -> Study:
    """Analyse each of `motions`, and each row of `manifest`, into its own folder under `out`.

    `options` are as for `analyze`; a manifest's cells override them. A motion whose folder is whole, and
    whose files and options are unchanged, is not run again. A bad one does not stop the others.
    """
    if isinstance(model, Plant):
        raise AffineDriftError(
            "A batch needs the model as a name or a file, to tell when it changes. Use plant.save(...)."
        )
    shared = checked_options(options)
    with collected_warnings():
        loaded_plant(model, shared)
    named = [motions] if isinstance(motions, str | os.PathLike) else motions
    entries = [Entry(path, {}, {}) for path in dict.fromkeys(map(Path, named))] + (
        read_manifest(Path(manifest)) if manifest else []
    )
    if not entries:
        raise AffineDriftError("The batch has no motions. Name some files, or give --manifest.")
    folder, names = Folder(Path(out), INDEX), _folder_names(entries)
    folder.check([f"study.{checked_format(shared.table_format)}"])
    # Workers elsewhere do not share this working directory.
    common = {key: _absolute(value) if key in FILE_OPTIONS else value for key, value in options.items()}
    tasks = [
        _Task(_absolute(model), _located(entry), common, folder.path.absolute() / name)
        for name, entry in zip(names, entries, strict=True)
    ]
    done = run_all(_run, tasks, executor, "Batch")
    rows, outcome = [], {"computed": [], "reused": [], "failed": []}  # type: ignore[var-annotated]
    for name, entry, item in zip(names, entries, done, strict=True):
        row = {
            "name": name,
            "motion": entry.motion.name,
            "status": "failed" if isinstance(item, Failure) else "ok",
        }
        row |= {"cause": item.cause if isinstance(item, Failure) else ""}
        rows.append(
            row
            | {key: text for key, text in entry.labels.items() if key not in row}
            | ({} if isinstance(item, Failure) else item[1])
        )
        outcome["failed" if isinstance(item, Failure) else item[0]].append(
            (name, item.cause) if isinstance(item, Failure) else name
        )
    columns = tuple(
        (key, _column([row.get(key) for row in rows])) for key in dict.fromkeys(key for row in rows for key in row)
    )
    with folder.draft() as draft:
        with Tables(draft, shared.table_format) as tables:
            tables.append("study", columns)
        folder.commit(
            draft,
            {"format": FORMAT, "version": __version__, "motions": names, "failures": dict(outcome["failed"])},
        )
    return Study(folder.path, tuple(outcome["computed"]), tuple(outcome["reused"]), tuple(outcome["failed"]), columns)


def _absolute(value: Any) -> Any:
    is_file = isinstance(value, str | os.PathLike) and Path(value).suffix
    return str(Path(value).absolute()) if is_file else value


def _located(entry: Entry) -> Entry:
    options = {key: _absolute(value) if key in FILE_OPTIONS else value for key, value in entry.options.items()}
    return replace(entry, motion=entry.motion.absolute(), options=options)


def _folder_names(entries: list[Entry]) -> list[str]:
    """A file's stem. Where stems clash, a mark of the file's own path is added, so names do not depend on order."""
    stems = [
        re.sub(r"[^\w.-]+", "_", entry.options.get("name", entry.motion.stem)).strip(".")[:80] or "motion"
        for entry in entries
    ]
    clashes = Counter(stem.casefold() for stem in [*stems, INDEX, "study.csv", "study.parquet"])
    names: list[str] = []
    for stem, entry in zip(stems, entries, strict=True):
        mark = hashlib.sha256(repr((str(entry.motion), entry.options)).encode()).hexdigest()[:6]
        name = f"{stem}-{mark}" if clashes[stem.casefold()] > 1 else stem
        names.append(f"{name}-{len(names) + 1}" if name in names else name)
    return names


def _run(task: _Task) -> tuple[str, dict[str, Any]]:
    """Whether the motion was "computed" or "reused", and its row of the study's table."""
    if task.entry.fault:
        raise AffineDriftError(task.entry.fault)
    own = {key: value for key, value in task.entry.options.items() if key != "name"}
    model = own.pop("model", task.model)
    options, folder = checked_options(task.shared | own), Folder(task.out, SUMMARY)
    with collected_warnings():
        plant = loaded_plant(model, options)
        wanted = fingerprint(described(input_files(plant, task.entry.motion, options)), options)
    reused = (folder.index() or {}).get("fingerprint") == wanted and folder.is_whole()
    summary = (Results(task.out) if reused else write_results(model, task.entry.motion, task.out, options, 1)).summary
    row = {"warnings": len(summary["warnings"]), "frame": summary["frames"][0]}
    return "reused" if reused else "computed", row | _flattened(
        {key: summary[key] for key in _SECTIONS if key in summary}
    )


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, float] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and key not in _TOO_FINE:
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            flat[prefix.removeprefix("results.") + key] = float(value)
    return flat


def _column(values: list[Any]) -> Any:
    if any(isinstance(value, str) for value in values):
        return np.array(["" if value is None else value for value in values], dtype=object)
    return np.array([np.nan if value is None else value for value in values], dtype=float)
