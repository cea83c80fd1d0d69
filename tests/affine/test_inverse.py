import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import affinedrift_pin as ad
from tests.mechanisms import random_loop, random_tree


def test_torques_parts_and_residual_against_rnea(tmp_path):
    rng = np.random.default_rng(0)
    plant = ad.load(random_tree(tmp_path, rng, 5, ("revolute",)), floating_base=True)
    model, data = plant.model, plant.model.createData()
    q, (v, a) = (
        pin.integrate(model, pin.neutral(model), rng.normal(size=11)),
        rng.normal(size=(2, 11)),
    )
    found, needed = ad.inverse_dynamics(plant, q, v, a), pin.rnea(model, data, q, v, a).copy()
    assert_allclose(found.u, (needed + found.passive)[6:], atol=1e-10)
    assert_allclose(found.residual, np.r_[needed[:6], np.zeros(5)], atol=1e-10)
    assert_allclose(found.gravity, pin.rnea(model, data, q, 0 * v, 0 * a), atol=1e-10)
    assert_allclose(found.inertial, pin.crba(model, data, q) @ a, atol=1e-10)
    assert (found.nullity, found.allocation_dependent) == (0, ())
    assert found.passive[6:] @ v[6:] > 0


def test_a_known_disturbance_is_not_solved_for():
    plant = ad.load(
        "arm_2r",
        gravity=(0, 0, 0),
        input=[{"name": "w", "frame": "tip", "force": [0, 0, -1], "role": "disturbance"}],
    )
    assert ad.inverse_dynamics(plant, [0, 0], [0, 0], [0, 0], known={"w": 3}).u == pytest.approx(
        [6, 3, 3]
    )


@pytest.mark.parametrize("allocation", ["min-norm", "strength", "bounded"])
def test_allocations_against_a_general_optimiser(tmp_path, allocation):
    rng = np.random.default_rng(4)
    limits = np.array([[-1.0, 4.0], [-8, 0.5], [-2, 2]] * 3)
    plant, q = random_loop(tmp_path, rng, bounds={f"j{k}": limit for k, limit in enumerate(limits)})
    state = ad.project(plant, q, rng.normal(size=9))
    true = limits[np.arange(9), rng.integers(2, size=9)] * 0.95
    a = ad.decompose(plant, state.q, state.v, true).total
    found = ad.inverse_dynamics(plant, state.q, state.v, a, allocation=allocation)
    gain = ad.affine_map(plant, state.q, state.v).H
    rows = np.linalg.svd(gain)[2][:3]
    weights = 1 if allocation == "min-norm" else np.abs(limits).max(axis=1) ** -2
    best = minimize(
        lambda u: weights * u @ u,
        true,
        method="SLSQP",
        tol=1e-15,
        constraints={"type": "eq", "fun": lambda u: rows @ (u - true)},
        bounds=limits if allocation == "bounded" else None,
    )
    assert_allclose(found.u, best.x, atol=1e-5)
    assert_allclose(found.residual, 0, atol=1e-8)
    assert (found.nullity, found.allocation_dependent) == (6, plant.inputs[1:]), (
        "j0 is outside the loop"
    )
    assert_allclose(gain @ found.null_space, 0, atol=1e-9)
    if allocation == "bounded":
        assert np.isclose(found.u[:, None], limits).any(), "this case must meet a bound"
