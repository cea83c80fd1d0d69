"""The rates that samples lack, from a smoothing spline."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import BSpline

from .._arrays import Array, chunks, scalar
from .._notices import warn
from ..affine.projection import close_in_place
from ..motion.provenance import Filter
from .checks.clock import steady_clock
from .checks.samples import Samples
from .cutoff import AUTOMATIC_ORDER, CLEAR, FEWEST_TO_TRUST, automatic_cutoff
from .smoothing import FEWEST_SAMPLES, sample_rate, smoothed
from .vibration import warn_of_a_removed_vibration

# A stated cut-off uses the order that is customary in biomechanics.
_STATED_ORDER = 3
_BLOCK = 8192


@dataclass(frozen=True)
class Smoothing:
    """With a `stated` cut-off (Hz) every measured column is filtered alike; otherwise only what is differentiated,
    and the measured loads that go with it.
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
        how = "with a Whittaker penalty" if self.cutoff else "through the samples, which show no noise"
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
    lacks_v, lacks_a, step = lacking_velocity(samples), ~samples.measured("a"), samples.plant.tree.step
    if not (lacks_v | lacks_a).any():
        return Smoothing(None, False)
    positions = (samples.travel() / step)[:, lacks_v]
    velocities = (samples.values["v"] / step)[:, lacks_a & ~lacks_v]
    choice = steady_clock(samples, lambda time: automatic_cutoff(time, positions, velocities))
    count = len(samples.time)
    if count < FEWEST_TO_TRUST and choice.change > CLEAR:
        warn(
            "too_short_to_smooth",
            f"UNRELIABLE: {count} samples are too short a motion to smooth: noise cannot be told from movement, so "
            "the accelerations and torques may be far off. Give a longer motion, or choose a cut-off with --lowpass.",
            severe=True,
            samples=count,
        )
    if choice.cutoff and lacks_v.any():
        warn_of_a_removed_vibration(samples, lacks_v, choice.cutoff)
    return Smoothing(choice.cutoff, False)


def smoothed_values(samples: Samples, smoothing: Smoothing, raw_loads: bool = False) -> dict[str, Array]:
    """Every field at the reported rows, with the missing rates filled in. What else is missing is zero."""
    time, layout = samples.time, samples.plant.tree.coordinates
    lacks_v, lacks_a = lacking_velocity(samples), ~samples.measured("a")
    values = {name: np.nan_to_num(array) for name, array in samples.values.items()}
    q, v, a = values["q"], values["v"], values["a"]
    if (lacks_a & ~lacks_v).any():
        a[:, lacks_a] = smoothing.spline(time, v[:, lacks_a])(time, 1)
    inputs = samples.measured("u") & np.where(samples.plant.is_control, smoothing.stated, not raw_loads)
    for name, columns in (("v", ~lacks_v & smoothing.stated), ("a", ~lacks_a & smoothing.stated), ("u", inputs)):
        if smoothing.cutoff and columns.any():
            values[name][:, columns] = smoothing.spline(time, values[name][:, columns])(time)
    if smoothing.stated or lacks_v.any():
        spline = smoothing.spline(time, q)
        replaced = slice(None) if smoothing.stated else layout.position_indices(np.flatnonzero(lacks_v))
        for part in chunks(len(time), _BLOCK):
            path = layout.from_position_rates(*(spline(time[part], derivative) for derivative in range(3)))
            q[part, replaced], v[part, lacks_v] = path[0][:, replaced], path[1][:, lacks_v]
            a[part, lacks_v & lacks_a] = path[2][:, lacks_v & lacks_a]
    return {name: array[samples.reported_rows] for name, array in values.items()}


def velocity_noise(samples: Samples, smoothing: Smoothing) -> Array:
    """(nv,): the standard deviation of each velocity as it is used, taking the noise to be white."""
    time, lacks_v = samples.time, lacking_velocity(samples)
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
        noise * np.where(lacks_v, 2 * np.pi * band * passed / np.sqrt(3), passed if smoothing.stated else 1)
    )


def with_loops_closed(samples: Samples, q: Array, v: Array, a: Array) -> tuple[float, float, float]:
    """Project the motion in place, and return the largest change to q, to v and to a."""
    time, plant = samples.time, samples.plant.anchored(q[0])
    correction = close_in_place(plant, q, v, a)
    if lacking_velocity(samples).all() and correction[0] > 0 and len(time) >= FEWEST_SAMPLES:
        # Rates of the corrected path belong to it; rates merely projected would not integrate back to it.
        spline, lacks_a = smoothed(time, q, None), ~samples.measured("a")
        for part in chunks(len(time), _BLOCK):
            rates = (spline(time[part], 1), spline(time[part], 2))
            _, v[part], derived = plant.tree.coordinates.from_position_rates(q[part], *rates)
            a[part, lacks_a] = derived[:, lacks_a]
        close_in_place(plant, q, v, a)
    return correction
