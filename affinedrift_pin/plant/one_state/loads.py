"""The loads on the joints at one state. All but the stops and the friction are linear in x."""

from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array
from ..tree import IMMOVABLE
from .packing import Packing

if TYPE_CHECKING:
    from ..plant import Plant


class JointLoads:
    """The inputs, springs, dampers, stops and friction, and what drives the prescribed joints."""

    def __init__(self, plant: "Plant", packing: Packing) -> None:
        nv = len(plant.coordinates)
        self._row_of = plant.source_index
        self._shape = (len(plant.sources), nv)
        self._stops = plant.stop_loads
        #: (nu, nv): the load of one unit of each input.
        self.unit_loads = plant.joint_input_loads(plant.tree.coordinates.neutral()[None])[0]

        # For each entry of x, the load of one unit of it and the source that this counts as.
        self._per_unit = np.zeros((packing.size, nv))
        source = np.zeros(packing.size, dtype=int)
        self._per_unit[packing.u] = self.unit_loads
        source[packing.u] = len(plant.drift_sources) + np.arange(len(plant.inputs))
        self._per_unit[packing.prescribed] = IMMOVABLE * np.eye(nv)[plant.tree.prescribed]
        source[packing.prescribed] = self._row_of.get("prescribed", 0)
        self._per_unit[packing.v] = _damping(plant)
        source[packing.v] = self._row_of.get("damping", 0)
        self._per_unit[packing.q], self._per_unit[-1] = _springs(plant)
        source[packing.q] = source[-1] = self._row_of.get("elastic", 0)

        # The same without its zeros, and where each product goes in the loads (sources, nv).
        self._entries, columns = self._per_unit.nonzero()
        self._factors = self._per_unit[self._entries, columns]
        self._places = source[self._entries] * nv + columns

        friction = plant.friction
        rows = friction.rows_at(plant.tree.coordinates.neutral()[None])[0]
        self._has_friction = bool(friction.names)
        #: (nv, K): each one's rate per unit of v, over the width of the smooth law.
        self._slips = rows.T / friction.velocity
        self._resistances = -friction.limits[:, None] * rows
        self._least_slip = friction.still_speed / friction.velocity

    def summed(self, x: Array, q: Array, v: Array) -> Array:
        """Return their sum (nv,). q and v are those of x."""
        load: Array = x.dot(self._per_unit)
        if self._has_friction:
            load += np.tanh(v.dot(self._slips)).dot(self._resistances)
        if self._stops:
            for passive in self._stops.by_source(q, v).values():
                load += passive
        return load

    def by_source(self, x: Array, q: Array, v: Array) -> Array | None:
        """Return them as (sources, nv), or None if friction may be holding a joint at rest."""
        sources, nv = self._shape
        products = x.take(self._entries) * self._factors
        loads: Array = np.bincount(self._places, products, sources * nv).reshape(self._shape)
        if not products.size:  # NumPy then counts in whole numbers
            loads = np.zeros(self._shape)
        if self._has_friction:
            slips = v.dot(self._slips)
            if min(map(abs, slips.tolist())) < self._least_slip:
                return None
            loads[self._row_of["friction"]] = np.tanh(slips).dot(self._resistances)
        if self._stops:
            for source, passive in self._stops.by_source(q, v).items():
                loads[self._row_of[source]] += passive
        return loads


def _damping(plant: "Plant") -> Array:
    """Return the dampers' load (nv, nv) for a unit of each velocity."""
    mapped = plant.tree.map.at(plant.tree.coordinates.neutral()[None])
    return np.asarray(-mapped.matrix(plant.passives.damping[None])[0])


def _springs(plant: "Plant") -> tuple[Array, Array]:
    """Return the springs' load (nq, nv) for a unit of each position, and that (nv,) at q = 0."""
    passives = plant.passives
    coordinate_map = plant.tree.map
    mapped = coordinate_map.at(plant.tree.coordinates.neutral()[None])
    nq = len(plant.positions)
    at_zero = coordinate_map.joint_positions(np.zeros((1, nq)))
    per_unit = coordinate_map.joint_positions(np.eye(nq)) - at_zero
    constant = passives.preload - passives.stiffness * at_zero
    return mapped.load(-passives.stiffness * per_unit), mapped.load(constant)[0]
