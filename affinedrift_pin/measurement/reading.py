"""The choices that turn a measurement into a motion. This module is light, since the options name its types."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from .._errors import AffineDriftError, listed, unknown_name
from ..affine.choices import Allocation

AngleUnit = Literal["rad", "deg"]
TimeUnit = Literal["s", "ms", "us", "ns"]
BaseVelocity = Literal["local", "world", "mujoco"]
_CHOICES = {"angle_unit": AngleUnit, "time_unit": TimeUnit, "base_velocity": BaseVelocity}


@dataclass(frozen=True)
class Reading:
    """Each field is the keyword of `read_motion` or `fit_markers` that has its name."""

    lowpass: float | None = None
    allocation: Allocation | None = None
    angle_unit: AngleUnit | None = None
    time_unit: TimeUnit | None = None
    base_velocity: BaseVelocity | None = None
    length_unit: str | None = None
    subject: str | None = None
    up: str | None = None

    def __post_init__(self) -> None:
        for name, kind in _CHOICES.items():
            if getattr(self, name) not in (None, *get_args(kind)):
                raise unknown_name(name.replace("_", " "), getattr(self, name), get_args(kind))

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Refuse these choices, if they were made, because they would do nothing."""
        if flags := ["--" + name.replace("_", "-") for name in names if getattr(self, name) is not None]:
            raise AffineDriftError(f"{listed(flags)} would have no effect: {reason}. Leave it out.")
