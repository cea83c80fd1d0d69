"""A study's index and its table, which grow with every batch that is run into the folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ..._arrays import Array
from ..._errors import located
from ..._parallel import Failure
from ..._result import Columns
from ..._schema import Stored, check_format
from ..._version import __version__
from ...results.folder import Folder, plain
from ...results.table_files import read_table_file
from .manifest import Entry

STUDY_FORMAT = 3
INDEX = "study.json"
Row = dict[str, str | float | None]
_OWN_HEADINGS = ("name", "motion", "status", "cause", "warnings", "frame")


class StudyIndex(Stored):
    format: int = STUDY_FORMAT
    version: str = __version__
    #: By folder: what stands for its motion's path, the cause of its failure, and its row of the table.
    folders: dict[str, str] = Field(default_factory=dict)
    failures: dict[str, str] = Field(default_factory=dict)
    rows: dict[str, Row] = Field(default_factory=dict)
    #: By folder, its cells of the manifest; and the column that the study is grouped by.
    cells: dict[str, dict[str, str]] = Field(default_factory=dict)
    group_by: str | None = None

    def labels(self, name: str) -> dict[str, str]:
        """Before format 3 only the table's rows held them."""
        texts = {key: x for key, x in self.rows[name].items() if isinstance(x, str) and key not in _OWN_HEADINGS}
        return self.cells.get(name, texts)


def read_study(folder: Folder) -> StudyIndex:
    """What earlier batches left, without the motions whose folders have since been removed."""
    found = folder.index()
    if found is None:
        return StudyIndex()
    with located(folder.path / INDEX):
        check_format(found.stored().get("format"), STUDY_FORMAT)
    index = StudyIndex.model_validate(found.stored())
    rows = index.rows if index.format > 1 else _rows_of_format_1([folder.path / name for name in found.files])
    return index.but(
        rows={name: row for name, row in rows.items() if name in index.failures or (folder.path / name).is_dir()}
    )


def _rows_of_format_1(tables: list[Path]) -> dict[str, Row]:
    """Format 1 kept the rows in the table alone. Its labels stand before the count of warnings."""
    rows: dict[str, Row] = {}
    for table in filter(Path.is_file, tables):
        headings = list(read_table_file(table))
        texts = [*headings[: headings.index("warnings")], "frame"] if "warnings" in headings else headings
        frame = read_table_file(table, texts)
        rows |= {row["name"]: plain(row) for row in frame.to_dict("records")}
    return rows


def row_of(name: str, entry: Entry, outcome: Row | Failure) -> Row:
    failed = isinstance(outcome, Failure)
    cause, figures = (outcome.cause, {}) if isinstance(outcome, Failure) else ("", outcome)
    labels = {f"label.{key}" if key in _OWN_HEADINGS else key: text for key, text in entry.labels.items()}
    return {
        "name": name,
        "motion": entry.typed,
        "status": "failed" if failed else "ok",
        "cause": cause,
        **labels,
        **figures,
    }


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    headings = dict.fromkeys(key for row in rows for key in row)
    return [(key, _column([row.get(key) for row in rows])) for key in headings]


def _column(values: list[str | float | None]) -> Array:
    if any(isinstance(value, str) for value in values):
        return np.array(["" if value is None else str(value) for value in values], dtype=object)
    return np.array([np.nan if value is None else value for value in values], dtype=float)
