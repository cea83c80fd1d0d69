"""What every result shares: it is immutable, owns its arrays, and converts to a data frame."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .arrays import Array, frozen

if TYPE_CHECKING:
    import pandas as pd

#: A table's headings and columns, in order.
Columns = Sequence[tuple[str, Array]]


_LONGEST_NAME = 60  # characters of a user's name that go into a file's


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A result whose arrays are read-only.

    Build a subclass from fresh arrays, never from a caller's, since they are frozen in place.
    """

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                frozen(value)

    @classmethod
    def assembled(cls, attributes: dict[str, object]) -> Self:
        """Make one quickly, from arrays that are read-only already.

        `attributes` may also hold the values of cached properties.
        """
        made = object.__new__(cls)
        object.__setattr__(made, "__dict__", attributes)
        return made

    def __setstate__(self, state: Mapping[str, object]) -> None:
        # Unpickled arrays come back writeable.
        vars(self).update(state)
        Result.__post_init__(self)

    def __repr__(self) -> str:
        shown = []
        for item in fields(self):
            if item.name.startswith("_"):
                continue
            value = getattr(self, item.name)
            if isinstance(value, str | int | float | None):
                shown.append(f"{item.name}={value!r}")
            else:
                shape = getattr(value, "shape", "")
                shown.append(f"{item.name}{shape}")
        return f"<{type(self).__name__}: {', '.join(shown)}>"


def data_frame(columns: Mapping[str, object]) -> "pd.DataFrame":
    """Build a data frame, and import pandas only now."""
    import pandas as pd  # slow to import, and the mechanics does not need it

    return pd.DataFrame(dict(columns))


def distinct(columns: Columns) -> Columns:
    """Add the suffix _2 to a heading that is taken already, as when a joint is named `time`."""
    found: dict[str, Array] = {}
    for heading, column in columns:
        while heading in found:
            heading += "_2"
        found[heading] = column
    return list(found.items())


def table(columns: Columns) -> "pd.DataFrame":
    """Build a data frame that keeps every column, even where headings repeat."""
    return data_frame(dict(distinct(columns)))


def named_columns(values: Array, names: Sequence[str], suffix: str = "") -> dict[str, Array]:
    """Split `values` (..., len(names)) into one flat column for each name."""
    return {name + suffix: values[..., index].ravel() for index, name in enumerate(names)}


def long_columns(
    key: tuple[str, Array], labels: tuple[str, Sequence[str]], values: Array, names: Sequence[str]
) -> Columns:
    """Lay out values in long form, with one row for each key and label.

    Args:
        key: The first column's heading, and its N values, such as times.
        labels: The second column's heading, and the labels that repeat under each key.
        values: Shape (N, labels, names).
        names: The headings of the remaining columns.
    """
    key_heading, keys = key
    label_heading, label_names = labels
    key_column = np.repeat(keys, len(label_names))
    label_column = np.tile(np.array(label_names, object), len(keys))
    rows = values.reshape(len(key_column), len(names))
    return [
        (key_heading, key_column),
        (label_heading, label_column),
        *zip(names, rows.T, strict=True),
    ]


def long_table(
    key: tuple[str, Array], labels: tuple[str, Sequence[str]], values: Array, names: Sequence[str]
) -> "pd.DataFrame":
    """Return `long_columns` as a data frame."""
    return table(long_columns(key, labels, values, names))


def by_source(time: Array, sources: Sequence[str], values: Array, names: Sequence[str]) -> Columns:
    """Lay out `values` (N, sources, names) with a row for each time and source, and the total."""
    values = values.reshape(len(time), len(sources), len(names))
    total = values.sum(axis=1, keepdims=True)
    with_total = np.concatenate([values, total], axis=1)
    return long_columns(("time", time), ("source", (*sources, "total")), with_total, names)


def file_stems(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """Return a safe file stem for each of a user's names. No two differ only in case."""
    stems: dict[str, str] = {}
    for name in names:
        base = prefix + re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME]
        taken = {stem.casefold() for stem in stems.values()}
        stem = base
        while stem.casefold() in taken:
            suffix_length = len(stem) - len(base)
            stem = f"{base}_{len(stems) + 1 + suffix_length}"
        stems[name] = stem
    return stems


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """Turn rows into columns, which are blank where a row lacks their heading."""
    headings = dict.fromkeys(heading for row in rows for heading in row)
    return [(heading, _column([row.get(heading) for row in rows])) for heading in headings]


def _column(values: list[str | float | None]) -> Array:
    if any(isinstance(value, str) for value in values):
        return np.array(["" if value is None else str(value) for value in values], dtype=object)
    return np.array(values, dtype=float)  # None becomes NaN
