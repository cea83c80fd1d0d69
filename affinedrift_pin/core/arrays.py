"""Array checks and batched linear algebra. A leading axis N counts states."""

import inspect
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import AffineDriftError, listed
from .labels import by_label, in_seconds, labels_of

Array = NDArray[Any]

# Unless said otherwise, states are evaluated this many at a time, which bounds the memory used.
CHUNK = 128
# Squares and cubes of anything larger overflow or lose every digit; no mechanism in SI units gets
# near it.
LARGEST_VALUE = 1e30

_SKEW = np.zeros((3, 9))
_SKEW[[0, 1, 2], [7, 2, 3]] = 1.0
_SKEW[[0, 1, 2], [5, 6, 1]] = -1.0


def numbers(value: ArrayLike, name: str) -> Array:
    """A finite native float64 copy: Pinocchio reads anything else wrongly, without a word."""
    if np.ma.is_masked(value):  # type: ignore[no-untyped-call,unused-ignore]
        raise AffineDriftError(f"{name} has masked entries. Fill or drop them first.")
    try:
        if value is None or np.iscomplexobj(value):
            raise TypeError
        array = np.asarray(value)
        if array.dtype.kind in "mMO":
            array = _durations(array, name)
        array = np.array(array, dtype=np.float64, order="C")
    except AffineDriftError:
        raise
    except (TypeError, ValueError):
        raise AffineDriftError(f"{name} must be a rectangular array of real numbers.") from None
    if array.size and not np.abs(array).max() < LARGEST_VALUE:
        index = tuple(int(i) for i in np.argwhere(~(np.abs(array) < LARGEST_VALUE))[0])
        raise AffineDriftError(
            f"{name} holds {array[index]} at index {index}. Give finite SI values."
        )
    return array


def _durations(array: Array, name: str) -> Array:
    """NumPy would turn a duration or a date into a count of nanoseconds."""
    if array.size and isinstance(array.flat[0], datetime | np.datetime64):
        raise AffineDriftError(
            f"{name} is a date. Give seconds on the motion's own clock, or a duration."
        )
    return np.asarray(in_seconds(array))


def scalar(value: ArrayLike, name: str) -> float:
    array = numbers(value, name)
    if array.size != 1:
        raise AffineDriftError(f"{name} must be one number, but has shape {array.shape}.")
    return float(array.item())


def in_order(value: ArrayLike, name: str, columns: Sequence[str]) -> ArrayLike:
    """A labelled series or data frame in the order of `columns`, and anything else as it is."""
    found = by_label(value, name, columns)
    if found is None:
        return value
    if missing := [column for column in columns if column not in found]:
        raise AffineDriftError(
            f"{name} has no label for {listed(missing)}. Its labels are: "
            f"{listed(labels_of(value) or ())}."
        )
    return np.stack([found[column] for column in columns], axis=-1)


def rows(value: ArrayLike, name: str, columns: Sequence[str], count: int) -> Array:
    """`value` as shape (count, len(columns)); a single row stands for every state."""
    array = numbers(in_order(value, name, columns), name)
    width = len(columns)
    if array.shape not in ((width,), (count, width)) and not (array.ndim == 0 and width == 1):
        raise AffineDriftError(
            f"{name} has shape {array.shape}; expected ({width},) or ({count}, {width}), "
            f"in the order: {listed(columns)}."
        )
    return array if array.ndim == 2 else np.tile(array, (count, 1))


def increasing_times(value: ArrayLike, name: str) -> Array:
    times = numbers(in_seconds(value), name)
    if times.ndim != 1 or not times.size:
        raise AffineDriftError(
            f"{name} has shape {times.shape}; expected a list of times in seconds."
        )
    backwards = np.flatnonzero(np.diff(times) <= 0)
    if backwards.size:
        at = backwards[0] + 1
        raise AffineDriftError(
            f"{name} must increase, but entry {at} is {times[at]} after {times[at - 1]}."
        )
    return times


def frozen(array: Array) -> Array:
    """Make an array that the caller owns read-only."""
    array.flags.writeable = False
    return array


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def resampled(time: Array, own_time: Array, values: Array) -> Array:
    """(rows, k) at `own_time` to (N, k) at `time`, in straight lines, and level beyond the ends."""
    return np.column_stack([np.interp(time, own_time, column) for column in values.T])


def skew(vector: Array) -> Array:
    """(..., 3) to (..., 3, 3), such that skew(a) b = a × b."""
    matrix: Array = vector @ _SKEW
    return matrix.reshape(*vector.shape, 3)


def apply(matrix: Array, vector: Array) -> Array:
    """(..., m, n) times (..., n)."""
    product: Array = matrix @ vector[..., None]
    return product[..., 0]


def selecting_product(left: Array, right: Array) -> Array:
    """left (N or 1, k, n) @ right (N, n, m).

    Where `left` only selects rows, they are taken instead.
    """
    selected = left[0].argmax(axis=1)
    only_selects = len(left) == 1 and np.array_equal(left[0], np.eye(left.shape[2])[selected])
    if only_selects and np.array_equal(selected, np.arange(right.shape[1])):
        return right
    product: Array = right.take(selected, axis=1) if only_selects else left @ right
    return product


def cross(first: Array, second: Array) -> Array:
    """The cross product, several times quicker than NumPy's on a few states."""
    return apply(skew(first), second)


def dot(first: Array, second: Array) -> Array:
    product: Array = np.vecdot(first, second)
    return product


def norm(vector: Array) -> Array:
    length: Array = np.sqrt(np.vecdot(vector, vector))
    return length


def unit(vector: Array) -> Array:
    """The direction of each vector; zero where it has none."""
    direction: Array = vector / np.maximum(norm(vector), 1e-300)[..., None]
    return direction


def checked_function(function: object, name: str, *parameters: str) -> None:
    """Refuse a user's function that cannot be called with these arguments."""
    try:
        inspect.signature(function).bind(*parameters)  # type: ignore[arg-type]
    except ValueError:  # a compiled function may not tell its signature
        return
    except TypeError:
        wanted = ", ".join(parameters)
        raise AffineDriftError(
            f"{name} must be a function of ({wanted}). Write it as lambda {wanted}: ..."
        ) from None
