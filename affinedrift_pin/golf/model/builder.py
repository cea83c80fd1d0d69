"""The two-handed golfer.

At zero the golfer stands upright with arms hanging and thumbs forward, facing +x with z up. A
right-hander's target lies towards +y. A left-hander is the mirror image, with the same joint names,
so the same angles and torques describe the same swing.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ...core.errors import located
from ...core.schema import parse
from ...description.bodies import mirrored
from ...description.description import Description
from ...description.robot import Joint, Link, Robot, pose
from ...description.spec import PlantSpec, SpringSpec
from ...human_body.anthropometry import Body, segments
from ...human_body.chains import ARMATURE, ROLES, limb_groups
from ...human_body.limbs import (
    ARM_GROUPS,
    LEG_GROUPS,
    palm_centre,
    sole_corners,
    with_arm,
    with_leg,
)
from ...human_body.trunk import NECK, PELVIS, SPINE, with_trunk
from ...plant.plant import Plant
from .club import Club, checked_club, club_parts
from .recipe import Build, Recipe

TARGET_LINE = "target_line"  # a fitted golfer's frame, whose x points at the capture's target
# The trail hand's bushing. Each pair is for translation and then rotation, in SI units.
COMPLIANT_GRIP = {"stiffness": (1e5, 600.0), "damping": (100.0, 0.4)}
# In degrees. The shaft crosses the palm obliquely, and each hand sits a little over the grip's top.
_GRIP_OBLIQUITY = {"lead": 58, "trail": 50}
_GRIP_ROLL = {"lead": 25, "trail": 5}


def golfer(
    *,
    height: float = 1.8,
    mass: float = 80.0,
    sex: Literal["male", "female"] = "male",
    handedness: Literal["right", "left"] = "right",
    club: str | Mapping[str, Any] = "driver",
    shaft: Literal["rigid", "flexible"] = "rigid",
    grip: Literal["weld", "compliant"] = "weld",
    body: Literal["upper", "whole"] = "upper",
) -> Plant:
    """Build a two-handed golfer, with de Leva's segments. docs/golf.md describes it.

    Args:
        height, mass: Of the whole body (m, kg).
        sex: Which of de Leva's tables to use.
        handedness: A left-hander is the mirror image, with the same joint names.
        club: "driver", "7-iron", or measured properties.
        shaft: "flexible" adds bending hinges and a twisting spring.
        grip: "compliant" holds the trail hand with a bushing in place of a weld.
        body: "upper" has a prescribed pelvis. "whole" has a free one, with legs, feet and a neck.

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
        "body": body,
    }
    with located("golfer"):
        build = parse(Build, keys)
    return built_golfer(build, checked_club(club))


def built_golfer(build: Build, club: Club) -> Plant:
    """Build the golfer of either hand, from values that are already checked."""
    robot, spec = right_hander(build, club)
    if build.handedness == "left":
        robot = mirrored(robot)
    return Plant(Description(robot, spec))


def is_golfer(plant: Plant) -> bool:
    """Tell whether the plant has the builder's topology, however it was scaled, fitted or saved."""
    frames = {"clubhead", "mid_grip", "thorax", "trail_palm"}
    joints = {"lead_grip", *PELVIS}
    return frames.issubset(plant.frames) and joints.issubset(plant.robot.joints)


def is_left_handed(plant: Plant) -> bool:
    """Tell whether the golfer was mirrored, which reverses the pelvis's slide along y."""
    return bool(plant.robot.joints["pelvis_y"].axis[1] < 0)


def right_hander(
    build: Build, club: Club, lengths: dict[str, float] | None = None
) -> tuple[Robot, PlantSpec]:
    """Describe a right-handed golfer, whichever hand the build names.

    `lengths` (m) are measured ones, by segment. They replace those scaled from the height.
    """
    scaled = segments(build.height, build.mass, build.sex, lengths or {})
    body = Body(build.height, build.mass, build.sex, scaled)
    is_whole = build.body == "whole"

    robot = Robot("golfer", {"ground": Link("ground")}, {})
    robot = with_trunk(robot, body, has_neck=is_whole)
    for side in ROLES:
        robot = _with_palm(with_arm(robot, side, body, ARM_GROUPS), side, body)
        if is_whole:
            robot = with_leg(robot, side, body)

    parts = club_parts(club, flexible=build.shaft == "flexible")
    lead_grip = Joint("lead_grip", "fixed", "lead_palm", "club")
    robot = robot.updated(parts.links, [lead_grip, *parts.joints])
    return robot, _plant_spec(build, club, body, parts.springs)


def _with_palm(robot: Robot, side: str, body: Body) -> Robot:
    """Add the frame `SIDE_palm`, on the grip's axis."""
    oblique = pose(palm_centre(side, body), (0, -np.radians(_GRIP_OBLIQUITY[side]), 0))
    roll = pose(rpy=(0, 0, np.radians(_GRIP_ROLL[side])))
    return robot.with_frame(f"{side}_palm", f"{side}_hand", oblique @ roll)


def _plant_spec(build: Build, club: Club, body: Body, springs: list[SpringSpec]) -> PlantSpec:
    """Say how the golfer is driven, how it stands and how its trail hand holds the club."""
    hinges = tuple(spring.joint for spring in springs)
    recipe = Recipe(build=build, club=club, shaft_hinges=hinges)
    table: dict[str, object] = {"built_from": recipe.as_key(), "spring": springs}

    groups = {"trunk": list(SPINE)} | limb_groups(ARM_GROUPS, ROLES)
    if build.body == "whole":
        groups = limb_groups(LEG_GROUPS, ROLES) | groups | {"neck": list(NECK)}
        table["prescribed"] = ()
        table["passive"] = (*PELVIS, *hinges)
        table["foot"] = [{"frame": f"{side}_foot", "patch": sole_corners(body)} for side in ROLES]
    else:
        table["prescribed"] = PELVIS
        table["passive"] = hinges
        table["foot"] = []
    table["groups"] = groups
    table["armature"] = {name: ARMATURE for members in groups.values() for name in members}

    grip = {"name": "trail_grip", "frames": ["trail_palm", "grip_trail"]}
    if build.grip == "weld":
        table["loop"] = [grip]
    else:
        table["bushing"] = [grip | COMPLIANT_GRIP]
    return parse(PlantSpec, table)
