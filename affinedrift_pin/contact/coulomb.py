"""The mode in which several touching points agree with Coulomb's law, all at once.

Each point has a force f and a rate w = A f + b, along its normal and two tangents. For a choice of
mode the rate is an acceleration. For an impact the force is an impulse, and the rate a velocity.

    open       f = 0                    and w_n ≥ 0
    sticking   w = 0                    and |f_t| ≤ μ f_n
    sliding    w_n = 0, f_t = -μ f_n d  and f_n ≥ 0, where the point slides along d or is about to

Pinocchio's solvers take only whole cones, so they cannot be told of a point that is already
sliding, and their iterates do not give the exact mode. Here least squares on the Alart-Curnier
equations proposes modes. Each is then solved exactly, and checked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, null_space
from scipy.optimize import least_squares

from ..affine.solve import GROUND_RANK_TOLERANCE
from ..core.arrays import Array, dot, norm, unit
from ..plant.constraints.ground import OPEN, SLIDING, STICKING, friction_margin
from .cones import best_shared, force_margins, held_rows_of, least_within_cones

# Of the problem's own size. A mode that misses by less than the first is right to rounding. One
# that misses by less than the second will do if none is better.
_EXACT = 1e-10
_TOLERABLE = 1e-6
# The equations are not smooth, so a search can stall. One of this many random starts nearly always
# gets through.
_RESTARTS = 12
_MOST_STEPS = 60  # of one search; one that succeeds takes about ten
_CONVEX_STEPS = 20  # enough to come within reach of a search


@dataclass(frozen=True, eq=False)
class ModeSolution:
    """The forces of one mode of k points."""

    modes: Array  # (k,)
    slip: Array  # (k, 2): d
    forces: Array  # (k, 3)
    #: (3k, 3k): the smallest forces that hold the mode are -gain @ b.
    gain: Array
    #: By how much it breaks the law, as a share of the problem's size.
    violation: float


@dataclass(frozen=True, eq=False)
class CoulombProblem:
    """k touching points, whose rates are w = A f + b."""

    compliance: Array  # (3k, 3k): A
    free: Array  # (k, 3): b
    friction: Array  # (k,)
    #: (k, 2): the direction of each point that is already sliding, and zero for one at rest.
    slip: Array
    #: A rate and a compliance that are typical of the plant, against which these may be nothing but
    #: rounding.
    usual_rate: float
    usual_compliance: float

    @cached_property
    def _compliance_scale(self) -> float:
        return max(float(np.abs(self.compliance).max()), self.usual_compliance)

    @cached_property
    def _rate_scale(self) -> float:
        return max(float(np.abs(self.free).max()), self.usual_rate, 1e-300)

    @cached_property
    def _can_stick(self) -> Array:
        return np.asarray(~self.slip.any(axis=1) & (self.friction > 0))

    def consistent(self) -> ModeSolution | None:
        """Find a mode that obeys the law, if there is one."""
        best = None
        for modes, slip in self._proposals():
            found = self.in_mode(modes, slip)
            if found.violation < _EXACT:
                return found
            if best is None or found.violation < best.violation:
                best = found
        return best if best and best.violation < _TOLERABLE else None

    def _proposals(self) -> Iterator[tuple[Array, Array]]:
        """Yield modes (k,) with their directions of sliding (k, 2), the likeliest first."""
        closed = np.where(self._can_stick, STICKING, SLIDING)
        yield closed, self.slip
        yield np.full(len(closed), OPEN), self.slip
        # The first search treats all the points alike, so a symmetric problem stays so.
        yield self._searched(np.zeros(self.free.shape))
        yield self._searched(self._by_convex_steps(closed))
        generator = np.random.default_rng(0)
        for weight in np.logspace(0, 3, _RESTARTS):
            start = generator.normal(size=self.free.shape) + np.array([1.0, 0.0, 0.0])
            yield self._searched(start, weight)

    def _by_convex_steps(self, closed: Array) -> Array:
        """Approach the scaled forces (k, 3) by convex problems, which have no false minima.

        Where points wedge each other, the forces are large and the rates small, and a search
        stalls. What is not convex is taken from the step before: the friction of a point that
        already slides, and the μ |w_t| by which a cone alone would make a point rise as it starts
        to slide.
        """
        compliance = self.compliance / self._compliance_scale
        free = self.free.ravel() / self._rate_scale
        held, pushing = self._held_and_pushing(closed, self.slip)
        curvature = held @ compliance @ held.T
        lagging = held @ free
        for _ in range(_CONVEX_STEPS):
            forces = least_within_cones(curvature, lagging, closed, self.friction)
            rates = (compliance @ pushing.T @ forces + free).reshape(-1, 3)
            rates[:, 0] += self._can_stick * self.friction * norm(rates[:, 1:])
            lagging = held @ rates.ravel() - curvature @ forces
        return np.asarray(forces @ pushing).reshape(-1, 3)

    def _searched(self, start: Array, weight: float = 1.0) -> tuple[Array, Array]:
        """Solve f = P(f - weight w) by least squares from scaled forces (k, 3), for their mode.

        P projects on what the law allows. These are the equations of Alart and Curnier. They have
        the same solutions at any weight, but not the same false minima.
        """
        count = len(start)
        identity = np.eye(3 * count)
        # The forces and the rates are scaled to be of order one.
        to_trial = identity - weight * self.compliance / self._compliance_scale
        offset = weight * self.free / self._rate_scale

        def trial(forces: Array) -> Array:
            return np.asarray((to_trial @ forces).reshape(count, 3) - offset)

        def residual(forces: Array) -> Array:
            return np.asarray(forces - self._projected(trial(forces)).ravel())

        def jacobian(forces: Array) -> Array:
            by_point = self._projection_slopes(trial(forces)) @ to_trial.reshape(count, 3, -1)
            return np.asarray(identity - by_point.reshape(3 * count, -1))

        # Where no force moves a point, the search divides by zero and ends. Its mode is then
        # refused.
        with np.errstate(all="ignore"):
            found = least_squares(
                residual,
                start.ravel(),
                jacobian,
                xtol=1e-15,
                ftol=1e-6,
                gtol=1e-15,
                max_nfev=_MOST_STEPS,
            )
        return self._mode_of(trial(found.x))

    def _mode_of(self, trial: Array) -> tuple[Array, Array]:
        """Return the modes and directions of sliding that trial forces f - w (k, 3) stand for."""
        sticks = self._can_stick & (friction_margin(trial[:, 0], trial[:, 1:], self.friction) >= 0)
        modes = np.where(trial[:, 0] <= 0, OPEN, np.where(sticks, STICKING, SLIDING))
        return modes, np.where(self._can_stick[:, None], -unit(trial[:, 1:]), self.slip)

    def _projected(self, trial: Array) -> Array:
        modes, slip = self._mode_of(trial)
        sliding = np.maximum(trial[:, :1], 0.0) * self._dragging(slip)
        return np.where((modes == STICKING)[:, None], trial, sliding)

    def _projection_slopes(self, trial: Array) -> Array:
        """Return the derivative (k, 3, 3) of `_projected`."""
        modes, slip = self._mode_of(trial)
        slopes = np.zeros((len(trial), 3, 3))
        slopes[:, :, 0] = self._dragging(slip)
        # The friction of a point that starts to slide also turns with its trial force.
        turning = (
            self._can_stick * self.friction * trial[:, 0] / np.maximum(norm(trial[:, 1:]), 1e-300)
        )
        across = np.eye(2) - slip[:, :, None] * slip[:, None, :]
        slopes[:, 1:, 1:] = np.clip(turning, 0.0, 1.0)[:, None, None] * across
        slopes[modes == STICKING] = np.eye(3)
        slopes[modes == OPEN] = 0.0
        return slopes

    def _dragging(self, slip: Array) -> Array:
        """Return the force (k, 3) on points that slide along `slip`, for a unit of normal force."""
        return np.column_stack([np.ones(len(slip)), -self.friction[:, None] * slip])

    def _held_and_pushing(self, modes: Array, slip: Array) -> tuple[Array, Array]:
        """Return the rates that a mode holds, and the force for a unit of each: (rows, 3k) both."""
        is_held = held_rows_of(modes)
        pushing = np.tile(np.eye(3), (len(modes), 1, 1))
        pushing[modes == SLIDING, 0] = self._dragging(slip)[modes == SLIDING]
        return np.eye(3 * len(modes))[is_held], block_diag(*pushing)[is_held]

    def gain(self, modes: Array, slip: Array) -> Array:
        """Return the G (3k, 3k) for which -G b are the smallest forces that hold a mode."""
        held, pushing = self._held_and_pushing(modes, slip)
        left, values, right = np.linalg.svd(held @ self.compliance @ pushing.T)
        kept = values > GROUND_RANK_TOLERANCE * self._compliance_scale
        return np.asarray(pushing.T @ (right[kept].T / values[kept]) @ left[:, kept].T @ held)

    def in_mode(self, modes: Array, slip: Array) -> ModeSolution:
        """Solve one mode exactly, and measure how far that is from the law."""
        gain = self.gain(modes, slip)
        forces = -(gain @ self.free.ravel()).reshape(-1, 3)
        rates = self.free + (self.compliance @ forces.ravel()).reshape(-1, 3)
        violation = self._rate_violation(modes, slip, rates / self._rate_scale)
        size = max(float(np.abs(forces).max()), self._rate_scale / self._compliance_scale)
        margin = force_margins(forces / size, modes, self.friction).min()
        if violation < _TOLERABLE and margin < -_EXACT:
            # Redundant points can trade force freely, and the smallest forces may break the law
            # where others do not.
            pushing = self._held_and_pushing(modes, slip)[1]
            idle = pushing.T @ null_space(self.compliance @ pushing.T, GROUND_RANK_TOLERANCE)
            forces = size * best_shared(forces / size, idle, modes, self.friction)
            margin = force_margins(forces / size, modes, self.friction).min()
        return ModeSolution(modes, slip, forces, gain, max(violation, -float(margin)))

    def _rate_violation(self, modes: Array, slip: Array, rates: Array) -> float:
        """Measure how far scaled rates (k, 3) are from those that a mode allows."""
        is_starting = (modes == SLIDING) & self._can_stick
        forwards = dot(rates[:, 1:], slip)
        sideways = norm(rates[:, 1:] - forwards[:, None] * slip)
        misses = [
            -rates[modes == OPEN, 0],
            np.abs(rates[modes != OPEN, 0]),
            norm(rates[modes == STICKING, 1:]),
            # A point that starts to slide must go the way that its friction assumes. A small angle
            # costs only its square.
            -forwards[is_starting],
            sideways[is_starting] ** 2,
        ]
        return float(np.concatenate(misses).max(initial=0.0))
