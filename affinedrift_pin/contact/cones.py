"""How far contact forces are from slipping or pulling, and how redundant points can best share
them.
"""

import clarabel
import numpy as np
from scipy.sparse import csc_matrix

from ..core.arrays import Array
from ..plant.constraints.ground import OPEN, STICKING, friction_margin

# Of the forces' size. A larger margin is of no use, and some trades could raise it without end.
_AMPLE_MARGIN = 1e-3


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
    # The unknowns are the margin, and then the trades. Each cone must hold offset + slope @
    # unknowns.
    offsets = [np.array([_AMPLE_MARGIN])]
    slopes = [-np.eye(1, 1 + count)]
    cones = [clarabel.NonnegativeConeT(1)]
    trades = idle.reshape(len(modes), 3, count)
    for point in np.flatnonzero(modes != OPEN):
        if modes[point] == STICKING:
            rows = np.diag([friction[point], 1.0, 1.0])
            cones.append(clarabel.SecondOrderConeT(3))
        else:
            rows = np.eye(1, 3)
            cones.append(clarabel.NonnegativeConeT(1))
        offsets.append(rows @ forces[point])
        slopes.append(np.hstack([-np.eye(len(rows), 1), rows @ trades[point]]))

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    # A simulation finds the instant at which this margin runs out.
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    no_curvature = csc_matrix((1 + count, 1 + count))
    less_margin = -np.eye(1 + count)[0]
    solver = clarabel.DefaultSolver(
        no_curvature,
        less_margin,
        csc_matrix(-np.vstack(slopes)),
        np.concatenate(offsets),
        cones,
        settings,
    )
    traded = forces + trades @ np.array(solver.solve().x[1:])
    is_better = (
        force_margins(traded, modes, friction).min() > force_margins(forces, modes, friction).min()
    )
    return traded if is_better else forces
