"""A page, and a results folder that is reopened without recomputing anything."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..core.errors import AffineDriftError, unknown_name
from ..core.files import Location, user_path
from ..results.folder import plain, write_sealed
from ..results.summary import read_summary
from ..results.table_files import FORMATS, read_table_file
from .comparison import compared
from .page import inline_html, page_bytes
from .view import View, read_view

if TYPE_CHECKING:
    import pandas as pd

REPORT = "report.html"


class Page:
    """A report. In a notebook it shows itself inline."""

    def __init__(self, view: Callable[[], View]) -> None:
        self._view = view

    def save(self, path: Location) -> Path:
        """Write the report as one offline HTML file at `path`, and return that path."""
        file = user_path(path)
        if file.suffix.lower() not in (".html", ".htm"):
            raise AffineDriftError(
                f"{path}: this saves a web page. Give a name that ends in .html."
            )
        write_sealed({file: page_bytes(self._view())})
        return file

    def save_plots(
        self,
        folder: Location,
        image_format: Literal["svg", "png"] = "svg",
        *,
        every: bool = False,
        speed_unit: Literal["m/s", "mph", "km/h"] = "m/s",
    ) -> list[Path]:
        """Write the report's plots as files.

        Args:
            folder: Where to put them.
            image_format: "svg" or "png".
            every: Whether to include the plots of which a panel has many, such as one for each
                joint.
            speed_unit: For the plots of speeds.

        Returns:
            The files.
        """
        from .plots.figures import save_plots  # Matplotlib is slow to import

        return save_plots(self._view(), user_path(folder), image_format, every, speed_unit)

    def _repr_html_(self) -> str:
        return inline_html(self._view())


class Results(Page):
    """A results folder and its report. Index it by a table's name for a data frame."""

    def __init__(self, path: Path) -> None:
        super().__init__(partial(read_view, path))
        self._path = path
        self._summary = read_summary(path)

    @property
    def path(self) -> Path:
        """The folder."""
        return self._path

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return dict(plain(self._summary))

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of its tables."""
        return tuple(self._table_files())

    def _table_files(self) -> dict[str, Path]:
        """Return each table's file, which lies in this folder whatever the summary says."""
        files = [self._path / Path(name).name for name in self.summary["files"]]
        return {file.stem: file for file in files if file.suffix[1:] in FORMATS}

    def __getitem__(self, table: str) -> "pd.DataFrame":
        if table not in self.tables:
            raise unknown_name("table", table, self.tables)
        return read_table_file(self._table_files()[table])

    def __repr__(self) -> str:
        return f"<Results in '{self._path}': {', '.join(self.tables)}>"


def open_results(folder: Location) -> Results:
    """Open a results folder, of this release or an earlier one.

    Args:
        folder: One that `analyze` wrote.

    Returns:
        Its summary, tables and report.
    """
    return Results(user_path(folder))


def compare(first: Results | Location, second: Results | Location) -> Page:
    """Show two results on one page, aligned at their last shared event, or else at their starts.

    Args:
        first, second: Results or their folders. The second is drawn as the ghost, and with dotted
            lines.

    Returns:
        The page.
    """
    paths = [_folder_of(first), _folder_of(second)]
    names = [path.resolve().name for path in paths]
    if names[0] == names[1]:
        names = [f"{path.resolve().parent.name}/{names[0]}" for path in paths]
    if names[0] == names[1]:
        names[1] += " again"
    view = compared([*map(read_view, paths)], [*map(read_summary, paths)], names)
    return Page(lambda: view)


def _folder_of(results: Results | Location) -> Path:
    """Return the folder, once it is known to hold results."""
    return results.path if isinstance(results, Results) else open_results(results).path
