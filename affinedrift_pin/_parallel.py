"""Run independent tasks, on local processes or any executor. One that fails does not lose the others."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from ._errors import AffineDriftError
from ._notices import collected_warnings
from ._progress import progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Workers = Executor | int | None

# Starting worker processes takes about a second, so less work than this is done in place.
_WORTH_A_POOL = 3.0
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Failure:
    cause: str


def run_all(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], executor: Workers, label: str
) -> list[Outcome | Failure]:
    """Outcomes in the order of the tasks. `executor` may be a number of local processes."""
    if not (executor is None or hasattr(executor, "submit") or (isinstance(executor, int) and executor > 0)):
        raise AffineDriftError("executor must be a concurrent.futures executor or a number of processes.")
    done = dict(progress(_completed(work, dict(enumerate(tasks)), executor), label, len(tasks)))
    return [done[index] for index in range(len(tasks))]


def _guarded(work: Callable[[Task], Outcome], task: Task) -> Outcome | Failure:
    try:
        return work(task)
    except AffineDriftError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


def _in_place(work: Callable[[Task], Outcome], task: Task) -> Outcome | Failure:
    # A worker's warnings never reach the caller, so results carry what matters and these are dropped too.
    with collected_warnings():
        return _guarded(work, task)


def _completed(
    work: Callable[[Task], Outcome], pending: dict[int, Task], executor: Workers
) -> Iterator[tuple[int, Outcome | Failure]]:
    if executor is not None and not isinstance(executor, int):
        yield from _submitted(work, pending, executor)
        yield from ((index, Failure("its worker process died")) for index in pending)
        return
    import loky

    processes = executor or (1 if multiprocessing.parent_process() else loky.cpu_count())
    # The matrices are small, so threads only slow them, and one thread gives a worker's digits.
    with threadpool_limits(1):
        while pending and (processes == 1 or executor is None):
            started, index = time.monotonic(), next(iter(pending))
            yield index, _in_place(work, pending.pop(index))
            if processes > 1 and len(pending) > 1 and (time.monotonic() - started) * len(pending) > _WORTH_A_POOL:
                break
    if pending:
        # Unlike the standard pool, loky needs no __main__ guard in users' scripts and takes lambdas.
        yield from _submitted(work, pending, loky.get_reusable_executor(processes, env=_ONE_THREAD))
    for index, task in pending.items():
        # A crash breaks the whole pool. Alone, each task that was left can take only itself down.
        alone = dict(_submitted(work, {index: task}, loky.get_reusable_executor(1, env=_ONE_THREAD)))
        yield index, alone.get(index, Failure("its worker process died"))


def _submitted(
    work: Callable[[Task], Outcome], pending: dict[int, Task], executor: Executor
) -> Iterator[tuple[int, Outcome | Failure]]:
    """Yield outcomes as they come and remove their tasks from `pending`; a broken pool leaves the rest."""
    futures = {executor.submit(_guarded, work, task): index for index, task in pending.items()}
    try:
        for future in as_completed(futures):
            error = future.exception()
            if not isinstance(error, BrokenExecutor):
                del pending[futures[future]]
                yield (
                    futures[future],
                    Failure(f"{type(error).__name__}: {error}") if error else future.result(),
                )
    finally:
        for future in futures:
            future.cancel()
