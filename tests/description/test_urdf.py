"""What a URDF is read as, and what in it is refused or warned of."""

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affinedrift_pin as ad
from tests.mechanisms import joint, link, random_tree, write_urdf

GOOD = """<?xml version="1.0"?>
<robot name="r">
<link name="base"/>
<link name="rod"><inertial><origin xyz="0 0 -1"/>
<mass value="1.5"/>
<inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="hinge" type="revolute"><parent link="base"/><child link="rod"/>
<axis xyz="0 1 0"/><limit lower="-3" upper="3" effort="5" velocity="9"/></joint>
</robot>"""
SWING = -1.5 * 9.81 * np.sin(0.4) / 1.6
SECOND_PARENT = joint("again", "fixed", "base", "rod")


def load_text(folder, text, encoding="utf-8"):
    path = folder / "model.urdf"
    path.write_bytes(text.encode(encoding))
    return ad.load(path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"1.5"', '"1,5"', "line 5, link 'rod'.*decimal point"),
        ('"1.5"', '"${m}"', "line 5, link 'rod'.*xacro"),
        ('"1.5"', '"nan"', "line 5, link 'rod'.*finite"),
        ('"1.5"', '"-1.5"', "link 'rod'.*negative"),
        (' ixy="0"', "", "line 6, link 'rod'.*ixy"),
        ('ixx="0.1"', 'ixx="-0.1"', "link 'rod'.*negative"),
        ('xyz="0 1 0"', 'xyz="0 0 0"', "joint 'hinge'.*axis is zero"),
        ('xyz="0 0 -1"', 'xyz="0 0"', "3 finite numbers"),
        ('"revolute"', '"ball"', "type 'ball'"),
        ('<parent link="base"/>', '<parent link="bass"/>', "Did you mean 'base'"),
        ("</robot>", '<xacro:arm side="left"/></robot>', "xacro"),
        ("</robot>", f"{SECOND_PARENT}</robot>", r"two parents.*\[\[loop\]\]"),
        ("</robot>", '<link name="rod"/></robot>', "duplicate"),
        ("</robot>", '<link name="stray"/></robot>', "roots"),
        (
            "</robot>",
            link("leaf") + joint("wrist", "revolute", "rod", "leaf") + "</robot>",
            "'wrist' moves no mass",
        ),
        ("<axis", "<origin>0 0 1</origin><axis", "holds the text"),
        ("</robot>", "", "line 9.*well-formed"),
        ("<robot", '<!DOCTYPE r [<!ENTITY m "2">]><robot', "entities"),
        ("</joint>", '<mimic joint="nobody"/></joint>', "no joint named 'nobody'"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, old, new, words):
    with pytest.raises(ad.AffineDriftError, match=f"model.urdf.*{words}"):
        load_text(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GOOD.replace('"1.5"', '" 1.5 "'), "utf-8"),
        (GOOD.replace("?>", ' encoding="UTF-16"?>'), "utf-16"),
        (GOOD, "utf-16-be"),
        ("\n " + GOOD.replace("\n", "\r\n"), "utf-8-sig"),
        (GOOD.replace("<link", "<!-- épaule --><link", 1), "latin-1"),
        (
            GOOD.replace("</robot>", "<gazebo><x/></gazebo><transmission/><mujoco/></robot>"),
            "utf-8",
        ),
    ],
    ids=["padding", "utf-16", "no mark", "windows", "latin-1", "other tools"],
)
@pytest.mark.filterwarnings("error")
def test_files_as_people_save_them(tmp_path, text, encoding):
    assert ad.decompose(load_text(tmp_path, text, encoding), [0.4], [0]).total == pytest.approx(
        [SWING]
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</joint>", '<dynamic damping="1"/></joint>', "unknown tag <dynamic>.*'dynamics'"),
        ("</joint>", '<dynamics dampng="1"/></joint>', "dampng.*'damping'"),
        ('izz="0.1"', 'izz="0.5"', "triangle"),
        ('<limit lower="-3" upper="3" effort="5" velocity="9"/>', "", "no <limit>"),
    ],
)
def test_warnings(tmp_path, old, new, words):
    with pytest.warns(ad.AffineDriftWarning, match=words):
        plant = load_text(tmp_path, GOOD.replace(old, new))
    assert ad.decompose(plant, [0.4], [0]).total == pytest.approx([SWING])


def test_missing_file_and_misspelt_bundled_name(tmp_path):
    with pytest.raises(ad.AffineDriftError, match="no such file"):
        ad.load(tmp_path / "gone.urdf")
    with pytest.raises(ad.AffineDriftError, match="Did you mean 'arm_2r'"):
        ad.load("arm2r")


@pytest.mark.parametrize(
    ("count", "kind", "words"), [(201, "revolute", "200"), (10_000, "fixed", "1,000 links")]
)
def test_limits(tmp_path, count, kind, words):
    chain = [
        link(f"l{k + 1}", 1) + joint(f"j{k}", kind, f"l{k}", f"l{k + 1}") for k in range(count)
    ]
    with pytest.raises(ad.AffineDriftError, match=words):
        ad.load(write_urdf(tmp_path, link("l0"), *chain))
    with pytest.raises(ad.AffineDriftError, match="20 MB"):
        load_text(tmp_path, GOOD + " " * 21_000_000)


@given(st.integers(0, 10**6))
def test_the_model_is_the_one_that_pinocchio_parses(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    path = random_tree(
        tmp_path_factory.mktemp("tree"),
        rng,
        12,
        ("revolute", "continuous", "prismatic", "floating"),
    )
    ours = ad.load(path).model
    theirs = pin.buildModelFromUrdf(str(path))
    assert list(ours.names) == list(theirs.names)
    state = (
        pin.integrate(theirs, pin.neutral(theirs), rng.normal(size=theirs.nv)),
        *rng.normal(size=(2, theirs.nv)),
    )
    np.testing.assert_allclose(
        *(pin.aba(model, model.createData(), *state) for model in (ours, theirs)), atol=1e-9
    )


def test_damping_and_friction_are_applied(tmp_path):
    plant = load_text(
        tmp_path, GOOD.replace("</joint>", '<dynamics damping="0.2" friction="0.5"/></joint>')
    )
    parts = ad.decompose(plant, [[0.4]] * 2, [[2.0], [0.0]])
    assert parts["damping"][:, 0] == pytest.approx([-0.4 / 1.6, 0])
    # At rest gravity overcomes the friction, which then resists with all that it has.
    assert parts["gravity"][1, 0] < -0.5 / 1.6
    assert parts["friction"][:, 0] == pytest.approx([-0.5 / 1.6, 0.5 / 1.6])


def test_a_planar_joint_honours_its_axis(tmp_path):
    path = write_urdf(
        tmp_path,
        link("base"),
        link("puck", 2),
        joint("p", "planar", "base", "puck", axis=(0, 1, 1)),
    )
    plant = ad.load(path)
    assert (plant.coordinates, plant.inputs) == (("p_x", "p_y", "p_angle"), ())
    sliding = ad.decompose(plant, [0.1, 0.2, 0.3], [0, 0, 0]).at("puck").total
    np.testing.assert_allclose(sliding, [0, 9.81 / 2, -9.81 / 2, 0, 0, 0], atol=1e-12)


def test_a_mimic_joint_adds_its_inertia_and_damping_to_its_leader(tmp_path):
    follows = '<mimic joint="drive" multiplier="-2" offset="0.3"/><dynamics damping="0.1"/>'
    gears = [
        link("a", 1, inertia=[0.5] * 3),
        link("b", 1, inertia=[0.25] * 3),
        joint("drive", "revolute", "base", "a"),
    ]
    plant = ad.load(
        write_urdf(
            tmp_path, link("base"), *gears, joint("gear", "revolute", "base", "b", extra=follows)
        )
    )
    parts = ad.decompose(plant, [0.2], [3.0], [6.0])
    assert plant.coordinates == plant.inputs == ("drive",)
    assert (parts["drive"], parts["damping"]) == (
        pytest.approx([6 / 1.5]),
        pytest.approx([-0.4 * 3 / 1.5]),
    )
    assert ad.decompose(plant, [0.2, -0.1], [3.0], [6.0]).total == pytest.approx(parts.total)
    with pytest.raises(ad.AffineDriftError, match="do not follow"):
        ad.decompose(plant, [0.2, 0.7], [3.0])


REFUSED = {
    "alex_psyonic_hands.urdf": "no joint named 'index_q1'",
    "romeo.urdf": "moves no mass",
    "romeo_laas_small.urdf": "moves no mass",
    "ur3.urdf": "no <link>",
}


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_every_real_robot_agrees_with_pinocchios_own_parser_or_is_refused(real_robots):
    rng = np.random.default_rng(0)
    refused = {}
    agreed = 0
    for path in sorted(real_robots.rglob("*.urdf")):
        try:
            # one rigid body each
            plant = ad.load(path, floating_base=path.stem in ("quadrotor_base", "iris_simple"))
        except ad.AffineDriftError as error:
            refused[path.name] = str(error)
            continue
        tree = plant.tree
        layout = tree.coordinates
        model = pin.buildModelFromUrdf(
            str(path), *[pin.JointModelFreeFlyer()] * plant.spec.floating_base
        )
        q = layout.random(rng, 1, 0.5)
        v = rng.uniform(0.5, 1, (1, layout.nv))
        u = rng.normal(size=len(plant.inputs))
        total = ad.decompose(plant, q[0], v[0], u).total
        mapped = tree.map.at(q)
        full_v = mapped.velocity(v)[0]
        full_a = mapped.velocity(total[None])[0]
        needed = pin.rnea(model, model.createData(), tree.map.posture(q)[0], full_v, full_a)
        needed += model.damping * full_v + model.friction * np.tanh(full_v / 1e-3)
        torques = dict(zip(plant.inputs, u, strict=True))
        for drive in plant.spec.transmission:
            of_joints = np.array([torques[motor] for motor in drive.motors]) @ drive.ratios
            torques |= dict(zip(drive.joints, of_joints, strict=True))
        applied = [torques.get(name, 0.0) for name in plant.coordinates]
        np.testing.assert_allclose(
            mapped.load(needed[None])[0], applied, atol=1e-7, err_msg=path.name
        )
        agreed += 1
    assert set(refused) == set(REFUSED), refused
    assert all(cause in refused[name] for name, cause in REFUSED.items()), refused
    assert agreed >= 60


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('lower="-3" upper="3"', 'lower="-90" upper="90"'),
        ('xyz="0 0 -1"', 'xyz="0 0 -1" rpy="0 90 0"'),
        ("<axis", '<origin xyz="0 0 300"/><axis'),
    ],
)
def test_degrees_and_millimetres_are_doubted(tmp_path, old, new):
    with pytest.warns(ad.AffineDriftWarning, match="looks like (degrees|millimetres)"):
        load_text(tmp_path, GOOD.replace(old, new))
