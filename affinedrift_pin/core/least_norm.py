"""The smallest solutions of linear equations within limits, by quadratic programs."""

from functools import partial

import numpy as np
from scipy.sparse import csc_matrix

from .arrays import Array, apply, dot
from .errors import SingularStateError

# Where the equations cannot be met, a miss of this size costs as much as a unit of the unknowns.
# Its square must stay well above rounding.
_MISS = 1e-4
# Of the targets' size, by which a limit may be passed. With much less, the solver fails where many
# limits meet in a point.
_TOLERANCE = 1e-8
_MOST_NEWTON_STEPS = 200  # twenty are usual
_STEP_SHARES = 0.5 ** np.arange(30.0)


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


def least_pushes(effects: Array, wanted: Array) -> Array:
    """Find the f ≥ 0 (N, n) that makes |effects f - wanted|² + |f|² least, for N problems at once.

    With few equations and many unknowns the dual is far smaller. Its unknown is the miss r (N, k),
    with f = max(effects' r, 0), and Newton's method ends as soon as the set of pushes is right.

    Args:
        effects: (N, k, n).
        wanted: (N, k).
    """
    identity = np.eye(wanted.shape[1])
    misses = np.zeros_like(wanted)
    open_rows = np.arange(len(wanted))
    for _ in range(_MOST_NEWTON_STEPS):
        own = effects[open_rows]
        start = misses[open_rows]
        before = apply(own.mT, start)
        active = own * (before >= 0)[:, None]
        goal = np.linalg.solve(identity + active @ active.mT, wanted[open_rows, :, None])[..., 0]
        after = apply(own.mT, goal)
        is_open = ((after >= 0) != (before >= 0)).any(axis=1)

        # A full step can overshoot, so each takes the share of it that costs least.
        shares = _STEP_SHARES[:, None, None]
        tried = start + shares * (goal - start)
        pushes = np.maximum(before + shares * (after - before), 0)
        costs = dot(tried, tried - 2 * wanted[open_rows]) + dot(pushes, pushes)
        misses[open_rows] = tried[costs.argmin(axis=0) * is_open, np.arange(len(start))]
        open_rows = open_rows[is_open]
        if not open_rows.size:
            break
    return np.asarray(np.maximum(apply(effects.mT, misses), 0))
