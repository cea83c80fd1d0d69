"""Passive loads and inputs. Each element says what it applies; the plant adds them up by source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._arrays import Array, apply, cross
from .._errors import located
from .spec import BushingSpec, InputSpec, PlantSpec
from .tree import Kinematics, Tree, rotation_vectors


@dataclass(slots=True, eq=False)
class Load:
    """What acts for one drift source, or for one unit of one input.

    `joint` (N, nv) acts through the joints. Each wrench (N, 6) is a force and a moment at a frame's
    origin, in world axes; the wrench through a joint needs to know where they land.
    """

    source: str
    joint: Array | None = None
    wrenches: Sequence[tuple[str, Array]] = ()

    def generalised(self, state: Kinematics) -> Array:
        total = np.zeros_like(state.v) if self.joint is None else self.joint
        for frame, wrench in self.wrenches:
            total = total + apply(state.frames[frame].jacobian.mT, wrench)
        return total


class Element(Protocol):
    frames: tuple[str, ...]  # the frames whose motion it needs
    sources: tuple[str, ...]  # the drift sources it adds to

    def loads(self, state: Kinematics) -> Iterator[Load]: ...


def force_wrench(force: Array) -> Array:
    return np.concatenate([force, np.zeros_like(force)], axis=-1)


def reacting_wrench(wrench: Array, offset: Array) -> Array:
    """The opposite of a wrench at one frame, moved to a second frame that lies `offset` behind it."""
    opposite = -wrench
    opposite[..., 3:] += cross(offset, opposite[..., :3])
    return opposite


class JointPassives:
    """Joint springs, viscous damping, and Coulomb friction smoothed as tanh(v / friction_velocity)."""

    frames: tuple[str, ...] = ()

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        self._coordinates = tree.coordinates
        self._friction_velocity = spec.friction_velocity
        self._stiffness, self._preload, self._damping, self._friction = np.zeros((4, tree.model.nv))
        offsets = np.zeros(tree.model.nv)
        for joint in tree.built.joints:
            if joint.kind != "floating":
                column = tree.model_column(joint.name)
                self._damping[column], self._friction[column] = joint.damping, joint.friction
                offsets[column] = joint.mimic.offset if joint.mimic else 0.0
        for spring in spec.spring:
            with located("'spring'"):
                column = tree.model_column(spring.joint)
            self._stiffness[column] += spring.stiffness
            self._preload[column] += spring.stiffness * (spring.rest - offsets[column])
            self._damping[column] += spring.damping
        present = {"elastic": self._stiffness, "damping": self._damping, "friction": self._friction}
        self.sources = tuple(name for name, values in present.items() if values.any())

    def loads(self, state: Kinematics) -> Iterator[Load]:
        coordinates = self._coordinates
        speeds = coordinates.to_model_velocity(state.v)
        if "elastic" in self.sources:
            positions = state.q[:, coordinates.scalar_q] @ coordinates.expansion[:, coordinates.scalar_v].T
            yield Load("elastic", coordinates.reduced(self._preload - self._stiffness * positions))
        if "damping" in self.sources:
            yield Load("damping", coordinates.reduced(-self._damping * speeds))
        if "friction" in self.sources:
            yield Load("friction", self.friction(state.v))

    def friction(self, v: Array) -> Array:
        sliding = np.tanh(self._coordinates.to_model_velocity(v) / self._friction_velocity)
        return self._coordinates.reduced(-self._friction * sliding)


class Bushing:
    """A spring and damper, the same in every direction, that pulls two frames together."""

    def __init__(self, spec: BushingSpec) -> None:
        self.frames: tuple[str, ...] = spec.frames
        self._stiffness, self._damping = np.repeat(spec.stiffness, 3), np.repeat(spec.damping, 3)
        self.sources: tuple[str, ...] = ("elastic", "damping") if any(spec.damping) else ("elastic",)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        first, second = self.frames
        gap = state.frames[first].relative_to(state.frames[second])
        twist = apply(state.frames[second].rotation, rotation_vectors(gap.rotation))
        stretch = np.concatenate([gap.position, twist], axis=1)
        wrenches = {"elastic": -self._stiffness * stretch, "damping": -self._damping * gap.velocity}
        for source in self.sources:
            wrench = wrenches[source]
            yield Load(source, wrenches=[(first, wrench), (second, reacting_wrench(wrench, gap.position))])


class FrameInput:
    """A force or couple that the surroundings apply to a frame."""

    sources: tuple[str, ...] = ()

    def __init__(self, spec: InputSpec, frame: str) -> None:
        self.frames: tuple[str, ...] = (frame,)
        self._spec = spec
        self._force_and_couple = np.array([spec.force or (0, 0, 0), spec.couple or (0, 0, 0)], dtype=float)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        rotation = state.frames[self.frames[0]].rotation
        axes = rotation if self._spec.axes == "body" else np.broadcast_to(np.eye(3), rotation.shape)
        yield Load(self._spec.name, wrenches=[(self.frames[0], (self._force_and_couple @ axes.mT).reshape(-1, 6))])
