"""The options that golf adds to an analysis. `fit_swing` takes most of them too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..study.declaration import Column, option

_golf = partial(option, section="golf")
_EVENT = "seconds (default: from the data)"


@dataclass(frozen=True)
class GolfOptions:
    body_mass: float | None = _golf(
        None,
        "default: from the capture or its plates",
        "KG",
        column=Column(("mass", "weight", "body_weight"), "kg"),
    )
    height: float | None = _golf(
        None, "default: from the markers", "M", column=Column(("stature", "body_height"), "m")
    )
    sex: Literal["male", "female"] | None = _golf(
        None,
        "which of de Leva's tables to use (default: male)",
        column=Column(("gender",), spelt_out={"m": "male", "f": "female"}),
    )
    body: Literal["upper", "whole"] | None = _golf(
        None,
        "whole adds legs, a neck and the ground (default: upper)",
        column=Column(("body_model",), renamed=True),
    )
    club: str | Mapping[str, object] | None = _golf(
        None, "default: driver", "driver|7-iron|FILE", column=Column(("club_type",)), is_file=True
    )
    shaft: Literal["rigid", "flexible"] | None = _golf(None, "default: rigid", column=Column())
    grip: Literal["weld", "compliant"] | None = _golf(None, "default: weld", column=Column())
    #: A file, or a `Plant`.
    calibration: object = _golf(
        None,
        "fitted.toml from an earlier swing of the same golfer",
        "FILE",
        column=Column(),
        is_file=True,
    )
    calibrate_on: tuple[str, ...] = _golf(
        (),
        "captures to calibrate the body on: swings with any club, or a static trial at address",
        "FILE",
        in_one_flag=True,
    )
    marker_set: str | None = _golf(
        None, "default: from the labels", "gears|plug-in-gait|FILE", column=Column(), is_file=True
    )
    head_markers: tuple[str, ...] = _golf(
        (), "the markers on the clubhead", "LABEL", in_one_flag=True
    )
    shaft_markers: tuple[str, ...] = _golf(
        (), "the markers on the shaft", "LABEL", in_one_flag=True
    )
    target: str | None = _golf(None, "the direction of the target", "AXIS|X,Y,Z", column=Column())
    handedness: Literal["right", "left"] | None = _golf(
        None,
        "default: from the data",
        column=Column(("hand",), spelt_out={"r": "right", "l": "left"}),
    )
    swing: int | None = _golf(
        None,
        "which swing of several in the file, from 1 (default: the fastest)",
        "N",
        column=Column(("swing_in_file",), renamed=True),
    )
    address: float | None = _golf(None, _EVENT, "T", column=Column(unit="s"))
    top: float | None = _golf(None, _EVENT, "T", column=Column(unit="s"))
    impact: float | None = _golf(None, _EVENT, "T", column=Column(unit="s"))


OPTIONS = GolfOptions
