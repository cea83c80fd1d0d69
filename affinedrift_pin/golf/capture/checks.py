"""What can be wrong with a fitted swing."""

import numpy as np

from ...analysis.what_if.outcomes import frame_speed
from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError
from ...core.notices import warn
from ...human_body.chains import ROLES, limb_groups
from ...human_body.limbs import LEG_GROUPS
from ...measurement.markers.cleaning import interpolated
from ...measurement.markers.fit import MarkerFit
from ...measurement.smoothing import gaps, sample_rate
from ...motion.motion import Motion
from ...plant.plant import Plant
from ..model.club import NOMINAL_CLUBS, Club, checked_club
from .trial import Swing

# Real hands sit within about 4 cm of the model's place on the grip. Farther, the fit is making up
# for the club.
_MOST_GRIP_SHIFT = 0.08  # m
# The miss of the club's markers (m RMS) that gets a warning, and that is refused.
_POOR_CLUB = 0.01
_HOPELESS_CLUB = 0.05
_HOPELESS_SPEED = 1.5  # the model's clubhead speed over its markers', beyond which a fit is refused
_HARMLESS_GAP = 0.015  # s of the downswing for which one of the club's clusters may be unseen
_IMPOSSIBLE_EFFORT = 2.5  # times a joint's bound


def check_the_club(plant: Plant, club: Club, is_assumed: bool) -> None:
    """Refuse an assumed club of the wrong length, or warn of one that the user named.

    A calibration finds room for such a club by sliding the hands along its grip.
    """
    shift = float(plant.robot.joints["lead_grip"].origin[2, 3])
    if abs(shift) <= _MOST_GRIP_SHIFT:
        return
    length = club.length - shift
    likeliest = min(NOMINAL_CLUBS, key=lambda name: abs(checked_club(name).length - length))
    direction = "down" if shift > 0 else "up"
    advice = "--club with" if likeliest == club.like else f"--club {likeliest}, or"
    message = (
        f"markers do not match the assumed club, a {club.like} of {club.length:.2f} m. The hands "
        f"had to slide {100 * abs(shift):.0f} cm {direction} the grip, as for a club of about "
        f"{length:.2f} m, so the forces would be wrong. Give {advice} a file of the real club's "
        "properties."
    )
    if is_assumed:
        raise AffineDriftError(f"the {message}")
    # A user who names the club may know that the golfer grips it far down.
    warn("club_mismatch", f"The {message}", severe=True, shift=shift, length=length)


def refuse_a_hopeless_fit(fit: MarkerFit, trial: Swing) -> None:
    """Refuse a fit whose club is far from its markers, or much faster than they are."""
    miss = fit.rms(*trial.markers.club)
    head = interpolated(trial.time, trial.markers.head_path())
    measured = np.max(norm(np.diff(head, axis=0)) / np.diff(trial.time))
    fitted = frame_speed(fit.plant, fit.motion.q, fit.motion.v, "clubhead").max()
    if miss > _HOPELESS_CLUB or fitted > _HOPELESS_SPEED * measured:
        raise AffineDriftError(
            "the fit is hopeless, so no result is given: the club's markers miss the model by "
            f"{1000 * miss:.0f} mm RMS, and the model's clubhead reaches {fitted:.0f} m/s where "
            f"its markers reach {measured:.0f}. Check the labels, the club and the calibration."
        )


def warn_of_the_club(fit: MarkerFit, trial: Swing) -> None:
    """Warn if the club fits its markers poorly, or if a cluster is hidden in the downswing."""
    markers = trial.markers
    miss = fit.rms(*markers.club)
    if miss > _POOR_CLUB:
        warn(
            "poor_club_fit",
            f"The club's markers miss the model by {1000 * miss:.0f} mm RMS. Check "
            "their labels, and that any calibration is this club's.",
            severe=True,
            rms=miss,
        )

    def is_hidden(cluster: tuple[str, ...]) -> Array:
        columns = [fit.markers.index(label) for label in cluster]
        return np.asarray(np.isnan(fit.errors[trial.events.top :, columns]).all(axis=1))

    spans = gaps(is_hidden(markers.head) | is_hidden(markers.shaft))
    longest = float(np.diff(spans).max(initial=0) / sample_rate(trial.time))
    if longest > _HARMLESS_GAP:
        warn(
            "club_unseen",
            f"Part of the club is unseen for {1000 * longest:.0f} ms of the "
            "downswing. Distrust the torques there.",
            severe=True,
            duration=longest,
        )


def warn_of_impossible_torques(motion: Motion) -> None:
    """Warn of the largest torque if it is several times its joint's bound.

    A jump in the markers hardly moves their RMS, but it shows here.
    """
    plant = motion.plant
    checked = set(plant.coordinates)
    if motion.ground and not motion.ground.has_measured_loads:
        # The legs then make up for every error in the net ground force. The centre of pressure is
        # the test of that.
        checked.difference_update(*limb_groups(LEG_GROUPS, ROLES).values())
    joints = plant.robot.joints
    bounds = [joints[name].effort if name in checked else np.inf for name in plant.inputs]
    effort = np.abs(motion.u) / bounds
    if effort.max() > _IMPOSSIBLE_EFFORT:
        sample, channel = np.unravel_index(np.argmax(effort), effort.shape)
        name = plant.inputs[channel]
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
