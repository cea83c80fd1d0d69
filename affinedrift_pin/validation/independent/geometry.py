"""The little vector algebra that the formulations share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


def hat(vector: Array) -> Array:
    """The 3×3 matrix for which hat(a) b = a × b."""
    x, y, z = vector
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def vee(matrix: Array) -> Array:
    """(..., 3): the vector of the skew-symmetric part of (..., 3, 3)."""
    return np.asarray((matrix[..., [2, 0, 1], [1, 2, 0]] - matrix[..., [1, 2, 0], [2, 0, 1]]) / 2)


def cross(a: Array, b: Array) -> Array:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def size(vector: Array) -> float:
    return float(np.linalg.norm(vector))


def transform(rotation: Array | None = None, position: Array | None = None) -> Array:
    """The 4×4 matrix of a rotation (3, 3) and a position (3,)."""
    matrix = np.eye(4)
    if rotation is not None:
        matrix[:3, :3] = rotation
    if position is not None:
        matrix[:3, 3] = position
    return matrix


def twist_matrix(twist: Array) -> Array:
    """The 4×4 matrix whose exponential is the motion of holding a twist (6,) for one second."""
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = hat(twist[3:])
    matrix[:3, 3] = twist[:3]
    return matrix


def free_pose(position: Array) -> Array:
    """The 4×4 transform of a floating joint's x, y, z, qx, qy, qz, qw."""
    return transform(Rotation.from_quat(np.array(position[3:])).as_matrix(), position[:3])
