"""The least pushes, beside SciPy's solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from affinedrift_pin.core.least_norm import least_pushes


@pytest.mark.parametrize("size", [1.0, 1e3])
def test_the_least_pushes_are_those_of_scipys_nnls(size):
    rng = np.random.default_rng(0)
    effects = size * rng.normal(size=(200, 6, 64))
    effects[:, 0] = np.abs(effects[:, 0])  # as a floor only pushes up, some are out of reach
    effects[:20, :, 32:] = 0
    effects[:3] = 0
    wanted = rng.normal(0, 50, (200, 6))
    expected = [
        nnls(np.vstack([own, np.eye(64)]), np.pad(goal, (0, 64)))[0]
        for own, goal in zip(effects, wanted, strict=True)
    ]
    assert_allclose(least_pushes(effects, wanted), expected, atol=1e-6)
