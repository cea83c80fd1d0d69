"""What other tools' tags in a URDF say about the dynamics: rotors, springs and loops."""

from ..description import Remarks
from ..robot import COORDINATES_BY_KIND, Robot
from .xml_tree import Node

_ROTOR_TAGS = ("motorInertia", "drake:rotor_inertia")
_GEAR_TAGS = ("mechanicalReduction", "drake:gear_ratio")
_SPRING_TAGS = ("springStiffness", "spring_stiffness")
_LOOP_TAGS = (
    "drake:ball_constraint",
    "drake:linear_bushing_rpy",
    "drake:tendon_constraint",
    "equality",
)


def rotor_inertias(root: Node, robot: Robot, remarks: Remarks) -> dict[str, float]:
    """By joint: each motor's inertia times the square of its gear ratio (kg·m²)."""
    armature: dict[str, float] = {}
    for transmission in root.every("transmission"):
        inside = list(transmission.descendants())
        rotors = [node for node in inside if node.tag in _ROTOR_TAGS and node.quantity() > 0]
        joints = [node.attributes.get("name", "") for node in transmission.every("joint")]
        if (
            len(rotors) == len(joints) == 1
            and joints[0] in robot.joints
            and COORDINATES_BY_KIND[robot.joints[joints[0]].kind] == 1
        ):
            gears = [node for tag in _GEAR_TAGS[::-1] for node in inside if node.tag == tag]
            ratio = gears[0].quantity() if gears else 1.0
            armature[joints[0]] = armature.get(joints[0], 0.0) + rotors[0].quantity() * ratio**2
        elif rotors:
            message = (
                f"{rotors[0].place}: this rotor's inertia is left out, because it does not drive "
                "one joint of the model. To apply it, give each joint's share in a plant "
                "file:\n[armature]\nJOINT = 0.0"
            )
            remarks.note("rotor_left_out", message, place=rotors[0].place)
    return armature


def note_springs_and_loops(root: Node, robot: Robot, remarks: Remarks) -> set[str]:
    """Warn of each, with the plant-file lines that would apply it.

    Returns the top tags that held any.
    """
    holders = set()
    for top in (node for node in root.children if node.tag not in ("link", "joint")):
        for node in (top, *top.descendants()):
            if node.tag in _SPRING_TAGS and node.quantity():
                rests = [
                    x.quantity()
                    for x in top.descendants()
                    if x.tag in ("springReference", "spring_reference")
                ]
                joint = top.attributes.get("reference", "JOINT")
                lines = (
                    f'[[spring]]\njoint = "{joint}"\nstiffness = {node.quantity():g}\nrest = '
                    f"{(rests or [0])[0]:g}"
                )
                kind = "spring"
            elif node.tag in _LOOP_TAGS or (top.tag == "gazebo" and node in top.every("joint")):
                kind = "loop"
                joint = ""
                lines = _loop_lines(node, robot)
            else:
                continue
            message = (
                f"{node.place}: the {kind} in <{top.tag}> is left out. To apply it, add to a "
                f"plant file:\n{lines}"
            )
            remarks.note(f"{kind}_left_out", message, place=node.place, joint=joint)
            holders.add(top.tag)
    return holders


def _loop_lines(node: Node, robot: Robot) -> str:
    named = [
        x.attributes.get("name") or x.attributes.get("link") or x.content
        for x in node.descendants()
    ]
    first, second = [*(name for name in named if name in robot.links), "LINK", "LINK"][:2]
    kind = "weld" if node.attributes.get("type") == "fixed" else "point"
    return (
        f'[[loop]]\nname = "{node.attributes.get("name", "closure")}"\nframes = ["{first}", '
        f'"{second}"]   # or a [[frame]] on each, where they meet\nkind = "{kind}"'
    )
