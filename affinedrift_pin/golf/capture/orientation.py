"""Which way is up, where the target lies and which hand leads, from the markers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, unit
from ...core.errors import AffineDriftError, unknown_name
from ...core.notices import warn
from ...measurement.axes import AXES, checked_axis
from .labels import Labelled

_SNAP = np.radians(10)  # a laboratory axis this near to square is taken as the target line
_ROUGHLY_ALONG = 0.5  # the cosine of 60°, within which a given direction must agree with the data
_HEAD_MARKER_HEIGHT = 0.05  # m above the ground, at address or impact


@dataclass(frozen=True, eq=False)
class Orientation:
    """Maps the capture onto a right-hander who faces +x, with z up and the target towards +y.

    That frame is tied to the golfer, not to the laboratory, so turning the capture changes no
    result.
    """

    axes: Array  # (3, 3): the model's as rows, in the capture's; a reflection for a left-hander
    origin: Array  # the ground under the pelvis, in the capture's axes
    up: str
    handedness: str
    left_leads: bool  # whether the markers labelled left are on the lead side
    target: Array  # the target line, in the capture's axes
    target_source: str  # how it was found, in words

    @property
    def flip(self) -> Array:
        """The signs (3,) that turn the right-hander's points into the golfer's own."""
        return np.array([1.0, -1.0 if self.handedness == "left" else 1.0, 1.0])

    def to_model(self, points: Array) -> Array:
        """Express the capture's points (..., 3) in the right-hander's frame."""
        return np.asarray((points - self.origin) @ self.axes.T)


def orient(
    markers: Labelled,
    frame: int,
    impact: int,
    up: str | None,
    target: str | None,
    handedness: str | None,
) -> Orientation:
    """Find the golfer's own frame from the posture and from the way that the clubhead travels.

    Args:
        markers: The swing, in the capture's axes.
        frame: Address, or else impact.
        impact: The last frame before contact.
        up, target, handedness: What the user gave, which overrides the data.
    """
    places = markers.at(frame)

    def centre(labels: Sequence[str]) -> Array:
        return np.asarray(np.mean([places[label] for label in labels], axis=0))

    head = centre(markers.head)
    pelvis = centre(markers.on("pelvis"))
    up = _vertical_axis(unit(centre(markers.on("thorax")) - head), up)
    vertical = AXES[up]

    # Midway between the shaft's bearing and the hips' is the golfer's own idea of square.
    from_shaft = _level(head - centre(markers.shaft), vertical)
    from_pelvis = _level(head - pelvis, vertical)
    forward = _level(from_shaft + from_pelvis, vertical)
    left = np.cross(vertical, forward)
    leftward_travel = _arrival(markers, impact) @ left
    towards = left * np.sign(leftward_travel)

    seen_hand = "right" if leftward_travel > 0 else "left"
    across_arms = centre(markers.on("left_upper_arm")) - centre(markers.on("right_upper_arm"))
    left_leads = bool(across_arms @ towards > 0)
    _check_handedness(handedness, seen_hand, left_leads)

    line, source = _target_line(target, towards, vertical)
    ground_height = (head - pelvis) @ vertical - _HEAD_MARKER_HEIGHT
    return Orientation(
        axes=np.array([forward, towards, vertical]),
        origin=pelvis + vertical * ground_height,
        up=up,
        handedness=handedness or seen_hand,
        left_leads=left_leads,
        target=line,
        target_source=source,
    )


def _vertical_axis(rise: Array, given: str | None) -> str:
    """Name the vertical axis. `rise` is the direction from the clubhead to the chest."""
    up = checked_axis(given, "up") if given else _nearest_axis(rise)
    if AXES[up] @ rise < _ROUGHLY_ALONG:
        raise AffineDriftError(
            f"the golfer does not stand along {up}: the chest is not above the clubhead. Give the "
            "vertical axis with --up."
        )
    return up


def _nearest_axis(direction: Array) -> str:
    return max(AXES, key=lambda name: AXES[name] @ direction)


def _level(vector: Array, vertical: Array) -> Array:
    """Return the direction of a vector's horizontal part."""
    return unit(vector - vertical * (vector @ vertical))


def _arrival(markers: Labelled, impact: int) -> Array:
    """Return the clubhead's movement (3,) over the last three frames in which it is seen."""
    path = markers.head_path()[: impact + 1]
    last_seen = path[~np.isnan(path[:, 0])][-3:]
    return np.asarray(last_seen[-1] - last_seen[0])


def _check_handedness(given: str | None, seen: str, left_leads: bool) -> None:
    """Warn if the hand that the swing shows disagrees with the user, or else with the labels."""
    if given is None:
        if left_leads != (seen == "right"):
            warn(
                "mirrored_labels",
                "The markers labelled left are on the golfer's right, so the labels or the axes "
                f"are mirrored. The swing is read as {seen}-handed.",
            )
    elif given not in ("right", "left"):
        raise unknown_name("handedness", given, ("right", "left"))
    elif given != seen:
        warn(
            "mirrored_axes",
            f"The markers show a {seen}-handed swing. For a {given}-hander, the capture's axes "
            "are taken to be mirrored.",
        )


def _target_line(given: str | None, square: Array, vertical: Array) -> tuple[Array, str]:
    """Return the target line, and how it was found. `square` is the line across the golfer."""
    if given:
        line = _level(_target_direction(given), vertical)
        if line @ square < _ROUGHLY_ALONG:
            raise AffineDriftError(
                f"the swing does not go towards the target {given}. Leave --target out, or "
                "correct it."
            )
        return line, "given"
    nearest = _nearest_axis(square)
    if AXES[nearest] @ square > np.cos(_SNAP):
        return AXES[nearest], f"the laboratory's {nearest} axis"
    return square, "square to the golfer at address"


def _target_direction(target: str) -> Array:
    """Parse an axis such as "+z", or three numbers separated by commas."""
    if "," not in target:
        return np.asarray(AXES[checked_axis(target, "target")])
    try:
        return np.array(target.split(","), dtype=float).reshape(3)
    except ValueError:
        raise AffineDriftError(
            f"the target '{target}' is neither an axis such as +z nor three numbers such as "
            "1,0,0.2."
        ) from None
