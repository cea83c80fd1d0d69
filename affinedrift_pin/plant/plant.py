"""The plant: every term of M(q) a + h(q, v) = B(q, v) u + Jc' λ."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array, frozen, norm, unit
from ..core.errors import AffineDriftError, unknown_name
from ..core.files import Location, user_path
from ..description.description import Description
from ..description.merging import with_locks
from ..description.plant_file import save_description
from ..description.robot import Link, Robot
from .channels import RESIDUAL, SUPPORT, Channel, declare_channels, joint_input_loads
from .constraints.constraint_set import ConstraintSet
from .constraints.ground import Contact, ContactState, HeldRows, declared_contacts
from .constraints.kinds import Rows
from .constraints.one_sided import OneSidedLoop
from .frames import Kinematics
from .loads.elements import DRIFT_SOURCES, InputLaw, JointPassives, declared_elements
from .loads.fitted_muscles import FittedMuscles
from .loads.load import Element, Load
from .loads.muscles import Muscle
from .loads.stops import JointStops, Stop, settled_stops
from .one_state.routine import OneState
from .tree import Tree

#: In place of a joint's name, this stands for every driven joint that carries a foot.
LEGS = "legs"


@dataclass(slots=True, eq=False)
class Terms:
    """Everything in the equation of motion at N states. Loads are rows."""

    state: Kinematics
    #: (N, drift sources, nv).
    drift_loads: Array
    #: (N or 1, nu, nv): per unit of input or, for an excitation, of its activation.
    unit_loads: Array
    #: The constraint rows of the loops, and of the contacts that the ground holds.
    rows: Rows | None
    held: HeldRows | None = None
    #: (N, K, nv): the rows of the joints and motors that friction holds, and zero for the others.
    stuck: Array | None = None
    #: (N, nv): the load that a measured motion leaves unexplained.
    residual: Array | None = None


class Plant:
    """A declared mechanical model, M(q) a + h(q, v) = B(q, v) u + Jc' λ. Make one with `load`."""

    def __init__(
        self,
        description: Description,
        channels: tuple[Channel, ...] | None = None,
        is_supported: bool = False,
    ) -> None:
        """Build the tree, the constraints, the inputs and the loads that a description declares.

        `channels` are the inputs to keep, in place of those that the description implies.
        `is_supported` says that the ground holds it to a measured motion, which adds the
        source `support`.
        """
        spec = description.spec
        self.description = description
        self.robot = description.robot
        self.spec = spec
        self.is_supported = is_supported
        self._gravity = np.array(spec.gravity)
        self._frames = (
            *self.robot.links,
            *(payload.name for payload in spec.payload),
            *(frame.name for frame in spec.frame),
        )

        tree = Tree(description.with_frames(), spec)
        self.tree = tree
        self._prescribed = tuple(self.coordinates[index] for index in tree.prescribed)
        self.constraints = ConstraintSet(tree, spec)
        #: (3,): against gravity, or else along z.
        self.up: Array = -unit(self.gravity) if self.gravity.any() else np.eye(3)[2]
        self.contacts = declared_contacts(tree, spec, self.up)
        declared_order = tree.coordinates.indices(spec.prescribed)
        #: Whether the prescribed joints were declared in the order of the coordinates.
        self.prescribed_in_order = declared_order == tree.prescribed.tolist()

        if channels is None:
            channels = declare_channels(tree, spec)
        self.channels = channels
        self._inputs = tuple(channel.name for channel in channels)
        self._bounds = np.array([channel.bounds for channel in channels]).reshape(-1, 2)
        self.is_control = np.array([channel.role == "control" for channel in channels], dtype=bool)
        #: The inputs that are excitations, whose activations are states.
        self.lagged = np.flatnonzero([bool(channel.time_constant) for channel in channels])
        self.time_constants = np.array([channels[k].time_constant for k in self.lagged], float)
        self._activations = tuple(self.inputs[index] for index in self.lagged)
        # (nu, model nv): the load of one unit of each joint input, and zero for the other inputs.
        self._on_joints = joint_input_loads(tree, channels)
        self._has_joint_inputs_only = all(channel.ratios for channel in channels)

        self.laws = [
            InputLaw(law, self.bounds[self.input_indices(law.inputs)]) for law in spec.input_law
        ]
        self.passives = JointPassives(tree, spec)
        self.friction = self.passives.friction
        self._declared_elements: list[Element] = [*declared_elements(tree, spec), *self.laws]
        self.fitted_muscles = FittedMuscles(tree, spec) if spec.fitted_muscle else None
        if self.fitted_muscles:
            self._declared_elements.append(self.fitted_muscles)
        under_loads = [frame for element in self._declared_elements for frame in element.frames]
        #: The frames that a loop or a load acts on.
        self.loaded_frames = tuple(dict.fromkeys([*self.constraints.frames, *under_loads]))
        self.set_stops(settled_stops(tree, channels, spec.stop, spec.stops))

    @property
    def name(self) -> str:
        """The model's own name."""
        return self.robot.name

    @property
    def weight(self) -> float:
        """The weight (N) of all that moves."""
        return self.tree.moving_mass * float(norm(self.gravity))

    @cached_property
    def model(self) -> Any:
        """The `pinocchio.Model`, with mimic joints independent.

        It is a copy: changing it leaves the plant as it is.
        """
        return self.tree.model.copy()

    @property
    def coordinates(self) -> tuple[str, ...]:
        """Names, in the order of v and of every acceleration."""
        return self.tree.coordinates.names

    @property
    def positions(self) -> tuple[str, ...]:
        """Names, in the order of q. They differ from `coordinates` only at floating joints."""
        return self.tree.coordinates.positions

    @property
    def inputs(self) -> tuple[str, ...]:
        """Names, in the order of u."""
        return self._inputs

    @property
    def controls(self) -> tuple[str, ...]:
        """The inputs that are not disturbances."""
        return tuple(compress(self.inputs, self.is_control))

    @property
    def bounds(self) -> Array:
        """(nu, 2): each input's lower and upper bound."""
        return frozen(self._bounds)

    @property
    def groups(self) -> MappingProxyType[str, tuple[str, ...]]:
        """The inputs in each group."""
        return MappingProxyType(self.spec.groups)

    @property
    def prescribed(self) -> tuple[str, ...]:
        """The coordinates that follow the motion, in the order of `coordinates`."""
        return self._prescribed

    @property
    def activations(self) -> tuple[str, ...]:
        """The muscles whose activation is a state."""
        return self._activations

    @property
    def sources(self) -> tuple[str, ...]:
        """The drift sources that this plant has, then its inputs."""
        return self.drift_sources + self.inputs

    def sources_with(self, has_residual: bool) -> tuple[str, ...]:
        """Return the sources of a motion of this plant."""
        return (*self.sources, RESIDUAL) if has_residual else self.sources

    @property
    def frames(self) -> tuple[str, ...]:
        """The links, then the declared frames."""
        return self._frames

    @property
    def gravity(self) -> Array:
        """(3,): m/s², in world axes."""
        return frozen(self._gravity)

    @property
    def muscles(self) -> tuple[str, ...]:
        """Names, in the order of `muscle_lengths` and `moment_arms`."""
        return tuple(muscle.name for muscle in self.spec.muscles)

    def muscle_lengths(self, q: ArrayLike) -> Array:
        """Return the length (..., muscles) of each muscle with its tendon, in metres."""
        return self._muscle_geometry(q)[0]

    def moment_arms(self, q: ArrayLike) -> Array:
        """Return -dL/dq (..., muscles, nv): each muscle's load for a newton of tension."""
        return self._muscle_geometry(q)[1]

    def _muscle_geometry(self, q: ArrayLike) -> tuple[Array, Array]:
        if not self.muscles:
            raise AffineDriftError("This plant has no muscles. Load an .osim with muscles=True.")
        postures, is_single = self.tree.map.checked(q)
        parts = []
        if self.spec.muscle:
            state = self.tree.kinematics_at_rest(postures, self.loaded_frames)
            parts += [Muscle(muscle).geometry(state) for muscle in self.spec.muscle]
        if self.fitted_muscles:
            parts.append(self.fitted_muscles.geometry(postures))
        lengths, arms = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        return (lengths[0], arms[0]) if is_single else (lengths, arms)

    def save(self, path: Location) -> None:
        """Write a plant file at `path` (.toml) and its URDF beside it. Neither may exist yet."""
        save_description(self.description, user_path(path))

    def __repr__(self) -> str:
        return (
            f"<Plant '{self.name}': {len(self.coordinates)} coordinates, {len(self.inputs)} inputs>"
        )

    def set_stops(self, stops: Sequence[Stop]) -> None:
        """Set the stops in place, and redo what depends on the loads. Copy a plant in use first."""
        self.stops = tuple(stops)
        self.stop_loads = JointStops(self.tree, stops) if stops else None
        self.elements: list[Element] = [self.passives] if self.passives.sources else []
        if self.stop_loads:
            self.elements.append(self.stop_loads)
        self.elements += self._declared_elements

        present = {"gravity", "velocity"}
        for element in self.elements:
            present.update(element.sources)
        if self.prescribed:
            present.add("prescribed")
        if self.activations:
            present.add("activation")
        self.drift_sources = tuple(name for name in DRIFT_SOURCES if name in present)
        if self.is_supported:
            self.drift_sources += (SUPPORT,)
        for name in set(self.drift_sources).intersection([*self.inputs, *self.groups]):
            raise AffineDriftError(
                f"the name '{name}' is that of a source of this plant. Rename the input or group."
            )
        self.source_index = {name: index for index, name in enumerate(self.sources)}
        self.one_state = OneState.of(self)

    @property
    def feet(self) -> tuple[Contact, ...]:
        """The contacts that have a sole."""
        return tuple(contact for contact in self.contacts if contact.has_sole)

    @property
    def one_sided(self) -> list[OneSidedLoop]:
        """The loops that can only push or only pull."""
        return self.constraints.one_sided

    def input_indices(self, names: str | Iterable[str]) -> list[int]:
        """Return where the named inputs, and the members of the named groups, stand in u."""
        groups = self.spec.groups
        members: list[str] = []
        for name in _as_names(names):
            if name not in self.inputs and name not in groups:
                raise unknown_name("input or group", name, [*self.inputs, *groups])
            members += groups.get(name, (name,))
        return [self.inputs.index(member) for member in dict.fromkeys(members)]

    def input_heading(self, name: str) -> str:
        """Return the usual heading of an input's column in a motion's table."""
        is_a_motor = any(motor.name == name for motor in self.tree.motors)
        return name + ("_torque" if is_a_motor or name in self.coordinates else "_input")

    def input_families(self) -> list[str]:
        """Return each group, and each input that is in none, in the order of u."""
        group_of = {member: group for group, members in self.groups.items() for member in members}
        return list(dict.fromkeys(group_of.get(name, name) for name in self.inputs))

    def changed(self, robot: Robot | None = None, **keys: object) -> "Plant":
        """Build the plant again, with another tree or other checked values for plant-file keys."""
        return Plant(self.description.changed(robot, **keys), None, self.is_supported)

    def with_locks(self, locked: Mapping[str, float]) -> "Plant":
        """Return the plant with these joints locked too, and without their springs and inputs."""
        if locked.items() <= self.spec.locked.items():
            return self
        return Plant(with_locks(self.description, locked), None, self.is_supported)

    def supported(self, is_supported: bool = True) -> "Plant":
        """Return the same plant, with or without the source `support`. Nothing is rebuilt."""
        if is_supported == self.is_supported:
            return self
        other = copy.copy(self)
        other.is_supported = is_supported
        other.set_stops(self.stops)
        return other

    def off_the_ground(self) -> "Plant":
        """Return the same plant with no contacts. Nothing is rebuilt."""
        other = copy.copy(self.supported(False))
        other.contacts = ()
        return other

    def with_inertias(self, links: Iterable[Link]) -> "Plant":
        """Return the same plant, in which these links have other masses, centres and inertias.

        Nothing is rebuilt.
        """
        links = list(links)
        other = copy.copy(self)
        other.robot = self.robot.updated(links)
        other.description = self.description.changed(other.robot)
        other.tree = self.tree.with_inertias(links)
        other.one_state = OneState.of(other)
        vars(other).pop("model", None)  # the copy that users see has the old inertias
        return other

    def with_stops_around(self, visited: Array) -> "Plant":
        """Return the same plant with a stop at every range, widened to hold postures (N, nq)."""
        own = {stop.joint: stop for stop in self.stops}
        reached = dict(zip(self.positions, visited.T, strict=True))
        stops = []
        for stop in settled_stops(self.tree, self.channels, self.spec.stop, everywhere=True):
            if stop.joint in own:
                stops.append(own[stop.joint])
            else:
                stops.append(stop.holding(reached[stop.joint].min(), reached[stop.joint].max()))
        other = copy.copy(self)
        other.set_stops(stops)
        return other

    def joints_of(self, names: str | Iterable[str]) -> tuple[str, ...]:
        """Return the named joints, those that the named groups' inputs act on, and any `LEGS`."""
        by_column = dict(zip(self.tree.map.own_columns.tolist(), self.coordinates, strict=True))
        joints: list[str] = []
        for name in _as_names(names or ()):
            if name in self.groups:
                members = [self.channels[k] for k in self.input_indices(name)]
                columns = [column for channel in members for column in channel.ratios]
            elif name == LEGS and self.feet and name not in self.coordinates:
                carrying = np.flatnonzero(sum(self.tree.moved_by(foot.frame) for foot in self.feet))
                driven = [column for channel in self.channels for column in channel.ratios]
                columns = [column for column in driven if column in carrying]
            else:
                self.tree.coordinates.indices([name])  # refuses an unknown name
                joints.append(name)
                continue
            joints += [by_column[column] for column in columns if column in by_column]
        return tuple(dict.fromkeys(joints))

    def following(self, joints: Sequence[str]) -> "Plant":
        """Return the plant in which these joints are prescribed too.

        It keeps their inputs, which then move nothing.
        """
        prescribed = tuple(dict.fromkeys([*self.spec.prescribed, *joints]))
        description = self.description.changed(prescribed=prescribed)
        return Plant(description, self.channels, self.is_supported)

    def anchored(self, q: Array) -> "Plant":
        """Give each distance loop without a length the one that it has at q (nq,)."""
        loops = list(self.spec.loop)
        for index, loop in enumerate(loops):
            if loop.kind == "distance" and loop.length is None:
                ends = self.tree.placements(q[None], loop.frames)[0, :, :3, 3]
                loops[index] = loop.model_copy(update={"length": float(norm(ends[0] - ends[1]))})
        if tuple(loops) == self.spec.loop:
            return self
        other = Plant(self.description.changed(loop=tuple(loops)), self.channels, self.is_supported)
        other.set_stops(self.stops)
        return other

    def element_loads(self, state: Kinematics) -> Iterator[Load]:
        """Yield the load of each spring, damper, muscle and other element at these states."""
        for element in self.elements:
            yield from element.loads(state)

    def joint_input_loads(self, q: Array) -> Array:
        """Return the load (N or 1, nu, nv) of one unit of each joint input, and zero for others."""
        return self.tree.map.at(q).reduced(self._on_joints[None])

    def is_driven(self, q: Array) -> Array:
        """Mark (nv,) the coordinates that some joint input loads, at the posture q (nq,)."""
        return np.asarray(self.joint_input_loads(q[None])[0].any(axis=0))

    def terms(
        self,
        q: Array,
        v: Array,
        activation: Array | None = None,
        ground: ContactState | None = None,
    ) -> Terms:
        """Evaluate the equation of motion's terms at checked states.

        Without `activation` (N, activations), that source is zero.
        """
        terms = self.declared_terms(q, v, activation, ground)
        terms.drift_loads[:, :2] = self.tree.gravity_and_velocity_loads(q, v)
        return terms

    def declared_terms(
        self, q: Array, v: Array, activation: Array | None, ground: ContactState | None
    ) -> Terms:
        """Evaluate the terms, with zero for the tree's own gravity and velocity loads."""
        frames = self.loaded_frames
        if ground:
            frames = tuple(dict.fromkeys(frames + ground.frames))
        state = self.tree.kinematics(q, v, frames)
        drift_count = len(self.drift_sources)
        drift = np.zeros((len(q), drift_count, v.shape[1]))
        per_unit = self.joint_input_loads(q)
        if not self._has_joint_inputs_only:
            per_unit = np.broadcast_to(per_unit, (len(q), *per_unit.shape[1:])).copy()
        for load in self.element_loads(state):
            index = self.source_index[load.source]
            if index < drift_count:
                drift[:, index] += load.generalised(state)
            else:
                per_unit[:, index - drift_count] = load.generalised(state)
        if activation is not None and self.lagged.size:
            from_muscles = activation[:, None] @ per_unit[:, self.lagged]
            drift[:, self.source_index["activation"]] = from_muscles[:, 0]
        rows = self.constraints.rows(state) if self.constraints.count else None
        held = HeldRows.of(ground, state, self.tree.length) if ground else None
        return Terms(state, drift, per_unit, rows, held)

    def acting(self, u: Array) -> Array:
        """Return the part of u (..., nu) that acts at once, which an excitation does not."""
        if not self.lagged.size:
            return u
        u = u.copy()
        u[..., self.lagged] = 0.0
        return u


def checked_plant(plant: object) -> Plant:
    """Return a user's argument if it is a plant, or refuse it."""
    if not isinstance(plant, Plant):
        raise AffineDriftError(f"Expected a plant from load(...), but got {type(plant).__name__}.")
    return plant


def _as_names(names: str | Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
