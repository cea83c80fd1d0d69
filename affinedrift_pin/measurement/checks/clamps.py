"""A position that runs into a limit at speed and stays exactly there, as inverse kinematics leaves
it.

Its velocity then jumps, and the torque there would be as large as the cut-off lets it be. So each
corner is rounded.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ..smoothing import gaps
from .jumps import GENTLE, encoder_count

_ABRUPT = 0.1  # of the column's top speed, at which a joint cannot stop within a sample
_MOST_MOVED = 0.1  # rad, by rounding a corner
_PEAK_OF_ROUNDING = 1.875  # the largest acceleration, for a unit change of velocity in unit time
_MOVED_BY_ROUNDING = 5 / 64  # at the corner, for a unit change of velocity in unit time


@dataclass(frozen=True)
class Corner:
    """At `time` (s) the velocity changes by `change`.

    Rounded, it follows a minimum-jerk curve for `duration` (s).
    """

    time: float
    change: float
    duration: float

    def rounding(self, time: Array) -> Array:
        """(N,): what rounding adds to the position."""
        x = self._progress(time)
        return np.asarray(
            self.change * self.duration * (2.5 * x**4 - 3 * x**5 + x**6 - np.maximum(x - 0.5, 0))
        )

    def acceleration(self, time: Array) -> Array:
        """(N,): of the rounded corner."""
        x = self._progress(time)
        return np.asarray(self.change / self.duration * 30 * x**2 * (1 - x) ** 2)

    def _progress(self, time: Array) -> Array:
        return np.asarray(np.clip((time - self.time) / self.duration + 0.5, 0, 1))


def clamped_spans(column: Array) -> list[tuple[int, int]]:
    """The first and last row of each stay at an extreme that begins or ends in a dead stop, in
    order.
    """
    steps = np.abs(np.diff(column))
    abrupt = max(_ABRUPT * steps.max(initial=0.0), 3 * encoder_count(steps))
    spans = []
    for extreme in {column.min(), column.max()}:
        for first, stop in gaps(column == extreme).tolist():
            # The step that meets the limit is cut short, so the one before it gives the speed.
            arriving = steps[max(first - 4, 0) : max(first - 1, 0)]
            leaving = steps[stop : stop + 3]
            is_dead_stop = any(
                len(x) == 3 and x.min() > max(abrupt, 0.6 * x.max()) for x in (arriving, leaving)
            )
            # A log may well begin or end at rest, and three equal rows may be the rounded top of a
            # peak.
            if stop - first > 3 and is_dead_stop and first > 1 and stop < len(column) - 1:
                spans.append((first, stop - 1))
    return sorted(spans)


def corners_of(time: Array, column: Array, span: tuple[int, int], radian: float) -> list[Corner]:
    """A limit is met, and left, between two rows. So the velocity changes at both of them.

    A corner takes as long as the stay at the limit. The limit is then still reached, and the
    acceleration is about that of a joint which turned round beyond it in that time.
    """
    corners = []
    for row in (span[0] - 1, span[1]):
        around = slice(row - 1, row + 3)
        changes = np.diff(np.diff(column[around]) / np.diff(time[around]))
        speed = abs(changes.sum()) / radian + 1e-12
        enough = min(_PEAK_OF_ROUNDING * speed / GENTLE, _MOST_MOVED / (_MOVED_BY_ROUNDING * speed))
        duration = min(enough, float(time[span[1]] - time[span[0]]))
        corners += [Corner(float(time[row + k]), float(changes[k]), duration) for k in (0, 1)]
    return corners
