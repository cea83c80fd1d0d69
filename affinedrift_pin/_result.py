"""What every result shares: it is immutable, owns its arrays, and converts to a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import Array, frozen

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Subclasses are built from fresh arrays, never from a caller's."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, np.ndarray):
                frozen(value)

    def __repr__(self) -> str:
        shown = []
        for item in fields(self):
            value = getattr(self, item.name)
            if not item.name.startswith("_"):
                brief = isinstance(value, str | int | float | None)
                shown.append(f"{item.name}={value!r}" if brief else item.name + str(getattr(value, "shape", "")))
        return f"<{type(self).__name__}: {', '.join(shown)}>"


def data_frame(columns: Mapping[str, object]) -> "pd.DataFrame":
    import pandas as pd  # slow to import, and the mechanics does not need it

    return pd.DataFrame(dict(columns))


def named_columns(values: Array, names: Sequence[str], suffix: str = "") -> dict[str, Array]:
    """(..., len(names)) as flat columns."""
    return {name + suffix: values[..., index].ravel() for index, name in enumerate(names)}


def long_table(
    key: tuple[str, Array], labels: tuple[str, Sequence[str]], values: Array, columns: Sequence[str]
) -> "pd.DataFrame":
    """(N, labels, columns) as one row per key and label."""
    leading = {key[0]: np.repeat(key[1], len(labels[1])), labels[0]: np.tile(np.array(labels[1], object), len(key[1]))}
    table = data_frame(named_columns(values, columns))
    for position, (name, column) in enumerate(leading.items()):
        table.insert(position, name, column, allow_duplicates=True)
    return table
