"""Rigid-body terms of the open tree, from Pinocchio, gathered for N states at a time."""

import copy
import threading
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, apply, norm, skew
from ..core.errors import AffineDriftError, SingularStateError, located, unknown_name
from ..description.robot import Link, Robot
from ..description.spec import PlantSpec
from .coordinate_map import CoordinateMap
from .coordinates import Coordinates
from .frames import FrameMotion, Kinematics, stacked
from .model_builder import build_model, with_inertias

_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED
# Beyond this ratio of a joint's usual inertia to what it has left, fewer than five digits of M⁻¹
# are right.
MOST_INERTIA_RATIO = 1e11
# A prescribed joint is given this armature and, to move it, this much load per unit of
# acceleration. It then answers no other load, to all sixteen digits, and M⁻¹ holds the inverse of
# the free joints' block alone. Unlike a constraint row, that stays exact where the prescribed
# joints themselves near gimbal lock.
IMMOVABLE = 2.0**200


class _Workspace(threading.local):
    def __init__(self, model: Any) -> None:
        self.model = model
        self.data = model.createData()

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
        self.map = CoordinateMap(self.built, self.coordinates)
        self._square = (self.model.nv, self.model.nv)
        armature = np.zeros(self.model.nv)
        for name, inertia in spec.armature.items():
            with located("'armature'"):
                armature[self.model_column(name)] = inertia
        self.model.armature = armature
        with located("'prescribed'"):
            #: Where the prescribed coordinates stand in v.
            self.prescribed = self._prescribed_indices(spec.prescribed)
        self.driven_model = self._as_driven(self.model)
        #: A length (m) typical of the mechanism, which makes tolerances independent of its size.
        self.length = self._typical_length()
        #: (nv,): the size of a typical step in each coordinate.
        self.step = np.where(self.coordinates.is_length, self.length, 1.0)
        #: The same, with zero for the prescribed coordinates.
        self.free_step = self.step.copy()
        self.free_step[self.prescribed] = 0.0
        #: How many states to evaluate at a time: enough to spread NumPy's overhead, few enough for
        #: the cache.
        self.chunk = int(np.clip(200_000 // self.model.nv**2, 16, 2048))
        self._workspace = _Workspace(self.model)
        self._known_mountings: dict[tuple[str, ...], tuple[list[int], Array, Array, Array]] = {}
        #: (nv,): the usual diagonal of M.
        self.usual_inertia = self._checked_inertia()
        #: 1/kg: about the least acceleration that a newton gives a point which is free to move.
        self.least_mobility = self.length**2 / float(
            (self.usual_inertia * self.free_step**2).max() or 1.0
        )

    def _as_driven(self, model: Any) -> Any:
        """With immovable prescribed joints.

        Weightless too, so that velocity terms are no small difference.
        """
        driven = model.copy()
        armature = model.armature.copy()
        armature[self.map.own_columns[self.prescribed]] += IMMOVABLE
        driven.gravity = pin.Motion.Zero()
        driven.armature = armature
        return driven

    def with_inertias(self, links: Iterable[Link]) -> "Tree":
        """The same tree, in which these links have other masses, centres and inertias."""
        other = copy.copy(self)
        other.robot = self.robot.updated(links)
        other.built = with_inertias(self.built, other.robot.links.values())
        other.model = other.built.model
        other.driven_model = self._as_driven(other.model)
        return other

    @property
    def data(self) -> Any:
        """This thread's workspace. Threads that shared one would overwrite each other's results."""
        return self._workspace.data

    @property
    def position_steps(self) -> Array:
        """(nq,): what stands for a radian in each entry of q, as `step` does for v."""
        steps = np.full(self.coordinates.nq, self.length)
        steps[self.coordinates.scalar_q] = self.step[self.coordinates.scalar_v]
        for start, _ in self.coordinates.floating:
            steps[start + 3 : start + 7] = 0.5  # a quaternion moves by half the angle
        return steps

    @property
    def moving_mass(self) -> float:
        """kg."""
        return float(pin.computeTotalMass(self.model))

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
                raise AffineDriftError(
                    "a floating joint is prescribed as a whole. Give the joint's name."
                )
        return np.array(indices, dtype=int)

    def _typical_length(self) -> float:
        """From the joints and the bodies alone.

        It weighs forces against moments, so a massless frame has no say.
        """
        model = self.model
        bodies = [inertia for inertia in list(self.model.inertias)[1:] if inertia.mass]
        lengths = [
            norm(model.jointPlacements[j].translation)
            for j in range(model.njoints)
            if model.parents[j]
        ]
        lengths += [norm(body.lever) for body in bodies]
        lengths += [np.sqrt(np.abs(body.inertia).max() / body.mass) for body in bodies]
        return float(max(lengths, default=0.0)) or 1.0

    def _checked_inertia(self) -> Array:
        """The usual diagonal of M. Refuses a model whose M is singular wherever it stands."""
        postures = self.coordinates.random(np.random.default_rng(0), 5, self.length)
        mass = np.nan_to_num(self.mass_matrices(postures, self.driven_model))
        usual: Array = np.diagonal(mass, axis1=1, axis2=2).max(axis=0)
        scaled = usual * self.step**2
        empty = np.flatnonzero(scaled <= 1e-20 * scaled[self.free_step > 0].max(initial=0.0))
        if empty.size:
            raise AffineDriftError(
                f"the joint '{self.coordinates.names[empty[0]]}' moves no mass: everything beyond "
                "it is massless, or has no inertia about its axis (x, if none is given). Give "
                "those links an <inertial>, or lock the joint or add armature in a plant file."
            )
        values, vectors = np.linalg.eigh(mass / np.sqrt(np.outer(usual, usual)))
        best = int(np.argmax(values[:, 0]))
        if values[best, 0] < 1 / MOST_INERTIA_RATIO:
            weights = np.abs(vectors[best, :, 0])
            names = [
                f"'{self.coordinates.names[i]}'"
                for i in np.flatnonzero(weights > 0.3 * weights.max())
            ]
            raise AffineDriftError(
                f"the mass matrix is not positive definite: some motion of {' and '.join(names)} "
                "moves no mass, or an inertia is impossible. Check the massless links and the "
                "inertias there, or lock one of the joints or add armature in a plant file."
            )
        return usual

    def _each(
        self, algorithm: Any, model: Any, shape: tuple[int, ...], *states: Iterable[Any]
    ) -> Array:
        """(N, *shape): an algorithm's result for each state."""
        return stacked(map(algorithm, repeat(model), repeat(self.data), *states), shape)

    def mass_matrices(self, q: Array, model: Any = None) -> Array:
        """(N, nv, nv), armature included."""
        return self.map.at(q).matrix(
            self._each(pin.crba, model or self.model, self._square, self.map.posture(q))
        )

    def inverse_mass_matrices(self, q: Array) -> Array:
        """(N, nv, nv), with prescribed joints IMMOVABLE. Refuses a singular M, as at gimbal lock."""
        if self.map.followers:
            # Pinocchio's inverse covers the followers too, which may be massless on their own.
            try:
                inverse: Array = np.linalg.inv(self.mass_matrices(q, self.driven_model))
            except np.linalg.LinAlgError:
                raise SingularStateError(
                    "the mass matrix is singular at this posture. Add armature."
                ) from None
        else:
            inverse = self._each(
                pin.computeMinverse, self.driven_model, self._square, self.map.posture(q)
            )
        ratio = inverse.diagonal(0, 1, 2) * self.usual_inertia
        if not (ratio.min() > 0 and ratio.max() < MOST_INERTIA_RATIO):
            state, column = np.argwhere(~((ratio > 0) & (ratio < MOST_INERTIA_RATIO)))[0]
            raise SingularStateError(
                f"the mass matrix is singular at q = {np.round(q[state], 6).tolist()}: the joint "
                f"'{self.coordinates.names[column]}' moves no mass there (gimbal lock). Add a "
                "small armature."
            )
        return inverse

    def gravity_and_velocity_loads(self, q: Array, v: Array) -> Array:
        """(N, 2, nv): the weight, and -C(q, v) v."""
        mapped = self.map.at(q)
        shape = (1, self.model.nv)
        postures = list(self.map.posture(q))
        speeds = mapped.velocity(v)
        weight = self._each(pin.computeGeneralizedGravity, self.model, shape, postures)
        if self.map.is_linear:
            velocity_load = self._each(
                pin.nonLinearEffects, self.driven_model, shape, postures, speeds
            )
        else:
            velocity_load = self._each(
                pin.rnea, self.driven_model, shape, postures, speeds, self.map.bias(q, v)
            )
        return mapped.reduced(-np.concatenate([weight, velocity_load], axis=1))

    def coriolis_matrices(self, q: Array, v: Array) -> Array:
        """(N, nv, nv): C in the Christoffel form."""
        mapped = self.map.at(q)
        postures = self.map.posture(q)
        of_tree = self._each(
            pin.computeCoriolisMatrix, self.model, self._square, postures, mapped.velocity(v)
        )
        if self.map.is_linear:
            return mapped.matrix(of_tree)
        mass = self._each(pin.crba, self.model, self._square, postures)
        return np.asarray(
            mapped.matrix(of_tree) + mapped.reduced(mass).mT @ self.map.jacobian_rate(q, v)
        )

    def inverse_dynamics_slopes(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """The analytic derivatives of M a + h with respect to q and v, each (N, nv, nv)."""
        mapped = self.map.at(q)
        model = self.model
        states = (self.map.posture(q), mapped.velocity(v), mapped.velocity(a) + self.map.bias(q, v))
        slopes = [
            np.array(pin.computeRNEADerivatives(model, self.data, *x)[:2])
            for x in zip(*states, strict=True)
        ]
        by_q, by_v = np.array(slopes).swapaxes(0, 1)
        dq = mapped.matrix(by_q)
        dv = mapped.matrix(by_v)
        if self.map.is_linear:
            return dq, dv
        # A follower's velocity, its acceleration and its share of the load all change with its
        # leader's position.
        second, third = (self.map.by_leader(self.map.derivative(order, q)) for order in (2, 3))
        mass = mapped.reduced(self._each(pin.crba, model, self._square, states[0])).mT
        dq += mapped.reduced(by_v.mT).mT @ (second * v[:, None]) + mass @ (
            second * a[:, None] + third * v[:, None] ** 2
        )
        dq += apply(second.mT, self._each(pin.rnea, model, (model.nv,), *states))[:, None] * np.eye(
            v.shape[1]
        )
        return dq, dv + 2 * mass @ (second * v[:, None])

    def kinematics(self, q: Array, v: Array, names: Sequence[str]) -> Kinematics:
        if not names:
            return Kinematics(q, v, {})
        model = self.model
        data = self.data
        ids = [self.frame_id(name) for name in names]
        mapped = self.map.at(q)
        poses = []
        columns = []
        accelerations = []
        for state in zip(self.map.posture(q), mapped.velocity(v), self.map.bias(q, v), strict=True):
            pin.forwardKinematics(model, data, *state)
            pin.computeJointJacobians(model, data)
            for frame in ids:
                poses.append(pin.updateFramePlacement(model, data, frame).homogeneous)
                columns.append(pin.getFrameJacobian(model, data, frame, _WORLD_AXES))
                accelerations.append(
                    pin.getFrameClassicalAcceleration(model, data, frame, _WORLD_AXES).vector
                )
        placements = stacked(poses, (len(ids), 4, 4))
        biases = stacked(accelerations, (len(ids), 6))
        jacobians = mapped.reduced(stacked(columns, (len(ids) * 6, model.nv))).reshape(
            len(q), len(ids), 6, -1
        )
        velocities = apply(jacobians, v[:, None])
        frames = {
            name: FrameMotion(
                placements[:, k, :3, :3],
                placements[:, k, :3, 3],
                jacobians[:, k],
                velocities[:, k],
                biases[:, k],
            )
            for k, name in enumerate(names)
        }
        return Kinematics(q, v, frames)

    def kinematics_at_rest(self, q: Array, names: Sequence[str]) -> Kinematics:
        """`kinematics` with v = 0.

        Pinocchio is asked for the joints alone, which is quicker for many frames.
        """
        model = self.model
        data = self.data
        count = len(q)
        carriers, owners, offsets, moved_by = self._mountings(tuple(names))
        jacobians = []
        poses = []
        for posture in self.map.posture(q):
            jacobians.append(pin.computeJointJacobians(model, data, posture).reshape(6, -1))
            placed = data.oMi.tolist()
            poses += [placed[joint].homogeneous for joint in carriers]
        at_origin = stacked(jacobians, (1, 6, model.nv))
        placements = stacked(poses, (len(carriers), 4, 4))[:, owners] @ offsets
        of_tree = at_origin * moved_by
        of_tree[:, :, :3] -= skew(placements[..., :3, 3]) @ of_tree[:, :, 3:]
        of_plant = (
            self.map.at(q)
            .reduced(of_tree.reshape(count, -1, model.nv))
            .reshape(count, len(names), 6, -1)
        )
        still = np.zeros((count, 6))
        rotations = placements[..., :3, :3]
        positions = placements[..., :3, 3]
        frames = {
            name: FrameMotion(rotations[:, k], positions[:, k], of_plant[:, k], still, still)
            for k, name in enumerate(names)
        }
        return Kinematics(q, np.zeros((count, self.coordinates.nv)), frames)

    def _mountings(self, names: tuple[str, ...]) -> tuple[list[int], Array, Array, Array]:
        """The joints that carry the frames; and each frame's among them, its place on it, and what
        moves it.
        """
        if names not in self._known_mountings:
            frames = [self.model.frames[self.frame_id(name)] for name in names]
            carriers, owners = np.unique(
                [frame.parentJoint for frame in frames], return_inverse=True
            )
            offsets = np.array([frame.placement.homogeneous for frame in frames])
            moved_by = np.array([self.moved_by(name) for name in names])[:, None]
            self._known_mountings[names] = (carriers.tolist(), owners, offsets, moved_by)
        return self._known_mountings[names]

    def moved_by(self, frame: str) -> Array:
        """(model nv,): one for each of the model's coordinates that moves the frame, and zero for
        the others.
        """
        moves = np.zeros(self.model.nv)
        for index in list(self.model.supports[self.carrier(frame)])[1:]:
            moves[self.model.idx_vs[index] :][: self.model.nvs[index]] = 1.0
        return moves

    def frame_motion(self, q: Array, v: Array, name: str) -> FrameMotion:
        return self.kinematics(q, v, [name]).frames[name]

    def placements(self, q: Array, names: Sequence[str]) -> Array:
        """(N, len(names), 4, 4): each frame's pose in the world."""
        ids = [self.frame_id(name) for name in names]
        poses = np.empty((len(q), len(ids), 4, 4))
        for index, row in enumerate(self.map.posture(q)):
            pin.forwardKinematics(self.model, self.data, row)
            for slot, frame in enumerate(ids):
                poses[index, slot] = pin.updateFramePlacement(
                    self.model, self.data, frame
                ).homogeneous
        return poses

    def centres_of_mass(self, q: Array) -> Array:
        """(N, 3): of the moving bodies, in the world."""
        return self._each(pin.centerOfMass, self.model, (3,), self.map.posture(q), repeat(False))

    def centre_of_mass(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Jacobian (N, 3, nv) and bias acceleration (N, 3) of the moving bodies' centre of mass."""
        mass = self.moving_mass
        if not mass:
            raise AffineDriftError(
                "The moving bodies have no mass, so they have no centre of mass."
            )
        mapped = self.map.at(q)
        postures = list(self.map.posture(q))
        speeds = mapped.velocity(v)
        nv = self.model.nv
        with_subtrees = repeat(False)
        jacobian = self._each(
            pin.jacobianCenterOfMass, self.model, (3, nv), postures, with_subtrees
        )
        rate = self._each(
            pin.computeCentroidalMapTimeVariation, self.model, (6, nv), postures, speeds
        )
        return mapped.reduced(jacobian), apply(rate[:, :3], speeds) / mass + apply(
            jacobian, self.map.bias(q, v)
        )
