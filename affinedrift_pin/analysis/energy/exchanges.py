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
from .segments import GROUND_SEGMENT, Segments

#: In a simulation, the sources of what sliding and collisions take.
SLIDING_FRICTION = "sliding"
IMPACT = "impact"


def loss_name(plant: Plant, loss: str) -> str:
    """What one of those two is called beside this plant's inputs and groups, which may have taken
    its name.
    """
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
    energies: Array  # (N, segments): J
    exchanges: list[Exchange]
    #: (N, linkages, 2, 2): W into the child and into the parent, each by force and by moment about
    #: the joint's centre.
    sides: Array


def passed_on(into_child: Array, into_parent: Array) -> Array:
    """Where one side loses and the other gains, the lesser amount is a transfer.

    It is positive towards the child.
    """
    return np.asarray(
        np.sign(into_child)
        * np.minimum(np.abs(into_child), np.abs(into_parent))
        * (into_child * into_parent < 0)
    )


class _Balance:
    """Gathers the wrench that each body still needs, as the loads that supply it are found."""

    def __init__(self, motion: Motion, segments: Segments, is_impact: bool = False) -> None:
        """An impact is too brief for weight and the velocity terms to count."""
        self._lasting = float(not is_impact)
        self._plant = plant = motion.plant
        self._segments = segments
        links = [segments.links[body] for body in segments.bodies]
        frames = dict.fromkeys(
            [*links, *plant.loaded_frames, *(motion.ground.frames if motion.ground else ())]
        )
        self.state = plant.tree.kinematics(motion.q, motion.v, tuple(frames))
        self.energies = np.zeros((len(motion.time), len(segments.names)))
        self.twists = {0: np.zeros((len(motion.time), 6))}
        self.needed = {0: np.zeros((len(motion.time), 6))}
        weights: dict[int, Array] = defaultdict(lambda: np.zeros(len(motion.time)))
        for body, link in zip(segments.bodies, links, strict=True):
            energy, weight_power = self._add_body(body, self.state.frames[link], motion.a)
            if (segment := segments.of_body[body]) != GROUND_SEGMENT:
                self.energies[:, segment] += energy
                weights[segment] += weight_power
        self.exchanges = [
            Exchange({segment: power}, {"gravity": power}) for segment, power in weights.items()
        ]

    def _add_body(self, body: int, frame: FrameMotion, a: Array) -> tuple[Array, Array]:
        """Returns its kinetic energy, and the power of its weight."""
        inertia = self._plant.tree.model.inertias[body]
        gravity = self._lasting * self._plant.gravity
        lever = frame.rotation @ inertia.lever
        spin = frame.velocity[:, 3:]
        turning = frame.rotation @ inertia.inertia @ frame.rotation.mT
        linear, angular = np.hsplit(apply(frame.jacobian, a) + self._lasting * frame.bias, 2)
        whirling = self._lasting * spin
        velocity = frame.velocity[:, :3] + cross(spin, lever)
        force = inertia.mass * (
            linear + cross(angular, lever) + cross(whirling, cross(spin, lever)) - gravity
        )
        moment = apply(turning, angular) + cross(whirling, apply(turning, spin))
        self.needed[body] = np.hstack([force, moment + cross(frame.position + lever, force)])
        self.twists[body] = np.hstack([frame.velocity[:, :3] - cross(spin, frame.position), spin])
        energy = (inertia.mass * dot(velocity, velocity) + dot(spin, apply(turning, spin))) / 2
        return energy, inertia.mass * velocity @ gravity

    def add(self, wrenches: Iterable[tuple[str, Array]], source: str | None) -> None:
        """Wrenches (N, 6) on frames, each about its own origin.

        A loop has no source, since it does no work.
        """
        into: dict[int, Array] = {}
        for frame, wrench in wrenches:
            body = self._plant.tree.carrier(frame)
            about_origin = moved_wrench(wrench[:, None], self.state.frames[frame].position)[:, 0]
            self.needed[body] = self.needed[body] - about_origin
            segment = self._segments.of_body[body]
            into[segment] = into.get(segment, 0.0) + dot(about_origin, self.twists[body])
        self.exchanges.append(
            Exchange(into, {source: np.sum(list(into.values()), axis=0)} if source else {})
        )


def powers_of(motion: Motion, segments: Segments, has_residual: bool) -> Powers:
    plant = motion.plant
    states = motion.states().with_activation_as_input(motion.plant)
    solution = decompose_states(plant, motion.states(), contacts=False)
    balance = _Balance(motion, segments)
    multipliers = solution.multipliers.sum(axis=1, keepdims=True)
    _add_loops(balance, plant, multipliers)
    for frame, reaction in reactions_on_frames(plant, states, balance.state, multipliers):
        balance.add(
            [(frame, reaction[:, 0])],
            "support" if plant.is_supported else loss_name(plant, SLIDING_FRICTION),
        )

    # The loads through the joints, each (N, nv), by source.
    joint_loads: dict[str, Array] = defaultdict(lambda: np.zeros_like(motion.v))
    family_of = {
        plant.inputs[k]: family
        for family in plant.input_families()
        for k in plant.input_indices(family)
    }
    for name, unit_load, size in zip(
        plant.inputs, plant.joint_input_loads(motion.q).swapaxes(0, 1), states.u.T, strict=True
    ):
        joint_loads[family_of[name]] += size[:, None] * unit_load
    for load in plant.element_loads(balance.state):
        size = states.u[:, [plant.inputs.index(load.source)]] if load.source in family_of else 1.0
        source = family_of.get(load.source, load.source)
        if load.joint is not None:
            joint_loads[source] += size * load.joint
        if load.wrenches:
            balance.add(((frame, size * wrench) for frame, wrench in load.wrenches), source)
    unexplained = np.zeros_like(motion.v)
    if has_residual:
        unexplained = apply(plant.tree.mass_matrices(motion.q), motion.a - solution.total)
        joint_loads["residual"] = unexplained * (plant.tree.free_step > 0)
    if states.ground and states.ground.residual is not None:
        joint_loads["residual"] += states.ground.residual
    if plant.prescribed:
        held = plant.tree.prescribed
        joint_loads["prescribed"][:, held] = solution.driving_forces().total + unexplained[:, held]

    return _closed(balance, segments, motion, joint_loads)


def powers_of_impact(change: Change, segments: Segments, progress: Array) -> Powers:
    """With the impact spread evenly over one second, at the fractions `progress` (N,) of it."""
    before = change.before
    plant = change.before.plant
    count = len(progress)
    jump = np.tile(change.jump.transfer @ before.v[0] - before.v[0], (count, 1))
    motion = replace(
        before.part(np.zeros(count, dtype=int)),
        time=progress,
        v=before.v + progress[:, None] * jump,
        a=jump,
    )
    balance = _Balance(motion, segments, is_impact=True)
    load = np.zeros_like(jump)
    for contact, impulse in zip(plant.contacts, change.jump.impulses, strict=True):
        wrench = np.tile(force_wrench(impulse), (count, 1))
        balance.add([(contact.frame, wrench)], loss_name(plant, IMPACT))
        load += apply(balance.state.frames[contact.frame].jacobian.mT, wrench)
    terms = plant.terms(motion.q, motion.v)
    multipliers = Response(plant, terms).solve(load[:, None])[1]
    _add_loops(balance, plant, multipliers)
    if terms.rows is not None:
        load += (multipliers @ terms.rows.jacobian)[:, 0]
    driving = (apply(plant.tree.mass_matrices(motion.q), jump) - load) * (plant.tree.free_step == 0)
    return _closed(balance, segments, motion, {"prescribed": driving})


def _add_loops(balance: _Balance, plant: Plant, multipliers: Array) -> None:
    """From the total λ (N, 1, m)."""
    for name, loop in plant.constraints.loops.items():
        first, second = (balance.state.frames[frame].position for frame in loop.frames)
        reaction = loop_reaction(plant, name, balance.state, multipliers)[:, 0]
        balance.add(
            zip(loop.frames, (reaction, reacting_wrench(reaction, first - second)), strict=True),
            None,
        )


def _closed(
    balance: _Balance, segments: Segments, motion: Motion, joint_loads: Mapping[str, Array]
) -> Powers:
    """Once every load on a frame has been added. `joint_loads` are (N, nv), by source."""
    plant = motion.plant
    rotors = plant.tree.map.at(motion.q).velocity(motion.v) ** 2 @ plant.tree.model.armature / 2
    balance.energies[:, -1] = rotors
    sides = _add_joints(
        balance, segments, {source: load * motion.v for source, load in joint_loads.items()}
    )
    return Powers(balance.energies, balance.exchanges, sides)


def _add_joints(balance: _Balance, segments: Segments, joint_powers: Mapping[str, Array]) -> Array:
    """From the tips inwards, each joint supplies what its child still needs.

    Returns `Powers.sides`.
    """
    sides = []
    for linkage in reversed(segments.linkages):
        child = linkage.child_body
        parent = linkage.parent_body
        wrench = balance.needed[child]
        centre = balance.state.frames[segments.links[child]].position
        balance.needed[parent] = balance.needed[parent] + wrench
        moment = wrench[:, 3:] - cross(centre, wrench[:, :3])
        twists = np.array([balance.twists[child], -balance.twists[parent]])
        whole = dot(twists, wrench)
        by_moment = dot(twists[..., 3:], moment)
        sides.append(np.stack([whole - by_moment, by_moment], axis=-1).swapaxes(0, 1))

        own = {
            source: power[:, linkage.columns].sum(axis=1) for source, power in joint_powers.items()
        }
        into = {len(segments.names) - 1: sum(own.values()) - whole.sum(axis=0)}
        for body, power in zip((child, parent), whole, strict=True):
            into[segments.of_body[body]] = into.get(segments.of_body[body], 0.0) + power
        balance.exchanges.append(
            Exchange(into, {source: power for source, power in own.items() if power.any()})
        )
    return np.stack(sides[::-1], axis=1)
