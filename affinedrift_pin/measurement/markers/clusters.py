"""Clusters of markers on one rigid body.

Points are (frames, markers, 3) in metres, NaN where unseen.
"""

from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, norm, resampled
from ...core.errors import AffineDriftError
from .cleaning import seen_median

_PLAY = 0.006  # m by which a cluster's markers may seem to move against each other


def made_rigid(points: Array) -> Array:
    """Undo swapped labels, and blank the samples that break the distances between the markers."""
    points = points.copy()
    distances = norm(points[:, :, None] - points[:, None])
    usual = seen_median(distances)
    departures = np.abs(distances - usual)
    # A pair whose distance always varies is allowed more.
    play = _PLAY + 8 * seen_median(departures)

    def faults(cluster: Array) -> Array:
        """Count, for each marker at one frame, the others that lie at a wrong distance from it."""
        is_wrong = np.abs(norm(cluster[:, None] - cluster) - usual) > play
        return np.asarray(is_wrong.sum(axis=1))

    for frame in np.flatnonzero((departures > play).any(axis=(1, 2))):
        cluster = points[frame]
        for one, other in combinations(range(len(cluster)), 2):
            swapped = cluster.copy()
            swapped[[one, other]] = cluster[[other, one]]
            if not np.isnan(swapped).any() and not faults(swapped).any():
                cluster[:] = swapped
                break
        counts = faults(cluster)
        while counts.any():
            cluster[counts == counts.max()] = np.nan
            counts = faults(cluster)
    return points


def completed_at(points: Array, frame: int) -> Array:
    """Return every marker's place (markers, 3) at one frame.

    Hidden markers are carried over from the nearest frame that has them all. If too few are seen to
    fix the body's pose, the nearest frame with enough stands in.
    """
    seen = ~np.isnan(points[..., 0])
    counts = seen.sum(axis=1)
    is_whole = counts == seen.shape[1]
    if not is_whole.any():
        raise AffineDriftError(
            "the markers of one rigid body are never all seen together. Leave out the worst one."
        )
    has_enough = counts >= min(3, seen.shape[1])
    whole = points[nearest_frame(is_whole, frame)]
    frame = nearest_frame(has_enough, frame)
    if is_whole[frame]:
        return np.asarray(points[frame])

    here = points[frame, seen[frame]]
    there = whole[seen[frame]]
    turn, _ = Rotation.align_vectors(here - here.mean(axis=0), there - there.mean(axis=0))
    carried: Array = turn.apply(whole - there.mean(axis=0)) + here.mean(axis=0)
    return np.where(seen[frame, :, None], points[frame], carried)


def nearest_frame(is_usable: Array, frame: int) -> int:
    """Return the usable frame nearest to `frame`, or the earlier of two."""
    usable = np.flatnonzero(is_usable)
    return int(usable[np.argmin(np.abs(usable - frame))])


def centroid(points: Array) -> Array:
    """Return the cluster's centre (frames, 3), which does not jump when some markers drop out.

    Each marker's offset from the centre is interpolated between the best-seen frames.
    """
    seen = ~np.isnan(points[..., 0])
    counts = seen.sum(axis=1)
    best = np.flatnonzero(counts == counts.max())
    known_offsets = np.nanmean(points[best], axis=1, keepdims=True) - points[best]

    frames = np.arange(len(points))
    estimates = np.full(points.shape, np.nan)
    for marker in np.flatnonzero(seen[best].any(axis=0)):
        known = seen[best, marker]
        offset = resampled(frames, best[known], known_offsets[known, marker])
        estimates[:, marker] = points[:, marker] + offset
    # This is nanmean, without its warning for a frame in which nothing is seen.
    used = (~np.isnan(estimates[..., :1])).sum(axis=1)
    return np.asarray(np.nansum(estimates, axis=1) / np.where(used, used, np.nan))
