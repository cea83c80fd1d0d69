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
from .inertia import MOST_INERTIA_RATIO
from .tree import IMMOVABLE, Tree

if TYPE_CHECKING:
    from .plant import Plant


_WORLD = pin.Convention.WORLD
# The rows of a loop's columns (nv + 3, m). They share one array, since each NumPy call counts.
_JACOBIAN = slice(None, -3)  # Jc'
_GAP = -3  # φ
_SLIP = -2  # φ'
_ACCELERATION = -1  # the φ'' of the motion that ABA found
_GAP_AND_SLIP = slice(-3, -1)
_ERRORS = slice(-3, None)  # all three
# The first two sources of every plant.
_GRAVITY = 0
_VELOCITY = 1


class OneStateLoop:
    """The rows of a `Loop` at one state, read from the workspace that ABA has just filled.

    As there, they are at the first frame's origin, along the second frame's axes, and scaled.
    """

    def __init__(self, loop: Loop, tree: Tree) -> None:
        first, second = loop.frames
        self._first_frame = tree.frame_id(first)
        self._second_frame = tree.frame_id(second)
        self._first_joint = tree.carrier(first)
        self._second_joint = tree.carrier(second)
        #: (nv, 6): +1 where a joint moves the first frame alone, and -1 the second alone.
        self._sides = np.outer(tree.moved_by(first) - tree.moved_by(second), np.ones(6))
        kept = [ROWS.index(row) for row in loop.spec.kept_rows]
        #: (6, m): picks the loop's rows and scales them.
        self._selection = np.eye(6)[:, kept] * loop.scale

    @staticmethod
    def covers(constraint: object) -> bool:
        """Return whether a constraint's rows are fixed in its second frame.

        Those of distances, hinges, universal joints and users' constraints turn.
        """
        if not isinstance(constraint, Loop) or constraint.spec.kind == "distance":
            return False
        angular_rows = sum(row.startswith("r") for row in constraint.spec.kept_rows)
        return angular_rows in (0, 3)

    def columns(self, model: Any, data: Any) -> Array:
        """Return (nv + 3, m): Jc', and then φ, φ' and the φ'' of the motion that ABA found."""
        first = self._first_joint
        second = self._second_joint
        velocities = data.ov
        accelerations = data.oa_gf
        held = pin.updateFramePlacement(model, data, self._first_frame)
        axes = pin.updateFramePlacement(model, data, self._second_frame)
        gap = axes.actInv(held)
        axes.translation = held.translation

        carried = velocities[second]
        slip = velocities[first] - carried
        slip_rate = accelerations[first] - accelerations[second] - carried.cross(slip)
        velocity = axes.actInv(slip)
        acceleration = axes.actInv(slip_rate)
        jacobian = (data.J.T * self._sides).dot(axes.actionInverse.T)
        pieces = (
            jacobian.ravel(),
            gap.translation,
            pin.log3(gap.rotation),
            velocity.vector,
            pin.classicAcceleration(velocity, acceleration),
            acceleration.angular,
        )
        scaled: Array = np.concatenate(pieces).reshape(-1, 6).dot(self._selection)
        return scaled


class OneState:
    """A plant's accelerations at one state, whose q, v, u and prescribed accelerations are vectors.

    NumPy's cost here is per call, not per number, so the routine is written for few calls. That is
    why it uses `.dot` for `@`, and LAPACK's Cholesky routines directly.
    """

    def __init__(self, plant: "Plant") -> None:
        tree = plant.tree
        constraints = plant.constraints
        neutral = tree.coordinates.neutral()[None]
        self._tree = tree
        self._nv = tree.coordinates.nv
        self._zeros = np.zeros(self._nv)
        #: The driven model, with its weight put back.
        self._weighted_model = tree.driven_model.copy()
        self._weighted_model.gravity = tree.model.gravity

        self._is_mapped = not tree.map.keeps_postures
        map_jacobian = tree.map.at(neutral).jacobian
        #: The coordinate map's constant G (model nv, nv), or None where it is the identity.
        self._to_tree = None if map_jacobian is None else map_jacobian[0]
        self._coupled_inertia = 0.0 if tree.coupled_inertia is None else tree.coupled_inertia
        if tree.coupled_inertia is not None and self._to_tree is None:
            self._to_tree = np.eye(self._nv)  # so that M is formed, which ABA does not do

        self._source_index = plant.source_index
        self._source_count = len(plant.sources)
        self._first_input = len(plant.drift_sources)
        self._passives = plant.passives
        self._stops = plant.stop_loads
        self._has_passive_loads = bool(plant.elements)
        #: (nu, nv): the load of one unit of each input.
        self.unit_loads = plant.joint_input_loads(neutral)[0]
        self._prescribed = _as_slice(tree.prescribed)
        #: (prescribed, nv): the load that gives each prescribed joint one unit of acceleration.
        self._driving = IMMOVABLE * np.eye(self._nv)[tree.prescribed]

        self._loops = [OneStateLoop(loop, tree) for loop in constraints.loops.values()]
        self._per_step = 1 / tree.step
        self._free_step = np.outer(tree.free_step, np.ones(constraints.count))
        self._least_margin = NEAR_SINGULAR**2 * np.eye(constraints.count)

    @classmethod
    def of(cls, plant: "Plant") -> "OneState | None":
        """Return the routine for a plant, or None if it does not cover that plant.

        The loads must all act on joints, and the loops must have plain, independent rows.
        Linear followers and coupled rotors are covered only where there is no loop.
        """
        constraints = plant.constraints
        coordinate_map = plant.tree.map
        joint_elements = (plant.passives, plant.stop_loads)
        suits_aba = coordinate_map.keeps_velocities and plant.tree.coupled_inertia is None
        is_covered = (
            all(element in joint_elements for element in plant.elements)
            and all(map(OneStateLoop.covers, constraints.members))
            and constraints.rank == constraints.count
            and coordinate_map.is_linear
            and (suits_aba or not constraints.count)
        )
        return cls(plant) if is_covered else None

    def total(
        self, q: Array, v: Array, applied: Array, prescribed: Array, restoring: Array
    ) -> Array | None:
        """Return the total acceleration (nv,) under an applied load (nv,), for an integrator.

        Its states lie off the loops, so it asks that `restoring` · (φ, φ', φ'') = 0.
        """
        load = self._summed_load(q, v, applied, prescribed)
        open_tree = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if open_tree is None:
            return None
        acceleration, inverse_mass = open_tree
        if not self._loops:
            return acceleration.copy()
        columns = self._loop_columns()
        transpose = columns[_JACOBIAN]
        response = transpose.T.dot(inverse_mass)
        miss = restoring.dot(columns[_ERRORS])
        _, multipliers, failed = dposv(response.dot(transpose), miss)
        return None if failed else acceleration - multipliers.dot(response)

    def loop_jacobian(self, q: Array) -> Array:
        """Return the scaled Jc (m, nv)."""
        tree = self._tree
        # This fills the workspace that the loops read.
        pin.aba(tree.driven_model, tree.data, self._posture(q), self._zeros, self._zeros, _WORLD)
        return self._loop_columns()[_JACOBIAN].T

    def drift_and_mobility(
        self, q: Array, v: Array, prescribed: Array
    ) -> tuple[Array, Array] | None:
        """Return the drift (nv,) and W (nv, nv), the acceleration per unit of generalised load."""
        load = self._summed_load(q, v, self._zeros, prescribed)
        open_tree = self._open_tree(self._weighted_model, self._posture(q), v, load)
        if open_tree is None:
            return None
        drift, mobility = open_tree
        if self._loops:
            columns = self._loop_columns()
            if not self._is_ordinary(columns, v):
                return None
            transpose = columns[_JACOBIAN]
            response = transpose.T.dot(mobility)
            _, correction, _ = dposv(response.dot(transpose), response)
            drift = drift - columns[_ACCELERATION].dot(correction)
            mobility = mobility - response.T.dot(correction)
        mobility = mobility.copy()
        if prescribed.size:
            mobility[self._prescribed] = 0.0
            mobility[:, self._prescribed] = 0.0
        return drift.copy(), mobility

    def by_source(
        self, q: Array, v: Array, u: Array, prescribed: Array
    ) -> tuple[Array, Array] | None:
        """Return each source's acceleration (sources, nv) and scaled λ (sources, m)."""
        tree = self._tree
        row_of = self._source_index
        posture = self._posture(q)
        loads = np.zeros((self._source_count, self._nv))
        gravity = pin.computeGeneralizedGravity(tree.model, tree.data, posture)
        loads[_GRAVITY] = -self._reduced(gravity)
        if self._has_passive_loads:
            if self._may_be_held(v):
                return None
            for source, load in self._passive_loads(q, v).items():
                loads[row_of[source]] = load
        if prescribed.size:
            prescribed.dot(self._driving, out=loads[row_of["prescribed"]])
        np.multiply(self.unit_loads, u[:, None], out=loads[self._first_input :])

        # Without weight or load, what is left of the motion is the velocity's part.
        open_tree = self._open_tree(tree.driven_model, posture, v, self._zeros)
        if open_tree is None:
            return None
        velocity_part, inverse_mass = open_tree
        parts = loads.dot(inverse_mass)
        parts[_VELOCITY] = velocity_part
        if self._loops:
            columns = self._loop_columns()
            if not self._is_ordinary(columns, v):
                return None
            transpose = columns[_JACOBIAN]
            response = transpose.T.dot(inverse_mass)
            misses = parts.dot(transpose)
            misses[_VELOCITY] = columns[_ACCELERATION]
            _, solution, _ = dposv(response.dot(transpose), misses.T)
            multipliers = -solution.T
            parts += multipliers.dot(response)
        else:
            multipliers = loads[:, :0]  # the quickest way to an empty (sources, 0)
        if prescribed.size:
            parts[:, self._prescribed] = 0.0
            parts[row_of["prescribed"], self._prescribed] = prescribed
        return parts, multipliers

    def _posture(self, q: Array) -> Array:
        """Return the tree's posture (model nq,)."""
        return self._tree.map.posture(q[None])[0] if self._is_mapped else q

    def _reduced(self, load: Array) -> Array:
        """Return a load on the tree (model nv,) as one on the plant (nv,)."""
        return load if self._to_tree is None else load.dot(self._to_tree)

    def _may_be_held(self, v: Array) -> bool:
        """Return whether a joint or a motor with friction is at rest."""
        friction = self._passives.friction
        if not friction.names:
            return False
        speeds = v if self._to_tree is None else self._to_tree.dot(v)
        return bool(min(map(abs, friction.rows.dot(speeds).tolist())) < friction.still_speed)

    def _passive_loads(self, q: Array, v: Array) -> dict[str, Array]:
        """Return the loads (nv,) of the stops, springs, dampers and friction, by source."""
        passives = self._passives
        loads = self._stops.by_source(q, v) if self._stops else {}
        speeds = v if self._to_tree is None else self._to_tree.dot(v)
        if "elastic" in passives.sources:
            is_plain = self._to_tree is None and len(q) == self._nv
            positions = q if is_plain else self._tree.map.joint_positions(q[None])[0]
            springs = passives.preload - passives.stiffness * positions
            loads["elastic"] = self._reduced(springs) + loads.get("elastic", 0)
        if "damping" in passives.sources:
            dampers = -speeds.dot(passives.damping)
            loads["damping"] = self._reduced(dampers) + loads.get("damping", 0)
        if "friction" in passives.sources:
            friction = passives.friction
            resisting = friction.limits * np.tanh(friction.rows.dot(speeds) / -friction.velocity)
            loads["friction"] = self._reduced(resisting.dot(friction.rows))
        return loads

    def _summed_load(self, q: Array, v: Array, load: Array, prescribed: Array) -> Array:
        """Return `load` (nv,) plus the passive loads and what drives the prescribed joints."""
        if self._has_passive_loads:
            for passive in self._passive_loads(q, v).values():
                load = load + passive
        if prescribed.size:
            load = load + prescribed.dot(self._driving)
        return load

    def _open_tree(
        self, model: object, posture: Array, v: Array, load: Array
    ) -> tuple[Array, Array] | None:
        """Return the acceleration without the loops, and M⁻¹; or None if M is singular.

        Both may be views of the workspace, which the next call overwrites.
        """
        data = self._tree.data
        to_tree = self._to_tree
        if to_tree is None:
            acceleration = pin.aba(model, data, posture, v, load, _WORLD)
            inverse_mass = pin.computeMinverse(model, data)
        else:
            # A follower may be massless on its own, so the whole tree may have no inverse.
            mass = to_tree.T.dot(pin.crba(model, data, posture)).dot(to_tree)
            _, inverse_mass, failed = dposv(mass + self._coupled_inertia, np.eye(self._nv))
            if failed:
                return None
            bias = pin.nonLinearEffects(model, data, posture, to_tree.dot(v))
            acceleration = inverse_mass.dot(load - bias.dot(to_tree))
        ratio = inverse_mass.diagonal() * self._tree.usual_inertia
        if ratio.dot(ratio) < MOST_INERTIA_RATIO**2:
            return acceleration, inverse_mass
        return None

    def _loop_columns(self) -> Array:
        """Return every loop's columns (nv + 3, m) at the state that ABA last saw."""
        model = self._tree.model
        data = self._tree.data
        if len(self._loops) == 1:
            return self._loops[0].columns(model, data)
        return np.concatenate([loop.columns(model, data) for loop in self._loops], axis=1)

    def _is_ordinary(self, columns: Array, v: Array) -> bool:
        """Return whether the state is on its loops and clear of singularities, so none warns."""
        # Most states pass the first test, which is stricter and quicker than the one within.
        errors = columns[_GAP_AND_SLIP].ravel()
        if errors.dot(errors) > RANK_TOLERANCE**2:
            gap = columns[_GAP]
            slip = columns[_SLIP]
            pace = v * self._per_step
            relative_slip = slip.dot(slip) / (1 + pace.dot(pace))
            if gap.dot(gap) + relative_slip > RANK_TOLERANCE**2:
                return False
        # The Cholesky factor exists only if every singular value is above NEAR_SINGULAR.
        free = columns[_JACOBIAN] * self._free_step
        _, failed = dpotrf(free.T.dot(free) - self._least_margin)
        return not failed


def _as_slice(indices: Array) -> slice | Array:
    """Return consecutive sorted indices as a slice, which selects several times faster."""
    if indices.size and indices[-1] - indices[0] + 1 == indices.size:
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices
