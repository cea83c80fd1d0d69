"""A URDF as a list of bodies, each on one elementary joint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from .curves import Law, composed, declared_law, polynomial
from .geometry import Array, cross, norm, transform

#: A plant file, or one of its tables, as dicts and tuples with every key present.
Table = Mapping[str, Any]

_FLOATING_POSITIONS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FLOATING_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")
_FREEDOMS = {"fixed": 0, "revolute": 1, "prismatic": 1, "floating": 6}


@dataclass(frozen=True, eq=False)
class Body:
    """A link, or one of the massless carriages that make up a planar joint.

    A revolute or prismatic joint stands at `multiplier` × its coordinate + `offset`, which covers
    mimic joints. One that follows a curve has `laws`. Those two numbers and `curvature` then
    describe the curve at one posture: see `at`.
    """

    joint: str
    parent: int
    #: (4, 4): the joint's frame in the parent's.
    origin: Array = field(default_factory=transform)
    kind: Literal["fixed", "revolute", "prismatic", "floating"] = "fixed"
    axis: Array = field(default_factory=lambda: np.zeros(3))
    #: Where its coordinates start in v and in q. A follower has its leader's.
    v_index: int = 0
    q_index: int = 0
    multiplier: float = 1.0
    offset: float = 0.0
    curvature: float = 0.0
    laws: tuple[Law, ...] = ()
    damping: float = 0.0
    friction: float = 0.0
    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    #: (3, 3): about the centre of mass, in the body's axes.
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))

    @property
    def columns(self) -> slice:
        """The entries of v that move its joint."""
        return slice(self.v_index, self.v_index + _FREEDOMS[self.kind])

    @property
    def screw(self) -> Array:
        """The unit twist (6,) along or about `axis`."""
        if self.kind == "prismatic":
            return np.concatenate([self.axis, np.zeros(3)])
        return np.concatenate([np.zeros(3), self.axis])

    @property
    def motion_subspace(self) -> Array:
        """The twist relative to the parent, in its own axes, per unit rate: (6, freedoms)."""
        if self.kind == "fixed":
            return np.zeros((6, 0))
        if self.kind == "floating":
            return np.eye(6)
        return self.multiplier * self.screw[:, None]

    def joint_bias(self, v: Array) -> Array:
        """Return the rate (6,) of that twist while v stays constant. Only a curve gives any."""
        return np.asarray(self.curvature * v[self.v_index] ** 2 * self.screw)

    def at(self, q: Array) -> "Body":
        """Return the body with its curve replaced by the parabola that matches it at `q`."""
        if not self.laws:
            return self
        leader = float(q[self.q_index])
        point = composed(self.laws, leader)
        return replace(
            self,
            multiplier=point.slope,
            offset=point.value - point.slope * leader,
            curvature=point.curvature,
        )

    def position(self, q: Array) -> float:
        """Return a revolute joint's angle (rad), or a prismatic joint's travel (m)."""
        return float(self.multiplier * q[self.q_index] + self.offset)

    def floating_pose(self, q: Array) -> Array:
        """Return the 4×4 transform across a floating joint."""
        entries = np.array(q[self.q_index : self.q_index + 7])
        rotation = Rotation.from_quat(entries[3:])
        return transform(rotation.as_matrix(), entries[:3])

    def displacement(self, position: float) -> Array:
        """Return the 4×4 transform across a revolute or prismatic joint at `position`."""
        if self.kind == "prismatic":
            return transform(position=position * self.axis)
        rotation = Rotation.from_rotvec(position * self.axis)
        return transform(rotation.as_matrix())


class BodyTree:
    """The bodies of an `urchin.URDF`, in depth-first order with siblings sorted by joint name.

    Body 0 is the world, and the declared frames come last. The coordinates are in the same order,
    but for those that `joint_order` puts first.
    """

    def __init__(self, robot: Any, declaration: Table) -> None:
        self.bodies = [Body("", -1)]
        #: The names of the entries of v and of q.
        self.coordinates: list[str] = []
        self.positions: list[str] = []
        #: The body of each link and declared frame.
        self.links: dict[str, int] = {}
        #: The body of each joint's child.
        self.joints: dict[str, int] = {}
        #: The entries of v that each independent joint owns.
        self.columns: dict[str, list[int]] = {}
        #: The independent revolute, continuous and prismatic joints.
        self.simple_joints: list[str] = []
        #: The position of each joint that is locked, or that follows a locked one.
        self.locked: dict[str, float] = {}
        self._robot = robot
        self._locked = declaration["locked"]
        #: The joint whose own coordinates move each body that has any.
        self._owners: dict[int, str] = {}
        #: The independent joint that moves each follower's body.
        self._leaders: dict[int, str] = {}
        #: By joint. The URDF has each of these as a plain mimic of its leader.
        self._curves = {table["joint"]: declared_law(table) for table in declaration["coupling"]}

        base = Body("", 0)
        if declaration["floating_base"]:
            base = self._floating(Body("base", 0))
        self._add_links(base)
        self._number_coordinates(declaration["joint_order"])
        self._give_followers_their_coordinates()
        for frame in declaration["frame"]:
            self._add_frame(frame)

    def _add_links(self, base: Body) -> None:
        root = self._robot.base_link.name
        self._add_link(base, root)
        waiting = self._joints_below(root)
        while waiting:
            joint = waiting.pop()
            self._add_link(self._body_on(joint), joint.child)
            self.joints[joint.name] = self.links[joint.child]
            waiting += self._joints_below(joint.child)

    def _joints_below(self, link: str) -> list[Any]:
        """Return the link's joints in reverse order of name, to be popped from a stack."""
        below = [joint for joint in self._robot.joints if joint.parent == link]
        return sorted(below, key=lambda joint: joint.name, reverse=True)

    def _add_link(self, body: Body, link: str) -> None:
        """Add the body, with the link's mass and inertia."""
        inertial = self._robot.link_map[link].inertial
        axes = inertial.origin[:3, :3]
        body = replace(
            body,
            mass=inertial.mass,
            com=inertial.origin[:3, 3],
            inertia=axes @ inertial.inertia @ axes.T,
        )
        self.links[link] = len(self.bodies)
        self.bodies.append(body)

    def _give_followers_their_coordinates(self) -> None:
        # This waits for the whole tree, since a leader may stand later in it than its follower.
        for index, name in self._leaders.items():
            leader = self.bodies[self.joints[name]]
            self.bodies[index] = replace(
                self.bodies[index],
                v_index=leader.v_index,
                q_index=leader.q_index,
            )

    def _add_frame(self, frame: Table) -> None:
        parent = 0 if frame["parent"] == "world" else self.links[frame["parent"]]
        rotation = Rotation.from_euler("xyz", frame["rpy"])
        origin = transform(rotation.as_matrix(), frame["xyz"])
        self.links[frame["name"]] = len(self.bodies)
        self.bodies.append(Body(f"{frame['name']}_mount", parent, origin))

    def _owned(self, body: Body, joint: str) -> Body:
        """Note that the next body to be added has coordinates, which count as those of `joint`."""
        self._owners[len(self.bodies)] = joint
        return body

    def _number_coordinates(self, order: Sequence[str]) -> None:
        def rank(index: int) -> int:
            joint = self._owners[index]
            if joint not in self.joints:
                return -1  # a floating base
            return order.index(joint) if joint in order else len(order)

        for index in sorted(self._owners, key=rank):
            joint = self._owners[index]
            body = self.bodies[index]
            first = len(self.coordinates)
            self.bodies[index] = replace(body, v_index=first, q_index=len(self.positions))
            if body.kind == "floating":
                self.coordinates += [f"{joint}_{suffix}" for suffix in _FLOATING_VELOCITIES]
                self.positions += [f"{joint}_{suffix}" for suffix in _FLOATING_POSITIONS]
            else:
                self.coordinates.append(body.joint)
                self.positions.append(body.joint)
            self.columns.setdefault(joint, []).extend(range(first, len(self.coordinates)))
        self.simple_joints.sort(key=self.coordinates.index)

    def _floating(self, body: Body) -> Body:
        return self._owned(replace(body, kind="floating"), body.joint)

    def _body_on(self, joint: Any) -> Body:
        """Return the body that a URDF joint carries, as yet without mass."""
        body = Body(joint.name, self.links[joint.parent], joint.origin)
        kind = joint.joint_type
        is_locked = joint.name in self._locked
        if kind == "fixed" or (is_locked and kind in ("planar", "floating")):
            return body
        if kind == "floating":
            return self._floating(body)
        if joint.dynamics is not None:
            body = replace(
                body,
                damping=joint.dynamics.damping or 0,
                friction=joint.dynamics.friction or 0,
            )
        if kind == "planar":
            return self._planar(body, joint.axis)
        body = replace(body, kind="prismatic" if kind == "prismatic" else "revolute")
        return self._single_axis(replace(body, axis=joint.axis), joint)

    def _single_axis(self, body: Body, joint: Any) -> Body:
        """Return a revolute or prismatic joint's body as locked, a follower or independent."""
        leader = joint
        is_curved = False
        laws: tuple[Law, ...] = ()
        # The chain of mimics cannot be longer than this, unless it is a cycle.
        for _ in self._robot.joints:
            mimic = leader.mimic
            if mimic is None:
                break
            law: Law = partial(polynomial, (mimic.offset, mimic.multiplier))
            if leader.name in self._curves:
                law = self._curves[leader.name]
                is_curved = True
            laws = (law, *laws)
            leader = self._robot.joint_map[mimic.joint]

        if leader.name in self._locked or leader.joint_type == "fixed":
            point = composed(laws, self._locked.get(leader.name, 0.0))
            self.locked[joint.name] = point.value
            origin = body.origin @ body.displacement(point.value)
            return Body(joint.name, body.parent, origin)
        if leader is not joint:
            self._leaders[len(self.bodies)] = leader.name
            point = composed(laws, 0.0)
            return replace(
                body,
                multiplier=point.slope,
                offset=point.value,
                laws=laws if is_curved else (),
            )
        self.simple_joints.append(joint.name)
        return self._owned(body, joint.name)

    def _planar(self, body: Body, normal: Array) -> Body:
        """Add the two carriages that slide, and return the body that turns on them."""
        nearest_axis = np.abs(normal).argmax()
        x_axis = np.eye(3)[(nearest_axis + 1) % 3]
        x_axis -= (x_axis @ normal) * normal
        x_axis /= norm(x_axis)
        y_axis = cross(normal, x_axis)
        joint = body.joint
        for suffix, axis in (("x", x_axis), ("y", y_axis)):
            carriage = replace(body, joint=f"{joint}_{suffix}", kind="prismatic", axis=axis)
            body = replace(body, parent=len(self.bodies), origin=transform())
            self.bodies.append(self._owned(carriage, joint))
        body = replace(body, joint=f"{joint}_angle", kind="revolute", axis=normal)
        return self._owned(body, joint)
