"""Pushes that MuJoCo simulates, found again from the logs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.references import with_warnings

mujoco = pytest.importorskip("mujoco")
AXES = ("0 0 1", "0 1 0", "1 0 0", "0 1 0", "1 0 0", "0 1 0", "1 0 0")
POSTURE = np.array([0.2, -0.6, 0.4, 1.4, 0.5, 0.9, 0.1])


@pytest.fixture(scope="module")
def pushed(tmp_path_factory):
    """A servoed arm, its log, and the wrench at its hand's origin."""
    bodies = "".join(
        f'<body name="b{k}" pos="{0.2 * bool(k)} 0 0.05"><joint name="j{k}" axis="{axis}" '
        'damping="0.5" armature="0.05"/><inertial pos="0.1 0 0" mass="1" '
        'diaginertia="0.01 0.01 0.01"/>'
        for k, axis in enumerate(AXES)
    )
    motors = "".join(f'<motor joint="j{k}"/>' for k in range(7))
    path = tmp_path_factory.mktemp("arm") / "arm.xml"
    path.write_text(
        f'<mujoco><option timestep="0.002" integrator="RK4"/><worldbody>{bodies}{"</body>" * 7}'
        f"</worldbody><actuator>{motors}</actuator></mujoco>"
    )
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qpos = POSTURE
    rows = []
    for time in np.arange(1000) * 0.002:
        mujoco.mj_forward(model, data)
        target = POSTURE + 0.1 * np.sin(2 * time)
        data.ctrl = data.qfrc_bias + 150 * (target - data.qpos) - 6 * data.qvel
        push = np.exp(-(((time - 1) / 0.25) ** 2)) * np.array([12, -8, 20, 0.5, 0, -1])
        data.xfrc_applied[7] = push  # MuJoCo applies it at the centre of mass
        mujoco.mj_forward(model, data)
        push[3:] += np.cross(data.xipos[7] - data.xpos[7], push[:3])
        rows.append([np.array(x) for x in (time, data.qpos, data.qvel, data.qacc, data.ctrl, push)])
        mujoco.mj_step(model, data)
    return ad.load(path), *map(np.array, zip(*rows, strict=True))


def test_an_exact_log_gives_the_push(pushed):
    plant, time, q, v, a, u, push = pushed
    motion = ad.make_motion(plant, time, q, v, a, u)
    assert_allclose(ad.external_wrench(motion, "b6"), push, atol=1e-6)


def test_a_noisy_joint_counts_for_less(pushed):
    plant, time, q, v, a, u, push = pushed
    noise = np.random.default_rng(0).normal(size=u.shape) * [0.05, 0.05, 1, 0.05, 0.05, 0.05, 0.05]
    motion, _ = with_warnings(ad.make_motion, plant, time, q, v, a, u + noise)
    jacobians = ad.affine_map(plant, q, v).at("b6").J
    plain = (np.linalg.pinv(jacobians.mT) @ motion.residual[..., None])[..., 0]
    error = np.linalg.norm(ad.external_wrench(motion, "b6") - push)
    assert error < 0.6 * np.linalg.norm(plain - push)


def test_the_command_writes_it_from_angles_alone(pushed, tmp_path):
    plant, time, q, _, _, u, push = pushed
    motion, _ = with_warnings(ad.make_motion, plant, time, q, u=u)
    results, _ = with_warnings(ad.analyze, plant, motion, tmp_path, external="b6", branches=0)
    table = results["external"]
    assert list(table) == ["time", "fx", "fy", "fz", "mx", "my", "mz"]
    assert_allclose(table.to_numpy()[50:-50, 1:], push[50:-50], atol=0.3)


def test_a_planar_arm_finds_its_payload_and_says_what_it_cannot_see():
    plant = ad.load("arm_2r")
    loaded = ad.load("arm_2r", payload=[{"frame": "tip", "mass": 2.0}])
    q = np.tile([0.3, 1.0], (10, 1))
    u = ad.inverse_dynamics(loaded, q, 0 * q, 0 * q).u
    motion, _ = with_warnings(ad.make_motion, plant, np.arange(10) / 10, q, 0 * q, 0 * q, u)
    wrench, said = with_warnings(ad.external_wrench, motion, "tip")
    assert_allclose(wrench[0], np.r_[2 * plant.gravity, 0, 0, 0], atol=0.01)
    assert len(said["unseen_wrench"].fields["components"]) >= 4
    with pytest.raises(ad.AffineDriftError, match="No measured torque"):
        ad.external_wrench(ad.make_motion(plant, np.arange(10) / 10, q, 0 * q, 0 * q), "tip")
