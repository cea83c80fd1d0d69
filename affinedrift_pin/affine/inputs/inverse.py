"""Inverse dynamics: the inputs that produce a measured acceleration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array, apply, chunks, norm
from ...core.choices import Allocation
from ...core.result import Result, data_frame, named_columns
from ...plant.plant import Plant, Terms
from ..inspection import Inspection
from ..states import States
from .allocation import InputSpace, checked_allocation, free_motion_projector, strengths

if TYPE_CHECKING:
    import pandas as pd

TORQUE_PARTS = ("inertial", "velocity", "gravity", "passive", "residual")

#: Gives the unknown inputs (N, n) from the plant, its terms, the needed load (N, nv), the unknown
#: inputs' indices, their strengths and their bounds.
Sharing = Callable[[Plant, Terms, Array, Array, Array, Array | None], Array]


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


def unexplained_load(plant: Plant, terms: Terms, a: Array, u: Array) -> Array:
    """(N, nv): the least generalised force that the accelerations need, beyond these inputs and the
    constraints.
    """
    needed = apply(plant.tree.mass_matrices(terms.state.q), a) - terms.drift_loads.sum(axis=1)
    needed -= apply(terms.unit_loads.mT, u)
    return np.asarray(
        apply(free_motion_projector(plant, terms), needed * plant.tree.step) / plant.tree.step
    )


def solve_inputs(
    plant: Plant,
    states: States,
    a: Array,
    allocation: Allocation | None,
    free: Array,
    sharing: Sharing | None = None,
) -> InverseDynamics:
    """Solve for the inputs marked in `free` (nu,), keeping states.u for the others.

    The states' ground, if any, takes up whatever its rows can. Where several contacts could do that
    in many ways, `sharing` chooses, and without it the least inputs do.
    """
    allocation = checked_allocation(plant, allocation)
    unknown = np.flatnonzero(free)
    strength = strengths(plant, allocation, unknown)
    bounds = plant.bounds[unknown] if allocation == "bounded" else None
    u = states.u * ~free
    parts = np.empty((len(TORQUE_PARTS), *a.shape))
    nullity = np.zeros(len(a), dtype=int)
    kernels = []
    step = plant.tree.step
    inspection = Inspection(plant)
    for part in chunks(len(states)):
        terms = plant.terms(
            states.q[part], states.v[part], None, states.ground and states.ground[part]
        )
        inspection.state(terms, states.first + part.start)
        if terms.rows is not None:
            allowed = 1e-4 * (1 + norm(a[part] / step) + norm(states.v[part] / step) ** 2)[:, None]
            departure = apply(terms.rows.jacobian, a[part]) + terms.rows.gamma
            inspection.residual(
                "acceleration", "m/s² or rad/s²", departure, allowed, states.first + part.start
            )
        loads = terms.drift_loads
        inertial = apply(plant.tree.mass_matrices(states.q[part]), a[part])
        parts[:4, part] = inertial, -loads[:, 1], -loads[:, 0], -loads[:, 2:].sum(axis=1)
        needed = parts[:4, part].sum(axis=0) - apply(terms.unit_loads.mT, u[part])
        wanted = apply(free_motion_projector(plant, terms), needed * step)
        space = InputSpace.of(plant, terms, terms.unit_loads, unknown)
        if sharing and terms.held is not None and unknown.size:
            u[part, unknown] = sharing(plant, terms, needed, unknown, strength, bounds)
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
        u,
        residual,
        nullity,
        null_space,
        inertial,
        velocity,
        gravity,
        passive,
        allocation,
        dependent,
        plant,
    )
