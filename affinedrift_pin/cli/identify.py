"""Fit a model's inertias, friction and offsets to logs with measured torques."""

import argparse
from typing import get_args

from ..core.choices import Fitted
from ..core.files import user_path
from ..recordings.options import TABLE_CHOICES
from ..study.options import checked_options, every_option
from .analysis_options import add_flag
from .common import add_model_options, add_output, load_plant, open_page

_READING = (*TABLE_CHOICES, "start", "end", "lowpass")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("motions", nargs="+", metavar="MOTION", help="logs with positions and torques")
    add(
        "--held-out",
        action="append",
        default=[],
        metavar="MOTION",
        help="a log to judge the fit on (repeatable)",
    )
    add("--fit", action="extend", nargs="+", choices=get_args(Fitted), help="fit only these")
    add(
        "--payload-on",
        metavar="LINK",
        help="where a payload sits (default: the end that suits the data best)",
    )
    add_output(parser, "identified")
    add_model_options(parser)
    for name in _READING:
        add_flag(parser, every_option()[name])


def run(arguments: argparse.Namespace) -> int:
    from ..study.identifying import write_identification

    options = {name: getattr(arguments, name) for name in _READING}
    reading = checked_options(options).reading
    plant = load_plant(arguments)
    files = [user_path(name) for name in arguments.motions]
    held_out = [user_path(name) for name in arguments.held_out]
    out = user_path(arguments.out)
    identification, summary = write_identification(
        plant, files, held_out, reading, arguments.fit, arguments.payload_on, out
    )
    print(identification)
    print(f"Wrote {out / 'identified.toml'} and {out / 'report.html'}")
    if summary.not_in_urdf:
        lacking = ", ".join(summary.not_in_urdf)
        print(f"identified.urdf is the same model without what a URDF cannot hold: {lacking}.")
    open_page(out / "report.html", arguments)
    return 0
