"""The short routine for one state gives what the general solve gives, on every kind of plant."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.simulation.flow import Drive, Flow
from tests.grounded import LEGS, quadruped
from tests.mechanisms import four_bar, random_loop, random_tree
from tests.references import with_warnings
from tests.validation.plants import every_joint_urdf, every_load


def tree(folder, rng, **keys):
    return ad.load(random_tree(folder, rng), **keys)


def joints_only(folder, rng, **keys):
    springs = [
        {"joint": "reach", "stiffness": 40, "rest": 0.1},
        {"joint": "gear", "stiffness": 3, "damping": 0.1},
    ]
    knock = {"name": "knock", "joint": "gear", "role": "disturbance"}
    return ad.load(
        every_joint_urdf(folder, rng),
        spring=springs,
        input=[knock],
        armature={"gear": 0.05},
        **keys,
    )


def two_loops(folder, rng):
    ends = [
        {"name": name, "frames": [frame, "world"], "kind": "point", "rows": ["z"]}
        for name, frame in (("a", "l4"), ("b", "tip"))
    ]
    return ad.load(random_tree(folder, rng, 8, chain=True), loop=ends, floating_base=True)


# Each maker, and whether the short routine covers its plant.
PLANTS = {
    "tree": (tree, True),
    "springs": (
        partial(tree, spring=[{"joint": "j1", "stiffness": 9, "rest": 0.2}], passive=["j2"]),
        True,
    ),
    "stops": (
        partial(joints_only, stop=[{"joint": "waist", "range": [0, 0.01]}], stops=True),
        True,
    ),
    "floating": (partial(tree, floating_base=True), True),
    "prescribed": (partial(tree, prescribed=["j0", "j3"]), True),
    "prescribed base": (partial(tree, floating_base=True, prescribed=["base"]), True),
    "mimics": (joints_only, True),
    "mimics, prescribed": (partial(joints_only, prescribed=["waist"]), True),
    "weld": (lambda *x: random_loop(*x)[0], True),
    "weld to the world": (lambda *x: random_loop(*x, to_world=True, prescribed=["j0"])[0], True),
    "point": (lambda *x: random_loop(*x, "point")[0], True),
    "slider": (lambda *x: random_loop(*x, rows=["x", "z", "rx", "ry", "rz"])[0], True),
    "two loops": (two_loops, True),
    "golfer": (lambda *x: ad.load("golfer"), True),
    "hinge": (lambda *x: random_loop(*x, rows=["x", "y", "z", "rx", "ry"])[0], False),
    "distance": (lambda *x: random_loop(*x, "distance")[0], False),
    "redundant": (lambda folder, rng: four_bar(folder), False),
    "muscles": (every_load, False),
}


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-8 * (1 + np.abs(expected).max(initial=0)))


@pytest.mark.parametrize("kind", PLANTS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10_000))
@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_one_state_agrees_with_a_batch_of_one(tmp_path, kind, seed):
    rng, (make, is_covered) = np.random.default_rng(seed), PLANTS[kind]
    plant = make(tmp_path, rng)
    assert (plant.one_state is not None) == is_covered
    q = (
        plant.constraints.assembled(1, seed)
        if plant.constraints.count
        else plant.tree.coordinates.random(rng, 1, 0.3)
    )
    q, v = q[0], ad.project(plant, q[0], rng.normal(size=len(plant.coordinates))).v
    u, a = rng.normal(size=len(plant.inputs)), rng.normal(size=len(plant.prescribed))
    more = {"activation": rng.random(len(plant.activations))} if plant.activations else {}

    one, many = (
        ad.decompose(plant, q, v, u, a, **more),
        ad.decompose(plant, q[None], v, u, a, **more),
    )
    for source in plant.sources:
        close(one[source], many[source][0])
        for loop in plant.constraints.loops:
            close(one.reaction(loop)[source], many.reaction(loop)[source][0])
    one, many = ad.affine_map(plant, q, v, a, **more), ad.affine_map(plant, q[None], v, a, **more)
    for name in ("drift", "W", "H", "f", "G"):
        close(getattr(one, name), getattr(many, name)[0])

    # An integrator's trial states lie off the loops.
    flow = Flow(
        plant,
        Drive(
            lambda t, q, v: u * np.ones_like(q[..., :1]),
            lambda t: a * np.ones_like(t)[..., None],
            np.zeros(0),
        ),
    )
    x = np.r_[q, v, more.get("activation", [])]
    # Welds go to Pinocchio's solver, whose measure of a loop's error is ours only to first order.
    is_welded = kind in ("weld", "weld to the world", "golfer")
    x += rng.normal(0, 1e-6 if is_welded else 1e-3, len(x))
    close(flow.rates_at(0.0, x), flow.rates(np.zeros(1), x[None])[0])


LEGGED = {
    "declared": lambda *x: (quadruped(), list(LEGS)),
    "frames of a tree": lambda *x: (tree(*x, floating_base=True), ["tip", "l1"]),
    "fixed base": lambda *x: (tree(*x, prescribed=["j0"]), ["tip"]),
    "mimics": lambda *x: (joints_only(*x, floating_base=True), ["base"]),
}


@pytest.mark.parametrize("kind", LEGGED)
@settings(max_examples=4)
@given(seed=st.integers(0, 10_000))
def test_named_contacts_at_one_state_agree_with_a_batch_of_one(tmp_path, kind, seed):
    rng = np.random.default_rng(seed)
    plant, feet = LEGGED[kind](tmp_path, rng)
    v = rng.normal(size=len(plant.coordinates))
    a = rng.normal(size=len(plant.prescribed))
    # At the neutral posture a quadruped's legs are straight, so its rows are redundant.
    for q in (plant.tree.coordinates.random(rng, 1, 0.3)[0], plant.tree.coordinates.neutral()):
        for count in range(len(feet) + 1):
            one = ad.affine_map(plant, q, v, a, contacts=feet[:count])
            many = ad.affine_map(plant, q[None], v, a, contacts=feet[:count])
            for name in ("drift", "W", "H", "f", "G", "Jc"):
                close(getattr(one, name), getattr(many, name)[0])
    assert bool(plant.one_state.held[tuple(feet)]) == (kind != "mimics")
    with pytest.raises(ad.UnknownNameError):
        ad.affine_map(plant, q, v, a, contacts=[["nested"]])


def test_a_quick_result_is_read_only_and_pickles_with_its_plant(demo):
    plant, swing = demo
    ad.ztcf(plant, swing, 1.05)  # this makes the workspace of Pinocchio's solver
    state = (plant, swing.q[9], swing.v[9])
    parts = ad.decompose(*state, swing.u[9], swing.a[9])
    found = ad.affine_map(*state, swing.a[9])
    for array in (parts.values, parts["gravity"], found.drift, found.W, found.H, found.f, found.G):
        assert not array.flags.writeable
    copied = pickle.loads(pickle.dumps(parts))
    assert_allclose(ad.ztcf(copied.plant, swing, 1.05).q, ad.ztcf(plant, swing, 1.05).q)
    assert_allclose(copied.zvcf, parts.zvcf)


@pytest.mark.parametrize("call", [ad.decompose, ad.affine_map])
@pytest.mark.parametrize(
    "v",
    [
        [np.nan, 0],
        [np.inf, 0],
        [0.0],
        [0, 0, 0],
        [1j, 0],
        ["a", "b"],
        [None, 0],
        np.ma.array([0, 0], mask=[1, 0]),
        np.zeros((3, 2)),
    ],
)
def test_bad_input_is_still_refused(call, v):
    with pytest.raises(ad.AffineDriftError, match=r"^v "):
        call(ad.load("arm_2r"), np.zeros(2), v)


def test_a_state_off_its_loop_still_gets_a_warning(demo):
    plant, swing = demo
    for call in (ad.decompose, ad.affine_map):
        _, codes = with_warnings(call, plant, swing.q[9] + 0.01, swing.v[9], prescribed=swing.a[9])
        assert "off_constraint" in codes


def test_a_result_keeps_its_own_state():
    plant, q, v = ad.load("arm_2r"), np.array([0.3, 0.8]), np.array([1.0, -0.5])
    expected = ad.affine_map(plant, q[None], v)
    found = ad.affine_map(plant, q, v)
    q[:], v[:] = 2, 3
    ad.affine_map(plant, q, v)
    for name in ("drift", "W", "M", "f"):
        assert_allclose(getattr(found, name), getattr(expected, name)[0])
