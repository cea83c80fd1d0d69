"""Calibrate a golfer's segment lengths, marker places and grips to a capture."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, norm
from ...core.notices import collected_warnings
from ...description.description import Description
from ...description.robot import Robot, pose
from ...human_body.geometry import segment_lengths, with_geometry, with_origins
from ...measurement.markers.calibration import Parameter, calibrated
from ...measurement.markers.inverse_kinematics import Targets
from ...measurement.markers.recording import marker_positions
from ...plant.plant import Plant
from ..model.builder import right_hander
from ..model.club import NOMINAL_CLUBS, Club, checked_club
from ..model.recipe import Build
from .marker_frames import with_markers
from .parameters import golfer_parameters
from .trial import Swing

# Joints that start with these are placed by the club and the height, and never by a calibration.
_NOT_CALIBRATED = ("shaft_", "hosel", "clubhead", "pelvis_")

_CALIBRATION_INSTANTS = 40
# The calibration's first posture is pulled towards the typical angles, and its markers weigh more.
# The pull is weak enough for the markers to overrule it, except at the lead elbow: that is nearly
# straight throughout, so no movement tells its angle from the offsets.
_REFERENCE_PULL = 0.18  # m/rad
_LEAD_ELBOW_PULL = 0.6
_REFERENCE_WEIGHT = 6.0
_MARKER_NOISE = 0.005  # m; see `calibrated`
_SKIN_MISFIT = 0.01  # m RMS: the miss of skin markers, at which the priors count in full
_LEAST_PRIOR_WEIGHT = 0.05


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
    trial: Swing, build: Build, club: Club, skeleton: Mapping[str, Array]
) -> Plant:
    """Fit the segments' lengths, the markers' places and both grips to a trial.

    What a `skeleton` gives is kept as it is.
    """
    plant = with_markers(trial, build, club)
    if skeleton:
        plant = plant.changed(with_origins(plant.robot, skeleton))
    parameters = [
        parameter
        for parameter in golfer_parameters(trial, plant.robot)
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
    targets.pull[0, plant.coordinates.index("lead_elbow_flexion")] = _LEAD_ELBOW_PULL
    targets.weights[0] *= _REFERENCE_WEIGHT
    plant, postures = _calibrated_with_fading_priors(plant, targets, rough.q[rows], parameters)

    geometry = plant.robot
    if trial.events.address is not None and "lead_ankle_dorsiflexion" not in skeleton:
        geometry = _with_level_soles(plant, address=postures[0])
    return rebuilt_golfer(geometry, build, club)


def calibrated_body(trial: Swing, build: Build) -> Robot:
    """Calibrate a golfer to a trial whose club is not known.

    The nominal club whose length suits the markers, and so moves the grip least, stands in for it.
    """
    rigid = build.model_copy(update={"shaft": "rigid"})
    clubs = map(checked_club, NOMINAL_CLUBS)
    with collected_warnings():
        fits = [calibrated_golfer(trial, rigid, club, skeleton={}).robot for club in clubs]
    return min(fits, key=lambda robot: abs(robot.joints["lead_grip"].origin[2, 3]))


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
        robot = with_origins(robot, turned)
    return robot


def rebuilt_golfer(geometry: Robot, build: Build, club: Club) -> Plant:
    """Build a golfer with the joints' origins and markers of `geometry`, and inertias to suit."""
    robot, spec = right_hander(build, club, segment_lengths(geometry, "lead"))
    return Plant(Description(with_geometry(robot, geometry, kept=_NOT_CALIBRATED), spec))
