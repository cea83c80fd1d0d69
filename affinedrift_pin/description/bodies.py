"""Building descriptions: composite bodies, simple shapes, beams and mirror images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, norm, unit
from .robot import Link, Robot, Visual, plane_axes, pose

Colour = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Lump:
    """A mass (kg) at `com` (m), with its inertia (kg·m²) about that point."""

    mass: float
    com: Array
    inertia: Array


def composite(name: str, lumps: Sequence[Lump], visuals: Sequence[Visual] = ()) -> Link:
    mass = sum(lump.mass for lump in lumps)
    com = np.sum([lump.mass * lump.com for lump in lumps], axis=0) / mass
    inertia = np.zeros((3, 3))
    for lump in lumps:
        offset = lump.com - com
        inertia += lump.inertia + lump.mass * (
            offset @ offset * np.eye(3) - np.outer(offset, offset)
        )
    return Link(name, mass, com, inertia, tuple(visuals))


def rod(start: Array, end: Array, radius: float, colour: Colour | None) -> Visual:
    along = unit(end - start)
    origin = pose((start + end) / 2)
    origin[:3, :3] = np.column_stack([*plane_axes(along), along])
    return Visual("cylinder", (radius, float(norm(end - start))), origin, colour)


def ball(centre: Array, radius: float, colour: Colour | None) -> Visual:
    return Visual("sphere", (radius,), pose(centre), colour)


def capsule(start: Array, end: Array, radius: float, colour: Colour) -> list[Visual]:
    return [rod(start, end, radius, colour), ball(start, radius, colour), ball(end, radius, colour)]


def mirrored(robot: Robot) -> Robot:
    """The image in the x-z plane.

    Each joint value gives the image of the posture that it gave before.
    """
    flip = np.diag([1.0, -1.0, 1.0, 1.0])
    turn = flip[:3, :3]
    links = [
        replace(
            link,
            com=turn @ link.com,
            inertia=turn @ link.inertia @ turn,
            visuals=tuple(
                replace(visual, origin=flip @ visual.origin @ flip) for visual in link.visuals
            ),
        )
        for link in robot.links.values()
    ]
    joints = [
        replace(
            joint,
            origin=flip @ joint.origin @ flip,
            axis=turn @ joint.axis * (1 if joint.kind == "prismatic" else -1),
        )
        for joint in robot.joints.values()
    ]
    return robot.updated(links, joints)


@dataclass(frozen=True, eq=False)
class Beam:
    """A slender beam. Its functions take distances (m) along it and give EI (N·m²) and kg/m."""

    start: float
    end: float
    rigidity: Callable[[Array], Array]
    density: Callable[[Array], Array]

    def hinges(self, count: int) -> tuple[Array, Array]:
        """Where each hinge stands (m) and its stiffness (N·m/rad).

        Each takes the compliance of one equal span and stands at that compliance's centre, so the
        error falls with the square of `count`.
        """
        stations, width = _midpoints(self.start, self.end, 60 * count)
        compliance = (width / self.rigidity(stations)).reshape(count, -1)
        total = compliance.sum(axis=1)
        return (compliance * stations.reshape(count, -1)).sum(axis=1) / total, 1 / total

    def lump(self, start: float, end: float, origin: float, radius: float) -> Lump:
        """The thin-walled stretch from `start` to `end`, in a frame at `origin` whose -z runs along
        the beam.
        """
        stations, width = _midpoints(start, end, 200)
        masses = width * self.density(stations)
        mass = float(masses.sum())
        centre = float(masses @ stations / mass)
        across = float(masses @ (stations - centre) ** 2) + mass * (radius**2 / 2 + width**2 / 12)
        return Lump(
            mass, np.array([0.0, 0.0, origin - centre]), np.diag([across, across, mass * radius**2])
        )

    def first_frequency(self, tip_mass: float, tip_inertia: float) -> float:
        """Hz, clamped at the start, from the flexibility of the continuous beam."""
        stations, width = _midpoints(self.start, self.end, 200)
        points = np.r_[stations, self.end]
        levers = np.vstack([np.maximum(points[:, None] - stations, 0), np.ones(len(stations))])
        weighted = (
            np.sqrt(np.r_[width * self.density(stations), tip_mass, tip_inertia])[:, None] * levers
        )
        slowest = np.linalg.norm(weighted * np.sqrt(width / self.rigidity(stations)), 2)
        return float(1 / (2 * np.pi * slowest))


def _midpoints(start: float, end: float, count: int) -> tuple[Array, float]:
    width = (end - start) / count
    return start + width * (np.arange(count) + 0.5), width
