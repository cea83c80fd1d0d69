"""The forces and constraints of an OpenSim model."""

import ast
import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from ...core.arrays import Array, unit
from ...core.errors import listed, unknown_name
from ..robot import plane_axes
from .chains import TreeBuilder
from .osim_document import ZERO, Document, Frame, offset_in
from .osim_functions import function_in, is_enabled, number_in, numbers_in, text_in
from .xml_tree import Node

# Inputs stand for these, and measured loads for the next.
_ACTUATOR = re.compile(r"Muscle(_Deprecated)?$|Actuator$")
_CONTACT = re.compile(
    r"(HuntCrossley|ElasticFoundation|SmoothSphereHalfSpace|Contact|Bogert2010|Fregly2016"
    r"|Miller2018)Force$"
)
# The components that are read elsewhere, that only hold others, or that exert no force.
_NO_FORCE = re.compile(
    r"^(Body|Ground|Model|\w*Component|Station|Marker|IMU|Contact\w+|Wrap\w+|Mesh|Brick|Sphere"
    r"|Cylinder|Ellipsoid|Cone|Torus|Arrow)$"
    r"|(Joint|Frame|Geometry|Path|Reporter\w*|Controller|Probe|Metabolics|Source\w*)$"
)


def add_forces_and_constraints(tree: TreeBuilder, document: Document) -> None:
    """Add what can be read, state what is replaced on purpose, and record the rest as unread."""
    actuators: Counter[str] = Counter()
    contacts: Counter[str] = Counter()
    for node in filter(is_enabled, document.paths):
        if _NO_FORCE.search(node.tag):
            continue
        if _ACTUATOR.search(node.tag):
            actuators[node.tag] += 1
        elif _CONTACT.search(node.tag):
            contacts[node.tag] += 1
        elif node.tag not in _READERS or not _READERS[node.tag](tree, document, node):
            tree.cannot_read(node.tag, f"the {node.tag} '{_name(node)}' at line {node.line}")
    assumptions = tree.remarks.assumptions
    if actuators:
        assumptions.append(
            f"Joint torques stand for the model's muscles and actuators ({_counted(actuators)})."
        )
    if contacts:
        assumptions.append(
            f"The ground's loads stand for the model's contact forces ({_counted(contacts)})."
        )


def _counted(tags: Counter[str]) -> str:
    return listed(f"{count} {tag}" for tag, count in tags.items())


def _name(node: Node) -> str:
    return node.attributes.get("name") or f"{node.tag}_{node.line}"


def _coordinate(tree: TreeBuilder, node: Node, tag: str) -> str:
    """Return the coordinate that a child names, perhaps by a path."""
    name = node.required(tag).content.split("/")[-1]
    if name not in tree.robot.joints:
        raise node.refusal(str(unknown_name("coordinate", name, tree.moving_joint_names())))
    return name


# Each reader tells whether it could read its component.


def _coordinate_spring(tree: TreeBuilder, _: Document, node: Node) -> bool:
    stiffness = number_in(node, "stiffness", 0)
    rest = number_in(node, "rest_length", 0)
    return _spring(tree, node, stiffness, rest, number_in(node, "viscosity", 0))


def _spring(tree: TreeBuilder, node: Node, stiffness: float, rest: float, damping: float) -> bool:
    if min(stiffness, damping) < 0:
        return False
    joint = _coordinate(tree, node, "coordinate")
    tree.add_table("spring", joint=joint, stiffness=stiffness, rest=rest, damping=damping)
    return True


def _expression_force(tree: TreeBuilder, _: Document, node: Node) -> bool:
    """Read an expression in q and qdot, if it is that of a linear spring and damper."""
    try:
        terms = _linear_terms(ast.parse(text_in(node, "expression"), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    constant, by_position, by_speed = terms
    if constant and not by_position:
        return False
    rest = -constant / by_position if by_position else 0.0
    return _spring(tree, node, -by_position, rest, -by_speed)


def _linear_terms(expression: ast.expr) -> Array:
    """Return an expression's factors of 1, q and qdot, or raise ValueError if it has more."""
    match expression:
        case ast.Constant(value=int(value) | float(value)):
            return np.array([value, 0.0, 0.0])
        case ast.Name(id="q"):
            return np.array([0.0, 1.0, 0.0])
        case ast.Name(id="qdot"):
            return np.array([0.0, 0.0, 1.0])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_linear_terms(operand)
        case ast.BinOp(left=left, op=operation, right=right):
            first = _linear_terms(left)
            second = _linear_terms(right)
            match operation, any(first[1:]), any(second[1:]):
                case ast.Add(), _, _:
                    return np.asarray(first + second)
                case ast.Sub(), _, _:
                    return np.asarray(first - second)
                case ast.Mult(), False, _:
                    return np.asarray(first[0] * second)
                case ast.Mult(), _, False:
                    return np.asarray(first * second[0])
                case ast.Div(), _, False if second[0]:
                    return np.asarray(first / second[0])
    raise ValueError("not linear")


def _limit_force(tree: TreeBuilder, _: Document, node: Node) -> bool:
    """Read a CoordinateLimitForce. For an angle, every one of its values is by the degree."""
    joint = _coordinate(tree, node, "coordinate")
    size = np.pi / 180 if tree.robot.joints[joint].kind == "revolute" else 1.0
    ends = ("lower", "upper")
    stiffness = [number_in(node, f"{end}_stiffness", 1) / size for end in ends]
    damping = number_in(node, "damping", 0.001) / size
    transition = number_in(node, "transition", 0.1) * size
    if min(*stiffness, damping) < 0 or transition <= 0:
        return False
    tree.add_table(
        "soft_limit",
        joint=joint,
        range=[number_in(node, f"{end}_limit", 0) * size for end in ends],
        stiffness=stiffness,
        damping=damping,
        transition=transition,
    )
    return True


def _point_spring(tree: TreeBuilder, document: Document, node: Node) -> bool:
    ends = [document.frame(node, f"body{k}").moved(offset_in(node, f"point{k}")) for k in (1, 2)]
    stiffness = number_in(node, "stiffness", 1)
    if stiffness < 0:
        return False
    tree.add_table(
        "tendon",
        name=_name(node),
        path=[{"frame": end.body, "xyz": end.origin[:3, 3]} for end in ends],
        stiffness=stiffness,
        rest=[number_in(node, "rest_length", 0)] * 2,
    )
    return True


def _coupler(tree: TreeBuilder, _: Document, node: Node) -> bool:
    """Read a coupler, unless it has several leaders or its coordinate follows another already."""
    follower = _coordinate(tree, node, "dependent_coordinate_name")
    leaders = text_in(node, "independent_coordinate_names").split()
    if len(leaders) != 1 or tree.robot.joints[follower].coupling:
        return False
    leader = _coordinate(tree, node, "independent_coordinate_names")
    tree.couple(follower, function_in(node, leader, number_in(node, "scale_factor", 1)))
    return True


def add_loop(tree: TreeBuilder, node: Node, ends: list[Frame], **keys: object) -> bool:
    """Add a frame at each of two ends, and a loop between them that is named after `node`."""
    name = _name(node)
    frames = [tree.add_frame(f"{name}_{k}", *end) for k, end in enumerate(ends, 1)]
    tree.add_table("loop", name=name, frames=frames, **keys)
    return True


def _ends_on_bodies(document: Document, node: Node) -> list[Frame]:
    ends = []
    for body in ("body_1", "body_2"):
        offset = offset_in(node, f"location_{body}", f"orientation_{body}")
        ends.append(document.frame(node, body).moved(offset))
    return ends


def _point_constraint(tree: TreeBuilder, document: Document, node: Node) -> bool:
    return add_loop(tree, node, _ends_on_bodies(document, node), kind="point")


def _distance_constraint(tree: TreeBuilder, document: Document, node: Node) -> bool:
    length = number_in(node, "constant_distance", 0)
    ends = _ends_on_bodies(document, node)
    return length > 0 and add_loop(tree, node, ends, kind="distance", length=length)


def _weld_constraint(tree: TreeBuilder, document: Document, node: Node) -> bool:
    if node.optional("body_1"):
        return add_loop(tree, node, _ends_on_bodies(document, node))
    return add_loop(tree, node, [document.frame(node, f"frame{k}") for k in (1, 2)])


def _line_constraint(tree: TreeBuilder, document: Document, node: Node) -> bool:
    """Hold a point on a line, which is the z axis of the loop's second frame."""
    direction = numbers_in(node, "line_direction_vec", ZERO)
    if not direction.any():
        return False
    along = unit(direction)
    line = offset_in(node, "point_on_line")
    line[:3, :3] = np.column_stack([*plane_axes(along), along])
    ends = [
        document.frame(node, "follower_body").moved(offset_in(node, "point_on_follower")),
        document.frame(node, "line_body").moved(line),
    ]
    return add_loop(tree, node, ends, kind="point", rows=["x", "y"])


_READERS: dict[str, Callable[[TreeBuilder, Document, Node], bool]] = {
    "SpringGeneralizedForce": _coordinate_spring,
    "ExpressionBasedCoordinateForce": _expression_force,
    "CoordinateLimitForce": _limit_force,
    "PointToPointSpring": _point_spring,
    "CoordinateCouplerConstraint": _coupler,
    "PointConstraint": _point_constraint,
    "ConstantDistanceConstraint": _distance_constraint,
    "WeldConstraint": _weld_constraint,
    "PointOnLineConstraint": _line_constraint,
}
