"""Measured loads from the ground. To the mechanics each is six disturbances; this keeps the points that they act at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Array
from ..affine.choices import ContactModel
from ..affine.parts import WRENCH_COLUMNS
from ..description.spec import InputSpec
from ..plant.system import System

#: A body counts as held while its load is over this (N), as in OpenSim.
LEAST_HELD_FORCE = 15.0


@dataclass(frozen=True, eq=False)
class Ground:
    bodies: tuple[str, ...]
    #: (N, bodies, 3): the centres of pressure (m), in the world.
    points: Array
    contact: ContactModel


def load_group(body: str) -> str:
    """The group of a body's six disturbances: a force, and a moment about the body's origin, in world axes."""
    return f"{body}_load"


def with_ground_loads(plant: System, bodies: Sequence[str]) -> System:
    """The plant with each body's disturbances as its last inputs but for input laws and muscles."""
    if all(load_group(body) in plant.groups for body in bodies):
        return plant
    inputs, groups = list(plant.spec.input), dict(plant.groups)
    for body in bodies:
        groups[load_group(body)] = names = tuple(f"{body}_{column}" for column in WRENCH_COLUMNS)
        for k, name in enumerate(names):
            direction = {"force" if k < 3 else "couple": np.eye(3)[k % 3].tolist()}
            inputs.append(InputSpec.model_validate({"name": name, "frame": body, "role": "disturbance"} | direction))
    return plant.changed(input=tuple(inputs), groups=groups)
