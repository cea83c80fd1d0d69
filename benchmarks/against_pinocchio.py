"""The whole split, and a branch, beside the plain Pinocchio calls that give the same answers."""

import tempfile
from pathlib import Path

import numpy as np
import pinocchio as pin
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.interpolate import make_interp_spline

import affinedrift_pin as ad
from affinedrift_pin.golf.demo import demo_swing
from tests.mechanisms import joint, random_link, random_tree, write_urdf

from .timing import best_times, compare, cost, show

STATES = 2000
HEAVY = 1e30


def seven_joint_arm(folder: Path) -> Path:
    """A chain with damping, about the size of a Panda."""
    rng = np.random.default_rng(0)
    parts = [random_link("l0", np.random.default_rng(1))]
    for k in range(7):
        place = (
            rng.uniform(-0.2, 0.2, 3),
            rng.uniform(-2, 2, 3),
            (0, 0, 1),
            '<dynamics damping="0.5"/>',
        )
        parts += [
            random_link(f"l{k + 1}", rng),
            joint(f"j{k}", "revolute", f"l{k}", f"l{k + 1}", *place),
        ]
    return write_urdf(folder, *parts)


def arm() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plant = ad.load(seven_joint_arm(Path(folder)))
    model = plant.model
    data = plant.model.createData()
    states = [tuple(state) for state in np.random.default_rng(0).normal(size=(STATES, 2, 7))]

    def ours():
        return [((found := ad.affine_map(plant, q, v)).f, found.G) for q, v in states]

    def theirs():
        return [
            (
                pin.aba(model, data, q, v, -0.5 * v).copy(),
                pin.computeMinverse(model, data, q).copy(),
            )
            for q, v in states
        ]

    for found, expected in zip(ours()[0], theirs()[0], strict=True):
        assert_allclose(found[7:], expected, atol=1e-9)
    cost(
        "7 joints, f and G of one state, beside aba and computeMinverse",
        *best_times(ours, theirs),
        STATES,
        8,
    )
    at_tip = best_times(lambda: [ad.affine_map(plant, q, v).at("l7") for q, v in states])[0]
    show("7 joints, the map at a frame", f"{1e6 * at_tip / STATES:9.1f} µs")


def tree() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        plant = ad.load(random_tree(Path(folder), rng, 32, ("revolute",), passive=False))
    model = plant.model
    data = plant.model.createData()
    pool = pin.ModelPool(plant.model, 1)
    q, v, u = rng.normal(size=(3, STATES, 32))
    loads = np.concatenate([np.zeros((STATES, 1, 32)), u[:, :, None] * np.eye(32)], axis=1)
    columns = [np.asfortranarray(x.T) for x in (q, v, u)]

    def ours(count=STATES):
        return ad.decompose(plant, q[:count], v[:count], u[:count])

    def per_channel():
        return [
            [pin.aba(model, data, *state, load).copy() for load in own]
            for *state, own in zip(q, v, loads, strict=True)
        ]

    def one_aba():
        return pin.abaInParallel(1, pool, *columns)

    runs = np.array(per_channel())
    parts = ours()
    assert_allclose(
        np.stack([parts[name] for name in plant.inputs], axis=1),
        runs[:, 1:] - runs[:, :1],
        atol=1e-8,
    )
    assert_allclose(parts.total, one_aba().T, atol=1e-8)
    split, each, single = best_times(ours, per_channel, one_aba)
    compare("32-joint tree, per state, beside pin.aba per channel", split, each, STATES, 18)
    cost("32-joint tree, per state, beside one C++ ABA", split, single, STATES, 4)
    many = [np.tile(x, (10, 1)) for x in (q, v, u)]
    longer, one = best_times(
        lambda: ad.decompose(plant, *many), lambda: ad.decompose(plant, q[0], v[0], u[0])
    )
    show("32-joint tree, ten times the states", f"{longer / split:.1f} times the time")
    show("32-joint tree, one state", f"{1e6 * one:.0f} µs")


class ConstraintDynamics:
    """The golfer in Pinocchio's own solver.

    A very heavy pelvis, pushed to match, stands in for prescribing it.
    """

    def __init__(self, plant: ad.Plant) -> None:
        self.model = model = plant.model.copy()
        model.armature = model.armature + HEAVY * (np.arange(model.nv) < 6)
        first, second = (
            model.frames[model.getFrameId(name)] for name in ("trail_palm", "grip_trail")
        )
        ends = (first.parentJoint, first.placement, second.parentJoint, second.placement)
        self.welds = pin.StdVec_RigidConstraintModel()
        self.welds.append(
            pin.RigidConstraintModel(pin.ContactType.CONTACT_6D, model, *ends, pin.LOCAL)
        )
        self.data = model.createData()
        self.weld_data = pin.StdVec_RigidConstraintData()
        self.weld_data.append(self.welds[0].createData())
        pin.initConstraintDynamics(model, self.data, self.welds, self.weld_data)

    def __call__(self, q, v, load):
        return pin.constraintDynamics(
            self.model, self.data, q, v, load, self.welds, self.weld_data
        ).copy()


def golfer() -> None:
    plant = ad.load("golfer")
    swing = demo_swing(plant)
    solve = ConstraintDynamics(plant)
    q, v, a, u = (
        x[np.arange(STATES) % len(swing.time)] for x in (swing.q, swing.v, swing.a, swing.u)
    )
    loads = np.zeros((STATES, 22, 27))
    loads[:, :, :6] = HEAVY * a[:, None, :6]
    loads[:, 1:, 6:] = u[:, :, None] * np.eye(21)

    def ours():
        return ad.decompose(plant, q, v, u, a)

    def per_channel():
        return [
            [solve(*state, load) for load in own] for *state, own in zip(q, v, loads, strict=True)
        ]

    runs = np.array(per_channel())
    parts = ours()
    assert_allclose(
        np.stack([parts[name] for name in plant.inputs], axis=1),
        runs[:, 1:] - runs[:, :1],
        atol=1e-5,
    )
    assert_allclose(parts.drift, runs[:, 0], atol=1e-4)
    compare(
        "Golfer, per state, beside pin.constraintDynamics per channel",
        *best_times(ours, per_channel),
        STATES,
        6,
    )
    states = list(zip(q, v, u, a, strict=True))
    calls = list(zip(q, v, np.hstack([HEAVY * a[:, :6], u]), strict=True))
    assert_allclose(ad.decompose(plant, *states[350]).total, solve(*calls[350]), atol=1e-4)
    spent = best_times(
        lambda: [ad.decompose(plant, *x).sources for x in states],
        lambda: [solve(*x) for x in calls],
    )
    cost("Golfer, the split of one state, beside one pin.constraintDynamics", *spent, STATES, 6)
    for start in (0.8, 0.96):
        _branch(plant, swing, solve, start)


def _branch(plant: ad.Plant, swing: ad.Motion, solve: ConstraintDynamics, start: float) -> None:
    """Each side gets the loosest tolerance that keeps every joint within 1e-6 rad of a tight
    solution.
    """
    first = int(np.searchsorted(swing.time, start - 1e-9))
    times = swing.time[first:]
    pelvis = make_interp_spline(swing.time, swing.a[:, :6], k=3)

    def rates(time, x):
        return np.concatenate(
            [x[27:], solve(x[:27], x[27:], np.concatenate([HEAVY * pelvis(time), np.zeros(21)]))]
        )

    def theirs(tolerance):
        state = np.r_[swing.q[first], swing.v[first]]
        return (
            solve_ivp(rates, times[[0, -1]], state, "DOP853", times, rtol=tolerance, atol=tolerance)
            .y[:27]
            .T
        )

    def ours(tolerance):
        return ad.ztcf(plant, swing, start, tolerance=tolerance).q

    exact = {run: run(1e-12) for run in (ours, theirs)}
    assert_allclose(exact[ours], exact[theirs], atol=1e-4)
    loosest = {
        run: next(
            x for x in 10 ** np.arange(-5, -12, -0.25) if np.abs(run(x) - exact[run]).max() < 1e-6
        )
        for run in exact
    }
    spent = best_times(lambda: ours(loosest[ours]), lambda: theirs(loosest[theirs]))
    cost(
        f"Golfer, a {1000 * (times[-1] - start):.0f} ms branch, beside SciPy over "
        "pin.constraintDynamics",
        *spent,
        1,
        3,
    )
