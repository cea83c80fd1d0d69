"""Reopen a results folder, compare two, or save their plots. Nothing is recomputed."""

import argparse
from pathlib import Path

from ..core.errors import no_effect
from ..core.files import user_path
from .common import add_no_open, open_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", type=user_path, metavar="DIR", help="a folder that 'analyze' wrote"
    )
    parser.add_argument(
        "other", nargs="?", type=user_path, metavar="OTHER", help="a second one, to show beside it"
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="FILE",
        help="write the page here (default for two: comparison.html)",
    )
    parser.add_argument(
        "--plots", type=user_path, metavar="DIR", help="save the plots in this folder"
    )
    parser.add_argument("--image-format", choices=("svg", "png"), help="default: svg")
    parser.add_argument(
        "--speed-unit", choices=("m/s", "mph", "km/h"), help="in saved plots (default: m/s)"
    )
    add_no_open(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..report.results import REPORT, compare, open_results

    given = {
        name: value
        for name in ("image_format", "speed_unit")
        if (value := getattr(arguments, name))
    }
    if given and not arguments.plots:
        raise no_effect(given, "that is for the plots which --plots saves")
    results = open_results(
        arguments.results.parent if arguments.results.name == REPORT else arguments.results
    )
    shown = results if arguments.other is None else compare(results, arguments.other)
    if arguments.plots:
        saved = shown.save_plots(arguments.plots, **given)
        print(f"Saved {len(saved)} plots in {arguments.plots}")
    page = arguments.out or (results.path / REPORT if shown is results else Path("comparison.html"))
    if arguments.out or shown is not results or not page.exists():
        shown.save(page)
    print(f"The report is {page}")
    if not arguments.plots:
        open_page(page, arguments)
    return 0
