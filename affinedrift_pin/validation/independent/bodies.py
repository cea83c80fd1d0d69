"""A URDF as a list of bodies, each on one elementary joint."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from .curves import Law, chained, declared_law, polynomial
from .geometry import Array, cross, free_pose, size, transform

_FREE_POSITIONS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FREE_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")


@dataclass(frozen=True, eq=False)
class Body:
    """A link, or one of the massless carriages that make up a planar joint.

    A turn or a slide stands at `multiplier` × its coordinate + `offset`, which covers mimic joints.
    One that follows a curve has `laws`, and those two and `curvature` then describe that curve at
    one posture: see `at`.
    """

    joint: str
    parent: int
    origin: Array = field(default_factory=transform)  # 4×4: the joint in the parent's frame
    kind: Literal["fixed", "turn", "slide", "free"] = "fixed"
    axis: Array = field(default_factory=lambda: np.zeros(3))
    column: int = 0  # where its coordinate starts in v
    place: int = 0  # and in q
    multiplier: float = 1.0
    offset: float = 0.0
    curvature: float = 0.0
    laws: tuple[Law, ...] = ()
    damping: float = 0.0
    friction: float = 0.0
    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    # about com, in the body's axes
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))

    @property
    def columns(self) -> slice:
        return slice(self.column, self.column + {"fixed": 0, "free": 6}.get(self.kind, 1))

    @property
    def directions(self) -> Array:
        """(6, coordinates): its twist relative to the parent, in its own axes, per unit of each
        rate.
        """
        if self.kind in ("fixed", "free"):
            return np.eye(6)[:, : 6 * (self.kind == "free")]
        return np.asarray(self.multiplier * self._screw[:, None])

    @property
    def _screw(self) -> Array:
        return np.concatenate(
            [self.axis, np.zeros(3)] if self.kind == "slide" else [np.zeros(3), self.axis]
        )

    def coasting(self, v: Array) -> Array:
        """(6,): the rate of that twist while v stays constant."""
        return np.asarray(self.curvature * v[self.column] ** 2 * self._screw)

    def at(self, q: Array) -> "Body":
        if not self.laws:
            return self
        value, slope, curvature = chained(self.laws, float(q[self.place]))
        return replace(
            self, multiplier=slope, offset=value - slope * q[self.place], curvature=curvature
        )

    def position(self, q: Array) -> float:
        """The angle (rad) of a turn, or the travel (m) of a slide."""
        return float(self.multiplier * q[self.place] + self.offset)

    def free_pose(self, q: Array) -> Array:
        return free_pose(q[self.place : self.place + 7])


def displacement(kind: str, axis: Array, position: float) -> Array:
    """The 4×4 transform across a turn or a slide."""
    if kind == "slide":
        return transform(position=position * axis)
    return transform(Rotation.from_rotvec(position * axis).as_matrix())


class BodyTree:
    """Body 0 is the world, and a parent comes before its children."""

    def __init__(self, robot: Any, declaration: Mapping[str, Any]) -> None:
        self.bodies = [Body("", -1)]
        self.coordinates: list[str] = []
        self.positions: list[str] = []
        #: The body of each link and declared frame, and of each joint's child.
        self.links: dict[str, int] = {}
        self.joints: dict[str, int] = {}
        #: The entries of v that each independent joint owns.
        self.columns: dict[str, list[int]] = {}
        #: The independent revolute, continuous and prismatic joints.
        self.simple_joints: list[str] = []
        self._robot = robot
        self._locked = declaration["locked"]
        self._followers: dict[int, str] = {}
        #: By joint. The URDF has each of these as a plain mimic of its leader.
        self._curves = {table["joint"]: declared_law(table) for table in declaration["coupling"]}

        free = declaration["floating_base"]
        self._attach(
            self._free("base", 0, transform()) if free else Body("", 0), robot.base_link.name
        )
        waiting = self._joints_below(robot.base_link.name)
        while waiting:
            joint = waiting.pop()
            self._attach(self._jointed(joint), joint.child)
            self.joints[joint.name] = len(self.bodies) - 1
            waiting += self._joints_below(joint.child)
        # A leader may stand later in the tree than its follower.
        for index, name in self._followers.items():
            leader = self.bodies[self.joints[name]]
            self.bodies[index] = replace(
                self.bodies[index], column=leader.column, place=leader.place
            )
        for frame in declaration["frame"]:
            parent = 0 if frame["parent"] == "world" else self.links[frame["parent"]]
            origin = transform(
                Rotation.from_euler("xyz", frame["rpy"]).as_matrix(), np.array(frame["xyz"])
            )
            self.links[frame["name"]] = len(self.bodies)
            self.bodies.append(Body(f"{frame['name']}_mount", parent, origin))

    def _joints_below(self, link: str) -> list[Any]:
        below = [joint for joint in self._robot.joints if joint.parent == link]
        return sorted(below, key=lambda joint: joint.name, reverse=True)

    def _attach(self, body: Body, link: str) -> None:
        inertial = self._robot.link_map[link].inertial
        axes = inertial.origin[:3, :3]
        inertia = axes @ inertial.inertia @ axes.T
        self.links[link] = len(self.bodies)
        self.bodies.append(
            replace(body, mass=inertial.mass, com=inertial.origin[:3, 3], inertia=inertia)
        )

    def _numbered(
        self, body: Body, joint: str, velocities: list[str], positions: list[str]
    ) -> Body:
        body = replace(body, column=len(self.coordinates), place=len(self.positions))
        self.columns.setdefault(joint, []).extend(range(body.columns.start, body.columns.stop))
        self.coordinates += velocities
        self.positions += positions
        return body

    def _free(self, name: str, parent: int, origin: Array) -> Body:
        names = [[f"{name}_{end}" for end in ends] for ends in (_FREE_VELOCITIES, _FREE_POSITIONS)]
        return self._numbered(Body(name, parent, origin, "free"), name, *names)

    def _jointed(self, joint: Any) -> Body:
        body = Body(joint.name, self.links[joint.parent], joint.origin)
        kind = joint.joint_type
        locked = joint.name in self._locked
        if kind == "fixed" or (locked and kind in ("planar", "floating")):
            return body
        if kind == "floating":
            return self._free(joint.name, body.parent, body.origin)
        if joint.dynamics is not None:
            body = replace(
                body, damping=joint.dynamics.damping or 0, friction=joint.dynamics.friction or 0
            )
        if kind == "planar":
            return self._planar(body, joint.axis)
        body = replace(body, kind="slide" if kind == "prismatic" else "turn", axis=joint.axis)
        leader = joint
        is_curved = False
        laws: tuple[Law, ...] = ()
        for _ in self._robot.joints:
            if leader.mimic is None:
                break
            straight = partial(polynomial, (leader.mimic.offset, leader.mimic.multiplier))
            laws = (self._curves.get(leader.name, straight), *laws)
            is_curved = is_curved or leader.name in self._curves
            leader = self._robot.joint_map[leader.mimic.joint]
        if leader.name in self._locked or leader.joint_type == "fixed":
            position = chained(laws, self._locked.get(leader.name, 0.0))[0]
            return Body(
                joint.name, body.parent, body.origin @ displacement(body.kind, body.axis, position)
            )
        if leader is not joint:
            self._followers[len(self.bodies)] = leader.name
            offset, multiplier, _ = chained(laws, 0.0)
            return replace(
                body, multiplier=multiplier, offset=offset, laws=laws if is_curved else ()
            )
        self.simple_joints.append(joint.name)
        return self._numbered(body, joint.name, [joint.name], [joint.name])

    def _planar(self, body: Body, normal: Array) -> Body:
        """Add the two carriages that slide, and return the body that turns on them."""
        first = np.eye(3)[(np.abs(normal).argmax() + 1) % 3]
        first = first - (first @ normal) * normal
        first /= size(first)
        joint = body.joint
        for end, axis in (("x", first), ("y", cross(normal, first))):
            name = f"{joint}_{end}"
            slide = replace(body, joint=name, kind="slide", axis=axis)
            self.bodies.append(self._numbered(slide, joint, [name], [name]))
            body = replace(body, parent=len(self.bodies) - 1, origin=transform())
        name = f"{joint}_angle"
        return self._numbered(
            replace(body, joint=name, kind="turn", axis=normal), joint, [name], [name]
        )
