"""How several contacts share a load that was not measured.

The motion fixes only what they do together. Each corner of each patch is given a force within its
friction cone, and the sum of the forces' squares is made least. What that cannot give is then added
wherever it costs least, so the cones choose among the answers and never leave a residual.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ..affine.inputs.allocation import InputSpace, free_motion_projector
from ..affine.inputs.inverse import InverseDynamics, solve_inputs
from ..affine.states import States
from ..core.arrays import Array, apply, dot, skew
from ..core.choices import Allocation
from ..core.least_norm import least_norm
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.constraints.ground import OPEN, Contact, HeldRows
from ..plant.plant import Plant, Terms

_FACES = 16  # of the pyramid inside a cone, which then gives at least 98% of its friction
# A corner that stands this far (m) above its patch's lowest one, as a raised heel does, is twice as
# costly to load.
_RAISED = 0.015


def inputs_on_the_ground(
    plant: Plant, states: States, a: Array, allocation: Allocation | None, free: Array
) -> InverseDynamics:
    """Inverse dynamics, as in `solve_inputs`, with any contacts sharing their load as above."""
    return solve_inputs(plant, states, a, allocation, free, _shared_inputs)


def _shared_inputs(
    plant: Plant, terms: Terms, needed: Array, unknown: Array, strength: Array, bounds: Array | None
) -> Array:
    """(N, unknown): the inputs that supply `needed` (N, nv) together with the ground."""
    held = terms.held
    apart = replace(terms, held=None)
    assert held is not None
    projector = free_motion_projector(plant, apart)
    space = InputSpace.of(plant, apart, terms.unit_loads, unknown)
    wanted = apply(projector, needed * plant.tree.step)
    effects = projector @ (held.loads * plant.tree.step).mT
    # What no input can supply, such as a free root's force, is the ground's to give.
    unreached = (
        space.unreached(np.concatenate([effects, wanted[..., None]], axis=2)) / plant.tree.length
    )
    forces = _shared(held, unreached[..., :-1], unreached[..., -1])
    return space.least(wanted - apply(effects, forces), strength, bounds)


def _shared(held: HeldRows, effects: Array, wanted: Array) -> Array:
    """Choose the λ (N, m) for which effects (N, nv, m) @ λ comes closest to `wanted` (N, nv)."""
    left, values, right = np.linalg.svd(effects, full_matrices=False)
    kept = values > RANK_TOLERANCE
    # The same equations, made orthonormal.
    equations = right * kept[..., None]
    targets = apply(left.mT, wanted) * kept / np.where(kept, values, 1.0)

    ground = held.ground
    owners = np.repeat(
        np.arange(len(ground.contacts)), [len(contact.patch) for contact in ground.contacts]
    )
    pyramids = [_pyramid(ground.contacts[owner]) for owner in owners]
    limits = block_diag(*pyramids)
    to_rows = _rows_by_corner_force(held)
    is_bearing = ground.modes[:, owners] != OPEN
    has_a_choice = kept.any(axis=1) & (kept.sum(axis=1) < held.present.sum(axis=1))

    multipliers = np.zeros(held.gamma.shape)
    for state in np.flatnonzero(has_a_choice):
        columns = np.repeat(is_bearing[state], 3)
        faces = np.repeat(is_bearing[state], len(pyramids[0]))
        mapping = to_rows[state][:, columns]
        needed = kept[state]
        forces = least_norm(
            equations[state, needed] @ mapping,
            targets[state, needed],
            limits[faces][:, columns],
            np.zeros(faces.sum()),
        )
        multipliers[state] = mapping @ forces
    missed = targets - apply(equations, multipliers)
    return np.asarray(multipliers + apply(equations.mT, missed))


def corner_forces(foot: Contact, effects: Array, wanted: Array, ease: Array) -> Array:
    """Find the pushing forces (N, P, 3) at the corners of soles that best give a wanted effect.

    Unlike `inputs_on_the_ground`, this leaves undone what friction or the soles' size forbids.

    Args:
        foot: Its normal and its friction stand for those of all the soles.
        effects: (N, k, P, 3): what a newton at each corner does, in units of the error allowed.
        wanted: (N, k), in the same units.
        ease: (N, P, 3, 3): the force that each corner gives for a unit of cost, along each axis.
            It is zero for a corner that takes no load.
    """
    pyramid = _pyramid(foot)
    forces = np.zeros(ease.shape[:3])
    slack = np.eye(wanted.shape[1])
    sizes = np.trace(ease, axis1=2, axis2=3)
    for state in np.flatnonzero(sizes.any(axis=1) & wanted.any(axis=1)):
        corners = np.flatnonzero(sizes[state])
        own = ease[state, corners]
        by_cost = np.einsum("kpi,pij->kpj", effects[state][:, corners], own)
        equations = np.hstack([by_cost.reshape(len(slack), -1), slack])
        limits = block_diag(*(pyramid @ own / sizes[state, corners, None, None]), slack[:0])
        scale = np.abs(equations).max()
        found = least_norm(equations / scale, wanted[state] / scale, limits, np.zeros(len(limits)))
        forces[state, corners] = apply(own, found[: -len(slack)].reshape(-1, 3))
    return forces


def raised_cost(heights: Array) -> Array:
    """Return how costly a sole's corners are to load, from their heights (N, P) in metres."""
    raised = heights - heights.min(axis=1, keepdims=True)
    return np.asarray(np.hypot(1.0, raised / _RAISED))


def _pyramid(contact: Contact) -> Array:
    """Return the rows (faces + 1, 3) for which rows @ force ≤ 0 keeps a force within its friction.

    The last row forbids pulling, which the others would allow without friction.
    """
    angles = (np.arange(_FACES) + 0.5) * 2 * np.pi / _FACES
    inner_radius = contact.friction * np.cos(np.pi / _FACES)
    faces = np.column_stack([np.full(_FACES, -inner_radius), np.cos(angles), np.sin(angles)])
    return np.asarray(np.vstack([faces, [-1.0, 0.0, 0.0]]) @ contact.axes)


def _rows_by_corner_force(held: HeldRows) -> Array:
    """Return λ (N, m, 3 × corners) for a unit of each corner's force, in world axes.

    A raised corner's unit is smaller, which makes it costlier to load.
    """
    ground = held.ground
    count, contact_count, row_count = held.wrenches.shape[:3]
    blocks = []
    for index, contact in enumerate(ground.contacts):
        levers = (contact.patch - ground.points[:, index, None]) @ held.points.rotation[:, index].mT
        costs = raised_cost(dot(levers, contact.normal))
        from_wrench = np.linalg.pinv(held.wrenches[:, index].mT)
        for corner in range(len(contact.patch)):
            own = from_wrench[..., :3] + from_wrench[..., 3:] @ skew(levers[:, corner])
            block = np.zeros((count, contact_count, row_count, 3))
            block[:, index] = own / costs[:, corner, None, None]
            blocks.append(block.reshape(count, ground.count, 3))
    return np.concatenate(blocks, axis=2)
