"""Motion tables: CSV, TSV, Parquet, and OpenSim's .mot and .sto."""

import difflib
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..core.choices import Allocation, ContactModel
from ..core.errors import AffineDriftError, FileError, listed, located
from ..core.files import Location, user_path
from ..core.notices import collected_warnings, warn
from ..motion.mode_column import MODE_COLUMN
from ..motion.motion import DEGREES_COLUMN, WARNING_PREFIX, Motion
from ..plant.plant import Plant, checked_plant
from ..recordings.headers import (
    CLOCK,
    Quantity,
    Vocabulary,
    declares_degrees,
    field_names,
    is_opensim,
    promised_rows,
    readings,
    unit_factor,
)
from ..recordings.limits import MARKER_SUFFIXES
from ..recordings.logs import Source, open_log
from ..recordings.options import AngleUnit, BaseVelocity, ReadOptions, TimeUnit
from ..recordings.typed_tables import Stream, Table, is_regularly_sparse, on_clock
from .axes import warn_if_on_its_side
from .checks.samples import Samples
from .earlier_record import earlier_record, with_marked_warnings
from .ground.grounding import has_plates
from .motions import completed
from .saved_simulation import saved_simulation

if TYPE_CHECKING:
    import pandas as pd

# Under a column map, angles up to this size (rad) are taken for radians. In degrees they would
# hardly be a motion.
_PLAUSIBLE_ANGLE = 15.0
_DEGREES = re.compile(r"\b(deg(ree)?s?|dps)\b|[°º](?![CF])", re.I)


def read_motion(
    path: "Location | pd.DataFrame | Sequence[Location | pd.DataFrame]",
    plant: Plant,
    *,
    columns: Location | Mapping[str, object] | None = None,
    rate: float | None = None,
    start: float | None = None,
    end: float | None = None,
    topic: str | None = None,
    loads: Location | None = None,
    raw_loads: bool = False,
    contact: ContactModel | None = None,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    angle_unit: AngleUnit | None = None,
    time_unit: TimeUnit | None = None,
    base_velocity: BaseVelocity | None = None,
) -> Motion:
    """Read a motion table, matching its columns to the plant by name, and complete it: v = q', a =
    v', B u = M a + h.

    Args:
        path: A CSV, TSV, Parquet, Excel, .mot or .sto file, a ROS bag or a data frame; or several
            on one clock. docs/motions.md and docs/robots.md give the formats.
        plant: From `load`.
        columns: Our column names and the log's, or a TOML file of them. An entry may be
            {"from": heading, "scale": 1, "offset": 0}, for scale × reading + offset.
        rate: The sample rate (Hz), in place of a clock.
        start, end: The span (s) to give. The rows around it are still used for smoothing. Calendar
            times count from the first row.
        topic: A bag's JointState topic, if it has several.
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
    given = list(path) if isinstance(path, list | tuple) else [path]
    if not given or not all(isinstance(x, str | os.PathLike) or hasattr(x, "iloc") for x in given):
        raise AffineDriftError(
            f"read_motion takes the path first, then the plant; got {type(path).__name__} first. "
            "In place of a path, give a data frame, or give arrays to make_motion."
        )
    sources = [user_path(x) if isinstance(x, str | os.PathLike) else x for x in given]
    reading = ReadOptions(lowpass, allocation, angle_unit, time_unit, base_velocity)
    reading = replace(
        reading,
        columns=columns,
        rate=rate,
        start=start,
        end=end,
        topic=topic,
        loads=loads,
        raw_loads=raw_loads,
        contact=contact,
    )
    return read_table(sources[0], checked_plant(plant), reading, sources[1:], keeps_plant=True)


def read_table(
    source: Source,
    plant: Plant,
    reading: ReadOptions,
    more: Sequence[Source] = (),
    keeps_plant: bool = False,
) -> Motion:
    """Unless the caller `keeps_plant`, the motion's own plant has its locked joints where the log
    has them.
    """
    sources = [source, *more, *map(user_path, reading.merge)]
    file = source if isinstance(source, Path) else Path("The data frame")
    if file.suffix.lower() in MARKER_SUFFIXES:
        raise FileError(
            f"{file}: this holds markers, not joint angles. Use fit_markers or fit_swing."
        )
    with located(file), collected_warnings() as notices:
        reading.refuse(
            [] if has_plates(reading) else ["up"],
            "a table of joint angles is already in the model's axes",
        )
        reading.refuse(
            ["length_unit", "subject"],
            "that is for markers, and a table states its units in its headings",
        )
        table = open_log(sources, Vocabulary(plant), reading)
        samples = _samples(file, plant, table, reading)
        samples.provenance = earlier_record(
            file, is_whole=len(sources) == 1 and (reading.start, reading.end) == (None, None)
        )
        motion = None
        if MODE_COLUMN in table.headings:
            texts = table.texts(list(table.headings).index(MODE_COLUMN))
            motion = saved_simulation(samples, texts, reading)
        motion = motion or completed(samples, reading, keeps_plant)
        if is_opensim(table.preamble):
            warn_if_on_its_side(motion, f"{file.name} is an OpenSim file")
    return with_marked_warnings(motion, table.headings).warned(notices)


def _on_one_clock(data: Array, lines: Array, fields: Sequence[str]) -> tuple[Array, Array]:
    """Where signals of several rates share a table: the first position's rows, with the others
    brought onto them.
    """
    sparse = [k for k in range(1, len(fields)) if is_regularly_sparse(data[:, k])]
    if not sparse or np.isnan(data[:, 0]).any():
        return data, lines
    rows = ~np.isnan(data[:, fields.index("q")]) if fields.index("q") in sparse else slice(None)
    kept = data[rows].copy()
    for k in sparse:
        kept[:, k] = on_clock(Stream(data[:, 0], data[:, k]), kept[:, 0], fields[k] == "q")
    return kept, lines[rows]


def _samples(path: Path, plant: Plant, table: Table, reading: ReadOptions) -> Samples:
    vocabulary = Vocabulary(plant)
    matched = _matched_columns(path, table, vocabulary, _stated_defaults(plant))
    used = [column for column, _ in matched.values()]
    flag = [
        k
        for k, heading in enumerate(table.headings)
        if heading.strip().lower() == DEGREES_COLUMN and k not in used
    ]
    data, lines = table.read(used + flag)
    if not len(data):
        raise FileError(
            "there are no rows of numbers under the heading row. Export the motion again."
        )
    promised = promised_rows(table.preamble)
    if promised not in (None, len(data)):
        message = (
            f"{path}: the header promises {promised} rows, but there are {len(data)}. The file "
            "may be cut short."
        )
        warn("row_count", message, promised=promised, rows=len(data))
    data, lines = _on_one_clock(data, lines, [item.field for item in matched])
    in_degrees = (
        bool(np.nan_to_num(data[:, -1]).any())
        if flag
        else declares_degrees(table.preamble, path.suffix)
    )
    angle_unit = reading.angle_unit or {None: "", True: "deg", False: "rad"}[in_degrees]

    # A field without columns takes no memory.
    values = {
        name: np.broadcast_to(np.nan, (len(data), len(names)))
        for name, names in field_names(plant).items()
    }
    values |= {item.field: values[item.field].copy() for item in matched if item.field in values}
    defaults = _defaults(
        path, plant, [item for item in vocabulary.quantities if item not in matched]
    )
    values["q"][:, list(defaults)] = list(defaults.values())
    headings = {(item.field, item.index): item.heading for item in vocabulary.quantities}
    samples = Samples(plant, data[:, 0], values, headings, lines, is_file=True)
    own_units = {}
    units = {}
    for position, (quantity, (column, in_heading)) in enumerate(matched.items()):
        heading = headings[quantity.field, quantity.index] = table.headings[column].strip()
        with located(f"column '{heading}'"):
            own_units[quantity] = _unit(quantity, in_heading, table, column)
            unit = units[quantity] = own_units[quantity] or _usual_unit(
                quantity, angle_unit, reading
            )
            scaled = data[:, position] * (unit_factor(unit, quantity) if unit else 1.0)
        if np.isnan(scaled).all() and quantity.field == "q":
            raise FileError(
                f"the column '{heading}' is blank in every row, from line {lines[0]} on. Fill it "
                "in."
            )
        if np.isnan(scaled).all():
            warn(
                "blank_column",
                f"{path}: the column '{heading}' is blank, and is ignored.",
                column=heading,
            )
        if quantity == CLOCK:
            samples.time = scaled
            samples.clock_stated = bool(unit)
        elif quantity.field in values:
            values[quantity.field][:, quantity.index] = scaled
        elif (is_given := ~np.isnan(scaled)).any():
            # A contact's state, or a locked joint's place, lasts until its next reading.
            latest = np.maximum.accumulate(
                np.where(is_given, np.arange(len(scaled)), is_given.argmax())
            )
            samples.extras[quantity.field, quantity.index] = scaled[latest]
    _refuse_overruled_units(own_units, reading)
    samples.stated = {(item.field, item.index) for item, unit in units.items() if unit} | {
        ("q", k) for k in defaults
    }
    if table.in_si or table.is_mapped:
        is_plausible = table.in_si | (np.nanmax(np.abs(values["q"]), axis=0) < _PLAUSIBLE_ANGLE)
        is_in_degrees = bool(_DEGREES.search(" ".join(units.values())))
        samples.stated |= {
            ("q", k) for k in np.flatnonzero(is_plausible).tolist() if not is_in_degrees
        }
    if _DEGREES.search(" ".join([table.preamble, *units.values()])):
        bare = [item for item, unit in units.items() if item.unit.startswith("rad") and not unit]
        keys = {
            (item.field, item.index)
            for item in bare
            if table.headings[matched[item][0]] not in table.converted
        }
        samples.unit_in_doubt = {key for key in keys if key[0] in values or key in samples.extras}
    return samples


def _refuse_overruled_units(own_units: Mapping[Quantity, str], reading: ReadOptions) -> None:
    """A unit that is given for the bare columns does nothing if every such column states another."""
    angles = [item for item in own_units if item.unit.startswith("rad")]
    for option, columns in (("angle_unit", angles), ("time_unit", [CLOCK])):
        given = {item: _usual_unit(item, reading.angle_unit or "", reading) for item in columns}
        is_overruled = [
            unit
            and own_units[item]
            and unit_factor(unit, item) != unit_factor(own_units[item], item)
            for item, unit in given.items()
        ]
        if all(is_overruled) and (option == "angle_unit" or not reading.merge):
            reading.refuse([option], "it is for columns that state no unit, and here there is none")


def _defaults(path: Path, plant: Plant, absent: Sequence[Quantity]) -> dict[int, float]:
    """By their place in q, the model's own values for the positions that have no column."""
    stated = _stated_defaults(plant)
    names = [item.heading for item in absent if item.field == "q"]
    if names:
        message = (
            f"{path}: there is no column for {listed(names)}, which stand at the model's default "
            "values."
        )
        warn("default_positions", message, joints=names)
    return {plant.positions.index(name): stated[name] for name in names}


def _stated_defaults(plant: Plant) -> dict[str, float]:
    return {
        name: joint.default
        for name, joint in plant.robot.joints.items()
        if joint.default is not None
    }


def _unit(quantity: Quantity, in_heading: str, table: Table, column: int) -> str:
    """The unit that the file states for one column, in its heading or in a row of units."""
    beside = "".join(table.units[column : column + 1]).strip()
    if beside.strip("#:()[] ").lower() in ("-", "unit", "units"):
        beside = ""
    if in_heading and beside and unit_factor(in_heading, quantity) != unit_factor(beside, quantity):
        raise FileError(
            f"its heading says {in_heading}, but the row of units says {beside}. Correct one."
        )
    return in_heading or beside


def _usual_unit(quantity: Quantity, angle_unit: str, reading: ReadOptions) -> str:
    """The unit that the user or the file's header states for every column of a kind."""
    if quantity == CLOCK:
        return reading.time_unit or ""
    return (
        quantity.unit.replace("rad", angle_unit)
        if angle_unit and quantity.unit.startswith("rad")
        else ""
    )


def _matched_columns(
    path: Path, table: Table, vocabulary: Vocabulary, optional: Collection[str]
) -> dict[Quantity, tuple[int, str]]:
    """Each quantity's column and stated unit, with the time first.

    The `optional` positions may lack one.
    """
    matched: dict[Quantity, tuple[int, str]] = {}
    unused = []
    for column, heading in enumerate(map(str.strip, table.headings)):
        found = vocabulary.find(heading)
        is_flag = heading.lower() == DEGREES_COLUMN and (found is None or found[0] in matched)
        is_ours = heading == MODE_COLUMN or heading.startswith(WARNING_PREFIX)
        if is_flag or (found is None and (not heading or is_ours)):
            continue
        if found is None and vocabulary.is_of_a_dependent_joint(heading):
            continue
        if found is None:
            unused.append(heading)
        elif found[0] in matched:
            earlier = table.headings[matched[found[0]][0]].strip()
            raise FileError(
                f"the columns '{earlier}' and '{heading}' both give '{found[0].heading}'. Remove "
                "or rename one."
            )
        else:
            matched[found[0]] = (column, found[1])
    absent = [item for item in (*vocabulary.quantities, CLOCK) if item not in matched]
    missing = [item.heading for item in absent if item.field in ("q", "time")]
    # A position is not left at its default where its column may be misspelt, or where the file has
    # no position at all.
    if any(item.field == "q" for item in matched):
        missing = [
            x
            for x in missing
            if x not in optional or difflib.get_close_matches(x, unused, cutoff=0.9)
        ]
    if missing:
        close = difflib.get_close_matches(missing[0], unused, n=1)
        raise FileError(
            f"the heading row has no column for {listed(repr(name) for name in missing)}. "
            + (f"Is '{close[0]}' a misspelling? " if close else "")
            + f"Its columns are: {listed(heading.strip() for heading in table.headings)}. "
            + "Add or rename the column, or map it with --columns. "
            + (
                "Without a clock, give --rate."
                if missing == ["time"]
                else "Or hold that joint fixed with --lock."
            )
        )
    if unused:
        named = listed(heading + _near_miss(heading, absent) for heading in unused)
        warn(
            "unused_columns",
            f"{path}: these columns match nothing in the model, and are ignored: {named}.",
            columns=unused,
        )
    return {CLOCK: matched[CLOCK]} | matched


def _near_miss(heading: str, absent: list[Quantity]) -> str:
    close = difflib.get_close_matches(
        readings(heading)[-1][0].lower(), [item.heading for item in absent], 1, 0.85
    )
    return f" (did you mean '{close[0]}'?)" if close else ""
