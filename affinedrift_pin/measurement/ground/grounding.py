"""The ground's measured loads, from wherever the options say, added to a freshly made motion."""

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
    """Add the loads that `reading` names, or those that the motion was saved with, if there are
    any.
    """
    plant = motion.plant
    if reading.loads is not None:
        # A table is in the model's axes already. Plates are in their capture's, and are turned as
        # its markers are.
        is_turned = reading.up and has_plates(reading)
        turn = turn_upright(str(reading.up), plant) if is_turned else np.eye(3)
        return with_named_loads(reading, motion, LoadAxes(turn, np.zeros(3)))
    if saved := loads_among_the_inputs(motion):
        # They were filtered as inputs, if at all.
        return with_loads(motion, saved, reading.contact or "weld", raw=True)
    reading.refuse(["contact", "plate"], "that goes with measured --loads")
    if plant.is_control.all():
        reading.refuse(["raw_loads"], "no load was measured")
    return motion


def has_plates(reading: ReadOptions) -> bool:
    return str(reading.loads).lower().endswith(".c3d")


def with_named_loads(
    reading: ReadOptions, motion: Motion, axes: LoadAxes, aliases: Mapping[str, str] | None = None
) -> Motion:
    """`aliases` are other names by which the file may call the model's bodies."""
    assert reading.loads is not None
    path = user_path(reading.loads)
    if has_plates(reading):
        loads, decisions = plate_loads(
            path, motion, axes, {str(k): body for k, body in (reading.plate or {}).items()}
        )
        motion = motion.with_provenance(plates=decisions)
    else:
        reading.refuse(["plate"], "a table of loads names its own bodies")
        loads = [replace(load, values=axes.to_model(load.values)) for load in read_loads(path)]
    loads = [replace(load, body=(aliases or {}).get(load.body, load.body)) for load in loads]
    with located(path):
        # Declared feet are welded when their loads are not measured, and the two cases should be
        # comparable.
        loaded = with_loads(
            motion,
            loads,
            reading.contact or ("weld" if motion.plant.feet else "rolling"),
            reading.raw_loads,
        )
        check_loads_are_on_the_soles(loaded)
    return loaded
