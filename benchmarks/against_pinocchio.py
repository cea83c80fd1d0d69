"""The split, and a simulation, beside the plain Pinocchio calls that give the same answers."""

import numpy as np
import pinocchio as pin
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import affinedrift_pin as ad

from . import plants
from .timing import best_times, compare, cost

STATES = 1000
HEAVY = 1e30


class ConstraintDynamics:
    """A plant in Pinocchio's own solver, with its weld and with any frames held to the world.

    A very heavy joint, pushed to match, stands in for a prescribed one.
    """

    def __init__(self, plant: ad.Plant, feet: list[str] = ()) -> None:
        self.is_prescribed = np.isin(plant.coordinates, plant.prescribed)
        self.model = model = plant.model.copy()
        model.armature = model.armature + HEAVY * self.is_prescribed
        self.data = model.createData()
        self.rows = pin.StdVec_RigidConstraintModel()
        self.row_data = pin.StdVec_RigidConstraintData()

        def mounting(name):
            frame = model.frames[plant.tree.frame_id(name)]
            return frame.parentJoint, frame.placement

        for loop in plant.spec.loop:
            ends = (*mounting(loop.frames[0]), *mounting(loop.frames[1]))
            self._add(pin.RigidConstraintModel(pin.ContactType.CONTACT_6D, model, *ends, pin.LOCAL))
        for foot in feet:
            point = (pin.ContactType.CONTACT_3D, model, *mounting(foot), pin.LOCAL_WORLD_ALIGNED)
            self._add(pin.RigidConstraintModel(*point))
        pin.initConstraintDynamics(model, self.data, self.rows, self.row_data)

    def _add(self, rows) -> None:
        self.rows.append(rows)
        self.row_data.append(rows.createData())

    def arguments(self, q, v, load) -> tuple:
        """Those of `pin.constraintDynamics`, so that nothing but that call is timed."""
        return self.model, self.data, q, v, load, self.rows, self.row_data


def _passive_loads(plant: ad.Plant, v):
    """The damping and the friction (N, nv), which Pinocchio does not apply."""
    friction = plant.friction.limits @ plant.friction.rows
    return -v @ plant.passives.damping - friction * np.sign(v)


def _random_states(plant: ad.Plant):
    """Postures on any loop, velocities that keep to it and are clear of rest, and inputs."""
    rng = np.random.default_rng(0)
    layout = plant.tree.coordinates
    q = np.tile(_mid_range(plant), (STATES, 1))
    q = layout.moved(q, rng.uniform(-0.1, 0.1, (STATES, layout.nv)))
    v = rng.choice([-1, 1], (STATES, layout.nv)) * rng.uniform(0.2, 1, (STATES, layout.nv))
    on_loops = ad.project(plant, q, v)
    return on_loops.q, on_loops.v, rng.normal(size=(STATES, len(plant.inputs)))


def _mid_range(plant: ad.Plant):
    layout = plant.tree.coordinates
    is_bounded = np.isfinite(layout.lower) & np.isfinite(layout.upper)
    middle = (np.where(is_bounded, layout.lower, 0) + np.where(is_bounded, layout.upper, 0)) / 2
    # A straight leg is singular, so a joint whose range is even about zero is bent a little.
    bent = 0.7 * (middle == 0) * bool(layout.floating)
    bent[:7] = 0
    return np.where(is_bounded, middle, layout.neutral()) + bent


def arm() -> None:
    for name, plant in plants.arms().items():
        _arm(name, plant)


def _arm(name: str, plant: ad.Plant) -> None:
    model = plant.model
    data = model.createData()
    q, v, _ = _random_states(plant)
    states = list(zip(q, v, strict=True))
    calls = list(zip(plant.tree.map.posture(q), v, _passive_loads(plant, v), strict=True))

    def ours():
        for state in states:
            found = ad.affine_map(plant, *state)
            result = found.f, found.G
        return result

    def theirs():
        for posture, speed, load in calls:
            drift = pin.aba(model, data, posture, speed, load)
            inverse = pin.computeMinverse(model, data, posture)
        return drift, inverse

    for found, expected in zip(ours(), theirs(), strict=True):
        assert_allclose(found[7:], expected, atol=1e-7)
    cost(f"f and G of one state: {name}", *best_times(ours, theirs), STATES)


def loop() -> None:
    for name, plant in plants.loops().items():
        _split_with_a_loop(name, plant)
    for name, plant in plants.loops().items():
        _simulation(name, plant)


def _split_with_a_loop(name: str, plant: ad.Plant) -> None:
    solver = ConstraintDynamics(plant)
    q, v, u = _random_states(plant)
    prescribed = np.random.default_rng(1).normal(size=(STATES, len(plant.prescribed)))
    loads = np.hstack([HEAVY * prescribed, u])
    states = list(zip(q, v, u, prescribed, strict=True))
    calls = [solver.arguments(*state) for state in zip(q, v, loads, strict=True)]

    def ours():
        for state in states:
            parts = ad.decompose(plant, *state)
        return parts.total

    def theirs():
        for call in calls:
            total = pin.constraintDynamics(*call)
        return total

    assert_allclose(ours(), theirs(), atol=1e-4)
    cost(f"The split of one state: {name}", *best_times(ours, theirs), STATES)


def _simulation(name: str, plant: ad.Plant) -> None:
    """200 ms from mid-range, under steady torques, with any prescribed joints at rest."""
    solver = ConstraintDynamics(plant)
    nv = len(plant.coordinates)
    q, v, u = (values[0] for values in _random_states(plant))
    v = ad.project(plant, q, v * ~solver.is_prescribed).v
    u = 0.1 * u
    load = np.r_[np.zeros(len(plant.prescribed)), u]
    times = np.linspace(0, 0.2, 41)

    def rates(time, x):
        acceleration = pin.constraintDynamics(*solver.arguments(x[:nv], x[nv:], load))
        return np.concatenate([x[nv:], acceleration])

    def theirs():
        run = solve_ivp(rates, (0, 0.2), np.r_[q, v], "DOP853", times, rtol=1e-8, atol=1e-8)
        return run.y[:nv].T

    def ours():
        return ad.simulate(plant, q, v, times, u, tolerance=1e-8).q

    assert_allclose(ours(), theirs(), atol=1e-5)
    cost(f"200 ms, simulated to 1e-8: {name}", *best_times(ours, theirs, repeats=15), 1)


def feet() -> None:
    for name, (plant, frames) in plants.legged().items():
        _held_feet(name, plant, frames)


def _held_feet(name: str, plant: ad.Plant, frames: list[str]) -> None:
    solver = ConstraintDynamics(plant, frames)
    q, v, u = _random_states(plant)
    # Pinocchio holds a point that is at rest. With three joints a leg, any root's motion allows it.
    rows = ad.affine_map(plant, q, v, contacts=frames).Jc
    v = v - (np.linalg.pinv(rows) @ rows @ v[..., None])[..., 0]
    loads = np.hstack([np.zeros((STATES, 6)), u]) + _passive_loads(plant, v)
    states = list(zip(q, v, strict=True))
    postures = plant.tree.map.posture(q)
    calls = [solver.arguments(*state) for state in zip(postures, v, loads, strict=True)]

    def ours():
        for state in states:
            found = ad.affine_map(plant, *state, contacts=frames)
            result = found.drift, found.W
        return result

    def theirs():
        for call in calls:
            total = pin.constraintDynamics(*call)
        return total

    drift, mobility = ours()
    assert_allclose(drift + mobility[:, 6:] @ u[-1], theirs(), atol=1e-5)
    cost(f"W with four feet held, one state: {name}", *best_times(ours, theirs), STATES)


def tree() -> None:
    for name, plant in plants.trees().items():
        _batch(name, plant)


def _batch(name: str, plant: ad.Plant) -> None:
    model = plant.model
    data = model.createData()
    q, v, u = _random_states(plant)
    loads = np.concatenate([np.zeros((STATES, 1, 32)), u[:, :, None] * np.eye(32)], axis=1)
    loads += _passive_loads(plant, v)[:, None]

    def ours():
        parts = ad.decompose(plant, q, v, u)
        return {source: parts[source] for source in parts}

    def per_channel():
        return [
            [pin.aba(model, data, posture, speed, load).copy() for load in own]
            for posture, speed, own in zip(q, v, loads, strict=True)
        ]

    runs = np.array(per_channel())
    parts = ours()
    increments = np.stack([parts[source] for source in plant.inputs], axis=1)
    assert_allclose(increments, runs[:, 1:] - runs[:, :1], atol=1e-7)
    assert_allclose(sum(parts[source] for source in plant.drift_sources), runs[:, 0], atol=1e-7)
    compare(f"Every source of 32 joints, batched: {name}", *best_times(ours, per_channel), STATES)
