"""From measured samples to a complete motion: check, smooth, differentiate, close the loops,
recover the inputs.
"""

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
from ..motion.provenance import Correction, Measured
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
    smoothed_values,
    velocity_noise,
    with_loops_closed,
)
from .effects import FACTORS, with_cutoff_sensitivity
from .friction_at_rest import warn_of_rests, with_rests_zeroed
from .ground.grounding import with_measured_loads

_FEWEST_TO_DIFFERENTIATE = 4
_NOTICEABLE = 1e-4  # rad or m, of a projection
# A projection beyond these leaves another motion than the one measured: in rad or typical lengths,
# and of its speed.
_FAR_IN_POSITION = 0.05
_FAR_IN_VELOCITY = 0.1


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
    values = {"q": plant.tree.map.checked(q)[0]}
    if len(values["q"]) != len(times):
        raise AffineDriftError(
            f"q has {len(values['q'])} rows and time has {len(times)}. Give one row a sample."
        )
    for (name, columns), given in zip(
        list(field_names(plant).items())[1:], (v, a, u, activation), strict=True
    ):
        values[name] = np.full((len(times), len(columns)), np.nan)
        for key, column in given_columns(
            given, name, columns, len(times), plant.groups if name == "u" else {}
        ).items():
            values[name][:, columns.index(key)] = column

    quantities = Vocabulary(plant).quantities
    headings = {(item.field, item.index): item.heading for item in quantities}
    samples = Samples(plant, times, values, headings, np.arange(len(times)), is_file=False)
    for item in quantities if angle_unit else ():
        if item.unit.startswith("rad") and item.field in values:
            values[item.field][:, item.index] *= unit_factor(
                item.unit.replace("rad", str(angle_unit)), item
            )
            samples.stated.add((item.field, item.index))
    if seconds is time and time_unit:
        samples.time = times * unit_factor(time_unit, CLOCK)
    samples.clock_stated = seconds is not time or bool(time_unit)
    with collected_warnings() as notices:
        motion = completed(samples, reading, keeps_plant=True)
    return motion.warned(notices)


def completed(samples: Samples, reading: ReadOptions, keeps_plant: bool) -> Motion:
    """The motion at the reported rows.

    Unless the caller `keeps_plant`, its locked joints stand as logged.
    """
    if _known_inputs(samples).all():
        reading.refuse(["allocation"], "no input is left for inverse dynamics to find")
    reading = replace(reading, allocation=checked_allocation(samples.plant, reading.allocation))
    faults = check_samples(samples, reading, keeps_plant)
    _check_enough_is_given(samples)
    smoothing = chosen_smoothing(samples, reading.lowpass)
    motion = _filtered(samples, smoothing, reading)
    judge_faults(faults, motion, lacking_velocity(samples) & ~samples.measured("a"))
    if smoothing.cutoff is None:
        return motion
    others = (smoothed_values(samples, smoothing.times(factor, samples.time)) for factor in FACTORS)
    return with_cutoff_sensitivity(
        motion, ((values["v"], values["a"]) for values in others), smoothing.cutoff
    )


def _known_inputs(samples: Samples) -> Array:
    """(nu,): what inverse dynamics need not supply.

    For a muscle with a lag, that is its activation.
    """
    known = samples.measured("u")
    known[samples.plant.lagged] = samples.measured("activation")
    return known


def _check_enough_is_given(samples: Samples) -> None:
    plant = samples.plant
    measured = samples.measured("u")
    known = _known_inputs(samples)
    if unmeasured := [
        f"{name}_input" for name in np.array(plant.inputs)[~measured & ~plant.is_control]
    ]:
        raise AffineDriftError(
            f"a disturbance is a measured load, so it needs its column: {listed(unmeasured)}. Add "
            "it (zeros will do)."
        )
    if (measured & ~known).any():
        raise AffineDriftError(
            "an excitation column needs its NAME_activation column too, for: "
            f"{listed(plant.activations)}."
        )
    model_gives_a = known.all() and not plant.prescribed
    needs_rates = lacking_velocity(samples).any() or not (
        samples.measured("a").all() or model_gives_a
    )
    if len(samples.time) < _FEWEST_TO_DIFFERENTIATE and needs_rates:
        raise AffineDriftError(
            f"{len(samples.time)} sample(s) are too few to differentiate. Give at least "
            f"{_FEWEST_TO_DIFFERENTIATE}, or add velocity columns and acceleration or torque "
            "columns."
        )
    if (known & plant.is_control).any() and (missing := np.array(plant.inputs)[~known].tolist()):
        message = (
            f"There is no column for the input of {listed(missing)}; inverse dynamics supplies "
            "those inputs alone."
        )
        warn("some_inputs_missing", message, inputs=missing)


def _filtered(
    whole: Samples, smoothing: Smoothing, reading: ReadOptions, factor: float = 1.0
) -> Motion:
    samples = whole.reported_part()
    plant = samples.plant
    time = samples.time
    used = smoothing.times(factor, whole.time)
    lacks_a = ~whole.measured("a")
    too_short = len(whole.time) < _FEWEST_TO_DIFFERENTIATE
    record = samples.provenance.updated(
        filter=samples.provenance.filter, measured=_measured_names(samples)
    )
    if smoothing.stated or ((lacking_velocity(samples) | lacks_a).any() and not too_short):
        record = record.updated(filter=used.as_filter())
        values = smoothed_values(whole, used, reading.raw_loads)
    else:
        values = {name: np.nan_to_num(array) for name, array in samples.values.items()}
    q = values["q"]
    v = values["v"]
    a = values["a"]
    if plant.constraints.count:
        before = q.copy(), v.copy()
        record = record.updated(projection=Correction.of(with_loops_closed(samples, q, v, a)))
        _warn_of_projection(samples, q - before[0], v - before[1], before[1])
    again = partial(_filtered, whole, smoothing, reading) if smoothing.cutoff else None
    motion = Motion(
        time, q, v, a, values["u"], values["activation"], plant, provenance=record, refiltered=again
    )
    if too_short and lacks_a.any():
        motion = replace(
            motion, a=decompose_states(plant, in_their_modes(plant, motion.states())).total
        )
    return _finished(with_measured_loads(reading, motion), samples, used, reading.allocation)


def _warn_of_projection(samples: Samples, moved: Array, sped: Array, velocity: Array) -> None:
    tree = samples.plant.tree
    in_position = np.abs(moved / tree.position_steps).max(axis=1)
    # A floor of a tenth of a radian a second keeps a still mechanism's noise from counting as its
    # whole speed.
    in_velocity = np.abs(sped / tree.step).max(axis=1) / max(
        np.abs(velocity / tree.step).max(), 0.1
    )
    farness = np.maximum(in_position / _FAR_IN_POSITION, in_velocity / _FAR_IN_VELOCITY)
    position = float(np.abs(moved).max())
    speed = float(np.abs(sped).max())
    time = float(samples.time[farness.argmax()])
    sizes = (
        f"The largest corrections were {position:.3g} in position and {speed:.3g} in velocity (SI "
        "units)"
    )
    if farness.max() > 1:
        message = (
            f"The motion was far off its loops, most of all at {time:.4g} s, and was "
            f"projected onto them. {sizes}, so it is no longer the measured one. Check the "
            "model's lengths, and the signs and units."
        )
        warn("projected_far", message, severe=True, position=position, velocity=speed, time=time)
    elif position > _NOTICEABLE:
        message = f"The motion was off its loops and was projected onto them. {sizes}."
        warn("projected", message, position=position, velocity=speed)


def _measured_names(samples: Samples) -> Measured:
    def names(field: str) -> list[str]:
        return list(compress(field_names(samples.plant)[field], samples.measured(field)))

    return Measured(velocities=names("v"), accelerations=names("a"), inputs=names("u"))


def _finished(
    motion: Motion, samples: Samples, smoothing: Smoothing, allocation: Allocation | None
) -> Motion:
    """Finish the motion with what the samples say of its contacts and its inputs."""
    plant = samples.plant
    logged = ContactColumns(
        flags={
            index: column for (field, index), column in samples.extras.items() if field == "contact"
        },
        forces={
            index: column
            for (field, index), column in samples.extras.items()
            if field == "contact_force"
        },
    )
    is_measured = samples.measured("u")
    if plant.inputs and is_measured.all():
        return finished(motion, logged=logged)
    rests: dict[int, Array] = {}
    if "friction" in plant.sources and motion.plant.inputs:
        motion, rests = with_rests_zeroed(motion, velocity_noise(samples, smoothing))
    unknown = list(compress(plant.inputs, ~_known_inputs(samples)))
    measured = list(compress(plant.inputs, is_measured))
    motion = finished(motion, unknown, allocation, logged=logged, kept_excitations=measured)
    warn_of_rests(motion, rests)
    return motion


def check_samples(samples: Samples, reading: ReadOptions, keeps_plant: bool) -> list[Fault]:
    """Returns the faults that can be judged only once there are torques."""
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
