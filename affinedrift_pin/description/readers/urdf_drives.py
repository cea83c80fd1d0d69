"""A URDF's transmissions: rotors on single joints, and motors that drive two joints together."""

from typing import NamedTuple

import numpy as np

from ..description import Remarks, Unread
from ..robot import COORDINATES_BY_KIND, Robot
from ..spec import UNBOUNDED, TransmissionSpec
from .xml_tree import Node

_ROTOR_TAGS = ("motorInertia", "drake:rotor_inertia")
_GEAR_TAGS = ("drake:gear_ratio", "mechanicalReduction", "mechanical_reduction")  # the first wins
_DIFFERENTIAL = "DifferentialTransmission"
_FOUR_BAR = "FourBarLinkageTransmission"


class Drives(NamedTuple):
    """Each joint's armature (kg·m²), and the motors that drive several joints."""

    armature: dict[str, float]
    transmissions: tuple[TransmissionSpec, ...]


def read_drives(root: Node, robot: Robot, remarks: Remarks) -> Drives:
    """Read the transmissions of ros_control, ros2_control and Drake.

    A simple one leaves its joint's input as it is, since ROS logs the joint's effort.
    """
    simple_joints = {
        name for name, joint in robot.joints.items() if COORDINATES_BY_KIND[joint.kind] == 1
    }
    nodes = root.every("transmission")
    nodes += [
        node for control in root.every("ros2_control") for node in control.every("transmission")
    ]
    armature: dict[str, float] = {}
    coupled = {}
    for node in nodes:
        joints = _in_their_roles(node, "joint")
        motors = _in_their_roles(node, "actuator")
        names = [joint.attributes.get("name", "") for joint in joints]
        rotors = [rotor for rotor in node.inside(*_ROTOR_TAGS) if rotor.quantity() > 0]
        is_known = simple_joints.issuperset(names)
        if (
            is_known
            and _kind(node) in (_DIFFERENTIAL, _FOUR_BAR)
            and len(joints) == len(motors) == 2
        ):
            coupled[frozenset(names)] = _coupled(node, joints, motors, robot)
        elif is_known and len(rotors) == len(joints) == 1:
            reflected = rotors[0].quantity() * _number(node, _GEAR_TAGS, 1.0) ** 2
            armature[names[0]] = armature.get(names[0], 0.0) + reflected
        elif rotors:
            part = f"the rotor at line {rotors[0].line}, whose transmission is of no known kind"
            remarks.unread.append(Unread("rotor", part, "armature", "[armature]\nJOINT = 0.0"))
    return Drives(armature, tuple(coupled.values()))


def _kind(transmission: Node) -> str:
    """Return the last word of a type such as transmission_interface/SimpleTransmission."""
    stated = [node.content for tag in ("type", "plugin") for node in transmission.every(tag)]
    return (stated[0] if stated else "").strip().rpartition("/")[2]


def _in_their_roles(transmission: Node, tag: str) -> list[Node]:
    """List the joints or the actuators by their roles, such as joint1, or else as they stand."""

    def role(node: Node) -> str:
        stated = [child.content.strip() for child in node.every("role")]
        return stated[0] if stated else node.attributes.get("role", "")

    return sorted(transmission.every(tag), key=role)


def _coupled(node: Node, joints: list[Node], motors: list[Node], robot: Robot) -> TransmissionSpec:
    """Read two motors that drive two joints, with the formulas of ros_control."""
    first, second = (_number(joint, _GEAR_TAGS, 1.0) for joint in joints)
    mixing = [[first, second], [first, -second]]
    if _kind(node) == _FOUR_BAR:
        mixing = [[first, 0.0], [1.0, second]]
    ratios = np.array([[_number(motor, _GEAR_TAGS, 1.0)] for motor in motors]) * mixing
    if not np.linalg.det(ratios):
        raise node.refusal("a reduction of this transmission is zero. Give the gear's ratio.")
    joint_names = tuple(joint.attributes["name"] for joint in joints)
    motor_names: list[str] = []
    for motor in motors:
        name = motor.attributes.get("name") or node.attributes.get("name", "motor")
        while name in robot.joints or name in motor_names:
            name += "_motor"
        motor_names.append(name)

    # The URDF limits only the joints. Each motor may give its half of the tighter joint's limit.
    efforts = np.array([robot.joints[name].effort for name in joint_names])
    shares = efforts / np.count_nonzero(ratios, axis=0)
    strongest = [
        float(min(share / abs(ratio) for share, ratio in zip(shares, row, strict=True) if ratio))
        for row in ratios
    ]
    inertias = tuple(max(_number(motor, _ROTOR_TAGS, 0.0), 0.0) for motor in motors)
    return TransmissionSpec(
        motors=tuple(motor_names),
        joints=joint_names,
        ratios=ratios.tolist(),
        inertia=inertias if any(inertias) else (),
        bounds=tuple((-size, size) if size else UNBOUNDED for size in strongest),
    )


def _number(holder: Node, tags: tuple[str, ...], default: float) -> float:
    """Read the number in the first of these tags that stands inside `holder`."""
    found = [node for tag in tags for node in holder.inside(tag)]
    return found[0].quantity() if found else default
