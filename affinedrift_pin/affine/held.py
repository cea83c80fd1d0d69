"""The split with some bodies held by the ground, from the split in which their measured loads are disturbances.

Holding a body adds rows to the one solve, for those states alone. Only accelerations are held, so a treadmill works.
The rows' measured acceleration is the source `support`, and whatever part of a measured load they cannot carry stays
with that load. So the sources still add up to the measurement.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, cross, skew, unit
from ..description.robot import plane_axes
from ..plant.system import System
from .choices import ContactModel
from .solve import Response
from .states import States

_ROWS = {"measured": 0, "point": 3, "rolling": 4, "weld": 6}


@dataclass(frozen=True, eq=False)
class Hold:
    """A body's material point at `points` (N, 3), in the states where `held` (N,) is true."""

    body: str
    points: Array
    held: Array


def _rows(plant: System, states: States, hold: Hold, model: ContactModel) -> tuple[Array, Array, Array]:
    """Jc (N, m, nv), γ (N, m), and the wrench (N, m, 6) about the point for a unit of each λ."""
    frame = plant.tree.frame_motion(states.q, states.v, hold.body)
    lever, spin = hold.points - frame.position, frame.velocity[:, 3:]
    jacobian, bias = frame.jacobian.copy(), frame.bias.copy()
    jacobian[:, :3] -= skew(lever) @ jacobian[:, 3:]
    bias[:, :3] += cross(bias[:, 3:], lever) + cross(spin, cross(spin, lever))
    directions = np.eye(6)[: _ROWS[model]]
    gamma = bias @ directions.T
    if model == "rolling":
        # OpenSim's rule against twisting, about the vertical: α_y + ω_x ω_z = 0 where y is up.
        up = -unit(plant.gravity)
        ahead = plane_axes(up)[int(abs(up[1]) > 0.9)]
        directions[3] = np.r_[0, 0, 0, up]
        gamma[:, 3] = bias[:, 3:] @ up + (spin @ ahead) * (spin @ cross(ahead, up))
    directions = directions * hold.held[:, None, None]
    return directions @ jacobian, gamma * hold.held[:, None], directions


def held_split(
    plant: System, states: States, free: Array, holds: Sequence[Hold], model: ContactModel
) -> tuple[Array, Array]:
    """From accelerations (N, sources, nv) with nothing held, in which `velocity` has its usual place.

    Returns those with the bodies held, and their reactions (holds, N, sources, 6) about their points. Both have one
    more
    source at the end, which is `support`.
    """
    jacobians, gammas, directions = zip(*(_rows(plant, states, hold, model) for hold in holds), strict=True)
    jacobian, gamma = np.concatenate(jacobians, axis=1), np.concatenate(gammas, axis=1)
    response = Response(plant, plant.terms(states.q, states.v, states.activation)).solve(jacobian)[0]
    misses = free @ jacobian.mT
    misses[:, plant.source_index["velocity"]] += gamma
    misses = np.concatenate([misses, -misses.sum(axis=1, keepdims=True)], axis=1)
    multipliers = -misses @ np.linalg.pinv(response @ jacobian.mT, rcond=1e-12, hermitian=True)
    own = np.split(multipliers, len(holds), axis=2)
    reactions = np.array([sizes @ wrenches for sizes, wrenches in zip(own, directions, strict=True)])
    return np.pad(free, ((0, 0), (0, 1), (0, 0))) + multipliers @ response, reactions
