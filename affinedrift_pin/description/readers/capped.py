"""Run a function in a child process, under caps on its memory and time.

A few lines of xacro or MJCF can expand without end, or crash the library that expands them. The
caps turn that into a refusal. They are no sandbox: the child can do all that its parent can.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from ...core.errors import AffineDriftError, FileError

Outcome = TypeVar("Outcome")

MOST_GIGABYTES = 2
#: Seconds of processor time, which does not run while the machine is busy with other work. Real
#: robots need under two.
MOST_SECONDS = 5
_LONGEST_WAIT = 120  # s on the clock, for a child that is stuck without working, as on a pipe
_OUT_OF_TIME = -signal.SIGPROF  # the exit status of a child whose timer ran out
# One thread is enough, and each would take memory from the cap.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_capped(function: Callable[..., Outcome], *arguments: object) -> Outcome:
    """Return `function(*arguments)`, which expands a model's file, from a capped child process.

    The function, its arguments and its result are pickled. Its module should be quick to import.
    """
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps((function, arguments)))
        status = _run_child(exchange)
        if status != 0:
            raise _over_the_limit(status)
        outcome = pickle.loads(exchange.read_bytes())
    if isinstance(outcome, AffineDriftError):
        raise outcome
    return cast(Outcome, outcome)


def allow_seconds(seconds: float) -> None:
    """Make the child process, which calls this, end after this much more processor time."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _run_child(exchange: Path) -> int:
    """Run this module on the call that is pickled in `exchange`, and return the exit status."""
    import_path = os.pathsep.join(filter(None, sys.path))
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(exchange)],
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": import_path},
            # A namesake in the user's working folder must never be taken for an included file.
            cwd=exchange.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LONGEST_WAIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return _OUT_OF_TIME
    return child.returncode


def _over_the_limit(status: int) -> FileError:
    if status == _OUT_OF_TIME:
        trouble = "takes too long"
    else:
        trouble = f"needs over {MOST_GIGABYTES} GB, or crashes"
    return FileError(
        f"expanding this file {trouble}, so it is over the limit. Look for a file or a macro that "
        "includes itself, for repetitions inside repetitions, and for a huge number."
    )


def _serve(exchange: Path) -> None:
    """As the child, make the call in `exchange`, and put its result or refusal in its place."""
    _lower_limit(resource.RLIMIT_DATA, MOST_GIGABYTES << 30)
    _lower_limit(resource.RLIMIT_CORE, 0)
    function, arguments = pickle.loads(exchange.read_bytes())
    allow_seconds(MOST_SECONDS)
    try:
        outcome = function(*arguments)
    except AffineDriftError as refusal:
        outcome = refusal
    exchange.write_bytes(pickle.dumps(outcome))


def _lower_limit(kind: int, most: int) -> None:
    """Set a soft limit on a resource, which may not be above the hard one."""
    _, hard = resource.getrlimit(kind)
    soft = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (soft, hard))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
