"""The inputs of a measured motion, by inverse dynamics."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from ..affine.decomposition import decompose_states
from ..affine.inputs.allocation import checked_allocation
from ..contact.sharing import inputs_on_the_ground
from ..core.arrays import Array, apply, chunks, norm
from ..core.choices import Allocation
from ..core.errors import AffineDriftError, listed
from ..core.notices import warn
from ..core.parallel import progress
from ..plant.plant import Plant
from .motion import Motion
from .provenance import Recovery

_BLOCK = 2048
# Of the peak ground force. Ordinary inverse kinematics leaves a tenth, and a wrong plate or mass
# leaves far more.
_LARGE_RESIDUAL = 0.25
# s; a wrong plate or mass lasts longer than this, and the noise at a record's ends does not
_LASTING = 0.05


def with_recovered_inputs(
    motion: Motion,
    free: Array,
    allocation: Allocation | None,
    free_excitations: Array | bool = True,
) -> Motion:
    """The motion with the inputs marked in `free` (nu,) solved for, and the others kept.

    For a muscle with a lag, `free` speaks of its activation; its excitation follows from that,
    unless `free_excitations` (activations,) says to keep it.
    """
    plant = motion.plant
    states = motion.states_for_inverse_dynamics()
    u = states.u
    peak_residual = np.zeros(len(plant.coordinates))
    peak_load = 0.0
    nullity = 0
    dependent = set[str]()
    root_forces = []
    for part in progress(chunks(len(u), _BLOCK), "Inverse dynamics", -(-len(u) // _BLOCK)):
        found = inputs_on_the_ground(plant, states[part], motion.a[part], allocation, free)
        u[part] = found.u
        peak_residual = np.maximum(peak_residual, np.abs(found.residual).max(axis=0))
        root_forces.append(found.residual[:, plant.tree.coordinates.is_length])
        peak_load = max(
            peak_load,
            *(float(np.abs(x * plant.tree.step).max()) for x in (found.inertial, found.gravity)),
        )
        nullity = max(nullity, int(found.nullity.max()))
        dependent = dependent | set(found.allocation_dependent)
    activation = u[:, plant.lagged].copy()
    if plant.lagged.size:
        rate = CubicSpline(motion.time, activation)(motion.time, 1) if len(u) > 1 else 0.0
        excitation = activation + plant.time_constants * rate
        u[:, plant.lagged] = np.where(free_excitations, excitation, motion.u[:, plant.lagged])
    unmet = peak_residual * plant.tree.step > 1e-6 * peak_load + 1e-9
    if motion.ground:
        _warn_of_a_large_residual(motion, np.concatenate(root_forces))
    elif unmet.any():
        worst = int(np.argmax(peak_residual * plant.tree.step))
        joint = plant.coordinates[worst]
        size = float(peak_residual[worst])
        is_unsupported = (
            plant.tree.coordinates.is_length[worst]
            and size > 0.5 * plant.robot.mass * norm(plant.gravity) > 0
        )
        left = f"a residual of up to {size:.3g} (N·m or N) is left at '{joint}'"
        if is_unsupported:
            message = (
                f"Nothing carries the model's weight, so {left}. If the ground does, its loads "
                "are missing, and the legs' torques and work are only those of legs that hang in "
                "the air. Give --loads, or declare each [[contact]]."
            )
        else:
            message = (
                f"The inputs cannot produce all of the measured motion: {left}. It is reported "
                "apart, and no torque is invented for it."
            )
        warn("residual", message, joint=joint, residual=size)
    residuals = zip(plant.coordinates, peak_residual.tolist(), unmet, strict=True)
    recovery = Recovery(
        recovered=[name for name, solved in zip(plant.inputs, free, strict=True) if solved],
        allocation=checked_allocation(plant, allocation),
        nullity=nullity,
        allocation_dependent=[name for name in plant.inputs if name in dependent],
        peak_residual={name: size for name, size, is_unmet in residuals if is_unmet},
    )
    return replace(motion, u=u, activation=activation).with_provenance(inverse_dynamics=recovery)


def _warn_of_a_large_residual(motion: Motion, residual_forces: Array) -> None:
    """On the ground some residual is always left, so it is judged against the force that the motion
    needs.
    """
    plant = motion.plant
    tree = motion.plant.tree
    width = int(np.searchsorted(motion.time, motion.time[0] + _LASTING))
    force = float(
        np.abs(uniform_filter1d(residual_forces, width, axis=0, mode="constant")).max(initial=0.0)
    )
    jacobian, bias = tree.centre_of_mass(motion.q, motion.v)
    peak = tree.moving_mass * float(norm(apply(jacobian, motion.a) + bias - plant.gravity).max())
    if force > _LARGE_RESIDUAL * peak:
        is_measured = motion.ground and motion.ground.has_measured_loads
        cause = (
            "the clocks, and that no step misses a plate"
            if is_measured
            else "and when each foot is on the ground"
        )
        warn(
            "large_residual",
            "The ground's loads do not explain the motion: a lasting residual force of "
            f"{force:.0f} N is left at the root, beside a peak ground force of {peak:.0f} N. "
            f"Check the model's mass, {cause}.",
            residual=force,
            peak=peak,
        )


def unexplained_acceleration(motion: Motion) -> Array | None:
    """(N, nv): the measured acceleration less the model's under the motion's inputs; None if they
    agree.
    """
    states = motion.states()
    difference = motion.a.copy()
    for part in chunks(len(states), 1024):
        difference[part] -= decompose_states(motion.plant, states[part], contacts=False).total
    return difference if np.abs(difference).max() > 1e-7 * np.abs(motion.a).max() + 1e-9 else None


def warn_of_bounds(motion: Motion) -> None:
    bounds = motion.plant.bounds
    slack = 1e-6 * (1 + np.abs(motion.u))
    outside = ((motion.u < bounds[:, 0] - slack) | (motion.u > bounds[:, 1] + slack)).any(axis=0)
    if outside.any():
        names = np.array(motion.plant.inputs)[outside].tolist()
        warn(
            "beyond_bounds",
            f"Inputs exceed their declared bounds: {listed(names)}. The DCR and the attainable "
            "set use the declared bounds.",
            inputs=names,
        )


def with_plant(motion: Motion, plant: Plant, allocation: Allocation | None) -> Motion:
    """The same movement as another plant's, with the same coordinates.

    Its controls are recovered again.
    """
    u = np.zeros((len(motion.time), len(plant.inputs)))
    activation = np.zeros((len(motion.time), len(plant.lagged)))
    for column in np.flatnonzero(~plant.is_control):
        if plant.inputs[column] not in motion.plant.inputs:
            raise AffineDriftError(
                f"The motion does not give the disturbance '{plant.inputs[column]}'."
            )
        u[:, column] = motion.u[:, motion.plant.inputs.index(plant.inputs[column])]
    return with_recovered_inputs(
        replace(motion, plant=plant, u=u, activation=activation), plant.is_control, allocation
    )
