"""Passive loads from outside the mechanism: a fluid's drag, and the compensation of weight."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array, apply, cross
from ...description.robot import Link
from ...description.spec import DragSpec
from ..frames import Kinematics
from .load import Load


class Drag:
    """A fluid's resistance to a box, which counts as `damping`.

    Along and about each of the box's axes there is a viscous term, that of a sphere of the box's
    mean size, and a quadratic term from the faces that push the fluid aside.
    """

    sources: tuple[str, ...] = ("damping",)

    def __init__(self, spec: DragSpec) -> None:
        self.frames: tuple[str, ...] = (spec.frame,)
        self._wind = np.r_[spec.wind, 0, 0, 0]
        sides = np.array(spec.box)
        second = np.roll(sides, -1)
        third = np.roll(sides, -2)
        diameter = sides.mean()
        self._viscous = spec.viscosity * np.pi * np.repeat([3 * diameter, diameter**3], 3)
        along = second * third / 2
        about = sides * (second**4 + third**4) / 64
        self._quadratic = spec.density * np.r_[along, about]

    def loads(self, state: Kinematics) -> Iterator[Load]:
        frame = state.frames[self.frames[0]]
        in_own_axes = (frame.velocity - self._wind).reshape(-1, 2, 3) @ frame.rotation
        speeds = in_own_axes.reshape(-1, 6)
        resistance = (self._viscous + self._quadratic * np.abs(speeds)) * speeds
        wrench = -(resistance.reshape(-1, 2, 3) @ frame.rotation.mT).reshape(-1, 6)
        yield Load("damping", wrenches=[(self.frames[0], wrench)])


class Compensation:
    """A steady force at a link's centre of mass that carries a share of its weight.

    It counts as `elastic`, as a counterbalancing spring would.
    """

    sources: tuple[str, ...] = ("elastic",)

    def __init__(self, link: Link, share: float, gravity: Array) -> None:
        self.frames: tuple[str, ...] = (link.name,)
        self._centre = link.com
        self._force = -share * link.mass * gravity

    def loads(self, state: Kinematics) -> Iterator[Load]:
        lever = apply(state.frames[self.frames[0]].rotation, self._centre)
        force = np.broadcast_to(self._force, lever.shape)
        wrench = np.hstack([force, cross(lever, force)])
        yield Load("elastic", wrenches=[(self.frames[0], wrench)])
