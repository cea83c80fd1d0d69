"""A motion that the ground holds as it was measured: its loads, its supports and its residual.

Only accelerations are held, so a treadmill works. The rows' measured acceleration is the source
`support`, what they cannot carry of a measured load stays with that load, and what is still
unexplained is the source `residual`. So the sources add up to the measurement.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..affine.decomposition import decompose_states
from ..affine.inputs.inverse import unexplained_load
from ..affine.split import WRENCH_COLUMNS
from ..affine.states import States
from ..affine.wrenches import moved_wrench
from ..core.arrays import Array, apply, chunks
from ..description.spec import InputSpec
from ..plant.constraints.ground import HeldRows
from ..plant.plant import Plant


def load_group(body: str) -> str:
    """Name the group of a body's six disturbances: a force, and a moment about its origin."""
    return f"{body}_load"


def with_ground_loads(plant: Plant, bodies: Sequence[str]) -> Plant:
    """Return the plant with each body's six disturbances, in world axes, among its inputs."""
    if all(load_group(body) in plant.groups for body in bodies):
        return plant.supported()
    inputs = list(plant.spec.input)
    groups = dict(plant.groups)
    for body in bodies:
        names = tuple(f"{body}_{column}" for column in WRENCH_COLUMNS)
        groups[load_group(body)] = names
        for name, (kind, axis) in zip(names, product(("force", "couple"), np.eye(3)), strict=True):
            keys = {"name": name, "frame": body, "role": "disturbance", kind: axis.tolist()}
            inputs.append(InputSpec.model_validate(keys))
    return plant.changed(input=tuple(inputs), groups=groups).supported()


def for_inverse_dynamics(plant: Plant, states: States) -> States:
    """Return the states to find inputs at. Measured loads are known, so they leave no rows."""
    states = states.with_activation_as_input(plant)
    if states.ground and states.ground.has_measured_loads:
        return replace(states, ground=None)
    return states


def held_states(plant: Plant, states: States, a: Array) -> States:
    """Add the supports and the residual that make the sources add up to `a` (N, nv).

    A plant whose own mode holds it, as in a simulation, has neither, and its states stay as they
    are.
    """
    ground = states.ground
    if ground is None or not plant.is_supported:
        return states
    support = np.empty((len(a), ground.count))
    residual = np.empty(a.shape)
    u = states.u.copy()
    acting = states.with_activation_as_input(plant).u
    for part in chunks(len(a)):
        terms = plant.terms(states.q[part], states.v[part], None, ground[part])
        held = terms.held
        assert held is not None
        support[part] = apply(held.jacobian, a[part]) + held.gamma
        if ground.has_measured_loads:
            # The loads are among the inputs already, so their rows must not take up any more.
            terms = replace(terms, held=None)
            _leave_what_is_not_carried(plant, held, u[part])
        residual[part] = unexplained_load(plant, terms, a[part], acting[part])
    return replace(states, u=u, ground=replace(ground, support=support, residual=residual))


def _leave_what_is_not_carried(plant: Plant, held: HeldRows, u: Array) -> None:
    """Take from each held body's load in u (N, nu), in place, what its rows carry.

    Every contact model that has rows carries the force, so what is left is a couple.
    """
    ground = held.ground
    if not ground.count:
        return
    levers = held.levers
    for index, carried in enumerate(ground.directions(1.0)):
        rows = np.flatnonzero(ground.modes[:, index])
        columns = np.array(plant.input_indices(ground.contacts[index].load_group))
        block = np.ix_(rows, columns)
        about_point = moved_wrench(u[block][:, None], -levers[rows, index])[:, 0]
        u[block] = about_point - about_point @ carried.T @ carried


def with_reactions_as_loads(plant: Plant, states: States) -> States:
    """Undo `held_states`: put each body's whole ground load back among the inputs.

    A branch is simulated with supports and a residual. It is then kept as a measurement is, with
    the loads that its own feet bore, so that the same analyses apply to it.
    """
    ground = states.ground
    assert ground is not None
    u = states.u.copy()
    if ground.has_measured_loads and ground.count:
        parts = decompose_states(plant, states, contacts=False)
        about_points = parts.ground_reactions.sum(axis=1, keepdims=True)
        for index, contact in enumerate(ground.contacts):
            about_origin = moved_wrench(about_points[:, :, index], parts.held.levers[:, index])
            u[:, plant.input_indices(contact.load_group)] = about_origin[:, 0]
    return replace(
        states, u=u, ground=replace(ground, support=None, residual=None, raw_forces=None)
    )
