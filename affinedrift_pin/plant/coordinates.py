"""The plant's own coordinates.

`q` holds one number per revolute, continuous or prismatic joint and seven per floating joint
(position, then quaternion x y z w). `v` holds six per floating joint, in the child's axes. A joint
that follows another appears in neither.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, apply, cross, dot, norm, skew
from ..core.errors import AffineDriftError, unknown_name
from .model_builder import BuiltModel

_FLOATING_POSITIONS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FLOATING_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")


class FloatingJoint(NamedTuple):
    """Where a floating joint starts in q and in v, and the slices that hold its parts."""

    in_q: int
    in_v: int

    @property
    def pose(self) -> slice:
        return slice(self.in_q, self.in_q + 7)

    @property
    def position(self) -> slice:
        return slice(self.in_q, self.in_q + 3)

    @property
    def quaternion(self) -> slice:
        return slice(self.in_q + 3, self.in_q + 7)

    @property
    def twist(self) -> slice:
        return slice(self.in_v, self.in_v + 6)

    @property
    def linear(self) -> slice:
        return slice(self.in_v, self.in_v + 3)

    @property
    def angular(self) -> slice:
        return slice(self.in_v + 3, self.in_v + 6)


class Coordinates:
    """The names and layout of q and v, and arithmetic on postures.

    Arrays are (N, nq) and (N, nv) unless said otherwise.
    """

    def __init__(self, built: BuiltModel) -> None:
        positions: list[str] = []
        names: list[str] = []
        scalar_joints = []
        self.floating: list[FloatingJoint] = []
        #: Where each joint's coordinates stand in v.
        self.by_joint: dict[str, list[int]] = {}
        for joint in built.in_order:
            if joint.coupling:
                continue
            start = len(names)
            if joint.kind == "floating":
                self.floating.append(FloatingJoint(len(positions), start))
                positions += [f"{joint.name}_{suffix}" for suffix in _FLOATING_POSITIONS]
                names += [f"{joint.name}_{suffix}" for suffix in _FLOATING_VELOCITIES]
            else:
                scalar_joints.append(joint)
                positions.append(joint.name)
                names.append(joint.name)
            self.by_joint[joint.name] = list(range(start, len(names)))
        _check_names(positions, names)
        for name, pieces in built.parts.items():
            if len(pieces) > 1:
                self.by_joint[name] = [self.by_joint[piece][0] for piece in pieces]
        self.positions = tuple(positions)
        self.names = tuple(names)
        self.nq = len(positions)
        self.nv = len(names)

        #: Where the joints with one coordinate stand in q and in v.
        self.scalar_q = np.array([positions.index(joint.name) for joint in scalar_joints], int)
        self.scalar_v = np.array([names.index(joint.name) for joint in scalar_joints], int)
        #: (nq,): the joint ranges.
        self.lower = np.full(self.nq, -np.inf)
        self.upper = np.full(self.nq, np.inf)
        self.lower[self.scalar_q] = [joint.lower for joint in scalar_joints]
        self.upper[self.scalar_q] = [joint.upper for joint in scalar_joints]
        #: (nv,): whether a coordinate is in metres rather than radians.
        self.is_length = np.zeros(self.nv, dtype=bool)
        self.is_length[self.scalar_v] = [joint.kind == "prismatic" for joint in scalar_joints]
        for floating in self.floating:
            self.is_length[floating.linear] = True
        #: One free joint, for Pinocchio to move floating joints with.
        self._free_body = pin.Model()
        self._free_body.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "free")

    def indices(self, names: Iterable[str]) -> list[int]:
        """Return where the named joints or coordinates stand in v."""
        found: list[int] = []
        for name in names:
            if name in self.by_joint:
                found += self.by_joint[name]
            elif name in self.names:
                found.append(self.names.index(name))
            else:
                raise unknown_name("independent moving joint", name, self.by_joint)
        return found

    def position_indices(self, indices: Iterable[int]) -> list[int]:
        """Return the entries of q that go with these of v. A floating joint comes whole."""
        wanted = set(indices)
        scalars = zip(self.scalar_q, self.scalar_v, strict=True)
        found = [int(in_q) for in_q, in_v in scalars if in_v in wanted]
        for in_q, in_v in self.floating:
            if in_v in wanted:
                found += range(in_q, in_q + 7)
        return sorted(found)

    def neutral(self) -> Array:
        """Return the posture (nq,) with every joint at zero."""
        q = np.zeros(self.nq)
        for joint in self.floating:
            q[joint.quaternion] = (0, 0, 0, 1)
        return q

    def random(self, generator: np.random.Generator, count: int, length: float) -> Array:
        """Draw postures within the joint ranges, or within ±π and ±`length` where there is none."""
        reach = np.where(self.is_length, length, np.pi)
        lower = self.lower[self.scalar_q]
        upper = self.upper[self.scalar_q]
        centre = np.clip(0.0, lower, upper)
        low = -reach
        high = reach.copy()
        low[self.scalar_v] = np.maximum(lower, centre - reach[self.scalar_v])
        high[self.scalar_v] = np.minimum(upper, centre + reach[self.scalar_v])
        start = np.tile(self.neutral(), (count, 1))
        step = generator.uniform(low, high, (count, self.nv))
        return self.moved(start, step)

    def normalised(self, q: Array) -> Array:
        """Scale the quaternions of q to length 1 in place, and return q."""
        for joint in self.floating:
            quaternion = q[:, joint.quaternion]
            quaternion /= norm(quaternion)[:, None]
        return q

    def moved(self, q: Array, step: Array) -> Array:
        """Return the posture reached by holding the velocity `step` for one second."""
        if not self.floating:
            return np.asarray(q + step)
        result = q.copy()
        result[:, self.scalar_q] += step[:, self.scalar_v]
        for joint in self.floating:
            pose = joint.pose
            starts = np.ascontiguousarray(q[:, pose])
            twists = np.ascontiguousarray(step[:, joint.twist])
            for row, (start, twist) in enumerate(zip(starts, twists, strict=True)):
                result[row, pose] = pin.integrate(self._free_body, start, twist)
        return result

    def position_rates(self, q: Array, v: Array) -> Array:
        """Return the time derivative (N, nq) of the entries of q."""
        if not self.floating:
            return v
        rates = np.empty_like(q)
        rates[:, self.scalar_q] = v[:, self.scalar_v]
        for joint in self.floating:
            quaternion = q[:, joint.quaternion]
            rates[:, joint.position] = _turned(quaternion, v[:, joint.linear])
            rates[:, joint.quaternion] = apply(_quaternion_rate(quaternion), v[:, joint.angular])
        return rates

    def position_accelerations(self, q: Array, v: Array, a: Array) -> Array:
        """Return the second time derivative (N, nq) of the entries of q."""
        turned = a.copy()
        for joint in self.floating:
            turned[:, joint.linear] += cross(v[:, joint.angular], v[:, joint.linear])
        second = self.position_rates(q, turned)
        for joint in self.floating:
            spin = v[:, joint.angular]
            second[:, joint.quaternion] -= dot(spin, spin)[:, None] / 4 * q[:, joint.quaternion]
        return second

    def from_position_rates(
        self, q: Array, first: Array, second: Array
    ) -> tuple[Array, Array, Array]:
        """Return q, v and a from the entries of q and their first and second time derivatives.

        The quaternions need not have length 1, and interpolated ones do not.
        """
        if not self.floating:
            return q, first, second
        v, a = np.empty((2, len(q), self.nv))
        v[:, self.scalar_v] = first[:, self.scalar_q]
        a[:, self.scalar_v] = second[:, self.scalar_q]
        for joint in self.floating:
            quaternion = q[:, joint.quaternion]
            quaternion_rate = first[:, joint.quaternion]
            squared_length = dot(quaternion, quaternion)[:, None]
            to_spin = 4 * _quaternion_rate(quaternion).mT / squared_length[:, :, None]
            growth = 2 * dot(quaternion, quaternion_rate)[:, None] / squared_length
            spin = apply(to_spin, quaternion_rate)
            v[:, joint.angular] = spin
            a[:, joint.angular] = apply(to_spin, second[:, joint.quaternion]) - growth * spin

            to_body = Rotation.from_quat(quaternion).as_matrix().mT
            velocity = apply(to_body, first[:, joint.position])
            acceleration = apply(to_body, second[:, joint.position])
            v[:, joint.linear] = velocity
            a[:, joint.linear] = acceleration - cross(spin, velocity)
        return self.normalised(q.copy()), v, a

    def continuous(self, q: Array) -> Array:
        """Return a copy of a sequence of postures in which no quaternion flips its sign."""
        q = q.copy()
        for joint in self.floating:
            quaternion = q[:, joint.quaternion]
            has_flipped = dot(quaternion[1:], quaternion[:-1]) < 0
            signs = np.cumprod(np.where(has_flipped, -1, 1))
            quaternion[1:] *= signs[:, None]
        return q


def _check_names(positions: Sequence[str], names: Sequence[str]) -> None:
    """Refuse names that would give two coordinates, or two columns of a table, one heading."""
    for name in (*names, *positions):
        if names.count(name) > 1 or positions.count(name) > 1:
            raise AffineDriftError(
                f"two joints give a coordinate named '{name}'. Rename one of them."
            )
    headings = {f"{name}_{suffix}" for name in names for suffix in ("vel", "acc", "torque")}
    for name in positions:
        if name in headings:
            raise AffineDriftError(
                f"in a motion table, '{name}' would also be a column of another joint. Rename it."
            )


def _turned(quaternion: Array, vectors: Array) -> Array:
    """Turn vectors (N, 3) by unit quaternions (N, 4), without SciPy's cost for each call."""
    across = skew(quaternion[:, :3])
    return np.asarray(
        vectors + 2 * apply(across, apply(across, vectors) + quaternion[:, 3:] * vectors)
    )


def _quaternion_rate(quaternion: Array) -> Array:
    """Return the map (N, 4, 3) from angular velocity in body axes to the quaternion's rate."""
    x, y, z, w = quaternion.T / 2
    rows = [
        [w, -z, y],
        [z, w, -x],
        [-y, x, w],
        [-x, -y, -z],
    ]
    return np.array(rows).transpose(2, 0, 1)
