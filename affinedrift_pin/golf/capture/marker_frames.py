"""Put a capture's markers on a nominal golfer, and estimate the stature from them."""

import numpy as np

from ...core.arrays import Array, norm, unit
from ...core.errors import AffineDriftError
from ...description.description import Description
from ...description.robot import Robot, pose
from ...human_body.anthropometry import NOMINAL_HEIGHT
from ...measurement.markers.recording import marker_positions
from ...plant.plant import Plant
from ..model.builder import right_hander
from ..model.club import Club
from ..model.recipe import Build
from .trial import Swing

_CROWN = (-0.04, 0.0, 0.028)  # where head markers are taken to be centred, in the `clubhead` frame


def with_markers(trial: Swing, build: Build, club: Club) -> Plant:
    """Build the nominal right-hander, with a frame for each of the trial's markers."""
    robot, spec = right_hander(build, club)
    lead, trail = ("left", "right") if trial.left_leads else ("right", "left")
    mirror = np.array([1, 1 if trial.left_leads else -1, 1])
    for label, marker in trial.markers.body.items():
        link = marker.link.replace(lead, "lead").replace(trail, "trail")
        place = mirror * marker.xyz * build.height / NOMINAL_HEIGHT
        robot = robot.with_frame(label, link, pose(place))
    robot = _with_club_markers(robot, Plant(Description(robot, spec)), trial)
    return Plant(Description(robot, spec))


def _with_club_markers(robot: Robot, plant: Plant, trial: Swing) -> Robot:
    """Add a frame for each of the club's markers, where it is at the trial's reference frame.

    Markers do not show the face. It is taken to be square to the golfer there, with the head's
    markers centred on its crown and the shaft's on its axis.
    """
    # The pieces run from the grip to the head. Their poses are in the frame of the first.
    pieces = [name for name in robot.beyond("club") if robot.links[name].mass]
    neutral = plant.tree.coordinates.neutral()
    in_world = plant.tree.placements(neutral[None], [*pieces, "clubhead"])[0]
    in_club = np.linalg.inv(in_world[0]) @ in_world
    origins = in_club[:-1, :3, 3]
    crown = (in_club[-1] @ np.r_[_CROWN, 1.0])[:3]

    markers = trial.markers
    head = trial.at_reference(markers.head).mean(axis=0)
    shaft = trial.at_reference(markers.shaft).mean(axis=0)
    rotation = _club_rotation(head, shaft, crown)

    def on_club(point: Array) -> Array:
        return np.asarray(crown + (point - head) @ rotation)

    # The shaft's cluster rides on the lowest piece of shaft that starts above it.
    starts_above = origins[:-1, 2] > on_club(shaft)[2]
    carrier = max(0, starts_above.sum() - 1)
    for labels, piece in ((markers.head, -1), (markers.shaft, carrier)):
        for label, point in zip(labels, trial.at_reference(labels), strict=True):
            robot = robot.with_frame(label, pieces[piece], pose(on_club(point) - origins[piece]))
    return robot


def _club_rotation(head: Array, shaft: Array, crown: Array) -> Array:
    """Return the rotation (3, 3) of a square club whose clusters are centred on these two points.

    The `crown`, in the club's frame, lies off the shaft's axis. So the axis depends on the rotation
    in turn, and the two are found by iteration.
    """
    on_axis = head
    for _ in range(10):
        up_the_shaft = unit(shaft - on_axis)
        toe = unit(np.cross([0.0, 1.0, 0.0], up_the_shaft))
        rotation = np.column_stack([toe, np.cross(up_the_shaft, toe), up_the_shaft])
        on_axis = head - rotation @ (crown * (1, 1, 0))
    return rotation


def estimated_height(trial: Swing, build: Build, club: Club) -> float:
    """Estimate the stature (m) from the markers' spread, against the set's at a typical posture."""
    plant = with_markers(trial, build, club)
    # How wide the feet stand varies more than stature does, so only the upper body's markers count.
    labels = tuple(label for label, marker in trial.markers.body.items() if marker.is_upper)
    typical = marker_positions(plant, labels, trial.typical_posture(plant))[0]
    height = round(build.height * _spread(trial.at_reference(labels)) / _spread(typical), 3)
    if not 1.0 < height < 2.3:
        raise AffineDriftError(
            f"the markers would make the golfer {height:.2f} m tall. Check their labels and the "
            "length unit (--length-unit)."
        )
    return height


def _spread(points: Array) -> float:
    """Return the RMS distance of points (n, 3) from their centre."""
    return float(np.sqrt(np.mean(norm(points - points.mean(axis=0)) ** 2)))
