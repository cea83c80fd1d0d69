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
_MOST_SAMPLES = 20_000  # that are judged at once, since every cut-off's result is kept in memory
_SHARP = 201  # rows; the stretch that departs most from a running mean this long is judged first
# the largest of two million Gaussian samples is only 1.3 times the largest of 20,000
_BEYOND_NOISE = 2.0
_ENDS = 0.05  # of the samples at each end, where every smoother is uncertain
# A valley is clear where the accelerations change by less than this share of their size.
CLEAR = 0.1
# Where leaving out the smoothing changes them by less than this share, the samples show no noise.
_NOISELESS = 2e-3
# From one cut-off to the next, white noise in the acceleration grows 2.4-fold, and a tone up to
# 16-fold.
_BROADBAND_GROWTH = 4.5
_STEADY_KURTOSIS = 8.0  # that of Gaussian noise is 3, and that of a brief movement far more
_SMALL = 0.02  # of the motion's spread, for what can be taken for noise
_ALIKE = 0.02  # share of their size by which the accelerations differ within one valley
_MOST_REMOVED = 0.1  # of the motion's spread
# The velocities' valley is so flat that its lowest point is an accident. Each cut-off is weighted
# by its change to this power instead, which on real walks, runs and squats gives about the cut-offs
# that people choose.
_WEIGHTING = -4
# of a column's range at twice the cut-off, which leaves a margin to the 5% that is promised
_RANGE_KEPT = 0.96
# times the RMS noise; the range of a column that moves less is largely that noise
_CLEAR_RANGE = 20.0
# of the widest range; a column that moves less may hold only noise that was filtered before
_MINOR_RANGE = 0.05


@dataclass(frozen=True)
class Choice:
    """The cut-off (Hz), or None where the samples need none, and how much the accelerations change
    about it.
    """

    cutoff: float | None
    change: float


@dataclass(frozen=True, eq=False)
class _Level:
    """The samples as one cut-off leaves them."""

    #: Hz, or infinite for no smoothing.
    cutoff: float
    #: Each column's range.
    range: Array
    velocity: Array
    acceleration: Array
    removed: Array
    #: The accelerations near the ends, which the three above leave out.
    ends: Array


def automatic_cutoff(time: Array, positions: Array, velocities: Array | None = None) -> Choice:
    """One cut-off for positions (N, k) that are to be differentiated twice, and velocities (N, j)
    once.

    A long log is judged a stretch at a time. Wherever the cut-off so far removes more than noise,
    it is chosen again.
    """
    values = positions if velocities is None else np.hstack([positions, velocities])
    twice = np.arange(values.shape[1]) < positions.shape[1]
    varies = np.ptp(values, axis=0) > 0
    if len(time) < FEWEST_SAMPLES or not varies.any():
        return Choice(None, 0.0)
    values = values[:, varies]
    twice = twice[varies]
    rows = stretch_around_peak(
        norm(values - uniform_filter1d(values, _SHARP, axis=0, mode="nearest"))
    )
    choice = _chosen(time[rows], values[rows], twice)
    is_judged = np.zeros(len(time), dtype=bool)
    is_judged[rows] = True
    while choice.cutoff and not is_judged.all():
        removed = norm(values - smoothed(time, values, choice.cutoff, AUTOMATIC_ORDER)(time))
        if removed[~is_judged].max() <= _BEYOND_NOISE * removed[is_judged].max():
            break
        rows = stretch_around_peak(removed * ~is_judged)
        is_judged[rows] = True
        choice = max(
            choice, _chosen(time[rows], values[rows], twice), key=lambda x: x.cutoff or np.inf
        )
    return choice


def _chosen(time: Array, values: Array, twice: Array) -> Choice:
    """For one stretch. `twice` (k,) marks the columns that are positions."""
    levels = [_level(time, values, twice, cutoff) for cutoff in (*_ladder(time), np.inf)]
    sizes = np.array([_size(level.acceleration) for level in levels]) + 1e-300
    changes = np.array(
        [np.inf, *(_size(b.acceleration - a.acceleration) for a, b in pairwise(levels))]
    )
    shares = changes / sizes
    excursions = _without_travel(time, values)
    valley = _valley(levels, changes, shares, _size(excursions))
    best = int(np.argmin(shares[:-1])) if valley is None else valley
    unsmoothed = _size(levels[-1].acceleration - levels[best].acceleration) / sizes[best]
    is_exact = np.abs(levels[best].removed).max() <= 1e-12 * np.abs(values).max()
    if unsmoothed < _NOISELESS or is_exact:
        return Choice(None, 0.0)
    rungs = levels[:-1]
    cutoff = (
        _by_velocities(rungs)
        if valley is None
        else levels[_steadiest_at_the_ends(levels, valley)].cutoff
    )
    if np.isinf(cutoff):
        return Choice(None, float(shares[best]))
    return Choice(_keeping_ranges(rungs, cutoff, np.ptp(excursions, axis=0)), float(shares[best]))


def _without_travel(time: Array, values: Array) -> Array:
    """(N, k) less each column's straight line.

    A runner's steady travel says nothing of how much the limbs move.
    """
    elapsed = time - time.mean()
    centred = values - values.mean(axis=0)
    return np.asarray(centred - np.outer(elapsed, elapsed @ centred / (elapsed @ elapsed)))


def _by_velocities(rungs: list[_Level]) -> float:
    """The geometric mean of the cut-offs, each weighted by how little the velocities change above
    it.
    """
    shares = []
    for lower, higher in pairwise(rungs):
        variation = _size(higher.velocity - higher.velocity.mean(axis=0))
        shares.append((_size(higher.velocity - lower.velocity) + 1e-12) / (variation + 1e-12))
    cutoffs = [rung.cutoff for rung in rungs[:-1]]
    return float(np.exp(np.average(np.log(cutoffs), weights=np.power(shares, _WEIGHTING))))


def _keeping_ranges(rungs: list[_Level], cutoff: float, excursions: Array) -> float:
    """The cut-off, raised until doubling it would not widen any moving column's range.

    The sizes that chose it are sums over the columns, in which one quick joint is outvoted by many
    slow ones.
    """
    first = sum(rung.cutoff <= cutoff for rung in rungs) - 1
    for rung, doubled in zip(rungs[first:], rungs[first + 2 :], strict=False):
        moves = doubled.range > _CLEAR_RANGE * doubled.removed.std(axis=0)
        moves &= excursions > _MINOR_RANGE * excursions.max()
        if (rung.range >= _RANGE_KEPT * doubled.range)[moves].all():
            return max(cutoff, rung.cutoff)
    return max(cutoff, rungs[-2].cutoff)


def _steadiest_at_the_ends(levels: list[_Level], best: int) -> int:
    """In a wide valley many cut-offs agree away from the ends, so the ends decide among them."""
    inner = levels[best].acceleration
    alike = [
        k
        for k in range(1, len(levels) - 1)
        if _size(levels[k].acceleration - inner) < _ALIKE * _size(inner)
    ]
    return min(alike, key=lambda k: _size(levels[k].ends - levels[k - 1].ends), default=best)


def stretch_around_peak(sizes: Array) -> slice:
    """As many rows as can be judged at once, around the largest of `sizes` (N,)."""
    first = int(
        np.clip(np.argmax(sizes) - _MOST_SAMPLES // 2, 0, max(len(sizes) - _MOST_SAMPLES, 0))
    )
    return slice(first, first + _MOST_SAMPLES)


def _ladder(time: Array) -> list[float]:
    """From about one cycle in the whole log, to nearly half the sampling rate."""
    highest = 0.4 * sample_rate(time)
    count = max(2, int(2 * np.log2(highest * np.ptp(time))))
    return [highest / 2 ** (rung / 2) for rung in range(count, -1, -1)]


def _level(time: Array, values: Array, twice: Array, cutoff: float) -> _Level:
    spline = smoothed(time, values, None if np.isinf(cutoff) else cutoff, AUTOMATIC_ORDER)
    kept = spline(time)
    rate = spline(time, 1)
    acceleration = np.where(twice, spline(time, 2), rate)
    margin = max(1, int(_ENDS * len(time)))
    inner = slice(margin, -margin)
    return _Level(
        cutoff=cutoff,
        range=np.ptp(kept, axis=0),
        velocity=np.where(twice, rate, kept)[inner],
        acceleration=acceleration[inner],
        removed=(values - kept)[inner],
        ends=np.delete(acceleration, inner, axis=0),
    )


def _size(values: Array) -> float:
    """A mean of fourth powers, so that a brief fast movement counts in a long slow log."""
    return float(np.mean(np.vecdot(values, values) ** 2) ** 0.25)


def _valley(levels: list[_Level], changes: Array, shares: Array, spread: float) -> int | None:
    """The level in the accelerations' valley, or None if they show no clear one."""
    removed = np.array([_size(level.removed) for level in levels])
    # White noise shows most of its size two rungs from the top. A cut-off that removes far more
    # removes motion.
    keeps_motion = removed <= max(_MOST_REMOVED * spread, 2 * removed[-4 if len(levels) > 4 else 0])
    around = np.r_[np.inf, shares, np.inf]
    valleys = np.flatnonzero(
        keeps_motion & (shares <= around[:-2]) & (shares <= around[2:]) & (shares < CLEAR)
    )
    if not valleys.size:
        return None
    # Noise that was filtered or upsampled has a valley above it too. So has a second, faster part
    # of the motion.
    top = int(valleys[-1])
    for lower in valleys[:-1].tolist():
        between = levels[top].acceleration - levels[lower].acceleration
        growth = (changes[lower + 1 : top + 1] / np.maximum(changes[lower:top], 1e-300)).max()
        kurtosis = (_size(between) ** 2 / max(np.vecdot(between, between).mean(), 1e-300)) ** 2
        is_noise = (
            growth < _BROADBAND_GROWTH
            and kurtosis < _STEADY_KURTOSIS
            and removed[lower] < _SMALL * spread
        )
        if is_noise or _size(between) < CLEAR / 2 * _size(levels[top].acceleration):
            return int(lower)
    return top
