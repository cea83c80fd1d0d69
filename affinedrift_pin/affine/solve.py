"""The one linear solve: from loads and constraint right sides to accelerations and reactions.

    A = Jc M⁻¹ Jc'      λ = A⁺ (b - Jc M⁻¹ load)      a = M⁻¹ (load + Jc' λ)

A prescribed joint's row is eliminated first, inside M⁻¹ (see IMMOVABLE), so Jc holds the loops alone.
Sources are rows here, so every product is the transpose of the one in the docs.
"""

import numpy as np

from .._arrays import Array, apply, norm, selecting_product
from .._errors import AffineDriftError, warn
from ..plant.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant, Terms
from ..plant.tree import IMMOVABLE
from .states import States

NEAR_SINGULAR = 1e-3


class Response:
    """How N states answer any load. Rows of Jc, b and λ are in the constraint set's scaling.

    With `steady`, the rank is taken to be the plant's usual one instead of being found at each state.
    An integrator needs that: its trial states lie off the constraint, and it watches for
    singularities itself.
    """

    def __init__(self, plant: Plant, terms: Terms, steady: bool = False) -> None:
        self.inverse_mass = plant._tree.inverse_mass_matrices(terms.state.q)
        self._rows = rows = terms.rows
        #: (N, m, m): the redundant combinations of rows, as columns; None where there are none.
        self.redundant: Array | None = None
        #: (N,): the singular value that vanishes at a singularity; None where it is known to be large.
        self.margin: Array | None = None
        if rows is None:
            return
        constraints = plant._constraints
        self._row_response = rows.jacobian @ self.inverse_mass
        delassus = self._row_response @ rows.jacobian.mT
        full_rank = constraints.rank == constraints.count
        if full_rank and (steady or _clearly_independent(rows.jacobian * plant._tree.free_step)):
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


def rank_revealed(plant: Plant, jacobian: Array) -> tuple[Array, Array]:
    """Left singular vectors (N, m, m) and singular values (N, m) of the unit-free Jacobian."""
    count, nv = jacobian.shape[1:]
    left, values, _ = np.linalg.svd(jacobian * plant._tree.free_step, full_matrices=count > nv)
    return left, np.pad(values, ((0, 0), (0, count - values.shape[1])))


def _drift_loads(plant: Plant, terms: Terms, prescribed: Array) -> Array:
    """(N, drift sources, nv), with the load that drives the prescribed joints."""
    loads = terms.drift_loads.copy()
    if prescribed.size:
        loads[:, plant._source_index["prescribed"], plant._constraints.prescribed] = IMMOVABLE * prescribed
    return loads


def _right_sides(plant: Plant, terms: Terms) -> Array:
    right_sides = np.zeros((len(terms.drift_loads), len(plant.sources), plant._constraints.count))
    if terms.rows is not None:
        right_sides[:, plant._source_index["velocity"]] = -terms.rows.gamma
    return right_sides


def source_rows(plant: Plant, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """Every source's load (N, S, nv) and constraint right side (N, S, m), in the order of plant.sources."""
    loads = [_drift_loads(plant, terms, prescribed), terms.unit_loads * plant._acting(u)[:, :, None]]
    return np.concatenate(loads, axis=1), _right_sides(plant, terms)


def summed_rows(plant: Plant, terms: Terms, u: Array, prescribed: Array) -> tuple[Array, Array]:
    """The sums of `source_rows` over the sources: (N, 1, nv) and (N, 1, m)."""
    load = _drift_loads(plant, terms, prescribed).sum(axis=1, keepdims=True)
    load += plant._acting(u)[:, None] @ terms.unit_loads
    return load, load[:, :, :0] if terms.rows is None else -terms.rows.gamma[:, None]


class Inspection:
    """Looks over the states of one call, chunk by chunk, and speaks once about each kind of trouble."""

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self._worst: dict[str, tuple[float, str]] = {}

    def _note(self, kind: str, size: float, message: str) -> None:
        if size > self._worst.get(kind, (0.0, ""))[0]:
            self._worst[kind] = (size, message)

    def residual(self, level: str, unit: str, scaled: Array, allowed: Array | float, first: int) -> None:
        """Note the worst loop row of `scaled` (N, m) beyond what is allowed."""
        constraints = self._plant._constraints
        excess = np.abs(scaled) / allowed
        if excess.size and excess.max() > 1:
            state, row = np.unravel_index(np.argmax(excess), excess.shape)
            self._note(
                level,
                float(excess.max()),
                f"State {first + state} is off the constraint '{constraints.name_of_row(int(row))}': its {level} "
                f"residual is {abs(scaled[state, row]) / constraints.scale[row]:.3g} ({unit}). Results there "
                "describe a slightly different mechanism. Use project(...) first.",
            )

    def state(self, terms: Terms, first: int) -> None:
        if terms.rows is None:
            return
        pace = 1 + norm(terms.state.v / self._plant._tree.step)[:, None]
        self.residual("position", "m or rad", terms.rows.residual, RANK_TOLERANCE, first)
        drift = apply(terms.rows.jacobian, terms.state.v)
        self.residual("velocity", "m/s or rad/s", drift, RANK_TOLERANCE * pace, first)

    def solved(self, terms: Terms, response: Response, total: Array, first: int) -> None:
        """Warn near a singularity, and refuse states whose total acceleration (N, nv) breaks the loops."""
        if response.redundant is None or terms.rows is None:
            return
        if response.margin is not None and response.margin.min() < NEAR_SINGULAR:
            state = int(np.argmin(response.margin))
            self._note(
                "singular",
                1 / max(float(response.margin[state]), 1e-300),
                f"State {first + state} is at or near a singularity of the constraints (margin "
                f"{response.margin[state]:.2g}), where results are unreliable. If that holds in every state, "
                "the loop is nearly redundant: write the URDF's angles with more digits.",
            )
        step = self._plant._tree.step
        unmet = apply(
            response.redundant,
            apply(response.redundant.mT, apply(terms.rows.jacobian, total) + terms.rows.gamma),
        )
        size = norm(total / step) + norm(terms.state.v / step) ** 2
        for state in np.flatnonzero(norm(unmet) > 1e-3 * size + 1e-9)[:1]:
            involved = np.flatnonzero(np.abs(unmet[state]) > 0.05 * np.abs(unmet[state]).max())
            names = ", ".join(dict.fromkeys(self._plant._constraints.name_of_row(int(row)) for row in involved))
            raise AffineDriftError(
                f"In state {first + state} the constraints contradict each other ({names}): no acceleration "
                "satisfies them all. Prescribe fewer joints, or give a state and prescribed accelerations "
                "that agree with the loops and are clear of singularities."
            )

    def report(self) -> None:
        for _, message in self._worst.values():
            warn(message)


def solved_sources(
    plant: Plant, states: States, inspection: Inspection, first: int, out: Array | None = None
) -> tuple[Array, Array]:
    """Accelerations (N, S, nv) and scaled λ (N, S, m) of every source at a chunk of states.

    `out` takes the accelerations, which spares a copy of the largest array.
    """
    terms = plant._terms(states.q, states.v, states.activation)
    response = Response(plant, terms)
    count, drift_count, nv = terms.drift_loads.shape
    accelerations = np.empty((count, len(plant.sources), nv)) if out is None else out
    accelerations[:, :drift_count] = _drift_loads(plant, terms, states.prescribed) @ response.inverse_mass
    per_unit = selecting_product(terms.unit_loads, response.inverse_mass)
    np.multiply(per_unit, plant._acting(states.u)[:, :, None], out=accelerations[:, drift_count:])
    multipliers = response.close_loops(accelerations, _right_sides(plant, terms))
    if states.prescribed.size:
        # Exact zeros read better in a table than the 1e-59 that an immovable joint gives way by.
        accelerations[:, :, plant._constraints.prescribed] = 0.0
        accelerations[:, plant._source_index["prescribed"], plant._constraints.prescribed] = states.prescribed
    inspection.state(terms, first)
    if response.redundant is not None:
        inspection.solved(terms, response, accelerations.sum(axis=1), first)
    return accelerations, multipliers


def driving_forces(plant: Plant, states: States, accelerations: Array, multipliers: Array) -> Array:
    """(N, S, prescribed): what is left over in the prescribed joints' rows of the equation of motion."""
    terms = plant._terms(states.q, states.v, states.activation)
    loads = source_rows(plant, terms, states.u, 0 * states.prescribed)[0]
    if terms.rows is not None:
        loads += multipliers @ terms.rows.jacobian
    return np.asarray(
        (accelerations @ plant._tree.mass_matrices(states.q) - loads)[:, :, plant._constraints.prescribed]
    )
