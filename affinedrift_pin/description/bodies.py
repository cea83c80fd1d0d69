"""Parts to build a description from: composite bodies, simple shapes, beams and mirror images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, norm, unit
from .robot import Link, Robot, Visual, plane_axes, pose

#: Red, green, blue and opacity, each from 0 to 1.
Colour = tuple[float, ...]

# Integrals along a beam use the midpoint rule, with this many points.
_STATIONS = 200
_STATIONS_PER_HINGE = 60


@dataclass(frozen=True, eq=False)
class Lump:
    """A mass (kg) at `com` (m), with its inertia (kg·m²) about that point."""

    mass: float
    com: Array
    inertia: Array


def composite(name: str, lumps: Sequence[Lump], visuals: Sequence[Visual] = ()) -> Link:
    """Join lumps, all given in the link's frame, into one rigid link."""
    mass = sum(lump.mass for lump in lumps)
    com = np.sum([lump.mass * lump.com for lump in lumps], axis=0) / mass
    inertia = np.zeros((3, 3))
    for lump in lumps:
        offset = lump.com - com
        parallel_axis = offset @ offset * np.eye(3) - np.outer(offset, offset)
        inertia += lump.inertia + lump.mass * parallel_axis
    return Link(name, mass, com, inertia, tuple(visuals))


def rod(start: Array, end: Array, radius: float, colour: Colour | None) -> Visual:
    """Return a cylinder between two points (m)."""
    along = unit(end - start)
    origin = pose((start + end) / 2)
    origin[:3, :3] = np.column_stack([*plane_axes(along), along])
    length = float(norm(end - start))
    return Visual("cylinder", (radius, length), origin, colour)


def ball(centre: Array, radius: float, colour: Colour | None) -> Visual:
    return Visual("sphere", (radius,), pose(centre), colour)


def capsule(start: Array, end: Array, radius: float, colour: Colour) -> list[Visual]:
    """Return a rod with a ball on each end."""
    return [rod(start, end, radius, colour), ball(start, radius, colour), ball(end, radius, colour)]


def mirrored(robot: Robot) -> Robot:
    """Return the robot's mirror image in the x-z plane.

    Each joint value gives the image of the posture that it gave before.
    """
    flip_pose = np.diag([1.0, -1.0, 1.0, 1.0])
    flip = flip_pose[:3, :3]
    links = []
    for link in robot.links.values():
        visuals = tuple(
            replace(visual, origin=flip_pose @ visual.origin @ flip_pose) for visual in link.visuals
        )
        inertia = flip @ link.inertia @ flip
        links.append(replace(link, com=flip @ link.com, inertia=inertia, visuals=visuals))
    joints = []
    for joint in robot.joints.values():
        # A mirror reverses the sense of a turn, but not that of a slide.
        sense = 1 if joint.kind == "prismatic" else -1
        origin = flip_pose @ joint.origin @ flip_pose
        joints.append(replace(joint, origin=origin, axis=flip @ joint.axis * sense))
    return robot.updated(links, joints)


@dataclass(frozen=True, eq=False)
class Beam:
    """A slender beam.

    Attributes:
        start: Where it begins, as a distance (m) along its line.
        end: Where it ends (m).
        rigidity: Gives the bending stiffness EI (N·m²) at such distances.
        density: Gives the mass per length (kg/m) at such distances.
    """

    start: float
    end: float
    rigidity: Callable[[Array], Array]
    density: Callable[[Array], Array]

    def hinges(self, count: int) -> tuple[Array, Array]:
        """Return the places (m) and stiffnesses (N·m/rad) of hinges that stand in for the beam.

        Each takes the compliance of one equal span and stands at that compliance's centre, so the
        error falls with the square of `count`.
        """
        stations, width = _midpoints(self.start, self.end, _STATIONS_PER_HINGE * count)
        compliance = (width / self.rigidity(stations)).reshape(count, -1)
        total = compliance.sum(axis=1)
        moment = (compliance * stations.reshape(count, -1)).sum(axis=1)
        return moment / total, 1 / total

    def lump(self, start: float, end: float, origin: float, radius: float) -> Lump:
        """Return the stretch from `start` to `end` as a thin-walled tube of this radius.

        Its frame stands at the distance `origin`, and -z runs along the beam. All are in metres.
        """
        stations, width = _midpoints(start, end, _STATIONS)
        masses = width * self.density(stations)
        mass = float(masses.sum())
        centre = float(masses @ stations / mass)
        from_offsets = float(masses @ (stations - centre) ** 2)
        from_slices = mass * (radius**2 / 2 + width**2 / 12)
        transverse = from_offsets + from_slices
        com = np.array([0.0, 0.0, origin - centre])
        return Lump(mass, com, np.diag([transverse, transverse, mass * radius**2]))

    def first_frequency(self, tip_mass: float, tip_inertia: float) -> float:
        """Return the lowest bending frequency (Hz) of the continuous beam, clamped at its start.

        The tip carries a body of this mass (kg) and moment of inertia (kg·m²).
        """
        stations, width = _midpoints(self.start, self.end, _STATIONS)
        # A unit bend at a station moves each point beyond it by its lever, and turns the tip by 1.
        points = np.r_[stations, self.end]
        levers = np.maximum(points[:, None] - stations, 0)
        influence = np.vstack([levers, np.ones(len(stations))])
        inertias = np.r_[width * self.density(stations), tip_mass, tip_inertia]
        compliances = width / self.rigidity(stations)
        # The singular values of this matrix are 1 / ω of the modes.
        weighted = np.sqrt(inertias)[:, None] * influence * np.sqrt(compliances)
        largest = np.linalg.norm(weighted, 2)
        return float(1 / (2 * np.pi * largest))


def _midpoints(start: float, end: float, count: int) -> tuple[Array, float]:
    """Return the centres of `count` equal slices, and their width."""
    width = (end - start) / count
    return start + width * (np.arange(count) + 0.5), width
