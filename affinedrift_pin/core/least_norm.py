"""The smallest solution of linear equations within linear limits, by a quadratic program."""

import numpy as np

from .arrays import Array
from .errors import SingularStateError

# Where the equations cannot be met, a miss of this size costs as much as a unit of the unknowns.
# Much less, and the solver could not tell the equations from the limits that they run into.
_MISS = 1e-4
_TOLERANCE = 1e-10  # by which a limit may be passed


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
    exact = _solved(equations, targets, limits, room)
    if exact is not None:
        return exact
    count, size = equations.shape
    with_misses = np.hstack([equations, _MISS * np.eye(count)])
    closest = _solved(with_misses, targets, np.pad(limits, ((0, 0), (0, count))), room)
    if closest is None:
        raise SingularStateError(
            "The loads could not be shared within their limits at this state. Check the bounds "
            "and the friction."
        )
    return closest[:size]


def _solved(equations: Array, targets: Array, limits: Array, room: Array) -> Array | None:
    from qpsolvers import solve_qp  # slow to import, since it loads every solver

    size = equations.shape[1]
    # The solver's tolerances are absolute.
    scale = float(np.abs(targets).max(initial=0.0)) or 1.0
    found = solve_qp(
        np.eye(size),
        np.zeros(size),
        limits,
        room / scale,
        equations,
        targets / scale,
        solver="daqp",
        primal_tol=_TOLERANCE,
    )
    return None if found is None else scale * found
