"""The map from the plant's coordinates to those of Pinocchio's tree.

In the tree, a joint that follows another has a coordinate too, and the joints are depth first.

    q_tree = g(q)        v_tree = G v        a_tree = G a + g'' v²

G is the map's Jacobian, and g'' v² its bias. A load on the tree comes back as G' times it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import CHUNK, Array, apply, in_order, norm, numbers
from ..core.errors import AffineDriftError, listed
from ..core.notices import warn
from ..description.couplings import Coupling
from .coordinates import Coordinates
from .model_builder import BuiltModel

UNIT_TOLERANCE = 1e-3  # lets through quaternions that were saved with four decimals
# A robot that walks or flies is seldom tilted by more than the first, and by the second only after
# a fall.
_UPRIGHT = np.radians(30)
_OVER = np.radians(60)


@dataclass(frozen=True)
class Follower:
    """A joint whose position is a function of its leader's."""

    #: Where it stands in the tree's q and v.
    tree_q: int
    tree_v: int
    #: Where its leader stands in the plant's q and v.
    leader_q: int
    leader_v: int
    coupling: Coupling


@dataclass(frozen=True, slots=True, eq=False)
class MapJacobian:
    """The Jacobian G at N postures, which carries velocities to the tree and loads back."""

    #: (N or 1, model nv, nv), or None where it is the identity.
    jacobian: Array | None

    def velocity(self, v: Array) -> Array:
        """Return G v (N, model nv) from v (N, nv), laid out as Pinocchio needs."""
        return np.ascontiguousarray(v if self.jacobian is None else apply(self.jacobian, v))

    def reduced(self, rows: Array) -> Array:
        """Reduce loads or Jacobian rows from (N or 1, k, model nv) to (N or 1, k, nv)."""
        return rows if self.jacobian is None else rows @ self.jacobian

    def load(self, load: Array) -> Array:
        """Return G' load (N, nv) from a load on the tree (N, model nv)."""
        return load if self.jacobian is None else apply(self.jacobian.mT, load)

    def matrix(self, matrix: Array) -> Array:
        """Return G' A G (N, nv, nv) from A (N, model nv, model nv)."""
        return matrix if self.jacobian is None else self.jacobian.mT @ matrix @ self.jacobian


class CoordinateMap:
    """The map g and its derivatives, at postures q (N, nq) and velocities v (N, nv)."""

    def __init__(self, built: BuiltModel, coordinates: Coordinates, may_be_w_first: bool) -> None:
        model = built.model
        self._coordinates = coordinates
        self._model_nq = model.nq
        self._model_nv = model.nv
        self.followers: list[Follower] = []
        #: For each entry of the plant's v, the same joint's entry in the tree's.
        self.own_columns = np.zeros(coordinates.nv, dtype=int)
        #: The same for q.
        self._own_places = np.zeros(coordinates.nq, dtype=int)
        #: The tree's q holds a continuous joint's angle as a cosine, here, and then a sine.
        self._cosine_by_joint: dict[str, int] = {}
        for joint, in_model in zip(built.joints, list(model.joints)[1:], strict=True):
            leader = joint.coupling.leader if joint.coupling else joint.name
            in_v = coordinates.by_joint[leader]
            in_q = coordinates.position_indices(in_v)
            if joint.coupling:
                self.followers.append(
                    Follower(in_model.idx_q, in_model.idx_v, in_q[0], in_v[0], joint.coupling)
                )
            else:
                self.own_columns[in_v] = in_model.idx_v + np.arange(len(in_v))
                self._own_places[in_q] = in_model.idx_q + np.arange(len(in_q))
            if joint.kind == "continuous":
                self._cosine_by_joint[joint.name] = in_model.idx_q
        self._cosines = np.array(list(self._cosine_by_joint.values()), dtype=int)
        #: For each entry of the tree's q, where it stands in q, its cosines and its sines together.
        self._from_angles = np.zeros(model.nq, dtype=int)
        self._from_angles[self._own_places] = np.arange(coordinates.nq)
        self._from_angles[self._cosines] += coordinates.nq
        self._from_angles[self._cosines + 1] = self._from_angles[self._cosines] + coordinates.nq
        self._follower_places = [follower.tree_q for follower in self.followers]
        self._follower_columns = [follower.tree_v for follower in self.followers]
        self._leader_columns = [follower.leader_v for follower in self.followers]
        self.is_linear = all(follower.coupling.is_linear for follower in self.followers)
        #: Whether G is the identity, and whether g itself is, which a continuous joint prevents.
        self.keeps_velocities = np.array_equal(self.own_columns, np.arange(model.nv))
        self.keeps_postures = self.keeps_velocities and not self._cosines.size
        in_tree = [model.joints[model.getJointId(joint.name)] for joint in built.in_order]
        #: For each entry of a posture that is in Pinocchio's layout but in the plant's order,
        #: where it stands in the tree's q.
        self._tree_places = np.concatenate([joint.idx_q + np.arange(joint.nq) for joint in in_tree])
        #: Whether a user's quaternions may have come from MuJoCo, which puts w first.
        self._may_be_w_first = may_be_w_first
        #: By order, the latest q and its derivatives, which one state's terms ask for many times.
        self._latest: dict[int, tuple[bytes, Array]] = {}
        neutral = coordinates.neutral()[None]
        self._constant = MapJacobian(None if self.keeps_velocities else self._jacobian(neutral))

    def posture(self, q: Array) -> Array:
        """Return g(q), the tree's posture (N, model nq)."""
        if self.keeps_postures:
            return np.ascontiguousarray(q)
        posture = np.empty((len(q), self._model_nq))
        posture[:, self._own_places] = q
        if self.followers:
            positions = self.derivative(0, q)
            posture[:, self._follower_places] = positions[:, self._follower_columns]
        angles = posture[:, self._cosines]
        posture[:, self._cosines] = np.cos(angles)
        posture[:, self._cosines + 1] = np.sin(angles)
        return posture

    def one_posture(self, q: Array) -> Array:
        """Return `posture` for one q (nq,), in fewer calls."""
        if self.followers:
            return np.asarray(self.posture(q[None])[0])
        return np.concatenate((q, np.cos(q), np.sin(q))).take(self._from_angles)

    def joint_positions(self, q: Array) -> Array:
        """Return each joint's angle or travel (N, model nv), with zero for floating joints."""
        positions = self.derivative(0, q)
        columns = self.own_columns[self._coordinates.scalar_v]
        positions[:, columns] = q[:, self._coordinates.scalar_q]
        return positions

    def derivative(self, order: int, q: Array) -> Array:
        """Return each follower's derivative by its leader (N, model nv), and zero for the rest."""
        if order in self._latest:
            latest_q, latest_values = self._latest[order]
            if latest_q == q.tobytes():
                return latest_values.copy()
        values = np.zeros((len(q), self._model_nv))
        for follower in self.followers:
            leader_position = q[:, follower.leader_q]
            values[:, follower.tree_v] = follower.coupling.derivative(order, leader_position)
        if self.followers and len(q) <= CHUNK:
            self._latest[order] = (q.tobytes(), values.copy())
        return values

    def by_leader(self, values: Array) -> Array:
        """Spread (N, model nv) to (N, model nv, nv), with each follower in its leader's column."""
        matrix = np.zeros((*values.shape, self._coordinates.nv))
        for follower in self.followers:
            matrix[:, follower.tree_v, follower.leader_v] = values[:, follower.tree_v]
        return matrix

    def _jacobian(self, q: Array) -> Array:
        jacobian = self.by_leader(self.derivative(1, q))
        jacobian[:, self.own_columns, np.arange(self._coordinates.nv)] = 1.0
        return jacobian

    def at(self, q: Array) -> MapJacobian:
        """Return G at these postures."""
        return self._constant if self.is_linear else MapJacobian(self._jacobian(q))

    def jacobian_rate(self, q: Array, v: Array) -> Array:
        """Return the time derivative of G (N, model nv, nv)."""
        curvature = self.by_leader(self.derivative(2, q))
        return np.asarray(curvature * v[:, None])

    def bias(self, q: Array, v: Array) -> Array:
        """Return g'' v² (N, model nv), the tree's acceleration when the plant's is zero."""
        if self.is_linear:
            return np.zeros((len(q), self._model_nv))
        bias = self.derivative(2, q)
        bias[:, self._follower_columns] *= v[:, self._leader_columns] ** 2
        return bias

    def checked(self, value: ArrayLike, name: str = "q") -> tuple[Array, bool]:
        """Check a user's postures, which may be in the plant's layout or in the tree's.

        Returns:
            q (N, nq) with unit quaternions, and whether one state was given without a leading axis.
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
            q = self._from_tree(q[:, np.argsort(self._tree_places)], name)
        for joint in layout.floating:
            quaternion = q[:, joint.quaternion]
            first_name = layout.positions[joint.quaternion.start]
            quaternion /= _checked_length(quaternion, f"{name}: the quaternion at {first_name}")
            if self.looks_w_first(quaternion):
                warn(
                    "w_first",
                    f"{name}: the quaternion at {first_name} turns the body over, "
                    "and would stand it upright if w came first, as in MuJoCo's qpos. Here w comes "
                    "last. Convert MuJoCo's states with ad.from_mujoco(plant, qpos, qvel).",
                    position=first_name,
                )
        return q, given.ndim < 2

    def looks_w_first(self, quaternions: Array) -> bool:
        """Tell whether unit quaternions (..., 4) are upright only if they are read as MuJoCo's."""
        if not self._may_be_w_first:
            return False
        # The cosine of the tilt of a body's z axis is 1 - 2 (x² + y²).
        first, second, third, _ = quaternions.T**2
        is_over = 1 - 2 * (first + second) < np.cos(_OVER)
        would_be_upright = 1 - 2 * (second + third) > np.cos(_UPRIGHT)
        return bool(np.mean(is_over & would_be_upright) > 0.5)

    def _from_tree(self, posture: Array, name: str) -> Array:
        """Return the q for which g(q) is this posture of the tree, or refuse if there is none."""
        angles = posture.copy()
        for joint, start in self._cosine_by_joint.items():
            pair = posture[:, start : start + 2]
            _checked_length(pair, f"{name}: the cosine and sine of {joint}")
            cosine, sine = pair.T
            angles[:, start] = np.arctan2(sine, cosine)
        q = np.ascontiguousarray(angles[:, self._own_places])
        mismatch = np.abs(self.posture(q) - posture).max()
        if mismatch > 2 * UNIT_TOLERANCE:
            raise AffineDriftError(
                f"{name} is in Pinocchio's layout, but its mimic joints do not follow their "
                f"leaders. Give only: {listed(self._coordinates.positions)}."
            )
        return q


def _checked_length(vectors: Array, what: str) -> Array:
    """Return the lengths (N, 1) of vectors (N, k), and refuse one that is not nearly 1."""
    length = norm(vectors)
    error = np.abs(length - 1)
    worst = error.argmax()
    if error[worst] > UNIT_TOLERANCE:
        raise AffineDriftError(
            f"{what} must have length 1, but has {length[worst]:.6g} in state {worst}."
        )
    return length[:, None]
