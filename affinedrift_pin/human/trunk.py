"""The pelvis, the thorax and the head."""

from dataclasses import replace

import numpy as np

from ..description.bodies import ball, capsule, composite, rod
from ..description.robot import Robot, Visual, pose
from .anthropometry import HIP_HEIGHT, Body, c7_height
from .chains import SHIRT, SKIN, TROUSERS, JointTable, anatomical, point, with_joints

PELVIS = ("pelvis_x", "pelvis_y", "pelvis_z", "pelvis_yaw", "pelvis_tilt", "pelvis_list")
SPINE: JointTable = {
    "spine_flexion": ((0, 1, 0), -40, 60, 300),
    "spine_bend": ((1, 0, 0), -45, 45, 300),
    "spine_rotation": ((0, 0, 1), -75, 75, 220),
}
NECK: JointTable = {
    "neck_flexion": ((0, 1, 0), -60, 70, 50),
    "neck_bend": ((1, 0, 0), -50, 50, 40),
    "neck_rotation": ((0, 0, 1), -90, 90, 20),
}


def with_trunk(robot: Robot, body: Body, has_neck: bool) -> Robot:
    """Without a neck, the head rides on the thorax."""
    size = body.size
    waist = body["lower_trunk"].length
    ribs = body["middle_trunk"].length
    neck = ribs + body["upper_trunk"].length
    c7 = c7_height(body.height, body.sex) - waist
    vertex = c7 + body["head"].length

    def across(
        height: float, half_width: float, radius: float, colour: tuple[float, ...]
    ) -> list[Visual]:
        return capsule(
            point(0, -half_width * size, height),
            point(0, half_width * size, height),
            radius * size,
            colour,
        )

    hips = [*across(0.02, 0.065, 0.105, TROUSERS), *across(0.6 * waist, 0.05, 0.1, TROUSERS)]
    pelvis = composite("pelvis", [body["lower_trunk"].lump(waist)], hips)
    axes = np.eye(3)[[0, 1, 2, 2, 1, 0]]
    free = [
        (name, "prismatic" if k < 3 else "revolute", axes[k], -np.inf, np.inf, np.inf)
        for k, name in enumerate(PELVIS)
    ]
    robot = with_joints(robot, "ground", pelvis, point(0, 0, HIP_HEIGHT * body.height), free)
    chest = [
        *(
            shape
            for y in (-0.055, 0, 0.055)
            for shape in capsule(
                point(0, 0.7 * y * size, 0.02),
                point(0, 1.25 * y * size, neck - 0.09),
                0.098 * size,
                SHIRT,
            )
        ),
    ]
    head = [
        rod(point(0, 0, neck - 0.03), point(0.01, 0, vertex - 0.14 * size), 0.048 * size, SKIN),
        *capsule(
            point(0.02, 0, vertex - 0.125 * size),
            point(0.015, 0, vertex - 0.09 * size),
            0.088 * size,
            SKIN,
        ),
        ball(point(0.012, 0, vertex - 0.072 * size), 0.088 * size, TROUSERS),
        rod(
            point(0.085 * size, 0, vertex - 0.07 * size),
            point(0.085 * size, 0, vertex - 0.06 * size),
            0.07 * size,
            TROUSERS,
        ),
    ]
    lumps = [body["middle_trunk"].lump(ribs), body["upper_trunk"].lump(neck)]
    spine = anatomical(SPINE, "", body.mass)
    if not has_neck:
        thorax = composite("thorax", [*lumps, body["head"].lump(vertex)], [*chest, *head])
        return with_joints(robot, "pelvis", thorax, point(0, 0, waist), spine)
    robot = with_joints(
        robot, "pelvis", composite("thorax", lumps, chest), point(0, 0, waist), spine
    )
    shapes = [replace(shape, origin=pose((0, 0, -c7)) @ shape.origin) for shape in head]
    skull = composite("head", [body["head"].lump(vertex - c7)], shapes)
    return with_joints(robot, "thorax", skull, point(0, 0, c7), anatomical(NECK, "", body.mass))
