"""Forces and moments by source: loop reactions, and the wrench that a joint carries.

Arrays are (N, sources, 6): force, then moment, in world axes.
"""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Array, apply, cross, skew
from ..core.errors import unknown_name
from ..description.robot import Link
from ..plant.constraints.ground import Contact, HeldRows
from ..plant.frames import FrameMotion, Kinematics
from ..plant.loads.load import reacting_wrench
from ..plant.model_builder import BASE_JOINT
from ..plant.plant import Plant
from .states import States


def moved_wrench(wrench: Array, offset: Array) -> Array:
    """The same wrench about a point that lies `offset` (N, 3) behind its present one."""
    moved = wrench.copy()
    moved[..., 3:] += wrench[..., :3] @ skew(offset).mT
    return moved


def loop_reaction(plant: Plant, name: str, state: Kinematics, multipliers: Array) -> Array:
    """Return the wrench on a loop's first frame, about its origin, from scaled λ (N, S, m)."""
    constraints = plant.constraints
    span = constraints.spans[name]
    unscaled = multipliers[:, :, span] * constraints.scale[span]
    return np.asarray(unscaled @ constraints.loops[name].directions(state))


def held_rows(plant: Plant, states: States) -> HeldRows:
    """Return the ground's rows at states that have a ground."""
    assert states.ground is not None
    state = plant.tree.kinematics(states.q, states.v, states.ground.frames)
    return HeldRows.of(states.ground, state, plant.tree.length)


def ground_reactions(plant: Plant, held: HeldRows, u: Array, multipliers: Array) -> Array:
    """Return the ground's wrenches (N, sources, contacts, 6) about the held points.

    They are the rows' reactions, and what is left of any measured load.
    """
    reactions = held.reactions(multipliers)
    levers = held.levers
    for k, contact in enumerate(held.ground.contacts):
        if contact.load_group:
            columns = np.array(plant.input_indices(contact.load_group))
            left = moved_wrench(u[:, columns, None] * np.eye(6), -levers[:, k])
            reactions[:, len(plant.drift_sources) + columns, k] += left
    return reactions


def centre_of_pressure(wrench: Array, about: Array, contact: Contact) -> Array:
    """Find where (N, 3) on the contact's plane a wrench (N, 6) has no tipping moment.

    The wrench is about the points `about` (N, 3). The result is NaN where nothing presses.
    """
    height = about @ contact.normal - contact.level
    below = about - height[:, None] * contact.normal
    moment = moved_wrench(wrench[:, None], about - below)[:, 0, 3:]
    pressing = wrench[:, :3] @ contact.normal
    pressing[pressing <= 1e-9] = np.nan
    return np.asarray(below + cross(contact.normal, moment) / pressing[:, None])


def child_link(plant: Plant, joint: str) -> str:
    robot = plant.tree.robot
    if joint == BASE_JOINT and plant.spec.floating_base:
        return robot.root
    if joint not in robot.joints:
        raise unknown_name("joint", joint, plant.robot.joints)
    return robot.joints[joint].child


def _links_beyond(plant: Plant, joint: str) -> list[Link]:
    robot = plant.tree.robot
    first = child_link(plant, joint)
    return [robot.links[name] for name in robot.beyond(first)]


def needed_wrench(
    plant: Plant, states: States, accelerations: Array, joint: str, about: str
) -> Array:
    """Return the rate of momentum, less the weight, of everything beyond a joint.

    The joint and every other load there must supply that between them.
    """
    massive = [link for link in _links_beyond(plant, joint) if link.mass or link.inertia.any()]
    frames = dict.fromkeys([about, *(link.name for link in massive)])
    state = plant.tree.kinematics(states.q, states.v, tuple(frames))
    wrench = np.zeros((*accelerations.shape[:2], 6))
    for link in massive:
        frame = state.frames[link.name]
        offset = frame.position + frame.rotation @ link.com - state.frames[about].position
        wrench += moved_wrench(_body_balance(plant, link, frame, accelerations), offset)
    return wrench


def joint_wrench(
    plant: Plant, states: States, accelerations: Array, multipliers: Array, joint: str
) -> Array:
    """Return what a joint applies about its child's origin: the need less the other loads."""
    tree = plant.tree
    about = child_link(plant, joint)
    grounded = states.ground.frames if states.ground else ()
    frames = dict.fromkeys([about, *plant.loaded_frames, *grounded])
    state = tree.kinematics(states.q, states.v, tuple(frames))
    point = state.frames[about].position
    wrench = needed_wrench(plant, states, accelerations, joint, about)
    inside = {tree.frame_id(link.name) for link in _links_beyond(plant, joint)}
    for name, column, applied in _applied_wrenches(plant, states, state, multipliers):
        if tree.frame_id(name) in inside:
            wrench[:, column] -= moved_wrench(applied, state.frames[name].position - point)
    return wrench


def _body_balance(plant: Plant, link: Link, frame: FrameMotion, accelerations: Array) -> Array:
    """The link's rate of momentum less its weight, about its centre of mass."""
    lever = frame.rotation @ link.com
    spin = frame.velocity[:, 3:]
    inertia = frame.rotation @ link.inertia @ frame.rotation.mT
    velocity = plant.source_index["velocity"]
    motion = accelerations @ frame.jacobian.mT
    motion[:, velocity] += frame.bias
    linear, angular = np.split(motion, 2, axis=-1)
    force = link.mass * (linear + angular @ skew(lever))
    balance = np.concatenate([force, angular @ inertia], axis=-1)
    balance[:, velocity, :3] += link.mass * cross(spin, cross(spin, lever))
    balance[:, velocity, 3:] += cross(spin, apply(inertia, spin))
    balance[:, plant.source_index["gravity"], :3] -= link.mass * plant.gravity
    return balance


def reactions_on_frames(
    plant: Plant, states: States, state: Kinematics, multipliers: Array
) -> Iterator[tuple[str, Array]]:
    """What the ground's rows apply to each contact's frame, about its origin."""
    if states.ground is not None:
        held = HeldRows.of(states.ground, state, plant.tree.length)
        reactions = held.reactions(multipliers)
        levers = held.levers
        for k, frame in enumerate(states.ground.frames):
            yield frame, moved_wrench(reactions[:, :, k], levers[:, k])


def _applied_wrenches(
    plant: Plant, states: States, state: Kinematics, multipliers: Array
) -> Iterator[tuple[str, slice, Array]]:
    """Each wrench that lands on a frame, with the sources that it belongs to."""
    for name, loop in plant.constraints.loops.items():
        first, second = loop.frames
        reaction = loop_reaction(plant, name, state, multipliers)
        offset = state.frames[first].position - state.frames[second].position
        yield first, slice(None), reaction
        yield second, slice(None), reacting_wrench(reaction, offset[:, None])
    for frame, reaction in reactions_on_frames(plant, states, state, multipliers):
        yield frame, slice(None), reaction
    for load in plant.element_loads(state):
        source = load.source
        size = np.ones(len(states))
        if source in plant.activations:
            size = states.activation[:, plant.activations.index(source)]
            source = "activation"
        elif source in plant.inputs:
            size = states.u[:, plant.inputs.index(source)]
        column = plant.source_index[source]
        for frame, wrench in load.wrenches:
            yield frame, slice(column, column + 1), (size[:, None] * wrench)[:, None]
