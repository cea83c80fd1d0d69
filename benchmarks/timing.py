import time
from collections.abc import Callable
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
