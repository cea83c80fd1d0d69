"""Turn a table into samples in SI units: match its columns to a plant, and settle their units."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError, listed, located
from ..core.notices import warn
from ..motion.mode_column import MODE_COLUMN
from ..motion.motion import DEGREES_COLUMN, WARNING_PREFIX
from ..plant.plant import Plant
from ..recordings.headers import (
    CLOCK,
    JOINT_LOAD,
    MOTOR_FIELDS,
    Quantity,
    Vocabulary,
    declares_degrees,
    field_names,
    promised_rows,
    readings,
    unit_factor,
)
from ..recordings.options import ReadOptions
from ..recordings.typed_tables import Stream, Table, is_regularly_sparse, on_clock
from .checks.samples import Samples
from .motor_columns import fill_from_motors, positions_from_motors

# Under a column map, angles up to this size (rad) are taken for radians. In degrees they would
# hardly be a motion.
_PLAUSIBLE_ANGLE = 15.0
_DEGREES = re.compile(r"\b(deg(ree)?s?|dps)\b|[°º](?![CF])", re.I)
# By whether a file says that it is in degrees, or None if it does not say.
_ANGLE_UNITS = {True: "deg", False: "rad", None: ""}


class _Column(NamedTuple):
    """A column that the plant understands."""

    place: int
    heading: str
    unit_in_heading: str


def table_samples(path: Path, plant: Plant, table: Table, reading: ReadOptions) -> Samples:
    """Read the columns that the plant understands, and convert them to SI units."""
    vocabulary = Vocabulary(plant)
    joints = plant.robot.joints.items()
    defaults = {name: joint.default for name, joint in joints if joint.default is not None}
    columns = _matched_columns(path, table, vocabulary, optional=defaults)
    data, lines, in_degrees = _read_rows(path, table, columns)
    angle_unit = reading.angle_unit or _ANGLE_UNITS[in_degrees]

    values = {}
    for field, names in field_names(plant).items():
        # A field without columns takes no memory.
        values[field] = np.broadcast_to(np.nan, (len(data), len(names)))
        if any(quantity.field == field for quantity in columns):
            values[field] = values[field].copy()
    headings = {(item.field, item.index): item.heading for item in vocabulary.quantities}
    samples = Samples(plant, data[:, 0], values, headings, lines, is_file=True)
    absent = _absent(vocabulary, columns)
    absent = [item for item in absent if item.field == "q"]
    _place_at_defaults(path, samples, absent, defaults)

    own_units = {}
    units = {}
    of_drives = {}
    for (quantity, column), cells in zip(columns.items(), data.T, strict=False):
        key = quantity.field, quantity.index
        headings[key] = column.heading
        with located(f"column '{column.heading}'"):
            own_units[quantity] = _own_unit(table, column, quantity)
            unit = own_units[quantity] or _usual_unit(quantity, angle_unit, reading)
            factor = unit_factor(unit, quantity) if unit else 1.0
        if quantity.field in (*MOTOR_FIELDS.values(), JOINT_LOAD):
            of_drives[key] = cells * factor
        else:
            _store(path, samples, quantity, column.heading, cells * factor)
        units[quantity] = unit
        if unit:
            samples.stated.add(key)
    fill_from_motors(samples, of_drives)
    samples.clock_stated = bool(units[CLOCK])
    _refuse_overruled_units(own_units, reading)
    _judge_unstated_units(samples, table, columns, units)
    return samples


def _matched_columns(
    path: Path, table: Table, vocabulary: Vocabulary, optional: Collection[str]
) -> dict[Quantity, _Column]:
    """Find each quantity's column, with the time's first. The `optional` positions may lack one."""
    columns: dict[Quantity, _Column] = {}
    unused = []
    for place, heading in enumerate(map(str.strip, table.headings)):
        is_flag = heading.lower() == DEGREES_COLUMN
        found = vocabulary.find(heading)
        if found is None:
            is_ours = is_flag or heading == MODE_COLUMN or heading.startswith(WARNING_PREFIX)
            if heading and not is_ours and not vocabulary.is_of_a_dependent_joint(heading):
                unused.append(heading)
            continue
        quantity, unit = found
        if quantity not in columns:
            columns[quantity] = _Column(place, heading, unit)
        elif not is_flag:
            raise FileError(
                f"the columns '{columns[quantity].heading}' and '{heading}' both give "
                f"'{quantity.heading}'. Remove or rename one."
            )

    absent = _absent(vocabulary, columns)
    missing = [item.heading for item in absent if item.field in ("q", "time")]
    # A position is not left at its default where a spare column may be its own under another name,
    # or where the file has no position at all.
    if not unused and any(quantity.field == "q" for quantity in columns):
        missing = [name for name in missing if name not in optional]
    if missing:
        raise _missing_columns(table, missing, unused)
    if unused:
        named = listed(_with_suggestion(heading, absent) for heading in unused)
        message = f"{path}: these columns match nothing in the model, and are ignored: {named}."
        warn("unused_columns", message, columns=unused)
    return {CLOCK: columns[CLOCK]} | columns


def _absent(vocabulary: Vocabulary, columns: Collection[Quantity]) -> list[Quantity]:
    """List the quantities that have no column, apart from the positions that motors give."""
    from_motors = positions_from_motors(vocabulary.plant, columns)
    return [
        item
        for item in (*vocabulary.quantities, CLOCK)
        if item not in columns and not (item.field == "q" and item.heading in from_motors)
    ]


def _missing_columns(table: Table, missing: list[str], unused: list[str]) -> FileError:
    """Build the refusal of a table that lacks the time or a position."""
    close = get_close_matches(missing[0], unused, n=1)
    hint = f"Is '{close[0]}' a misspelling? " if close else ""
    advice = "Or hold what was not logged fixed, with --lock-unlogged."
    if missing == ["time"]:
        advice = "Without a clock, give --rate."
    return FileError(
        f"the heading row has no column for {listed(map(repr, missing))}. {hint}Its columns are: "
        f"{listed(map(str.strip, table.headings))}. Add or rename the column, or map it with "
        f"--columns. {advice}"
    )


def _with_suggestion(heading: str, absent: list[Quantity]) -> str:
    """Follow an unused heading with the absent one that it nearly spells, if there is one."""
    name, _ = readings(heading)[-1]
    close = get_close_matches(name.lower(), [item.heading for item in absent], n=1, cutoff=0.85)
    return f"{heading} (did you mean '{close[0]}'?)" if close else heading


def _read_rows(
    path: Path, table: Table, columns: Mapping[Quantity, _Column]
) -> tuple[Array, Array, bool | None]:
    """Read the columns' numbers.

    Returns:
        The numbers, whose first columns are `columns`; each row's line in the file; and whether
        the file says that its angles are in degrees, or None if it does not say.
    """
    used = [column.place for column in columns.values()]
    flags = [
        place
        for place, heading in enumerate(table.headings)
        if heading.strip().lower() == DEGREES_COLUMN and place not in used
    ]
    data, lines = table.read(used + flags)
    count = len(data)
    if not count:
        raise FileError(
            "there are no rows of numbers under the heading row. Export the motion again."
        )
    promised = promised_rows(table.preamble)
    if promised not in (None, count):
        message = (
            f"{path}: the header promises {promised} rows, but there are {count}. The file may be "
            "cut short."
        )
        warn("row_count", message, promised=promised, rows=count)
    data, lines = _on_one_clock(data, lines, [quantity.field for quantity in columns])
    if flags:
        return data, lines, bool(np.nan_to_num(data[:, -1]).any())
    return data, lines, declares_degrees(table.preamble, path.suffix)


def _on_one_clock(data: Array, lines: Array, fields: Sequence[str]) -> tuple[Array, Array]:
    """Where signals of several rates share a table, bring all onto the first position's rows."""
    time = data[:, 0]
    sparse = [k for k in range(1, len(fields)) if is_regularly_sparse(data[:, k])]
    if not sparse or np.isnan(time).any():
        return data, lines
    is_position = [field in ("q", MOTOR_FIELDS["q"]) for field in fields]
    first_position = is_position.index(True)
    rows = ~np.isnan(data[:, first_position]) if first_position in sparse else slice(None)
    kept = data[rows].copy()
    for k in sparse:
        kept[:, k] = on_clock(Stream(time, data[:, k]), kept[:, 0], is_position[k])
    return kept, lines[rows]


def _place_at_defaults(
    path: Path, samples: Samples, absent: list[Quantity], defaults: Mapping[str, float]
) -> None:
    """Give the positions that have no column the model's own values, with a warning."""
    for position in absent:
        samples.values["q"][:, position.index] = defaults[position.heading]
        samples.stated.add(("q", position.index))
    if absent:
        names = [position.heading for position in absent]
        message = (
            f"{path}: there is no column for {listed(names)}, which stand at the model's default "
            "values."
        )
        warn("default_positions", message, joints=names)


def _store(path: Path, samples: Samples, quantity: Quantity, heading: str, cells: Array) -> None:
    """Put a column (N,) in its place among the samples."""
    is_given = ~np.isnan(cells)
    if not is_given.any():
        if quantity.field == "q":
            raise FileError(
                f"the column '{heading}' is blank in every row, from line {samples.lines[0]} on. "
                "Fill it in."
            )
        message = f"{path}: the column '{heading}' is blank, and is ignored."
        warn("blank_column", message, column=heading)
    if quantity == CLOCK:
        samples.time = cells
    elif quantity.field in samples.values:
        samples.values[quantity.field][:, quantity.index] = cells
    elif is_given.any():
        # A contact's state, or a locked joint's place, lasts until its next reading.
        rows = np.where(is_given, np.arange(len(cells)), is_given.argmax())
        samples.extras[quantity.field, quantity.index] = cells[np.maximum.accumulate(rows)]


def _own_unit(table: Table, column: _Column, quantity: Quantity) -> str:
    """Return the unit that a column states, in its heading or in the row of units, or else ""."""
    in_heading = column.unit_in_heading
    in_row = table.unit_in_row(column.place).strip()
    if not in_row or in_row.strip("#:()[] ").lower() in ("-", "unit", "units"):
        return in_heading
    if in_heading and unit_factor(in_heading, quantity) != unit_factor(in_row, quantity):
        raise FileError(
            f"its heading says {in_heading}, but the row of units says {in_row}. Correct one."
        )
    return in_heading or in_row


def _usual_unit(quantity: Quantity, angle_unit: str | None, reading: ReadOptions) -> str:
    """Return the unit that the user or the header states for every column of a kind, or else ""."""
    if quantity == CLOCK:
        return reading.time_unit or ""
    if angle_unit and quantity.unit.startswith("rad"):
        return quantity.unit.replace("rad", angle_unit)
    return ""


def _refuse_overruled_units(own_units: Mapping[Quantity, str], reading: ReadOptions) -> None:
    """Refuse a unit for the bare columns of a kind, if every such column states another."""

    def is_overruled(quantity: Quantity) -> bool:
        given = _usual_unit(quantity, reading.angle_unit, reading)
        own = own_units[quantity]
        return bool(given and own) and unit_factor(given, quantity) != unit_factor(own, quantity)

    reason = "it is for columns that state no unit, and here there is none"
    if all(is_overruled(quantity) for quantity in own_units if quantity.unit.startswith("rad")):
        reading.refuse(["angle_unit"], reason)
    if is_overruled(CLOCK) and not reading.merge:
        reading.refuse(["time_unit"], reason)


def _judge_unstated_units(
    samples: Samples,
    table: Table,
    columns: Mapping[Quantity, _Column],
    units: Mapping[Quantity, str],
) -> None:
    """Mark the columns without a unit that can be trusted to be in SI, and those in doubt."""
    stated_units = " ".join(units.values())
    if (table.in_si or table.is_mapped) and not _DEGREES.search(stated_units):
        largest = np.nanmax(np.abs(samples.values["q"]), axis=0)
        trusted = np.flatnonzero(table.in_si | (largest < _PLAUSIBLE_ANGLE))
        samples.stated |= {("q", index) for index in trusted.tolist()}
    if not _DEGREES.search(f"{table.preamble} {stated_units}"):
        return
    for quantity, column in columns.items():
        key = quantity.field, quantity.index
        is_bare_angle = quantity.unit.startswith("rad") and not units[quantity]
        is_stored = quantity.field in samples.values or key in samples.extras
        if is_bare_angle and is_stored and table.headings[column.place] not in table.converted:
            samples.unit_in_doubt.add(key)
        elif is_bare_angle and quantity.field in MOTOR_FIELDS.values():
            for other, heading in samples.headings.items():
                if other[0] in MOTOR_FIELDS and column.heading in heading.split(" and "):
                    samples.unit_in_doubt.add(other)
