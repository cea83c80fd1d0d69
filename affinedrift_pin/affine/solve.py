"""The one linear solve: from loads and constraint right sides to accelerations and reactions.

    A = Jc M⁻¹ Jc'      λ = A⁺ (b - Jc M⁻¹ load)      a = M⁻¹ (load + Jc' λ)

A prescribed joint's row is eliminated first, inside M⁻¹ (see IMMOVABLE), so Jc holds the loops
alone. The ground's rows meet the plant as its loops leave it, and their λ follows the loops'. The
rows of the joints that friction holds come last, and their λ is not kept. Sources are rows here, so
every product is the transpose of the one in the docs.
"""

import numpy as np

from ..core.arrays import Array, norm
from ..plant.constraints.constraint_set import RANK_TOLERANCE, clearly_independent
from ..plant.constraints.kinds import Rows
from ..plant.plant import Plant, Terms
from ..plant.tree import IMMOVABLE

# The square of the loops' rank tolerance, since these are singular values of A and not of Jc.
GROUND_RANK_TOLERANCE = RANK_TOLERANCE**2


class Response:
    """How N states answer any load. Rows of Jc, b and λ are in the constraint set's scaling.

    With `steady`, the rank is taken to be the plant's usual one instead of being found at each
    state. An integrator needs that: its trial states lie off the constraint, and it watches for
    singularities itself.
    """

    def __init__(self, plant: Plant, terms: Terms, steady: bool = False) -> None:
        self.inverse_mass = plant.tree.inverse_mass_matrices(terms.state.q)
        self._rows = terms.rows
        #: (N, m, m): the redundant combinations of rows, as columns; None where there are none.
        self.redundant: Array | None = None
        #: (N,): the singular value that vanishes at a singularity; None if it is clearly large.
        self.margin: Array | None = None
        self._loop_count = plant.constraints.count
        self._held = None
        self._stuck = None
        if terms.rows is not None:
            self._prepare_loops(plant, terms.rows, steady)
        if terms.held is not None and terms.held.ground.count:
            self._held_response, self._held_loops = self.solve(terms.held.loads)
            self._held_inverse = least_inverse(self._held_response @ terms.held.jacobian.mT, plant)
            self._held = terms.held
        if terms.stuck is not None:
            # As rates of a point at the typical length, they are judged as the ground's rows are.
            sizes = np.maximum(norm(terms.stuck * plant.tree.step), 1e-300)
            stuck = terms.stuck * (plant.tree.length / sizes)[..., None]
            self._stuck_response, self._stuck_reactions = self.solve(stuck)
            self._stuck_inverse = least_inverse(self._stuck_response @ stuck.mT, plant)
            self._stuck = stuck

    def _prepare_loops(self, plant: Plant, rows: Rows, steady: bool) -> None:
        """Invert the loops' A, within the rows that are independent."""
        constraints = plant.constraints
        self._row_response = rows.jacobian @ self.inverse_mass
        delassus = self._row_response @ rows.jacobian.mT
        full_rank = constraints.rank == constraints.count
        if full_rank and (steady or clearly_independent(rows.jacobian * plant.tree.free_step)):
            self._compliance_inverse = np.linalg.inv(delassus)
            return
        # Rank is read from the geometry alone. A would mix in the masses and square the condition
        # number.
        left, values = rank_revealed(plant, rows.jacobian)
        kept = np.arange(constraints.count) < constraints.rank
        kept = kept & (values > (1e-9 if steady else RANK_TOLERANCE))
        basis = left * kept[:, None]
        core = basis.mT @ delassus @ basis + np.eye(constraints.count) * ~kept[:, None]
        self._compliance_inverse = basis @ np.linalg.inv(core) @ basis.mT
        self.redundant = left - basis
        self.margin = values[:, constraints.rank - 1] if constraints.rank else None

    def solve(self, loads: Array, right_sides: Array | float = 0.0) -> tuple[Array, Array]:
        """Return accelerations (N, S, nv) and λ (N, S, m) for loads, with Jc a = right_sides."""
        accelerations = loads @ self.inverse_mass
        return accelerations, self.close_loops(accelerations, right_sides)

    def close_loops(self, accelerations: Array, right_sides: Array | float) -> Array:
        """Add to the open tree's accelerations, in place, what the reactions do. Returns λ."""
        multipliers = np.zeros((*accelerations.shape[:2], 0))
        of_loops = of_ground = right_sides
        if not isinstance(right_sides, float):
            of_loops, of_ground = np.split(right_sides, [self._loop_count], axis=2)
        if self._rows is not None:
            missed = of_loops - accelerations @ self._rows.jacobian.mT
            multipliers = missed @ self._compliance_inverse
            accelerations += multipliers @ self._row_response
        if self._held is not None:
            forces = (of_ground - accelerations @ self._held.jacobian.mT) @ self._held_inverse
            accelerations += forces @ self._held_response
            multipliers = np.concatenate([multipliers + forces @ self._held_loops, forces], axis=2)
        if self._stuck is not None:
            friction = -(accelerations @ self._stuck.mT) @ self._stuck_inverse
            accelerations += friction @ self._stuck_response
            multipliers = multipliers + friction @ self._stuck_reactions
        return multipliers


def least_inverse(compliance: Array, plant: Plant) -> Array:
    """The pseudo-inverse of the ground's A (..., m, m).

    Of forces that have the same effect, it gives the smallest.
    """
    left, values, right = np.linalg.svd(compliance)
    # A point that cannot move at all must not be judged against its own rounding.
    scale = np.maximum(values[..., :1], plant.tree.least_mobility)
    kept = values > GROUND_RANK_TOLERANCE * scale
    return np.asarray(right.mT * (kept / np.where(kept, values, 1.0))[..., None, :] @ left.mT)


def rank_revealed(plant: Plant, jacobian: Array) -> tuple[Array, Array]:
    """Left singular vectors (N, m, m) and singular values (N, m) of the unit-free Jacobian."""
    count, nv = jacobian.shape[1:]
    left, values, _ = np.linalg.svd(jacobian * plant.tree.free_step, full_matrices=count > nv)
    return left, np.pad(values, ((0, 0), (0, count - values.shape[1])))


def source_drift_loads(plant: Plant, terms: Terms, prescribed: Array) -> Array:
    """Return the drift's loads (N, drift sources, nv), with what drives the prescribed joints."""
    loads = terms.drift_loads.copy()
    if prescribed.size:
        source = plant.source_index["prescribed"]
        loads[:, source, plant.constraints.prescribed] = IMMOVABLE * prescribed
    return loads


def source_right_sides(plant: Plant, terms: Terms) -> Array:
    """Return each source's right side (N, S, m): -γ for `velocity`, and the feet's `support`."""
    loops = plant.constraints.count
    held = terms.held
    count = loops + (held.ground.count if held else 0)
    sources = plant.sources_with(terms.residual is not None)
    right_sides = np.zeros((len(terms.drift_loads), len(sources), count))
    velocity = plant.source_index["velocity"]
    if terms.rows is not None:
        right_sides[:, velocity, :loops] = -terms.rows.gamma
    if held is not None:
        right_sides[:, velocity, loops:] = -held.gamma
        if held.ground.support is not None:
            right_sides[:, plant.source_index["support"], loops:] = held.ground.support
    return right_sides


def source_rows(plant: Plant, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """Return the load (N, S, nv) and right side (N, S, m) of each source."""
    loads = [
        source_drift_loads(plant, terms, prescribed),
        terms.unit_loads * plant.acting(u)[:, :, None],
    ]
    if terms.residual is not None:
        loads.append(terms.residual[:, None])
    return np.concatenate(loads, axis=1), source_right_sides(plant, terms)


def summed_rows(plant: Plant, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """The sums of `source_rows` over the sources: (N, 1, nv) and (N, 1, m)."""
    load = source_drift_loads(plant, terms, prescribed).sum(axis=1, keepdims=True)
    load += plant.acting(u)[:, None] @ terms.unit_loads
    if terms.residual is not None:
        load += terms.residual[:, None]
    return load, source_right_sides(plant, terms).sum(axis=1, keepdims=True)
