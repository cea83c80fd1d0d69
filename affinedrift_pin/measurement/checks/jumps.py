"""Positions that jump, which differentiation would turn into an enormous false torque.

A leap goes out of line and comes back, and is taken out. A step stays, as when inverse kinematics
lands on another solution. Both of its sides are kept as they were measured, and the change from one
to the other is eased.

An increment is the change from one row to the next: increment k lies between rows k and k + 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, percentile_filter

from ...core.arrays import Array
from ..smoothing import FEWEST_SAMPLES

#: A repair may add this much acceleration (rad/s²), which is about a tenth of a walking hip's.
GENTLE = 5.0
# Anything under this (rad, or typical lengths) is left to the smoother.
_SMALLEST = 0.02
# A jump is this many times the roughness, which is taken over this many increments around it.
_OUT_OF_LINE = 8.0
_NEIGHBOURS = 41
# A leap comes back within this many rows, to within this share of its size.
_LONGEST_LEAP = 3
_RETURNS = 0.3
# In this time (s), a step of 0.1 rad adds under 1 rad/s², and so spoils no slow movement.
_SHORTEST_EASING = 0.8
# The minimum-jerk curve's largest acceleration, for a unit step in unit time.
_PEAK_OF_EASING = 5.77


@dataclass(frozen=True)
class Jump:
    """A leap or a step in one column.

    Attributes:
        first: The row before it, which is sound unless it is the column's first.
        last: The row after it, which is sound unless it is the column's last.
        row: The row in which it first shows.
        time: That row's time (s).
        size: How far (rad or m) it goes out of line.
        lasting: How much of that stays.
        easing: How long (s) the part that stays is eased over.
    """

    first: int
    last: int
    row: int
    time: float
    size: float
    lasting: float
    easing: float

    @property
    def rows(self) -> slice:
        return slice(self.first, self.last + 1)

    @property
    def is_step(self) -> bool:
        return abs(self.lasting) > _RETURNS * abs(self.size)

    def eased(self, time: Array) -> Array:
        """Return the part that stays, as a minimum-jerk curve at these times."""
        x = progress(time, self.time, self.easing)
        return np.asarray(self.lasting * x**3 * (10 - 15 * x + 6 * x**2))

    def acceleration(self, time: Array) -> Array:
        """Return the acceleration that the easing adds at these times."""
        x = progress(time, self.time, self.easing)
        return np.asarray(self.lasting / self.easing**2 * 60 * x * (1 - x) * (1 - 2 * x))


def progress(time: Array, middle: float, duration: float) -> Array:
    """Return how far each time is through a transition: 0 before it, and 1 after it."""
    return np.asarray(np.clip((time - middle) / duration + 0.5, 0, 1))


def encoder_count(increments: Array) -> float:
    """Return the size of which the smaller increments are whole multiples, or zero if none is."""
    sizes = np.abs(increments)
    sizes = sizes[sizes > 0]
    if len(sizes) < FEWEST_SAMPLES:
        return 0.0
    count = sizes.min()
    # The rounding of the least size grows with the multiple, so only small ones are tried.
    multiples = sizes[sizes < 10 * count] / count
    is_whole = np.abs(multiples - multiples.round()) < 0.1
    if len(multiples) >= FEWEST_SAMPLES and is_whole.mean() > 0.95:
        return float(count)
    return 0.0


def find_jumps(time: Array, column: Array, scale: float) -> tuple[list[Jump], Array]:
    """Find the jumps in a column.

    Args:
        time: (N,) seconds.
        column: (N,), with none missing.
        scale: What stands for one radian in the column's unit.

    Returns:
        The jumps, and the column (N,) as it would be without them.
    """
    if len(time) < 2 * FEWEST_SAMPLES:
        return [], column
    increments = np.diff(column)
    runs = _runs(increments, np.diff(time), _SMALLEST * scale)
    excess = _excess(time, increments, runs)
    for run in runs:
        # So little is only the noise of the rows on either side, which are to stay where they were
        # measured.
        if abs(excess[run].sum()) < _SMALLEST * scale / 2:
            excess[run] -= excess[run].mean()
    continuous = column - np.r_[0.0, np.cumsum(excess)]

    jumps = []
    for run in runs:
        departure = np.cumsum(excess[run])
        # With a single row on its far side, it is that row which is out of line.
        is_at_an_end = run.start == 0 or run.stop == len(increments)
        if run.start == 0:
            continuous += departure[-1]
        lasting = 0.0 if is_at_an_end else float(departure[-1])
        gentle_easing = np.sqrt(_PEAK_OF_EASING * abs(lasting) / scale / GENTLE)
        easing = max(_SHORTEST_EASING, gentle_easing)
        size = float(departure[np.abs(departure).argmax()])
        shows = np.abs(departure) > abs(size) / 2
        row = run.start + 1 + int(shows.argmax())
        jumps.append(Jump(run.start, run.stop, row, float(time[row]), size, lasting, easing))
    return jumps, continuous


def _excess(time: Array, increments: Array, runs: list[slice]) -> Array:
    """Return what each increment in a run has beyond the velocity around it, and zero elsewhere."""
    is_sound = np.ones(len(increments), dtype=bool)
    for run in runs:
        is_sound[run] = False
    intervals = np.diff(time)
    middles = time[:-1] + intervals / 2
    velocity = increments / intervals
    bridged = np.interp(middles, middles[is_sound], velocity[is_sound])
    return np.where(is_sound, 0.0, increments - intervals * bridged)


def _runs(increments: Array, intervals: Array, smallest: float) -> list[slice]:
    """Return the increments that make up each jump that is over `smallest`."""
    # A missing row makes a long increment and a wrong stamp a fast one, but only a jump is both.
    by_row = _off_trend(increments, 5)
    by_time = _off_trend(increments / intervals, 5) * intervals
    # An encoder's count is no fault, however coarse.
    smallest = max(smallest, 2.5 * encoder_count(increments))
    threshold = np.maximum(smallest, _OUT_OF_LINE * _roughness(increments))
    suspects = np.flatnonzero(np.minimum(np.abs(by_row), np.abs(by_time)) > threshold)
    if not suspects.size:
        return []

    off_wide_trend = _off_trend(increments, 11)
    runs = []
    stop = 0
    for suspect in suspects.tolist():
        if suspect < stop:
            continue
        near = np.arange(max(suspect - 2, 0), min(suspect + 3, len(increments)))
        outwards = off_wide_trend[near] * np.sign(by_row[suspect])
        parts = near[outwards > 0.25 * outwards.max()].tolist()
        # A quick reach takes several rows. A jump takes one or two.
        if len(parts) not in (1, 2):
            continue
        start = max(min(parts[0], suspect), stop)
        stop = max(parts[-1], suspect) + 1
        # If it soon comes back, the way back belongs to it too.
        distance = np.abs(np.cumsum(off_wide_trend[start : stop + _LONGEST_LEAP]))
        is_back = distance < _RETURNS * np.maximum.accumulate(distance)
        if is_back.any():
            stop = max(stop, start + int(is_back.argmax()) + 1)
        runs.append(slice(start, stop))
    return runs


def _off_trend(values: Array, width: int) -> Array:
    """Return values less their running median over this many."""
    return np.asarray(values - median_filter(values, width, mode="mirror"))


def _roughness(increments: Array) -> Array:
    """Return how much neighbouring increments usually differ around each one.

    A jump makes too few differences to move the percentile that is taken.
    """
    changes = np.abs(np.diff(increments, append=increments[-2]))
    return np.asarray(percentile_filter(changes, 70, _NEIGHBOURS, mode="mirror"))
