"""Smoothing and differentiation by a penalised quintic spline (a Whittaker smoother).

With a penalty of order d its gain is 1 / (1 + (f / cutoff)^(2d)): that of a Butterworth filter of
order d run forwards and backwards. Unlike that filter it takes uneven samples and gaps, and it
needs no padding, so it invents nothing at a cut.
"""

from math import comb

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, make_interp_spline
from scipy.linalg import solveh_banded

from ..core.arrays import Array
from ..core.errors import AffineDriftError

FEWEST_SAMPLES = 8
_DEGREE = 5
# Knots closer than this share of the cut-off's period add nothing and spoil the conditioning.
_KNOTS_PER_PERIOD = 12


def sample_rate(time: Array) -> float:
    """Hz. For uneven samples, the mean."""
    return float((len(time) - 1) / (time[-1] - time[0]))


def smoothed(
    time: Array, values: Array, cutoff: float | None, order: int = 3, weights: Array | None = None
) -> BSpline:
    """The spline through, or with a `cutoff` (Hz) near, complete samples (N, k). `weights` is (N,)."""
    if cutoff is None:
        return make_interp_spline(time, values, k=min(_DEGREE, len(time) - 1))
    if len(time) < FEWEST_SAMPLES:
        raise AffineDriftError(
            f"Smoothing needs at least {FEWEST_SAMPLES} samples, and there are {len(time)}."
        )
    rate = sample_rate(time)
    if not 0 < cutoff < rate / 2:
        raise AffineDriftError(
            f"The cut-off is {cutoff:g} Hz. Choose one above 0 and below half the sampling rate, "
            f"{rate / 2:.4g} Hz."
        )
    spans = _span_count(time, cutoff)
    spacing = (time[-1] - time[0]) / spans
    knots = time[0] + spacing * np.arange(-_DEGREE, spans + _DEGREE + 1)
    basis = BSpline.design_matrix(time, knots, _DEGREE, extrapolate=True)
    gaps = np.diff(time)
    # Each sample counts for the time that it covers, so that crowded samples do not raise the
    # cut-off.
    share = np.minimum(np.r_[gaps[0], (gaps[1:] + gaps[:-1]) / 2, gaps[-1]], 3 / rate) / spacing
    weighted = basis.T.multiply(share if weights is None else share * weights).tocsr()
    stencil = [(-1.0) ** k * comb(order, k) for k in range(order + 1)]
    size = spans + _DEGREE
    differences = sparse.diags(stencil, range(order + 1), shape=(size - order, size))
    system = weighted @ basis + differences.T @ differences / _roughness(cutoff * spacing, order)
    bands = np.array(
        [np.pad(system.diagonal(k), (k, 0)) for k in range(max(_DEGREE, order), -1, -1)]
    )
    return BSpline(
        knots, solveh_banded(bands, weighted @ (values - values[0])) + values[0], _DEGREE
    )


def _span_count(time: Array, cutoff: float) -> int:
    return int(
        min(
            len(time) - 1,
            max(FEWEST_SAMPLES, np.ceil((time[-1] - time[0]) * cutoff * _KNOTS_PER_PERIOD)),
        )
    )


def _roughness(cycles_per_knot: Array | float, order: int) -> Array:
    """The penalty on a sine wave of unit height at the samples."""
    phase = 2 * np.pi * np.minimum(cycles_per_knot, 0.5)
    height = (66 + 52 * np.cos(phase) + 2 * np.cos(2 * phase)) / 120
    return np.asarray((2 * np.sin(phase / 2)) ** (2 * order) / height**2)


def gaps(missing: Array) -> Array:
    """(gaps, 2): the first and one past the last index of each run of True."""
    return np.flatnonzero(np.diff(np.r_[0, missing.astype(int), 0])).reshape(-1, 2)
