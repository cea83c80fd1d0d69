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
from typing import Any, TypeVar, cast

from ...core.errors import AffineDriftError, FileError

Outcome = TypeVar("Outcome")

MOST_GIGABYTES = 2
#: Seconds of processor time, which does not run while the machine is busy with other work. Real
#: robots need under two.
MOST_SECONDS = 5
_LONGEST_WAIT = 120  # s on the clock, for a child that is stuck without working, as on a pipe
# One thread is enough, and each would take memory from the cap.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_capped(function: Callable[..., Outcome], *arguments: object) -> Outcome:
    """`function(*arguments)`, which expands a model's file. Its module should be quick to import."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps((function, arguments)))
        try:
            status = subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(exchange)],
                env=os.environ
                | _ONE_THREAD
                | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                # so that a namesake in the user's working folder is never taken for an included
                # file
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_LONGEST_WAIT,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            status = -signal.SIGPROF
        outcome = pickle.loads(exchange.read_bytes()) if status == 0 else None
    if isinstance(outcome, AffineDriftError):
        raise outcome
    if status != 0:
        end = (
            "takes too long"
            if status == -signal.SIGPROF
            else f"needs over {MOST_GIGABYTES} GB, or crashes"
        )
        raise FileError(
            f"expanding this file {end}, so it is over the limit. Look for a file or a macro that "
            "includes itself, for repetitions inside repetitions, and for a huge number."
        )
    return cast(Outcome, outcome)


def allow_seconds(seconds: float) -> None:
    """In the child: it ends after this much more processor time."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _serve(exchange: Path) -> None:
    for kind, most in ((resource.RLIMIT_DATA, MOST_GIGABYTES << 30), (resource.RLIMIT_CORE, 0)):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(
            kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard)
        )
    function, arguments = pickle.loads(exchange.read_bytes())
    allow_seconds(MOST_SECONDS)
    try:
        outcome: Any = function(*arguments)
    except AffineDriftError as refusal:
        outcome = refusal
    exchange.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
