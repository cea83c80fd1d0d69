"""Newton-Euler: every body's force and moment balance about its centre of mass, in world axes.

No mass matrix is formed. The unknowns are each body's acceleration x, the wrench w across each
joint, the joint accelerations a and the constraint multipliers λ:

    inertia x - K' w - C' λ = applied - ω × I ω      the balance of each body
    K x - S a               = velocity terms         each joint holds its two bodies together
    S' w + armature a - D' λ = joint loads           along its freedom, a joint passes only its own load
    C x + D a               = right side             loops and prescribed joints
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..bodies import displacement
from ..closures import loop_block
from ..geometry import Array, cross, hat
from ..mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from ..rows import Rows, coordinate_blocks
from ..wrenches import Kinematics, applied_loads


@dataclass(frozen=True, eq=False)
class _Joints:
    """The second equation, and how the origins follow: acceleration = to_origin x + centripetal."""

    ties: sparse.csc_array  # K
    freedoms: Array  # S, (bodies, 6, nv)
    velocity_terms: Array  # (bodies, 6)
    to_origin: Array  # (bodies, 6, 6)
    centripetal: Array  # (bodies, 6)


def _carry(lever: Array) -> Array:
    """6×6: from the acceleration at a centre of mass to that at `lever` from it, for a body at
    rest.
    """
    matrix = np.eye(6)
    matrix[:3, 3:] = -hat(lever)
    return matrix


def _block_matrix(blocks: Array, rows: Array, columns: Array, count: int) -> sparse.csc_array:
    """A sparse matrix of `count` by `count` blocks, with 6×6 `blocks` at these places."""
    block, row, column = np.nonzero(blocks)
    places = (6 * rows[block] + row, 6 * columns[block] + column)
    return sparse.csc_array((blocks[block, row, column], places), shape=(6 * count, 6 * count))


def _walk(mechanism: Mechanism, state: State) -> tuple[Kinematics, _Joints]:
    count = len(mechanism.bodies)
    frames = Kinematics(np.tile(np.eye(3), (count, 1, 1)), *np.zeros((3, count, 3)))
    freedoms = np.zeros((count, 6, len(state.v)))
    (terms, centripetal) = np.zeros((2, count, 6))
    to_origin, from_parent = np.tile(np.eye(6), (2, count, 1, 1))
    for index, body in enumerate(mechanism.bodies[1:], start=1):
        across = body.origin
        if body.kind == "free":
            across = across @ body.free_pose(state.q)
        elif body.kind != "fixed":
            across = across @ displacement(body.kind, body.axis, body.position(state.q))
        parent_axes = frames.rotation[body.parent]
        parent_spin = frames.spin[body.parent]
        axes = parent_axes @ across[:3, :3]
        offset = parent_axes @ across[:3, 3]
        directions = body.directions
        freedoms[index, :, body.columns] = np.vstack([axes @ directions[:3], axes @ directions[3:]])
        sliding, turning = (freedoms[index] @ state.v).reshape(2, 3)
        frames.rotation[index] = axes
        frames.position[index] = frames.position[body.parent] + offset
        frames.velocity[index] = frames.velocity[body.parent] + cross(parent_spin, offset) + sliding
        frames.spin[index] = spin = parent_spin + turning

        lever = -axes @ body.com
        parent_lever = offset - parent_axes @ mechanism.bodies[body.parent].com
        to_origin[index] = _carry(lever)
        from_parent[index] = _carry(parent_lever)
        centripetal[index, :3] = cross(spin, cross(spin, lever))
        # A floating joint's velocity is given in the child's axes, which turn: hence turning ×
        # sliding.
        coriolis = cross(2 * parent_spin + turning, sliding)
        carried = cross(parent_spin, cross(parent_spin, parent_lever))
        terms[index] = np.r_[carried + coriolis, cross(parent_spin, turning)] - centripetal[index]
        terms[index] += (body.coasting(state.v).reshape(2, 3) @ axes.T).ravel()
    own = np.arange(count)
    parents = np.array([body.parent for body in mechanism.bodies[1:]])
    ties = _block_matrix(to_origin, own, own, count) - _block_matrix(
        from_parent[1:], own[1:], parents, count
    )
    return frames, _Joints(ties, freedoms, terms, to_origin, centripetal)


def kinematics(mechanism: Mechanism, state: State) -> Kinematics:
    return _walk(mechanism, state)[0]


def _constraints(
    mechanism: Mechanism, state: State, frames: Kinematics, joints: _Joints
) -> tuple[Rows, Array, Array, Array]:
    """The rows, and for their independent combinations C, D and the right side (sources + 1, rank)."""
    count = len(mechanism.bodies)
    nv = len(state.v)
    # Which rows are redundant is a matter of the joint rates, so the rows are first expressed in
    # those.
    motions = np.column_stack([joints.freedoms.reshape(-1, nv), joints.velocity_terms.ravel()])
    motions = splu(joints.ties).solve(motions).reshape(count, 6, nv + 1)
    origins = joints.to_origin @ motions
    loops = [
        loop_block(
            mechanism, frames, loop, origins[..., :nv], origins[..., nv] + joints.centripetal
        )
        for loop in mechanism.declaration["loop"]
    ]
    rows = Rows(mechanism, [block for block, _ in loops] + coordinate_blocks(mechanism, state))
    wrenches = np.concatenate([np.zeros((0, count, 6)), *(wrench for _, wrench in loops)])
    on_bodies = np.zeros((len(rows.gap), count, 6))
    on_joints = rows.jacobian.copy()
    on_bodies[: len(wrenches)] = np.einsum("rbi,bij->rbj", wrenches, joints.to_origin)
    on_joints[: len(wrenches)] = 0.0
    # x holds the bodies' own velocity terms, so they come back out of gamma.
    right = rows.right + mechanism.in_velocity(np.tensordot(on_bodies, motions[..., nv]))
    combined = rows.independent
    return (
        rows,
        combined @ on_bodies.reshape(-1, 6 * count),
        combined @ on_joints,
        right @ combined.T,
    )


def solve(mechanism: Mechanism, state: State) -> Outputs:
    frames, joints = _walk(mechanism, state)
    count = len(mechanism.bodies)
    nv = len(state.v)
    loads = applied_loads(mechanism, state, frames)
    applied = np.einsum("sbi,bij->sbj", loads.wrenches, joints.to_origin)
    inertias = np.zeros((count, 6, 6))
    for index, body in enumerate(mechanism.bodies):
        axes = frames.rotation[index]
        spin = frames.spin[index]
        inertias[index, :3, :3] = body.mass * np.eye(3)
        inertias[index, 3:, 3:] = axes @ body.inertia @ axes.T
        applied[GRAVITY, index, :3] = body.mass * mechanism.gravity
        applied[VELOCITY, index, 3:] = -cross(spin, inertias[index, 3:, 3:] @ spin)

    rows, on_bodies, on_joints, right = _constraints(mechanism, state, frames, joints)
    on_bodies = sparse.csc_array(on_bodies)
    on_joints = sparse.csc_array(on_joints)
    freedoms = sparse.csc_array(joints.freedoms.reshape(-1, nv))
    own = np.arange(count)
    system = sparse.block_array(
        [
            [_block_matrix(inertias, own, own, count), -joints.ties.T, None, -on_bodies.T],
            [joints.ties, None, -freedoms, None],
            [None, freedoms.T, sparse.diags_array(mechanism.armature), -on_joints.T],
            [on_bodies, None, on_joints, None],
        ],
        format="csc",
    )
    known = np.hstack(
        [
            with_total(applied).reshape(-1, 6 * count),
            mechanism.in_velocity(joints.velocity_terms.ravel()),
            with_total(loads.joints.values),
            right,
        ]
    ).T
    factors = splu(system)
    unknown = factors.solve(known)
    # masses, inertias and levers differ by many orders, which pivoting alone handles badly
    for _ in range(2):
        unknown += factors.solve(known - system @ unknown)
    x, w, a, multipliers = np.split(unknown.T, np.cumsum([6 * count, 6 * count, nv]), axis=1)
    x = x.reshape(-1, count, 6)
    w = w.reshape(-1, count, 6)

    origins = np.einsum("bij,sbj->sbi", joints.to_origin, x) + mechanism.in_velocity(
        joints.centripetal
    )
    outputs: Outputs = {JOINTS: a}
    outputs |= {("frame", name): origins[:, mechanism.frame(name)] for name in mechanism.links}
    masses = np.array([body.mass for body in mechanism.bodies]) * mechanism.moves
    if masses.any():
        outputs["centre of mass", ""] = masses @ x[..., :3] / masses.sum()
    if rows.unique.all():
        outputs |= {("joint wrench", name): w[:, body] for name, body in mechanism.joints.items()}
    return outputs | rows.reactions(multipliers)
