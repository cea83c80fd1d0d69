"""Long series, thinned to what a plot can show without losing a peak."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .arrays import Array


def peak_rows(values: Array, bucket: int) -> Array:
    """(kept, ...): for each series in (N, ...), the rows of the least and greatest value in each
    bucket, in order.
    """
    count = len(values)
    if bucket <= 2:
        return np.broadcast_to(np.arange(count).reshape(-1, *[1] * (values.ndim - 1)), values.shape)
    starts = np.arange(0, count, bucket)
    blocks = np.nan_to_num(values[np.minimum(starts[:, None] + np.arange(bucket), count - 1)])
    extremes = np.sort(np.stack([blocks.argmin(axis=1), blocks.argmax(axis=1)], axis=1), axis=1)
    rows = np.minimum(extremes + starts.reshape(-1, *[1] * values.ndim), count - 1)
    return np.asarray(rows.reshape(-1, *values.shape[1:]))


@dataclass(frozen=True, eq=False)
class Lines:
    """Named series. Each keeps its own peaks, and so has its own times."""

    names: tuple[str, ...]
    #: Both (kept samples, names, columns).
    time: Array
    values: Array


class Thinner:
    """Gathers series a run of samples at a time, and keeps the extremes of every `bucket` samples."""

    def __init__(self, bucket: int) -> None:
        self._bucket = bucket
        self._names: tuple[str, ...] = ()
        self._times: list[Array] = []
        self._values: list[Array] = []

    def add(self, time: Array, series: Mapping[str, Array]) -> None:
        """Add the next samples of each series, (N,) or (N, columns)."""
        if not series:
            return
        values = np.stack([line.reshape(len(time), -1) for line in series.values()], axis=1)
        rows = peak_rows(values, self._bucket)
        self._names = tuple(series)
        self._times.append(time[rows])
        self._values.append(np.take_along_axis(values, rows, axis=0))

    def lines(self) -> Lines:
        if not self._names:
            return Lines((), np.zeros((0, 0, 0)), np.zeros((0, 0, 0)))
        return Lines(self._names, np.concatenate(self._times), np.concatenate(self._values))
