"""Rigid-body terms of the open tree, from Pinocchio, gathered for N states at a time."""

import copy
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, apply, skew
from ..core.errors import AffineDriftError, SingularStateError, located, unknown_name
from ..description.robot import Link, Robot
from ..description.spec import MJCF, PlantSpec
from .coordinate_map import CoordinateMap
from .coordinates import Coordinates
from .frames import FrameMotion, Kinematics, stacked
from .inertia import MOST_INERTIA_RATIO, checked_usual_inertia, typical_length
from .model_builder import build_model, with_inertias

_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED
# A prescribed joint is given this armature and, to move it, this much load per unit of
# acceleration. It then answers no other load, to all sixteen digits, and M⁻¹ holds the inverse of
# the free joints' block alone. Unlike a constraint row, that stays exact where the prescribed
# joints themselves near gimbal lock.
IMMOVABLE = 2.0**200


class _Workspace(threading.local):
    """Pinocchio's scratch data for a model, made anew in each thread."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @cached_property
    def data(self) -> Any:
        # Made on first use: it takes 250 MB at 200 joints, and each branch that a worker sends
        # back brings a plant of its own.
        return self.model.createData()

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        # The data grows with the cube of the joint count and holds nothing worth sending.
        return _Workspace, (self.model,)


@dataclass(frozen=True, eq=False)
class _Mountings:
    """How a list of frames is fixed to the tree."""

    #: The joints that carry them, each once.
    carriers: list[int]
    #: (frames,): which of those carries each frame.
    carrier_of: Array
    #: (frames, 4, 4): each frame's pose on its joint.
    offsets: Array
    #: (6 × frames, model nv): in each frame's six rows, one for each coordinate that moves it.
    moved_by: Array


@dataclass(frozen=True, eq=False)
class Motor:
    """One motor of a transmission. Its inertia, friction and damping are at its own shaft."""

    name: str
    #: (model nv,): its rate per unit of each joint's.
    row: Array
    #: rad: the part of its angle that locked joints give.
    offset: float
    inertia: float
    friction: float
    damping: float
    bounds: tuple[float, float]

    @property
    def gear(self) -> float:
        """The largest of its ratios."""
        return float(np.abs(self.row).max())


class Tree:
    """The open tree's model and workspace. Every result is copied out of that workspace.

    Methods take the plant's q (N, nq), v (N, nv) and a (N, nv).
    """

    def __init__(self, robot: Robot, spec: PlantSpec) -> None:
        self.robot = robot
        self.built = build_model(robot, spec)
        self.model = self.built.model
        self.coordinates = Coordinates(self.built)
        self.map = CoordinateMap(self.built, self.coordinates, MJCF in spec.built_from)
        self._square = (self.model.nv, self.model.nv)
        self._workspace = _Workspace(self.model)
        self._known_mountings: dict[tuple[str, ...], _Mountings] = {}

        armature = np.zeros(self.model.nv)
        for name, inertia in spec.armature.items():
            with located("'armature'"):
                armature[self.model_column(name)] = inertia
        #: Those that still have a joint to move.
        self.motors = list(self._declared_motors(spec))
        #: (nv, nv): the inertia of the rotors that turn with several joints, if there are any.
        self.coupled_inertia: Array | None = None
        for motor in self.motors:
            if np.count_nonzero(motor.row) == 1:
                armature += motor.inertia * motor.row**2
            elif motor.inertia:
                self._add_coupled_rotor(motor)
        self.model.armature = armature
        with located("'prescribed'"):
            #: Where the prescribed coordinates stand in v.
            self.prescribed = self._prescribed_indices(spec.prescribed)
        self.driven_model = self._as_driven(self.model)

        #: A length (m) typical of the mechanism, which makes tolerances independent of its size.
        self.length = typical_length(self.model)
        #: (nv,): the size of a typical step in each coordinate.
        self.step = np.where(self.coordinates.is_length, self.length, 1.0)
        #: The same, with zero for the prescribed coordinates.
        self.free_step = self.step.copy()
        self.free_step[self.prescribed] = 0.0
        #: How many states to evaluate at a time: enough to spread NumPy's overhead, few enough for
        #: the cache.
        self.chunk = int(np.clip(200_000 // self.model.nv**2, 16, 2048))

        postures = self.coordinates.random(np.random.default_rng(0), 5, self.length)
        mass = self.mass_matrices(postures, self.driven_model)
        #: (nv,): the usual diagonal of M.
        self.usual_inertia = checked_usual_inertia(
            mass, self.coordinates.names, self.step, is_free=self.free_step > 0
        )
        largest_inertia = float((self.usual_inertia * self.free_step**2).max())
        #: 1/kg: about the least acceleration that a newton gives a point which is free to move.
        self.least_mobility = self.length**2 / (largest_inertia or 1.0)

    def _declared_motors(self, spec: PlantSpec) -> Iterator[Motor]:
        for number, table in enumerate(spec.transmission, 1):
            for index, name in enumerate(table.motors):
                with located(f"transmission {number}"):
                    ratios = dict(zip(table.joints, table.ratios[index], strict=True))
                    row, offset = self.weighted_sum(ratios)
                if row.any():
                    yield Motor(name, row, offset, *table.of_motor(index))

    def _add_coupled_rotor(self, motor: Motor) -> None:
        """Add to `coupled_inertia`, since Pinocchio's armature is only a diagonal."""
        postures = self.coordinates.random(np.random.default_rng(0), 2, 1.0)
        rows = self.map.at(postures).reduced(motor.row[None, None])[:, 0]
        if np.ptp(rows, axis=0).any():
            raise AffineDriftError(
                f"the motor '{motor.name}' has inertia and turns with several joints, of which one "
                "follows a curve. Remove its inertia."
            )
        inertia = motor.inertia * np.outer(rows[0], rows[0])
        self.coupled_inertia = inertia + (
            0 if self.coupled_inertia is None else self.coupled_inertia
        )

    def _prescribed_indices(self, names: Sequence[str]) -> Array:
        indices = set(self.coordinates.indices(names))
        for joint in self.coordinates.floating:
            own = indices.intersection(range(joint.in_v, joint.in_v + 6))
            if 0 < len(own) < 6:
                raise AffineDriftError(
                    "a floating joint is prescribed as a whole. Give the joint's name."
                )
        return np.array(sorted(indices), dtype=int)

    def _as_driven(self, model: Any) -> Any:
        """Return a copy of the model in which the prescribed joints are IMMOVABLE.

        It is weightless too, so that velocity terms are no small difference.
        """
        armature = model.armature.copy()
        armature[self.map.own_columns[self.prescribed]] += IMMOVABLE
        driven = model.copy()
        driven.gravity = pin.Motion.Zero()
        driven.armature = armature
        return driven

    def with_inertias(self, links: Iterable[Link]) -> "Tree":
        """Return the same tree, in which these links have other masses, centres and inertias."""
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
        """What stands for a radian in each entry of q (nq,), as `step` does for v."""
        layout = self.coordinates
        steps = np.full(layout.nq, self.length)
        steps[layout.scalar_q] = self.step[layout.scalar_v]
        for joint in layout.floating:
            steps[joint.quaternion] = 0.5  # a quaternion moves by half the angle
        return steps

    @property
    def moving_mass(self) -> float:
        """The mass (kg) of the bodies that are not fixed to the world."""
        return float(pin.computeTotalMass(self.model))

    def frame_id(self, name: str) -> int:
        """Return the index of a link's frame. A joint's name stands for its child link."""
        if not isinstance(name, str) or name not in self.built.frame_ids:
            raise unknown_name("frame", name, self.built.frame_ids)
        return self.built.frame_ids[name]

    def carrier(self, frame: str) -> int:
        """Return the Pinocchio joint that a frame moves with, which is 0 for the world."""
        return int(self.model.frames[self.frame_id(frame)].parentJoint)

    def model_column(self, joint: str) -> int:
        """Return where a joint with one coordinate, mimic or not, stands in the model's v."""
        names = [item.name for item in self.built.joints if item.kind != "floating"]
        if joint not in names:
            raise unknown_name("moving joint with one coordinate", joint, names)
        return int(self.model.idx_vs[self.model.getJointId(joint)])

    def weighted_sum(self, ratios: Mapping[str, float]) -> tuple[Array, float]:
        """Return Σ ratio × position over some joints, as a row (model nv,) and a constant.

        The constant is what the locked joints among them add.
        """
        row = np.zeros(self.model.nv)
        constant = 0.0
        for joint, ratio in ratios.items():
            if joint in self.built.locked:
                constant += ratio * self.built.locked[joint]
            else:
                row[self.model_column(joint)] += ratio
        return row, constant

    def moved_by(self, frame: str) -> Array:
        """Return (model nv,) with one for each coordinate that moves the frame, and else zero."""
        model = self.model
        moves = np.zeros(model.nv)
        _world, *joints = model.supports[self.carrier(frame)]
        for joint in joints:
            start = model.idx_vs[joint]
            moves[start : start + model.nvs[joint]] = 1.0
        return moves

    def _each(
        self, algorithm: Any, model: Any, shape: tuple[int, ...], *states: Iterable[Any]
    ) -> Array:
        """Run one of Pinocchio's algorithms on each state, and return the results (N, *shape)."""
        return stacked(map(algorithm, repeat(model), repeat(self.data), *states), shape)

    def mass_matrices(self, q: Array, model: Any = None) -> Array:
        """Return M (N, nv, nv), the rotors included."""
        of_tree = self._each(pin.crba, model or self.model, self._square, self.map.posture(q))
        mass = self.map.at(q).matrix(of_tree)
        return mass if self.coupled_inertia is None else mass + self.coupled_inertia

    def inverse_mass_matrices(self, q: Array) -> Array:
        """Return M⁻¹ (N, nv, nv) with the prescribed joints IMMOVABLE, or refuse a singular M."""
        if not self.map.keeps_velocities or self.coupled_inertia is not None:
            # Pinocchio's inverse lacks coupled rotors, and covers the followers too, which may be
            # massless on their own.
            try:
                inverse: Array = np.linalg.inv(self.mass_matrices(q, self.driven_model))
            except np.linalg.LinAlgError:
                raise SingularStateError(
                    "the mass matrix is singular at this posture. Add armature."
                ) from None
        else:
            postures = self.map.posture(q)
            inverse = self._each(pin.computeMinverse, self.driven_model, self._square, postures)
        ratio = inverse.diagonal(0, 1, 2) * self.usual_inertia
        if ratio.min() > 0 and ratio.max() < MOST_INERTIA_RATIO:
            return inverse
        is_sound = (ratio > 0) & (ratio < MOST_INERTIA_RATIO)
        state, column = np.argwhere(~is_sound)[0]
        raise SingularStateError(
            f"the mass matrix is singular at q = {np.round(q[state], 6).tolist()}: the joint "
            f"'{self.coordinates.names[column]}' moves no mass there (gimbal lock). Add a "
            "small armature."
        )

    def gravity_and_velocity_loads(self, q: Array, v: Array) -> Array:
        """Return the weight and -C(q, v) v, as (N, 2, nv)."""
        mapped = self.map.at(q)
        postures = list(self.map.posture(q))
        speeds = mapped.velocity(v)
        shape = (1, self.model.nv)
        weightless = self.driven_model
        gravity = self._each(pin.computeGeneralizedGravity, self.model, shape, postures)
        if self.map.is_linear:
            coriolis = self._each(pin.nonLinearEffects, weightless, shape, postures, speeds)
        else:
            bias = self.map.bias(q, v)
            coriolis = self._each(pin.rnea, weightless, shape, postures, speeds, bias)
        return mapped.reduced(-np.concatenate([gravity, coriolis], axis=1))

    def coriolis_matrices(self, q: Array, v: Array) -> Array:
        """Return C (N, nv, nv) in the Christoffel form."""
        mapped = self.map.at(q)
        postures = self.map.posture(q)
        speeds = mapped.velocity(v)
        of_tree = self._each(pin.computeCoriolisMatrix, self.model, self._square, postures, speeds)
        coriolis = mapped.matrix(of_tree)
        if self.map.is_linear:
            return coriolis
        mass = self._each(pin.crba, self.model, self._square, postures)
        return np.asarray(coriolis + mapped.reduced(mass).mT @ self.map.jacobian_rate(q, v))

    def inverse_dynamics_slopes(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """Return the analytic derivatives of M a + h by q and by v, each (N, nv, nv)."""
        model = self.model
        mapped = self.map.at(q)
        postures = self.map.posture(q)
        speeds = mapped.velocity(v)
        accelerations = mapped.velocity(a) + self.map.bias(q, v)
        slopes = [
            np.array(pin.computeRNEADerivatives(model, self.data, *state)[:2])
            for state in zip(postures, speeds, accelerations, strict=True)
        ]
        tree_by_q, tree_by_v = np.array(slopes).swapaxes(0, 1)
        by_q = mapped.matrix(tree_by_q)
        by_v = mapped.matrix(tree_by_v)
        if self.map.is_linear:
            return by_q, by_v

        # A follower's velocity, its acceleration and its share of the load all change with its
        # leader's position.
        second = self.map.by_leader(self.map.derivative(2, q))
        third = self.map.by_leader(self.map.derivative(3, q))
        speed_by_q = second * v[:, None]
        acceleration_by_q = second * a[:, None] + third * v[:, None] ** 2
        tree_mass = self._each(pin.crba, model, self._square, postures)
        tree_load = self._each(pin.rnea, model, (model.nv,), postures, speeds, accelerations)
        load_by_speed = mapped.reduced(tree_by_v.mT).mT
        load_by_acceleration = mapped.reduced(tree_mass).mT
        by_q += load_by_speed @ speed_by_q + load_by_acceleration @ acceleration_by_q
        by_q += apply(second.mT, tree_load)[:, None] * np.eye(self.coordinates.nv)
        return by_q, by_v + 2 * load_by_acceleration @ speed_by_q

    def kinematics(self, q: Array, v: Array, names: Sequence[str]) -> Kinematics:
        """Return the states with the motion of the named frames."""
        if not names:
            return Kinematics(q, v, {})
        model = self.model
        data = self.data
        ids = [self.frame_id(name) for name in names]
        mapped = self.map.at(q)
        states = zip(self.map.posture(q), mapped.velocity(v), self.map.bias(q, v), strict=True)
        poses = []
        tree_jacobians = []
        accelerations = []
        for state in states:
            pin.forwardKinematics(model, data, *state)
            pin.computeJointJacobians(model, data)
            for frame in ids:
                poses.append(pin.updateFramePlacement(model, data, frame).homogeneous)
                tree_jacobians.append(pin.getFrameJacobian(model, data, frame, _WORLD_AXES))
                acceleration = pin.getFrameClassicalAcceleration(model, data, frame, _WORLD_AXES)
                accelerations.append(acceleration.vector)
        count = len(ids)
        placements = stacked(poses, (count, 4, 4))
        biases = stacked(accelerations, (count, 6))
        rows = mapped.reduced(stacked(tree_jacobians, (count * 6, model.nv)))
        jacobians = rows.reshape(len(q), count, 6, -1)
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
        """Return `kinematics` with v = 0.

        Pinocchio is asked for the joints alone, which is quicker for many frames.
        """
        model = self.model
        data = self.data
        count = len(q)
        mountings = self._mountings(tuple(names))
        joint_jacobians = []
        joint_poses = []
        for posture in self.map.posture(q):
            joint_jacobians.append(pin.computeJointJacobians(model, data, posture).reshape(6, -1))
            placed = data.oMi.tolist()
            joint_poses += [placed[joint].homogeneous for joint in mountings.carriers]
        carrier_poses = stacked(joint_poses, (len(mountings.carriers), 4, 4))
        placements = carrier_poses[:, mountings.carrier_of] @ mountings.offsets
        rotations = placements[..., :3, :3]
        positions = placements[..., :3, 3]

        # Pinocchio's columns are velocities at the world's origin. Move them to each frame's.
        shifts = np.tile(np.eye(6), (count, len(names), 1, 1))
        shifts[:, :, :3, 3:] = -skew(positions)
        of_tree = shifts.reshape(count, -1, 6) @ stacked(joint_jacobians, (6, model.nv))
        of_tree *= mountings.moved_by
        rows = self.map.at(q).reduced(of_tree)
        jacobians = rows.reshape(count, len(names), 6, -1)
        still = np.zeros((count, 6))
        frames = {
            name: FrameMotion(rotations[:, k], positions[:, k], jacobians[:, k], still, still)
            for k, name in enumerate(names)
        }
        return Kinematics(q, np.zeros((count, self.coordinates.nv)), frames)

    def _mountings(self, names: tuple[str, ...]) -> _Mountings:
        if names not in self._known_mountings:
            frames = [self.model.frames[self.frame_id(name)] for name in names]
            joints = [frame.parentJoint for frame in frames]
            carriers, carrier_of = np.unique(joints, return_inverse=True)
            self._known_mountings[names] = _Mountings(
                carriers=carriers.tolist(),
                carrier_of=carrier_of,
                offsets=np.array([frame.placement.homogeneous for frame in frames]),
                moved_by=np.repeat([self.moved_by(name) for name in names], 6, axis=0),
            )
        return self._known_mountings[names]

    def frame_motion(self, q: Array, v: Array, name: str) -> FrameMotion:
        """Return the motion of one frame."""
        return self.kinematics(q, v, [name]).frames[name]

    def placements(self, q: Array, names: Sequence[str]) -> Array:
        """Return each frame's pose in the world, as (N, len(names), 4, 4)."""
        model = self.model
        data = self.data
        ids = [self.frame_id(name) for name in names]
        poses = np.empty((len(q), len(ids), 4, 4))
        for state, posture in enumerate(self.map.posture(q)):
            pin.forwardKinematics(model, data, posture)
            for k, frame in enumerate(ids):
                poses[state, k] = pin.updateFramePlacement(model, data, frame).homogeneous
        return poses

    def momentum_rate(self, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """Return the rate of the moving bodies' momentum about their centre of mass, in world axes.

        Returns:
            The rate (N, 6), linear and then angular; and its slopes (N, 3, 6, nv) by q, v and a.
            Those leave out the curvature of any coupling.
        """
        mapped = self.map.at(q)
        accelerations = mapped.velocity(a) + self.map.bias(q, v)
        data = self.data
        rates = []
        slopes = []
        for state in zip(self.map.posture(q), mapped.velocity(v), accelerations, strict=True):
            slopes.append(
                np.vstack(pin.computeCentroidalDynamicsDerivatives(self.model, data, *state)[1:])
            )
            rates.append(data.dhg.vector.copy())
        return np.array(rates), mapped.reduced(np.array(slopes)).reshape(len(q), 3, 6, -1)

    def centres_of_mass(self, q: Array) -> Array:
        """Return the position (N, 3) of the moving bodies' centre of mass, in the world."""
        with_subtrees = repeat(False)
        return self._each(pin.centerOfMass, self.model, (3,), self.map.posture(q), with_subtrees)

    def centre_of_mass(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Return the Jacobian (N, 3, nv) and the bias acceleration (N, 3) of the centre of mass."""
        mass = self.moving_mass
        if not mass:
            raise AffineDriftError(
                "The moving bodies have no mass, so they have no centre of mass."
            )
        model = self.model
        nv = model.nv
        mapped = self.map.at(q)
        postures = list(self.map.posture(q))
        speeds = mapped.velocity(v)
        with_subtrees = repeat(False)
        jacobian = self._each(pin.jacobianCenterOfMass, model, (3, nv), postures, with_subtrees)
        rate = self._each(pin.computeCentroidalMapTimeVariation, model, (6, nv), postures, speeds)
        tree_bias = apply(rate[:, :3], speeds) / mass
        return mapped.reduced(jacobian), tree_bias + apply(jacobian, self.map.bias(q, v))
