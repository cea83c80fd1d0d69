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
