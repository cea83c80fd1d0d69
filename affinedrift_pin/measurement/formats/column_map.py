"""A user's map from our column names to a log's."""

import os
from collections.abc import Mapping

from pydantic import Field

from ..._errors import AffineDriftError, located
from ..._files import Location, user_path
from ..._schema import Declared, parse, read_toml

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
        raise AffineDriftError("columns is a dict from our column names to the log's, or a TOML file of them.")
    table = {"columns": given} if isinstance(given, Mapping) else read_toml(user_path(given), FORMAT)
    if isinstance(entries := table.get("columns"), Mapping):
        table["columns"] = {ours: {"from": x} if isinstance(x, str) else x for ours, x in entries.items()}
    with located("The column map" if isinstance(given, Mapping) else user_path(given)):
        return parse(_ColumnFile, table).columns
