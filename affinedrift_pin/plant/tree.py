"""Rigid-body terms of the open tree, from Pinocchio, gathered for N states at a time."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pinocchio as pin

from .._arrays import Array, apply, skew
from .._errors import AffineDriftError, located, unknown_name
from .coordinates import Coordinates
from .description import Robot
from .model_builder import build_model
from .spec import PlantSpec

_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED
# Beyond this ratio of a joint's usual inertia to what it has left, fewer than five digits of M⁻¹ are right.
_MOST_INERTIA_RATIO = 1e11
# A prescribed joint is given this armature and, to move it, this much load per unit of acceleration. It
# then answers no other load, to all sixteen digits, and M⁻¹ holds the inverse of the free joints' block
# alone. Unlike a constraint row, that stays exact where the prescribed joints themselves near gimbal lock.
IMMOVABLE = 2.0**200


class SingularStateError(AffineDriftError):
    """The plant's equations have no answer at this state. A simulation ends there."""


@dataclass(slots=True, eq=False)
class FrameMotion:
    """A frame's origin in world axes. Six-vectors are linear, then angular.

    Its classical acceleration is `jacobian @ a + bias`.
    """

    rotation: Array  # (N, 3, 3)
    position: Array  # (N, 3)
    jacobian: Array  # (N, 6, nv)
    velocity: Array  # (N, 6)
    bias: Array  # (N, 6)

    def relative_to(self, other: "FrameMotion") -> "FrameMotion":
        """This frame's motion as an observer riding on `other` sees it, still in world axes."""
        offset = self.position - other.position
        lever, spin = skew(offset), skew(other.velocity[:, 3:])
        jacobian = self.jacobian - other.jacobian
        jacobian[:, :3] += lever @ other.jacobian[:, 3:]
        velocity = self.velocity - other.velocity
        carried = apply(spin, offset)
        velocity[:, :3] -= carried
        bias = self.bias - other.bias
        bias[:, :3] += apply(lever, other.bias[:, 3:]) - apply(spin, carried + 2 * velocity[:, :3])
        bias[:, 3:] -= apply(spin, velocity[:, 3:])
        return FrameMotion(other.rotation.mT @ self.rotation, offset, jacobian, velocity, bias)


@dataclass(slots=True, eq=False)
class Kinematics:
    q: Array
    v: Array
    frames: Mapping[str, FrameMotion]


def rotation_vectors(rotations: Array) -> Array:
    """(N, 3, 3) to (N, 3): axis times angle."""
    return _stacked(map(pin.log3, rotations), (3,))


def _stacked(results: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """(N, *shape) from Pinocchio's float64 results. Joining their bytes is the quickest way to copy small ones."""
    return np.frombuffer(bytearray().join(map(np.ndarray.tobytes, results))).reshape(-1, *shape)


class _Workspace(threading.local):
    def __init__(self, model: Any) -> None:
        self.model, self.data = model, model.createData()

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        # The data grows with the cube of the joint count and holds nothing worth sending.
        return _Workspace, (self.model,)


class Tree:
    """Owns the model and its workspace. Every result is copied out of that workspace."""

    def __init__(self, robot: Robot, spec: PlantSpec) -> None:
        self.robot = robot
        self.built = build_model(robot, spec)
        self.model = self.built.model
        self.coordinates = Coordinates(self.built)
        self._square = (self.model.nv, self.model.nv)
        armature = np.zeros(self.model.nv)
        for name, inertia in spec.armature.items():
            with located("'armature'"):
                armature[self.model_column(name)] = inertia
        self.model.armature = armature
        with located("'prescribed'"):
            #: Where the prescribed coordinates stand in v.
            self.prescribed = self._prescribed_indices(spec.prescribed)
        # Weightless too, so that the velocity terms are not a small difference of large numbers.
        self._driven_model = self.model.copy()
        self._driven_model.gravity = pin.Motion.Zero()
        self._driven_model.armature = armature + IMMOVABLE * self._own_columns(self.prescribed)
        #: A length (m) typical of the mechanism, which makes tolerances independent of its size.
        self.length = self._typical_length()
        #: (nv,): the size of a typical step in each coordinate.
        self.step = np.where(self.coordinates.is_length, self.length, 1.0)
        #: The same, with zero for the prescribed coordinates.
        self.free_step = self.step.copy()
        self.free_step[self.prescribed] = 0.0
        #: How many states to evaluate at a time: enough to spread NumPy's overhead, few enough for the cache.
        self.chunk = int(np.clip(200_000 // self.model.nv**2, 16, 2048))
        self._workspace = _Workspace(self.model)
        self._usual_inertia = self._checked_inertia()

    @property
    def data(self) -> Any:
        """This thread's workspace. Threads that shared one would overwrite each other's results."""
        return self._workspace.data

    def frame_id(self, name: str) -> int:
        """A link's frame. A joint's name stands for its child link."""
        if not isinstance(name, str) or name not in self.built.frame_ids:
            raise unknown_name("frame", name, self.built.frame_ids)
        return self.built.frame_ids[name]

    def carrier(self, frame: str) -> int:
        """The Pinocchio joint that a frame moves with; 0 for the world."""
        return int(self.model.frames[self.frame_id(frame)].parentJoint)

    def model_column(self, joint: str) -> int:
        """Where a joint with one coordinate, mimic or not, stands in the model's velocity."""
        names = [item.name for item in self.built.joints if item.kind != "floating"]
        if joint not in names:
            raise unknown_name("moving joint with one coordinate", joint, names)
        return int(self.model.joints[self.model.getJointId(joint)].idx_v)

    def _prescribed_indices(self, names: Sequence[str]) -> Array:
        indices = sorted(set(self.coordinates.indices(names)))
        for _, start in self.coordinates.floating:
            if 0 < sum(start <= index < start + 6 for index in indices) < 6:
                raise AffineDriftError("a floating joint is prescribed as a whole. Give the joint's name.")
        return np.array(indices, dtype=int)

    def _own_columns(self, indices: Array) -> Array:
        """(model nv,): one at these coordinates in the model's velocity, but not at their followers."""
        sizes = [joint.nv for joint in list(self.model.joints)[1:]]
        leads = np.repeat([joint.mimic is None for joint in self.built.joints], sizes)
        return np.asarray(leads * self.coordinates.expansion[:, indices].sum(axis=1))

    def _typical_length(self) -> float:
        model = self.model
        offsets = [frame.placement.translation for frame in model.frames if frame.parentJoint]
        offsets += [model.jointPlacements[j].translation for j in range(model.njoints) if model.parents[j]]
        offsets += [inertia.lever for inertia in list(model.inertias)[1:]]
        return float(np.linalg.norm(offsets, axis=1).max()) or 1.0

    def _checked_inertia(self) -> Array:
        """The usual diagonal of M. Refuses a model whose M is singular wherever it stands."""
        postures = self.coordinates.random(np.random.default_rng(0), 5, self.length)
        mass = np.nan_to_num(self.mass_matrices(postures, self._driven_model))
        usual: Array = np.diagonal(mass, axis1=1, axis2=2).max(axis=0)
        scaled = usual * self.step**2
        empty = np.flatnonzero(scaled <= 1e-20 * scaled[self.free_step > 0].max(initial=0.0))
        if empty.size:
            raise AffineDriftError(
                f"the joint '{self.coordinates.names[empty[0]]}' moves no mass: everything beyond it is massless, "
                "or has no inertia about its axis (x, if none is given). Give those links an <inertial>, or lock "
                "the joint or add armature in a plant file."
            )
        values, vectors = np.linalg.eigh(mass / np.sqrt(np.outer(usual, usual)))
        best = int(np.argmax(values[:, 0]))
        if values[best, 0] < 1 / _MOST_INERTIA_RATIO:
            weights = np.abs(vectors[best, :, 0])
            names = [f"'{self.coordinates.names[i]}'" for i in np.flatnonzero(weights > 0.3 * weights.max())]
            raise AffineDriftError(
                f"the mass matrix is not positive definite: some motion of {' and '.join(names)} moves no "
                "mass, or an inertia is impossible. Check the massless links and the inertias there, or lock "
                "one of the joints or add armature in a plant file."
            )
        return usual

    def _each(self, algorithm: Any, model: Any, shape: tuple[int, ...], *states: Iterable[Any]) -> Array:
        """(N, *shape): an algorithm's result for each state."""
        return _stacked(map(algorithm, repeat(model), repeat(self.data), *states), shape)

    def mass_matrices(self, q: Array, model: Any = None) -> Array:
        """(N, nv, nv), armature included."""
        mass = self._each(pin.crba, model or self.model, self._square, self.coordinates.to_model(q))
        return self.coordinates.reduced(self.coordinates.reduced(mass).mT)

    def inverse_mass_matrices(self, q: Array) -> Array:
        """(N, nv, nv), with prescribed joints IMMOVABLE. Refuses a singular M, as at gimbal lock."""
        if self.coordinates.has_mimics:
            # Pinocchio's inverse covers the followers too, which may be massless on their own.
            try:
                inverse: Array = np.linalg.inv(self.mass_matrices(q, self._driven_model))
            except np.linalg.LinAlgError:
                raise SingularStateError("the mass matrix is singular at this posture. Add armature.") from None
        else:
            inverse = self._each(pin.computeMinverse, self._driven_model, self._square, self.coordinates.to_model(q))
        ratio = inverse.diagonal(0, 1, 2) * self._usual_inertia
        if not (ratio.min() > 0 and ratio.max() < _MOST_INERTIA_RATIO):
            state, column = np.argwhere(~((ratio > 0) & (ratio < _MOST_INERTIA_RATIO)))[0]
            raise SingularStateError(
                f"the mass matrix is singular at q = {np.round(q[state], 6).tolist()}: the joint "
                f"'{self.coordinates.names[column]}' moves no mass there (gimbal lock). Add a small armature."
            )
        return inverse

    def gravity_and_velocity_loads(self, q: Array, v: Array) -> Array:
        """(N, 2, nv): the weight, and -C(q, v) v."""
        postures, speeds = list(self.coordinates.to_model(q)), self.coordinates.to_model_velocity(v)
        shape = (1, speeds.shape[1])
        weight = self._each(pin.computeGeneralizedGravity, self.model, shape, postures)
        whirl = self._each(pin.nonLinearEffects, self._driven_model, shape, postures, speeds)
        return self.coordinates.reduced(-np.concatenate([weight, whirl], axis=1))

    def coriolis_matrices(self, q: Array, v: Array) -> Array:
        """(N, nv, nv): C in the Christoffel form."""
        states = self.coordinates.to_model(q), self.coordinates.to_model_velocity(v)
        matrices = self._each(pin.computeCoriolisMatrix, self.model, self._square, *states)
        return self.coordinates.reduced(self.coordinates.reduced(matrices).mT).mT

    def inverse_dynamics_slopes(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """The analytic derivatives of M a + h with respect to q and v, each (N, nv, nv)."""
        coordinates = self.coordinates
        states = zip(coordinates.to_model(q), *map(coordinates.to_model_velocity, (v, a)), strict=True)
        slopes = np.array([np.array(pin.computeRNEADerivatives(self.model, self.data, *x)[:2]) for x in states])
        slopes = coordinates.reduced(coordinates.reduced(slopes).mT).mT
        return slopes[:, 0], slopes[:, 1]

    def kinematics(self, q: Array, v: Array, names: Sequence[str]) -> Kinematics:
        if not names:
            return Kinematics(q, v, {})
        model, data = self.model, self.data
        ids, still = [self.frame_id(name) for name in names], np.zeros(model.nv)
        poses, columns, accelerations = [], [], []
        for row, speed in zip(self.coordinates.to_model(q), self.coordinates.to_model_velocity(v), strict=True):
            pin.forwardKinematics(model, data, row, speed, still)
            pin.computeJointJacobians(model, data)
            for frame in ids:
                poses.append(pin.updateFramePlacement(model, data, frame).homogeneous)
                columns.append(pin.getFrameJacobian(model, data, frame, _WORLD_AXES))
                accelerations.append(pin.getFrameClassicalAcceleration(model, data, frame, _WORLD_AXES).vector)
        placements, biases = _stacked(poses, (len(ids), 4, 4)), _stacked(accelerations, (len(ids), 6))
        jacobians = self.coordinates.reduced(_stacked(columns, (len(ids), 6, model.nv)))
        velocities = apply(jacobians, v[:, None])
        frames = {
            name: FrameMotion(
                placements[:, k, :3, :3], placements[:, k, :3, 3], jacobians[:, k], velocities[:, k], biases[:, k]
            )
            for k, name in enumerate(names)
        }
        return Kinematics(q, v, frames)

    def frame_motion(self, q: Array, v: Array, name: str) -> FrameMotion:
        return self.kinematics(q, v, [name]).frames[name]

    def placements(self, q: Array, names: Sequence[str]) -> Array:
        """(N, len(names), 4, 4): each frame's pose in the world."""
        ids = [self.frame_id(name) for name in names]
        poses = np.empty((len(q), len(ids), 4, 4))
        for index, row in enumerate(self.coordinates.to_model(q)):
            pin.forwardKinematics(self.model, self.data, row)
            for slot, frame in enumerate(ids):
                poses[index, slot] = pin.updateFramePlacement(self.model, self.data, frame).homogeneous
        return poses

    def centre_of_mass(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Jacobian (N, 3, nv) and bias acceleration (N, 3) of the moving bodies' centre of mass."""
        mass = pin.computeTotalMass(self.model)
        if not mass:
            raise AffineDriftError("The moving bodies have no mass, so they have no centre of mass.")
        postures, speeds = list(self.coordinates.to_model(q)), self.coordinates.to_model_velocity(v)
        nv, with_subtrees = self.model.nv, repeat(False)
        jacobian = self._each(pin.jacobianCenterOfMass, self.model, (3, nv), postures, with_subtrees)
        rate = self._each(pin.computeCentroidalMapTimeVariation, self.model, (6, nv), postures, speeds)
        return self.coordinates.reduced(jacobian), apply(rate[:, :3], speeds) / mass
