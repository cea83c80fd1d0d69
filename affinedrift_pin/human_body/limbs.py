"""An arm from the girdle to the palm, and a leg from the hip to the sole of the shoe."""

from collections.abc import Mapping

from ..core.arrays import Array
from ..description.bodies import ball, capsule, composite
from ..description.robot import Link, Robot, Visual, pose
from .anthropometry import Body
from .chains import (
    OUTWARD,
    SHIRT,
    SKIN,
    TROUSERS,
    Hinge,
    JointTable,
    anatomical_joints,
    point,
    with_chain,
)

ARM_GROUPS: dict[str, JointTable] = {
    "girdle": {
        "girdle_elevation": Hinge((1, 0, 0), -25, 45, 180),
        "girdle_protraction": Hinge((0, 0, -1), -35, 45, 180),
    },
    "shoulder": {
        "shoulder_flexion": Hinge((0, -1, 0), -60, 180, 150),
        "shoulder_abduction": Hinge((1, 0, 0), -60, 85, 150),
        "shoulder_rotation": Hinge((0, 0, -1), -100, 100, 70),
    },
    "elbow": {
        "elbow_flexion": Hinge((0, -1, 0), -10, 150, 90),
        "forearm_pronation": Hinge((0, 0, -1), -100, 100, 30),
    },
    "wrist": {
        "wrist_flexion": Hinge((-1, 0, 0), -85, 80, 40),
        # The radial range includes the give of the fingers, since the model's grip has none.
        "wrist_deviation": Hinge((0, -1, 0), -55, 70, 40),
    },
}
LEG_GROUPS: dict[str, JointTable] = {
    "hip": {
        "hip_flexion": Hinge((0, -1, 0), -30, 120, 300),
        "hip_abduction": Hinge((1, 0, 0), -30, 50, 200),
        "hip_rotation": Hinge((0, 0, -1), -50, 50, 100),
    },
    "knee": {"knee_flexion": Hinge((0, 1, 0), -10, 140, 250)},
    "ankle": {
        "ankle_dorsiflexion": Hinge((0, -1, 0), -50, 40, 200),
        "ankle_inversion": Hinge((-1, 0, 0), -30, 40, 80),
        # This includes the shank's turning at the knee, which no marker set here tells from it.
        "ankle_rotation": Hinge((0, 0, -1), -45, 45, 60),
    },
}

# In metres, on a body of the nominal height in shoes. The first three are from the ankle.
_HEEL = -0.075
_TOE = 0.22
_SOLE = -0.08
_HEEL_WIDTH = 0.08
_TOE_WIDTH = 0.11
_HIPS_APART = 0.18

_SHOE_COLOUR = (0.93, 0.93, 0.92, 1.0)


def palm_centre(side: str, body: Body) -> Array:
    """Return the middle (3,) of what a hand grips, in the hand's frame."""
    return point(0, -OUTWARD[side] * 0.02 * body.scale, -0.9 * body["hand"].length)


def with_arm(robot: Robot, side: str, body: Body, groups: Mapping[str, JointTable]) -> Robot:
    """Add an arm that hangs from the thorax, with joints like those of `ARM_GROUPS`."""
    scale = body.scale
    outward = OUTWARD[side]
    trunk_length = body["middle_trunk"].length + body["upper_trunk"].length
    # Each point is in the frame of the link before it.
    sternum = point(0, outward * 0.025 * scale, trunk_length)
    shoulder = point(0, outward * 0.155 * scale, -0.015 * scale)
    elbow = point(z=-body["upper_arm"].length)
    wrist = point(z=-body["forearm"].length)
    knuckle = point(z=-body["hand"].length)

    girdle = capsule(point(z=-0.03), shoulder, 0.056 * scale, SHIRT)
    upper_arm = capsule(point(), elbow / 2, 0.052 * scale, SHIRT)
    upper_arm += capsule(elbow / 2, elbow, 0.041 * scale, SKIN)
    forearm = capsule(point(), wrist / 2, 0.038 * scale, SKIN)
    forearm += capsule(wrist / 2, wrist, 0.029 * scale, SKIN)
    hand = capsule(point(), knuckle * 0.7, 0.029 * scale, SKIN)
    hand.append(ball(palm_centre(side, body), 0.038 * scale, SKIN))

    links = [
        Link(f"{side}_girdle", visuals=tuple(girdle)),
        _hanging_link(body, side, "upper_arm", upper_arm),
        _hanging_link(body, side, "forearm", forearm),
        _hanging_link(body, side, "hand", hand),
    ]
    centres = [sternum, shoulder, elbow, wrist]
    return _with_limb(robot, "thorax", links, centres, groups, side, body.mass)


def with_leg(robot: Robot, side: str, body: Body) -> Robot:
    """Add a leg that hangs from the pelvis. The foot's frame is at the ankle."""
    scale = body.scale
    # Each point is in the frame of the link before it.
    hip = point(y=OUTWARD[side] * scale * _HIPS_APART / 2)
    knee = point(z=-body["thigh"].length)
    ankle = point(z=-body["shank"].length)

    thigh = capsule(point(), knee, 0.072 * scale, TROUSERS)
    shank = capsule(point(), 0.92 * ankle, 0.052 * scale, TROUSERS)
    foot = body["foot"].lying(back=scale * (_HEEL + 0.01), height=scale * _SOLE / 2)
    links = [
        _hanging_link(body, side, "thigh", thigh),
        _hanging_link(body, side, "shank", shank),
        composite(f"{side}_foot", [foot], _shoe_visuals(scale)),
    ]
    return _with_limb(robot, "pelvis", links, [hip, knee, ankle], LEG_GROUPS, side, body.mass)


def sole_corners(body: Body) -> list[list[float]]:
    """Return the four corners (m) of the shoe's patch, in the foot's frame."""
    corners = [
        (_HEEL, _HEEL_WIDTH / 2, _SOLE),
        (_HEEL, -_HEEL_WIDTH / 2, _SOLE),
        (_TOE, _TOE_WIDTH / 2, _SOLE),
        (_TOE, -_TOE_WIDTH / 2, _SOLE),
    ]
    return [[round(body.scale * length, 6) for length in corner] for corner in corners]


def _hanging_link(body: Body, side: str, segment: str, visuals: list[Visual]) -> Link:
    return composite(f"{side}_{segment}", [body[segment].upright()], visuals)


def _with_limb(
    robot: Robot,
    parent: str,
    links: list[Link],
    centres: list[Array],
    groups: Mapping[str, JointTable],
    side: str,
    mass: float,
) -> Robot:
    """Hang each link from the one before it, by one group of joints at one centre."""
    for link, centre, table in zip(links, centres, groups.values(), strict=True):
        robot = with_chain(robot, parent, link, centre, anatomical_joints(table, mass, side))
        parent = link.name
    return robot


def _shoe_visuals(scale: float) -> list[Visual]:
    sides = (scale * (_TOE - _HEEL), scale * _HEEL_WIDTH, scale * 0.02)
    centre = scale * point((_TOE + _HEEL) / 2, 0, _SOLE + 0.01)
    sole = Visual("box", sides, pose(centre), TROUSERS)
    back = scale * point(-0.03, 0, -0.03)
    front = scale * point(_TOE - 0.04, 0, -0.04)
    return [sole, *capsule(back, front, 0.04 * scale, _SHOE_COLOUR)]
