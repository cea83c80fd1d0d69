"""Motion tables: CSV, TSV, Parquet, and OpenSim's .mot and .sto."""

import difflib
import os
import re
from pathlib import Path

import numpy as np

from .._errors import AffineDriftError, listed, located
from .._files import Location, user_path
from .._notices import warn
from ..affine.choices import Allocation
from ..motion.motion import Motion, as_motion
from ..motion.trajectory import Trajectory
from ..plant.plant import Plant, system_of
from ..plant.system import System
from .formats.headers import Quantity, Vocabulary, readings, unit_factor
from .formats.limits import MARKER_SUFFIXES
from .formats.tables import Table, open_table
from .motions import completed
from .reading import Reading
from .samples import Samples

_CALENDAR_TIME = 1e8  # s
_DEGREES_COLUMN = "in_degrees"


def read_motion(
    path: Location,
    plant: Plant,
    *,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
) -> Motion:
    """Read a motion table, matching its columns to the plant by name, and complete it: v = q', a = v', B u = M a + h.

    Args:
        path: A CSV, TSV, Parquet, .mot or .sto file. docs/motions.md gives the format.
        plant: From `load`.
        lowpass: The cut-off (Hz) for every column. By default, only what has to be differentiated is smoothed, at a
            cut-off found from the data.
        allocation: For the inputs that have no column, as in `inverse_dynamics`.

    Returns:
        The motion, on its loops. Its `record` says what was done.
    """
    if not isinstance(path, str | os.PathLike):
        raise AffineDriftError(f"read_motion takes the path first, then the plant; got {type(path).__name__} first.")
    return as_motion(read_table(user_path(path), system_of(plant), Reading(lowpass, allocation)))


def read_table(file: Path, plant: System, reading: Reading) -> Trajectory:
    if file.suffix.lower() in MARKER_SUFFIXES:
        raise AffineDriftError(f"{file}: this holds markers, not joint angles. Use fit_markers or fit_swing.")
    with located(file):
        return completed(_samples(file, plant, open_table(file)), reading.lowpass, reading.allocation)


def _samples(path: Path, plant: System, table: Table) -> Samples:
    vocabulary = Vocabulary(plant)
    matched = _matched_columns(path, table, vocabulary)
    flag = [k for k, heading in enumerate(table.headings) if heading.strip().lower() == _DEGREES_COLUMN]
    data, lines = table.read([column for column, _ in matched.values()] + flag)
    if not len(data):
        raise AffineDriftError("there are no rows of numbers under the heading row. Export the motion again.")
    promised = re.search(r"^\W*nRows\s*=\s*(\d+)", table.preamble, re.I | re.M)
    if promised and int(promised[1]) != len(data):
        warn(
            "table",
            f"{path}: the header promises {promised[1]} rows, but there are {len(data)}. The file may be cut short.",
        )
    in_degrees = bool(np.nan_to_num(data[:, -1]).any()) if flag else _declares_degrees(table.preamble)
    widths = {
        "q": plant.positions,
        "v": plant.coordinates,
        "a": plant.coordinates,
        "u": plant.inputs,
        "activation": plant.activations,
    }
    values = {}
    for name, columns in (widths | {"time": ("time",)}).items():
        # A field without columns takes no memory.
        blank = np.broadcast_to(np.nan, (len(data), len(columns)))
        values[name] = blank.copy() if any(quantity.field == name for quantity in matched) else blank
    stated, headings = set(), {(item.field, item.index): item.heading for item in vocabulary.quantities}
    units: dict[Quantity, str] = {}
    for position, (quantity, (column, unit)) in enumerate(matched.items()):
        heading = headings[quantity.field, quantity.index] = table.headings[column].strip()
        beside = "".join(table.units[column : column + 1]).strip()
        beside = "" if beside.strip("#:()[] ").lower() in ("-", "unit", "units") else beside
        with located(f"column '{heading}'"):
            if unit and beside and unit_factor(unit, quantity) != unit_factor(beside, quantity):
                raise AffineDriftError(f"its heading says {unit}, but the row of units says {beside}. Correct one.")
        unit = unit or beside
        units[quantity] = unit
        if not unit and in_degrees is not None and quantity.unit.startswith("rad"):
            unit = quantity.unit.replace("rad", "deg" if in_degrees else "rad")
        with located(f"column '{heading}'"):
            values[quantity.field][:, quantity.index] = data[:, position] * (
                unit_factor(unit, quantity) if unit else 1.0
            )
        if np.isnan(data[:, position]).all():
            if quantity.field == "q":
                raise AffineDriftError(
                    f"the column '{heading}' is blank in every row, from line {lines[0]} on. Fill it in."
                )
            warn("table", f"{path}: the column '{heading}' is blank, and is ignored.")
        if unit and quantity.field == "q":
            stated.add(quantity.index)
    bare = [item.heading for item, unit in units.items() if item.unit == "rad" and not unit]
    if bare and in_degrees is None and re.search(r"\bdeg|°", " ".join([table.preamble, *units.values()]), re.I):
        warn(
            "table",
            f"{path}: degrees are mentioned, but not for these columns, which are read as radians: {listed(bare)}.",
        )
    samples = Samples(plant, values.pop("time")[:, 0], values, headings, stated, lines)
    _check_clock(samples, next(iter(units.values())))
    return samples


def _check_clock(samples: Samples, unit: str) -> None:
    steps = np.diff(samples.time)
    if not unit and len(steps) > 2 and np.median(steps) >= 1 and not samples.measured("v").all():
        raise AffineDriftError(
            f"column 'time': the rows are {np.median(steps):g} apart, which looks like milliseconds or frame numbers. "
            "Write 'time (ms)' or 'time (s)' in the heading."
        )
    if samples.time[0] > _CALENDAR_TIME:
        # Seconds since 1970 leave an integrator too few digits.
        samples.record = samples.record.but(time_origin=float(samples.time[0]))
        warn(
            "table", f"The times are calendar times. They are counted from the first, {samples.time[0]:.6f} s, instead."
        )
        samples.time = np.round(samples.time - samples.time[0], 6)


def _declares_degrees(preamble: str) -> bool | None:
    if found := re.search(r"inDegrees\s*[=:,;\t]\s*(\w*)", preamble, re.I):
        if found[1].lower() not in ("yes", "no", "true", "false"):
            raise AffineDriftError(f"the header says {found[0]}. Write inDegrees=yes or inDegrees=no.")
        return found[1].lower() in ("yes", "true")
    if found := re.search(r"(?:angles (?:are )?in|\bunits?\s*[=:,;\t])\s*(deg|rad)", preamble, re.I):
        return found[1].lower() == "deg"
    return None


def _matched_columns(path: Path, table: Table, vocabulary: Vocabulary) -> dict[Quantity, tuple[int, str]]:
    """Each quantity's column and stated unit, with the time first."""
    matched: dict[Quantity, tuple[int, str]] = {}
    unused = []
    for column, heading in enumerate(table.headings):
        found = vocabulary.find(heading)
        if found is None:
            unused += [heading.strip()] * (heading.strip().lower() not in ("", _DEGREES_COLUMN))
        elif found[0] in matched:
            raise AffineDriftError(
                f"the columns '{table.headings[matched[found[0]][0]].strip()}' and '{heading.strip()}' both give "
                f"'{found[0].heading}'. Remove or rename one."
            )
        else:
            matched[found[0]] = (column, found[1])
    absent = [item for item in vocabulary.quantities if item not in matched]
    missing = [item.heading for item in absent if item.field == "q"] + ["time"] * all(
        item.field != "time" for item in matched
    )
    if missing:
        close = difflib.get_close_matches(missing[0], unused, n=1)
        raise AffineDriftError(
            f"the heading row has no column for {listed(repr(name) for name in missing)}. "
            + (f"Is '{close[0]}' a misspelling? " if close else "")
            + f"Its columns are: {listed(heading.strip() for heading in table.headings)}. "
            + "Add or rename the column, or hold that joint fixed in a plant file."
        )
    for heading in unused:
        close = difflib.get_close_matches(
            readings(heading)[-1][0].lower(), [item.heading for item in absent], n=1, cutoff=0.85
        )
        unused[unused.index(heading)] += f" (did you mean '{close[0]}'?)" if close else ""
    if unused:
        warn("table", f"{path}: these columns match nothing in the model, and are ignored: {listed(unused)}.")
    return dict(sorted(matched.items(), key=lambda entry: entry[0].field != "time"))
