"""Address, top and impact, from the clubhead's markers alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...measurement.markers.cleaning import interpolated
from ...measurement.smoothing import sample_rate
from .impact import HeadTrack, check_unfiltered, find_impact, warn_of_late_impact

# The range (m/s) of the clubhead's peak speed in a swing.
_SLOWEST_SWING = 8.0
_FASTEST_SWING = 90.0
_SWINGS_APART = 1.0  # s at least, from one peak of speed to the next
_ALSO_A_SWING = 0.5  # of the fastest's speed; a backswing reaches about a quarter
_SPEED_WINDOW = 0.02  # s, over which the head's velocity is averaged

# The range (s) of a downswing's duration, within which the top is sought.
_SHORTEST_DOWNSWING = 0.1
_LONGEST_DOWNSWING = 0.7
_LEAST_BACKSWING = 0.7  # m, between the head at the top and at the ball
_FASTEST_AT_TOP = 0.1  # of the peak speed; a head that is faster is already on its way down
_AROUND_TOP = 0.012  # s on each side of the top, in which the head must be seen

_STILL = 0.2  # m/s
_STILL_AT_START = 1.0  # m/s, for a capture that starts just as the club is taken away

_FEWEST_DOWNSWING_FRAMES = 40
_LOWEST_RATE = 199  # Hz, which lets a nominal 200 Hz pass


@dataclass(frozen=True)
class Events:
    """A swing's events, as frame numbers from 0."""

    #: None if it was not captured.
    address: int | None
    top: int
    #: The last frame before contact.
    impact: int


def detect_events(
    time: Array, head: Array, overrides: dict[str, float | None], swing: int | None = None
) -> Events:
    """Find the events of one swing, and warn of what makes them doubtful.

    Args:
        time: The frames' times (s).
        head: The clubhead's position (frames, 3) in metres, NaN where unseen.
        overrides: The times (s) of any events that the user gave, by name.
        swing: Which of several swings, from 1. By default it is the fastest.
    """
    given = {
        name: _frame_at(time, value, name) for name, value in overrides.items() if value is not None
    }
    track = HeadTrack(time, sample_rate(time), head, interpolated(time, head))
    speed = _steady_speed(track)
    if not _SLOWEST_SWING < speed.max() < _FASTEST_SWING:
        raise AffineDriftError(
            f"no swing was found: the clubhead's markers peak at {speed.max():.3g} m/s, and a "
            f"swing reaches {_SLOWEST_SWING:g} to {_FASTEST_SWING:g}. Check that this is a swing "
            "trial, its frame rate and its length unit (--length-unit)."
        )
    peak = given["impact"] - 1 if "impact" in given else _chosen_peak(track, speed, swing, given)
    check_unfiltered(track, peak, is_impact_given="impact" in given)

    top = given["top"] if "top" in given else _find_top(track, speed, peak)
    address = given.get("address", _find_address(track, speed, top))
    impact = given["impact"] if "impact" in given else find_impact(track, peak, address)

    if not (address or 0) <= top < impact - 3:
        raise AffineDriftError(
            f"the events are out of order: address at frame {address}, top at {top}, impact at "
            f"{impact}. Correct them with --address, --top and --impact."
        )
    if "impact" in given:
        warn_of_late_impact(track, impact, address)
    if not track.seen[impact]:
        raise AffineDriftError(
            f"the clubhead's markers are not seen at impact ({time[impact]:.3f} s). Fill that gap "
            "in the capture software."
        )
    if "top" not in given:
        _warn_of_missing_top(track, speed, top)
    _warn_of_low_rate(track.rate, downswing_frames=impact - top)
    return Events(address, top, impact)


def _frame_at(time: Array, value: float, name: str) -> int:
    """Return the frame nearest to the time (s) that the user gave for the event `name`."""
    if not time[0] <= value <= time[-1]:
        raise AffineDriftError(
            f"{name} is given as {value:g} s, but the capture runs from {time[0]:g} to "
            f"{time[-1]:g} s. Give it in seconds."
        )
    return int(np.argmin(np.abs(time - value)))


def _steady_speed(head: HeadTrack) -> Array:
    """Return the head's speed (m/s) from each frame to the next, without spikes or jitter."""
    velocity = np.diff(head.path, axis=0) / np.diff(head.time)[:, None]
    velocity = median_filter(velocity, (5, 1), mode="nearest")
    odd_window = int(_SPEED_WINDOW * head.rate) // 2 * 2 + 1
    return norm(uniform_filter1d(velocity, odd_window, axis=0, mode="nearest"))


def _chosen_peak(head: HeadTrack, speed: Array, swing: int | None, given: Mapping[str, int]) -> int:
    """Return the frame of peak speed in the chosen swing.

    That is the numbered one, or else the first after a given address or top, or else the fastest.
    """
    apart = max(1, int(_SWINGS_APART * head.rate))
    is_fast = speed >= max(_SLOWEST_SWING, _ALSO_A_SWING * speed.max())
    is_highest = speed == maximum_filter1d(speed, 2 * apart - 1)
    peaks = np.flatnonzero(is_fast & is_highest)
    peaks = peaks[np.diff(peaks, prepend=-apart) >= apart]  # a level peak counts once
    swings = [
        f"{number} at {head.time[peak]:.2f} s ({speed[peak]:.1f} m/s)"
        for number, peak in enumerate(peaks, start=1)
    ]
    if swing is not None:
        if swing not in range(1, len(peaks) + 1):
            raise AffineDriftError(
                f"there is no swing {swing}. The file's swings are: {listed(swings)}. Choose "
                "with --swing."
            )
        return int(peaks[swing - 1])
    if given:
        later = peaks[peaks > max(given.values())]
        if later.size:
            return int(later[0])

    fastest = int(np.argmax(speed[peaks]))
    if len(peaks) > 1:
        warn(
            "several_swings",
            f"The file holds {len(peaks)} swings: {listed(swings)}. The fastest, swing "
            f"{fastest + 1}, is used. Choose another with --swing.",
            swings=swings,
            used=fastest + 1,
        )
    return int(peaks[fastest])


def _find_top(head: HeadTrack, speed: Array, peak: int) -> int:
    """Return the frame where the head is slowest, among those far from where it is fastest."""
    leads = np.array([_LONGEST_DOWNSWING, _SHORTEST_DOWNSWING])
    frames = np.arange(*np.searchsorted(head.time, head.time[peak] - leads))
    distance = head.distance(frames, peak)
    if distance.max(initial=0.0) < _LEAST_BACKSWING:
        raise AffineDriftError(
            "no swing was found: there is no downswing before the clubhead's peak speed. Export "
            "the whole swing."
        )
    far = frames[distance > 0.6 * distance.max()]
    return int(far[np.argmin(speed[far])])


def _find_address(head: HeadTrack, speed: Array, top: int) -> int | None:
    """Return the last frame before the top in which the head is seen still, far from the top."""
    frames = np.arange(top)
    is_still = speed[frames] < np.where(frames == 0, _STILL_AT_START, _STILL)
    is_down = head.distance(frames, top) > _LEAST_BACKSWING
    resting = frames[is_still & is_down & head.seen[frames]]
    return int(resting[-1]) if resting.size else None


def _warn_of_missing_top(head: HeadTrack, speed: Array, top: int) -> None:
    time = float(head.time[top])
    is_around = np.abs(head.time - time) <= _AROUND_TOP
    if speed[top] > _FASTEST_AT_TOP * speed.max() or not head.seen[is_around].all():
        warn(
            "no_top",
            "The top of the backswing was not captured, so the downswing's figures start at "
            f"{time:.3f} s instead.",
            time=time,
        )


def _warn_of_low_rate(rate: float, downswing_frames: int) -> None:
    if downswing_frames < _FEWEST_DOWNSWING_FRAMES or rate < _LOWEST_RATE:
        warn(
            "low_rate",
            f"The frame rate, {rate:.0f} Hz, is too low for the downswing, which has only "
            f"{downswing_frames} frames. Speed and torques near impact are unreliable; capture at "
            "240 Hz or more.",
            rate=rate,
        )
