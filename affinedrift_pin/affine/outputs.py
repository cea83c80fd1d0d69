"""Outputs that are linear in the solve, by source: a point's motion, power and driving forces.

`accelerations` is (N, sources, nv), and `multipliers` is the scaled λ (N, sources, m).
"""

import numpy as np

from ..core.arrays import Array, apply, dot, norm, unit
from ..plant.plant import Plant
from . import wrenches
from .solve import source_rows
from .states import States


def heading(velocity: Array, acceleration: Array) -> Array:
    """(N, 3): the direction of travel or, at rest, the one in which a point is about to move."""
    return unit(np.where(norm(velocity)[:, None] > 1e-12, velocity, acceleration))


def point_motion(
    plant: Plant, states: States, accelerations: Array, frame: str | None
) -> tuple[Array, Array]:
    """The velocity (N, k) of a frame or of the centre of mass, and its acceleration (N, sources,
    k).
    """
    if frame is None:
        jacobian, bias = plant.tree.centre_of_mass(states.q, states.v)
    else:
        motion = plant.tree.frame_motion(states.q, states.v, frame)
        jacobian = motion.jacobian
        bias = motion.bias
    parts = accelerations @ jacobian.mT
    parts[:, plant.source_index["velocity"]] += bias
    return apply(jacobian, states.v), parts


def source_powers(plant: Plant, states: States, accelerations: Array, multipliers: Array) -> Array:
    """(N, sources): W."""
    terms = states.terms(plant)
    loads, _ = source_rows(plant, terms, states.u, states.prescribed)
    power = apply(loads, states.v)
    power[:, plant.source_index["velocity"]] = 0.0
    if terms.held is not None:
        reactions = multipliers[:, :, plant.constraints.count :]
        of_ground = apply(reactions, apply(terms.held.loads, states.v))
        # What moves a foot as measured does that work. Otherwise it is friction, of which each
        # source has its part.
        if "support" in plant.drift_sources:
            power[:, plant.source_index["support"]] = of_ground.sum(axis=1)
        else:
            power += of_ground
    if plant.prescribed:
        driving = prescribed_forces(plant, states, accelerations, multipliers).sum(axis=1)
        power[:, plant.source_index["prescribed"]] = dot(
            driving, states.v[:, plant.tree.prescribed]
        )
    return power


def prescribed_forces(
    plant: Plant, states: States, accelerations: Array, multipliers: Array
) -> Array:
    """(N, sources, prescribed): what is left over in the prescribed joints' rows of the equation of
    motion.
    """
    terms = states.terms(plant)
    loads, _ = source_rows(plant, terms, states.u, 0 * states.prescribed)
    of_loops, of_ground = np.split(multipliers, [plant.constraints.count], axis=2)
    if terms.rows is not None:
        loads += of_loops @ terms.rows.jacobian
    if terms.held is not None:
        loads += of_ground @ terms.held.loads
    left_over: Array = accelerations @ plant.tree.mass_matrices(states.q) - loads
    return left_over[:, :, plant.constraints.prescribed]


def point_accelerations(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, frame: str | None
) -> Array:
    """(N, sources, 6) at a frame, or (N, sources, 3) at the centre of mass."""
    return point_motion(plant, states, accelerations, frame)[1]


def speed_rates(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, frame: str | None
) -> Array:
    """(N, sources): m/s² along the direction of travel of a frame, or of the centre of mass."""
    velocity, parts = point_motion(plant, states, accelerations, frame)
    linear = parts[..., :3]
    return apply(linear, heading(velocity[:, :3], linear.sum(axis=1)))


def loop_wrench(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, loop: str
) -> Array:
    """(N, sources, 6): on the loop's first frame, about its origin."""
    state = plant.tree.kinematics(states.q, states.v, plant.constraints.frames)
    return wrenches.loop_reaction(plant, loop, state, multipliers)


def joint_powers(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, joint: str
) -> Array:
    """(N, sources, 2): W into the joint's child link, by force and by moment."""
    child = wrenches.child_link(plant, joint)
    velocity = plant.tree.frame_motion(states.q, states.v, child).velocity
    wrench = wrenches.joint_wrench(plant, states, accelerations, multipliers, joint)
    return dot(wrench.reshape(*wrench.shape[:2], 2, 3), velocity.reshape(-1, 1, 2, 3))
