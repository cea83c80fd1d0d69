"""The flags that `analyze` and `batch` share. Each becomes a keyword of the same name."""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from .._errors import AffineDriftError, import_extra

_NOT_OPTIONS = (
    "command",
    "model",
    "motion",
    "motions",
    "manifest",
    "out",
    "no_open",
    "workers",
    "scheduler",
)


def _assignment(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name:
            return name, float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write NAME=NUMBER, not '{text}'")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--lowpass", type=float, metavar="HZ", help="the filter's cut-off (default: found from the data)")
    add("--allocation", choices=("min-norm", "strength", "bounded"), help="how redundant inputs share a load")
    add(
        "--frame",
        action="append",
        metavar="NAME",
        help="a frame to tabulate; the first leads the report (repeatable)",
    )
    add(
        "--joint",
        action="append",
        metavar="NAME",
        help="a joint whose wrench and power to tabulate (repeatable)",
    )
    add("--table-format", choices=("csv", "parquet"), help="default: csv")

    add = parser.add_argument_group("what if").add_argument
    add(
        "--ztcf-from",
        action="append",
        type=float,
        metavar="T",
        help="branch at this time (s), and show it first (repeatable)",
    )
    add("--branches", type=int, metavar="N", help="evenly spread branches to add (default: 10)")
    add(
        "--horizon",
        action="append",
        type=float,
        metavar="S",
        help="read outcomes this long after each branch (repeatable)",
    )
    add(
        "--arrival",
        action="store_const",
        const=True,
        help="read outcomes when the frame passes its final place",
    )
    add(
        "--off",
        action="append",
        metavar="NAME",
        help="remove only this input or group, 'controls' or 'gravity' (repeatable)",
    )
    add(
        "--scale",
        action="append",
        type=_assignment,
        metavar="NAME=FACTOR",
        help="scale it instead (repeatable)",
    )
    add("--delay", action="append", type=_assignment, metavar="NAME=S", help="delay it instead (repeatable)")
    add(
        "--increment",
        nargs=3,
        type=float,
        metavar=("X", "Y", "Z"),
        help="find the inputs that give the frame this increment (m/s²)",
    )
    add(
        "--reference",
        action="append",
        type=_assignment,
        metavar="NAME=VALUE",
        help="take attainable increments about this input (repeatable)",
    )
    add("--members", type=int, metavar="N", help="run an uncertainty ensemble of this size, such as 200")
    add("--seed", type=int, help="the ensemble's seed (default: 0)")

    add = parser.add_argument_group("marker captures").add_argument
    add("--length-unit", metavar="UNIT", help="m, cm, mm or in, in place of the file's")
    add("--subject", metavar="PREFIX", help="whose markers to use, where there are several people")

    add = parser.add_argument_group("golf").add_argument
    add("--body-mass", type=float, metavar="KG")
    add("--height", type=float, metavar="M", help="default: from the markers")
    add("--sex", choices=("male", "female"), help="which of de Leva's tables to use (default: male)")
    add("--club", metavar="driver|7-iron|FILE", help="default: driver")
    add("--shaft", choices=("rigid", "flexible"), help="default: rigid")
    add("--grip", choices=("weld", "compliant"), help="default: weld")
    add("--calibration", metavar="FILE", help="fitted.toml from an earlier swing of the same golfer and club")
    add("--marker-set", metavar="gears|plug-in-gait|FILE", help="default: from the labels")
    add("--head-markers", nargs="+", metavar="LABEL", help="the markers on the clubhead")
    add("--shaft-markers", nargs="+", metavar="LABEL", help="the markers on the shaft")
    add("--up", metavar="AXIS", help="such as z or -y")
    add("--target", metavar="AXIS|X,Y,Z", help="the direction of the target")
    add("--handedness", choices=("right", "left"))
    for event in ("address", "top", "impact"):
        add(f"--{event}", type=float, metavar="T", help="seconds (default: from the data)")

    add = parser.add_argument_group("parallel work").add_argument
    add("--workers", type=int, metavar="N", help="local processes (default: one per core, when it pays)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead")


def keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {key: value for key, value in vars(arguments).items() if key not in _NOT_OPTIONS and value is not None}
    return given | {key: dict(given[key]) for key in ("scale", "delay", "reference") if key in given}


@contextmanager
def chosen_executor(arguments: argparse.Namespace) -> Iterator[Executor | int | None]:
    if arguments.workers is not None and arguments.workers < 1:
        raise AffineDriftError("--workers must be 1 or more.")
    if arguments.scheduler is None:
        yield arguments.workers
        return
    try:
        client = import_extra("distributed", "dask").Client(arguments.scheduler, timeout=5, set_as_default=False)
    except AffineDriftError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise AffineDriftError(
            f"There is no Dask scheduler at {arguments.scheduler} ({error}). Start one, or leave --scheduler out."
        ) from None
    with client:
        yield client.get_executor(pure=False)
