"""Springs, dampers, bushings, frame inputs and muscles as forces and couples on bodies.

The Newton-Euler and screw formulations use these. The Lagrangian derives the same loads from
energies.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from .bodies import Table
from .force_laws import JointLoads, joint_loads, muscle_tensions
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
        _add_muscle(loads, mechanism, state, frames, muscle)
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
    if table["force"]:
        loads.add_force(source, body, value * axes @ table["force"], _AT_ORIGIN, abs(value))
    else:
        loads.add_couple(source, body, value * axes @ table["couple"], abs(value))


def muscle_path(mechanism: Mechanism, frames: Kinematics, muscle: Table) -> list[PathPoint]:
    """Return the points that a muscle runs through, in order."""
    path = []
    for point in muscle["path"]:
        body = mechanism.frame(point["frame"])
        lever = frames.rotation[body] @ point["xyz"]
        path.append(PathPoint(body, lever, frames.position[body] + lever))
    return path


def _add_muscle(
    loads: Loads,
    mechanism: Mechanism,
    state: State,
    frames: Kinematics,
    muscle: Table,
) -> None:
    """Add a muscle's tension, which pulls the two ends of each segment towards each other."""
    length = 0.0
    pulls = []
    for start, end in pairwise(muscle_path(mechanism, frames, muscle)):
        segment = end.position - start.position
        span = norm(segment)
        if span:
            length += span
            direction = segment / span
            pulls += [(start, direction), (end, -direction)]
    rate = 0.0
    for point, direction in pulls:
        rate -= float(direction @ frames.point_velocity(point.body, point.lever))
    for source, tension, gross in muscle_tensions(mechanism, state, muscle, length, rate):
        for point, direction in pulls:
            loads.add_force(source, point.body, tension * direction, point.lever, gross)
