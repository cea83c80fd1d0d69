"""Faults that cannot be repaired for certain, and that differentiation would turn into enormous torques."""

import numpy as np
from scipy.ndimage import median_filter, percentile_filter

from ..._arrays import Array
from ..._errors import listed
from ..._notices import warn
from ..smoothing import FEWEST_SAMPLES, gaps
from .samples import Samples

_SMALLEST = 0.02  # rad, or typical lengths: anything less is left to the smoother
_OUT_OF_LINE = 8.0  # times the roughness around it
_NEIGHBOURS = 41
_ABRUPT = 0.1  # of the column's top speed, at which a joint cannot stop within a sample


def check_faults(samples: Samples) -> None:
    travel, tree = samples.travel(), samples.plant.tree
    if len(travel) < 2 * FEWEST_SAMPLES:
        return
    limits = {joint.name: joint.velocity for joint in tree.built.joints}
    for in_v, column in enumerate(travel.T):
        heading = samples.position_heading(in_v)
        steps = np.abs(np.diff(column))
        # An encoder's count is no fault, however coarse.
        count = encoder_count(steps)
        smallest = max(_SMALLEST * tree.step[in_v], 2.5 * count)
        if _name_a_jump(samples, column, heading, smallest):
            continue
        if not samples.measured("a")[in_v]:
            _name_a_clamp(samples, column, heading, count)
        rates = steps / np.diff(samples.time)
        if (
            np.quantile(rates, 0.9) > 1.5 * limits.get(samples.plant.coordinates[in_v], np.inf)
            and not samples.measured("v")[in_v]
        ):
            message = f"'{heading}' moves at up to {rates.max():.3g}, far over its velocity limit. Check the units."
            warn("too_fast", message, column=heading, speed=float(rates.max()))


def encoder_count(steps: Array) -> float:
    """The size of which the smaller steps (all ≥ 0) are whole multiples, or zero if there is none."""
    moves = steps[steps > 0]
    if len(moves) < FEWEST_SAMPLES:
        return 0.0
    counts = moves[moves < 10 * moves.min()] / moves.min()
    is_whole = len(counts) >= FEWEST_SAMPLES and np.mean(np.abs(counts - counts.round()) < 0.1) > 0.95
    return float(moves.min()) if is_whole else 0.0


def _name_a_jump(samples: Samples, column: Array, heading: str, smallest: float) -> bool:
    """Warn of the first value that leaps out of line or steps to another level, and say whether there was one."""
    steps, spans = np.diff(column), np.diff(samples.time)
    # A missing row makes a long step and a wrong stamp a fast one, but only a jump is both.
    by_row, by_time = _excess(steps), _excess(steps / spans) * spans
    least = np.maximum(smallest, _OUT_OF_LINE * _roughness(steps))
    jumps = np.flatnonzero(np.minimum(np.abs(by_row), np.abs(by_time)) > least)
    # A quick reach takes several rows. A jump takes one or two.
    beyond = np.pad(steps - median_filter(steps, 11, mode="mirror"), 2)
    around = beyond[jumps[:, None] + np.arange(5)] * np.sign(by_row[jumps])[:, None]
    jumps = jumps[(around > 0.25 * around.max(axis=1, keepdims=True, initial=0.0)).sum(axis=1) <= 2]
    if not jumps.size:
        return False
    # A jump may be spread over two rows, and is then placed at the larger part.
    first = int(jumps[0] + np.argmax(by_time[jumps[0] : jumps[0] + 2] * np.sign(by_time[jumps[0]])))
    size, row, time = float(by_time[first]), samples.row(first + 1), float(samples.time[first + 1])
    comes_back = (by_time[first + 1 : first + 4] / size < -0.7).any()
    if comes_back or first in (0, len(steps) - 1):
        code, words = (
            "leap",
            f"the value leaps out of line by {size:.3g} (SI). If it is a dropout, leave the cell blank.",
        )
    else:
        code = "step"
        words = (
            f"the value steps by {size:.3g} (SI) at {time:g} s and stays, as when inverse kinematics lands on "
            "another solution. Torques near it are wrong: correct it, or analyse the two parts separately."
        )
    warn(code, f"UNRELIABLE: {row}, column '{heading}': {words}", severe=True, column=heading, time=time, size=size)
    return True


def _excess(steps: Array) -> Array:
    """What each step has beyond the trend of its neighbours."""
    return np.asarray(steps - median_filter(steps, 5, mode="mirror"))


def _roughness(steps: Array) -> Array:
    """How much neighbouring steps usually differ around each one. A jump makes too few differences to count."""
    changes = np.abs(np.diff(steps, append=steps[-2]))
    return np.asarray(percentile_filter(changes, 70, _NEIGHBOURS, mode="mirror"))


def _name_a_clamp(samples: Samples, column: Array, heading: str, count: float) -> None:
    """Warn where a value runs into its own extreme at speed, and stays exactly there."""
    steps = np.abs(np.diff(column))
    abrupt = max(_ABRUPT * steps.max(), 3 * count)
    spans = []
    for extreme in (column.min(), column.max()):
        for first, stop in gaps(column == extreme):
            # The step that meets the limit is cut short, so the one before it gives the speed.
            arriving, leaving = steps[max(first - 4, 0) : max(first - 1, 0)], steps[stop : stop + 3]
            is_dead_stop = any(len(x) == 3 and x.min() > max(abrupt, 0.6 * x.max()) for x in (arriving, leaving))
            # A log may well begin or end at rest, and three equal rows may be the rounded top of a peak.
            if stop - first > 3 and is_dead_stop and first > 0 and stop < len(column):
                spans.append((float(samples.time[first]), float(samples.time[stop - 1]), first))
    if spans:
        start, end, first = min(spans)
        times = listed(f"from {a:g} to {b:g} s" for a, b, _ in sorted(spans)[:5])
        warn(
            "clamp",
            f"UNRELIABLE: {samples.row(first)}, column '{heading}': the value is clamped at a limit {times}. It "
            "stops dead there, so torques near those times are wrong. Widen the range that produced it.",
            severe=True,
            column=heading,
            start=start,
            end=end,
        )
