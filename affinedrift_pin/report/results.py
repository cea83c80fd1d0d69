"""A results folder, reopened without recomputing anything."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .._errors import AffineDriftError, located, unknown_name
from ..plant.schema import check_format
from . import view as views
from .folder import Folder, write_new
from .page import SIGNATURE, inline_html, page_html
from .table_files import FORMATS, restored_text

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
SUMMARY, VIEW, REPORT = "summary.json", "view.json", "report.html"
Location = str | os.PathLike[str]


class Page:
    """A report. In a notebook it shows itself inline."""

    def __init__(self, view: Callable[[], dict[str, Any]]) -> None:
        self._view = view

    def save_page(self, path: Location) -> Path:
        """Write the report as one offline HTML file."""
        write_new(Path(path), page_html(self._view()).encode(errors="backslashreplace"), SIGNATURE)
        return Path(path)

    def save_plots(
        self, folder: Location, image_format: Literal["svg", "png"] = "svg", *, every: bool = False
    ) -> list[Path]:
        """Write the report's plots as files. With `every`, that includes one for each joint."""
        from .figures import save_plots  # Matplotlib is slow to import

        return save_plots(self._view(), Path(folder), image_format, every)

    def _repr_html_(self) -> str:
        return inline_html(self._view())


class Results(Page):
    """Index it by a table's name for a data frame."""

    def __init__(self, path: Path) -> None:
        super().__init__(self._read_view)
        self._path = path
        summary = Folder(path, SUMMARY).index()
        if summary is None:
            raise AffineDriftError(
                f"{path}: this is not a results folder, since it has no {SUMMARY} from this tool. Run "
                "'affinedrift analyze' first."
            )
        with located(path / SUMMARY):
            check_format(summary.get("format"), FORMAT)
        self._summary = json.dumps(summary)

    @property
    def path(self) -> Path:
        return self._path

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        summary: dict[str, Any] = json.loads(self._summary)
        return summary

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(self._table_files())

    def _table_files(self) -> dict[str, Path]:
        files = [self._path / Path(name).name for name in self.summary["files"]]
        return {file.stem: file for file in files if file.suffix[1:] in FORMATS}

    def __getitem__(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        file = self._table_files().get(table)
        if file is None:
            raise unknown_name("table", table, self.tables)
        try:
            if file.suffix == ".parquet":
                return pd.read_parquet(file)
            frame = pd.read_csv(
                file,
                keep_default_na=False,
                na_values=[""],
                dtype={"source": str},
            )
        except (OSError, ValueError) as error:
            raise AffineDriftError(f"{file}: this table cannot be read ({error}). Run the analysis again.") from None
        if "source" in frame:
            frame["source"] = frame["source"].map(restored_text)
        return frame.rename(columns=restored_text)

    def _read_view(self) -> dict[str, Any]:
        with located(self._path / VIEW):
            try:
                view: dict[str, Any] = json.loads((self._path / VIEW).read_text(encoding="utf-8"))
            except (OSError, ValueError):
                raise AffineDriftError("this file is missing or damaged. Run the analysis again.") from None
            check_format(view.get("format"), views.FORMAT)
        return view

    def __repr__(self) -> str:
        return f"<Results in '{self._path}': {', '.join(self.tables)}>"


def open_results(folder: Location) -> Results:
    """Open a folder that `analyze` wrote."""
    return Results(Path(folder))


def compare(first: Results | Location, second: Results | Location) -> Page:
    """Two results on one page, aligned at their last shared event (impact, for swings) or else at their starts."""
    pair = [item if isinstance(item, Results) else open_results(item) for item in (first, second)]
    view = views.compared(pair[0]._view(), pair[1]._view(), [item.path.resolve().name for item in pair])
    return Page(lambda: view)
