"""The map at a frame, and the linearisation, each against differences of a simulation."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import random_tree
from tests.references import frame_states


@pytest.fixture
def flying(tmp_path):
    rng = np.random.default_rng(3)
    plant = ad.load(random_tree(tmp_path, rng, 3, ("revolute",), passive=False), floating_base=True)
    return (
        plant,
        plant.tree.coordinates.random(rng, 1, 1.0)[0],
        rng.normal(size=9),
        rng.normal(size=3),
    )


def test_the_map_at_a_frame_gives_its_acceleration(flying):
    plant, q, v, u = flying
    motion = ad.simulate(plant, q, v, [0, 1e-5, 2e-5], u)
    positions, velocities = frame_states(plant, motion.q, motion.v, "tip")
    tip = ad.affine_map(plant, motion.q[1], motion.v[1]).at("tip")
    assert_allclose(tip.drift + tip.H @ u, (velocities[2] - velocities[0]) / 2e-5, atol=1e-5)
    assert_allclose(
        np.r_[tip.position, tip.velocity, tip.J @ motion.v[1]],
        np.r_[positions[1], velocities[1], velocities[1]],
    )
    assert_allclose(ad.affine_map(plant, motion.q, motion.v).at("tip").H[1], tip.H)


def test_the_state_jacobians_predict_a_nearby_motion_of_a_floating_base(flying):
    plant, q, v, u = flying
    change, push, step = (
        np.random.default_rng(0).normal(0, 1e-5, 18),
        np.array([1e-5, 0, -2e-5]),
        1e-4,
    )
    times = [0, step, 2 * step]
    usual = ad.simulate(plant, q, v, times, u)
    nearby = ad.simulate(
        plant, pin.integrate(plant.model, q, change[:9]), v + change[9:], times, u + push
    )
    apart = [
        np.r_[pin.difference(plant.model, usual.q[k], nearby.q[k]), nearby.v[k] - usual.v[k]]
        for k in range(3)
    ]
    slopes = ad.derivatives(plant, usual.q[1], usual.v[1], u)
    assert_allclose(
        slopes.A @ apart[1] + slopes.B @ push, (apart[2] - apart[0]) / (2 * step), atol=2e-8
    )
    tangent = ad.affine_map(plant, usual.q[1], usual.v[1])
    assert_allclose(tangent.f_tangent + tangent.G_tangent @ u, np.r_[usual.v[1], usual.a[1]])
