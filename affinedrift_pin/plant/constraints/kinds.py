"""Constraints φ(q) = 0. Each gives rows with φ'' = Jc a + γ."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...core.arrays import Array, apply, cross, dot, norm, numbers, unit
from ...core.errors import AffineDriftError, located
from ...description.spec import ROWS, ConstraintSpec, LoopSpec, PlantSpec
from ..frames import FrameMotion, Kinematics, rotation_vectors
from ..loads.load import force_wrench
from ..tree import Tree

# Sixth-order central differences: their step as a share of a typical one, their points, and the
# weights that give the first and the second derivative.
_DIFFERENCE_STEP = 4e-3
_STENCIL = np.arange(-3.0, 4.0)
_FIRST_WEIGHTS = np.array([-1, 9, -45, 0, 45, -9, 1]) / 60
_SECOND_WEIGHTS = np.array([2, -27, 270, -490, 270, -27, 2]) / 180


@dataclass(slots=True, eq=False)
class Rows:
    """The terms of m constraint rows at N states."""

    jacobian: Array  # Jc (N, m, nv)
    gamma: Array  # γ (N, m)
    residual: Array  # φ (N, m)


class Constraint(Protocol):
    """What the plant needs of any constraint."""

    name: str
    #: The frames whose motion it needs.
    frames: tuple[str, ...]
    #: (m,): multiplies each row to make it a pure number of order one.
    scale: Array

    def rows(self, state: Kinematics) -> Rows: ...


class _Geometry(NamedTuple):
    """How a loop's two frames stand at N states."""

    gap: FrameMotion  # the first frame's motion relative to the second
    directions: Array  # (N, m, 6): each row's direction, in world axes
    turning: Array | float  # (N, m): the part of γ that is due to the directions' turning
    residual: Array  # φ (N, m)


class _RightAngle(NamedTuple):
    """An angular row that keeps an axis of the first frame square to an axis of the second."""

    row: int  # among the six
    first_axis: int
    second_axis: int
    sign: float


class Loop:
    """A constraint that holds the first frame to the second, along the second frame's axes."""

    def __init__(self, spec: LoopSpec, tree: Tree) -> None:
        first, second = spec.frames
        if tree.carrier(first) == tree.carrier(second):
            raise AffineDriftError(
                f"the frames '{first}' and '{second}' are on the same rigid body, so nothing can "
                "move between them. Choose frames on the two sides of the cut."
            )
        self.spec = spec
        self.name = spec.name
        self.frames: tuple[str, ...] = spec.frames
        self._kept = np.array([ROWS.index(row) for row in spec.kept_rows], dtype=int)
        held_axes = [int(row) - 3 for row in self._kept if row >= 3]
        self._holds_rotation = len(held_axes) == 3
        self._right_angles = _right_angles(held_axes)
        is_length = np.array([True]) if spec.kind == "distance" else self._kept < 3
        self.scale = np.where(is_length, 1 / tree.length, 1.0)

    def rows(self, state: Kinematics) -> Rows:
        """Return the unscaled rows."""
        gap, directions, turning, residual = self._geometry(state)
        gamma = apply(directions, gap.bias) + turning
        return Rows(directions @ gap.jacobian, gamma, residual)

    def directions(self, state: Kinematics) -> Array:
        """Return the wrench (N, m, 6) of a unit of each λ on the first frame's origin.

        It is in world axes.
        """
        return self._geometry(state).directions

    def _geometry(self, state: Kinematics) -> _Geometry:
        first = state.frames[self.frames[0]]
        second = state.frames[self.frames[1]]
        gap = first.relative_to(second)
        if self.spec.kind == "distance":
            return _distance_geometry(gap, self.spec.length)

        to_second = second.rotation.mT
        count = len(to_second)
        directions = np.zeros((count, 6, 6))
        directions[:, :3, :3] = to_second
        directions[:, 3:, 3:] = to_second
        residual = np.zeros((count, 6))
        residual[:, :3] = apply(to_second, gap.position)
        if self._holds_rotation:
            residual[:, 3:] = rotation_vectors(gap.rotation)
        kept = self._kept
        if len(kept) == 6:
            return _Geometry(gap, directions, 0.0, residual)

        turning = np.zeros_like(residual)
        spin = gap.velocity[:, 3:]
        for angle in self._right_angles:
            carried = first.rotation[:, :, angle.first_axis]
            fixed = angle.sign * second.rotation[:, :, angle.second_axis]
            directions[:, angle.row, 3:] = cross(carried, fixed)
            residual[:, angle.row] = dot(carried, fixed)
            turning[:, angle.row] = dot(spin, cross(cross(spin, carried), fixed))
        return _Geometry(gap, directions[:, kept], turning[:, kept], residual[:, kept])


def _distance_geometry(gap: FrameMotion, length: float | None) -> _Geometry:
    """Return the one row that keeps two origins `length` (m) apart, or as far as they are."""
    distance = norm(gap.position)
    along = unit(gap.position)
    velocity = gap.velocity[:, :3]
    across = velocity - along * dot(along, velocity)[:, None]
    centripetal = dot(across, across) / np.maximum(distance, 1e-12)
    stretch = distance - (length or distance)
    return _Geometry(gap, force_wrench(along)[:, None], centripetal[:, None], stretch[:, None])


def _right_angles(held_axes: list[int]) -> list[_RightAngle]:
    """Return the rows that forbid turning about one or two axes, as right angles.

    Two rows make a hinge about the remaining axis and one makes a universal joint. Merely
    forbidding a component of angular velocity would not be a condition on q.
    """
    if len(held_axes) == 1:
        axis = held_axes[0]
        return [_RightAngle(3 + axis, (axis + 1) % 3, (axis + 2) % 3, 1.0)]
    if len(held_axes) == 2:
        hinge = 3 - sum(held_axes)
        after = (hinge + 1) % 3
        before = (hinge + 2) % 3
        return [
            _RightAngle(3 + after, hinge, before, -1.0),
            _RightAngle(3 + before, hinge, after, 1.0),
        ]
    return []


class UserConstraint:
    """A user's φ(q), differentiated by sixth-order central differences."""

    frames: tuple[str, ...] = ()

    def __init__(self, spec: ConstraintSpec, tree: Tree) -> None:
        self.name = spec.name
        self._function = spec.function
        self._coordinates = tree.coordinates
        self._steps = _DIFFERENCE_STEP * tree.step
        # Its units are unknown, so each row is scaled by its usual slope at a few postures.
        postures = tree.coordinates.random(np.random.default_rng(0), 4, tree.length)
        at_rest = Kinematics(postures, np.zeros((4, tree.coordinates.nv)), {})
        slopes = norm(self.rows(at_rest).jacobian * tree.step)
        usual = np.median(slopes, axis=0)
        largest = usual.max()
        has_slope = usual > 1e-10 * largest
        self.scale: Array = 1 / np.where(has_slope, usual, largest or 1.0)

    def rows(self, state: Kinematics) -> Rows:
        """Return the unscaled rows: Jc from a step in each coordinate, and γ from one along v."""
        columns = []
        for step in np.diag(self._steps):
            samples = self._along(state.q, np.broadcast_to(step, state.v.shape))
            columns.append(np.tensordot(_FIRST_WEIGHTS, samples, 1))
        jacobian = np.stack(columns, axis=-1) / self._steps

        steps_per_second = np.abs(state.v / self._steps).max(axis=1, keepdims=True)
        pace = np.maximum(steps_per_second, 1e-30)  # at rest, there is no direction to step in
        samples = self._along(state.q, state.v / pace)
        residual = samples[len(_STENCIL) // 2]
        gamma = np.tensordot(_SECOND_WEIGHTS, samples - residual, 1) * pace**2
        return Rows(jacobian, gamma, residual)

    def _along(self, q: Array, step: Array) -> Array:
        """Return φ (7, N, m) at the stencil's points, which lie `step` (N, nv) apart about q."""
        return np.array([self._values(self._coordinates.moved(q, k * step)) for k in _STENCIL])

    def _values(self, q: Array) -> Array:
        results = [self._function(posture.copy()) for posture in q]
        return numbers(results, f"The constraint '{self.name}'").reshape(len(q), -1)


def declared_constraints(tree: Tree, spec: PlantSpec) -> list[Constraint]:
    """Return the constraints that the plant file declares, with the loops first."""
    members: list[Constraint] = []
    for loop in spec.loop:
        with located(f"loop '{loop.name}'"):
            members.append(Loop(loop, tree))
    return members + [UserConstraint(item, tree) for item in spec.constraint]
