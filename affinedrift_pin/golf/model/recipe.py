"""What a golfer was built from. It is stored in the plant, under `built_from`."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ...core.errors import located
from ...core.schema import Declared, parse
from ...human_body.anthropometry import HIP_HEIGHT, segments
from ...plant.plant import Plant
from .club import Club

_KEY = "golfer"


class Build(Declared):
    """The golfer's body (height in m, mass in kg), and how the shaft and the grip are modelled."""

    height: Annotated[float, Field(gt=0.9, lt=2.4)] = 1.8
    mass: Annotated[float, Field(gt=15, lt=250)] = 80.0
    sex: Literal["male", "female"] = "male"
    handedness: Literal["right", "left"] = "right"
    shaft: Literal["rigid", "flexible"] = "rigid"
    grip: Literal["weld", "compliant"] = "weld"
    body: Literal["upper", "whole"] = "upper"


class Recipe(Declared):
    """What `golfer` needs to build the same plant again."""

    build: Build
    #: None where the plant does not state its recipe.
    club: Club | None = None
    #: The joints in which a flexible shaft bends and twists.
    shaft_hinges: tuple[str, ...] = ()

    def as_key(self) -> dict[str, dict[str, JsonValue]]:
        """Return the value of the plant's `built_from`."""
        return {_KEY: self.model_dump(mode="json", exclude_none=True)}


def recipe_of(plant: Plant) -> Recipe:
    """Return the recipe that a golfer states or, since that is optional, the one that it shows."""
    if _KEY not in plant.spec.built_from:
        return _inferred_recipe(plant)
    with located(f"'built_from', '{_KEY}'"):
        return parse(Recipe, plant.spec.built_from[_KEY])


def shaft_stiffness(plant: Plant) -> dict[str, float]:
    """Return the stiffness (N·m/rad) of each hinge of a flexible shaft."""
    return {
        hinge: sum(spring.stiffness for spring in plant.spec.spring if spring.joint == hinge)
        for hinge in recipe_of(plant).shaft_hinges
    }


def _inferred_recipe(plant: Plant) -> Recipe:
    """Work out a golfer's recipe from its joints and masses."""
    joints = plant.robot.joints
    height = joints["pelvis_x"].origin[2, 3] / HIP_HEIGHT
    sex, mass = _sex_and_mass(plant, height)
    club_joints = plant.robot.walk("club")
    hinges = tuple(joint.name for joint in club_joints if joint.name in plant.coordinates)
    has_grip_bushing = any(bushing.name == "trail_grip" for bushing in plant.spec.bushing)
    build = {
        "height": round(height, 9),
        "mass": round(mass, 9),
        "sex": sex,
        "handedness": "left" if joints["pelvis_y"].axis[1] < 0 else "right",
        "shaft": "flexible" if hinges else "rigid",
        "grip": "compliant" if has_grip_bushing else "weld",
    }
    return Recipe(build=parse(Build, build), shaft_hinges=hinges)


def _sex_and_mass(plant: Plant, height: float) -> tuple[str, float]:
    """Return the sex whose de Leva table fits the ratio of hand to pelvis, and the mass (kg)."""
    links = plant.robot.links
    masses = {}
    hand_errors = {}
    for sex in ("male", "female"):
        per_kg = segments(height, 1.0, sex, {})
        masses[sex] = links["pelvis"].mass / per_kg["lower_trunk"].mass
        hand_errors[sex] = abs(masses[sex] * per_kg["hand"].mass - links["lead_hand"].mass)
    closest = min(masses, key=lambda sex: hand_errors[sex])
    return closest, masses[closest]
