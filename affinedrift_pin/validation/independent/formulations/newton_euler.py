"""Newton-Euler: every body's force and moment balance about its centre of mass, in world axes.

No mass matrix is formed. The unknowns are each body's acceleration x, the wrench w across each
joint, the joint accelerations a and the constraint multipliers λ:

    inertia x - K' w - C' λ  = applied - ω × I ω    the balance of each body
    K x - S a                = velocity terms       each joint holds its two bodies together
    S' w + armature a - D' λ = joint loads          along its freedom, a joint passes only its load
    C x + D a                = right side           loops and prescribed joints
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..bodies import Body
from ..closures import closure
from ..geometry import Array, centripetal, cross, shift_matrix
from ..mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from ..rows import Rows
from ..wrenches import Kinematics, applied_loads

# Masses, inertias and levers differ by many orders, which pivoting alone handles badly.
_REFINEMENTS = 2


@dataclass(frozen=True, eq=False)
class _Joints:
    """The second equation, and the origins' acceleration, which is to_origin x + origin_bias."""

    ties: sparse.csc_array  # K
    freedoms: Array  # S, (6 bodies, nv)
    velocity_terms: Array  # (6 bodies,)
    to_origin: Array  # (bodies, 6, 6)
    origin_bias: Array  # (bodies, 6)


@dataclass(frozen=True, eq=False)
class _Constraints:
    """The fourth equation, for the independent combinations of `rows`."""

    rows: Rows
    on_bodies: sparse.csc_array  # C
    on_joints: sparse.csc_array  # D
    right: Array  # (sources + 1, rank)


def _block_matrix(blocks: Array, rows: Array, columns: Array, count: int) -> sparse.csc_array:
    """Return a sparse matrix of `count` by `count` blocks, with 6×6 `blocks` at these places."""
    block, row, column = np.nonzero(blocks)
    entries = blocks[block, row, column]
    places = 6 * rows[block] + row, 6 * columns[block] + column
    return sparse.csc_array((entries, places), shape=(6 * count, 6 * count))


def _block_diagonal(blocks: Array) -> sparse.csc_array:
    diagonal = np.arange(len(blocks))
    return _block_matrix(blocks, diagonal, diagonal, len(blocks))


def _pose_in_parent(body: Body, q: Array) -> Array:
    if body.kind == "fixed":
        return body.origin
    if body.kind == "floating":
        return np.asarray(body.origin @ body.floating_pose(q))
    return np.asarray(body.origin @ body.displacement(body.position(q)))


def _forward_pass(mechanism: Mechanism, state: State) -> tuple[Kinematics, _Joints]:
    """Find each body's motion and each joint's equation, from the root outwards."""
    count = len(mechanism.bodies)
    frames = Kinematics(
        rotation=np.tile(np.eye(3), (count, 1, 1)),
        position=np.zeros((count, 3)),
        velocity=np.zeros((count, 3)),
        spin=np.zeros((count, 3)),
    )
    freedoms = np.zeros((count, 6, mechanism.nv))
    velocity_terms = np.zeros((count, 6))
    origin_bias = np.zeros((count, 6))
    # To each body's origin, from its own centre of mass and from its parent's.
    to_origin = np.tile(np.eye(6), (count, 1, 1))
    from_parent = to_origin.copy()

    for index, body in enumerate(mechanism.bodies[1:], start=1):
        parent = body.parent
        parent_axes = frames.rotation[parent]
        parent_spin = frames.spin[parent]
        in_parent = _pose_in_parent(body, state.q)
        axes = parent_axes @ in_parent[:3, :3]
        offset = parent_axes @ in_parent[:3, 3]
        subspace = body.motion_subspace
        freedoms[index, :3, body.columns] = axes @ subspace[:3]
        freedoms[index, 3:, body.columns] = axes @ subspace[3:]
        joint_velocity, joint_spin = (freedoms[index] @ state.v).reshape(2, 3)
        spin = parent_spin + joint_spin
        frames.rotation[index] = axes
        frames.position[index] = frames.position[parent] + offset
        frames.velocity[index] = frames.point_velocity(parent, offset) + joint_velocity
        frames.spin[index] = spin

        lever = -axes @ body.com
        parent_lever = offset - parent_axes @ mechanism.bodies[parent].com
        to_origin[index] = shift_matrix(lever)
        from_parent[index] = shift_matrix(parent_lever)
        origin_bias[index, :3] = centripetal(spin, lever)
        # A floating joint's velocity is given in the child's axes, which turn at `joint_spin` too.
        coriolis = cross(2 * parent_spin + joint_spin, joint_velocity)
        linear = centripetal(parent_spin, parent_lever) + coriolis
        angular = cross(parent_spin, joint_spin)
        of_curve = body.joint_bias(state.v).reshape(2, 3) @ axes.T
        velocity_terms[index] = np.r_[linear, angular] - origin_bias[index] + of_curve.ravel()

    children = np.arange(1, count)
    parents = np.array([body.parent for body in mechanism.bodies[1:]])
    ties = _block_diagonal(to_origin) - _block_matrix(from_parent[1:], children, parents, count)
    return frames, _Joints(
        ties=ties,
        freedoms=freedoms.reshape(-1, mechanism.nv),
        velocity_terms=velocity_terms.ravel(),
        to_origin=to_origin,
        origin_bias=origin_bias,
    )


def kinematics(mechanism: Mechanism, state: State) -> Kinematics:
    """Return each body's pose and velocity."""
    frames, _ = _forward_pass(mechanism, state)
    return frames


def _constraints(
    mechanism: Mechanism,
    state: State,
    frames: Kinematics,
    joints: _Joints,
) -> _Constraints:
    """Write the loops on the bodies' accelerations, and the other rows on the joints'."""
    count = len(mechanism.bodies)
    # Which rows are redundant is a matter of the joint rates, so the rows are first written in
    # those. `centres` gives x per unit of each joint acceleration and then, last, x's bias.
    known = np.column_stack([joints.freedoms, joints.velocity_terms])
    centres = splu(joints.ties).solve(known).reshape(count, 6, -1)
    origins = joints.to_origin @ centres
    jacobians = origins[..., :-1]
    biases = origins[..., -1] + joints.origin_bias
    loops = [
        closure(mechanism, frames, loop, jacobians, biases)
        for loop in mechanism.declaration["loop"]
    ]
    rows = Rows(mechanism, state, [loop.block for loop in loops])

    on_bodies = np.zeros((len(rows.names), count, 6))
    on_joints = rows.jacobian.copy()
    if loops:
        wrenches = np.concatenate([loop.wrenches for loop in loops])
        on_bodies[: len(wrenches)] = _about_centres(wrenches, joints)
        on_joints[: len(wrenches)] = 0.0
    # x holds the bodies' own velocity terms, so they come back out of gamma.
    held_by_x = np.tensordot(on_bodies, centres[..., -1])
    right = rows.right + mechanism.as_velocity_source(held_by_x)
    return _Constraints(
        rows=rows,
        on_bodies=sparse.csc_array(rows.independent @ on_bodies.reshape(-1, 6 * count)),
        on_joints=sparse.csc_array(rows.independent @ on_joints),
        right=right @ rows.independent.T,
    )


def _about_centres(wrenches: Array, joints: _Joints) -> Array:
    """Move wrenches (K, bodies, 6) from each body's origin to its centre of mass."""
    return np.asarray(np.einsum("kbi,bij->kbj", wrenches, joints.to_origin))


def _balances(mechanism: Mechanism, frames: Kinematics, wrenches: Array) -> tuple[Array, Array]:
    """Return the first equation's inertias (bodies, 6, 6) and right side (sources, bodies, 6).

    `wrenches` are the applied ones about the centres of mass, which lack weight and -ω × I ω.
    """
    applied = wrenches.copy()
    inertias = np.zeros((len(mechanism.bodies), 6, 6))
    for index, body in enumerate(mechanism.bodies):
        axes = frames.rotation[index]
        spin = frames.spin[index]
        inertia = axes @ body.inertia @ axes.T
        inertias[index, :3, :3] = body.mass * np.eye(3)
        inertias[index, 3:, 3:] = inertia
        applied[GRAVITY, index, :3] = body.mass * mechanism.gravity
        applied[VELOCITY, index, 3:] = -cross(spin, inertia @ spin)
    return inertias, applied


def _solve_refined(system: sparse.csc_array, known: Array) -> Array:
    """Solve a sparse system, with iterative refinement."""
    factors = splu(system)
    unknown: Array = factors.solve(known)
    for _ in range(_REFINEMENTS):
        unknown += factors.solve(known - system @ unknown)
    return unknown


def solve(mechanism: Mechanism, state: State) -> Outputs:
    """Return the accelerations of joints, frames and centre of mass, and the inner wrenches."""
    count = len(mechanism.bodies)
    frames, joints = _forward_pass(mechanism, state)
    loads = applied_loads(mechanism, state, frames)
    inertias, applied = _balances(mechanism, frames, _about_centres(loads.wrenches, joints))
    constraints = _constraints(mechanism, state, frames, joints)

    # The four equations at the top of this module, in its notation.
    K = joints.ties
    S = sparse.csc_array(joints.freedoms)
    C = constraints.on_bodies
    D = constraints.on_joints
    armature = sparse.csc_array(mechanism.armature)
    system = sparse.block_array(
        [
            [_block_diagonal(inertias), -K.T, None, -C.T],
            [K, None, -S, None],
            [None, S.T, armature, -D.T],
            [C, None, D, None],
        ],
        format="csc",
    )
    known = np.hstack(
        [
            with_total(applied).reshape(-1, 6 * count),
            mechanism.as_velocity_source(joints.velocity_terms),
            with_total(loads.joints.values),
            constraints.right,
        ]
    )
    unknown = _solve_refined(system, known.T).T
    ends = np.cumsum([6 * count, 6 * count, mechanism.nv])
    x, w, a, multipliers = np.split(unknown, ends, axis=1)
    x = x.reshape(-1, count, 6)
    w = w.reshape(-1, count, 6)

    origins = np.einsum("bij,sbj->sbi", joints.to_origin, x)
    origins += mechanism.as_velocity_source(joints.origin_bias)
    outputs = {JOINTS: a} | mechanism.frame_outputs(origins)
    masses = np.array([body.mass for body in mechanism.bodies]) * mechanism.moves
    if masses.any():
        outputs["centre of mass", ""] = masses @ x[..., :3] / masses.sum()
    if constraints.rows.is_unique.all():
        for name, body in mechanism.joints.items():
            outputs["joint wrench", name] = w[:, body]
    return outputs | constraints.rows.reactions(multipliers)
