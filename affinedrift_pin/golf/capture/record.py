"""What a golf capture's record holds."""

from pydantic import JsonValue

from ...core.schema import Stored
from ...motion.motion import Motion


class Assumed(Stored):
    """The golfer and the club that a capture was fitted with."""

    height: float
    mass: float
    sex: str
    shaft: str
    grip: str
    body: str = "upper"
    #: The club's properties, or a few words where they are not known.
    club: dict[str, JsonValue] | str


class Capture(Stored):
    """All that was found in a capture, or assumed about it."""

    marker_set: str
    head_markers: list[str]
    shaft_markers: list[str]
    rate_hz: float
    #: Address, top and impact, as frame numbers and as times (s).
    frames: dict[str, int | None]
    events: dict[str, float | None]
    up: str
    handedness: str
    #: The target line in the capture's axes, and how it was found.
    target: list[float]
    target_source: str
    #: The model's axes as rows, and its origin, in the capture's.
    model_axes: list[list[float]]
    model_origin: list[float]
    assumed: Assumed
    #: Where the body's mass came from.
    mass_source: str = ""


def capture_of(motion: Motion) -> Capture | None:
    """Return the record of a fitted swing's capture, or None for any other motion."""
    stored = motion.provenance.capture
    return None if stored is None else Capture.model_validate(stored.stored())


def events_of(motion: Motion) -> dict[str, float]:
    """Return the times (s) of the events that a motion's record knows."""
    capture = capture_of(motion)
    known = capture.events if capture else motion.provenance.events
    return {name: time for name, time in known.items() if time is not None}
