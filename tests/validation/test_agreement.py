"""The plant agrees with the independent formulations, whatever it declares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affinedrift_pin as ad
from affinedrift_pin.description.reading import bundled_models
from affinedrift_pin.description.spec import ROWS
from affinedrift_pin.validation.comparison import validate
from affinedrift_pin.validation.independent.formulations import screw
from affinedrift_pin.validation.independent.mechanism import Mechanism, State
from tests.mechanisms import (
    bead,
    four_bar,
    free_body,
    joint,
    link,
    random_loop,
    random_tree,
    write_urdf,
)
from tests.validation.plants import every_load, level_arm

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
seeds = st.integers(0, 2**32 - 1)


def agreed(plant, tolerance=1e-9, states=4, **options):
    """Validate the plant, and check that all three formulations agree on every source."""
    result = validate(plant, states=states, **options)
    assert result.passed, str(result)
    assert result.worst_error <= tolerance
    assert result.states == states
    table = result.to_dataframe()
    for formulation in ("Newton-Euler", "Lagrangian", "screw"):
        for output in ("joints", "frame"):
            compared = table[(table.against == formulation) & (table.output == output)]
            assert list(compared.source) == [*plant.sources, "total"]
    return result


@pytest.mark.parametrize("name", bundled_models())
def test_bundled_models(name):
    agreed(ad.load(name), states=12)


@pytest.mark.parametrize("options", [{"shaft": "flexible"}, {"grip": "compliant"}], ids=str)
def test_golfers_built_in_memory(options):
    agreed(ad.golfer(**options))


@pytest.mark.parametrize(
    ("path", "floating_base"),
    [
        ("ur_description/urdf/ur5_robot.urdf", False),
        ("panda_description/urdf/panda.urdf", False),  # a mimic finger
        ("baxter_description/urdf/baxter.urdf", False),
        ("kinova_description/robots/kinova.urdf", False),
        ("solo_description/robots/solo12.urdf", True),
        ("talos_data/robots/talos_full_v2.urdf", True),  # mimic grippers
    ],
)
def test_real_robots(real_robots, path, floating_base):
    agreed(ad.load(real_robots / path, floating_base=floating_base))


@given(seed=seeds, joints=st.integers(1, 8))
def test_generated_trees(tmp_path, seed, joints):
    kinds = ("revolute", "continuous", "prismatic", "revolute", "planar", "floating")
    agreed(ad.load(random_tree(tmp_path, np.random.default_rng(seed), joints, kinds)), seed=seed)


@given(seed=seeds, rows=st.sets(st.sampled_from(ROWS), min_size=1), to_world=st.booleans())
def test_generated_loops_with_any_rows(tmp_path, seed, rows, to_world):
    rng = np.random.default_rng(seed)
    prescribed = ["j1"] if seed % 2 else []
    plant, _ = random_loop(tmp_path, rng, "weld", sorted(rows), to_world, prescribed=prescribed)
    agreed(plant, seed=seed)


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("weld", None),
        ("point", None),
        ("distance", None),
        ("weld", ["z", "rx", "ry"]),
        ("weld", ["x", "ry"]),
    ],
)
def test_each_kind_of_loop_and_its_reaction(tmp_path, kind, rows):
    plant, _ = random_loop(tmp_path, np.random.default_rng(1), kind, rows)
    table = agreed(plant).to_dataframe()
    assert set(table[table.output == "reaction"].against) == {"Newton-Euler", "Lagrangian", "screw"}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"floating_base": True, "prescribed": ["waist", "sled"]},
        {"floating_base": True, "prescribed": ["base"], "locked": ["sled", "latch"]},
        {"loop": [{"name": "rope", "frames": ["tab", "post"], "kind": "distance"}]},
    ],
    ids=["fixed", "floating", "prescribed base", "distance without a length"],
)
def test_every_joint_and_load(tmp_path, keys):
    plant = every_load(tmp_path, np.random.default_rng(0), **keys)
    table = agreed(plant).to_dataframe()
    assert {"elastic", "damping", "friction", "activation"} <= set(plant.sources)
    assert {"joint wrench", "centre of mass"} <= set(table.output)
    assert table[table.against == "MuJoCo"].error.max() < 1e-9


@pytest.mark.parametrize(("size", "prescribed"), [(1e-3, []), (1.0, ["crank"]), (100.0, [])])
def test_redundant_rows(tmp_path, size, prescribed):
    result = agreed(four_bar(tmp_path, (0.3, 0.5, 0.1), size, prescribed=prescribed))
    table = result.to_dataframe()
    assert set(table[table.output == "reaction"].place) == set(prescribed)
    assert "redundant" in result.notes[0]


@pytest.mark.parametrize(
    ("prescribed", "overdriven"), [(["crank"], False), (["crank", "rocker"], True)]
)
def test_prescribing_more_than_a_loop_allows_is_noticed(tmp_path, prescribed, overdriven):
    plant = four_bar(tmp_path)
    declaration = plant.spec.model_dump() | {"prescribed": prescribed}
    mechanism = Mechanism(plant.description.files[0].read_text(), declaration)
    state = State(
        q=plant.constraints.assembled(1)[0],
        v=np.zeros(3),
        u=np.zeros(3),
        prescribed=np.zeros(len(prescribed)),
        activation=np.zeros(0),
    )
    assert screw.terms(mechanism, state).rows.overdriven == overdriven


def test_rounded_right_angles_loosen_the_tolerance_and_say_so(tmp_path):
    path = write_urdf(
        tmp_path,
        link("base"),
        *(link(name, 1.0, (0.3, 0, 0)) for name in "abc"),
        joint("crank", "continuous", "base", "a"),
        joint("coupler", "continuous", "a", "b", (0.4, 0, 0), (1.5708, 0, 0), (0, 1, 0)),
        joint("rocker", "continuous", "b", "c", (1, 0, 0), axis=(0, 1, 0)),
    )
    frames = [{"name": "tip", "parent": "c", "xyz": (0.8, 0, 0)}]
    frames += [{"name": "pin", "parent": "world", "xyz": (1, 0, 0)}]
    loop = {"name": "cut", "frames": ["tip", "pin"], "kind": "point"}
    plant = ad.load(path, frame=frames, loop=[loop])
    result = agreed(plant, tolerance=1e-4)
    assert 1e-9 < result.tolerance <= 2e-3
    assert "more digits" in result.notes[-1]


@pytest.mark.parametrize("make", [level_arm, bead, free_body])
def test_sources_that_are_zero_but_for_rounding(tmp_path, make):
    agreed(make(tmp_path))


def test_prescribed_joints_near_gimbal_lock():
    plant = ad.golfer(grip="compliant")
    posture = {"pelvis_yaw": 0.4, "pelvis_tilt": 1.57, "pelvis_list": 1.3}
    q = np.array([posture.get(name, 0.1) for name in plant.positions])
    motion = ad.simulate(plant, q, np.ones_like(q), [0.0], np.ones(len(plant.inputs)))
    agreed(plant, states=1, motion=motion)


def test_a_prescribed_joint_that_moves_no_mass(tmp_path):
    path = write_urdf(
        tmp_path,
        link("base"),
        link("handle"),
        link("bob", 1.0, (0, 0, -0.5)),
        joint("drive", "prismatic", "base", "handle", axis=(1, 0, 0)),
        joint("swing", "revolute", "base", "bob", (0, 0, 1), axis=(0, 1, 0)),
    )
    tie = {"name": "tie", "frames": ["bob", "handle"], "stiffness": [0, 2]}
    agreed(ad.load(path, prescribed=["drive"], bushing=[tie]))


def test_plants_with_no_freedom_left():
    agreed(ad.load("arm_2r", prescribed=["shoulder", "elbow"]))
    hook = {"name": "hook", "parent": "world", "xyz": (1, 0, 1)}
    loop = {"name": "hold", "frames": ["tip", "hook"], "kind": "point"}
    agreed(ad.load("arm_2r", frame=[hook], loop=[loop]))


@pytest.mark.parametrize(
    "quaternion", [(0, 0, 0, 1), (1, 0, 0, 1e-6)], ids=["straight", "reversed"]
)
def test_a_bushing_at_rest(tmp_path, quaternion):
    mount = {
        "name": "mount",
        "frames": ["body", "world"],
        "stiffness": [1e6, 1e4],
        "damping": [1, 1],
    }
    plant = free_body(tmp_path, bushing=[mount])
    agreed(plant, states=1, motion=ad.simulate(plant, [0, 0, 0, *quaternion], np.zeros(6), [0.0]))


def test_input_laws_keep_the_full_tolerance():
    def cable(q, v, u):
        pull = np.clip(u[0], 1, 2)  # affine only within its bounds
        return [pull * np.cos(q[0]) - q[1], pull * v[1] - v[0] ** 3 + u[1]]

    law = {"inputs": ["cable", "gust"], "function": cable}
    assert agreed(ad.load("arm_2r", input_law=[law], bounds={"cable": [1, 2]})).tolerance == 1e-9


def test_python_constraints_have_their_own_tolerance(tmp_path):
    gears = {"name": "gears", "function": lambda q: [q[1] - 2 * np.sin(q[0])]}
    on_quaternion = {"name": "odd", "function": lambda q: [q[0] * q[4] + q[2] - q[6]]}
    for plant in (
        ad.load("arm_2r", constraint=[gears]),
        free_body(tmp_path, constraint=[on_quaternion]),
    ):
        result = agreed(plant, tolerance=1e-8)
        assert result.tolerance == 1e-6
        assert "numerically" in result.notes[0]


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_untidy_urdf(tmp_path, encoding):
    path = tmp_path / "untidy.urdf"
    path.write_text(
        f"""
        <?xml version="1.0" encoding="{encoding}"?>
        <robot name="untidy" xmlns="urn:robots">
          <link name=" base ">
            <visual><geometry><mesh filename="package://no/such.stl"/></geometry></visual></link>
          <link name="épaule"/>
          <link name="arm"><inertial><origin xyz=" 0.1  0.2 0.3 "/><mass value=" 1.5 "/>
            <inertia ixx=".1" iyy="1e-1" izz="+0.1" ixy="0.01" ixz="0.02" iyz="-0.01"/>
          </inertial></link>
          <link name="tip"/>
          <joint name="één" type=" revolute "><parent link="base"/><child link="épaule "/>
            <axis xyz="0 1e-6 0"/><dynamics damping="0.1"/></joint>
          <joint name="two" type="revolute"><parent link="épaule"/><child link="arm"/>
            <limit effort="inf"/></joint>
          <joint name="end" type="fixed"><parent link="arm"/><child link="tip"/><axis xyz="0 0 0"/>
            <mimic joint="nothing"/></joint>
          <gazebo><sensor:camera/></gazebo><transmission name="bare"/>
        </robot>""",
        encoding=encoding,
    )
    agreed(ad.load(path))


def test_a_motion_from_rest_on_a_loop(tmp_path):
    plant = four_bar(tmp_path, (0.3, 0.2, 0.1))
    start = ad.project(plant, [1.5, -1.2, -2.0])
    motion = ad.simulate(plant, start.q, start.v, np.linspace(0, 0.3, 31), {"crank": 1.0})
    assert set(agreed(plant, motion=motion).to_dataframe().state) <= {0, 10, 20, 30}
