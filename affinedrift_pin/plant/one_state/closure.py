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
        self._frames = [tree.frame_id(name) for name in loop.frames]
        self._joints = [tree.carrier(name) for name in loop.frames]
        #: +1 for a joint that moves the first frame alone, and -1 for one that moves the second alone.
        self._sides = np.outer(tree.moved_by(loop.frames[0]) - tree.moved_by(loop.frames[1]), np.ones(6))
        kept = [ROWS.index(row) for row in loop.spec.kept_rows]
        self._selection = np.eye(6)[:, kept] * loop.scale

    @staticmethod
    def covers(constraint: object) -> bool:
        """Distances, hinges, universal joints and users' constraints have rows that turn, which this leaves out."""
        if not isinstance(constraint, Loop) or constraint.spec.kind == "distance":
            return False
        return sum(row.startswith("r") for row in constraint.spec.kept_rows) in (0, 3)

    def columns(self, model: Any, data: Any) -> Array:
        """(nv + 3, m): the Jacobian's transpose, and then φ, φ' and the φ'' of the motion that ABA found."""
        (first, second), velocities, accelerations = self._joints, data.ov, data.oa_gf
        held = pin.updateFramePlacement(model, data, self._frames[0])
        axes = pin.updateFramePlacement(model, data, self._frames[1])
        gap = axes.actInv(held)
        axes.translation = held.translation
        carried = velocities[second]
        slip = velocities[first] - carried
        velocity = axes.actInv(slip)
        acceleration = axes.actInv(accelerations[first] - accelerations[second] - carried.cross(slip))
        motion = (gap.translation, pin.log3(gap.rotation), velocity.vector)
        change = (pin.classicAcceleration(velocity, acceleration), acceleration.angular)
        jacobian = (data.J.T * self._sides).dot(axes.actionInverse.T)
        scaled: Array = np.concatenate((jacobian.ravel(), *motion, *change)).reshape(-1, 6).dot(self._selection)
        return scaled
