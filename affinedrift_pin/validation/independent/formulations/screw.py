"""Screw theory: body Jacobians J and spatial inertias I, each in its body's own frame.

    M = Σ J' I J        velocity load = -Σ J' (I J_dot v - ad(V)' I V),   V = J v

Constraints are removed by working in the null space of their rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, solve_triangular

from ..bodies import Body
from ..closures import loop_block
from ..geometry import Array, cross, hat, twist_matrix
from ..mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from ..rows import Rows, coordinate_blocks
from ..wrenches import Kinematics, Loads, applied_loads


@dataclass(frozen=True, eq=False)
class Terms:
    """mass a = loads + rows' λ, and each origin's classical acceleration jacobians a + biases."""

    mass: Array  # (nv, nv)
    loads: Array  # (sources, nv)
    rows: Rows
    jacobians: Array  # (bodies, 6, nv), in world axes
    biases: Array  # (bodies, 6)
    frames: Kinematics
    applied: Loads


def _exponential(body: Body, q: Array) -> Array:
    """4×4: the joint's motion, as the exponential of its screw."""
    if body.kind in ("fixed", "free"):
        return body.free_pose(q) if body.kind == "free" else np.eye(4)
    amount = body.position(q)
    zero = np.zeros(3)
    if body.kind == "slide":
        return np.eye(4) + amount * twist_matrix(np.r_[body.axis, zero])
    screw = twist_matrix(np.r_[zero, body.axis])
    return np.asarray(np.eye(4) + np.sin(amount) * screw + (1 - np.cos(amount)) * screw @ screw)


def _blocks(diagonal: Array, corner: Array) -> Array:
    matrix = np.zeros((6, 6))
    matrix[:3, :3] = diagonal
    matrix[:3, 3:] = corner
    matrix[3:, 3:] = diagonal
    return matrix


def _inverse_adjoint(pose: Array) -> Array:
    """6×6: carries a twist from a frame into the frame that stands at `pose` in it."""
    return _blocks(pose[:3, :3].T, -pose[:3, :3].T @ hat(pose[:3, 3]))


def _bracket(twist: Array) -> Array:
    """ad(V), 6×6."""
    return _blocks(hat(twist[3:]), hat(twist[:3]))


def _spatial_inertia(body: Body) -> Array:
    """6×6, about the body's origin and in its axes."""
    central = _blocks(body.mass * np.eye(3), np.zeros((3, 3)))
    central[3:, 3:] = body.inertia
    to_centre = _blocks(np.eye(3), -hat(body.com))
    return np.asarray(to_centre.T @ central @ to_centre)


def terms(mechanism: Mechanism, state: State) -> Terms:
    count = len(mechanism.bodies)
    nv = len(state.v)
    poses = np.tile(np.eye(4), (count, 1, 1))
    jacobians = np.zeros((count, 6, nv))
    drifts = np.zeros((count, 6))  # J and J_dot v
    mass = np.diag(mechanism.armature)
    loads = np.zeros((len(mechanism.sources), nv))
    world_jacobians = np.zeros_like(jacobians)
    twists = np.zeros((count, 6))
    biases = np.zeros((count, 6))
    for index, body in enumerate(mechanism.bodies[1:], start=1):
        across = body.origin @ _exponential(body, state.q)
        poses[index] = poses[body.parent] @ across
        carry = _inverse_adjoint(across)
        jacobians[index] = carry @ jacobians[body.parent]
        jacobians[index, :, body.columns] += body.directions
        jacobian = jacobians[index]
        axes = poses[index, :3, :3]
        twist = jacobian @ state.v
        bracket = _bracket(twist)
        drifts[index] = (
            carry @ drifts[body.parent] + bracket @ body.directions @ state.v[body.columns]
        )
        drifts[index] += body.coasting(state.v)

        inertia = _spatial_inertia(body)
        mass += jacobian.T @ inertia @ jacobian
        loads[GRAVITY] += jacobian.T @ inertia[:, :3] @ axes.T @ mechanism.gravity
        loads[VELOCITY] -= jacobian.T @ (inertia @ drifts[index] - bracket.T @ inertia @ twist)

        to_world = _blocks(axes, np.zeros((3, 3)))
        world_jacobians[index] = to_world @ jacobian
        twists[index] = to_world @ twist
        # The rate of a body twist lacks ω × v of the origin's classical acceleration.
        biases[index] = to_world @ (drifts[index] + np.r_[cross(twist[3:], twist[:3]), 0, 0, 0])

    frames = Kinematics(poses[:, :3, :3], poses[:, :3, 3], twists[:, :3], twists[:, 3:])
    applied = applied_loads(mechanism, state, frames)
    loads += applied.joints.values + np.tensordot(applied.wrenches, world_jacobians)
    loops = mechanism.declaration["loop"]
    blocks = [loop_block(mechanism, frames, loop, world_jacobians, biases)[0] for loop in loops]
    rows = Rows(mechanism, blocks + coordinate_blocks(mechanism, state))
    return Terms(mass, loads, rows, world_jacobians, biases, frames, applied)


def root_inertias(mass: Array) -> Array:
    """(nv,): √Mii, as a scale. A prescribed joint may move no mass, and then takes the largest."""
    own = np.diag(mass)
    return np.asarray(np.sqrt(np.where(own > 1e-20 * own.max(), own, own.max() or 1.0)))


def constrained(mass: Array, loads: Array, jacobian: Array, right: Array) -> tuple[Array, Array]:
    """a (K, nv) and λ (K, rank) with mass a = loads + jacobian' λ and jacobian a = right."""
    # so that a finger weighs as much as a trunk in the factorisation
    scale = 1 / root_inertias(mass)
    mass = scale[:, None] * mass * scale
    loads = (loads * scale).T
    rank = len(jacobian)
    basis, triangle = qr((jacobian * scale).T)
    held = basis[:, :rank]
    free = basis[:, rank:]
    triangle = triangle[:rank]
    a = held @ solve_triangular(triangle, right.T, trans="T")
    a += free @ np.linalg.solve(free.T @ mass @ free, free.T @ (loads - mass @ a))
    return a.T * scale, solve_triangular(triangle, held.T @ (mass @ a - loads)).T


def solve(mechanism: Mechanism, terms: Terms) -> Outputs:
    rows = terms.rows
    jacobian = rows.independent @ rows.jacobian
    right = rows.right @ rows.independent.T
    a, multipliers = constrained(terms.mass, with_total(terms.loads), jacobian, right)
    origins = np.einsum("bik,sk->sbi", terms.jacobians, a) + mechanism.in_velocity(terms.biases)
    frames = {("frame", name): origins[:, mechanism.frame(name)] for name in mechanism.links}
    return {JOINTS: a} | frames | rows.reactions(multipliers)
