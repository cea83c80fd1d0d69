"""What a URDF holds beyond the standard: unknown tags, springs and loops."""

from ...core.errors import suggestion
from ..description import Remarks, Unread
from ..plausibility import looks_like_degrees
from ..robot import Robot
from ..spec import SpringSpec
from .xml_tree import Node

# What is read. The children and attributes of any other tag are not checked.
_CHILD_TAGS = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual"),
    "inertial": ("origin", "mass", "inertia"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
}
_MAY_REPEAT = ("link", "joint", "material", "visual")
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity"),
    "dynamics": ("damping", "friction"),
    "mimic": ("joint", "multiplier", "offset"),
}
_OTHER_TOOLS_TAGS = {
    "calibration", "collision", "collision_checking", "contact", "gazebo", "material", "mujoco",
    "ros2_control", "safety_controller", "self_collision_checking", "self_filter", "sensor",
    "transmission",
}  # fmt: skip

_SPRING_TAGS = ("springStiffness", "spring_stiffness")
_SPRING_REST_TAGS = ("springReference", "spring_reference")
_LOOP_TAGS = (
    "drake:ball_constraint",
    "drake:linear_bushing_rpy",
    "drake:tendon_constraint",
    "equality",
)


def note_unknown(node: Node, remarks: Remarks) -> set[str]:
    """Warn of tags and attributes that may be misspelt, in this node and those inside it.

    Returns:
        The tags that were passed over in silence, because they are meant for other tools.
    """
    if node.tag in _ATTRIBUTES:
        _note_unknown_attributes(node, remarks)
    if node.tag == "origin":
        _note_degrees(node, remarks)
    if node.tag not in _CHILD_TAGS:
        return set()
    _keep_the_first_of_each(node, remarks)
    foreign = set()
    for child in node.children:
        if child.tag in _CHILD_TAGS[node.tag]:
            foreign |= note_unknown(child, remarks)
        elif child.tag in _OTHER_TOOLS_TAGS or ":" in child.tag:
            foreign.add(child.tag)
        elif not _is_loop(child, node):
            _note_unknown_tag(child, node, remarks)
    return foreign


def _keep_the_first_of_each(node: Node, remarks: Remarks) -> None:
    """Drop a second <origin> or the like, as ROS's own parser does, and warn of it."""
    for tag in _CHILD_TAGS[node.tag]:
        for extra in () if tag in _MAY_REPEAT else node.every(tag)[1:]:
            node.children.remove(extra)
            message = f"{extra.place}: <{node.tag}> has a second <{tag}>. The first counts."
            remarks.note("repeated_tag", message, place=extra.place, part=extra.part, name=tag)


def _note_unknown_attributes(node: Node, remarks: Remarks) -> None:
    known = _ATTRIBUTES[node.tag]
    for name in node.attributes:
        if name in known:
            continue
        if name.startswith("quat"):
            raise node.refusal(
                f"<{node.tag}> uses {name}, which is not read. Give the rotation as rpy or "
                "quat_xyzw."
            )
        message = f"{node.place}: the attribute {name} of <{node.tag}> is ignored."
        close = suggestion(name.lower(), set(known) - set(node.attributes))
        # Other tools add their own attributes to these two tags, so only a misspelling matters.
        if not close and node.tag in ("dynamics", "limit"):
            remarks.ignored.append(message)
            continue
        remarks.note(
            "unknown_attribute",
            message + close,
            place=node.place,
            tag=node.tag,
            attribute=name,
            part=node.part,
            name=f"{node.tag} {name}",
        )


def _note_degrees(origin: Node, remarks: Remarks) -> None:
    """Warn of an rpy that looks like degrees. One that is no number is refused when it is read."""
    for word in origin.attributes.get("rpy", "").split():
        is_plain_number = word.lstrip("-").replace(".", "", 1).isdecimal()
        if is_plain_number and looks_like_degrees(float(word)):
            message = f"{origin.place}: rpy looks like degrees, but is read as radians."
            remarks.note("suspect_unit", message, place=origin.place, part=origin.part)
            return


def _note_unknown_tag(node: Node, parent: Node, remarks: Remarks) -> None:
    fix = suggestion(node.tag.lower(), _CHILD_TAGS[parent.tag])
    message = f"{node.place}: the unknown tag <{node.tag}> is ignored.{fix}"
    remarks.note(
        "unknown_tag", message, place=node.place, tag=node.tag, part=node.part, name=node.tag
    )


def springs_and_loops(root: Node, robot: Robot, remarks: Remarks) -> tuple[SpringSpec, ...]:
    """Return Gazebo's springs, and record each loop with the plant-file lines that apply it."""
    springs = {}
    for holder in root.children:
        if holder.tag in ("link", "joint"):
            continue
        # Gazebo closes a loop with a joint of its own.
        gazebo_joints = holder.every("joint") if holder.tag == "gazebo" else []
        for node in (holder, *holder.descendants()):
            if node.tag in _SPRING_TAGS and node.quantity():
                joint = holder.attributes.get("reference", "")
                if joint in robot.joints and robot.joints[joint].kind != "fixed":
                    springs[joint] = _spring(node, holder, joint)
            elif node.tag in _LOOP_TAGS or node in gazebo_joints or _is_loop(node, root):
                part = f"the loop in <{holder.tag}> at line {node.line}"
                lines = _loop_lines(node, robot, len(remarks.unread) + 1)
                remarks.unread.append(Unread("loop", part, "loop", lines))
    return tuple(springs.values())


def _is_loop(node: Node, parent: Node) -> bool:
    """Tell whether a child of `parent` has one of the many tags invented for closing a loop."""
    is_named_so = "loop" in node.tag or "constraint" in node.tag
    return is_named_so and parent.tag == "robot" and node in parent.children


def _spring(stiffness: Node, holder: Node, joint: str) -> SpringSpec:
    """Read a stiffness, whose rest position stands in the same holder."""
    if stiffness.quantity() < 0:
        raise stiffness.refusal("a negative stiffness is not read. Use zero or more.")
    rests = [node.quantity() for node in holder.inside(*_SPRING_REST_TAGS)]
    return SpringSpec(joint=joint, stiffness=stiffness.quantity(), rest=rests[0] if rests else 0)


def _loop_lines(loop: Node, robot: Robot, number: int) -> str:
    """Write a [[loop]] table between the first two links that a loop's tags name."""
    links = []
    for node in loop.descendants():
        named = node.attributes.get("name") or node.attributes.get("link") or node.content
        if named in robot.links:
            links.append(named)
    links += ["LINK", "LINK"]  # for the user to fill in
    name = loop.attributes.get("name", f"closure_{number}")
    kind = "weld" if loop.attributes.get("type") == "fixed" else "point"
    return (
        "[[loop]]\n"
        f'name = "{name}"\n'
        f'frames = ["{links[0]}", "{links[1]}"]   # or a [[frame]] on each, where they meet\n'
        f'kind = "{kind}"'
    )
