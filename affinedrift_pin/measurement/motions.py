"""Complete measured samples into a motion.

The steps are to check, smooth, differentiate, close the loops and recover the inputs.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from ..affine.decomposition import decompose_states
from ..affine.inputs.allocation import checked_allocation
from ..affine.states import ByName, given_columns
from ..contact.modes import in_their_modes
from ..contact.stances import ContactColumns
from ..core.arrays import Array, numbers
from ..core.choices import Allocation
from ..core.errors import AffineDriftError, listed
from ..core.labels import in_seconds
from ..core.notices import collected_warnings, warn
from ..motion.finishing import finished
from ..motion.motion import Motion
from ..motion.provenance import Correction, Filter, Measured
from ..plant.plant import Plant, checked_plant
from ..recordings.headers import CLOCK, Vocabulary, field_names, unit_factor
from ..recordings.options import AngleUnit, BaseVelocity, ReadOptions, TimeUnit
from .checks.angles import check_quaternions, check_ranges, unflip, unwrap
from .checks.blanks import fill_gaps, release_held_readings, trim_ends
from .checks.clock import check_clock, check_clock_unit
from .checks.faults import Fault, judge_faults, repaired_faults
from .checks.locks import place_locked_joints
from .checks.rates import check_rates, settle_base_velocity
from .checks.samples import Samples
from .checks.units import check_units
from .differentiation import (
    Smoothing,
    chosen_smoothing,
    lacking_velocity,
    reconcile_velocities,
    smoothed_values,
    velocity_noise,
    with_loops_closed,
)
from .effects import FACTORS, with_cutoff_sensitivity
from .friction_at_rest import rests_of, warn_of_rests, with_rests_zeroed
from .ground.grounding import with_measured_loads
from .muscle_forces import as_activations

_FEWEST_TO_DIFFERENTIATE = 4
_NOTICEABLE = 1e-4  # rad or m, of a projection
# A projection beyond these leaves another motion than the one measured: in rad or typical lengths,
# and of its speed.
_FAR_IN_POSITION = 0.05
_FAR_IN_VELOCITY = 0.1
# A floor (rad/s) that keeps a still mechanism's noise from counting as its whole speed.
_LEAST_SPEED = 0.1


def make_motion(
    plant: Plant,
    time: ArrayLike,
    q: ArrayLike,
    v: ArrayLike | None = None,
    a: ArrayLike | None = None,
    u: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | None = None,
    lowpass: float | None = None,
    allocation: Allocation | None = None,
    angle_unit: AngleUnit | None = None,
    time_unit: TimeUnit | None = None,
    base_velocity: BaseVelocity | None = None,
) -> Motion:
    """Make a motion from arrays.

    It is checked and completed as a file is: v = q', a = v', B u = M a + h.

    Args:
        plant, lowpass, allocation, angle_unit, time_unit, base_velocity: As in `read_motion`.
        time: (N,) seconds, durations or dates.
        q, v, a, u, activation: One row a sample, as in `decompose`. What is left out is worked out.
            `u` may have one row fewer, as optimal-control tools give it.

    Returns:
        The motion, on its loops. Its `record` says what was done.
    """
    plant = checked_plant(plant)
    reading = ReadOptions(lowpass, allocation, angle_unit, time_unit, base_velocity)
    seconds = in_seconds(time)
    times = numbers(seconds, "time")
    if times.ndim != 1 or not times.size:
        raise AffineDriftError(
            f"time has shape {times.shape}; expected a list of times in seconds."
        )
    count = len(times)
    q = plant.tree.map.checked(q)[0]
    if len(q) != count:
        raise AffineDriftError(f"q has {len(q)} rows and time has {count}. Give one row a sample.")
    values = {"q": q}
    u = _with_a_last_row(u, count)
    for field, given in {"v": v, "a": a, "u": u, "activation": activation}.items():
        names = field_names(plant)[field]
        groups = plant.groups if field == "u" else None
        values[field] = np.full((count, len(names)), np.nan)
        for name, column in given_columns(given, field, names, count, groups).items():
            values[field][:, names.index(name)] = column

    quantities = Vocabulary(plant).quantities
    headings = {(item.field, item.index): item.heading for item in quantities}
    samples = Samples(plant, times, values, headings, np.arange(count), is_file=False)
    for item in quantities:
        if angle_unit and item.unit.startswith("rad") and item.field in values:
            unit = item.unit.replace("rad", angle_unit)
            values[item.field][:, item.index] *= unit_factor(unit, item)
            samples.stated.add((item.field, item.index))
    if seconds is not time:  # durations and dates carry their own unit
        samples.clock_stated = True
    elif time_unit:
        samples.time = times * unit_factor(time_unit, CLOCK)
        samples.clock_stated = True
    with collected_warnings() as notices:
        motion = completed(samples, reading, keeps_plant=True)
    return motion.warned(notices)


def _with_a_last_row(u: ArrayLike | ByName | None, count: int) -> ArrayLike | ByName | None:
    """Hold the last inputs for one more sample, if there are `count` - 1 rows of them."""
    if isinstance(u, Mapping):
        return {name: _held(column, count, rank=1) for name, column in u.items()}
    return u if u is None or hasattr(u, "iloc") else _held(u, count, rank=2)


def _held(given: ArrayLike, count: int, rank: int) -> ArrayLike:
    if hasattr(given, "iloc"):
        return given
    values = numbers(given, "u")
    is_short = values.ndim >= rank and len(values) == count - 1
    return np.concatenate([values, values[-1:]]) if is_short else given


def completed(samples: Samples, reading: ReadOptions, keeps_plant: bool) -> Motion:
    """Check and repair the samples in place, and return the motion at their reported rows.

    Unless the caller `keeps_plant`, the motion's locked joints stand as logged.
    """
    if _known_inputs(samples).all():
        reading.refuse(["allocation"], "no input is left for inverse dynamics to find")
    reading = replace(reading, allocation=checked_allocation(samples.plant, reading.allocation))
    faults = _check_and_repair(samples, reading, keeps_plant)
    _check_enough_is_given(samples)
    smoothing = chosen_smoothing(samples, reading.lowpass)
    reconcile_velocities(samples, smoothing)
    motion = _filtered(samples, smoothing, reading)
    judge_faults(faults, motion, lacking_velocity(samples) & ~samples.measured("a"))
    if smoothing.cutoff is None:
        return motion
    others = (smoothed_values(samples, smoothing.times(factor, samples.time)) for factor in FACTORS)
    rates = ((values["v"], values["a"]) for values in others)
    return with_cutoff_sensitivity(motion, rates, smoothing.cutoff)


def _check_and_repair(samples: Samples, reading: ReadOptions, keeps_plant: bool) -> list[Fault]:
    """Run every check, and return the faults that can be judged only once there are torques."""
    check_clock(samples, reading.start, reading.end)
    trim_ends(samples)
    check_units(samples)
    place_locked_joints(samples, keeps_plant)
    unflip(samples)
    unwrap(samples)
    check_quaternions(samples)
    fill_gaps(samples)
    release_held_readings(samples)
    settle_base_velocity(samples, reading.base_velocity)
    faults = repaired_faults(samples)
    check_ranges(samples)
    check_clock_unit(samples, rates_confirm_it=check_rates(samples))
    return faults


def _known_inputs(samples: Samples) -> Array:
    """Mark the inputs (nu,) that inverse dynamics need not supply.

    A muscle with a lag is known by its activation.
    """
    known = samples.measured("u")
    known[samples.plant.lagged] = samples.measured("activation")
    return known


def _check_enough_is_given(samples: Samples) -> None:
    """Refuse samples that cannot be completed, and warn if only some controls have a column."""
    plant = samples.plant
    is_measured = samples.measured("u")
    is_known = _known_inputs(samples)
    absent = [f"{name}_input" for name in compress(plant.inputs, ~is_measured & ~plant.is_control)]
    if absent:
        raise AffineDriftError(
            f"a disturbance is a measured load, so it needs its column: {listed(absent)}. Add it "
            "(zeros will do)."
        )
    if (is_measured & ~is_known).any():
        raise AffineDriftError(
            "an excitation column needs its NAME_activation column too, for: "
            f"{listed(plant.activations)}."
        )
    has_a = samples.measured("a").all() or (is_known.all() and not plant.prescribed)
    needs_rates = lacking_velocity(samples).any() or not has_a
    if needs_rates and len(samples.time) < _FEWEST_TO_DIFFERENTIATE:
        raise AffineDriftError(
            f"{len(samples.time)} sample(s) are too few to differentiate. Give at least "
            f"{_FEWEST_TO_DIFFERENTIATE}, or add velocity columns and acceleration or torque "
            "columns."
        )
    missing = list(compress(plant.inputs, ~is_known))
    # Beside muscles, the joints' own torques are reserves, which make up what is left.
    only_reserves = plant.fitted_muscles and set(missing) <= set(plant.coordinates)
    if missing and not only_reserves and (is_known & plant.is_control).any():
        message = (
            f"There is no column for the input of {listed(missing)}; inverse dynamics supplies "
            "those inputs alone."
        )
        warn("some_inputs_missing", message, inputs=missing)


def _filtered(
    whole: Samples, smoothing: Smoothing, reading: ReadOptions, factor: float = 1.0
) -> Motion:
    """Make the motion from checked samples, with the cut-off multiplied by `factor`."""
    samples = whole.reported_part()
    plant = samples.plant
    used = smoothing.times(factor, whole.time)
    lacks_a = ~whole.measured("a")
    is_too_short = len(whole.time) < _FEWEST_TO_DIFFERENTIATE
    needs_rates = (lacking_velocity(samples) | lacks_a).any()
    if smoothing.stated or (needs_rates and not is_too_short):
        values = smoothed_values(whole, used, reading.raw_loads)
        applied: Filter | None = used.as_filter()
    else:
        values = {field: np.nan_to_num(array) for field, array in samples.values.items()}
        applied = samples.provenance.filter
    record = samples.provenance.updated(filter=applied, measured=_measured_names(samples))
    if plant.constraints.count:
        record = record.updated(projection=_close_loops(samples, values))
    motion = Motion(
        samples.time,
        values["q"],
        values["v"],
        values["a"],
        as_activations(plant, values["q"], values["v"], values["u"], samples.measured("u")),
        values["activation"],
        plant,
        provenance=record,
        refiltered=partial(_filtered, whole, smoothing, reading) if smoothing.cutoff else None,
    )
    if is_too_short and lacks_a.any():
        states = in_their_modes(plant, motion.states())
        motion = replace(motion, a=decompose_states(plant, states).total)
    return _finished(with_measured_loads(reading, motion), samples, used, reading.allocation)


def _measured_names(samples: Samples) -> Measured:
    """Name the rates and the inputs that had a column."""

    def names(field: str) -> list[str]:
        return list(compress(field_names(samples.plant)[field], samples.measured(field)))

    return Measured(velocities=names("v"), accelerations=names("a"), inputs=names("u"))


def _close_loops(samples: Samples, values: dict[str, Array]) -> Correction:
    """Project the values onto the plant's loops in place, and warn if that moves them much."""
    tree = samples.plant.tree
    q = values["q"].copy()
    v = values["v"].copy()
    correction = with_loops_closed(samples, values["q"], values["v"], values["a"])
    q_change = np.abs(values["q"] - q)
    v_change = np.abs(values["v"] - v)
    top_speed = max(np.abs(v / tree.step).max(), _LEAST_SPEED)
    in_position = (q_change / tree.position_steps).max(axis=1)
    in_velocity = (v_change / tree.step).max(axis=1) / top_speed
    farness = np.maximum(in_position / _FAR_IN_POSITION, in_velocity / _FAR_IN_VELOCITY)
    position = float(q_change.max())
    speed = float(v_change.max())
    sizes = (
        f"The largest corrections were {position:.3g} in position and {speed:.3g} in velocity (SI "
        "units)"
    )
    if farness.max() > 1:
        time = float(samples.time[farness.argmax()])
        message = (
            f"The motion was far off its loops, most of all at {time:.4g} s, and was "
            f"projected onto them. {sizes}, so it is no longer the measured one. Check the "
            "model's lengths, and the signs and units."
        )
        warn("projected_far", message, severe=True, position=position, velocity=speed, time=time)
    elif position > _NOTICEABLE:
        message = f"The motion was off its loops and was projected onto them. {sizes}."
        warn("projected", message, position=position, velocity=speed)
    return Correction.of(correction)


def _finished(
    motion: Motion, samples: Samples, smoothing: Smoothing, allocation: Allocation | None
) -> Motion:
    """Finish the motion with what the samples say of its contacts and its inputs."""

    def extras(field: str) -> dict[int, Array]:
        return {index: cells for (name, index), cells in samples.extras.items() if name == field}

    plant = samples.plant
    logged = ContactColumns(flags=extras("contact"), forces=extras("contact_force"))
    is_measured = samples.measured("u")
    is_at_rest = np.zeros((len(motion.time), len(plant.friction.names)), dtype=bool)
    if plant.friction.names and len(motion.time) > 1:
        is_at_rest = rests_of(motion, *velocity_noise(samples, smoothing))
        motion = with_rests_zeroed(motion, is_at_rest)
    if plant.inputs and is_measured.all():
        return finished(motion, logged=logged)
    unknown = list(compress(plant.inputs, ~_known_inputs(samples)))
    measured = list(compress(plant.inputs, is_measured))
    motion = finished(motion, unknown, allocation, logged=logged, kept_excitations=measured)
    warn_of_rests(motion, is_at_rest, unknown)
    return motion
