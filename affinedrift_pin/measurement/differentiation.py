"""The rates that samples lack, from a smoothing spline."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import BSpline

from ..affine.projection import close_in_place
from ..core.arrays import Array, chunks, norm, scalar
from ..core.notices import warn
from ..motion.provenance import Filter
from .checks.clock import steady_clock
from .checks.jumps import encoder_count
from .checks.samples import Samples
from .cutoff import AUTOMATIC_ORDER, CLEAR, FEWEST_TO_TRUST, automatic_cutoff, stretch_around_peak
from .smoothing import FEWEST_SAMPLES, sample_rate, smoothed

# A stated cut-off uses the order that is customary in biomechanics.
_STATED_ORDER = 3
# A spline is evaluated this many rows at a time, which bounds the memory used.
_BLOCK = 8192
# The standard deviation of Gaussian noise over its median size.
_DEVIATION_PER_MEDIAN = 1.48

# Of the cut-off. A slower gap between a position and its velocity's integral is a drift.
_DRIFT_BAND = 0.25
_NEGLIGIBLE_GAP = 1e-5  # rad or m

# What a cut-off removed is a tone if over half of its power lies within 6% of one frequency, and it
# has this many cycles. White noise has a few hundredths in so narrow a band.
_TONE_BAND = 0.06
_LEAST_TONE_SHARE = 0.5
_LEAST_TONE_CYCLES = 10
# A tone matters if its acceleration is over this share of the largest that was kept.
_LEAST_TONE_EFFECT = 0.3


@dataclass(frozen=True)
class Smoothing:
    """How samples are filtered.

    Attributes:
        cutoff: Hz, or None for a spline through the samples.
        stated: Whether the user gave the cut-off. If so, every measured column is filtered alike.
            If not, only what is differentiated is filtered, with the measured loads.
    """

    cutoff: float | None
    stated: bool

    @property
    def order(self) -> int:
        return _STATED_ORDER if self.stated else AUTOMATIC_ORDER

    def times(self, factor: float, time: Array) -> "Smoothing":
        """Scale the cut-off by a factor, keeping it below half the sampling rate."""
        if self.cutoff is None or factor == 1:
            return self
        highest = 0.49 * sample_rate(time)
        return replace(self, cutoff=min(self.cutoff * factor, highest))

    def spline(self, time: Array, values: Array) -> BSpline:
        return smoothed(time, values, self.cutoff, self.order)

    def as_filter(self) -> Filter:
        """Describe it for a motion's record."""
        chosen = "by the user" if self.stated else "from the data"
        if self.cutoff:
            method = "quintic spline with a Whittaker penalty"
            order = self.order
        else:
            method = "quintic spline through the samples, which show no noise"
            order = None
        return Filter(method=method, cutoff_hz=self.cutoff, order=order, chosen=chosen)


def lacking_velocity(samples: Samples) -> Array:
    """Mark (nv,) the velocities that must come from q. A floating joint needs all six or none."""
    lacking = ~samples.measured("v")
    for _, in_v in samples.plant.tree.coordinates.floating:
        joint = slice(in_v, in_v + 6)
        lacking[joint] = lacking[joint].any()
    return lacking


def chosen_smoothing(samples: Samples, lowpass: float | None) -> Smoothing:
    """Return the user's `lowpass` (Hz) or else one from the data, which may even the clock."""
    if lowpass is not None:
        return Smoothing(scalar(lowpass, "lowpass"), stated=True)
    lacks_v = lacking_velocity(samples)
    lacks_a = ~samples.measured("a")
    if not (lacks_v | lacks_a).any():
        return Smoothing(None, stated=False)
    # Angles and lengths are judged together, so both are made dimensionless.
    scale = samples.plant.tree.step
    positions = (samples.travel() / scale)[:, lacks_v]
    velocities = (samples.values["v"] / scale)[:, lacks_a & ~lacks_v]
    choice = steady_clock(samples, lambda time: automatic_cutoff(time, positions, velocities))
    count = len(samples.time)
    if count < FEWEST_TO_TRUST and choice.change > CLEAR:
        message = (
            f"These {count} samples are too short a motion to smooth: noise cannot be told "
            "from movement, so the accelerations and torques may be far off. Give a longer "
            "motion, or choose a cut-off with --lowpass."
        )
        warn("too_short_to_smooth", message, severe=True, samples=count)
    if choice.cutoff and lacks_v.any():
        _warn_of_a_removed_vibration(samples, np.flatnonzero(lacks_v), choice.cutoff)
    return Smoothing(choice.cutoff, stated=False)


def _is_smoothed(samples: Samples, smoothing: Smoothing) -> Array:
    """Mark (nv,) the coordinates whose measured position and velocity are both filtered."""
    names = samples.plant.coordinates
    return smoothing.stated | np.isin(names, samples.provenance.reconciled)


def reconcile_velocities(samples: Samples, smoothing: Smoothing) -> None:
    """Make the noisy velocities of a log with torques the rates of its positions, in place.

    Otherwise the logged torques could replay no motion at all. A velocity that differs from its
    position only by noise and a slow drift is kept, without the drift. One that differs by more,
    as a drive's lagging estimate does, is worked out from the position.
    """
    plant = samples.plant
    layout = plant.tree.coordinates
    has_torques = (samples.measured("u") & plant.is_control).any()
    is_chosen = (samples.measured("v") & ~samples.measured("a"))[layout.scalar_v]
    if not (smoothing.cutoff and has_torques and is_chosen.any()):
        return
    time = samples.time
    in_q = np.array(layout.scalar_q)[is_chosen]
    in_v = np.array(layout.scalar_v)[is_chosen]
    q = samples.values["q"].copy()
    v = samples.values["v"].copy()
    travel = smoothed(time, v[:, in_v], None).antiderivative()(time)
    gap = q[:, in_q] - travel
    drift = smoothed(time, gap, _DRIFT_BAND * smoothing.cutoff)
    beyond_drift = smoothing.spline(time, gap)(time) - drift(time)
    agrees = beyond_drift.std(axis=0) <= _sample_noise(q[:, in_q]) / 2 + _NEGLIGIBLE_GAP
    q[:, in_q] = np.where(agrees, travel + drift(time), q[:, in_q])
    v[:, in_v] = np.where(agrees, v[:, in_v] + drift(time, 1), np.nan)
    samples.values |= {"q": q, "v": v}
    samples.note(reconciled=[plant.coordinates[index] for index in in_v])


def smoothed_values(
    samples: Samples, smoothing: Smoothing, raw_loads: bool = False
) -> dict[str, Array]:
    """Return every field at the reported rows, with the missing rates filled in.

    Anything else that is missing is zero. With `raw_loads`, disturbances are left unfiltered.
    """
    time = samples.time
    lacks_v = lacking_velocity(samples)
    lacks_a = ~samples.measured("a")
    values = {name: np.nan_to_num(array) for name, array in samples.values.items()}
    if (lacks_a & ~lacks_v).any():
        velocity = smoothing.spline(time, values["v"][:, lacks_a])
        values["a"][:, lacks_a] = velocity(time, 1)

    filters_input = np.where(samples.plant.is_control, smoothing.stated, not raw_loads)
    filtered_columns = {
        "v": ~lacks_v & _is_smoothed(samples, smoothing),
        "a": ~lacks_a & smoothing.stated,
        "u": samples.measured("u") & filters_input,
    }
    for name, columns in filtered_columns.items():
        if smoothing.cutoff and columns.any():
            spline = smoothing.spline(time, values[name][:, columns])
            values[name][:, columns] = spline(time)

    if (_is_smoothed(samples, smoothing) | lacks_v).any():
        _differentiate_positions(samples, smoothing, values)
    rows = samples.reported_rows
    return {name: array[rows] for name, array in values.items()}


def _differentiate_positions(
    samples: Samples, smoothing: Smoothing, values: dict[str, Array]
) -> None:
    """Smooth the positions in `values`, and fill in the rates that must come from them."""
    layout = samples.plant.tree.coordinates
    lacks_v = lacking_velocity(samples)
    lacks_both = lacks_v & ~samples.measured("a")
    positions = layout.position_indices(np.flatnonzero(lacks_v | _is_smoothed(samples, smoothing)))
    spline = smoothing.spline(samples.time, values["q"])
    for rows in chunks(len(samples.time), _BLOCK):
        time = samples.time[rows]
        q, v, a = layout.from_position_rates(spline(time), spline(time, 1), spline(time, 2))
        values["q"][rows, positions] = q[:, positions]
        values["v"][rows, lacks_v] = v[:, lacks_v]
        values["a"][rows, lacks_both] = a[:, lacks_both]


def velocity_noise(samples: Samples, smoothing: Smoothing) -> tuple[Array, float]:
    """Estimate the noise of each velocity as it is used, if that of the samples is white.

    Returns:
        Its standard deviation (nv,), and the frequency (Hz) up to which it reaches.
    """
    lacks_v = lacking_velocity(samples)
    rate = sample_rate(samples.time)
    band = smoothing.cutoff or rate / 2
    if len(samples.time) < FEWEST_SAMPLES:
        return np.zeros(len(lacks_v)), band
    raw = np.where(lacks_v, samples.travel(), samples.values["v"])
    # These are the RMS gains for white noise of a filter with that band, and of its derivative.
    filter_gain = np.sqrt(2 * band / rate)
    derivative_gain = 2 * np.pi * band * filter_gain / np.sqrt(3)
    gain = np.where(
        lacks_v, derivative_gain, np.where(_is_smoothed(samples, smoothing), filter_gain, 1)
    )
    return np.asarray(_sample_noise(raw) * gain), band


def _sample_noise(values: Array) -> Array:
    """Estimate the standard deviation (k,) of the noise in each column of values (N, k)."""
    # A fourth difference has no motion left in it, and 70 times the variance of the noise.
    differences = np.abs(np.diff(values, 4, axis=0))
    noise = _DEVIATION_PER_MEDIAN * np.median(differences, axis=0) / np.sqrt(70)
    # An encoder at rest shows no noise between its counts, and then flickers by a whole one.
    steps = np.abs(np.diff(values, axis=0))
    least_step = steps.min(axis=0, where=steps > 0, initial=np.inf)
    is_quantised = (steps == 0).any(axis=0) & np.isfinite(least_step)
    count = np.where(is_quantised, least_step, 0.0)
    return np.asarray(np.maximum(noise, count / np.sqrt(12)))


def with_loops_closed(samples: Samples, q: Array, v: Array, a: Array) -> tuple[float, float, float]:
    """Project the motion onto its loops in place, and return the largest change to q, v and a."""
    plant = samples.plant.anchored(q[0])
    correction = close_in_place(plant, q, v, a)
    has_moved = correction[0] > 0
    if has_moved and lacking_velocity(samples).all() and len(q) >= FEWEST_SAMPLES:
        # Rates of the corrected path belong to it; rates merely projected would not integrate back
        # to it.
        layout = plant.tree.coordinates
        spline = smoothed(samples.time, q, None)
        lacks_a = ~samples.measured("a")
        for rows in chunks(len(q), _BLOCK):
            time = samples.time[rows]
            _, path_v, path_a = layout.from_position_rates(
                q[rows], spline(time, 1), spline(time, 2)
            )
            v[rows] = path_v
            a[rows, lacks_a] = path_a[:, lacks_a]
        close_in_place(plant, q, v, a)
    return correction


def _warn_of_a_removed_vibration(samples: Samples, coordinates: Array, cutoff: float) -> None:
    """Warn if what a cut-off (Hz) removes from one of these coordinates is a strong tone."""
    travel = samples.travel()[:, coordinates]
    scale = samples.plant.tree.step[coordinates]
    spline = smoothed(samples.time, travel, cutoff, AUTOMATIC_ORDER)
    removed = travel - spline(samples.time)
    rows = stretch_around_peak(norm(removed))
    time = samples.time[rows]
    removed = removed[rows]
    kept_acceleration = np.abs(spline(time, 2) / scale).max()

    frequencies = np.fft.rfftfreq(len(time), 1 / sample_rate(time))
    window = np.hanning(len(time))[:, None]
    powers = np.abs(np.fft.rfft(removed * window, axis=0)) ** 2
    for column, power in enumerate(powers.T):
        cycles = int(power.argmax())
        share = _share_near_peak(power)
        if share <= _LEAST_TONE_SHARE or cycles < _LEAST_TONE_CYCLES:
            continue
        amplitude = float(np.sqrt(2 * share) * removed[:, column].std())
        frequency = float(frequencies[cycles])
        acceleration = amplitude / scale[column] * (2 * np.pi * frequency) ** 2
        # At a steady speed, an encoder's counts make a tone of their own, a third of a count high.
        count = encoder_count(np.diff(travel[rows, column]))
        if amplitude > 0.5 * count and acceleration > _LEAST_TONE_EFFECT * kept_acceleration:
            heading = samples.position_heading(int(coordinates[column]))
            message = (
                f"'{heading}' vibrates by {amplitude:.2g} (SI) at {frequency:.3g} Hz, and the "
                f"automatic cut-off of {cutoff:.3g} Hz removes that. If the vibration is real, "
                "the torques are far too low: give a --lowpass of twice its frequency."
            )
            warn("vibration_removed", message, column=heading, frequency=frequency)
            return


def _share_near_peak(power: Array) -> float:
    """Return the share of a power spectrum that lies in a narrow band about its peak."""
    peak = int(power.argmax())
    half_width = max(2, _TONE_BAND * peak)  # the window spreads a pure tone by two bins
    is_near = np.abs(np.arange(len(power)) - peak) <= half_width
    return float(power[is_near].sum() / max(power.sum(), 1e-300))
