"""Marker trajectories, whatever file they came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed, located
from ...core.notices import warn
from ...recordings.c3d import read_c3d
from ...recordings.headers import LENGTH_UNITS
from ...recordings.trc import read_trc
from ..smoothing import gaps
from .cleaning import frozen_samples

_PREFIX_ENDS = ":._ "  # what may stand between a subject's name and a marker's
_SAME_PLACE = 0.01  # m along any axis, within which two tracks with one label are one marker
_MOST_SPANS_LISTED = 3  # for each frozen marker
# A jump in time is refused if it is longer than both of these.
_LONGEST_JUMP = 0.04  # s
_LONGEST_JUMP_IN_FRAMES = 11.5


@dataclass(frozen=True, eq=False)
class Markers:
    """Every marker in one file."""

    path: Path
    #: (frames,), in seconds.
    time: Array
    labels: tuple[str, ...]
    #: (frames, markers, 3) in metres, NaN where a marker was not seen.
    points: Array
    #: (frames, markers): the samples that only repeated the last one, and were blanked.
    frozen: Array

    def warn_of_frozen(self, names: Iterable[str]) -> None:
        """Warn of the frozen samples of the named markers, which are those that a fit uses."""
        endings = tuple(name.casefold() for name in names)
        spans = []
        for label, frozen in zip(self.labels, self.frozen.T, strict=True):
            if not label.casefold().endswith(endings):
                continue
            for first, stop in gaps(frozen)[:_MOST_SPANS_LISTED]:
                spans.append(f"{label} from {self.time[first]:.3f} to {self.time[stop - 1]:.3f} s")
        if spans:
            warn(
                "frozen_markers",
                f"Markers that froze at their last value are treated as gaps: {listed(spans)}.",
                gaps=spans,
            )

    def find(self, names: Iterable[str], subject: str | None = None) -> dict[str, Array]:
        """Return the track (frames, 3) of each name that is here, ignoring case and prefixes.

        `subject` is the prefix to prefer, where several people wear the same markers.
        """
        if subject is not None and not any(label.startswith(subject) for label in self.labels):
            raise AffineDriftError(
                f"no label starts with the subject '{subject}'. The labels are: "
                f"{listed(self.labels)}."
            )
        names = list(names)
        subjects = self._columns_by_subject(names)
        # The chosen subject comes first, and then those with the most markers.
        order = sorted(subjects, key=lambda prefix: (prefix != subject, -len(subjects[prefix])))
        found: dict[str, list[int]] = {}
        for prefix in order:
            # The body and the club may be two subjects, but two that share labels are two people.
            columns = subjects[prefix]
            shared = len(found.keys() & columns.keys())
            if shared > len(found) / 2 and subject not in subjects:
                raise AffineDriftError(
                    f"several subjects carry these markers: {listed(subjects)}. Choose one with "
                    "--subject."
                )
            if shared <= len(columns) / 2:
                found = columns | found
        return {name: self._merged(name, found[name]) for name in names if name in found}

    def _columns_by_subject(self, names: list[str]) -> dict[str, dict[str, list[int]]]:
        """Return, for each prefix and each name, the columns in which that marker is ever seen."""
        subjects: dict[str, dict[str, list[int]]] = {}
        for column, label in enumerate(self.labels):
            matches = [name for name in names if _is_label_of(label, name)]
            if matches and not np.isnan(self.points[:, column]).all():
                name = max(matches, key=len)
                prefix = label[: -len(name) - 1]
                subjects.setdefault(prefix, {}).setdefault(name, []).append(column)
        return subjects

    def _merged(self, name: str, columns: list[int]) -> Array:
        """Join the columns of one label into one track, unless they are ever seen apart."""
        pieces = [self.points[:, column] for column in columns]
        pieces.sort(key=lambda piece: np.isnan(piece).sum())
        merged = pieces[0].copy()
        for piece in pieces[1:]:
            if (np.abs(piece - merged) > _SAME_PLACE).any():
                warn(
                    "duplicate_label",
                    f"{self.path}: two different tracks are labelled '{name}'. The more complete, "
                    "or else the first, is used.",
                    marker=name,
                )
            else:
                merged = np.where(np.isnan(merged), piece, merged)
        return merged


def _is_label_of(label: str, name: str) -> bool:
    """Tell whether a label is this name, alone or after a subject's prefix, in any case."""
    label = label.casefold()
    name = name.casefold()
    return label == name or any(label.endswith(end + name) for end in _PREFIX_ENDS)


def read_markers(path: Path, length_unit: str | None = None) -> Markers:
    """Read a C3D or TRC file, and blank its lost and frozen samples.

    `length_unit` replaces the unit that the file states.
    """
    with located(path):
        raw = read_c3d(path) if path.suffix.lower() == ".c3d" else read_trc(path)
        metres = _metres_per(length_unit or raw.unit)
        _check_times(raw.time)

        points = np.array(raw.points, dtype=float)
        # Many systems write zeros for a marker that they lost.
        is_lost = (points == 0).all(axis=2)
        is_plausible = (np.abs(points) < 1e9).all(axis=2)
        points[is_lost | ~is_plausible] = np.nan
        points *= metres
        frozen = np.column_stack([frozen_samples(track) for track in points.swapaxes(0, 1)])
        points[frozen] = np.nan
    labels = tuple(label.strip() for label in raw.labels)
    return Markers(path, raw.time, labels, points, frozen)


def _metres_per(unit: str) -> float:
    unit = unit.strip()
    metres = LENGTH_UNITS.get(unit.lower().removesuffix("s"))
    if metres is None:
        raise AffineDriftError(
            f"the length unit is '{unit}', which is not known. Give it with --length-unit "
            "m, cm, mm or in."
        )
    return metres


def _check_times(time: Array) -> None:
    """Refuse times that do not increase, or that skip many frames."""
    steps = np.diff(time)
    if len(time) < 2 or not (steps > 0).all():
        raise AffineDriftError(
            "the file needs at least two frames, with increasing times. Export it again."
        )
    if steps.max() > max(_LONGEST_JUMP_IN_FRAMES * np.median(steps), _LONGEST_JUMP):
        raise AffineDriftError(
            f"{steps.max():.3g} s of frames are missing after {time[steps.argmax()]:g} s. Fit the "
            "parts separately."
        )
