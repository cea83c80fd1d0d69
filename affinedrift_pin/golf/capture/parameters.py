"""What a golfer's calibration may change, and how far each change is expected to go."""

from ...description.robot import Robot
from ...human_body.chains import ROLES
from ...human_body.geometry import body_parameters
from ...measurement.markers.calibration import TURNS, Move, Parameter, Z, offsets
from .trial import Swing

_CLUB_MARKER_SPREAD = 0.002  # m


def golfer_parameters(trial: Swing, robot: Robot) -> list[Parameter]:
    """List the joints' centres, both grips and the markers' places, with spreads in m or rad."""
    # Both hands may sit higher or lower on the grip, and a little closer or farther apart.
    along_grip = (
        Move("lead_grip", Z),
        Move("mid_grip_mount", Z, -1.0),
        Move("grip_trail_mount", Z, -1.0),
    )
    apart = (Move("grip_trail_mount", Z), Move("mid_grip_mount", Z, 0.5))
    parameters = body_parameters(robot, ROLES)
    parameters += [Parameter(along_grip, 0.04), Parameter(apart, 0.008)]
    for side in ROLES:
        palm = f"{side}_palm_mount"
        parameters += offsets(palm, 0.012)
        parameters += offsets(palm, 0.2, TURNS)
    for label in trial.labels:
        marker = trial.markers.body.get(label)
        spread = marker.spread / marker.weight if marker else _CLUB_MARKER_SPREAD
        parameters += offsets(f"{label}_mount", spread)
    return parameters
