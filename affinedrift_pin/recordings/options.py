"""The choices that turn a measurement into a motion.

This module is light, since the options name its types.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from ..core.choices import Allocation, ContactModel, FitKind
from ..core.errors import no_effect, unknown_name
from ..core.files import Location

AngleUnit = Literal["rad", "deg"]
TimeUnit = Literal["s", "ms", "us", "ns"]
BaseVelocity = Literal["local", "world", "mujoco"]
#: The choices that apply to a table of joint positions alone.
TABLE_CHOICES = (
    "angle_unit",
    "time_unit",
    "base_velocity",
    "columns",
    "rate",
    "topic",
    "episode",
    "lock_unlogged",
    "merge",
)
_CHOICES = {
    "angle_unit": AngleUnit,
    "time_unit": TimeUnit,
    "base_velocity": BaseVelocity,
    "contact": ContactModel,
    "fit": FitKind,
}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a measurement. Each field is the option of `analyze` that has its name."""

    lowpass: float | None = None
    allocation: Allocation | None = None
    angle_unit: AngleUnit | None = None
    time_unit: TimeUnit | None = None
    base_velocity: BaseVelocity | None = None
    length_unit: str | None = None
    subject: str | None = None
    up: str | None = None
    columns: Location | Mapping[str, object] | None = None
    rate: float | None = None
    start: float | None = None
    end: float | None = None
    topic: str | None = None
    episode: int | None = None
    lock_unlogged: bool = False
    loads: Location | None = None
    raw_loads: bool = False
    contact: ContactModel | None = None
    #: By a force plate's number, the body that stands on it.
    plate: Mapping[str, str] | None = None
    #: Further files of the same log.
    merge: tuple[str, ...] = ()
    fit: FitKind | None = None

    def __post_init__(self) -> None:
        for name, kind in _CHOICES.items():
            value = getattr(self, name)
            allowed = get_args(kind)
            if value is not None and value not in allowed:
                raise unknown_name(name.replace("_", " "), value, allowed)

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Refuse any of these choices that was made, since for this reason it would do nothing."""
        made = [name for name in names if getattr(self, name) != getattr(ReadOptions, name)]
        if made:
            raise no_effect(made, reason)
