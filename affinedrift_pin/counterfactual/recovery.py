"""The inputs of a measured motion, by inverse dynamics."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from .._arrays import Array, chunks
from .._errors import listed, warn
from .._progress import progress
from ..affine.allocation import Allocation
from ..affine.decomposition import decompose_states
from ..affine.inverse import solve_inputs
from .motion import Motion

_BLOCK = 2048


def with_recovered_inputs(
    motion: Motion, free: Array, allocation: Allocation | None, free_excitations: Array | bool = True
) -> Motion:
    """The motion with the inputs marked in `free` (nu,) solved for, and the others kept.

    For a muscle with a lag, `free` speaks of its activation; its excitation follows from that, unless
    `free_excitations` (activations,) says to keep it.
    """
    plant = motion._plant
    states = motion._states_with_activation_as_input()
    u = states.u
    peak_residual, peak_load = np.zeros(len(plant.coordinates)), 0.0
    nullity, dependent = 0, set[str]()
    for part in progress(chunks(len(u), _BLOCK), "Inverse dynamics", -(-len(u) // _BLOCK)):
        found = solve_inputs(plant, states[part], motion.a[part], allocation, free)
        u[part] = found.u
        peak_residual = np.maximum(peak_residual, np.abs(found.residual).max(axis=0))
        peak_load = max(
            peak_load, *(float(np.abs(x * plant._tree.step).max()) for x in (found.inertial, found.gravity))
        )
        nullity, dependent = (
            max(nullity, int(found.nullity.max())),
            dependent | set(found.allocation_dependent),
        )
    activation = u[:, plant._lagged].copy()
    if plant._lagged.size:
        rate = CubicSpline(motion.time, activation)(motion.time, 1) if len(u) > 1 else 0.0
        excitation = activation + plant._time_constants * rate
        u[:, plant._lagged] = np.where(free_excitations, excitation, motion.u[:, plant._lagged])
    unmet = peak_residual * plant._tree.step > 1e-6 * peak_load + 1e-9
    if unmet.any():
        worst = int(np.argmax(peak_residual * plant._tree.step))
        warn(
            f"The inputs cannot produce all of the measured motion: a residual of up to {peak_residual[worst]:.3g} "
            f"(N·m or N) is left at '{plant.coordinates[worst]}'. It is reported apart, and no torque is "
            "invented for it."
        )
    record = {
        "recovered": [name for name, solved in zip(plant.inputs, free, strict=True) if solved],
        "allocation": found.allocation,
        "nullity": nullity,
        "allocation_dependent": [name for name in plant.inputs if name in dependent],
        "peak_residual": {
            name: float(x) for name, x, keep in zip(plant.coordinates, peak_residual, unmet, strict=True) if keep
        },
    }
    return replace(motion, u=u, activation=activation, _record=motion._record | {"inverse_dynamics": record})


def unexplained_acceleration(motion: Motion) -> Array | None:
    """(N, nv): the measured acceleration less the model's under the motion's inputs; None if they agree."""
    states, difference = motion._states(), motion.a.copy()
    for part in chunks(len(states), 1024):
        difference[part] -= decompose_states(motion._plant, states[part], contacts=False).total
    return difference if np.abs(difference).max() > 1e-7 * np.abs(motion.a).max() + 1e-9 else None


def warn_of_bounds(motion: Motion) -> None:
    bounds = motion._plant.bounds
    slack = 1e-6 * (1 + np.abs(motion.u))
    outside = ((motion.u < bounds[:, 0] - slack) | (motion.u > bounds[:, 1] + slack)).any(axis=0)
    if outside.any():
        warn(
            f"Inputs exceed their declared bounds: {listed(np.array(motion._plant.inputs)[outside])}. The DCR and "
            "the attainable set use the declared bounds."
        )
