"""Fit any plant whose frames are named after the markers."""

from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from ...core.arrays import Array, norm, scalar
from ...core.choices import Allocation, ContactModel, FitKind
from ...core.errors import AffineDriftError, listed, located, no_effect
from ...core.files import Location, user_path
from ...core.notices import already_severe, collected_warnings, warn
from ...plant.plant import Plant, checked_plant
from ...recordings.options import TABLE_CHOICES, ReadOptions
from ..axes import AXES, turn_upright, warn_if_base_is_over, warn_if_on_its_side
from ..cutoff import AUTOMATIC_ORDER, automatic_cutoff
from ..ground.footwork import feet_of
from ..ground.grounding import with_measured_loads, with_own_plates
from .cleaning import without_ragged_ends
from .fit import MarkerFit
from .inverse_kinematics import Targets, fitted
from .recording import Filters, Recording, marker_positions
from .tracks import Markers, read_markers

_FILTER_ORDER = 3  # of the smoother, where the user gives the cut-off
_RANDOM_STARTS = 40
# In choosing among equally good starts, a radian out of range counts as this many from neutral.
_OUT_OF_RANGE_PENALTY = 100
_OBSERVED_INSTANTS = 20  # at which the markers are tested for fixing every coordinate
# An eigenvalue of JᵀJ, in radians and typical lengths, below which no marker shows that motion.
_UNOBSERVED = 1e-9
_LIGHT = 0.01  # of the model's mass: a part, such as a toe or a hand, whose motion hardly matters


def fit_markers(
    path: Location,
    plant: Plant,
    *,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    length_unit: str | None = None,
    subject: str | None = None,
    up: str | None = None,
    loads: Location | None = None,
    raw_loads: bool = False,
    contact: ContactModel | None = None,
    fit: FitKind | None = None,
    start: float | None = None,
    end: float | None = None,
) -> MarkerFit:
    """Fit a plant to a capture of markers.

    At each frame, the posture minimises Σ |frame(q) - marker|² with the plant's loops closed.

    Args:
        path: A C3D or TRC file.
        plant: One that has a link or a frame named after each marker.
        lowpass: The markers' cut-off (Hz). By default it is found from the data.
        allocation: As in `inverse_dynamics`.
        length_unit: "m", "cm", "mm" or "in", in place of the file's.
        subject: The prefix of the labels to use, where the file holds several people.
        up: The capture's vertical axis, such as "y". The capture is turned so that gravity acts
            along it.
        loads, raw_loads, contact: As in `read_motion`. A model with feet takes the capture's own
            force plates by default, and "none" leaves those out.
        fit: "kinematic" follows the markers alone. By default, a body that stands on its feet is
            then moved within the markers' error until the ground could have produced its motion.
        start, end: The span (s) to keep. The frames around it are still used for smoothing.

    Returns:
        The motion with its inputs, and each marker's error.
    """
    reading = ReadOptions(
        lowpass,
        allocation,
        length_unit=length_unit,
        subject=subject,
        up=up,
        loads=loads,
        raw_loads=raw_loads,
        contact=contact,
        fit=fit,
        start=start,
        end=end,
    )
    return fit_capture(user_path(path), checked_plant(plant), reading)


def fit_capture(path: Path, plant: Plant, reading: ReadOptions) -> MarkerFit:
    """Do the work of `fit_markers`, and keep its warnings in the motion's record."""
    with collected_warnings() as notices, located(path):
        refuse_table_choices(reading)
        markers = read_markers(path, reading.length_unit)
        reading = replace(reading, up=reading.up or _vertical_of_a_walker(markers, plant, reading))
        recording = _recording(markers, plant, reading)
        filters = _filters(recording, reading.lowpass)
        if feet_of(plant) or reading.loads == "none":
            reading = with_own_plates(reading, path)
        fit = on_its_ground(recording, reading).fit(filters, reading.allocation)
        if reading.fit == "consistent" and not fit.motion.provenance.consistent_fit:
            raise no_effect(["fit"], "the model has no free base that stands on two feet")
        if not reading.up:
            warn_if_base_is_over(fit.motion)
            if path.suffix.lower() == ".trc" and not already_severe("base_over"):
                warn_if_on_its_side(fit.motion, f"{path.name} is a TRC file, as OpenSim uses")
    return replace(fit, motion=fit.motion.warned(notices))


def on_its_ground(recording: Recording, reading: ReadOptions) -> Recording:
    """Give a recording the span, the loads and the kind of fit that `reading` asks for."""
    return replace(
        recording.between(reading.start, reading.end),
        with_loads=partial(with_measured_loads, reading),
        is_consistent=reading.fit != "kinematic",
    )


def refuse_table_choices(reading: ReadOptions) -> None:
    """Refuse the options that mean nothing for a file of markers."""
    reading.refuse(TABLE_CHOICES, "that is for a table of joint angles, not for markers")


def _filters(recording: Recording, lowpass: float | None) -> Filters:
    """Give every marker the same smoother, at the user's cut-off or at one found from the data."""
    if lowpass is None:
        signals = recording.targets.points.reshape(len(recording.time), -1)
        smoother = (automatic_cutoff(recording.time, signals).cutoff, AUTOMATIC_ORDER)
    else:
        smoother = (scalar(lowpass, "lowpass"), _FILTER_ORDER)
    return dict.fromkeys(recording.targets.frames, smoother)


def _recording(markers: Markers, plant: Plant, reading: ReadOptions) -> Recording:
    """Match the markers to the plant's frames by name, and track them from the best-seen frame."""
    frame_of = _marker_frames(plant)
    tracks = markers.find(tuple(frame_of), reading.subject)
    names = tuple(frame_of[label] for label in tracks)
    if not any(plant.tree.carrier(name) for name in names):
        raise AffineDriftError(
            "no marker is named after a moving frame of the model. The file has: "
            f"{listed(markers.labels)}. The model has: {listed(frame_of)}. Add a link or "
            "[[frame]] with each marker's name."
        )
    if not plant.is_control.all():
        raise AffineDriftError(
            "markers do not give the model's disturbances. Use a motion table with their columns."
        )
    markers.warn_of_frozen(tuple(tracks))
    points = np.stack(list(tracks.values()), axis=1)
    if reading.up:
        points = points @ turn_upright(reading.up, plant).T
    kept = _usable_frames(markers.time, points)
    points = points[kept]

    layout = plant.tree.coordinates
    neutral = np.clip(layout.neutral(), layout.lower, layout.upper)
    targets = Targets.of(names, points, np.ones(len(names)), neutral, pull=np.zeros(layout.nv))
    unseen = np.isnan(points[..., 0]).sum(axis=1)
    first = int(np.argmin(unseen))
    start = _cold_start(plant, targets[first : first + 1], neutral)
    if held := _unseen_joints(plant, targets[first : first + 1], start):
        recording = _recording(markers, plant.with_locks(held), reading)
        listing = {"locked": recording.provenance.locked | held, "unlogged": list(held)}
        return replace(recording, provenance=recording.provenance.updated(**listing))
    recording = Recording.of(plant, targets, markers.time[kept], first, start)
    _check_observed(plant, targets, recording.q)
    return recording


def _vertical_of_a_walker(markers: Markers, plant: Plant, reading: ReadOptions) -> str | None:
    """Name the axis along which the markers rise as on the standing model, if it has feet."""
    frame_of = _marker_frames(plant)
    tracks = markers.find(tuple(frame_of), reading.subject)
    if len(feet_of(plant)) < 2 or len(tracks) < 2:
        return None
    standing = plant.tree.coordinates.neutral()[None]
    heights = (
        marker_positions(plant, tuple(map(frame_of.__getitem__, tracks)), standing)[0] @ plant.up
    )
    rise = (heights - heights.mean()) @ np.nanmean(list(tracks.values()), axis=1)
    return max(AXES, key=lambda name: AXES[name] @ rise)


def _unseen_joints(plant: Plant, instant: Targets, q: Array) -> dict[str, float]:
    """Return the default of each joint that has one and that moves no marker, such as a toe."""
    everywhere = replace(instant, points=np.zeros_like(instant.points))
    _, jacobian = everywhere.linearised(plant, instant.state(plant, q[None]))
    is_unseen = (
        np.square(jacobian[0] * plant.tree.step / plant.tree.length).sum(axis=0) < _UNOBSERVED
    )
    joints = [plant.robot.joints.get(name) for name in compress(plant.coordinates, is_unseen)]
    held = {joint.name: joint.default for joint in joints if joint and joint.default is not None}
    robot = plant.robot
    heavy = [
        name for name in held if robot.mass_beyond(robot.joints[name].child) > _LIGHT * robot.mass
    ]
    if heavy:
        message = (
            f"No marker shows the motion of {listed(heavy)}, so they are held at the model's "
            "defaults. If they moved, the torques are off."
        )
        warn("unmarked_parts", message, joints=heavy)
    return held


def _marker_frames(plant: Plant) -> dict[str, str]:
    """Return the frame that each label may stand for.

    Where a model says which frames are markers, a label is never taken for a body of that name.
    """
    if not plant.spec.markers:
        return {name: name for name in plant.frames}
    return plant.spec.markers | {frame.name: frame.name for frame in plant.spec.frame}


def _usable_frames(time: Array, points: Array) -> slice:
    """Return the frames between the ragged ends, and warn of those that are left out."""
    kept = without_ragged_ends(time, points)
    dropped = len(time) - len(time[kept])
    if dropped:
        warn(
            "ends_dropped",
            f"{dropped} frame(s) at the start or end lack a marker, and are left out.",
            rows=dropped,
        )
    if dropped == len(time):
        raise AffineDriftError(
            "no frame is left once the gaps at the start and end are cut off. Fill them first."
        )
    return kept


def _cold_start(plant: Plant, instant: Targets, neutral: Array) -> Array:
    """Return the posture (nq,) that best fits one instant, from many random starts.

    Among equally good ones, it is that within the joint ranges and nearest to `neutral`.
    """
    layout = plant.tree.coordinates
    scattered = layout.random(np.random.default_rng(0), _RANDOM_STARTS, plant.tree.length)
    starts = np.vstack([neutral, scattered])
    repeated = instant[np.zeros(len(starts), dtype=int)]
    q, costs = fitted(plant, repeated, starts, iterations=80)

    # Take whole turns off each angle, to bring it nearest to the middle of its range.
    turn = 2 * np.pi
    angles = layout.scalar_q[~layout.is_length[layout.scalar_v]]
    lowest = np.maximum(layout.lower, neutral - turn)
    highest = np.minimum(layout.upper, neutral + turn)
    from_middle = q - (lowest + highest) / 2
    q[:, angles] -= turn * np.round(from_middle[:, angles] / turn)

    out_of_range = np.maximum(layout.lower - q, q - layout.upper).clip(min=0).sum(axis=1)
    penalty = _OUT_OF_RANGE_PENALTY * out_of_range + norm(q - neutral)
    # The second term keeps exact fits equal, whose costs differ only by rounding.
    is_good = costs <= 1.5 * costs.min() + (1e-3 * plant.tree.length) ** 2
    return np.asarray(q[np.argmin(np.where(is_good, penalty, np.inf))])


def _check_observed(plant: Plant, targets: Targets, q: Array) -> None:
    """Refuse markers that leave some motion undetermined even at their best instant."""
    rows = np.linspace(0, len(q) - 1, _OBSERVED_INSTANTS).astype(int)
    _, jacobian = targets[rows].linearised(plant, targets.state(plant, q[rows]))
    jacobian = jacobian * plant.tree.step / plant.tree.length
    values, vectors = np.linalg.eigh(jacobian.mT @ jacobian)
    best = np.argmax(values[:, 0])
    unobserved = vectors[best][:, values[best] < _UNOBSERVED]
    if unobserved.size:
        takes_part = np.abs(unobserved).max(axis=1) > 0.1
        raise AffineDriftError(
            f"the markers do not determine {listed(np.array(plant.coordinates)[takes_part])}. Add "
            "markers beyond those joints, or lock them."
        )
