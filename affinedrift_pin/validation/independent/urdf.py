"""A URDF's links and joints, as urchin reads them."""

import io
import math
import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

from scipy.spatial.transform import Rotation

from ...core.errors import AffineDriftError, import_extra

# Geometry is left out because urchin fails on meshes it cannot find, and limits do not enter the
# dynamics.
_KEPT_TAGS = {
    "robot": ("link", "joint"),
    "link": ("inertial",),
    "inertial": ("origin", "mass", "inertia"),
    "joint": ("origin", "parent", "child", "axis", "dynamics", "mimic"),
}
_INERTIA_ENTRIES = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
# urchin silently replaces an axis shorter than 1e-4 by x. A power of two lengthens it exactly.
_SHORT_AXIS = 1e-3
_AXIS_FACTOR = 2.0**40


class _NamedBytes(io.BytesIO):
    name = "model.urdf"  # urchin asks a file object for its name


def read_urdf(text: str) -> Any:
    """Return the `urchin.URDF` of this text, without geometry."""
    urchin = import_extra("urchin", "validate")
    try:
        robot = _stripped(_parsed(text))
        _declare_the_world(robot)
        for origin in robot.iter("origin"):
            _replace_quaternion(origin)
        for link in robot.findall("link"):
            _complete_link(link)
        for joint in robot.findall("joint"):
            _complete_joint(joint)
        return urchin.URDF.load(_NamedBytes(tostring(robot)))
    except (expat.ExpatError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise AffineDriftError(
            f"urchin cannot read the URDF ({error}). If the file has changed, load the plant again."
        ) from None


def _parsed(text: str) -> Element:
    """Parse XML without namespaces, since real URDFs use prefixes that they never declare."""

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares an XML entity")

    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.EntityDeclHandler = refuse_entity
    without_comments = re.sub(r"(?s)<!--.*?-->", "", text)
    parser.Parse(without_comments.lstrip().encode(), True)
    return builder.close()


def _stripped(node: Element) -> Element:
    """Return a copy with only the tags that enter the dynamics, and without namespaces."""
    copy = Element(node.tag)
    for key, value in node.items():
        if ":" not in key and key != "xmlns":
            copy.set(key, value.strip())
    kept = _KEPT_TAGS.get(node.tag, ())
    if node.tag == "joint" and copy.get("type") in ("fixed", "floating"):
        kept = ("origin", "parent", "child")
    for child in node:
        is_repeated = node.tag != "robot" and copy.find(child.tag) is not None
        if child.tag in kept and not is_repeated:
            copy.append(_stripped(child))
    return copy


def _declare_the_world(robot: Element) -> None:
    """Add the link `world`, if a joint hangs from it and the file does not declare it."""
    links = {link.get("name") for link in robot.findall("link")}
    parents = {parent.get("link") for parent in robot.iter("parent")}
    if "world" in parents - links:
        SubElement(robot, "link", name="world")


def _replace_quaternion(origin: Element) -> None:
    """Turn a quaternion of URDF 1.1, which urchin does not know, into roll, pitch and yaw."""
    if "quat_xyzw" not in origin.attrib:
        return
    quaternion = _numbers(origin.attrib.pop("quat_xyzw"))
    matrix = Rotation.from_quat(quaternion).as_matrix()
    # With the yaw taken out first, this stays exact at a pitch of 90°.
    yaw = math.atan2(matrix[1, 0], matrix[0, 0])
    tilt = Rotation.from_euler("z", -yaw).as_matrix() @ matrix
    roll = math.atan2(-tilt[1, 2], tilt[1, 1])
    pitch = math.atan2(-tilt[2, 0], tilt[0, 0])
    origin.set("rpy", f"{roll} {pitch} {yaw}")


def _complete_link(link: Element) -> None:
    """State that a link without <inertial> has no mass, or urchin would give it one kilogram."""
    if link.find("inertial") is None:
        inertial = SubElement(link, "inertial")
        SubElement(inertial, "mass", value="0")
        SubElement(inertial, "inertia", dict.fromkeys(_INERTIA_ENTRIES, "0"))


def _complete_joint(joint: Element) -> None:
    """Add the <limit> that urchin insists on, and lengthen an axis that it would not keep."""
    SubElement(joint, "limit", effort="0", velocity="0")
    for axis in joint.findall("axis"):
        direction = _numbers(axis.attrib["xyz"])
        if max(map(abs, direction)) < _SHORT_AXIS:
            words = [repr(value * _AXIS_FACTOR) for value in direction]
            axis.set("xyz", " ".join(words))


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.split()]
