"""From marker trajectories to a motion, for any plant whose frames are named after the markers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import distance_transform_edt, median_filter

from .._arrays import Array, norm, scalar
from .._errors import AffineDriftError, listed, located, warn
from .._result import Result, data_frame, named_columns
from ..affine.allocation import Allocation
from ..affine.projection import projected
from ..affine.states import checked_plant
from ..counterfactual.motion import Motion
from ..counterfactual.recovery import with_recovered_inputs
from ..plant.plant import Plant
from .inverse_kinematics import Targets, fitted, tracked
from .marker_files import read_markers
from .smoothing import FEWEST_SAMPLES, automatic_cutoff, gaps, sample_rate, smoothed

if TYPE_CHECKING:
    import pandas as pd

POOR_FIT = 0.025  # m RMS
_FADE = 0.05  # s over which a marker's weight falls before a gap and returns after it
_FILLED_WEIGHT = 0.02
_STRAY = 0.06  # m from its own usual miss, beyond which a sample is a mislabelled or ghost marker

#: Each marker's cut-off (Hz, or None for none) and the smoother's order.
Filters = Mapping[str, tuple[float | None, int]]


@dataclass(frozen=True, eq=False, repr=False)
class MarkerFit(Result):
    """A motion, the plant that it was fitted with, and how well they explain the unfiltered markers."""

    plant: Plant
    motion: Motion
    markers: tuple[str, ...]
    #: (N, markers, 3): the measured positions (m) in the plant's world axes, NaN where unseen.
    measured: Array
    #: (N, markers): each marker's distance (m) from its frame, NaN where unseen.
    errors: Array

    def rms(self, *markers: str) -> float:
        """Over every frame in which the named markers, or all of them, were seen (m)."""
        chosen = [self.markers.index(name) for name in markers] or slice(None)
        return float(np.sqrt(np.nanmean(self.errors[:, chosen] ** 2)))

    def to_dataframe(self) -> "pd.DataFrame":
        """Each marker's error over time."""
        return data_frame({"time": self.motion.time} | named_columns(self.errors, self.markers))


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
        layout = plant._tree.coordinates
        middle = np.clip(layout.neutral(), layout.lower, layout.upper)
        targets = Targets.of(names, points, np.ones(len(names)), middle, np.zeros(layout.nv))
        first = int(np.argmin(np.isnan(points[..., 0]).sum(axis=1)))
        start = _cold_start(plant, targets[first : first + 1], middle)
        recording = Recording.of(plant, targets, markers.time, first, start)
        _check_observed(plant, targets, recording.q)
        if lowpass is None:
            complete = recording.targets.points.reshape(len(points), -1)
            filters = dict.fromkeys(names, (automatic_cutoff(markers.time, complete, 4), 4))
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


@dataclass(frozen=True, eq=False)
class Recording:
    """Markers made complete, with rough postures that follow them without a jump."""

    plant: Plant
    time: Array
    targets: Targets  # gaps filled
    measured: Array  # (N, markers, 3): NaN in gaps and where a sample was rejected
    q: Array
    record: dict[str, Any]

    @classmethod
    def of(cls, plant: Plant, targets: Targets, time: Array, first: int, q: Array) -> "Recording":
        """Track from the instant `first`, whose posture is near q (nq,).

        Dropping a marker outright makes the posture jump. So its weight fades out before a gap, and the gap
        is filled with the model's own marker plus the offset that the real one had on either side.
        """
        if len(time) < FEWEST_SAMPLES:
            raise AffineDriftError(f"there are {len(time)} frames, and a fit needs at least {FEWEST_SAMPLES}.")
        measured = _without_spikes(targets.points)
        postures = tracked(plant, _faded(targets, measured, time), time, first, q)
        for _ in range(2):
            offset = measured - marker_positions(plant, targets.frames, postures)
            misses = np.nan_to_num(norm(offset))
            usual = np.array([np.median(column[column > 0]) if column.any() else 0.0 for column in misses.T])
            # One wild marker drags its neighbours' misses up too, so only each frame's worst is rejected.
            stray = (misses > _STRAY + 3 * usual) & (misses - usual == (misses - usual).max(axis=1, keepdims=True))
            if not stray.any():
                break
            measured = np.where(stray[..., None], np.nan, measured)
            postures = tracked(plant, _faded(targets, measured, time), time, first, q)
        model = marker_positions(plant, targets.frames, postures)
        unseen = np.isnan(measured[..., 0])
        complete = model.copy()
        for marker in np.flatnonzero(~unseen.all(axis=0)):
            seen = ~unseen[:, marker]
            offset = (measured - model)[seen, marker]
            complete[:, marker] += np.column_stack([np.interp(time, time[seen], axis) for axis in offset.T])
        longest = [
            max((stop - start for start, stop in gaps(column)), default=0) / sample_rate(time) for column in unseen.T
        ]
        long = [f"{name} ({span:.2f} s)" for name, span in zip(targets.frames, longest, strict=True) if span > 0.1]
        if long:
            warn(f"Long marker gaps were bridged by the model, so the motion there is less certain: {listed(long)}.")
        rejected = int(unseen.sum() - np.isnan(targets.points[..., 0]).sum())
        if rejected:
            warn(f"{rejected} marker samples lay far from their tracks, and were treated as gaps.")
        missing = {name: int(count) for name, count in zip(targets.frames, unseen.sum(axis=0), strict=True) if count}
        return cls(
            plant,
            time,
            replace(targets, points=complete),
            measured,
            postures,
            {"gaps_filled": missing, "rejected_samples": rejected},
        )

    def motion(self, filters: Filters, allocation: Allocation | None, factor: float = 1.0) -> Motion:
        """Smooth the markers, with each cut-off multiplied by `factor`; fit; differentiate; recover the inputs."""
        plant, time, layout = self.plant, self.time, self.plant._tree.coordinates
        points = self.targets.points.copy()
        used: dict[tuple[float | None, int], list[str]] = {}
        for marker, name in enumerate(self.targets.frames):
            cutoff, order = filters[name]
            cutoff = cutoff if cutoff is None or factor == 1 else min(cutoff * factor, 0.45 * sample_rate(time))
            weights = np.where(np.isnan(self.measured[:, marker, 0]), _FILLED_WEIGHT, 1.0)
            points[:, marker] = smoothed(time, points[:, marker], cutoff, order, weights)(time)
            used.setdefault((cutoff, order), []).append(name)
        q = layout.continuous(fitted(plant, replace(self.targets, points=points), self.q)[0])
        if plant._constraints.count:
            q = plant._constraints.closed(q, hold_prescribed=False)[0]
        spline = smoothed(time, q, None)
        q, v, a, correction = projected(plant, *layout.from_position_rates(q, spline(time, 1), spline(time, 2)))
        record = self.record | {
            "filter": {
                "method": "markers: quintic spline with a Whittaker penalty",
                "groups": [
                    {"cutoff_hz": cutoff, "order": order, "markers": names} for (cutoff, order), names in used.items()
                ],
            },
            "projection": dict(zip(("position", "velocity", "acceleration"), correction, strict=True)),
        }
        nothing = (np.zeros((len(time), len(names))) for names in (plant.inputs, plant.activations))
        again = partial(self.motion, filters, allocation) if any(cutoff for cutoff, _ in used) else None
        motion = Motion(time, q, v, a, *nothing, plant, _record=record, _refiltered=again)  # type: ignore[call-arg,arg-type,misc]
        return with_recovered_inputs(motion, plant._is_control, allocation)

    def fit(self, filters: Filters, allocation: Allocation | None) -> MarkerFit:
        return self.assessed(self.motion(filters, allocation))

    def assessed(self, motion: Motion) -> MarkerFit:
        names = self.targets.frames
        errors = norm(marker_positions(motion._plant, names, motion.q) - self.measured)
        fit = MarkerFit(motion._plant, motion, names, self.measured.copy(), errors)
        by_marker = {
            name: fit.rms(name) for name, column in zip(names, errors.T, strict=True) if not np.isnan(column).all()
        }
        worst = max(by_marker, key=by_marker.__getitem__)
        if fit.rms() > POOR_FIT or by_marker[worst] > 2 * POOR_FIT:
            warn(
                f"POOR FIT: the markers miss the model by {1000 * fit.rms():.0f} mm RMS, and '{worst}' by "
                f"{1000 * by_marker[worst]:.0f} mm. Do not rely on these results. Check the labels, the length "
                "unit and the model."
            )
        return fit


def marker_positions(plant: Plant, names: tuple[str, ...], q: Array) -> Array:
    return plant._tree.placements(q, names)[:, :, :3, 3]


def _without_spikes(points: Array) -> Array:
    """Blank the samples that leap out of line for a frame or two."""
    points = points.copy()
    for track in points.transpose(1, 0, 2):
        seen = np.flatnonzero(~np.isnan(track[:, 0]))
        if len(seen) > 5:
            steps = median_filter(norm(np.gradient(track[seen], seen, axis=0)), 9, mode="nearest")
            away = norm(track[seen] - median_filter(track[seen], (5, 1), mode="nearest"))
            track[seen[(away > 0.02 + 2 * steps) & (np.gradient(seen) == 1)]] = np.nan
    return points


def _faded(targets: Targets, measured: Array, time: Array) -> Targets:
    seen = ~np.isnan(measured[..., 0])
    fade = np.ones(seen.shape)
    for marker in np.flatnonzero(~seen.all(axis=0)):
        distance = distance_transform_edt(seen[:, marker]) / sample_rate(time)
        fade[:, marker] = np.sin(np.pi / 2 * np.minimum(distance / _FADE, 1))
    return replace(targets, points=measured, weights=targets.weights * fade)
