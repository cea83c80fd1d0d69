"""Motors that drive joints through ratios: their mechanics, their logs and their fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import random_tree
from tests.references import with_warnings

RATIOS = np.array([[45.0, 0.0], [32.0, 32.0]])  # a wrist whose last motor turns with both joints
WRIST = {"motors": ["m1", "m2"], "joints": ["j1", "j2"], "ratios": RATIOS.tolist()}
AT_THE_MOTORS = {"inertia": [4e-5, 3e-4], "friction": [0.02, 0.08], "damping": [2e-4, 1e-3]}


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    return random_tree(folder, np.random.default_rng(1), 3, ("revolute",), True, passive=False)


def rich_motion(seed):
    rng = np.random.default_rng(seed)
    time = np.arange(0, 10, 0.005)
    rates = rng.uniform(0.5, 4, (4, 3))
    angles = time[:, None, None] * rates + rng.uniform(0, 6, (4, 3))
    return time, *(0.4 * (np.sin(angles + k * np.pi / 2) * rates**k).sum(axis=1) for k in range(3))


def motor_torques(arm, q, v, a):
    """Each motor supplies its share of the joints' torques, and its own inertia and friction."""
    of_joints = ad.inverse_dynamics(ad.load(arm), q, v, a).u
    rate = v[:, 1:] @ RATIOS.T
    inertia, friction, damping = map(np.array, AT_THE_MOTORS.values())
    own = inertia * (a[:, 1:] @ RATIOS.T) + friction * np.tanh(rate / RATIOS[:, 0] / 1e-3)
    shares = of_joints[:, 1:] @ np.linalg.inv(RATIOS)
    return np.column_stack([of_joints[:, 0], shares + own + damping * rate])


def test_the_motors_terms_act_at_the_motors(arm):
    plant = ad.load(arm, transmission=[WRIST | AT_THE_MOTORS])
    assert plant.inputs == ("j0", "m1", "m2")
    time, q, v, a = (values[:200] for values in rich_motion(0))
    u = motor_torques(arm, q, v, a)
    assert_allclose(ad.inverse_dynamics(plant, q, v, a).u, u, atol=1e-9)
    assert_allclose(ad.decompose(plant, q[7], v[7], u[7]).total, a[7], atol=1e-9)
    assert ad.energy_flow(plant, ad.make_motion(plant, time, q, v, a)).closure < 1e-4
    assert ad.validate(plant, states=2).passed


def test_a_log_may_hold_either_side_of_the_gears(arm):
    plant = ad.load(arm, transmission=[WRIST])
    time, q, v, a = rich_motion(0)
    of_joints = ad.inverse_dynamics(ad.load(arm), q, v, a).u
    of_motors = of_joints[:, 1:] @ np.linalg.inv(RATIOS)
    first = {"time": time, "j0 (rad)": q[:, 0], "j0_torque": of_joints[:, 0]}
    angles = dict(zip(["m1", "m2"], RATIOS @ q[:, 1:].T, strict=True))
    torques = dict(zip(["m1_torque", "m2_torque"], of_motors.T, strict=True))
    joints = {
        "j1": q[:, 1],
        "j2": q[:, 2],
        "j1_torque": of_joints[:, 1],
        "j2_torque": of_joints[:, 2],
    }
    mixed = {"j1 (rad)": q[:, 1], "m2 (deg)": np.degrees(angles["m2"])}
    for columns in (angles | torques, joints, mixed | torques):
        motion, _ = with_warnings(ad.read_motion, pd.DataFrame(first | columns), plant)
        assert_allclose(motion.q, q, atol=1e-9)
        assert_allclose(motion.u[:, 1:], of_motors, atol=1e-9)
    assert "m1_torque" in motion.to_dataframe()
    with pytest.raises(ad.FileError, match="no column for 'j1', 'j2'"):
        ad.read_motion(pd.DataFrame(first | {"m2": angles["m2"]}), plant)


def test_identify_fits_them_at_the_motors(arm):
    plant = ad.load(arm, transmission=[WRIST])
    time, q, v, a = rich_motion(1)
    u = motor_torques(arm, q, v, a) + np.random.default_rng(0).normal(
        0, [0.05, 0.002, 0.002], q.shape
    )
    found, _ = with_warnings(
        ad.identify, plant, with_warnings(ad.make_motion, plant, time, q, v, a, u)[0]
    )
    fitted = found.to_dataframe().set_index("parameter").fitted
    for key, values in AT_THE_MOTORS.items():
        assert fitted[f"m2.{key}"] == pytest.approx(values[1], rel=0.05)
    assert found.errors().after.max() < 0.12


def test_a_fit_that_harms_one_joint_suggests_the_coupling(arm):
    plant = ad.load(arm)
    logs = []
    for seed, together in ((1, 1.0), (2, -1.0)):
        time, q, v, a = rich_motion(seed)
        for values in (q, v, a):
            values[:, 2] = 0.3 * values[:, 2] + 1.5 * together * values[:, 1]
        u = ad.inverse_dynamics(plant, q, v, a).u.copy()
        u[:, 0] += 20 * np.sign(v[:, 0])
        u[:, 1:] += 3 * np.sign(v[:, 1] + v[:, 2])[:, None]
        logs.append(with_warnings(ad.make_motion, plant, time, q, v, a, u)[0])
    _, said = with_warnings(ad.identify, plant, *logs)
    worse = said["joint_made_worse"]
    assert (worse.fields["joint"], worse.fields["partner"]) == ("j1", "j2")


def test_a_urdf_differential_follows_ros_control(arm, tmp_path):
    transmission = (
        '<transmission name="wrist"><type>transmission_interface/DifferentialTransmission</type>'
        '<actuator name="b"><role>actuator2</role><mechanicalReduction>-30</mechanicalReduction>'
        '</actuator><actuator name="a"><role>actuator1</role><mechanicalReduction>20'
        '</mechanicalReduction></actuator><joint name="j1"><role>joint1</role></joint>'
        '<joint name="j2"><role>joint2</role><mechanicalReduction>2</mechanicalReduction></joint>'
        "</transmission></robot>"
    )
    plant = ad.load(arm.read_text().replace("</robot>", transmission))
    assert plant.inputs == ("j0", "a", "b")
    # τ1 = n1 (τa na + τb nb), and τ2 = n2 (τa na - τb nb).
    assert_allclose(ad.affine_map(plant, np.zeros(3), np.zeros(3)).B[1:, 1:], [[20, -30], [40, 60]])


def test_a_fixed_tendon_s_armature_is_its_motor_s(tmp_path):
    mujoco = pytest.importorskip("mujoco")
    body = '<body pos="0.3 0 0"><joint name="{}" axis="0 1 0"/><geom size="0.05" pos="0.2 0 0"/>'
    path = tmp_path / "finger.xml"
    path.write_text(
        f"<mujoco><worldbody>{body.format('a')}{body.format('b')}</body></body></worldbody>"
        '<tendon><fixed name="cord" armature="0.3"><joint joint="a" coef="1"/>'
        '<joint joint="b" coef="0.5"/></fixed></tendon>'
        '<actuator><motor name="pull" tendon="cord" gear="4"/></actuator></mujoco>'
    )
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = [0.3, 0.5], [1, -2], [0.7]
    mujoco.mj_forward(model, data)
    assert_allclose(ad.decompose(ad.load(path), data.qpos, data.qvel, [0.7]).total, data.qacc)
