"""The plant: M(q) a + h(q, v) = B(q, v) u + Jc' λ."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from .._arrays import Array, frozen, norm
from .._errors import AffineDriftError, located, unknown_name
from .channels import DRIFT_SOURCES, declare_channels, joint_input_loads
from .constraint_set import ConstraintSet
from .constraints import Rows
from .contact import Contact
from .description import GROUND, Robot, pose
from .input_law import InputLaw
from .loads import Bushing, Element, FrameInput, JointPassives, Load
from .muscles import Muscle
from .spec import WORLD, PlantSpec, plant_file_text
from .tree import Kinematics, Tree
from .urdf_reader import Findings
from .urdf_writer import urdf_text


@dataclass(slots=True, eq=False)
class Terms:
    """Everything in the equation of motion at N states. Loads are rows."""

    state: Kinematics
    drift_loads: Array  # (N, drift sources, nv)
    unit_loads: Array  # (N or 1, nu, nv): per unit of input or, for an excitation, of its activation
    rows: Rows | None


@dataclass(frozen=True)
class Provenance:
    """Where a plant came from: the URDF first, then any plant file."""

    files: tuple[Path, ...] = ()
    findings: Findings = field(default_factory=Findings)


class Plant:
    """A declared mechanical model. Make one with `load`.

    The properties are public. The attributes that start with `_` serve the rest of this package.
    """

    def __init__(self, robot: Robot, spec: PlantSpec, provenance: Provenance | None = None) -> None:
        self._robot, self._spec, self._provenance = robot, spec, provenance or Provenance()
        self._tree = tree = Tree(_with_declared_frames(robot, spec), spec)
        self._constraints = ConstraintSet(tree, spec)
        self._contacts = [Contact(loop, loop.contact) for loop in spec.loop if loop.contact]
        self._channels = channels = declare_channels(tree, spec)
        self._inputs = tuple(channel.name for channel in channels)
        self._bounds = frozen(np.array([channel.bounds for channel in channels]).reshape(-1, 2))
        self._is_control = np.array([channel.role == "control" for channel in channels], dtype=bool)
        #: The inputs that are excitations, whose activations are states.
        self._lagged = np.array([k for k, c in enumerate(channels) if c.time_constant], dtype=int)
        self._time_constants = np.array([channels[k].time_constant for k in self._lagged], dtype=float)
        self._joint_input_loads = joint_input_loads(tree, channels)[None]
        self._has_joint_inputs_only = all(channel.column is not None for channel in channels)
        self._laws = [InputLaw(law, self._bounds[self._input_indices(law.inputs)]) for law in spec.input_law]
        self._passives = JointPassives(tree, spec)
        self._elements = self._declare_elements()
        needed = [frame for element in self._elements for frame in element.frames]
        self._frames = tuple(dict.fromkeys([*self._constraints.frames, *needed]))
        present = {"gravity", "velocity", *(name for element in self._elements for name in element.sources)}
        present |= {"prescribed"} if spec.prescribed else set()
        present |= {"activation"} if self._lagged.size else set()
        self._drift_sources = tuple(name for name in DRIFT_SOURCES if name in present)
        self._source_index = {name: index for index, name in enumerate(self.sources)}

    def _declare_elements(self) -> list[Element]:
        spec = self._spec
        named: list[tuple[str, Element]] = [(f"bushing '{item.name}'", Bushing(item)) for item in spec.bushing]
        named += [(f"input '{item.name}'", FrameInput(item, item.frame)) for item in spec.input if item.frame]
        named += [(f"muscle '{item.name}'", Muscle(item)) for item in spec.muscle]
        for place, element in named:
            with located(place):
                for frame in element.frames:
                    self._tree.frame_id(frame)
        passives = self._passives
        return [*([passives] if passives.sources else []), *(element for _, element in named), *self._laws]

    @property
    def name(self) -> str:
        return self._robot.name

    @cached_property
    def model(self) -> Any:
        """The `pinocchio.Model`, with mimic joints independent. It is a copy: changing it leaves the plant as it is."""
        return self._tree.model.copy()

    @property
    def coordinates(self) -> tuple[str, ...]:
        """Names, in the order of v and of every acceleration."""
        return self._tree.coordinates.names

    @property
    def positions(self) -> tuple[str, ...]:
        """Names, in the order of q. They differ from `coordinates` only at floating joints."""
        return self._tree.coordinates.positions

    @property
    def inputs(self) -> tuple[str, ...]:
        """Names, in the order of u."""
        return self._inputs

    @property
    def bounds(self) -> Array:
        """(nu, 2): each input's lower and upper bound."""
        return self._bounds

    @property
    def groups(self) -> MappingProxyType[str, tuple[str, ...]]:
        return MappingProxyType(self._spec.groups)

    @property
    def prescribed(self) -> tuple[str, ...]:
        """The coordinates that follow the motion, in the order of `coordinates`."""
        return tuple(self.coordinates[index] for index in self._constraints.prescribed)

    @property
    def activations(self) -> tuple[str, ...]:
        """The muscles whose activation is a state."""
        return tuple(self._inputs[index] for index in self._lagged)

    @property
    def sources(self) -> tuple[str, ...]:
        """The drift sources that this plant has, then its inputs."""
        return self._drift_sources + self._inputs

    @property
    def frames(self) -> tuple[str, ...]:
        return (*self._robot.links, *(frame.name for frame in self._spec.frame))

    @property
    def gravity(self) -> Array:
        """(3,): m/s², in world axes."""
        return frozen(np.array(self._spec.gravity))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a plant file at `path` (.toml) and its URDF beside it. Neither may exist yet."""
        texts = self._file_texts(Path(path).stem)
        targets = {Path(path).parent / name: text for name, text in texts.items()}
        for target in targets:
            if target.exists():
                raise AffineDriftError(f"{target}: this file exists. Choose another name, or remove it first.")
        try:
            for target, text in targets.items():
                target.write_text(text, encoding="utf-8")
        except OSError as error:
            raise AffineDriftError(f"{path}: the plant cannot be written here ({error.strerror}).") from None

    def _file_texts(self, stem: str) -> dict[str, str]:
        urdf = f"{stem}.urdf"
        return {f"{stem}.toml": plant_file_text(self._spec, urdf), urdf: urdf_text(self._robot)}

    def __repr__(self) -> str:
        return f"<Plant '{self.name}': {len(self.coordinates)} coordinates, {len(self.inputs)} inputs>"

    def _input_indices(self, names: str | Iterable[str]) -> list[int]:
        """Where the named inputs, and the members of the named groups, stand in u."""
        found: list[int] = []
        for name in [names] if isinstance(names, str) else names:
            if name not in self._inputs and name not in self._spec.groups:
                raise unknown_name("input or group", name, [*self._inputs, *self._spec.groups])
            found += [self._inputs.index(member) for member in self._spec.groups.get(name, (name,))]
        return list(dict.fromkeys(found))

    def _input_families(self) -> list[str]:
        """Each group, and each input that is in none, in the order of u."""
        group_of = {member: group for group, members in self.groups.items() for member in members}
        return list(dict.fromkeys(group_of.get(name, name) for name in self._inputs))

    def _changed(self, robot: Robot | None = None, **keys: Any) -> "Plant":
        """The same plant with another description, or with other values for plant-file keys."""
        provenance = self._provenance if robot is None else Provenance(findings=self._provenance.findings)
        return Plant(robot or self._robot, self._spec.model_copy(update=keys), provenance)

    def _anchored(self, q: Array) -> "Plant":
        """The plant in which each distance loop without a length keeps the one it has at q (nq,)."""
        loops = list(self._spec.loop)
        for index, loop in enumerate(loops):
            if loop.kind == "distance" and loop.length is None:
                ends = self._tree.placements(q[None], loop.frames)[0, :, :3, 3]
                loops[index] = loop.model_copy(update={"length": float(norm(ends[0] - ends[1]))})
        return self if tuple(loops) == self._spec.loop else self._changed(loop=tuple(loops))

    def _element_loads(self, state: Kinematics) -> Iterator[Load]:
        for element in self._elements:
            yield from element.loads(state)

    def _terms(self, q: Array, v: Array, activation: Array | None = None) -> Terms:
        """Terms at checked states. Without `activation` (N, activations), that source is zero."""
        state = self._tree.kinematics(q, v, self._frames)
        drift_count = len(self._drift_sources)
        drift = np.zeros((len(q), drift_count, v.shape[1]))
        drift[:, :2] = self._tree.gravity_and_velocity_loads(q, v)
        unit = self._joint_input_loads
        if not self._has_joint_inputs_only:
            unit = np.repeat(unit, len(q), axis=0)
        for load in self._element_loads(state):
            index = self._source_index[load.source]
            if index < drift_count:
                drift[:, index] += load.generalised(state)
            else:
                unit[:, index - drift_count] = load.generalised(state)
        if activation is not None and self._lagged.size:
            drift[:, self._source_index["activation"]] = (activation[:, None] @ unit[:, self._lagged])[:, 0]
        return Terms(state, drift, unit, self._constraints.rows(state) if self._constraints.count else None)

    def _acting(self, u: Array) -> Array:
        """The part of u (..., nu) that acts at once: an excitation does not."""
        if not self._lagged.size:
            return u
        u = u.copy()
        u[..., self._lagged] = 0.0
        return u


def _with_declared_frames(robot: Robot, spec: PlantSpec) -> Robot:
    for frame in spec.frame:
        with located(f"frame '{frame.name}'"):
            if frame.name in robot.links or f"{frame.name}_mount" in robot.joints:
                raise AffineDriftError("the URDF already uses this name. Choose another.")
            if frame.parent not in (*robot.links, WORLD):
                raise unknown_name("link", frame.parent, [*robot.links, WORLD])
        parent = GROUND if frame.parent == WORLD else frame.parent
        robot = robot.with_frame(frame.name, parent, pose(frame.xyz, frame.rpy))
    return robot
