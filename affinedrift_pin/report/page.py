"""One offline HTML file, which holds the view's data and every script and style that it needs."""

import html
import importlib.util
import re
from collections.abc import Sequence
from pathlib import Path

from .cautions import cautions_of
from .plots.panels import with_folds
from .presentation import QUESTIONS
from .view import PageData, StudyView, View
from .wording import in_plain_words

_ASSETS = Path(__file__).with_name("assets")
_PLOT_SCRIPTS = (
    "data.js",
    "units.js",
    "tables.js",
    "flow.js",
    "header.js",
    "answers.js",
    "saving.js",
    "landmarks.js",
    "plots.js",
    "panels.js",
)
_REPORT_SCRIPTS = (
    *_PLOT_SCRIPTS,
    "shapes.js",
    "arrows.js",
    "scene.js",
    "mp4.js",
    "video.js",
    "stage.js",
    "report.js",
)
_STUDY_SCRIPTS = (*_PLOT_SCRIPTS, "study.js")
_SLOT = re.compile(r"\{\{(\w+)\}\}")
# A "<" that would end a script element, or start a comment in it.
_BREAKS_SCRIPT = re.compile(r"<(?=/script|!--)", re.IGNORECASE)


def as_shown(view: View) -> View:
    """Return a stored view as a reader sees it, with its warnings placed and in plain words."""
    placed = view.updated(cautions=cautions_of(view))
    return in_plain_words(with_folds(placed))


def page_bytes(view: View, study: str = "") -> bytes:
    """Return the contents of report.html. `study` is the address of a trial's study."""
    return _report_html(view.updated(study=study)).encode(errors="backslashreplace")


def study_page_bytes(view: StudyView) -> bytes:
    """Return the contents of study.html."""
    page = _html(view.title, view, _STUDY_SCRIPTS)
    return page.encode(errors="backslashreplace")


def inline_html(view: View) -> str:
    """Return the report for a notebook, in a frame that keeps its styles and keys to itself."""
    page = html.escape(_report_html(view))
    style = "width:100%;height:860px;border:0"
    return f'<iframe srcdoc="{page}" style="{style}" title="Report"></iframe>'


def _report_html(view: View) -> str:
    data = as_shown(view).updated(questions=QUESTIONS)
    meshcat = _installed_script("meshcat", "viewer/dist/main.min.js")
    return _html(view.title, data, _REPORT_SCRIPTS, _asset("stage.html"), meshcat)


def _html(
    title: str, data: PageData, scripts: Sequence[str], stage: str = "", meshcat: str = ""
) -> str:
    """Fill the slots of page.html. `scripts` are names of the page's own files."""
    pieces = {
        "title": html.escape(title),
        "style": _asset("page.css"),
        "stage": stage,
        # Without a "<", no name in the data can end its script element or start a tag.
        "data": data.as_json().replace("<", "\\u003c"),
        "meshcat": meshcat,
        "plotly": _installed_script("plotly", "package_data/plotly.min.js"),
        "script": "\n".join(map(_asset, scripts)),
    }
    return _SLOT.sub(lambda slot: pieces[slot[1]], _asset("page.html"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _installed_script(package: str, path: str) -> str:
    """Return a package's script, made safe to inline, without importing the package."""
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    source = (Path(spec.origin).parent / path).read_text(encoding="utf-8")
    return _BREAKS_SCRIPT.sub(r"\\x3C", source)
