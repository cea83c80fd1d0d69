"""A plant's accelerations at one state."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin
from scipy.linalg.blas import dasum, ddot
from scipy.linalg.lapack import dposv, dpotrf

from ...core.arrays import LARGEST_VALUE, Array
from ..constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE, RESTORING
from ..inertia import MOST_INERTIA_RATIO
from .loads import JointLoads
from .packing import Packing
from .rows import HeldPoints, LoopSolver, OneStateLoop

if TYPE_CHECKING:
    from ..plant import Plant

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
# Of the largest pivot of the feet's A. The general solve drops a row only a million times lower.
_LEAST_PIVOT = 1e-6


class OneState:
    """A plant's accelerations at one state x, which `packing` describes."""

    def __init__(self, plant: "Plant") -> None:
        tree = plant.tree
        constraints = plant.constraints
        self.packing = packing = Packing(plant)
        self.loads = JointLoads(plant, packing)
        #: By the names of the contacts that hold, for those that a user has asked for.
        self.held: dict[tuple[str, ...], HeldPoints | None] = {}
        self._tree = tree
        self._nv = tree.coordinates.nv
        self._zeros = np.zeros(self._nv)
        #: The driven model, with its weight put back.
        self._weighted_model = tree.driven_model.copy()
        self._weighted_model.gravity = tree.model.gravity
        #: (nv²,): M⁻¹ times this, entry by entry, adds up each joint's mobility over its usual one.
        self._usual_inertia = np.diag(tree.usual_inertia).ravel()

        self._posture: Callable[[Array], Array] | None = None
        if not tree.map.keeps_postures:
            self._posture = tree.map.one_posture
        map_jacobian = tree.map.at(tree.coordinates.neutral()[None]).jacobian
        #: The coordinate map's constant G (model nv, nv), or None where it is the identity.
        self._to_tree = None if map_jacobian is None else map_jacobian[0]
        self._coupled_inertia = 0.0 if tree.coupled_inertia is None else tree.coupled_inertia
        if tree.coupled_inertia is not None and self._to_tree is None:
            self._to_tree = np.eye(self._nv)  # so that M is formed, which ABA does not do

        self._prescribed = _as_slice(tree.prescribed)
        self._prescribed_row = plant.source_index.get("prescribed")
        self._declared_loops = list(constraints.loops.values())
        self._loops = [OneStateLoop(loop, tree) for loop in self._declared_loops]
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

    @property
    def can_hold_points(self) -> bool:
        """Whether `drift_and_mobility` takes `held`."""
        return not self._loops and self._to_tree is None

    @cached_property
    def _solver(self) -> LoopSolver | None:
        loops = self._declared_loops
        if not LoopSolver.covers(loops):
            return None
        return LoopSolver(self._tree, self._weighted_model, loops)

    def total(self, x: Array, q: Array, v: Array, residual: Array | None) -> Array | None:
        """Return the total acceleration (nv,), for an integrator. q and v are those of x.

        Its states lie off the loops, so it asks that `RESTORING` · (φ, φ', φ'') = 0.
        """
        load = self.loads.summed(x, q, v)
        if residual is not None:
            load += residual
        model = self._weighted_model
        posture = self._posture(q) if self._posture else q
        if solver := self._solver:
            closed: Array = pin.constraintDynamics(
                model, solver.data, posture, v, load, solver.rows, solver.row_data
            )
            return closed if dasum(closed) < LARGEST_VALUE else None
        open_tree = self._open_tree(model, posture, v, load)
        if open_tree is None:
            return None
        acceleration, inverse_mass = open_tree
        if not self._loops:
            return acceleration
        columns = self._loop_columns()
        transpose = columns[_JACOBIAN]
        response = transpose.T.dot(inverse_mass)
        miss = RESTORING.dot(columns[_ERRORS])
        _, multipliers, failed = dposv(response.dot(transpose), miss)
        return None if failed else acceleration - multipliers.dot(response)

    def loop_jacobian(self, q: Array) -> Array:
        """Return the scaled Jc (m, nv), and refuse a singular M, which `total` may not notice."""
        posture = self._posture(q) if self._posture else q
        # This fills the workspace that the loops read.
        if not self._open_tree(self._tree.driven_model, posture, self._zeros, self._zeros):
            self._tree.inverse_mass_matrices(q[None])
        return self._loop_columns()[_JACOBIAN].T

    def drift_and_mobility(self, x: Array, held: HeldPoints | None) -> tuple[Array, Array] | None:
        """Return the drift (nv,) and W (nv, nv), the acceleration per unit of generalised load."""
        q = x[self.packing.q]
        v = x[self.packing.v]
        posture = self._posture(q) if self._posture else q
        model = self._weighted_model
        open_tree = self._open_tree(model, posture, v, self.loads.summed(x, q, v))
        if open_tree is None:
            return None
        drift, mobility = open_tree
        jacobian = None
        if self._loops:
            columns = self._loop_columns()
            if not self._is_ordinary(columns, v):
                return None
            jacobian = columns[_JACOBIAN].T
            miss = columns[_ACCELERATION]
        elif held and held.frames:
            jacobian, miss = held.rows(model, self._tree.data, posture, v, drift)
        if jacobian is not None:
            response = jacobian.dot(mobility)
            factor, correction, failed = dposv(response.dot(jacobian.T), response)
            if failed or (held and not self._are_independent(factor)):
                return None
            drift -= miss.dot(correction)
            mobility -= response.T.dot(correction)
        if self._prescribed_row is not None:
            mobility[self._prescribed] = 0.0
            mobility[:, self._prescribed] = 0.0
        return drift, mobility

    def by_source(self, x: Array) -> tuple[Array, Array] | None:
        """Return each source's acceleration (sources, nv) and scaled λ (sources, m)."""
        tree = self._tree
        q = x[self.packing.q]
        v = x[self.packing.v]
        posture = self._posture(q) if self._posture else q
        loads = self.loads.by_source(x, q, v)
        if loads is None:
            return None
        against_gravity = pin.computeGeneralizedGravity(tree.model, tree.data, posture)
        if self._to_tree is not None:
            against_gravity = against_gravity.dot(self._to_tree)
        loads[_GRAVITY] = -against_gravity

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
        if self._prescribed_row is not None:
            parts[:, self._prescribed] = 0.0
            parts[self._prescribed_row, self._prescribed] = x[self.packing.prescribed]
        return parts, multipliers

    def _open_tree(
        self, model: object, posture: Array, v: Array, load: Array
    ) -> tuple[Array, Array] | None:
        """Return the acceleration without the loops, and M⁻¹; or None if M is singular."""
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
        if 0 < ddot(inverse_mass.ravel(), self._usual_inertia) < MOST_INERTIA_RATIO:
            return acceleration, inverse_mass
        return None

    def _are_independent(self, factor: Array) -> bool:
        """Return whether the held points' rows are clearly so, from the Cholesky factor of A."""
        roots: list[float] = factor.diagonal().tolist()
        return min(roots) ** 2 > _LEAST_PIVOT * max(max(roots) ** 2, self._tree.least_mobility)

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
