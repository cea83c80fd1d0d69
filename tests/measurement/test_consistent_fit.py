"""The parts of the consistent fit, each against another way of working it out."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

import affinedrift_pin as ad
from affinedrift_pin.measurement.consistent.spline import Offsets


def test_the_momentums_slopes_are_its_differences():
    tree = ad.human().tree
    rng = np.random.default_rng(0)
    state = rng.normal(size=(3, 1, tree.coordinates.nv))
    nudge = 1e-6 * rng.normal(size=state.shape)
    _, slopes = tree.momentum_rate(*state)
    change = tree.momentum_rate(*(state + nudge))[0] - tree.momentum_rate(*(state - nudge))[0]
    assert_allclose(np.einsum("kmv,kv->m", slopes[0], nudge[:, 0]), change[0] / 2, rtol=1e-5)


def test_the_banded_step_is_the_dense_least_squares():
    rng = np.random.default_rng(1)
    time = np.linspace(2, 3, 41)
    roots = rng.normal(size=(41, 3, 3))
    residuals = rng.normal(size=(41, 2))
    slopes = rng.normal(size=(41, 3, 2, 3)) * np.reshape([1, 0.1, 0.01], (3, 1, 1))
    offsets = Offsets(time, 0.125, 3)
    offsets.resist(roots.mT @ roots, frequency=2.0)
    offsets.step(residuals, slopes)

    spline = BSpline(2 + 0.125 * np.arange(-5, 14), np.eye(13), 5)
    basis = np.stack([spline(time, order) for order in range(3)], axis=1)
    rows = [
        np.einsum("nok,nomv->nmkv", basis, slopes),
        np.einsum("nk,nmv->nmkv", basis[:, 0], roots),
        np.einsum("nk,nmv->nmkv", basis[:, 2], roots) / (4 * np.pi) ** 2,
    ]
    system = np.vstack([part.reshape(-1, 39) for part in rows])
    expected = np.linalg.lstsq(system, np.pad(-residuals.ravel(), (0, 2 * 123)))[0]
    assert_allclose(offsets.coefficients.ravel(), expected, atol=1e-7)
