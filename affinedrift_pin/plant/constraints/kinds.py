"""Constraints φ(q) = 0. Each gives rows with φ'' = Jc a + γ."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.arrays import Array, apply, cross, dot, norm, numbers, unit
from ...core.errors import AffineDriftError, located
from ...description.spec import ROWS, ConstraintSpec, LoopSpec, PlantSpec
from ..frames import FrameMotion, Kinematics, rotation_vectors
from ..loads.load import force_wrench
from ..tree import Tree


@dataclass(slots=True, eq=False)
class Rows:
    jacobian: Array  # (N, m, nv)
    gamma: Array  # (N, m)
    residual: Array  # (N, m)


class Constraint(Protocol):
    name: str
    frames: tuple[str, ...]
    #: (m,): multiplies each row to make it a pure number of order one.
    scale: Array

    def rows(self, state: Kinematics) -> Rows: ...


class Loop:
    """Holds the first frame to the second. Rows are along the second frame's axes."""

    def __init__(self, spec: LoopSpec, tree: Tree) -> None:
        self.spec = spec
        self.name = spec.name
        self.frames: tuple[str, ...] = spec.frames
        if tree.carrier(spec.frames[0]) == tree.carrier(spec.frames[1]):
            raise AffineDriftError(
                f"the frames '{spec.frames[0]}' and '{spec.frames[1]}' are on the same rigid "
                "body, so nothing can move between them. Choose frames on the two sides of the "
                "cut."
            )
        self._kept = np.array([ROWS.index(row) for row in spec.kept_rows], dtype=int)
        self._turns = [int(row) - 3 for row in self._kept if row >= 3]
        lengths = np.array([True]) if spec.kind == "distance" else self._kept < 3
        self.scale = np.where(lengths, 1 / tree.length, 1.0)

    def rows(self, state: Kinematics) -> Rows:
        gap, directions, turning, residual = self._geometry(state)
        return Rows(directions @ gap.jacobian, apply(directions, gap.bias) + turning, residual)

    def directions(self, state: Kinematics) -> Array:
        """(N, m, 6): the wrench on the first frame, at its origin in world axes, for a unit of each
        λ.
        """
        return self._geometry(state)[1]

    def _geometry(self, state: Kinematics) -> tuple[FrameMotion, Array, Array | float, Array]:
        """The relative motion, the rows' directions, the part of γ due to their turning, and φ."""
        first = state.frames[self.frames[0]]
        second = state.frames[self.frames[1]]
        gap = first.relative_to(second)
        if self.spec.kind == "distance":
            distance = norm(gap.position)
            along = unit(gap.position)
            across = gap.velocity[:, :3] - along * dot(along, gap.velocity[:, :3])[:, None]
            swing = dot(across, across) / np.maximum(distance, 1e-12)
            stretch = distance - (self.spec.length or distance)
            return gap, force_wrench(along)[:, None], swing[:, None], stretch[:, None]
        to_second = second.rotation.mT
        directions = np.zeros((len(to_second), 6, 6))
        directions[:, :3, :3] = directions[:, 3:, 3:] = to_second
        residual = np.zeros((len(to_second), 6))
        residual[:, :3] = apply(to_second, gap.position)
        if len(self._turns) == 3:
            residual[:, 3:] = rotation_vectors(gap.rotation)
        turning = np.zeros_like(residual)
        for axis, own, other, sign in self._right_angles():
            carried = first.rotation[:, :, own]
            fixed = sign * second.rotation[:, :, other]
            directions[:, 3 + axis, 3:] = cross(carried, fixed)
            residual[:, 3 + axis] = dot(carried, fixed)
            spin = gap.velocity[:, 3:]
            turning[:, 3 + axis] = dot(spin, cross(cross(spin, carried), fixed))
        if len(self._kept) == 6:
            return gap, directions, 0.0, residual
        return gap, directions[:, self._kept], turning[:, self._kept], residual[:, self._kept]

    def _right_angles(self) -> list[tuple[int, int, int, float]]:
        """One or two angular rows, each as an axis of the first frame kept square to one of the
        second.

        Two rows make a hinge about the remaining axis and one makes a universal joint. Merely
        forbidding a component of angular velocity would not be a condition on q.
        """
        if len(self._turns) == 1:
            axis = self._turns[0]
            return [(axis, (axis + 1) % 3, (axis + 2) % 3, 1.0)]
        if len(self._turns) == 2:
            free = 3 - sum(self._turns)
            after = (free + 1) % 3
            before = (free + 2) % 3
            return [(after, free, before, -1.0), (before, free, after, 1.0)]
        return []


class UserConstraint:
    """A user's φ(q), differentiated by sixth-order central differences."""

    frames: tuple[str, ...] = ()

    _STEP = 4e-3
    _OFFSETS = np.arange(-3.0, 4.0)
    _FIRST = np.array([-1, 9, -45, 0, 45, -9, 1]) / 60
    _SECOND = np.array([2, -27, 270, -490, 270, -27, 2]) / 180

    def __init__(self, spec: ConstraintSpec, tree: Tree) -> None:
        self.name = spec.name
        self._function = spec.function
        self._coordinates = tree.coordinates
        self._step = tree.step
        postures = tree.coordinates.random(np.random.default_rng(0), 4, tree.length)
        slopes = self.rows(Kinematics(postures, np.zeros((4, tree.coordinates.nv)), {})).jacobian
        size = np.median(norm(slopes * tree.step), axis=0)
        self.scale: Array = 1 / np.where(size > 1e-10 * size.max(), size, size.max() or 1.0)

    def _values(self, q: Array) -> Array:
        values = numbers([self._function(row.copy()) for row in q], f"The constraint '{self.name}'")
        return values.reshape(len(q), -1)

    def _along(self, q: Array, step: Array) -> Array:
        """(7, N, m): φ at the stencil's points."""
        return np.array([self._values(self._coordinates.moved(q, k * step)) for k in self._OFFSETS])

    def rows(self, state: Kinematics) -> Rows:
        steps = self._STEP * self._step
        columns = [
            np.tensordot(self._FIRST, self._along(state.q, np.broadcast_to(step, state.v.shape)), 1)
            for step in np.diag(steps)
        ]
        pace = np.maximum(np.abs(state.v / steps).max(axis=1, keepdims=True), 1e-30)
        samples = self._along(state.q, state.v / pace)
        gamma = np.tensordot(self._SECOND, samples - samples[3], 1) * pace**2
        return Rows(np.stack(columns, axis=-1) / steps, gamma, samples[3])


def declared_constraints(tree: Tree, spec: PlantSpec) -> list[Constraint]:
    """A constraint for each table of the plant file that declares one, with the loops first."""
    members: list[Constraint] = []
    for loop in spec.loop:
        with located(f"loop '{loop.name}'"):
            members.append(Loop(loop, tree))
    return members + [UserConstraint(item, tree) for item in spec.constraint]
