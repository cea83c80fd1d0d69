"""The closed forms give the published figures, and the plant gives the closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from affinedrift_pin.validation.independent.formulations import closed_forms
from tests.mechanisms import bead, free_body

ONES = np.ones(2)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_same(actual, expected):
    assert_allclose(actual, expected, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize(
    ("u", "published"),
    [
        ((0, 0), (-0.7709, 2.5089)),
        ((2, 0), (1.8448, -1.1359)),
        ((0, 1), (-2.5933, 9.0483)),
        ((2, 1), (0.0224, 5.4035)),
    ],
)
def test_published_double_pendulum(u, published):
    """Olson (2025) tabulates absolute angles and their conjugate torques."""
    state = np.array([[0.5, -0.8], [1.0, -0.5], [u[0] + u[1], u[1]]])
    parts = closed_forms.double_pendulum(*state, ONES, ONES, ONES / 2, g=0.0)
    assert_allclose(np.cumsum(sum(parts.values())), published, atol=5e-5)


def test_pendulum(rng):
    q, v, u = rng.normal(size=3)
    parts = ad.decompose(ad.load("pendulum"), [q], [v], [u])
    for source, expected in closed_forms.pendulum(q, v, u, 1.0, 1.0, 9.81).items():
        assert_same(parts["pivot" if source == "torque" else source], expected)


def test_double_pendulum(rng):
    q, v, u = rng.normal(size=(3, 2))
    parts = ad.decompose(ad.load("double_pendulum"), q, v, u)
    on_paper = closed_forms.double_pendulum(q, v, u, ONES, ONES, ONES / 2, 9.81)
    for source, expected in on_paper.items():
        assert_same(parts[source], expected)


def test_arm_with_a_tip_force(rng):
    q, v, u, force = rng.normal(size=(4, 2))
    tip_force = {"name": "tip_force", "frame": "tip", "force": [force[0], 0, force[1]]}
    plant = ad.load("arm_2r", input=[tip_force])
    parts = ad.decompose(plant, q, v, [*u, np.linalg.norm(force)])
    for source, expected in closed_forms.arm_2r(q, v, u, force, ONES, ONES, 9.81).items():
        assert_same(parts[source], expected)


def test_bead(tmp_path, rng):
    position = np.array([0.6, 0.8])
    velocity = np.array([-2.4, 1.8])
    force = rng.normal(size=2)
    parts = ad.decompose(bead(tmp_path), position, velocity, force)
    reaction = parts.reaction("ring")
    expected = closed_forms.bead(position, velocity, force, 2.0)
    assert_same((parts["velocity"], reaction["velocity"][:2]), expected["velocity"])
    assert_same((parts["x"] + parts["y"], (reaction["x"] + reaction["y"])[:2]), expected["force"])


def test_free_body(tmp_path, rng):
    rotation = Rotation.from_rotvec(rng.normal(size=3))
    twist, wrench = rng.normal(size=(2, 6))
    force, couple = wrench.reshape(2, 3)
    inputs = [
        {"name": "force", "frame": "body", "force": force, "axes": "body"},
        {"name": "couple", "frame": "body", "couple": couple, "axes": "body"},
    ]
    plant = free_body(tmp_path, input=inputs)
    q = [1, 2, 3, *rotation.as_quat()]
    u = [np.linalg.norm(force), np.linalg.norm(couple)]
    parts = ad.decompose(plant, q, twist, u)
    inertia = np.diag([0.1, 0.2, 0.25])
    expected = closed_forms.free_body(
        rotation.as_matrix(), twist, wrench, 2.0, inertia, plant.gravity
    )
    assert_same(parts["gravity"], expected["gravity"])
    assert_same(parts["velocity"], expected["velocity"])
    assert_same(parts["force"] + parts["couple"], expected["wrench"])
