"""Read a URDF strictly.

Pinocchio's own parser zeroes a mass it cannot read and drops tags it does not know. Here every
number is read or refused, and whatever is left out is reported.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._arrays import Array
from .._errors import AffineDriftError, listed, suggestion
from .description import COORDINATES_BY_KIND, Joint, Link, Mimic, Robot, Visual, pose
from .plausibility import looks_like_degrees
from .xml_tree import Node, read_xml

_CHILD_TAGS = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual"),
    "inertial": ("origin", "mass", "inertia"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
}
_ATTRIBUTES = {
    "origin": ("xyz", "rpy"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity"),
    "dynamics": ("damping", "friction"),
    "mimic": ("joint", "multiplier", "offset"),
}
_OTHER_TOOLS_TAGS = {
    "calibration", "collision", "collision_checking", "contact", "gazebo", "material", "mujoco",
    "ros2_control", "safety_controller", "self_collision_checking", "self_filter", "sensor", "transmission",
}  # fmt: skip


@dataclass
class Findings:
    """What a load left out (`ignored`) and what looks wrong (`warnings`)."""

    ignored: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_urdf(path: Path, findings: Findings) -> Robot:
    root = read_xml(path)
    if root.tag != "robot":
        raise root.refusal(f"the top element is <{root.tag}>, not <robot>. Convert the model to URDF.")
    foreign = sorted(_note_unknown(root, findings))
    if foreign:
        findings.ignored.append(f"Tags that do not affect the dynamics: {listed(foreign)}.")
    colours = {node.attributes.get("name", ""): node for node in root.every("material")}
    links: dict[str, Link] = {}
    joints: dict[str, Joint] = {}
    for node in root.every("link"):
        links[_new_name(node, links)] = _read_link(node, colours, findings)
    if not links:
        raise root.refusal("the robot has no <link>. Check that this is the whole, expanded model.")
    for node in root.every("joint"):
        joints[_new_name(node, joints)] = _read_joint(node, findings)
    robot = Robot(root.attributes.get("name", "").strip() or path.stem, links, joints, path.resolve().parent)
    _check_tree(robot, path)
    return robot


def _new_name(node: Node, taken: dict[str, Link] | dict[str, Joint]) -> str:
    name = node.text("name")
    if name in taken:
        raise node.refusal(f"this name is a duplicate of line {taken[name].line}. Rename one of them.")
    return name


def _note_unknown(node: Node, findings: Findings) -> set[str]:
    """Warn of tags and attributes that may be misspelt; return the tags meant for other tools."""
    foreign = set()
    for name in node.attributes:
        if name not in _ATTRIBUTES.get(node.tag, (name,)):
            message = f"{node.place}: the attribute {name} of <{node.tag}> is ignored."
            if name.startswith("quat"):
                raise node.refusal(f"<{node.tag}> uses {name}, which is not read. Give the rotation as rpy.")
            close = suggestion(name.lower(), set(_ATTRIBUTES[node.tag]) - set(node.attributes))
            harmless = not close and node.tag in ("dynamics", "limit")
            (findings.ignored if harmless else findings.warnings).append(message + close)
    rpy = node.attributes.get("rpy", "").split() if node.tag == "origin" else []
    if any(word.lstrip("-").replace(".", "", 1).isdecimal() and looks_like_degrees(float(word)) for word in rpy):
        findings.warnings.append(f"{node.place}: rpy looks like degrees, but is read as radians.")
    for child in node.children if node.tag in _CHILD_TAGS else ():
        if child.tag in _CHILD_TAGS[node.tag]:
            foreign |= _note_unknown(child, findings)
        elif child.tag in _OTHER_TOOLS_TAGS or ":" in child.tag:
            foreign.add(child.tag)
        else:
            loop = "loop" in child.tag or "constraint" in child.tag
            fix = " Declare loops with [[loop]] in a plant file." if loop else ""
            fix = fix or suggestion(child.tag.lower(), _CHILD_TAGS[node.tag])
            findings.warnings.append(f"{child.place}: the unknown tag <{child.tag}> is ignored.{fix}")
    return foreign


def _origin(parent: Node) -> Array:
    node = parent.optional("origin")
    return pose() if node is None else pose(*(node.vector(key, 3, (0, 0, 0)) for key in ("xyz", "rpy")))


def _read_link(node: Node, colours: dict[str, Node], findings: Findings) -> Link:
    visuals = []
    for visual in node.every("visual"):
        try:
            visuals.append(_read_visual(visual, colours))
        except AffineDriftError as error:
            findings.warnings.append(f"{error} This visual is not drawn.")
    inertial = node.optional("inertial")
    if inertial is None:
        return Link(node.text("name"), visuals=tuple(visuals), line=node.line)
    mass = inertial.required("mass").number("value")
    if mass < 0:
        raise inertial.required("mass").refusal(f"the mass is negative ({mass:g} kg). Give the real mass.")
    origin = _origin(inertial)
    inertia = origin[:3, :3] @ _read_inertia(inertial.required("inertia"), findings) @ origin[:3, :3].T
    return Link(node.text("name"), mass, origin[:3, 3], inertia, tuple(visuals), node.line)


def _read_inertia(node: Node, findings: Findings) -> Array:
    xx, xy, xz, yy, yz, zz = (node.number(key) for key in ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"))
    if min(xx, yy, zz) < -1e-12:
        raise node.refusal(f"a moment of inertia is negative ({min(xx, yy, zz):g} kg·m²). Correct it.")
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    low, middle, high = np.linalg.eigvalsh(inertia)
    if low + middle < high * (1 - 1e-3) or low < -1e-3 * high:
        findings.warnings.append(
            f"{node.place}: no real body has the principal inertias {low:.3g}, {middle:.3g} and {high:.3g} "
            "kg·m² (they break the triangle inequality). They are used as given."
        )
    return inertia


def _read_visual(node: Node, colours: dict[str, Node]) -> Visual:
    shapes = node.required("geometry").children
    if not shapes or shapes[0].tag not in ("box", "cylinder", "capsule", "sphere", "mesh"):
        raise node.refusal("<geometry> needs a box, cylinder, sphere or mesh.")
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
    return Visual("cylinder", (shape.number("radius"), shape.number("length")), _origin(node), rgba)


def _read_joint(node: Node, findings: Findings) -> Joint:
    name, kind = node.text("name"), node.text("type")
    if kind not in COORDINATES_BY_KIND:
        raise node.refusal(f"the joint type '{kind}' is unknown. Use one of: {listed(COORDINATES_BY_KIND)}.")
    parent, child = (node.required(tag).text("link") for tag in ("parent", "child"))
    if kind in ("fixed", "floating"):
        return Joint(name, kind, parent, child, _origin(node), line=node.line)
    axis_node, dynamics, mimic = (node.optional(tag) for tag in ("axis", "dynamics", "mimic"))
    axis = np.array(axis_node.vector("xyz", 3) if axis_node else (1.0, 0.0, 0.0))
    if np.linalg.norm(axis) < 1e-9:
        raise (axis_node or node).refusal('the axis is zero. Give a direction, such as xyz="0 0 1".')
    damping, friction = (dynamics.number(key, 0.0) if dynamics else 0.0 for key in ("damping", "friction"))
    if min(damping, friction) < 0:
        raise (dynamics or node).refusal("negative damping or friction would add energy. Use zero or more.")
    follows = (
        Mimic(mimic.text("joint"), mimic.number("multiplier", 1.0), mimic.number("offset", 0.0)) if mimic else None
    )
    return Joint(
        name, kind, parent, child, _origin(node), axis / np.linalg.norm(axis),
        *_read_limits(node, kind, findings), damping, friction, follows, node.line,
    )  # fmt: skip


def _read_limits(node: Node, kind: str, findings: Findings) -> tuple[float, float, float, float]:
    """Lower, upper, effort and velocity. Exporters write zero for a limit that nobody gave them."""
    limit = node.optional("limit")
    if limit is None:
        if kind in ("revolute", "prismatic"):
            findings.warnings.append(f"{node.place}: there is no <limit>, so range and effort are unbounded.")
        return -np.inf, np.inf, np.inf, np.inf
    lower, upper, effort, velocity = (limit.limit(key, 0.0) for key in ("lower", "upper", "effort", "velocity"))
    if lower > upper and kind != "continuous":
        findings.warnings.append(f"{limit.place}: the lower limit is above the upper; the range is ignored.")
    if lower >= upper or kind in ("continuous", "planar"):
        lower, upper = -np.inf, np.inf
    return lower, upper, effort if effort > 0 else np.inf, velocity if velocity > 0 else np.inf


def _check_tree(robot: Robot, path: Path) -> None:
    parents: dict[str, str] = {}
    for joint in robot.joints.values():
        place = f"{path}, line {joint.line}, joint '{joint.name}'"
        for link in (joint.parent, joint.child):
            if link not in robot.links:
                raise AffineDriftError(
                    f"{place}: the link '{link}' is not defined.{suggestion(link, robot.links)} "
                    "Add the link or correct the name."
                )
        if joint.child in parents:
            raise AffineDriftError(
                f"{place}: the link '{joint.child}' has two parents (also joint '{parents[joint.child]}'). "
                "A URDF is a tree: cut the loop here and close it with [[loop]] in a plant file."
            )
        parents[joint.child] = joint.name
    roots = [name for name in robot.links if name not in parents]
    if len(roots) > 1:
        raise AffineDriftError(f"{path}: the links {listed(roots)} are all roots. Join them into one tree.")
    unreached = set(robot.joints) - {joint.name for joint in (robot.walk() if roots else ())}
    if unreached:
        raise AffineDriftError(
            f"{path}: the joints {listed(sorted(unreached))} form a cycle. A URDF is a tree: cut the cycle "
            "and close it with [[loop]] in a plant file."
        )
