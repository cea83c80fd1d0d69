"""A study's index and its table, which grow with every batch that is run into the folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ...core.arrays import Array
from ...core.errors import located
from ...core.result import Columns
from ...core.schema import Stored, check_format
from ...core.version import __version__
from ...results.folder import Folder, plain
from ...results.privacy import without_folders
from ...results.table_files import read_table_file
from .manifest import Entry, files_beside, options_in_cells, public_path

STUDY_FORMAT = 4
INDEX = "study.json"
Row = dict[str, str | float | None]
_OWN_HEADINGS = ("name", "motion", "status", "cause", "left_out", "warnings", "frame")


class StudyIndex(Stored):
    format: int = STUDY_FORMAT
    version: str = __version__
    #: By folder: what stands for its motion's path, the cause of its failure, and its row of the
    #: table.
    folders: dict[str, str] = Field(default_factory=dict)
    failures: dict[str, str] = Field(default_factory=dict)
    rows: dict[str, Row] = Field(default_factory=dict)
    #: By folder: its cells of the manifest, and the options that they set, with paths that start
    #: from its motion's.
    cells: dict[str, dict[str, str]] = Field(default_factory=dict)
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)
    #: By folder, what stands for the path of the manifest that last listed it.
    manifests: dict[str, str] = Field(default_factory=dict)
    #: The folders that their manifest no longer lists, and those whose files changed before a run
    #: that failed.
    unlisted: list[str] = Field(default_factory=list)
    outdated: list[str] = Field(default_factory=list)
    group_by: str | None = None
    table_format: str = "csv"

    def row_labels(self, name: str) -> dict[str, str]:
        return {
            key: x
            for key, x in self.rows[name].items()
            if isinstance(x, str) and key not in _OWN_HEADINGS
        }

    def labels(self, name: str) -> dict[str, str]:
        """What the trial can be grouped by. Before format 3 only the table's rows held that."""
        return self.cells.get(name) or self.row_labels(name)

    def remembered(self, name: str, entry: Entry) -> Entry:
        """A motion that is named without a manifest, with the row that it last had in one."""
        if name not in self.rows:
            return entry
        options = files_beside(entry.motion.parent, self.options.get(name, {}))
        return replace(
            entry, options=options, labels=self.row_labels(name), cells=self.cells.get(name, {})
        )


def read_study(folder: Folder) -> StudyIndex:
    """What earlier batches left, without the motions whose folders have since been removed."""
    found = folder.index()
    if found is None:
        return StudyIndex()
    with located(folder.path / INDEX):
        check_format(found.stored().get("format"), STUDY_FORMAT)
    index = StudyIndex.model_validate(found.stored())
    if index.format == 1:
        index = index.updated(rows=_rows_of_format_1([folder.path / name for name in found.files]))
    if index.format < 4:
        index = index.updated(
            options={name: options_in_cells(cells) for name, cells in index.cells.items()},
            manifests={name: "" for name in index.rows if index.labels(name)},
            table_format="parquet" if "study.parquet" in found.files else "csv",
            rows={name: _without_paths(row) for name, row in index.rows.items()},
            failures={name: without_folders(cause) for name, cause in index.failures.items()},
        )
    is_there = {
        name: name in index.failures or (folder.path / name).is_dir() for name in index.rows
    }
    return index.updated(rows={name: row for name, row in index.rows.items() if is_there[name]})


def _without_paths(row: Row) -> Row:
    return row | {
        "motion": public_path(str(row["motion"])),
        "cause": without_folders(str(row.get("cause") or "")),
    }


def _rows_of_format_1(tables: list[Path]) -> dict[str, Row]:
    """Format 1 kept the rows in the table alone. Its labels stand before the count of warnings."""
    rows: dict[str, Row] = {}
    for table in filter(Path.is_file, tables):
        headings = list(read_table_file(table))
        texts = (
            [*headings[: headings.index("warnings")], "frame"]
            if "warnings" in headings
            else headings
        )
        frame = read_table_file(table, texts)
        rows |= {row["name"]: plain(row) for row in frame.to_dict("records")}
    return rows


def row_of(name: str, entry: Entry, figures: Row, cause: str) -> Row:
    labels = {
        f"label.{key}" if key in _OWN_HEADINGS else key: text for key, text in entry.labels.items()
    }
    status = "failed" if cause else "ok"
    return {
        "name": name,
        "motion": entry.typed,
        "status": status,
        "cause": cause,
        **labels,
        **figures,
    }


def figures_in(row: Row) -> Row:
    """What its results gave the row."""
    return {
        key: value for key, value in row.items() if key == "frame" or isinstance(value, int | float)
    }


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    headings = dict.fromkeys(key for row in rows for key in row)
    return [(key, _column([row.get(key) for row in rows])) for key in headings]


def _column(values: list[str | float | None]) -> Array:
    if any(isinstance(value, str) for value in values):
        return np.array(["" if value is None else str(value) for value in values], dtype=object)
    return np.array([np.nan if value is None else value for value in values], dtype=float)
