"""How frames move, for N states at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, apply, skew


@dataclass(slots=True, eq=False)
class FrameMotion:
    """The motion of a frame's origin, in world axes.

    Six-vectors are linear, then angular. The classical acceleration is `jacobian @ a + bias`.
    """

    rotation: Array  # (N, 3, 3)
    position: Array  # (N, 3)
    jacobian: Array  # (N, 6, nv)
    velocity: Array  # (N, 6)
    bias: Array  # (N, 6)

    def relative_to(self, other: "FrameMotion") -> "FrameMotion":
        """Return this motion as an observer riding on `other` sees it, still in world axes."""
        rotation = other.rotation.mT @ self.rotation
        offset = self.position - other.position
        lever = skew(offset)
        spin = skew(other.velocity[:, 3:])

        jacobian = self.jacobian - other.jacobian
        jacobian[:, :3] += lever @ other.jacobian[:, 3:]

        transport_velocity = apply(spin, offset)
        velocity = self.velocity - other.velocity
        velocity[:, :3] -= transport_velocity

        centripetal_and_coriolis = apply(spin, transport_velocity + 2 * velocity[:, :3])
        bias = self.bias - other.bias
        bias[:, :3] += apply(lever, other.bias[:, 3:]) - centripetal_and_coriolis
        bias[:, 3:] -= apply(spin, velocity[:, 3:])
        return FrameMotion(rotation, offset, jacobian, velocity, bias)


@dataclass(slots=True, eq=False)
class Kinematics:
    """N states, with the motion of the frames that were asked for."""

    q: Array  # (N, nq)
    v: Array  # (N, nv)
    frames: Mapping[str, FrameMotion]


def rotation_vectors(rotations: Array) -> Array:
    """Return the axis times the angle (N, 3) of rotation matrices (N, 3, 3)."""
    return stacked(map(pin.log3, rotations), (3,))


def stacked(results: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """Copy Pinocchio's float64 results into one array (N, *shape).

    Joining their bytes is the quickest way to copy small ones.
    """
    joined = bytearray().join(map(np.ndarray.tobytes, results))
    return np.frombuffer(joined).reshape(-1, *shape)
