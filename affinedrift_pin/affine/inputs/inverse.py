"""Inverse dynamics: the inputs that produce a measured acceleration."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Array, apply, chunks, norm, rows
from ..._result import Result, data_frame, named_columns
from ...plant.plant import Plant, Terms, checked_plant
from ..contact.modes import as_they_touch
from ..contact.sharing import inputs_on_the_ground
from ..inspection import Inspection
from ..states import ByName, States, checked_states, given_columns
from .allocation import InputSpace, checked_allocation, free_motion_projector, strengths
from .choices import Allocation

if TYPE_CHECKING:
    import pandas as pd

TORQUE_PARTS = ("inertial", "velocity", "gravity", "passive", "residual")


@dataclass(frozen=True, eq=False, repr=False)
class InverseDynamics(Result):
    """inertial + velocity + gravity + passive = B u + Jc' λ + residual, each (..., nv).

    For a muscle driven by excitation, `u` holds the activation.
    """

    u: Array
    #: The generalised force that the inputs and constraints cannot supply.
    residual: Array
    #: In how many independent ways u could change and give the same motion.
    nullity: Array
    #: (..., nu, nullity): an orthonormal basis of those changes.
    null_space: Array
    inertial: Array
    velocity: Array
    gravity: Array
    #: What it takes to overcome springs, damping and friction.
    passive: Array
    allocation: str
    #: The inputs whose values, increments and reactions depend on the allocation.
    allocation_dependent: tuple[str, ...]
    _plant: Plant

    def to_dataframe(self) -> "pd.DataFrame":
        columns = named_columns(self.u, self._plant.inputs)
        for part in TORQUE_PARTS:
            columns |= named_columns(getattr(self, part), self._plant.coordinates, f"_{part}")
        return data_frame(columns | {"nullity": np.atleast_1d(self.nullity)})


def inverse_dynamics(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    a: ArrayLike,
    *,
    allocation: Allocation | None = None,
    known: ArrayLike | ByName | None = None,
) -> InverseDynamics:
    """Solve M a + h = B u + Jc' λ + residual for the inputs u, with the least residual.

    Args:
        plant, q, v: As in `decompose`.
        a: (nv,) or (N, nv): the acceleration to produce.
        allocation: Where several inputs would do, the choice: "min-norm" (least Σu², the default), "strength"
            (least Σ(u / bound)²) or "bounded" (the same within the bounds; the default with muscles).
        known: The inputs that were measured: some by name, or all in order. Disturbances are never solved for, and
            are zero unless known.

    Returns:
        The inputs (..., nu), the parts of the torque that is needed, and what the motion leaves open.
    """
    plant = checked_plant(plant)
    states = checked_states(plant, q, v, known, activation=np.zeros(len(plant.activations)))
    given = given_columns(known, "known", plant.inputs, len(states), plant.groups)
    free = plant.is_control & ~np.isin(plant.inputs, list(given))
    result = solve_inputs(
        plant, as_they_touch(plant, states), rows(a, "a", plant.coordinates, len(states)), allocation, free
    )
    shaped: dict[str, Any] = {
        name: states.shaped(getattr(result, name)) for name in ("u", "nullity", "null_space", *TORQUE_PARTS)
    }
    return replace(result, **shaped)


def unexplained_load(plant: Plant, terms: Terms, a: Array, u: Array) -> Array:
    """(N, nv): the least generalised force that the accelerations need, beyond these inputs and the constraints."""
    needed = apply(plant.tree.mass_matrices(terms.state.q), a) - terms.drift_loads.sum(axis=1)
    needed -= apply(terms.unit_loads.mT, u)
    return np.asarray(apply(free_motion_projector(plant, terms), needed * plant.tree.step) / plant.tree.step)


def solve_inputs(plant: Plant, states: States, a: Array, allocation: Allocation | None, free: Array) -> InverseDynamics:
    """Solve for the inputs marked in `free` (nu,), keeping states.u for the others.

    The states' footing, if any, takes up whatever its rows can. docs/contact.md says how its contacts share that.
    """
    allocation = checked_allocation(plant, allocation)
    unknown = np.flatnonzero(free)
    strength = strengths(plant, allocation, unknown)
    bounds = plant.bounds[unknown] if allocation == "bounded" else None
    u, parts = states.u * ~free, np.empty((len(TORQUE_PARTS), *a.shape))
    nullity, kernels = np.zeros(len(a), dtype=int), []
    step, inspection = plant.tree.step, Inspection(plant)
    for part in chunks(len(states)):
        terms = plant.terms(states.q[part], states.v[part], None, states.footing and states.footing[part])
        inspection.state(terms, states.first + part.start)
        if terms.rows is not None:
            allowed = 1e-4 * (1 + norm(a[part] / step) + norm(states.v[part] / step) ** 2)[:, None]
            departure = apply(terms.rows.jacobian, a[part]) + terms.rows.gamma
            inspection.residual("acceleration", "m/s² or rad/s²", departure, allowed, states.first + part.start)
        loads = terms.drift_loads
        inertial = apply(plant.tree.mass_matrices(states.q[part]), a[part])
        parts[:4, part] = inertial, -loads[:, 1], -loads[:, 0], -loads[:, 2:].sum(axis=1)
        needed = parts[:4, part].sum(axis=0) - apply(terms.unit_loads.mT, u[part])
        wanted = apply(free_motion_projector(plant, terms), needed * step)
        space = InputSpace.of(plant, terms, terms.unit_loads, unknown)
        if terms.held is not None and unknown.size:
            u[part, unknown] = inputs_on_the_ground(plant, terms, needed, unknown, strength, bounds)
        else:
            u[part, unknown] = space.least(wanted, strength, bounds)
        parts[4, part] = (wanted - apply(space.effects, u[part, unknown])) / step
        nullity[part] = len(unknown) - space.rank
        kernels.append((part, space.null_space()))
    inspection.report()
    null_space = np.zeros((len(a), len(plant.inputs), nullity.max()))
    for part, kernel in kernels:
        null_space[part, unknown, : kernel.shape[2]] = kernel
    reach = np.abs(null_space).max(axis=(0, 2), initial=0.0)
    dependent = tuple(name for name, size in zip(plant.inputs, reach, strict=True) if size > 1e-8)
    inertial, velocity, gravity, passive, residual = parts
    return InverseDynamics(
        u, residual, nullity, null_space, inertial, velocity, gravity, passive, allocation, dependent, plant
    )
