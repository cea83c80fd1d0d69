"""Run independent tasks, on local processes or any executor, and show their progress.

A task that fails does not lose the others.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

from .errors import AffineDriftError
from .notices import collected_warnings

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Workers = Executor | int | None

# Starting worker processes takes over a second, so less work than this (s) is done in place.
_WORTH_A_POOL = 2.0
_WAIT_FOR_WORKERS = 10  # s: long enough for a local cluster's first worker to start
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Failure:
    cause: str


def run_all(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], executor: Workers, label: str
) -> list[Outcome | Failure]:
    """Outcomes in the order of the tasks. `executor` may be a number of local processes."""
    if not (
        executor is None
        or hasattr(executor, "submit")
        or (isinstance(executor, int) and executor > 0)
    ):
        raise AffineDriftError(
            "executor must be a concurrent.futures executor or a number of processes."
        )
    if hasattr(executor, "get_executor"):
        executor = _dask_executor(executor)
    done = dict(progress(_completed(work, dict(enumerate(tasks)), executor), label, len(tasks)))
    return [done[index] for index in range(len(tasks))]


def _dask_executor(client: Any) -> Executor:
    """A Dask client looks like an executor, but its futures are of another kind."""
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
    except TimeoutError:
        raise AffineDriftError(
            f"The Dask scheduler at {client.scheduler.address} has had no workers for "
            f"{_WAIT_FOR_WORKERS} s. Start one with 'dask worker', or run without Dask."
        ) from None
    return cast(Executor, client.get_executor(pure=False))


def _follow_parent(parent: int) -> None:
    """In a worker: end when the parent does.

    A parent that is killed cannot tell its workers to stop.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _on_local_processes(
    work: Callable[[Task], Outcome], pending: dict[int, Task], processes: int, helps: bool = False
) -> Iterator[tuple[int, Outcome | Failure]]:
    """With `helps`, this process works too, so no time is lost while the others start."""
    # unlike the standard pool, it needs no __main__ guard in users' scripts, and takes lambdas
    import loky

    pool = loky.get_reusable_executor(
        processes, env=_ONE_THREAD, initializer=_follow_parent, initargs=(os.getpid(),)
    )
    try:
        # Killing the pool fails on a cancelled future.
        yield from (
            _shared(work, pending, pool, processes)
            if helps
            else _submitted(work, pending, pool, cancels=False)
        )
    except (KeyboardInterrupt, GeneratorExit):
        pool.shutdown(kill_workers=True)
        raise


def guarded(work: Callable[[Task], Outcome], task: Task) -> Outcome | Failure:
    try:
        # A worker's warnings cannot reach the caller, so its results have to carry those that
        # matter.
        with collected_warnings():
            return work(task)
    except AffineDriftError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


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
            started = time.monotonic()
            index = next(iter(pending))
            yield index, guarded(work, pending.pop(index))
            if (
                processes > 1
                and len(pending) > 1
                and (time.monotonic() - started) * len(pending) > _WORTH_A_POOL
            ):
                break
    if pending:
        yield from _on_local_processes(
            work, pending, executor or processes - 1, helps=executor is None
        )
    for index, task in pending.items():
        # A crash breaks the whole pool. Alone, each task that was left can take only itself down.
        alone = dict(_on_local_processes(work, {index: task}, 1))
        yield index, alone.get(index, Failure("its worker process died"))


def _submitted(
    work: Callable[[Task], Outcome],
    pending: dict[int, Task],
    executor: Executor,
    cancels: bool = True,
) -> Iterator[tuple[int, Outcome | Failure]]:
    """Yield outcomes as they come and remove their tasks from `pending`; a broken pool leaves the
    rest.
    """
    futures = {executor.submit(guarded, work, task): index for index, task in pending.items()}
    try:
        for future in as_completed(futures):
            yield from _settled(future, futures[future], pending)
    finally:
        for future in futures if cancels else ():
            future.cancel()


def _shared(
    work: Callable[[Task], Outcome], pending: dict[int, Task], pool: Executor, processes: int
) -> Iterator[tuple[int, Outcome | Failure]]:
    """Like `_submitted`, but every task that the pool has no room for is done in place."""
    waiting = deque(pending)
    futures: dict[Future[Outcome | Failure], int] = {}
    with threadpool_limits(1), suppress(BrokenExecutor):
        while waiting:
            # Each worker has a second task in hand, since it gets no more while this process is
            # busy.
            while len(futures) < 2 * processes and len(waiting) > 1:
                index = waiting.popleft()
                futures[pool.submit(guarded, work, pending[index])] = index
            index = waiting.popleft()
            yield index, guarded(work, pending.pop(index))
            for future in [future for future in futures if future.done()]:
                yield from _settled(future, futures.pop(future), pending)
    for future in as_completed(futures):
        yield from _settled(future, futures[future], pending)


def _settled(
    future: Future[Outcome | Failure], index: int, pending: dict[int, Task]
) -> Iterator[tuple[int, Outcome | Failure]]:
    """A finished task's outcome. If its pool broke there is none, and the task stays pending."""
    error = future.exception()
    if not isinstance(error, BrokenExecutor):
        del pending[index]
        yield index, Failure(f"{type(error).__name__}: {error}") if error else future.result()


Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    if total < 2 or sys.stderr is None or multiprocessing.parent_process() is not None:
        yield from items
        return
    from tqdm import tqdm

    live = sys.stderr.isatty()
    layout = "{desc}: {percentage:3.0f}% ({elapsed}, {remaining} left)"
    yield from tqdm(
        items,
        label,
        total,
        leave=not live,
        delay=1.5,
        mininterval=0.1 if live else 3,
        bar_format=layout,
    )
