"""A leg, from the hip to the sole of the shoe."""

from ....description.bodies import capsule, composite
from ....description.robot import Robot, Visual, pose
from .anthropometry import Body
from .chains import TROUSERS, JointTable, anatomical, point, with_joints

# The ankle's rotation stands for the turning of the shank at the knee too, which no marker set here tells from it.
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
_HEEL, _TOE, _SOLE = -0.075, 0.22, -0.08
_HEEL_WIDTH, _TOE_WIDTH = 0.08, 0.11
_HIPS_APART = 0.18
_SHOE = (0.93, 0.93, 0.92, 1.0)


def sole(body: Body) -> list[list[float]]:
    """The corners of the shoe's patch, in the foot's frame."""
    corners = [
        (x, side * width / 2, _SOLE) for x, width in ((_HEEL, _HEEL_WIDTH), (_TOE, _TOE_WIDTH)) for side in (1, -1)
    ]
    return [[round(body.size * x, 6) for x in corner] for corner in corners]


def with_leg(robot: Robot, side: str, body: Body) -> Robot:
    size, out, zero = body.size, 1.0 if side == "lead" else -1.0, point(0, 0, 0)
    knee, ankle = (point(0, 0, -body[name].length) for name in ("thigh", "shank"))
    shoe = [
        Visual(
            "box",
            (size * (_TOE - _HEEL), size * _HEEL_WIDTH, size * 0.02),
            pose(size * point((_TOE + _HEEL) / 2, 0, _SOLE + 0.01)),
            TROUSERS,
        ),
        *capsule(size * point(-0.03, 0, -0.03), size * point(_TOE - 0.04, 0, -0.04), 0.04 * size, _SHOE),
    ]
    links = [
        composite(f"{side}_thigh", [body["thigh"].lump(0.0)], capsule(zero, knee, 0.072 * size, TROUSERS)),
        composite(f"{side}_shank", [body["shank"].lump(0.0)], capsule(zero, 0.92 * ankle, 0.052 * size, TROUSERS)),
        composite(f"{side}_foot", [body["foot"].lying(size * (_HEEL + 0.01), size * _SOLE / 2)], shoe),
    ]
    origins, parent = (point(0, out * size * _HIPS_APART / 2, 0), knee, ankle), "pelvis"
    for link, origin, joints in zip(links, origins, LEG_GROUPS.values(), strict=True):
        robot, parent = with_joints(robot, parent, link, origin, anatomical(joints, side, body.mass)), link.name
    return robot
