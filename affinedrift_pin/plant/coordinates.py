"""The plant's own coordinates, and how they map to Pinocchio's.

`q` holds one number per revolute, continuous or prismatic joint and seven per floating joint
(position, then quaternion x y z w). `v` holds six per floating joint, in the child's axes. Mimic
joints appear in neither.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from .._arrays import Array, apply, cross, dot, norm, numbers
from .._errors import AffineDriftError, listed, unknown_name
from .model_builder import BuiltModel

_FLOATING_POSITIONS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FLOATING_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")
_UNIT_TOLERANCE = 1e-3  # lets through quaternions that were saved with four decimals


class Coordinates:
    """Arrays are (N, nq) and (N, nv) unless said otherwise."""

    def __init__(self, built: BuiltModel) -> None:
        positions: list[str] = []
        names: list[str] = []
        self.floating: list[tuple[int, int]] = []  # where each floating joint starts in q and in v
        self.by_joint: dict[str, list[int]] = {}
        scalars = []
        for joint in built.joints:
            if joint.mimic:
                continue
            if joint.kind == "floating":
                self.floating.append((len(positions), len(names)))
                self.by_joint[joint.name] = list(range(len(names), len(names) + 6))
                positions += [f"{joint.name}_{suffix}" for suffix in _FLOATING_POSITIONS]
                names += [f"{joint.name}_{suffix}" for suffix in _FLOATING_VELOCITIES]
            else:
                scalars.append((len(positions), len(names), joint))
                self.by_joint[joint.name] = [len(names)]
                positions.append(joint.name)
                names.append(joint.name)
        for name in {n for group in (names, positions) for n in group if group.count(n) > 1}:
            raise AffineDriftError(f"two joints give a coordinate named '{name}'. Rename one of them.")
        for name in set(positions) & {f"{other}_{suffix}" for other in names for suffix in ("vel", "acc", "torque")}:
            raise AffineDriftError(f"in a motion table, '{name}' would also be a column of another joint. Rename it.")
        for name, pieces in built.parts.items():
            if len(pieces) > 1:
                self.by_joint[name] = [self.by_joint[piece][0] for piece in pieces]
        self.positions, self.names = tuple(positions), tuple(names)
        self.nq, self.nv = len(positions), len(names)
        self.scalar_q = np.array([entry[0] for entry in scalars], dtype=int)
        self.scalar_v = np.array([entry[1] for entry in scalars], dtype=int)
        self.lower, self.upper = np.full(self.nq, -np.inf), np.full(self.nq, np.inf)
        self.is_length = np.zeros(self.nv, dtype=bool)
        for in_q, in_v, joint in scalars:
            self.lower[in_q], self.upper[in_q] = joint.lower, joint.upper
            self.is_length[in_v] = joint.kind == "prismatic"
        for _, in_v in self.floating:
            self.is_length[in_v : in_v + 3] = True
        self._map_to_model(built)

    def _map_to_model(self, built: BuiltModel) -> None:
        """Each entry of the model's q is scale × one of ours + offset, or the cosine or sine of that."""
        model = built.model
        self._source = np.zeros(model.nq, dtype=int)
        self._scale, self._offset = np.ones(model.nq), np.zeros(model.nq)
        self._own = np.zeros(self.nq, dtype=int)  # where each of our entries stands in the model's q
        expansion = np.zeros((model.nv, self.nv))
        cosines = []
        for joint, in_model in zip(built.joints, list(model.joints)[1:], strict=True):
            columns = self.by_joint[joint.mimic.leader if joint.mimic else joint.name]
            own = self.position_indices(columns)
            span = slice(in_model.idx_q, in_model.idx_q + in_model.nq)
            self._source[span] = own
            if joint.mimic:
                self._scale[span], self._offset[span] = joint.mimic.multiplier, joint.mimic.offset
            else:
                self._own[own] = in_model.idx_q + np.arange(len(own))
            expansion[in_model.idx_v + np.arange(in_model.nv), columns] = self._scale[in_model.idx_q]
            if joint.kind == "continuous":
                cosines.append(in_model.idx_q)
        self._cosines = np.array(cosines, dtype=int)
        #: (model nv, nv): the model's velocity is expansion @ v.
        self.expansion = expansion
        self.has_mimics = model.nv != self.nv

    def indices(self, names: Iterable[str]) -> list[int]:
        """Where the named joints or coordinates stand in v."""
        found: list[int] = []
        for name in names:
            if name not in self.by_joint and name not in self.names:
                raise unknown_name("independent moving joint", name, self.by_joint)
            found += self.by_joint.get(name) or [self.names.index(name)]
        return found

    def position_indices(self, indices: Iterable[int]) -> list[int]:
        """The entries of q that go with these entries of v; a floating joint comes whole."""
        wanted = set(indices)
        found = [int(q) for q, v in zip(self.scalar_q, self.scalar_v, strict=True) if v in wanted]
        return sorted(found + [q + k for q, v in self.floating if v in wanted for k in range(7)])

    def neutral(self) -> Array:
        """(nq,): every joint at zero."""
        q = np.zeros(self.nq)
        q[[start + 6 for start, _ in self.floating]] = 1.0
        return q

    def random(self, generator: np.random.Generator, count: int, length: float) -> Array:
        """Postures within the joint ranges, or within ±π and ±`length` where there is none."""
        reach = np.where(self.is_length, length, np.pi)
        centre = np.clip(0.0, self.lower, self.upper)[self.scalar_q]
        low, high = -reach, reach.copy()
        low[self.scalar_v] = np.maximum(self.lower[self.scalar_q], centre - reach[self.scalar_v])
        high[self.scalar_v] = np.minimum(self.upper[self.scalar_q], centre + reach[self.scalar_v])
        return self.moved(np.tile(self.neutral(), (count, 1)), generator.uniform(low, high, (count, self.nv)))

    def checked(self, value: ArrayLike, name: str = "q") -> tuple[Array, bool]:
        """A user's q, in either layout, as (N, nq); and whether it was a single state."""
        q = numbers(value, name)
        single = q.ndim < 2
        given = q.shape
        q = np.atleast_2d(q)
        if q.ndim > 2 or not q.size or q.shape[1] not in (self.nq, len(self._source)):
            raise AffineDriftError(
                f"{name} has shape {given}; expected ({self.nq},) or (N, {self.nq}), "
                f"in the order: {listed(self.positions)}."
            )
        if q.shape[1] != self.nq:
            q = self._from_model(q, name)
        for start, _ in self.floating:
            quaternion = q[:, start + 3 : start + 7]
            quaternion /= _checked_length(quaternion, f"{name}: the quaternion at {self.positions[start + 3]}")
        return q, single

    def _from_model(self, model_q: Array, name: str) -> Array:
        angles = model_q.copy()
        for start in self._cosines:
            joint = self.positions[self._source[start]]
            _checked_length(model_q[:, start : start + 2], f"{name}: the cosine and sine of {joint}")
            angles[:, start] = np.arctan2(model_q[:, start + 1], model_q[:, start])
        q = np.ascontiguousarray(angles[:, self._own])
        if np.abs(self.to_model(q) - model_q).max() > 2 * _UNIT_TOLERANCE:
            raise AffineDriftError(
                f"{name} is in Pinocchio's layout, but its mimic joints do not follow their leaders. "
                f"Give only: {listed(self.positions)}."
            )
        return q

    def to_model(self, q: Array) -> Array:
        if len(self._source) == self.nq:
            return np.ascontiguousarray(q)
        model_q: Array = np.ascontiguousarray(q[:, self._source] * self._scale + self._offset)
        angles = model_q[:, self._cosines]
        model_q[:, self._cosines], model_q[:, self._cosines + 1] = np.cos(angles), np.sin(angles)
        return model_q

    def to_model_velocity(self, v: Array) -> Array:
        return np.ascontiguousarray(v @ self.expansion.T if self.has_mimics else v)

    def reduced(self, covectors: Array) -> Array:
        """Loads or Jacobian rows, (..., model nv), on our coordinates: (..., nv)."""
        return covectors @ self.expansion if self.has_mimics else covectors

    def normalised(self, q: Array) -> Array:
        """Unit quaternions, in place."""
        for start, _ in self.floating:
            q[:, start + 3 : start + 7] /= norm(q[:, start + 3 : start + 7])[:, None]
        return q

    def moved(self, q: Array, step: Array) -> Array:
        """The posture reached by holding the velocity `step` for one second."""
        if not self.floating:
            return np.asarray(q + step)
        result = q.copy()
        result[:, self.scalar_q] += step[:, self.scalar_v]
        for in_q, in_v in self.floating:
            start = Rotation.from_quat(q[:, in_q + 3 : in_q + 7])
            slide, turn = step[:, in_v : in_v + 3], step[:, in_v + 3 : in_v + 6]
            angle = np.maximum(norm(turn), 1e-4)[:, None]
            swept = cross(turn, slide)
            screw = 0.5 * np.sinc(angle / (2 * np.pi)) ** 2 * swept
            screw += (angle - np.sin(angle)) / angle**3 * cross(turn, swept)
            result[:, in_q : in_q + 3] += start.apply(slide + screw)
            result[:, in_q + 3 : in_q + 7] = (start * Rotation.from_rotvec(turn)).as_quat()
        return result

    def position_rates(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """The first and second time derivatives of the entries of q."""
        if not self.floating:
            return v, a
        first, second = np.empty_like(q), np.empty_like(q)
        first[:, self.scalar_q], second[:, self.scalar_q] = v[:, self.scalar_v], a[:, self.scalar_v]
        for in_q, in_v in self.floating:
            slide, turn = slice(in_v, in_v + 3), slice(in_v + 3, in_v + 6)
            place, attitude = slice(in_q, in_q + 3), slice(in_q + 3, in_q + 7)
            rotation, rate = Rotation.from_quat(q[:, attitude]).as_matrix(), _quaternion_rate(q[:, attitude])
            first[:, place] = apply(rotation, v[:, slide])
            second[:, place] = apply(rotation, a[:, slide] + cross(v[:, turn], v[:, slide]))
            first[:, attitude] = apply(rate, v[:, turn])
            spin = dot(v[:, turn], v[:, turn])[:, None]
            second[:, attitude] = apply(rate, a[:, turn]) - spin / 4 * q[:, attitude]
        return first, second

    def from_position_rates(self, q: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
        """q, v and a from interpolated entries of q and their derivatives; quaternions need not be unit."""
        if not self.floating:
            return q, first, second
        v, a = np.empty((2, len(q), self.nv))
        v[:, self.scalar_v], a[:, self.scalar_v] = first[:, self.scalar_q], second[:, self.scalar_q]
        for in_q, in_v in self.floating:
            slide, turn = slice(in_v, in_v + 3), slice(in_v + 3, in_v + 6)
            place, attitude = slice(in_q, in_q + 3), slice(in_q + 3, in_q + 7)
            to_body = Rotation.from_quat(q[:, attitude]).as_matrix().mT
            square = dot(q[:, attitude], q[:, attitude])[:, None]
            inverse = 4 * _quaternion_rate(q[:, attitude]).mT / square[:, :, None]
            growth = 2 * dot(q[:, attitude], first[:, attitude])[:, None] / square
            v[:, turn] = apply(inverse, first[:, attitude])
            a[:, turn] = apply(inverse, second[:, attitude]) - growth * v[:, turn]
            v[:, slide] = apply(to_body, first[:, place])
            a[:, slide] = apply(to_body, second[:, place]) - cross(v[:, turn], v[:, slide])
        return self.normalised(q.copy()), v, a

    def continuous(self, q: Array) -> Array:
        """A copy of a sequence of postures in which no quaternion flips its sign between samples."""
        q = q.copy()
        for start, _ in self.floating:
            quaternion = q[:, start + 3 : start + 7]
            quaternion[1:] *= np.cumprod(np.where(dot(quaternion[1:], quaternion[:-1]) < 0, -1, 1))[:, None]
        return q


def _quaternion_rate(quaternion: Array) -> Array:
    """(N, 4, 3): from angular velocity in body axes to the quaternion's derivative."""
    x, y, z, w = quaternion.T / 2
    return np.array([[w, -z, y], [z, w, -x], [-y, x, w], [-x, -y, -z]]).transpose(2, 0, 1)


def _checked_length(vectors: Array, what: str) -> Array:
    length = norm(vectors)
    worst = int(np.argmax(np.abs(length - 1)))
    if abs(length[worst] - 1) > _UNIT_TOLERANCE:
        raise AffineDriftError(f"{what} must have length 1, but has {length[worst]:.6g} in state {worst}.")
    return length[:, None]
