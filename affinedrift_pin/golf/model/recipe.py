"""What a golfer was built from. It is stored in the plant, under `built_from`."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ...core.errors import located
from ...core.schema import Declared, parse
from ...human.anthropometry import HIP_HEIGHT, segments
from ...plant.plant import Plant
from .club import Club


class Build(Declared):
    height: Annotated[float, Field(gt=0.9, lt=2.4)] = 1.8
    mass: Annotated[float, Field(gt=15, lt=250)] = 80.0
    sex: Literal["male", "female"] = "male"
    handedness: Literal["right", "left"] = "right"
    shaft: Literal["rigid", "flexible"] = "rigid"
    grip: Literal["weld", "compliant"] = "weld"
    body: Literal["upper", "whole"] = "upper"


_KEY = "golfer"


class Recipe(Declared):
    build: Build
    #: None where an early file does not say.
    club: Club | None = None
    #: The joints in which a flexible shaft bends and twists.
    shaft_hinges: tuple[str, ...] = ()

    def as_key(self) -> dict[str, dict[str, JsonValue]]:
        """The value of the plant's `built_from`."""
        # An upper body is stored as it was before there were others, so that the file keeps its
        # format.
        unsaid = {"build": {"body"}} if self.build.body == "upper" else None
        return {_KEY: self.model_dump(mode="json", exclude_none=True, exclude=unsaid)}


def recipe_of(plant: Plant) -> Recipe:
    if _KEY not in plant.spec.built_from:
        return _recipe_of_format_1(plant)
    with located(f"'built_from', '{_KEY}'"):
        return parse(Recipe, plant.spec.built_from[_KEY])


def shaft_stiffness(plant: Plant) -> dict[str, float]:
    """N·m/rad, for each hinge of a flexible shaft."""
    springs = plant.spec.spring
    return {
        hinge: sum(x.stiffness for x in springs if x.joint == hinge)
        for hinge in recipe_of(plant).shaft_hinges
    }


def _recipe_of_format_1(plant: Plant) -> Recipe:
    """Format 1 stores no recipe, but the ratio of hand to pelvis tells de Leva's two tables apart."""
    links = plant.robot.links
    joints = plant.robot.joints
    height = joints["pelvis_x"].origin[2, 3] / HIP_HEIGHT
    shares = {sex: segments(height, 1.0, sex, {}) for sex in ("male", "female")}
    masses = {sex: links["pelvis"].mass / body["lower_trunk"].mass for sex, body in shares.items()}
    sex = min(
        masses,
        key=lambda sex: abs(masses[sex] * shares[sex]["hand"].mass - links["lead_hand"].mass),
    )
    hinges = tuple(
        joint.name for joint in plant.robot.walk("club") if joint.name in plant.coordinates
    )
    build = {
        "height": round(height, 9),
        "mass": round(masses[sex], 9),
        "sex": sex,
        "handedness": "left" if joints["pelvis_y"].axis[1] < 0 else "right",
        "shaft": "flexible" if hinges else "rigid",
        "grip": "compliant"
        if any(item.name == "trail_grip" for item in plant.spec.bushing)
        else "weld",
    }
    return Recipe(build=parse(Build, build), shaft_hinges=hinges)
