"""Address, top and impact, from the clubhead's markers alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from ...core.arrays import Array, norm, resampled
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...measurement.markers.cleaning import interpolated
from ...measurement.smoothing import sample_rate

_SLOWEST_SWING = 8.0
_FASTEST_SWING = 90.0  # m/s
_SWINGS_APART = 1.0  # s at least, from one peak of speed to the next
_ALSO_A_SWING = 0.5  # of the fastest's speed; a backswing reaches about a quarter
_SMEAR = 0.04  # s, over which a filter as low as 10 Hz spreads the contact
# of the head's speed at least, even when filtered; unfiltered it is over a fifth
_LOSS_TO_A_BALL = 0.1
# Contact leaves a fourth difference about as large as the loss of speed. A cut-off of 60 Hz leaves
# a sixth of that.
_LEAST_KINK = 0.2
_STILL = 0.2  # m/s
_NEAR_THE_BALL = 0.3  # m
_FEWEST_DOWNSWING_FRAMES = 40


@dataclass(frozen=True)
class Events:
    """Frame numbers from 0.

    `impact` is the last frame before contact; `address` is None if it was not captured.
    """

    address: int | None
    top: int
    impact: int


def centroid(points: Array) -> Array:
    """(frames, 3) of (frames, markers, 3). It does not jump when some of the markers drop out."""
    seen = ~np.isnan(points[..., 0])
    whole = np.flatnonzero(seen.sum(axis=1) == seen.sum(axis=1).max())
    frames = np.arange(len(points))
    centre = np.nanmean(points[whole], axis=1)
    offsets = np.full(points.shape, np.nan)
    for marker in np.flatnonzero(seen[whole].any(axis=0)):
        known = seen[whole, marker]
        offsets[:, marker] = resampled(
            frames, whole[known], (centre - points[whole, marker])[known]
        )
    estimates = points + offsets
    counts = (~np.isnan(estimates[..., :1])).sum(axis=1)
    return np.asarray(np.nansum(estimates, axis=1) / np.where(counts, counts, np.nan))


def detect_events(
    time: Array, head: Array, overrides: dict[str, float | None], swing: int | None = None
) -> Events:
    """`head` is (frames, 3).

    `overrides` gives any of the three events as a time (s), and `swing` counts from 1.
    """
    given = {
        name: _frame_at(time, value, name) for name, value in overrides.items() if value is not None
    }
    rate = sample_rate(time)
    seen = ~np.isnan(head[:, 0])
    path = interpolated(time, head)
    velocity = median_filter(np.diff(path, axis=0) / np.diff(time)[:, None], (5, 1), mode="nearest")
    steady = norm(uniform_filter1d(velocity, max(1, int(0.02 * rate)) | 1, axis=0, mode="nearest"))
    if not _SLOWEST_SWING < steady.max() < _FASTEST_SWING:
        raise AffineDriftError(
            f"no swing was found: the clubhead's markers peak at {steady.max():.3g} m/s, and a "
            f"swing reaches {_SLOWEST_SWING:g} to {_FASTEST_SWING:g}. Check that this is a swing "
            "trial, its frame rate and its length unit (--length-unit)."
        )
    peak = given["impact"] - 1 if "impact" in given else _chosen_swing(time, steady, swing, given)
    if _is_filtered_across_impact(time, head, path, peak):
        _refuse_or_warn_of_filtering(float(time[peak]), has_impact="impact" in given)
    early, late = (int(np.searchsorted(time, time[peak] - lead)) for lead in (0.7, 0.1))
    # The top is where the head is slowest among the places farthest from where it is fastest.
    away = norm(path[early:late] - path[peak])
    if "top" not in given and (late <= early or away.max() < 0.7):
        raise AffineDriftError(
            "no swing was found: there is no downswing before the clubhead's peak speed. Export "
            "the whole swing."
        )
    top = (
        given["top"]
        if "top" in given
        else early + int(np.argmin(np.where(away > 0.6 * away.max(), steady[early:late], np.inf)))
    )
    low = (steady[:top] < _STILL) | (np.arange(top) == 0) & (steady[:top] < 5 * _STILL)
    resting = np.flatnonzero(low & (norm(path[:top] - path[top]) > 0.7) & seen[:top])
    address = given.get("address", int(resting[-1]) if resting.size else None)
    impact = given["impact"] if "impact" in given else _impact(time, head, path, peak, address)
    if not (address or 0) <= top < impact - 3:
        raise AffineDriftError(
            f"the events are out of order: address at frame {address}, top at {top}, impact at "
            f"{impact}. Correct them with --address, --top and --impact."
        )
    if "impact" in given:
        _check_given_impact(time, head, path, impact, address)
    if not seen[impact]:
        raise AffineDriftError(
            f"the clubhead's markers are not seen at impact ({time[impact]:.3f} s). Fill that gap "
            "in the capture software."
        )
    around_top = seen[np.abs(time - time[top]) <= 0.012]
    if "top" not in given and (steady[top] > 0.1 * steady.max() or not around_top.all()):
        warn(
            "no_top",
            "The top of the backswing was not captured, so the downswing's figures start at "
            f"{time[top]:.3f} s instead.",
            time=float(time[top]),
        )
    if impact - top < _FEWEST_DOWNSWING_FRAMES or rate < 199:
        warn(
            "low_rate",
            f"The frame rate, {rate:.0f} Hz, is too low for the downswing, which has only "
            f"{impact - top} frames. Speed and torques near impact are unreliable; capture at 240 "
            "Hz or more.",
            rate=rate,
        )
    return Events(address, top, impact)


def _chosen_swing(time: Array, speed: Array, number: int | None, given: Mapping[str, int]) -> int:
    """The frame of the chosen swing's peak speed.

    A given address or top chooses the swing that follows it.
    """
    apart = max(1, int(_SWINGS_APART * sample_rate(time)))
    is_fast = speed >= max(_SLOWEST_SWING, _ALSO_A_SWING * speed.max())
    peaks = np.flatnonzero(is_fast & (speed == maximum_filter1d(speed, 2 * apart - 1)))
    peaks = peaks[np.diff(peaks, prepend=-apart) >= apart]  # a level top counts once
    swings = [
        f"{k} at {time[peak]:.2f} s ({speed[peak]:.1f} m/s)"
        for k, peak in enumerate(peaks, start=1)
    ]
    if number is not None:
        if number not in range(1, len(peaks) + 1):
            raise AffineDriftError(
                f"there is no swing {number}. The file's swings are: {listed(swings)}. Choose "
                "with --swing."
            )
        return int(peaks[number - 1])
    if given and (later := peaks[peaks > max(given.values())]).size:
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


def _is_filtered_across_impact(time: Array, head: Array, path: Array, peak: int) -> bool:
    """Whether the head loses speed as it does to a ball, but without the kink that contact leaves
    in its path.
    """
    rate = sample_rate(time)
    reach = max(4, round(_SMEAR * rate))
    near = slice(max(0, peak - reach), peak + 2 * reach)
    if near.stop > len(time) or np.isnan(head[near]).any():
        return False
    speed = norm(np.diff(path[near], axis=0)) * rate
    after = speed[np.argmax(speed[: 3 * reach // 2]) :][: 3 * reach // 2]
    loss = after[0] - after.min()
    slowing = -np.diff(after)
    # A practice swing slows ever faster past the ball, where a struck one slows at once and then
    # levels off.
    hardest = int(np.argmax(slowing[: 2 * reach // 3]))
    levels_off = slowing[hardest:].min() < 0.7 * slowing[hardest]
    kink = norm(np.diff(path[near], 4, axis=0)).max() * rate
    return bool(loss > _LOSS_TO_A_BALL * after[0] and levels_off and kink < _LEAST_KINK * loss)


def _refuse_or_warn_of_filtering(time: float, has_impact: bool) -> None:
    cause = (
        f"the capture was filtered across impact: near {time:.3f} s the clubhead loses its speed "
        "smoothly, where a ball takes it within one frame. That lowers the clubhead's speed by "
        "10 to 20% and ruins the torques before impact. Export the markers again without the "
        "low-pass filter"
    )
    if not has_impact:
        raise AffineDriftError(f"{cause}, or give --impact to go on all the same.")
    warn("filtered_across_impact", f"{cause[0].upper()}{cause[1:]}.", severe=True, time=time)


def _frame_at(time: Array, value: float, name: str) -> int:
    if not time[0] <= value <= time[-1]:
        raise AffineDriftError(
            f"{name} is given as {value:g} s, but the capture runs from {time[0]:g} to "
            f"{time[-1]:g} s. Give it in seconds."
        )
    return int(np.argmin(np.abs(time - value)))


def _check_given_impact(
    time: Array, head: Array, path: Array, given: int, address: int | None
) -> None:
    found = _contact(time, head, path, given - 1, address)
    if found is not None and found < given:
        warn(
            "impact_late",
            f"The clubhead is already slowed by the ball after {time[found]:.4f} s, "
            "before the given impact. Smoothing across contact ruins speed and torques: give the "
            "last frame before it.",
            severe=True,
            time=float(time[found]),
        )


def _contact(time: Array, head: Array, path: Array, peak: int, address: int | None) -> int | None:
    """The last frame before the speed breaks from its trend, near the frame `peak` and near the
    ball.
    """
    rate = sample_rate(time)
    lag = max(1, round(0.002 * rate))
    speed = norm(head[lag:] - head[:-lag]) / (time[lag:] - time[:-lag])  # entry k starts at frame k
    reach = int(0.05 * rate) + 2 * lag
    near = np.arange(max(3 * lag, peak - reach), min(len(speed), peak + reach))
    shortfall = 2 * speed[near - lag] - speed[near - 2 * lag] - speed[near]
    lasting = np.fmin(
        *(speed[near - lag] - speed[np.minimum(near + k * lag, len(speed) - 1)] for k in (1, 2))
    )
    fastest = np.nanmax(np.r_[speed[near], 0.0])
    noise = 1.5 * np.nanmedian(np.abs(shortfall)) if np.isfinite(shortfall).any() else 0.0
    struck = np.flatnonzero(
        (lasting > 0.1 * fastest) & (shortfall > max(0.022 * fastest, 4 * noise))
    )
    at_the_ball = (
        address is None
        or norm(path[near[struck]] - path[address]) < _NEAR_THE_BALL + fastest / rate
    )
    struck = struck[(shortfall[struck] > 0.08 * lasting[struck]) & at_the_ball]
    if struck.size and np.nanmax(shortfall[struck[0] : struck[0] + 2 * lag + 1]) > 0.05 * fastest:
        # With a lag of several frames, the shortfall shows only once the contact is well inside the
        # span.
        return int(near[struck[0]]) + lag // 2
    return None


def _impact(time: Array, head: Array, path: Array, peak: int, address: int | None) -> int:
    """The last frame before contact or, if none shows, before the head passes the ball."""
    contact = _contact(time, head, path, peak, address)
    if contact is not None:
        return contact
    if address is None:
        raise AffineDriftError(
            "impact was not found: the clubhead never slows abruptly, and there is no address. "
            "Give it with --impact."
        )
    heading = path[peak + 1] - path[peak]
    frames = np.flatnonzero(np.abs(time - time[peak]) < 0.11)
    before = frames[((path[frames] - path[address]) @ heading < 0) & ~np.isnan(head[frames, 0])]
    if not before.size or norm(path[before[-1]] - path[address]) > _NEAR_THE_BALL + norm(heading):
        raise AffineDriftError(
            "impact was not found: the clubhead is not seen returning to the ball. Export the "
            "whole swing, or give --impact."
        )
    warn(
        "no_contact",
        "No ball contact shows in the clubhead's speed. Impact is taken as the last frame seen "
        "before the head passes its address position, which is "
        f"{norm(path[before[-1]] - path[address]):.2f} m short of it.",
        time=float(time[before[-1]]),
    )
    return int(before[-1])
