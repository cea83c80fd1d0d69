"""Read a URDF strictly.

Pinocchio's own parser zeroes a mass it cannot read and drops tags it does not know. Here every
number is read or refused, and whatever is left out is reported.
"""

from pathlib import Path

import numpy as np
import pinocchio as pin

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed, suggestion
from ..couplings import Coupling, Polynomial
from ..description import Description, Remarks
from ..plausibility import looks_like_degrees
from ..robot import COORDINATES_BY_KIND, Joint, Link, Robot, Visual, pose
from ..spec import WORLD, PlantSpec
from .urdf_extensions import note_springs_and_loops, rotor_inertias
from .xml_tree import Node, read_xml

_CHILD_TAGS = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual"),
    "inertial": ("origin", "mass", "inertia"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
}
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity"),
    "dynamics": ("damping", "friction"),
    "mimic": ("joint", "multiplier", "offset"),
}
_OTHER_TOOLS_TAGS = {
    "calibration", "collision", "collision_checking", "contact", "gazebo", "material", "mujoco",
    "ros2_control", "safety_controller", "self_collision_checking", "self_filter", "sensor", "transmission",
}  # fmt: skip


def read_urdf(path: Path, text: str | None = None) -> Description:
    """`text` stands for the file's own.

    Messages still name the path, and meshes are looked for from its folder.
    """
    root = read_xml(path, text)
    remarks = Remarks()
    if root.tag != "robot":
        raise root.refusal(
            f"the top element is <{root.tag}>, not <robot>. Give a URDF, or an .xml file of MJCF."
        )
    foreign = _note_unknown(root, remarks)
    # A material that one visual defines may be used by name in any other.
    materials = [
        node
        for node in (*root.descendants(), *root.children)
        if node.tag == "material" and node.every("color")
    ]
    colours = {node.attributes.get("name", ""): node for node in materials}
    links: dict[str, Link] = {}
    joints: dict[str, Joint] = {}
    for node in root.every("link"):
        links[_new_name(node, links)] = _read_link(node, colours, remarks)
    if not links:
        raise root.refusal("the robot has no <link>. Check that this is the whole, expanded model.")
    for node in root.every("joint"):
        joints[_new_name(node, joints)] = _read_joint(node, remarks)
    if WORLD not in links and any(joint.parent == WORLD for joint in joints.values()):
        links = {WORLD: Link(WORLD)} | links  # Gazebo and Drake take it for the ground
    robot = Robot(
        root.attributes.get("name", "").strip() or path.stem, links, joints, path.resolve().parent
    )
    _check_tree(robot, path)
    armature = rotor_inertias(root, robot, remarks)
    foreign -= note_springs_and_loops(root, robot, remarks) | (
        {"transmission"} if armature else set()
    )
    if foreign:
        remarks.ignored.append(f"Tags that do not affect the dynamics: {listed(sorted(foreign))}.")
    return Description(robot, PlantSpec(armature=armature), remarks=remarks)


def _new_name(node: Node, taken: dict[str, Link] | dict[str, Joint]) -> str:
    name = node.text("name")
    if name in taken:
        raise node.refusal(f"this name is a duplicate of {taken[name].place}. Rename one of them.")
    return name


def _note_unknown(node: Node, remarks: Remarks) -> set[str]:
    """Warn of tags and attributes that may be misspelt; return the tags meant for other tools."""
    foreign = set()
    for name in node.attributes:
        if name not in _ATTRIBUTES.get(node.tag, (name,)):
            message = f"{node.place}: the attribute {name} of <{node.tag}> is ignored."
            if name.startswith("quat"):
                raise node.refusal(
                    f"<{node.tag}> uses {name}, which is not read. Give the rotation as rpy or "
                    "quat_xyzw."
                )
            close = suggestion(name.lower(), set(_ATTRIBUTES[node.tag]) - set(node.attributes))
            harmless = not close and node.tag in ("dynamics", "limit")
            if harmless:
                remarks.ignored.append(message)
            else:
                remarks.note(
                    "unknown_attribute",
                    message + close,
                    place=node.place,
                    attribute=name,
                    part=node.part,
                    name=name,
                )
    rpy = node.attributes.get("rpy", "").split() if node.tag == "origin" else []
    if any(
        word.lstrip("-").replace(".", "", 1).isdecimal() and looks_like_degrees(float(word))
        for word in rpy
    ):
        remarks.note(
            "suspect_unit",
            f"{node.place}: rpy looks like degrees, but is read as radians.",
            place=node.place,
            part=node.part,
        )
    for child in node.children if node.tag in _CHILD_TAGS else ():
        if child.tag in _CHILD_TAGS[node.tag]:
            foreign |= _note_unknown(child, remarks)
        elif child.tag in _OTHER_TOOLS_TAGS or ":" in child.tag:
            foreign.add(child.tag)
        else:
            loop = "loop" in child.tag or "constraint" in child.tag
            fix = " Declare loops with [[loop]] in a plant file." if loop else ""
            fix = fix or suggestion(child.tag.lower(), _CHILD_TAGS[node.tag])
            remarks.note(
                "unknown_tag",
                f"{child.place}: the unknown tag <{child.tag}> is ignored.{fix}",
                place=child.place,
                tag=child.tag,
                part=child.part,
                name=child.tag,
            )
    return foreign


def _origin(parent: Node) -> Array:
    node = parent.optional("origin")
    if node is None:
        return pose()
    origin = pose(*(node.vector(key, 3, (0, 0, 0)) for key in ("xyz", "rpy")))
    if "quat_xyzw" in node.attributes:
        quaternion = np.array(node.vector("quat_xyzw", 4))
        if "rpy" in node.attributes or not quaternion.any():
            raise node.refusal(
                "<origin> needs either rpy or a quat_xyzw that is not zero. Keep one."
            )
        origin[:3, :3] = pin.Quaternion(quaternion).normalized().matrix()
    return origin


def _read_link(node: Node, colours: dict[str, Node], remarks: Remarks) -> Link:
    visuals = []
    for visual in node.every("visual"):
        try:
            visuals.append(_read_visual(visual, colours))
        except AffineDriftError as error:
            remarks.note(
                "bad_visual",
                f"{error} This visual is not drawn.",
                place=visual.place,
                part=visual.part,
            )
    inertial = node.optional("inertial")
    if inertial is None:
        return Link(node.text("name"), visuals=tuple(visuals), place=f"line {node.line}")
    mass = inertial.required("mass").number("value")
    if mass < 0:
        raise inertial.required("mass").refusal(
            f"the mass is negative ({mass:g} kg). Give the real mass."
        )
    origin = _origin(inertial)
    inertia = (
        origin[:3, :3] @ _read_inertia(inertial.required("inertia"), remarks) @ origin[:3, :3].T
    )
    return Link(
        node.text("name"), mass, origin[:3, 3], inertia, tuple(visuals), place=f"line {node.line}"
    )


def _read_inertia(node: Node, remarks: Remarks) -> Array:
    xx, xy, xz, yy, yz, zz = (
        node.number(key) for key in ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
    )
    if min(xx, yy, zz) < -1e-12:
        raise node.refusal(
            f"a moment of inertia is negative ({min(xx, yy, zz):g} kg·m²). Correct it."
        )
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    low, middle, high = np.linalg.eigvalsh(inertia)
    if low + middle < high * (1 - 1e-3) or low < -1e-3 * high:
        remarks.note(
            "impossible_inertia",
            f"{node.place}: no real body has the principal inertias {low:.3g}, {middle:.3g} and "
            f"{high:.3g} kg·m² (they break the triangle inequality). They are used as given.",
            place=node.place,
            part=node.part,
        )
    return inertia


def _read_visual(node: Node, colours: dict[str, Node]) -> Visual:
    shapes = node.required("geometry").children
    if not shapes or shapes[0].tag not in ("box", "cylinder", "capsule", "sphere", "mesh"):
        raise node.refusal("<geometry> needs a box, cylinder, capsule, sphere or mesh.")
    shape = shapes[0]
    rgba = None
    for material in node.every("material"):
        named = colours.get(material.attributes.get("name", ""), material)
        for colour in material.every("color") or named.every("color"):
            rgba = colour.vector("rgba", 4)
    if shape.tag == "mesh":
        filename = shape.attributes.get("filename", "").strip()
        return Visual("mesh", shape.vector("scale", 3, (1, 1, 1)), _origin(node), rgba, filename)
    if shape.tag == "box":
        return Visual("box", shape.vector("size", 3), _origin(node), rgba)
    if shape.tag == "sphere":
        return Visual("sphere", (shape.number("radius"),), _origin(node), rgba)
    return Visual(shape.tag, (shape.number("radius"), shape.number("length")), _origin(node), rgba)


def _read_joint(node: Node, remarks: Remarks) -> Joint:
    name = node.text("name")
    kind = node.text("type")
    if kind not in COORDINATES_BY_KIND:
        raise node.refusal(
            f"the joint type '{kind}' is unknown. Use one of: {listed(COORDINATES_BY_KIND)}."
        )
    parent, child = (node.required(tag).text("link") for tag in ("parent", "child"))
    if kind in ("fixed", "floating"):
        return Joint(name, kind, parent, child, _origin(node), place=f"line {node.line}")
    axis_node, dynamics, mimic = (node.optional(tag) for tag in ("axis", "dynamics", "mimic"))
    axis = np.array(axis_node.vector("xyz", 3) if axis_node else (1.0, 0.0, 0.0))
    if np.linalg.norm(axis) < 1e-9:
        raise (axis_node or node).refusal(
            'the axis is zero. Give a direction, such as xyz="0 0 1".'
        )
    damping, friction = (
        dynamics.number(key, 0.0) if dynamics else 0.0 for key in ("damping", "friction")
    )
    if min(damping, friction) < 0:
        raise (dynamics or node).refusal(
            "negative damping or friction would add energy. Use zero or more."
        )
    lower, upper, effort, velocity = _read_limits(node, kind, remarks)
    return Joint(
        name,
        kind,
        parent,
        child,
        _origin(node),
        axis / np.linalg.norm(axis),
        lower=lower,
        upper=upper,
        effort=effort,
        velocity=velocity,
        damping=damping,
        friction=friction,
        coupling=_read_mimic(mimic) if mimic else None,
        place=f"line {node.line}",
    )


def _read_mimic(node: Node) -> Coupling:
    return Polynomial(
        node.text("joint"), (node.number("offset", 0.0), node.number("multiplier", 1.0))
    )


def _read_limits(node: Node, kind: str, remarks: Remarks) -> tuple[float, float, float, float]:
    """Lower, upper, effort and velocity. Exporters write zero for a limit that nobody gave them."""
    limit = node.optional("limit")
    if limit is None:
        if kind in ("revolute", "prismatic"):
            remarks.note(
                "bad_limit",
                f"{node.place}: there is no <limit>, so range and effort are unbounded.",
                place=node.place,
                part=node.part,
                name="missing",
            )
        return -np.inf, np.inf, np.inf, np.inf
    lower, upper, effort, velocity = (
        limit.limit(key, 0.0) for key in ("lower", "upper", "effort", "velocity")
    )
    if lower > upper and kind != "continuous":
        remarks.note(
            "bad_limit",
            f"{limit.place}: the lower limit is above the upper; the range is ignored.",
            place=node.place,
            part=node.part,
            name="reversed",
        )
    if lower >= upper or kind in ("continuous", "planar"):
        lower = -np.inf
        upper = np.inf
    return lower, upper, effort if effort > 0 else np.inf, velocity if velocity > 0 else np.inf


def _check_tree(robot: Robot, path: Path) -> None:
    parents: dict[str, str] = {}
    for joint in robot.joints.values():
        place = f"{path}, {joint.place}, joint '{joint.name}'"
        for link in (joint.parent, joint.child):
            if link not in robot.links:
                raise AffineDriftError(
                    f"{place}: the link '{link}' is not defined.{suggestion(link, robot.links)} "
                    "Add the link or correct the name."
                )
        if joint.child in parents:
            raise AffineDriftError(
                f"{place}: the link '{joint.child}' has two parents (also joint "
                f"'{parents[joint.child]}'). A URDF is a tree: cut the loop here and close it "
                "with [[loop]] in a plant file."
            )
        parents[joint.child] = joint.name
    roots = [name for name in robot.links if name not in parents]
    if len(roots) > 1:
        raise AffineDriftError(
            f"{path}: the links {listed(roots)} are all roots. Join them into one tree."
        )
    unreached = set(robot.joints) - {joint.name for joint in (robot.walk() if roots else ())}
    if unreached:
        raise AffineDriftError(
            f"{path}: the joints {listed(sorted(unreached))} form a cycle. A URDF is a tree: cut "
            "the cycle and close it with [[loop]] in a plant file."
        )
