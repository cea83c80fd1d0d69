"""Adjust a model's geometry to a subject: its lengths, marker offsets and grips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ...core.arrays import Array, apply, cross
from ...plant.frames import Kinematics
from ...plant.plant import Plant
from .inverse_kinematics import Targets, fitted

#: A `Move`'s axes: along the joint's own x, y and z, and then about them.
X, Y, Z = range(3)
TURNS = (3, 4, 5)

_LOOP_WEIGHT = 20.0  # a loop error counts this many times a marker error of the same size
_MOST_ITERATIONS = 15
_LARGEST_STEP = 0.3  # m or rad, in any parameter
_SETTLED = 1e-5  # m or rad: a step this small ends the search


class Move(NamedTuple):
    """A slide or a turn of one joint's origin, by `amount` for each unit of a parameter."""

    joint: str
    axis: int
    amount: float = 1.0


@dataclass(frozen=True)
class Parameter:
    """One unknown of a calibration, which may move several joints' origins together."""

    moves: tuple[Move, ...]
    #: How far (m or rad) it is expected to stray from the model as given.
    spread: float


def offsets(joint: str, spread: float, axes: Sequence[int] = (X, Y, Z)) -> list[Parameter]:
    """Return one parameter for each of these axes of a joint's origin."""
    return [Parameter((Move(joint, axis),), spread) for axis in axes]


def calibrated(
    plant: Plant, targets: Targets, q: Array, parameters: Sequence[Parameter], noise: float
) -> tuple[Plant, Array]:
    """Fit the parameters and the postures together, by Gauss-Newton.

    Args:
        plant: The model as given, which is the centre of the prior.
        targets: The markers at N instants.
        q: The postures (N, nq) to start from.
        parameters: What may change.
        noise: A parameter that strays by its spread costs as much as one marker that misses by this
            (m) at every instant. Skin moves in the same way in neighbouring frames, so more frames
            must not outvote the prior.

    Returns:
        The adjusted plant, and its postures (N, nq).
    """
    spreads = np.array([parameter.spread for parameter in parameters])
    prior = (noise / spreads) ** 2 * len(q)
    values = np.zeros(len(parameters))
    for _ in range(_MOST_ITERATIONS):
        q, _ = fitted(plant, targets, q, iterations=3, loop_weight=_LOOP_WEIGHT)
        state = _with_parameter_columns(plant, targets.state(plant, q), parameters)
        residual, jacobian = targets.linearised(plant, state, _LOOP_WEIGHT)
        normal, response = _eliminate_postures(residual, jacobian, len(plant.coordinates))

        hessian = normal[:-1, :-1] + np.diag(prior)
        gradient = normal[:-1, -1] + prior * values
        step = -np.linalg.solve(hessian, gradient)
        step *= min(1.0, _LARGEST_STEP / max(np.abs(step).max(), 1e-300))

        values += step
        q = plant.tree.coordinates.moved(q, -apply(response, np.r_[step, 1.0]))
        plant = _adjusted(plant, parameters, step)
        if np.abs(step).max() < _SETTLED:
            break
    return plant, q


def _eliminate_postures(residual: Array, jacobian: Array, nv: int) -> tuple[Array, Array]:
    """Eliminate each posture on its own, which leaves a small system in the P parameters.

    Returns:
        The normal matrix (P + 1, P + 1) of the parameters and then the residual; and the change of
        posture (N, nv, P + 1) that best imitates each of those columns.
    """
    by_posture = jacobian[..., :nv]
    columns = np.concatenate([jacobian[..., nv:], residual[..., None]], axis=2)
    posture_normal = by_posture.mT @ by_posture + 1e-9 * np.eye(nv)
    response = np.linalg.solve(posture_normal, by_posture.mT @ columns)
    reduced = np.concatenate(columns - by_posture @ response)
    return reduced.T @ reduced, response


def _adjusted(plant: Plant, parameters: Sequence[Parameter], step: Array) -> Plant:
    """Return the plant with its joints' origins moved by a step (P,) in the parameters."""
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
    names = {move.joint for parameter in parameters for move in parameter.moves}
    joints = [robot.joints[name] for name in sorted(names)]
    parents = plant.tree.placements(state.q, [joint.parent for joint in joints])
    origins = {joint.name: parents[:, index] @ joint.origin for index, joint in enumerate(joints)}
    carried = {joint.name: set(robot.beyond(joint.child)) for joint in joints}

    frames = {}
    for name, frame in state.frames.items():
        columns = np.zeros((len(state.q), 6, len(parameters)))
        for index, parameter in enumerate(parameters):
            for joint, axis, amount in parameter.moves:
                if name not in carried[joint]:
                    continue
                direction = amount * origins[joint][:, :3, axis % 3]
                if axis in TURNS:
                    lever = frame.position - origins[joint][:, :3, 3]
                    columns[:, :3, index] += cross(direction, lever)
                    columns[:, 3:, index] += direction
                else:
                    columns[:, :3, index] += direction
        frames[name] = replace(frame, jacobian=np.concatenate([frame.jacobian, columns], axis=2))
    return Kinematics(state.q, state.v, frames)
