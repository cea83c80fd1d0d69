"""What makes a motion's sources add up to its measured acceleration.

On the ground only accelerations are held, so a treadmill works. The rows' measured acceleration is
the source `support`, and what they cannot carry of a measured load stays with that load. Friction
holds the joints that stand still. What is then still unexplained is the source `residual`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..affine.decomposition import decompose_states
from ..affine.inputs.inverse import needed_load, unexplained_part
from ..affine.split import WRENCH_COLUMNS
from ..affine.states import States
from ..affine.wrenches import moved_wrench
from ..core.arrays import Array, apply, chunks
from ..description.spec import InputSpec
from ..plant.constraints.ground import HeldRows
from ..plant.plant import Plant
from .holding import explaining_friction, joined

# rad/s² or m/s². A measured rest is set to exactly zero, so this only allows for rounding.
_NO_ACCELERATION = 1e-9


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


def explained_states(plant: Plant, states: States, a: Array, has_residual: bool) -> States:
    """Add the supports, the holding friction and the residual that make the sources add up to `a`.

    Without `has_residual`, nothing is left to explain once friction has held what it can.
    """
    is_still = _is_still(plant, states, a)
    ground = states.ground
    is_supported = ground is not None and plant.is_supported
    if not (has_residual or is_supported or is_still.any()):
        return states
    supports = []
    holdings = []
    residual = np.empty(a.shape)
    u = states.u.copy()
    acting = states.with_activation_as_input(plant).u
    for part in chunks(len(a), plant.tree.chunk):
        terms = plant.terms(states.q[part], states.v[part], None, ground and ground[part])
        if is_supported and (held := terms.held):
            supports.append(apply(held.jacobian, a[part]) + held.gamma)
            if held.ground.has_measured_loads:
                # The loads are among the inputs already, so their rows must not take up any more.
                terms.held = None
                _leave_what_is_not_carried(plant, held, u[part])
        needed = needed_load(plant, terms, a[part], acting[part])
        projector = unexplained_part(plant, terms)
        if is_still.any():
            holding = explaining_friction(plant, states[part], is_still[part], projector, needed)
            needed -= apply(plant.friction.rows_at(states.q[part]).mT, holding.extra)
            holdings.append(holding)
        residual[part] = apply(projector, needed)
    if ground and supports:
        ground = replace(ground, support=np.concatenate(supports))
    return replace(
        states,
        u=u,
        ground=ground,
        holding=joined(holdings) if holdings else None,
        residual=residual if has_residual else None,
    )


def _is_still(plant: Plant, states: States, a: Array) -> Array:
    """Mark (N, K) the joints and motors with friction that are at rest, and stay so."""
    friction = plant.friction
    if not friction.names:
        return np.zeros((len(a), 0), dtype=bool)
    stays = np.abs(apply(friction.rows_at(states.q), a)) < _NO_ACCELERATION
    return np.asarray(friction.is_still(states.q, states.v) & stays)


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
    """Undo `explained_states`: put each body's whole ground load back among the inputs.

    A branch is simulated with supports. It is then kept as a measurement is, with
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
    return replace(states, u=u, ground=replace(ground, support=None, raw_forces=None))
