"""MJCF, against MuJoCo itself."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from tests.mechanisms import words
from tests.references import with_warnings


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


@settings(max_examples=6)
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
    assert set(said) == {"missing_meshes"}
    with pytest.raises(ad.FileError, match="'b' takes its inertia from the mesh 'gone'"):
        ad.load(write_meshless(tmp_path, ""))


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


EVERYTHING = """<mujoco>
<option density="30" viscosity="0.2" wind="1 -2 0.5"><flag contact="disable" {flags}/></option>
<default><geom type="box" size=".1 .05 .07" pos=".1 .02 0"/><joint damping="0.1"/></default>
<worldbody><site name="anchor" pos="0 1 1"/>
<body name="hull" pos="0 0 1" gravcomp="0.3">
  <joint name="base" type="free" stiffness="3" damping="0.5"/><geom/>
  <site name="rotor" pos=".2 0 0" euler="10 20 30"/>
  <body name="zed" pos=".2 0 0" gravcomp="1"><joint name="z" axis="0 1 0" ref="10"/><geom/>
    <site name="eye" pos=".1 .1 0"/>
    <body name="ball" pos=".3 0 0"><joint name="b" type="ball" armature="0.02"/><geom/>
      <site name="tip" pos=".2 0 .1"/></body></body>
  <body name="why" pos="0 .2 0"><joint name="y" type="slide" axis="1 1 0"/><geom/>
    <site name="hook" pos="0 .1 0"/>
    <body name="ex" pos="0 .2 0"><joint name="x" axis="1 0 0"/><geom/></body></body>
</body></worldbody>
<tendon>
  <fixed name="belt" stiffness="4" damping="0.2" springlength="-0.05 0.05">
    <joint joint="z" coef="1"/><joint joint="x" coef="-0.7"/></fixed>
  <spatial name="rope" stiffness="9" damping="0.3" springlength="0.4">
    <site site="anchor"/><site site="eye"/><site site="tip"/>
    <pulley divisor="2"/><site site="hook"/><site site="tip"/></spatial>
</tendon>
<actuator>
  <motor name="thrust" site="rotor" gear="0 0 2 0 0 0.1" ctrlrange="0 5"/>
  <motor name="winch" tendon="rope" gear="-3" ctrlrange="0 2" damping="0.01"/>
  <motor joint="x" ctrlrange="-4 4"/>
  <motor name="z" tendon="belt" gear="5" ctrlrange="-1 1"/>
  <motor name="push" joint="base" gear="1 2 0 0 0 0"/>
  <motor name="spin" joint="base" gear="0 0 0 0 1 1"/>
</actuator></mujoco>"""


def written(folder, text):
    (folder / "m.xml").write_text(text)
    return folder / "m.xml"


def random_data(model, seed):
    rng = np.random.default_rng(seed)
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.5, 0.5, model.nv), 1.0)
    data.qvel = rng.normal(size=model.nv)
    data.ctrl = rng.uniform(0, 1, model.nu)
    mujoco.mj_forward(model, data)
    return data


def check_accelerations(plant, model, data):
    q, v, a = ad.from_mujoco(plant, data.qpos, data.qvel, data.qacc)
    total = ad.decompose(plant, q, v, data.actuator_force).total
    assert_allclose(total, a, rtol=1e-7, atol=1e-7)
    assert_allclose(np.hstack(ad.to_mujoco(plant, q, v, total)[1:]), np.r_[data.qvel, data.qacc])


def test_tendons_fluids_compensation_and_every_kind_of_actuator(tmp_path):
    path = written(tmp_path, EVERYTHING.format(flags=""))
    plant, said = with_warnings(ad.load, path)
    model = mujoco.MjModel.from_xml_path(str(path))
    assert said == {}
    assert plant.coordinates[6:] == ("z", "b_x", "b_y", "b_z", "y", "x")
    assert plant.inputs == ("thrust", "winch", "x", "z_motor", "push", "spin")
    assert plant.bounds[:4].tolist() == [[0, 5], [0, 2], [-4, 4], [-1, 1]]
    plant.save(tmp_path / "saved.toml")
    for seed, each in enumerate([plant, plant, ad.load(tmp_path / "saved.toml")]):
        check_accelerations(each, model, random_data(model, seed))
    assert ad.validate(plant, states=2).passed

    # The energy's account knows where each of these loads lands.
    data = random_data(model, 0)
    q, v = ad.from_mujoco(plant, data.qpos, data.qvel)
    motion = ad.simulate(plant, q, v, np.linspace(0, 0.05, 21), data.actuator_force)
    assert ad.energy_flow(plant, motion).closure < 1e-4


@pytest.mark.parametrize("flags", ['spring="disable"', 'spring="disable" damper="disable"'])
def test_flags_switch_off_the_same_loads(tmp_path, flags):
    path = written(tmp_path, EVERYTHING.format(flags=flags))
    model = mujoco.MjModel.from_xml_path(str(path))
    check_accelerations(ad.load(path), model, random_data(model, 0))


def test_locking_a_joint_keeps_the_tendons_that_cross_it(tmp_path):
    path = written(tmp_path, EVERYTHING.format(flags=""))
    free = ad.load(path)
    locked = ad.load(path, locked={"x": 0.4})
    assert "x" not in locked.inputs
    q = np.r_[0, 0, 1, 0, 0, 0, 1, 0.1, 0.2, 0.3, 0.4, 0.1]
    assert_allclose(
        ad.inverse_dynamics(locked, q, np.zeros(11), np.zeros(11)).passive,
        ad.inverse_dynamics(free, np.r_[q, 0.4], np.zeros(12), np.zeros(12)).passive[:11],
    )
    assert ad.validate(locked, states=1).passed


@pytest.mark.parametrize(
    ("name", "v", "u", "expected"),
    [
        ("torquescale0", 0, None, [0, 0, 0, 0, 18.17, 0]),
        ("tendon_spring", 0, None, [-18.87]),
        ("gravcomp", 0, None, [0]),
        ("fluid", 2, None, [-80.11]),
        ("tendon_motor", 0, [5], [36.69, 23.67]),
        ("site_motor", 0, [5, 0], [0, 0, -4.81, 0, -50, 5]),
        ("w_first", 0, None, [0, 0, -9.81, 0, 0, 0, 0]),
    ],
)
def test_the_cases_give_mujocos_accelerations(cases, name, v, u, expected):
    path = cases / f"readers/mjcf/{name}.xml"
    plant, said = with_warnings(ad.load, path)
    model = mujoco.MjModel.from_xml_path(str(path))
    state = ad.from_mujoco(plant, model.qpos0, np.full(model.nv, v))
    assert_allclose(ad.decompose(plant, *state, u).total, expected, atol=0.005)
    assert said == {}


def test_arrays_are_in_the_files_order(cases):
    plant = ad.load(cases / "readers/mjcf/order.xml")
    assert plant.coordinates == plant.inputs == ("right", "left")
    assert_allclose(ad.inverse_dynamics(plant, [0, 0], [0, 0], [0, 0]).u, [-4.905, -14.715])


def test_mujocos_own_quaternion_is_noticed(cases):
    plant = ad.load(cases / "readers/mjcf/w_first.xml")
    with pytest.warns(ad.AffineDriftWarning, match="from_mujoco"):
        ad.decompose(plant, [0, 0, 0, 1, 0, 0, 0, 0], np.zeros(7))
    assert with_warnings(ad.decompose, plant, [0, 0, 0, 0, 0, 0, 1, 0], np.zeros(7))[1] == {}


def two_links(more, option="", joint=""):
    return (
        f'<mujoco>{option}<worldbody><site name="a" pos="0 0 1"/><geom name="post" size=".05" '
        'pos=".2 0 .5"/><body><joint name="j" axis="0 1 0"/><geom size=".1" pos=".3 0 0"/>'
        f'<site name="b" pos=".4 0 0"/><body name="end" pos=".5 0 0"><joint name="k" {joint}/>'
        f'<geom size=".1" pos=".3 0 0"/></body></body></worldbody>{more}</mujoco>'
    )


@pytest.mark.parametrize(
    ("attributes", "bounds"),
    [
        ('dyntype="integrator" gainprm="10" ctrlrange="-.1 .1" actrange="-2 2"', [-20, 20]),
        ('dyntype="integrator" gainprm="10" ctrlrange="-.1 .1"', [-np.inf, np.inf]),
        ('dyntype="filter" gainprm="-10" ctrlrange="-1 3" actrange="-2 2" gear="2"', [-40, 20]),
        ('ctrlrange="-5 5" forcerange="-9 3"', [-5, 3]),
    ],
)
def test_an_actuators_bounds_are_those_of_its_force(tmp_path, attributes, bounds):
    text = two_links(f'<actuator><general joint="j" {attributes}/></actuator>')
    assert ad.load(written(tmp_path, text)).bounds.tolist() == [bounds]


def test_a_tendon_that_ties_two_joints_is_a_coupling(tmp_path):
    text = two_links(
        '<tendon><fixed name="t"><joint joint="j" coef="2"/><joint joint="k" coef="-1"/></fixed>'
        '</tendon><equality><tendon tendon1="t" polycoef="0.1 0 0 0 0"/></equality>'
    )
    plant = ad.load(written(tmp_path, text))
    (j, k), _ = ad.to_mujoco(plant, [0.3], [0.0])
    assert 2 * j - k == pytest.approx(0.1)


WRAPPED = '<spatial name="t" stiffness="5"><site site="a"/><geom geom="post"/><site site="b"/>'


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("wrapping", two_links(f"<tendon>{WRAPPED}</spatial></tendon>")),
        ("adhesion", two_links('<actuator><adhesion body="end" ctrlrange="0 1"/></actuator>')),
        ("transmission", two_links('<actuator><general site="b" refsite="a"/></actuator>')),
        ("ball_friction", two_links("", joint='type="ball" frictionloss="1"')),
        ("nonlinear_terms", two_links("", joint='stiffness="1 2"')),
    ],
    ids=lambda value: value[:16],
)
def test_what_cannot_be_read_is_refused_until_it_is_left_out(tmp_path, kind, text):
    path = written(tmp_path, text)
    with pytest.raises(ad.FileError, match=rf"m\.xml.*cannot be read.*--leave-out {kind}"):
        ad.load(path)
    assert (
        "Left out as asked" in ad.load(path, leave_out=[kind]).description.remarks.assumptions[-1]
    )
