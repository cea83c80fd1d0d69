"""The time column: its unit, its order, and whether it can be believed."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import median_filter

from ...core.arrays import Array, scalar
from ...core.errors import AffineDriftError
from ...core.notices import warn
from ..cutoff import Choice
from .samples import Samples

# A gap is long when it exceeds both.
LONGEST_GAP_SAMPLES = 10
LONGEST_GAP_SECONDS = 0.04
# Dates from 1973 on. Each unit is a thousand times the last, so the size of a date gives its unit.
_CALENDAR = {"ns": 1e17, "us": 1e14, "ms": 1e11, "s": 1e8}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_UNIT_WORDS = {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds"}
# Stamps are replaced by an even clock where that makes accelerations which change this much this
# many times steadier.
_UNSTEADY = 0.02
_STEADIER = 4.0


def check_clock(samples: Samples, start: float | None, end: float | None) -> None:
    """`start` and `end` (s) choose the rows to report."""
    _count_from_the_first(samples)
    _choose_span(samples, start, end)
    _drop_repeated_rows(samples)
    samples.end_at(_reversals(samples.time))
    for index in _reversals(samples.time)[:1] + 1:
        raise AffineDriftError(
            f"{samples.row(index)}, column 'time': time goes from {samples.time[index - 1]:g} to "
            f"{samples.time[index]:g} s, but it must increase. Sort the rows, remove repeated "
            "ones, or save more decimals."
        )
    samples.end_at(pauses(samples.time))
    for index in pauses(samples.time)[:1] + 1:
        before, after = samples.time[index - 1 : index + 1]
        raise AffineDriftError(
            f"{samples.row(index)}, column 'time': there is a gap of {after - before:.3g} s "
            "before this row, too long to bridge. Analyse the two parts separately, with --end "
            f"{before:.10g} and --start {after:.10g}."
        )


def _reversals(time: Array) -> Array:
    """The rows after which time does not increase."""
    return np.flatnonzero(~(np.diff(time) > 0))


def pauses(time: Array) -> Array:
    """The rows after which the clock has a long gap."""
    steps = np.diff(time)
    if len(steps) < 3:
        return np.zeros(0, dtype=int)
    usual = median_filter(steps, 11, mode="mirror") if len(steps) > 10 else np.median(steps)
    return np.flatnonzero(
        steps > np.maximum((LONGEST_GAP_SAMPLES + 1.5) * usual, LONGEST_GAP_SECONDS)
    )


def _count_from_the_first(samples: Samples) -> None:
    """Seconds since 1970 would leave an integrator too few digits."""
    first = float(samples.time[0])
    unit = next((unit for unit, least in _CALENDAR.items() if first > least), None)
    if unit is None:
        return
    unit = "s" if samples.clock_stated else unit
    origin = first * _SECONDS[unit]
    samples.time = np.round((samples.time - first) * _SECONDS[unit], 6)
    samples.clock_stated = True
    samples.note(time_origin=origin)
    message = (
        f"The times are calendar times, in {_UNIT_WORDS[unit]}. They are counted from the first, "
        f"{origin:.6f} s."
    )
    warn("calendar_time", message, origin=origin)


def _choose_span(samples: Samples, start: float | None, end: float | None) -> None:
    start = -np.inf if start is None else scalar(start, "start")
    end = np.inf if end is None else scalar(end, "end")
    wanted = (samples.time >= start - 1e-9) & (samples.time <= end + 1e-9)
    if not wanted.any():
        raise AffineDriftError(
            f"no row lies from start ({start:g} s) to end ({end:g} s). The log runs from "
            f"{samples.time[0]:g} to {samples.time[-1]:g} s."
        )
    samples.reported = wanted


def _drop_repeated_rows(samples: Samples) -> None:
    """A row that was saved twice, as OpenSim's tools save their last, adds nothing."""
    repeats = np.flatnonzero(np.diff(samples.time) == 0) + 1
    if not repeats.size:
        return
    for values in samples.values.values():
        allowed = 1e-6 * (1 + np.abs(values[repeats]))
        repeats = repeats[~(np.abs(values[repeats] - values[repeats - 1]) > allowed).any(axis=1)]
    if repeats.size:
        samples.keep(np.delete(np.arange(len(samples.time)), repeats))
        samples.note(repeated_rows=len(repeats))


def check_clock_unit(samples: Samples, rates_confirm_it: bool) -> None:
    steps = np.diff(samples.time)
    if not (samples.clock_stated or rates_confirm_it) and len(steps) > 2 and np.median(steps) >= 1:
        raise samples.refusal(
            f"column 'time': the rows are {np.median(steps):g} apart, which looks like "
            "milliseconds, microseconds, nanoseconds or frame numbers. State the unit with "
            "--time-unit, or write 'time (ms)' or 'time (s)' in the heading."
        )


def steady_clock(samples: Samples, choose: Callable[[Array], Choice]) -> Choice:
    """The cut-off that `choose` gives for the stamps or, if readings plainly came at an even rate,
    for that clock.
    """
    time = samples.time
    choice = choose(samples.time)
    even = np.linspace(time[0], time[-1], len(time))
    error = float(np.abs(time - even).max())
    if choice.change < _UNSTEADY or error < 1e-3 * (even[1] - even[0]):
        return choice
    evened = choose(even)
    if _STEADIER * evened.change > choice.change:
        return choice
    samples.time = even
    warn(
        "clock_evened",
        f"The time stamps wander by up to {1000 * error:.3g} ms, but the readings are smooth only "
        f"on an even clock. They are taken to be {1000 * (even[1] - even[0]):.4g} ms apart.",
        error=error,
    )
    return evened
