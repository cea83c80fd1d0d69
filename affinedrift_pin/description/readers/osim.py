"""Read an OpenSim model: its bodies, joints, locks and markers, and then its forces."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..description import Description
from ..robot import Link, Visual
from ..spec import WORLD
from .chains import TreeBuilder
from .osim_document import GROUND, ZERO, Document, Frame, offset_in
from .osim_forces import add_forces_and_constraints, add_loop
from .osim_functions import flag_in, number_in, numbers_in, objects_in, text_in
from .osim_joints import joint_chain, joint_coordinates
from .xml_tree import Node, read_xml

# The file versions of OpenSim 2 and 3, and the first of 4. Those between were never released.
_OLDER_VERSIONS = range(20001, 30500)
_VERSION_4 = 40000
_DEFAULT_GRAVITY = (0, -9.80665, 0)
_INERTIA_ENTRIES = ("xx", "yy", "zz", "xy", "xz", "yz")
_MESH_FOLDERS = ("Geometry/", "", "../Geometry/")
_MESH_SUFFIXES = (".vtp", ".obj", ".stl")


class _Connection(NamedTuple):
    """A joint, and its frames in the order in which the tree meets them."""

    joint: Node
    inner: Frame
    outer: Frame
    #: Whether the joint's child is the inner frame.
    is_reversed: bool = False
    #: Whether the outer body is in the tree already.
    closes_a_loop: bool = False

    @property
    def is_a_weld_loop(self) -> bool:
        return self.closes_a_loop and self.joint.tag == "WeldJoint"


def read_osim(path: Path) -> Description:
    """Read an .osim file of version 2 or later."""
    root = read_xml(path)
    if root.tag != "OpenSimDocument" or not root.optional("Model"):
        raise root.refusal("this is not an OpenSim model. Give the model's .osim file.")
    version = root.attributes.get("Version", "")
    if not version.isdecimal() or (
        int(version) < _VERSION_4 and int(version) not in _OLDER_VERSIONS
    ):
        raise root.refusal(
            f"the file's version is {version}, which is not read. Open it in OpenSim 4 and save it "
            "again."
        )
    model = root.required("Model")
    document = Document(model)
    tree = TreeBuilder(model.attributes.get("name") or path.stem, path.resolve().parent)
    tree.add_frame(GROUND, WORLD, np.eye(4))

    connections = _from_the_ground_out(document)
    # A body that closes a loop is split into equal copies, which are welded.
    copies = Counter(item.outer.body for item in connections if not item.is_a_weld_loop)
    coordinates: dict[str, Node] = {}
    root_coordinates: list[str] = []
    for connection in connections:
        own = joint_coordinates(connection.joint)
        coordinates |= own
        if _add_joint(tree, document, connection, own, copies[connection.outer.body]):
            root_coordinates += own
    add_forces_and_constraints(tree, document)
    markers = _add_markers(tree, document)

    free = {}
    for name, node in coordinates.items():
        if tree.robot.joints[name].coupling:
            continue
        if flag_in(node, "locked"):
            tree.locked[name] = number_in(node, "default_value", 0)
        else:
            free[name] = node
    return tree.description(
        gravity=numbers_in(model, "gravity", _DEFAULT_GRAVITY),
        prescribed=[name for name, node in free.items() if flag_in(node, "prescribed")],
        passive=[name for name in root_coordinates if name in free],
        markers=markers,
    )


def _from_the_ground_out(document: Document) -> list[_Connection]:
    """Order the joints so that each starts at a body that an earlier one has reached."""
    waiting = [_Connection(joint, *document.joint_frames(joint)) for joint in document.joints]
    reached = {GROUND}
    ordered = []
    while waiting:
        forwards = [item for item in waiting if item.inner.body in reached]
        backwards = [item for item in waiting if item.outer.body in reached]
        if not forwards and not backwards:
            raise waiting[0].joint.refusal("this joint is not joined to the ground. Join it.")
        item = (forwards or backwards)[0]
        waiting = [other for other in waiting if other is not item]
        if not forwards or item.outer.body == GROUND:
            item = _Connection(item.joint, item.outer, item.inner, is_reversed=True)
        ordered.append(item._replace(closes_a_loop=item.outer.body in reached))
        reached.add(item.outer.body)
    for name, body in document.bodies.items():
        if name not in reached:
            raise body.refusal(f"the body '{name}' has no joint. Add one.")
    return ordered


def _add_joint(
    tree: TreeBuilder,
    document: Document,
    connection: _Connection,
    coordinates: dict[str, Node],
    copies: int,
) -> bool:
    """Add a joint and one of the `copies` of its outer body.

    Returns:
        Whether the whole model floats on this joint, so that nothing drives it.
    """
    joint, inner, outer, is_reversed, closes_a_loop = connection
    if inner.body == outer.body:
        raise joint.refusal(f"this joint joins '{inner.body}' to itself. Correct it.")
    if connection.is_a_weld_loop:
        add_loop(tree, joint, [inner, outer])
        return False
    chain = joint_chain(joint, coordinates)
    if is_reversed:
        chain = chain.backwards()
    whole = _read_body(document.bodies[outer.body], tree.robot.folder)
    link = replace(whole, name=outer.body, mass=whole.mass / copies, inertia=whole.inertia / copies)
    if closes_a_loop:
        link = replace(link, name=tree.free_name(f"{outer.body}_copy"), visuals=())
        tree.add_table("loop", name=joint.text("name"), frames=[link.name, outer.body])
    tree.attach(link, *inner, chain.joints, chain.end @ np.linalg.inv(outer.origin))
    for slide in chain.indirect:
        tree.attach(Link(tree.free_name(f"{slide.name}_link")), *inner, [slide])
    free_slides = sum(step.kind == "prismatic" and not step.coupling for step in chain.joints)
    return inner.body == GROUND and free_slides > 1


def _add_markers(tree: TreeBuilder, document: Document) -> dict[str, str]:
    """Make each marker a frame, and return the frames by label, which a body may have too."""
    frames = {}
    for marker in document.every("Marker"):
        parent = document.frame(marker, "body" if marker.optional("body") else "parent_frame")
        label = marker.text("name")
        frames[label] = tree.add_frame(label, *parent.moved(offset_in(marker, "location")))
    return frames


def _read_body(body: Node, folder: Path) -> Link:
    """Read a <Body>. Its meshes are looked for from `folder`."""
    name = body.text("name")
    mass = number_in(body, "mass", 0)
    one_by_one = [number_in(body, f"inertia_{axes}", 0) for axes in _INERTIA_ENTRIES]
    xx, yy, zz, xy, xz, yz = numbers_in(body, "inertia", one_by_one)
    if min(mass, xx, yy, zz) < 0:
        raise body.refusal(
            f"the body '{name}' has a negative mass or moment of inertia. Correct it."
        )
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    com = numbers_in(body, "mass_center", ZERO)
    return Link(name, mass, com, inertia, _read_meshes(body, folder), f"line {body.line}")


def _read_meshes(body: Node, folder: Path) -> tuple[Visual, ...]:
    """Return a body's meshes. One that is missing is kept only where it deserves a warning."""
    # OpenSim keeps its bones with itself, so a model that has none beside it lacks nothing.
    has_bones = (folder / "Geometry").is_dir() or (folder / "../Geometry").is_dir()
    unscaled = (1, 1, 1)
    holder = body.optional("VisibleObject") or body  # before version 4
    visuals = []
    for mesh in objects_in(body, "attached_geometry") + objects_in(holder, "GeometrySet"):
        named = text_in(mesh, "mesh_file") or text_in(mesh, "geometry_file")
        scale = numbers_in(mesh, "scale_factors", unscaled)
        scale *= numbers_in(holder, "scale_factors", unscaled)
        found = _find_mesh(Path(named).stem, folder)
        if named and (found or has_bones):
            visuals.append(Visual("mesh", tuple(scale.tolist()), mesh=found or named))
    return tuple(visuals)


def _find_mesh(stem: str, folder: Path) -> str | None:
    """Return the path from `folder` to a mesh of this name, in any format that OpenSim reads."""
    for subfolder in _MESH_FOLDERS:
        for suffix in _MESH_SUFFIXES:
            file = f"{subfolder}{stem}{suffix}"
            if (folder / file).is_file():
                return file
    return None
