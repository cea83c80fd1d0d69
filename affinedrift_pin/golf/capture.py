"""From a golf capture to a calibrated golfer and its motion."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._arrays import Array, scalar
from .._errors import AffineDriftError, listed, located, warn
from ..affine.allocation import Allocation
from ..affine.decomposition import decompose_states
from ..counterfactual.motion import Motion
from ..counterfactual.recovery import with_recovered_inputs
from ..measurement.fitting import Filters, MarkerFit
from ..measurement.marker_files import read_markers
from ..measurement.smoothing import sample_rate, smoothed
from ..plant.bodies import mirrored
from ..plant.loading import load
from ..plant.plant import Plant
from ..plant.schema import parse
from .builder import COMPLIANT_GRIP, Build, is_left_handed, right_hander
from .club import checked_club
from .events import Events, centroid, detect_events
from .marker_sets import labelled, within
from .orientation import orient
from .subject import Session, calibrated_golfer, dressed, estimated_height, with_expected_bend

# Cut-off (Hz) and order of the smoother. A high order keeps the club's curvature up to the cut at impact.
_BODY_FILTER, _CLUB_FILTER = (15.0, 4), (30.0, 6)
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
    sex: Literal["male", "female"] = "male",
    club: str | Mapping[str, Any] = "driver",
    shaft: Literal["rigid", "flexible"] = "rigid",
    grip: Literal["weld", "compliant"] = "weld",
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

    What is left as None is found from the data; docs/captures.md explains each option. `calibration` is
    the plant of an earlier fit, which is then used as it is. `lowpass` (Hz) is the body markers' cut-off,
    and the club's is twice that.
    """
    markers = read_markers(Path(path), length_unit)
    if mass is None and calibration is None:
        warn("No body mass was given, so 80 kg is assumed. The body's torques scale with it: give --body-mass.")
    with located("golfer"):
        build = parse(
            Build,
            {
                "mass": 80.0 if mass is None else mass,
                "height": 1.8 if height is None else height,
                "sex": sex,
                "shaft": shaft,
                "grip": grip,
            },
        )
    welded, chosen_club = build.model_copy(update={"grip": "weld"}), checked_club(club)
    earlier = calibration if calibration is None or isinstance(calibration, Plant) else load(calibration)
    with located(markers.path):
        found = labelled(markers, marker_set and Path(marker_set), head_markers, shaft_markers, subject)  # type: ignore[arg-type]
        events = detect_events(
            markers.time,
            centroid(found.stacked(found.head)),
            {"address": address, "top": top, "impact": impact},
        )
        first = (
            0 if events.address is None else int(np.searchsorted(markers.time, markers.time[events.address] - _LEAD_IN))
        )
        kept = slice(first, events.impact + 1)
        found = within(found, kept)
        cut = Events(
            None if events.address is None else events.address - first,
            events.top - first,
            events.impact - first,
        )
        session = Session(markers.time[kept], found, cut, True)
        if events.address is None and earlier is None:
            warn(
                "The capture starts after address, so the golfer is calibrated at impact and the face angle is "
                "not known."
            )
        frame = orient(found, session.reference, cut.impact, up, target, handedness)
        tracks = {label: frame.to_model(track) for label, track in found.tracks.items()}
        session = replace(session, markers=replace(found, tracks=tracks), left_leads=frame.left_leads)
        filters = _filters(session, lowpass)
        if earlier is not None:
            plant, session = _reused(earlier, session)
            session = with_expected_bend(session, plant, filters)
        else:
            if height is None:
                welded = welded.model_copy(
                    update={"height": _plausible(estimated_height(session, welded, chosen_club))}
                )
            session = with_expected_bend(session, dressed(session, welded, chosen_club), filters)
            plant = calibrated_golfer(session, welded, chosen_club)
        fit = session.recording(plant).fit(filters, allocation)
    flip = np.array([1.0, -1.0 if frame.handedness == "left" else 1.0, 1.0])
    final = plant._changed(mirrored(plant._robot)) if frame.handedness == "left" else plant
    times = {name: None if index is None else float(markers.time[index]) for name, index in vars(events).items()}
    record = {
        "marker_set": found.name,
        "head_markers": list(found.head),
        "shaft_markers": list(found.shaft),
        "rate_hz": sample_rate(markers.time),
        "frames": vars(events),
        "events": times,
        "up": frame.up,
        "handedness": frame.handedness,
        "target": frame.target.tolist(),
        "target_source": frame.target_source,
        "model_axes": (flip[:, None] * frame.axes).tolist(),
        "model_origin": frame.origin.tolist(),
        "assumed": {"calibration": "reused"}
        if earlier
        else welded.model_dump(exclude={"handedness"})
        | {"grip": grip, "club": chosen_club.model_dump(exclude_none=True)},
    }
    compliant = grip == "compliant" or bool(earlier and earlier._spec.bushing)
    motion = _delivered(fit.motion, final, compliant, record)
    body, on_club = tuple(session.markers.body), (*session.markers.head, *session.markers.shaft)
    if fit.rms(*on_club) > 0.01:
        warn(
            f"POOR FIT: the club's markers miss the model by {1000 * fit.rms(*on_club):.0f} mm RMS. Check their "
            "labels, and that any calibration is this club's."
        )
    return SwingFit(
        motion._plant,
        motion,
        fit.markers,
        fit.measured * flip,
        fit.errors,
        times["address"],
        float(markers.time[events.top]),
        float(markers.time[events.impact]),
        fit.rms(*body),
        fit.rms(*on_club),
    )


def _filters(session: Session, lowpass: float | None) -> Filters:
    fastest = 0.4 * sample_rate(session.time)
    cutoff = _BODY_FILTER[0] if lowpass is None else scalar(lowpass, "lowpass")
    body = (min(cutoff, fastest) if lowpass is None else cutoff, _BODY_FILTER[1])
    club = (min(cutoff * _CLUB_FILTER[0] / _BODY_FILTER[0], fastest), _CLUB_FILTER[1])
    return {label: body if label in session.markers.body else club for label in session.labels}


def _plausible(height: float) -> float:
    if not 1.0 < height < 2.3:
        raise AffineDriftError(
            f"the markers would make the golfer {height:.2f} m tall. Check their labels and the length unit "
            "(--length-unit)."
        )
    return round(height, 3)


def _reused(earlier: Plant, session: Session) -> tuple[Plant, Session]:
    """An earlier fit's plant as a welded right-hander, and the session with only the markers that it wears."""
    markers = session.markers
    body = {label: marker for label, marker in markers.body.items() if label in earlier.frames}
    absent = [label for label in session.labels if label not in earlier.frames]
    if len(body) < len(markers.body) - 2 or set(absent) - set(markers.body):
        raise AffineDriftError(
            f"the calibration has no markers named {listed(absent)}. Use one fitted to this golfer, club and "
            "marker set."
        )
    robot = mirrored(earlier._robot) if is_left_handed(earlier) else earlier._robot
    weld = right_hander(Build(), checked_club("driver"))[1].loop
    return earlier._changed(robot, loop=weld, bushing=()), replace(session, markers=replace(markers, body=body))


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
