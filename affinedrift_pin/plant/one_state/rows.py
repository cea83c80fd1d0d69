"""The constraints' rows at one state: those of the loops, and of points that the ground holds."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pinocchio as pin

from ...core.arrays import Array
from ...description.spec import ROWS
from ..constraints.constraint_set import RESTORING
from ..constraints.ground import OPEN, ContactState
from ..constraints.kinds import Loop
from ..tree import Tree

_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED


class OneStateLoop:
    """The rows of a `Loop` at one state, read from the workspace that ABA has just filled.

    As there, they are at the first frame's origin, along the second frame's axes, and scaled.
    """

    def __init__(self, loop: Loop, tree: Tree) -> None:
        first, second = loop.frames
        self._first_frame = tree.frame_id(first)
        self._second_frame = tree.frame_id(second)
        self._first_joint = tree.carrier(first)
        self._second_joint = tree.carrier(second)
        #: (nv, 6): +1 where a joint moves the first frame alone, and -1 the second alone.
        self._sides = np.outer(tree.moved_by(first) - tree.moved_by(second), np.ones(6))
        kept = [ROWS.index(row) for row in loop.spec.kept_rows]
        #: (6, m): picks the loop's rows and scales them.
        self._selection = np.eye(6)[:, kept] * loop.scale

    @staticmethod
    def covers(constraint: object) -> bool:
        """Return whether a constraint's rows are fixed in its second frame.

        Those of distances, hinges, universal joints and users' constraints turn.
        """
        if not isinstance(constraint, Loop) or constraint.spec.kind == "distance":
            return False
        angular_rows = sum(row.startswith("r") for row in constraint.spec.kept_rows)
        return angular_rows in (0, 3)

    def columns(self, model: Any, data: Any) -> Array:
        """Return (nv + 3, m): Jc', and then φ, φ' and the φ'' of the motion that ABA found."""
        first = self._first_joint
        second = self._second_joint
        velocities = data.ov
        accelerations = data.oa_gf
        held = pin.updateFramePlacement(model, data, self._first_frame)
        axes = pin.updateFramePlacement(model, data, self._second_frame)
        gap = axes.actInv(held)
        axes.translation = held.translation

        carried = velocities[second]
        slip = velocities[first] - carried
        slip_rate = accelerations[first] - accelerations[second] - carried.cross(slip)
        velocity = axes.actInv(slip)
        acceleration = axes.actInv(slip_rate)
        jacobian = (data.J.T * self._sides).dot(axes.actionInverse.T)
        pieces = (
            jacobian.ravel(),
            gap.translation,
            pin.log3(gap.rotation),
            velocity.vector,
            pin.classicAcceleration(velocity, acceleration),
            acceleration.angular,
        )
        scaled: Array = np.concatenate(pieces).reshape(-1, 6).dot(self._selection)
        return scaled


class HeldPoints:
    """The frames' origins that a ground of point contacts holds."""

    def __init__(self, tree: Tree, ground: ContactState) -> None:
        self.ground = ground
        modes = zip(ground.frames, ground.modes[0], strict=True)
        self.frames = [tree.frame_id(frame) for frame, mode in modes if mode != OPEN]
        #: Of six rows a frame, the linear ones.
        self._linear = np.arange(6 * len(self.frames)).reshape(-1, 6)[:, :3].ravel()

    def rows(self, model: Any, data: Any, *motion: Array) -> tuple[Array, Array]:
        """Return Jc (m, nv), and the points' acceleration (m,) in a motion (posture, v, a).

        ABA must just have filled the workspace, at that posture.
        """
        pin.forwardKinematics(model, data, *motion)
        jacobians = [pin.getFrameJacobian(model, data, k, _WORLD_AXES) for k in self.frames]
        accelerations = [
            pin.getFrameClassicalAcceleration(model, data, k, _WORLD_AXES).linear
            for k in self.frames
        ]
        return np.concatenate(jacobians).take(self._linear, 0), np.concatenate(accelerations)


class LoopSolver(threading.local):
    """Pinocchio's own solver, for loops that are welds. Each thread gets its own workspace.

    It gives only the total acceleration, which is all that an integrator needs. A loop's error
    decays as `RESTORING` says.
    """

    def __init__(self, tree: Tree, model: Any, loops: Sequence[Loop]) -> None:
        self._recipe = (tree, model, loops)
        self.rows = pin.StdVec_RigidConstraintModel()
        self.row_data = pin.StdVec_RigidConstraintData()
        for loop in loops:
            # Pinocchio's rows are along its first frame's axes, and ours along the second's.
            frames = [model.frames[tree.frame_id(name)] for name in reversed(loop.frames)]
            ends = [part for frame in frames for part in (frame.parentJoint, frame.placement)]
            rows = pin.RigidConstraintModel(pin.ContactType.CONTACT_6D, model, *ends, pin.LOCAL)
            rows.m_baumgarte_parameters.Kp, rows.m_baumgarte_parameters.Kd = RESTORING[:2]
            self.rows.append(rows)
            self.row_data.append(rows.createData())

    @cached_property
    def data(self) -> Any:
        """Pinocchio's scratch data, which is large and so is made on first use."""
        model = self._recipe[1]
        data = model.createData()
        pin.initConstraintDynamics(model, data, self.rows, self.row_data)
        return data

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return LoopSolver, self._recipe

    @staticmethod
    def covers(loops: Sequence[Loop]) -> bool:
        """Tell whether all are welds. For a point, its restoring leaves out how the axes turn."""
        return bool(loops) and all(loop.spec.kept_rows == ROWS for loop in loops)
