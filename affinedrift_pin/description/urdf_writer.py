"""Write a robot description as URDF."""

import math
from collections.abc import Iterable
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


def urdf_text(robot: Robot) -> str:
    root = Element("robot", name=robot.name)
    root.append(_link(robot.links[robot.root]))
    for joint in robot.walk():
        root.extend([_joint(joint), _link(robot.links[joint.child])])
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _words(values: Iterable[float]) -> str:
    # Rounding drops the last-bit noise that would otherwise differ from one machine to the next.
    return " ".join(f"{round(float(value), 14) + 0.0:.14g}" for value in values)


def _origin(parent: Element, transform: Array) -> None:
    # Taking the yaw out first stays exact at a pitch of 90°, where the usual formulas do not.
    yaw = math.atan2(round(transform[1, 0], 14) + 0.0, round(transform[0, 0], 14) + 0.0)
    rest = pin.rpy.rpyToMatrix(0.0, 0.0, -yaw) @ transform[:3, :3]
    rpy = (math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw)
    SubElement(parent, "origin", xyz=_words(transform[:3, 3]), rpy=_words(rpy))


def _link(link: Link) -> Element:
    element = Element("link", name=link.name)
    if link.mass or link.inertia.any():
        inertial = SubElement(element, "inertial")
        SubElement(inertial, "origin", xyz=_words(link.com))
        SubElement(inertial, "mass", value=_words([link.mass]))
        SubElement(
            inertial,
            "inertia",
            {key: _words([link.inertia[at]]) for key, at in _INERTIA_ENTRIES.items()},
        )
    element.extend(
        _visual(visual, f"{link.name}_{index}") for index, visual in enumerate(link.visuals)
    )
    return element


def _visual(visual: Visual, material: str) -> Element:
    element = Element("visual")
    _origin(element, visual.origin)
    attributes = {
        "box": {"size": _words(visual.size)},
        "sphere": {"radius": _words(visual.size)},
        "cylinder": {"radius": _words(visual.size[:1]), "length": _words(visual.size[1:])},
        "capsule": {"radius": _words(visual.size[:1]), "length": _words(visual.size[1:])},
        "mesh": {"filename": visual.mesh, "scale": _words(visual.size)},
    }
    SubElement(SubElement(element, "geometry"), visual.shape, attributes[visual.shape])
    if visual.rgba:
        SubElement(
            SubElement(element, "material", name=material), "color", rgba=_words(visual.rgba)
        )
    return element


def _joint(joint: Joint) -> Element:
    element = Element("joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _origin(element, joint.origin)
    if joint.kind in ("fixed", "floating"):
        return element
    SubElement(element, "axis", xyz=_words(joint.axis))
    limits = {
        "lower": joint.lower,
        "upper": joint.upper,
        "effort": joint.effort,
        "velocity": joint.velocity,
    }
    # Zeros mean "none". A range that is open at one end has a number there that is read as
    # infinite.
    is_ranged = math.isfinite(joint.lower) or math.isfinite(joint.upper)
    unlimited = {"lower": -LARGEST_VALUE, "upper": LARGEST_VALUE} if is_ranged else {}
    words = {
        key: _words([x if math.isfinite(x) else unlimited.get(key, 0)]) for key, x in limits.items()
    }
    SubElement(element, "limit", words)
    if joint.damping or joint.friction:
        SubElement(
            element, "dynamics", damping=_words([joint.damping]), friction=_words([joint.friction])
        )
    if joint.coupling:
        if not joint.coupling.is_linear:
            raise AffineDriftError(
                f"The joint '{joint.name}' follows a curve, which a URDF cannot state."
            )
        offset, multiplier = (
            _words([float(joint.coupling.derivative(order, 0.0))]) for order in (0, 1)
        )
        SubElement(
            element, "mimic", joint=joint.coupling.leader, multiplier=multiplier, offset=offset
        )
    return element
