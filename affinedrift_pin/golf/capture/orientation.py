"""Which way is up, where the target lies and which hand leads, from the markers."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, unit
from ...core.errors import AffineDriftError, unknown_name
from ...core.notices import warn
from ...measurement.axes import AXES, checked_axis
from .events import centroid
from .labels import Labelled

_SNAP = np.radians(10)


@dataclass(frozen=True, eq=False)
class Orientation:
    """Maps the capture onto a right-hander who faces +x, with z up and the target towards +y.

    That frame is tied to the golfer, not to the laboratory, so turning the capture changes no
    result.
    """

    # (3, 3): the model's axes as rows, in the capture's; a reflection for a left-hander
    axes: Array
    origin: Array
    up: str
    handedness: str
    left_leads: bool  # whether the markers labelled left are on the lead side
    target: Array  # the target line, in the capture's axes
    target_source: str

    @property
    def flip(self) -> Array:
        """(3,): turns the right-hander's points into the golfer's own."""
        return np.array([1.0, -1.0 if self.handedness == "left" else 1.0, 1.0])

    def to_model(self, points: Array) -> Array:
        return np.asarray((points - self.origin) @ self.axes.T)


def orient(
    markers: Labelled,
    frame: int,
    impact: int,
    up: str | None,
    target: str | None,
    handedness: str | None,
) -> Orientation:
    """From the posture at `frame`, which is address or impact.

    The last three arguments override the data.
    """

    places = markers.at(frame)

    def centre(labels: list[str] | tuple[str, ...]) -> Array:
        return np.asarray(np.mean([places[label] for label in labels], axis=0))

    head = centre(markers.head)
    rise = unit(centre(markers.on("thorax")) - head)
    up = checked_axis(up, "up") if up else max(AXES, key=lambda key: AXES[key] @ rise)
    vertical = AXES[up]
    if vertical @ rise < 0.5:
        raise AffineDriftError(
            f"the golfer does not stand along {up}: the chest is not above the clubhead. Give the "
            "vertical axis with --up."
        )

    def level(vector: Array) -> Array:
        return unit(vector - vertical * (vector @ vertical))

    # Midway between the shaft's bearing and the hips' is the golfer's own idea of square.
    pelvis = centre(markers.on("pelvis"))
    forward = level(level(head - centre(markers.shaft)) + level(head - pelvis))
    left = np.cross(vertical, forward)
    arriving = centroid(markers.stacked(markers.head))[: impact + 1]
    arriving = arriving[~np.isnan(arriving[:, 0])]
    travel = arriving[-1] - arriving[max(0, len(arriving) - 3)]
    towards = left * np.sign(travel @ left)
    found = "right" if travel @ left > 0 else "left"
    if handedness not in (None, "right", "left"):
        raise unknown_name("handedness", handedness, ("right", "left"))
    if handedness not in (None, found):
        warn(
            "mirrored_axes",
            f"The markers show a {found}-handed swing. For a {handedness}-hander, the capture's "
            "axes are taken to be mirrored.",
        )
    left_leads = bool(
        (centre(markers.on("left_upper_arm")) - centre(markers.on("right_upper_arm"))) @ towards > 0
    )
    if left_leads != (found == "right") and handedness is None:
        warn(
            "mirrored_labels",
            "The markers labelled left are on the golfer's right, so the labels or the axes are "
            f"mirrored. The swing is read as {found}-handed.",
        )
    if target:
        line = level(_target_direction(target))
        source = "given"
        if line @ towards < 0.5:
            raise AffineDriftError(
                f"the swing does not go towards the target {target}. Leave --target out, or "
                "correct it."
            )
    else:
        nearest = max(AXES, key=lambda key: AXES[key] @ towards)
        snapped = AXES[nearest] @ towards > np.cos(_SNAP)
        line, source = (
            (AXES[nearest], f"the laboratory's {nearest} axis")
            if snapped
            else (towards, "square to the golfer at address")
        )
    ground = pelvis + vertical * ((head - pelvis) @ vertical - 0.05)
    return Orientation(
        np.array([forward, towards, vertical]),
        ground,
        up,
        handedness or found,
        left_leads,
        line,
        source,
    )


def _target_direction(target: str) -> Array:
    """An axis such as "+z", or three numbers separated by commas."""
    if "," not in target:
        return np.asarray(AXES[checked_axis(target, "target")])
    try:
        return np.array(target.split(","), dtype=float).reshape(3)
    except ValueError:
        raise AffineDriftError(
            f"the target '{target}' is neither an axis such as +z nor three numbers such as "
            "1,0,0.2."
        ) from None
