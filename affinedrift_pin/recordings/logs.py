"""Any log as one table under our own column names: mapped, timed, and merged onto one clock."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ..core.arrays import Array, scalar
from ..core.errors import AffineDriftError, FileError, listed, located, suggestion, unknown_name
from ..core.files import Location, read_text, user_path
from ..core.notices import warn
from ..core.schema import Declared, parse, read_toml
from ..motion.motion import DEGREES_COLUMN, WARNING_PREFIX
from .headers import (
    CLOCK,
    Quantity,
    Vocabulary,
    declares_degrees,
    is_time,
    is_unit,
    readings,
    unit_factor,
)
from .joint_states import bag_streams, echoed_streams
from .limits import MOST_TABLE_MEGABYTES, check_motion_size, is_bag
from .options import ReadOptions
from .tables import open_table
from .typed_tables import Stream, Table, array_table, frame_table, on_clock

#: A file, a bag's folder or a data frame.
Source = Any
_USUAL_OVERLAP = 0.95  # signals that start and stop together still lose a row or two at each end


FORMAT = 1


class ColumnSource(Declared):
    """The value is scale × reading + offset."""

    heading: str = Field(alias="from")
    scale: float = 1.0
    offset: float = 0.0


class _ColumnFile(Declared):
    columns: dict[str, ColumnSource]


def read_column_map(given: Location | Mapping[str, object] | None) -> dict[str, ColumnSource]:
    if given is None:
        return {}
    if not isinstance(given, Mapping | str | os.PathLike):
        raise AffineDriftError(
            "columns is a dict from our column names to the log's, or a TOML file of them."
        )
    table = (
        {"columns": given} if isinstance(given, Mapping) else read_toml(user_path(given), FORMAT)
    )
    if isinstance(entries := table.get("columns"), Mapping):
        table["columns"] = {
            ours: {"from": x} if isinstance(x, str) else x for ours, x in entries.items()
        }
    with located("The column map" if isinstance(given, Mapping) else user_path(given)):
        return parse(_ColumnFile, table).columns


def open_log(sources: Sequence[Source], vocabulary: Vocabulary, reading: ReadOptions) -> Table:
    mapping = read_column_map(reading.columns)
    for ours in mapping:
        if vocabulary.find(ours) is None:
            raise AffineDriftError(
                "The column map: "
                f"{unknown_name('column', ours, ['time', *(x.heading for x in vocabulary.quantities)])}"
            )
    if reading.topic and not any(isinstance(source, Path) and is_bag(source) for source in sources):
        reading.refuse(["topic"], "that is for a ROS bag")

    def is_known(heading: str) -> bool:
        theirs = [
            source.heading for ours, source in mapping.items() if reading.rate or is_time(ours)
        ]
        return (
            heading.strip() in theirs
            or is_time(heading)
            or bool(reading.rate and vocabulary.find(heading))
        )

    tables = [_opened(source, reading, is_known, vocabulary, mapping) for source in sources]
    headings = [heading.strip() for table in tables for heading in table.headings]
    for ours, source in mapping.items():
        if source.heading not in headings:
            raise FileError(
                f"the column map takes '{ours}' from '{source.heading}', but there is no such "
                f"column.{suggestion(source.heading, headings)} The columns are: "
                f"{listed(headings)}."
            )
    tables = [_mapped(table, mapping, vocabulary) if mapping else table for table in tables]
    if reading.rate is not None:
        tables = [_at_rate(table, scalar(reading.rate, "rate"), vocabulary) for table in tables]
    return tables[0] if len(tables) == 1 else _merged(tables, vocabulary, reading)


def _opened(
    source: Source,
    reading: ReadOptions,
    is_known: Callable[[str], bool],
    vocabulary: Vocabulary,
    mapping: Mapping[str, ColumnSource],
) -> Table:
    if not isinstance(source, Path):
        return frame_table(source)
    if is_bag(source):
        streams = bag_streams(source, reading.topic)
    elif re.match(rb"(\xef\xbb\xbf)?%time,field\..*field\.position0", check_motion_size(source)):
        streams = echoed_streams(read_text(source, MOST_TABLE_MEGABYTES))
    else:
        return open_table(source, is_known)
    ours = {item.heading: name for name, item in mapping.items()}

    return replace(
        _joined(streams, lambda heading: vocabulary.find(ours.get(heading, heading))), in_si=True
    )


def _joined(
    streams: Mapping[str, Stream], find: Callable[[str], tuple[Quantity, str] | None]
) -> Table:
    """On the clock of the model's first position that is there, over the span that all the
    positions cover.
    """
    found = {heading: match[0] for heading in streams if (match := find(heading))}
    positions = sorted(
        (x for x in found if found[x].field == "q"), key=lambda x: found[x].index
    ) or list(streams)
    leading = streams[positions[0]]
    clock = np.unique(leading.time[~np.isnan(leading.values)])
    needed = [streams[x].time for x in found if found[x].field in ("q", "u")] or [clock]
    first = max(time.min() for time in needed)
    last = min(time.max() for time in needed)
    whole = len(clock)
    clock = clock[(clock >= first) & (clock <= last)]
    if not clock.size:
        raise FileError("the log's columns have no time in common. Give them on one clock.")
    if len(clock) < _USUAL_OVERLAP * whole:
        message = (
            f"Only {len(clock)} of the log's {whole} rows have every position and torque. The "
            "others are left out."
        )
        warn("ends_dropped", message, rows=whole - len(clock))
    values = [on_clock(stream, clock, heading in positions) for heading, stream in streams.items()]
    return array_table(["time (s)", *streams], [clock, *values])


def _mapped(table: Table, mapping: Mapping[str, ColumnSource], vocabulary: Vocabulary) -> Table:
    """The mapped columns under our names, and those of the others that need no map."""
    theirs = [heading.strip() for heading in table.headings]
    chosen = {
        ours: (theirs.index(x.heading), x) for ours, x in mapping.items() if x.heading in theirs
    }
    taken = {match[0] for ours in chosen if (match := vocabulary.find(ours))}
    used = {column for column, _ in chosen.values()}
    for column, heading in enumerate(theirs):
        is_mark = heading.lower() == DEGREES_COLUMN or heading.startswith(WARNING_PREFIX)
        if column not in used and (
            is_mark or ((match := vocabulary.find(heading)) and match[0] not in taken)
        ):
            chosen[heading] = (column, ColumnSource.model_validate({"from": heading}))
    columns, sources = zip(*chosen.values(), strict=True) if chosen else ((), ())

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        values, lines = table.read([columns[k] for k in wanted])
        return values * [sources[k].scale for k in wanted] + [
            sources[k].offset for k in wanted
        ], lines

    # A scale converts the reading, so the file's own unit holds only for a column that is renamed
    # or negated.
    units = [
        _stated_unit(table, column) if abs(source.scale) == 1 else ""
        for column, source in chosen.values()
    ]
    converted = [heading for heading, (_, source) in chosen.items() if abs(source.scale) != 1]
    return replace(
        table,
        headings=list(chosen),
        read=read,
        texts=lambda column: table.texts(columns[column]),
        units=units,
        is_mapped=True,
        converted=converted,
    )


def _stated_unit(table: Table, column: int) -> str:
    in_heading = [unit for _, unit in readings(table.headings[column]) if unit and is_unit(unit)]
    return "".join(in_heading[:1] or table.units[column : column + 1])


def _at_rate(table: Table, rate: float, vocabulary: Vocabulary) -> Table:
    """With a clock that counts the rows, in place of any that the table has."""
    if rate <= 0:
        raise AffineDriftError(f"rate is {rate:g}. Give the samples per second.")
    kept = [
        k
        for k, heading in enumerate(table.headings)
        if (vocabulary.find(heading) or (None,))[0] != CLOCK
    ]

    for clock in set(range(len(table.headings))) - set(kept):
        _warn_of_another_rate(table, clock, rate)

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        values, lines = table.read([kept[k - 1] for k in wanted if k])
        return np.insert(
            values, list(wanted).index(0), np.arange(len(values)) / rate, axis=1
        ), lines

    def texts(column: int) -> list[str]:
        if column == 0:
            return [str(row / rate) for row in range(len(table.texts(0)))]
        return table.texts(kept[column - 1])

    units = ["", *("".join(table.units[k : k + 1]) for k in kept)]
    headings = ["time (s)", *(table.headings[k] for k in kept)]
    return replace(table, headings=headings, read=read, texts=texts, units=units)


def _warn_of_another_rate(table: Table, clock: int, rate: float) -> None:
    with suppress(AffineDriftError):  # a clock that cannot be read is a good reason to give a rate
        time = table.read([clock])[0][:, 0] * unit_factor(_stated_unit(table, clock) or "s", CLOCK)
        step = float(np.ptp(time)) / max(len(time) - 1, 1)
        if 0 < step < 1 and abs(step * rate - 1) > 0.02:
            message = (
                f"The log's own clock runs at {1 / step:.4g} Hz. The rate of {rate:g} Hz replaces "
                "it; nothing is resampled."
            )
            warn("clock_replaced", message, rate=1 / step)


def _merged(tables: Sequence[Table], vocabulary: Vocabulary, reading: ReadOptions) -> Table:
    streams = {}
    units = {}
    preambles = []
    for number, table in enumerate(tables, start=1):
        found = {
            k: match
            for k, heading in enumerate(table.headings)
            if (match := vocabulary.find(heading))
        }
        clocks = [k for k in found if found[k][0] == CLOCK]
        if not clocks or len(found) == 1:
            raise FileError(
                f"file {number} of the log needs a time and a column of the model. It has: "
                f"{listed(table.headings)}."
            )
        others = [k for k in found if k not in clocks]
        if any(found[k][0].field in ("q", "v", "a") and not _stated_unit(table, k) for k in others):
            preambles.append(table.preamble)
        if (
            DEGREES_COLUMN in (heading.strip().lower() for heading in table.headings)
            and not reading.angle_unit
        ):
            raise FileError(
                f"file {number} of the log has a column {DEGREES_COLUMN}. Give --angle-unit to "
                "merge it."
            )
        values = table.read([clocks[0], *others])[0]
        time = values[:, 0] * unit_factor(
            _stated_unit(table, clocks[0]) or reading.time_unit or "s", CLOCK
        )
        time += table.origin - min(other.origin for other in tables)
        for k, column in zip(others, values.T[1:], strict=True):
            if table.headings[k] in streams:
                raise FileError(
                    f"two files of the log have the column '{table.headings[k]}'. Keep it in one."
                )
            streams[table.headings[k]] = Stream(time, column)
            units[table.headings[k]] = "".join(table.units[k : k + 1])
    if len({bool(declares_degrees(preamble, "")) for preamble in preambles}) > 1:
        raise FileError(
            "some files of the log are in degrees and some are not. Put the unit in each "
            "column's heading."
        )
    joined = _joined(streams, vocabulary.find)
    stated = all(_has_unit_of_time(table) for table in tables) or reading.time_unit
    headings = ["time (s)" if stated else "time", *streams]
    return replace(
        joined,
        headings=headings,
        units=["", *units.values()],
        preamble=[*preambles, tables[0].preamble][0],
        is_mapped=tables[0].is_mapped,
        converted=[heading for table in tables for heading in table.converted],
    )


def _has_unit_of_time(table: Table) -> bool:
    return any(
        is_time(heading) and _stated_unit(table, k) for k, heading in enumerate(table.headings)
    )
