"""Positions that jump. No body does, and differentiation would turn the jump into an enormous
torque.

A leap goes out of line and comes back, and is taken out. A step stays, as when inverse kinematics
lands on another solution. Both of its sides are kept as they were measured, and the change from one
to the other is eased.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, percentile_filter

from ...core.arrays import Array
from ..smoothing import FEWEST_SAMPLES

_SMALLEST = 0.02  # rad, or typical lengths: anything less is left to the smoother
_OUT_OF_LINE = 8.0  # times the roughness around it
_NEIGHBOURS = 41
_LONGEST_LEAP = 3  # rows
_RETURNS = 0.3  # of its size: a jump that ends nearer than this to where it left is a leap
#: rad/s². A repair may add this much acceleration, which is about a tenth of a walking hip's.
GENTLE = 5.0
# s, so that a step of 0.1 rad adds under 1 rad/s², and spoils no slow movement
_SHORTEST_EASING = 0.8
# the minimum-jerk curve's largest acceleration, for a unit step in unit time
_PEAK_OF_EASING = 5.77


@dataclass(frozen=True)
class Jump:
    """In one column. It lies between the rows `first` and `last`, which are themselves sound unless
    they end it.
    """

    first: int
    last: int
    #: When (s) it first shows.
    time: float
    #: How far (rad or m) it goes out of line, and how much of that stays.
    size: float
    lasting: float
    #: How long (s) the part that stays is eased over.
    easing: float

    @property
    def is_step(self) -> bool:
        return abs(self.lasting) > _RETURNS * abs(self.size)

    def eased(self, time: Array) -> Array:
        """(N,): the part that stays, as a minimum-jerk curve."""
        x = self._progress(time)
        return np.asarray(self.lasting * x**3 * (10 - 15 * x + 6 * x**2))

    def acceleration(self, time: Array) -> Array:
        """(N,): what the easing adds."""
        x = self._progress(time)
        return np.asarray(self.lasting / self.easing**2 * 60 * x * (1 - x) * (1 - 2 * x))

    def _progress(self, time: Array) -> Array:
        return np.asarray(np.clip((time - self.time) / self.easing + 0.5, 0, 1))


def encoder_count(steps: Array) -> float:
    """The size of which the smaller steps (all ≥ 0) are whole multiples, or zero if there is none."""
    moves = steps[steps > 0]
    if len(moves) < FEWEST_SAMPLES:
        return 0.0
    counts = moves[moves < 10 * moves.min()] / moves.min()
    is_whole = (
        len(counts) >= FEWEST_SAMPLES and np.mean(np.abs(counts - counts.round()) < 0.1) > 0.95
    )
    return float(moves.min()) if is_whole else 0.0


def jumps_in(time: Array, column: Array, radian: float) -> tuple[list[Jump], Array]:
    """The jumps in a column (N,), and the column as it is without them.

    `radian` is what stands for one in its unit.
    """
    if len(time) < 2 * FEWEST_SAMPLES:
        return [], column
    steps = np.diff(column)
    spans = np.diff(time)
    runs = list(_runs(steps, spans, _SMALLEST * radian))
    is_sound = np.ones(len(steps), dtype=bool)
    for run in runs:
        is_sound[run] = False
    middles = time[:-1] + spans / 2
    excess = np.where(
        is_sound,
        0.0,
        steps - spans * np.interp(middles, middles[is_sound], (steps / spans)[is_sound]),
    )
    for run in runs:
        # So little is only the noise of the rows on either side, which are to stay where they were
        # measured.
        if abs(excess[run].sum()) < _SMALLEST * radian / 2:
            excess[run] -= excess[run].mean()
    without = column - np.r_[0.0, np.cumsum(excess)]
    jumps = []
    for run in runs:
        path = np.cumsum(excess[run])
        # With a single row on its far side, it is that row which is out of line.
        lasting = 0.0 if run.start == 0 or run.stop == len(steps) else float(path[-1])
        without += path[-1] if run.start == 0 else 0.0
        easing = max(_SHORTEST_EASING, np.sqrt(_PEAK_OF_EASING * abs(lasting) / radian / GENTLE))
        size = float(path[np.abs(path).argmax()])
        shown = run.start + 1 + int(np.argmax(np.abs(path) > abs(size) / 2))
        jumps.append(Jump(run.start, run.stop, float(time[shown]), size, lasting, easing))
    return jumps, without


def _runs(steps: Array, spans: Array, smallest: float) -> Iterator[slice]:
    """The steps between rows that make up each jump."""
    # A missing row makes a long step and a wrong stamp a fast one, but only a jump is both.
    by_row = _excess(steps)
    by_time = _excess(steps / spans) * spans
    # An encoder's count is no fault, however coarse.
    least = np.maximum(
        max(smallest, 2.5 * encoder_count(np.abs(steps))), _OUT_OF_LINE * _roughness(steps)
    )
    suspects = np.flatnonzero(np.minimum(np.abs(by_row), np.abs(by_time)) > least)
    beyond = steps - median_filter(steps, 11, mode="mirror") if suspects.size else steps
    done = 0
    for suspect in suspects.tolist():
        near = np.arange(max(suspect - 2, 0), min(suspect + 3, len(steps)))
        outwards = beyond[near] * np.sign(by_row[suspect])
        parts = near[outwards > 0.25 * outwards.max()]
        # A quick reach takes several rows. A jump takes one or two.
        if suspect < done or not 0 < len(parts) <= 2:
            continue
        first = max(int(min(parts[0], suspect)), done)
        stop = int(max(parts[-1], suspect)) + 1
        path = np.abs(np.cumsum(beyond[first : stop + _LONGEST_LEAP]))
        back = np.flatnonzero(path < _RETURNS * np.maximum.accumulate(path))
        done = max(stop, first + int(back[0]) + 1) if back.size else stop
        yield slice(first, done)


def _excess(steps: Array) -> Array:
    """What each step has beyond the trend of its neighbours."""
    return np.asarray(steps - median_filter(steps, 5, mode="mirror"))


def _roughness(steps: Array) -> Array:
    """How much neighbouring steps usually differ around each one.

    A jump makes too few differences to count.
    """
    changes = np.abs(np.diff(steps, append=steps[-2]))
    return np.asarray(percentile_filter(changes, 70, _NEIGHBOURS, mode="mirror"))
