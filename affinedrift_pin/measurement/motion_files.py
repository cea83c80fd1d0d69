"""Read a motion from a table of joint positions, in any of the formats of `recordings`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.choices import Allocation, ContactModel
from ..core.errors import AffineDriftError, FileError, located
from ..core.files import Location, user_path
from ..core.notices import collected_warnings
from ..motion.mode_column import MODE_COLUMN
from ..motion.motion import Motion
from ..plant.plant import Plant, checked_plant
from ..recordings.headers import (
    Vocabulary,
    is_opensim,
)
from ..recordings.limits import MARKER_SUFFIXES
from ..recordings.logs import Source, open_log
from ..recordings.options import AngleUnit, BaseVelocity, ReadOptions, TimeUnit
from .axes import warn_if_on_its_side
from .checks.locks import unlogged_joints
from .earlier_record import earlier_record, with_marked_warnings
from .ground.grounding import has_plates
from .motions import completed
from .saved_simulation import saved_simulation
from .table_samples import table_samples

if TYPE_CHECKING:
    import pandas as pd

_PATH = (str, os.PathLike)


def read_motion(
    path: "Location | pd.DataFrame | Sequence[Location | pd.DataFrame]",
    plant: Plant,
    *,
    columns: Location | Mapping[str, object] | None = None,
    rate: float | None = None,
    start: float | None = None,
    end: float | None = None,
    topic: str | None = None,
    episode: int | None = None,
    lock_unlogged: bool = False,
    loads: Location | None = None,
    raw_loads: bool = False,
    contact: ContactModel | None = None,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    angle_unit: AngleUnit | None = None,
    time_unit: TimeUnit | None = None,
    base_velocity: BaseVelocity | None = None,
) -> Motion:
    """Read a motion table, matching its columns to the plant by name, and complete it.

    What has no column is worked out from v = q', a = v' and B u = M a + h.

    Args:
        path: A table, a ROS bag, a file of arrays, a LeRobot dataset or a data frame; or several on
            one clock. docs/formats.md lists what is read.
        plant: From `load`.
        columns: Our column names and the log's, or a TOML file of them. An entry may be
            {"from": heading, "scale": 1, "offset": 0}, for scale × reading + offset.
        rate: The sample rate (Hz), in place of a clock.
        start, end: The span (s) to give. The rows around it are still used for smoothing. Calendar
            times count from the first row.
        topic: A bag's JointState topic, if it has several.
        episode: The number of a LeRobot dataset's episode, if it has several.
        lock_unlogged: Whether to lock every joint that has no column. The motion's own `plant` then
            lacks them, and its record lists them under "unlogged".
        loads: The ground's measured loads: OpenSim's ExternalLoads file, or a table. The motion's
            `u` then ends with a force and a moment for each loaded body. docs/gait.md explains
            them.
        raw_loads: Whether to leave measured loads unfiltered, as OpenSim's tutorial does. By
            default they are filtered as the motion is.
        contact: How the ground holds a loaded body: "rolling", "point", "weld" or "measured". The
            default is "rolling", or "weld" for declared feet.
        lowpass: The cut-off (Hz) for every column. By default, only what has to be differentiated
            is smoothed, at a cut-off found from the data.
        allocation: For the inputs that have no column, as in `inverse_dynamics`.
        angle_unit: "rad" or "deg", for the angles and their rates whose headings state no unit.
        time_unit: "s", "ms", "us" or "ns", for a time column whose heading states none. Rates stay
            per second.
        base_velocity: A floating joint's rates are in its own axes ("local"), in the world's
            ("world"), or linear in the world's and angular in its own ("mujoco"). By default this
            is found from the positions.

    Returns:
        The motion, on its loops. Its `record` says what was done, and holds the warnings.
    """
    given = path if isinstance(path, list | tuple) else [path]
    if not given or not all(isinstance(item, _PATH) or hasattr(item, "iloc") for item in given):
        raise AffineDriftError(
            f"read_motion takes the path first, then the plant; got {type(path).__name__} first. "
            "In place of a path, give a data frame, or give arrays to make_motion."
        )
    first, *more = [user_path(item) if isinstance(item, _PATH) else item for item in given]
    reading = ReadOptions(
        columns=columns,
        rate=rate,
        start=start,
        end=end,
        topic=topic,
        episode=episode,
        lock_unlogged=lock_unlogged,
        loads=loads,
        raw_loads=raw_loads,
        contact=contact,
        lowpass=lowpass,
        allocation=allocation,
        angle_unit=angle_unit,
        time_unit=time_unit,
        base_velocity=base_velocity,
    )
    return read_table(first, checked_plant(plant), reading, more, keeps_plant=True)


def read_table(
    source: Source,
    plant: Plant,
    reading: ReadOptions,
    more: Sequence[Source] = (),
    keeps_plant: bool = False,
) -> Motion:
    """Read a table as `read_motion` does, from arguments that have been checked.

    `more` are further sources on the same clock. Unless the caller `keeps_plant`, the motion's own
    plant has its locked joints where the log has them.
    """
    sources = [source, *more, *map(user_path, reading.merge)]
    file = source if isinstance(source, Path) else Path("The data frame")
    if file.suffix.lower() in MARKER_SUFFIXES:
        raise FileError(
            f"{file}: this holds markers, not joint angles. Use fit_markers or fit_swing."
        )
    with located(file), collected_warnings() as notices:
        if not has_plates(reading):
            reading.refuse(["up"], "a table of joint angles is already in the model's axes")
        reading.refuse(
            ["length_unit", "subject", "fit"],
            "that is for markers, and a table states its units in its headings",
        )
        table = open_log(sources, Vocabulary(plant), reading)
        unlogged = unlogged_joints(plant, table) if reading.lock_unlogged else {}
        samples = table_samples(file, plant.with_locks(unlogged), table, reading)
        is_whole = len(sources) == 1 and reading.start is None and reading.end is None
        samples.provenance = earlier_record(file, is_whole)
        if unlogged:
            samples.note(locked=unlogged, unlogged=list(unlogged))
        motion = None
        if MODE_COLUMN in table.headings:
            modes = table.texts(table.headings.index(MODE_COLUMN))
            motion = saved_simulation(samples, modes, reading)
        if motion is None:
            motion = completed(samples, reading, keeps_plant)
        if is_opensim(table.preamble):
            warn_if_on_its_side(motion, f"{file.name} is an OpenSim file")
    return with_marked_warnings(motion, table.headings).warned(notices)
