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
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(values, dtype=dtype)
    return Packed(dtype=dtype, shape=array.shape, data=base64.b64encode(array.tobytes()).decode())


def unpacked(entry: Packed) -> Array:
    values = np.frombuffer(base64.b64decode(entry.data), entry.dtype).reshape(entry.shape)
    return np.asarray(values.astype(float) + entry.offset)


def peak_rows(values: Array, bucket: int) -> Array:
    """(kept, ...): for each series in (N, ...), the rows of the least and greatest value in each
    bucket, in order.
    """
    count = len(values)
    if bucket <= 2:
        return np.broadcast_to(np.arange(count).reshape(-1, *[1] * (values.ndim - 1)), values.shape)
    starts = np.arange(0, count, bucket)
    blocks = np.nan_to_num(values[np.minimum(starts[:, None] + np.arange(bucket), count - 1)])
    extremes = np.sort(np.stack([blocks.argmin(axis=1), blocks.argmax(axis=1)], axis=1), axis=1)
    rows = np.minimum(extremes + starts.reshape(-1, *[1] * values.ndim), count - 1)
    return np.asarray(rows.reshape(-1, *values.shape[1:]))
