"""The one linear solve: from loads and constraint right sides to accelerations and reactions.

    A = Jc M⁻¹ Jc'      λ = A⁺ (b - Jc M⁻¹ load)      a = M⁻¹ (load + Jc' λ)

A prescribed joint's row is eliminated first, inside M⁻¹ (see IMMOVABLE), so Jc holds the loops alone.
Sources are rows here, so every product is the transpose of the one in the docs.
"""

import numpy as np

from .._arrays import Array
from ..plant.constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE
from ..plant.system import System, Terms
from ..plant.tree import IMMOVABLE


class Response:
    """How N states answer any load. Rows of Jc, b and λ are in the constraint set's scaling.

    With `steady`, the rank is taken to be the plant's usual one instead of being found at each state.
    An integrator needs that: its trial states lie off the constraint, and it watches for
    singularities itself.
    """

    def __init__(self, plant: System, terms: Terms, steady: bool = False) -> None:
        self.inverse_mass = plant.tree.inverse_mass_matrices(terms.state.q)
        self._rows = rows = terms.rows
        #: (N, m, m): the redundant combinations of rows, as columns; None where there are none.
        self.redundant: Array | None = None
        #: (N,): the singular value that vanishes at a singularity; None where it is known to be large.
        self.margin: Array | None = None
        if rows is None:
            return
        constraints = plant.constraints
        self._row_response = rows.jacobian @ self.inverse_mass
        delassus = self._row_response @ rows.jacobian.mT
        full_rank = constraints.rank == constraints.count
        if full_rank and (steady or _clearly_independent(rows.jacobian * plant.tree.free_step)):
            self._compliance_inverse = np.linalg.inv(delassus)
            return
        # Rank is read from the geometry alone. A would mix in the masses and square the condition number.
        left, values = rank_revealed(plant, rows.jacobian)
        kept = np.arange(constraints.count) < constraints.rank
        kept = kept & (values > (1e-9 if steady else RANK_TOLERANCE))
        basis = left * kept[:, None]
        core = basis.mT @ delassus @ basis + np.eye(constraints.count) * ~kept[:, None]
        self._compliance_inverse = basis @ np.linalg.inv(core) @ basis.mT
        self.redundant = left - basis
        self.margin = values[:, constraints.rank - 1] if constraints.rank else None

    def solve(self, loads: Array, right_sides: Array | float = 0.0) -> tuple[Array, Array]:
        """Accelerations (N, S, nv) and λ (N, S, m), for loads (N, S, nv) and Jc a = right_sides."""
        accelerations = loads @ self.inverse_mass
        return accelerations, self.close_loops(accelerations, right_sides)

    def close_loops(self, accelerations: Array, right_sides: Array | float) -> Array:
        """Add to the open tree's accelerations, in place, what the reactions do. Returns λ."""
        if self._rows is None:
            return np.zeros((*accelerations.shape[:2], 0))
        multipliers: Array = (right_sides - accelerations @ self._rows.jacobian.mT) @ self._compliance_inverse
        accelerations += multipliers @ self._row_response
        return multipliers


def _clearly_independent(jacobian: Array) -> bool:
    """Whether every singular value is above NEAR_SINGULAR, for a small part of the cost of finding them."""
    try:
        np.linalg.cholesky(jacobian @ jacobian.mT - NEAR_SINGULAR**2 * np.eye(jacobian.shape[1]))
    except np.linalg.LinAlgError:
        return False
    return True


def rank_revealed(plant: System, jacobian: Array) -> tuple[Array, Array]:
    """Left singular vectors (N, m, m) and singular values (N, m) of the unit-free Jacobian."""
    count, nv = jacobian.shape[1:]
    left, values, _ = np.linalg.svd(jacobian * plant.tree.free_step, full_matrices=count > nv)
    return left, np.pad(values, ((0, 0), (0, count - values.shape[1])))


def source_drift_loads(plant: System, terms: Terms, prescribed: Array) -> Array:
    """(N, drift sources, nv), with the load that drives the prescribed joints."""
    loads = terms.drift_loads.copy()
    if prescribed.size:
        loads[:, plant.source_index["prescribed"], plant.constraints.prescribed] = IMMOVABLE * prescribed
    return loads


def source_right_sides(plant: System, terms: Terms) -> Array:
    right_sides = np.zeros((len(terms.drift_loads), len(plant.sources), plant.constraints.count))
    if terms.rows is not None:
        right_sides[:, plant.source_index["velocity"]] = -terms.rows.gamma
    return right_sides


def source_rows(plant: System, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """Every source's load (N, S, nv) and constraint right side (N, S, m), in the order of plant.sources."""
    loads = [source_drift_loads(plant, terms, prescribed), terms.unit_loads * plant.acting(u)[:, :, None]]
    return np.concatenate(loads, axis=1), source_right_sides(plant, terms)


def summed_rows(plant: System, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """The sums of `source_rows` over the sources: (N, 1, nv) and (N, 1, m)."""
    load = source_drift_loads(plant, terms, prescribed).sum(axis=1, keepdims=True)
    load += plant.acting(u)[:, None] @ terms.unit_loads
    return load, load[:, :, :0] if terms.rows is None else -terms.rows.gamma[:, None]
