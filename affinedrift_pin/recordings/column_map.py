"""A user's map from our column names to a log's, with a scale and an offset for each."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from ..core.arrays import Array
from ..core.errors import AffineDriftError, FileError, listed, located, suggestion, unknown_name
from ..core.files import Location, user_path
from ..core.schema import Declared, parse, read_toml
from ..motion.mode_column import MODE_COLUMN
from ..motion.motion import DEGREES_COLUMN, WARNING_PREFIX
from .headers import Vocabulary
from .typed_tables import Table

#: The version of the TOML file's format.
FORMAT = 2
# Each of these stands for all the columns of a field, in the plant's order.
_BLOCKS = {"positions": "q", "velocities": "v", "accelerations": "a", "inputs": "u"}
_SLICE = re.compile(r"(.*)\[(\d*):(\d*)\]")


class ColumnSource(Declared):
    """The log's column that one of ours comes from, as scale × reading + offset."""

    heading: str = Field(alias="from", coerce_numbers_to_str=True)
    scale: float = 1.0
    offset: float = 0.0

    @property
    def converts_unit(self) -> bool:
        """Whether it changes the unit, which renaming or negating a column does not."""
        return abs(self.scale) != 1


class _ColumnFile(Declared):
    columns: dict[str, ColumnSource]


#: Keyed by our column names.
ColumnMap = Mapping[str, ColumnSource]


def read_column_map(
    given: Location | Mapping[str, object] | None, vocabulary: Vocabulary
) -> ColumnMap:
    """Read a map from a dict or a TOML file, and check that the plant knows each of our names."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        column_map = _parsed({"columns": given}, "The column map")
    elif isinstance(given, str | os.PathLike):
        path = user_path(given)
        column_map = _parsed(read_toml(path, FORMAT), str(path))
    else:
        raise AffineDriftError(
            "columns is a dict from our column names to the log's, or a TOML file of them."
        )
    for name in column_map:
        if vocabulary.find(name) is None and name not in _BLOCKS:
            known = [quantity.heading for quantity in vocabulary.quantities]
            refusal = unknown_name("column", name, ["time", *known])
            raise AffineDriftError(f"The column map: {refusal}")
    return column_map


def _parsed(content: dict[str, object], place: str) -> ColumnMap:
    """Validate a map's content, in which a bare heading stands for {"from": heading}."""
    entries = content.get("columns")
    if isinstance(entries, Mapping):
        content["columns"] = {
            name: {"from": entry} if isinstance(entry, str | int) else entry
            for name, entry in entries.items()
        }
    with located(place):
        return parse(_ColumnFile, content).columns


def is_by_number(column_map: ColumnMap) -> bool:
    """Tell whether a map gives every column by its number, counting from 1."""
    headings = [source.heading for source in column_map.values()]
    return bool(headings) and all(heading.isdecimal() and int(heading) for heading in headings)


def with_blocks_expanded(
    column_map: ColumnMap, tables: Sequence[Table], vocabulary: Vocabulary
) -> ColumnMap:
    """Give an entry to each column of a block, such as positions = "q" or inputs = "x[7:14]"."""
    headings = [heading.strip() for table in tables for heading in table.headings]
    expanded = {}
    for name, source in column_map.items():
        if vocabulary.find(name):
            expanded[name] = source
            continue
        ours = [item.heading for item in vocabulary.quantities if item.field == _BLOCKS[name]]
        sliced = _SLICE.fullmatch(source.heading)
        array, start, stop = sliced.groups() if sliced else (source.heading, "", "")
        member = re.compile(rf"{re.escape(array)}(\[\d+\])?")
        theirs = list(filter(member.fullmatch, headings))[
            int(start or 0) : int(stop) if stop else None
        ]
        if len(theirs) != len(ours):
            raise FileError(
                f"the column map takes the {name} from '{source.heading}', which has {len(theirs)} "
                f"columns, but they are: {listed(ours)}. Choose a part, as in x[0:7], or map each."
            )
        for heading, column in zip(ours, theirs, strict=True):
            expanded[heading] = source.model_copy(update={"heading": column})
    return expanded


def check_sources_exist(column_map: ColumnMap, tables: Sequence[Table]) -> None:
    """Refuse a map that takes a column which none of the log's tables has."""
    headings = [heading.strip() for table in tables for heading in table.headings]
    for name, source in column_map.items():
        if source.heading not in headings:
            raise FileError(
                f"the column map takes '{name}' from '{source.heading}', but there is no such "
                f"column.{suggestion(source.heading, headings)} The columns are: "
                f"{listed(headings)}."
            )


def mapped_table(table: Table, column_map: ColumnMap, vocabulary: Vocabulary) -> Table:
    """Return the mapped columns under our names, and those of the others that need no map."""
    headings = [heading.strip() for heading in table.headings]
    # Both are keyed by the new table's headings, in its order.
    sources = {name: source for name, source in column_map.items() if source.heading in headings}
    columns = {name: headings.index(source.heading) for name, source in sources.items()}

    mapped_quantities = {vocabulary.quantity(name) for name in sources}
    mapped_columns = set(columns.values())
    for column, heading in enumerate(headings):
        if column in mapped_columns:
            continue
        quantity = vocabulary.quantity(heading)
        needs_no_map = quantity is not None and quantity not in mapped_quantities
        if needs_no_map or _is_annotation(heading):
            sources[heading] = ColumnSource.model_validate({"from": heading})
            columns[heading] = column
    names = list(sources)

    def read(wanted: Sequence[int]) -> tuple[Array, Array]:
        wanted_names = [names[column] for column in wanted]
        values, lines = table.read([columns[name] for name in wanted_names])
        scales = [sources[name].scale for name in wanted_names]
        offsets = [sources[name].offset for name in wanted_names]
        return values * scales + offsets, lines

    def texts(column: int) -> list[str]:
        return table.texts(columns[names[column]])

    converted = [name for name in names if sources[name].converts_unit]
    units = ["" if name in converted else table.stated_unit(columns[name]) for name in names]
    return replace(
        table,
        headings=names,
        read=read,
        texts=texts,
        units=units,
        is_mapped=True,
        converted=converted,
    )


def _is_annotation(heading: str) -> bool:
    """Tell whether a column is one that a saved motion has beside its quantities."""
    return heading.lower() in (DEGREES_COLUMN, MODE_COLUMN) or heading.startswith(WARNING_PREFIX)
