"""The smallest solution of linear equations within linear limits, by a quadratic program."""

from functools import partial

import numpy as np
from scipy.sparse import csc_matrix

from .arrays import Array
from .errors import SingularStateError

# Where the equations cannot be met, a miss of this size costs as much as a unit of the unknowns.
# Its square must stay well above rounding.
_MISS = 1e-4
# Of the targets' size, by which a limit may be passed. With much less, the solver fails where many
# limits meet in a point.
_TOLERANCE = 1e-8


def least_norm(equations: Array, targets: Array, limits: Array, room: Array) -> Array:
    """Minimise |x| subject to equations @ x = targets and limits @ x ≤ room.

    If no x within the limits meets the equations, it gives the one that comes closest.

    Args:
        equations: (k, n), with independent rows whose size is at most about one.
        targets: (k,).
        limits: (m, n). Some x must satisfy them.
        room: (m,).

    Returns:
        x (n,).
    """
    from qpsolvers import solve_qp  # slow to import, since it loads every solver

    # The solver's tolerances are absolute.
    scale = float(np.abs(targets).max(initial=0.0)) or 1.0
    targets = targets / scale
    solve = partial(solve_qp, G=limits, h=room / scale, solver="daqp", primal_tol=_TOLERANCE)
    identity = np.eye(equations.shape[1])
    found = solve(identity, np.zeros(len(identity)), A=equations, b=targets)
    if found is not None:
        return np.asarray(scale * found)

    weighted = equations.T / _MISS**2
    curvature = identity + weighted @ equations
    slope = -weighted @ targets
    found = solve(curvature, slope)
    if found is None:
        # An active set can cycle where many limits meet, as at a cone's tip. An interior point
        # cannot.
        found = solve_qp(
            csc_matrix(curvature), slope, csc_matrix(limits), room / scale, solver="clarabel"
        )
    if found is None:
        raise SingularStateError(
            "The loads could not be shared within their limits at this state. Check the bounds "
            "and the friction."
        )
    return np.asarray(scale * found)
