"""Add the ground's measured loads to a new motion, from wherever the options say."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.errors import located
from ...core.files import user_path
from ...motion.motion import Motion
from ...recordings.external_loads import read_loads
from ...recordings.options import ReadOptions
from ..axes import turn_upright
from .feet import check_loads_are_on_the_soles, loads_among_the_inputs
from .loads import with_loads
from .plates import LoadAxes, plate_loads


def with_measured_loads(reading: ReadOptions, motion: Motion) -> Motion:
    """Add the loads that `reading` names, or else any that the motion was saved with."""
    if reading.loads is not None:
        # A table is in the model's axes already. Plates are in their capture's, and are turned as
        # its markers are.
        turn = np.eye(3)
        if reading.up and has_plates(reading):
            turn = turn_upright(reading.up, motion.plant)
        return with_named_loads(reading, motion, LoadAxes(turn, np.zeros(3)), aliases={})
    saved = loads_among_the_inputs(motion)
    if saved:
        # They were filtered as inputs, if at all.
        return with_loads(motion, saved, reading.contact or "weld", raw=True)
    reading.refuse(["contact", "plate"], "that goes with measured --loads")
    if motion.plant.is_control.all():
        reading.refuse(["raw_loads"], "no load was measured")
    return motion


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
    # Declared feet are welded when their loads are not measured, and the two cases should be
    # comparable.
    contact = reading.contact or ("weld" if motion.plant.feet else "rolling")
    with located(path):
        loaded = with_loads(motion, loads, contact, reading.raw_loads)
        check_loads_are_on_the_soles(loaded)
    return loaded
