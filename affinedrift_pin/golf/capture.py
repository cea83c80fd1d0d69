"""From a golf capture to a calibrated golfer and its motion."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._arrays import Array, scalar
from .._errors import AffineDriftError, located, warn
from ..affine.allocation import Allocation
from ..affine.decomposition import decompose_states
from ..counterfactual.motion import Motion
from ..counterfactual.recovery import with_recovered_inputs
from ..measurement.cleaning import without_ragged_ends
from ..measurement.marker_files import read_markers
from ..measurement.recording import Filters, MarkerFit
from ..measurement.smoothing import gaps, sample_rate, smoothed
from ..plant.bodies import mirrored
from ..plant.description import pose
from ..plant.loading import load
from ..plant.plant import Plant
from ..plant.schema import parse
from .builder import COMPLIANT_GRIP, TARGET_LINE, Build, build_of, is_golfer
from .club import checked_club
from .events import Events, centroid, detect_events
from .marker_sets import Labelled, labelled, within
from .orientation import orient
from .subject import Trial, calibrated_golfer, dressed, estimated_height, reused_golfer, with_expected_bend

# Cut-off (Hz) and order of the smoother. A high order keeps the club's curvature up to the cut at impact.
_BODY_FILTER, CLUB_FILTER = (15.0, 4), (30.0, 6)
_IMPOSSIBLE_EFFORT = 2.5  # times the bound
_FEWEST_CYCLES = 2.6  # of the body's cut-off in the downswing
_HARMLESS_GAP = 0.015  # s
_LEAD_IN = 0.1  # s kept before address


@dataclass(frozen=True, eq=False, repr=False)
class SwingFit(MarkerFit):
    """A fit that ends at impact. `motion.record["capture"]` says what was found and what was assumed."""

    #: Times (s). `impact` is the last frame before contact. `address` is None if the capture starts later.
    address: float | None
    top: float
    impact: float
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
    calibration: Plant | str | os.PathLike[str] | None = None,
    marker_set: str | os.PathLike[str] | None = None,
    head_markers: Sequence[str] = (),
    shaft_markers: Sequence[str] = (),
    subject: str | None = None,
    length_unit: str | None = None,
    up: str | None = None,
    target: str | None = None,
    handedness: Literal["right", "left"] | None = None,
    address: float | None = None,
    top: float | None = None,
    impact: float | None = None,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
) -> SwingFit:
    """Calibrate a golfer of this `mass` (kg) to a C3D or TRC capture, and fit the swing up to impact.

    docs/captures.md explains each option. What is left as None is found from the data, or comes from
    `calibration`, the plant of an earlier fit; failing both, it is a man with a rigid driver and a welded grip.
    `lowpass` (Hz) is the body markers' cut-off, and the club's is twice that.
    """
    markers = read_markers(Path(path), length_unit)
    earlier = calibration if calibration is None or isinstance(calibration, Plant) else load(calibration)
    if earlier is not None and not is_golfer(earlier):
        raise AffineDriftError("The calibration is not a golfer. Give the fitted.toml of an earlier swing.")
    if mass is None and earlier is None:
        warn("No body mass was given, so 80 kg is assumed. The body's torques scale with it: give --body-mass.")
    asked = {"mass": mass, "height": height, "sex": sex, "shaft": shaft, "grip": grip}
    with located("golfer"):
        usual = build_of(earlier).model_dump() if earlier else {}
        build = parse(Build, usual | {key: value for key, value in asked.items() if value is not None})
    welded, chosen_club = build.model_copy(update={"grip": "weld"}), checked_club(club or "driver")
    with located(markers.path):
        found = labelled(markers, Path(marker_set) if marker_set else None, head_markers, shaft_markers, subject)
        overrides = {"address": address, "top": top, "impact": impact}
        events = detect_events(markers.time, centroid(found.stacked(found.head)), overrides)
        trial = _cut_at_impact(markers.time, found, events)
        frame = orient(trial.markers, trial.reference, trial.events.impact, up, target, handedness)
        tracks = {label: frame.to_model(track) for label, track in trial.markers.tracks.items()}
        trial = replace(trial, markers=replace(trial.markers, tracks=tracks), left_leads=frame.left_leads)
        filters = _filters(trial, lowpass)
        if earlier is not None:
            plant, trial = reused_golfer(earlier, trial, welded, None if club is None else chosen_club)
            trial = with_expected_bend(trial, plant, filters)
        else:
            if height is None:
                welded = welded.model_copy(update={"height": estimated_height(trial, welded, chosen_club)})
            trial = with_expected_bend(trial, dressed(trial, welded, chosen_club), filters)
            plant = calibrated_golfer(trial, welded, chosen_club)
        fit = trial.recording(plant).fit(filters, allocation)
    _warn_of_the_club(fit, trial)
    _warn_of_impossible_torques(fit.motion)
    flip = np.array([1.0, -1.0 if frame.handedness == "left" else 1.0, 1.0])
    aim = frame.axes @ frame.target
    robot = plant._robot.with_frame(TARGET_LINE, "ground", pose(rpy=(0, 0, np.arctan2(aim[1], aim[0]))))
    final = plant._changed(mirrored(robot) if frame.handedness == "left" else robot)
    times = {name: None if index is None else float(markers.time[index]) for name, index in vars(events).items()}
    club_record = "the calibration's" if earlier else chosen_club.model_dump(exclude_none=True)
    record = {
        "marker_set": found.name,
        "head_markers": list(trial.markers.head),
        "shaft_markers": list(trial.markers.shaft),
        "rate_hz": sample_rate(markers.time),
        "frames": vars(events),
        "events": times,
        "up": frame.up,
        "handedness": frame.handedness,
        "target": frame.target.tolist(),
        "target_source": frame.target_source,
        "model_axes": (flip[:, None] * frame.axes).tolist(),
        "model_origin": frame.origin.tolist(),
        "assumed": welded.model_dump(exclude={"handedness"}) | {"grip": build.grip, "club": club_record},
    }
    motion = _delivered(fit.motion, final, build.grip == "compliant", record)
    return SwingFit(
        motion._plant,
        motion,
        fit.markers,
        fit.measured * flip,
        fit.errors,
        times["address"],
        float(markers.time[events.top]),
        float(markers.time[events.impact]),
        fit.rms(*trial.markers.body),
        fit.rms(*trial.markers.head, *trial.markers.shaft),
    )


def _cut_at_impact(time: Array, markers: Labelled, events: Events) -> Trial:
    if events.address is None:
        warn("The capture starts after address, so the face angle is not known and any calibration is made at impact.")
    first = 0 if events.address is None else int(np.searchsorted(time, time[events.address] - _LEAD_IN))
    swing = slice(first, events.impact + 1)
    markers = within(markers, swing)
    late = without_ragged_ends(time[swing], markers.stacked(list(markers.tracks))).start
    first, markers = first + late, replace(markers, tracks={name: x[late:] for name, x in markers.tracks.items()})
    address = None if events.address is None else max(0, events.address - first)
    cut = Events(address, max(0, events.top - first), events.impact - first)
    return Trial(time[first : events.impact + 1], markers, cut, True)


def _warn_of_the_club(fit: MarkerFit, trial: Trial) -> None:
    parts = (trial.markers.head, trial.markers.shaft)
    if (miss := fit.rms(*parts[0], *parts[1])) > 0.01:
        warn(
            f"POOR FIT: the club's markers miss the model by {1000 * miss:.0f} mm RMS. Check their labels, and that "
            "any calibration is this club's."
        )
    downswing = fit.errors[trial.events.top :]
    hidden = [np.isnan(downswing[:, [fit.markers.index(name) for name in part]]).all(axis=1) for part in parts]
    longest = max((stop - first for first, stop in gaps(np.any(hidden, axis=0))), default=0) / sample_rate(trial.time)
    if longest > _HARMLESS_GAP:
        warn(
            f"UNRELIABLE: part of the club is unseen for {1000 * longest:.0f} ms of the downswing. Distrust the "
            "torques there."
        )


def _warn_of_impossible_torques(motion: Motion) -> None:
    """A jump in the markers hardly moves their RMS, but no golfer is several times stronger than the bounds."""
    effort = np.abs(motion.u) / motion._plant.bounds[:, 1]
    sample, channel = np.unravel_index(np.argmax(effort), effort.shape)
    if effort.max() > _IMPOSSIBLE_EFFORT:
        warn(
            f"POOR FIT: {motion._plant.inputs[channel]} needs {motion.u[sample, channel]:.0f} N·m at "
            f"{motion.time[sample]:.3f} s, which no golfer has. Do not rely on the torques. Look there for a gap, a "
            "swapped label or a late impact."
        )


def _filters(trial: Trial, lowpass: float | None) -> Filters:
    fastest = 0.4 * sample_rate(trial.time)
    cutoff = _BODY_FILTER[0] if lowpass is None else scalar(lowpass, "lowpass")
    if cutoff * (trial.time[-1] - trial.time[trial.events.top]) < _FEWEST_CYCLES and lowpass is not None:
        warn(f"UNRELIABLE: a cut-off of {cutoff:g} Hz suits gait, but distorts a downswing. The default is 15 Hz.")
    body = (min(cutoff, fastest) if lowpass is None else cutoff, _BODY_FILTER[1])
    club = (min(cutoff * CLUB_FILTER[0] / _BODY_FILTER[0], fastest), CLUB_FILTER[1])
    return {label: body if label in trial.markers.body else club for label in trial.labels}


def _delivered(motion: Motion, plant: Plant, compliant: bool, record: dict[str, Any]) -> Motion:
    """The fitted motion as one of the final plant's, and likewise each of its refiltered versions."""
    again = motion._refiltered and partial(_refiltered, motion._refiltered, plant, compliant, record)
    motion = replace(motion, _plant=plant, _record=motion._record | {"capture": record}, _refiltered=again)
    return with_compliant_grip(motion) if compliant else motion


def _refiltered(refilter: Any, plant: Plant, compliant: bool, record: dict[str, Any], factor: float) -> Motion:
    return _delivered(refilter(factor), plant, compliant, record)


def with_compliant_grip(motion: Motion) -> Motion:
    """Put a bushing in place of the weld, and let the trail hand give way until it carries the same wrench.

    Markers cannot see so small a deflection, so it is taken from the welded model's reaction.
    """
    welded, time = motion._plant, motion.time
    loop = welded._spec.loop[0]
    bushing = parse(
        type(welded._spec), {"bushing": [{"name": loop.name, "frames": loop.frames} | COMPLIANT_GRIP]}
    ).bushing
    constraints = welded._constraints
    reaction = decompose_states(welded, motion._states())._multipliers.sum(axis=1) * constraints.scale
    stiffness, damping = (np.repeat(COMPLIANT_GRIP[key], 3) for key in ("stiffness", "damping"))
    at_rest = smoothed(time, -reaction / stiffness, min(_BODY_FILTER[0], 0.4 * sample_rate(time)))
    deflection: Array = at_rest(time) - damping / stiffness * at_rest(time, 1)
    trail_arm = np.char.startswith(welded.coordinates, "trail_")
    q = motion.q
    for _ in range(6):
        rows = constraints.rows_at(q)
        q = q + constraints.correction(rows.jacobian * trail_arm, rows.residual - deflection * constraints.scale)
    spline = smoothed(time, q - motion.q, None)
    opened = replace(
        motion,
        q=q,
        v=motion.v + spline(time, 1),
        a=motion.a + spline(time, 2),
        _plant=welded._changed(loop=(), bushing=bushing),
    )
    return with_recovered_inputs(
        opened, opened._plant._is_control, motion._record.get("inverse_dynamics", {}).get("allocation")
    )
