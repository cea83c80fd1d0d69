"""The same mechanics for a single state, with nothing rebuilt for each call.

This is the one twin of the general solve, and it exists for speed alone. It covers the usual plants
and the ordinary states. For any other it gives None, and the general solve answers, warns or
refuses. A property test holds the two together.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pinocchio as pin
from scipy.linalg.lapack import dposv, dpotrf

from ..core.arrays import Array
from ..description.spec import ROWS
from .constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE
from .constraints.kinds import Loop
from .tree import IMMOVABLE, MOST_INERTIA_RATIO, Tree

if TYPE_CHECKING:
    from .plant import Plant


class Closure:
    """Its rows are those of `Loop`: at the first frame's origin, along the second's axes, and
    scaled.
    """

    def __init__(self, loop: Loop, tree: Tree) -> None:
        self._frames = [tree.frame_id(name) for name in loop.frames]
        self._joints = [tree.carrier(name) for name in loop.frames]
        #: +1 for a joint that moves the first frame alone, and -1 for one that moves the second
        #: alone.
        self._sides = np.outer(
            tree.moved_by(loop.frames[0]) - tree.moved_by(loop.frames[1]), np.ones(6)
        )
        kept = [ROWS.index(row) for row in loop.spec.kept_rows]
        self._selection = np.eye(6)[:, kept] * loop.scale

    @staticmethod
    def covers(constraint: object) -> bool:
        """Distances, hinges, universal joints and users' constraints have rows that turn, which
        this leaves out.
        """
        if not isinstance(constraint, Loop) or constraint.spec.kind == "distance":
            return False
        return sum(row.startswith("r") for row in constraint.spec.kept_rows) in (0, 3)

    def columns(self, model: Any, data: Any) -> Array:
        """(nv + 3, m): the Jacobian's transpose, and then φ, φ' and the φ'' of the motion that ABA
        found.
        """
        (first, second) = self._joints
        velocities = data.ov
        accelerations = data.oa_gf
        held = pin.updateFramePlacement(model, data, self._frames[0])
        axes = pin.updateFramePlacement(model, data, self._frames[1])
        gap = axes.actInv(held)
        axes.translation = held.translation
        carried = velocities[second]
        slip = velocities[first] - carried
        velocity = axes.actInv(slip)
        acceleration = axes.actInv(
            accelerations[first] - accelerations[second] - carried.cross(slip)
        )
        motion = (gap.translation, pin.log3(gap.rotation), velocity.vector)
        change = (pin.classicAcceleration(velocity, acceleration), acceleration.angular)
        jacobian = (data.J.T * self._sides).dot(axes.actionInverse.T)
        scaled: Array = (
            np.concatenate((jacobian.ravel(), *motion, *change)).reshape(-1, 6).dot(self._selection)
        )
        return scaled


_WORLD = pin.Convention.WORLD


class OneState:
    """NumPy's cost here is per call, not per number, so the routine is written for few calls."""

    def __init__(self, plant: "Plant") -> None:
        self._tree = tree = plant.tree
        self._nv = tree.coordinates.nv
        self._passives = plant.passives
        self._stops = plant.stop_loads
        self._has_passive_loads = bool(plant.elements)
        self._closures = [Closure(loop, tree) for loop in plant.constraints.loops.values()]
        self._is_mapped = tree.model.nq != tree.coordinates.nq
        self._to_tree = tree.map.at(tree.coordinates.neutral()[None]).jacobian
        self._weighted_model = tree.driven_model.copy()
        self._weighted_model.gravity = tree.model.gravity
        self._rows = {
            name: plant.source_index.get(name)
            for name in ("elastic", "damping", "friction", "prescribed")
        }
        self._first_input = len(plant.drift_sources)
        self._source_count = len(plant.sources)
        #: (nu, nv): the load of one unit of each input.
        self.unit_loads = plant.joint_input_loads(tree.coordinates.neutral()[None])[0]
        self._held = _as_slice(tree.prescribed)
        self._driving = IMMOVABLE * np.eye(self._nv)[tree.prescribed]
        self._per_step = 1 / tree.step
        self._free_step = np.outer(tree.free_step, np.ones(plant.constraints.count))
        self._least_margin = NEAR_SINGULAR**2 * np.eye(plant.constraints.count)
        self._rest = np.zeros(self._nv)

    @classmethod
    def of(cls, plant: "Plant") -> "OneState | None":
        """The routine for a plant whose loads all act on joints, and whose loops have plain,
        independent rows.
        """
        constraints = plant.constraints
        coupling = plant.tree.map
        has_plain_loads = all(
            element in (plant.passives, plant.stop_loads) for element in plant.elements
        )
        has_plain_loops = constraints.rank == constraints.count and all(
            map(Closure.covers, constraints.members)
        )
        has_plain_followers = coupling.is_linear and not (coupling.followers and constraints.count)
        return cls(plant) if has_plain_loads and has_plain_loops and has_plain_followers else None

    def _posture(self, q: Array) -> Array:
        return self._tree.map.posture(q[None])[0] if self._is_mapped else q

    def _reduced(self, load: Array) -> Array:
        return load if self._to_tree is None else load.dot(self._to_tree[0])

    def _passive_loads(self, q: Array, v: Array) -> dict[str, Array]:
        passives = self._passives
        loads = self._stops.by_source(q, v) if self._stops else {}
        speeds = v if self._to_tree is None else self._to_tree[0].dot(v)
        if "elastic" in passives.sources:
            is_plain = len(q) == self._tree.model.nv == self._nv
            positions = q if is_plain else self._tree.map.joint_positions(q[None])[0]
            loads["elastic"] = self._reduced(
                passives.preload - passives.stiffness * positions
            ) + loads.get("elastic", 0)
        if "damping" in passives.sources:
            loads["damping"] = self._reduced(-passives.damping * speeds) + loads.get("damping", 0)
        if "friction" in passives.sources:
            loads["friction"] = self._reduced(
                passives.coulomb * np.tanh(speeds / -passives.friction_velocity)
            )
        return loads

    def _open_tree(
        self, model: object, posture: Array, v: Array, load: Array
    ) -> tuple[Array, Array] | None:
        """The acceleration without the loops, and M⁻¹, both lent by the workspace.

        None if M is singular.
        """
        data = self._tree.data
        if self._to_tree is None:
            acceleration = pin.aba(model, data, posture, v, load, _WORLD)
            inverse = pin.computeMinverse(model, data)
        else:
            # A follower may be massless on its own, so Pinocchio's inverse of the whole tree may
            # not exist.
            to_tree = self._to_tree[0]
            mass = to_tree.T.dot(pin.crba(model, data, posture)).dot(to_tree)
            _, inverse, failed = dposv(mass, np.eye(self._nv))
            if failed:
                return None
            acceleration = inverse.dot(
                load - pin.nonLinearEffects(model, data, posture, to_tree.dot(v)).dot(to_tree)
            )
        ratio = inverse.diagonal() * self._tree.usual_inertia
        return (acceleration, inverse) if ratio.dot(ratio) < MOST_INERTIA_RATIO**2 else None

    def _loop_columns(self) -> Array:
        model = self._tree.model
        data = self._tree.data
        if len(self._closures) == 1:
            return self._closures[0].columns(model, data)
        return np.concatenate([closure.columns(model, data) for closure in self._closures], axis=1)

    def _is_ordinary(self, columns: Array, v: Array) -> bool:
        """Whether the state is on its loops and clear of singularities, so that there is nothing to
        warn of.
        """
        errors = columns[-3:-1].ravel()
        if errors.dot(errors) > RANK_TOLERANCE**2:
            gap = columns[-3]
            slip = columns[-2]
            pace = v * self._per_step
            if gap.dot(gap) + slip.dot(slip) / (1 + pace.dot(pace)) > RANK_TOLERANCE**2:
                return False
        free = columns[:-3] * self._free_step
        return not dpotrf(free.T.dot(free) - self._least_margin)[1]

    def _summed_load(self, q: Array, v: Array, load: Array, prescribed: Array) -> Array:
        for passive in self._passive_loads(q, v).values() if self._has_passive_loads else ():
            load = load + passive
        return load + prescribed.dot(self._driving) if prescribed.size else load

    def total(
        self, q: Array, v: Array, u: Array, prescribed: Array, restoring: Array
    ) -> Array | None:
        """(nv,), for an integrator.

        Its states lie off the loops, so it asks that `restoring` · (φ, φ', φ'') = 0.
        """
        load = self._summed_load(q, v, u.dot(self.unit_loads), prescribed)
        found = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if found is None or not self._closures:
            return found and found[0].copy()
        (acceleration, inverse) = found
        columns = self._loop_columns()
        jacobian = columns[:-3].T
        response = jacobian.dot(inverse)
        _, multipliers, failed = dposv(response.dot(jacobian.T), restoring.dot(columns[-3:]))
        return None if failed else acceleration - multipliers.dot(response)

    def loop_jacobian(self, q: Array) -> Array:
        """(m, nv), scaled."""
        pin.aba(
            self._tree.driven_model,
            self._tree.data,
            self._posture(q),
            self._rest,
            self._rest,
            _WORLD,
        )
        return self._loop_columns()[:-3].T

    def drift_and_mobility(
        self, q: Array, v: Array, prescribed: Array
    ) -> tuple[Array, Array] | None:
        """The drift (nv,), and W (nv, nv): the acceleration per unit of generalised load."""
        load = self._summed_load(q, v, self._rest, prescribed)
        found = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if found is None:
            return None
        drift, mobility = found
        if self._closures:
            columns = self._loop_columns()
            if not self._is_ordinary(columns, v):
                return None
            response = columns[:-3].T.dot(mobility)
            correction = dposv(response.dot(columns[:-3]), response)[1]
            drift = drift - columns[-1].dot(correction)
            mobility = mobility - response.T.dot(correction)
        mobility = mobility.copy()
        if prescribed.size:
            mobility[self._held] = mobility[:, self._held] = 0.0
        return drift.copy(), mobility

    def by_source(
        self, q: Array, v: Array, u: Array, prescribed: Array
    ) -> tuple[Array, Array] | None:
        """Each source's acceleration (sources, nv) and scaled λ (sources, m)."""
        tree = self._tree
        posture = self._posture(q)
        loads = np.zeros((self._source_count, self._nv))
        loads[0] = -self._reduced(pin.computeGeneralizedGravity(tree.model, tree.data, posture))
        for name, load in self._passive_loads(q, v).items() if self._has_passive_loads else ():
            loads[self._rows[name]] = load
        if prescribed.size:
            prescribed.dot(self._driving, out=loads[self._rows["prescribed"]])
        np.multiply(self.unit_loads, u[:, None], out=loads[self._first_input :])
        # Without weight or load, what is left of the motion is the velocity's part.
        found = self._open_tree(tree.driven_model, posture, v, self._rest)
        if found is None:
            return None
        parts = loads.dot(found[1])
        multipliers = loads[:, :0]
        parts[1] = found[0]
        if self._closures:
            columns = self._loop_columns()
            if not self._is_ordinary(columns, v):
                return None
            transpose = columns[:-3]
            response = transpose.T.dot(found[1])
            misses = parts.dot(transpose)
            misses[1] = columns[-1]
            multipliers = -dposv(response.dot(transpose), misses.T)[1].T
            parts += multipliers.dot(response)
        if prescribed.size:
            parts[:, self._held] = 0.0
            parts[self._rows["prescribed"], self._held] = prescribed
        return parts, multipliers


def _as_slice(indices: Array) -> slice | Array:
    """Where sorted indices are consecutive, a slice selects them several times faster."""
    is_consecutive = indices.size and indices[-1] - indices[0] + 1 == indices.size
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_consecutive else indices
