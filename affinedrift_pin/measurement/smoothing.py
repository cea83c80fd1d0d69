"""Smoothing and differentiation by a penalised quintic spline (a Whittaker smoother).

With a penalty of order d its gain is 1 / (1 + (f / cutoff)^(2d)): that of a Butterworth filter of
order d run forwards and backwards. Unlike that filter it takes uneven samples and gaps, and it
needs no padding, so it invents nothing at a cut.
"""

from math import ceil, comb

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, make_interp_spline
from scipy.linalg import solveh_banded

from ..core.arrays import Array
from ..core.errors import AffineDriftError

FEWEST_SAMPLES = 8
_DEGREE = 5
# More knots than this in a period of the cut-off add nothing and spoil the conditioning.
_KNOTS_PER_PERIOD = 12
# A sample beside a gap stands for at most this many mean steps.
_MOST_STEPS_COVERED = 3


def sample_rate(time: Array) -> float:
    """Return the mean sampling rate (Hz)."""
    return float((len(time) - 1) / (time[-1] - time[0]))


def smoothed(
    time: Array, values: Array, cutoff: float | None, order: int = 3, weights: Array | None = None
) -> BSpline:
    """Fit a spline to samples, as a low-pass filter without lag.

    Args:
        time: (N,) increasing seconds.
        values: (N, k), with none missing.
        cutoff: The frequency (Hz) at which the gain is a half, or None to pass through the samples.
        order: That of the penalty, and so of the equivalent Butterworth filter.
        weights: (N,): how much each sample counts, where 1 is the usual.
    """
    if cutoff is None:
        return make_interp_spline(time, values, k=min(_DEGREE, len(time) - 1))
    _check_cutoff(time, cutoff)
    duration = time[-1] - time[0]
    span_count = max(FEWEST_SAMPLES, ceil(duration * cutoff * _KNOTS_PER_PERIOD))
    span_count = min(span_count, len(time) - 1)
    spacing = duration / span_count
    knots = time[0] + spacing * np.arange(-_DEGREE, span_count + _DEGREE + 1)
    basis = BSpline.design_matrix(time, knots, _DEGREE, extrapolate=True)

    # Each sample counts for the time that it covers, so that crowded samples do not raise the
    # cut-off.
    shares = _time_covered(time) / spacing
    if weights is not None:
        shares = shares * weights
    weighted = basis.T.multiply(shares).tocsr()

    # The normal equations are (B'WB + penalty) c = B'W y, whose matrix is banded.
    system = weighted @ basis + _penalty(span_count + _DEGREE, order, cutoff * spacing)
    offsets = range(max(_DEGREE, order), -1, -1)
    bands = np.array([np.pad(system.diagonal(offset), (offset, 0)) for offset in offsets])
    # Fitting the change from the first row keeps a constant column exactly constant.
    coefficients = solveh_banded(bands, weighted @ (values - values[0]))
    return BSpline(knots, coefficients + values[0], _DEGREE)


def _check_cutoff(time: Array, cutoff: float) -> None:
    if len(time) < FEWEST_SAMPLES:
        raise AffineDriftError(
            f"Smoothing needs at least {FEWEST_SAMPLES} samples, and there are {len(time)}."
        )
    nyquist = sample_rate(time) / 2
    if not 0 < cutoff < nyquist:
        raise AffineDriftError(
            f"The cut-off is {cutoff:g} Hz. Choose one above 0 and below half the sampling rate, "
            f"{nyquist:.4g} Hz."
        )


def _time_covered(time: Array) -> Array:
    """Return the time (N,) that each sample stands for: the mean of the steps on either side."""
    steps = np.diff(time)
    covered = np.r_[steps[0], (steps[1:] + steps[:-1]) / 2, steps[-1]]
    return np.asarray(np.minimum(covered, _MOST_STEPS_COVERED / sample_rate(time)))


def _penalty(size: int, order: int, cycles_per_knot: float) -> sparse.spmatrix:
    """Return the penalty (size, size) on the coefficients' differences of this order.

    It is scaled so that a sine wave at the cut-off costs as much to keep as to leave out.
    """
    stencil = [(-1.0) ** k * comb(order, k) for k in range(order + 1)]
    differences = sparse.diags(stencil, range(order + 1), shape=(size - order, size))
    phase = 2 * np.pi * np.minimum(cycles_per_knot, 0.5)
    # This is the height at the knots of a quintic spline whose coefficients are a unit sine wave.
    height = (66 + 52 * np.cos(phase) + 2 * np.cos(2 * phase)) / 120
    roughness = (2 * np.sin(phase / 2)) ** (2 * order) / height**2
    return differences.T @ differences / roughness


def gaps(missing: Array) -> Array:
    """Return the first and one past the last index (runs, 2) of each run of True."""
    padded = np.r_[0, missing.astype(int), 0]
    return np.flatnonzero(np.diff(padded)).reshape(-1, 2)
