"""Inverse dynamics: the inputs that produce a measured acceleration."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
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
# Of the acceleration's size. A loop that is missed by less is closed but for rounded numbers.
_LOOP_SLACK = 1e-4
_NO_EFFECT = 1e-9  # of the largest input's effect: less is rounding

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


def needed_load(plant: Plant, terms: Terms, a: Array, u: Array) -> Array:
    """Return the load (N, nv) that accelerations need beyond the drift's and the inputs'."""
    needed = apply(plant.tree.mass_matrices(terms.state.q), a) - terms.drift_loads.sum(axis=1)
    return np.asarray(needed - apply(terms.unit_loads.mT, u))


def unexplained_part(plant: Plant, terms: Terms, is_unknown: Array | None = None) -> Array:
    """Return the matrices (N or 1, nv, nv) that leave of a load what nothing else can supply.

    The constraints supply what they can, and so do the inputs marked in `is_unknown` (nu,).
    """
    # It is the least such load when times typical steps, in which forces and torques compare.
    step = plant.tree.step
    projector = free_motion_projector(plant, terms)
    if is_unknown is not None and is_unknown.any():
        effects = projector @ (terms.unit_loads[:, is_unknown] * step).mT
        projector = projector - effects @ np.linalg.pinv(effects, rcond=_NO_EFFECT)
    return np.asarray(projector * step / step[:, None])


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
    inertial, velocity, gravity, passive, residual = np.empty((len(TORQUE_PARTS), *a.shape))
    nullity = np.zeros(len(a), dtype=int)
    kernels = []
    step = plant.tree.step
    inspection = Inspection(plant)
    for part in chunks(len(states)):
        chunk = states[part]
        terms = plant.terms(chunk.q, chunk.v, None, chunk.ground)
        inspection.state(terms, chunk.first)
        if terms.rows is not None:
            allowed = _LOOP_SLACK * (1 + norm(a[part] / step) + norm(chunk.v / step) ** 2)[:, None]
            departure = apply(terms.rows.jacobian, a[part]) + terms.rows.gamma
            inspection.residual("acceleration", "m/s² or rad/s²", departure, allowed, chunk.first)

        # The drift's first two sources are gravity and the velocity terms.
        inertial[part] = apply(plant.tree.mass_matrices(chunk.q), a[part])
        gravity[part] = -terms.drift_loads[:, 0]
        velocity[part] = -terms.drift_loads[:, 1]
        passive[part] = -terms.drift_loads[:, 2:].sum(axis=1)
        needed = (
            inertial[part] - terms.drift_loads.sum(axis=1) - apply(terms.unit_loads.mT, u[part])
        )
        wanted = apply(free_motion_projector(plant, terms), needed * step)

        space = InputSpace.of(plant, terms, terms.unit_loads, unknown)
        if sharing and terms.held is not None and unknown.size:
            u[part, unknown] = sharing(plant, terms, needed, unknown, strength, bounds)
        else:
            u[part, unknown] = space.least(wanted, strength, bounds)
        residual[part] = (wanted - apply(space.effects, u[part, unknown])) / step
        nullity[part] = len(unknown) - space.rank
        kernels.append((part, space.null_space()))
    inspection.report()

    null_space = np.zeros((len(a), len(plant.inputs), nullity.max()))
    for part, kernel in kernels:
        null_space[part, unknown, : kernel.shape[2]] = kernel
    is_dependent = np.abs(null_space).max(axis=(0, 2), initial=0.0) > 1e-8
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
        tuple(compress(plant.inputs, is_dependent)),
        plant,
    )
