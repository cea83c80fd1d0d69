"""Screw theory: body Jacobians J and spatial inertias I, each in its body's own frame.

    M = Σ J' I J        velocity load = -Σ J' (I J_dot v - ad(V)' I V),   V = J v

Constraints are removed by working in the null space of their rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, solve_triangular

from ..bodies import Body
from ..closures import closure
from ..geometry import Array, cross, hat, shift_matrix, twist_matrix
from ..mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from ..rows import Rows
from ..wrenches import Kinematics, Loads, applied_loads

# Of the largest diagonal entry of M: a coordinate with less moves no mass.
_MASSLESS = 1e-20


@dataclass(frozen=True, eq=False)
class Terms:
    """The equations of motion at one state: mass a = loads + rows' λ.

    The classical acceleration of each body's origin, in world axes, is jacobians a + biases.
    """

    mass: Array  # (nv, nv)
    loads: Array  # (sources, nv)
    rows: Rows
    jacobians: Array  # (bodies, 6, nv)
    biases: Array  # (bodies, 6)
    frames: Kinematics
    applied: Loads


def _exponential(body: Body, q: Array) -> Array:
    """Return the 4×4 motion across a joint, as the exponential of its screw."""
    identity = np.eye(4)
    if body.kind == "fixed":
        return identity
    if body.kind == "floating":
        return body.floating_pose(q)
    position = body.position(q)
    screw = twist_matrix(body.screw)
    if body.kind == "prismatic":
        return identity + position * screw
    versine = 1 - np.cos(position)
    return np.asarray(identity + np.sin(position) * screw + versine * screw @ screw)


def _triangular(diagonal: Array, corner: Array | float = 0.0) -> Array:
    """Return the 6×6 matrix [[diagonal, corner], [0, diagonal]]."""
    matrix = np.zeros((6, 6))
    matrix[:3, :3] = diagonal
    matrix[:3, 3:] = corner
    matrix[3:, 3:] = diagonal
    return matrix


def _inverse_adjoint(pose: Array) -> Array:
    """Return the 6×6 matrix that takes a twist from a frame to the one at `pose` in it."""
    inverse_rotation = pose[:3, :3].T
    return _triangular(inverse_rotation, -inverse_rotation @ hat(pose[:3, 3]))


def _bracket(twist: Array) -> Array:
    """Return the 6×6 matrix ad(V) of the Lie bracket with a twist V."""
    return _triangular(hat(twist[3:]), hat(twist[:3]))


def _spatial_inertia(body: Body) -> Array:
    """Return the body's 6×6 inertia, about its origin and in its axes."""
    central = body.mass * np.eye(6)
    central[3:, 3:] = body.inertia
    to_centre = shift_matrix(body.com)
    return np.asarray(to_centre.T @ central @ to_centre)


def terms(mechanism: Mechanism, state: State) -> Terms:
    """Build the equations of motion in one pass from the root outwards."""
    count = len(mechanism.bodies)
    mass = mechanism.armature
    loads = np.zeros((len(mechanism.sources), mechanism.nv))
    poses = np.tile(np.eye(4), (count, 1, 1))
    # J and J_dot v, in each body's own axes.
    body_jacobians = np.zeros((count, 6, mechanism.nv))
    body_biases = np.zeros((count, 6))
    # In world axes.
    jacobians = np.zeros_like(body_jacobians)
    twists = np.zeros_like(body_biases)
    biases = np.zeros_like(body_biases)

    for index, body in enumerate(mechanism.bodies[1:], start=1):
        in_parent = body.origin @ _exponential(body, state.q)
        pose = poses[body.parent] @ in_parent
        axes = pose[:3, :3]
        from_parent = _inverse_adjoint(in_parent)
        subspace = body.motion_subspace
        jacobian = from_parent @ body_jacobians[body.parent]
        jacobian[:, body.columns] += subspace
        twist = jacobian @ state.v
        bracket = _bracket(twist)
        bias = from_parent @ body_biases[body.parent]
        bias += bracket @ subspace @ state.v[body.columns]
        bias += body.joint_bias(state.v)
        poses[index] = pose
        body_jacobians[index] = jacobian
        body_biases[index] = bias

        inertia = _spatial_inertia(body)
        mass += jacobian.T @ inertia @ jacobian
        loads[GRAVITY] += jacobian.T @ inertia[:, :3] @ axes.T @ mechanism.gravity
        loads[VELOCITY] -= jacobian.T @ (inertia @ bias - bracket.T @ inertia @ twist)

        # The rate of a body twist lacks ω × v of the origin's classical acceleration.
        bias[:3] += cross(twist[3:], twist[:3])
        to_world = _triangular(axes)
        jacobians[index] = to_world @ jacobian
        twists[index] = to_world @ twist
        biases[index] = to_world @ bias

    frames = Kinematics(
        rotation=poses[:, :3, :3],
        position=poses[:, :3, 3],
        velocity=twists[:, :3],
        spin=twists[:, 3:],
    )
    applied = applied_loads(mechanism, state, frames)
    loads += applied.joints.values + np.tensordot(applied.wrenches, jacobians)
    loops = [
        closure(mechanism, frames, loop, jacobians, biases).block
        for loop in mechanism.declaration["loop"]
    ]
    rows = Rows(mechanism, state, loops)
    return Terms(mass, loads, rows, jacobians, biases, frames, applied)


def root_inertias(mass: Array) -> Array:
    """Return √Mii (nv,), as a scale for each coordinate.

    A prescribed joint may move no mass, and then takes the largest.
    """
    diagonal = np.diag(mass)
    largest = diagonal.max()
    has_mass = diagonal > _MASSLESS * largest
    return np.asarray(np.sqrt(np.where(has_mass, diagonal, largest or 1.0)))


def solve_constrained(
    mass: Array,
    loads: Array,
    jacobian: Array,
    right: Array,
) -> tuple[Array, Array]:
    """Solve mass a = loads + jacobian' λ with jacobian a = right, for K loads at once.

    Args:
        mass: (nv, nv).
        loads: (K, nv).
        jacobian: (rank, nv), with independent rows.
        right: (K, rank).

    Returns:
        a (K, nv) and λ (K, rank).
    """
    # Scaling makes a finger weigh as much as a trunk in the factorisation.
    scale = 1 / root_inertias(mass)
    mass = scale[:, None] * mass * scale
    loads = (loads * scale).T
    rank = len(jacobian)
    basis, triangle = qr((jacobian * scale).T)
    held = basis[:, :rank]
    free = basis[:, rank:]
    triangle = triangle[:rank]
    a = held @ solve_triangular(triangle, right.T, trans="T")
    free_mass = free.T @ mass @ free
    free_loads = free.T @ (loads - mass @ a)
    a += free @ np.linalg.solve(free_mass, free_loads)
    multipliers = solve_triangular(triangle, held.T @ (mass @ a - loads))
    return a.T * scale, multipliers.T


def solve(mechanism: Mechanism, terms: Terms) -> Outputs:
    """Return the accelerations of the joints and frames, and the reactions."""
    rows = terms.rows
    a, multipliers = solve_constrained(
        terms.mass,
        with_total(terms.loads),
        rows.independent_jacobian,
        rows.independent_right,
    )
    origins = np.einsum("bik,sk->sbi", terms.jacobians, a)
    origins += mechanism.as_velocity_source(terms.biases)
    return {JOINTS: a} | mechanism.frame_outputs(origins) | rows.reactions(multipliers)
