"""What a calibration may change in the body, and the body that is then built round the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..core.arrays import Array
from ..description.robot import Robot
from ..measurement.markers.calibration import Move, Parameter, X, Y, Z, offsets

# The joint at the far end of each segment whose length is calibrated.
_ENDS_AT = {
    "upper_arm": "elbow_flexion",
    "forearm": "wrist_flexion",
    "thigh": "knee_flexion",
    "shank": "ankle_dorsiflexion",
}


def body_parameters(robot: Robot, sides: Sequence[str]) -> list[Parameter]:
    """List the joints' centres that the body has, with how far (m) each is expected to stray."""

    def symmetric(joints: Sequence[str], axis: int, spread: float) -> Parameter:
        left, right = joints
        return Parameter((Move(left, axis), Move(right, axis, -1.0 if axis == Y else 1.0)), spread)

    def both(joint: str) -> list[str]:
        return [f"{side}_{joint}" for side in sides]

    # A shoulder's first hinge has one of two names.
    shoulders = [robot.walk(f"{side}_girdle") for side in sides]
    firsts = [next(joint.name for joint in arm if joint.kind != "fixed") for arm in shoulders]
    parameters = [
        *offsets("spine_flexion", 0.03, (X, Z)),
        symmetric(both("girdle_elevation"), X, 0.03),
        symmetric(both("girdle_elevation"), Y, 0.02),
        symmetric(both("girdle_elevation"), Z, 0.03),
        symmetric(firsts, Y, 0.025),
        symmetric(both("elbow_flexion"), Z, 0.02),
        symmetric(both("wrist_flexion"), Z, 0.015),
    ]
    if "neck_flexion" in robot.joints:
        parameters += [
            symmetric(both("hip_flexion"), Y, 0.01),
            symmetric(both("knee_flexion"), Z, 0.02),
            symmetric(both("ankle_dorsiflexion"), Z, 0.02),
            *offsets("neck_flexion", 0.03, (X, Z)),
        ]
    return parameters


def segment_lengths(robot: Robot, side: str) -> dict[str, float]:
    """Return the length (m) of each limb's segment on one side, if the body has it."""
    joints = robot.joints
    return {
        segment: float(-joints[f"{side}_{joint}"].origin[2, 3])
        for segment, joint in _ENDS_AT.items()
        if f"{side}_{joint}" in joints
    }


def with_origins(robot: Robot, origins: Mapping[str, Array]) -> Robot:
    """Move those of the robot's joints that `origins` names."""
    joints = robot.joints.items()
    moved = [replace(joint, origin=origins[name]) for name, joint in joints if name in origins]
    return robot.updated(joints=moved)


def with_geometry(robot: Robot, geometry: Robot, kept: tuple[str, ...]) -> Robot:
    """Give a newly built body the joints' origins and the markers of a calibrated one.

    The joints whose names start with any of `kept` stay where they were built.
    """
    joints = geometry.joints
    origins = {name: joint.origin for name, joint in joints.items() if not name.startswith(kept)}
    robot = with_origins(robot, origins)
    for name, joint in joints.items():
        if name.endswith("_mount") and name not in robot.joints:
            robot = robot.updated([geometry.links[joint.child]], [joint])
    return robot
