"""Find a golfer's mass where the user gave none. Every force scales with it."""

from pathlib import Path

import numpy as np

from ...core.errors import AffineDriftError, FileError
from ...human_body.mass import HEAVIEST, LIGHTEST, loads_to_weigh_on, stated_mass
from ...measurement.ground.plates import LoadAxes
from ...recordings.external_loads import MeasuredLoad
from ...recordings.options import ReadOptions
from ..model.club import Club
from .orientation import Orientation
from .trial import Swing

_GRAVITY = 9.81  # m/s²
# At address the pressure lies within this (m) of the pelvis, along the target line. Under one foot
# it is 0.15 m away or more.
_UNDER_THE_PELVIS = 0.1
# Among a load's values: the force's z, and its point's y.
_UPWARD = 2
_ALONG_LINE = 4


def found_mass(
    path: Path, reading: ReadOptions, trial: Swing, axes: Orientation, club: Club
) -> tuple[float, str]:
    """Return the mass (kg) that the capture states or its plates weigh, and which of those it is.

    With neither, this raises an error: a mass is never assumed.
    """
    if stated := stated_mass(path):
        return stated

    try:
        loads = loads_to_weigh_on(reading.loads or path, LoadAxes(axes.axes, axes.origin))
    except FileError:
        raise _mass_needed("its plates cannot be read") from None
    if not loads:
        raise _mass_needed("there are no plates to weigh on")
    mass = _weighed(loads, trial) - (club.head_mass + club.shaft_mass + club.grip_mass)
    if not LIGHTEST < mass < HEAVIEST:
        raise _mass_needed("its plates do not carry both feet from address on")
    return round(mass, 1), "the force plates"


def _mass_needed(reason: str) -> AffineDriftError:
    return AffineDriftError(
        "the golfer's mass is needed, since every force scales with it. The capture does not "
        f"state it, and {reason}. Give it with --body-mass KG, or mass= in fit_swing."
    )


def _weighed(loads: list[MeasuredLoad], trial: Swing) -> float:
    """Return the mass (kg) of golfer and club, or zero unless the loads carry the whole golfer.

    The body is nearly still at address and at the top, so between them the upward force averages
    its weight.
    """
    if trial.events.address is None:
        return 0.0
    backswing = trial.time[trial.events.address : trial.events.top + 1]
    upward = np.array([np.interp(backswing, load.time, load.values[:, _UPWARD]) for load in loads])
    places = [np.interp(backswing[0], load.time, load.values[:, _ALONG_LINE]) for load in loads]
    # The golfer's axes have their origin under the pelvis at address.
    at_address = upward[:, 0]
    if abs(at_address @ places) < _UNDER_THE_PELVIS * at_address.sum():
        return float(upward.sum(axis=0).mean()) / _GRAVITY
    return 0.0
