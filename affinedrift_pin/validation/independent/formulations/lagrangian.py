"""Lagrange's equations, from the kinetic energy T, the potential V and Rayleigh's dissipation D:

    d/dt ∂T/∂v - ∂T/∂q + ∂V/∂q + ∂D/∂v = Q + (∂φ/∂q)' λ

Only poses are ever written down. They are followed along q + v t as jets in time, on 2 nv paths at
once: path k is displaced by an imaginary step in coordinate k, and path nv + k by that step times
t. The imaginary parts are then the partial derivatives by q and by v, exact to rounding.

A floating joint gets exponential coordinates about its present pose, whose first and second
derivatives there are its v and a.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..bodies import Body, Table
from ..force_laws import (
    JointLoads,
    Tension,
    drag_wrench,
    joint_loads,
    muscle_tensions,
    strands,
    tendon_tensions,
    unit_wrench,
)
from ..geometry import Array, transform, twist_matrix, vee
from ..jets import Jet
from ..mechanism import (
    DAMPING,
    ELASTIC,
    GRAVITY,
    JOINTS,
    VELOCITY,
    Mechanism,
    Outputs,
    RigidTerms,
    State,
    with_total,
)
from ..rows import Block, Rows, held_rotations, held_translations, perpendicular_axes
from .symbolic import Equations

# The imaginary step. Nothing is subtracted, so it can be small enough for its square to vanish.
_STEP = 1e-40
# (6, 4, 4): the matrices of the six unit twists.
_GENERATORS = np.array([twist_matrix(twist) for twist in np.eye(6)])
_IDENTITY = np.eye(4)


@dataclass(frozen=True, eq=False)
class Terms:
    """The equations of motion at one state: mass a = loads + rows' λ."""

    mass: Array  # (nv, nv)
    loads: Array  # (sources, nv)
    rows: Rows
    poses: list[Jet]  # per body, (2 nv, 4, 4)


def _real(values: Array) -> Array:
    """Return the plain value of a quantity on every path (2 nv, ...). All paths agree on it."""
    return np.asarray(values[0].real)


def _partials_by_q(values: Array) -> Array:
    """Return the derivatives (nv, ...) by q of a quantity on every path."""
    return np.asarray(values[: len(values) // 2].imag / _STEP)


def _partials_by_v(values: Array) -> Array:
    """Return the derivatives (nv, ...) by v of a quantity on every path."""
    return np.asarray(values[len(values) // 2 :].imag / _STEP)


def _sum_of_squares(values: Array) -> Array:
    """Return the sum of the squares on each path, with no conjugate."""
    squares = (values**2).reshape(len(values), -1)
    return np.asarray(squares.sum(axis=1))


def _paths(v: Array) -> Jet:
    """Return the change of the coordinates (2 nv, nv) along each path, at t = 0."""
    steps = 1j * _STEP * np.eye(len(v))
    in_position = np.vstack([steps, 0 * steps])
    in_velocity = np.vstack([0 * steps, steps])
    return Jet(in_position, v + in_velocity, 0 * in_position)


def _across_joint(pose: Jet, body: Body, q: Array, paths: Jet) -> Jet:
    """Return the body's pose (2 nv, 4, 4), given the `pose` of its joint's frame."""
    if body.kind == "fixed":
        return pose
    if body.kind == "floating":
        twist = paths[:, body.columns].mapped(lambda part: np.tensordot(part, _GENERATORS, 1))
        # The exponential to second order, which is all that a jet holds.
        exponential = twist + twist @ twist * 0.5 + _IDENTITY
        return pose @ body.floating_pose(q) @ exponential
    change = paths[:, body.v_index, None, None]
    mean_slope = change * (body.curvature / 2) + body.multiplier
    position = change * mean_slope + body.position(q)
    if body.kind == "prismatic":
        generator = np.tensordot(body.axis, _GENERATORS[:3], 1)
        return pose @ (position * generator + _IDENTITY)
    generator = np.tensordot(body.axis, _GENERATORS[3:], 1)
    square = generator @ generator
    rotation: Jet = position.sin() * generator - position.cos() * square + (_IDENTITY + square)
    return pose @ rotation


def _poses(mechanism: Mechanism, q: Array, paths: Jet) -> list[Jet]:
    """Return each body's pose (2 nv, 4, 4) in the world, along every path."""
    world = np.tile(_IDENTITY + 0j, (2 * mechanism.nv, 1, 1))
    poses = [Jet.constant(world)]
    for body in mechanism.bodies[1:]:
        joint_pose = poses[body.parent] @ body.origin
        poses.append(_across_joint(joint_pose, body, q, paths))
    return poses


def _rigid_terms(mechanism: Mechanism, poses: list[Jet]) -> RigidTerms:
    """Differentiate the bodies' kinetic energy and the potential of their weight.

    A body's kinetic energy is ½ tr(X_dot W X_dot'), with X = [R | centre of mass] and W its
    moments of mass.
    """
    nv = mechanism.nv
    kinetic, kinetic_rate, potential = np.zeros((3, 2 * nv), dtype=complex)
    mass = np.zeros((nv, nv))
    for body, pose in zip(mechanism.bodies, poses, strict=True):
        moments = transform(np.trace(body.inertia) / 2 * np.eye(3) - body.inertia)
        moments[3, 3] = body.mass
        centred = (pose @ transform(position=body.com))[:, :3]
        weighted = centred.rate @ moments
        kinetic += (weighted * centred.rate).sum(axis=(1, 2)) / 2
        kinetic_rate += (weighted * centred.acceleration).sum(axis=(1, 2))
        potential -= body.mass * centred.value[:, :, 3] @ mechanism.gravity
        partials = _partials_by_v(centred.rate)
        mass += np.tensordot(partials @ moments, partials, axes=([1, 2], [1, 2]))
    kinetic_slope = _partials_by_q(kinetic)
    # On path nv + k the step changes T by ∂T/∂v + t ∂T/∂q, so its rate holds ∂T/∂q once too often.
    momentum_rate = _partials_by_v(kinetic_rate) - kinetic_slope
    return RigidTerms(
        mass=mass,
        gravity=-_partials_by_q(potential),
        velocity=kinetic_slope - momentum_rate,
    )


def _relative_pose(first: Jet, second: Jet) -> tuple[Jet, Jet]:
    """Return the first frame's position (paths, 3) and rotation (paths, 3, 3) in the second."""
    inverse_rotation = second[:, :3, :3].transposed()
    position = inverse_rotation @ (first - second)[:, :3, 3:]
    return position[..., 0], inverse_rotation @ first[:, :3, :3]


def _rotation_angle(rotation: Array) -> Array:
    """Return the angle (rad) of a rotation (paths, 3, 3), in a form that keeps a complex step."""
    sine = np.sqrt(_sum_of_squares(vee(rotation)))
    cosine = (np.trace(rotation, axis1=1, axis2=2) - 1) / 2
    # There are two forms of the half angle, and each is 0/0 at one end of the range.
    if _real(cosine) > 0:
        return np.asarray(2 * np.arctan(sine / (1 + cosine)))
    return np.asarray(np.pi - 2 * np.arctan(sine / (1 - cosine)))


def _passive_energies(
    mechanism: Mechanism,
    q: Array,
    paths: Jet,
    poses: list[Jet],
) -> tuple[Array, Array]:
    """Return V and D (2 nv,) of springs, dampers, bushings and compensation, on every path."""
    potential, dissipation = np.zeros((2, 2 * mechanism.nv), dtype=complex)
    for body in mechanism.bodies:
        rate = body.multiplier * paths.rate[:, body.v_index]
        dissipation += body.damping * rate**2 / 2
    for spring in mechanism.declaration["spring"]:
        body = mechanism.joint(spring["joint"])
        stretch_now = body.position(q) - spring["rest"]
        stretch = paths[:, body.v_index] * body.multiplier + stretch_now
        potential += spring["stiffness"] * stretch.value**2 / 2
        dissipation += spring["damping"] * stretch.rate**2 / 2
    for bushing in mechanism.declaration["bushing"]:
        first, second = mechanism.frame_pair(bushing)
        offset, rotation = _relative_pose(poses[first], poses[second])
        angle = _rotation_angle(rotation.value)
        linear, angular = bushing["stiffness"]
        potential += (linear * _sum_of_squares(offset.value) + angular * angle**2) / 2
        spin_squared = _sum_of_squares(rotation.rate) / 2
        linear, angular = bushing["damping"]
        dissipation += (linear * _sum_of_squares(offset.rate) + angular * spin_squared) / 2
    for link, share in mechanism.declaration["gravity_compensation"].items():
        index = mechanism.frame(link)
        body = mechanism.bodies[index]
        centre = poses[index].value[:, :3] @ np.r_[body.com, 1.0]
        potential += share * body.mass * centre @ mechanism.gravity
    return potential, dissipation


def _jacobian(pose: Jet) -> Array:
    """Return a frame's virtual displacement and rotation (nv, 6), in world axes."""
    partials = _partials_by_q(pose.value)
    axes = _real(pose.value)[:3, :3]
    displacement = partials[:, :3, 3]
    rotation = vee(partials[:, :3, :3] @ axes.T)
    return np.hstack([displacement, rotation])


def _path_length(mechanism: Mechanism, path: Sequence[Table], poses: list[Jet]) -> Jet:
    """Return the length (m) of a muscle's or a tendon's path, which may be empty."""
    points = [poses[mechanism.frame(point["frame"])] @ np.r_[point["xyz"], 1.0] for point in path]
    length = poses[0][:, 0, 3]  # zero on every path
    for first, share in strands(path):
        segment = points[first + 1] - points[first]
        # A segment of no length has no derivative.
        if _real(segment.value).any():
            length = length + segment.norm() * share
    return length


def _add_virtual_work(
    loads: JointLoads, mechanism: Mechanism, state: State, poses: list[Jet]
) -> None:
    """Add the loads of the inputs and the drag on frames, and of each tension over its length."""
    declaration = mechanism.declaration
    for table in declaration["input"]:
        if table["frame"]:
            pose = poses[mechanism.frame(table["frame"])]
            axes = _real(pose.value)[:3, :3] if table["axes"] == "body" else np.eye(3)
            force, couple = unit_wrench(table)
            source, value = mechanism.source_and_value(table["name"], state)
            loads.values[source] += value * _jacobian(pose) @ np.r_[axes @ force, axes @ couple]
    for drag in declaration["drag"]:
        pose = poses[mechanism.frame(drag["frame"])]
        jacobian = _jacobian(pose)
        velocity, spin = np.split(state.v @ jacobian, 2)
        wrench = drag_wrench(drag, _real(pose.value)[:3, :3], velocity, spin)
        loads.values[DAMPING] += jacobian @ wrench
    laws: dict[str, Callable[..., list[Tension]]] = {
        "muscle": muscle_tensions,
        "tendon": partial(tendon_tensions, loads=loads),
    }
    for key, law in laws.items():
        for table in declaration[key]:
            length = _path_length(mechanism, table["path"], poses)
            now = float(_real(length.value)), float(_real(length.rate))
            for tension in law(mechanism, state, table, *now):
                loads.values[tension.source] -= tension.value * _partials_by_q(length.value)


def _closure(loop: Table, first: Jet, second: Jet) -> list[Jet]:
    """Return a loop's φ row by row, up to a constant, from the poses of its two frames."""
    offset, rotation = _relative_pose(first, second)
    if loop["kind"] == "distance":
        return [offset.norm()]
    rows = [offset[:, axis] for axis in held_translations(loop)]
    held = held_rotations(loop)
    if len(held) == 3:
        return rows + [rotation.mapped(vee)[:, axis] for axis in held]
    for first_axis, second_axis in perpendicular_axes(held):
        rows.append(rotation[:, second_axis, first_axis])
    return rows


def _unit_reactions(loop: Table, first: Array, second: Array) -> Array:
    """Return the wrench (rows, 6) on the first frame per unit multiplier, at these 4×4 poses.

    It is the gradient of φ as the first frame alone is shifted and turned.
    """
    nudges = _GENERATORS @ transform(first[:3, :3])
    nudged = Jet.constant(first + 1j * _STEP * nudges)
    rows = _closure(loop, nudged, Jet.constant(second[None]))
    return np.array([row.value.imag / _STEP for row in rows])


def _loop_block(mechanism: Mechanism, loop: Table, poses: list[Jet]) -> Block:
    """Derive a loop's rows by differentiating its φ."""
    first, second = [poses[body] for body in mechanism.frame_pair(loop)]
    rows = _closure(loop, first, second)
    residual = np.array([_real(row.value) for row in rows])
    scales = np.ones(len(rows))
    if loop["kind"] == "distance":
        residual -= loop["length"] or residual
        scales[0] = mechanism.length
    else:
        scales[: len(held_translations(loop))] = mechanism.length
    return Block(
        name=loop["name"],
        jacobian=np.array([_partials_by_q(row.value) for row in rows]),
        gamma=np.array([_real(row.acceleration) for row in rows]),
        residual=residual,
        scales=scales,
        reaction=_unit_reactions(loop, _real(first.value), _real(second.value)),
    )


def terms(mechanism: Mechanism, state: State, equations: Equations | None = None) -> Terms:
    """Build the equations of motion.

    With `equations`, the rigid-body terms come from them and not from complex steps.
    """
    paths = _paths(state.v)
    poses = _poses(mechanism, state.q, paths)
    rigid = equations.rigid_terms(state) if equations else _rigid_terms(mechanism, poses)
    potential, dissipation = _passive_energies(mechanism, state.q, paths, poses)
    declared = joint_loads(mechanism, state)
    _add_virtual_work(declared, mechanism, state, poses)
    loads = declared.values
    loads[GRAVITY] = rigid.gravity
    loads[VELOCITY] += rigid.velocity
    loads[ELASTIC] -= _partials_by_q(potential)
    loads[DAMPING] -= _partials_by_v(dissipation)
    mass = rigid.mass + mechanism.armature
    loops = [_loop_block(mechanism, loop, poses) for loop in mechanism.declaration["loop"]]
    return Terms(mass, loads, Rows(mechanism, state, loops), poses)


def solve(mechanism: Mechanism, terms: Terms) -> Outputs:
    """Return the accelerations of the joints and frames, and the reactions.

    Accelerations and multipliers come together from the bordered system, refined once.
    """
    rows = terms.rows
    jacobian = rows.independent_jacobian
    rank = len(jacobian)
    system = np.block(
        [
            [terms.mass, -jacobian.T],
            [jacobian, np.zeros((rank, rank))],
        ]
    )
    known = np.hstack([with_total(terms.loads), rows.independent_right]).T
    unknown = np.linalg.solve(system, known)
    unknown += np.linalg.solve(system, known - system @ unknown)
    a, multipliers = np.hsplit(unknown.T, [mechanism.nv])

    outputs: Outputs = {JOINTS: a}
    for name in mechanism.links:
        pose = terms.poses[mechanism.frame(name)]
        axes = _real(pose.value)[:3, :3]
        pose_bias = _real(pose.acceleration)[:3]
        linear = pose_bias[:, 3]
        angular = vee(pose_bias[:, :3] @ axes.T)
        bias = np.r_[linear, angular]
        outputs["frame", name] = a @ _jacobian(pose) + mechanism.as_velocity_source(bias)
    return outputs | rows.reactions(multipliers)
