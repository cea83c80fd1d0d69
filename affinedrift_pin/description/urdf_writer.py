"""Write a robot description as URDF."""

import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pinocchio as pin

from ..core.arrays import LARGEST_VALUE, Array
from ..core.errors import AffineDriftError
from .robot import Joint, Link, Robot, Visual

_INERTIA_ENTRIES = {
    "ixx": (0, 0),
    "ixy": (0, 1),
    "ixz": (0, 2),
    "iyy": (1, 1),
    "iyz": (1, 2),
    "izz": (2, 2),
}
# Rounding drops the last-bit noise that would otherwise differ from one machine to the next.
_DIGITS = 14


def urdf_text(robot: Robot) -> str:
    """Return the robot as URDF, with each link after the joint that carries it."""
    root = Element("robot", name=robot.name)
    root.append(_link(robot.links[robot.root]))
    for joint in robot.walk():
        root.append(_joint(joint))
        root.append(_link(robot.links[joint.child]))
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0"?>\n{body}\n'


def _rounded(value: float) -> float:
    return round(value, _DIGITS) + 0.0  # adding zero turns -0.0 into 0.0


def _text(*values: float | Array) -> str:
    """Write numbers as the value of an attribute."""
    return " ".join(f"{_rounded(float(value)):.{_DIGITS}g}" for value in values)


def _origin(transform: Array) -> Element:
    # Taking the yaw out first stays exact at a pitch of 90°, where the usual formulas do not.
    yaw = math.atan2(_rounded(transform[1, 0]), _rounded(transform[0, 0]))
    without_yaw = pin.rpy.rpyToMatrix(0.0, 0.0, -yaw) @ transform[:3, :3]
    roll = math.atan2(-without_yaw[1, 2], without_yaw[1, 1])
    pitch = math.atan2(-without_yaw[2, 0], without_yaw[0, 0])
    return Element("origin", xyz=_text(*transform[:3, 3]), rpy=_text(roll, pitch, yaw))


def _link(link: Link) -> Element:
    element = Element("link", name=link.name)
    if link.mass or link.inertia.any():
        entries = {key: _text(link.inertia[index]) for key, index in _INERTIA_ENTRIES.items()}
        inertial = SubElement(element, "inertial")
        SubElement(inertial, "origin", xyz=_text(*link.com))
        SubElement(inertial, "mass", value=_text(link.mass))
        SubElement(inertial, "inertia", entries)
    for index, visual in enumerate(link.visuals):
        element.append(_visual(visual, material_name=f"{link.name}_{index}"))
    return element


def _visual(visual: Visual, material_name: str) -> Element:
    element = Element("visual")
    element.append(_origin(visual.origin))
    SubElement(element, "geometry").append(_shape(visual))
    if visual.rgba:
        material = SubElement(element, "material", name=material_name)
        SubElement(material, "color", rgba=_text(*visual.rgba))
    return element


def _shape(visual: Visual) -> Element:
    size = _text(*visual.size)
    if visual.shape == "box":
        return Element("box", size=size)
    if visual.shape == "sphere":
        return Element("sphere", radius=size)
    if visual.shape == "mesh":
        return Element("mesh", filename=visual.mesh, scale=size)
    radius, length = visual.size
    return Element(visual.shape, radius=_text(radius), length=_text(length))


def _joint(joint: Joint) -> Element:
    element = Element("joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    element.append(_origin(joint.origin))
    if joint.kind in ("fixed", "floating"):
        return element
    SubElement(element, "axis", xyz=_text(*joint.axis))
    element.append(_limit(joint))
    if joint.damping or joint.friction:
        SubElement(
            element, "dynamics", damping=_text(joint.damping), friction=_text(joint.friction)
        )
    coupling = joint.coupling
    if coupling:
        if not coupling.is_linear:
            raise AffineDriftError(
                f"The joint '{joint.name}' follows a curve, which a URDF cannot state."
            )
        offset = _text(coupling.derivative(0, 0.0))
        multiplier = _text(coupling.derivative(1, 0.0))
        SubElement(element, "mimic", joint=coupling.leader, multiplier=multiplier, offset=offset)
    return element


def _limit(joint: Joint) -> Element:
    """Write a joint's limits, with zeros for "none".

    A range that is open at one end gets a number there that is read back as infinite.
    """

    def finite(value: float, stand_in: float = 0.0) -> str:
        return _text(value if math.isfinite(value) else stand_in)

    has_range = math.isfinite(joint.lower) or math.isfinite(joint.upper)
    open_end = LARGEST_VALUE if has_range else 0.0
    return Element(
        "limit",
        lower=finite(joint.lower, -open_end),
        upper=finite(joint.upper, open_end),
        effort=finite(joint.effort),
        velocity=finite(joint.velocity),
    )
