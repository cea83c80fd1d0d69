import numpy as np
import pytest

import affinedrift_pin as ad
from tests.references import frame_states

Q, V = np.array([-0.2, 0.5]), np.array([1.0, -2.0])


@pytest.fixture(scope="module")
def arm():
    return ad.load("arm_muscles")


@pytest.fixture(scope="module")
def lagged(arm):
    return ad.load(
        "arm_muscles", muscle=[m.model_dump() | {"input": "excitation"} for m in arm.spec.muscle]
    )


def path_length(muscle, q):
    points = [
        {"name": f"p{k}", "parent": point.frame, "xyz": point.xyz}
        for k, point in enumerate(muscle.path)
    ]
    plant = ad.load("arm_muscles", frame=points)
    places = np.array([frame_states(plant, q, 0 * q, point["name"])[0] for point in points])
    return np.linalg.norm(np.diff(places, axis=0), axis=2).sum(axis=0)


def test_loads_follow_from_differences_of_path_length(arm):
    found, passive = ad.affine_map(arm, Q, V), np.zeros(2)
    for index, muscle in enumerate(arm.spec.muscle):
        length, *nudged = path_length(
            muscle, Q + 1e-6 * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
        )
        arms = -(np.array(nudged[:2]) - nudged[2:]) / 2e-6
        fibre = (length - muscle.tendon_length) / muscle.optimal_length
        w = -arms @ V / (10 * muscle.optimal_length)
        fv = (1 + w) / (1 - 4 * w) if w < 0 else 1 + 0.4 * w / (w + 0.08)
        np.testing.assert_allclose(
            found.B[:, index],
            muscle.max_force * np.exp(-((fibre - 1) ** 2) / 0.45) * fv * arms,
            atol=1e-6,
        )
        passive += muscle.max_force * np.expm1(4 * max(fibre - 1, 0) / 0.6) / np.expm1(4) * arms
    assert (np.abs(found.B) > 1).all(axis=0).sum() == 2, "two muscles cross both joints"
    assert np.abs(passive).max() > 0.1
    np.testing.assert_allclose(
        found.M @ ad.decompose(arm, Q, V, np.ones(6))["elastic"], passive, atol=1e-7
    )


def test_excitation_has_no_instant_effect(arm, lagged):
    activation = np.linspace(0.1, 0.6, 6)
    parts = ad.decompose(lagged, Q, V, np.ones(6), activation=activation)
    np.testing.assert_allclose(parts.drift, ad.decompose(arm, Q, V, activation).total)
    np.testing.assert_array_equal(parts.total, parts.drift)
    np.testing.assert_allclose(
        ad.affine_map(lagged, Q, V, activation=activation).G[4:], np.eye(6) / 0.04
    )
    with pytest.raises(ad.AffineDriftError, match="activation"):
        ad.decompose(lagged, Q, V)


def test_step_response_and_decay_in_a_ztcf(lagged):
    time = np.linspace(0, 0.2, 41)
    motion = ad.simulate(lagged, Q, 0 * V, time, np.full(6, 0.1), activation=np.zeros(6))
    np.testing.assert_allclose(motion.activation[:, 0], 0.1 * (1 - np.exp(-time / 0.04)), atol=1e-9)
    branch = ad.ztcf(lagged, motion, 0.1)
    np.testing.assert_allclose(
        branch.activation, np.outer(np.exp(-time[:21] / 0.04), motion.activation[20]), atol=1e-8
    )


def test_bounded_allocation_and_co_contraction(arm):
    wanted = ad.decompose(arm, Q, V, [0.3, 0.2, 0.4, 0.3, 0.2, 0.1]).total
    found = ad.inverse_dynamics(arm, Q, V, wanted)
    assert found.allocation == "bounded"
    assert found.u.min() >= 0
    assert found.nullity == 4
    for u in (found.u, found.u + found.null_space @ np.ones(4)):
        np.testing.assert_allclose(ad.decompose(arm, Q, V, u).total, wanted, atol=1e-8)
    assert np.abs(ad.inverse_dynamics(arm, Q, V, [5000, 0]).residual).max() > 100


def test_an_affine_input_law_puts_its_offset_in_the_drift():
    law = {
        "inputs": ["w"],
        "function": lambda q, v, u: [np.cos(q[0]) * u[0] - 2 * q[0] - 0.5 * v[0]],
    }
    parts = ad.decompose(ad.load("pendulum", passive=["pivot"], input_law=[law]), [0.3], [2], [4])
    assert [parts[name][0] for name in ("w", "elastic", "damping")] == pytest.approx(
        [4 * np.cos(0.3), -0.6, -1]
    )


@pytest.mark.parametrize(
    "law",
    [
        lambda u: u[0] ** 2,
        lambda u: u[0] * u[1],
        lambda u: abs(u[0]),
        lambda u: np.clip(u[0], -3, 3),
    ],
)
def test_a_law_that_is_not_affine_is_refused(law):
    plant = ad.load(
        "pendulum", input_law=[{"inputs": ["a", "b"], "function": lambda q, v, u: [law(u)]}]
    )
    with pytest.raises(ad.AffineDriftError, match="not affine"):
        ad.decompose(plant, [0.3], [0], [0, 5, 1])
