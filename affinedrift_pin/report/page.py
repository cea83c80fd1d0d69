"""One offline HTML file: the page's own files, Meshcat's and Plotly's scripts, and the view's data."""

import html
import importlib.util
import re
from collections.abc import Sequence
from pathlib import Path

from .plots.panels import with_folds
from .presentation import QUESTIONS
from .view import PageData, StudyView, View
from .wording import in_plain_words

_ASSETS = Path(__file__).with_name("assets")
_PLOT_SCRIPTS = ("data.js", "units.js", "header.js", "answers.js", "saving.js", "plots.js")
_REPORT_SCRIPTS = (
    *_PLOT_SCRIPTS,
    "shapes.js",
    "arrows.js",
    "scene.js",
    "video.js",
    "stage.js",
    "report.js",
)


def _installed(package: str, path: str) -> str:
    """A script from an installed package, without importing the package."""
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    return (Path(spec.origin).parent / path).read_text(encoding="utf-8")


def _script(source: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3C", source, flags=re.I)


def as_shown(view: View) -> View:
    panels = [
        x.updated(is_shaded=x.question not in ("motion", "trust") and x.key != "speed")
        for x in view.panels
    ]
    return in_plain_words(with_folds(view.updated(panels=panels)))


def page_html(view: View) -> str:
    meshcat = _script(_installed("meshcat", "viewer/dist/main.min.js"))
    return _filled(
        view.title,
        as_shown(view).updated(questions=QUESTIONS),
        "report.html",
        _REPORT_SCRIPTS,
        meshcat,
    )


def study_page_bytes(view: StudyView) -> bytes:
    return _filled(view.title, view, "study.html", (*_PLOT_SCRIPTS, "study.js")).encode(
        errors="backslashreplace"
    )


def _own(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _filled(
    title: str, data: PageData, body: str, scripts: Sequence[str], meshcat: str = ""
) -> str:
    pieces = {
        "title": html.escape(title),
        "style": _own("page.css"),
        "body": _own(body),
        # Without a "<", no name in the data can end its script element or start a tag.
        "data": data.as_json().replace("<", "\\u003c"),
        "meshcat": meshcat,
        "plotly": _script(_installed("plotly", "package_data/plotly.min.js")),
        "script": "\n".join(map(_own, scripts)),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: pieces[slot[1]], _own("page.html"))


def inline_html(view: View) -> str:
    """For a notebook. The frame keeps the page's styles and keys apart from the notebook's."""
    page = html.escape(page_html(view))
    return (
        f'<iframe srcdoc="{page}" style="width:100%;height:860px;border:0" title="Report"></iframe>'
    )


def page_bytes(view: View) -> bytes:
    return page_html(view).encode(errors="backslashreplace")
