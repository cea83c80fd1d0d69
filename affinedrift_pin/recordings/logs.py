"""Any log as one table under our own column names: mapped, timed, and merged onto one clock."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array, scalar
from ..core.errors import AffineDriftError, FileError, listed
from ..core.files import read_text
from ..core.notices import warn
from ..description.spec import MJCF
from ..motion.motion import DEGREES_COLUMN
from ..plant.mujoco_states import from_mujoco, mujoco_sizes
from .array_files import lerobot_table
from .column_map import (
    ColumnMap,
    check_sources_exist,
    is_by_number,
    mapped_table,
    read_column_map,
    with_blocks_expanded,
)
from .headers import CLOCK, Quantity, Vocabulary, declares_degrees, is_time, unit_factor
from .joint_states import bag_streams, echoed_streams
from .limits import MOST_TABLE_MEGABYTES, check_motion_size, is_bag, lerobot_root
from .options import ReadOptions
from .tables import open_table
from .typed_tables import Stream, Table, array_table, frame_table, on_clock

#: A file, the folder of a bag or a dataset, or a data frame.
Source = Any

# Signals that start and stop together still lose a row or two at each end, but keep this share.
_USUAL_OVERLAP = 0.95
# A given rate within this share of the log's own is taken to be the same rate.
_SAME_RATE = 0.02
_MUJOCO_FIELDS = {"qpos": "q", "qvel": "v", "qacc": "a"}
# The heading row that `rostopic echo -p` prints, after any byte-order mark.
_ROSTOPIC_START = re.compile(rb"(\xef\xbb\xbf)?%time,field\..*field\.position0")


def open_log(sources: Sequence[Source], vocabulary: Vocabulary, reading: ReadOptions) -> Table:
    """Open the sources of one log as one table.

    Args:
        sources: One or more, whose times are on the same clock.
        vocabulary: The headings that the plant understands.
        reading: The user's choices, of which `columns`, `rate` and `topic` are applied here.
    """
    column_map = read_column_map(reading.columns, vocabulary)
    if reading.topic and not any(isinstance(source, Path) and is_bag(source) for source in sources):
        reading.refuse(["topic"], "that is for a ROS bag")
    if not any(isinstance(source, Path) and lerobot_root(source) for source in sources):
        reading.refuse(["episode"], "that is for a LeRobot dataset")
    tables = [_open_source(source, vocabulary, reading, column_map) for source in sources]
    tables = [_from_mujoco_arrays(table, vocabulary) for table in tables]
    if column_map:
        column_map = with_blocks_expanded(column_map, tables, vocabulary)
        check_sources_exist(column_map, tables)
        tables = [mapped_table(table, column_map, vocabulary) for table in tables]
    if reading.rate is not None:
        rate = scalar(reading.rate, "rate")
        tables = [_at_rate(table, rate, vocabulary) for table in tables]
    if len(tables) == 1:
        return tables[0]
    return _merged(tables, vocabulary, reading)


def _open_source(
    source: Source, vocabulary: Vocabulary, reading: ReadOptions, column_map: ColumnMap
) -> Table:
    """Open one source, under its own headings."""
    our_names = {entry.heading: name for name, entry in column_map.items()}
    mapped_clocks = [entry.heading for name, entry in column_map.items() if is_time(name)]

    def marks_heading_row(heading: str) -> bool:
        if is_time(heading) or heading.strip() in mapped_clocks:
            return True
        # With a rate there need be no clock, so any column that will be read serves.
        return bool(reading.rate and (heading.strip() in our_names or vocabulary.find(heading)))

    if not isinstance(source, Path):
        return frame_table(source)
    if root := lerobot_root(source):
        file = source if source.is_file() else None
        table = lerobot_table(root, file, reading.episode, whole=bool(column_map))
        _refuse_servo_units(table, reading, column_map)
        return table
    if is_bag(source):
        streams = bag_streams(source, reading.topic)
    elif _ROSTOPIC_START.match(check_motion_size(source)):
        streams = echoed_streams(read_text(source, MOST_TABLE_MEGABYTES))
    else:
        return open_table(source, marks_heading_row, is_by_number(column_map))
    table = _joined(streams, vocabulary, our_names)
    return replace(table, in_si=True)


def _refuse_servo_units(table: Table, reading: ReadOptions, column_map: ColumnMap) -> None:
    """Refuse the positions of LeRobot's own servos, unless the user says what they are in."""
    is_stated = reading.angle_unit or any(entry.converts_unit for entry in column_map.values())
    if not is_stated and any(heading.endswith(".pos") for heading in table.headings):
        raise FileError(
            "LeRobot does not record the unit of its positions. They may be degrees, radians, or "
            "per cent of each joint's range. Give --angle-unit, or a scale and an offset for each "
            "with --columns."
        )


def _from_mujoco_arrays(table: Table, vocabulary: Vocabulary) -> Table:
    """Convert any arrays qpos, qvel and qacc, if the plant was read from MJCF."""
    plant = vocabulary.plant
    arrays = [heading.partition("[")[0].strip() for heading in table.headings]
    if MJCF not in plant.spec.built_from or "qpos" not in arrays:
        return table
    kept = [column for column, array in enumerate(arrays) if array not in _MUJOCO_FIELDS]
    values, _ = table.read(range(len(arrays)))
    given = {
        array: values[:, np.equal(arrays, array)] for array in _MUJOCO_FIELDS if array in arrays
    }
    at_rest = np.zeros((len(values), mujoco_sizes(plant)[1]))
    converted = from_mujoco(plant, *(given.get(array, at_rest) for array in _MUJOCO_FIELDS))
    headings = [table.headings[column] for column in kept]
    columns = list(values[:, kept].T)
    for (array, field), state in zip(_MUJOCO_FIELDS.items(), converted, strict=True):
        # Accelerations in the moving axes need the velocities too.
        if array in given and (field != "a" or "qvel" in given):
            headings += [item.heading for item in vocabulary.quantities if item.field == field]
            columns += list(state.T)
    return replace(array_table(headings, columns), in_si=True)


def _joined(
    streams: Mapping[str, Stream], vocabulary: Vocabulary, our_names: Mapping[str, str]
) -> Table:
    """Bring streams onto the clock of the model's first position among them.

    The table covers the span in which every position and input was recorded. `our_names` gives our
    name for each heading that the user has mapped.
    """
    position_indices = {}
    needed_times = []
    for heading, stream in streams.items():
        quantity = vocabulary.quantity(our_names.get(heading, heading))
        if quantity and quantity.field == "q":
            position_indices[heading] = quantity.index
        if quantity and quantity.field in ("q", "u"):
            needed_times.append(stream.time)
    positions = sorted(position_indices, key=position_indices.__getitem__) or list(streams)
    leading = streams[positions[0]]
    clock = np.unique(leading.time[~np.isnan(leading.values)])
    clock = _common_part(clock, needed_times)
    values = [on_clock(stream, clock, heading in positions) for heading, stream in streams.items()]
    return array_table(["time (s)", *streams], [clock, *values])


def _common_part(clock: Array, others: Sequence[Array]) -> Array:
    """Return the times of a clock that lie within the span of each of the others."""
    common = clock
    for time in others:
        common = common[(common >= time.min()) & (common <= time.max())]
    if not common.size:
        raise FileError("the log's columns have no time in common. Give them on one clock.")
    if len(common) < _USUAL_OVERLAP * len(clock):
        message = (
            f"Only {len(common)} of the log's {len(clock)} rows have every position and torque. "
            "The others are left out."
        )
        warn("ends_dropped", message, rows=len(clock) - len(common))
    return common


def _at_rate(table: Table, rate: float, vocabulary: Vocabulary) -> Table:
    """Give a table a first column that counts its rows at `rate` (Hz), in place of any clock."""
    if rate <= 0:
        raise AffineDriftError(f"rate is {rate:g}. Give the samples per second.")
    kept = []
    for column, heading in enumerate(table.headings):
        if vocabulary.quantity(heading) == CLOCK:
            _warn_of_another_rate(table, column, rate)
        else:
            kept.append(column)

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        values, lines = table.read([kept[column - 1] for column in wanted if column])
        time = np.arange(len(values)) / rate
        return np.insert(values, wanted.index(0), time, axis=1), lines

    def texts(column: int) -> list[str]:
        if column:
            return table.texts(kept[column - 1])
        row_count = len(table.texts(0))
        return [str(row / rate) for row in range(row_count)]

    headings = ["time (s)"] + [table.headings[column] for column in kept]
    units = [""] + [table.unit_in_row(column) for column in kept]
    return replace(table, headings=headings, read=read, texts=texts, units=units)


def _warn_of_another_rate(table: Table, clock: int, rate: float) -> None:
    """Warn if the table's column `clock` runs at another rate than the given one."""
    try:
        stamps, _ = table.read([clock])
        time = stamps[:, 0] * unit_factor(table.stated_unit(clock) or "s", CLOCK)
    except AffineDriftError:
        return  # a clock that cannot be read is a good reason to give a rate
    step = float(np.ptp(time)) / max(len(time) - 1, 1)
    # Steps of 1 or more are likely frame numbers or milliseconds, which say nothing of the rate.
    if 0 < step < 1 and abs(step * rate - 1) > _SAME_RATE:
        message = (
            f"The log's own clock runs at {1 / step:.4g} Hz. The rate of {rate:g} Hz replaces "
            "it; nothing is resampled."
        )
        warn("clock_replaced", message, rate=1 / step)


def _merged(tables: Sequence[Table], vocabulary: Vocabulary, reading: ReadOptions) -> Table:
    """Join the plant's columns from several tables, on one clock."""
    earliest_origin = min(table.origin for table in tables)
    streams = {}
    units = []
    # Those of the files that leave the unit of some position or rate to their preamble.
    preambles = []
    for number, table in enumerate(tables, start=1):
        clock, quantities = _columns_to_merge(table, number, vocabulary, reading)
        if any(
            quantity.field in ("q", "v", "a") and not table.stated_unit(column)
            for column, quantity in quantities.items()
        ):
            preambles.append(table.preamble)
        values, _ = table.read([clock, *quantities])
        time_unit = table.stated_unit(clock) or reading.time_unit or "s"
        time = values[:, 0] * unit_factor(time_unit, CLOCK)
        time += table.origin - earliest_origin
        for column, signal in zip(quantities, values.T[1:], strict=True):
            heading = table.headings[column]
            if heading in streams:
                raise FileError(
                    f"two files of the log have the column '{heading}'. Keep it in one."
                )
            streams[heading] = Stream(time, signal)
            units.append(table.unit_in_row(column))

    in_degrees = {bool(declares_degrees(preamble, "")) for preamble in preambles}
    if len(in_degrees) > 1:
        raise FileError(
            "some files of the log are in degrees and some are not. Put the unit in each "
            "column's heading."
        )
    is_in_seconds = reading.time_unit or all(map(_states_time_unit, tables))
    return replace(
        _joined(streams, vocabulary, our_names={}),
        headings=["time (s)" if is_in_seconds else "time", *streams],
        units=["", *units],
        preamble=preambles[0] if preambles else tables[0].preamble,
        is_mapped=tables[0].is_mapped,
        converted=[heading for table in tables for heading in table.converted],
    )


def _columns_to_merge(
    table: Table, number: int, vocabulary: Vocabulary, reading: ReadOptions
) -> tuple[int, dict[int, Quantity]]:
    """Return a table's time column, and the quantity in each of its other known columns.

    `number` counts the log's files from 1, for messages.
    """
    clocks = []
    quantities = {}
    for column, heading in enumerate(table.headings):
        quantity = vocabulary.quantity(heading)
        if quantity == CLOCK:
            clocks.append(column)
        elif quantity:
            quantities[column] = quantity
    if not clocks or len(clocks) + len(quantities) == 1:
        raise FileError(
            f"file {number} of the log needs a time and a column of the model. It has: "
            f"{listed(table.headings)}."
        )
    has_degrees_flag = any(heading.strip().lower() == DEGREES_COLUMN for heading in table.headings)
    if has_degrees_flag and not reading.angle_unit:
        raise FileError(
            f"file {number} of the log has a column {DEGREES_COLUMN}. Give --angle-unit to "
            "merge it."
        )
    return clocks[0], quantities


def _states_time_unit(table: Table) -> bool:
    return any(
        is_time(heading) and table.stated_unit(column)
        for column, heading in enumerate(table.headings)
    )
