"""Lagrange's equations, from the kinetic energy T, the potential V and Rayleigh's dissipation D:

    d/dt ∂T/∂v - ∂T/∂q + ∂V/∂q + ∂D/∂v = Q + (∂φ/∂q)' λ

Only poses are ever written down. They are followed along q + v t as jets in time, on 2 nv paths at
once: path k is displaced by an imaginary step in coordinate k, and path nv + k by that step times
t. The imaginary parts are then the partial derivatives by q and by v, exact to rounding.

A floating joint gets exponential coordinates about its present pose, whose first and second
derivatives there are its v and a.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..force_laws import joint_loads, muscle_tensions
from ..geometry import Array, transform, twist_matrix, vee
from ..jets import Jet, constant
from ..mechanism import (
    DAMPING,
    ELASTIC,
    GRAVITY,
    JOINTS,
    VELOCITY,
    Declared,
    Mechanism,
    Outputs,
    State,
    with_total,
)
from ..rows import Block, Rows, coordinate_blocks, kept_axes, square_pairs
from .symbolic import Equations

_STEP = 1e-40
_GENERATORS = np.array([twist_matrix(twist) for twist in np.eye(6)])


@dataclass(frozen=True, eq=False)
class Terms:
    """mass a = loads + rows' λ."""

    mass: Array  # (nv, nv)
    loads: Array  # (sources, nv)
    rows: Rows
    poses: list[Jet]  # per body, (2 nv, 4, 4)


def _by_position(values: Array) -> Array:
    """(nv, ...): the partial derivatives by q of a quantity evaluated on every path."""
    return np.asarray(values[: len(values) // 2].imag / _STEP)


def _by_velocity(values: Array) -> Array:
    return np.asarray(values[len(values) // 2 :].imag / _STEP)


def _squared(values: Array) -> Array:
    """Per path, the sum of squares."""
    return np.asarray((values**2).reshape(len(values), -1).sum(axis=1))


def _poses(mechanism: Mechanism, q: Array, change: Jet) -> list[Jet]:
    identity = np.eye(4)
    poses = [constant(np.tile(identity + 0j, (len(change.value), 1, 1)))]
    for body in mechanism.bodies[1:]:
        pose = poses[body.parent] @ body.origin
        if body.kind == "free":
            twist = change[:, body.columns].mapped(lambda part: np.tensordot(part, _GENERATORS, 1))
            pose = pose @ body.free_pose(q) @ (twist + twist @ twist * 0.5 + identity)
        elif body.kind != "fixed":
            moved = change[:, body.column, None, None]
            amount = moved * (moved * (body.curvature / 2) + body.multiplier) + body.position(q)
            if body.kind == "slide":
                pose = pose @ (amount * np.tensordot(body.axis, _GENERATORS[:3], 1) + identity)
            else:
                turn = np.tensordot(body.axis, _GENERATORS[3:], 1)
                square = turn @ turn
                pose = pose @ (amount.sin() * turn - amount.cos() * square + (identity + square))
        poses.append(pose)
    return poses


def _rigid_terms(mechanism: Mechanism, poses: list[Jet]) -> tuple[Array, Array, Array]:
    """M without armature, and the loads of gravity and velocity.

    A body's energy is ½ tr(X_dot W X_dot'), with X = [R | centre of mass] and W its moments of
    mass.
    """
    paths = len(poses[0].value)
    kinetic, kinetic_rate, potential = np.zeros((3, paths), dtype=complex)
    mass = np.zeros((paths // 2, paths // 2))
    for body, pose in zip(mechanism.bodies, poses, strict=True):
        moments = transform(np.trace(body.inertia) / 2 * np.eye(3) - body.inertia)
        moments[3, 3] = body.mass
        centred = (pose @ transform(position=body.com))[:, :3]
        weighted = centred.rate @ moments
        kinetic += (weighted * centred.rate).sum(axis=(1, 2)) / 2
        kinetic_rate += (weighted * centred.acceleration).sum(axis=(1, 2))
        potential -= body.mass * centred.value[:, :, 3] @ mechanism.gravity
        slopes = _by_velocity(centred.rate)
        mass += np.tensordot(slopes @ moments, slopes, axes=([1, 2], [1, 2]))
    # On path nv + k the step changes T by ∂T/∂v + t ∂T/∂q, so its rate holds ∂T/∂q once too often.
    momentum_rate = _by_velocity(kinetic_rate) - _by_position(kinetic)
    return mass, -_by_position(potential), _by_position(kinetic) - momentum_rate


def _relative(first: Jet, second: Jet) -> tuple[Jet, Jet]:
    """The first frame's position (paths, 3) and rotation (paths, 3, 3), seen from the second."""
    back = second[:, :3, :3].transposed()
    return (back @ (first - second)[:, :3, 3:])[..., 0], back @ first[:, :3, :3]


def _passive_energies(
    mechanism: Mechanism, q: Array, change: Jet, poses: list[Jet]
) -> tuple[Array, Array]:
    """V of springs and bushings, and D, on every path."""
    potential, dissipation = np.zeros((2, len(change.value)), dtype=complex)
    for body in mechanism.bodies:
        dissipation += body.damping * (body.multiplier * change.rate[:, body.column]) ** 2 / 2
    for spring in mechanism.declaration["spring"]:
        body = mechanism.joint(spring["joint"])
        stretch = change[:, body.column] * body.multiplier + (body.position(q) - spring["rest"])
        potential += spring["stiffness"] * stretch.value**2 / 2
        dissipation += spring["damping"] * stretch.rate**2 / 2
    for bushing in mechanism.declaration["bushing"]:
        shift, turn = _relative(*(poses[mechanism.frame(name)] for name in bushing["frames"]))
        sine = np.sqrt(_squared(vee(turn.value)))
        cosine = (np.trace(turn.value, axis1=1, axis2=2) - 1) / 2
        # Two forms of the half angle, since each is 0/0 at one end of the range.
        acute = cosine[0].real > 0
        angle = (
            2 * np.arctan(sine / (1 + cosine))
            if acute
            else np.pi - 2 * np.arctan(sine / (1 - cosine))
        )
        stiffness = bushing["stiffness"]
        damping = bushing["damping"]
        potential += (stiffness[0] * _squared(shift.value) + stiffness[1] * angle**2) / 2
        dissipation += (
            damping[0] * _squared(shift.rate) + damping[1] * _squared(turn.rate) / 2
        ) / 2
    return potential, dissipation


def _jacobian(pose: Jet) -> Array:
    """(nv, 6): the frame's virtual displacement and rotation per unit of each coordinate, in world
    axes.
    """
    slopes = _by_position(pose.value)
    return np.hstack([slopes[:, :3, 3], vee(slopes[:, :3, :3] @ pose.value[0, :3, :3].real.T)])


def _add_virtual_work(mechanism: Mechanism, state: State, poses: list[Jet], loads: Array) -> None:
    """Of the inputs on frames, and of each muscle's tension over the change of its length."""
    for item in mechanism.declaration["input"]:
        if item["frame"]:
            pose = poses[mechanism.frame(item["frame"])]
            axes = pose.value[0, :3, :3].real if item["axes"] == "body" else np.eye(3)
            wrench = np.concatenate(
                [axes @ (item[key] or np.zeros(3)) for key in ("force", "couple")]
            )
            source, strength = mechanism.applied(item["name"], state)
            loads[source] += strength * _jacobian(pose) @ wrench
    for muscle in mechanism.declaration["muscle"]:
        points = [poses[mechanism.frame(p["frame"])] @ np.r_[p["xyz"], 1.0] for p in muscle["path"]]
        segments = [end - start for start, end in pairwise(points)]
        lengths = [segment.norm() for segment in segments if segment.value[0].real.any()]
        length = sum(lengths[1:], start=lengths[0])
        now = (float(length.value[0].real), float(length.rate[0].real))
        for source, tension, _ in muscle_tensions(mechanism, state, muscle, *now):
            loads[source] -= tension * _by_position(length.value)


def _closure(loop: Declared, first: Jet, second: Jet) -> list[Jet]:
    """φ, row by row, up to a constant."""
    shift, turn = _relative(first, second)
    if loop["kind"] == "distance":
        return [shift.norm()]
    along, about = kept_axes(loop)
    linear = [shift[:, axis] for axis in along]
    if len(about) == 3:
        return linear + [turn.mapped(vee)[:, axis] for axis in about]
    return linear + [turn[:, its, own] for own, its in square_pairs(about)]


def _loop_block(mechanism: Mechanism, loop: Declared, poses: list[Jet]) -> Block:
    first, second = (poses[mechanism.frame(name)] for name in loop["frames"])
    rows = _closure(loop, first, second)
    # A multiplier's wrench is the gradient of φ as the first frame alone is shifted and turned.
    here = first.value[0].real
    nudges = _GENERATORS @ transform(here[:3, :3])
    nudged = _closure(loop, constant(here + 1j * _STEP * nudges), constant(second.value[:1].real))
    lengths = 1 if loop["kind"] == "distance" else len(kept_axes(loop)[0])
    gap = np.array([row.value[0].real for row in rows])
    return Block(
        loop["name"],
        jacobian=np.array([_by_position(row.value) for row in rows]),
        gamma=np.array([row.acceleration[0].real for row in rows]),
        gap=gap - (loop["length"] or gap) if loop["kind"] == "distance" else gap,
        units=np.where(np.arange(len(rows)) < lengths, mechanism.length, 1.0),
        reaction=np.array([row.value.imag / _STEP for row in nudged]),
    )


def terms(mechanism: Mechanism, state: State, equations: Equations | None = None) -> Terms:
    """With `equations`, the rigid-body terms come from them and not from numerical derivatives."""
    steps = 1j * _STEP * np.eye(len(state.v))
    displaced = np.vstack([steps, 0 * steps])
    hastened = np.vstack([0 * steps, steps])
    change = Jet(displaced, state.v + hastened, 0 * displaced)
    poses = _poses(mechanism, state.q, change)
    loads = joint_loads(mechanism, state).values
    rigid = equations.rigid_terms(state) if equations else _rigid_terms(mechanism, poses)
    loads[VELOCITY] = loads[VELOCITY] + rigid[2]
    loads[GRAVITY] = rigid[1]
    mass = rigid[0]
    potential, dissipation = _passive_energies(mechanism, state.q, change, poses)
    loads[ELASTIC] -= _by_position(potential)
    loads[DAMPING] -= _by_velocity(dissipation)
    _add_virtual_work(mechanism, state, poses, loads)
    blocks = [_loop_block(mechanism, loop, poses) for loop in mechanism.declaration["loop"]]
    rows = Rows(mechanism, blocks + coordinate_blocks(mechanism, state))
    return Terms(mass + np.diag(mechanism.armature), loads, rows, poses)


def solve(mechanism: Mechanism, terms: Terms) -> Outputs:
    """Accelerations and multipliers together, from the bordered system."""
    rows = terms.rows
    nv = len(terms.mass)
    jacobian = rows.independent @ rows.jacobian
    system = np.block([[terms.mass, -jacobian.T], [jacobian, np.zeros((len(jacobian),) * 2)]])
    known = np.hstack([with_total(terms.loads), rows.right @ rows.independent.T]).T
    unknown = np.linalg.solve(system, known)
    unknown += np.linalg.solve(system, known - system @ unknown)
    a = unknown[:nv].T
    outputs: Outputs = {JOINTS: a}
    for name in mechanism.links:
        pose = terms.poses[mechanism.frame(name)]
        coasting = pose.acceleration[0, :3].real
        axes = pose.value[0, :3, :3].real
        bias = np.r_[coasting[:, 3], vee(coasting[:, :3] @ axes.T)]
        outputs["frame", name] = a @ _jacobian(pose) + mechanism.in_velocity(bias)
    return outputs | rows.reactions(unknown[nv:].T)
