"""Joints of other formats as chains of URDF's own, with massless links between them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ..robot import Joint, Link, Robot, Visual
from ..spec import WORLD


class TreeBuilder:
    """Gathers links and joints under a root named `world`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.robot = Robot(name, {WORLD: Link(WORLD)}, {}, folder)

    def free_name(self, wanted: str, taken: Collection[str] = ()) -> str:
        """A name that no link has yet, nor any of `taken`."""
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
        """Hang a link on `parent` through `joints`, whose parents and children are filled in here.

        `origin` comes before the first joint's own origin, and `end` after the last joint.
        """
        steps = list(joints)
        if not steps or (end is not None and not np.allclose(end, np.eye(4), rtol=0, atol=1e-15)):
            mount = self.free_name(f"{link.name}_mount", self.robot.joints)
            steps.append(Joint(mount, "fixed", "", "", np.eye(4) if end is None else end))
        for step in steps:
            child = (
                link
                if step is steps[-1]
                else Link(self.free_name(f"{step.name}_link", [link.name]))
            )
            self.robot = self.robot.updated(
                [child],
                [replace(step, parent=parent, child=child.name, origin=origin @ step.origin)],
            )
            parent = child.name
            origin = np.eye(4)

    def add_frame(self, name: str, parent: str, origin: Array) -> str:
        """A massless link, under this name or one like it."""
        name = self.free_name(name, self.robot.joints)
        self.attach(Link(name), parent, origin)
        return name

    def add_visual(self, link: str, visual: Visual) -> None:
        own = self.robot.links[link]
        self.robot = self.robot.updated([replace(own, visuals=(*own.visuals, visual))])


def ball_hinges(name: str, origin: Array) -> list[Joint]:
    """Three hinges at one centre, which turn about the moving x, y and z axes."""
    origins = (origin, np.eye(4), np.eye(4))
    return [
        Joint(f"{name}_{x}", "continuous", "", "", at, axis)
        for x, at, axis in zip("xyz", origins, np.eye(3), strict=True)
    ]
