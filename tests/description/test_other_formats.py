"""Xacro, URDF text and Pinocchio's own models, each against the program that defines it."""

from functools import partial

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import random_tree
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
    expected = pin.aba(model, model.createData(), q, v, 0 * v)
    assert_allclose(ad.decompose(plant, q, v).total, expected, atol=1e-8)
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


@given(seed=st.integers(0, 10_000))
def test_a_pinocchio_model_keeps_its_order_even_if_that_is_not_depth_first(tmp_path, seed):
    rng = np.random.default_rng(seed)
    model = pin.Model()
    kinds = [pin.JointModelRX, pin.JointModelPY, pin.JointModelRUBZ, pin.JointModelFreeFlyer]
    for index, name in enumerate(rng.permutation(list("abcdef")).tolist(), 1):
        placement = pin.exp6(rng.uniform(-0.5, 0.5, 6))
        model.addJoint(int(rng.integers(index)), kinds[rng.integers(4)](), placement, name)
        inertia = pin.Inertia(rng.uniform(1, 2), rng.uniform(-0.2, 0.2, 3), 0.1 * np.eye(3))
        model.appendBodyToJoint(index, inertia, pin.SE3.Identity())
    model.damping[:] = [
        0.3 * (joint.nv == 1) for joint in model.joints[1:] for _ in range(joint.nv)
    ]
    plant = ad.load(model)
    q = pin.integrate(model, pin.neutral(model), rng.uniform(-1, 1, model.nv))
    v = rng.normal(size=model.nv)
    u = rng.normal(size=len(plant.inputs))
    torque = -model.damping * v
    torque[model.damping > 0] += u
    expected = pin.aba(model, model.createData(), q, v, torque)

    path = tmp_path / f"{len(list(tmp_path.iterdir()))}.toml"
    plant.save(path)
    for each in (plant, ad.load(path)):
        assert_allclose(ad.decompose(each, q, v, u).total, expected, atol=1e-8)
    own_q = plant.tree.map.checked(q)[0][0]  # which takes the short routine for one state
    assert_allclose(ad.decompose(plant, own_q, v, u).total, expected, atol=1e-8)
    if seed % 5 == 0:
        assert ad.validate(plant, states=1).passed


def test_pinocchios_planar_state_is_not_misread():
    model = pin.Model()
    model.addJoint(0, pin.JointModelPlanar(), pin.SE3.Identity(), "cart")
    model.appendBodyToJoint(1, pin.Inertia.FromBox(1, 1, 1, 1), pin.SE3.Identity())
    plant = ad.load(model)
    assert (plant.coordinates, plant.inputs) == (("cart_x", "cart_y", "cart_angle"), ())
    with pytest.raises(ad.AffineDriftError, match="cart_x, cart_y, cart_angle"):
        ad.decompose(plant, pin.neutral(model), np.zeros(3))
