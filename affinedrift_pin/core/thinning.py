"""Long series, thinned to what a plot can show without losing a peak."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .arrays import Array


def peak_rows(values: Array, bucket: int) -> Array:
    """Return the rows (kept, ...) that hold the peaks of each series in `values` (N, ...).

    Of every `bucket` rows, those of the least and of the greatest value are kept, in their order.
    """
    count = len(values)
    series_shape = values.shape[1:]
    for_all_series = (1,) * len(series_shape)
    if bucket <= 2:
        every_row = np.arange(count).reshape(-1, *for_all_series)
        return np.broadcast_to(every_row, values.shape)
    starts = np.arange(0, count, bucket)
    # The last bucket is filled up with the last row.
    members = np.minimum(starts[:, None] + np.arange(bucket), count - 1)
    buckets = np.nan_to_num(values[members])
    extremes = np.stack([buckets.argmin(axis=1), buckets.argmax(axis=1)], axis=1)
    rows = np.sort(extremes, axis=1) + starts.reshape(-1, 1, *for_all_series)
    return np.asarray(np.minimum(rows, count - 1).reshape(-1, *series_shape))


@dataclass(frozen=True, eq=False)
class Lines:
    """Named series. Each keeps its own peaks, and so has its own times."""

    names: tuple[str, ...]
    #: Both (kept samples, names, columns).
    time: Array
    values: Array


class Thinner:
    """Gathers series piece by piece, and keeps the extremes of every `bucket` samples."""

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
