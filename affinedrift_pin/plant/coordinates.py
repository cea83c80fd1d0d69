"""The plant's own coordinates.

`q` holds one number per revolute, continuous or prismatic joint and seven per floating joint
(position, then quaternion x y z w). `v` holds six per floating joint, in the child's axes. A joint
that follows another appears in neither.
"""

from collections.abc import Iterable

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, apply, cross, dot, norm
from ..core.errors import AffineDriftError, unknown_name
from .model_builder import BuiltModel

_FLOATING_POSITIONS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FLOATING_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")


class Coordinates:
    """Arrays are (N, nq) and (N, nv) unless said otherwise."""

    def __init__(self, built: BuiltModel) -> None:
        positions: list[str] = []
        names: list[str] = []
        self.floating: list[tuple[int, int]] = []  # where each floating joint starts in q and in v
        self.by_joint: dict[str, list[int]] = {}
        scalars = []
        for joint in built.joints:
            if joint.coupling:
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
            raise AffineDriftError(
                f"two joints give a coordinate named '{name}'. Rename one of them."
            )
        for name in set(positions) & {
            f"{other}_{suffix}" for other in names for suffix in ("vel", "acc", "torque")
        }:
            raise AffineDriftError(
                f"in a motion table, '{name}' would also be a column of another joint. Rename it."
            )
        for name, pieces in built.parts.items():
            if len(pieces) > 1:
                self.by_joint[name] = [self.by_joint[piece][0] for piece in pieces]
        self.positions = tuple(positions)
        self.names = tuple(names)
        self.nq = len(positions)
        self.nv = len(names)
        self.scalar_q = np.array([entry[0] for entry in scalars], dtype=int)
        self.scalar_v = np.array([entry[1] for entry in scalars], dtype=int)
        self.lower = np.full(self.nq, -np.inf)
        self.upper = np.full(self.nq, np.inf)
        self.is_length = np.zeros(self.nv, dtype=bool)
        for in_q, in_v, joint in scalars:
            self.lower[in_q] = joint.lower
            self.upper[in_q] = joint.upper
            self.is_length[in_v] = joint.kind == "prismatic"
        for _, in_v in self.floating:
            self.is_length[in_v : in_v + 3] = True
        #: One free joint, for Pinocchio to move floating joints with.
        self._free_body = pin.Model()
        self._free_body.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "free")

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
        low = -reach
        high = reach.copy()
        low[self.scalar_v] = np.maximum(self.lower[self.scalar_q], centre - reach[self.scalar_v])
        high[self.scalar_v] = np.minimum(self.upper[self.scalar_q], centre + reach[self.scalar_v])
        return self.moved(
            np.tile(self.neutral(), (count, 1)), generator.uniform(low, high, (count, self.nv))
        )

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
            poses, twists = (
                np.ascontiguousarray(x) for x in (q[:, in_q : in_q + 7], step[:, in_v : in_v + 6])
            )
            for row, (start, twist) in enumerate(zip(poses, twists, strict=True)):
                result[row, in_q : in_q + 7] = pin.integrate(self._free_body, start, twist)
        return result

    def position_rates(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """The first and second time derivatives of the entries of q."""
        if not self.floating:
            return v, a
        first = np.empty_like(q)
        second = np.empty_like(q)
        first[:, self.scalar_q] = v[:, self.scalar_v]
        second[:, self.scalar_q] = a[:, self.scalar_v]
        for in_q, in_v in self.floating:
            slide = slice(in_v, in_v + 3)
            turn = slice(in_v + 3, in_v + 6)
            place = slice(in_q, in_q + 3)
            attitude = slice(in_q + 3, in_q + 7)
            rotation = Rotation.from_quat(q[:, attitude]).as_matrix()
            rate = _quaternion_rate(q[:, attitude])
            first[:, place] = apply(rotation, v[:, slide])
            second[:, place] = apply(rotation, a[:, slide] + cross(v[:, turn], v[:, slide]))
            first[:, attitude] = apply(rate, v[:, turn])
            spin = dot(v[:, turn], v[:, turn])[:, None]
            second[:, attitude] = apply(rate, a[:, turn]) - spin / 4 * q[:, attitude]
        return first, second

    def from_position_rates(
        self, q: Array, first: Array, second: Array
    ) -> tuple[Array, Array, Array]:
        """q, v and a from interpolated entries of q and their derivatives; quaternions need not be
        unit.
        """
        if not self.floating:
            return q, first, second
        v, a = np.empty((2, len(q), self.nv))
        v[:, self.scalar_v] = first[:, self.scalar_q]
        a[:, self.scalar_v] = second[:, self.scalar_q]
        for in_q, in_v in self.floating:
            slide = slice(in_v, in_v + 3)
            turn = slice(in_v + 3, in_v + 6)
            place = slice(in_q, in_q + 3)
            attitude = slice(in_q + 3, in_q + 7)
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
            quaternion[1:] *= np.cumprod(np.where(dot(quaternion[1:], quaternion[:-1]) < 0, -1, 1))[
                :, None
            ]
        return q


def _quaternion_rate(quaternion: Array) -> Array:
    """(N, 4, 3): from angular velocity in body axes to the quaternion's derivative."""
    x, y, z, w = quaternion.T / 2
    return np.array([[w, -z, y], [z, w, -x], [-y, x, w], [-x, -y, -z]]).transpose(2, 0, 1)
