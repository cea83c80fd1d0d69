"""What every element gives: loads by source, through the joints and on frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.arrays import Array, apply, cross
from ..frames import Kinematics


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
        """Return the whole load on the coordinates (N, nv)."""
        total = np.zeros_like(state.v) if self.joint is None else self.joint
        for frame, wrench in self.wrenches:
            total = total + apply(state.frames[frame].jacobian.mT, wrench)
        return total


class Element(Protocol):
    """Anything that loads the plant, such as a spring, a muscle or a force on a frame."""

    frames: tuple[str, ...]  # the frames whose motion it needs
    sources: tuple[str, ...]  # the drift sources it adds to

    def loads(self, state: Kinematics) -> Iterator[Load]: ...


def force_wrench(force: Array) -> Array:
    """Return forces (..., 3) as wrenches (..., 6) with no moment."""
    return np.concatenate([force, np.zeros_like(force)], axis=-1)


def reacting_wrench(wrench: Array, offset: Array) -> Array:
    """Return the opposite of a wrench, moved to a frame that lies `offset` behind its own."""
    opposite = -wrench
    opposite[..., 3:] += cross(offset, opposite[..., :3])
    return opposite
