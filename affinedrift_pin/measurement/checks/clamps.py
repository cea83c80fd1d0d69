"""Positions that hit a limit at speed and stay exactly there, as inverse kinematics leaves them.

The velocity then jumps, and the torque there would be as large as the cut-off lets it be. So each
corner is rounded.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ..smoothing import gaps
from .jumps import GENTLE, encoder_count, progress

# Above this share of its column's top speed, a joint cannot stop within a sample.
_ABRUPT = 0.1
# A joint that slows down by itself has steps that fall below this share of their neighbours'.
_STEADY = 0.6
# Rounding a corner moves the position by at most this (rad).
_MOST_MOVED = 0.1
# For a unit change of velocity in unit time: the rounded corner's largest acceleration, and how far
# it moves the position at the corner.
_PEAK_OF_ROUNDING = 1.875
_MOVED_BY_ROUNDING = 5 / 64


@dataclass(frozen=True)
class Corner:
    """A sudden change of velocity, which is rounded into a minimum-jerk curve.

    Attributes:
        time: When it happens (s).
        change: Of the velocity (rad/s or m/s).
        duration: Of the rounded corner (s).
    """

    time: float
    change: float
    duration: float

    def rounding(self, time: Array) -> Array:
        """Return what rounding adds to the position at these times."""
        x = progress(time, self.time, self.duration)
        rounded = 2.5 * x**4 - 3 * x**5 + x**6
        sharp = np.maximum(x - 0.5, 0)
        return np.asarray(self.change * self.duration * (rounded - sharp))

    def acceleration(self, time: Array) -> Array:
        """Return the rounded corner's acceleration at these times."""
        x = progress(time, self.time, self.duration)
        return np.asarray(self.change / self.duration * 30 * x**2 * (1 - x) ** 2)


def clamped_spans(column: Array) -> list[tuple[int, int]]:
    """Return the first and last row of each stay at an extreme that begins or ends abruptly."""
    steps = np.abs(np.diff(column))
    least_step = max(_ABRUPT * steps.max(initial=0.0), 3 * encoder_count(steps))
    spans = []
    for extreme in {column.min(), column.max()}:
        for first, stop in gaps(column == extreme).tolist():
            # A log may well begin or end at rest, and three equal rows may be the rounded top of a
            # peak.
            if first <= 1 or stop >= len(column) - 1 or stop - first <= 3:
                continue
            # The step that meets the limit is cut short, so those before it give the speed.
            arriving = steps[max(first - 4, 0) : first - 1]
            leaving = steps[stop : stop + 3]
            if _is_at_speed(arriving, least_step) or _is_at_speed(leaving, least_step):
                spans.append((first, stop - 1))
    return sorted(spans)


def _is_at_speed(steps: Array, least_step: float) -> bool:
    """Tell whether these are three large steps of about the same size."""
    return len(steps) == 3 and bool(steps.min() > max(least_step, _STEADY * steps.max()))


def corners_of(time: Array, column: Array, span: tuple[int, int], scale: float) -> list[Corner]:
    """Return the corners at both ends of a clamped span.

    A limit is met, and left, between two rows. So the velocity changes at both of them.

    A corner takes at most as long as the stay at the limit. The limit is then still reached, and
    the acceleration is about that of a joint which turned round beyond it in that time.

    Args:
        time: (N,) seconds.
        column: (N,) positions.
        span: The first and last row at the limit.
        scale: What stands for one radian in the column's unit.
    """
    first, last = span
    stay = float(time[last] - time[first])
    corners = []
    for row in (first - 1, last):
        around = slice(row - 1, row + 3)
        velocities = np.diff(column[around]) / np.diff(time[around])
        changes = np.diff(velocities)
        speed = abs(changes.sum()) / scale + 1e-12
        gentle_duration = _PEAK_OF_ROUNDING * speed / GENTLE
        longest_duration = _MOST_MOVED / (_MOVED_BY_ROUNDING * speed)
        duration = min(gentle_duration, longest_duration, stay)
        for corner_row, change in enumerate(changes.tolist(), start=row):
            corners.append(Corner(float(time[corner_row]), change, duration))
    return corners
