"""The table that coaches expect: the body's angles at address, at the top and at impact."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import Array
from ..motion.motion import Motion
from ..report.presentation import Panel, Table
from .measures import Aim

_JOINT_ANGLES = (
    "lead_elbow_flexion",
    "trail_elbow_flexion",
    "lead_wrist_flexion",
    "lead_wrist_deviation",
)


def event_angles(motion: Motion, events: Mapping[str, float]) -> dict[str, Array]:
    """(events,) each, in radians, with the same signs for either hand.

    Turn is positive when open to the target, bend when forwards, and side bend when away from the
    target.
    """
    aim = Aim.of(motion)
    rows = np.searchsorted(motion.time, np.array(list(events.values())) - 1e-9)
    handedness = np.sign(aim.target[1])
    axes = np.array([aim.outward, handedness * aim.target, [0.0, 0.0, 1.0]])
    angles = {}
    for segment in ("pelvis", "thorax"):
        rotation = axes @ motion.plant.tree.placements(motion.q, [segment])[:, 0, :3, :3]
        turn, side_bend, bend = Rotation.from_matrix(rotation).as_euler("ZXY").T
        angles[f"{segment}_turn"] = handedness * np.unwrap(turn)[rows]
        angles[f"{segment}_bend"] = bend[rows]
        angles[f"{segment}_side_bend"] = handedness * side_bend[rows]
    angles["separation"] = angles["pelvis_turn"] - angles["thorax_turn"]
    positions = motion.plant.positions
    return angles | {
        name: motion.q[rows, positions.index(name)] for name in _JOINT_ANGLES if name in positions
    }


def angles_panel(angles: Mapping[str, Array], events: Sequence[str]) -> Panel:
    rows = [
        [name.replace("_", " "), *(f"{round(x)}°" for x in np.degrees(values))]
        for name, values in angles.items()
    ]
    note = (
        "Turn is positive when open to the target, bend when forwards, and side bend when away "
        "from the target. Separation is how far the pelvis has turned ahead of the thorax."
    )
    return Panel(
        "angles", "Body angles", note, [], table=Table(["Angle", *events], rows), question="motion"
    )
