"""Fit any plant whose frames are named after the markers."""

import os
from pathlib import Path

import numpy as np

from .._arrays import Array, norm, scalar
from .._errors import AffineDriftError, listed, located, warn
from ..affine.allocation import Allocation
from ..affine.states import checked_plant
from ..plant.plant import Plant
from .cleaning import without_ragged_ends
from .inverse_kinematics import Targets, fitted
from .marker_files import read_markers
from .recording import MarkerFit, Recording
from .smoothing import automatic_cutoff


def fit_markers(
    path: str | os.PathLike[str],
    plant: Plant,
    *,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    length_unit: str | None = None,
    subject: str | None = None,
) -> MarkerFit:
    """Fit a C3D or TRC file to a plant whose frames are named after its markers, in the same world axes.

    Markers are smoothed at `lowpass` (Hz), or at a cut-off found from the data.
    """
    markers = read_markers(Path(path), length_unit)
    with located(markers.path):
        tracks = markers.find(checked_plant(plant).frames, subject)
        names = tuple(tracks)
        if not any(map(plant._tree.carrier, names)):
            raise AffineDriftError(
                f"no marker is named after a moving frame of the model. The file has: {listed(markers.labels)}. The "
                f"model has: {listed(plant.frames)}. Add a link or [[frame]] with each marker's name."
            )
        if not plant._is_control.all():
            raise AffineDriftError(
                "markers do not give the model's disturbances. Use a motion table with their columns."
            )
        points = np.stack(list(tracks.values()), axis=1)
        kept = without_ragged_ends(markers.time, points)
        if len(points[kept]) < len(points):
            warn(f"{len(points) - len(points[kept])} frame(s) at the start or end lack a marker, and are left out.")
        time, points, layout = markers.time[kept], points[kept], plant._tree.coordinates
        if not len(time):
            raise AffineDriftError("no frame is left once the gaps at the start and end are cut off. Fill them first.")
        middle = np.clip(layout.neutral(), layout.lower, layout.upper)
        targets = Targets.of(names, points, np.ones(len(names)), middle, np.zeros(layout.nv))
        first = int(np.argmin(np.isnan(points[..., 0]).sum(axis=1)))
        start = _cold_start(plant, targets[first : first + 1], middle)
        recording = Recording.of(plant, targets, time, first, start)
        _check_observed(plant, targets, recording.q)
        if lowpass is None:
            complete = recording.targets.points.reshape(len(points), -1)
            filters = dict.fromkeys(names, (automatic_cutoff(time, complete, 4), 4))
        else:
            filters = dict.fromkeys(names, (scalar(lowpass, "lowpass"), 3))
        return recording.fit(filters, allocation)


def _cold_start(plant: Plant, instant: Targets, middle: Array) -> Array:
    """The best of many starts. Among equally good ones, that within the joint ranges and nearest to zero."""
    layout = plant._tree.coordinates
    starts = np.vstack([middle, layout.random(np.random.default_rng(0), 40, plant._tree.length)])
    q, costs = fitted(plant, instant[np.zeros(len(starts), dtype=int)], starts, iterations=80)
    angles = layout.scalar_q[~layout.is_length[layout.scalar_v]]
    centre = (np.maximum(layout.lower, middle - 2 * np.pi) + np.minimum(layout.upper, middle + 2 * np.pi)) / 2
    q[:, angles] -= 2 * np.pi * np.round((q - centre)[:, angles] / (2 * np.pi))
    outside = np.maximum(0, np.maximum(layout.lower - q, q - layout.upper)).sum(axis=1)
    good = costs <= 1.5 * costs.min() + (1e-3 * plant._tree.length) ** 2
    return np.asarray(q[np.argmin(np.where(good, 100 * outside + norm(q - middle), np.inf))])


def _check_observed(plant: Plant, targets: Targets, q: Array) -> None:
    rows = np.linspace(0, len(q) - 1, 20).astype(int)
    jacobian = targets[rows].linearised(plant, targets.state(plant, q[rows]))[1] * plant._tree.step / plant._tree.length
    values, vectors = np.linalg.eigh(jacobian.mT @ jacobian)
    best = int(np.argmax(values[:, 0]))
    if values[best, 0] < 1e-9:
        loose = np.abs(vectors[best][:, values[best] < 1e-9]).max(axis=1) > 0.1
        raise AffineDriftError(
            f"the markers do not determine {listed(np.array(plant.coordinates)[loose])}. Add markers beyond "
            "those joints, or lock them."
        )
