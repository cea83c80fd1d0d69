from dataclasses import FrozenInstanceError, replace

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_simpson

import affinedrift_pin as ad
from tests.mechanisms import free_body, random_tree
from tests.references import energies, frame_states, speed


def test_pendulum():
    parts = ad.decompose(ad.load("pendulum"), [0.7], [2.0], [9.81 * np.sin(0.7)])
    assert parts.drift == pytest.approx([-9.81 * np.sin(0.7)])
    assert parts.total == pytest.approx([0], abs=1e-14)


@pytest.mark.parametrize(
    ("u", "expected"),
    [
        ((0, 0), (-0.7709, 2.5089)),
        ((2, 0), (1.8448, -1.1359)),
        ((0, 1), (-2.5933, 9.0483)),
        ((2, 1), (0.0224, 5.4035)),
    ],
)
def test_double_pendulum(u, expected):
    parts = ad.decompose(
        ad.load("double_pendulum", gravity=(0, 0, 0)), [0.5, -0.8], [1, -0.5], [u[0] + u[1], u[1]]
    )
    assert_allclose(np.cumsum(parts.total), expected, atol=5e-5)


def test_arm_with_a_force_on_its_tip():
    plant = ad.load("arm_2r", input=[{"name": "push", "frame": "tip", "force": [0, 0, 1]}])
    mass, jacobian = np.array([[8 / 3, 5 / 6], [5 / 6, 1 / 3]]), np.cos(0.4) * np.array([2, 1])
    assert_allclose(ad.affine_map(plant, [0.4, 0], [0, 0]).M, mass)
    parts = ad.decompose(plant, [0.4, 0], [1, 2], {"push": 3})
    assert_allclose(parts["push"], np.linalg.solve(mass, 3 * jacobian))
    assert parts.power()["push"] == pytest.approx(3 * jacobian @ [1, 2])


def test_free_body(tmp_path):
    inputs = [
        {"name": f"{kind}{k}", "frame": "body", kind: np.eye(3)[k], "axes": "body"}
        for kind in ("force", "couple")
        for k in range(3)
    ]
    rotation, inertia = pin.exp3(np.array([0.3, -0.5, 0.8])), np.array([0.1, 0.2, 0.25])
    v, w, f, n = np.random.default_rng(0).normal(size=(4, 3))
    q = np.r_[1, 2, 3, pin.Quaternion(rotation).coeffs()]
    parts = ad.decompose(free_body(tmp_path, input=inputs), q, np.r_[v, w], np.r_[f, n])
    assert_allclose(parts.total[:3], rotation.T @ [0, 0, -9.81] - np.cross(w, v) + f / 2)
    assert_allclose(parts.total[3:], (n - np.cross(w, inertia * w)) / inertia)
    offset = ad.decompose(
        free_body(tmp_path, (0.1, 0.2, -0.3), input=inputs), q, np.r_[v, w], np.r_[f, n]
    )
    assert_allclose(offset.at_com().total, [0, 0, -9.81] + rotation @ f / 2)


@given(st.integers(0, 10**6))
def test_each_source_against_its_own_run_of_aba(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    plant = ad.load(random_tree(tmp_path_factory.mktemp("tree"), rng, 7))
    model, weightless = plant.model, plant.model.copy()
    weightless.gravity = pin.Motion.Zero()
    step, v, u = rng.normal(size=(3, 7))
    q, rest = pin.integrate(model, pin.neutral(model), step), np.zeros(7)
    parts = ad.decompose(plant, q, v, u)
    runs = {
        "gravity": (model, rest, rest),
        "velocity": (weightless, v, rest),
        "j3": (weightless, rest, u * np.isin(plant.inputs, "j3")),
    }
    for source, (which, speeds, load) in runs.items():
        data = which.createData()
        expected = pin.aba(which, data, q, speeds, load).copy()
        assert_allclose(parts[source], expected, atol=1e-9)
        pin.forwardKinematics(which, data, q, speeds, expected)
        at_tip = pin.getFrameClassicalAcceleration(
            which, data, which.getFrameId("tip"), pin.LOCAL_WORLD_ALIGNED
        )
        assert_allclose(parts.at("tip")[source], at_tip.vector, atol=1e-9)
    assert_allclose(parts.zvcf, pin.aba(model, model.createData(), q, rest, rest), atol=1e-9)
    data, index = model.createData(), model.getJointId("j2")
    pin.forwardKinematics(model, data, q)
    pin.rnea(model, data, q, v, parts.total)
    carried = data.f[index].vector.reshape(2, 3) @ data.oMi[index].rotation.T
    assert_allclose(parts.joint_wrench("j2").total, carried.ravel(), atol=1e-9)
    affine = ad.affine_map(plant, step, v)
    assert_allclose(affine.f + affine.G @ u, np.r_[v, parts.total], atol=1e-9)


def test_rates_and_work_against_a_simulated_motion(reach):
    plant, motion = reach
    parts = ad.decompose(plant, motion.q, motion.v, motion.u)
    ahead, behind = (
        speed(plant, replace(motion, q=motion.q + h * motion.v, v=motion.v + h * motion.a), "tip")
        for h in (1e-6, -1e-6)
    )
    assert_allclose(parts.speed_rate("tip").total, (ahead - behind) / 2e-6, atol=1e-6)
    kinetic, potential = energies(plant, motion)
    work = parts.work(motion.time)
    assert_allclose(work.total, kinetic - kinetic[0], atol=1e-6)
    assert_allclose(work["gravity"], potential[0] - potential, atol=1e-6)
    # What flows through the elbow is what the forearm gains. It is a uniform rod of 1 kg and 1 m.
    (elbow, at_elbow), (tip, at_tip) = (
        frame_states(plant, motion.q, motion.v, name) for name in ("forearm", "tip")
    )
    spin, centre_speed = (
        motion.v.sum(axis=1),
        np.linalg.norm((at_elbow + at_tip)[:, :3], axis=1) / 2,
    )
    energy = centre_speed**2 / 2 + spin**2 / 24 + 9.81 * (elbow + tip)[:, 2] / 2
    flow = parts.joint_power("elbow").total
    assert_allclose(
        cumulative_simpson(flow.sum(axis=1), x=motion.time, initial=0),
        energy - energy[0],
        atol=1e-5,
    )
    assert_allclose(flow[:, 1], motion.u[:, 1] * spin, atol=1e-10)


def test_one_joint_has_the_same_shapes_as_many():
    parts = ad.decompose(ad.load("pendulum"), [[0.1], [0.2], [0.3]], [[1.0]] * 3, [2.0])
    assert (parts.total.shape, parts.at("tip").total.shape, parts.at_com().total.shape) == (
        (3, 1),
        (3, 6),
        (3, 3),
    )
    assert parts.to_dataframe([0, 1, 2]).query("source == 'pivot'")[
        "pivot"
    ].tolist() == pytest.approx([2, 2, 2])


@pytest.mark.parametrize(
    ("q", "v", "words"),
    [
        ([0.1, 0.2, 0.3], [0, 0], r"shape \(3,\); expected \(2,\).*shoulder, elbow"),
        ([[0, 0]] * 3, [[0, 0]] * 2, r"v has shape \(2, 2\)"),
        ([0, np.nan], [0, 0], "q holds nan"),
        ([0, 0], [1e200, 0], "finite"),
        ([0, 0], [1j, 0], "real numbers"),
        ([], [], "shape"),
        (np.ma.array([0, 0], mask=[0, 1]), [0, 0], "masked"),
        ([1, 1, 1, 0], [0, 0], "cosine and sine of shoulder"),
    ],
)
def test_bad_states(q, v, words):
    with pytest.raises(ad.AffineDriftError, match=words):
        ad.decompose(ad.load("arm_2r"), q, v)


def test_bad_names_and_quaternions(tmp_path):
    parts = ad.decompose(ad.load("arm_2r"), [0, 0], [0, 0])
    with pytest.raises(ad.AffineDriftError, match="Did you mean 'tip'"):
        parts.at("tipp")
    with pytest.raises(ad.AffineDriftError, match="gravity, velocity, shoulder, elbow"):
        parts["knee"]
    with pytest.raises(ad.AffineDriftError, match="length 1"):
        ad.decompose(free_body(tmp_path), [0, 0, 0, 0, 0, 0, 2], np.zeros(6))


def test_results_are_immutable_and_own_their_arrays():
    plant, q = ad.load("arm_2r"), np.array([0.3, 0.8])
    parts = ad.decompose(plant, q, [1, 2])
    expected = ad.decompose(plant, q.astype(">f8"), [1, 2]).at("tip").total.copy()
    q[:] = 0
    ad.decompose(plant, q, q)
    np.testing.assert_array_equal(parts.at("tip").total, expected)
    with pytest.raises(ValueError, match="read-only"):
        parts.total[0] = 1
    with pytest.raises(FrozenInstanceError):
        parts.drift = None
