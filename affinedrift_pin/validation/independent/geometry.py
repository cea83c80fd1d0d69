"""The little vector algebra that the formulations share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def hat(vector: Array) -> Array:
    """Return the 3×3 matrix for which hat(a) b = a × b."""
    x, y, z = vector
    return np.array(
        [
            [0.0, -z, y],
            [z, 0.0, -x],
            [-y, x, 0.0],
        ]
    )


def vee(matrix: Array) -> Array:
    """Return the vectors (..., 3) of the skew-symmetric parts of matrices (..., 3, 3)."""
    rows = [2, 0, 1]
    columns = [1, 2, 0]
    return np.asarray((matrix[..., rows, columns] - matrix[..., columns, rows]) / 2)


def cross(a: Array, b: Array) -> Array:
    """Return a × b for one pair of vectors, which is faster this way than by `np.cross`."""
    return np.array(
        [
            a[1] * b[2] - a[2] * b[1],
            a[2] * b[0] - a[0] * b[2],
            a[0] * b[1] - a[1] * b[0],
        ]
    )


def centripetal(spin: Array, lever: Array) -> Array:
    """Return ω × (ω × r), the acceleration of the tip of a steadily turning lever."""
    return cross(spin, cross(spin, lever))


def norm(values: Array) -> float:
    """Return the root of the sum of the squares of all entries."""
    return float(np.linalg.norm(values))


def transform(rotation: Array | None = None, position: Array | None = None) -> Array:
    """Return the 4×4 matrix of a rotation (3, 3) and a position (3,)."""
    matrix = np.eye(4)
    if rotation is not None:
        matrix[:3, :3] = rotation
    if position is not None:
        matrix[:3, 3] = position
    return matrix


def twist_matrix(twist: Array) -> Array:
    """Return the 4×4 matrix whose exponential is the motion of holding a twist (6,) for 1 s."""
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = hat(twist[3:])
    matrix[:3, 3] = twist[:3]
    return matrix


def shift_matrix(lever: Array) -> Array:
    """Return the 6×6 matrix that moves a twist to the point at `lever`, in the same axes.

    It does the same for the acceleration of a body at rest.
    """
    matrix = np.eye(6)
    matrix[:3, 3:] = -hat(lever)
    return matrix
