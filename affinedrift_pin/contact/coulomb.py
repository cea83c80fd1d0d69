"""The mode in which several touching points agree with Coulomb's law, all at once.

Each point has a force f and a rate w = A f + b, along its normal and two tangents. For a choice of
mode the rate is an acceleration. For an impact the force is an impulse, and the rate a velocity.

    open       f = 0                    and w_n ≥ 0
    sticking   w = 0                    and |f_t| ≤ μ f_n
    sliding    w_n = 0, f_t = -μ f_n d  and f_n ≥ 0, where d is the way that the point slides or is about to

Pinocchio's PGS and ADMM solvers take only whole cones, so they cannot be told of a point that is
already sliding, and their iterates do not give the exact mode. Here an iteration only proposes
modes. Each is then solved exactly, and checked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np
from scipy.linalg import block_diag, null_space
from scipy.optimize import minimize

from ..affine.solve import GROUND_RANK_TOLERANCE
from ..core.arrays import Array, dot, norm, unit
from ..plant.constraints.ground import OPEN, SLIDING, STICKING

# Of the problem's own size. A mode that misses by less than the first is right to rounding. One
# that misses by less than the second will do if none is better: where several points start to slide
# at once, their directions are iterated.
_EXACT = 1e-10
_TOLERABLE = 1e-4
# At the very onset of slip the iteration crawls, so it is also run with this share of the friction.
_SLIPPERY = 0.99
_MOST_ITERATIONS = 400
_MOST_TRIED = 3**6  # every mode of six points


@dataclass(frozen=True, eq=False)
class ModeSolution:
    modes: Array  # (k,)
    slip: Array  # (k, 2): d
    forces: Array  # (k, 3)
    #: (3k, 3k): the forces are -gain @ b.
    gain: Array
    #: By how much it breaks the law, as a share of the problem's size.
    violation: float


@dataclass(frozen=True, eq=False)
class CoulombProblem:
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
    def _largest_compliance(self) -> float:
        return max(float(np.abs(self.compliance).max()), self.usual_compliance)

    @cached_property
    def _rate_scale(self) -> float:
        return max(float(np.abs(self.free).max()), self.usual_rate, 1e-300)

    @cached_property
    def _can_stick(self) -> Array:
        return np.asarray(~self.slip.any(axis=1) & (self.friction > 0))

    def consistent(self) -> ModeSolution | None:
        """A mode that obeys the law, if there is one."""
        best = None
        for modes, slip in self._proposals():
            choice = self.in_mode(modes, slip)
            if choice.violation < _EXACT:
                return choice
            if best is None or choice.violation < best.violation:
                best = choice
        return best if best and best.violation < _TOLERABLE else None

    def _proposals(self) -> Iterator[tuple[Array, Array]]:
        """The likeliest first."""
        closed = np.where(self._can_stick, STICKING, SLIDING)
        yield closed, self.slip
        yield np.full(len(closed), OPEN), self.slip
        modes, slip = self._iterated(self.friction)
        yield modes, slip
        eased, eased_slip = self._iterated(_SLIPPERY * self.friction)
        yield eased, eased_slip
        slip = np.where(eased_slip.any(axis=1, keepdims=True), eased_slip, slip)
        options = [
            [own, *({OPEN, SLIDING, most} - {own})] for own, most in zip(modes, closed, strict=True)
        ]
        others = np.array(list(islice(product(*options), _MOST_TRIED)))
        yield from (
            (other, slip)
            for other in others[np.argsort((others != modes).sum(axis=1), kind="stable")]
        )

    def _iterated(self, friction: Array) -> tuple[Array, Array]:
        """Modes and directions by ADMM. It treats all the points alike, so a symmetric problem
        stays so.
        """
        values = np.linalg.eigvalsh(self.compliance)
        values = values[values > 1e-6 * self._largest_compliance]
        penalty = (
            float(np.sqrt(values[0] * values[-1])) if values.size else self._largest_compliance
        )
        inverse = np.linalg.inv(self.compliance + penalty * np.eye(self.free.size))
        forces, rates, asked = np.zeros((3, *self.free.shape))
        for _ in range(_MOST_ITERATIONS):
            trial = (inverse @ (penalty * forces + rates - self.free).ravel()).reshape(-1, 3)
            asked = trial - rates / penalty
            before = forces
            forces = np.maximum(asked[:, :1], 0) * np.column_stack(
                [np.ones(len(asked)), -friction[:, None] * self.slip]
            )
            grip = np.minimum(norm(asked[:, 1:]), friction * forces[:, 0]) * self._can_stick
            forces[:, 1:] += grip[:, None] * unit(asked[:, 1:])
            rates = penalty * (forces - asked)
            # Where friction jams the points, the forces grow without end.
            if (
                not 1e-13
                < penalty * np.abs([forces - before, forces - trial]).max() / self._rate_scale
                < 1e9
            ):
                break
        sticks = self._can_stick & (norm(asked[:, 1:]) <= friction * forces[:, 0])
        modes = np.where(asked[:, 0] <= 0, OPEN, np.where(sticks, STICKING, SLIDING))
        return modes, np.where(self._can_stick[:, None], -unit(asked[:, 1:]), self.slip)

    def in_mode(self, modes: Array, slip: Array, checked: bool = True) -> ModeSolution:
        """The exact forces of one mode and, if it is to be `checked`, how far they are from the
        law.
        """
        counts = np.choose(modes, [0, 3, 1])
        rows = block_diag(*(np.eye(3)[:count] for count in counts))
        dragging = np.column_stack([np.ones(len(modes)), -self.friction[:, None] * slip])
        pushes = block_diag(
            *(x[None] if n == 1 else np.eye(3)[:n] for x, n in zip(dragging, counts, strict=True))
        )
        left, values, right = np.linalg.svd(rows @ self.compliance @ pushes.T)
        kept = values > GROUND_RANK_TOLERANCE * self._largest_compliance
        gain = pushes.T @ (right[kept].T / values[kept]) @ left[:, kept].T @ rows
        forces = -(gain @ self.free.ravel()).reshape(-1, 3)
        if not checked:
            return ModeSolution(modes, slip, forces, gain, np.nan)
        rates = self.free + (self.compliance @ forces.ravel()).reshape(-1, 3)
        starting = (modes == SLIDING) & self._can_stick
        misses = [
            np.abs(rows @ rates.ravel()),
            -rates[modes == OPEN, 0],
            -dot(rates[:, 1:], slip)[starting],
        ]
        # A point that starts to slide must go the way that its friction assumes. A small angle
        # costs only its square.
        astray = norm(rates[:, 1:] - dot(rates[:, 1:], slip)[:, None] * slip)[starting]
        misses.append(astray**2 / self._rate_scale)
        violation = float(np.concatenate(misses).max(initial=0.0)) / self._rate_scale
        size = max(float(np.abs(forces).max()), self._rate_scale / self._largest_compliance)
        if violation < _TOLERABLE and not kept.all():
            forces = size * self._best_shared(forces / size, modes, pushes)
        violation = max(violation, -float(force_margins(forces, modes, self.friction).min()) / size)
        return ModeSolution(modes, slip, forces, gain, violation)

    def _best_shared(self, forces: Array, modes: Array, pushes: Array) -> Array:
        """Redundant points can trade force freely.

        The smallest forces may break the law where others do not.
        """
        if (margin := force_margins(forces, modes, self.friction).min()) >= 0:
            return forces
        idle = pushes.T @ null_space(self.compliance @ pushes.T, GROUND_RANK_TOLERANCE)

        def traded(x: Array) -> Array:
            return np.asarray(forces + (idle @ x[1:]).reshape(-1, 3))

        def room(x: Array) -> Array:
            return np.asarray(force_margins(traded(x), modes, self.friction)[modes != OPEN] - x[0])

        start = np.r_[margin, np.zeros(idle.shape[1])]
        upwards = np.eye(1 + idle.shape[1])[0]
        bounds = [(None, 1e-3), *[(None, None)] * idle.shape[1]]
        constraint = {
            "type": "ineq",
            "fun": room,
            "jac": lambda x: self._room_slopes(traded(x), modes, idle),
        }
        found = minimize(
            lambda x: -x[0],
            start,
            jac=lambda _: -upwards,
            bounds=bounds,
            constraints=constraint,
            method="SLSQP",
            tol=1e-14,
        )
        return traded(found.x) if room(np.r_[margin, found.x[1:]]).min() > 0 else forces

    def _room_slopes(self, forces: Array, modes: Array, idle: Array) -> Array:
        gripping = np.column_stack([self.friction, -unit(forces[:, 1:])])
        slopes = np.where((modes == STICKING)[:, None], gripping, [1.0, 0.0, 0.0])
        by_trade = np.einsum("ki,kij->kj", slopes, idle.reshape(len(modes), 3, -1))
        return np.asarray(np.column_stack([-np.ones(len(modes)), by_trade])[modes != OPEN])


def force_margins(forces: Array, modes: Array, friction: Array) -> Array:
    """(..., k): how far each of the forces (..., k, 3) is from slipping or, in sliding, from
    pulling.
    """
    grip = friction * forces[..., 0] - norm(forces[..., 1:])
    return np.where(modes == OPEN, np.inf, np.where(modes == STICKING, grip, forces[..., 0]))
