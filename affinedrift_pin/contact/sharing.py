"""How several contacts share a load that was not measured.

The motion fixes only what they do together. Each corner of each patch is given a force within its
friction cone, and the sum of the forces' squares is made least. What that cannot give is then added
wherever it costs least, so the cones choose among the answers and never leave a residual.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ..affine.inputs.allocation import InputSpace, free_motion_projector
from ..affine.inputs.inverse import InverseDynamics, solve_inputs
from ..affine.states import States
from ..core.arrays import Array, apply, cross, dot
from ..core.choices import Allocation
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.constraints.ground import OPEN, HeldRows
from ..plant.plant import Plant, Terms

_EDGES = 16  # of the pyramid inside a cone, which then gives at least 98% of its friction
# the equations against the forces' size, so that they are met to about 1e-5
_BALANCE_WEIGHT = 300.0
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
    """λ (N, m) for which effects (N, nv, m) @ λ comes closest to `wanted` (N, nv)."""
    left, values, right = np.linalg.svd(effects, full_matrices=False)
    kept = values > RANK_TOLERANCE
    gains = kept / np.where(kept, values, 1.0)
    # The same equations, made orthonormal.
    equations = right * kept[..., None]
    targets = gains * apply(left.mT, wanted)
    to_rows, to_forces, is_bearing = _pyramids(held)
    forces = np.zeros(effects.shape[::2])
    for state in np.flatnonzero(
        kept.any(axis=1) & (kept.sum(axis=1) < held.wrenches.any(axis=3).sum(axis=(1, 2)))
    ):
        edges = is_bearing[state]
        rows = kept[state]
        balance = _BALANCE_WEIGHT * equations[state, rows] @ to_rows[state][:, edges]
        matrix = np.vstack([balance, to_forces[state][:, edges]])
        target = np.r_[_BALANCE_WEIGHT * targets[state, rows], np.zeros(to_forces.shape[1])]
        forces[state] = (
            to_rows[state][:, edges] @ nnls(matrix, target, maxiter=30 * matrix.shape[1])[0]
        )
    return np.asarray(forces + apply(equations.mT, targets - apply(equations, forces)))


def _pyramids(held: HeldRows) -> tuple[Array, Array, Array]:
    """For a unit along each edge of each corner's pyramid: λ (N, m, E), the weighted corner forces
    (N, 3 × corners, E), and whether its contact is closed (N, E)."""
    ground = held.ground
    angles = np.arange(_EDGES) * 2 * np.pi / _EDGES
    count = len(ground.modes)
    row_count = held.wrenches.shape[2]
    corner_count = sum(len(x.patch) for x in ground.contacts)
    to_rows = np.zeros((count, len(ground.contacts), row_count, corner_count, _EDGES))
    to_forces = np.zeros((count, corner_count, 3, corner_count, _EDGES))
    owners = list[int]()
    for k, contact in enumerate(ground.contacts):
        edges = (
            np.column_stack(
                [np.ones(_EDGES), *(contact.friction * f(angles) for f in (np.cos, np.sin))]
            )
            @ contact.axes
        )
        levers = (contact.patch - ground.points[:, k, None]) @ held.points.rotation[:, k].mT
        heights = dot(levers, contact.normal)
        costs = np.hypot(1.0, (heights - heights.min(axis=1, keepdims=True)) / _RAISED)
        from_wrench = np.linalg.pinv(held.wrenches[:, k].mT)
        for lever, cost in zip(levers.swapaxes(0, 1), costs.T, strict=True):
            corner = len(owners)
            moments = cross(lever[:, None], edges)
            to_rows[:, k, :, corner] = (
                from_wrench[..., :3] @ edges.T + from_wrench[..., 3:] @ moments.mT
            )
            to_forces[:, corner, :, corner] = cost[:, None, None] * edges.T
            owners.append(k)
    is_bearing = np.repeat(ground.modes[:, owners] != OPEN, _EDGES, axis=1)
    return (
        to_rows.reshape(count, ground.count, -1),
        to_forces.reshape(count, 3 * corner_count, -1),
        is_bearing,
    )
