"""The `affinedrift` command. Each command imports its heavy packages only when it runs."""

import argparse
import gc
import os
import re
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from ..core.errors import AffineDriftError
from ..core.notices import collected_warnings
from ..core.version import __version__
from . import analyze, batch, check, demo, identify, validate, view
from .common import add_model, print_warnings

_COMMANDS = {
    "demo": demo,
    "check": check,
    "analyze": analyze,
    "identify": identify,
    "validate": validate,
    "batch": batch,
    "view": view,
}
_WITHOUT_MODEL = ("demo", "view")
# Values that start with a minus and are no flags: -1e-3, a direction -1,0,0 or an axis -y.
_NEGATIVE_VALUE = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(,.*)?$|-[xyzXYZ]$")
# Exit statuses. A shell gives the last two to a program that SIGINT or SIGPIPE ended.
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    """A parser that takes more negative values, and refuses in one line."""

    def __init__(self, **settings: object) -> None:
        # Abbreviated flags would stop working as soon as a later release added a similar one.
        super().__init__(allow_abbrev=False, **settings)  # type: ignore[arg-type]
        self._negative_number_matcher = _NEGATIVE_VALUE

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"error: {message}. See '{self.prog} --help'.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="affinedrift",
        description="Split a motion into the mechanism's own drift and each input's increment.",
    )
    parser.add_argument("--version", action="version", version=f"affinedrift {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if name not in _WITHOUT_MODEL:
            add_model(command)
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, which is the process's own unless `argv` is given.

    Returns:
        The exit status: 0, 1 if a validation disagreed or part of a batch failed, 2 for bad input.
    """
    # A terminal that cannot show a unit such as m/s² must not end the run.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    # The matrices are small: more threads only get in each other's way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv is None and threading.current_thread() is threading.main_thread():
        # A job that is terminated cleans up as it does after Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Arrays are freed by their counts, so searching for cycles as often as usual only costs.
        gc.set_threshold(100_000)
    try:
        with collected_warnings() as warnings:
            status: int = _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except AffineDriftError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:  # as under `| head`; Python would otherwise fail again while it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        print("Interrupted. Earlier results are as they were.", file=sys.stderr)
        return INTERRUPTED
    print_warnings(warnings)
    return status
