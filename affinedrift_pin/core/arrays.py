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

#: Unless said otherwise, states are evaluated this many at a time, which bounds the memory used.
CHUNK = 128
#: Squares and cubes of anything larger overflow or lose every digit. No mechanism in SI units
#: gets near it.
LARGEST_VALUE = 1e30

# NumPy's letters for arrays of durations, of dates and of Python objects, which may be either.
_TIME_KINDS = "mMO"
# A vector times this is its cross-product matrix, row after row.
_SKEW = np.zeros((3, 9))
_SKEW[[0, 1, 2], [7, 2, 3]] = 1.0
_SKEW[[0, 1, 2], [5, 6, 1]] = -1.0


def numbers(value: ArrayLike, name: str) -> Array:
    """Return a finite, C-ordered float64 copy of the argument called `name`, or refuse it.

    Pinocchio silently misreads an array of any other kind. Durations become seconds.
    """
    if np.ma.is_masked(value):  # type: ignore[no-untyped-call,unused-ignore]
        raise AffineDriftError(f"{name} has masked entries. Fill or drop them first.")
    try:
        if value is None or np.iscomplexobj(value):
            raise TypeError
        array = np.asarray(value)
        if array.dtype.kind in _TIME_KINDS:
            array = _durations_in_seconds(array, name)
        array = np.array(array, dtype=np.float64, order="C")
    except AffineDriftError:
        raise
    except (TypeError, ValueError):
        raise AffineDriftError(f"{name} must be a rectangular array of real numbers.") from None
    # Written with "not", so that NaN is refused too.
    if array.size and not np.abs(array).max() < LARGEST_VALUE:
        is_moderate = np.abs(array) < LARGEST_VALUE
        index = tuple(np.argwhere(~is_moderate)[0].tolist())
        raise AffineDriftError(
            f"{name} holds {array[index]} at index {index}. Give finite SI values."
        )
    return array


def _durations_in_seconds(array: Array, name: str) -> Array:
    """Convert durations and refuse dates. NumPy would turn both into counts of nanoseconds."""
    if array.size and isinstance(array.flat[0], datetime | np.datetime64):
        raise AffineDriftError(
            f"{name} is a date. Give seconds on the motion's own clock, or a duration."
        )
    return np.asarray(in_seconds(array))


def scalar(value: ArrayLike, name: str) -> float:
    """Return the argument called `name` as one finite number, or refuse it."""
    array = numbers(value, name)
    if array.size != 1:
        raise AffineDriftError(f"{name} must be one number, but has shape {array.shape}.")
    return float(array.item())


def in_order(value: ArrayLike, name: str, columns: Sequence[str]) -> ArrayLike:
    """Put a labelled series or data frame in the order of `columns`.

    Anything without labels is returned as it is.
    """
    found = by_label(value, name, columns)
    if found is None:
        return value
    missing = [column for column in columns if column not in found]
    if missing:
        labels = labels_of(value) or ()
        raise AffineDriftError(
            f"{name} has no label for {listed(missing)}. Its labels are: {listed(labels)}."
        )
    return np.stack([found[column] for column in columns], axis=-1)


def rows(value: ArrayLike, name: str, columns: Sequence[str], count: int) -> Array:
    """Return `value` with shape (count, len(columns)). A single row stands for every state."""
    array = numbers(in_order(value, name, columns), name)
    width = len(columns)
    is_lone_number = array.ndim == 0 and width == 1
    if array.shape not in ((width,), (count, width)) and not is_lone_number:
        raise AffineDriftError(
            f"{name} has shape {array.shape}; expected ({width},) or ({count}, {width}), "
            f"in the order: {listed(columns)}."
        )
    return array if array.ndim == 2 else np.tile(array, (count, 1))


def increasing_times(value: ArrayLike, name: str) -> Array:
    """Return strictly increasing times (s), or refuse them. Dates count from the first."""
    times = numbers(in_seconds(value), name)
    if times.ndim != 1 or not times.size:
        raise AffineDriftError(
            f"{name} has shape {times.shape}; expected a list of times in seconds."
        )
    backwards = np.flatnonzero(np.diff(times) <= 0)
    if backwards.size:
        entry = backwards[0] + 1
        raise AffineDriftError(
            f"{name} must increase, but entry {entry} is {times[entry]} after {times[entry - 1]}."
        )
    return times


def frozen(array: Array) -> Array:
    """Make an array that the caller owns read-only."""
    array.setflags(False)  # type: ignore[call-arg]  # a keyword would double the cost
    return array


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    """Yield consecutive slices of at most `size` states, which together cover `count`."""
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def resampled(time: Array, own_time: Array, values: Array) -> Array:
    """Interpolate `values` (rows, k) linearly from `own_time` to `time`, which gives (N, k).

    Beyond the ends of `own_time`, the end values are held.
    """
    columns = [np.interp(time, own_time, column) for column in values.T]
    return np.column_stack(columns)


def skew(vector: Array) -> Array:
    """Return the matrices (..., 3, 3) of vectors (..., 3), such that skew(a) b = a × b."""
    matrix: Array = vector @ _SKEW
    return matrix.reshape(*vector.shape, 3)


def apply(matrix: Array, vector: Array) -> Array:
    """Multiply matrices (..., m, n) by vectors (..., n), which gives (..., m)."""
    product: Array = matrix @ vector[..., None]
    return product[..., 0]


def selecting_product(left: Array, right: Array) -> Array:
    """Multiply `left` (N or 1, k, n) by `right` (N, n, m), which gives (N, k, m).

    Where `left` only selects rows, they are taken instead. Where it is the identity, the result
    is `right` itself and not a copy.
    """
    selected = left[0].argmax(axis=1)
    only_selects = len(left) == 1 and np.array_equal(left[0], np.eye(left.shape[2])[selected])
    if only_selects and np.array_equal(selected, np.arange(right.shape[1])):
        return right
    product: Array = right.take(selected, axis=1) if only_selects else left @ right
    return product


def cross(first: Array, second: Array) -> Array:
    """Return cross products, several times quicker than NumPy does on a few states."""
    return apply(skew(first), second)


def dot(first: Array, second: Array) -> Array:
    """Return dot products along the last axis."""
    product: Array = np.vecdot(first, second)
    return product


def norm(vector: Array) -> Array:
    """Return Euclidean lengths along the last axis."""
    length: Array = np.sqrt(np.vecdot(vector, vector))
    return length


def unit(vector: Array) -> Array:
    """Return the direction of each vector, or zero where it has none."""
    length = np.maximum(norm(vector), 1e-300)
    direction: Array = vector / length[..., None]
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
