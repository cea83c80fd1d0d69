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
from ...description.robot import Robot, pose
from ...human.chains import SIDES
from ...measurement.markers.calibration import Parameter, calibrated, offsets
from ...measurement.markers.recording import marker_positions
from ...plant.plant import Plant
from ..model.builder import is_left_handed, right_hander
from ..model.club import Club, checked_club
from ..model.recipe import Build, recipe_of
from .trial import Swing

_CROWN = (-0.04, 0.0, 0.028)  # where head markers are taken to be centred, in the `clubhead` frame
_ENDS_AT = {
    "upper_arm": "elbow_flexion",
    "forearm": "wrist_flexion",
    "thigh": "knee_flexion",
    "shank": "ankle_dorsiflexion",
}
_CALIBRATION_INSTANTS = 40
_SKIN_MISFIT = 0.01  # m RMS
_MARKER_NOISE = 0.005  # m; see `calibrated`
_REFERENCE_PULL = 0.6  # m/rad, towards the typical angles in the calibration's first posture
_REFERENCE_WEIGHT = 6.0


def estimated_height(trial: Swing, build: Build, club: Club) -> float:
    """From how far the body's markers are spread, against the set's own at a typical posture."""
    plant = with_markers(trial, build, club)
    # How wide the feet stand varies more than stature does, so only the upper body's markers count.
    body = tuple(label for label, marker in trial.markers.body.items() if marker.is_upper)
    typical = marker_positions(plant, body, trial.typical_posture(plant))[0]
    measured, nominal = (
        np.sqrt(np.mean(norm(points - points.mean(axis=0)) ** 2))
        for points in (trial.at_reference(body), typical)
    )
    height = round(float(build.height * measured / nominal), 3)
    if not 1.0 < height < 2.3:
        raise AffineDriftError(
            f"the markers would make the golfer {height:.2f} m tall. Check their labels and the "
            "length unit (--length-unit)."
        )
    return height


def with_markers(trial: Swing, build: Build, club: Club) -> Plant:
    """The nominal golfer, with a frame for each marker."""
    robot, spec = right_hander(build, club)
    markers = trial.markers
    lead, trail = ("left", "right") if trial.left_leads else ("right", "left")
    for label, marker in markers.body.items():
        xyz = np.array(marker.xyz) * (1, 1 if trial.left_leads else -1, 1) * build.height / 1.8
        robot = robot.with_frame(
            label, marker.link.replace(lead, "lead").replace(trail, "trail"), pose(xyz)
        )
    return Plant(
        Description(_with_club_markers(robot, Plant(Description(robot, spec)), trial), spec)
    )


def _with_club_markers(robot: Robot, plant: Plant, trial: Swing) -> Robot:
    """Markers do not show the face.

    It is taken to be square to the golfer at the reference frame, with the
    head's markers centred on its crown and the shaft's on its axis."""
    markers = trial.markers
    pieces = [
        "club",
        *(joint.child for joint in robot.walk("club") if robot.links[joint.child].mass),
    ]
    in_world = plant.tree.placements(plant.tree.coordinates.neutral()[None], [*pieces, "clubhead"])[
        0
    ]
    *origins, face = np.linalg.inv(in_world[0]) @ in_world
    crown = (face @ np.r_[_CROWN, 1.0])[:3]
    head, shaft = (trial.at_reference(part).mean(axis=0) for part in (markers.head, markers.shaft))
    rotation = np.eye(3)
    on_axis = head
    for _ in range(10):
        up_the_shaft = unit(shaft - on_axis)
        toe = unit(np.cross([0.0, 1.0, 0.0], up_the_shaft))
        rotation = np.column_stack([toe, np.cross(up_the_shaft, toe), up_the_shaft])
        on_axis = head - rotation @ (crown * (1, 1, 0))
    station = (crown + (shaft - head) @ rotation)[2]
    carrier = max(0, sum(origin[2, 3] > station for origin in origins[:-1]) - 1)
    for labels, piece in ((markers.head, -1), (markers.shaft, carrier)):
        for label, point in zip(labels, trial.at_reference(labels), strict=True):
            robot = robot.with_frame(
                label,
                pieces[piece],
                pose(crown + (point - head) @ rotation - origins[piece][:3, 3]),
            )
    return robot


def _parameters(trial: Swing, build: Build) -> list[Parameter]:
    def both(joint: str, axis: int, spread: float, mirrored: bool = False) -> Parameter:
        return Parameter(
            tuple(
                (f"{side}_{joint}", axis, -1.0 if mirrored and side == "trail" else 1.0)
                for side in SIDES
            ),
            spread,
        )

    parameters = [
        *offsets("spine_flexion", 0.03, (0, 2)),
        both("girdle_elevation", 0, 0.03), both("girdle_elevation", 1, 0.02, True), both("girdle_elevation", 2, 0.03),
        both("shoulder_flexion", 1, 0.025, True), both("elbow_flexion", 2, 0.02), both("wrist_flexion", 2, 0.015),
        # Both hands may sit higher or lower on the grip, and a little closer or farther apart.
        Parameter((("lead_grip", 2, 1.0), ("mid_grip_mount", 2, -1.0), ("grip_trail_mount", 2, -1.0)), 0.04),
        Parameter((("grip_trail_mount", 2, 1.0), ("mid_grip_mount", 2, 0.5)), 0.008),
    ]  # fmt: skip
    if build.body == "whole":
        parameters += [
            both("hip_flexion", 1, 0.01, True),
            both("knee_flexion", 2, 0.02),
            both("ankle_dorsiflexion", 2, 0.02),
        ]
        parameters += offsets("neck_flexion", 0.03, (0, 2))
    for side in SIDES:
        parameters += offsets(f"{side}_palm_mount", 0.012) + offsets(
            f"{side}_palm_mount", 0.2, (3, 4, 5)
        )
    for label in trial.labels:
        marker = trial.markers.body.get(label)
        parameters += offsets(f"{label}_mount", marker.spread / marker.weight if marker else 0.002)
    return parameters


def skeleton_of(*golfers: Robot) -> dict[str, Array]:
    """The body's part of a calibration: its joints' origins and its markers' places, averaged over
    these golfers.

    The club, its markers and the two grips are no part of it.
    """
    places: dict[str, list[Array]] = {}
    for robot in golfers:
        held = robot.beyond("lead_palm")
        for joint in robot.walk("pelvis"):
            if joint.child not in held and joint.child != "trail_palm":
                places.setdefault(joint.name, []).append(joint.origin)
    # A calibration slides these origins and never turns them, so their mean is a rigid transform
    # too.
    return {name: np.mean(origins, axis=0) for name, origins in places.items()}


def calibrated_golfer(
    trial: Swing, build: Build, club: Club, skeleton: Mapping[str, Array] | None = None
) -> Plant:
    """Fit lengths, marker offsets and both grips to instants spread evenly over the clubhead's
    travel and over time.

    What a `skeleton` gives is kept as it is.
    """
    plant = with_markers(trial, build, club)
    kept = skeleton or {}
    placed = [
        replace(joint, origin=kept[name])
        for name, joint in plant.robot.joints.items()
        if name in kept
    ]
    plant = plant.changed(plant.robot.updated(joints=placed)) if placed else plant
    parameters = [
        parameter for parameter in _parameters(trial, build) if parameter.moves[0][0] not in kept
    ]
    with collected_warnings():  # the calibrated fit meets the same gaps, and speaks of them
        rough = trial.recording(plant)
    targets = replace(rough.targets, points=rough.measured)
    q = rough.q
    head = marker_positions(plant, ("clubhead",), q)[:, 0]
    travel = np.r_[0, np.cumsum(norm(np.diff(head, axis=0)))]
    progress = travel / max(travel[-1], 1e-12) + 2 * (trial.time - trial.time[0]) / np.ptp(
        trial.time
    )
    rows = np.r_[
        trial.reference,
        np.searchsorted(progress, np.linspace(0, progress[-1], _CALIBRATION_INSTANTS) - 1e-9),
    ]
    chosen = targets[rows]
    # A posture whose angles are known is what separates the angles from the markers' offsets.
    jointed = np.isin(plant.coordinates, plant.inputs)
    chosen.posture[0, jointed] = trial.typical_posture(plant)[0, jointed]
    chosen.weights[0] *= _REFERENCE_WEIGHT
    chosen.pull[0] = np.where(jointed, _REFERENCE_PULL, chosen.pull[0])
    # The priors suit skin markers. The better that a rigid model can explain the markers, the less
    # they count.
    doubt = 1.0
    for _ in range(3):
        weighed = replace(chosen, pull=chosen.pull * np.where(jointed, doubt, 1.0))
        found, postures = calibrated(plant, weighed, q[rows], parameters, doubt * _MARKER_NOISE)
        misses = norm(marker_positions(found, chosen.frames, postures) - chosen.points)
        if (ratio := np.sqrt(np.nanmean(misses**2)) / _SKIN_MISFIT) > 0.6 * doubt:
            break
        doubt = max(float(ratio), 0.05)
    is_standing = trial.events.address is not None and "lead_ankle_dorsiflexion" not in kept
    return resized(
        _with_level_soles(found, postures[0]) if is_standing else found.robot, build, club
    )


def _with_level_soles(plant: Plant, address: Array) -> Robot:
    """Markers do not show where the sole is, but at address it is flat.

    Turning them round the ankle changes no fit.
    """
    robot = plant.robot
    for foot in plant.feet:
        own_up = plant.tree.placements(address[None], [foot.frame])[0, 0, :3, :3].T @ foot.normal
        turn = Rotation.align_vectors([[0.0, 0.0, 1.0]], [own_up])[0].as_matrix()
        robot = robot.updated(
            joints=[replace(x, origin=pose(turn @ x.origin[:3, 3])) for x in robot.walk(foot.frame)]
        )
    return robot


def resized(geometry: Robot, build: Build, club: Club) -> Plant:
    """The golfer with this geometry (joint origins and marker frames), and masses and inertias to
    suit it.
    """
    joints = geometry.joints
    lengths = {
        name: float(-joints[f"lead_{joint}"].origin[2, 3])
        for name, joint in _ENDS_AT.items()
        if f"lead_{joint}" in joints
    }
    robot, spec = right_hander(build, club, lengths)
    placed = [
        replace(joint, origin=joints[name].origin) for name, joint in robot.joints.items()
        if name in joints and not name.startswith(("shaft_", "hosel", "clubhead", "pelvis_"))
    ]  # fmt: skip
    markers = [
        joint
        for name, joint in joints.items()
        if name not in robot.joints and name.endswith("_mount")
    ]
    robot = robot.updated([geometry.links[joint.child] for joint in markers], placed + markers)
    return Plant(Description(robot, spec))


def right_handed(golfer: Plant) -> Robot:
    return mirrored(golfer.robot) if is_left_handed(golfer) else golfer.robot


def has_this_club(earlier: Plant, trial: Swing, build: Build, club: Club | None) -> bool:
    """Whether an earlier fit has the body and the club that are asked for, and this trial's markers
    on that club.
    """
    before = recipe_of(earlier).build
    robot = right_handed(earlier)
    if build.height != before.height:
        raise AffineDriftError(
            "the calibration was made with another height. Leave one of the two out."
        )
    if absent := [
        label
        for label, x in trial.markers.body.items()
        if x.is_upper and label not in earlier.frames
    ][2:]:
        raise AffineDriftError(
            f"the calibration has no markers named {listed(absent)}, among others. Use one fitted "
            "to this golfer and marker set."
        )
    if (build.shaft, build.body) != (before.shaft, before.body) or not {
        *trial.markers.head,
        *trial.markers.shaft,
    } <= set(earlier.frames):
        return False
    if club is None:
        return True
    asked, spec = right_hander(build, club)
    links = [
        (asked.links[name], robot.links[name])
        for name in robot.beyond("club")
        if name in asked.links
    ]
    springs = {spring.joint: spring for spring in earlier.spec.spring}
    return all(
        np.allclose(
            np.r_[new.mass, new.com, new.inertia.flat], np.r_[old.mass, old.com, old.inertia.flat]
        )
        for new, old in links
    ) and all(
        np.allclose(
            [x.stiffness, x.damping], [springs[x.joint].stiffness, springs[x.joint].damping]
        )
        for x in spec.spring
        if x.joint in springs
    )


def reused_golfer(
    earlier: Plant, trial: Swing, build: Build, club: Club | None
) -> tuple[Plant, Swing]:
    """An earlier fit's plant as a welded right-hander of this mass, and the trial with the markers
    that it wears.
    """
    markers = trial.markers
    before = recipe_of(earlier).build
    body = {label: marker for label, marker in markers.body.items() if label in earlier.frames}
    robot = right_handed(earlier)
    rebuilt = resized(robot, build, club or checked_club("driver"))
    held = robot.beyond("club")
    new = rebuilt.robot.links
    if (build.mass, build.sex) != (before.mass, before.sex):
        joints = [joint for joint in rebuilt.robot.joints.values() if joint.name in rebuilt.inputs]
        robot = robot.updated(
            [link for name, link in new.items() if name not in held and name in robot.links], joints
        )
    recipe = recipe_of(earlier).model_copy(update={"build": build})
    plant = earlier.changed(robot, loop=rebuilt.spec.loop, bushing=(), built_from=recipe.as_key())
    return plant, replace(trial, markers=replace(markers, body=body))
