"""Many motions: a results folder for each, and one table for the study."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import AffineDriftError, collected_warnings, located
from .._parallel import Failure, Workers, run_all
from .._result import Result, table
from .._version import __version__
from ..golf.builder import is_golfer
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
        plant = loaded_plant(model, shared)
    named = [motions] if isinstance(motions, str | os.PathLike) else motions
    entries = list({Path(path).absolute(): Entry(Path(path).absolute(), str(path)) for path in named}.values())
    entries += read_manifest(Path(manifest)) if manifest else []
    if not entries:
        raise AffineDriftError("The batch has no motions. Name some files, or give --manifest.")
    if not is_golfer(plant) and not any("model" in entry.options for entry in entries):
        for name in shared.frame:
            plant._tree.frame_id(name)
    folder = Folder(Path(out), INDEX)
    folder.check([f"study.{checked_format(shared.table_format)}"])
    names = _folder_names(entries, (folder.index() or {}).get("folders", {}))
    # Workers elsewhere do not share this working directory.
    common = {key: _absolute(value) if key in FILE_OPTIONS else value for key, value in options.items()}
    tasks = [_Task(_absolute(model), entry, common, folder.path.absolute() / name) for name, entry in names.items()]
    done = dict(zip(names, run_all(_run, tasks, executor, "Batch"), strict=True))
    failures = {name: item.cause for name, item in done.items() if isinstance(item, Failure)}
    finished = {name: item for name, item in done.items() if not isinstance(item, Failure)}
    rows = []
    for name, entry in names.items():
        row = {
            "name": name,
            "motion": entry.typed,
            "status": "failed" if name in failures else "ok",
            "cause": failures.get(name, ""),
        }
        labels = {
            f"label.{key}" if key in (*row, "warnings", "frame") else key: text for key, text in entry.labels.items()
        }
        rows.append(row | labels | (finished[name][1] if name in finished else {}))
    headings = dict.fromkeys(key for row in rows for key in row)
    columns = tuple((key, _column([row.get(key) for row in rows])) for key in headings)
    with folder.draft() as draft:
        with Tables(draft, shared.table_format) as tables:
            tables.append("study", columns)
        index = {
            "format": FORMAT,
            "version": __version__,
            "folders": {name: _identity(entry) for name, entry in names.items()},
        }
        folder.commit(draft, index | {"failures": failures})
    computed, reused = (tuple(name for name, item in finished.items() if item[0] == kind) for kind in (False, True))
    return Study(folder.path, computed, reused, tuple(failures.items()), columns)


def _absolute(value: Any) -> Any:
    is_file = isinstance(value, str | os.PathLike) and Path(value).suffix
    return str(Path(value).absolute()) if is_file else value


def _identity(entry: Entry) -> str:
    """Stands for a motion's path without giving away the folders above it."""
    return hashlib.sha256(os.fsencode(entry.motion.resolve())).hexdigest()[:16]


def _folder_names(entries: list[Entry], earlier: dict[str, str]) -> dict[str, Entry]:
    """A motion keeps the name that it had. A new one gets its file's stem, after its folder's where stems clash."""
    stems = Counter(entry.motion.stem.casefold() for entry in entries)
    kept: dict[str, list[str]] = {}
    for name, identity in earlier.items():
        kept.setdefault(identity, []).append(name)
    taken = {INDEX, "study.csv", "study.parquet", *map(str.casefold, earlier)}
    names: dict[str, Entry] = {}
    for entry in entries:
        stem = (
            entry.motion.stem
            if stems[entry.motion.stem.casefold()] == 1
            else f"{entry.motion.parent.name}_{entry.motion.stem}"
        )
        old = kept.get(_identity(entry), [])
        wanted = entry.options.get("name") or (old[0] if old else stem)
        base = name = re.sub(r"[^\w.-]+", "_", wanted).strip(".")[:80] or "motion"
        if name in old:
            old.remove(name)
        else:
            name = next(
                option for k in count(1) if (option := f"{base}-{k}" if k > 1 else base).casefold() not in taken
            )
        taken.add(name.casefold())
        names[name] = entry
    return names


def _run(task: _Task) -> tuple[bool, dict[str, Any]]:
    """Whether the motion's results were reused, and its row of the study's table."""
    own = {key: value for key, value in task.entry.options.items() if key != "name"}
    model, folder = own.pop("model", task.model), Folder(task.out, SUMMARY)
    with located(task.entry.place):
        if task.entry.fault:
            raise AffineDriftError(task.entry.fault)
        options = checked_options(task.shared | own)
    with collected_warnings():
        plant = loaded_plant(model, options)
        wanted = fingerprint(described(input_files(plant, task.entry.motion, options)), options)
    reused = (folder.index() or {}).get("fingerprint") == wanted and folder.is_whole()
    summary = (Results(task.out) if reused else write_results(model, task.entry.motion, task.out, options, 1)).summary
    figures = _flattened({key: summary[key] for key in _SECTIONS if key in summary})
    return reused, {"warnings": len(summary["warnings"]), "frame": summary["frames"][0]} | figures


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
