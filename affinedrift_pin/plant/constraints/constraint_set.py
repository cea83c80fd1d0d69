"""The rows of all of a plant's loops and user's constraints, and how to close them."""

import numpy as np

from ...core.arrays import Array, apply, norm
from ...core.errors import AffineDriftError, listed
from ...description.spec import PlantSpec
from ..frames import Kinematics
from ..tree import Tree
from .kinds import Constraint, Loop, Rows, declared_constraints
from .one_sided import OneSidedLoop

# Singular values of the scaled Jacobian below this count as redundant rows. It is loose enough that
# a planar loop whose URDF writes π/2 as 1.5708 does not lock.
RANK_TOLERANCE = 2e-5
# Below this singular value, a loop magnifies the errors of a measured state more than a
# thousandfold.
NEAR_SINGULAR = 1e-3
_SETTLED = 2e-13


class ConstraintSet:
    """Rows come scaled to pure numbers, so that rank and residuals do not depend on units."""

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        self._tree = tree
        self.prescribed = tree.prescribed
        members = declared_constraints(tree, spec)
        names = [member.name for member in members]
        if len(set(names)) < len(names):
            raise AffineDriftError(f"two constraints share a name ({listed(names)}). Rename one.")
        self._arrange(members)
        self.one_sided = [OneSidedLoop(loop, loop.contact) for loop in spec.loop if loop.contact]
        #: Postures that close every loop. The rank of any of the rows is read from them.
        self._samples = self.assembled(8) if members else np.zeros((0, tree.coordinates.nq))
        self._find_rank()

    def _arrange(self, members: list[Constraint]) -> None:
        self.members = members
        self.loops = {member.name: member for member in members if isinstance(member, Loop)}
        self.frames = tuple(dict.fromkeys(frame for member in members for frame in member.frames))
        self.scale = np.concatenate([np.zeros(0), *(member.scale for member in members)])
        self.count = len(self.scale)
        ends = np.cumsum([0, *(len(member.scale) for member in members)]).tolist()
        self.spans = {member.name: slice(ends[k], ends[k + 1]) for k, member in enumerate(members)}
        #: The rank over the free coordinates, away from singularities. Rows beyond it are
        #: redundant.
        self.rank = self.count
        #: Whether the loops also tie the prescribed joints to each other.
        self.overdetermined = False

    def _find_rank(self) -> None:
        if self.members:
            jacobian = self.rows_at(self._samples).jacobian
            free, whole = (
                int(np.linalg.matrix_rank(jacobian * step, 10 * RANK_TOLERANCE).max())
                for step in (self._tree.free_step, self._tree.step)
            )
            self.rank = free
            self.overdetermined = whole > free

    def rows(self, state: Kinematics) -> Rows:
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
        v = np.zeros((len(q), self._tree.coordinates.nv)) if v is None else v
        return self.rows(self._tree.kinematics(q, v, self.frames))

    def singular_values(self, q: Array) -> Array:
        return np.asarray(
            np.linalg.svd(self.rows_at(q).jacobian * self._tree.free_step, compute_uv=False)
        )

    def correction(
        self,
        jacobian: Array,
        error: Array,
        damping: Array | float = 0.0,
        hold_prescribed: bool = True,
    ) -> Array:
        """(N, nv): the least change, in typical steps, for which jacobian @ change = -error."""
        step = self._tree.free_step if hold_prescribed else self._tree.step
        left, values, right = np.linalg.svd(jacobian * step, full_matrices=False)
        # Off the constraint, a redundant row looks as independent as the state is far from it.
        kept = (values > RANK_TOLERANCE) & (
            np.arange(values.shape[1])
            < (self.rank if hold_prescribed or not self.overdetermined else self.count)
        )
        gains = kept * values / np.maximum(values**2 + damping**2, RANK_TOLERANCE**2)
        return np.asarray(-apply(right.mT, gains * apply(left.mT, error)) * step)

    def closed(
        self, q: Array, rows: slice = slice(None), hold_prescribed: bool = True
    ) -> tuple[Array, Array]:
        """The nearest postures that satisfy `rows`, and the largest scaled residual left in each."""
        q = q.copy()
        left = np.zeros(len(q))
        active = np.arange(len(q))
        for _ in range(80):
            found = self.rows_at(q[active])
            residual = found.residual[:, rows]
            left[active] = np.abs(residual).max(axis=1)
            # Damping in proportion to the residual keeps far starts stable and the last steps
            # quadratic.
            step = self.correction(
                found.jacobian[:, rows], residual, 0.7 * norm(residual)[:, None], hold_prescribed
            )
            moving = np.abs(step / self._tree.step).max(axis=1) > _SETTLED
            if not moving.any():
                break
            active = active[moving]
            q[active] = self._tree.coordinates.moved(q[active], step[moving])
        return q, left

    def assembled(self, count: int, seed: int = 0) -> Array:
        """Up to `count` random postures with every loop closed. Refuses loops that never close."""
        generator = np.random.default_rng(seed)
        coordinates = self._tree.coordinates
        for attempts, reach in ((count, 1), (4 * count + 40, 1), (40, 100)):
            starts = coordinates.random(generator, attempts, reach * self._tree.length)
            if attempts > count:
                starts[0] = coordinates.neutral()
            # Where the prescribed joints stand is the motion's business, so they may move too.
            q, left = self.closed(starts, hold_prescribed=False)
            for tolerance in (1e-9, RANK_TOLERANCE):
                if (left < tolerance).any():
                    return np.asarray(q[left < tolerance][:count])
        raise self._why_open(coordinates.random(generator, 40, self._tree.length))

    def _why_open(self, starts: Array) -> AffineDriftError:
        for name, span in self.spans.items():
            q, left = self.closed(starts, span, hold_prescribed=False)
            if left.min() >= RANK_TOLERANCE:
                gap = (np.abs(self.rows_at(q).residual) / self.scale)[:, span].max(axis=1).min()
                return AffineDriftError(
                    f"the loop '{name}' cannot close: the best posture found leaves a gap of "
                    f"{gap:.3g} "
                    "(m or rad). Check the link lengths, and that its two frames can coincide in "
                    "every "
                    'row; a hinge needs kind = "point" or fewer rows.'
                )
        return AffineDriftError(
            f"the constraints {listed(self.spans)} contradict each other: each can hold alone, "
            "but no posture was found where all do. Remove or correct one."
        )

    def name_of_row(self, row: int) -> str:
        return next(name for name, span in self.spans.items() if row < span.stop)
