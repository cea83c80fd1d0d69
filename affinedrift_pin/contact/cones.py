"""How far contact forces are from slipping or pulling, and how redundant points share them."""

from typing import Any

import clarabel
import numpy as np
from scipy.sparse import csc_matrix

from ..core.arrays import Array
from ..plant.constraints.ground import OPEN, STICKING, friction_margin

# Of the forces' size. A larger margin is of no use, and some trades could raise it without end.
_AMPLE_MARGIN = 1e-3

# Of a scaled compliance. It makes redundant points' forces unique, and moves the rates by no more
# than this.
_DAMPING = 1e-9


def held_rows_of(modes: Array) -> Array:
    """Mark the rates (3k,) that modes (k,) hold: three in sticking, the normal one in sliding."""
    return np.column_stack([modes != OPEN, modes == STICKING, modes == STICKING]).ravel()


def force_margins(forces: Array, modes: Array, friction: Array) -> Array:
    """Return how far each force is from slipping or, if its point slides, from pulling.

    Args:
        forces: (..., k, 3), along each point's normal and two tangents.
        modes, friction: (k,) each.

    Returns:
        (..., k), in the forces' unit. An open point's margin is infinite.
    """
    grip = friction_margin(forces[..., 0], forces[..., 1:], friction)
    return np.where(modes == OPEN, np.inf, np.where(modes == STICKING, grip, forces[..., 0]))


def best_shared(forces: Array, idle: Array, modes: Array, friction: Array) -> Array:
    """Trade force between the points so that the least of their margins is greatest.

    Args:
        forces: (k, 3), scaled to be of order one.
        idle: (3k, n): as columns, the changes of the forces that move nothing.
        modes, friction: (k,) each.

    Returns:
        The traded forces (k, 3).
    """
    count = idle.shape[1]
    if not count:
        return forces
    # The unknowns are the margin, and then the trades.
    rows, cones = _cones(modes, friction)
    is_held = held_rows_of(modes)
    less_margin = -np.eye(1 + count)[0]
    margin_column = -np.tile([1.0, 0.0, 0.0], len(modes))[is_held]
    slopes = np.vstack([less_margin, np.column_stack([margin_column, rows @ idle[is_held]])])
    offsets = np.r_[_AMPLE_MARGIN, rows @ forces.ravel()[is_held]]
    no_curvature = np.zeros((1 + count, 1 + count))
    found = _minimised(
        no_curvature, less_margin, slopes, offsets, [clarabel.NonnegativeConeT(1), *cones]
    )
    traded = forces + (idle @ found[1:]).reshape(-1, 3)
    is_better = (
        force_margins(traded, modes, friction).min() > force_margins(forces, modes, friction).min()
    )
    return traded if is_better else forces


def least_within_cones(curvature: Array, slope: Array, modes: Array, friction: Array) -> Array:
    """Minimise f' curvature f / 2 + slope · f over the forces along the held rows of `modes`.

    No point may pull, and a sticking one keeps within its cone.
    """
    rows, cones = _cones(modes, friction)
    return _minimised(
        curvature + _DAMPING * np.eye(len(slope)), slope, rows, np.zeros(len(rows)), cones
    )


def _cones(modes: Array, friction: Array) -> tuple[Array, list[Any]]:
    """Return a matrix that takes the forces along the held rows into each closed point's cone."""
    scales = np.ones((len(modes), 3))
    scales[:, 0] = np.where(modes == STICKING, friction, 1.0)
    cones = [
        clarabel.SecondOrderConeT(3) if mode == STICKING else clarabel.NonnegativeConeT(1)
        for mode in modes[modes != OPEN]
    ]
    return np.diag(scales.ravel()[held_rows_of(modes)]), cones


def _minimised(
    curvature: Array, slope: Array, rows: Array, offsets: Array, cones: list[Any]
) -> Array:
    """Minimise x' curvature x / 2 + slope · x, with offsets + rows @ x in the cones."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    # A simulation finds the instant at which a margin runs out.
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    solver = clarabel.DefaultSolver(
        csc_matrix(np.triu(curvature)), slope, csc_matrix(-rows), offsets, cones, settings
    )
    return np.array(solver.solve().x)
