"""The screw formulation with some points held by the ground."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .formulations.screw import Terms, solve_constrained
from .geometry import Array, centripetal, cross, norm, shift_matrix
from .mechanism import VELOCITY, Mechanism

# m/s. Below this speed, the declared law blends in the last clear direction of sliding.
_CLEAR_SLIP = 1e-5
# Of the largest singular value: contact rows that add less than this are redundant.
_REDUNDANT = 1e-10


@dataclass(frozen=True, eq=False)
class Hold:
    """One point that the ground holds. Its directions are in world axes."""

    frame: str
    #: (3,): the material point, in the frame's own axes.
    point: Array
    #: "point", "rolling", "weld" or "sliding".
    kind: str
    normal: Array
    #: The level axis by which the rule against twisting is written.
    level_axis: Array
    friction: float
    #: The way that it slides, if its speed shows none.
    slip: Array


class HeldSolution(NamedTuple):
    """The motion on the ground. Each array is (sources + 1, nv), and `support` is the last row."""

    accelerations: Array
    #: The ground's generalised load.
    ground_loads: Array


class _HeldRows(NamedTuple):
    """The rows jacobian a + gamma = 0, and the generalised load of each row's multiplier."""

    jacobian: Array  # (rows, nv)
    gamma: Array  # (rows,)
    unit_loads: Array  # (rows, nv)


def _held_rows(mechanism: Mechanism, terms: Terms, hold: Hold) -> _HeldRows:
    """Return the rows by which the ground holds one point."""
    body = mechanism.frame(hold.frame)
    normal = hold.normal
    lever = terms.frames.rotation[body] @ hold.point
    spin = terms.frames.spin[body]
    to_point = shift_matrix(lever)
    jacobian = to_point @ terms.jacobians[body]
    bias = to_point @ terms.biases[body]
    bias[:3] += centripetal(spin, lever)

    if hold.kind == "sliding":
        velocity = terms.frames.point_velocity(body, lever)
        slip = velocity - (velocity @ normal) * normal
        slip += max(0.0, _CLEAR_SLIP - norm(slip)) * hold.slip
        force = normal - hold.friction * slip / (norm(slip) or 1.0)
        return _HeldRows(
            jacobian=np.array([normal @ jacobian[:3]]),
            gamma=np.array([normal @ bias[:3]]),
            unit_loads=np.array([force @ jacobian[:3]]),
        )

    count = 6 if hold.kind == "weld" else 3
    directions = np.eye(6)[:count]
    gamma = bias[:count]
    if hold.kind == "rolling":
        sideways = cross(hold.level_axis, normal)
        twisting = normal @ bias[3:] + (spin @ hold.level_axis) * (spin @ sideways)
        directions = np.vstack([directions, np.r_[0, 0, 0, normal]])
        gamma = np.r_[gamma, twisting]
    rows = directions @ jacobian
    return _HeldRows(rows, gamma, unit_loads=rows)


def held_solution(
    mechanism: Mechanism,
    terms: Terms,
    free: Array,
    holds: list[Hold],
    measured: Array | None,
) -> HeldSolution:
    """Find the ground's loads that keep the points held, and the accelerations that result.

    Args:
        mechanism, terms: The screw formulation at one state.
        free: (sources, nv): the accelerations with nothing held.
        holds: The points that are on the ground.
        measured: (nv,): the acceleration that the supports follow, or None if they stand still.
    """
    by_point = [_held_rows(mechanism, terms, hold) for hold in holds]
    jacobian, gamma, unit_loads = map(np.concatenate, zip(*by_point, strict=True))

    # The acceleration (rows, nv) that a unit of each multiplier gives, with the loops kept closed.
    loops = terms.rows.independent_jacobian
    closed = np.zeros((len(unit_loads), len(loops)))
    response, _ = solve_constrained(terms.mass, unit_loads, loops, closed)

    # What the ground must add to the points' acceleration, by source.
    support = 0 * gamma if measured is None else jacobian @ measured + gamma
    needed = np.vstack([-free @ jacobian.T, support])
    needed[VELOCITY] -= gamma
    multipliers = np.linalg.lstsq(jacobian @ response.T, needed.T, rcond=_REDUNDANT)[0].T
    accelerations = multipliers @ response
    accelerations[:-1] += free
    return HeldSolution(accelerations, multipliers @ unit_loads)
