"""Marker sets: where each label sits on a 1.8 m body, and which labels are on a club."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from ..core.arrays import Array
from ..core.errors import located, unknown_name
from ..core.schema import Declared, parse, read_toml
from ..measurement.markers.tracks import Markers

FORMAT = 3  # of a marker set's TOML file
_FOLDER = Path(__file__).parent / "marker_sets"

#: For each part of the body: its links, and the fewest markers that they must carry between them.
Needs = Mapping[tuple[str, ...], int]
_LEGS = ("left_thigh", "left_shank", "left_foot", "right_thigh", "right_shank", "right_foot")
LEG_NEEDS: Needs = {(link,): 1 for link in _LEGS}

Offset = Annotated[float, Field(gt=-2, lt=2)]


class BodyMarker(Declared):
    """Where one marker sits on the body, and how far it is trusted."""

    link: Literal[
        "pelvis", "thorax", "left_girdle", "left_upper_arm", "left_forearm", "left_hand",
        "right_girdle", "right_upper_arm", "right_forearm", "right_hand",
        "head", "left_thigh", "left_shank", "left_foot", "right_thigh", "right_shank", "right_foot",
    ]  # fmt: skip
    #: Metres from the link's joint, with x forward, y left and z up.
    xyz: tuple[Offset, Offset, Offset]
    weight: PositiveFloat = 1.0
    #: How far (m) the calibration may expect to move it.
    spread: PositiveFloat = 0.02
    #: Other labels that it goes by.
    also: tuple[str, ...] = ()

    @property
    def is_upper(self) -> bool:
        """Whether the upper-body model wears it. That has no legs, and its head cannot turn."""
        return self.link not in ("head", *_LEGS)


class ClubMarkers(Declared):
    """The labels of the club's two clusters."""

    head: tuple[str, ...] = ()
    shaft: tuple[str, ...] = ()


class MarkerSet(Declared):
    """The contents of a marker set's file."""

    name: str
    markers: dict[str, BodyMarker]
    club: ClubMarkers = Field(default_factory=ClubMarkers)

    def upper(self) -> "MarkerSet":
        """Return the set without the markers on the head and the legs."""
        kept = {label: marker for label, marker in self.markers.items() if marker.is_upper}
        return self.model_copy(update={"markers": kept})

    def tracks_in(self, capture: Markers, subject: str | None) -> dict[str, Array]:
        """Return the track (frames, 3) of each of its markers that a capture has, by any label."""
        labels = {label: (label, *marker.also) for label, marker in self.markers.items()}
        found = capture.find(chain(*labels.values()), subject)
        tracks = {}
        for label, names in labels.items():
            if name := next((name for name in names if name in found), None):
                tracks[label] = found[name]
        return tracks


def bundled_sets() -> dict[str, Path]:
    """Return the file of each bundled set, by the name that a user gives for it."""
    return {path.stem.replace("_", "-"): path for path in sorted(_FOLDER.glob("*.toml"))}


def read_marker_set(name: str | Path) -> MarkerSet:
    """Read a bundled set by its name, or any set from its file."""
    path = bundled_sets().get(str(name), Path(name))
    if not path.suffix:
        raise unknown_name("marker set", name, bundled_sets())
    table = read_toml(path, FORMAT)
    with located(path):
        return parse(MarkerSet, {"name": path.stem} | table)


def parts_short_of_markers(body: Mapping[str, BodyMarker], needs: Needs) -> list[str]:
    """Name the parts of the body that carry fewer of these markers than they need."""
    counts: Counter[str] = Counter(marker.link for marker in body.values())
    short = []
    for links, fewest in needs.items():
        if sum(counts[link] for link in links) < fewest:
            short.append(" or ".join(links))
    return short
