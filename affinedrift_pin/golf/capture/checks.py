"""What can be wrong with a fitted swing."""

import numpy as np

from ..._notices import warn
from ...measurement.markers.fit import Fit
from ...measurement.smoothing import gaps, sample_rate
from ...motion.trajectory import Trajectory
from .trial import Swing


def warn_of_the_club(fit: Fit, trial: Swing) -> None:
    parts = (trial.markers.head, trial.markers.shaft)
    if (miss := fit.rms(*parts[0], *parts[1])) > 0.01:
        warn(
            "poor_club_fit",
            f"POOR FIT: the club's markers miss the model by {1000 * miss:.0f} mm RMS. Check their labels, and that "
            "any calibration is this club's.",
            severe=True,
            rms=miss,
        )
    downswing = fit.errors[trial.events.top :]
    hidden = [np.isnan(downswing[:, [fit.markers.index(name) for name in part]]).all(axis=1) for part in parts]
    longest = max((stop - first for first, stop in gaps(np.any(hidden, axis=0))), default=0) / sample_rate(trial.time)
    if longest > _HARMLESS_GAP:
        warn(
            "club_unseen",
            f"UNRELIABLE: part of the club is unseen for {1000 * longest:.0f} ms of the downswing. Distrust the "
            "torques there.",
            severe=True,
            duration=float(longest),
        )


def warn_of_impossible_torques(motion: Trajectory) -> None:
    """A jump in the markers hardly moves their RMS, but no golfer is several times stronger than the bounds."""
    effort = np.abs(motion.u) / motion.plant.bounds[:, 1]
    sample, channel = np.unravel_index(np.argmax(effort), effort.shape)
    if effort.max() > _IMPOSSIBLE_EFFORT:
        name, torque, time = motion.plant.inputs[channel], float(motion.u[sample, channel]), float(motion.time[sample])
        warn(
            "impossible_torque",
            f"POOR FIT: {name} needs {torque:.0f} N·m at {time:.3f} s, which no golfer has. Do not rely on the "
            "torques. "
            "Look there for a gap, a swapped label or a late impact.",
            severe=True,
            input=name,
            torque=torque,
            time=time,
        )


_IMPOSSIBLE_EFFORT = 2.5  # times the bound
_HARMLESS_GAP = 0.015  # s
