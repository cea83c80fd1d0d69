"""Golf's own analysis: the hands' forces, the swing's measures and the body's angles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..affine.split import WRENCH_COLUMNS
from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.arrays import Array
from ..core.result import by_source, long_columns
from ..motion.motion import Motion
from .measures import Aim, hand_wrenches, kinematic_columns, net_wrenches, shaft_columns
from .swing import SwingCurves, SwingSection

_HAND_TABLES = {"lead": "hand_lead", "trail": "hand_trail", "net": "hands_net"}
_POWER_JOINTS = (
    "spine_rotation",
    "lead_shoulder_rotation",
    "lead_forearm_pronation",
    "lead_wrist_deviation",
    "trail_shoulder_rotation",
    "trail_forearm_pronation",
    "trail_wrist_deviation",
)
_POWER_COLUMNS = ("by_force", "by_moment")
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
    #: The body's angles (rad), each with one value an event.
    angles: dict[str, Array]


def swing_findings(
    samples: Chunks, write: TableWriter, events: Mapping[str, float]
) -> SwingFindings | None:
    """Write golf's tables. Without `events` the motion is no swing, and has no figures."""
    motion = samples.motion
    aim = Aim.of(motion)
    net = []
    for chunk in samples.each("Hands"):
        time = chunk.time
        for hand, wrench in hand_wrenches(chunk.parts).items():
            write(_HAND_TABLES[hand], by_source(time, motion.sources, wrench, WRENCH_COLUMNS))
        columns = kinematic_columns(chunk.motion, aim) | shaft_columns(chunk.motion)
        write("swing", [("time", time), *columns.items()])
        if events:
            net.append(net_wrenches(chunk.parts, chunk.motion.a))
            by_joint = [chunk.parts.joint_power(joint).total for joint in _POWER_JOINTS]
            powers = np.stack(by_joint, axis=1)
            table = long_columns(("time", time), ("joint", _POWER_JOINTS), powers, _POWER_COLUMNS)
            write("joint_power", table)
    if not events:
        return None
    angles = _event_angles(motion, events, aim)
    write("swing_angles", [("event", np.array(list(events), dtype=object)), *angles.items()])
    curves = SwingCurves(motion, events, np.concatenate(net))
    return SwingFindings(curves, curves.section(), angles)


def _event_angles(motion: Motion, events: Mapping[str, float], aim: Aim) -> dict[str, Array]:
    """Return the body's angles (rad) at the events, with the same signs for either hand.

    Turn is positive when open to the target, bend when forwards, and side bend when away from the
    target.
    """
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
    for name in _JOINT_ANGLES:
        if name in positions:
            angles[name] = motion.q[rows, positions.index(name)]
    return angles
