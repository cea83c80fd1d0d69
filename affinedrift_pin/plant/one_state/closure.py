"""A weld or point loop's rows, from what Pinocchio's ABA leaves in its workspace."""

from typing import Any

import numpy as np
import pinocchio as pin

from ..._arrays import Array
from ...description.spec import ROWS
from ..constraints.kinds import Loop
from ..tree import Tree


class Closure:
    """Its rows are those of `Loop`: at the first frame's origin, along the second's axes, and scaled."""

    def __init__(self, loop: Loop, tree: Tree) -> None:
        model = tree.model
        self._frames = [tree.frame_id(name) for name in loop.frames]
        self._joints = [tree.carrier(name) for name in loop.frames]
        #: (nv,): +1 for a joint that moves the first frame alone, and -1 for one that moves the second alone.
        self._sides = np.zeros(model.nv)
        for carrier, side in zip(self._joints, (1, -1), strict=True):
            for joint in (model.joints[index] for index in list(model.supports[carrier])[1:]):
                self._sides[joint.idx_v : joint.idx_v + joint.nv] += side
        kept = [ROWS.index(row) for row in loop.spec.kept_rows]
        self._selection = loop.scale[:, None] * np.eye(6)[kept]

    @staticmethod
    def covers(constraint: object) -> bool:
        """Distances, hinges, universal joints and users' constraints have rows that turn, which this leaves out."""
        if not isinstance(constraint, Loop) or constraint.spec.kind == "distance":
            return False
        return sum(row.startswith("r") for row in constraint.spec.kept_rows) in (0, 3)

    def rows(self, model: Any, data: Any) -> Array:
        """(m, nv + 3): the Jacobian, and then φ, φ' and the φ'' of the motion that ABA found."""
        (first, second), velocities, accelerations = self._joints, data.ov, data.oa_gf
        held = pin.updateFramePlacement(model, data, self._frames[0])
        holder = pin.updateFramePlacement(model, data, self._frames[1])
        gap, axes = holder.actInv(held), pin.SE3(holder.rotation, held.translation)
        carried = velocities[second]
        slip = velocities[first] - carried
        velocity = axes.actInv(slip)
        acceleration = axes.actInv(accelerations[first] - accelerations[second] - carried.cross(slip))
        rows = np.empty((6, model.nv + 3))
        rows[:, :-3] = axes.toActionMatrixInverse().dot(data.J * self._sides)
        rows[:3, -3], rows[3:, -3] = gap.translation, pin.log3(gap.rotation)
        rows[:, -2] = velocity.vector
        rows[:3, -1], rows[3:, -1] = pin.classicAcceleration(velocity, acceleration), acceleration.angular
        scaled: Array = self._selection.dot(rows)
        return scaled
