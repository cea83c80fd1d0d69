"""Fit a golf capture: calibrate a golfer to it, and find the golfer's motion up to impact."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.arrays import scalar
from ...core.choices import Allocation, ContactModel, FitKind
from ...core.errors import AffineDriftError, located
from ...core.files import Location, user_path
from ...core.notices import collected_warnings, warn
from ...core.schema import parse
from ...measurement.ground.grounding import with_own_plates
from ...measurement.markers.fit import MarkerFit
from ...measurement.markers.fitting import refuse_table_choices
from ...measurement.markers.recording import Filters, marker_errors
from ...measurement.markers.tracks import read_markers
from ...plant.loading import load
from ...plant.plant import Plant, checked_plant
from ...recordings.limits import MARKER_SUFFIXES
from ...recordings.options import ReadOptions
from ..model.builder import is_golfer
from ..model.club import Club, checked_club
from ..model.recipe import Build, recipe_of
from ..options import GolfOptions
from .calibration import calibrated_body, calibrated_golfer, skeleton_of
from .checks import (
    check_the_club,
    refuse_a_hopeless_fit,
    warn_of_impossible_torques,
    warn_of_the_club,
)
from .delivery import Delivery, as_captured, capture_record
from .marker_frames import estimated_height, with_markers
from .mass import found_mass
from .orientation import Orientation
from .preparation import calibration_trial, swing_trial
from .record import events_of
from .reuse import has_this_club, reused_golfer, right_handed
from .trial import Swing, usable_cutoff, with_expected_bend

# The smoothers' default cut-offs (Hz) and their orders. A high order keeps the club's curvature up
# to the cut at impact.
_BODY_CUTOFF = 15.0
_BODY_ORDER = 4
CLUB_CUTOFF = 30.0
_CLUB_ORDER = 6
_FEWEST_CYCLES = 2.6  # of the body's cut-off in the downswing
# A share of the golfer's typical length, which makes about 60 mm: five times a good fit's miss.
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
    fit: FitKind | None = None,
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
    """Calibrate a golfer to a capture, and fit the swing up to impact.

    Each posture minimises Σ |frame(q) - marker|². What is left as None is found from the data, or
    comes from `calibration`. Failing both, the golfer is a man with a driver and a welded grip. The
    shaft is rigid, or flexible for the whole body. The mass is never assumed.
    docs/captures.md explains each step.

    Args:
        path: A C3D or TRC file.
        mass, height, sex, club, shaft, grip, body, handedness: As in `golfer`.
        loads, raw_loads, contact: For the whole body, as in `read_motion`, but in the capture's
            axes. By default the capture's own force plates are used if it has any, and "none"
            leaves those out.
        fit: For the whole body, as in `fit_markers`.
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
        lowpass=lowpass,
        allocation=allocation,
        length_unit=length_unit,
        subject=subject,
        up=up,
        loads=loads,
        raw_loads=raw_loads,
        contact=contact,
        fit=fit,
    )
    found = fitted_swing(user_path(path), options, reading, keys={})
    events = events_of(found.motion)
    return SwingFit(
        **vars(found),
        address=events.get("address"),
        top=events["top"],
        impact=events["impact"],
        body_rms=found.rms(*found.groups["body"]),
        club_rms=found.rms(*found.groups["club"]),
    )


def fitted_swing(
    path: Path, options: GolfOptions, reading: ReadOptions, keys: Mapping[str, object]
) -> MarkerFit:
    """Fit a swing as `fit_swing` does, from its options.

    `keys` are a user's own plant-file values, such as bounds, for the fitted golfer to keep.
    """
    refuse_table_choices(reading)
    reading.refuse(["start", "end"], "a swing runs from its address to its impact")
    with collected_warnings() as notices:
        markers = read_markers(path, reading.length_unit)
        captures = calibration_captures(options)
        earlier = None if captures else _earlier_golfer(options.calibration)
        build = asked_build(options, recipe_of(earlier).build if earlier else Build())
        if build.body == "whole" and options.shaft is None and not _is_whole(earlier):
            # A rigid club drags the hands out of place, and their false motion reaches the ground.
            build = build.model_copy(update={"shaft": "flexible"})
        club = None if options.club is None else checked_club(options.club)
        options = replace(options, body=build.body)
        with_loads = _with_its_loads(reading, path, build)

        with located(markers.path):
            trial, events, axes = swing_trial(markers, options, reading)
            if options.body_mass is not None:
                mass_source = "the user"
            elif earlier:
                mass_source = "the calibration"
            else:
                held = club or checked_club("driver")
                mass, mass_source = found_mass(path, reading, trial, axes, held)
                build = build.model_copy(update={"mass": mass})
            filters = _filters(trial, reading.lowpass)
            others = [_calibration_trial(capture, options, reading, axes) for capture in captures]
            plant, trial = _golfer_for(trial, build, club, filters, earlier, others, options.height)
            recording = replace(trial.recording(plant), hopeless=_HOPELESS)
            fit = recording.fit(filters, reading.allocation)
            refuse_a_hopeless_fit(fit, trial)
        warn_of_the_club(fit, trial)

        plant = as_captured(plant, axes, build.grip)
        capture = capture_record(markers.time, trial, events, axes, recipe_of(plant), mass_source)
        errors = marker_errors(fit, held=trial.markers.club)
        motion = Delivery(plant, capture, keys, with_loads, errors).of(fit.motion)
        warn_of_impossible_torques(motion)
    groups = {"body": tuple(trial.markers.body), "club": trial.markers.club}
    mirrored = replace(fit, measured=fit.measured * axes.flip, groups=groups)
    return mirrored.following(motion.warned(notices))


def _is_whole(golfer: Plant | None) -> bool:
    return golfer is not None and recipe_of(golfer).build.body == "whole"


def _golfer_for(
    trial: Swing,
    build: Build,
    club: Club | None,
    filters: Filters,
    earlier: Plant | None,
    others: list[Swing],
    height: float | None,
) -> tuple[Plant, Swing]:
    """Reuse or calibrate the welded right-hander that a trial is fitted with.

    The body is that of the `earlier` golfer, or else is calibrated on the `others`, or else on the
    trial itself. `club` and `height` are None unless the user gave them.

    Returns:
        That golfer, and the trial with the bend that its shaft is expected to have.
    """
    build = build.model_copy(update={"grip": "weld", "handedness": "right"})
    if earlier and has_this_club(earlier, trial, build, club):
        plant, trial = reused_golfer(earlier, trial, build, club)
        return plant, with_expected_bend(trial, plant, filters)

    is_assumed = club is None
    if earlier:
        club = club or recipe_of(earlier).club or checked_club("driver")
        bodies = [right_handed(earlier)]
    else:
        club = club or checked_club("driver")
        if height is None:
            heights = [estimated_height(other, build, club) for other in others or [trial]]
            build = build.model_copy(update={"height": round(float(np.mean(heights)), 3)})
        bodies = [calibrated_body(other, build) for other in others]
    trial = with_expected_bend(trial, with_markers(trial, build, club), filters)
    plant = calibrated_golfer(trial, build, club, skeleton_of(*bodies))
    check_the_club(plant, club, is_assumed)
    return plant, trial


def _with_its_loads(reading: ReadOptions, path: Path, build: Build) -> ReadOptions:
    """Settle where the ground's loads come from. By default it is the capture's own plates."""
    if build.body == "upper":
        reading.refuse(
            ["loads", "raw_loads", "contact", "plate", "fit"],
            "only --body whole has legs to carry ground loads",
        )
        return reading
    return with_own_plates(reading, path)


def calibration_captures(options: GolfOptions) -> list[Path]:
    """Return the captures to calibrate the body on, from `calibration` and `calibrate_on`."""
    others = [user_path(name) for name in options.calibrate_on]
    given = options.calibration
    if given is None:
        return others
    if not isinstance(given, list | tuple):
        given = [given]
    paths = [user_path(item) for item in given if isinstance(item, str | os.PathLike)]
    captures = [path for path in paths if path.suffix.lower() in MARKER_SUFFIXES]
    if (captures or others) and len(captures) < len(given):
        raise AffineDriftError("Calibrate on captures or on one fitted golfer, but not on both.")
    return captures + others


def _calibration_trial(
    path: Path, options: GolfOptions, reading: ReadOptions, axes: Orientation
) -> Swing:
    """Read a capture to calibrate on. Its warnings are dropped, since it is not the one fitted."""
    markers = read_markers(path, reading.length_unit)
    with collected_warnings(), located(f"the calibration capture {path}"):
        return calibration_trial(markers, options, reading, axes)


def _earlier_golfer(given: object) -> Plant | None:
    """Return the golfer that was given as a calibration, as a plant or as its file."""
    if given is None:
        return None
    earlier = load(given) if isinstance(given, str | os.PathLike) else checked_plant(given)
    if not is_golfer(earlier):
        raise AffineDriftError(
            "The calibration is not a golfer. Give the fitted.toml of an earlier swing."
        )
    return earlier


def asked_build(options: GolfOptions, usual: Build) -> Build:
    """Return the usual build, with what the options change."""
    values = usual.model_dump()
    for key in values:
        asked = getattr(options, "body_mass" if key == "mass" else key)
        if asked is not None:
            values[key] = asked
    with located("golfer"):
        return parse(Build, values)


def _filters(trial: Swing, lowpass: float | None) -> Filters:
    """Choose each marker's smoother, and warn of a user's cut-off that is too low for a swing."""
    if lowpass is None:
        on_body = usable_cutoff(_BODY_CUTOFF, trial.time)
        on_club = CLUB_CUTOFF
    else:
        on_body = scalar(lowpass, "lowpass")
        on_club = on_body * CLUB_CUTOFF / _BODY_CUTOFF
        downswing = trial.time[-1] - trial.time[trial.events.top]
        if on_body * downswing < _FEWEST_CYCLES:
            message = (
                f"A cut-off of {on_body:g} Hz suits gait, but distorts a downswing. The default is "
                "15 Hz."
            )
            warn("low_cutoff", message, severe=True, cutoff=on_body)
    body = (on_body, _BODY_ORDER)
    club = (usable_cutoff(on_club, trial.time), _CLUB_ORDER)
    return {label: body if label in trial.markers.body else club for label in trial.labels}
