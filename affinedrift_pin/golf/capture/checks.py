"""What can be wrong with a fitted swing."""

import numpy as np

from ...analysis.what_if.outcomes import frame_speed
from ...core.arrays import norm
from ...core.errors import AffineDriftError
from ...core.notices import warn
from ...human.chains import limb_groups
from ...human.limbs import LEG_GROUPS
from ...measurement.markers.cleaning import interpolated
from ...measurement.markers.fit import MarkerFit
from ...measurement.smoothing import gaps, sample_rate
from ...motion.motion import Motion
from ...plant.plant import Plant
from ..model.club import NOMINAL_CLUBS, Club, checked_club
from .events import centroid
from .trial import Swing


def warn_of_the_club(fit: MarkerFit, trial: Swing) -> None:
    parts = (trial.markers.head, trial.markers.shaft)
    if (miss := fit.rms(*parts[0], *parts[1])) > 0.01:
        warn(
            "poor_club_fit",
            f"The club's markers miss the model by {1000 * miss:.0f} mm RMS. Check "
            "their labels, and that any calibration is this club's.",
            severe=True,
            rms=miss,
        )
    downswing = fit.errors[trial.events.top :]
    hidden = [
        np.isnan(downswing[:, [fit.markers.index(name) for name in part]]).all(axis=1)
        for part in parts
    ]
    longest = max(
        (stop - first for first, stop in gaps(np.any(hidden, axis=0))), default=0
    ) / sample_rate(trial.time)
    if longest > _HARMLESS_GAP:
        warn(
            "club_unseen",
            f"Part of the club is unseen for {1000 * longest:.0f} ms of the "
            "downswing. Distrust the torques there.",
            severe=True,
            duration=float(longest),
        )


def warn_of_impossible_torques(motion: Motion) -> None:
    """A jump in the markers hardly moves their RMS, but no golfer is several times stronger than
    the bounds.
    """
    effort = np.abs(motion.u) / [
        motion.plant.robot.joints[name].effort if name in motion.plant.coordinates else np.inf
        for name in motion.plant.inputs
    ]
    if motion.ground and not motion.ground.has_measured_loads:
        # The legs then make up for every error in the net ground force. The centre of pressure is
        # the test of that.
        legs = {name for joints in limb_groups(LEG_GROUPS).values() for name in joints}
        effort = effort * [name not in legs for name in motion.plant.inputs]
    sample, channel = np.unravel_index(np.argmax(effort), effort.shape)
    if effort.max() > _IMPOSSIBLE_EFFORT:
        name = motion.plant.inputs[channel]
        torque = float(motion.u[sample, channel])
        time = float(motion.time[sample])
        warn(
            "impossible_torque",
            f"The input {name} needs {torque:.0f} N·m at {time:.3f} s, which no golfer has. Do "
            "not rely on the torques. Look there for a gap, a swapped label or a late impact.",
            severe=True,
            input=name,
            torque=torque,
            time=time,
        )


_IMPOSSIBLE_EFFORT = 2.5  # times the bound
_HARMLESS_GAP = 0.015  # s


# Real hands sit within about 4 cm of the model's place on the grip. Farther, the fit is making up
# for the club.
_MOST_GRIP_SHIFT = 0.08  # m
_HOPELESS_CLUB = 0.05  # m RMS
_HOPELESS_SPEED = 1.5  # times the markers' own


def check_the_club(plant: Plant, club: Club, is_assumed: bool) -> None:
    """A fit finds room for a club of the wrong length by sliding the hands along its grip."""
    shift = float(plant.robot.joints["lead_grip"].origin[2, 3])
    if abs(shift) > _MOST_GRIP_SHIFT:
        length = club.length - shift
        likeliest = min(NOMINAL_CLUBS, key=lambda name: abs(checked_club(name).length - length))
        advice = f"--club {likeliest}, or " if likeliest != club.like else "--club with "
        message = (
            f"the markers do not match the assumed club, a {club.like} of {club.length:.2f} m. "
            f"The hands had to slide {100 * abs(shift):.0f} cm {'down' if shift > 0 else 'up'} "
            f"the grip, as for a club of about {length:.2f} m, so the forces would be wrong. Give "
            f"{advice}a file of the real club's properties."
        )
        if is_assumed:
            raise AffineDriftError(message)
        # A user who names the club may know that the golfer grips it far down.
        warn(
            "club_mismatch",
            message[0].upper() + message[1:],
            severe=True,
            shift=shift,
            length=length,
        )


def refuse_a_hopeless_fit(fit: MarkerFit, trial: Swing) -> None:
    motion = fit.motion
    markers = trial.markers
    miss = fit.rms(*markers.head, *markers.shaft)
    head = interpolated(trial.time, centroid(markers.stacked(markers.head)))
    measured = (norm(np.diff(head, axis=0)) / np.diff(trial.time)).max()
    fitted = frame_speed(motion.plant, motion.q, motion.v, "clubhead").max()
    if miss > _HOPELESS_CLUB or fitted > _HOPELESS_SPEED * measured:
        raise AffineDriftError(
            "the fit is hopeless, so no result is given: the club's markers miss the model by "
            f"{1000 * miss:.0f} mm RMS, and the model's clubhead reaches {fitted:.0f} m/s where "
            f"its markers reach {measured:.0f}. Check the labels, the club and the calibration."
        )
