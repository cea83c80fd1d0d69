"""The accelerations of one state: of each source, or in total. Arrays have no leading axis here."""

from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin
from scipy.linalg.lapack import dposv, dpotrf

from ..._arrays import Array
from ..constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE
from ..tree import IMMOVABLE, MOST_INERTIA_RATIO
from .closure import Closure

if TYPE_CHECKING:
    from ..system import System

_WORLD = pin.Convention.WORLD


class OneState:
    """NumPy's cost here is per call, not per number, so the routine is written for few calls."""

    def __init__(self, plant: "System") -> None:
        self._tree = tree = plant.tree
        self._nv, self._passives = tree.coordinates.nv, plant.passives
        self._closures = [Closure(loop, tree) for loop in plant.constraints.loops.values()]
        self._is_mapped = tree.model.nq != tree.coordinates.nq
        self._to_tree = tree.map.at(tree.coordinates.neutral()[None]).jacobian
        self._weighted_model = tree.driven_model.copy()
        self._weighted_model.gravity = tree.model.gravity
        self._rows = {name: plant.source_index.get(name) for name in ("elastic", "damping", "friction", "prescribed")}
        self._first_input, self._source_count = len(plant.drift_sources), len(plant.sources)
        #: (nu, nv): the load of one unit of each input.
        self.unit_loads = plant.joint_input_loads(tree.coordinates.neutral()[None])[0]
        self._held = np.eye(self._nv)[tree.prescribed]
        self._driving, self._free = IMMOVABLE * self._held, np.sign(tree.free_step)
        self._per_step, self._free_step = 1 / tree.step, tree.free_step
        self._least_margin = NEAR_SINGULAR**2 * np.eye(plant.constraints.count)
        self._rest = np.zeros(self._nv)

    @classmethod
    def of(cls, plant: "System") -> "OneState | None":
        """The routine for a plant whose loads all act on joints, and whose loops have plain, independent rows."""
        constraints, coupling = plant.constraints, plant.tree.map
        has_plain_loads = all(element is plant.passives for element in plant.elements)
        has_plain_loops = constraints.rank == constraints.count and all(map(Closure.covers, constraints.members))
        has_plain_followers = coupling.is_linear and not (coupling.followers and constraints.count)
        return cls(plant) if has_plain_loads and has_plain_loops and has_plain_followers else None

    def _posture(self, q: Array) -> Array:
        return self._tree.map.posture(q[None])[0] if self._is_mapped else q

    def _reduced(self, load: Array) -> Array:
        return load if self._to_tree is None else load.dot(self._to_tree[0])

    def _passive_loads(self, q: Array, v: Array) -> dict[str, Array]:
        passives, loads = self._passives, {}
        speeds = v if self._to_tree is None else self._to_tree[0].dot(v)
        if "elastic" in passives.sources:
            is_plain = len(q) == self._tree.model.nv == self._nv
            positions = q if is_plain else self._tree.map.joint_positions(q[None])[0]
            loads["elastic"] = self._reduced(passives.preload - passives.stiffness * positions)
        if "damping" in passives.sources:
            loads["damping"] = self._reduced(-passives.damping * speeds)
        if "friction" in passives.sources:
            loads["friction"] = self._reduced(passives.coulomb * np.tanh(speeds / -passives.friction_velocity))
        return loads

    def _open_tree(self, model: object, posture: Array, v: Array, load: Array) -> tuple[Array, Array] | None:
        """The acceleration without the loops, and M⁻¹, both lent by the workspace. None if M is singular."""
        data = self._tree.data
        if self._to_tree is None:
            acceleration = pin.aba(model, data, posture, v, load, _WORLD)
            inverse = pin.computeMinverse(model, data)
        else:
            # A follower may be massless on its own, so Pinocchio's inverse of the whole tree may not exist.
            to_tree = self._to_tree[0]
            mass = to_tree.T.dot(pin.crba(model, data, posture)).dot(to_tree)
            _, inverse, failed = dposv(mass, np.eye(self._nv))
            if failed:
                return None
            acceleration = inverse.dot(load - pin.nonLinearEffects(model, data, posture, to_tree.dot(v)).dot(to_tree))
        ratio = inverse.diagonal() * self._tree.usual_inertia
        return (acceleration, inverse) if ratio.dot(ratio) < MOST_INERTIA_RATIO**2 else None

    def _loop_rows(self) -> Array:
        model, data = self._tree.model, self._tree.data
        if len(self._closures) == 1:
            return self._closures[0].rows(model, data)
        return np.concatenate([closure.rows(model, data) for closure in self._closures])

    def _is_ordinary(self, rows: Array, v: Array) -> bool:
        """Whether the state is on its loops and clear of singularities, so that there is nothing to warn of."""
        gap, slip, pace = rows[:, -3], rows[:, -2], v * self._per_step
        if gap.dot(gap) + slip.dot(slip) / (1 + pace.dot(pace)) > RANK_TOLERANCE**2:
            return False
        free = rows[:, :-3] * self._free_step
        return not dpotrf(free.dot(free.T) - self._least_margin)[1]

    def _summed_load(self, q: Array, v: Array, load: Array, prescribed: Array) -> Array:
        for passive in self._passive_loads(q, v).values():
            load = load + passive
        return load + prescribed.dot(self._driving) if prescribed.size else load

    def total(self, q: Array, v: Array, u: Array, prescribed: Array, restoring_rate: float) -> Array | None:
        """(nv,), for an integrator. Its states lie off the loops, whose errors decay at `restoring_rate` (1/s)."""
        load = self._summed_load(q, v, u.dot(self.unit_loads), prescribed)
        found = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if found is None or not self._closures:
            return found and found[0].copy()
        (acceleration, inverse), rows = found, self._loop_rows()
        response = rows[:, :-3].dot(inverse)
        miss = rows[:, -3:].dot((restoring_rate**2, 2 * restoring_rate, 1.0))
        _, multipliers, failed = dposv(response.dot(rows[:, :-3].T), miss)
        return None if failed else acceleration - multipliers.dot(response)

    def loop_jacobian(self, q: Array) -> Array:
        """(m, nv), scaled."""
        pin.aba(self._tree.driven_model, self._tree.data, self._posture(q), self._rest, self._rest, _WORLD)
        return self._loop_rows()[:, :-3]

    def drift_and_mobility(self, q: Array, v: Array, prescribed: Array) -> tuple[Array, Array] | None:
        """The drift (nv,), and W (nv, nv): the acceleration per unit of generalised load."""
        load = self._summed_load(q, v, self._rest, prescribed)
        found = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if found is None:
            return None
        drift, mobility = found
        if self._closures:
            rows = self._loop_rows()
            if not self._is_ordinary(rows, v):
                return None
            response = rows[:, :-3].dot(mobility)
            correction = dposv(response.dot(rows[:, :-3].T), response)[1]
            drift, mobility = drift - rows[:, -1].dot(correction), mobility - response.T.dot(correction)
        return drift.copy(), mobility * self._free * self._free[:, None] if prescribed.size else mobility.copy()

    def by_source(self, q: Array, v: Array, u: Array, prescribed: Array) -> tuple[Array, Array] | None:
        """Each source's acceleration (sources, nv) and scaled λ (sources, m)."""
        tree, posture = self._tree, self._posture(q)
        loads = np.zeros((self._source_count, self._nv))
        loads[0] = -self._reduced(pin.computeGeneralizedGravity(tree.model, tree.data, posture))
        for name, load in self._passive_loads(q, v).items():
            loads[self._rows[name]] = load
        if prescribed.size:
            loads[self._rows["prescribed"]] = prescribed.dot(self._driving)
        np.multiply(self.unit_loads, u[:, None], out=loads[self._first_input :])
        # Without weight or load, what is left of the motion is the velocity's part.
        found = self._open_tree(tree.driven_model, posture, v, self._rest)
        if found is None:
            return None
        parts, multipliers = loads.dot(found[1]), loads[:, :0]
        parts[1] = found[0]
        if self._closures:
            rows = self._loop_rows()
            if not self._is_ordinary(rows, v):
                return None
            jacobian = rows[:, :-3]
            response, misses = jacobian.dot(found[1]), jacobian.dot(parts.T)
            misses[:, 1] = rows[:, -1]
            multipliers = -dposv(response.dot(jacobian.T), misses)[1].T
            parts += multipliers.dot(response)
        if prescribed.size:
            parts *= self._free
            parts[self._rows["prescribed"]] += prescribed.dot(self._held)
        return parts, multipliers
