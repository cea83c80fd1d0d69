"""What every result shares: it is immutable, owns its arrays, and converts to a data frame."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array, frozen

if TYPE_CHECKING:
    import pandas as pd

#: A table's headings and columns, in order.
Columns = Sequence[tuple[str, Array]]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Subclasses are built from fresh arrays, never from a caller's."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                frozen(value)

    def __setstate__(self, state: Mapping[str, object]) -> None:
        # Unpickled arrays come back writeable.
        vars(self).update(state)
        Result.__post_init__(self)

    def __repr__(self) -> str:
        shown = []
        for item in fields(self):
            value = getattr(self, item.name)
            if not item.name.startswith("_"):
                brief = isinstance(value, str | int | float | None)
                shown.append(
                    f"{item.name}={value!r}"
                    if brief
                    else item.name + str(getattr(value, "shape", ""))
                )
        return f"<{type(self).__name__}: {', '.join(shown)}>"


def data_frame(columns: Mapping[str, object]) -> "pd.DataFrame":
    import pandas as pd  # slow to import, and the mechanics does not need it

    return pd.DataFrame(dict(columns))


def distinct(columns: Columns) -> Columns:
    """A heading that is taken already, as when a joint is named `time`, gets the suffix _2."""
    found: dict[str, Array] = {}
    for heading, column in columns:
        while heading in found:
            heading += "_2"
        found[heading] = column
    return list(found.items())


def table(columns: Columns) -> "pd.DataFrame":
    return data_frame(dict(distinct(columns)))


def named_columns(values: Array, names: Sequence[str], suffix: str = "") -> dict[str, Array]:
    """(..., len(names)) as flat columns."""
    return {name + suffix: values[..., index].ravel() for index, name in enumerate(names)}


def long_columns(
    key: tuple[str, Array], labels: tuple[str, Sequence[str]], values: Array, names: Sequence[str]
) -> Columns:
    """(N, labels, names) as one row per key and label."""
    count = len(labels[1])
    leading = [
        (key[0], np.repeat(key[1], count)),
        (labels[0], np.tile(np.array(labels[1], object), len(key[1]))),
    ]
    return [*leading, *zip(names, values.reshape(len(key[1]) * count, len(names)).T, strict=True)]


def long_table(
    key: tuple[str, Array], labels: tuple[str, Sequence[str]], values: Array, names: Sequence[str]
) -> "pd.DataFrame":
    return table(long_columns(key, labels, values, names))


def by_source(time: Array, sources: Sequence[str], values: Array, names: Sequence[str]) -> Columns:
    """(N, sources, names) in the form of the result tables, with a row for the total."""
    values = values.reshape(len(time), len(sources), len(names))
    with_total = np.concatenate([values, values.sum(axis=1, keepdims=True)], axis=1)
    return long_columns(("time", time), ("source", (*sources, "total")), with_total, names)


def file_stems(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """A safe and distinct file stem for each of a user's names."""
    stems: dict[str, str] = {}
    for name in names:
        base = stem = prefix + re.sub(r"[^\w.-]+", "_", name)[:60]
        while stem.casefold() in map(str.casefold, stems.values()):
            stem = f"{base}_{len(stems) + len(stem) - len(base) + 1}"
        stems[name] = stem
    return stems
