"""A tree of links and joints as plain data, and the rules for walking it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from ..core.arrays import Array, unit
from ..core.errors import AffineDriftError, listed, suggestion
from .couplings import Coupling

#: URDF's kinds of joint, and how many degrees of freedom each has.
COORDINATES_BY_KIND = {
    "revolute": 1,
    "continuous": 1,
    "prismatic": 1,
    "planar": 3,
    "floating": 6,
    "fixed": 0,
}
#: The parent of whatever is fixed to the world itself. No URDF link can have this name.
GROUND = ""


def pose(
    xyz: Sequence[float] | Array = (0, 0, 0), rpy: Sequence[float] | Array = (0, 0, 0)
) -> Array:
    """Return the 4×4 transform of a URDF origin (m, rad)."""
    transform = np.eye(4)
    transform[:3, :3] = pin.rpy.rpyToMatrix(*map(float, rpy))
    transform[:3, 3] = xyz
    return transform


@dataclass(frozen=True, eq=False)
class Visual:
    """A shape that is only drawn.

    Attributes:
        shape: "box", "cylinder", "capsule", "sphere" or "mesh".
        size: A box's sides, a cylinder's or a capsule's radius and length, or a sphere's radius
            (m). For a mesh, its scale along each axis.
        origin: Its 4×4 pose in the link.
        rgba: Its colour, if it has one.
        mesh: A mesh's file, as the model names it.
    """

    shape: str
    size: tuple[float, ...]
    origin: Array = field(default_factory=pose)
    rgba: tuple[float, ...] | None = None
    mesh: str = ""


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid body.

    Attributes:
        mass: In kg.
        com: The centre of mass (m), in the link's frame.
        inertia: About the centre of mass, in the link's axes (kg·m²).
        place: Where it was declared, for messages.
    """

    name: str
    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))
    visuals: tuple[Visual, ...] = ()
    place: str = ""


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint between the links `parent` and `child`, as URDF has it.

    Units are radians and N·m for a joint that turns, and metres and N for one that slides.

    Attributes:
        kind: One of `COORDINATES_BY_KIND`.
        origin: Its 4×4 pose in the parent link.
        axis: A unit vector in the joint's own axes.
        lower: The lower end of its range.
        upper: The upper end of its range.
        effort: The limit on its load.
        velocity: The limit on its speed.
        damping: The viscous load for each unit of speed.
        friction: The load of Coulomb friction.
        coupling: How it follows another joint, if it does.
        place: Where it was declared, for messages.
        default: Where it stands in a motion that leaves it out. With None, a motion must have it.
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
    place: str = ""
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
        """The name of the link that is no joint's child."""
        children = {joint.child for joint in self.joints.values()}
        return next(name for name in self.links if name not in children)

    @property
    def mass(self) -> float:
        return sum(link.mass for link in self.links.values())

    def beyond(self, link: str) -> list[str]:
        """List this link and every link that it carries."""
        return [link, *(joint.child for joint in self.walk(link))]

    def mass_beyond(self, link: str) -> float:
        """Return the mass (kg) of this link and every link that it carries."""
        return sum(self.links[name].mass for name in self.beyond(link))

    def moving_joints(self) -> list[Joint]:
        """List the joints that can have friction or a drive: all but the fixed and the floating."""
        return [joint for joint in self.joints.values() if joint.kind not in ("fixed", "floating")]

    def walk(
        self, start: str | None = None, ranks: Mapping[str, float] | None = None
    ) -> Iterator[Joint]:
        """Yield the joints below a link, depth first.

        Siblings go by their `ranks`, and without those by name, as Pinocchio reads a URDF.
        """
        below: dict[str, list[Joint]] = {name: [] for name in (*self.links, GROUND)}
        names = sorted(self.joints)
        if ranks:
            names.sort(key=ranks.__getitem__)
        for name in reversed(names):
            joint = self.joints[name]
            below[joint.parent].append(joint)
        pending = list(below[self.root if start is None else start])
        while pending:
            joint = pending.pop()
            yield joint
            pending += below[joint.child]

    def updated(self, links: Iterable[Link] = (), joints: Iterable[Joint] = ()) -> "Robot":
        """Return a copy with these links and joints added, in place of any of the same name."""
        return replace(
            self,
            links=self.links | {link.name: link for link in links},
            joints=self.joints | {joint.name: joint for joint in joints},
        )

    def with_joint_changed(self, name: str, /, **changes: Any) -> "Robot":
        """Return a copy in which one joint has other values for some of its fields."""
        return self.updated(joints=[replace(self.joints[name], **changes)])

    def with_frame(self, name: str, parent: str, origin: Array) -> "Robot":
        """Return a copy with a massless link fixed to `parent`, at the 4×4 pose `origin`."""
        mount = Joint(f"{name}_mount", "fixed", parent, name, origin)
        return self.updated([Link(name)], [mount])


def check_tree(robot: Robot, source: str) -> None:
    """Refuse a negative mass, and joints that do not join the links into one tree.

    `source` is what messages call the model.
    """
    for body in robot.links.values():
        if body.mass < 0:
            raise AffineDriftError(
                f"{source}: the mass of '{body.name}' is negative ({body.mass:g} kg). Give the "
                "real mass."
            )
    carried_by: dict[str, str] = {}  # the name of each link's joint
    for joint in robot.joints.values():
        place = ", ".join(filter(None, [source, joint.place, f"joint '{joint.name}'"]))
        for link in (joint.parent, joint.child):
            if link not in robot.links:
                raise AffineDriftError(
                    f"{place}: the link '{link}' is not defined.{suggestion(link, robot.links)} "
                    "Add the link or correct the name."
                )
        if joint.child in carried_by:
            raise AffineDriftError(
                f"{place}: the link '{joint.child}' has two parents (also joint "
                f"'{carried_by[joint.child]}'). A URDF is a tree: cut the loop here and close it "
                "with [[loop]] in a plant file."
            )
        carried_by[joint.child] = joint.name
    roots = [name for name in robot.links if name not in carried_by]
    if len(roots) > 1:
        raise AffineDriftError(
            f"{source}: the links {listed(roots)} are all roots. Join them into one tree."
        )
    unreached = set(robot.joints)
    if roots:
        unreached -= {joint.name for joint in robot.walk()}
    if unreached:
        raise AffineDriftError(
            f"{source}: the joints {listed(sorted(unreached))} form a cycle. A URDF is a tree: cut "
            "the cycle and close it with [[loop]] in a plant file."
        )


def plane_axes(normal: Array) -> tuple[Array, Array]:
    """Return a right-handed pair of unit vectors square to the unit vector `normal`.

    They are (x, y) for z, (y, z) for x and (z, x) for y.
    """
    nearest = int(np.argmax(np.abs(normal)))
    next_axis = np.eye(3)[(nearest + 1) % 3]
    first = unit(next_axis - normal * (next_axis @ normal))
    return first, np.cross(normal, first)
