"""The components of an OpenSim model, wherever they stand, and the frames that they refer to.

From version 4, a component names a frame by a path in a socket. Before that it named a body, and a
joint stood inside its child.
"""

import posixpath
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ..robot import pose
from .osim_functions import flag_in, numbers_in, objects_in, text_in
from .xml_tree import Node

GROUND = "ground"
ZERO = (0, 0, 0)
_SETS = ("BodySet", "JointSet", "ConstraintSet", "ForceSet", "MarkerSet", "ComponentSet")
_OFFSET_FRAME = "PhysicalOffsetFrame"
# Components and offset frames are followed only this deep, so that a circle ends in a refusal.
_DEEPEST = 20


class Frame(NamedTuple):
    """A body's name, and a 4×4 pose in that body."""

    body: str
    origin: Array

    def moved(self, offset: Array) -> "Frame":
        return Frame(self.body, self.origin @ offset)


class Document:
    """A <Model>.

    Attributes:
        paths: Every component's path, in the order of the file.
        bodies: Each <Body> but the ground, by a name that no other has.
    """

    def __init__(self, model: Node) -> None:
        self.paths: dict[Node, str] = {}
        ground = model.optional("ground") or model
        self._add(ground.optional("Ground") or Node("Ground", {}, model.path, 0, ""), "/ground", 0)
        self._add_parts(model, "", 0)
        self.bodies: dict[str, Node] = {}
        self._body_names: dict[Node, str] = {}
        for node in self.every("Ground", "Body"):
            name = GROUND if node.tag == "Ground" else node.text("name")
            if name in self.bodies:
                name = self.paths[node].strip("/").replace("/", "_")
            if name != GROUND:
                self.bodies[name] = node
            self._body_names[node] = name

    def _add(self, node: Node, path: str, depth: int) -> None:
        if depth > _DEEPEST:
            raise node.refusal(f"components are nested over {_DEEPEST} deep. Flatten the model.")
        self.paths[node] = path
        self._add_parts(node, path, depth + 1)

    def _add_parts(self, owner: Node, path: str, depth: int) -> None:
        folders = {tag: f"{path}/{tag.lower()}" for tag in _SETS}
        folders |= dict.fromkeys(("components", "frames", "Joint"), path)
        for tag, folder in folders.items():
            for node in objects_in(owner, tag):
                self._add(node, f"{folder}/{node.attributes.get('name', '')}", depth)

    def every(self, *tags: str) -> list[Node]:
        """List the components that have one of these tags."""
        return [node for node in self.paths if node.tag in tags]

    @property
    def joints(self) -> list[Node]:
        return [node for node in self.paths if node.tag.endswith("Joint")]

    def joint_frames(self, joint: Node) -> tuple[Frame, Frame]:
        """Return a joint's parent frame and its child frame."""
        if not joint.optional("parent_body"):
            return self.frame(joint, "parent_frame"), self.frame(joint, "child_frame")
        inside = posixpath.dirname(self.paths[joint])
        holder = next(name for node, name in self._body_names.items() if self.paths[node] == inside)
        in_parent = offset_in(joint, "location_in_parent", "orientation_in_parent")
        parent = self.frame(joint, "parent_body").moved(in_parent)
        child = Frame(holder, offset_in(joint, "location", "orientation"))
        return (child, parent) if flag_in(joint, "reverse") else (parent, child)

    def frame(self, holder: Node, socket: str, depth: int = 0) -> Frame:
        """Follow a socket, or the tag that an older file has for it, to a body."""
        named = text_in(holder, f"socket_{socket}") or text_in(holder, socket)
        target = self._target(holder, named)
        if target is None or depth > _DEEPEST:
            raise holder.refusal(
                f"the {socket} of '{holder.attributes.get('name', holder.tag)}' is '{named}', "
                "which is no body or offset frame. Correct it."
            )
        if target.tag != _OFFSET_FRAME:
            return Frame(self._body_names[target], np.eye(4))
        parent = self.frame(target, "parent", depth + 1)
        return parent.moved(offset_in(target, "translation", "orientation"))

    def _target(self, holder: Node, named: str) -> Node | None:
        """Find the frame that a path means.

        Paths in files from other tools are often not exact. OpenSim then goes by the last name, and
        here the frame whose path ends most like it wins, then the holder's own, then a body.
        """
        own_path = self.paths[holder]
        exact = posixpath.normpath(posixpath.join(own_path, named))
        ending = named.split("/")[::-1]

        def likeness(node: Node) -> tuple[bool, int, bool, bool]:
            path = self.paths[node]
            shared = posixpath.commonprefix([ending, path.split("/")[::-1]])
            return path == exact, len(shared), path.startswith(f"{own_path}/"), node.tag == "Body"

        candidates = [
            node
            for node in self.every("Ground", "Body", _OFFSET_FRAME)
            if node is not holder
            and posixpath.basename(self.paths[node]) == posixpath.basename(exact)
        ]
        return max(candidates, key=likeness, default=None)


def offset_in(node: Node, position: str, angles: str = "") -> Array:
    """Return the 4×4 pose in two children, whose angles are about the moving x, y and z."""
    offset = pose(numbers_in(node, position, ZERO))
    offset[:3, :3] = Rotation.from_euler("XYZ", numbers_in(node, angles, ZERO)).as_matrix()
    return offset
