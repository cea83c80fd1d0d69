"""Marker tracks before any model sees them: spikes, swapped labels and short gaps.

Points are (frames, markers, 3) in metres, NaN where unseen.
"""

from itertools import combinations

import numpy as np
from scipy.ndimage import binary_dilation, median_filter
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, norm, resampled
from ...core.errors import AffineDriftError
from ..smoothing import gaps, sample_rate, smoothed

#: A gap up to this long (s), between seen frames, can be bridged from the marker's own track.
BRIDGEABLE = 0.1
_BRIDGE_CUTOFF = 25.0
_BRIDGE_ORDER = 4
# A gap up to this long (s) is bridged too, if such a bridge misses by no more than this (m)
# wherever it can be tried.
_LONGEST_TRIED = 0.3
_TRIED_MISS = 0.005
_FROZEN_MOVE = 0.0005  # m in a frame; a marker that is slower loses nothing by freezing briefly
_SWAP_JUMP = 0.03  # m
# m by which the markers of a rigid cluster may seem to move against each other
_CLUSTER_PLAY = 0.006


def spikes(values: Array, floor: Array | float) -> Array:
    """(frames,): which rows of (frames, k) leap out of line by more than `floor` for a frame or
    two.
    """
    seen = np.flatnonzero(~np.isnan(values[:, 0]))
    found = np.zeros(len(values), dtype=bool)
    if len(seen) > 9:
        steps = median_filter(norm(np.diff(values[seen], axis=0)) / np.diff(seen), 9, mode="mirror")
        away = norm(values[seen] - median_filter(values[seen], (5, 1), mode="nearest"))
        found[seen] = (away > floor + 2 * np.r_[steps, steps[-1]]) & (np.gradient(seen) == 1)
    return found


def frozen_samples(track: Array) -> Array:
    """(frames,): where a moving marker repeats its last value exactly, as when software fills a gap
    with it.
    """
    steps = norm(np.diff(track, axis=0))
    frozen = np.zeros(len(track), dtype=bool)
    if not (steps == 0).any() or not (steps > 0).any():
        return frozen
    # Rounding makes a slow marker repeat too, and then move by its last digit.
    digits = np.abs(np.diff(track, axis=0))
    least = max(_FROZEN_MOVE, 2.5 * digits[digits > 0].min())
    padded = np.r_[0.0, 0.0, steps, 0.0, 0.0]
    for first, stop in gaps(steps == 0):
        (earlier, arriving) = padded[first : first + 2]
        (leaving, later) = padded[stop + 2 : stop + 4]
        stops_dead = arriving > max(4 * least, 0.8 * earlier) and stop - first > 1
        catches_up = leaving > least + 1.5 * later and (later > 0 or arriving > 0)
        frozen[first + 1 : stop + 1] = stops_dead or catches_up
    return frozen


def _unswapped(points: Array) -> Array:
    """Where two markers each jump to where the other was heading, give them their labels back."""
    points = points.copy()
    jumps = norm(np.diff(points, 2, axis=0)) > _SWAP_JUMP
    for frame in np.flatnonzero(jumps.sum(axis=1) > 1) + 2:
        heading = 2 * points[frame - 1] - points[frame - 2]
        misses = norm(points[frame, :, None] - heading)
        own = np.diag(misses)
        for pair in np.argwhere(
            np.triu(np.maximum(misses, misses.T) < 0.25 * np.minimum.outer(own, own), 1)
        ):
            if own[pair].min() > _SWAP_JUMP:
                points[frame:, pair] = points[frame:, pair[::-1]]
    return points


def without_leaps(points: Array) -> Array:
    """The points with swapped labels put back and spikes blanked."""
    points = _unswapped(points)
    leaping = np.column_stack([spikes(track, 0.02) for track in points.swapaxes(0, 1)])
    return np.where(leaping[..., None], np.nan, points)


def seen_median(values: Array) -> Array:
    """Over the frames, leaving out NaN; zero for what is never seen."""
    return np.asarray(np.nanmedian(np.where(np.isnan(values).all(axis=0), 0.0, values), axis=0))


def made_rigid(points: Array) -> Array:
    """For markers on one rigid body: undo swapped labels, and blank what breaks the distances
    between them.
    """
    points = points.copy()
    distances = norm(points[:, :, None] - points[:, None])
    usual = seen_median(distances)
    departures = np.abs(distances - usual)
    play = _CLUSTER_PLAY + 8 * seen_median(departures)

    def broken(cluster: Array) -> Array:
        return np.asarray(np.abs(norm(cluster[:, None] - cluster) - usual) > play)

    for frame in np.flatnonzero((departures > play).any(axis=(1, 2))):
        cluster = points[frame]
        for pair in map(list, combinations(range(len(cluster)), 2)):
            swapped = cluster.copy()
            swapped[pair] = cluster[pair[::-1]]
            if not np.isnan(swapped).any() and not broken(swapped).any():
                cluster[:] = swapped
                break
        while (faults := broken(cluster).sum(axis=1)).any():
            cluster[faults == faults.max()] = np.nan
    return points


def completed_at(points: Array, frame: int) -> Array:
    """(markers, 3) of a rigid body at one frame.

    Hidden markers are carried over from the nearest whole frame.
    """
    seen = ~np.isnan(points[..., 0])
    usable = np.flatnonzero(seen.sum(axis=1) >= min(3, seen.shape[1]))
    whole = np.flatnonzero(seen.all(axis=1))
    if not whole.size:
        raise AffineDriftError(
            "the markers of one rigid body are never all seen together. Leave out the worst one."
        )
    frame, other = (int(rows[np.argmin(np.abs(rows - frame))]) for rows in (usable, whole))
    if seen[frame].all():
        return np.asarray(points[frame])
    here = points[frame, seen[frame]]
    there = points[other, seen[frame]]
    turn = Rotation.align_vectors(here - here.mean(axis=0), there - there.mean(axis=0))[0]
    carried: Array = turn.apply(points[other] - there.mean(axis=0)) + here.mean(axis=0)
    return np.where(seen[frame, :, None], points[frame], carried)


def bridged(time: Array, points: Array) -> Array:
    """The points with their bridgeable gaps filled smoothly."""
    points = points.copy()
    for track in points.swapaxes(0, 1):
        seen = track.copy()
        inner = [
            slice(first, stop)
            for first, stop in gaps(np.isnan(track[:, 0]))
            if first > 0 and stop < len(time)
        ]
        spans = [time[gap.stop - 1] - time[gap.start] for gap in inner]
        path = (
            _path(time, seen, _BRIDGE_CUTOFF) if min(spans, default=np.inf) < BRIDGEABLE else seen
        )
        for gap, span in zip(inner, spans, strict=True):
            if span < BRIDGEABLE:
                track[gap] = path[gap]
            # Nothing faster than about one cycle in the gap can be followed across it.
            elif (
                span < _LONGEST_TRIED
                and _trial_miss(time, seen, gap.stop - gap.start, 1 / span) < _TRIED_MISS
            ):
                track[gap] = _path(time, seen, 1 / span)[gap]
    return points


def _path(time: Array, track: Array, cutoff: float) -> Array:
    """(frames, 3): the smooth path through what was seen."""
    weights = np.where(np.isnan(track[:, 0]), 1e-9, 1.0)
    cutoff = min(cutoff, 0.2 * sample_rate(time))
    return np.asarray(
        smoothed(time, interpolated(time, track), cutoff, _BRIDGE_ORDER, weights)(time)
    )


def _trial_miss(time: Array, track: Array, length: int, cutoff: float) -> float:
    """The most (m) by which a bridge misses when each seen stretch of `length` frames is hidden in
    turn.
    """
    block = np.arange(len(time)) // length
    unseen = np.isnan(track[:, 0])
    # A bridge needs a stretch of frames on each side to rest on.
    can_be_tried = ~binary_dilation(unseen, iterations=length, border_value=1)
    if can_be_tried.sum() < 3 * length:
        return np.inf
    misses = np.zeros(len(time))
    for turn in range(3):
        hidden = can_be_tried & (block % 3 == turn)
        misses[hidden] = norm(
            _path(time, np.where(hidden[:, None], np.nan, track), cutoff) - track
        )[hidden]
    return float(misses.max())


def interpolated(time: Array, track: Array) -> Array:
    """(frames, k) with straight lines across its gaps, and level beyond its ends."""
    seen = ~np.isnan(track[:, 0])
    return resampled(time, time[seen], track[seen])


def without_ragged_ends(time: Array, points: Array) -> slice:
    """The frames left once short gaps at the very start and end, which cannot be bridged, are cut
    off.
    """
    first = 0
    stop = len(time)
    for column in np.isnan(points[..., 0]).T:
        for start, end in gaps(column):
            if time[end - 1] - time[start] < BRIDGEABLE:
                first = max(first, end) if start == 0 else first
                stop = min(stop, start) if end == len(time) else stop
    return slice(int(first), int(stop))
