"""A golfer's mass, where the user gave none. Every force scales with it, so it is never assumed."""

from pathlib import Path

import numpy as np

from ...contact.stances import LEAST_HELD_FORCE
from ...core.arrays import Array
from ...core.errors import AffineDriftError, FileError
from ...core.files import user_path
from ...measurement.ground.plates import LoadAxes, has_loaded_plates
from ...recordings.c3d import read_capture
from ...recordings.external_loads import read_loads
from ...recordings.force_plates import read_plates
from ...recordings.options import ReadOptions
from ..model.club import Club
from .orientation import Orientation
from .trial import Swing

_GRAVITY = 9.81  # m/s²
# Vicon's parameter, and others that say "mass". One that says "weight" may as well be in pounds or
# newtons.
_MASS_PARAMETERS = ("PROCESSING:BODYMASS", "SUBJECT:MASS", "SUBJECTS:MASS", "SUBJECT:BODYMASS")
# kg; beyond these a value is a placeholder, or is in another unit
_LIGHTEST = 15.0
_HEAVIEST = 250.0
# m along the target line. At address the pressure lies under the pelvis, and under one foot it is
# 0.15 m away or more.
_UNDER_THE_PELVIS = 0.1


def found_mass(
    path: Path, reading: ReadOptions, trial: Swing, axes: Orientation, club: Club
) -> tuple[float, str]:
    """The mass (kg), and where it was found."""
    numbers = read_capture(path).parameters.numbers if path.suffix.lower() == ".c3d" else {}
    for name in _MASS_PARAMETERS:
        if name in numbers and numbers[name].size == 1 and _LIGHTEST < numbers[name][0] < _HEAVIEST:
            return round(float(numbers[name][0]), 2), f"the capture's {name}"
    try:
        named = user_path(reading.loads or path)
        loads = [] if reading.loads == "none" else _loads(named, LoadAxes(axes.axes, axes.origin))
        lack = (
            "its plates do not carry both feet from address on"
            if loads
            else "there are no plates to weigh on"
        )
    except FileError:
        loads = []
        lack = "its plates cannot be read"
    mass = _weighed(loads, trial) - (club.head_mass + club.shaft_mass + club.grip_mass)
    if _LIGHTEST < mass < _HEAVIEST:
        return round(mass, 1), "the force plates"
    raise AffineDriftError(
        "the golfer's mass is needed, since every force scales with it. The capture does not "
        f"state it, and {lack}. Give it with --body-mass KG, or mass= in fit_swing."
    )


def _loads(path: Path, axes: LoadAxes) -> list[tuple[Array, Array]]:
    """Each load's times (s), and its force, point and couple (N, 9) in the golfer's axes."""
    if path.suffix.lower() not in (".c3d", ".trc"):
        return [(load.time, axes.to_model(np.nan_to_num(load.values))) for load in read_loads(path)]
    loads = []
    for plate in read_plates(path) if has_loaded_plates(path) else ():
        rows = np.flatnonzero(np.abs(plate.force @ plate.normal) > LEAST_HELD_FORCE)
        values = np.zeros((len(plate.time), 9))
        values[rows] = axes.to_model(
            np.hstack([plate.force[rows], *plate.centre_of_pressure(rows)])
        )
        loads.append((plate.time, values))
    return loads


def _weighed(loads: list[tuple[Array, Array]], trial: Swing) -> float:
    """kg, with the club; or zero unless the loads carry the whole golfer.

    The body is nearly still at address and at the top, so between them the upward force averages
    its weight.
    """
    if trial.events.address is None or not loads:
        return 0.0
    backswing = trial.time[trial.events.address : trial.events.top + 1]
    upward = np.array([np.interp(backswing, time, values[:, 2]) for time, values in loads])
    along_line = np.array([np.interp(backswing[0], time, values[:, 4]) for time, values in loads])
    # The golfer's axes have their origin under the pelvis at address.
    is_whole = abs(upward[:, 0] @ along_line) < _UNDER_THE_PELVIS * upward[:, 0].sum()
    return float(upward.sum(axis=0).mean()) / _GRAVITY if is_whole else 0.0
