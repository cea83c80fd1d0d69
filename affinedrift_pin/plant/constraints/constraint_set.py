"""The rows of all of a plant's loops and user's constraints, and how to close them."""

import numpy as np

from ...core.arrays import Array, apply, norm
from ...core.errors import AffineDriftError, listed
from ...description.spec import PlantSpec
from ..frames import Kinematics
from ..tree import Tree
from .kinds import Loop, Rows, declared_constraints
from .one_sided import OneSidedLoop

# Singular values of the scaled Jacobian below this count as redundant rows. It is loose enough that
# a planar loop whose URDF writes π/2 as 1.5708 does not lock.
RANK_TOLERANCE = 2e-5
# Below this singular value, a loop magnifies the errors of a measured state more than a
# thousandfold.
NEAR_SINGULAR = 1e-3
# Closing a loop ends when no coordinate moves by more than this share of its typical step, or
# after this many iterations.
_SETTLED = 2e-13
_MOST_ITERATIONS = 80
# A posture whose scaled residuals are below this is closed to within rounding.
_EXACTLY_CLOSED = 1e-9
# In a simulation, a constraint's error decays at this rate (1/s). It is slow enough to add no
# stiffness, since errors start at rounding.
_RESTORING_RATE = 20.0
#: The weights of an error, its rate and its acceleration, whose sum is held at zero.
RESTORING = np.array([_RESTORING_RATE**2, 2 * _RESTORING_RATE, 1.0])


class ConstraintSet:
    """All of a plant's m constraint rows, in the order of their declaration.

    Rows come scaled to pure numbers, so that rank and residuals do not depend on units.
    """

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        members = declared_constraints(tree, spec)
        names = [member.name for member in members]
        if len(set(names)) < len(names):
            raise AffineDriftError(f"two constraints share a name ({listed(names)}). Rename one.")
        self._tree = tree
        self.prescribed = tree.prescribed
        self.members = members
        self.loops = {member.name: member for member in members if isinstance(member, Loop)}
        self.one_sided = [OneSidedLoop(loop, loop.contact) for loop in spec.loop if loop.contact]
        self.frames = tuple(dict.fromkeys(frame for member in members for frame in member.frames))
        #: (m,): what each row is multiplied by.
        self.scale = np.zeros(0)
        #: Each constraint's rows.
        self.spans: dict[str, slice] = {}
        for member in members:
            start = len(self.scale)
            self.scale = np.append(self.scale, member.scale)
            self.spans[member.name] = slice(start, len(self.scale))
        self.count = len(self.scale)
        #: The rank over the free coordinates, clear of singularities. Further rows are redundant.
        self.rank = self.count
        #: Whether the loops also tie the prescribed joints to each other.
        self.overdetermined = False
        if members:
            self._find_rank()

    def _find_rank(self) -> None:
        """Set `rank` and `overdetermined` from a few random postures that close every loop."""
        jacobian = self.rows_at(self.assembled(8)).jacobian
        tolerance = 10 * RANK_TOLERANCE
        free_ranks = np.linalg.matrix_rank(jacobian * self._tree.free_step, tolerance)
        whole_ranks = np.linalg.matrix_rank(jacobian * self._tree.step, tolerance)
        self.rank = int(free_ranks.max())
        self.overdetermined = int(whole_ranks.max()) > self.rank

    def rows(self, state: Kinematics) -> Rows:
        """Return the scaled rows at states that hold the motion of `frames`."""
        count, nv = state.v.shape
        jacobian = np.empty((count, self.count, nv))
        gamma, residual = np.zeros((2, count, self.count))
        for member in self.members:
            rows = member.rows(state)
            span = self.spans[member.name]
            jacobian[:, span] = rows.jacobian
            gamma[:, span] = rows.gamma
            residual[:, span] = rows.residual
        jacobian *= self.scale[:, None]
        return Rows(jacobian, gamma * self.scale, residual * self.scale)

    def rows_at(self, q: Array, v: Array | None = None) -> Rows:
        """Return the scaled rows at q (N, nq) and v (N, nv), which is zero if left out."""
        if v is None:
            v = np.zeros((len(q), self._tree.coordinates.nv))
        return self.rows(self._tree.kinematics(q, v, self.frames))

    def singular_values(self, q: Array) -> Array:
        """Return the singular values of the unit-free Jc over the free joints, largest first."""
        jacobian = self.rows_at(q).jacobian * self._tree.free_step
        return np.asarray(np.linalg.svd(jacobian, compute_uv=False))

    def correction(
        self,
        jacobian: Array,
        error: Array,
        damping: Array | float = 0.0,
        hold_prescribed: bool = True,
    ) -> Array:
        """Return the least change (N, nv), in typical steps, for which jacobian @ change = -error.

        Args:
            jacobian: (N, rows, nv), scaled.
            error: (N, rows), scaled.
            damping: Levenberg and Marquardt's, as one number or (N, 1).
            hold_prescribed: Whether the prescribed joints stay as they are.
        """
        step = self._tree.free_step if hold_prescribed else self._tree.step
        rank = self.count if self.overdetermined and not hold_prescribed else self.rank
        scaled = jacobian * step
        if rank == self.count and clearly_independent(scaled):
            lift = np.square(damping)[..., None] * np.eye(scaled.shape[1])
            weights = np.linalg.solve(scaled @ scaled.mT + lift, error[..., None])
            return np.asarray(-(scaled.mT @ weights)[..., 0] * step)
        left, values, right = np.linalg.svd(scaled, full_matrices=False)
        is_kept = values > RANK_TOLERANCE
        # Off the constraint, a redundant row looks as independent as the state is far from it.
        is_kept[:, rank:] = False
        gains = is_kept * values / np.maximum(values**2 + damping**2, RANK_TOLERANCE**2)
        in_steps = -apply(right.mT, gains * apply(left.mT, error))
        return np.asarray(in_steps * step)

    def closed(
        self, q: Array, rows: slice = slice(None), hold_prescribed: bool = True
    ) -> tuple[Array, Array]:
        """Return the nearest postures that satisfy `rows`, and each one's largest residual left.

        The postures are (N, nq), and the residuals (N,) are scaled.
        """
        q = q.copy()
        remaining = np.zeros(len(q))
        active = np.arange(len(q))
        for _ in range(_MOST_ITERATIONS):
            found = self.rows_at(q[active])
            residual = found.residual[:, rows]
            remaining[active] = np.abs(residual).max(axis=1)
            # Damping in proportion to the residual keeps far starts stable and the last steps
            # quadratic.
            damping = 0.7 * norm(residual)[:, None]
            step = self.correction(found.jacobian[:, rows], residual, damping, hold_prescribed)
            is_moving = np.abs(step / self._tree.step).max(axis=1) > _SETTLED
            if not is_moving.any():
                break
            active = active[is_moving]
            q[active] = self._tree.coordinates.moved(q[active], step[is_moving])
        return q, remaining

    def assembled(self, count: int, seed: int = 0) -> Array:
        """Return up to `count` random postures with every loop closed, or refuse if none is."""
        generator = np.random.default_rng(seed)
        coordinates = self._tree.coordinates
        length = self._tree.length
        # If the first starts all fail, try many more, and then let the slides start far away.
        searches = ((count, length), (4 * count + 40, length), (40, 100 * length))
        for attempts, reach in searches:
            starts = coordinates.random(generator, attempts, reach)
            if attempts > count:
                starts[0] = coordinates.neutral()
            # Where the prescribed joints stand is the motion's business, so they may move too.
            q, remaining = self.closed(starts, hold_prescribed=False)
            for tolerance in (_EXACTLY_CLOSED, RANK_TOLERANCE):
                postures: Array = q[remaining < tolerance]
                if len(postures):
                    return postures[:count]
        raise self._why_open(coordinates.random(generator, 40, length))

    def _why_open(self, starts: Array) -> AffineDriftError:
        """Return the refusal of a loop that cannot close alone, or else of them all together."""
        for name, span in self.spans.items():
            q, remaining = self.closed(starts, span, hold_prescribed=False)
            if remaining.min() >= RANK_TOLERANCE:
                gaps = np.abs(self.rows_at(q).residual) / self.scale
                gap = gaps[:, span].max(axis=1).min()
                return AffineDriftError(
                    f"the loop '{name}' cannot close: the best posture found leaves a gap of "
                    f"{gap:.3g} (m or rad). Check the link lengths, and that its two frames can "
                    'coincide in every row; a hinge needs kind = "point" or fewer rows.'
                )
        return AffineDriftError(
            f"the constraints {listed(self.spans)} contradict each other: each can hold alone, "
            "but no posture was found where all do. Remove or correct one."
        )

    def name_of_row(self, row: int) -> str:
        """Return the name of the constraint that a row belongs to."""
        return next(name for name, span in self.spans.items() if row < span.stop)


def clearly_independent(jacobian: Array) -> bool:
    """Whether every singular value is above NEAR_SINGULAR, at a small part of an SVD's cost."""
    try:
        np.linalg.cholesky(jacobian @ jacobian.mT - NEAR_SINGULAR**2 * np.eye(jacobian.shape[-2]))
    except np.linalg.LinAlgError:
        return False
    return True
