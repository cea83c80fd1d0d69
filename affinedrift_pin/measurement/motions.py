"""From measured samples to a complete motion: smooth, differentiate, close the loops, recover the inputs."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, chunks, increasing_times, rows, scalar
from .._errors import AffineDriftError, listed
from .._notices import warn
from ..affine.allocation import checked_allocation
from ..affine.choices import Allocation
from ..affine.projection import close_in_place
from ..affine.solution import decompose_states
from ..affine.states import ByName, checked_states, named_rows
from ..motion.motion import Motion, as_motion
from ..motion.record import Correction, Filter, Measured
from ..motion.recovery import with_recovered_inputs
from ..motion.trajectory import Trajectory
from ..plant.plant import Plant, system_of
from .formats.headers import Vocabulary
from .samples import Samples
from .smoothing import automatic_cutoff, sample_rate, smoothed

# A stated cut-off uses the order that is customary in biomechanics. An automatic one uses a higher order,
# which keeps the noise out of the second derivative.
_STATED_ORDER, _AUTOMATIC_ORDER = 3, 4
_FEWEST_TO_DIFFERENTIATE = 4
_BLOCK = 8192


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
) -> Motion:
    """Make a motion from arrays, and complete it as `read_motion` does: v = q', a = v', B u = M a + h.

    Args:
        plant, lowpass, allocation: As in `read_motion`.
        time: (N,) seconds.
        q, v, a, u, activation: One row a sample, as in `decompose`. What is left out is worked out.

    Returns:
        The motion, on its loops. Its `record` says what was done.
    """
    times = increasing_times(time, "time")
    positions, _ = system_of(plant).tree.map.checked(q)
    if len(positions) != len(times):
        raise AffineDriftError(f"q has {len(positions)} rows and time has {len(times)}. Give one row a sample.")
    names = {
        "v": plant.coordinates,
        "a": plant.coordinates,
        "u": plant.inputs,
        "activation": plant.activations,
    }
    values = {"q": positions}
    for (name, columns), given in zip(names.items(), (v, a, u, activation), strict=True):
        values[name] = np.full((len(times), len(columns)), np.nan)
        if isinstance(given, dict):
            known = np.isin(columns, list(given))
            values[name][:, known] = named_rows(given, name, columns, len(times))[:, known]
        elif given is not None:
            values[name] = rows(given, name, columns, len(times))  # type: ignore[arg-type]
    headings = {(item.field, item.index): item.heading for item in Vocabulary(system_of(plant)).quantities}
    samples = Samples(system_of(plant), times, values, headings, stated=set(range(positions.shape[1])))
    return as_motion(completed(samples, lowpass, allocation))


def completed(samples: Samples, lowpass: float | None, allocation: Allocation | None) -> Trajectory:
    allocation = checked_allocation(samples.plant, allocation)
    samples.clean()
    plant = samples.plant
    unmeasured = ~samples.measured("u") & ~plant.is_control
    if unmeasured.any():
        names = [f"{name}_input" for name in np.array(plant.inputs)[unmeasured]]
        raise AffineDriftError(
            f"a disturbance is a measured load, so it needs its column: {listed(names)}. Add it (zeros will do)."
        )
    if lowpass is not None:
        return _filtered(samples, allocation, scalar(lowpass, "lowpass"), _STATED_ORDER, True, 1.0)
    differentiated = _differentiated_columns(samples)
    cutoff = automatic_cutoff(samples.time, differentiated, _AUTOMATIC_ORDER) if differentiated.size else None
    return _filtered(samples, allocation, cutoff, _AUTOMATIC_ORDER, False, 1.0)


def _from_positions(samples: Samples) -> Array:
    """(nv,): whose velocity has to come from q. A floating joint's needs all six columns or none."""
    lacking = ~samples.measured("v")
    for _, start in samples.plant.tree.coordinates.floating:
        lacking[start : start + 6] = lacking[start : start + 6].any()
    return lacking


def _differentiated_columns(samples: Samples) -> Array:
    lacking = _from_positions(samples)
    positions = samples.values["q"][:, samples.plant.tree.coordinates.position_indices(np.flatnonzero(lacking))]
    return np.hstack([positions, samples.values["v"][:, ~lacking & ~samples.measured("a")]])


def _filtered(
    samples: Samples, allocation: Allocation, cutoff: float | None, order: int, stated: bool, factor: float
) -> Trajectory:
    """With a `stated` cut-off every measured column is filtered alike; otherwise only what is differentiated."""
    plant, time, layout = samples.plant, samples.time, samples.plant.tree.coordinates
    used = None if cutoff is None else cutoff if factor == 1 else min(cutoff * factor, 0.49 * sample_rate(time))
    values = dict(samples.values)
    lacks_v, lacks_a = _from_positions(samples), ~samples.measured("a")
    known_u = samples.measured("u")
    known_u[plant.lagged] = samples.measured("activation")
    too_short = len(time) < _FEWEST_TO_DIFFERENTIATE
    if too_short and (lacks_v.any() or (lacks_a.any() and (not known_u.all() or plant.prescribed))):
        raise AffineDriftError(
            f"{len(time)} sample(s) are too few to differentiate. Give at least {_FEWEST_TO_DIFFERENTIATE}, "
            "or add velocity columns and acceleration or torque columns."
        )
    record = samples.record.but(filter=None, measured=Measured(**_measured_names(samples)))
    if stated or ((lacks_v | lacks_a).any() and not too_short):
        method = "quintic spline" + (
            " with a Whittaker penalty" if used else " through the samples, which show no noise"
        )
        chosen = "by the user" if stated else "by generalised cross-validation"
        record = record.but(filter=Filter(method=method, cutoff_hz=used, order=order if used else None, chosen=chosen))
        values = _smoothed_values(samples, used, order, stated)
    q, v, a = (np.nan_to_num(values[name], copy=too_short) for name in ("q", "v", "a"))
    anchored = plant.anchored(q[0])
    correction = close_in_place(anchored, q, v, a)
    if lacks_v.all() and correction[0] > 0:
        # Rates of the corrected path belong to it; rates merely projected would not integrate back to it.
        spline = smoothed(time, q, None)
        for part in chunks(len(time), _BLOCK):
            _, v[part], derived = layout.from_position_rates(q[part], spline(time[part], 1), spline(time[part], 2))
            a[part, lacks_a] = derived[:, lacks_a]
        close_in_place(anchored, q, v, a)
    if plant.constraints.count:
        record = record.but(projection=Correction.of(correction))
        if correction[0] > 1e-4:
            warn(
                "motions",
                "The motion was off its loops and was projected onto them. The largest corrections were "
                f"{correction[0]:.3g} in position, {correction[1]:.3g} in velocity and {correction[2]:.3g} in "
                "acceleration (SI units).",
            )
    again = partial(_filtered, samples, allocation, cutoff, order, stated) if cutoff else None
    inputs, activation = np.nan_to_num(values["u"]), np.nan_to_num(values["activation"])
    motion = Trajectory(time, q, v, a, inputs, activation, plant, record=record, refiltered=again)
    if too_short and lacks_a.any():
        motion = replace(motion, a=np.array(decompose_states(plant, motion.states()).joints.total))
    return _with_inputs(motion, samples, known_u, allocation)


def _measured_names(samples: Samples) -> dict[str, list[str]]:
    plant = samples.plant
    names = {
        "v": ("velocities", plant.coordinates),
        "a": ("accelerations", plant.coordinates),
        "u": ("inputs", plant.inputs),
    }
    return {
        key: [n for n, given in zip(columns, samples.measured(name), strict=True) if given]
        for name, (key, columns) in names.items()
    }


def _smoothed_values(samples: Samples, cutoff: float | None, order: int, stated: bool) -> dict[str, Array]:
    time, layout = samples.time, samples.plant.tree.coordinates
    lacks_v, lacks_a = _from_positions(samples), ~samples.measured("a")
    values = {name: np.nan_to_num(array) for name, array in samples.values.items()}
    q, v, a = values["q"], values["v"], values["a"]
    if (lacks_a & ~lacks_v).any():
        a[:, lacks_a] = smoothed(time, v[:, lacks_a], cutoff, order)(time, 1)
    if stated:
        for name, columns in (("v", ~lacks_v), ("a", ~lacks_a), ("u", samples.measured("u"))):
            if columns.any():
                values[name][:, columns] = smoothed(time, values[name][:, columns], cutoff, order)(time)
    if stated or lacks_v.any():
        spline = smoothed(time, q, cutoff, order)
        replaced = slice(None) if stated else layout.position_indices(np.flatnonzero(lacks_v))
        for part in chunks(len(time), _BLOCK):
            path = layout.from_position_rates(*(spline(time[part], derivative) for derivative in range(3)))
            q[part, replaced], v[part, lacks_v] = path[0][:, replaced], path[1][:, lacks_v]
            a[part, lacks_v & lacks_a] = path[2][:, lacks_v & lacks_a]
    return values


def _with_inputs(motion: Trajectory, samples: Samples, known: Array, allocation: Allocation) -> Trajectory:
    plant = motion.plant
    unmeasured = ~samples.measured("u")
    if (~unmeasured[plant.lagged] & ~known[plant.lagged]).any():
        raise AffineDriftError(
            f"an excitation column needs its NAME_activation column too, for: {listed(plant.activations)}."
        )
    if (known & plant.is_control).any() and not known.all():
        warn(
            "motions",
            f"There is no column for {listed(np.array(plant.inputs)[~known])}; inverse dynamics supplies those "
            "inputs alone.",
        )
    if unmeasured.any() or not plant.inputs:
        motion = with_recovered_inputs(motion, ~known, allocation, unmeasured[plant.lagged])
    if plant.laws:
        checked_states(plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return motion
