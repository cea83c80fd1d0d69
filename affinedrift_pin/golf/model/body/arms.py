"""An arm, from the girdle to the palm."""

import numpy as np

from ....description.bodies import ball, capsule, composite
from ....description.robot import Link, Robot, Visual, pose
from .anthropometry import Body
from .chains import SHIRT, SKIN, JointTable, anatomical, point, with_joints

# The wrist's radial range includes the give of the fingers, since the model's grip has none.
_ARM: dict[str, JointTable] = {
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
ARM_GROUPS = dict(zip(("girdle", "shoulder", "elbow", "wrist"), _ARM.values(), strict=True))


def with_arm(robot: Robot, side: str, body: Body) -> Robot:
    size, out = body.size, 1.0 if side == "lead" else -1.0
    neck = body["middle_trunk"].length + body["upper_trunk"].length
    shoulder = point(0, out * 0.155 * size, -0.015 * size)
    elbow, wrist, knuckle = (point(0, 0, -body[name].length) for name in ("upper_arm", "forearm", "hand"))
    palm = point(0, -out * 0.02 * size, -0.9 * body["hand"].length)
    zero = np.zeros(3)
    links: dict[str, Link | list[Visual]] = {
        "girdle": Link(f"{side}_girdle", visuals=tuple(capsule(point(0, 0, -0.03), shoulder, 0.056 * size, SHIRT))),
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
    origins = (point(0, out * 0.025 * size, neck), shoulder, elbow, wrist)
    parent = "thorax"
    for (name, shape), origin in zip(links.items(), origins, strict=True):
        link = shape if isinstance(shape, Link) else composite(f"{side}_{name}", [body[name].lump(0.0)], shape)
        robot = with_joints(robot, parent, link, origin, anatomical(_ARM[name], side, body.mass))
        parent = link.name
    # The shaft crosses the palm obliquely, and each hand sits a little over the top of the grip.
    oblique, rolled = (np.radians(58), np.radians(25)) if side == "lead" else (np.radians(50), np.radians(5))
    return robot.with_frame(f"{side}_palm", parent, pose(palm, (0, -oblique, 0)) @ pose(rpy=(0, 0, rolled)))
