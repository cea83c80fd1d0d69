"""A progress bar on standard error, which appears only when the work turns out to be long."""

import multiprocessing
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    if total < 2 or sys.stderr is None or multiprocessing.parent_process() is not None:
        yield from items
        return
    from tqdm import tqdm

    live = sys.stderr.isatty()
    layout = "{desc}: {percentage:3.0f}% ({elapsed}, {remaining} left)"
    yield from tqdm(items, label, total, leave=not live, delay=1.5, mininterval=0.1 if live else 3, bar_format=layout)
