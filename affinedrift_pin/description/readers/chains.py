"""Build a description from another format, whose joints become chains of URDF's own."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from ...core.arrays import Array
from ...core.schema import parse
from ..couplings import Coupling
from ..description import Description, Remarks, Unread
from ..robot import Joint, Link, Robot, Visual
from ..spec import WORLD, PlantSpec

#: The parent and the child of a joint until `TreeBuilder.attach` fills them in.
UNSET = ""


class TreeBuilder:
    """Gathers links and joints under a root named `world`, and the plant-file keys for them."""

    def __init__(self, name: str, folder: Path) -> None:
        self.robot = Robot(name, {WORLD: Link(WORLD)}, {}, folder)
        self.remarks = Remarks()
        self.armature: dict[str, float] = {}
        self.locked: dict[str, float] = {}
        #: The plant file's lists of tables, such as [[spring]], by key.
        self.tables: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add_table(self, key: str, /, **table: object) -> None:
        self.tables[key].append(table)

    def cannot_read(self, kind: str, part: str) -> None:
        """Record a part of the mechanics that no description can state. See `Unread`."""
        self.remarks.unread.append(Unread(kind, part))

    def moving_joint_names(self) -> list[str]:
        """List the joints that move, in the order in which they were added."""
        return [joint.name for joint in self.robot.joints.values() if joint.kind != "fixed"]

    def description(self, **keys: object) -> Description:
        """Return all that was gathered, with these further keys."""
        gathered = {"armature": self.armature, "locked": self.locked, **self.tables}
        return Description(self.robot, parse(PlantSpec, gathered | keys), remarks=self.remarks)

    def free_name(self, wanted: str, taken: Collection[str] = ()) -> str:
        """Add underscores to a name until no link has it, nor any of `taken`."""
        while wanted in self.robot.links or wanted in taken:
            wanted += "_"
        return wanted

    def attach(
        self,
        link: Link,
        parent: str,
        origin: Array,
        joints: Sequence[Joint] = (),
        end: Array | None = None,
    ) -> None:
        """Hang a link on `parent` through a chain of joints.

        Args:
            link: The new link.
            parent: The name of a link that is in the tree already.
            origin: The 4×4 pose in `parent` from which the first joint's own origin counts.
            joints: The chain. Without any, the link is fixed.
            end: The link's 4×4 pose after the last joint, if it is not at that joint.
        """
        steps = list(joints)
        end = np.eye(4) if end is None else end
        is_at_joint = np.allclose(end, np.eye(4), rtol=0, atol=1e-15)
        if not steps or not is_at_joint:
            mount = self.free_name(f"{link.name}_mount", self.robot.joints)
            steps.append(Joint(mount, "fixed", UNSET, UNSET, end))
        for step in steps:
            if step is steps[-1]:
                child = link
            else:
                child = Link(self.free_name(f"{step.name}_link", [link.name]))
            joint = replace(step, parent=parent, child=child.name, origin=origin @ step.origin)
            self.robot = self.robot.updated([child], [joint])
            parent = child.name
            origin = np.eye(4)

    def add_frame(self, name: str, parent: str, origin: Array) -> str:
        """Fix a massless link to `parent`, and return its name: this one, or one like it."""
        name = self.free_name(name, self.robot.joints)
        self.attach(Link(name), parent, origin)
        return name

    def add_visual(self, link: str, visual: Visual) -> None:
        before = self.robot.links[link]
        after = replace(before, visuals=(*before.visuals, visual))
        self.robot = self.robot.updated([after])

    def couple(self, joint: str, coupling: Coupling) -> None:
        """Make a joint that is in the tree follow another."""
        self.robot = self.robot.with_joint_changed(joint, coupling=coupling)


def ball_hinges(name: str, origin: Array) -> list[Joint]:
    """Return three hinges at one centre, which turn about the moving x, y and z axes."""
    x, y, z = np.eye(3)
    return [
        Joint(f"{name}_x", "continuous", UNSET, UNSET, origin, axis=x),
        Joint(f"{name}_y", "continuous", UNSET, UNSET, axis=y),
        Joint(f"{name}_z", "continuous", UNSET, UNSET, axis=z),
    ]


def joint_displacement(kind: str, move: Array) -> Array:
    """Return the 4×4 transform of a slide or a hinge, where `move` is its axis times its value."""
    twist = np.r_[move, 0, 0, 0] if kind == "prismatic" else np.r_[0, 0, 0, move]
    return np.array(pin.exp6(twist).homogeneous)
