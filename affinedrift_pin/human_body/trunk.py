"""The pelvis, the thorax and the head."""

from dataclasses import replace

from ..core.arrays import Array
from ..description.bodies import ball, capsule, composite, rod
from ..description.robot import Joint, Robot, Visual, pose
from .anthropometry import HIP_HEIGHT, Body
from .chains import SHIRT, SKIN, TROUSERS, Hinge, JointTable, anatomical_joints, point, with_chain

PELVIS = ("pelvis_x", "pelvis_y", "pelvis_z", "pelvis_yaw", "pelvis_tilt", "pelvis_list")
SPINE: JointTable = {
    "spine_flexion": Hinge((0, 1, 0), -40, 60, 300),
    "spine_bend": Hinge((1, 0, 0), -45, 45, 300),
    "spine_rotation": Hinge((0, 0, 1), -75, 75, 220),
}
NECK: JointTable = {
    "neck_flexion": Hinge((0, 1, 0), -60, 70, 50),
    "neck_bend": Hinge((1, 0, 0), -50, 50, 40),
    "neck_rotation": Hinge((0, 0, 1), -90, 90, 20),
}


def with_trunk(robot: Robot, body: Body, has_neck: bool) -> Robot:
    """Add a pelvis that moves freely over the link `ground`, a thorax and a head.

    Without a neck, the head is part of the thorax.
    """
    robot = _with_pelvis(robot, body)

    # The thorax has its origin at the waist, and the heights after that are in its frame.
    waist = body["lower_trunk"].length
    ribs = body["middle_trunk"].length
    sternum = ribs + body["upper_trunk"].length
    c7 = body.c7_height - waist
    vertex = c7 + body["head"].length

    lumps = [body["middle_trunk"].upright(ribs), body["upper_trunk"].upright(sternum)]
    visuals = _chest_visuals(sternum, body.scale)
    head_visuals = _head_visuals(sternum, vertex, body.scale)
    if not has_neck:
        lumps.append(body["head"].upright(vertex))
        visuals += head_visuals
    thorax = composite("thorax", lumps, visuals)
    robot = with_chain(robot, "pelvis", thorax, point(z=waist), anatomical_joints(SPINE, body.mass))
    if not has_neck:
        return robot

    from_c7 = [replace(shape, origin=pose((0, 0, -c7)) @ shape.origin) for shape in head_visuals]
    head = composite("head", [body["head"].upright(vertex - c7)], from_c7)
    return with_chain(robot, "thorax", head, point(z=c7), anatomical_joints(NECK, body.mass))


def _with_pelvis(robot: Robot, body: Body) -> Robot:
    """Add the pelvis, with its origin between the hips, on three slides and three hinges."""
    waist = body["lower_trunk"].length
    visuals = _crosswise_capsule(0.02, 0.065 * body.scale, 0.105 * body.scale)
    visuals += _crosswise_capsule(0.6 * waist, 0.05 * body.scale, 0.1 * body.scale)
    pelvis = composite("pelvis", [body["lower_trunk"].upright(waist)], visuals)

    kinds = 3 * ["prismatic"] + 3 * ["revolute"]
    axes = [point(x=1), point(y=1), point(z=1), point(z=1), point(y=1), point(x=1)]
    joints = [
        Joint(name, kind, parent="", child="", axis=axis)
        for name, kind, axis in zip(PELVIS, kinds, axes, strict=True)
    ]
    return with_chain(robot, "ground", pelvis, point(z=HIP_HEIGHT * body.height), joints)


def _crosswise_capsule(height: float, half_width: float, radius: float) -> list[Visual]:
    return capsule(point(0, -half_width, height), point(0, half_width, height), radius, TROUSERS)


def _chest_visuals(sternum: float, scale: float) -> list[Visual]:
    """Return three capsules that fan out from the waist to the shoulders."""
    visuals = []
    for y in (-0.055, 0, 0.055):
        bottom = point(0, 0.7 * y * scale, 0.02)
        top = point(0, 1.25 * y * scale, sternum - 0.09)
        visuals += capsule(bottom, top, 0.098 * scale, SHIRT)
    return visuals


def _head_visuals(sternum: float, vertex: float, scale: float) -> list[Visual]:
    """Return the neck, the face and a cap, in the thorax's frame."""

    def below_vertex(depth: float, forward: float) -> Array:
        return point(forward, 0, vertex - depth * scale)

    radius = 0.088 * scale
    neck = rod(point(z=sternum - 0.03), below_vertex(0.14, 0.01), 0.048 * scale, SKIN)
    face = capsule(below_vertex(0.125, 0.02), below_vertex(0.09, 0.015), radius, SKIN)
    cap = ball(below_vertex(0.072, 0.012), radius, TROUSERS)
    ahead = 0.085 * scale
    brim = rod(below_vertex(0.07, ahead), below_vertex(0.06, ahead), 0.07 * scale, TROUSERS)
    return [neck, *face, cap, brim]
