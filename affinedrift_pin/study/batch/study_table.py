"""A study's index and its table, which grow with every batch that is run into the folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from ...core.errors import located
from ...core.migrations import StudyHelpers, migrated, newest_format
from ...core.schema import Stored
from ...core.version import __version__
from ...results.folder import Folder, plain
from ...results.privacy import public_path, without_folders
from ...results.table_files import read_table_file
from .manifest import Entry, files_beside, options_in_cells

STUDY_FORMAT = newest_format("study")
INDEX = "study.json"
PAGE = "study.html"
#: A trial's row of the study's table, by heading.
Row = dict[str, str | float | None]
_OWN_HEADINGS = ("name", "motion", "status", "cause", "left_out", "warnings", "frame")


class StudyIndex(Stored):
    """The content of study.json. A trial goes by the name of its folder.

    Attributes:
        folders: By trial, the `path_identity` of its motion.
        failures: By trial, why its last run failed.
        rows: By trial, its row of the study's table.
        cells: By trial, its cells of the manifest.
        options: By trial, the options that those set, with paths that start at its motion's folder.
        manifests: By trial, the `path_identity` of the manifest that last listed it.
        unlisted: The trials that their manifest no longer lists.
        outdated: The trials whose files changed before a run that failed.
        group_by: The heading of the cells by which the trials are compared.
    """

    format: int = STUDY_FORMAT
    version: str = __version__
    folders: dict[str, str] = Field(default_factory=dict)
    failures: dict[str, str] = Field(default_factory=dict)
    rows: dict[str, Row] = Field(default_factory=dict)
    cells: dict[str, dict[str, str]] = Field(default_factory=dict)
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)
    manifests: dict[str, str] = Field(default_factory=dict)
    unlisted: list[str] = Field(default_factory=list)
    outdated: list[str] = Field(default_factory=list)
    group_by: str | None = None
    table_format: str = "csv"

    def row_labels(self, name: str) -> dict[str, str]:
        """Return the labels in a trial's row of the table."""
        return {
            heading: cell
            for heading, cell in self.rows[name].items()
            if isinstance(cell, str) and heading not in _OWN_HEADINGS
        }

    def labels(self, name: str) -> dict[str, str]:
        """Return what a trial can be grouped by, which is its labels and its options as text."""
        return self.cells.get(name, {})

    def remembered(self, name: str, entry: Entry) -> Entry:
        """Return the entry with the labels and options that the trial last had in a manifest."""
        if name not in self.rows:
            return entry
        options = files_beside(entry.motion.parent, self.options.get(name, {}))
        labels = self.row_labels(name)
        return replace(entry, options=options, labels=labels, cells=self.labels(name))


def read_study(folder: Folder) -> StudyIndex:
    """Return what earlier batches left, without the rows of trials whose folders were removed."""
    found = folder.index()
    if found is None:
        return StudyIndex()

    def table_rows(file: str, texts: Sequence[str]) -> Any:
        path = folder.path / file
        return plain(read_table_file(path, texts).to_dict("records")) if path.is_file() else []

    helpers = StudyHelpers(table_rows, options_in_cells, public_path, without_folders)
    with located(folder.path / INDEX):
        index = StudyIndex.model_validate(migrated("study", found.stored(), helpers))
    rows = {
        name: row
        for name, row in index.rows.items()
        if name in index.failures or (folder.path / name).is_dir()
    }
    return index.updated(rows=rows)


def table_file(study: Path, index: StudyIndex, stem: str = "study") -> Path:
    """Return the path of one of a study's tables."""
    return study / f"{stem}.{index.table_format}"


def row_of(name: str, entry: Entry, figures: Row, cause: str) -> Row:
    """Return a trial's row. `cause` says why its run failed, if it did."""
    status = "failed" if cause else "ok"
    row: Row = {"name": name, "motion": entry.typed, "status": status, "cause": cause}
    for heading, label in entry.labels.items():
        row[f"label.{heading}" if heading in _OWN_HEADINGS else heading] = label
    return row | figures


def figures_in(row: Row) -> Row:
    """Return the part of a row that came from the trial's results."""
    return {
        heading: cell
        for heading, cell in row.items()
        if heading == "frame" or isinstance(cell, int | float)
    }
