"""The declared loads, such as springs, inputs and muscles, as forces and couples on bodies.

The Newton-Euler and screw formulations use these. The Lagrangian derives the same loads from
energies.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from .bodies import Table
from .force_laws import (
    JointLoads,
    Tension,
    drag_wrench,
    joint_loads,
    muscle_tensions,
    strands,
    tendon_tensions,
    unit_wrench,
)
from .geometry import Array, cross, norm
from .mechanism import DAMPING, ELASTIC, Mechanism, State

_AT_ORIGIN = np.zeros(3)


@dataclass(frozen=True, eq=False)
class Kinematics:
    """The pose and the velocity of each body's frame, in world axes."""

    rotation: Array  # (bodies, 3, 3)
    position: Array  # (bodies, 3)
    velocity: Array  # (bodies, 3), of the origin
    spin: Array  # (bodies, 3)

    def point_velocity(self, body: int, lever: Array) -> Array:
        """Return the velocity of the body's point at `lever` from its origin, in world axes."""
        return np.asarray(self.velocity[body] + cross(self.spin[body], lever))

    def rotation_vector(self, first: int, second: int) -> Array:
        """Return the rotation (rad, world axes) from the second body's axes to the first's."""
        relative = self.rotation[first] @ self.rotation[second].T
        return np.asarray(Rotation.from_matrix(relative).as_rotvec())


@dataclass(frozen=True, eq=False)
class Loads:
    """Every load but weight and inertia, by source."""

    joints: JointLoads
    #: (sources, bodies, 6): in world axes, about each body's origin.
    wrenches: Array
    #: (sources, bodies): the sizes of the forces, and of the moments, before any cancel.
    gross_forces: Array
    gross_moments: Array

    def add_force(self, source: int, body: int, force: Array, lever: Array, gross: float) -> None:
        self.wrenches[source, body] += np.r_[force, cross(lever, force)]
        self.gross_forces[source, body] += gross
        self.gross_moments[source, body] += gross * norm(lever)

    def add_couple(self, source: int, body: int, couple: Array, gross: float) -> None:
        self.wrenches[source, body, 3:] += couple
        self.gross_moments[source, body] += gross


class PathPoint(NamedTuple):
    """A point of a muscle's path, in world axes."""

    body: int
    lever: Array  # from that body's origin
    position: Array


def applied_loads(mechanism: Mechanism, state: State, frames: Kinematics) -> Loads:
    """Return every load but weight and inertia."""
    shape = len(mechanism.sources), len(mechanism.bodies)
    loads = Loads(
        joints=joint_loads(mechanism, state),
        wrenches=np.zeros((*shape, 6)),
        gross_forces=np.zeros(shape),
        gross_moments=np.zeros(shape),
    )
    _add_springs_and_dampers(loads.joints, mechanism, state)
    for bushing in mechanism.declaration["bushing"]:
        _add_bushing(loads, mechanism, frames, bushing)
    for table in mechanism.declaration["input"]:
        if table["frame"]:
            _add_frame_input(loads, mechanism, state, frames, table)
    for muscle in mechanism.declaration["muscle"]:
        _add_pull(loads, mechanism, frames, muscle, partial(muscle_tensions, mechanism, state))
    for tendon in mechanism.declaration["tendon"]:
        law = partial(tendon_tensions, mechanism, state, loads=loads.joints)
        _add_pull(loads, mechanism, frames, tendon, law)
    for drag in mechanism.declaration["drag"]:
        body = mechanism.frame(drag["frame"])
        motion = frames.rotation[body], frames.velocity[body], frames.spin[body]
        force, couple = np.split(drag_wrench(drag, *motion), 2)
        loads.add_force(DAMPING, body, force, _AT_ORIGIN, norm(force))
        loads.add_couple(DAMPING, body, couple, norm(couple))
    for link, share in mechanism.declaration["gravity_compensation"].items():
        body = mechanism.frame(link)
        lift = -share * mechanism.bodies[body].mass * mechanism.gravity
        centre = frames.rotation[body] @ mechanism.bodies[body].com
        loads.add_force(ELASTIC, body, lift, centre, norm(lift))
    return loads


def _add_springs_and_dampers(loads: JointLoads, mechanism: Mechanism, state: State) -> None:
    for body in mechanism.bodies:
        if body.damping:
            loads.add(DAMPING, body, -body.damping * body.multiplier * state.v[body.v_index])
    for spring in mechanism.declaration["spring"]:
        body = mechanism.joint(spring["joint"])
        stiffness = spring["stiffness"]
        rest = spring["rest"]
        elastic = stiffness * (rest - body.position(state.q))
        gross = stiffness * (abs(rest) + abs(body.offset))
        loads.add(ELASTIC, body, elastic, gross)
        loads.add(DAMPING, body, -spring["damping"] * body.multiplier * state.v[body.v_index])


def _add_bushing(loads: Loads, mechanism: Mechanism, frames: Kinematics, bushing: Table) -> None:
    """Add a spring and a damper between two frames. Their forces act at the first one's origin."""
    ends = mechanism.frame_pair(bushing)
    first, second = ends
    offset = frames.position[first] - frames.position[second]

    def add_force(source: int, force: Array, gross: float) -> None:
        loads.add_force(source, first, -force, _AT_ORIGIN, gross)
        loads.add_force(source, second, force, offset, gross)

    def add_couple(source: int, couple: Array, gross: float) -> None:
        loads.add_couple(source, first, -couple, gross)
        loads.add_couple(source, second, couple, gross)

    linear, angular = bushing["stiffness"]
    gross_offset = norm(frames.position[ends]) + mechanism.length
    add_force(ELASTIC, linear * offset, linear * gross_offset)
    add_couple(ELASTIC, angular * frames.rotation_vector(first, second), angular)

    linear, angular = bushing["damping"]
    velocity = frames.velocity[first] - frames.velocity[second]
    velocity -= cross(frames.spin[second], offset)  # as the second frame sees it
    spin = frames.spin[first] - frames.spin[second]
    gross_spin = norm(frames.spin[ends])
    gross_speed = norm(frames.velocity[ends]) + gross_spin * gross_offset
    add_force(DAMPING, linear * velocity, linear * gross_speed)
    add_couple(DAMPING, angular * spin, angular * gross_spin)


def _add_frame_input(
    loads: Loads,
    mechanism: Mechanism,
    state: State,
    frames: Kinematics,
    table: Table,
) -> None:
    body = mechanism.frame(table["frame"])
    source, value = mechanism.source_and_value(table["name"], state)
    axes = frames.rotation[body] if table["axes"] == "body" else np.eye(3)
    force, couple = unit_wrench(table)
    loads.add_force(source, body, value * axes @ force, _AT_ORIGIN, abs(value) * norm(force))
    loads.add_couple(source, body, value * axes @ couple, abs(value) * norm(couple))


def muscle_path(mechanism: Mechanism, frames: Kinematics, muscle: Table) -> list[PathPoint]:
    """Return the points that a muscle runs through, in order."""
    path = []
    for point in muscle["path"]:
        body = mechanism.frame(point["frame"])
        lever = frames.rotation[body] @ point["xyz"]
        path.append(PathPoint(body, lever, frames.position[body] + lever))
    return path


def _add_pull(
    loads: Loads,
    mechanism: Mechanism,
    frames: Kinematics,
    table: Table,
    law: Callable[[Table, float, float], list[Tension]],
) -> None:
    """Add a muscle's or a tendon's tensions, which `law` gives from the path's length and rate.

    A tension pulls the two ends of each segment towards each other.
    """
    points = muscle_path(mechanism, frames, table)
    length = 0.0
    pulls = []
    for first, share in strands(table["path"]):
        start, end = points[first : first + 2]
        segment = end.position - start.position
        span = norm(segment)
        if span:
            length += share * span
            pull = share * segment / span
            pulls += [(start, pull), (end, -pull)]
    rate = 0.0
    for point, pull in pulls:
        rate -= float(pull @ frames.point_velocity(point.body, point.lever))
    for source, tension, gross in law(table, length, rate):
        for point, pull in pulls:
            loads.add_force(source, point.body, tension * pull, point.lever, gross)
