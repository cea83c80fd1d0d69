"""Textbook mechanisms, solved on paper.

Each function gives the acceleration by source, at one state.
"""

import numpy as np

from ..geometry import Array, cross


def pendulum(
    q: float,
    v: float,
    u: float,
    mass: float,
    length: float,
    g: float,
) -> dict[str, Array]:
    """Solve a point mass on a rod: a = -(g / l) sin q + u / (m l²), whatever v is.

    q is from the downward vertical.
    """
    return {
        "gravity": np.array([-g / length * np.sin(q)]),
        "velocity": np.array([0.0 * v]),
        "torque": np.array([u / (mass * length**2)]),
    }


def _two_links(
    q: Array,
    v: Array,
    u: Array,
    masses: Array,
    lengths: Array,
    centres: Array,
    inertias: Array,
    g: float,
) -> tuple[Array, dict[str, Array]]:
    """Return M and the loads of a planar chain of two links.

    q1 is from the downward vertical and q2 is relative. `centres` (m) are along the links, and
    `inertias` are about them.
    """
    m1, m2 = masses
    c1, c2 = centres
    l1 = lengths[0]
    outer = inertias[1] + m2 * c2**2
    inner = inertias[0] + m1 * c1**2 + m2 * l1**2
    coupling = m2 * l1 * c2
    shared = outer + coupling * np.cos(q[1])
    mass = np.array(
        [
            [inner + 2 * shared - outer, shared],
            [shared, outer],
        ]
    )
    outer_weight = g * m2 * c2 * np.sin(q.sum())
    inner_weight = g * (m1 * c1 + m2 * l1) * np.sin(q[0])
    v1, v2 = v
    rate_products = np.array([v2 * (2 * v1 + v2), -(v1**2)])
    return mass, {
        "gravity": -np.array([inner_weight + outer_weight, outer_weight]),
        "velocity": coupling * np.sin(q[1]) * rate_products,
        "shoulder": np.array([u[0], 0.0]),
        "elbow": np.array([0.0, u[1]]),
    }


def double_pendulum(
    q: Array,
    v: Array,
    u: Array,
    masses: Array,
    lengths: Array,
    centres: Array,
    g: float,
) -> dict[str, Array]:
    """Solve two links with point masses at `centres` (m) along them.

    q1 is from the downward vertical and q2 is relative.
    """
    mass, loads = _two_links(q, v, u, masses, lengths, centres, np.zeros(2), g)
    return {name: np.linalg.solve(mass, load) for name, load in loads.items()}


def arm_2r(
    q: Array,
    v: Array,
    u: Array,
    tip_force: Array,
    masses: Array,
    lengths: Array,
    g: float,
) -> dict[str, Array]:
    """Solve two uniform rods with a force at the tip.

    q1 is from the horizontal. `tip_force` (N) is horizontal, then upward.
    """
    from_vertical = q + np.array([np.pi / 2, 0.0])
    inertias = masses * lengths**2 / 12
    mass, loads = _two_links(from_vertical, v, u, masses, lengths, lengths / 2, inertias, g)
    angles = np.cumsum(q)
    horizontal, upward = tip_force
    moments = lengths * (np.cos(angles) * upward - np.sin(angles) * horizontal)
    loads["tip_force"] = np.array([moments.sum(), moments[1]])
    return {name: np.linalg.solve(mass, load) for name, load in loads.items()}


def bead(
    position: Array,
    velocity: Array,
    force: Array,
    mass: float,
) -> dict[str, tuple[Array, Array]]:
    """Solve a bead on a fixed ring about the origin.

    Each source has its acceleration (2,) and then the ring's reaction (2,).
    """
    radius_squared = position @ position
    centripetal = -position * (velocity @ velocity) / radius_squared
    radial_force = position * (force @ position) / radius_squared
    return {
        "velocity": (centripetal, mass * centripetal),
        "force": ((force - radial_force) / mass, -radial_force),
    }


def free_body(
    rotation: Array,
    twist: Array,
    wrench: Array,
    mass: float,
    inertia: Array,
    gravity: Array,
) -> dict[str, Array]:
    """Solve a free rigid body for the rate (6,) of its twist.

    Twist, wrench and inertia are in body axes, at the centre of mass.
    """
    velocity = twist[:3]
    spin = twist[3:]
    gyroscopic = np.linalg.solve(inertia, cross(spin, inertia @ spin))
    return {
        "gravity": np.r_[rotation.T @ gravity, 0, 0, 0],
        "velocity": -np.r_[cross(spin, velocity), gyroscopic],
        "wrench": np.r_[wrench[:3] / mass, np.linalg.solve(inertia, wrench[3:])],
    }
