"""Fit any plant whose frames are named after the markers."""

from pathlib import Path

import numpy as np

from ..._arrays import Array, norm, scalar
from ..._errors import AffineDriftError, listed, located
from ..._files import Location, user_path
from ..._notices import warn
from ...affine.choices import Allocation
from ...plant.plant import Plant, system_of
from ...plant.system import System
from ..formats.marker_files import read_markers
from ..reading import Reading
from ..smoothing import automatic_cutoff
from .cleaning import without_ragged_ends
from .fit import Fit, MarkerFit
from .inverse_kinematics import Targets, fitted
from .recording import Recording


def fit_markers(
    path: Location,
    plant: Plant,
    *,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    length_unit: str | None = None,
    subject: str | None = None,
) -> MarkerFit:
    """Fit a plant to a capture: at each frame, the posture that minimises Σ |frame(q) - marker|² with its loops closed.

    Args:
        path: A C3D or TRC file.
        plant: One that has a link or a frame named after each marker.
        lowpass: The markers' cut-off (Hz). By default it is found from the data.
        allocation: As in `inverse_dynamics`.
        length_unit: "m", "cm", "mm" or "in", in place of the file's.
        subject: The prefix of the labels to use, where the file holds several people.

    Returns:
        The motion with its inputs, and each marker's error.
    """
    return MarkerFit(fit_capture(user_path(path), system_of(plant), Reading(lowpass, allocation, length_unit, subject)))


def fit_capture(path: Path, plant: System, reading: Reading) -> Fit:
    markers = read_markers(path, reading.length_unit)
    with located(markers.path):
        tracks = markers.find(plant.frames, reading.subject)
        names = tuple(tracks)
        if not any(map(plant.tree.carrier, names)):
            raise AffineDriftError(
                f"no marker is named after a moving frame of the model. The file has: {listed(markers.labels)}. The "
                f"model has: {listed(plant.frames)}. Add a link or [[frame]] with each marker's name."
            )
        if not plant.is_control.all():
            raise AffineDriftError(
                "markers do not give the model's disturbances. Use a motion table with their columns."
            )
        points = np.stack(list(tracks.values()), axis=1)
        kept = without_ragged_ends(markers.time, points)
        if len(points[kept]) < len(points):
            count = len(points) - len(points[kept])
            warn("ends_dropped", f"{count} frame(s) at the start or end lack a marker, and are left out.", rows=count)
        time, points, layout = markers.time[kept], points[kept], plant.tree.coordinates
        if not len(time):
            raise AffineDriftError("no frame is left once the gaps at the start and end are cut off. Fill them first.")
        middle = np.clip(layout.neutral(), layout.lower, layout.upper)
        targets = Targets.of(names, points, np.ones(len(names)), middle, np.zeros(layout.nv))
        first = int(np.argmin(np.isnan(points[..., 0]).sum(axis=1)))
        start = _cold_start(plant, targets[first : first + 1], middle)
        recording = Recording.of(plant, targets, time, first, start)
        _check_observed(plant, targets, recording.q)
        if reading.lowpass is None:
            complete = recording.targets.points.reshape(len(points), -1)
            filters = dict.fromkeys(names, (automatic_cutoff(time, complete, 4), 4))
        else:
            filters = dict.fromkeys(names, (scalar(reading.lowpass, "lowpass"), 3))
        return recording.fit(filters, reading.allocation)


def _cold_start(plant: System, instant: Targets, middle: Array) -> Array:
    """The best of many starts. Among equally good ones, that within the joint ranges and nearest to zero."""
    layout = plant.tree.coordinates
    starts = np.vstack([middle, layout.random(np.random.default_rng(0), 40, plant.tree.length)])
    q, costs = fitted(plant, instant[np.zeros(len(starts), dtype=int)], starts, iterations=80)
    angles = layout.scalar_q[~layout.is_length[layout.scalar_v]]
    centre = (np.maximum(layout.lower, middle - 2 * np.pi) + np.minimum(layout.upper, middle + 2 * np.pi)) / 2
    q[:, angles] -= 2 * np.pi * np.round((q - centre)[:, angles] / (2 * np.pi))
    outside = np.maximum(0, np.maximum(layout.lower - q, q - layout.upper)).sum(axis=1)
    good = costs <= 1.5 * costs.min() + (1e-3 * plant.tree.length) ** 2
    return np.asarray(q[np.argmin(np.where(good, 100 * outside + norm(q - middle), np.inf))])


def _check_observed(plant: System, targets: Targets, q: Array) -> None:
    rows = np.linspace(0, len(q) - 1, 20).astype(int)
    jacobian = targets[rows].linearised(plant, targets.state(plant, q[rows]))[1] * plant.tree.step / plant.tree.length
    values, vectors = np.linalg.eigh(jacobian.mT @ jacobian)
    best = int(np.argmax(values[:, 0]))
    if values[best, 0] < 1e-9:
        loose = np.abs(vectors[best][:, values[best] < 1e-9]).max(axis=1) > 0.1
        raise AffineDriftError(
            f"the markers do not determine {listed(np.array(plant.coordinates)[loose])}. Add markers beyond "
            "those joints, or lock them."
        )
