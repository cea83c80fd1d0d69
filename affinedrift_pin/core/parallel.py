"""Run independent tasks, on local processes or any executor, and show their progress.

A task that fails does not lose the others.
"""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from threadpoolctl import threadpool_limits

from .errors import AffineDriftError
from .notices import collected_warnings

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Helpers:
    """Local processes that have been started ahead, so that even brief tasks are worth sharing."""

    count: int


#: An executor, a number of local processes, or None to use processes only where they pay.
Workers = Executor | Helpers | int | None

# Starting worker processes takes over a second, so less work than this (s) is done in place.
_WORTH_A_POOL = 2.0
# A report has about ten tasks at a time, and each helper takes 200 MB. More tasks get every core.
_MOST_HELPERS = 3
_MOST_HELPED_TASKS = 24
_WAIT_FOR_WORKERS = 10  # s: long enough for a local cluster's first worker to start
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Failure:
    """Stands in for the outcome of a task that raised an error or lost its process."""

    cause: str


_WORKER_DIED = Failure("its worker process died")


def run_all(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], executor: Workers, label: str
) -> list[Outcome | Failure]:
    """Do `work` on every task, and return the outcomes in the order of the tasks.

    `label` names the progress bar.
    """
    if isinstance(executor, Helpers) and len(tasks) > _MOST_HELPED_TASKS:
        executor = None
    is_count = isinstance(executor, Helpers) or (isinstance(executor, int) and executor > 0)
    if not (executor is None or is_count or hasattr(executor, "submit")):
        raise AffineDriftError(
            "executor must be a concurrent.futures executor or a number of processes."
        )
    if hasattr(executor, "get_executor"):
        executor = _dask_executor(executor)
    queue = _TaskQueue(work, dict(enumerate(tasks)))
    if executor is None or isinstance(executor, int | Helpers):
        finished = queue.run_locally(executor)
    else:
        finished = queue.run_on(executor)
    outcomes = dict(progress(finished, label, len(tasks)))
    return [outcomes.get(index, _WORKER_DIED) for index in range(len(tasks))]


def with_helpers(executor: Workers, module: str) -> Workers:
    """Start local processes now, to import a module while this one works, unless the user chose."""
    import loky

    count = min(loky.cpu_count() - 1, _MOST_HELPERS)
    if executor is not None or _is_worker() or not count:
        return executor
    with _local_pool(count) as pool:
        for _ in range(count):
            pool.submit(_import, module)
    return Helpers(count)


def _import(module: str) -> None:
    importlib.import_module(module)


def guarded(work: Callable[[Task], Outcome], task: Task) -> Outcome | Failure:
    """Do one task, and turn any error into a `Failure`.

    Warnings are dropped. A worker's could not reach the caller, so the outcome has to carry those
    that matter.
    """
    try:
        with collected_warnings():
            return work(task)
    except AffineDriftError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, and show a progress bar if that takes long. Workers show none."""
    if total < 2 or sys.stderr is None or _is_worker():
        yield from items
        return
    from tqdm import tqdm

    # A terminal redraws the bar in place, but a log file keeps every update.
    is_terminal = sys.stderr.isatty()
    yield from tqdm(
        items,
        label,
        total,
        leave=not is_terminal,
        delay=1.5,
        mininterval=0.1 if is_terminal else 3,
        bar_format="{desc}: {percentage:3.0f}% ({elapsed}, {remaining} left)",
    )


@dataclass
class _TaskQueue(Generic[Task, Outcome]):
    """The tasks that are still to be done, by index, and the ways to do them.

    Each way yields (index, outcome) as tasks finish, and removes those from `pending`. A pool that
    breaks leaves its unfinished tasks there.
    """

    work: Callable[[Task], Outcome]
    pending: dict[int, Task]

    def run_locally(
        self, processes: Helpers | int | None
    ) -> Iterator[tuple[int, Outcome | Failure]]:
        """Use this many processes or, with None, as many as are worth starting."""
        import loky

        if processes is None:
            spare = 0 if _is_worker() else loky.cpu_count() - 1
            yield from self._run_here(until_pool_pays=spare > 0)
            processes = Helpers(spare)
        elif processes == 1:
            yield from self._run_here(until_pool_pays=False)
        if self.pending and isinstance(processes, Helpers):
            with _local_pool(processes.count) as pool:
                yield from self._share_with(pool, processes.count)
        elif self.pending and isinstance(processes, int):
            with _local_pool(processes) as pool:
                yield from self.run_on(pool, cancels=False)
        # A crash breaks the whole pool. Alone, each task that was left can take only itself down.
        for index, task in self.pending.items():
            alone = _TaskQueue(self.work, {index: task})
            with _local_pool(1) as pool:
                outcomes = dict(alone.run_on(pool, cancels=False))
            yield index, outcomes.get(index, _WORKER_DIED)

    def run_on(
        self, executor: Executor, cancels: bool = True
    ) -> Iterator[tuple[int, Outcome | Failure]]:
        """Submit every task. With `cancels`, an interruption cancels those not yet started."""
        futures = {
            executor.submit(guarded, self.work, task): index for index, task in self.pending.items()
        }
        try:
            for future in as_completed(futures):
                yield from self._collect(future, futures[future])
        finally:
            if cancels:
                for future in futures:
                    future.cancel()

    def _run_here(self, until_pool_pays: bool) -> Iterator[tuple[int, Outcome | Failure]]:
        """Work in this process: to the end, or until the rest looks long enough for a pool."""
        # The matrices are small, so threads only slow them, and one thread gives a worker's digits.
        with threadpool_limits(1):
            for index in list(self.pending):
                started = time.monotonic()
                yield index, guarded(self.work, self.pending.pop(index))
                tasks_left = len(self.pending)
                seconds_left = (time.monotonic() - started) * tasks_left
                if until_pool_pays and tasks_left > 1 and seconds_left > _WORTH_A_POOL:
                    return

    def _share_with(
        self, pool: Executor, processes: int
    ) -> Iterator[tuple[int, Outcome | Failure]]:
        """Work alongside the pool, so that no time is lost while its processes start."""
        waiting = deque(self.pending)
        futures: dict[Future[Outcome | Failure], int] = {}
        with threadpool_limits(1), suppress(BrokenExecutor):
            while waiting:
                # Each worker holds a second task, since it gets no more while this process is busy.
                while len(futures) < 2 * processes and len(waiting) > 1:
                    index = waiting.popleft()
                    futures[pool.submit(guarded, self.work, self.pending[index])] = index
                index = waiting.popleft()
                yield index, guarded(self.work, self.pending.pop(index))
                finished = [future for future in futures if future.done()]
                for future in finished:
                    yield from self._collect(future, futures.pop(future))
        for future in as_completed(futures):
            yield from self._collect(future, futures[future])

    def _collect(
        self, future: Future[Outcome | Failure], index: int
    ) -> Iterator[tuple[int, Outcome | Failure]]:
        """Yield a finished task's outcome, or nothing if its pool broke."""
        error = future.exception()
        if isinstance(error, BrokenExecutor):
            return
        del self.pending[index]
        if error:
            yield index, Failure(f"{type(error).__name__}: {error}")
        else:
            yield index, future.result()


@contextmanager
def _local_pool(processes: int) -> Iterator[Executor]:
    """Lend the reusable pool of local processes, and kill them on an interruption.

    Do not cancel its futures: killing the pool fails on a cancelled one.
    """
    # Unlike the standard pool, loky takes lambdas and needs no __main__ guard in users' scripts.
    import loky

    pool = loky.get_reusable_executor(
        processes, env=_ONE_THREAD, initializer=_end_with_parent, initargs=(os.getpid(),)
    )
    try:
        yield pool
    except (KeyboardInterrupt, GeneratorExit):
        pool.shutdown(kill_workers=True)
        raise


def _end_with_parent(parent: int) -> None:
    """Make this worker end when its parent does. A parent that is killed cannot tell it to."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _is_worker() -> bool:
    return multiprocessing.parent_process() is not None


def _dask_executor(client: Any) -> Executor:
    """Return a true executor for a Dask client, whose own futures are of another kind."""
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
    except TimeoutError:
        raise AffineDriftError(
            f"The Dask scheduler at {client.scheduler.address} has had no workers for "
            f"{_WAIT_FOR_WORKERS} s. Start one with 'dask worker', or run without Dask."
        ) from None
    return cast(Executor, client.get_executor(pure=False))
