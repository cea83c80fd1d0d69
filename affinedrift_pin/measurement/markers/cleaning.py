"""Marker tracks before any model sees them: spikes, swapped labels and short gaps.

Points are (frames, markers, 3) in metres, NaN where unseen.
"""

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from ...core.arrays import Array, norm, resampled
from ..smoothing import gaps, sample_rate, smoothed

#: A gap up to this long (s), between seen frames, can be bridged from the marker's own track.
BRIDGEABLE = 0.1
_BRIDGE_CUTOFF = 25.0  # Hz
_BRIDGE_ORDER = 4
# A longer gap is bridged too, if such a bridge is accurate wherever it can be tried.
_LONGEST_TRIED = 0.3  # s
_TRIED_MISS = 0.005  # m

_FROZEN_MOVE = 0.0005  # m in a frame; a marker that is slower loses nothing by freezing briefly
_SPIKE = 0.02  # m out of line, beyond two frames' travel
_SWAP_JUMP = 0.03  # m from where a marker was heading, at which its label may have been swapped


def frozen_samples(track: Array) -> Array:
    """Mark the frames in which a moving marker (frames, 3) repeats its last value exactly.

    Some software fills a gap in that way.
    """
    changes = np.diff(track, axis=0)
    steps = norm(changes)
    frozen = np.zeros(len(track), dtype=bool)
    if not (steps == 0).any() or not (steps > 0).any():
        return frozen
    # Rounding makes a slow marker repeat too, and then move by its last digit.
    sizes = np.abs(changes)
    last_digit = sizes[sizes > 0].min()
    least_move = max(_FROZEN_MOVE, 2.5 * last_digit)
    padded = np.pad(steps, 2)
    for first, stop in gaps(steps == 0):
        # The two steps before the repeats, and the two after them.
        earlier, arriving = padded[first : first + 2]
        leaving, later = padded[stop + 2 : stop + 4]
        stops_dead = arriving > max(4 * least_move, 0.8 * earlier) and stop - first > 1
        catches_up = leaving > least_move + 1.5 * later and (later > 0 or arriving > 0)
        frozen[first + 1 : stop + 1] = stops_dead or catches_up
    return frozen


def without_leaps(points: Array) -> Array:
    """Return the points with swapped labels put back and spikes blanked."""
    points = _unswapped(points)
    for track in points.swapaxes(0, 1):
        track[_spikes(track)] = np.nan
    return points


def _unswapped(points: Array) -> Array:
    """Where two markers each jump to where the other was heading, give them their labels back."""
    points = points.copy()
    jumps = norm(np.diff(points, 2, axis=0)) > _SWAP_JUMP
    for frame in np.flatnonzero(jumps.sum(axis=1) > 1) + 2:
        expected = 2 * points[frame - 1] - points[frame - 2]
        # Entry (i, j) is how far marker i lies from where marker j was expected.
        misses = norm(points[frame, :, None] - expected)
        own = np.diag(misses)
        as_labelled = np.minimum.outer(own, own)
        if_swapped = np.maximum(misses, misses.T)
        is_swapped = (if_swapped < 0.25 * as_labelled) & (as_labelled > _SWAP_JUMP)
        for pair in np.argwhere(np.triu(is_swapped, 1)):
            points[frame:, pair] = points[frame:, pair[::-1]]
    return points


def _spikes(track: Array) -> Array:
    """Mark the frames in which a marker (frames, 3) leaps out of line for a frame or two."""
    seen = np.flatnonzero(~np.isnan(track[:, 0]))
    is_spike = np.zeros(len(track), dtype=bool)
    window = 9  # frames, over which the usual step is taken
    if len(seen) > window:
        places = track[seen]
        steps = norm(np.diff(places, axis=0)) / np.diff(seen)
        usual = median_filter(steps, window, mode="mirror")
        allowed = _SPIKE + 2 * np.r_[usual, usual[-1]]
        out_of_line = norm(places - median_filter(places, (5, 1), mode="nearest"))
        has_neighbours = np.gradient(seen) == 1
        is_spike[seen] = (out_of_line > allowed) & has_neighbours
    return is_spike


def seen_median(values: Array) -> Array:
    """Return the median over the frames, leaving out NaN. It is zero for what is never seen."""
    never_seen = np.isnan(values).all(axis=0)
    return np.asarray(np.nanmedian(np.where(never_seen, 0.0, values), axis=0))


def bridged(time: Array, points: Array) -> Array:
    """Return the points with their bridgeable gaps filled smoothly."""
    tracks = [_bridged_track(time, track) for track in points.swapaxes(0, 1)]
    return np.stack(tracks, axis=1)


def _bridged_track(time: Array, track: Array) -> Array:
    filled = track.copy()
    is_short_gap = np.zeros(len(time), dtype=bool)
    for first, stop in gaps(np.isnan(track[:, 0])):
        if first == 0 or stop == len(time):
            continue
        span = time[stop - 1] - time[first]
        if span < BRIDGEABLE:
            is_short_gap[first:stop] = True
        elif span < _LONGEST_TRIED:
            # Nothing faster than about one cycle in the gap can be followed across it.
            cutoff = 1 / span
            if _trial_miss(time, track, stop - first, cutoff) < _TRIED_MISS:
                filled[first:stop] = _smooth_path(time, track, cutoff)[first:stop]
    if is_short_gap.any():
        filled[is_short_gap] = _smooth_path(time, track, _BRIDGE_CUTOFF)[is_short_gap]
    return filled


def _smooth_path(time: Array, track: Array, cutoff: float) -> Array:
    """Return the smooth path (frames, 3) through what was seen of a track."""
    weights = np.where(np.isnan(track[:, 0]), 1e-9, 1.0)
    cutoff = min(cutoff, 0.2 * sample_rate(time))
    spline = smoothed(time, interpolated(time, track), cutoff, _BRIDGE_ORDER, weights)
    return np.asarray(spline(time))


def _trial_miss(time: Array, track: Array, length: int, cutoff: float) -> float:
    """Return a bridge's largest miss (m) when each seen stretch of `length` frames is hidden."""
    # A bridge needs a stretch of frames on each side to rest on.
    can_be_tried = ~binary_dilation(np.isnan(track[:, 0]), iterations=length, border_value=1)
    if can_be_tried.sum() < 3 * length:
        return np.inf
    stretch = np.arange(len(time)) // length
    misses = np.zeros(len(time))
    # Every third stretch is hidden at once.
    for turn in range(3):
        hidden = can_be_tried & (stretch % 3 == turn)
        path = _smooth_path(time, np.where(hidden[:, None], np.nan, track), cutoff)
        misses[hidden] = norm(path - track)[hidden]
    return float(misses.max())


def interpolated(time: Array, track: Array) -> Array:
    """Return a track (frames, k) with straight lines across its gaps, and level beyond its ends."""
    seen = ~np.isnan(track[:, 0])
    return resampled(time, time[seen], track[seen])


def without_ragged_ends(time: Array, points: Array) -> slice:
    """Return the frames between any short gaps at the very ends, which cannot be bridged."""
    first = 0
    stop = len(time)
    for unseen in np.isnan(points[..., 0]).T:
        for gap_first, gap_stop in gaps(unseen):
            if time[gap_stop - 1] - time[gap_first] >= BRIDGEABLE:
                continue
            if gap_first == 0:
                first = max(first, gap_stop)
            if gap_stop == len(time):
                stop = min(stop, gap_first)
    return slice(int(first), int(stop))
