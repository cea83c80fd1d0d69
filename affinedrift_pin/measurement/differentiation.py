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
_BLOCK = 8192


@dataclass(frozen=True)
class Smoothing:
    """With a `stated` cut-off (Hz) every measured column is filtered alike; otherwise only what is
    differentiated, and the measured loads that go with it.
    """

    cutoff: float | None
    stated: bool

    @property
    def order(self) -> int:
        return _STATED_ORDER if self.stated else AUTOMATIC_ORDER

    def times(self, factor: float, time: Array) -> "Smoothing":
        if self.cutoff is None or factor == 1:
            return self
        return replace(self, cutoff=min(self.cutoff * factor, 0.49 * sample_rate(time)))

    def spline(self, time: Array, values: Array) -> BSpline:
        return smoothed(time, values, self.cutoff, self.order)

    def as_filter(self) -> Filter:
        how = (
            "with a Whittaker penalty"
            if self.cutoff
            else "through the samples, which show no noise"
        )
        return Filter(
            method=f"quintic spline {how}",
            cutoff_hz=self.cutoff,
            order=self.order if self.cutoff else None,
            chosen="by the user" if self.stated else "from the data",
        )


def lacking_velocity(samples: Samples) -> Array:
    """(nv,): whose velocity has to come from q. A floating joint's needs all six columns or none."""
    lacking = ~samples.measured("v")
    for _, start in samples.plant.tree.coordinates.floating:
        lacking[start : start + 6] = lacking[start : start + 6].any()
    return lacking


def chosen_smoothing(samples: Samples, lowpass: float | None) -> Smoothing:
    if lowpass is not None:
        return Smoothing(scalar(lowpass, "lowpass"), True)
    lacks_v = lacking_velocity(samples)
    lacks_a = ~samples.measured("a")
    step = samples.plant.tree.step
    if not (lacks_v | lacks_a).any():
        return Smoothing(None, False)
    positions = (samples.travel() / step)[:, lacks_v]
    velocities = (samples.values["v"] / step)[:, lacks_a & ~lacks_v]
    choice = steady_clock(samples, lambda time: automatic_cutoff(time, positions, velocities))
    count = len(samples.time)
    if count < FEWEST_TO_TRUST and choice.change > CLEAR:
        warn(
            "too_short_to_smooth",
            f"These {count} samples are too short a motion to smooth: noise cannot be told "
            "from movement, so the accelerations and torques may be far off. Give a longer "
            "motion, or choose a cut-off with --lowpass.",
            severe=True,
            samples=count,
        )
    if choice.cutoff and lacks_v.any():
        warn_of_a_removed_vibration(samples, lacks_v, choice.cutoff)
    return Smoothing(choice.cutoff, False)


def smoothed_values(
    samples: Samples, smoothing: Smoothing, raw_loads: bool = False
) -> dict[str, Array]:
    """Every field at the reported rows, with the missing rates filled in.

    What else is missing is zero.
    """
    time = samples.time
    layout = samples.plant.tree.coordinates
    lacks_v = lacking_velocity(samples)
    lacks_a = ~samples.measured("a")
    values = {name: np.nan_to_num(array) for name, array in samples.values.items()}
    q = values["q"]
    v = values["v"]
    a = values["a"]
    if (lacks_a & ~lacks_v).any():
        a[:, lacks_a] = smoothing.spline(time, v[:, lacks_a])(time, 1)
    inputs = samples.measured("u") & np.where(
        samples.plant.is_control, smoothing.stated, not raw_loads
    )
    for name, columns in (
        ("v", ~lacks_v & smoothing.stated),
        ("a", ~lacks_a & smoothing.stated),
        ("u", inputs),
    ):
        if smoothing.cutoff and columns.any():
            values[name][:, columns] = smoothing.spline(time, values[name][:, columns])(time)
    if smoothing.stated or lacks_v.any():
        spline = smoothing.spline(time, q)
        replaced = (
            slice(None) if smoothing.stated else layout.position_indices(np.flatnonzero(lacks_v))
        )
        for part in chunks(len(time), _BLOCK):
            path = layout.from_position_rates(
                *(spline(time[part], derivative) for derivative in range(3))
            )
            q[part, replaced] = path[0][:, replaced]
            v[part, lacks_v] = path[1][:, lacks_v]
            a[part, lacks_v & lacks_a] = path[2][:, lacks_v & lacks_a]
    return {name: array[samples.reported_rows] for name, array in values.items()}


def velocity_noise(samples: Samples, smoothing: Smoothing) -> Array:
    """(nv,): the standard deviation of each velocity as it is used, taking the noise to be white."""
    time = samples.time
    lacks_v = lacking_velocity(samples)
    if len(time) < FEWEST_SAMPLES:
        return np.zeros(len(lacks_v))
    raw = np.where(lacks_v, samples.travel(), samples.values["v"])
    # A fourth difference has no motion left in it, and 70 times the variance of the noise.
    noise = 1.48 * np.median(np.abs(np.diff(raw, 4, axis=0)), axis=0) / np.sqrt(70)
    # An encoder at rest shows no noise between its counts, and then flickers by a whole one.
    steps = np.abs(np.diff(raw, axis=0))
    count = np.where((steps == 0).any(axis=0), np.where(steps > 0, steps, np.inf).min(axis=0), 0.0)
    noise = np.maximum(noise, np.where(np.isfinite(count), count, 0.0) / np.sqrt(12))
    band = smoothing.cutoff or sample_rate(time) / 2
    passed = np.sqrt(2 * band / sample_rate(time))
    return np.asarray(
        noise
        * np.where(
            lacks_v, 2 * np.pi * band * passed / np.sqrt(3), passed if smoothing.stated else 1
        )
    )


def with_loops_closed(samples: Samples, q: Array, v: Array, a: Array) -> tuple[float, float, float]:
    """Project the motion in place, and return the largest change to q, to v and to a."""
    time = samples.time
    plant = samples.plant.anchored(q[0])
    correction = close_in_place(plant, q, v, a)
    if lacking_velocity(samples).all() and correction[0] > 0 and len(time) >= FEWEST_SAMPLES:
        # Rates of the corrected path belong to it; rates merely projected would not integrate back
        # to it.
        spline = smoothed(time, q, None)
        lacks_a = ~samples.measured("a")
        for part in chunks(len(time), _BLOCK):
            rates = (spline(time[part], 1), spline(time[part], 2))
            _, v[part], derived = plant.tree.coordinates.from_position_rates(q[part], *rates)
            a[part, lacks_a] = derived[:, lacks_a]
        close_in_place(plant, q, v, a)
    return correction


_BAND = 0.06  # of its frequency, to either side
_LEAST_SHARE = 0.5  # of all that was removed; white noise has a few hundredths in so narrow a band
_LEAST_CYCLES = 10
_LEAST_EFFECT = 0.3  # of the largest acceleration that was kept


def warn_of_a_removed_vibration(samples: Samples, columns: Array, cutoff: float) -> None:
    """`columns` (nv,) marks the coordinates whose positions are differentiated."""
    travel = samples.travel()[:, columns]
    step = samples.plant.tree.step[columns]
    spline = smoothed(samples.time, travel, cutoff, AUTOMATIC_ORDER)
    rows = stretch_around_peak(norm(travel - spline(samples.time)))
    time = samples.time[rows]
    travel = travel[rows]
    removed = travel - spline(time)
    frequencies = np.fft.rfftfreq(len(time), 1 / sample_rate(time))
    kept = np.abs(spline(time, 2) / step).max()
    powers = np.abs(np.fft.rfft(removed * np.hanning(len(time))[:, None], axis=0)) ** 2
    for k, power in enumerate(powers.T):
        peak = int(power.argmax())
        share = power[np.abs(np.arange(len(power)) - peak) <= max(2, _BAND * peak)].sum() / max(
            power.sum(), 1e-300
        )
        amplitude = float(np.sqrt(2 * share) * removed[:, k].std())
        frequency = float(frequencies[peak])
        # At a steady speed, an encoder's counts make a tone of their own, a third of a count high.
        is_tone = (
            share > _LEAST_SHARE
            and peak >= _LEAST_CYCLES
            and amplitude > 0.5 * encoder_count(np.abs(np.diff(travel[:, k])))
        )
        if is_tone and amplitude / step[k] * (2 * np.pi * frequency) ** 2 > _LEAST_EFFECT * kept:
            heading = samples.position_heading(int(np.flatnonzero(columns)[k]))
            warn(
                "vibration_removed",
                f"'{heading}' vibrates by {amplitude:.2g} (SI) at {frequency:.3g} Hz, and the "
                f"automatic cut-off of {cutoff:.3g} Hz removes that. If the vibration is real, "
                "the torques are far too low: give a --lowpass of twice its frequency.",
                column=heading,
                frequency=frequency,
            )
            return
