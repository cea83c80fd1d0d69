"""The image of a box of m inputs in up to three dimensions, without visiting its 2^m corners.

Each face of the image is spanned by two generators, and the sign of every other generator along
the face's normal says at which bound that input stands. So m(m - 1) faces give every vertex.
"""

import numpy as np
from scipy.spatial import ConvexHull

from ...core.arrays import Array, chunks, cross, norm, unit

# The signs of a face's two generators at its four corners.
_CORNERS = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])
# Parallel and coplanar generators would tie. A fixed tilt of about this angle (rad) breaks the
# ties. It only chooses the corners, which are then summed from the true generators.
_TILT = 1e-6
# A state needs about m³ signs. States are taken in chunks that need about this many in all.
_SIGNS_AT_A_TIME = 400_000
# A set that is thinner than this share of its length, in some direction, is flat there.
_FLAT = 1e-9


def farthest(centre: Array, generators: Array) -> Array:
    """Return the largest |centre + Σ s_i g_i| (N,) over all |s_i| ≤ 1.

    The centre is (N, k) and the generators are (N, m, k).
    """
    centre = _in_three_dimensions(centre)
    generators = _in_three_dimensions(generators)
    signs_per_state = 1 + generators.shape[1] ** 3
    squared = np.empty(len(centre))
    for part in chunks(len(centre), max(1, _SIGNS_AT_A_TIME // signs_per_state)):
        half = _half_of_the_vertices(generators[part])
        # Of the two vertices c ± x, the farther has the squared length |x|² + 2 |x · c| + |c|².
        outward = np.abs(half @ centre[part, :, None])[..., 0]
        squared[part] = (norm(half) ** 2 + 2 * outward).max(axis=1) + norm(centre[part]) ** 2
    return np.sqrt(squared)


def vertices(centre: Array, generators: Array) -> Array:
    """Return the vertices (V, k) of one set, from its centre (k,) and its generators (m, k)."""
    half = _half_of_the_vertices(_in_three_dimensions(generators)[None])[0]
    points = np.vstack([half, -half])[:, : len(centre)]
    # Qhull refuses a flat set, so find the hull in the dimensions that the points span.
    left, values, _ = np.linalg.svd(points, full_matrices=False)
    spanned = left[:, values > _FLAT * values.max()]
    dimensions = spanned.shape[1]
    if dimensions == 0:
        chosen = np.array([0])
    elif dimensions == 1:
        chosen = np.unique([spanned.argmin(), spanned.argmax()])
    else:
        chosen = ConvexHull(spanned).vertices
    return np.asarray(centre + points[chosen])


def _half_of_the_vertices(generators: Array) -> Array:
    """Return points (N, K, 3) that, with their negatives, include every vertex about the centre.

    The generators are (N, m, 3).
    """
    missing = max(0, 2 - generators.shape[1])  # a face needs two
    generators = np.pad(generators, ((0, 0), (0, missing), (0, 0)))
    count = generators.shape[1]
    first, second = np.triu_indices(count, 1)
    faces = np.arange(len(first))
    tilted = unit(generators) + _TILT * np.random.default_rng(0).normal(size=(count, 3))
    normals = cross(tilted[:, first], tilted[:, second])
    signs = np.sign(normals @ tilted.mT)
    signs[:, faces, first] = 0.0
    signs[:, faces, second] = 0.0
    face_centres = signs @ generators
    edges = np.stack([generators[:, first], generators[:, second]], axis=2)
    corners: Array = face_centres[:, :, None] + _CORNERS @ edges
    return corners.reshape(len(generators), -1, 3)


def _in_three_dimensions(points: Array) -> Array:
    """Pad (..., k) with zeros to (..., 3)."""
    leading_axes = [(0, 0)] * (points.ndim - 1)
    last_axis = (0, 3 - points.shape[-1])
    return np.pad(points, [*leading_axes, last_axis])
