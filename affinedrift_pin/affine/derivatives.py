"""Derivatives of the acceleration with respect to the state and the inputs.

Differentiating  M a + h - load - Jc' λ = 0  and  Jc a + γ = b  at fixed a and λ gives one more load
and right side per direction, so the usual solve finishes the job. Pinocchio differentiates M a + h
analytically; the declared loads and the constraint rows are differenced centrally.
"""

from dataclasses import dataclass, replace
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

# The central differences' step, as a share of a typical one. Near the cube root of the machine
# epsilon, truncation and rounding are in balance.
_STEP = 2e-6
# How many nudged states to evaluate at a time, which bounds the memory used.
_NUDGED_STATES = 512


@dataclass(frozen=True, eq=False, repr=False)
class Derivatives(Result):
    """The derivatives of the acceleration by the state and by the inputs.

    A change of q is measured like a velocity, so `dq` has nv columns. With loops, only combinations
    of columns that stay on the constraints are physical.
    """

    dq: Array  #: (..., nv, nv)
    dv: Array  #: (..., nv, nv)
    du: Array  #: (..., nv, nu)
    dactivation: Array  #: (..., nv, activations)
    _plant: Plant
    _velocity: Array

    @cached_property
    def A(self) -> Array:
        """The state matrix (..., nx, nx) of δx' = A δx + B δu.

        δx is (δq, δv, δactivation), about the motion through this state.
        """
        plant = self._plant
        nv = len(plant.coordinates)
        nx = 2 * nv + len(plant.activations)
        positions = slice(nv)
        velocities = slice(nv, 2 * nv)
        activations = slice(2 * nv, nx)
        matrix = np.zeros((*self.dq.shape[:-2], nx, nx))
        matrix[..., positions, velocities] = np.eye(nv)
        matrix[..., velocities, :] = np.concatenate([self.dq, self.dv, self.dactivation], axis=-1)
        matrix[..., activations, activations] = np.diag(-1 / plant.time_constants)
        # A floating joint's δq is along its own axes, which move under it.
        for joint in plant.tree.coordinates.floating:
            spin = skew(self._velocity[..., joint.angular])
            matrix[..., joint.linear, joint.linear] = -spin
            matrix[..., joint.angular, joint.angular] = -spin
            matrix[..., joint.linear, joint.angular] = -skew(self._velocity[..., joint.linear])
        return frozen(matrix)

    @cached_property
    def B(self) -> Array:
        """The input matrix (..., nx, nu) that goes with `A`."""
        plant = self._plant
        lag = np.eye(len(plant.inputs))[plant.lagged] / plant.time_constants[:, None]
        lag = np.broadcast_to(lag, (*self.du.shape[:-2], *lag.shape))
        return frozen(np.concatenate([np.zeros_like(self.du), self.du, lag], axis=-2))

    def to_dataframe(self) -> "pd.DataFrame":
        """Return one row per state and variable, with a column for each acceleration."""
        plant = self._plant
        variables = [
            *plant.coordinates,
            *(f"{name}_vel" for name in plant.coordinates),
            *(f"{name}_input" for name in plant.inputs),
            *(f"{name}_activation" for name in plant.activations),
        ]
        values = np.concatenate([self.dq, self.dv, self.du, self.dactivation], axis=-1).mT
        values = values.reshape(-1, *values.shape[-2:])
        key = ("state", np.arange(len(values)))
        return long_table(key, ("with_respect_to", variables), values, plant.coordinates)


def derivatives_at(plant: Plant, states: States, *, through_reversals: bool) -> Derivatives:
    """Return the derivatives at checked states, whose mode is known.

    Coulomb friction has no slope by the velocity, except where it reverses. With
    `through_reversals` the smooth law's steep slope there is kept, which is right only for
    integrating along a motion.
    """
    states = replace(states, holding=None)
    nudges_per_state = 4 * len(plant.coordinates)
    size = max(1, _NUDGED_STATES // nudges_per_state)
    pieces = [_slopes(plant, states[part], through_reversals) for part in chunks(len(states), size)]
    joined = map(np.concatenate, zip(*pieces, strict=True))
    dq, dv, du, dactivation = (states.shaped(slopes.mT) for slopes in joined)
    return Derivatives(dq, dv, du, dactivation, plant, states.shaped(states.v))


def _slopes(
    plant: Plant, states: States, through_reversals: bool
) -> tuple[Array, Array, Array, Array]:
    """Return the acceleration's slopes along q, v, u and the activations, each (N, n, nv)."""
    tree = plant.tree
    nv = tree.coordinates.nv
    terms = states.terms(plant)
    response = Response(plant, terms)
    totals, multipliers = response.solve(*summed_rows(plant, terms, states.u, states.prescribed))
    a = totals[:, 0]

    loads = -np.concatenate(tree.inverse_dynamics_slopes(states.q, states.v, a), axis=2).mT
    right_sides: Array | float = 0.0
    if plant.elements or not tree.map.is_linear or plant.constraints.count or states.ground:
        declared = _declared_slopes(plant, states, a, multipliers[:, 0], through_reversals)
        loads = loads + declared[..., :nv]
        right_sides = -declared[..., nv:]
    by_state, _ = response.solve(loads, right_sides)
    by_input, _ = response.solve(acting_unit_loads(plant, terms))
    by_activation, _ = response.solve(terms.unit_loads[:, plant.lagged])
    return by_state[:, :nv], by_state[:, nv:], by_input, by_activation


def _declared_slopes(
    plant: Plant, states: States, a: Array, multipliers: Array, through_reversals: bool
) -> Array:
    """Return the slopes (N, 2 nv, nv + m) of `_declared_values` along each entry of q, then v."""
    tree = plant.tree
    nv = tree.coordinates.nv
    count = len(states)
    sizes = _STEP * np.tile(tree.step, 2)
    forwards = np.diag(sizes)
    nudges = np.tile(np.vstack([forwards, -forwards]), (count, 1))
    origin = np.repeat(np.arange(count), 4 * nv)
    nudged = states[origin]
    nudged.q = tree.coordinates.moved(nudged.q, nudges[:, :nv])
    nudged.v = nudged.v + nudges[:, nv:]
    has_friction = np.asarray(through_reversals | nudges[:, :nv].any(axis=1))
    values = _declared_values(plant, nudged, a[origin], multipliers[origin], has_friction)
    ahead, behind = values.reshape(count, 2, 2 * nv, -1).swapaxes(0, 1)
    return np.asarray((ahead - behind) / (2 * sizes[:, None]))


def _declared_values(
    plant: Plant, states: States, a: Array, multipliers: Array, has_friction: Array
) -> Array:
    """Return the declared load + Jc' λ, and then Jc a + γ, as (N, nv + m).

    The load includes the friction only at the states marked in `has_friction` (N,).
    """
    terms = plant.declared_terms(states.q, states.v, states.activation, states.ground)
    if "friction" in plant.drift_sources:
        terms.drift_loads[~has_friction, plant.source_index["friction"]] = 0.0
    load = terms.drift_loads.sum(axis=1) + apply(terms.unit_loads.mT, plant.acting(states.u))
    misses = []
    of_loops, of_ground = np.split(multipliers, [plant.constraints.count], axis=1)
    if terms.rows is not None:
        load += apply(terms.rows.jacobian.mT, of_loops)
        misses.append(apply(terms.rows.jacobian, a) + terms.rows.gamma)
    if terms.held is not None:
        load += apply(terms.held.loads.mT, of_ground)
        misses.append(apply(terms.held.jacobian, a) + terms.held.gamma)
    return np.concatenate([load, *misses], axis=1)
