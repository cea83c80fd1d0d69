"""Bodies drawn at random around a model's own."""

from dataclasses import replace

import numpy as np

from ..description.robot import Link


def scattered_link(link: Link, scatter: float, generator: np.random.Generator) -> Link:
    """A body of another density, stretched along its principal axes, which keeps its inertia physical."""
    density, *stretch = np.exp(scatter * generator.normal(size=4))
    shift = scatter * generator.normal(size=3)
    spread, axes = np.linalg.eigh(np.trace(link.inertia) / 2 * np.eye(3) - link.inertia)
    second_moment = density * axes * (spread * np.square(stretch)) @ axes.T
    com = link.com + axes @ (shift * np.sqrt(np.maximum(spread, 0) / (link.mass or np.inf)))
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return replace(link, mass=link.mass * density, com=com, inertia=inertia)
