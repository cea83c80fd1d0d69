"""Fit any plant whose frames are named after the markers."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Array, norm, scalar
from ...core.choices import Allocation, ContactModel
from ...core.errors import AffineDriftError, listed, located
from ...core.files import Location, user_path
from ...core.notices import already_severe, collected_warnings, warn
from ...plant.plant import Plant, checked_plant
from ...recordings.options import TABLE_CHOICES, ReadOptions
from ..axes import turn_upright, warn_if_base_is_over, warn_if_on_its_side
from ..cutoff import AUTOMATIC_ORDER, automatic_cutoff
from ..ground.grounding import with_measured_loads
from .cleaning import without_ragged_ends
from .fit import MarkerFit
from .inverse_kinematics import Targets, fitted
from .recording import Recording
from .tracks import Markers, read_markers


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
) -> MarkerFit:
    """Fit a plant to a capture: at each frame, the posture that minimises Σ |frame(q) - marker|²
    with its loops closed.

    Args:
        path: A C3D or TRC file.
        plant: One that has a link or a frame named after each marker.
        lowpass: The markers' cut-off (Hz). By default it is found from the data.
        allocation: As in `inverse_dynamics`.
        length_unit: "m", "cm", "mm" or "in", in place of the file's.
        subject: The prefix of the labels to use, where the file holds several people.
        up: The capture's vertical axis, such as "y". The capture is turned so that gravity acts
            along it.
        loads, raw_loads, contact: As in `read_motion`. The capture's own file gives its force
            plates.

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
    )
    return fit_capture(user_path(path), checked_plant(plant), reading)


def fit_capture(path: Path, plant: Plant, reading: ReadOptions) -> MarkerFit:
    with collected_warnings() as notices, located(path):
        refuse_table_choices(reading)
        recording = _recording(read_markers(path, reading.length_unit), plant, reading)
        if reading.lowpass is None:
            complete = recording.targets.points.reshape(len(recording.time), -1)
            smoother = (automatic_cutoff(recording.time, complete).cutoff, AUTOMATIC_ORDER)
        else:
            smoother = (scalar(reading.lowpass, "lowpass"), 3)
        fit = replace(recording, with_loads=partial(with_measured_loads, reading)).fit(
            dict.fromkeys(recording.targets.frames, smoother), reading.allocation
        )
        if not reading.up:
            warn_if_base_is_over(fit.motion)
        if not reading.up and path.suffix.lower() == ".trc" and not already_severe("base_over"):
            warn_if_on_its_side(fit.motion, f"{path.name} is a TRC file, as OpenSim uses")
    return replace(fit, motion=fit.motion.warned(notices))


def refuse_table_choices(reading: ReadOptions) -> None:
    reading.refuse(TABLE_CHOICES[:-1], "that is for a table of joint angles, not for markers")


def _recording(markers: Markers, plant: Plant, reading: ReadOptions) -> Recording:
    tracks = markers.find(plant.frames, reading.subject)
    names = tuple(tracks)
    if not any(map(plant.tree.carrier, names)):
        raise AffineDriftError(
            "no marker is named after a moving frame of the model. The file has: "
            f"{listed(markers.labels)}. The model has: {listed(plant.frames)}. Add a link or "
            "[[frame]] with each marker's name."
        )
    if not plant.is_control.all():
        raise AffineDriftError(
            "markers do not give the model's disturbances. Use a motion table with their columns."
        )
    markers.warn_of_frozen(names)
    points = np.stack(list(tracks.values()), axis=1)
    if reading.up:
        points = points @ turn_upright(reading.up, plant).T
    kept = without_ragged_ends(markers.time, points)
    if count := len(points) - len(points[kept]):
        warn(
            "ends_dropped",
            f"{count} frame(s) at the start or end lack a marker, and are left out.",
            rows=count,
        )
    time = markers.time[kept]
    points = points[kept]
    layout = plant.tree.coordinates
    if not len(time):
        raise AffineDriftError(
            "no frame is left once the gaps at the start and end are cut off. Fill them first."
        )
    middle = np.clip(layout.neutral(), layout.lower, layout.upper)
    targets = Targets.of(names, points, np.ones(len(names)), middle, np.zeros(layout.nv))
    first = int(np.argmin(np.isnan(points[..., 0]).sum(axis=1)))
    recording = Recording.of(
        plant, targets, time, first, _cold_start(plant, targets[first : first + 1], middle)
    )
    _check_observed(plant, targets, recording.q)
    return recording


def _cold_start(plant: Plant, instant: Targets, middle: Array) -> Array:
    """The best of many starts.

    Among equally good ones, that within the joint ranges and nearest to zero.
    """
    layout = plant.tree.coordinates
    starts = np.vstack([middle, layout.random(np.random.default_rng(0), 40, plant.tree.length)])
    q, costs = fitted(plant, instant[np.zeros(len(starts), dtype=int)], starts, iterations=80)
    angles = layout.scalar_q[~layout.is_length[layout.scalar_v]]
    centre = (
        np.maximum(layout.lower, middle - 2 * np.pi) + np.minimum(layout.upper, middle + 2 * np.pi)
    ) / 2
    q[:, angles] -= 2 * np.pi * np.round((q - centre)[:, angles] / (2 * np.pi))
    outside = np.maximum(0, np.maximum(layout.lower - q, q - layout.upper)).sum(axis=1)
    good = costs <= 1.5 * costs.min() + (1e-3 * plant.tree.length) ** 2
    return np.asarray(q[np.argmin(np.where(good, 100 * outside + norm(q - middle), np.inf))])


def _check_observed(plant: Plant, targets: Targets, q: Array) -> None:
    rows = np.linspace(0, len(q) - 1, 20).astype(int)
    jacobian = (
        targets[rows].linearised(plant, targets.state(plant, q[rows]))[1]
        * plant.tree.step
        / plant.tree.length
    )
    values, vectors = np.linalg.eigh(jacobian.mT @ jacobian)
    best = int(np.argmax(values[:, 0]))
    if values[best, 0] < 1e-9:
        loose = np.abs(vectors[best][:, values[best] < 1e-9]).max(axis=1) > 0.1
        raise AffineDriftError(
            f"the markers do not determine {listed(np.array(plant.coordinates)[loose])}. Add "
            "markers beyond those joints, or lock them."
        )
