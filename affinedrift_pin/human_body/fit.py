"""Fit any person's capture: calibrate the human to it, weigh it, and find its motion."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ..analysis.what_if.outcomes import frame_speed
from ..core.arrays import Array, norm, scalar
from ..core.choices import Allocation, ContactModel, FitKind
from ..core.errors import AffineDriftError, located
from ..core.files import Location, user_path
from ..core.notices import collected_warnings
from ..core.schema import Stored
from ..measurement.axes import turn_upright
from ..measurement.cutoff import AUTOMATIC_ORDER
from ..measurement.ground.grounding import has_plates, with_named_loads, with_own_plates
from ..measurement.ground.loads import weighed_mass
from ..measurement.ground.plates import LoadAxes
from ..measurement.markers.cleaning import interpolated, without_leaps
from ..measurement.markers.fit import MarkerFit
from ..measurement.markers.fitting import on_its_ground, refuse_table_choices
from ..measurement.markers.recording import Filters, Recording
from ..measurement.markers.tracks import read_markers
from ..measurement.smoothing import sample_rate, smoothed
from ..plant.plant import Plant
from ..recordings.options import ReadOptions
from .builder import BALL, Person, checked_person, described_human
from .calibration import calibrated_human, first_posture, rebuilt, targets_of
from .chains import SIDES
from .mass import HEAVIEST, LIGHTEST, loads_to_weigh_on, stated_mass, warn_of_another_mass
from .options import HumanOptions
from .trial import Trial, estimated_height, labelled_trial, upright, vertical_of

# The cut-off (Hz) for the fastest marker's speed (m/s) about the pelvis: of a walk, a run and a
# throw. These are the cut-offs that each field uses.
_SPEEDS = (4.0, 8.0, 16.0)
_CUTOFFS = (6.0, 12.0, 20.0)
# A landing is brief although nothing moves fast, so the cut-off is raised if the pelvis falls.
_FALLING = 1.2  # m/s, the landing speed from a height of 7 cm
_LANDING_CUTOFF = 12.0
_SPEED_CUTOFF = 20.0  # Hz, at which the speeds are judged
_SLOWEST_THROW = 3.0  # m/s of the hand about the pelvis; a walker's reaches half of it
_HOPELESS = 0.08  # of the typical length, which makes about 60 mm
_PLATES = "the force plates"


class Capture(Stored):
    """What was found in a person's capture."""

    marker_set: str
    rate_hz: float
    up: str
    #: m and kg, and where the mass came from.
    height: float
    mass: float
    mass_source: str
    #: The side that throws, if any does.
    hand: str | None = None


def fit_human(
    path: Location,
    *,
    mass: float | None = None,
    height: float | None = None,
    sex: Literal["male", "female"] | None = None,
    ball: float | None = None,
    calibrate_on: Location | Sequence[Location] = (),
    marker_set: Location | None = None,
    loads: Location | None = None,
    raw_loads: bool = False,
    contact: ContactModel | None = None,
    fit: FitKind | None = None,
    start: float | None = None,
    end: float | None = None,
    lowpass: float | None = None,
    subject: str | None = None,
    length_unit: str | None = None,
    up: str | None = None,
    allocation: Allocation | None = None,
) -> MarkerFit:
    """Calibrate the bundled human to a capture, and fit its motion. docs/people.md has each step.

    Args:
        path: A C3D or TRC file.
        mass, height, sex: As in `human`. By default the mass is the one that the capture states or
            its plates weigh, and the height comes from the markers.
        ball: The mass (kg) of a thrown ball. The faster hand holds it, and the motion ends at its
            release.
        calibrate_on: Other captures of this person, such as a static trial.
        marker_set: "plug-in-gait", "helen-hayes" or a file. By default the labels decide.
        loads, raw_loads, contact, fit: As in `fit_markers`, but in the capture's axes.
        start, end: The span (s) to keep.
        lowpass: The markers' cut-off (Hz). By default it is 6 for a walk, and rises with the
            limbs' speed to 20 for a throw.
        subject, length_unit, up, allocation: As in `fit_markers`.

    Returns:
        The calibrated human and its motion, in the capture's axes turned so that z is up.
    """
    others = calibrate_on if isinstance(calibrate_on, list | tuple) else [calibrate_on]
    options = HumanOptions(
        body_mass=mass,
        height=height,
        sex=sex,
        calibrate_on=tuple(map(str, others)),
        marker_set=None if marker_set is None else str(marker_set),
        ball=ball,
    )
    reading = ReadOptions(
        lowpass=lowpass,
        allocation=allocation,
        length_unit=length_unit,
        subject=subject,
        up=up,
        start=start,
        end=end,
        loads=loads,
        raw_loads=raw_loads,
        contact=contact,
        fit=fit,
    )
    return fitted_human(user_path(path), options, reading)


def fitted_human(path: Path, options: HumanOptions, reading: ReadOptions) -> MarkerFit:
    """Fit a capture as `fit_human` does, from its options."""
    refuse_table_choices(reading)
    given = {"mass": options.body_mass, "height": options.height, "sex": options.sex}
    person = checked_person(given | {"ball": options.ball})
    nominal = Plant(described_human(person))
    with collected_warnings() as notices:
        trial, up = _read_trial(path, options, reading, nominal)
        with collected_warnings():  # they are not the trials that are fitted
            others = [
                _read_trial(user_path(name), options, reading, nominal)[0]
                for name in options.calibrate_on
            ]
        with located(path):
            reading = replace(with_own_plates(reading, path), up=up)
            # Loads of every kind are in the capture's axes, and are turned as its markers are.
            axes = LoadAxes(turn_upright(up, nominal), np.zeros(3))
            velocities = _velocities(trial)
            if options.height is None:
                person = person.model_copy(update={"height": estimated_height(trial)})
            if person.ball:
                person = person.model_copy(update={"hand": _faster_hand(velocities, reading)})
            plant, person = calibrated_human(trial, others, person)

            targets = targets_of(trial, plant)
            recording = Recording.of(
                plant, targets, trial.time, *first_posture(trial, plant, targets)
            )
            filters = _filters(trial, velocities, reading.lowpass)
            mass, mass_source = _mass(path, options, reading, axes, recording, filters)
            person = person.model_copy(update={"mass": mass})
            events = {"release": _release(recording, filters, reading)} if person.ball else {}
            reading = replace(reading, end=events.get("release", reading.end))
            recording = replace(
                recording,
                plant=rebuilt(plant, person),
                provenance=recording.provenance.updated(events=events),
                hopeless=_HOPELESS,
                held=_throwing_markers(trial, person),
            )
            recording = on_its_ground(recording, reading)
            if reading.loads:
                turned = partial(with_named_loads, reading, axes=axes, aliases={})
                recording = replace(recording, with_loads=turned)
            fit = recording.fit(filters, reading.allocation)
            if mass_source != _PLATES and has_plates(reading):
                weighed = weighed_mass(fit.motion, loads_to_weigh_on(reading.loads, axes))
                warn_of_another_mass(mass, mass_source, weighed)
    capture = _record(trial, up, person, mass_source)
    return replace(fit, motion=fit.motion.with_provenance(capture=capture).warned(notices))


def _throwing_markers(trial: Trial, person: Person) -> tuple[str, ...]:
    """Name the markers on the throwing forearm and hand, which alone show the ball's motion."""
    links = (f"{person.hand}_forearm", f"{person.hand}_hand") if person.ball else ()
    return tuple(label for label, marker in trial.markers.items() if marker.link in links)


def _record(trial: Trial, up: str, person: Person, mass_source: str) -> Capture:
    return Capture(
        marker_set=trial.set_name,
        rate_hz=sample_rate(trial.time),
        up=up,
        height=person.height,
        mass=person.mass,
        mass_source=mass_source,
        hand=person.hand if person.ball else None,
    )


def _read_trial(
    path: Path, options: HumanOptions, reading: ReadOptions, plant: Plant
) -> tuple[Trial, str]:
    """Return a capture's markers in the plant's axes, and the name of its own vertical."""
    capture = read_markers(path, reading.length_unit)
    marker_set = str(user_path(options.marker_set)) if options.marker_set else None
    with located(path):
        trial = labelled_trial(capture, marker_set, reading.subject)
        up = vertical_of(trial, reading.up)
        return upright(trial, up, plant), up


def _velocities(trial: Trial) -> Trial:
    """Return the trial with each marker's velocity (m/s) in place of its position."""
    cutoff = min(_SPEED_CUTOFF, 0.2 * sample_rate(trial.time))
    tracks = map(partial(interpolated, trial.time), without_leaps(trial.points).swapaxes(0, 1))
    spline = smoothed(trial.time, np.hstack(list(tracks)), cutoff, AUTOMATIC_ORDER)
    return replace(trial, points=spline(trial.time, 1).reshape(trial.points.shape))


def _about_the_pelvis(velocities: Trial, own: Array) -> Array:
    """Return the greatest speed (N,) about the pelvis, among markers' velocities (N, k, 3)."""
    pelvis = velocities.on("pelvis").mean(axis=1, keepdims=True)
    return np.asarray(norm(own - pelvis).max(axis=1, initial=0.0))


def _filters(trial: Trial, velocities: Trial, lowpass: float | None) -> Filters:
    """Give every marker the user's cut-off, or the one that suits the movement's speed."""
    if lowpass is None:
        fastest = _about_the_pelvis(velocities, velocities.points).max()
        cutoff = float(np.interp(fastest, _SPEEDS, _CUTOFFS))
        if velocities.on("pelvis").mean(axis=1)[:, 2].min() < -_FALLING:
            cutoff = max(cutoff, _LANDING_CUTOFF)
        cutoff = round(min(cutoff, 0.25 * sample_rate(trial.time)), 1)
    else:
        cutoff = scalar(lowpass, "lowpass")
    return dict.fromkeys(trial.labels, (cutoff, AUTOMATIC_ORDER))


def _faster_hand(velocities: Trial, reading: ReadOptions) -> str:
    """Name the side that throws."""
    start = -np.inf if reading.start is None else reading.start
    end = np.inf if reading.end is None else reading.end
    is_within = (velocities.time >= start) & (velocities.time <= end)
    hands = {side: velocities.on(f"{side}_hand", f"{side}_forearm") for side in SIDES}
    peaks = {
        side: (_about_the_pelvis(velocities, own) * is_within).max() for side, own in hands.items()
    }
    hand = max(SIDES, key=peaks.__getitem__)
    if peaks[hand] < _SLOWEST_THROW:
        raise AffineDriftError(
            f"no throw was found: the faster hand's markers reach only {peaks[hand]:.1f} m/s. "
            "Leave --ball out, or check the markers on the wrists."
        )
    return hand


def _release(recording: Recording, filters: Filters, reading: ReadOptions) -> float:
    """Return the time (s) at which the ball is fastest. A hand that slows has let go of it."""
    motion = recording.between(reading.start, reading.end).kinematic_fit(filters).motion
    speed = frame_speed(motion.plant, motion.q, motion.v, BALL)
    return float(motion.time[speed.argmax()])


def _mass(
    path: Path,
    options: HumanOptions,
    reading: ReadOptions,
    axes: LoadAxes,
    recording: Recording,
    filters: Filters,
) -> tuple[float, str]:
    """Return the body's mass (kg), and where it came from."""
    if options.body_mass is not None:
        return options.body_mass, "the user"
    if stated := stated_mass(path):
        return stated
    loads = loads_to_weigh_on(reading.loads, axes)
    reason = "there are no plates to weigh on"
    if loads:
        weighed = weighed_mass(recording.kinematic_fit(filters).motion, loads)
        if weighed and LIGHTEST < weighed < HEAVIEST:
            return round(weighed - (options.ball or 0.0), 1), _PLATES
        reason = "its plates never carry the whole body for long enough"
    raise AffineDriftError(
        "the person's mass is needed, since every force scales with it. The capture does not "
        f"state it, and {reason}. Give it with --body-mass KG, or mass= in fit_human."
    )
