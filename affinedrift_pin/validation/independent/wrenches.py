"""Springs, dampers, bushings, frame inputs and muscles as forces and couples on bodies.

The Newton-Euler and screw formulations use these. The Lagrangian derives the same loads from
energies.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from .force_laws import JointLoads, joint_loads, muscle_tensions
from .geometry import Array, cross, size
from .mechanism import DAMPING, ELASTIC, Declared, Mechanism, State


@dataclass(frozen=True, eq=False)
class Kinematics:
    """Each body's frame, in world axes."""

    rotation: Array  # (bodies, 3, 3)
    position: Array  # (bodies, 3)
    velocity: Array  # (bodies, 3), of the origin
    spin: Array  # (bodies, 3)


@dataclass(frozen=True, eq=False)
class Loads:
    """Everything but weight and inertia."""

    joints: JointLoads
    wrenches: Array  # (sources, bodies, 6): in world axes, about each body's origin
    # (sources, bodies, 2): of the forces and moments that were added up, before any cancel
    sizes: Array

    def add_force(self, source: int, body: int, force: Array, lever: Array, gross: float) -> None:
        self.wrenches[source, body] += np.r_[force, cross(lever, force)]
        self.sizes[source, body] += gross, gross * size(lever)

    def add_couple(self, source: int, body: int, couple: Array, gross: float) -> None:
        self.wrenches[source, body, 3:] += couple
        self.sizes[source, body, 1] += gross


def applied_loads(mechanism: Mechanism, state: State, frames: Kinematics) -> Loads:
    shape = (len(mechanism.sources), len(mechanism.bodies))
    loads = Loads(joint_loads(mechanism, state), np.zeros((*shape, 6)), np.zeros((*shape, 2)))
    _add_springs_and_dampers(mechanism, state, loads.joints)
    for bushing in mechanism.declaration["bushing"]:
        _add_bushing(mechanism, frames, bushing, loads)
    for item in mechanism.declaration["input"]:
        if item["frame"]:
            body = mechanism.frame(item["frame"])
            (source, strength) = mechanism.applied(item["name"], state)
            axes = frames.rotation[body] if item["axes"] == "body" else np.eye(3)
            if item["force"]:
                loads.add_force(
                    source, body, strength * axes @ item["force"], np.zeros(3), abs(strength)
                )
            else:
                loads.add_couple(source, body, strength * axes @ item["couple"], abs(strength))
    for muscle in mechanism.declaration["muscle"]:
        _add_muscle(mechanism, state, frames, muscle, loads)
    return loads


def _add_springs_and_dampers(mechanism: Mechanism, state: State, loads: JointLoads) -> None:
    for body in mechanism.bodies:
        if body.damping:
            loads.add(DAMPING, body, -body.damping * body.multiplier * state.v[body.column])
    for spring in mechanism.declaration["spring"]:
        body = mechanism.joint(spring["joint"])
        stiffness = spring["stiffness"]
        rest = spring["rest"]
        position = body.position(state.q)
        loads.add(
            ELASTIC, body, stiffness * (rest - position), stiffness * (abs(rest) + abs(body.offset))
        )
        loads.add(DAMPING, body, -spring["damping"] * body.multiplier * state.v[body.column])


def bushing_twist(mechanism: Mechanism, frames: Kinematics, bushing: Declared) -> Array:
    """(3,): the rotation vector (rad, world axes) that turns the second frame into the first."""
    first, second = (frames.rotation[mechanism.frame(name)] for name in bushing["frames"])
    return np.asarray(Rotation.from_matrix(first @ second.T).as_rotvec())


def _add_bushing(mechanism: Mechanism, frames: Kinematics, bushing: Declared, loads: Loads) -> None:
    first, second = ends = [mechanism.frame(name) for name in bushing["frames"]]
    gap = frames.position[first] - frames.position[second]
    slip = frames.velocity[first] - frames.velocity[second] - cross(frames.spin[second], gap)
    reach = size(frames.position[ends]) + mechanism.length
    spin = size(frames.spin[ends])
    speed = size(frames.velocity[ends]) + spin * reach
    twist = bushing_twist(mechanism, frames, bushing)
    twisting = frames.spin[first] - frames.spin[second]
    for source, (linear, angular), shift, turn, sizes in (
        (ELASTIC, bushing["stiffness"], gap, twist, (reach, 1.0)),
        (DAMPING, bushing["damping"], slip, twisting, (speed, spin)),
    ):
        for body, sign, lever in ((first, -1, np.zeros(3)), (second, 1, gap)):
            loads.add_force(source, body, sign * linear * shift, lever, linear * sizes[0])
            loads.add_couple(source, body, sign * angular * turn, angular * sizes[1])


def muscle_path(
    mechanism: Mechanism, frames: Kinematics, muscle: Declared
) -> list[tuple[int, Array, Array]]:
    """Per point: its body, its lever from that body's origin and its position, in world axes."""
    path = []
    for point in muscle["path"]:
        body = mechanism.frame(point["frame"])
        lever = frames.rotation[body] @ point["xyz"]
        path.append((body, lever, frames.position[body] + lever))
    return path


def _add_muscle(
    mechanism: Mechanism, state: State, frames: Kinematics, muscle: Declared, loads: Loads
) -> None:
    length = 0.0
    pulls = []
    for (body, lever, point), (next_body, next_lever, next_point) in pairwise(
        muscle_path(mechanism, frames, muscle)
    ):
        if span := size(next_point - point):
            length += span
            towards = (next_point - point) / span
            pulls += [(body, lever, towards), (next_body, next_lever, -towards)]
    rate = -sum(
        towards @ (frames.velocity[body] + cross(frames.spin[body], lever))
        for body, lever, towards in pulls
    )
    for source, tension, gross in muscle_tensions(mechanism, state, muscle, length, float(rate)):
        for body, lever, towards in pulls:
            loads.add_force(source, body, tension * towards, lever, gross)
