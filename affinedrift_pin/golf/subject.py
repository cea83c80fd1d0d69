"""A golfer model that wears a capture's markers, calibrated to the golfer who was captured."""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Array, norm, unit
from .._errors import AffineDriftError, collected_warnings, listed
from ..affine.inverse import inverse_dynamics
from ..measurement.calibration import Parameter, calibrated, offsets
from ..measurement.inverse_kinematics import Targets, fitted
from ..measurement.recording import Filters, Recording, marker_positions
from ..measurement.smoothing import sample_rate, smoothed
from ..plant.bodies import mirrored
from ..plant.description import Robot, pose
from ..plant.plant import Plant
from .builder import SIDES, Build, build_of, is_left_handed, right_hander
from .club import Club, checked_club
from .events import Events
from .marker_sets import Labelled
from .postures import key_postures

_CLUB_WEIGHT = 3.0
_CROWN = (-0.04, 0.0, 0.028)  # where head markers are taken to be centred, in the `clubhead` frame
_CALIBRATION_INSTANTS = 40
_SKIN_MISFIT = 0.01  # m RMS
_MARKER_NOISE = 0.005  # m; see `calibrated`
# How strongly angles are drawn to the typical ones (m/rad): throughout, and in the calibration's first posture.
_PULL, _REFERENCE_PULL = 0.004, 0.6
_REFERENCE_WEIGHT = 6.0
_SHAFT_PULL = 0.002  # m per N·m by which a shaft hinge departs from the bend that its load would give
_BEND_CUTOFF = 12.0  # Hz


@dataclass(frozen=True, eq=False)
class Trial:
    """A capture in the model's axes, cut at impact. `reference` is the address frame or else the last."""

    time: Array
    markers: Labelled
    events: Events
    left_leads: bool
    #: (frames, nq): the bend that a flexible shaft's load would give, in its hinges' columns.
    bend: Array | float = 0.0

    @property
    def reference(self) -> int:
        return self.events.impact if self.events.address is None else self.events.address

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.markers.body, *self.markers.head, *self.markers.shaft)

    def at_reference(self, labels: tuple[str, ...] | list[str]) -> Array:
        places = self.markers.at(self.reference)
        return np.array([places[label] for label in labels])

    def targets(self, plant: Plant) -> Targets:
        weights = [marker.weight for marker in self.markers.body.values()]
        weights += [_CLUB_WEIGHT] * (len(self.labels) - len(weights))
        stiffness = {spring.joint: spring.stiffness for spring in plant._spec.spring}
        pull = [_SHAFT_PULL * stiffness[name] if name in stiffness else _PULL for name in plant.coordinates]
        pull = [0.0 if name in plant.prescribed else value for name, value in zip(plant.coordinates, pull, strict=True)]
        return Targets.of(
            self.labels,
            self.markers.stacked(self.labels),
            np.array(weights),
            key_postures(plant).mean(axis=0) + self.bend,
            np.array(pull),
        )

    def typical_posture(self, plant: Plant) -> Array:
        """(1, nq): at the reference frame."""
        return key_postures(plant)[[2 if self.events.address is None else 0]]

    def recording(self, plant: Plant) -> Recording:
        return Recording.of(plant, self.targets(plant), self.time, self.reference, self.first_posture(plant))

    def first_posture(self, plant: Plant) -> Array:
        """(nq,): the posture at the reference frame, approached from the typical one by loosening its pull."""
        q = self.typical_posture(plant)
        instant = replace(self.targets(plant)[:1], points=self.at_reference(self.labels)[None], posture=q)
        for pull in (0.5, 0.1, 0.02):
            q, _ = fitted(
                plant,
                replace(instant, pull=np.maximum(instant.pull, pull * (instant.pull > 0))),
                q,
                15,
                loop_weight=0.2 / pull,
            )
        return np.asarray(q[0])


def with_expected_bend(trial: Trial, plant: Plant, filters: Filters) -> Trial:
    """Two marker clusters cannot fix the shape of a shaft. The shape that the head's load would give fills that in.

    The markers still decide how far it bends, so what they and the dynamics disagree on stays a residual.
    """
    stiffness = np.full(len(plant.coordinates), np.inf)
    for spring in plant._spec.spring:
        stiffness[plant.coordinates.index(spring.joint)] = spring.stiffness
    if np.isinf(stiffness).all():
        return trial
    with collected_warnings():
        rough = trial.recording(plant).motion(filters, None)
        needed = inverse_dynamics(plant, rough.q, rough.v, rough.a)
    bend = -(needed.inertial + needed.velocity + needed.gravity) / stiffness
    return replace(
        trial,
        bend=smoothed(trial.time, bend, min(_BEND_CUTOFF, 0.4 * sample_rate(trial.time)))(trial.time),
    )


def estimated_height(trial: Trial, build: Build, club: Club) -> float:
    """From how far the body's markers are spread, against the set's own at a typical posture."""
    plant = dressed(trial, build, club)
    body = tuple(trial.markers.body)
    typical = marker_positions(plant, body, trial.typical_posture(plant))[0]
    measured, nominal = (
        np.sqrt(np.mean(norm(points - points.mean(axis=0)) ** 2)) for points in (trial.at_reference(body), typical)
    )
    height = round(float(build.height * measured / nominal), 3)
    if not 1.0 < height < 2.3:
        raise AffineDriftError(
            f"the markers would make the golfer {height:.2f} m tall. Check their labels and the length unit "
            "(--length-unit)."
        )
    return height


def dressed(trial: Trial, build: Build, club: Club) -> Plant:
    """The nominal golfer, with a frame for each marker."""
    robot, spec = right_hander(build, club)
    markers = trial.markers
    lead, trail = ("left", "right") if trial.left_leads else ("right", "left")
    for label, marker in markers.body.items():
        xyz = np.array(marker.xyz) * (1, 1 if trial.left_leads else -1, 1) * build.height / 1.8
        robot = robot.with_frame(label, marker.link.replace(lead, "lead").replace(trail, "trail"), pose(xyz))
    return Plant(_with_club_markers(robot, Plant(robot, spec), trial), spec)


def _with_club_markers(robot: Robot, plant: Plant, trial: Trial) -> Robot:
    """Markers do not show the face. It is taken to be square to the golfer at the reference frame, with the
    head's markers centred on its crown and the shaft's on its axis."""
    markers = trial.markers
    pieces = ["club", *(joint.child for joint in robot.walk("club") if robot.links[joint.child].mass)]
    in_world = plant._tree.placements(plant._tree.coordinates.neutral()[None], [*pieces, "clubhead"])[0]
    *origins, face = np.linalg.inv(in_world[0]) @ in_world
    crown = (face @ np.r_[_CROWN, 1.0])[:3]
    head, shaft = (trial.at_reference(part).mean(axis=0) for part in (markers.head, markers.shaft))
    rotation, on_axis = np.eye(3), head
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
                label, pieces[piece], pose(crown + (point - head) @ rotation - origins[piece][:3, 3])
            )
    return robot


def _parameters(trial: Trial) -> list[Parameter]:
    def both(joint: str, axis: int, spread: float, mirrored: bool = False) -> Parameter:
        return Parameter(
            tuple((f"{side}_{joint}", axis, -1.0 if mirrored and side == "trail" else 1.0) for side in SIDES),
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
    for side in SIDES:
        parameters += offsets(f"{side}_palm_mount", 0.012) + offsets(f"{side}_palm_mount", 0.2, (3, 4, 5))
    for label in trial.labels:
        marker = trial.markers.body.get(label)
        parameters += offsets(f"{label}_mount", marker.spread / marker.weight if marker else 0.002)
    return parameters


def calibrated_golfer(trial: Trial, build: Build, club: Club) -> Plant:
    """Fit lengths, marker offsets and both grips to instants spread evenly over the clubhead's travel and over time."""
    plant = dressed(trial, build, club)
    with collected_warnings():  # the calibrated fit meets the same gaps, and speaks of them
        rough = trial.recording(plant)
    targets, q = replace(rough.targets, points=rough.measured), rough.q
    head = marker_positions(plant, ("clubhead",), q)[:, 0]
    travel = np.r_[0, np.cumsum(norm(np.diff(head, axis=0)))]
    progress = travel / travel[-1] + 2 * (trial.time - trial.time[0]) / np.ptp(trial.time)
    rows = np.r_[trial.reference, np.searchsorted(progress, np.linspace(0, 3, _CALIBRATION_INSTANTS) - 1e-9)]
    chosen = targets[rows]
    # A posture whose angles are known is what separates the angles from the markers' offsets.
    jointed = np.isin(plant.coordinates, plant.inputs)
    chosen.posture[0, jointed] = trial.typical_posture(plant)[0, jointed]
    chosen.weights[0] *= _REFERENCE_WEIGHT
    chosen.pull[0] = np.where(jointed, _REFERENCE_PULL, chosen.pull[0])
    # The priors suit skin markers. The better that a rigid model can explain the markers, the less they count.
    doubt = 1.0
    for _ in range(3):
        weighed = replace(chosen, pull=chosen.pull * np.where(jointed, doubt, 1.0))
        found, postures = calibrated(plant, weighed, q[rows], _parameters(trial), doubt * _MARKER_NOISE)
        misses = norm(marker_positions(found, chosen.frames, postures) - chosen.points)
        if (ratio := np.sqrt(np.nanmean(misses**2)) / _SKIN_MISFIT) > 0.6 * doubt:
            break
        doubt = max(float(ratio), 0.05)
    return resized(found._robot, build, club)


def resized(geometry: Robot, build: Build, club: Club) -> Plant:
    """The golfer with this geometry (joint origins and marker frames), and masses and inertias to suit it."""
    joints = geometry.joints
    lengths = {
        name: float(-joints[f"lead_{joint}"].origin[2, 3])
        for name, joint in (("upper_arm", "elbow_flexion"), ("forearm", "wrist_flexion"))
    }
    robot, spec = right_hander(build, club, lengths)
    placed = [
        replace(joint, origin=joints[name].origin) for name, joint in robot.joints.items()
        if name in joints and not name.startswith(("shaft_", "hosel", "clubhead", "pelvis_"))
    ]  # fmt: skip
    markers = [joint for name, joint in joints.items() if name not in robot.joints and name.endswith("_mount")]
    return Plant(robot.updated([geometry.links[joint.child] for joint in markers], placed + markers), spec)


def reused_golfer(earlier: Plant, trial: Trial, build: Build, club: Club | None) -> tuple[Plant, Trial]:
    """An earlier fit's plant as a welded right-hander of this mass, and the trial with the markers that it wears."""
    markers, before = trial.markers, build_of(earlier)
    body = {label: marker for label, marker in markers.body.items() if label in earlier.frames}
    absent = [label for label in trial.labels if label not in earlier.frames]
    if len(body) < len(markers.body) - 2 or set(absent) - set(markers.body):
        raise AffineDriftError(
            f"the calibration has no markers named {listed(absent)}. Use one fitted to this golfer, club and "
            "marker set."
        )
    robot = mirrored(earlier._robot) if is_left_handed(earlier) else earlier._robot
    rebuilt = resized(robot, build.model_copy(update={"shaft": before.shaft}), club or checked_club("driver"))
    held = ["club", *(joint.child for joint in robot.walk("club"))]
    differing = [key for key in ("height", "shaft") if getattr(build, key) != getattr(before, key)]
    new = rebuilt._robot.links
    if club and not all(name in new and np.allclose(new[name].inertia, robot.links[name].inertia) for name in held):
        differing.append("club")
    if differing:
        raise AffineDriftError(
            f"the calibration was made with another {' and '.join(differing)}. Leave one of the two out."
        )
    if (build.mass, build.sex) != (before.mass, before.sex):
        joints = [joint for joint in rebuilt._robot.joints.values() if joint.name in rebuilt.inputs]
        robot = robot.updated([link for name, link in new.items() if name not in held and name in robot.links], joints)
    plant = earlier._changed(robot, loop=rebuilt._spec.loop, bushing=())
    return plant, replace(trial, markers=replace(markers, body=body))
