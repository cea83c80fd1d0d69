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

    plot_options = {}
    if arguments.image_format:
        plot_options["image_format"] = arguments.image_format
    if arguments.speed_unit:
        plot_options["speed_unit"] = arguments.speed_unit
    if plot_options and not arguments.plots:
        raise no_effect(plot_options, "that is for the plots which --plots saves")

    folder = arguments.results
    if folder.name == REPORT:  # the page was named in place of its folder
        folder = folder.parent
    results = open_results(folder)
    is_comparison = arguments.other is not None
    shown = compare(results, arguments.other) if is_comparison else results
    if arguments.plots:
        saved = shown.save_plots(arguments.plots, **plot_options)
        print(f"Saved {len(saved)} plots in {arguments.plots}")

    default_page = Path("comparison.html") if is_comparison else results.path / REPORT
    page = arguments.out or default_page
    # A folder's own report is written only if it is missing.
    if arguments.out or is_comparison or not page.exists():
        shown.save(page)
    print(f"The report is {page}")
    if not arguments.plots:
        open_page(page, arguments)
    return 0
