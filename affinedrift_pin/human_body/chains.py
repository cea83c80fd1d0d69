"""Joint tables, sides and colours, which every part of the body is built with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..description.robot import Joint, Link, Robot, pose

SIDES = ("left", "right")
#: What a golfer calls them. A golfer is built with the left side leading.
ROLES = ("lead", "trail")
#: The sign of y on each side.
OUTWARD = dict(zip((*SIDES, *ROLES), (1.0, -1.0, 1.0, -1.0), strict=True))

SKIN = (0.85, 0.69, 0.58, 1.0)
SHIRT = (0.42, 0.52, 0.63, 1.0)
TROUSERS = (0.25, 0.28, 0.33, 1.0)

#: kg·m². It keeps M invertible where a branch swings a shoulder through gimbal lock.
ARMATURE = 1e-4

_NOMINAL_MASS = 80  # kg


class Hinge(NamedTuple):
    """One anatomical rotation, as it is on the left side."""

    axis: tuple[float, ...]
    lower: float  # degrees
    upper: float  # degrees
    torque: int  # N·m at most, for a body of `_NOMINAL_MASS`


JointTable = Mapping[str, Hinge]


def anatomical_joints(table: JointTable, mass: float, side: str = "") -> list[Joint]:
    """Return a table's joints, with torque bounds for a body of this mass (kg).

    The right side's axes are mirrored, so an angle means the same on both sides. The joints have no
    parent or child until `with_chain` connects them.
    """
    mirror = np.array([-1.0, 1.0, -1.0]) if OUTWARD.get(side, 1) < 0 else np.ones(3)
    return [
        Joint(
            name=f"{side}_{name}" if side else name,
            kind="revolute",
            parent="",
            child="",
            axis=mirror * hinge.axis,
            lower=np.radians(hinge.lower),
            upper=np.radians(hinge.upper),
            effort=round(hinge.torque * mass / _NOMINAL_MASS, 6),
        )
        for name, hinge in table.items()
    ]


def with_chain(robot: Robot, parent: str, child: Link, centre: Array, joints: list[Joint]) -> Robot:
    """Hang `child` from `parent` by joints in series, with massless links between them.

    All the joints lie at `centre` (m), in the parent's frame.
    """
    origin = pose(centre)
    for joint in joints:
        link = child if joint is joints[-1] else Link(f"{joint.name}_link")
        connected = replace(joint, parent=parent, child=link.name, origin=origin)
        robot = robot.updated([link], [connected])
        parent = link.name
        origin = pose()
    return robot


def limb_groups(tables: Mapping[str, JointTable], sides: Sequence[str]) -> dict[str, list[str]]:
    """Return the joints' names in each group on each side, such as `lead_wrist`."""
    return {
        f"{side}_{group}": [f"{side}_{name}" for name in table]
        for side in sides
        for group, table in tables.items()
    }


def point(x: float = 0, y: float = 0, z: float = 0) -> Array:
    return np.array([x, y, z], dtype=float)
