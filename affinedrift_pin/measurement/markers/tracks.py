"""Marker trajectories, whatever file they came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed, located
from ...core.notices import warn
from ...recordings.c3d import RawMarkers, read_c3d
from ...recordings.headers import LENGTH_UNITS
from ...recordings.trc import read_trc
from ..smoothing import gaps
from .cleaning import frozen_samples


@dataclass(frozen=True, eq=False)
class Markers:
    """`points` is (frames, markers, 3) in metres, NaN where a marker was not seen."""

    path: Path
    time: Array
    labels: tuple[str, ...]
    points: Array
    #: (frames, markers): the samples that only repeated the last one, and were blanked.
    frozen: Array

    def warn_of_frozen(self, names: Iterable[str]) -> None:
        """Of the markers that are used, under these names."""
        ends = tuple(name.casefold() for name in names)
        spans = [
            f"{label} from {self.time[first]:.3f} to {self.time[stop - 1]:.3f} s"
            for label, frozen in zip(self.labels, self.frozen.T, strict=True)
            for first, stop in (gaps(frozen)[:3] if label.casefold().endswith(ends) else ())
        ]
        if spans:
            message = (
                f"Markers that froze at their last value are treated as gaps: {listed(spans)}."
            )
            warn("frozen_markers", message, gaps=spans)

    def find(self, names: Iterable[str], subject: str | None = None) -> dict[str, Array]:
        """The (frames, 3) track of each name that is here, ignoring case and subject prefixes."""
        by_prefix: dict[str, dict[str, list[int]]] = {}
        names = list(names)
        for column, label in enumerate(self.labels):
            fitting = [name for name in names if label.casefold() == name.casefold()]
            fitting = fitting or [
                name
                for name in names
                if label.casefold().endswith(tuple(mark + name.casefold() for mark in ":._ "))
            ]
            if fitting and not np.isnan(self.points[:, column]).all():
                name = max(fitting, key=len)
                by_prefix.setdefault(label[: -len(name)][:-1], {}).setdefault(name, []).append(
                    column
                )
        if subject is not None and not any(label.startswith(subject) for label in self.labels):
            raise AffineDriftError(
                f"no label starts with the subject '{subject}'. The labels are: "
                f"{listed(self.labels)}."
            )
        found: dict[str, list[int]] = {}
        # The body and the club may be different subjects, but two that share labels are two people.
        for prefix in sorted(
            by_prefix, key=lambda prefix: (prefix != subject, -len(by_prefix[prefix]))
        ):
            shared = set(found) & set(by_prefix[prefix])
            if len(shared) > len(found) / 2 and subject not in by_prefix:
                raise AffineDriftError(
                    f"several subjects carry these markers: {listed(by_prefix)}. Choose one with "
                    "--subject."
                )
            found |= {} if len(shared) > len(by_prefix[prefix]) / 2 else by_prefix[prefix] | found
        return {name: self._merged(name, found[name]) for name in names if name in found}

    def _merged(self, name: str, columns: list[int]) -> Array:
        """Duplicate labels are pieces of one track, unless they are seen apart in the same frame."""
        tracks = sorted(
            (self.points[:, column] for column in columns), key=lambda track: np.isnan(track).sum()
        )
        merged = tracks[0].copy()
        for track in tracks[1:]:
            if (np.abs(track - merged) > 0.01).any():
                warn(
                    "duplicate_label",
                    f"{self.path}: two different tracks are labelled '{name}'. The more complete, "
                    "or else the first, is used.",
                    marker=name,
                )
            else:
                merged = np.where(np.isnan(merged), track, merged)
        return merged


def read_markers(path: Path, length_unit: str | None = None) -> Markers:
    """`length_unit` replaces the unit that the file states."""
    with located(path):
        raw = read_c3d(path) if path.suffix.lower() == ".c3d" else read_trc(path)
        return _in_metres(path, raw, length_unit or raw.unit)


def _in_metres(path: Path, raw: RawMarkers, unit: str) -> Markers:
    time = raw.time
    factor = LENGTH_UNITS.get(unit.strip().lower().removesuffix("s"))
    if factor is None:
        raise AffineDriftError(
            f"the length unit is '{unit.strip()}', which is not known. Give it with --length-unit "
            "m, cm, mm or in."
        )
    if len(time) < 2 or not (np.diff(time) > 0).all():
        raise AffineDriftError(
            "the file needs at least two frames, with increasing times. Export it again."
        )
    steps = np.diff(time)
    if steps.max() > max(11.5 * np.median(steps), 0.04):
        raise AffineDriftError(
            f"{steps.max():.3g} s of frames are missing after {time[steps.argmax()]:g} s. Fit the "
            "parts separately."
        )
    points = np.array(raw.points, dtype=float)
    # Many systems write zeros for a marker that they lost.
    points[(points == 0).all(axis=2) | ~(np.abs(points) < 1e9).all(axis=2)] = np.nan
    points *= factor
    frozen = np.column_stack([frozen_samples(track) for track in points.swapaxes(0, 1)])
    points[frozen] = np.nan
    return Markers(path, time, tuple(label.strip() for label in raw.labels), points, frozen)
