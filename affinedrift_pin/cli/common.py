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
_MOST_WARNINGS = 12


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a bundled name, a URDF, xacro, MJCF or .osim file, or a plant file",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    for name in ("gravity", "xacro_arg", "lock"):
        add_flag(parser, every_option()[name])


def model_keys(arguments: argparse.Namespace) -> dict[str, object]:
    options = Options(
        arguments.gravity,
        xacro_arg=dict(arguments.xacro_arg or ()),
        lock=tuple(arguments.lock or ()),
    )
    return options.model_keys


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
    from ..plant.loading import load

    return load(arguments.model, **model_keys(arguments))


def print_warnings(notices: list[Notice]) -> None:
    for item in sorted(notices, key=lambda item: not item.is_severe)[:_MOST_WARNINGS]:
        label = "severe warning" if item.is_severe else "warning"
        print(f"{label}: {item.message}", file=sys.stderr)
    if (more := len(notices) - _MOST_WARNINGS) > 0:
        print(
            f"warning: and {more} more; summary.json and 'affinedrift check' list them.",
            file=sys.stderr,
        )


def print_results(results: "Results") -> None:
    from ..results.summary import read_summary

    summary = read_summary(results.path)
    motion = summary.motion
    kind = "simulated samples" if motion.simulated else "samples"
    print(
        f"{summary.plant.name}: {motion.samples} {kind} from {motion.start:.4g} to "
        f"{motion.end:.4g} s"
    )
    for line in summary.headlines:
        print(f"  {line.figure:>10}  {line.label}" + (f". {line.caution}" if line.caution else ""))
    for title, text in summary.notes.items():
        print(textwrap.fill(f"{title}: {text}", 110, subsequent_indent="  "))
    print(f"Wrote {len(results.tables)} tables, summary.json and {results.path / 'report.html'}")


def open_page(page: Path, arguments: argparse.Namespace) -> None:
    # Without a screen, Python would start a text browser in this terminal and wait for it.
    has_screen = sys.platform != "linux" or any(
        key in os.environ for key in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    )
    if not arguments.no_open and has_screen:
        webbrowser.open(page.resolve().as_uri())
