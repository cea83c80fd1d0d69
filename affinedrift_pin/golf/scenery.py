"""What the 3D view draws for a golfer besides the model."""

from collections.abc import Mapping

import numpy as np

from ..affine.decomposition import Decomposition
from ..core.arrays import norm, unit
from ..human_body.anthropometry import HIP_HEIGHT, NOMINAL_HEIGHT
from ..human_body.chains import TROUSERS
from ..measurement.markers.recording import marker_positions
from ..motion.motion import Motion
from ..report.presentation import Force, Prop
from .measures import Aim, hand_wrenches

_HANDS = {"lead": "lead hand", "trail": "trail hand", "net": "both hands"}
_SHOES = (0.93, 0.93, 0.92, 1.0)
_BALL_RADIUS = 0.02134  # m, by the rules of golf
_BALL = (1.0, 0.85, 0.0, 1.0)  # yellow, since a white one is lost on the pale floor
_TARGET_LINE = (0.1, 0.55, 0.25, 1.0)
_LINE_REACH = (-0.4, 1.1)  # m behind the ball and beyond it, which is within a swing's own width


def hand_forces(solution: Decomposition) -> list[Force]:
    """Return each hand's force on the club, and their sum, at the points where they act."""
    wrenches = hand_wrenches(solution)
    points = marker_positions(solution.plant, ("club", "grip_trail", "mid_grip"), solution.states.q)
    return [
        Force(label, points[:, k], wrenches[hand].sum(axis=1)[:, :3])
        for k, (hand, label) in enumerate(_HANDS.items())
    ]


def scenery(motion: Motion, events: Mapping[str, float], aim: Aim) -> list[Prop]:
    """Draw a swing's ball and target line, and legs for a model that has none."""
    props = [] if motion.plant.feet else _legs(motion)
    if not events:
        return props
    row = np.abs(motion.time - events.get("address", events["impact"])).argmin()
    face = marker_positions(motion.plant, ("clubhead",), motion.q[[row]])[0, 0]
    ball = face + _BALL_RADIUS * aim.target
    ball[2] = max(ball[2], _BALL_RADIUS)
    line = ball * (1, 1, 0) + np.outer(_LINE_REACH, aim.target)
    count = len(motion.time)
    return [
        *props,
        Prop(np.broadcast_to(ball, (count, 1, 3)), _BALL_RADIUS, _BALL),
        Prop(np.broadcast_to(line, (count, 2, 3)), 0.007, _TARGET_LINE),
    ]


def _legs(motion: Motion) -> list[Prop]:
    """Draw legs for the upper-body model: two equal links from each hip to a planted foot."""
    size = motion.plant.robot.joints["pelvis_x"].origin[2, 3] / HIP_HEIGHT / NOMINAL_HEIGHT
    pelvis = motion.plant.tree.placements(motion.q, ["pelvis"])[:, 0]
    x, y = pelvis[0, :2, 3]
    # The knees point halfway between the way that the pelvis faces and the ball.
    forwards = unit(pelvis[:, :3, 0] * (1, 1, 0) + (1, 0, 0))
    props = []
    for side in (1.0, -1.0):
        hip = (pelvis @ (0, 0.085 * side * size, 0, 1))[:, :3]
        ankle = np.broadcast_to([x + 0.03, y + 0.25 * side * size, 0.07], hip.shape)
        # With links of 0.452 m, this is how far the knee stands off the line from hip to ankle.
        bend = np.sqrt(np.maximum((0.452 * size) ** 2 - norm(hip - ankle) ** 2 / 4, 0))
        knee = (hip + ankle) / 2 + bend[:, None] * forwards
        heel_and_toe = np.array([[-0.03, 0, -0.03], [0.16, 0.03 * side, -0.03]])
        props += [
            Prop(np.stack([hip, knee], axis=1), 0.075 * size, TROUSERS),
            Prop(np.stack([knee, ankle], axis=1), 0.056 * size, TROUSERS),
            Prop(ankle[:, None] + heel_and_toe, 0.042, _SHOES),
        ]
    return props
