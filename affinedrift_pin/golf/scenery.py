"""What the 3D view draws for a golfer besides the model."""

import numpy as np

from ..affine.decomposition import Decomposition
from ..core.arrays import norm, unit
from ..human.anthropometry import HIP_HEIGHT
from ..human.chains import TROUSERS
from ..measurement.markers.recording import marker_positions
from ..motion.motion import Motion
from ..report.presentation import Force, Prop
from .measures import hand_wrenches


def hand_forces(solution: Decomposition) -> list[Force]:
    wrenches = hand_wrenches(solution)
    points = marker_positions(solution.plant, ("club", "grip_trail", "mid_grip"), solution.states.q)
    labels = {"lead": "lead hand", "trail": "trail hand", "net": "both hands"}
    return [
        Force(label, points[:, k], wrenches[key].sum(axis=1)[:, :3])
        for k, (key, label) in enumerate(labels.items())
    ]


def legs(motion: Motion) -> list[Prop]:
    """The upper-body model has no legs.

    These are scenery: two links from each hip to a planted foot.
    """
    size = motion.plant.robot.joints["pelvis_x"].origin[2, 3] / HIP_HEIGHT / 1.8
    pelvis = motion.plant.tree.placements(motion.q, ["pelvis"])[:, 0]
    props: list[Prop] = []
    for side in (1.0, -1.0):
        hip = (pelvis @ np.array([0, 0.085 * side * size, 0, 1]))[:, :3]
        ankle = np.broadcast_to(
            [pelvis[0, 0, 3] + 0.03, pelvis[0, 1, 3] + 0.25 * side * size, 0.07], hip.shape
        )
        slack = np.sqrt(np.maximum((0.452 * size) ** 2 - norm(hip - ankle) ** 2 / 4, 0))
        knee = (hip + ankle) / 2 + slack[:, None] * unit(pelvis[:, :3, 0] * (1, 1, 0) + (1, 0, 0))
        shoe = np.stack(
            [ankle + np.array([-0.03, 0, -0.03]), ankle + np.array([0.16, 0.03 * side, -0.03])],
            axis=1,
        )
        props += [
            Prop(np.stack([hip, knee], 1), 0.075 * size, TROUSERS),
            Prop(np.stack([knee, ankle], 1), 0.056 * size, TROUSERS),
            Prop(shoe, 0.042, (0.93, 0.93, 0.92, 1.0)),
        ]
    return props
