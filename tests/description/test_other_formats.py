"""MJCF, xacro, URDF text and Pinocchio's own models, each against the program that defines it."""

from functools import partial

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from tests.mechanisms import random_tree, words
from tests.references import with_warnings

XACRO = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:arg name="mass"/><xacro:arg name="reach" default="0.5"/>
<xacro:include filename="$(find parts)/rod.xacro"/>
<link name="base"/><xacro:rod mass="$(arg mass)" reach="$(arg reach)"/></robot>"""
ROD = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:macro name="rod" params="mass reach">
<link name="arm"><inertial><origin xyz="0 0 ${-reach}"/><mass value="${mass}"/>
<inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="continuous"><parent link="base"/><child link="arm"/>
<axis xyz="0 1 0"/></joint></xacro:macro></robot>"""


def random_mjcf(folder, rng, free, equality=""):
    """Write an arm with a ball wrist, and a wheel, on a trunk that is free or fixed."""

    def body(name, joints, *inner):
        place = f'pos="{words(rng.uniform(-0.3, 0.3, 3))}" euler="{words(rng.uniform(-90, 90, 3))}"'
        shape = (
            f'<geom type="box" size="{words(rng.uniform(0.03, 0.1, 3))}" '
            f'pos="{words(rng.uniform(-0.1, 0.1, 3))}"/>'
        )
        return f'<body name="{name}" {place}>{joints}{shape}{"".join(inner)}</body>'

    def axle(name, kind="hinge", more=""):
        place = f'pos="{words(rng.uniform(-0.1, 0.1, 3))}" axis="{words(rng.normal(size=3))}"'
        return f'<joint name="{name}" type="{kind}" {place} {more}/>'

    hand = body("hand", axle("wrist", "ball", 'armature="0" stiffness="2"'), body("tool", ""))
    arm = body(
        "upper",
        axle("shoulder", more='ref="20" stiffness="3" springref="35"'),
        body("lower", axle("elbow") + axle("reach", "slide"), hand),
    )
    (folder / "defaults.xml").write_text(
        '<mujoco><default><joint armature="0.05" damping="0.3"/><geom contype="0" '
        'conaffinity="0"/></default></mujoco>'
    )
    trunk = body("trunk", "<freejoint/>" if free else "", arm, body("wheel", axle("spin")))
    path = folder / "model.xml"
    path.write_text(
        '<mujoco><include file="defaults.xml"/>'
        f"<worldbody>{trunk}</worldbody><equality>{equality}</equality>"
        '<actuator><motor joint="shoulder" gear="20" ctrlrange="-1 2"/>'
        '<position joint="elbow" kp="9" forcerange="-7 7"/></actuator></mujoco>'
    )
    return path


def in_mujoco(model, plant, q, v):
    """Return MuJoCo's data at one of our states."""
    data = mujoco.MjData(model)
    positions = dict(zip(plant.positions, q, strict=True))
    rates = dict(zip(plant.coordinates, v, strict=True))
    for name in ("shoulder", "elbow", "reach", "spin"):
        data.joint(name).qpos = positions[name]
        data.joint(name).qvel = rates[name]
    # The ball's velocity is in the hand's axes, so each hinge's axis is seen through those after.
    angles = np.array([positions[f"wrist_{axis}"] for axis in "xyz"])
    angular_velocity = np.zeros(3)
    for k, axis in enumerate("xyz"):
        later_turns = Rotation.from_euler("XYZ", angles * (np.arange(3) > k))
        angular_velocity += later_turns.inv().apply(np.eye(3)[k]) * rates[f"wrist_{axis}"]
    data.joint("wrist").qpos = Rotation.from_euler("XYZ", angles).as_quat(scalar_first=True)
    data.joint("wrist").qvel = angular_velocity
    if model.nq > 8:
        # MuJoCo's free joint has w first, and its linear velocity in the world's axes.
        linear_velocity = Rotation.from_quat(q[3:7]).apply(np.array(v[:3]))
        data.qpos[:7] = np.r_[q[:3], q[6], q[3:6]]
        data.qvel[:6] = np.r_[linear_velocity, v[3:6]]
    mujoco.mj_forward(model, data)
    return data


@given(seed=st.integers(0, 10_000), free=st.booleans())
def test_mjcf_accelerates_as_in_mujoco(tmp_path, seed, free):
    rng = np.random.default_rng(seed)
    path = random_mjcf(tmp_path, rng, free)
    plant = ad.load(path)
    model = mujoco.MjModel.from_xml_path(str(path))
    assert (plant.inputs, plant.bounds.tolist()) == (("shoulder", "elbow"), [[-20, 40], [-7, 7]])
    q = plant.tree.coordinates.random(rng, 1, 0.3)[0] * 1.0
    v = rng.normal(size=model.nv)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
    data = in_mujoco(model, plant, q, v)
    ours = ad.decompose(plant, q, v)
    mujoco.mj_rnePostConstraint(model, data)
    for name in ("tool", "wheel"):
        theirs = np.zeros(6)
        mujoco.mj_objectAcceleration(
            model, data, mujoco.mjtObj.mjOBJ_XBODY, model.body(name).id, theirs, 0
        )
        assert_allclose(
            ours.at(name).total, np.r_[theirs[3:] + plant.gravity, theirs[:3]], rtol=1e-8, atol=1e-8
        )


@pytest.mark.parametrize("kind", ['connect anchor="0.1 0 0.05"', 'weld anchor="0 0.1 0"'])
def test_mjcf_loops_close_where_mujoco_closes_them(tmp_path, kind):
    rng = np.random.default_rng(2)
    path = random_mjcf(tmp_path, rng, False, f'<{kind} name="cut" body1="tool" body2="wheel"/>')
    plant = ad.load(path)
    model = mujoco.MjModel.from_xml_path(str(path))
    state = ad.project(
        plant, 0.03 + np.radians(20) * (np.array(plant.positions) == "shoulder"), rng.normal(size=7)
    )
    data = in_mujoco(model, plant, state.q, state.v)
    assert_allclose(np.r_[data.efc_pos, data.efc_vel], np.zeros(2 * data.nefc), atol=1e-8)
    assert data.nefc == len(ad.affine_map(plant, state.q, state.v).Jc)
    plant.save(tmp_path / "saved.toml")
    again = ad.load(tmp_path / "saved.toml")
    assert_allclose(
        ad.decompose(again, state.q, state.v).total,
        ad.decompose(plant, state.q, state.v).total,
        atol=1e-7,
    )
    assert ad.validate(plant, states=3).passed


def test_an_mjcf_joint_equality_is_a_mimic(tmp_path):
    path = random_mjcf(
        tmp_path,
        np.random.default_rng(0),
        False,
        '<joint joint1="spin" joint2="shoulder" polycoef="0.1 2 0 0 0"/>',
    )
    coupling = ad.load(path).robot.joints["spin"].coupling
    assert coupling.derivative(0, np.radians(20) + 0.3) == pytest.approx(0.7)


def write_meshless(tmp_path, inertial):
    (tmp_path / "m.xml").write_text(
        f'<mujoco><asset><mesh file="gone.stl"/></asset><worldbody><body name="b"><joint name="j"/>'
        f'{inertial}<geom size="0.1"/>'
        '<geom type="mesh" mesh="gone"/></body></worldbody>'
        '<tendon><fixed><joint joint="j" coef="1"/></fixed></tendon></mujoco>'
    )
    return tmp_path / "m.xml"


def test_a_missing_mesh_is_refused_only_where_it_gives_an_inertia(tmp_path):
    path = write_meshless(tmp_path, '<inertial pos="0 0 -1" mass="1" diaginertia="1 1 1"/>')
    _, said = with_warnings(ad.load, path)
    assert set(said) == {"missing_meshes", "left_out"}
    assert "tendons" in str(said["left_out"])
    with pytest.raises(ad.FileError, match="'b' takes its inertia from the mesh 'gone'"):
        ad.load(write_meshless(tmp_path, ""))


@pytest.mark.parametrize(
    "build",
    [
        pin.buildSampleModelManipulator,
        pin.buildSampleModelHumanoidRandom,
        pin.buildSampleModelHumanoid,
        partial(pin.buildSampleModelHumanoid, False),
    ],
)
def test_pinocchios_sample_models_accelerate_as_in_aba(build, tmp_path):
    model = build()
    rng = np.random.default_rng(0)
    model.armature = np.where(np.arange(model.nv) >= 6, 0.1, 0.0)
    model.damping, model.friction = np.zeros((2, model.nv))
    plant = with_warnings(ad.load, model)[0]
    q = pin.integrate(model, pin.neutral(model), rng.uniform(-1, 1, model.nv))
    v = rng.normal(size=model.nv)
    names = list(plant.coordinates)
    order = [
        names.index(x)
        for k in range(1, model.njoints)
        for x in names
        if x == model.names[k] or (model.nvs[k] > 1 and x.startswith(model.names[k]))
    ]
    ours_q = q.copy()
    ours_v = v.copy()
    ours_v[order] = v
    ours_q[model.nq - model.nv + np.array(order[6:], int)] = q[model.nq - model.nv + 6 :]
    assert_allclose(
        ad.decompose(plant, ours_q, ours_v).total[order],
        pin.aba(model, model.createData(), q, v, 0 * v),
        atol=1e-8,
    )
    plant.save(tmp_path / "saved.toml")
    assert with_warnings(ad.load, tmp_path / "saved.toml")[0].coordinates == plant.coordinates


def test_a_pinocchio_model_keeps_its_geometry_and_validates():
    model = pin.buildSampleModelManipulator()
    geometry = pin.buildSampleGeometryModelManipulator(model)
    plant = ad.load(model, geometry=geometry)
    assert sum(len(link.visuals) for link in plant.robot.links.values()) == geometry.ngeoms
    assert ad.validate(plant, states=2).passed


def test_urdf_text(tmp_path):
    path = random_tree(tmp_path, np.random.default_rng(0))
    assert_allclose(
        *(ad.decompose(ad.load(x), np.ones(6), np.ones(6)).total for x in (path, path.read_text()))
    )


def test_xacro_with_an_argument_and_a_package(tmp_path, command):
    (tmp_path / "ws/parts").mkdir(parents=True)
    (tmp_path / "ws/parts/rod.xacro").write_text(ROD)
    (tmp_path / "arm.urdf.xacro").write_text(XACRO)
    (tmp_path / "arm.toml").write_text('urdf = "arm.urdf.xacro"\npackage_dirs = ["ws"]\n')
    assert ad.affine_map(
        ad.load(tmp_path / "arm.toml", xacro_args={"mass": 2}), [0], [0]
    ).H.item() == pytest.approx(2)
    assert (
        command(
            "validate", tmp_path / "arm.toml", "--xacro-arg", "mass=2", "--out", tmp_path / "v.json"
        )[0]
        == 0
    )
    with pytest.raises(ad.AffineDriftError, match=r"'mass' is needed.*declares: mass, reach"):
        ad.load(tmp_path / "arm.toml")


def test_check_gives_a_repeated_finding_once(real_robots, command):
    assert (
        command("check", real_robots / "panda_description/urdf/panda.urdf")[1].count("is ignored")
        == 1
    )


def test_payloads_friction_and_offsets_as_plant_file_keys():
    keys = {
        "payload": [{"frame": "tip", "mass": 2}],
        "friction": {"pivot": 0.3},
        "damping": {"pivot": 0.1},
        "offset": {"pivot": 0.5},
    }
    plant = ad.load("pendulum", **keys)
    assert ad.inverse_dynamics(plant, [0.4], [2.0], [1.0]).u[0] == pytest.approx(
        3 + 3 * 9.81 * np.sin(0.4) + 0.3 + 0.2 + 0.5
    )
    assert ad.validate(plant).passed


@pytest.mark.parametrize("flag", ["gravity", "spring", "damper", "contact"])
def test_mjcf_flags_and_actuators_rotors_count_as_in_mujoco(tmp_path, flag):
    (tmp_path / "m.xml").write_text(
        f'<mujoco><option><flag {flag}="disable"/></option><worldbody><body><geom size="0.1" '
        'pos="1 0 0"/><joint name="j" axis="0 1 0" stiffness="4" '
        'damping="2"/></body></worldbody><actuator><motor joint="j" gear="3" armature="0.2" '
        'damping="0.5"/></actuator></mujoco>'
    )
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "m.xml"))
    data = mujoco.MjData(model)
    data.qpos = 0.3
    data.qvel = 2.0
    mujoco.mj_forward(model, data)
    assert_allclose(ad.decompose(ad.load(tmp_path / "m.xml"), [0.3], [2.0]).total, data.qacc)


def test_a_declared_spring_leaves_the_models_own(tmp_path):
    (tmp_path / "m.xml").write_text(
        '<mujoco><worldbody><body><joint name="a" stiffness="3"/><geom size=".1" pos=".3 0 '
        '0"/><body pos=".5 0 0"><joint name="b"/><geom size=".1" pos=".3 0 '
        '0"/></body></body></worldbody></mujoco>'
    )
    for springs, expected in (([{"joint": "b", "stiffness": 5}], [3, 5]), ([], [0, 0])):
        plant = ad.load(tmp_path / "m.xml", spring=springs)
        assert_allclose(
            ad.inverse_dynamics(plant, [1, 1], [0, 0], [0, 0]).passive, expected, atol=1e-12
        )
