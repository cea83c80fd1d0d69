"""Match a capture's labels to a marker set: which tracks are on the body, and which on the club."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...human_body.marker_set import (
    LEG_NEEDS,
    BodyMarker,
    MarkerSet,
    Needs,
    parts_short_of_markers,
    read_marker_set,
)
from ...measurement.markers.cleaning import without_leaps
from ...measurement.markers.clusters import centroid, completed_at, made_rigid, nearest_frame
from ...measurement.markers.tracks import Markers

_SETS = ("gears", "plug-in-gait")
_NEEDS: Needs = {
    ("pelvis",): 3,
    ("thorax",): 3,
    ("left_upper_arm",): 1,
    ("left_forearm", "left_hand"): 1,
    ("right_upper_arm",): 1,
    ("right_forearm", "right_hand"): 1,
}
_NEEDS_IN_WORDS = (
    "The pelvis and thorax need three each; each upper arm and forearm, the club's head and its "
    "shaft need one"
)

# A shaft's cluster that is this many times as fast as the head's must be the head's.
_OUTRUNS = 1.2
_LEAST_SEEN = 0.3  # of the swing's frames, for a marker to be used


@dataclass(frozen=True, eq=False)
class Labelled:
    """The markers of one set that a capture has."""

    #: The set's name.
    name: str
    body: dict[str, BodyMarker]
    #: The labels of the club's two clusters.
    head: tuple[str, ...]
    shaft: tuple[str, ...]
    #: (frames, 3) in metres for every label, NaN where unseen.
    tracks: dict[str, Array]

    @property
    def club(self) -> tuple[str, ...]:
        """The labels of both clusters on the club."""
        return self.head + self.shaft

    def on(self, link: str) -> list[str]:
        """Return the labels on one link of the body, which is named by left and right."""
        return [label for label, marker in self.body.items() if marker.link == link]

    def at(self, frame: int) -> dict[str, Array]:
        """Return every marker's place (3,) at a frame.

        A hidden club marker is placed by the others, and a body marker at its nearest sighting.
        """
        on_the_club = completed_at(self.stacked(self.club), frame)
        places = dict(zip(self.club, on_the_club, strict=True))
        for label in self.body:
            track = self.tracks[label]
            places[label] = track[nearest_frame(~np.isnan(track[:, 0]), frame)]
        return places

    def stacked(self, labels: Sequence[str]) -> Array:
        """Return these markers' tracks as one array (frames, markers, 3)."""
        return np.stack([self.tracks[label] for label in labels], axis=1)

    def head_path(self) -> Array:
        """Return the centre (frames, 3) of the clubhead's markers, NaN where none is seen."""
        return centroid(self.stacked(self.head))


def labelled(
    markers: Markers,
    marker_set: str | Path | None,
    head: Sequence[str],
    shaft: Sequence[str],
    subject: str | None,
    is_whole: bool,
) -> Labelled:
    """Match a capture to a marker set, and clean the club's two clusters.

    Args:
        markers: The capture.
        marker_set: A set's name or file. By default it is the bundled set that fits best.
        head, shaft: The clusters' labels. If empty, they are those that the sets name.
        subject: The prefix of the labels to use.
        is_whole: Whether to take the markers on the head and the legs too.
    """
    candidates = [read_marker_set(name) for name in ([marker_set] if marker_set else _SETS)]
    if short := parts_short_of_markers(candidates[0].markers, _NEEDS):
        raise AffineDriftError(
            f"{marker_set}: the set has too few markers on: {listed(short)}. {_NEEDS_IN_WORDS}. "
            "Add them."
        )
    chosen, on_body = _best_match(markers, candidates, subject)
    if is_whole:
        on_body = chosen.tracks_in(markers, subject)

    # A club's labels may come from another set than the body's.
    sets = [chosen, *candidates]
    on_head = _cluster(markers, "head", head, sets, subject)
    on_shaft = _cluster(markers, "shaft", shaft, sets, subject)
    if _fastest_step(on_shaft) > _OUTRUNS * _fastest_step(on_head):
        warn(
            "clusters_swapped",
            f"The markers {listed(on_shaft)} outrun {listed(on_head)}, so they are taken to be "
            "the head's.",
            head=list(on_shaft),
        )
        on_head, on_shaft = on_shaft, on_head

    tracks = on_body | on_head | on_shaft
    markers.warn_of_frozen(tracks)
    body = {label: chosen.markers[label] for label in on_body}
    return Labelled(chosen.name, body, tuple(on_head), tuple(on_shaft), tracks)


def _best_match(
    markers: Markers, candidates: list[MarkerSet], subject: str | None
) -> tuple[MarkerSet, dict[str, Array]]:
    """Return the set with the most upper-body markers in the capture, and those markers' tracks."""
    wanted = [candidate.upper().markers for candidate in candidates]
    found = [candidate.upper().tracks_in(markers, subject) for candidate in candidates]
    best = np.argmax([len(tracks) for tracks in found])
    if len(found[best]) < len(wanted[best]) / 3:
        needs = " ".join(
            f"{candidate.name} needs: {listed(labels)}."
            for candidate, labels in zip(candidates, wanted, strict=True)
        )
        raise AffineDriftError(
            f"the marker set is not known. The labels found are: {listed(markers.labels)}. "
            f"{needs} Rename the markers, or describe your own set in a file and give it with "
            "--marker-set."
        )
    return candidates[best], found[best]


def _cluster(
    markers: Markers, part: str, named: Sequence[str], sets: list[MarkerSet], subject: str | None
) -> dict[str, Array]:
    """Return the cleaned tracks on the club's "head" or "shaft".

    All the `named` labels must be there. If there are none, any of the sets' labels will do.
    """
    usual = dict.fromkeys(label for known in sets for label in getattr(known.club, part))
    tracks = markers.find(named or usual, subject)
    absent = [label for label in named if label not in tracks]
    if absent or not tracks:
        raise AffineDriftError(
            f"there are no club markers for the {part}: none of {listed(absent or usual)} is ever "
            f"seen. The labels found are: {listed(markers.labels)}. Name the club's markers with "
            "--head-markers and --shaft-markers."
        )
    points = np.stack(list(tracks.values()), axis=1)
    cleaned = made_rigid(without_leaps(points))
    if np.isnan(cleaned).all():
        raise AffineDriftError(
            f"the markers {listed(tracks)} do not move as one rigid {part}. Check their labels."
        )
    return dict(zip(tracks, cleaned.swapaxes(0, 1), strict=True))


def _fastest_step(tracks: dict[str, Array]) -> float:
    """Return the cluster's largest lasting movement (m) from one frame to the next."""
    steps = norm(np.diff(list(tracks.values()), axis=1))
    largest = np.nan_to_num(steps).max(axis=0)
    return float(median_filter(largest, 5).max())


def within(markers: Labelled, frames: slice) -> Labelled:
    """Return the same markers over these frames, without those that are hardly seen there."""
    tracks = {
        label: track[frames]
        for label, track in markers.tracks.items()
        if np.isfinite(track[frames, 0]).mean() > _LEAST_SEEN
    }
    dropped = [label for label in markers.tracks if label not in tracks]
    body = {label: marker for label, marker in markers.body.items() if label in tracks}
    head = tuple(label for label in markers.head if label in tracks)
    shaft = tuple(label for label in markers.shaft if label in tracks)

    short = parts_short_of_markers(body, _NEEDS)
    if short or not head or not shaft:
        raise AffineDriftError(
            f"too few markers are seen during the swing on: {listed(short or ['the club'])}. "
            f"{_NEEDS_IN_WORDS}. Mostly missing: {listed(dropped)}."
        )
    if dropped:
        warn(
            "markers_unused",
            "These markers are missing for most of the swing, and are not used: "
            f"{listed(dropped)}.",
            markers=dropped,
        )
    if len(head) < 3:
        warn(
            "few_head_markers",
            f"The clubhead has only {len(head)} marker(s), taken to be centred on its crown. If "
            "they lie towards the heel or toe, the speed is off by up to 5%, and the face angle "
            "is unreliable.",
            markers=len(head),
        )
    return Labelled(markers.name, body, head, shaft, tracks)


def check_legs_and_head(markers: Labelled) -> None:
    """Refuse markers that cannot place a whole body's legs, and warn if none is on the head."""
    short = parts_short_of_markers(markers.body, LEG_NEEDS)
    if short:
        raise AffineDriftError(
            f"the whole body needs a marker on each thigh, shank and foot, and the {markers.name} "
            f"set finds none on: {listed(short)}. Use --body upper, which needs no leg markers."
        )
    if not markers.on("head"):
        warn(
            "no_head_markers",
            "The capture has no head markers, so the neck is held at its typical angles.",
        )
