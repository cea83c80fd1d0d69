"""The options that golf adds to an analysis. `fit_swing` takes most of them too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..human_body.options import PersonOptions
from ..study.declaration import option

_golf = partial(option, section="golf")
_EVENT_HELP = "seconds (default: from the data)"


@dataclass(frozen=True)
class GolfOptions(PersonOptions):
    """The golfer, the club, the markers and the swing's events. None leaves a choice open."""

    body: Literal["upper", "whole"] | None = _golf(
        None, "whole adds legs, a neck and the ground (default: upper)", is_common=True
    )
    club: str | Mapping[str, object] | None = _golf(
        None,
        "default: driver",
        "driver|7-iron|FILE",
        is_file=True,
        ignores_case=True,
        is_common=True,
    )
    shaft: Literal["rigid", "flexible"] | None = _golf(
        None, "default: rigid, or flexible for the whole body"
    )
    grip: Literal["weld", "compliant"] | None = _golf(None, "default: weld")
    #: A file, or a `Plant`.
    calibration: object = _golf(
        None, "fitted.toml from an earlier swing of the same golfer", "FILE", is_file=True
    )
    head_markers: tuple[str, ...] = _golf(
        (), "the markers on the clubhead", "LABEL", in_one_flag=True
    )
    shaft_markers: tuple[str, ...] = _golf(
        (), "the markers on the shaft", "LABEL", in_one_flag=True
    )
    target: str | None = _golf(None, "the direction of the target", "AXIS|X,Y,Z", ignores_case=True)
    handedness: Literal["right", "left"] | None = _golf(
        None, "default: from the data", spelt_out={"r": "right", "l": "left"}
    )
    swing: int | None = _golf(
        None, "which swing of several in the file, from 1 (default: the fastest)", "N"
    )
    address: float | None = _golf(None, _EVENT_HELP, "T", unit="s")
    top: float | None = _golf(None, _EVENT_HELP, "T", unit="s")
    impact: float | None = _golf(None, _EVENT_HELP, "T", unit="s")


#: The name under which an analysis looks for a domain's options.
OPTIONS = GolfOptions
