"""Locked joints that the log has a column for."""

import numpy as np
from scipy.ndimage import median_filter

from ...core.errors import AffineDriftError
from ...motion.motion import LARGE_ANGLE
from ...recordings.headers import LOCKED
from .samples import Samples

_STILL = 0.02  # rad or typical lengths, RMS: about the noise of a joint that is tracked by markers
# rad or typical lengths, which changes a weight's moment by half a per cent at most
_SAME_PLACE = 0.005
_PAST_A_LEAP = 7  # rows, whose median ignores three dropped readings
# of the moving mass. Fingers, hands and feet are lighter, and where they stand hardly changes a
# torque.
_LIGHT = 0.02


def place_locked_joints(samples: Samples, keeps_plant: bool) -> None:
    """Stand each where the log has it.

    If the caller `keeps_plant`, refuse what would need another plant.
    """
    plant = samples.plant
    logged = {}
    robot = plant.tree.robot  # with any payloads
    for index, (name, declared) in enumerate(plant.spec.locked.items()):
        if (LOCKED, index) not in samples.extras:
            continue
        column = samples.extras[LOCKED, index][samples.reported]
        heading = samples.headings[LOCKED, index]
        is_slide = plant.robot.joints[name].kind == "prismatic"
        radian, unit = (plant.tree.length, "m") if is_slide else (1.0, "rad")
        column = median_filter(column, _PAST_A_LEAP, mode="mirror")
        column = column if is_slide else np.unwrap(column)
        position = float(np.median(column))
        matters = robot.mass_beyond(robot.joints[name].child) > _LIGHT * plant.tree.moving_mass
        if abs(position) > LARGE_ANGLE * radian and (LOCKED, index) not in samples.stated:
            raise samples.refusal(
                f"column '{heading}': {position:g} is too large for {unit}, and no unit is "
                "stated. Write it in the heading."
            )
        if matters and column.std() > _STILL * radian:
            raise AffineDriftError(
                f"the joint '{name}' is locked, but its column moves from {column.min():.3g} to "
                f"{column.max():.3g} {unit}, which changes the other joints' torques. Unlock it "
                "or, to leave that movement out, remove the column."
            )
        is_elsewhere = abs(position - declared) > _SAME_PLACE * radian
        if is_elsewhere and keeps_plant and matters:
            raise AffineDriftError(
                f"the joint '{name}' is locked at {declared:g} {unit}, but the log holds it at "
                f"{position:.4g}. Load the plant with locked={{'{name}': {position:.4g}}}."
            )
        if not (is_elsewhere and keeps_plant):
            logged[name] = position if is_elsewhere else declared
    if logged:
        samples.note(locked=logged)
    if plant.spec.locked | logged != plant.spec.locked:
        samples.plant = plant.changed(locked=plant.spec.locked | logged)
