import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import null_space

import affinedrift_pin as ad
from tests.mechanisms import bead, four_bar, free_body, joint, link, random_loop, write_urdf

CROSSED = [1.0, -0.6, -2.2]
ignoring_redundancy = pytest.mark.filterwarnings("ignore:The constraints have redundant rows")


def test_bead(tmp_path):
    parts = ad.decompose(bead(tmp_path), [1, 0], [0, 3], [5, 4])
    assert_allclose(parts.total, [-9, 2])
    assert_allclose(parts["x"], 0, atol=1e-14)
    assert_allclose(
        [parts.reaction("ring")[name][:3] for name in ("velocity", "x", "y")],
        [[-18, 0, 0], [-5, 0, 0], [0, 0, 0]],
        atol=1e-13,
    )


def test_a_distance_without_a_length_keeps_the_first_one(tmp_path):
    motion = ad.simulate(bead(tmp_path, length=None), [2, 0], [0, 3], np.linspace(0, 2, 21))
    assert_allclose(
        motion.q,
        2 * np.column_stack([np.cos(1.5 * motion.time), np.sin(1.5 * motion.time)]),
        atol=1e-8,
    )


def test_a_users_constraint_is_the_same_ring(tmp_path):
    bead(tmp_path)
    plant = ad.load(
        tmp_path / "model.urdf",
        constraint=[{"name": "ring", "function": lambda q: np.hypot(*q) - 1}],
    )
    parts = ad.decompose(plant, [1, 0], [0, 3], [5, 4])
    assert_allclose(parts.total, [-9, 2], atol=1e-8)
    assert_allclose(parts.reaction("ring").total, [-23], atol=1e-8)


def null_space_solve(plant, q, v, u, rows):
    """Accelerations and reactions by source, in the loop's own free coordinates, from Pinocchio's
    terms.
    """
    model, data = plant.model, plant.model.createData()
    q = pin.integrate(model, pin.neutral(model), q)
    mass, weight = (
        pin.crba(model, data, q).copy(),
        pin.computeGeneralizedGravity(model, data, q).copy(),
    )
    loads = {"gravity": -weight, "velocity": weight - pin.nonLinearEffects(model, data, q, v)}
    loads |= dict(zip(plant.inputs, np.diag(u), strict=True))
    pin.forwardKinematics(model, data, q, v, 0 * v)
    frames = [model.getFrameId(name) for name in ("tip", "anchor")]
    gamma = np.subtract(
        *(
            pin.getFrameClassicalAcceleration(model, data, k, pin.LOCAL_WORLD_ALIGNED).vector
            for k in frames
        )
    )[:rows]
    jacobian = np.subtract(
        *(pin.computeFrameJacobian(model, data, q, k, pin.LOCAL_WORLD_ALIGNED) for k in frames)
    )[:rows]
    free = null_space(jacobian, 1e-9)
    for source, load in loads.items():
        forced = np.linalg.lstsq(jacobian, -gamma * (source == "velocity"), rcond=1e-9)[0]
        a = forced + free @ np.linalg.solve(free.T @ mass @ free, free.T @ (load - mass @ forced))
        yield source, a, np.linalg.lstsq(jacobian.T, mass @ a - load, rcond=1e-9)[0]


@ignoring_redundancy
@given(st.integers(0, 10**6), st.sampled_from(["weld", "point", "planar"]), st.booleans())
def test_generated_loops(tmp_path_factory, seed, kind, to_world):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("loop")
    if kind == "planar":
        plant, q, to_world = (
            four_bar(folder, rng.uniform(-2, 2, 3)),
            CROSSED + rng.uniform(-0.3, 0.3, 3),
            True,
        )
    else:
        plant, q = random_loop(folder, rng, kind, to_world=to_world, passive=False)
    v, u = rng.normal(size=(2, len(q)))
    state = ad.project(plant, q, v)
    parts, affine = ad.decompose(plant, state.q, state.v, u), ad.affine_map(plant, state.q, state.v)
    reaction = parts.reaction("cut")
    for source, a, wrench in null_space_solve(
        plant, state.q, state.v, u, 6 if kind == "weld" else 3
    ):
        assert_allclose(parts[source], a, atol=1e-8)
        assert_allclose(reaction[source][: len(wrench)], wrench, atol=1e-8)
    assert_allclose(affine.Jc @ affine.W, 0, atol=1e-9)
    assert_allclose(affine.W @ affine.M @ affine.W, affine.W, atol=1e-9)
    assert_allclose(affine.W, affine.W.T, atol=1e-12)
    if to_world:
        tip = plant.tree.frame_motion(state.q[None], state.v[None], "tip").velocity[0]
        assert reaction.total @ tip == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("size", [1e-3, 1.0, 1e3])
@pytest.mark.parametrize("rows", [None, ["x", "y", "z", "rx", "ry"]])
def test_rank_and_answer_depend_on_neither_size_nor_tilt(tmp_path, size, rows):
    plain = four_bar(tmp_path, gravity=(0, 0, 0), loop={"rows": ["x", "y"]})
    plant = four_bar(
        tmp_path,
        (0.4, -1.1, 2.0),
        size,
        gravity=(0, 0, 0),
        loop={"kind": "weld" if rows else "point", "rows": rows},
    )
    state = ad.project(plain, CROSSED, [2, 0, 0])
    parts = ad.decompose(plant, state.q, state.v, size**2 * np.ones(3))
    assert_allclose(parts.total, ad.decompose(plain, state.q, state.v, np.ones(3)).total, atol=1e-9)
    assert (
        parts.constraints.rank,
        parts.constraints.mobility,
        parts.constraints.reactions_unique,
    ) == (2, 1, False)
    with pytest.warns(ad.AffineDriftWarning, match="not unique"):
        parts.reaction("cut")


def test_a_state_off_the_loop_is_reported_with_its_residual(tmp_path):
    with pytest.warns(
        ad.AffineDriftWarning, match="off the constraint 'ring'.*position residual is 0.25"
    ):
        parts = ad.decompose(bead(tmp_path), [1.25, 0], [0, 3])
    assert parts.constraints.position_residual == pytest.approx(0.25)
    state = ad.project(bead(tmp_path), [1.25, 0], [1, 3], [0, 2])
    assert_allclose([state.q, state.v, state.a], [[1, 0], [0, 3], [-9, 2]], atol=1e-12)
    assert state.correction == pytest.approx((0.25, 1, 9))


def test_a_singular_state_is_flagged(tmp_path):
    with pytest.warns(ad.AffineDriftWarning, match="singularity"):
        parts = ad.decompose(four_bar(tmp_path, lengths=(0.5, 1, 0.5, 1)), [0, 0, np.pi], [0, 0, 0])
    assert (parts.constraints.rank, parts.constraints.singularity_margin < 1e-9) == (1, True)


def test_a_prescribed_cart(tmp_path):
    cart = [link("cart"), joint("rail", "prismatic", "base", "cart", axis=(1, 0, 0))]
    bob = [
        link("bob", 2, (0, 0, -0.5), (0, 0, 0)),
        joint("swing", "revolute", "cart", "bob", axis=(0, -1, 0)),
    ]
    plant = ad.load(write_urdf(tmp_path, link("base"), *cart, *bob), prescribed=["rail"])
    parts = ad.decompose(plant, [0, 0.3], [1.5, 0], [0], prescribed=[4.0])
    assert plant.inputs == ("swing",)
    assert_allclose(parts["prescribed"], [4, -4 * np.cos(0.3) / 0.5])
    assert_allclose(parts.zvcf, [0, -9.81 * np.sin(0.3) / 0.5])
    push = 2 * (4 + 0.5 * np.cos(0.3) * parts.total[1])
    assert (parts.reaction("rail").total, parts.power()["prescribed"]) == (
        pytest.approx([push]),
        pytest.approx(1.5 * push),
    )


@ignoring_redundancy
def test_prescribed_joints_that_contradict_a_loop(tmp_path):
    state = ad.project(four_bar(tmp_path), CROSSED)
    with pytest.warns(ad.AffineDriftWarning, match="tie the prescribed"):
        plant = four_bar(tmp_path, prescribed=["crank", "rocker"])
    with pytest.raises(ad.AffineDriftError, match="contradict"):
        ad.decompose(plant, state.q, state.v, prescribed=[1, 5])


@pytest.mark.parametrize(
    ("force", "verdict"),
    [
        ((0, 0, 0), "holds"),
        ((3, 0, 0), "holds"),
        ((0, 0, 30), "pull"),
        ((11, 0, 0), "slip"),
        ((0, 5, 0), "tip"),
    ],
)
@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_block_pulls_slips_or_tips(tmp_path, force, verdict):
    patch = [[x, y, 0] for x in (-0.5, 0.5) for y in (-0.1, 0.1)]
    plant = free_body(
        tmp_path,
        frame=[{"name": "top", "parent": "body", "xyz": [0, 0, 0.5]}],
        input=[
            {"name": axis, "frame": "top", "force": np.eye(3)[k]} for k, axis in enumerate("xyz")
        ],
        loop=[
            {
                "name": "floor",
                "frames": ["body", "world"],
                "contact": {"friction": 0.5, "patch": patch},
            }
        ],
    )
    parts = ad.decompose(plant, [0, 0, 0, 0, 0, 0, 1], np.zeros(6), force)
    assert (parts.contact("floor"), parts.contact("floor", "ztcf")) == (verdict, "holds")


def test_forgetting_the_prescribed_accelerations_of_a_motion_is_refused(demo):
    plant, swing = demo
    with pytest.raises(ad.AffineDriftError, match=r"prescribed=motion\.a"):
        ad.decompose(plant, swing.q, swing.v, swing.u)


def test_a_wrench_about_a_chosen_point(tmp_path):
    parts = ad.decompose(bead(tmp_path), [1, 0], [0, 3])
    assert_allclose(
        parts.reaction("ring", about=[0, 2, 0]).total, [-18, 0, 0, 0, 0, -36], atol=1e-12
    )
    held = ad.decompose(ad.load("pendulum"), [np.pi / 2], [0], [9.81]).joint_wrench(
        "pivot", about=[1, 0, 0]
    )
    assert_allclose(held.total, [0, 0, 9.81, 0, 0, 0], atol=1e-12)
