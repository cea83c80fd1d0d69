"""Choosing inputs that produce a wanted effect, where many do or none does."""

from typing import get_args

import numpy as np

from ...core.arrays import Array, apply, norm
from ...core.choices import Allocation
from ...core.errors import AffineDriftError, unknown_name
from ...core.least_norm import least_norm
from ...plant.constraints.constraint_set import RANK_TOLERANCE
from ...plant.plant import Plant, Terms

ALLOCATIONS: tuple[Allocation, ...] = get_args(Allocation)
# An effect below this share of a working input's is rounding.
_NO_EFFECT = 1e-7
# Of an input's strength. One that is this close to a bound stands on it.
_ON_A_BOUND = 1e-7


def checked_allocation(plant: Plant, allocation: Allocation | None) -> Allocation:
    """The default is the minimum norm, except with muscles, which cannot push."""
    if allocation is None:
        return "bounded" if plant.muscles else "min-norm"
    if allocation not in ALLOCATIONS:
        raise unknown_name("allocation", allocation, ALLOCATIONS)
    return allocation


def strengths(plant: Plant, allocation: Allocation, free: Array) -> Array:
    """The size by which each free input is divided before the norm is taken."""
    strongest = np.abs(plant.bounds[free]).max(axis=1)
    stated = np.isfinite(strongest)
    if allocation == "strength" and not stated.all():
        name = plant.inputs[free[np.argmin(stated)]]
        raise AffineDriftError(
            f"The strength allocation needs finite bounds, and '{name}' has none. Add them."
        )
    if allocation == "min-norm" or not stated.all() or not strongest.any():
        return np.ones(len(free))
    return np.asarray(np.maximum(strongest, 1e-6 * strongest.max()))


def free_motion_projector(plant: Plant, terms: Terms) -> Array:
    """Return the matrices (N or 1, nv, nv) that take from a load what the constraints bear.

    They act on unit-free loads, and the ground counts among the constraints.
    """
    tree = plant.tree
    projector = np.diag(np.sign(tree.free_step))[None]
    if terms.rows is not None:
        jacobian = terms.rows.jacobian * tree.free_step
        projector = projector - _onto_rows(jacobian, plant.constraints.rank)
    if terms.held is not None:
        projector = projector - _onto_rows(terms.held.loads * (tree.step / tree.length) @ projector)
    return np.asarray(projector)


def _onto_rows(matrices: Array, greatest_rank: int | None = None) -> Array:
    """Return the projectors (N, n, n) onto the row spaces of unit-free matrices (N, m, n)."""
    _, values, right = np.linalg.svd(matrices, full_matrices=False)
    basis = (right * (values > RANK_TOLERANCE)[:, :, None])[:, :greatest_rank]
    return np.asarray(basis.mT @ basis)


class InputSpace:
    """The effects (N, k, n) of n inputs.

    `sizes` (N or 1, n) are those that a working input would have.
    """

    def __init__(self, effects: Array, sizes: Array) -> None:
        self.effects = effects
        self._sizes = sizes
        _, outputs, count = effects.shape
        left, values, right = np.linalg.svd(effects / sizes[:, None], full_matrices=count > outputs)
        kept = values > _NO_EFFECT
        self.rank: Array = kept.sum(axis=1)
        reciprocals = kept / np.where(kept, values, 1)
        self._inverse = right[:, : values.shape[1]].mT @ (left * reciprocals[:, None]).mT
        self._in_kernel = np.arange(count) >= self.rank[:, None]
        self._kernel = right.mT * self._in_kernel[:, None] / sizes[:, :, None]

    @classmethod
    def of(cls, plant: Plant, terms: Terms, unit_loads: Array, free: Array) -> "InputSpace":
        """Find the free inputs' effect on the motion that the constraints leave.

        `unit_loads` is (N or 1, nu, nv), and `free` holds indices among the inputs.
        """
        loads = unit_loads[:, free] * plant.tree.step
        typical = np.array([plant.channels[k].typical_moment or np.nan for k in free])
        sizes = np.where(np.isnan(typical), np.maximum(norm(loads), 1e-12), typical)
        return cls(free_motion_projector(plant, terms) @ loads.mT, sizes)

    def null_space(self) -> Array:
        """Return an orthonormal basis (N, n, largest nullity), padded with zero columns."""
        width = int(self._in_kernel.sum(axis=1).max(initial=0))
        basis = np.linalg.qr(self._kernel[:, :, ::-1][:, :, :width])[0]
        return np.asarray(basis * self._in_kernel[:, None, ::-1][:, :, :width])

    def unreached(self, wanted: Array) -> Array:
        """What no inputs can give of the columns of `wanted` (N, k, c)."""
        return np.asarray(wanted - self.effects / self._sizes[:, None] @ (self._inverse @ wanted))

    def least(self, wanted: Array, strength: Array, bounds: Array | None = None) -> Array:
        """Of the inputs (N, n) that come closest to `wanted` (N, k), find the least |u / strength|.

        With `bounds` (n, 2), only inputs within them count.
        """
        u = apply(self._inverse, wanted) / self._sizes
        if self._in_kernel.any():
            # Take out the part that has no effect, as the strengths measure it.
            kernel = self._kernel / strength[:, None]
            kernel = kernel / np.maximum(norm(kernel.mT), 1e-300)[:, None]
            gram = kernel.mT @ kernel + np.eye(len(strength)) * ~self._in_kernel[:, None]
            idle = np.linalg.solve(gram, kernel.mT @ (u / strength)[..., None])[..., 0]
            u = u - strength * apply(kernel, idle)
        if bounds is not None:
            lower, upper = bounds.T
            effects = np.broadcast_to(self.effects, (len(u), *self.effects.shape[1:]))
            scaled_bounds = bounds / strength[:, None]
            for state in np.flatnonzero(((u < lower) | (u > upper)).any(axis=1)):
                scaled = _least_within(effects[state] * strength, wanted[state], scaled_bounds)
                u[state] = np.clip(strength * scaled, lower, upper)
        return np.asarray(u)


def _least_within(effects: Array, wanted: Array, bounds: Array) -> Array:
    """Find the least u (n,) within bounds (n, 2) whose effects (k, n) are closest to `wanted`."""
    lower, upper = bounds.T
    left, values, right = np.linalg.svd(effects, full_matrices=False)
    kept = values > _NO_EFFECT * values[0]
    if not kept.any():
        return np.asarray(np.clip(0.0, lower, upper))
    equations = right[kept] * (values[kept, None] / values[0])
    targets = left[:, kept].T @ wanted / values[0]
    identity = np.eye(len(bounds))
    room = np.concatenate([upper, -lower])
    is_bounded = np.isfinite(room)
    limits = np.vstack([identity, -identity])
    u = least_norm(equations, targets, limits[is_bounded], room[is_bounded])

    # Where `wanted` is out of reach, that found which bounds are met. The other inputs follow
    # exactly.
    is_loose = (u > lower + _ON_A_BOUND) & (u < upper - _ON_A_BOUND)
    exact = u.copy()
    missed = wanted - effects @ u
    exact[is_loose] += np.linalg.lstsq(effects[:, is_loose], missed, rcond=1e-9)[0]
    is_within = (exact >= lower - _ON_A_BOUND) & (exact <= upper + _ON_A_BOUND)
    return exact if is_within.all() else u
