"""The two-handed golfer.

At zero the golfer stands upright with arms hanging and thumbs forward, facing +x with z up. A
right-hander's target lies towards +y. A left-hander is the mirror image, with the same joint names,
so the same angles and torques describe the same swing.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..._arrays import Array
from ..._errors import located
from ..._schema import parse
from ...description.bodies import ball, capsule, composite, mirrored, rod
from ...description.description import Description
from ...description.robot import Joint, Link, Robot, Visual, pose
from ...description.spec import PlantSpec
from ...plant.plant import Plant
from ...plant.system import System
from .anthropometry import Segment, c7_height, segments
from .club import Club, checked_club, club_parts
from .recipe import HIP_HEIGHT, Build, Recipe

SIDES = ("lead", "trail")
PELVIS = ("pelvis_x", "pelvis_y", "pelvis_z", "pelvis_yaw", "pelvis_tilt", "pelvis_list")
TARGET_LINE = "target_line"  # a fitted golfer's frame, whose x points at the capture's target
SKIN, SHIRT, TROUSERS = (0.85, 0.69, 0.58, 1.0), (0.42, 0.52, 0.63, 1.0), (0.25, 0.28, 0.33, 1.0)
# Keeps M invertible where a branch swings a shoulder through gimbal lock.
ARMATURE = 1e-4
COMPLIANT_GRIP = {"stiffness": (1e5, 600.0), "damping": (100.0, 0.4)}

# Joint: axis on a right-hander's lead (left) side, range in degrees, and torque bound in N·m at 80 kg.
# The wrist's radial range includes the give of the fingers, since the model's grip has none.
_SPINE = {
    "spine_flexion": ((0, 1, 0), -40, 60, 300),
    "spine_bend": ((1, 0, 0), -45, 45, 300),
    "spine_rotation": ((0, 0, 1), -75, 75, 220),
}
_ARM = {
    "girdle": {
        "girdle_elevation": ((1, 0, 0), -25, 45, 180),
        "girdle_protraction": ((0, 0, -1), -35, 45, 180),
    },
    "upper_arm": {
        "shoulder_flexion": ((0, -1, 0), -60, 180, 150),
        "shoulder_abduction": ((1, 0, 0), -60, 85, 150),
        "shoulder_rotation": ((0, 0, -1), -100, 100, 70),
    },
    "forearm": {
        "elbow_flexion": ((0, -1, 0), -10, 150, 90),
        "forearm_pronation": ((0, 0, -1), -100, 100, 30),
    },
    "hand": {"wrist_flexion": ((-1, 0, 0), -85, 80, 40), "wrist_deviation": ((0, -1, 0), -55, 70, 40)},
}
_GROUP_OF = {"girdle": "girdle", "upper_arm": "shoulder", "forearm": "elbow", "hand": "wrist"}


def golfer(
    *,
    height: float = 1.8,
    mass: float = 80.0,
    sex: Literal["male", "female"] = "male",
    handedness: Literal["right", "left"] = "right",
    club: str | Mapping[str, Any] = "driver",
    shaft: Literal["rigid", "flexible"] = "rigid",
    grip: Literal["weld", "compliant"] = "weld",
) -> Plant:
    """Build a two-handed golfer, with de Leva's segments and a prescribed pelvis. docs/golf.md describes it.

    Args:
        height, mass: Of the whole body (m, kg).
        sex: Which of de Leva's tables to use.
        handedness: A left-hander is the mirror image, with the same joint names.
        club: "driver", "7-iron", or measured properties.
        shaft: "flexible" adds bending hinges and a twisting spring.
        grip: "compliant" holds the trail hand with a bushing in place of a weld.

    Returns:
        The plant.
    """
    keys = {
        "height": height,
        "mass": mass,
        "sex": sex,
        "handedness": handedness,
        "shaft": shaft,
        "grip": grip,
    }
    with located("golfer"):
        build = parse(Build, keys)
    return Plant(built_golfer(build, checked_club(club)))


def built_golfer(build: Build, club: Club) -> System:
    robot, spec = right_hander(build, club)
    return System(Description(mirrored(robot) if build.handedness == "left" else robot, spec))


def is_golfer(plant: System) -> bool:
    """Whether the plant has the builder's topology, however it was scaled, fitted or saved."""
    return {"clubhead", "mid_grip", "thorax", "trail_palm"} <= set(plant.frames) and {
        "lead_grip",
        *PELVIS,
    } <= set(plant.robot.joints)


def is_left_handed(plant: System) -> bool:
    return bool(plant.robot.joints["pelvis_y"].axis[1] < 0)


def right_hander(build: Build, club: Club, lengths: dict[str, float] | None = None) -> tuple[Robot, PlantSpec]:
    body = segments(build.height, build.mass, build.sex, lengths or {})
    parts = club_parts(club, build.shaft == "flexible")
    robot = Robot("golfer", {"ground": Link("ground")}, {})
    robot = _with_trunk(robot, build, body)
    for side in SIDES:
        robot = _with_arm(robot, side, build, body)
    hold = Joint("lead_grip", "fixed", "lead_palm", "club")
    robot = robot.updated(parts.links, [hold, *parts.joints])
    groups = {"trunk": list(_SPINE)} | {
        f"{side}_{_GROUP_OF[link]}": [f"{side}_{name}" for name in joints]
        for side in SIDES
        for link, joints in _ARM.items()
    }
    grip = {"name": "trail_grip", "frames": ["trail_palm", "grip_trail"]}
    hinges = tuple(spring.joint for spring in parts.springs)
    table = {
        "built_from": Recipe(build=build, club=club, shaft_hinges=hinges).as_key(),
        "prescribed": PELVIS,
        "passive": hinges,
        "spring": parts.springs,
        "armature": {name: ARMATURE for members in groups.values() for name in members},
        "groups": groups,
    } | ({"loop": [grip]} if build.grip == "weld" else {"bushing": [grip | COMPLIANT_GRIP]})
    return robot, parse(PlantSpec, table)


def _chain(
    robot: Robot,
    parent: str,
    child: Link,
    origin: Array,
    joints: list[tuple[str, str, Array, float, float, float]],
) -> Robot:
    """Joints (name, kind, axis, lower, upper, effort) that share one point, with massless links between."""
    for index, (name, kind, axis, lower, upper, effort) in enumerate(joints):
        link = child if index == len(joints) - 1 else Link(f"{name}_link")
        placement = pose() if index else pose(origin)
        robot = robot.updated([link], [Joint(name, kind, parent, link.name, placement, axis, lower, upper, effort)])
        parent = link.name
    return robot


def _anatomical(
    table: Mapping[str, tuple[tuple[int, int, int], int, int, int]], side: str, mass: float
) -> list[tuple[str, str, Array, float, float, float]]:
    flip = np.array([-1.0, 1.0, -1.0]) if side == "trail" else np.ones(3)
    prefix = f"{side}_" if side else ""
    return [
        (
            prefix + name,
            "revolute",
            flip * axis,
            np.radians(lower),
            np.radians(upper),
            round(torque * mass / 80, 6),
        )
        for name, (axis, lower, upper, torque) in table.items()
    ]


def _point(x: float, y: float, z: float) -> Array:
    return np.array([x, y, z], dtype=float)


def _with_trunk(robot: Robot, build: Build, body: dict[str, Segment]) -> Robot:
    size = build.height / 1.8
    waist, ribs = body["lower_trunk"].length, body["middle_trunk"].length
    neck = ribs + body["upper_trunk"].length
    vertex = c7_height(build.height, build.sex) - waist + body["head"].length

    def across(height: float, half_width: float, radius: float, colour: tuple[float, ...]) -> list[Visual]:
        return capsule(
            _point(0, -half_width * size, height), _point(0, half_width * size, height), radius * size, colour
        )

    hips = [*across(0.02, 0.065, 0.105, TROUSERS), *across(0.6 * waist, 0.05, 0.1, TROUSERS)]
    pelvis = composite("pelvis", [body["lower_trunk"].lump(waist)], hips)
    axes = np.eye(3)[[0, 1, 2, 2, 1, 0]]
    free = [
        (name, "prismatic" if k < 3 else "revolute", axes[k], -np.inf, np.inf, np.inf) for k, name in enumerate(PELVIS)
    ]
    robot = _chain(robot, "ground", pelvis, _point(0, 0, HIP_HEIGHT * build.height), free)
    chest = [
        *(
            shape
            for y in (-0.055, 0, 0.055)
            for shape in capsule(
                _point(0, 0.7 * y * size, 0.02), _point(0, 1.25 * y * size, neck - 0.09), 0.098 * size, SHIRT
            )
        ),
        rod(_point(0, 0, neck - 0.03), _point(0.01, 0, vertex - 0.14 * size), 0.048 * size, SKIN),
        *capsule(_point(0.02, 0, vertex - 0.125 * size), _point(0.015, 0, vertex - 0.09 * size), 0.088 * size, SKIN),
        ball(_point(0.012, 0, vertex - 0.072 * size), 0.088 * size, TROUSERS),
        rod(
            _point(0.085 * size, 0, vertex - 0.07 * size),
            _point(0.085 * size, 0, vertex - 0.06 * size),
            0.07 * size,
            TROUSERS,
        ),
    ]
    lumps = [body["middle_trunk"].lump(ribs), body["upper_trunk"].lump(neck), body["head"].lump(vertex)]
    return _chain(
        robot,
        "pelvis",
        composite("thorax", lumps, chest),
        _point(0, 0, waist),
        _anatomical(_SPINE, "", build.mass),
    )


def _with_arm(robot: Robot, side: str, build: Build, body: dict[str, Segment]) -> Robot:
    size, out = build.height / 1.8, 1.0 if side == "lead" else -1.0
    neck = body["middle_trunk"].length + body["upper_trunk"].length
    shoulder = _point(0, out * 0.155 * size, -0.015 * size)
    elbow, wrist, knuckle = (_point(0, 0, -body[name].length) for name in ("upper_arm", "forearm", "hand"))
    palm = _point(0, -out * 0.02 * size, -0.9 * body["hand"].length)
    zero = np.zeros(3)
    links: dict[str, Link | list[Visual]] = {
        "girdle": Link(f"{side}_girdle", visuals=tuple(capsule(_point(0, 0, -0.03), shoulder, 0.056 * size, SHIRT))),
        "upper_arm": [
            *capsule(zero, elbow / 2, 0.052 * size, SHIRT),
            *capsule(elbow / 2, elbow, 0.041 * size, SKIN),
        ],
        "forearm": [
            *capsule(zero, wrist / 2, 0.038 * size, SKIN),
            *capsule(wrist / 2, wrist, 0.029 * size, SKIN),
        ],
        "hand": [*capsule(zero, knuckle * 0.7, 0.029 * size, SKIN), ball(palm, 0.038 * size, SKIN)],
    }
    origins = (_point(0, out * 0.025 * size, neck), shoulder, elbow, wrist)
    parent = "thorax"
    for (name, shape), origin in zip(links.items(), origins, strict=True):
        link = shape if isinstance(shape, Link) else composite(f"{side}_{name}", [body[name].lump(0.0)], shape)
        robot = _chain(robot, parent, link, origin, _anatomical(_ARM[name], side, build.mass))
        parent = link.name
    # The shaft crosses the palm obliquely, and each hand sits a little over the top of the grip.
    oblique, rolled = (np.radians(58), np.radians(25)) if side == "lead" else (np.radians(50), np.radians(5))
    return robot.with_frame(f"{side}_palm", parent, pose(palm, (0, -oblique, 0)) @ pose(rpy=(0, 0, rolled)))
