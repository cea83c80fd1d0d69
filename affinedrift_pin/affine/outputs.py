"""Outputs that are linear in the solve, by source: a point's motion, power and driving forces.

`accelerations` is (N, sources, nv), and `multipliers` is the scaled λ (N, sources, m).
"""

import numpy as np

from ..core.arrays import Array, apply, dot, norm, unit
from ..plant.plant import Plant
from . import wrenches
from .solve import source_rows
from .states import States

# m/s. Below this a point is at rest, and the direction of its velocity is only rounding.
_AT_REST = 1e-12


def heading(velocity: Array, acceleration: Array) -> Array:
    """Return the direction (N, 3) in which a point travels or, at rest, is about to."""
    is_moving = norm(velocity)[:, None] > _AT_REST
    return unit(np.where(is_moving, velocity, acceleration))


def point_motion(
    plant: Plant, states: States, accelerations: Array, frame: str | None
) -> tuple[Array, Array]:
    """Return a point's velocity (N, k) and its acceleration by source (N, sources, k).

    The point is a frame's origin, for which k is 6, or else the centre of mass, for which it is 3.
    """
    if frame is None:
        jacobian, bias = plant.tree.centre_of_mass(states.q, states.v)
    else:
        motion = plant.tree.frame_motion(states.q, states.v, frame)
        jacobian = motion.jacobian
        bias = motion.bias
    return apply(jacobian, states.v), point_parts(plant, accelerations, jacobian, bias)


def point_parts(plant: Plant, accelerations: Array, jacobian: Array, bias: Array) -> Array:
    """Return J a + J_dot v by source (N, sources, k), from J (N, k, nv) and J_dot v (N, k)."""
    parts: Array = accelerations @ jacobian.mT
    parts[:, plant.source_index["velocity"]] += bias
    return parts


def along_the_path(velocity: Array, parts: Array) -> Array:
    """Return a point's rate of speed (N, sources), from its velocity and `point_parts`."""
    linear = parts[..., :3]
    return apply(linear, heading(velocity[:, :3], linear.sum(axis=1)))


def source_powers(plant: Plant, states: States, accelerations: Array, multipliers: Array) -> Array:
    """Return the power (W) that each source puts into the plant, as (N, sources)."""
    column_of = plant.source_index
    terms = states.terms(plant)
    loads, _ = source_rows(plant, terms, states.u, states.prescribed)
    power = apply(loads, states.v)
    power[:, column_of["velocity"]] = 0.0  # those terms are inertial, and no load that does work
    if terms.held is not None:
        reactions = multipliers[:, :, plant.constraints.count :]
        power_per_newton = apply(terms.held.loads, states.v)
        of_ground = apply(reactions, power_per_newton)
        # What moves a foot as measured does that work. Otherwise it is friction, of which each
        # source has its part.
        if "support" in plant.drift_sources:
            power[:, column_of["support"]] = of_ground.sum(axis=1)
        else:
            power += of_ground
    if plant.prescribed:
        driving = prescribed_forces(plant, states, accelerations, multipliers).sum(axis=1)
        speeds = states.v[:, plant.tree.prescribed]
        power[:, column_of["prescribed"]] = dot(driving, speeds)
    return power


def prescribed_forces(
    plant: Plant, states: States, accelerations: Array, multipliers: Array
) -> Array:
    """Return the loads (N, sources, prescribed) that drive the prescribed joints.

    They are what is left over in those joints' rows of the equation of motion.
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
    """Return a frame's acceleration (N, sources, 6), or the centre of mass's (N, sources, 3)."""
    return point_motion(plant, states, accelerations, frame)[1]


def speed_rates(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, frame: str | None
) -> Array:
    """Return the rate of speed (m/s²) of a frame or of the centre of mass, as (N, sources)."""
    return along_the_path(*point_motion(plant, states, accelerations, frame))


def loop_wrench(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, loop: str
) -> Array:
    """Return the wrench (N, sources, 6) on a loop's first frame, about that frame's origin."""
    state = plant.tree.kinematics(states.q, states.v, plant.constraints.frames)
    return wrenches.loop_reaction(plant, loop, state, multipliers)


def joint_powers(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, joint: str
) -> Array:
    """Return the power (W) into a joint's child link by force and by moment: (N, sources, 2)."""
    child = wrenches.child_link(plant, joint)
    velocity = plant.tree.frame_motion(states.q, states.v, child).velocity
    wrench = wrenches.joint_wrench(plant, states, accelerations, multipliers, joint)
    force_and_moment = wrench.reshape(*wrench.shape[:2], 2, 3)
    linear_and_angular = velocity.reshape(-1, 1, 2, 3)
    return dot(force_and_moment, linear_and_angular)
