"""pandas objects are matched by their labels, and their times are times. pandas itself is never
imported here.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import AffineDriftError

#: What may follow a name in a column's heading, for each quantity. The first is the usual one.
SUFFIXES = {
    "q": ("", "_pos", "_position", "_angle", "_value"),
    "v": ("_vel", "_u", "_speed", "_velocity"),
    "a": ("_acc", "_accel", "_acceleration"),
    "u": ("_input", "_torque", "_moment", "_force", "_effort", "_tau", "_excitation", ""),
    "activation": ("_activation",),
}
_QUANTITY_OF = {"q0": "q", "v0": "v", "prescribed": "a", "known": "u", "reference": "u"}


def labels_of(value: Any) -> list[str] | None:
    """A data frame's columns or a series' index, if they are names."""
    if not hasattr(value, "iloc"):
        return None
    labels = list(value.columns if value.ndim == 2 else value.index)
    return labels if labels and all(isinstance(label, str) for label in labels) else None


def by_label(value: Any, argument: str, names: Sequence[str]) -> dict[str, NDArray[Any]] | None:
    """The values under each of the names that a pandas object has; None if it has none, and is a
    plain array.
    """
    labels = labels_of(value)
    if labels is None:
        return None
    suffixes = (*SUFFIXES.get(_QUANTITY_OF.get(argument, argument), ()), "")
    folded = [label.strip().casefold() for label in labels]
    marked = {
        (name + suffix).casefold()
        for key in "vau"
        for suffix in SUFFIXES[key]
        for name in names
        if suffix
    }
    marked -= {name.casefold() for name in names}
    # In a motion's table the bare names are positions, and must not stand in for a rate or an input
    # that it lacks.
    is_table = _QUANTITY_OF.get(argument, argument) in ("v", "a", "u") and not marked.isdisjoint(
        folded
    )
    suffixes = tuple(filter(None, suffixes)) if is_table else suffixes
    found = {}
    for name in names:
        exact = [label for suffix in suffixes for label in labels if label == name + suffix]
        loose = [
            labels[k]
            for suffix in suffixes
            for k, x in enumerate(folded)
            if x == (name + suffix).casefold()
        ]
        if label := next(iter(exact or loose), None):
            if labels.count(label) > 1:
                raise AffineDriftError(f"{argument} has the label '{label}' twice. Keep one.")
            found[name] = np.asarray(value[label])
    if is_table and not found:
        raise AffineDriftError(
            f"{argument} has no label such as '{names[0]}{suffixes[0]}'. Add those columns."
        )
    return found or None


def in_seconds(value: Any) -> Any:
    """Durations as seconds, and dates as seconds from the first of them.

    Anything else is left as it is.
    """
    array = np.asarray(value) if hasattr(value, "dtype") else np.array(value, dtype=object)
    first = array.flat[0] if array.size else None
    if isinstance(first, datetime | np.datetime64):
        array = array - array.ravel()[:1].reshape(np.ones(array.ndim, dtype=int))
        first = array.flat[0]
    if not isinstance(first, timedelta | np.timedelta64):
        return value
    return (
        array
        / (np.timedelta64(1, "s") if isinstance(first, np.timedelta64) else timedelta(seconds=1))
    ).astype(float)
