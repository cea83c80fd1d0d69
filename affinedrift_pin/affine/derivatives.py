"""Derivatives of the acceleration with respect to the state and the inputs.

Differentiating  M a + h - load - Jc' λ = 0  and  Jc a + γ = b  at fixed a and λ gives one more load
and right side per direction, so the usual solve finishes the job. Pinocchio differentiates M a + h
analytically; the declared loads and the constraint rows are differenced centrally.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, apply, chunks, frozen, skew
from ..core.result import Result, long_table
from ..plant.plant import Plant
from .affine_map import acting_unit_loads
from .solve import Response, summed_rows
from .states import States

if TYPE_CHECKING:
    import pandas as pd

_STEP = 2e-6


@dataclass(frozen=True, eq=False, repr=False)
class Derivatives(Result):
    """Each is (..., nv, n). A change of q is measured like a velocity, so `dq` has nv columns.

    With loops, only combinations of columns that stay on the constraints are physical.
    """

    dq: Array
    dv: Array
    du: Array
    dactivation: Array
    _plant: Plant
    _velocity: Array

    @cached_property
    def A(self) -> Array:
        """(..., nx, nx): δx' = A δx + B δu, for δx = (δq, δv, δactivation) about the motion through
        this state.
        """
        plant = self._plant
        nv = len(self._plant.coordinates)
        count = 2 * nv + len(plant.activations)
        matrix = np.zeros((*self.dq.shape[:-2], count, count))
        matrix[..., :nv, nv : 2 * nv] = np.eye(nv)
        matrix[..., nv : 2 * nv, :] = np.concatenate([self.dq, self.dv, self.dactivation], axis=-1)
        matrix[..., 2 * nv :, 2 * nv :] = np.diag(-1 / plant.time_constants)
        # A floating joint's δq is along its own axes, which move under it.
        for _, start in plant.tree.coordinates.floating:
            slide = slice(start, start + 3)
            turn = slice(start + 3, start + 6)
            matrix[..., slide, slide] = matrix[..., turn, turn] = -skew(self._velocity[..., turn])
            matrix[..., slide, turn] = -skew(self._velocity[..., slide])
        return frozen(matrix)

    @cached_property
    def B(self) -> Array:
        """(..., nx, nu): see `A`."""
        plant = self._plant
        lag = np.eye(len(plant.inputs))[plant.lagged] / plant.time_constants[:, None]
        lag = np.broadcast_to(lag, (*self.du.shape[:-2], *lag.shape))
        return frozen(np.concatenate([np.zeros_like(self.du), self.du, lag], axis=-2))

    def to_dataframe(self) -> "pd.DataFrame":
        plant = self._plant
        labels = [*plant.coordinates, *(f"{name}_vel" for name in plant.coordinates)]
        labels += [
            *(f"{name}_input" for name in plant.inputs),
            *(f"{n}_activation" for n in plant.activations),
        ]
        values = np.concatenate([self.dq, self.dv, self.du, self.dactivation], axis=-1).mT
        values = values.reshape(-1, *values.shape[-2:])
        return long_table(
            ("state", np.arange(len(values))),
            ("with_respect_to", labels),
            values,
            plant.coordinates,
        )


def derivatives_at(plant: Plant, states: States) -> Derivatives:
    size = max(1, 512 // (4 * len(plant.coordinates)))
    pieces = [_chunk(plant, states[part]) for part in chunks(len(states), size)]
    dq, dv, du, dactivation = (
        states.shaped(np.concatenate(piece).mT) for piece in zip(*pieces, strict=True)
    )
    return Derivatives(dq, dv, du, dactivation, plant, states.shaped(states.v))


def _chunk(plant: Plant, states: States) -> tuple[Array, ...]:
    terms = states.terms(plant)
    response = Response(plant, terms)
    a, multipliers = (
        x[:, 0] for x in response.solve(*summed_rows(plant, terms, states.u, states.prescribed))
    )
    nv = len(plant.coordinates)
    loads = -np.concatenate(plant.tree.inverse_dynamics_slopes(states.q, states.v, a), axis=2).mT
    right_sides: Array | float = 0.0
    if plant.elements or not plant.tree.map.is_linear or plant.constraints.count or states.ground:
        slopes = _declared_slopes(plant, states, a, multipliers)
        loads = loads + slopes[..., :nv]
        right_sides = -slopes[..., nv:]
    by_state = response.solve(loads, right_sides)[0]
    by_input = response.solve(acting_unit_loads(plant, terms))[0]
    return (
        by_state[:, :nv],
        by_state[:, nv:],
        by_input,
        response.solve(terms.unit_loads[:, plant.lagged])[0],
    )


def _declared_slopes(plant: Plant, states: States, a: Array, multipliers: Array) -> Array:
    """(N, 2 nv, nv + m): the slopes of load + Jc' λ, and of Jc a + γ, along each entry of q and
    then v.
    """
    tree = plant.tree
    nv = len(plant.coordinates)
    sizes = _STEP * np.tile(tree.step, 2)
    nudges = np.tile(np.vstack([np.diag(sizes), -np.diag(sizes)]), (len(states), 1))
    owner = np.repeat(np.arange(len(states)), 4 * nv)
    near = states[owner]
    terms = plant.declared_terms(
        tree.coordinates.moved(near.q, nudges[:, :nv]),
        near.v + nudges[:, nv:],
        near.activation,
        near.ground,
    )
    values = terms.drift_loads.sum(axis=1) + apply(terms.unit_loads.mT, plant.acting(near.u))
    misses = []
    (of_loops, of_ground) = np.split(multipliers[owner], [plant.constraints.count], axis=1)
    if terms.rows is not None:
        values += apply(terms.rows.jacobian.mT, of_loops)
        misses.append(apply(terms.rows.jacobian, a[owner]) + terms.rows.gamma)
    if terms.held is not None:
        values += apply(terms.held.loads.mT, of_ground)
        misses.append(apply(terms.held.jacobian, a[owner]) + terms.held.gamma)
    values = np.concatenate([values, *misses], axis=1)
    values = values.reshape(len(states), 2, 2 * nv, -1)
    return np.asarray((values[:, 0] - values[:, 1]) / (2 * sizes[:, None]))
