"""One state as one vector, x = (q, v, u, prescribed accelerations, 1)."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg.blas import dasum

from ...core.arrays import LARGEST_VALUE, Array
from ..coordinate_map import UNIT_TOLERANCE

if TYPE_CHECKING:
    from ..plant import Plant

#: The last entry of x, which constant loads are multiples of.
ONE = np.ones(1)
_PLAIN = frozenset((np.ndarray, list, tuple))
_NOTHING = np.zeros(0)


class Packing:
    """Where each part stands in x, and how a user's arguments get there."""

    def __init__(self, plant: "Plant") -> None:
        nq, nv, nu = self._sizes = len(plant.positions), len(plant.coordinates), len(plant.inputs)
        driven = len(plant.prescribed)
        self.q = slice(nq)
        self.v = slice(nq, nq + nv)
        self.u = slice(nq + nv, nq + nv + nu)
        self.prescribed = slice(self.u.stop, self.u.stop + driven)
        self.size = self.prescribed.stop + 1
        self._no_inputs = np.zeros(nu)
        self._map = plant.tree.map
        self._quaternions = [joint.quaternion for joint in plant.tree.coordinates.floating]
        #: The size of the arguments together, if they hold the prescribed joints' accelerations
        #: alone. In another order than the declared one, that needs a warning.
        self._plain_size = self.size if plant.prescribed_in_order else None
        #: The same with the acceleration of every coordinate, and the entries of x among those.
        self._whole_size = self.u.stop + nv + 1 if driven else None
        self._kept = np.r_[: self.u.stop, self.u.stop + plant.tree.prescribed, -1]

    def packed(self, q: Any, v: Any, u: Any, prescribed: Any) -> Array | None:
        """Return a checked x from plain vectors. For anything else, use `checked_states`."""
        if u is None:
            u = self._no_inputs
        if prescribed is None:
            prescribed = _NOTHING
        if not _PLAIN.issuperset((type(q), type(v), type(u), type(prescribed))):
            return None
        try:
            x: Array = np.concatenate((q, v, u, prescribed, ONE), dtype=np.float64)
        except (TypeError, ValueError):
            return None
        if (len(q), len(v), len(u)) != self._sizes or not dasum(x) < LARGEST_VALUE:
            return None
        if len(x) == self._whole_size:
            x = x.take(self._kept)
        elif len(x) != self._plain_size:
            return None
        for place in self._quaternions:
            quaternion = x[place]
            length = math.hypot(*quaternion.tolist())
            if abs(length - 1) > UNIT_TOLERANCE:
                return None
            if length != 1:
                quaternion /= length
            if self._map.looks_w_first(quaternion):
                return None
        return x
