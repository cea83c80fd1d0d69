"""Read a URDF strictly.

Pinocchio's own parser zeroes a mass it cannot read and drops tags it does not know. Here every
number is read or refused, and whatever is left out is reported.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed
from ..couplings import Coupling, Polynomial
from ..description import Description, Remarks
from ..robot import COORDINATES_BY_KIND, Joint, Link, Robot, Visual, pose
from ..spec import UNBOUNDED, WORLD, PlantSpec
from .urdf_drives import read_drives
from .urdf_extensions import note_unknown, springs_and_loops
from .xml_tree import Node, read_xml

_SHAPES = ("box", "cylinder", "capsule", "sphere", "mesh")
_ZERO = (0, 0, 0)
# A moment of inertia (kg·m²) may be this far below zero, which is only rounding.
_INERTIA_ROUNDING = 1e-12
# A flat or thin body lies on the edge of the triangle inequality, and rounded digits can put it
# beyond. So it may be broken by this share of the largest principal moment.
_TRIANGLE_TOLERANCE = 1e-3
_SHORTEST_AXIS = 1e-9


class _Limits(NamedTuple):
    """What a <limit> says. Infinity stands for no limit."""

    lower: float = -np.inf
    upper: float = np.inf
    effort: float = np.inf
    velocity: float = np.inf


def read_urdf(path: Path, text: str | None = None) -> Description:
    """Read a URDF file, or `text` if that is given in its place.

    Either way, messages name the path, and meshes are looked for from its folder.
    """
    root = read_xml(path, text)
    if root.tag != "robot":
        raise root.refusal(
            f"the top element is <{root.tag}>, not <robot>. Give a URDF, or an .xml file of MJCF."
        )
    remarks = Remarks()
    unused_tags = note_unknown(root, remarks)
    robot = _read_robot(root, remarks)
    armature, transmissions = read_drives(root, robot, remarks)
    if armature or transmissions:
        unused_tags.discard("transmission")
    springs = springs_and_loops(root, robot, remarks)
    if springs:
        unused_tags.discard("gazebo")
    if unused_tags:
        tags = listed(sorted(unused_tags))
        remarks.ignored.append(f"Tags that do not affect the dynamics: {tags}.")
    spec = PlantSpec(armature=armature, spring=springs, transmission=transmissions)
    return Description(robot, spec, remarks=remarks)


def _read_robot(root: Node, remarks: Remarks) -> Robot:
    """Read the links and the joints, which are not yet known to form a tree."""
    materials = _named_materials(root)
    links: dict[str, Link] = {}
    for node in root.every("link"):
        link = _read_link(node, materials, remarks)
        _refuse_duplicate(node, links)
        links[link.name] = link
    if not links:
        raise root.refusal("the robot has no <link>. Check that this is the whole, expanded model.")
    joints: dict[str, Joint] = {}
    for node in root.every("joint"):
        joint = _read_joint(node, remarks)
        _refuse_duplicate(node, joints)
        joints[joint.name] = joint
    if WORLD not in links and any(joint.parent == WORLD for joint in joints.values()):
        links = {WORLD: Link(WORLD)} | links  # Gazebo and Drake take it for the ground
    name = root.attributes.get("name", "").strip() or root.path.stem
    return Robot(name, links, joints, root.path.resolve().parent)


def _refuse_duplicate(node: Node, taken: dict[str, Link] | dict[str, Joint]) -> None:
    name = node.text("name")
    if name in taken:
        raise node.refusal(f"this name is a duplicate of {taken[name].place}. Rename one of them.")


def _named_materials(root: Node) -> dict[str, Node]:
    """Return the materials that have a colour, by name.

    One that a visual defines may be used in any other. Those at the top come last, and so win.
    """
    materials = {}
    for node in (*root.descendants(), *root.children):
        if node.tag == "material" and node.every("color"):
            materials[node.attributes.get("name", "")] = node
    return materials


def _origin(parent: Node) -> Array:
    """Return the 4×4 pose that a node's <origin> gives. Without one, it is the identity."""
    node = parent.optional("origin")
    if node is None:
        return pose()
    origin = pose(node.vector("xyz", 3, _ZERO), node.vector("rpy", 3, _ZERO))
    if "quat_xyzw" in node.attributes:
        quaternion = np.array(node.vector("quat_xyzw", 4))
        if "rpy" in node.attributes or not quaternion.any():
            raise node.refusal(
                "<origin> needs either rpy or a quat_xyzw that is not zero. Keep one."
            )
        origin[:3, :3] = pin.Quaternion(quaternion).normalized().matrix()
    return origin


def _read_link(node: Node, materials: dict[str, Node], remarks: Remarks) -> Link:
    """Read a <link>. Without an <inertial>, it has no mass."""
    visuals = _read_visuals(node, materials, remarks)
    place = f"line {node.line}"
    inertial = node.optional("inertial")
    if inertial is None:
        return Link(node.text("name"), visuals=visuals, place=place)
    mass_node = inertial.required("mass")
    mass = mass_node.number("value")
    if mass < 0:
        raise mass_node.refusal(f"the mass is negative ({mass:g} kg). Give the real mass.")
    origin = _origin(inertial)
    com = origin[:3, 3]
    axes = origin[:3, :3]
    inertia = _read_inertia(inertial.required("inertia"), remarks)
    return Link(node.text("name"), mass, com, axes @ inertia @ axes.T, visuals, place)


def _read_inertia(node: Node, remarks: Remarks) -> Array:
    """Return the 3×3 inertia (kg·m²) in the axes of its <inertial>, and warn if no body has it."""
    xx, xy, xz, yy, yz, zz = map(node.number, ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"))
    least = min(xx, yy, zz)
    if least < -_INERTIA_ROUNDING:
        raise node.refusal(f"a moment of inertia is negative ({least:g} kg·m²). Correct it.")
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    low, middle, high = np.linalg.eigvalsh(inertia)
    if low + middle < high * (1 - _TRIANGLE_TOLERANCE) or low < -_TRIANGLE_TOLERANCE * high:
        message = (
            f"{node.place}: no real body has the principal inertias {low:.3g}, {middle:.3g} and "
            f"{high:.3g} kg·m² (they break the triangle inequality). They are used as given."
        )
        remarks.note("impossible_inertia", message, place=node.place, part=node.part)
    return inertia


def _read_visuals(link: Node, materials: dict[str, Node], remarks: Remarks) -> tuple[Visual, ...]:
    """Read a link's visuals. They change no number, so a faulty one gives only a warning."""
    visuals = []
    for node in link.every("visual"):
        try:
            visuals.append(_read_visual(node, materials))
        except AffineDriftError as error:
            message = f"{error} This visual is not drawn."
            fault = str(error).partition(f"{node.part}: ")[2]  # the message after its place
            remarks.note("bad_visual", message, place=node.place, part=node.part, name=fault)
    return tuple(visuals)


def _read_visual(node: Node, materials: dict[str, Node]) -> Visual:
    shapes = node.required("geometry").children
    if not shapes or shapes[0].tag not in _SHAPES:
        raise node.refusal("<geometry> needs a box, cylinder, capsule, sphere or mesh.")
    shape = shapes[0]
    rgba = _read_colour(node, materials)
    filename = ""
    if shape.tag == "mesh":
        size = shape.vector("scale", 3, (1, 1, 1))
        filename = shape.attributes.get("filename", "").strip()
    elif shape.tag == "box":
        size = shape.vector("size", 3)
    elif shape.tag == "sphere":
        size = (shape.number("radius"),)
    else:
        size = (shape.number("radius"), shape.number("length"))
    return Visual(shape.tag, size, _origin(node), rgba, filename)


def _read_colour(visual: Node, materials: dict[str, Node]) -> tuple[float, ...] | None:
    """Return the last colour that a visual's materials give, by themselves or by their names."""
    rgba = None
    for material in visual.every("material"):
        named = materials.get(material.attributes.get("name", ""), material)
        colours = material.every("color") or named.every("color")
        for colour in colours:
            rgba = colour.vector("rgba", 4)
    return rgba


def _read_joint(node: Node, remarks: Remarks) -> Joint:
    """Read a <joint>. Of a fixed or a floating one, only the links and the origin count."""
    name = node.text("name")
    kind = node.text("type")
    if kind not in COORDINATES_BY_KIND:
        raise node.refusal(
            f"the joint type '{kind}' is unknown. Use one of: {listed(COORDINATES_BY_KIND)}."
        )
    parent = node.required("parent").text("link")
    child = node.required("child").text("link")
    place = f"line {node.line}"
    if kind in ("fixed", "floating"):
        return Joint(name, kind, parent, child, _origin(node), place=place)
    axis = _read_axis(node)
    damping, friction = _read_dynamics(node)
    limits = _read_limits(node, kind, remarks)
    return Joint(
        name,
        kind,
        parent,
        child,
        _origin(node),
        axis,
        lower=limits.lower,
        upper=limits.upper,
        effort=limits.effort,
        velocity=limits.velocity,
        damping=damping,
        friction=friction,
        coupling=_read_mimic(node),
        place=place,
    )


def _read_axis(joint: Node) -> Array:
    """Return a joint's axis as a unit vector. URDF's default is x."""
    node = joint.optional("axis")
    if node is None:
        return np.array([1.0, 0.0, 0.0])
    axis = np.array(node.vector("xyz", 3))
    length = float(np.linalg.norm(axis))
    if length < _SHORTEST_AXIS:
        raise node.refusal('the axis is zero. Give a direction, such as xyz="0 0 1".')
    direction: Array = axis / length
    return direction


def _read_dynamics(joint: Node) -> tuple[float, float]:
    """Return a joint's damping and its friction."""
    node = joint.optional("dynamics")
    if node is None:
        return 0.0, 0.0
    damping = node.number("damping", 0.0)
    friction = node.number("friction", 0.0)
    if damping < 0 or friction < 0:
        raise node.refusal("negative damping or friction would add energy. Use zero or more.")
    return damping, friction


def _read_mimic(joint: Node) -> Coupling | None:
    node = joint.optional("mimic")
    if node is None:
        return None
    leader = node.text("joint")
    offset = node.number("offset", 0.0)
    multiplier = node.number("multiplier", 1.0)
    return Polynomial(leader, (offset, multiplier))


def _read_limits(joint: Node, kind: str, remarks: Remarks) -> _Limits:
    """Read a joint's limits. Exporters write zero for one that nobody gave them."""
    node = joint.optional("limit")
    if node is None:
        if kind in ("revolute", "prismatic"):
            message = f"{joint.place}: there is no <limit>, so range and effort are unbounded."
            remarks.note("bad_limit", message, place=joint.place, part=joint.part, name="missing")
        return _Limits()
    lower, upper, effort, velocity = (node.limit(key, 0.0) for key in _Limits._fields)
    if lower > upper and kind != "continuous":
        message = f"{node.place}: the lower limit is above the upper; the range is ignored."
        remarks.note("bad_limit", message, place=joint.place, part=joint.part, name="reversed")
    if lower >= upper or kind in ("continuous", "planar"):
        lower, upper = UNBOUNDED
    if effort <= 0:
        effort = np.inf
    if velocity <= 0:
        velocity = np.inf
    return _Limits(lower, upper, effort, velocity)
