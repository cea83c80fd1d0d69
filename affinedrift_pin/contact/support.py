"""A measured motion on the ground: its loads, and the states in which the ground holds it to what
was measured.

Only accelerations are held, so a treadmill works. The rows' measured acceleration is the source
`support`, what they cannot carry of a measured load stays with that load, and what is still
unexplained is the source `residual`. So the sources add up to the measurement.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..affine.inputs.inverse import unexplained_load
from ..affine.split import WRENCH_COLUMNS
from ..affine.states import States
from ..affine.wrenches import moved_wrench
from ..core.arrays import Array, apply, chunks
from ..description.spec import InputSpec
from ..plant.constraints.ground import ContactState, HeldRows
from ..plant.plant import Plant

#: A body counts as held while its load is over this (N), as in OpenSim.
LEAST_HELD_FORCE = 15.0


def load_group(body: str) -> str:
    """The group of a body's six disturbances: a force, and a moment about the body's origin, in
    world axes.
    """
    return f"{body}_load"


def with_ground_loads(plant: Plant, bodies: Sequence[str]) -> Plant:
    """The plant with each body's disturbances as its last inputs but for input laws and muscles."""
    if all(load_group(body) in plant.groups for body in bodies):
        return plant.supported()
    inputs = list(plant.spec.input)
    groups = dict(plant.groups)
    for body in bodies:
        groups[load_group(body)] = names = tuple(f"{body}_{column}" for column in WRENCH_COLUMNS)
        for k, name in enumerate(names):
            direction = {"force" if k < 3 else "couple": np.eye(3)[k % 3].tolist()}
            inputs.append(
                InputSpec.model_validate(
                    {"name": name, "frame": body, "role": "disturbance"} | direction
                )
            )
    return plant.changed(input=tuple(inputs), groups=groups).supported()


def for_inverse_dynamics(plant: Plant, states: States, ground: ContactState | None) -> States:
    """Measured loads are known inputs. Any others are left for the ground's rows to take up."""
    is_known = ground is None or (ground.has_measured_loads and ground.support is None)
    ground = None if ground is None or is_known else replace(ground, residual=None)
    return replace(states.with_activation_as_input(plant), ground=ground)


def held_states(plant: Plant, states: States, a: Array, ground: ContactState | None) -> States:
    """The states on their ground. `a` (N, nv) is the measured acceleration."""
    if ground is None or ground.support is not None or not plant.is_supported:
        return replace(states, ground=ground)
    support = np.empty((len(a), ground.count))
    residual = np.empty(a.shape)
    u = states.u.copy()
    acting = states.with_activation_as_input(plant).u
    for part in chunks(len(a)):
        terms = plant.terms(
            states.q[part], states.v[part], None, replace(ground[part], residual=None)
        )
        assert terms.held is not None
        support[part] = apply(terms.held.jacobian, a[part]) + terms.held.gamma
        # A measured load is among the inputs already, so its rows must not take up any more.
        free = replace(terms, held=None) if ground.has_measured_loads else terms
        residual[part] = unexplained_load(plant, free, a[part], acting[part])
        if ground.has_measured_loads and ground.count:
            _leave_what_is_not_carried(plant, terms.held, u[part])
    return replace(states, u=u, ground=replace(ground, support=support, residual=residual))


def _leave_what_is_not_carried(plant: Plant, held: HeldRows, u: Array) -> None:
    """In place. Every contact model carries the force, so what is left of a held body's load is a
    couple.
    """
    ground = held.ground
    levers = apply(held.points.rotation, ground.points)
    for k, (contact, carried) in enumerate(
        zip(ground.contacts, ground.directions(1.0), strict=True)
    ):
        block = np.ix_(
            np.flatnonzero(ground.modes[:, k]), np.array(plant.input_indices(contact.load_group))
        )
        about_point = moved_wrench(u[block][:, None], -levers[block[0][:, 0], k])[:, 0]
        u[block] = about_point - about_point @ carried.T @ carried
