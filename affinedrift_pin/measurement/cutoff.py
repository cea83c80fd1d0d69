"""Choosing a cut-off from the data.

Cross-validation assumes white noise, so it follows encoder steps, held readings and a wandering
clock. Instead, the samples are smoothed at cut-offs √2 apart. The accelerations change from one to
the next while the motion is being let through, stop changing once it all is, and change again as
noise comes in. The cut-off is taken in that valley.

Human movement has no such valley, since its harmonics fade into its noise. There the velocities
decide. They are less troubled by noise, and have a wide, shallow valley of their own.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..core.arrays import Array, norm
from .smoothing import FEWEST_SAMPLES, sample_rate, smoothed

#: This order keeps the noise out of the second derivative.
AUTOMATIC_ORDER = 4
#: With fewer samples than this, the cut-offs that fit are too few to show a valley.
FEWEST_TO_TRUST = 40
#: A valley is clear where the accelerations change by less than this share of their size.
CLEAR = 0.1

# This many samples are judged at once, since every cut-off's result is kept in memory.
_MOST_SAMPLES = 20_000
# The stretch that departs most from a running mean of this many rows is judged first.
_RUNNING_MEAN = 201
# Another stretch is judged if this many times more is removed from it. That is not noise: the
# largest of two million Gaussian samples is only 1.3 times the largest of 20,000.
_BEYOND_NOISE = 2.0
# In this share of the samples at each end, every smoother is uncertain.
_END_SHARE = 0.05
# Where leaving out the smoothing changes the accelerations by less than this share, the samples
# show no noise.
_NOISELESS = 2e-3
# From one cut-off to the next, white noise in the acceleration grows 2.4-fold, and a tone up to
# 16-fold.
_BROADBAND_GROWTH = 4.5
# The kurtosis of Gaussian noise is 3, and that of a brief movement far more.
_STEADY_KURTOSIS = 8.0
# Shares of the motion's spread: the most that can be taken for noise between two valleys, and the
# most that a cut-off in a valley may remove.
_MOST_NOISE = 0.02
_MOST_REMOVED = 0.1
# Within one valley, the accelerations differ by less than this share of their size.
_ALIKE = 0.02
# The velocities' valley is so flat that its lowest point is an accident. Each cut-off is weighted
# by its change to this power instead, which on real walks, runs and squats gives about the cut-offs
# that people choose.
_WEIGHTING = -4
# A column must keep this share of the range that it has at twice the cut-off, which leaves a margin
# to the 5% that is promised.
_RANGE_KEPT = 0.96
# A range under this many times the RMS noise is largely that noise.
_CLEAR_RANGE = 20.0
# A column with under this share of the widest range may hold only noise that was filtered before.
_MINOR_RANGE = 0.05


@dataclass(frozen=True)
class Choice:
    """A cut-off that was found from the data.

    Attributes:
        cutoff: Hz, or None if the samples need no smoothing.
        change: The share of their size by which the accelerations change about it.
    """

    cutoff: float | None
    change: float


@dataclass(frozen=True, eq=False)
class _Level:
    """The samples as one cut-off leaves them.

    Attributes:
        cutoff: Hz, or infinite for no smoothing.
        range: (k,): each column's range.
        velocity: (rows, k), without the rows near the ends.
        acceleration: Likewise.
        removed: Likewise: the samples less their smoothed values.
        end_acceleration: In the rows near the ends.
    """

    cutoff: float
    range: Array
    velocity: Array
    acceleration: Array
    removed: Array
    end_acceleration: Array


def automatic_cutoff(time: Array, positions: Array, velocities: Array | None = None) -> Choice:
    """Choose one cut-off for all the columns that are to be differentiated.

    A long log is judged a stretch at a time. Wherever the cut-off so far removes more than noise,
    it is chosen again, and the highest is kept.

    Args:
        time: (N,) seconds.
        positions: (N, k), to be differentiated twice.
        velocities: (N, j), to be differentiated once.
    """
    values = positions if velocities is None else np.hstack([positions, velocities])
    varies = np.ptp(values, axis=0) > 0
    if len(time) < FEWEST_SAMPLES or not varies.any():
        return Choice(None, 0.0)
    values = values[:, varies]
    is_position = np.flatnonzero(varies) < positions.shape[1]

    running_mean = uniform_filter1d(values, _RUNNING_MEAN, axis=0, mode="nearest")
    rows = stretch_around_peak(norm(values - running_mean))
    choice = _choose_for_stretch(time[rows], values[rows], is_position)
    is_judged = np.zeros(len(time), dtype=bool)
    is_judged[rows] = True
    while choice.cutoff and not is_judged.all():
        spline = smoothed(time, values, choice.cutoff, AUTOMATIC_ORDER)
        removed = norm(values - spline(time))
        if removed[~is_judged].max() <= _BEYOND_NOISE * removed[is_judged].max():
            break
        rows = stretch_around_peak(removed * ~is_judged)
        is_judged[rows] = True
        other = _choose_for_stretch(time[rows], values[rows], is_position)
        if other.cutoff is None or other.cutoff > choice.cutoff:
            choice = other
    return choice


def stretch_around_peak(sizes: Array) -> slice:
    """Return as many rows as can be judged at once, around the largest of `sizes` (N,)."""
    centred_start = int(np.argmax(sizes)) - _MOST_SAMPLES // 2
    latest_start = len(sizes) - _MOST_SAMPLES
    start = max(0, min(centred_start, latest_start))
    return slice(start, start + _MOST_SAMPLES)


def _choose_for_stretch(time: Array, values: Array, is_position: Array) -> Choice:
    """Choose the cut-off for values (N, k), of which `is_position` (k,) marks the positions."""
    filtered = [_level(time, values, is_position, cutoff) for cutoff in _cutoffs_to_try(time)]
    unfiltered = _level(time, values, is_position, np.inf)
    levels = [*filtered, unfiltered]

    # Each level's change is from the level below it.
    sizes = np.array([_size(level.acceleration) for level in levels]) + 1e-300
    steps = [_size(higher.acceleration - lower.acceleration) for lower, higher in pairwise(levels)]
    changes = np.array([np.inf, *steps])
    shares = changes / sizes
    excursions = _detrended(time, values)
    valley = _valley(levels, changes, shares, _size(excursions))

    best = int(np.argmin(shares[:-1])) if valley is None else valley
    noise_share = _size(unfiltered.acceleration - levels[best].acceleration) / sizes[best]
    is_exact = np.abs(levels[best].removed).max() <= 1e-12 * np.abs(values).max()
    if noise_share < _NOISELESS or is_exact:
        return Choice(None, 0.0)

    if valley is None:
        cutoff = _cutoff_from_velocities(filtered)
    else:
        cutoff = _steadiest_at_the_ends(filtered, levels[valley]).cutoff
    change = float(shares[best])
    if np.isinf(cutoff):
        return Choice(None, change)
    return Choice(_raised_to_keep_ranges(filtered, cutoff, np.ptp(excursions, axis=0)), change)


def _cutoffs_to_try(time: Array) -> list[float]:
    """Return cut-offs (Hz) √2 apart, from about one cycle in the log to nearly half its rate."""
    highest = 0.4 * sample_rate(time)
    octaves = np.log2(highest * np.ptp(time))
    count = max(2, int(2 * octaves))
    return [highest / 2 ** (step / 2) for step in range(count, -1, -1)]


def _level(time: Array, values: Array, is_position: Array, cutoff: float) -> _Level:
    """Smooth and differentiate the samples at one cut-off."""
    spline = smoothed(time, values, None if np.isinf(cutoff) else cutoff, AUTOMATIC_ORDER)
    kept = spline(time)
    rate = spline(time, 1)
    velocity = np.where(is_position, rate, kept)
    acceleration = np.where(is_position, spline(time, 2), rate)
    margin = max(1, int(_END_SHARE * len(time)))
    inner = slice(margin, -margin)
    return _Level(
        cutoff=cutoff,
        range=np.ptp(kept, axis=0),
        velocity=velocity[inner],
        acceleration=acceleration[inner],
        removed=(values - kept)[inner],
        end_acceleration=np.delete(acceleration, inner, axis=0),
    )


def _size(values: Array) -> float:
    """Average the rows' lengths by fourth powers, so that a brief movement counts in a long log."""
    return float(np.mean(np.vecdot(values, values) ** 2) ** 0.25)


def _detrended(time: Array, values: Array) -> Array:
    """Take each column's straight line out of values (N, k).

    A runner's steady travel says nothing of how much the limbs move.
    """
    elapsed = time - time.mean()
    centred = values - values.mean(axis=0)
    slopes = elapsed @ centred / (elapsed @ elapsed)
    return np.asarray(centred - np.outer(elapsed, slopes))


def _valley(levels: list[_Level], changes: Array, shares: Array, spread: float) -> int | None:
    """Return the index of the level in the accelerations' valley, or None if none is clear.

    Args:
        levels: From the lowest cut-off to no smoothing.
        changes: How much each level's accelerations differ from those of the level below.
        shares: Those changes over the accelerations' own sizes.
        spread: The size of the motion itself.
    """
    removed = np.array([_size(level.removed) for level in levels])
    # White noise shows most of its size two levels below the highest cut-off. A cut-off that
    # removes far more removes motion.
    noise = removed[-4] if len(levels) > 4 else removed[0]
    keeps_motion = removed <= max(_MOST_REMOVED * spread, 2 * noise)
    padded = np.r_[np.inf, shares, np.inf]
    is_minimum = (shares <= padded[:-2]) & (shares <= padded[2:])
    valleys: list[int] = np.flatnonzero(keeps_motion & is_minimum & (shares < CLEAR)).tolist()
    if not valleys:
        return None

    # Noise that was filtered or upsampled has a valley above it too. So has a second, faster part
    # of the motion, which must be kept.
    top = valleys[-1]
    top_acceleration = levels[top].acceleration
    for lower in valleys[:-1]:
        between = top_acceleration - levels[lower].acceleration
        growth = changes[lower + 1 : top + 1] / np.maximum(changes[lower:top], 1e-300)
        mean_square = max(np.vecdot(between, between).mean(), 1e-300)
        kurtosis = (_size(between) ** 2 / mean_square) ** 2
        is_noise = (
            growth.max() < _BROADBAND_GROWTH
            and kurtosis < _STEADY_KURTOSIS
            and removed[lower] < _MOST_NOISE * spread
        )
        is_negligible = _size(between) < CLEAR / 2 * _size(top_acceleration)
        if is_noise or is_negligible:
            return lower
    return top


def _steadiest_at_the_ends(filtered: list[_Level], valley: _Level) -> _Level:
    """Return the level of a valley whose accelerations change least near the ends of the log.

    In a wide valley many cut-offs agree away from the ends, so the ends decide among them.
    """
    tolerance = _ALIKE * _size(valley.acceleration)
    steadiest = valley
    least_change = np.inf
    for below, level in pairwise(filtered):
        is_in_valley = _size(level.acceleration - valley.acceleration) < tolerance
        change = _size(level.end_acceleration - below.end_acceleration)
        if is_in_valley and change < least_change:
            steadiest = level
            least_change = change
    return steadiest


def _cutoff_from_velocities(filtered: list[_Level]) -> float:
    """Return the cut-offs' geometric mean, weighted by how little the velocities change above."""
    shares = []
    for lower, higher in pairwise(filtered):
        change = _size(higher.velocity - lower.velocity)
        variation = _size(higher.velocity - higher.velocity.mean(axis=0))
        shares.append((change + 1e-12) / (variation + 1e-12))
    logarithms = np.log([level.cutoff for level in filtered[:-1]])
    weights = np.power(shares, _WEIGHTING)
    return float(np.exp(np.average(logarithms, weights=weights)))


def _raised_to_keep_ranges(filtered: list[_Level], cutoff: float, raw_ranges: Array) -> float:
    """Raise a cut-off until doubling it would not widen any moving column's range.

    The sizes that chose it are sums over the columns, in which one quick joint is outvoted by many
    slow ones. `raw_ranges` (k,) are those of the detrended samples.
    """
    is_major = raw_ranges > _MINOR_RANGE * raw_ranges.max()
    first = sum(level.cutoff <= cutoff for level in filtered) - 1
    for level, doubled in zip(filtered[first:], filtered[first + 2 :], strict=False):
        is_above_noise = doubled.range > _CLEAR_RANGE * doubled.removed.std(axis=0)
        keeps_range = level.range >= _RANGE_KEPT * doubled.range
        if keeps_range[is_major & is_above_noise].all():
            return max(cutoff, level.cutoff)
    return max(cutoff, filtered[-2].cutoff)
