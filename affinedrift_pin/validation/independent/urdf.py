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


class _NamedBytes(io.BytesIO):
    name = "model.urdf"  # urchin asks a file object for its name


def read_urdf(text: str) -> Any:
    """The `urchin.URDF` of this text, without geometry."""
    urchin = import_extra("urchin", "validate")
    try:
        robot = _stripped(_parsed(text))
        _declare_the_world(robot)
        for origin in robot.iter("origin"):
            _as_angles(origin)
        for link in robot.findall("link"):
            _state_no_mass(link)
        for joint in robot.findall("joint"):
            _complete_joint(joint)
        return urchin.URDF.load(_NamedBytes(tostring(robot)))
    except (expat.ExpatError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise AffineDriftError(
            f"urchin cannot read the URDF ({error}). If the file has changed, load the plant again."
        ) from None


def _parsed(text: str) -> Element:
    """Without namespace processing, since real URDFs use prefixes that they never declare."""

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares an XML entity")

    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.EntityDeclHandler = refuse_entity
    parser.Parse(re.sub(r"(?s)<!--.*?-->", "", text).lstrip().encode(), True)
    return builder.close()


def _stripped(node: Element) -> Element:
    attributes = {
        key: value.strip() for key, value in node.items() if ":" not in key and key != "xmlns"
    }
    copy = Element(node.tag, attributes)
    kept = _KEPT_TAGS.get(node.tag, ())
    if node.tag == "joint" and attributes.get("type") in ("fixed", "floating"):
        kept = ("origin", "parent", "child")
    copy.extend([_stripped(child) for child in node if child.tag in kept])
    return copy


def _state_no_mass(link: Element) -> None:
    """urchin would give a link without <inertial> one kilogram; in URDF it has none."""
    if link.find("inertial") is None:
        inertial = SubElement(link, "inertial")
        SubElement(inertial, "mass", value="0")
        SubElement(inertial, "inertia", dict.fromkeys(_INERTIA_ENTRIES, "0"))


def _complete_joint(joint: Element) -> None:
    """urchin insists on a <limit>, and silently replaces an axis shorter than 1e-4 by x."""
    SubElement(joint, "limit", effort="0", velocity="0")
    for axis in joint.findall("axis"):
        direction = [float(word) for word in axis.attrib["xyz"].split()]
        if max(map(abs, direction)) < 1e-3:
            axis.set("xyz", " ".join(repr(value * 2.0**40) for value in direction))


def _declare_the_world(robot: Element) -> None:
    links = {link.get("name") for link in robot.findall("link")}
    if "world" not in links and any(
        parent.get("link") == "world" for parent in robot.iter("parent")
    ):
        SubElement(robot, "link", name="world")


def _as_angles(origin: Element) -> None:
    """urchin does not know URDF 1.1's quaternions."""
    if "quat_xyzw" in origin.attrib:
        matrix = Rotation.from_quat(
            [float(word) for word in origin.attrib.pop("quat_xyzw").split()]
        ).as_matrix()
        # With the yaw taken out first, this stays exact at a pitch of 90°.
        yaw = math.atan2(matrix[1, 0], matrix[0, 0])
        rest = Rotation.from_euler("z", -yaw).as_matrix() @ matrix
        angles = (math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw)
        origin.set("rpy", " ".join(map(repr, angles)))
