"""Arguments and messages that several commands share."""

import argparse
import os
import sys
import textwrap
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.notices import Notice
from ..study.options import Options, every_option
from .analysis_options import add_flag

if TYPE_CHECKING:
    from ..plant.plant import Plant
    from ..report.results import Results

_MOST_WARNINGS = 12  # more would push the results off the screen
_NOTE_WIDTH = 110  # columns


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a bundled name, a URDF, xacro, MJCF or .osim file, or a plant file",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `load_plant` reads."""
    for name in ("gravity", "xacro_arg", "lock", "leave_out", "muscles"):
        add_flag(parser, every_option()[name])


def add_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path(default), metavar="DIR", help=f"default: {default}"
    )
    add_no_open(parser)


def add_no_open(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-open", action="store_true", help="do not open the report in a browser"
    )


def load_plant(arguments: argparse.Namespace) -> "Plant":
    """Load the model, as its flags change it."""
    from ..plant.loading import load

    options = Options(
        gravity=arguments.gravity,
        xacro_arg=dict(arguments.xacro_arg or ()),
        lock=tuple(arguments.lock or ()),
        leave_out=tuple(arguments.leave_out or ()),
        muscles=bool(arguments.muscles),
    )
    return load(arguments.model, **options.model_keys)


def print_warnings(notices: list[Notice]) -> None:
    """Print the first few warnings, the severe ones before the others."""
    severe_first = sorted(notices, key=lambda item: not item.is_severe)
    for item in severe_first[:_MOST_WARNINGS]:
        label = "severe warning" if item.is_severe else "warning"
        print(f"{label}: {item.message}", file=sys.stderr)
    more = len(notices) - _MOST_WARNINGS
    if more > 0:
        message = f"warning: and {more} more; summary.json and 'affinedrift check' list them."
        print(message, file=sys.stderr)


def print_results(results: "Results") -> None:
    """Print the headlines and the notes of an analysis, and what it wrote."""
    from ..results.summary import read_summary

    summary = read_summary(results.path)
    motion = summary.motion
    kind = "simulated samples" if motion.simulated else "samples"
    span = f"from {motion.start:.4g} to {motion.end:.4g} s"
    print(f"{summary.plant.name}: {motion.samples} {kind} {span}")
    for headline in summary.headlines:
        caution = f". {headline.caution}" if headline.caution else ""
        remark = f" ({headline.remark})" if headline.remark else ""
        print(f"  {headline.figure:>10}  {headline.label}{remark}{caution}")
    for title, text in summary.notes.items():
        print(textwrap.fill(f"{title}: {text}", _NOTE_WIDTH, subsequent_indent="  "))
    print(f"Wrote {len(results.tables)} tables, summary.json and {results.path / 'report.html'}")


def open_page(page: Path, arguments: argparse.Namespace) -> None:
    """Open a page in a browser, unless the user said not to or there is no screen."""
    # Without a screen, Python would start a text browser in this terminal and wait for it.
    has_display = any(key in os.environ for key in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    has_screen = sys.platform != "linux" or has_display
    if has_screen and not arguments.no_open:
        webbrowser.open(page.resolve().as_uri())
