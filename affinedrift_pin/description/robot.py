"""A tree of links and joints as plain data, and the rules for walking it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, unit
from .couplings import Coupling

COORDINATES_BY_KIND = {
    "revolute": 1,
    "continuous": 1,
    "prismatic": 1,
    "planar": 3,
    "floating": 6,
    "fixed": 0,
}
# The parent of whatever is fixed to the world itself. No URDF link can have this name.
GROUND = ""


def pose(
    xyz: Sequence[float] | Array = (0, 0, 0), rpy: Sequence[float] | Array = (0, 0, 0)
) -> Array:
    """The 4×4 transform of a URDF origin (m, rad)."""
    transform = np.eye(4)
    transform[:3, :3] = pin.rpy.rpyToMatrix(*(float(angle) for angle in rpy))
    transform[:3, 3] = xyz
    return transform


@dataclass(frozen=True, eq=False)
class Visual:
    """`size` is a box's sides, a cylinder's or a capsule's radius and length, a sphere's radius or
    a mesh's scale.
    """

    shape: str
    size: tuple[float, ...]
    origin: Array = field(default_factory=pose)
    rgba: tuple[float, ...] | None = None
    mesh: str = ""


@dataclass(frozen=True, eq=False)
class Link:
    """`inertia` (kg·m²) is about the centre of mass `com` (m), in the link's axes."""

    name: str
    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))
    visuals: tuple[Visual, ...] = ()
    place: str = ""  # where it was declared, for messages


@dataclass(frozen=True, eq=False)
class Joint:
    """`origin` places the joint in its parent link; `axis` is a unit vector in the joint's own
    axes.
    """

    name: str
    kind: str
    parent: str
    child: str
    origin: Array = field(default_factory=pose)
    axis: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))
    lower: float = -np.inf
    upper: float = np.inf
    effort: float = np.inf
    velocity: float = np.inf
    damping: float = 0.0
    friction: float = 0.0
    coupling: Coupling | None = None
    place: str = ""  # where it was declared, for messages
    #: Where it stands in a motion that leaves it out. Without this, a motion must have it.
    default: float | None = None


@dataclass(frozen=True, eq=False)
class Robot:
    """A checked tree of links. `folder` is where relative mesh paths start."""

    name: str
    links: dict[str, Link]
    joints: dict[str, Joint]
    folder: Path = Path()

    @property
    def root(self) -> str:
        children = {joint.child for joint in self.joints.values()}
        return next(name for name in self.links if name not in children)

    @property
    def mass(self) -> float:
        return sum(link.mass for link in self.links.values())

    def beyond(self, link: str) -> list[str]:
        """This link and every link that it carries."""
        return [link, *(joint.child for joint in self.walk(link))]

    def mass_beyond(self, link: str) -> float:
        """kg, of this link and every link that it carries."""
        return sum(self.links[name].mass for name in self.beyond(link))

    def walk(self, start: str | None = None) -> Iterator[Joint]:
        """The joints below a link, in Pinocchio's order: depth first, siblings by name."""
        below: dict[str, list[Joint]] = {name: [] for name in (*self.links, GROUND)}
        for name in sorted(self.joints, reverse=True):
            below[self.joints[name].parent].append(self.joints[name])
        pending = list(below[self.root if start is None else start])
        while pending:
            joint = pending.pop()
            yield joint
            pending += below[joint.child]

    def updated(self, links: Iterable[Link] = (), joints: Iterable[Joint] = ()) -> "Robot":
        """A copy in which these links and joints are added, or replace those of the same name."""
        return replace(
            self,
            links=self.links | {link.name: link for link in links},
            joints=self.joints | {joint.name: joint for joint in joints},
        )

    def with_frame(self, name: str, parent: str, origin: Array) -> "Robot":
        """A copy with a massless link fixed to `parent`."""
        return self.updated([Link(name)], [Joint(f"{name}_mount", "fixed", parent, name, origin)])


def plane_axes(normal: Array) -> tuple[Array, Array]:
    """A right-handed pair across `normal`: (x, y) for z, (y, z) for x and (z, x) for y."""
    following = np.eye(3)[(int(np.argmax(np.abs(normal))) + 1) % 3]
    first = unit(following - normal * (following @ normal))
    return first, np.cross(normal, first)
