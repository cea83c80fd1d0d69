"""Adjust a model's geometry to a subject: lengths, marker offsets and grips, together with the
postures.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin

from ...core.arrays import Array, apply, cross
from ...plant.frames import Kinematics
from ...plant.plant import Plant
from .inverse_kinematics import Targets, fitted

_LOOP_WEIGHT = 20.0


@dataclass(frozen=True)
class Parameter:
    """Moves the origins of joints along or about their own axes (0 to 2 slide, 3 to 5 turn).

    Each move is (joint, axis, amount per unit of the parameter). `spread` (m or rad) is how far the
    parameter is expected to stray from the model as given.
    """

    moves: tuple[tuple[str, int, float], ...]
    spread: float


def offsets(joint: str, spread: float, axes: Sequence[int] = (0, 1, 2)) -> list[Parameter]:
    return [Parameter(((joint, axis, 1.0),), spread) for axis in axes]


def calibrated(
    plant: Plant, targets: Targets, q: Array, parameters: Sequence[Parameter], noise: float
) -> tuple[Plant, Array]:
    """The plant that best explains the targets, given the parameters' spreads; and the postures (N,
    nq).

    A parameter that strays by its spread costs as much as one marker that misses by `noise` (m) at
    every instant. Skin moves in the same way in neighbouring frames, so more frames must not
    outvote the prior.
    """
    prior = np.array([noise / parameter.spread for parameter in parameters]) ** 2 * len(q)
    values = np.zeros(len(parameters))
    nv = len(plant.coordinates)
    for _ in range(15):
        q, _ = fitted(plant, targets, q, iterations=3, loop_weight=_LOOP_WEIGHT)
        state = _with_parameter_columns(plant, targets.state(plant, q), parameters)
        residual, jacobian = targets.linearised(plant, state, _LOOP_WEIGHT)
        # Each posture is eliminated on its own, which leaves a small system in the parameters
        # alone.
        by_posture = jacobian[..., :nv]
        by_parameter = np.concatenate([jacobian[..., nv:], residual[..., None]], axis=2)
        following = np.linalg.solve(
            by_posture.mT @ by_posture + 1e-9 * np.eye(nv), by_posture.mT @ by_parameter
        )
        reduced = (by_parameter - by_posture @ following).reshape(-1, len(parameters) + 1)
        normal = reduced.T @ reduced
        step = -np.linalg.solve(normal[:-1, :-1] + np.diag(prior), normal[:-1, -1] + prior * values)
        step *= min(1.0, 0.3 / max(np.abs(step).max(), 1e-300))
        values += step
        q = plant.tree.coordinates.moved(q, -apply(following, np.r_[step, 1.0]))
        plant = _adjusted(plant, parameters, step)
        if np.abs(step).max() < 1e-5:
            break
    return plant, q


def _adjusted(plant: Plant, parameters: Sequence[Parameter], step: Array) -> Plant:
    twists: dict[str, Array] = {}
    for parameter, change in zip(parameters, step, strict=True):
        for joint, axis, amount in parameter.moves:
            twists.setdefault(joint, np.zeros(6))[axis] += amount * change
    joints = plant.robot.joints
    moved = [
        replace(joints[name], origin=joints[name].origin @ pin.exp6(twist).homogeneous)
        for name, twist in twists.items()
    ]
    return plant.changed(plant.robot.updated(joints=moved))


def _with_parameter_columns(
    plant: Plant, state: Kinematics, parameters: Sequence[Parameter]
) -> Kinematics:
    """Give each frame's Jacobian a column per parameter, as if each were one more joint."""
    robot = plant.tree.robot
    names = list(
        dict.fromkeys(joint for parameter in parameters for joint, _, _ in parameter.moves)
    )
    parents = plant.tree.placements(state.q, [robot.joints[name].parent for name in names])
    origins = {name: parents[:, k] @ robot.joints[name].origin for k, name in enumerate(names)}
    below = {name: set(robot.beyond(robot.joints[name].child)) for name in names}
    frames = {}
    for name, frame in state.frames.items():
        columns = np.zeros((len(state.q), 6, len(parameters)))
        for index, parameter in enumerate(parameters):
            for joint, axis, amount in (move for move in parameter.moves if name in below[move[0]]):
                direction = amount * origins[joint][:, :3, axis % 3]
                if axis < 3:
                    columns[:, :3, index] += direction
                else:
                    columns[:, :3, index] += cross(
                        direction, frame.position - origins[joint][:, :3, 3]
                    )
                    columns[:, 3:, index] += direction
        frames[name] = replace(frame, jacobian=np.concatenate([frame.jacobian, columns], axis=2))
    return Kinematics(state.q, state.v, frames)
