"""Marker sets: where each label sits on a 1.8 m golfer, and which labels are on the club."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.ndimage import median_filter

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError, listed, located, unknown_name
from ...core.notices import warn
from ...core.schema import Declared, parse, read_toml
from ...measurement.markers.cleaning import completed_at, made_rigid, without_leaps
from ...measurement.markers.tracks import Markers

FORMAT = 2
_FOLDER = Path(__file__).parents[1] / "marker_sets"
# Each part of the body needs this many markers on these links.
_NEEDS = {("pelvis",): 3, ("thorax",): 3} | {
    tuple(f"{side}_{link}" for link in links): 1
    for side in ("left", "right")
    for links in (("upper_arm",), ("forearm", "hand"))
}


_LEG_NEEDS: dict[tuple[str, ...], int] = {
    (f"{side}_{link}",): 1 for side in ("left", "right") for link in ("thigh", "shank", "foot")
}
_LOWER_AND_HEAD = {"head", *(link for part in _LEG_NEEDS for link in part)}
_NEEDS_IN_WORDS = (
    "The pelvis and thorax need three each; each upper arm and forearm, the club's head and its "
    "shaft need one"
)
Offset = Annotated[float, Field(gt=-2, lt=2)]


class BodyMarker(Declared):
    link: Literal[
        "pelvis", "thorax", "left_girdle", "left_upper_arm", "left_forearm", "left_hand",
        "right_girdle", "right_upper_arm", "right_forearm", "right_hand",
        "head", "left_thigh", "left_shank", "left_foot", "right_thigh", "right_shank", "right_foot",
    ]  # fmt: skip
    xyz: tuple[Offset, Offset, Offset]
    weight: PositiveFloat = 1.0
    spread: PositiveFloat = 0.02

    @property
    def is_upper(self) -> bool:
        """Whether the upper-body model wears it. That has no legs, and its head cannot turn."""
        return self.link not in _LOWER_AND_HEAD


class ClubMarkers(Declared):
    head: tuple[str, ...] = ()
    shaft: tuple[str, ...] = ()


class MarkerSet(Declared):
    name: str
    markers: dict[str, BodyMarker]
    club: ClubMarkers = Field(default_factory=ClubMarkers)

    def upper(self) -> "MarkerSet":

        kept = {label: marker for label, marker in self.markers.items() if marker.is_upper}
        return self.model_copy(update={"markers": kept})


@dataclass(frozen=True, eq=False)
class Labelled:
    """The markers of one set that a capture has. Tracks are (frames, 3), in metres."""

    name: str
    body: dict[str, BodyMarker]
    head: tuple[str, ...]
    shaft: tuple[str, ...]
    tracks: dict[str, Array]

    def on(self, *links: str) -> list[str]:
        return [label for label, marker in self.body.items() if marker.link in links]

    def at(self, frame: int) -> dict[str, Array]:
        """Every marker's place at a frame. A hidden body marker is taken from its nearest sighting."""
        club = (*self.head, *self.shaft)
        places = dict(zip(club, completed_at(self.stacked(club), frame), strict=True))
        for label in self.body:
            seen = np.flatnonzero(~np.isnan(self.tracks[label][:, 0]))
            places[label] = self.tracks[label][seen[np.argmin(np.abs(seen - frame))]]
        return places

    def stacked(self, labels: Sequence[str]) -> Array:
        return np.stack([self.tracks[label] for label in labels], axis=1)


def bundled_sets() -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(_FOLDER.glob("*.toml"))}


def read_marker_set(name: str | Path) -> MarkerSet:
    path = bundled_sets().get(str(name), Path(name))
    if not path.suffix:
        raise unknown_name("marker set", name, bundled_sets())
    table = read_toml(path, FORMAT)
    with located(path):
        found = parse(MarkerSet, {"name": path.stem} | table)
        if short := _short_of_markers(found.markers):
            raise AffineDriftError(
                f"the set has too few markers on: {listed(short)}. {_NEEDS_IN_WORDS}. Add them."
            )
    return found


def check_legs_and_head(markers: Labelled) -> None:
    if short := _short_of_markers(markers.body, _LEG_NEEDS):
        raise AffineDriftError(
            f"the whole body needs a marker on each thigh, shank and foot, and the {markers.name} "
            f"set finds none on: {listed(short)}. Use --body upper, which needs no leg markers."
        )
    if not markers.on("head"):
        warn(
            "no_head_markers",
            "The capture has no head markers, so the neck is held at its typical angles.",
        )


def _short_of_markers(
    body: Mapping[str, BodyMarker], needs: Mapping[tuple[str, ...], int] = _NEEDS
) -> list[str]:
    links: list[str] = [marker.link for marker in body.values()]
    return [
        " or ".join(part) for part, count in needs.items() if sum(map(links.count, part)) < count
    ]


def labelled(
    markers: Markers,
    marker_set: str | Path | None,
    head: Sequence[str],
    shaft: Sequence[str],
    subject: str | None,
    is_whole: bool,
) -> Labelled:
    """Match the capture to the named set, or to the bundled one that it fits best."""
    candidates = [
        read_marker_set(name) for name in ([marker_set] if marker_set else bundled_sets())
    ]
    found = [markers.find(candidate.upper().markers, subject) for candidate in candidates]
    best = int(np.argmax([len(tracks) for tracks in found]))
    chosen = candidates[best]
    tracks = found[best]
    if len(tracks) < len(chosen.upper().markers) / 3:
        needed = " ".join(
            f"{item.name} needs: {listed(item.upper().markers)}." for item in candidates
        )
        raise AffineDriftError(
            f"the marker set is not known. The labels found are: {listed(markers.labels)}. "
            f"{needed} Rename the markers, or describe your own set in a file and give it with "
            "--marker-set."
        )
    tracks = markers.find(chosen.markers, subject) if is_whole else tracks
    club = {}
    for part, named in (("head", head), ("shaft", shaft)):
        usual = [label for item in (chosen, *candidates) for label in getattr(item.club, part)]
        club[part] = markers.find(named or dict.fromkeys(usual), subject)
        absent = [label for label in named if label not in club[part]]
        if absent or not club[part]:
            raise AffineDriftError(
                f"there are no club markers for the {part}: none of "
                f"{listed(absent or dict.fromkeys(usual))} is ever seen. The labels found are: "
                f"{listed(markers.labels)}. Name the club's markers with --head-markers and "
                "--shaft-markers."
            )
        cleaned = made_rigid(without_leaps(np.stack(list(club[part].values()), axis=1)))
        club[part] = dict(zip(club[part], cleaned.swapaxes(0, 1), strict=True))
        if np.isnan(cleaned).all():
            raise AffineDriftError(
                f"the markers {listed(club[part])} do not move as one rigid {part}. Check their "
                "labels."
            )
    if _fastest_step(club["shaft"]) > 1.2 * _fastest_step(club["head"]):
        message = (
            f"The markers {listed(club['shaft'])} outrun {listed(club['head'])}, so they are "
            "taken to be the head's."
        )
        warn("clusters_swapped", message, head=list(club["shaft"]))
        club["head"], club["shaft"] = club["shaft"], club["head"]
    markers.warn_of_frozen([*tracks, *club["head"], *club["shaft"]])
    body = {label: chosen.markers[label] for label in tracks}
    return Labelled(
        chosen.name,
        body,
        tuple(club["head"]),
        tuple(club["shaft"]),
        tracks | club["head"] | club["shaft"],
    )


def _fastest_step(tracks: dict[str, Array]) -> float:
    """The cluster's largest lasting movement (m) from one frame to the next."""
    steps = np.nan_to_num(norm(np.diff(list(tracks.values()), axis=1))).max(axis=0)
    return float(median_filter(steps, 5).max())


def within(markers: Labelled, frames: slice) -> Labelled:
    """The same markers over these frames, without those that are hardly seen there."""
    seen = {
        label: track[frames]
        for label, track in markers.tracks.items()
        if np.isfinite(track[frames, 0]).mean() > 0.3
    }
    dropped = [label for label in markers.tracks if label not in seen]
    head, shaft = (
        tuple(label for label in part if label in seen) for part in (markers.head, markers.shaft)
    )
    kept = Labelled(
        markers.name,
        {label: m for label, m in markers.body.items() if label in seen},
        head,
        shaft,
        seen,
    )
    short = _short_of_markers(kept.body)
    if short or not head or not shaft:
        raise AffineDriftError(
            f"too few markers are seen during the swing on: {listed(short or ['the club'])}. "
            f"{_NEEDS_IN_WORDS}. Mostly missing: {listed(dropped)}."
        )
    if dropped:
        message = (
            f"These markers are missing for most of the swing, and are not used: {listed(dropped)}."
        )
        warn("markers_unused", message, markers=dropped)
    if len(head) < 3:
        warn(
            "few_head_markers",
            f"The clubhead has only {len(head)} marker(s), taken to be centred on its crown. If "
            "they lie towards the heel or toe, the speed is off by up to 5%, and the face angle "
            "is unreliable.",
            markers=len(head),
        )
    return kept
