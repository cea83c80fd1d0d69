"""Golf's own analysis of a motion: the hands' forces, the swing's measures and the body's angles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..affine.split import WRENCH_COLUMNS
from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.arrays import Array
from ..core.result import by_source, long_columns
from ..human.chains import SIDES
from ..motion.motion import Motion
from .measures import Aim, hand_wrenches, kinematic_columns, net_wrenches, shaft_columns
from .swing import SwingCurves, SwingSection

_HAND_TABLES = {"lead": "hand_lead", "trail": "hand_trail", "net": "hands_net"}


_POWER_JOINTS = (
    "spine_rotation",
    *(
        f"{side}_{joint}"
        for side in SIDES
        for joint in ("shoulder_rotation", "forearm_pronation", "wrist_deviation")
    ),
)
_JOINT_ANGLES = (
    "lead_elbow_flexion",
    "trail_elbow_flexion",
    "lead_wrist_flexion",
    "lead_wrist_deviation",
)


@dataclass(frozen=True, eq=False)
class SwingFindings:
    """What `swing_findings` finds in a motion that is a swing."""

    curves: SwingCurves
    figures: SwingSection
    #: From `event_angles`.
    angles: dict[str, Array]


def swing_findings(
    samples: Chunks, write: TableWriter, events: Mapping[str, float]
) -> SwingFindings | None:
    """Write golf's tables. Without `events` the motion is no swing, and has no figures."""
    motion = samples.motion
    aim = Aim.of(motion)
    net = []
    for chunk in samples.each("Hands"):
        for key, wrench in hand_wrenches(chunk.parts).items():
            write(
                _HAND_TABLES[key],
                by_source(chunk.time, motion.plant.sources, wrench, WRENCH_COLUMNS),
            )
        columns = (
            {"time": chunk.time}
            | kinematic_columns(chunk.motion, aim)
            | shaft_columns(chunk.motion)
        )
        write("swing", list(columns.items()))
        if events:
            net.append(net_wrenches(chunk.parts, chunk.motion.a))
            powers = np.stack(
                [chunk.parts.joint_power(joint).total for joint in _POWER_JOINTS], axis=1
            )
            write(
                "joint_power",
                long_columns(
                    ("time", chunk.time),
                    ("joint", _POWER_JOINTS),
                    powers,
                    ("by_force", "by_moment"),
                ),
            )
    if not events:
        return None
    angles = event_angles(motion, events)
    write("swing_angles", [("event", np.array(list(events), dtype=object)), *angles.items()])
    curves = SwingCurves(motion, events, np.concatenate(net))
    return SwingFindings(curves, curves.section(), angles)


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
