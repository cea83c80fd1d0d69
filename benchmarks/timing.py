import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
GAIT = SHARED / "reference/gait"


def best_times(*runs: Callable[[], object], repeats: int = 7) -> list[float]:
    """The least wall time (s) of each. They take turns, so that a busy moment hurts them alike."""
    best = [float("inf")] * len(runs)
    for _ in range(repeats):
        for index, run in enumerate(runs):
            started = time.perf_counter()
            run()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def show(work: str, result: str) -> None:
    print(f"{work:<66} {result}", flush=True)


def _times(ours: float, theirs: float, count: int) -> str:
    return f"{1e6 * ours / count:9.1f} µs against {1e6 * theirs / count:9.1f} µs"


def compare(work: str, ours: float, theirs: float, count: int) -> None:
    show(work, f"{_times(ours, theirs, count)}: {theirs / ours:6.2f} times as fast")


def cost(work: str, ours: float, theirs: float, count: int) -> None:
    show(work, f"{_times(ours, theirs, count)}: {ours / theirs:6.2f} times its cost")


def command(work: str, *arguments: object) -> None:
    """Show the wall time and the peak memory of one `affinedrift` command."""
    # A fresh process reports the peak: a child of this one would inherit this one's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    peak = subprocess.check_output(
        [
            sys.executable,
            "-c",
            measure,
            sys.executable,
            "-m",
            "affinedrift_pin",
            *map(str, arguments),
        ]
    )
    megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    show(work, f"{time.perf_counter() - started:.2f} s, {megabytes:.0f} MB")
