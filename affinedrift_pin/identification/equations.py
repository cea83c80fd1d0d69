"""A log's torque error as a linear function of changes to the parameters.

    error = P (M a + h - B u) + P Y Δθ

Δθ has ten inertial parameters for each of Pinocchio's bodies, and then the `JOINT_TERMS` of each
joint. P removes what the loops, the prescribed joints and the inputs that were not measured can
take up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pinocchio as pin

from ..affine.inputs.allocation import free_motion_projector
from ..core.arrays import Array, apply, chunks
from ..motion.motion import Motion
from ..plant.plant import Plant

JOINT_TERMS = ("armature", "damping", "friction", "offset")
_MOST_SAMPLES = 4000  # of one log; beyond that, neighbours add time but hardly any information


@dataclass(frozen=True, eq=False)
class Equations:
    """At N samples, in each coordinate's own unit (N·m or N)."""

    error: Array  # (N, nv)
    regressor: Array  # (N, nv, parameters)
    #: (N, nv): the measured inputs' load.
    measured: Array
    #: The log that each sample is from, and its time (s).
    log: Array
    time: Array

    @classmethod
    def joined(cls, parts: Sequence["Equations"]) -> "Equations":
        return cls(
            *(np.concatenate([getattr(part, item.name) for part in parts]) for item in fields(cls))
        )


def fitted_joints(plant: Plant) -> list[str]:
    """The joints whose friction, rotor and offset can be told: those with one free coordinate of
    their own.
    """
    free = {
        name for name, step in zip(plant.coordinates, plant.tree.free_step, strict=True) if step
    }
    return [
        joint.name
        for joint in plant.tree.built.joints
        if joint.name in free and joint.name in plant.robot.joints
    ]


def measured_inputs(motion: Motion) -> Array:
    """(nu,). A simulated motion's are all known."""
    recovery = motion.provenance.inverse_dynamics
    return ~np.isin(motion.plant.inputs, recovery.recovered if recovery else [])


def trusted_rows(motion: Motion) -> Array:
    """Away from the ends, where a smoother's accelerations are uncertain, and no more than are
    worth the time.
    """
    cutoffs = motion.provenance.filter.cutoffs if motion.provenance.filter else ()
    margin = min(1 / min(cutoffs), 0.1 * float(np.ptp(motion.time))) if cutoffs else 0.0
    rows = np.flatnonzero(
        (motion.time >= motion.time[0] + margin) & (motion.time <= motion.time[-1] - margin)
    )
    return rows[:: -(-len(rows) // _MOST_SAMPLES)]


def equations_of(motion: Motion, rows: Array, log: int) -> Equations:
    known = measured_inputs(motion)
    return Equations.joined(
        [_equations(motion.part(rows[part]), known, log) for part in chunks(len(rows), 256)]
    )


def _equations(motion: Motion, known: Array, log: int) -> Equations:
    plant = motion.plant
    states = motion.states_for_inverse_dynamics()
    step = motion.plant.tree.step
    terms = plant.terms(states.q, states.v)
    projector = free_motion_projector(plant, terms)
    if not known.all():
        effects = projector @ (terms.unit_loads[:, ~known] * step).mT
        projector = projector - effects @ np.linalg.pinv(effects, rcond=1e-9)
    projector = projector * step / step[:, None]
    load = apply(terms.unit_loads.mT, states.u * known)
    needed = apply(plant.tree.mass_matrices(states.q), motion.a) - terms.drift_loads.sum(axis=1)
    regressor = projector @ regressor_at(plant, states.q, states.v, motion.a)
    return Equations(
        apply(projector, needed - load),
        regressor,
        apply(projector, load),
        np.full(len(load), log),
        motion.time,
    )


def regressor_at(plant: Plant, q: Array, v: Array, a: Array) -> Array:
    """(N, nv, parameters): the load that one unit of each parameter needs."""
    tree = plant.tree
    mapped = plant.tree.map.at(q)
    speeds = mapped.velocity(v)
    accelerations = mapped.velocity(a) + tree.map.bias(q, v)
    states = zip(tree.map.posture(q), speeds, accelerations, strict=True)
    inertial = [
        pin.computeJointTorqueRegressor(tree.model, tree.data, *x).reshape(tree.model.nv, -1).copy()
        for x in states
    ]
    columns = [tree.model_column(name) for name in fitted_joints(plant)]
    of_joints = (
        accelerations,
        speeds,
        np.tanh(speeds / plant.spec.friction_velocity),
        np.ones_like(speeds),
    )
    own = np.eye(tree.model.nv)[:, columns]
    whole = np.concatenate(
        [np.array(inertial), *(own * values[:, None, columns] for values in of_joints)], axis=2
    )
    return mapped.reduced(whole.mT).mT
