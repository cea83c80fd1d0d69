"""The screw formulation with some points held by the ground."""

from dataclasses import dataclass

import numpy as np

from .formulations.screw import Terms, constrained
from .geometry import Array, cross, hat, size
from .mechanism import VELOCITY, Mechanism


@dataclass(frozen=True, eq=False)
class Hold:
    """A frame's material `point`, which is in its own axes.

    `normal` and `ahead` are in the world's.
    """

    frame: str
    point: Array
    #: "point", "rolling", "weld" or "sliding".
    kind: str
    normal: Array
    ahead: Array
    friction: float
    #: The way that it slides, if its speed shows none.
    slip: Array


def _rows(mechanism: Mechanism, terms: Terms, hold: Hold) -> tuple[Array, Array, Array]:
    """The Jacobian's rows (m, nv), their acceleration when a is zero (m,), and the load (m, nv) of
    each multiplier.
    """
    body = mechanism.frame(hold.frame)
    lever = terms.frames.rotation[body] @ hold.point
    spin = terms.frames.spin[body]
    to_point = np.block([[np.eye(3), -hat(lever)], [np.zeros((3, 3)), np.eye(3)]])
    jacobian = to_point @ terms.jacobians[body]
    bias = to_point @ terms.biases[body]
    bias[:3] += cross(spin, cross(spin, lever))
    if hold.kind == "sliding":
        velocity = terms.frames.velocity[body] + cross(spin, lever)
        along = velocity - (velocity @ hold.normal) * hold.normal
        # the declared blend at the very slowest speeds
        along = along + max(0.0, 1e-5 - size(along)) * hold.slip
        force = hold.normal - hold.friction * along / (size(along) or 1.0)
        return (
            (hold.normal @ jacobian[:3])[None],
            np.array([hold.normal @ bias[:3]]),
            (force @ jacobian[:3])[None],
        )
    held = np.eye(6)[: 6 if hold.kind == "weld" else 3]
    gamma = held @ bias
    if hold.kind == "rolling":
        held = np.vstack([held, np.r_[0, 0, 0, hold.normal]])
        gamma = np.r_[
            gamma,
            hold.normal @ bias[3:] + (spin @ hold.ahead) * (spin @ cross(hold.ahead, hold.normal)),
        ]
    return held @ jacobian, gamma, held @ jacobian


def held_solution(
    mechanism: Mechanism, terms: Terms, free: Array, holds: list[Hold], measured: Array | None
) -> tuple[Array, Array]:
    """The accelerations, and the ground's generalised load, each (sources + 1, nv), with `support`
    as the last source.

    `free` (sources, nv) are the accelerations with nothing held. `measured` (nv,) is the one that
    the support follows.
    """
    jacobian, gamma, loads = (
        np.concatenate(x) for x in zip(*(_rows(mechanism, terms, x) for x in holds), strict=True)
    )
    loops = terms.rows.independent @ terms.rows.jacobian
    response = constrained(terms.mass, loads, loops, np.zeros((len(loads), len(loops))))[0]
    wanted = np.vstack(
        [-free @ jacobian.T, 0 * gamma if measured is None else jacobian @ measured + gamma]
    )
    wanted[VELOCITY] -= gamma
    multipliers = np.linalg.lstsq(jacobian @ response.T, wanted.T, rcond=1e-10)[0].T
    return np.vstack([free, 0 * free[0]]) + multipliers @ response, multipliers @ loads
