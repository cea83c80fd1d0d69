"""The bundled human.

At zero it stands upright with arms hanging and thumbs forward, facing +x with z up and y to its
left.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..core.errors import located
from ..core.schema import Declared, parse
from ..description.bodies import Lump, ball, composite
from ..description.description import Description
from ..description.robot import Joint, Link, Robot, pose
from ..description.spec import PlantSpec
from ..plant.plant import Plant
from .anthropometry import Body, segments
from .chains import ARMATURE, OUTWARD, SIDES, JointTable, limb_groups, point
from .limbs import ARM_GROUPS, LEG_GROUPS, palm_centre, sole_corners, with_arm, with_leg
from .shoulders import FLEXION_AXIS, shoulder_hinges
from .trunk import NECK, PELVIS, SPINE, with_trunk

BALL = "ball"
_KEY = "human"
_BALL_RADIUS = 0.037  # m, a baseball's
_BALL_COLOUR = (0.95, 0.95, 0.9, 1.0)
# The joint tables suit a golfer. Sprinters, jumpers and throwers go this much further, and push
# this much harder.
_WIDER = np.radians(25)
_STRONGER = 1.6


class Person(Declared):
    """What a human is built from. It is stored in the plant, under `built_from`."""

    height: Annotated[float, Field(gt=0.9, lt=2.4)] = 1.8
    mass: Annotated[float, Field(gt=10, lt=250)] = 80.0
    sex: Literal["male", "female"] = "male"
    #: kg.
    ball: Annotated[float, Field(gt=0, lt=10)] | None = None
    hand: Literal["left", "right"] = "right"
    #: The first hinge's axis in the left and in the right shoulder, each as it is on the left.
    shoulder_axes: tuple[tuple[float, ...], tuple[float, ...]] = (FLEXION_AXIS, FLEXION_AXIS)


def human(
    *,
    height: float = 1.8,
    mass: float = 80.0,
    sex: Literal["male", "female"] = "male",
    ball: float | None = None,
    hand: Literal["left", "right"] = "right",
) -> Plant:
    """Build a whole body on two feet, with de Leva's segments. docs/people.md describes it.

    Args:
        height, mass: Of the body (m, kg).
        sex: Which of de Leva's tables to use.
        ball: The mass (kg) of a ball to hold, as the link `ball`.
        hand: The hand that holds it.

    Returns:
        The plant.
    """
    keys = {"height": height, "mass": mass, "sex": sex, "ball": ball, "hand": hand}
    return Plant(described_human(checked_person(keys)))


def checked_person(keys: Mapping[str, object]) -> Person:
    """Check a person's values, of which None stands for the default."""
    with located(_KEY):
        return parse(Person, {key: value for key, value in keys.items() if value is not None})


def is_human(plant: Plant) -> bool:
    return _KEY in plant.spec.built_from


def person_of(plant: Plant) -> Person:
    with located(f"'built_from', '{_KEY}'"):
        return parse(Person, plant.spec.built_from[_KEY])


def described_human(person: Person, lengths: dict[str, float] | None = None) -> Description:
    """Describe a person. `lengths` (m), by segment, replace those scaled from the height."""
    scaled = segments(person.height, person.mass, person.sex, lengths or {})
    body = Body(person.height, person.mass, person.sex, scaled)
    robot = with_trunk(Robot(_KEY, {"ground": Link("ground")}, {}), body, has_neck=True)
    groups = limb_groups(LEG_GROUPS, SIDES) | {"trunk": list(SPINE), "neck": list(NECK)}
    for side, axis in zip(SIDES, person.shoulder_axes, strict=True):
        arm: dict[str, JointTable] = ARM_GROUPS | {"shoulder": shoulder_hinges(axis)}
        robot = with_leg(with_arm(robot, side, body, arm), side, body)
        groups |= limb_groups(arm, [side])
    shoulders = [name for side in SIDES for name in groups[f"{side}_shoulder"]]
    others = {name for members in groups.values() for name in members} - set(shoulders)
    robot = robot.updated(joints=[_athletic(robot.joints[name]) for name in others])
    if person.ball:
        robot = _with_ball(robot, person.ball, person.hand, body)

    table = {
        "built_from": {_KEY: person.model_dump(mode="json", exclude_none=True)},
        "passive": PELVIS,
        "groups": groups,
        "armature": dict.fromkeys(shoulders, ARMATURE),
        "foot": [{"frame": f"{side}_foot", "patch": sole_corners(body)} for side in SIDES],
    }
    return Description(robot, parse(PlantSpec, table))


def _athletic(joint: Joint) -> Joint:
    effort = round(_STRONGER * joint.effort, 6)
    return replace(joint, lower=joint.lower - _WIDER, upper=joint.upper + _WIDER, effort=effort)


def _with_ball(robot: Robot, mass: float, hand: str, body: Body) -> Robot:
    """Fix a solid ball in the hand, against the knuckles' inner side."""
    lump = Lump(mass, point(), 0.4 * mass * _BALL_RADIUS**2 * np.eye(3))
    link = composite(BALL, [lump], [ball(point(), _BALL_RADIUS, _BALL_COLOUR)])
    place = palm_centre(hand, body) + point(y=-OUTWARD[hand] * _BALL_RADIUS / 2)
    return robot.updated([link], [Joint("ball_grip", "fixed", f"{hand}_hand", BALL, pose(place))])
