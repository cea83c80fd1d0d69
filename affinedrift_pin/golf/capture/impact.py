"""Find the ball's contact in the clubhead's path, and notice a filter that has smeared it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError
from ...core.notices import warn

_NEAR_THE_BALL = 0.3  # m from the head's place at address, beyond one frame's travel
_SPEED_SPAN = 0.002  # s at least, over which a speed is measured
_CONTACT_REACH = 0.05  # s on each side of the peak speed, within which contact is sought
_PASSING_REACH = 0.11  # s, likewise, within which the head passes the ball
_SMEAR = 0.04  # s, over which a filter as low as 10 Hz spreads the contact
# A ball takes at least this share of the head's speed, even when filtered. Unfiltered, it takes
# over a fifth.
_LOSS_TO_A_BALL = 0.1
# Contact leaves a fourth difference about as large as the loss of speed. A cut-off of 60 Hz leaves
# a sixth of that.
_LEAST_KINK = 0.2


@dataclass(frozen=True, eq=False)
class HeadTrack:
    """The clubhead's path through a capture."""

    time: Array
    rate: float  # Hz
    measured: Array  # (frames, 3) in metres, NaN where unseen
    path: Array  # the same, with straight lines across the gaps

    @property
    def seen(self) -> Array:
        """(frames,): where the head was measured."""
        return np.asarray(~np.isnan(self.measured[:, 0]))

    def distance(self, frames: int | slice | Array, other: int) -> Array:
        """Return how far (m) the head is at these frames from its place at the frame `other`."""
        return norm(self.path[frames] - self.path[other])


def find_impact(head: HeadTrack, peak: int, address: int | None) -> int:
    """Return the last frame before contact or, if none shows, before the head passes the ball.

    `peak` is the frame of the head's peak speed.
    """
    contact = _find_contact(head, peak, address)
    if contact is not None:
        return contact
    if address is None:
        raise AffineDriftError(
            "impact was not found: the clubhead never slows abruptly, and there is no address. "
            "Give it with --impact."
        )

    step = head.path[peak + 1] - head.path[peak]
    is_near = np.abs(head.time - head.time[peak]) < _PASSING_REACH
    is_behind = (head.path - head.path[address]) @ step < 0
    before = np.flatnonzero(is_near & is_behind & head.seen)
    short_by = head.distance(before[-1], address) if before.size else np.inf
    if short_by > _NEAR_THE_BALL + norm(step):
        raise AffineDriftError(
            "impact was not found: the clubhead is not seen returning to the ball. Export the "
            "whole swing, or give --impact."
        )
    impact = int(before[-1])
    warn(
        "no_contact",
        "No ball contact shows in the clubhead's speed. Impact is taken as the last frame seen "
        f"before the head passes its address position, which is {short_by:.2f} m short of it.",
        time=float(head.time[impact]),
    )
    return impact


def warn_of_late_impact(head: HeadTrack, impact: int, address: int | None) -> None:
    """Warn if contact shows before the frame that the user gave as impact."""
    contact = _find_contact(head, impact - 1, address)
    if contact is not None and contact < impact:
        time = float(head.time[contact])
        warn(
            "impact_late",
            f"The clubhead is already slowed by the ball after {time:.4f} s, before the given "
            "impact. Smoothing across contact ruins speed and torques: give the last frame before "
            "it.",
            severe=True,
            time=time,
        )


def _find_contact(head: HeadTrack, peak: int, address: int | None) -> int | None:
    """Return the last frame before the speed breaks from its trend, near `peak` and the ball."""
    lag = max(1, round(_SPEED_SPAN * head.rate))
    # Entry k is the mean speed from frame k to frame k + lag.
    travel = norm(head.measured[lag:] - head.measured[:-lag])
    speed = travel / (head.time[lag:] - head.time[:-lag])
    reach = int(_CONTACT_REACH * head.rate) + 2 * lag
    near = np.arange(max(3 * lag, peak - reach), min(len(speed), peak + reach))
    fastest = np.nanmax(np.r_[speed[near], 0.0])

    # How far each speed falls short of the line through the two before it.
    before = speed[near - lag]
    shortfall = 2 * before - speed[near - 2 * lag] - speed[near]
    noise = 1.5 * np.nanmedian(np.abs(shortfall)) if np.isfinite(shortfall).any() else 0.0
    # A marker's glitch passes, but what the ball takes is still gone two spans later.
    after = speed.take([near + lag, near + 2 * lag], mode="clip")
    lasting_loss = before - np.fmax(*after)

    is_struck = lasting_loss > 0.1 * fastest
    is_struck &= shortfall > max(0.022 * fastest, 4 * noise)
    is_struck &= shortfall > 0.08 * lasting_loss
    if address is not None:
        is_struck &= head.distance(near, address) < _NEAR_THE_BALL + fastest / head.rate
    if not is_struck.any():
        return None
    first = np.argmax(is_struck)
    # Contact late in a span shows only a little there, but it must show clearly soon after.
    if np.nanmax(shortfall[first : first + 2 * lag + 1]) <= 0.05 * fastest:
        return None
    # With a lag of several frames, the shortfall shows only once contact is well inside the span.
    return int(near[first]) + lag // 2


def check_unfiltered(head: HeadTrack, peak: int, is_impact_given: bool) -> None:
    """Refuse a capture that was filtered across impact, or only warn if the user gave impact."""
    if not _is_filtered_across_impact(head, peak):
        return
    time = float(head.time[peak])
    cause = (
        f"capture was filtered across impact: near {time:.3f} s the clubhead loses its speed "
        "smoothly, where a ball takes it within one frame. That lowers the clubhead's speed by "
        "10 to 20% and ruins the torques before impact. Export the markers again without the "
        "low-pass filter"
    )
    if not is_impact_given:
        raise AffineDriftError(f"the {cause}, or give --impact to go on all the same.")
    warn("filtered_across_impact", f"The {cause}.", severe=True, time=time)


def _is_filtered_across_impact(head: HeadTrack, peak: int) -> bool:
    """Tell whether the head loses speed as it does to a ball, but with no kink in its path."""
    reach = max(4, round(_SMEAR * head.rate))
    near = slice(max(0, peak - reach), peak + 2 * reach)
    if near.stop > len(head.time) or not head.seen[near].all():
        return False
    path = head.path[near]
    speed = norm(np.diff(path, axis=0)) * head.rate
    window = 3 * reach // 2
    fastest = np.argmax(speed[:window])
    after = speed[fastest : fastest + window]
    loss = speed[fastest] - after.min()

    # A practice swing slows ever faster past the ball. A struck one slows at once, then levels off.
    slowing = -np.diff(after)
    hardest = np.argmax(slowing[: 2 * reach // 3])
    levels_off = slowing[hardest:].min() < 0.7 * slowing[hardest]
    kink = norm(np.diff(path, 4, axis=0)).max() * head.rate
    is_struck = loss > _LOSS_TO_A_BALL * speed[fastest] and levels_off
    return bool(is_struck and kink < _LEAST_KINK * loss)
