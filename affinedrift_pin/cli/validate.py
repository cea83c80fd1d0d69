"""Compare a model with the independent formulations."""

import argparse
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..core.errors import AffineDriftError
from ..core.files import user_path
from .common import add_model_options, load_plant

_MOST_BYTES = 100_000_000  # far above any result, so that a mistyped --out is not read into memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add(
        "motion",
        nargs="?",
        type=user_path,
        metavar="MOTION",
        help="compare at its states, not at random ones",
    )
    add(
        "--out",
        type=user_path,
        default=Path("validation.json"),
        metavar="FILE",
        help="default: %(default)s",
    )
    add(
        "--states",
        type=int,
        default=12,
        metavar="N",
        help="how many states to compare (default: %(default)s)",
    )
    add(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="of the random states (default: %(default)s)",
    )
    add(
        "--equations",
        action="store_true",
        help="also print Lagrange's equations (up to three joints)",
    )


def run(arguments: argparse.Namespace) -> int:
    """Return 0 if the formulations agree with the plant, and 1 if they do not."""
    from ..measurement.motion_files import read_table
    from ..recordings.options import ReadOptions
    from ..results.folder import write_whole
    from ..validation.comparison import validate
    from ..validation.result import KIND

    out: Path = arguments.out
    _check_destination(out, KIND)
    plant = load_plant(arguments)
    motion = None
    if arguments.motion is not None:
        motion = read_table(arguments.motion, plant, ReadOptions())
        plant = motion.plant  # the locked joints now stand where the log has them
    result = validate(plant, motion, states=arguments.states, seed=arguments.seed)
    if arguments.equations:
        try:
            print(result.equations(), end="\n\n")
        except AffineDriftError as error:  # the verdict stands without them
            print(error, file=sys.stderr)
    print(result)
    write_whole(out, f"{result.to_json()}\n".encode())
    print(f"Wrote {out}")
    return 0 if result.passed else 1


def _check_destination(path: Path, kind: str) -> None:
    """Refuse to replace any file but an earlier result of this command."""
    if not os.path.lexists(path):
        return
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        plausible = path.is_file() and path.stat().st_size < _MOST_BYTES
        if plausible and json.loads(path.read_bytes()).get("kind") == kind:
            return
    raise AffineDriftError(
        f"{path}: this exists and is not an earlier validation. Name another file with --out."
    )
