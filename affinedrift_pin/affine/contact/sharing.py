"""How several contacts share a load that was not measured.

The motion fixes only what they do together. Each corner of each patch is given a force within its friction cone, and
the sum of the forces' squares is made least. What that cannot give is then added wherever it costs least, so the
cones choose among the answers and never leave a residual.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ..._arrays import Array, apply, cross, dot
from ...plant.constraints.constraint_set import RANK_TOLERANCE
from ...plant.constraints.footing import OPEN, HeldRows
from ...plant.plant import Plant, Terms
from ..inputs.allocation import InputSpace, free_motion_projector

_EDGES = 16  # of the pyramid inside a cone, which then gives at least 98% of its friction
_BALANCE_WEIGHT = 300.0  # the equations against the forces' size, so that they are met to about 1e-5
# A corner that stands this far (m) above its patch's lowest one, as a raised heel does, is twice as costly to load.
_RAISED = 0.015


def inputs_on_the_ground(
    plant: Plant, terms: Terms, needed: Array, unknown: Array, strength: Array, bounds: Array | None
) -> Array:
    """(N, unknown): the inputs that supply `needed` (N, nv) together with the ground."""
    held, apart = terms.held, replace(terms, held=None)
    assert held is not None
    projector, space = free_motion_projector(plant, apart), InputSpace.of(plant, apart, terms.unit_loads, unknown)
    wanted, effects = apply(projector, needed * plant.tree.step), projector @ (held.loads * plant.tree.step).mT
    # What no input can supply, such as a free root's force, is the ground's to give.
    unreached = space.unreached(np.concatenate([effects, wanted[..., None]], axis=2)) / plant.tree.length
    forces = _shared(held, unreached[..., :-1], unreached[..., -1])
    return space.least(wanted - apply(effects, forces), strength, bounds)


def _shared(held: HeldRows, effects: Array, wanted: Array) -> Array:
    """λ (N, m) for which effects (N, nv, m) @ λ comes closest to `wanted` (N, nv)."""
    left, values, right = np.linalg.svd(effects, full_matrices=False)
    kept = values > RANK_TOLERANCE
    gains = kept / np.where(kept, values, 1.0)
    # The same equations, made orthonormal.
    equations, targets = right * kept[..., None], gains * apply(left.mT, wanted)
    to_rows, to_forces, is_bearing = _pyramids(held)
    forces = np.zeros(effects.shape[::2])
    for state in np.flatnonzero(kept.any(axis=1) & (kept.sum(axis=1) < held.wrenches.any(axis=3).sum(axis=(1, 2)))):
        edges, rows = is_bearing[state], kept[state]
        balance = _BALANCE_WEIGHT * equations[state, rows] @ to_rows[state][:, edges]
        matrix = np.vstack([balance, to_forces[state][:, edges]])
        target = np.r_[_BALANCE_WEIGHT * targets[state, rows], np.zeros(to_forces.shape[1])]
        forces[state] = to_rows[state][:, edges] @ nnls(matrix, target, maxiter=30 * matrix.shape[1])[0]
    return np.asarray(forces + apply(equations.mT, targets - apply(equations, forces)))


def _pyramids(held: HeldRows) -> tuple[Array, Array, Array]:
    """For a unit along each edge of each corner's pyramid: λ (N, m, E), the weighted corner forces (N, 3 × corners, E),
    and whether its contact is closed (N, E)."""
    footing, angles = held.footing, np.arange(_EDGES) * 2 * np.pi / _EDGES
    count, row_count, corner_count = (
        len(footing.modes),
        held.wrenches.shape[2],
        sum(len(x.patch) for x in footing.contacts),
    )
    to_rows = np.zeros((count, len(footing.contacts), row_count, corner_count, _EDGES))
    to_forces, owners = np.zeros((count, corner_count, 3, corner_count, _EDGES)), list[int]()
    for k, contact in enumerate(footing.contacts):
        edges = (
            np.column_stack([np.ones(_EDGES), *(contact.friction * f(angles) for f in (np.cos, np.sin))]) @ contact.axes
        )
        levers = (contact.patch - footing.points[:, k, None]) @ held.points.rotation[:, k].mT
        heights = dot(levers, contact.normal)
        costs = np.hypot(1.0, (heights - heights.min(axis=1, keepdims=True)) / _RAISED)
        from_wrench = np.linalg.pinv(held.wrenches[:, k].mT)
        for lever, cost in zip(levers.swapaxes(0, 1), costs.T, strict=True):
            corner, moments = len(owners), cross(lever[:, None], edges)
            to_rows[:, k, :, corner] = from_wrench[..., :3] @ edges.T + from_wrench[..., 3:] @ moments.mT
            to_forces[:, corner, :, corner] = cost[:, None, None] * edges.T
            owners.append(k)
    is_bearing = np.repeat(footing.modes[:, owners] != OPEN, _EDGES, axis=1)
    return to_rows.reshape(count, footing.count, -1), to_forces.reshape(count, 3 * corner_count, -1), is_bearing
