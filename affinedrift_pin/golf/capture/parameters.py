"""What a golfer's calibration may change, and how far each change is expected to go."""

from ...human.chains import SIDES
from ...measurement.markers.calibration import TURNS, Move, Parameter, X, Y, Z, offsets
from .trial import Swing

_CLUB_MARKER_SPREAD = 0.002  # m


def golfer_parameters(trial: Swing, is_whole: bool) -> list[Parameter]:
    """List the joints' centres, both grips and the markers' places, with spreads in m or rad."""
    # Both hands may sit higher or lower on the grip, and a little closer or farther apart.
    along_grip = (
        Move("lead_grip", Z),
        Move("mid_grip_mount", Z, -1.0),
        Move("grip_trail_mount", Z, -1.0),
    )
    apart = (Move("grip_trail_mount", Z), Move("mid_grip_mount", Z, 0.5))
    parameters = [
        *offsets("spine_flexion", 0.03, (X, Z)),
        _symmetric("girdle_elevation", X, 0.03),
        _symmetric("girdle_elevation", Y, 0.02),
        _symmetric("girdle_elevation", Z, 0.03),
        _symmetric("shoulder_flexion", Y, 0.025),
        _symmetric("elbow_flexion", Z, 0.02),
        _symmetric("wrist_flexion", Z, 0.015),
        Parameter(along_grip, 0.04),
        Parameter(apart, 0.008),
    ]
    if is_whole:
        parameters += [
            _symmetric("hip_flexion", Y, 0.01),
            _symmetric("knee_flexion", Z, 0.02),
            _symmetric("ankle_dorsiflexion", Z, 0.02),
            *offsets("neck_flexion", 0.03, (X, Z)),
        ]
    for side in SIDES:
        palm = f"{side}_palm_mount"
        parameters += offsets(palm, 0.012)
        parameters += offsets(palm, 0.2, TURNS)
    for label in trial.labels:
        marker = trial.markers.body.get(label)
        spread = marker.spread / marker.weight if marker else _CLUB_MARKER_SPREAD
        parameters += offsets(f"{label}_mount", spread)
    return parameters


def _symmetric(joint: str, axis: int, spread: float) -> Parameter:
    """Return a parameter that slides a joint on both sides, as mirror images."""
    lead = Move(f"lead_{joint}", axis)
    trail = Move(f"trail_{joint}", axis, -1.0 if axis == Y else 1.0)
    return Parameter((lead, trail), spread)
