"""The quadratic program, against answers that are found by trying every set of limits."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from affinedrift_pin.affine.inputs.allocation import InputSpace


def by_enumeration(effects, wanted, bounds):
    """Each input is at its lower bound, at its upper bound or free.

    The closest wins, and then the least.
    """
    candidates = []
    for places in product(range(3), repeat=len(bounds)):
        is_free = np.array(places) == 2
        u = np.where(is_free, 0.0, bounds[np.arange(len(bounds)), np.array(places) % 2])
        u[is_free] = np.linalg.lstsq(effects[:, is_free], wanted - effects @ u)[0]
        if (u >= bounds[:, 0] - 1e-12).all() and (u <= bounds[:, 1] + 1e-12).all():
            candidates.append((round(np.linalg.norm(effects @ u - wanted), 9), u @ u, tuple(u)))
    return min(candidates)[2]


@pytest.mark.parametrize("seed", range(24))
def test_bounded_inputs_come_closest_and_are_then_least(seed):
    rng = np.random.default_rng(seed)
    effects = rng.normal(size=(3, 5)) * 10.0 ** rng.uniform(-1, 1, (3, 1))
    if seed % 3 == 0:
        effects[2] = effects[0]
    bounds = np.tile([0.0, 1.0] if seed % 2 else [-1.0, 1.0], (5, 1))
    # About half of these are out of reach.
    wanted = effects @ rng.uniform(-1.5, 2, 5)
    found = InputSpace(effects[None], np.ones((1, 5))).least(wanted[None], np.ones(5), bounds)[0]
    assert_allclose(found, by_enumeration(effects, wanted, bounds), atol=1e-6)
