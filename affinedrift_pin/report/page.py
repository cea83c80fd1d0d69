"""One offline HTML file: the page's own files, Meshcat's and Plotly's scripts, and the view's data."""

import html
import importlib.util
import re
from pathlib import Path

from .view import View

_ASSETS = Path(__file__).with_name("assets")
_OWN_SCRIPTS = ("data.js", "scene.js", "answers.js", "plots.js", "main.js")


def _installed(package: str, path: str) -> str:
    """A script from an installed package, without importing the package."""
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    return (Path(spec.origin).parent / path).read_text(encoding="utf-8")


def _script(source: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3C", source, flags=re.I)


def page_html(view: View) -> str:
    pieces = {
        "title": html.escape(view.title),
        "style": (_ASSETS / "page.css").read_text(encoding="utf-8"),
        # Without a "<", no name in the data can end its script element or start a tag.
        "data": view.as_json().replace("<", "\\u003c"),
        "meshcat": _script(_installed("meshcat", "viewer/dist/main.min.js")),
        "plotly": _script(_installed("plotly", "package_data/plotly.min.js")),
        "script": "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _OWN_SCRIPTS),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: pieces[slot[1]], (_ASSETS / "page.html").read_text(encoding="utf-8"))


def inline_html(view: View) -> str:
    """For a notebook. The frame keeps the page's styles and keys apart from the notebook's."""
    page = html.escape(page_html(view))
    return f'<iframe srcdoc="{page}" style="width:100%;height:860px;border:0" title="Report"></iframe>'


def page_bytes(view: View) -> bytes:
    return page_html(view).encode(errors="backslashreplace")
