"""A log's torque error as a linear function of changes to the parameters.

    error = P (M a + h - B u) + P Y Δθ

Δθ has ten inertial parameters for each of Pinocchio's bodies, and then each of the `JOINT_TERMS`
for every joint or motor that has it. P removes what the loops, the ground, the prescribed joints
and the inputs that were not measured can take up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ..affine.inputs.inverse import unexplained_part
from ..core.arrays import Array, apply, chunks
from ..motion.motion import Motion
from ..plant.plant import Plant

JOINT_TERMS = ("armature", "damping", "friction", "offset")
_PER_BODY = 10  # its mass, three first moments and six inertias
_MOST_SAMPLES = 4000  # of one log; beyond that, neighbours add time but hardly any information
_MOST_TRIMMED = 0.1  # of a log's duration, at each end
_CHUNK = 256  # samples whose equations are built at once
# A regressor's entry under this is rounding.
_ROUNDING = 1e-9


class Excerpt(NamedTuple):
    """A log, and the numbers of the samples to use."""

    log: Motion
    rows: Array


@dataclass(frozen=True, eq=False)
class Equations:
    """The torque error at N samples, in each coordinate's own unit (N·m or N)."""

    #: (N, nv): with the plant as it is.
    error: Array
    #: (N, nv, parameters): P Y.
    regressor: Array
    #: (N, nv): the measured inputs' load.
    measured: Array
    #: (N,): the log that each sample is from, and its time (s).
    log: Array
    time: Array

    @property
    def is_informed(self) -> Array:
        """For each coordinate (nv,), whether any parameter changes its error."""
        return np.asarray(np.abs(self.regressor).max(axis=(0, 2)) > _ROUNDING)


def rms(values: Array) -> Array:
    """Return the root mean square over the samples, which are the first axis."""
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))


class Shaft(NamedTuple):
    """A joint or a motor. Its terms are fitted as they act at the joint that it turns most."""

    name: str
    #: (model nv,): its rate per unit of the tree's, over `gear`.
    row: Array
    gear: float
    is_motor: bool


def fitted_shafts(plant: Plant, term: str) -> list[Shaft]:
    """List the joints and motors for which one of the `JOINT_TERMS` is fitted.

    A joint that motors drive has its rotors in them, and its friction too if one drives it alone.
    """
    tree = plant.tree
    steps = dict(zip(plant.coordinates, tree.free_step, strict=True))
    free = [name for name in plant.robot.joints if steps.get(name)]
    joints = [
        Shaft(joint.name, tree.weighted_sum({joint.name: 1.0})[0], 1.0, False)
        for joint in tree.built.joints
        if joint.name in free
    ]
    if term == "offset":
        return joints
    motors = [Shaft(motor.name, motor.row / motor.gear, motor.gear, True) for motor in tree.motors]
    covering = [motor for motor in motors if term == "armature" or np.count_nonzero(motor.row) == 1]
    return [joint for joint in joints if not any(joint.row @ x.row for x in covering)] + motors


def body_columns(body: int) -> Array:
    """Return where the parameters of one of Pinocchio's bodies stand in Δθ. Body 0 has none."""
    return _PER_BODY * (body - 1) + np.arange(_PER_BODY)


def joint_columns(plant: Plant, *terms: str) -> Array:
    """Return where some of the `JOINT_TERMS` stand in Δθ, for all their joints and motors."""
    start = _PER_BODY * (plant.tree.model.njoints - 1)
    columns = {}
    for term in JOINT_TERMS:
        count = len(fitted_shafts(plant, term))
        columns[term] = start + np.arange(count)
        start += count
    return np.concatenate([columns[term] for term in terms])


def trusted_excerpt(log: Motion) -> Excerpt:
    """Choose samples away from the ends, where a smoother's accelerations are uncertain.

    A long log is thinned to as many as are worth the time.
    """
    time = log.time
    smoothing = log.provenance.filter
    margin = 0.0
    if smoothing and smoothing.cutoffs:
        longest_period = 1 / min(smoothing.cutoffs)
        margin = min(longest_period, _MOST_TRIMMED * float(np.ptp(time)))
    rows = np.flatnonzero((time >= time[0] + margin) & (time <= time[-1] - margin))
    stride = math.ceil(len(rows) / _MOST_SAMPLES)
    return Excerpt(log, rows[::stride])


def equations_of(plant: Plant, excerpts: Sequence[Excerpt]) -> Equations:
    """Return this plant's equations at the chosen samples of some logs, end to end."""
    parts = []
    for number, (log, rows) in enumerate(excerpts):
        motion = replace(log, plant=plant)
        is_measured = motion.is_measured
        for chunk in chunks(len(rows), _CHUNK):
            parts.append(_chunk_equations(motion.part(rows[chunk]), is_measured, number))
    return Equations(
        error=np.concatenate([part.error for part in parts]),
        regressor=np.concatenate([part.regressor for part in parts]),
        measured=np.concatenate([part.measured for part in parts]),
        log=np.concatenate([part.log for part in parts]),
        time=np.concatenate([part.time for part in parts]),
    )


def _chunk_equations(motion: Motion, is_measured: Array, log_number: int) -> Equations:
    """Return the equations at every sample of a short motion."""
    plant = motion.plant
    states = motion.states_for_inverse_dynamics()
    terms = plant.terms(states.q, states.v, None, states.ground)
    projector = unexplained_part(plant, terms, ~is_measured)
    measured = apply(terms.unit_loads.mT, states.u * is_measured)
    inertial = apply(plant.tree.mass_matrices(states.q), motion.a)
    needed = inertial - terms.drift_loads.sum(axis=1)
    return Equations(
        error=apply(projector, needed - measured),
        regressor=projector @ regressor_at(plant, states.q, states.v, motion.a),
        measured=apply(projector, measured),
        log=np.full(len(measured), log_number),
        time=motion.time,
    )


def regressor_at(plant: Plant, q: Array, v: Array, a: Array) -> Array:
    """Return Y (N, nv, parameters): the load that one unit of each parameter needs."""
    tree = plant.tree
    model = tree.model
    # The motion in Pinocchio's coordinates, in which every follower has its own.
    mapping = tree.map.at(q)
    postures = tree.map.posture(q)
    velocities = mapping.velocity(v)
    accelerations = mapping.velocity(a) + tree.map.bias(q, v)

    of_bodies = []
    for state in zip(postures, velocities, accelerations, strict=True):
        regressor = pin.computeJointTorqueRegressor(model, tree.data, *state)
        of_bodies.append(regressor.reshape(model.nv, -1).copy())

    of_joints = []
    for term in JOINT_TERMS:
        shafts = fitted_shafts(plant, term)
        rows = np.reshape([shaft.row for shaft in shafts], (len(shafts), model.nv)).T
        rates = velocities @ rows
        unit_loads = {
            "armature": accelerations @ rows,
            "damping": rates,
            "friction": np.tanh(rates / plant.spec.friction_velocity),
            "offset": np.ones_like(rates),
        }
        of_joints.append(rows * unit_loads[term][:, None])
    whole = np.concatenate([np.array(of_bodies), *of_joints], axis=2)
    return mapping.reduced(whole.mT).mT
