"""Match pandas objects by their labels, and read their times, without importing pandas."""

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
# The quantity that each of these arguments holds. Any other argument is named after its quantity.
_QUANTITY_OF = {"q0": "q", "v0": "v", "prescribed": "a", "known": "u", "reference": "u"}
_RATES_AND_INPUTS = ("v", "a", "u")


def labels_of(value: Any) -> list[str] | None:
    """Return a data frame's columns or a series' index, if they are names."""
    if not hasattr(value, "iloc"):
        return None
    labels = list(value.columns if value.ndim == 2 else value.index)
    if labels and all(isinstance(label, str) for label in labels):
        return labels
    return None


def by_label(value: Any, argument: str, names: Sequence[str]) -> dict[str, NDArray[Any]] | None:
    """Return the values that a pandas object holds under each of the names.

    Args:
        value: What the user gave.
        argument: What it was given as, such as "v0". This tells which suffixes a label may have.
        names: The coordinates or inputs to look for.

    Returns:
        The values of the names that were found. None if no name was, so that `value` counts as a
        plain array.
    """
    labels = labels_of(value)
    if labels is None:
        return None
    quantity = _QUANTITY_OF.get(argument, argument)
    suffixes = [*SUFFIXES.get(quantity, ()), ""]
    # In a motion's table the bare names are positions. They must not stand in for a rate or an
    # input that it lacks.
    needs_suffix = quantity in _RATES_AND_INPUTS and _is_motion_table(labels, names)
    if needs_suffix:
        suffixes = [suffix for suffix in suffixes if suffix]
    found = {}
    for name in names:
        label = _matching_label(labels, [name + suffix for suffix in suffixes])
        if not label:
            continue
        if labels.count(label) > 1:
            raise AffineDriftError(f"{argument} has the label '{label}' twice. Keep one.")
        found[name] = np.asarray(value[label])
    if needs_suffix and not found:
        raise AffineDriftError(
            f"{argument} has no label such as '{names[0]}{suffixes[0]}'. Add those columns."
        )
    return found or None


def _is_motion_table(labels: Sequence[str], names: Sequence[str]) -> bool:
    """Tell whether any label is one of the names with the suffix of a rate or an input."""
    headings = set()
    for quantity in _RATES_AND_INPUTS:
        for suffix in SUFFIXES[quantity]:
            headings |= {(name + suffix).casefold() for name in names}
    headings -= {name.casefold() for name in names}
    return any(label.strip().casefold() in headings for label in labels)


def _matching_label(labels: Sequence[str], headings: Sequence[str]) -> str | None:
    """Find the first heading among the labels: exactly, or else ignoring case and padding."""
    for heading in headings:
        if heading in labels:
            return heading
    folded = [label.strip().casefold() for label in labels]
    for heading in headings:
        if heading.casefold() in folded:
            return labels[folded.index(heading.casefold())]
    return None


def in_seconds(value: Any) -> Any:
    """Convert durations to seconds, and dates to seconds from the first of them.

    Anything else is returned as it is.
    """
    array = np.asarray(value) if hasattr(value, "dtype") else np.array(value, dtype=object)
    if not array.size:
        return value
    if isinstance(array.flat[0], datetime | np.datetime64):
        # The start stays an array, so that it keeps its dtype.
        start = array.ravel()[:1].reshape([1] * array.ndim)
        array = array - start
    first = array.flat[0]
    if isinstance(first, np.timedelta64):
        return (array / np.timedelta64(1, "s")).astype(float)
    if isinstance(first, timedelta):
        return (array / timedelta(seconds=1)).astype(float)
    return value
