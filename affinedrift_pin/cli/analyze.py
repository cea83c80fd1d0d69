"""Decompose a motion or a capture, and write its tables, summary and report."""

import argparse

from ..core.files import user_path
from ..core.notices import collected_warnings
from ..recordings.limits import check_motion_size
from .analysis_options import add_options, chosen_executor, keywords
from .common import add_output, load_plant, open_page, print_results

_MOTION_HELP = (
    "a table (.csv, .tsv, .mot, .sto, .parquet, .xlsx), a ROS bag or a capture (.c3d, .trc)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("motion", metavar="MOTION", help=_MOTION_HELP)
    add_output(parser, "out")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    # Both files get a first look before the rest of the package loads, so a refusal comes at once.
    check_motion_size(user_path(arguments.motion))
    with collected_warnings():  # the analysis repeats the model's warnings with its own
        plant = load_plant(arguments)
    from ..study.analysis import analyze

    with chosen_executor(arguments) as executor:
        results = analyze(
            plant, arguments.motion, arguments.out, executor=executor, **keywords(arguments)
        )
    print_results(results)
    open_page(results.path / "report.html", arguments)
    return 0
