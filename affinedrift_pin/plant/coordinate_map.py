"""From the plant's coordinates to those of Pinocchio's tree, in which followers have coordinates
too.

    q_tree = g(q)        v_tree = G v        a_tree = G a + g'' v²

G is the map's Jacobian, and g'' v² its bias. A load on the tree comes back as G' times it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import CHUNK, Array, apply, in_order, norm, numbers
from ..core.errors import AffineDriftError, listed
from ..description.couplings import Coupling
from .coordinates import Coordinates
from .model_builder import BuiltModel

UNIT_TOLERANCE = 1e-3  # lets through quaternions that were saved with four decimals


@dataclass(frozen=True)
class Follower:
    """Where a coupled joint stands in the tree's velocity, and its leader in the plant's q and v."""

    column: int
    in_q: int
    in_v: int
    coupling: Coupling


@dataclass(frozen=True, slots=True, eq=False)
class Mapped:
    """The map's Jacobian at N postures: (N or 1, model nv, nv), or None where it is the identity."""

    jacobian: Array | None

    def velocity(self, v: Array) -> Array:
        """(N, nv) to (N, model nv), laid out as Pinocchio needs."""
        return np.ascontiguousarray(v if self.jacobian is None else apply(self.jacobian, v))

    def reduced(self, rows: Array) -> Array:
        """Loads or Jacobian rows, from (N or 1, k, model nv) to (N or 1, k, nv)."""
        return rows if self.jacobian is None else rows @ self.jacobian

    def load(self, load: Array) -> Array:
        """(N, model nv) to (N, nv)."""
        return load if self.jacobian is None else apply(self.jacobian.mT, load)

    def matrix(self, matrix: Array) -> Array:
        """G' A G, from A (N, model nv, model nv)."""
        return matrix if self.jacobian is None else self.jacobian.mT @ matrix @ self.jacobian


class CoordinateMap:
    def __init__(self, built: BuiltModel, coordinates: Coordinates) -> None:
        model = built.model
        self._coordinates = coordinates
        self.followers: list[Follower] = []
        #: For each entry of the plant's v and q, the same joint's entry in the tree's.
        self.own_columns = np.zeros(coordinates.nv, dtype=int)
        self._own_places = np.zeros(coordinates.nq, dtype=int)
        self._follower_places: list[int] = []
        cosines = {}
        for joint, in_model in zip(built.joints, list(model.joints)[1:], strict=True):
            columns = coordinates.by_joint[joint.coupling.leader if joint.coupling else joint.name]
            places = coordinates.position_indices(columns)
            if joint.coupling:
                self.followers.append(
                    Follower(in_model.idx_v, places[0], columns[0], joint.coupling)
                )
                self._follower_places.append(in_model.idx_q)
            else:
                self.own_columns[columns] = in_model.idx_v + np.arange(len(columns))
                self._own_places[places] = in_model.idx_q + np.arange(len(places))
            if joint.kind == "continuous":
                cosines[joint.name] = in_model.idx_q
        #: Pinocchio holds a continuous joint's angle as a cosine, here, and then a sine.
        self._cosine_names = list(cosines)
        self._cosines = np.array(list(cosines.values()), dtype=int)
        self._model_nq = model.nq
        self._model_nv = model.nv
        self.is_linear = all(follower.coupling.is_linear for follower in self.followers)
        #: By order, the latest q and its derivatives. One state's terms ask for the same ones many
        #: times.
        self._latest: dict[int, tuple[bytes, Array]] = {}
        self._constant = Mapped(
            self._jacobian(coordinates.neutral()[None]) if self.followers else None
        )

    def posture(self, q: Array) -> Array:
        """g(q): (N, nq) to (N, model nq)."""
        if self._model_nq == q.shape[1]:
            return np.ascontiguousarray(q)
        posture = np.empty((len(q), self._model_nq))
        posture[:, self._own_places] = q
        if self.followers:
            posture[:, self._follower_places] = self.derivative(0, q)[
                :, [x.column for x in self.followers]
            ]
        angles = posture[:, self._cosines]
        posture[:, self._cosines] = np.cos(angles)
        posture[:, self._cosines + 1] = np.sin(angles)
        return posture

    def joint_positions(self, q: Array) -> Array:
        """(N, model nv): the angle or travel of each joint with one coordinate, and zero for
        floating ones.
        """
        positions = self.derivative(0, q)
        positions[:, self.own_columns[self._coordinates.scalar_v]] = q[
            :, self._coordinates.scalar_q
        ]
        return positions

    def derivative(self, order: int, q: Array) -> Array:
        """(N, model nv): each follower's derivative of this order by its leader, and zero for other
        joints.
        """
        if self.followers and (latest := self._latest.get(order)) and latest[0] == q.tobytes():
            return latest[1].copy()
        values = np.zeros((len(q), self._model_nv))
        for follower in self.followers:
            values[:, follower.column] = follower.coupling.derivative(order, q[:, follower.in_q])
        if self.followers and len(q) <= CHUNK:
            self._latest[order] = (q.tobytes(), values.copy())
        return values

    def by_leader(self, values: Array) -> Array:
        """(N, model nv, nv): each follower's entry of (N, model nv), in its leader's column."""
        matrix = np.zeros((*values.shape, self._coordinates.nv))
        for follower in self.followers:
            matrix[:, follower.column, follower.in_v] = values[:, follower.column]
        return matrix

    def _jacobian(self, q: Array) -> Array:
        jacobian = self.by_leader(self.derivative(1, q))
        jacobian[:, self.own_columns, np.arange(self._coordinates.nv)] = 1.0
        return jacobian

    def at(self, q: Array) -> Mapped:
        return self._constant if self.is_linear else Mapped(self._jacobian(q))

    def jacobian_rate(self, q: Array, v: Array) -> Array:
        """(N, model nv, nv): the time derivative of G."""
        return np.asarray(self.by_leader(self.derivative(2, q)) * v[:, None])

    def bias(self, q: Array, v: Array) -> Array:
        """g'' v², (N, model nv): the tree's acceleration when the plant's is zero."""
        if self.is_linear:
            return np.zeros((len(q), self._model_nv))
        bias = self.derivative(2, q)
        bias[:, [x.column for x in self.followers]] *= v[:, [x.in_v for x in self.followers]] ** 2
        return bias

    def checked(self, value: ArrayLike, name: str = "q") -> tuple[Array, bool]:
        """A user's q, in the plant's layout or the tree's, as (N, nq); and whether it was a single
        state.
        """
        layout = self._coordinates
        given = numbers(in_order(value, name, layout.positions), name)
        q = np.atleast_2d(given)
        if q.ndim > 2 or not q.size or q.shape[1] not in (layout.nq, self._model_nq):
            raise AffineDriftError(
                f"{name} has shape {given.shape}; expected ({layout.nq},) or (N, {layout.nq}), "
                f"in the order: {listed(layout.positions)}."
            )
        if q.shape[1] != layout.nq:
            q = self._from_tree(q, name)
        for start, _ in layout.floating:
            quaternion = q[:, start + 3 : start + 7]
            quaternion /= _checked_length(
                quaternion, f"{name}: the quaternion at {layout.positions[start + 3]}"
            )
        return q, given.ndim < 2

    def _from_tree(self, posture: Array, name: str) -> Array:
        angles = posture.copy()
        for joint, start in zip(self._cosine_names, self._cosines, strict=True):
            _checked_length(
                posture[:, start : start + 2], f"{name}: the cosine and sine of {joint}"
            )
            angles[:, start] = np.arctan2(posture[:, start + 1], posture[:, start])
        q = np.ascontiguousarray(angles[:, self._own_places])
        if np.abs(self.posture(q) - posture).max() > 2 * UNIT_TOLERANCE:
            raise AffineDriftError(
                f"{name} is in Pinocchio's layout, but its mimic joints do not follow their "
                f"leaders. Give only: {listed(self._coordinates.positions)}."
            )
        return q


def _checked_length(vectors: Array, what: str) -> Array:
    length = norm(vectors)
    worst = int(np.argmax(np.abs(length - 1)))
    if abs(length[worst] - 1) > UNIT_TOLERANCE:
        raise AffineDriftError(
            f"{what} must have length 1, but has {length[worst]:.6g} in state {worst}."
        )
    return length[:, None]
