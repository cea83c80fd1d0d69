"""A golfer model that wears a capture's markers, calibrated to the golfer who was captured."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, norm, unit
from ...core.errors import AffineDriftError, listed
from ...core.notices import collected_warnings
from ...description.bodies import mirrored
from ...description.description import Description
from ...description.robot import Link, Robot, pose
from ...human.anthropometry import NOMINAL_HEIGHT
from ...measurement.markers.calibration import Parameter, calibrated
from ...measurement.markers.inverse_kinematics import Targets
from ...measurement.markers.recording import marker_positions
from ...plant.plant import Plant
from ..model.builder import is_left_handed, right_hander
from ..model.club import Club, checked_club
from ..model.recipe import Build, recipe_of
from .parameters import golfer_parameters
from .trial import Swing

_CROWN = (-0.04, 0.0, 0.028)  # where head markers are taken to be centred, in the `clubhead` frame
# The joint at the far end of each segment whose length is calibrated.
_ENDS_AT = {
    "upper_arm": "elbow_flexion",
    "forearm": "wrist_flexion",
    "thigh": "knee_flexion",
    "shank": "ankle_dorsiflexion",
}
# Joints that start with these are placed by the club and the height, and never by a calibration.
_NOT_CALIBRATED = ("shaft_", "hosel", "clubhead", "pelvis_")

_CALIBRATION_INSTANTS = 40
# The calibration's first posture is pulled towards the typical angles, and its markers weigh more.
_REFERENCE_PULL = 0.6  # m/rad
_REFERENCE_WEIGHT = 6.0
_MARKER_NOISE = 0.005  # m; see `calibrated`
_SKIN_MISFIT = 0.01  # m RMS: the miss of skin markers, at which the priors count in full
_LEAST_PRIOR_WEIGHT = 0.05
_MOST_NEW_MARKERS = 2  # upper-body markers of a trial that a reused calibration may lack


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


def skeleton_of(*golfers: Robot) -> dict[str, Array]:
    """Return the origin (4, 4) of each joint and marker on the body, as the mean over golfers.

    The club, its markers and the two grips are no part of it.
    """
    origins: dict[str, list[Array]] = {}
    for robot in golfers:
        held = [*robot.beyond("lead_palm"), "trail_palm"]
        for joint in robot.walk("pelvis"):
            if joint.child not in held:
                origins.setdefault(joint.name, []).append(joint.origin)
    # A calibration slides these origins and never turns them, so their mean is a rigid transform.
    return {name: np.mean(poses, axis=0) for name, poses in origins.items()}


def calibrated_golfer(
    trial: Swing, build: Build, club: Club, skeleton: Mapping[str, Array] | None = None
) -> Plant:
    """Fit the segments' lengths, the markers' places and both grips to a trial.

    What a `skeleton` gives is kept as it is.
    """
    skeleton = skeleton or {}
    plant = with_markers(trial, build, club)
    if skeleton:
        plant = plant.changed(_with_origins(plant.robot, skeleton))
    parameters = [
        parameter
        for parameter in golfer_parameters(trial, is_whole=build.body == "whole")
        if parameter.moves[0].joint not in skeleton
    ]
    with collected_warnings():  # the calibrated fit meets the same gaps, and warns of them
        rough = trial.recording(plant)
    rows = np.r_[trial.reference, _spread_instants(plant, trial.time, rough.q)]
    targets = replace(rough.targets, points=rough.measured)[rows]

    # A posture whose angles are known is what separates the angles from the markers' offsets.
    is_driven = np.isin(plant.coordinates, plant.inputs)
    targets.posture[0, is_driven] = trial.typical_posture(plant)[0, is_driven]
    targets.pull[0, is_driven] = _REFERENCE_PULL
    targets.weights[0] *= _REFERENCE_WEIGHT
    plant, postures = _calibrated_with_fading_priors(plant, targets, rough.q[rows], parameters)

    geometry = plant.robot
    if trial.events.address is not None and "lead_ankle_dorsiflexion" not in skeleton:
        geometry = _with_level_soles(plant, address=postures[0])
    return _rebuilt(geometry, build, club)


def _with_origins(robot: Robot, origins: Mapping[str, Array]) -> Robot:
    """Move those of the robot's joints that `origins` names."""
    joints = robot.joints.items()
    moved = [replace(joint, origin=origins[name]) for name, joint in joints if name in origins]
    return robot.updated(joints=moved)


def _spread_instants(plant: Plant, time: Array, q: Array) -> Array:
    """Return rows spread evenly over time and, with half the weight, over the clubhead's travel."""
    head = marker_positions(plant, ("clubhead",), q)[:, 0]
    travel = np.r_[0, np.cumsum(norm(np.diff(head, axis=0)))]
    elapsed = time - time[0]
    progress = travel / max(travel[-1], 1e-12) + 2 * elapsed / elapsed[-1]
    levels = np.linspace(0, progress[-1], _CALIBRATION_INSTANTS)
    return np.searchsorted(progress, levels - 1e-9)


def _calibrated_with_fading_priors(
    plant: Plant, targets: Targets, q: Array, parameters: list[Parameter]
) -> tuple[Plant, Array]:
    """Calibrate as `calibrated` does, and again with weaker priors while the miss falls.

    The priors suit skin markers. The better a rigid model fits, the less they count.
    """
    is_driven = np.isin(plant.coordinates, plant.inputs)
    prior_weight = 1.0
    for _ in range(3):
        weighted = replace(targets, pull=targets.pull * np.where(is_driven, prior_weight, 1.0))
        found, postures = calibrated(plant, weighted, q, parameters, prior_weight * _MARKER_NOISE)
        misses = norm(marker_positions(found, targets.frames, postures) - targets.points)
        relative_miss = float(np.sqrt(np.nanmean(misses**2))) / _SKIN_MISFIT
        if relative_miss > 0.6 * prior_weight:
            break
        prior_weight = max(relative_miss, _LEAST_PRIOR_WEIGHT)
    return found, postures


def _with_level_soles(plant: Plant, address: Array) -> Robot:
    """Turn each foot's markers round the ankle, so that its sole is flat in the posture (nq,).

    Markers do not show where the sole is, and turning them together changes no fit.
    """
    robot = plant.robot
    for foot in plant.feet:
        rotation = plant.tree.placements(address[None], [foot.frame])[0, 0, :3, :3]
        turn, _ = Rotation.align_vectors([[0.0, 0.0, 1.0]], [rotation.T @ foot.normal])
        turned = {
            mount.name: pose(turn.as_matrix() @ mount.origin[:3, 3])
            for mount in robot.walk(foot.frame)
        }
        robot = _with_origins(robot, turned)
    return robot


def _rebuilt(geometry: Robot, build: Build, club: Club) -> Plant:
    """Build a golfer with the joints' origins and markers of `geometry`, and inertias to suit."""
    joints = geometry.joints
    lengths = {
        segment: float(-joints[f"lead_{joint}"].origin[2, 3])
        for segment, joint in _ENDS_AT.items()
        if f"lead_{joint}" in joints
    }
    robot, spec = right_hander(build, club, lengths)
    origins = {
        name: joint.origin for name, joint in joints.items() if not name.startswith(_NOT_CALIBRATED)
    }
    robot = _with_origins(robot, origins)
    for name, joint in joints.items():
        if name.endswith("_mount") and name not in robot.joints:
            robot = robot.updated([geometry.links[joint.child]], [joint])
    return Plant(Description(robot, spec))


def right_handed(golfer: Plant) -> Robot:
    """Return the golfer's description, mirrored if it is a left-hander's."""
    return mirrored(golfer.robot) if is_left_handed(golfer) else golfer.robot


def has_this_club(earlier: Plant, trial: Swing, build: Build, club: Club | None) -> bool:
    """Tell whether an earlier fit can serve a trial without being calibrated again.

    It must have the body, the shaft and any club that are asked for, and the trial's club markers.
    An earlier fit of another height or marker set is refused.
    """
    before = recipe_of(earlier).build
    if build.height != before.height:
        raise AffineDriftError(
            "the calibration was made with another height. Leave one of the two out."
        )
    absent = [
        label
        for label, marker in trial.markers.body.items()
        if marker.is_upper and label not in earlier.frames
    ]
    if len(absent) > _MOST_NEW_MARKERS:
        raise AffineDriftError(
            f"the calibration has no markers named {listed(absent[_MOST_NEW_MARKERS:])}, among "
            "others. Use one fitted to this golfer and marker set."
        )
    if build.shaft != before.shaft or build.body != before.body:
        return False
    if not set(trial.markers.club).issubset(earlier.frames):
        return False
    return club is None or _has_same_dynamics(earlier, build, club)


def _has_same_dynamics(earlier: Plant, build: Build, club: Club) -> bool:
    """Tell whether an earlier fit's club has the inertias and the springs of `club`."""

    def inertial(link: Link) -> Array:
        return np.asarray(np.r_[link.mass, link.com, link.inertia.flat])

    robot = right_handed(earlier)
    asked, spec = right_hander(build, club)
    for name in asked.links.keys() & robot.beyond("club"):
        if not np.allclose(inertial(asked.links[name]), inertial(robot.links[name])):
            return False
    springs = {spring.joint: spring for spring in earlier.spec.spring}
    for new in spec.spring:
        old = springs.get(new.joint, new)
        if not np.allclose([new.stiffness, new.damping], [old.stiffness, old.damping]):
            return False
    return True


def reused_golfer(
    earlier: Plant, trial: Swing, build: Build, club: Club | None
) -> tuple[Plant, Swing]:
    """Make an earlier fit's plant a welded right-hander of the build's mass and sex.

    Returns:
        That plant, and the trial with only the body markers that the plant wears.
    """
    recipe = recipe_of(earlier)
    robot = right_handed(earlier)
    rebuilt = _rebuilt(robot, build, club or checked_club("driver"))
    if build.mass != recipe.build.mass or build.sex != recipe.build.sex:
        # The body takes new inertias and torque bounds, and the club stays as it was.
        on_body = robot.links.keys() - robot.beyond("club")
        links = [link for name, link in rebuilt.robot.links.items() if name in on_body]
        joints = [joint for name, joint in rebuilt.robot.joints.items() if name in rebuilt.inputs]
        robot = robot.updated(links, joints)
    recipe = recipe.model_copy(update={"build": build})
    plant = earlier.changed(robot, loop=rebuilt.spec.loop, bushing=(), built_from=recipe.as_key())

    markers = trial.markers
    worn = {label: marker for label, marker in markers.body.items() if label in earlier.frames}
    return plant, replace(trial, markers=replace(markers, body=worn))
