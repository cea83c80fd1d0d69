"""A steady vibration that the automatic cut-off took for noise. Only the user knows whether it is real."""

import numpy as np

from .._arrays import Array, norm
from .._notices import warn
from .checks.jumps import encoder_count
from .checks.samples import Samples
from .cutoff import AUTOMATIC_ORDER, stretch_around_peak
from .smoothing import sample_rate, smoothed

_BAND = 0.06  # of its frequency, to either side
_LEAST_SHARE = 0.5  # of all that was removed; white noise has a few hundredths in so narrow a band
_LEAST_CYCLES = 10
_LEAST_EFFECT = 0.3  # of the largest acceleration that was kept


def warn_of_a_removed_vibration(samples: Samples, columns: Array, cutoff: float) -> None:
    """`columns` (nv,) marks the coordinates whose positions are differentiated."""
    travel, step = samples.travel()[:, columns], samples.plant.tree.step[columns]
    spline = smoothed(samples.time, travel, cutoff, AUTOMATIC_ORDER)
    rows = stretch_around_peak(norm(travel - spline(samples.time)))
    time, travel = samples.time[rows], travel[rows]
    removed, frequencies = travel - spline(time), np.fft.rfftfreq(len(time), 1 / sample_rate(time))
    kept = np.abs(spline(time, 2) / step).max()
    powers = np.abs(np.fft.rfft(removed * np.hanning(len(time))[:, None], axis=0)) ** 2
    for k, power in enumerate(powers.T):
        peak = int(power.argmax())
        share = power[np.abs(np.arange(len(power)) - peak) <= max(2, _BAND * peak)].sum() / max(power.sum(), 1e-300)
        amplitude, frequency = float(np.sqrt(2 * share) * removed[:, k].std()), float(frequencies[peak])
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
                f"'{heading}' vibrates by {amplitude:.2g} (SI) at {frequency:.3g} Hz, and the automatic cut-off of "
                f"{cutoff:.3g} Hz removes that. If the vibration is real, the torques are far too low: give a "
                "--lowpass of twice its frequency.",
                column=heading,
                frequency=frequency,
            )
            return
