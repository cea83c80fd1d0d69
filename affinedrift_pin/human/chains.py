"""What every part of the body is built with."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import Array
from ..description.robot import Joint, Link, Robot, pose

#: Each joint's axis on the lead (left) side, its range in degrees, and its torque bound in N·m at
#: 80 kg.
JointTable = Mapping[str, tuple[tuple[int, int, int], int, int, int]]

SIDES = ("lead", "trail")
SKIN = (0.85, 0.69, 0.58, 1.0)
SHIRT = (0.42, 0.52, 0.63, 1.0)
TROUSERS = (0.25, 0.28, 0.33, 1.0)


def with_joints(
    robot: Robot,
    parent: str,
    child: Link,
    origin: Array,
    joints: list[tuple[str, str, Array, float, float, float]],
) -> Robot:
    """Joints (name, kind, axis, lower, upper, effort) that share one point, with massless links
    between.
    """
    for index, (name, kind, axis, lower, upper, effort) in enumerate(joints):
        link = child if index == len(joints) - 1 else Link(f"{name}_link")
        placement = pose() if index else pose(origin)
        robot = robot.updated(
            [link], [Joint(name, kind, parent, link.name, placement, axis, lower, upper, effort)]
        )
        parent = link.name
    return robot


def anatomical(
    table: JointTable, side: str, mass: float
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


def point(x: float, y: float, z: float) -> Array:
    return np.array([x, y, z], dtype=float)


def limb_groups(tables: Mapping[str, JointTable]) -> dict[str, list[str]]:
    """Each side's groups of inputs, from the joints of each group."""
    return {
        f"{side}_{group}": [f"{side}_{x}" for x in joints]
        for side in SIDES
        for group, joints in tables.items()
    }
