"""The image of a box of inputs in a space of up to three dimensions, without visiting its 2^m
corners.

Each face of the image is spanned by two generators, and the sign of every other generator along
the face's normal says at which bound that input stands. So m(m - 1) faces give every vertex.
"""

import numpy as np
from scipy.spatial import ConvexHull

from ...core.arrays import Array, chunks, cross, norm, unit

_CORNERS = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])


def _half_of_the_vertices(generators: Array) -> Array:
    """(N, K, 3) from (N, m, 3). With their negatives, these include every vertex about the centre."""
    generators = np.pad(generators, ((0, 0), (0, max(0, 2 - generators.shape[1])), (0, 0)))
    count = generators.shape[1]
    first, second = np.triu_indices(count, 1)
    # Parallel and coplanar generators would tie. A slight fixed tilt breaks the ties; it only
    # chooses the corners, which are then summed from the true generators.
    tilted = unit(generators) + 1e-6 * np.random.default_rng(0).normal(size=(count, 3))
    signs = np.sign(cross(tilted[:, first], tilted[:, second]) @ tilted.mT)
    pairs = np.arange(len(first))
    signs[:, pairs, first] = signs[:, pairs, second] = 0.0
    spans = np.stack([generators[:, first], generators[:, second]], axis=2)
    corners: Array = (signs @ generators)[:, :, None] + _CORNERS @ spans
    return corners.reshape(len(generators), -1, 3)


def _in_space(points: Array) -> Array:
    return np.pad(points, [(0, 0)] * (points.ndim - 1) + [(0, 3 - points.shape[-1])])


def farthest(centre: Array, generators: Array) -> Array:
    """(N,): the largest |centre + Σ s_i g_i| over |s_i| ≤ 1, for centre (N, k) and generators (N,
    m, k).
    """
    centre = _in_space(centre)
    generators = _in_space(generators)
    distance = np.empty(len(centre))
    for part in chunks(len(centre), max(1, 400_000 // (1 + generators.shape[1] ** 3))):
        half = _half_of_the_vertices(generators[part])
        outward = np.abs(half @ centre[part, :, None])[..., 0]
        distance[part] = (norm(half) ** 2 + 2 * outward).max(axis=1) + norm(centre[part]) ** 2
    return np.sqrt(distance)


def vertices(centre: Array, generators: Array) -> Array:
    """(V, k): the vertices of one set, from centre (k,) and generators (m, k)."""
    half = _half_of_the_vertices(_in_space(generators)[None])[0, :, : len(centre)]
    points = np.vstack([half, -half])
    left, values, _ = np.linalg.svd(points, full_matrices=False)
    flat = left[:, values > 1e-9 * values.max()]
    if flat.shape[1] > 1:
        chosen = ConvexHull(flat).vertices
    else:
        chosen = np.unique([flat.argmin(), flat.argmax()]) if flat.size else [0]
    return np.asarray(centre + points[chosen])
