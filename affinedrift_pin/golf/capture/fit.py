"""From a golf capture to a calibrated golfer and its motion."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.arrays import scalar
from ...core.choices import Allocation, ContactModel
from ...core.errors import AffineDriftError, located
from ...core.files import Location, user_path
from ...core.notices import collected_warnings, warn
from ...core.schema import parse
from ...description.robot import Robot
from ...measurement.ground.plates import has_loaded_plates
from ...measurement.markers.fit import MarkerFit
from ...measurement.markers.fitting import refuse_table_choices
from ...measurement.markers.recording import Filters
from ...measurement.markers.tracks import read_markers
from ...measurement.smoothing import sample_rate
from ...plant.loading import load
from ...plant.plant import Plant, checked_plant
from ...recordings.limits import MARKER_SUFFIXES
from ...recordings.options import ReadOptions
from ..model.builder import is_golfer
from ..model.club import NOMINAL_CLUBS, checked_club
from ..model.recipe import Build, recipe_of
from ..options import GolfOptions
from .calibration import (
    calibrated_golfer,
    estimated_height,
    has_this_club,
    reused_golfer,
    right_handed,
    skeleton_of,
    with_markers,
)
from .checks import (
    check_the_club,
    refuse_a_hopeless_fit,
    warn_of_impossible_torques,
    warn_of_the_club,
)
from .delivery import Delivery, as_captured, capture_record
from .mass import found_mass
from .orientation import Orientation
from .preparation import calibration_trial, swing_trial
from .record import events_of
from .trial import Swing, with_expected_bend

# Cut-off (Hz) and order of the smoother. A high order keeps the club's curvature up to the cut at
# impact.
_BODY_FILTER = (15.0, 4)
CLUB_FILTER = (30.0, 6)
_FEWEST_CYCLES = 2.6  # of the body's cut-off in the downswing
# of the golfer's typical length, which makes about 60 mm: five times a good fit's miss
_HOPELESS = 0.08


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SwingFit(MarkerFit):
    """A fit that ends at impact.

    `motion.record["capture"]` says what was found and what was assumed.
    """

    #: Times (s). `impact` is the last frame before contact. `address` is None if the capture starts
    #: later.
    address: float | None
    top: float
    impact: float
    #: m, over the body's markers and over the club's.
    body_rms: float
    club_rms: float


def fit_swing(
    path: str | os.PathLike[str],
    *,
    mass: float | None = None,
    height: float | None = None,
    sex: Literal["male", "female"] | None = None,
    club: str | Mapping[str, Any] | None = None,
    shaft: Literal["rigid", "flexible"] | None = None,
    grip: Literal["weld", "compliant"] | None = None,
    body: Literal["upper", "whole"] | None = None,
    loads: Location | None = None,
    raw_loads: bool = False,
    contact: ContactModel | None = None,
    calibration: Plant | Location | Sequence[Location] | None = None,
    marker_set: str | os.PathLike[str] | None = None,
    head_markers: Sequence[str] = (),
    shaft_markers: Sequence[str] = (),
    subject: str | None = None,
    length_unit: str | None = None,
    up: str | None = None,
    target: str | None = None,
    handedness: Literal["right", "left"] | None = None,
    swing: int | None = None,
    address: float | None = None,
    top: float | None = None,
    impact: float | None = None,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
) -> SwingFit:
    """Calibrate a golfer to a capture, and fit the swing up to impact by minimising Σ |frame(q) -
    marker|².

    What is left as None is found from the data, or comes from `calibration`. Failing both, the
    golfer is a man with a rigid driver and a welded grip. The mass is never assumed.
    docs/captures.md explains each step.

    Args:
        path: A C3D or TRC file.
        mass, height, sex, club, shaft, grip, body, handedness: As in `golfer`.
        loads, raw_loads, contact: For the whole body, as in `read_motion`, but in the capture's
            axes. By default the capture's own force plates are used if it has any, and "none"
            leaves those out.
        calibration: The plant of an earlier fit of this golfer, or its file; or captures to
            calibrate the body on. With another club the body is kept, and only the club and the
            grips are calibrated.
        marker_set: "gears", "plug-in-gait" or a file.
        head_markers, shaft_markers: The labels on the club, where the set does not name them.
        subject, length_unit, up, allocation: As in `fit_markers`.
        target: The direction of the target in the capture: an axis such as "+z", or "X,Y,Z".
        swing: Which of several swings in the file, from 1. By default it is the fastest.
        address, top, impact: Times (s) in the capture.
        lowpass: The cut-off (Hz) of the body's markers. The club's is twice that.

    Returns:
        The calibrated golfer and its motion, in the golfer's own axes, with the events and the
        markers' errors.
    """
    options = GolfOptions(
        body_mass=mass,
        height=height,
        sex=sex,
        club=club,
        shaft=shaft,
        grip=grip,
        body=body,
        calibration=calibration,
        marker_set=None if marker_set is None else str(marker_set),
        head_markers=tuple(head_markers),
        shaft_markers=tuple(shaft_markers),
        target=target,
        handedness=handedness,
        swing=swing,
        address=address,
        top=top,
        impact=impact,
    )
    reading = ReadOptions(
        lowpass=lowpass, allocation=allocation, length_unit=length_unit, subject=subject, up=up
    )
    fit = fitted_swing(
        user_path(path),
        options,
        replace(reading, loads=loads, raw_loads=raw_loads, contact=contact),
    )
    events = events_of(fit.motion)
    on_body, on_club = (fit.rms(*markers) for markers in fit.groups.values())
    return SwingFit(
        **vars(fit),
        address=events.get("address"),
        top=events["top"],
        impact=events["impact"],
        body_rms=on_body,
        club_rms=on_club,
    )


def fitted_swing(
    path: Path, options: GolfOptions, reading: ReadOptions, keys: Mapping[str, object] | None = None
) -> MarkerFit:
    """`keys` are a user's own plant-file values, such as bounds, for the fitted golfer to keep."""
    refuse_table_choices(reading)

    with collected_warnings() as notices:
        fit = _fit(path, options, reading, keys or {})
    return replace(fit, motion=fit.motion.warned(notices))


def _fit(
    path: Path, options: GolfOptions, reading: ReadOptions, keys: Mapping[str, object]
) -> MarkerFit:
    markers = read_markers(path, reading.length_unit)
    captures = calibration_captures(options)
    earlier = None if captures else _calibration(options.calibration)
    build = asked_build(options, recipe_of(earlier).build if earlier else Build())
    club = None if options.club is None else checked_club(options.club)
    options = replace(options, body=build.body)
    asked = reading
    reading = _with_its_loads(reading, path, build)
    with located(markers.path):
        trial, events, axes = swing_trial(markers, options, reading)
        mass_source = "the calibration" if options.body_mass is None else "the user"
        if options.body_mass is None and earlier is None:
            mass, mass_source = found_mass(path, asked, trial, axes, club or checked_club("driver"))
            build = build.model_copy(update={"mass": mass})
        filters = _filters(trial, reading.lowpass)
        welded = build.model_copy(update={"grip": "weld", "handedness": "right"})
        if earlier and has_this_club(earlier, trial, welded, club):
            plant, trial = reused_golfer(earlier, trial, welded, club)
            trial = with_expected_bend(trial, plant, filters)
        else:
            club = club or (earlier and recipe_of(earlier).club) or checked_club("driver")
            others = [_calibration_trial(path, options, reading, axes) for path in captures]
            if options.height is None and not earlier:
                heights = [estimated_height(other, welded, club) for other in others or [trial]]
                welded = welded.model_copy(update={"height": round(float(np.mean(heights)), 3)})
            bodies = (
                [right_handed(earlier)]
                if earlier
                else [_calibrated_body(other, welded) for other in others]
            )
            trial = with_expected_bend(trial, with_markers(trial, welded, club), filters)
            plant = calibrated_golfer(trial, welded, club, skeleton_of(*bodies))
            check_the_club(plant, club, is_assumed=options.club is None)
        fit = replace(trial.recording(plant), hopeless=_HOPELESS).fit(filters, reading.allocation)
        refuse_a_hopeless_fit(fit, trial)
    warn_of_the_club(fit, trial)

    final = as_captured(plant, axes, build.grip)
    capture = capture_record(markers.time, trial, events, axes, recipe_of(final)).updated(
        mass_source=mass_source
    )
    groups = {
        "body": tuple(trial.markers.body),
        "club": (*trial.markers.head, *trial.markers.shaft),
    }
    motion = Delivery(final, capture, keys, reading).of(fit.motion)
    warn_of_impossible_torques(motion)
    return replace(fit, motion=motion, measured=fit.measured * axes.flip, groups=groups)


def _with_its_loads(reading: ReadOptions, path: Path, build: Build) -> ReadOptions:
    if build.body == "upper":
        reading.refuse(
            ["loads", "raw_loads", "contact", "plate"],
            "only --body whole has legs to carry ground loads",
        )
    elif reading.loads is None and has_loaded_plates(path):
        return replace(reading, loads=path)
    return replace(reading, loads=None) if reading.loads == "none" else reading


def calibration_captures(options: GolfOptions) -> list[Path]:
    """The captures to calibrate the body on. `calibration` may name them too."""
    given = (
        options.calibration
        if isinstance(options.calibration, list | tuple)
        else [options.calibration]
    )
    named = [user_path(item) for item in given if isinstance(item, str | os.PathLike)]
    captures = [path for path in named if path.suffix.lower() in MARKER_SUFFIXES]
    if (
        (captures or options.calibrate_on)
        and options.calibration is not None
        and len(captures) < len(given)
    ):
        raise AffineDriftError("Calibrate on captures or on one fitted golfer, but not on both.")
    return [*captures, *map(user_path, options.calibrate_on)]


def _calibration_trial(
    path: Path, options: GolfOptions, reading: ReadOptions, axes: Orientation
) -> Swing:
    markers = read_markers(path, reading.length_unit)
    with collected_warnings(), located(f"the calibration capture {path}"):
        return calibration_trial(markers, options, reading, axes)


def _calibrated_body(trial: Swing, build: Build) -> Robot:
    """The trial's own club is not known.

    The nominal one whose length suits its markers stands in for it.
    """
    rigid = build.model_copy(update={"shaft": "rigid"})
    with collected_warnings():
        fits = (calibrated_golfer(trial, rigid, checked_club(name)).robot for name in NOMINAL_CLUBS)
        return min(fits, key=lambda robot: abs(robot.joints["lead_grip"].origin[2, 3]))


def _calibration(given: object) -> Plant | None:
    if given is None:
        return None
    earlier = load(given) if isinstance(given, str | os.PathLike) else checked_plant(given)
    if not is_golfer(earlier):
        raise AffineDriftError(
            "The calibration is not a golfer. Give the fitted.toml of an earlier swing."
        )
    return earlier


def asked_build(options: GolfOptions, usual: Build) -> Build:
    """The usual build, with what the options change."""
    asked = {"mass": options.body_mass} | {
        key: getattr(options, key) for key in Build.model_fields if key != "mass"
    }
    with located("golfer"):
        return parse(
            Build,
            usual.model_dump() | {key: value for key, value in asked.items() if value is not None},
        )


def _filters(trial: Swing, lowpass: float | None) -> Filters:
    fastest = 0.4 * sample_rate(trial.time)
    cutoff = _BODY_FILTER[0] if lowpass is None else scalar(lowpass, "lowpass")
    if (
        cutoff * (trial.time[-1] - trial.time[trial.events.top]) < _FEWEST_CYCLES
        and lowpass is not None
    ):
        message = (
            f"A cut-off of {cutoff:g} Hz suits gait, but distorts a downswing. The "
            "default is 15 Hz."
        )
        warn("low_cutoff", message, severe=True, cutoff=cutoff)
    body = (min(cutoff, fastest) if lowpass is None else cutoff, _BODY_FILTER[1])
    club = (min(cutoff * CLUB_FILTER[0] / _BODY_FILTER[0], fastest), CLUB_FILTER[1])
    return {label: body if label in trial.markers.body else club for label in trial.labels}
