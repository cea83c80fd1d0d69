"""Columns that have clocks of their own, brought onto one."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from ..._arrays import Array


@dataclass(frozen=True, eq=False)
class Stream:
    time: Array
    values: Array


# A column that pauses for this many of its own steps has a gap there, which is left blank for the checks to judge.
_LONGEST_STEP = 3.5


def on_clock(stream: Stream, clock: Array, is_smooth: bool) -> Array:
    """Its values at the clock's times, and NaN outside it. A position is differentiated later, so it gets a spline."""
    seen = ~np.isnan(stream.values)
    time, first = np.unique(stream.time[seen], return_index=True)
    values = stream.values[seen][first]
    if np.array_equal(time, clock):
        return values
    if len(time) < 2:
        return np.full(len(clock), np.nan)
    found = make_interp_spline(time - time[0], values, k=min(3, len(time) - 1) if is_smooth else 1)(clock - time[0])
    steps = np.diff(time)
    around = steps[np.clip(np.searchsorted(time, clock) - 1, 0, len(steps) - 1)]
    slack = 1e-3 * np.median(steps)
    is_inside = (clock >= time[0] - slack) & (clock <= time[-1] + slack)
    return np.where(is_inside & ((around <= _LONGEST_STEP * np.median(steps)) | np.isin(clock, time)), found, np.nan)


def is_regularly_sparse(values: Array) -> bool:
    """Whether a column is blank between readings throughout, as when signals of several rates share one table."""
    steps = np.diff(np.flatnonzero(~np.isnan(values)))
    return bool(
        len(steps) > 3
        and steps.mean() > 1.05
        and np.quantile(steps, 0.98) > 1
        and steps.max() <= _LONGEST_STEP * max(np.median(steps), 1)
        and (steps > 1).sum() > 10
    )
