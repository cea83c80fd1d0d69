"""The power that each joint, loop and load gives to or takes from the segments, at N states.

Wrenches and twists are about the world's origin here, so that they add and multiply without being
moved.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...affine.decomposition import decompose_states
from ...affine.solve import Response
from ...affine.wrenches import loop_reaction, moved_wrench, reactions_on_frames
from ...core.arrays import Array, apply, cross, dot
from ...motion.motion import Change, Motion
from ...plant.frames import FrameMotion
from ...plant.loads.load import force_wrench, reacting_wrench
from ...plant.plant import Plant
from .segments import GROUND_SEGMENT, Linkage, Segments

#: In a simulation, the sources of what sliding and collisions take.
SLIDING_FRICTION = "sliding"
IMPACT = "impact"


def loss_name(plant: Plant, loss: str) -> str:
    """Name the source of a loss, so that it differs from the plant's inputs and groups."""
    while loss in plant.inputs or loss in plant.groups:
        loss += "_loss"
    return loss


@dataclass(frozen=True, eq=False)
class Exchange:
    """One joint, loop or load. Its powers (N,) into segments add up to those of its own sources."""

    into: Mapping[int, Array]
    sources: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Powers:
    """The energies and the exchanges at N states."""

    energies: Array  # (N, segments): J
    exchanges: list[Exchange]
    #: (N, linkages, 2, 2): W into the child and into the parent, each by force and by moment about
    #: the joint's centre.
    sides: Array


def passed_on(into_child: Array, into_parent: Array) -> Array:
    """Return the power that passes towards the child.

    Where one side loses and the other gains, the lesser amount is a transfer.
    """
    lesser = np.minimum(abs(into_child), abs(into_parent))
    return np.asarray(np.sign(into_child) * lesser * (into_child * into_parent < 0))


class _Balance:
    """Gathers the wrench that each body still needs, as the loads that supply it are found."""

    def __init__(self, motion: Motion, segments: Segments, is_impact: bool = False) -> None:
        # An impact is too brief for weight and the velocity terms to count, so they get a factor 0.
        self._lasting = float(not is_impact)
        self._motion = motion
        self._plant = motion.plant
        self._segments = segments
        frames = [segments.links[body] for body in segments.bodies]
        frames += motion.plant.loaded_frames
        if motion.ground:
            frames += motion.ground.frames
        self.state = motion.plant.tree.kinematics(motion.q, motion.v, tuple(dict.fromkeys(frames)))
        count = len(motion.time)
        self._energies = np.zeros((count, len(segments.names)))
        self._twists = {0: np.zeros((count, 6))}
        self._needed = {0: np.zeros((count, 6))}
        weights: dict[int, Array] = {}
        for body in segments.bodies:
            energy, weight_power = self._add_body(body)
            segment = segments.of_body[body]
            if segment != GROUND_SEGMENT:
                self._energies[:, segment] += energy
                weights[segment] = weights.get(segment, 0.0) + weight_power
        self._exchanges = [
            Exchange({segment: power}, {"gravity": power}) for segment, power in weights.items()
        ]

    def _frame(self, body: int) -> FrameMotion:
        return self.state.frames[self._segments.links[body]]

    def _add_body(self, body: int) -> tuple[Array, Array]:
        """Note a body's twist and needed wrench. Return its energy and the power of its weight."""
        frame = self._frame(body)
        inertia = self._plant.tree.model.inertias[body]
        gravity = self._lasting * self._plant.gravity
        lever = frame.rotation @ inertia.lever
        world_inertia = frame.rotation @ inertia.inertia @ frame.rotation.mT
        origin_velocity, spin = np.hsplit(frame.velocity, 2)
        acceleration = apply(frame.jacobian, self._motion.a) + self._lasting * frame.bias
        linear, angular = np.hsplit(acceleration, 2)
        lasting_spin = self._lasting * spin
        orbit = cross(spin, lever)
        momentum = apply(world_inertia, spin)

        centre_acceleration = linear + cross(angular, lever) + cross(lasting_spin, orbit)
        force = inertia.mass * (centre_acceleration - gravity)
        moment = apply(world_inertia, angular) + cross(lasting_spin, momentum)
        self._needed[body] = np.hstack([force, moment + cross(frame.position + lever, force)])
        self._twists[body] = np.hstack([origin_velocity - cross(spin, frame.position), spin])

        velocity = origin_velocity + orbit
        energy = (inertia.mass * dot(velocity, velocity) + dot(spin, momentum)) / 2
        return energy, inertia.mass * velocity @ gravity

    def add(self, wrenches: Iterable[tuple[str, Array]], source: str | None = None) -> None:
        """Add one exchange, from wrenches (N, 6) on frames, each about its own frame's origin.

        A loop has no source, since it does no work.
        """
        into: dict[int, Array] = {}
        for frame, wrench in wrenches:
            body = self._plant.tree.carrier(frame)
            about_origin = moved_wrench(wrench[:, None], self.state.frames[frame].position)[:, 0]
            self._needed[body] -= about_origin
            segment = self._segments.of_body[body]
            into[segment] = into.get(segment, 0.0) + dot(about_origin, self._twists[body])
        sources = {source: np.sum(list(into.values()), axis=0)} if source else {}
        self._exchanges.append(Exchange(into, sources))

    def add_loops(self, multipliers: Array) -> None:
        """Add each loop's pair of reactions, from the total λ (N, 1, m)."""
        for name, loop in self._plant.constraints.loops.items():
            first, second = (self.state.frames[frame].position for frame in loop.frames)
            reaction = loop_reaction(self._plant, name, self.state, multipliers)[:, 0]
            opposite = reacting_wrench(reaction, first - second)
            self.add(zip(loop.frames, (reaction, opposite), strict=True))

    def closed(self, joint_loads: Mapping[str, Array]) -> Powers:
        """Add the joints, once every load on a frame has been added.

        `joint_loads` are (N, nv), by source.
        """
        tree = self._plant.tree
        v = self._motion.v
        rates = tree.map.at(self._motion.q).velocity(v)
        self._energies[:, -1] = rates**2 @ tree.model.armature / 2  # the rotors'
        if tree.coupled_inertia is not None:
            self._energies[:, -1] += dot(v @ tree.coupled_inertia, v) / 2
        powers = {source: load * v for source, load in joint_loads.items()}
        # From the tips inwards, each joint supplies what its child still needs.
        sides = [self._add_joint(linkage, powers) for linkage in reversed(self._segments.linkages)]
        return Powers(self._energies, self._exchanges, np.stack(sides[::-1], axis=1))

    def _add_joint(self, linkage: Linkage, joint_powers: Mapping[str, Array]) -> Array:
        """Add one joint's exchange, and return its part (N, 2, 2) of `Powers.sides`."""
        child = linkage.child_body
        parent = linkage.parent_body
        wrench = self._needed[child]
        self._needed[parent] += wrench
        twists = np.array([self._twists[child], -self._twists[parent]])
        whole = dot(twists, wrench)

        own = {name: power[:, linkage.columns].sum(axis=1) for name, power in joint_powers.items()}
        # The last segment, the transmission, takes what the joint's sources give and no body gets.
        into = {len(self._segments.names) - 1: sum(own.values()) - whole.sum(axis=0)}
        for body, power in zip((child, parent), whole, strict=True):
            segment = self._segments.of_body[body]
            into[segment] = into.get(segment, 0.0) + power
        working = {name: power for name, power in own.items() if power.any()}
        self._exchanges.append(Exchange(into, working))

        moment = wrench[:, 3:] - cross(self._frame(child).position, wrench[:, :3])
        by_moment = dot(twists[..., 3:], moment)
        return np.stack([whole - by_moment, by_moment], axis=-1).swapaxes(0, 1)


def powers_of(motion: Motion, segments: Segments) -> Powers:
    """Find the powers at the samples of a motion without jumps."""
    plant = motion.plant
    states = motion.states().with_activation_as_input(plant)
    solution = decompose_states(plant, motion.states(), contacts=False)
    balance = _Balance(motion, segments)
    multipliers = solution.multipliers.sum(axis=1, keepdims=True)
    balance.add_loops(multipliers)
    ground_source = "support" if plant.is_supported else loss_name(plant, SLIDING_FRICTION)
    for frame, reaction in reactions_on_frames(plant, states, balance.state, multipliers):
        balance.add([(frame, reaction[:, 0])], ground_source)

    # The loads through the joints, each (N, nv), by source.
    joint_loads: dict[str, Array] = defaultdict(lambda: np.zeros_like(motion.v))
    family_of: dict[str, str] = {}
    for family in plant.input_families():
        family_of |= dict.fromkeys(plant.groups.get(family, [family]), family)
    unit_loads = plant.joint_input_loads(motion.q)
    for k, name in enumerate(plant.inputs):
        joint_loads[family_of[name]] += states.u[:, k, None] * unit_loads[:, k]
    for load in plant.element_loads(balance.state):
        size = states.u[:, [plant.inputs.index(load.source)]] if load.source in family_of else 1.0
        source = family_of.get(load.source, load.source)
        if load.joint is not None:
            joint_loads[source] += size * load.joint
        if load.wrenches:
            balance.add([(frame, size * wrench) for frame, wrench in load.wrenches], source)

    if states.holding:
        rows = plant.friction.rows_at(motion.q)
        joint_loads["friction"] += apply(rows.mT, states.holding.extra)
    if states.residual is not None:
        joint_loads["residual"] = states.residual
    if plant.prescribed:
        joint_loads["prescribed"][:, plant.tree.prescribed] = solution.driving_forces().total
    return balance.closed(joint_loads)


def powers_of_impact(change: Change, segments: Segments, progress: Array) -> Powers:
    """Spread an impact evenly over one second, and find the powers at the times `progress` (N,)."""
    before = change.before
    plant = before.plant
    repeats = (len(progress), 1)
    jump = np.tile(change.jump.transfer @ before.v[0] - before.v[0], repeats)
    standing = before.part(np.zeros_like(progress, dtype=int))
    motion = replace(standing, time=progress, v=before.v + progress[:, None] * jump, a=jump)
    balance = _Balance(motion, segments, is_impact=True)
    load = np.zeros_like(jump)
    for contact, impulse in zip(plant.contacts, change.jump.impulses, strict=True):
        wrench = np.tile(force_wrench(impulse), repeats)
        balance.add([(contact.frame, wrench)], loss_name(plant, IMPACT))
        load += apply(balance.state.frames[contact.frame].jacobian.mT, wrench)
    terms = plant.terms(motion.q, motion.v)
    _, multipliers = Response(plant, terms).solve(load[:, None])
    balance.add_loops(multipliers)
    if terms.rows is not None:
        load += (multipliers @ terms.rows.jacobian)[:, 0]
    missing = apply(plant.tree.mass_matrices(motion.q), jump) - load
    return balance.closed({"prescribed": missing * (plant.tree.free_step == 0)})
