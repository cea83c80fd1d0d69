"""A golfer as a coach and a paper speak of it."""

from ..plant.plant import Plant
from .measures import SEQUENCE
from .model.recipe import recipe_of
from .swing import DELIVERY


def plain_words(plant: Plant) -> dict[str, str]:
    names = (
        *plant.coordinates,
        *plant.inputs,
        *plant.groups,
        *plant.robot.links,
        *SEQUENCE,
        *DELIVERY,
    )
    words = {name: name.replace("girdle", "shoulder blade").replace("_", " ") for name in names}
    is_pelvis = bool(plant.prescribed) and all(
        name.startswith("pelvis") for name in plant.prescribed
    )
    return words | ({"prescribed": "pelvis and legs"} if is_pelvis else {})


def model_in_words(plant: Plant) -> str:
    recipe = recipe_of(plant)
    build = recipe.build
    club = recipe.club
    body = (
        "The whole body"
        if build.body == "whole"
        else "The upper body, on a pelvis that moved as measured,"
    )
    grip = "both hands welded to the grip" if build.grip == "weld" else "a compliant trail hand"
    kind = f"a {club.length:.2f} m {club.like}" if club else "the model's own"
    return (
        f"{body} was that of a {build.sex} golfer of {build.height:.2f} m and {build.mass:.3g} "
        f"kg, with segment inertias from de Leva (1996). The club was {kind}, with a "
        f"{build.shaft} shaft and {grip}."
    )
