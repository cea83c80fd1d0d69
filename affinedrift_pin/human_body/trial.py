"""A person's capture: its marker set, its vertical, and the stature that its markers show."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..core.arrays import Array, cross, norm, unit
from ..core.errors import AffineDriftError, listed
from ..core.notices import warn
from ..description.robot import Robot, pose
from ..measurement.axes import AXES, checked_axis, turn_upright
from ..measurement.markers.cleaning import seen_median, without_ragged_ends
from ..measurement.markers.recording import marker_positions
from ..measurement.markers.tracks import Markers
from ..plant.plant import Plant
from .anthropometry import NOMINAL_HEIGHT
from .builder import Person, described_human
from .marker_set import (
    LEG_NEEDS,
    BodyMarker,
    Needs,
    bundled_sets,
    parts_short_of_markers,
    read_marker_set,
)

_NEEDS = {("pelvis",): 3, **LEG_NEEDS}
_NEEDS_IN_WORDS = "The pelvis needs three, and each thigh, shank and foot one"
_UPPER_BODY: Needs = {
    ("thorax", "left_girdle", "right_girdle"): 2,
    ("left_upper_arm", "left_forearm", "left_hand"): 1,
    ("right_upper_arm", "right_forearm", "right_hand"): 1,
}
_LEAST_SEEN = 0.3  # of the frames, for a marker to be used
_ROUGHLY_ALONG = 0.5  # the cosine of 60°, within which a body stands along its vertical
# Two markers whose distance varies by less than this share of it measure the body's size.
_RIGID = 0.04
#: m. A marker with so wide a spread, such as a wand, could be anywhere on its segment.
LOOSE = 0.05


@dataclass(frozen=True, eq=False)
class Trial:
    """The markers of one set that a capture has."""

    set_name: str
    time: Array
    markers: dict[str, BodyMarker]
    #: (frames, markers, 3) in metres, NaN where unseen.
    points: Array

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.markers)

    def on(self, *links: str) -> Array:
        """Return the tracks (frames, markers, 3) of the markers on these links."""
        return self.points[:, [marker.link in links for marker in self.markers.values()]]

    def wearing(self, robot: Robot, height: float) -> Robot:
        """Give a body of this stature (m) a frame for each marker that it lacks."""
        for label, marker in self.markers.items():
            if label not in robot.links:
                place = np.array(marker.xyz) * height / NOMINAL_HEIGHT
                robot = robot.with_frame(label, marker.link, pose(place))
        return robot


def labelled_trial(capture: Markers, marker_set: str | None, subject: str | None) -> Trial:
    """Match a capture to a set, which by default is the bundled one that it has most of."""
    sets = [read_marker_set(name) for name in ([marker_set] if marker_set else bundled_sets())]
    found = [candidate.tracks_in(capture, subject) for candidate in sets]
    best = int(np.argmax([len(tracks) for tracks in found]))
    chosen = sets[best]
    tracks = {
        label: track
        for label, track in found[best].items()
        if np.isfinite(track[:, 0]).mean() > _LEAST_SEEN
    }
    markers = {label: chosen.markers[label] for label in tracks}
    if short := parts_short_of_markers(markers, _NEEDS):
        raise AffineDriftError(
            f"the nearest marker set, {chosen.name}, finds too few markers on: {listed(short)}. "
            f"{_NEEDS_IN_WORDS}. The labels found are: {listed(capture.labels)}. Describe your "
            "own set in a file, and give it with --marker-set."
        )
    if unused := [label for label in found[best] if label not in tracks]:
        message = f"These markers are mostly missing, and are not used: {listed(unused)}."
        warn("markers_unused", message, markers=unused)
    if short := parts_short_of_markers(markers, _UPPER_BODY):
        message = (
            f"No marker shows the motion of: {listed(short)}. Those parts are carried along in "
            "the standing posture, so their own torques mean nothing."
        )
        warn("unmarked_parts", message)
    capture.warn_of_frozen(name for label in markers for name in (label, *markers[label].also))

    # A person may walk into the cameras' view, and out of it again.
    points = np.stack(list(tracks.values()), axis=1)
    counts = np.isfinite(points[..., 0]).sum(axis=1)
    in_view = np.flatnonzero(counts >= np.median(counts))
    rows = np.arange(in_view[0], in_view[-1] + 1)
    rows = rows[without_ragged_ends(capture.time[rows], points[rows])]
    return Trial(chosen.name, capture.time[rows], markers, points[rows])


def vertical_of(trial: Trial, given: str | None) -> str:
    """Name the capture's vertical axis, along which the pelvis is above the feet."""
    feet = trial.on("left_foot", "right_foot")
    rise = unit(np.nanmean(trial.on("pelvis"), axis=(0, 1)) - np.nanmean(feet, axis=(0, 1)))
    up = checked_axis(given, "up") if given else max(AXES, key=lambda name: AXES[name] @ rise)
    if AXES[up] @ rise < _ROUGHLY_ALONG:
        raise AffineDriftError(
            f"the person does not stand along {up}: the pelvis is not above the feet. Leave --up "
            "out, or correct it."
        )
    return up


def upright(trial: Trial, up: str, plant: Plant) -> Trial:
    """Turn a trial so that its vertical is the plant's z. A mirror image is refused."""
    trial = replace(trial, points=trial.points @ turn_upright(up, plant).T)
    places = np.array([marker.xyz for marker in trial.markers.values() if marker.link == "pelvis"])
    ahead, leftward, _ = ((places - places.mean(axis=0)).T @ trial.on("pelvis")).swapaxes(0, 1)
    if seen_median(cross(ahead, leftward))[2] < 0:
        raise AffineDriftError(
            "the markers labelled left are on the person's right, so the labels or the axes are "
            "mirrored. Correct them in the capture software."
        )
    return trial


def estimated_height(trial: Trial) -> float:
    """Estimate the stature (m) from the distances between markers that stay the same."""
    described = described_human(Person(height=NOMINAL_HEIGHT))
    plant = Plant(described.changed(trial.wearing(described.robot, NOMINAL_HEIGHT)))
    nominal = marker_positions(plant, trial.labels, plant.tree.coordinates.neutral()[None])[0]
    firm = [k for k, marker in enumerate(trial.markers.values()) if marker.spread < LOOSE]
    links = [marker.link for marker in trial.markers.values()]
    products = 0.0
    squares = 0.0
    for one, other in combinations(firm, 2):
        distances = norm(trial.points[:, one] - trial.points[:, other])
        distances = distances[np.isfinite(distances)]
        if _are_neighbours(links[one], links[other]) and distances.size:
            usual = np.median(distances)
            if np.median(np.abs(distances - usual)) < _RIGID * usual:
                # Only a distance along the body says how tall it is.
                offset = nominal[one] - nominal[other]
                products += offset[2] ** 2 * usual / norm(offset)
                squares += offset[2] ** 2
    height = round(float(NOMINAL_HEIGHT * products / (squares or 1.0)), 3)
    if not 0.9 < height < 2.4:
        raise AffineDriftError(
            f"the markers would make the person {height:.2f} m tall. Check their labels and the "
            "length unit (--length-unit)."
        )
    return height


def _are_neighbours(one: str, other: str) -> bool:
    """Tell whether two links follow each other along a limb or the trunk."""
    for side in ("left", "right"):
        arm = [f"{side}_girdle", f"{side}_upper_arm", f"{side}_forearm"]
        chain = [f"{side}_shank", f"{side}_thigh", "pelvis", *arm]
        if one in chain and other in chain and abs(chain.index(one) - chain.index(other)) == 1:
            return True
    return False
