"""The plant as an affine map at a state: a = drift + H u, and x' = f(x) + G(x) u."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, chunks
from .._result import Result, long_table
from ..plant.plant import Plant, system_of
from ..plant.system import System, Terms
from .allocation import InputSpace
from .inspection import Inspection
from .solve import Response, summed_rows
from .states import ByName, States, checked_states
from .status import ConstraintStatus, constraint_status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(Result):
    """The state x is (q, v), followed by any activations."""

    drift: Array  # (..., nv)
    W: Array  # (..., nv, nv): acceleration per unit of generalised load
    H: Array  # (..., nv, nu): acceleration per unit of input
    M: Array  # (..., nv, nv)
    B: Array  # (..., nv, nu)
    Jc: Array  # (..., m, nv): loop rows, then prescribed rows
    gamma: Array  # (..., m)
    #: The rank of Jc; zero for an open chain.
    rank: Array
    #: The rank of H: in how many independent ways the inputs act.
    input_rank: Array
    f: Array  # (..., nx)
    G: Array  # (..., nx, nu)
    constraints: ConstraintStatus
    _plant: System

    def to_dataframe(self) -> "pd.DataFrame":
        """Per state, the drift and each input's column of H."""
        values = np.concatenate([self.drift[..., None, :], self.H.mT], axis=-2)
        values = values.reshape(-1, *values.shape[-2:])
        labels = ("source", ("drift", *self._plant.inputs))
        return long_table(("state", np.arange(len(values))), labels, values, self._plant.coordinates)


def affine_map(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
) -> AffineMap:
    """The plant as an affine map of its inputs: a = drift + H u, and x' = f(x) + G(x) u.

    Args:
        plant, q, v, prescribed, activation: As in `decompose`.

    Returns:
        The drift, H, and the terms that they are made from. Each has a leading axis N if q has.
    """
    system = system_of(plant)
    return _affine_map(system, checked_states(system, q, v, None, prescribed, activation))


def _affine_map(plant: System, states: States) -> AffineMap:
    inspection = Inspection(plant)
    pieces = [_chunk(plant, states[part], inspection, part.start) for part in chunks(len(states))]
    inspection.report()
    found = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    rates = plant.tree.coordinates.position_rates(states.q, states.v, found["drift"])[0]
    found["f"] = np.concatenate([rates, found["drift"], -states.activation / plant.time_constants], axis=1)
    found["G"] = np.pad(found["H"], ((0, 0), (rates.shape[1], len(plant.activations)), (0, 0)))
    found["G"][:, np.arange(-len(plant.activations), 0), plant.lagged] = 1 / plant.time_constants
    status = constraint_status(plant, states)
    shaped = {name: states.shaped(values) for name, values in found.items()}
    return AffineMap(**shaped, rank=status.rank, constraints=status, _plant=plant)


def acting_unit_loads(plant: System, terms: Terms) -> Array:
    """B', as (N, nu, nv). An excitation's row is zero."""
    acting = plant.acting(np.ones((len(terms.drift_loads), len(plant.inputs))))
    return np.asarray(terms.unit_loads * acting[:, :, None])


def _chunk(plant: System, states: States, inspection: Inspection, first: int) -> dict[str, Array]:
    terms = plant.terms(states.q, states.v, states.activation)
    response = Response(plant, terms)
    drift = response.solve(*summed_rows(plant, terms, states.u, states.prescribed))[0][:, 0]
    inspection.state(terms, first)
    inspection.solved(terms, response, drift, first)
    nv, scale = len(plant.coordinates), plant.constraints.scale
    free = plant.tree.free_step > 0
    mobility = response.solve(np.eye(nv)[None])[0] * np.outer(free, free)
    mobility = (mobility + mobility.mT) / 2
    loads = acting_unit_loads(plant, terms)
    rows = terms.rows or plant.constraints.rows(terms.state)
    held = np.broadcast_to(np.eye(nv)[~free], (len(states), len(plant.prescribed), nv))
    return {
        "drift": drift,
        "W": mobility,
        "H": mobility @ loads.mT,
        "M": plant.tree.mass_matrices(states.q),
        "B": loads.mT,
        "Jc": np.concatenate([rows.jacobian / scale[:, None], held], axis=1),
        "gamma": np.pad(rows.gamma / scale, ((0, 0), (0, len(plant.prescribed)))),
        "input_rank": InputSpace.of(plant, terms, loads, np.arange(len(plant.inputs))).rank,
    }
