"""An arm from the girdle to the palm, and a leg from the hip to the sole of the shoe."""

import numpy as np

from ..description.bodies import ball, capsule, composite
from ..description.robot import Link, Robot, Visual, pose
from .anthropometry import Body
from .chains import SHIRT, SKIN, TROUSERS, JointTable, anatomical, point, with_joints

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
    "hand": {
        "wrist_flexion": ((-1, 0, 0), -85, 80, 40),
        "wrist_deviation": ((0, -1, 0), -55, 70, 40),
    },
}
ARM_GROUPS = dict(zip(("girdle", "shoulder", "elbow", "wrist"), _ARM.values(), strict=True))


def with_arm(robot: Robot, side: str, body: Body) -> Robot:
    size = body.size
    out = 1.0 if side == "lead" else -1.0
    neck = body["middle_trunk"].length + body["upper_trunk"].length
    shoulder = point(0, out * 0.155 * size, -0.015 * size)
    elbow, wrist, knuckle = (
        point(0, 0, -body[name].length) for name in ("upper_arm", "forearm", "hand")
    )
    palm = point(0, -out * 0.02 * size, -0.9 * body["hand"].length)
    zero = np.zeros(3)
    links: dict[str, Link | list[Visual]] = {
        "girdle": Link(
            f"{side}_girdle",
            visuals=tuple(capsule(point(0, 0, -0.03), shoulder, 0.056 * size, SHIRT)),
        ),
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
        link = (
            shape
            if isinstance(shape, Link)
            else composite(f"{side}_{name}", [body[name].lump(0.0)], shape)
        )
        robot = with_joints(robot, parent, link, origin, anatomical(_ARM[name], side, body.mass))
        parent = link.name
    # The shaft crosses the palm obliquely, and each hand sits a little over the top of the grip.
    oblique, rolled = (
        (np.radians(58), np.radians(25)) if side == "lead" else (np.radians(50), np.radians(5))
    )
    return robot.with_frame(
        f"{side}_palm", parent, pose(palm, (0, -oblique, 0)) @ pose(rpy=(0, 0, rolled))
    )


# The ankle's rotation stands for the turning of the shank at the knee too, which no marker set here
# tells from it.
LEG_GROUPS: dict[str, JointTable] = {
    "hip": {
        "hip_flexion": ((0, -1, 0), -30, 120, 300),
        "hip_abduction": ((1, 0, 0), -30, 50, 200),
        "hip_rotation": ((0, 0, -1), -50, 50, 100),
    },
    "knee": {"knee_flexion": ((0, 1, 0), -10, 140, 250)},
    "ankle": {
        "ankle_dorsiflexion": ((0, -1, 0), -50, 40, 200),
        "ankle_inversion": ((-1, 0, 0), -30, 40, 80),
        "ankle_rotation": ((0, 0, -1), -45, 45, 60),
    },
}
# In metres from the ankle, on a body of 1.8 m in shoes.
_HEEL = -0.075
_TOE = 0.22
_SOLE = -0.08
_HEEL_WIDTH = 0.08
_TOE_WIDTH = 0.11
_HIPS_APART = 0.18
_SHOE = (0.93, 0.93, 0.92, 1.0)


def sole(body: Body) -> list[list[float]]:
    """The corners of the shoe's patch, in the foot's frame."""
    corners = [
        (x, side * width / 2, _SOLE)
        for x, width in ((_HEEL, _HEEL_WIDTH), (_TOE, _TOE_WIDTH))
        for side in (1, -1)
    ]
    return [[round(body.size * x, 6) for x in corner] for corner in corners]


def with_leg(robot: Robot, side: str, body: Body) -> Robot:
    size = body.size
    out = 1.0 if side == "lead" else -1.0
    zero = point(0, 0, 0)
    knee, ankle = (point(0, 0, -body[name].length) for name in ("thigh", "shank"))
    shoe = [
        Visual(
            "box",
            (size * (_TOE - _HEEL), size * _HEEL_WIDTH, size * 0.02),
            pose(size * point((_TOE + _HEEL) / 2, 0, _SOLE + 0.01)),
            TROUSERS,
        ),
        *capsule(
            size * point(-0.03, 0, -0.03), size * point(_TOE - 0.04, 0, -0.04), 0.04 * size, _SHOE
        ),
    ]
    links = [
        composite(
            f"{side}_thigh", [body["thigh"].lump(0.0)], capsule(zero, knee, 0.072 * size, TROUSERS)
        ),
        composite(
            f"{side}_shank",
            [body["shank"].lump(0.0)],
            capsule(zero, 0.92 * ankle, 0.052 * size, TROUSERS),
        ),
        composite(
            f"{side}_foot", [body["foot"].lying(size * (_HEEL + 0.01), size * _SOLE / 2)], shoe
        ),
    ]
    origins = (point(0, out * size * _HIPS_APART / 2, 0), knee, ankle)
    parent = "pelvis"
    for link, origin, joints in zip(links, origins, LEG_GROUPS.values(), strict=True):
        robot = with_joints(robot, parent, link, origin, anatomical(joints, side, body.mass))
        parent = link.name
    return robot
