"""Arrays inside the page's JSON, and fewer samples that keep every peak."""

import base64

import numpy as np

from ..core.arrays import Array
from ..core.schema import Stored


class Packed(Stored):
    """An array's bytes in base 64. `offset`, if there is one, is to be added to every value."""

    dtype: str
    shape: tuple[int, ...]
    data: str
    offset: float = 0.0


def packed(values: Array, dtype: str = "<f4") -> Packed:
    """Pack an array, by default in single precision, in which too large a value is infinite."""
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(values, dtype=dtype)
    data = base64.b64encode(array.tobytes()).decode()
    return Packed(dtype=dtype, shape=array.shape, data=data)


def unpacked(entry: Packed) -> Array:
    """Return a packed array in double precision, with its offset added."""
    values = np.frombuffer(base64.b64decode(entry.data), entry.dtype).reshape(entry.shape)
    return np.asarray(values.astype(float) + entry.offset)


def peak_rows(values: Array, bucket: int) -> Array:
    """Return the rows (kept, ...) that hold the peaks of each series in `values` (N, ...).

    Of every `bucket` rows, those of the least and of the greatest value are kept, in their order.
    """
    count = len(values)
    series_shape = values.shape[1:]
    for_all_series = (1,) * len(series_shape)
    if bucket <= 2:
        every_row = np.arange(count).reshape(-1, *for_all_series)
        return np.broadcast_to(every_row, values.shape)
    starts = np.arange(0, count, bucket)
    # The last bucket is filled up with the last row.
    members = np.minimum(starts[:, None] + np.arange(bucket), count - 1)
    buckets = np.nan_to_num(values[members])
    extremes = np.stack([buckets.argmin(axis=1), buckets.argmax(axis=1)], axis=1)
    rows = np.sort(extremes, axis=1) + starts.reshape(-1, 1, *for_all_series)
    return np.asarray(np.minimum(rows, count - 1).reshape(-1, *series_shape))
