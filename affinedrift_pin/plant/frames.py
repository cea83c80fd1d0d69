"""How frames move, for N states at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, apply, skew


@dataclass(slots=True, eq=False)
class FrameMotion:
    """A frame's origin in world axes. Six-vectors are linear, then angular.

    Its classical acceleration is `jacobian @ a + bias`.
    """

    rotation: Array  # (N, 3, 3)
    position: Array  # (N, 3)
    jacobian: Array  # (N, 6, nv)
    velocity: Array  # (N, 6)
    bias: Array  # (N, 6)

    def relative_to(self, other: "FrameMotion") -> "FrameMotion":
        """This frame's motion as an observer riding on `other` sees it, still in world axes."""
        offset = self.position - other.position
        lever = skew(offset)
        spin = skew(other.velocity[:, 3:])
        jacobian = self.jacobian - other.jacobian
        jacobian[:, :3] += lever @ other.jacobian[:, 3:]
        velocity = self.velocity - other.velocity
        carried = apply(spin, offset)
        velocity[:, :3] -= carried
        bias = self.bias - other.bias
        bias[:, :3] += apply(lever, other.bias[:, 3:]) - apply(spin, carried + 2 * velocity[:, :3])
        bias[:, 3:] -= apply(spin, velocity[:, 3:])
        return FrameMotion(other.rotation.mT @ self.rotation, offset, jacobian, velocity, bias)


@dataclass(slots=True, eq=False)
class Kinematics:
    q: Array
    v: Array
    frames: Mapping[str, FrameMotion]


def rotation_vectors(rotations: Array) -> Array:
    """(N, 3, 3) to (N, 3): axis times angle."""
    return stacked(map(pin.log3, rotations), (3,))


def stacked(results: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """(N, *shape) from Pinocchio's float64 results.

    Joining their bytes is the quickest way to copy small ones.
    """
    return np.frombuffer(bytearray().join(map(np.ndarray.tobytes, results))).reshape(-1, *shape)
