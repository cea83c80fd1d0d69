"""The inputs of a measured motion, by inverse dynamics."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from ..affine.inputs.allocation import checked_allocation
from ..contact.sharing import inputs_on_the_ground
from ..core.arrays import Array, apply, chunks, norm
from ..core.choices import Allocation
from ..core.errors import listed
from ..core.notices import warn
from ..core.parallel import progress
from ..plant.plant import Plant
from .motion import Motion
from .provenance import Recovery

_BLOCK = 2048

# Of the largest load. A smaller residual is rounding.
_ROUNDING = 1e-6
# Of the peak ground force. Ordinary inverse kinematics leaves a tenth, and a wrong plate or mass
# leaves far more.
_LARGE_RESIDUAL = 0.25
# m. The same for the moment, over the peak force. That is over half a foot's length.
_LARGE_LEVER = 0.15
# s; a wrong plate or mass lasts longer than this, and the noise at a record's ends does not
_LASTING = 0.05


def with_recovered_inputs(
    motion: Motion,
    unknown: Collection[str],
    allocation: Allocation | None,
    kept_excitations: Collection[str],
) -> Motion:
    """Solve for the `unknown` inputs, keep the others, and record what was done.

    For a muscle with a lag it is the activation that is unknown. Its excitation follows from that,
    unless it is among `kept_excitations`.
    """
    plant = motion.plant
    step = plant.tree.step
    states = motion.states_for_inverse_dynamics()
    is_unknown = np.isin(plant.inputs, list(unknown))
    u = states.u
    residual = np.empty_like(motion.a)
    peak_load = 0.0
    nullity = 0
    dependent: set[str] = set()
    blocks = list(chunks(len(u), _BLOCK))
    for rows in progress(blocks, "Inverse dynamics", len(blocks)):
        found = inputs_on_the_ground(plant, states[rows], motion.a[rows], allocation, is_unknown)
        u[rows] = found.u
        residual[rows] = found.residual
        loads = np.vstack([found.inertial, found.gravity])
        peak_load = max(peak_load, float(np.abs(loads * step).max()))
        nullity = max(nullity, int(found.nullity.max()))
        dependent.update(found.allocation_dependent)

    activation = u[:, plant.lagged].copy()
    if plant.activations:
        is_kept = np.isin(plant.activations, list(kept_excitations))
        excitation = _excitation(plant, motion.time, activation)
        u[:, plant.lagged] = np.where(is_kept, motion.u[:, plant.lagged], excitation)
    motion = replace(motion, u=u, activation=activation, has_residual=True)
    if plant.friction.names:
        residual = motion.residual  # friction may hold what no input does

    peak_residual = np.abs(residual).max(axis=0)
    is_unmet = peak_residual * step > _ROUNDING * peak_load + 1e-9
    if motion.ground:
        _warn_of_a_large_residual(motion, residual)
    elif is_unmet.any():
        _warn_of_a_residual(plant, peak_residual)

    recovery = Recovery(
        recovered=list(compress(plant.inputs, is_unknown)),
        allocation=checked_allocation(plant, allocation),
        nullity=nullity,
        allocation_dependent=[name for name in plant.inputs if name in dependent],
        peak_residual={plant.coordinates[k]: peak_residual[k] for k in np.flatnonzero(is_unmet)},
    )
    has_residual = bool(is_unmet.any() or (motion.ground and plant.is_supported))
    return replace(motion, has_residual=has_residual).with_provenance(inverse_dynamics=recovery)


def _excitation(plant: Plant, time: Array, activation: Array) -> Array:
    """Invert each muscle's first-order lag, for activations (N, activations)."""
    rate = CubicSpline(time, activation)(time, 1) if len(time) > 1 else 0.0
    return np.asarray(activation + plant.time_constants * rate)


def _warn_of_a_residual(plant: Plant, peak_residual: Array) -> None:
    """Say what is left (nv,) of a motion that has no ground, and whether that is its weight."""
    worst = int(np.argmax(peak_residual * plant.tree.step))
    joint = plant.coordinates[worst]
    size = float(peak_residual[worst])
    weight = plant.robot.mass * norm(plant.gravity)
    left = f"a residual of up to {size:.3g} (N·m or N) is left at '{joint}'"
    if plant.tree.coordinates.is_length[worst] and size > 0.5 * weight > 0:
        message = (
            f"Nothing carries the model's weight, so {left}. If the ground does, its loads are "
            "missing, and the legs' torques and work are only those of legs that hang in the "
            "air. Give --loads, or declare each [[contact]]."
        )
    else:
        message = (
            f"The inputs cannot produce all of the measured motion: {left}. It is the source "
            "'residual', and no torque is invented for it."
        )
    warn("residual", message, joint=joint, residual=size)


def needed_ground_force(motion: Motion) -> Array:
    """Return the net force (N, 3) that the motion needs from outside, m (a_com - g), in newtons."""
    plant = motion.plant
    jacobian, bias = plant.tree.centre_of_mass(motion.q, motion.v)
    return np.asarray(plant.tree.moving_mass * (apply(jacobian, motion.a) + bias - plant.gravity))


def _warn_of_a_large_residual(motion: Motion, residual: Array) -> None:
    """Judge the root's residual (N, nv) against the force that the motion needs.

    On the ground, some residual is always left.
    """
    width = int(np.searchsorted(motion.time, motion.time[0] + _LASTING))
    lasting = np.abs(uniform_filter1d(residual, width, axis=0, mode="constant"))
    is_force = motion.plant.tree.coordinates.is_length
    forces = lasting.max(axis=1, where=is_force, initial=0.0)
    moments = lasting.max(axis=1, where=~is_force, initial=0.0)
    peak = float(norm(needed_ground_force(motion)).max())
    is_large = (forces > _LARGE_RESIDUAL * peak) | (moments > _LARGE_LEVER * peak)
    if not is_large.any():
        return
    start, end = motion.time[is_large][[0, -1]].tolist()
    force = float(forces.max())
    moment = float(moments.max())
    is_misplaced = force <= _LARGE_RESIDUAL * peak
    if not (motion.ground and motion.ground.has_measured_loads):
        suspects = "the model's mass, and when each foot is on the ground"
    elif is_misplaced:
        suspects = (
            f"where the loads act, since that is the moment of a shift by {moment / peak:.2f} m"
        )
    else:
        suspects = "the model's mass, and that the motion and the loads are on one clock"
    warn(
        "large_residual",
        f"The ground's loads do not explain the motion between {start:.3f} and {end:.3f} s: a "
        f"lasting residual force of {force:.0f} N and a moment of {moment:.0f} N·m are left at the "
        f"root, beside a peak ground force of {peak:.0f} N. Check {suspects}.",
        severe=is_misplaced,
        residual=force,
        moment=moment,
        peak=peak,
        start=start,
        end=end,
    )


def warn_of_bounds(motion: Motion) -> None:
    """Name the inputs that pass their bounds by more than rounding."""
    bounds = motion.plant.bounds
    slack = 1e-6 * (1 + np.abs(motion.u))
    outside = ((motion.u < bounds[:, 0] - slack) | (motion.u > bounds[:, 1] + slack)).any(axis=0)
    if outside.any():
        names = list(compress(motion.plant.inputs, outside))
        warn(
            "beyond_bounds",
            f"Inputs exceed their declared bounds: {listed(names)}. The DCR and the attainable "
            "set use the declared bounds.",
            inputs=names,
        )
