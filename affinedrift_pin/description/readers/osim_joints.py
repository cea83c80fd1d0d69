"""An OpenSim joint as a chain of hinges and slides."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array, unit
from ...core.errors import listed
from ..couplings import Coupling, Polynomial
from ..robot import Joint
from ..spec import UNBOUNDED
from .chains import UNSET, joint_displacement
from .osim_functions import function_in, function_node, number_in, numbers_in, objects_in, text_in
from .xml_tree import Node

# For each simple joint, the kind and the direction of each of its coordinates, in their order.
_TURNS = [("revolute", direction) for direction in np.eye(3)]
_SLIDES = [("prismatic", direction) for direction in np.eye(3)]
_SIMPLE_JOINTS = {
    "WeldJoint": [],
    "PinJoint": _TURNS[2:],
    "SliderJoint": _SLIDES[:1],
    "UniversalJoint": _TURNS[:2],
    "GimbalJoint": _TURNS,
    "BallJoint": _TURNS,
    "PlanarJoint": _TURNS[2:] + _SLIDES[:2],
    "FreeJoint": _TURNS + _SLIDES,
}


@dataclass(frozen=True, eq=False)
class JointChain:
    """What one OpenSim joint becomes.

    Attributes:
        joints: The hinges and slides, from the parent's frame on.
        end: The 4×4 pose of the child's frame after the last of them.
        indirect: A slide for each coordinate that moves the body only through functions. As in
            OpenSim, such a coordinate is no angle, and is never in degrees.
    """

    joints: list[Joint]
    end: Array
    indirect: list[Joint]

    def backwards(self) -> "JointChain":
        """Return the chain from the child's frame to the parent's, with the same coordinates."""
        joints = []
        offset = np.linalg.inv(self.end)
        for joint in reversed(self.joints):
            joints.append(replace(joint, origin=offset, axis=-joint.axis))
            offset = np.linalg.inv(joint.origin)
        return JointChain(joints, offset, self.indirect)


@dataclass(frozen=True, eq=False)
class _Axis:
    """A turn about `direction` or a slide along it, by a function of at most one coordinate."""

    kind: str
    direction: Array
    function: Coupling
    #: Whether the function is a LinearFunction of slope ±1. By OpenSim's rule, only that makes the
    #: coordinate an angle or a length.
    is_direct: bool = True

    @property
    def is_constant(self) -> bool:
        if not self.function.leader:
            return True
        return self.function.is_linear and not self.function.derivative(1, 0.0)

    @property
    def at_zero(self) -> Array:
        """The 4×4 transform where its coordinate is zero."""
        return joint_displacement(self.kind, self.direction * self.function.derivative(0, 0.0))


def joint_coordinates(joint: Node) -> dict[str, Node]:
    """Return a joint's <Coordinate> elements by name, with those that OpenSim would add."""
    listed_nodes = objects_in(joint, "coordinates") + objects_in(joint, "CoordinateSet")
    coordinates = {node.text("name"): node for node in listed_nodes}
    if joint.tag == "CustomJoint":
        implied = [axis.function.leader for axis in _custom_axes(joint) if axis.function.leader]
    else:
        numbers = range(len(coordinates), len(_SIMPLE_JOINTS.get(joint.tag, ())))
        implied = [f"{joint.text('name')}_coord_{number}" for number in numbers]
    for name in implied:
        coordinates.setdefault(name, replace(joint, attributes={"name": name}, children=[]))
    return coordinates


def joint_chain(joint: Node, coordinates: dict[str, Node]) -> JointChain:
    """Translate a joint, given its own coordinates by name."""
    axes = _axes(joint, list(coordinates))
    # As in OpenSim, a coordinate is the last axis that is directly driven by it. Every other axis
    # follows it by a coupling.
    named_axes = {axis.function.leader: axis for axis in axes if axis.is_direct}
    # The slides act first, along the parent frame's axes, though they are listed last.
    axes.sort(key=lambda axis: axis.kind == "revolute")

    joints = []
    offset = np.eye(4)  # from the constant axes since the latest joint
    for number, axis in enumerate(axes, 1):
        leader = axis.function.leader
        if axis.is_constant:
            offset = offset @ axis.at_zero
            continue
        if named_axes.get(leader) is axis:
            direction = axis.direction * axis.function.derivative(1, 0.0)
            step = _coordinate_joint(
                coordinates[leader], axis.kind, offset @ axis.at_zero, direction
            )
        else:
            name = f"{joint.text('name')}_axis{number}"
            step = Joint(
                name, axis.kind, UNSET, UNSET, offset, axis.direction, coupling=axis.function
            )
        joints.append(step)
        offset = np.eye(4)

    indirect = [
        _coordinate_joint(node, "prismatic", np.eye(4), np.eye(3)[0])
        for name, node in coordinates.items()
        if name not in named_axes
    ]
    return JointChain(joints, offset, indirect)


def _coordinate_joint(coordinate: Node, kind: str, origin: Array, direction: Array) -> Joint:
    """Return a joint with the name, the range and the default value of a <Coordinate>."""
    lower, upper = UNBOUNDED
    words = text_in(coordinate, "range").split()
    if len(words) == 2:
        ends = replace(coordinate, attributes={"lower": words[0], "upper": words[1]})
        lower = ends.limit("lower", 0)
        upper = ends.limit("upper", 0)
    return Joint(
        coordinate.text("name"),
        kind,
        UNSET,
        UNSET,
        origin,
        direction,
        lower=lower,
        upper=upper,
        place=f"line {coordinate.line}",
        default=number_in(coordinate, "default_value", 0),
    )


def _axes(joint: Node, coordinates: list[str]) -> list[_Axis]:
    """List a joint's axes in OpenSim's order, which has the turns first."""
    if joint.tag == "CustomJoint":
        return _custom_axes(joint)
    if joint.tag not in _SIMPLE_JOINTS:
        known = listed([*_SIMPLE_JOINTS, "CustomJoint"])
        raise joint.refusal(
            f"the {joint.tag} '{joint.text('name')}' is not read. Replace it by one of "
            f"these: {known}."
        )
    motions = _SIMPLE_JOINTS[joint.tag]
    if len(motions) != len(coordinates):
        raise joint.refusal(
            f"a {joint.tag} has {len(motions)} coordinates, but this lists {len(coordinates)}. "
            "Correct it."
        )
    return [
        _Axis(kind, direction, Polynomial(name))
        for (kind, direction), name in zip(motions, coordinates, strict=True)
    ]


def _custom_axes(joint: Node) -> list[_Axis]:
    """Read the three turns and three slides of a CustomJoint."""
    axes = []
    transform = joint.required("SpatialTransform")
    for index, node in enumerate(transform.every("TransformAxis")):
        kind = "revolute" if index < 3 else "prismatic"
        default_direction = np.eye(3)[index % 3].tolist()
        leaders = text_in(node, "coordinates").split()
        direction = numbers_in(node, "axis", default_direction)
        if len(leaders) > 1 or not direction.any():
            raise node.refusal(
                "an axis needs a direction, and may depend on one coordinate at most. Correct it."
            )
        leader = leaders[0] if leaders else ""
        function = function_in(node, leader)
        written = function_node(node)
        is_linear = written is not None and written.tag == "LinearFunction"
        is_direct = is_linear and abs(float(function.derivative(1, 0.0))) == 1
        axes.append(_Axis(kind, unit(direction), function, is_direct))
    return axes
