"""Read an OpenSim model of version 4: its bodies, joints, couplers, locks and markers."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ...core.errors import listed, unknown_name
from ..description import Description, Remarks
from ..robot import Link, Visual, pose
from ..spec import WORLD, PlantSpec
from .chains import TreeBuilder
from .osim_functions import function_in, number_in, numbers_in, objects_in, text_in
from .osim_joints import joint_chain
from .xml_tree import Node, read_xml

_GROUND = "ground"
_OLDEST_VERSION = 40000  # OpenSim 4.0
_DEFAULT_GRAVITY = (0, -9.80665, 0)
_ZERO = (0, 0, 0)
# Offset frames are followed only this deep, so that a circle of them ends in a refusal.
_MOST_NESTED_FRAMES = 20
_MESH_FOLDERS = ("Geometry/", "", "../Geometry/")
_MESH_SUFFIXES = (".vtp", ".obj", ".stl")


class _Frame(NamedTuple):
    """A body's name, and a 4×4 pose in that body."""

    body: str
    origin: Array


def read_osim(path: Path) -> Description:
    """Read an .osim file. Its muscles and other forces are left out, with a warning."""
    root = read_xml(path)
    if root.tag != "OpenSimDocument" or not root.optional("Model"):
        raise root.refusal("this is not an OpenSim model. Give the model's .osim file.")
    version = root.attributes.get("Version", "")
    if not version.isdecimal() or int(version) < _OLDEST_VERSION:
        raise root.refusal(
            f"the file's version is {version}, from before OpenSim 4. Open it in OpenSim 4 and "
            "save it again."
        )
    return _Translation(root.required("Model"), path).description()


class _Translation:
    """Gathers the tree and the plant-file keys of one <Model>."""

    def __init__(self, model: Node, path: Path) -> None:
        self._model = model
        self._path = path
        name = model.attributes.get("name") or path.stem
        self._builder = TreeBuilder(name, path.resolve().parent)
        self._builder.add_frame(_GROUND, WORLD, np.eye(4))
        self._bodies = {node.text("name"): node for node in objects_in(model, "BodySet")}
        self._coordinates: dict[str, Node] = {}
        # Those of a joint on which the whole model floats. Nothing drives them.
        self._root_coordinates: list[str] = []

    def description(self) -> Description:
        """Translate the whole model. Call this once."""
        self._add_joints()
        self._add_couplers()
        self._add_markers()
        remarks = self._remarks()
        return Description(self._builder.robot, self._spec(), remarks=remarks)

    def _add_joints(self) -> None:
        """Add the joints from the ground outward, in whatever order the file lists them."""
        waiting = objects_in(self._model, "JointSet")
        while waiting:
            links = self._builder.robot.links
            ready = [
                joint
                for joint in waiting
                if self._frame(joint, "socket_parent_frame").body in links
            ]
            if not ready:
                raise waiting[0].refusal(
                    "this joint is not joined to the ground. Make its parent the body nearer to it."
                )
            for joint in ready:
                self._add_joint(joint)
            waiting = [joint for joint in waiting if joint not in ready]
        for name, body in self._bodies.items():
            if name not in self._builder.robot.links:
                raise body.refusal(f"the body '{name}' has no joint. Add one.")

    def _add_joint(self, joint: Node) -> None:
        """Hang a joint's child body on its parent, which is in the tree already."""
        parent = self._frame(joint, "socket_parent_frame")
        child = self._frame(joint, "socket_child_frame")
        if child.body in self._builder.robot.links:
            raise joint.refusal(
                f"'{child.body}' has a second joint, which closes a loop. Declare that with "
                "[[loop]] instead."
            )
        coordinates = {node.text("name"): node for node in objects_in(joint, "coordinates")}
        self._coordinates |= coordinates
        chain = joint_chain(joint, coordinates)
        link = _read_body(self._bodies[child.body], self._path.parent)
        end = chain.end @ np.linalg.inv(child.origin)
        self._builder.attach(link, parent.body, parent.origin, chain.joints, end)
        for slide in chain.indirect:
            self._builder.attach(Link(f"{slide.name}_link"), parent.body, parent.origin, [slide])
        free_slides = sum(step.kind == "prismatic" and not step.coupling for step in chain.joints)
        if parent.body == _GROUND and free_slides > 1:
            self._root_coordinates += coordinates

    def _add_couplers(self) -> None:
        """Turn each enforced coupler into a coupling, and refuse any other constraint."""
        for node in objects_in(self._model, "ConstraintSet"):
            if text_in(node, "isEnforced") == "false":
                continue
            leaders = text_in(node, "independent_coordinate_names").split()
            follower = text_in(node, "dependent_coordinate_name")
            if node.tag != "CoordinateCouplerConstraint" or len(leaders) != 1:
                name = node.attributes.get("name", "")
                raise node.refusal(
                    f"the {node.tag} '{name}' is not read: only couplers of one coordinate are. "
                    "Remove it, and declare it with [[loop]] in a plant file."
                )
            if follower not in self._coordinates:
                raise node.refusal(str(unknown_name("coordinate", follower, self._coordinates)))
            scale = number_in(node, "scale_factor", 1)
            self._builder.couple(follower, function_in(node, leaders[0], scale))

    def _add_markers(self) -> None:
        for marker in objects_in(self._model, "MarkerSet"):
            parent = self._frame(marker, "socket_parent_frame")
            name = marker.text("name")
            location = pose(numbers_in(marker, "location", _ZERO))
            self._builder.add_frame(name, parent.body, parent.origin @ location)

    def _remarks(self) -> Remarks:
        """Warn of the forces that are left out."""
        remarks = Remarks()
        forces = Counter(node.tag for node in objects_in(self._model, "ForceSet"))
        if forces:
            kinds = listed(f"{count} {kind}" for kind, count in forces.items())
            message = (
                f"{self._path}: muscles and other forces are left out ({kinds}). Joint torques "
                "stand for them all."
            )
            remarks.note("forces_left_out", message, kinds=list(forces))
        return remarks

    def _spec(self) -> PlantSpec:
        """Return gravity, and the coordinates that are locked, prescribed or passive."""
        locked = {}
        free = {}
        for name, node in self._coordinates.items():
            if self._builder.robot.joints[name].coupling:
                continue
            if text_in(node, "locked") == "true":
                locked[name] = number_in(node, "default_value", 0)
            else:
                free[name] = node
        gravity = numbers_in(self._model, "gravity", _DEFAULT_GRAVITY)
        return PlantSpec(
            gravity=tuple(gravity.tolist()),
            locked=locked,
            prescribed=tuple(name for name in free if text_in(free[name], "prescribed") == "true"),
            passive=tuple(name for name in self._root_coordinates if name in free),
        )

    def _frame(
        self, holder: Node, socket: str, scope: Node | None = None, depth: int = 0
    ) -> _Frame:
        """Follow a socket, through any offset frames, to a body.

        Args:
            holder: The joint, marker or offset frame that has the socket.
            socket: The socket's tag. Its text is a path, such as /bodyset/pelvis.
            scope: The joint or marker at which the search began, if that is not `holder`.
            depth: How many offset frames have been followed so far.
        """
        scope = scope or holder
        *folders, name = holder.required(socket).content.split("/")
        folder = folders[-1] if folders else None
        for frame in self._offset_frames(name, folder, scope):
            if frame is not holder and depth < _MOST_NESTED_FRAMES:
                offset = _read_offset(frame)
                parent = self._frame(frame, "socket_parent", scope, depth + 1)
                return _Frame(parent.body, parent.origin @ offset)
        if not self._is_body(name):
            raise holder.refusal(
                f"<{socket}> names '{name}', which is no body or offset frame. Correct it."
            )
        return _Frame(name, np.eye(4))

    def _offset_frames(self, name: str, folder: str | None, scope: Node) -> Iterator[Node]:
        """Yield the offset frames that a path ending in FOLDER/NAME may mean, likeliest first.

        Those of the joint or body named `folder` come first, and then those of `scope`. An offset
        frame may have a body's name, so for such a name the rest of the model is not searched.
        """
        is_body = self._is_body(name)
        if is_body and folder in ("bodyset", ""):
            return
        members = objects_in(self._model, "JointSet") + objects_in(self._model, "BodySet")
        owners = []
        if folder is not None:
            owners = [node for node in members if node.attributes.get("name") == folder]
        owners.append(scope)
        if not is_body:
            owners.append(self._model)
        for owner in owners:
            for node in owner.descendants():
                if node.tag == "PhysicalOffsetFrame" and node.attributes.get("name") == name:
                    yield node

    def _is_body(self, name: str) -> bool:
        return name in self._bodies or name == _GROUND


def _read_offset(frame: Node) -> Array:
    """Return the 4×4 pose of an offset frame, whose angles are about the moving x, y and z."""
    offset = pose(numbers_in(frame, "translation", _ZERO))
    angles = numbers_in(frame, "orientation", _ZERO)
    offset[:3, :3] = Rotation.from_euler("XYZ", angles).as_matrix()
    return offset


def _read_body(body: Node, folder: Path) -> Link:
    """Read a <Body>. Its meshes are looked for from `folder`."""
    name = body.text("name")
    mass = number_in(body, "mass", 0)
    xx, yy, zz, xy, xz, yz = numbers_in(body, "inertia", [0] * 6)
    if min(mass, xx, yy, zz) < 0:
        raise body.refusal(
            f"the body '{name}' has a negative mass or moment of inertia. Correct it."
        )
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    visuals = _read_meshes(body, folder)
    com = numbers_in(body, "mass_center", _ZERO)
    return Link(name, mass, com, inertia, visuals, f"line {body.line}")


def _read_meshes(body: Node, folder: Path) -> tuple[Visual, ...]:
    """Return a body's meshes. One that is missing is kept only where it deserves a warning."""
    # OpenSim keeps its bones with itself, so a model that has none beside it lacks nothing.
    has_bones = (folder / "Geometry").is_dir() or (folder / "../Geometry").is_dir()
    visuals = []
    for mesh in objects_in(body, "attached_geometry"):
        if mesh.tag != "Mesh":
            continue
        scale = tuple(numbers_in(mesh, "scale_factors", (1, 1, 1)).tolist())
        named = text_in(mesh, "mesh_file")
        found = _find_mesh(Path(named).stem, folder)
        if found or has_bones:
            visuals.append(Visual("mesh", scale, mesh=found or named))
    return tuple(visuals)


def _find_mesh(stem: str, folder: Path) -> str | None:
    """Return the path from `folder` to a mesh of this name, in any format that OpenSim reads."""
    for subfolder in _MESH_FOLDERS:
        for suffix in _MESH_SUFFIXES:
            file = f"{subfolder}{stem}{suffix}"
            if (folder / file).is_file():
                return file
    return None
