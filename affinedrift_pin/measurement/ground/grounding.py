"""Add the ground's measured loads to a new motion, from wherever the options say."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.choices import ContactModel
from ...core.errors import located
from ...core.files import user_path
from ...motion.motion import Motion
from ...recordings.external_loads import read_loads
from ...recordings.options import ReadOptions
from ..axes import turn_upright
from .feet import check_loads_are_on_the_soles, loads_among_the_inputs
from .footwork import Footwork, feet_of
from .loads import with_estimated_loads, with_loads
from .plates import LoadAxes, has_loaded_plates, plate_loads
from .steadying import steadied


def with_measured_loads(reading: ReadOptions, motion: Motion) -> Motion:
    """Add the loads that `reading` names, or those that the motion was saved with.

    Failing both, a person who steps gets the loads that the feet must have borne.
    """
    if reading.loads not in (None, "none"):
        # A table is in the model's axes already. Plates are in their capture's, and are turned as
        # its markers are.
        turn = np.eye(3)
        if reading.up and has_plates(reading):
            turn = turn_upright(reading.up, motion.plant)
        return with_named_loads(reading, motion, LoadAxes(turn, np.zeros(3)), aliases={})
    saved = loads_among_the_inputs(motion)
    if saved:
        # They were filtered as inputs, if at all.
        return with_loads(motion, saved, reading.contact or usual_contact(motion), raw=True)
    if motion.plant.is_control.all():
        reading.refuse(["raw_loads"], "no load was measured")
    if _needs_estimates(motion):
        if motion.provenance.measured:  # a fit to markers is made consistent instead
            motion = steadied(Footwork(motion))
        motion = with_estimated_loads(motion, reading.contact or usual_contact(motion))
    reading.refuse(
        ["plate"] if motion.ground else ["contact", "plate"], "that goes with measured --loads"
    )
    return motion


def _needs_estimates(motion: Motion) -> bool:
    """Tell whether only the motion can say what two feet bear. Measured torques would say more."""
    plant = motion.plant
    if motion.has_measured_controls and not plant.fitted_muscles:
        return False
    is_welded = plant.feet and usual_contact(motion) == "weld"
    return len(feet_of(plant)) == 2 and not is_welded


def with_own_plates(reading: ReadOptions, path: Path) -> ReadOptions:
    """Settle where a capture's loads come from. By default it is the capture's own plates."""
    if reading.loads is None and has_loaded_plates(path):
        return replace(reading, loads=path)
    return replace(reading, loads=None) if reading.loads == "none" else reading


def usual_contact(motion: Motion) -> ContactModel:
    """Feet that step roll. Declared ones that stay put are welded, as they are without loads."""
    stays_put = motion.plant.feet and Footwork(motion).stays_put
    return "weld" if stays_put else "rolling"


def has_plates(reading: ReadOptions) -> bool:
    """Tell whether the loads are to come from a capture's force plates."""
    return str(reading.loads).lower().endswith(".c3d")


def with_named_loads(
    reading: ReadOptions, motion: Motion, axes: LoadAxes, aliases: Mapping[str, str]
) -> Motion:
    """Add the loads of the file that `reading` names.

    `aliases` gives the model's name for each body that the file may call otherwise.
    """
    assert reading.loads is not None
    path = user_path(reading.loads)
    if has_plates(reading):
        assigned = {str(number): body for number, body in (reading.plate or {}).items()}
        loads = plate_loads(path, axes, assigned)
    else:
        reading.refuse(["plate"], "that is for the plates of a C3D file")
        loads = [axes.of_load(load) for load in read_loads(path)]
    loads = [replace(load, body=aliases.get(load.body, load.body)) for load in loads]
    contact = reading.contact or usual_contact(motion)
    with located(path):
        loaded = with_loads(motion, loads, contact, reading.raw_loads)
        check_loads_are_on_the_soles(loaded)
    return loaded
