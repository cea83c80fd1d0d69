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
# The least date in each unit, which is in 1973. Each unit is a thousand times the last, so the size
# of a date gives its unit.
_LEAST_DATE = {"nanoseconds": 1e17, "microseconds": 1e14, "milliseconds": 1e11, "seconds": 1e8}
_IN_SECONDS = {"nanoseconds": 1e-9, "microseconds": 1e-6, "milliseconds": 1e-3, "seconds": 1.0}
# Stamps are replaced by an even clock if the accelerations change about their cut-off by at least
# the first share, and the even clock makes that this many times less.
_UNSTEADY = 0.02
_STEADIER = 4.0


def check_clock(samples: Samples, start: float | None, end: float | None) -> None:
    """Mark the rows from `start` to `end` (s), and refuse a reversal or pause among them."""
    _count_dates_from_the_first(samples)
    _choose_span(samples, start, end)
    _drop_repeated_rows(samples)
    _check_increasing(samples)
    _check_no_pause(samples)


def _count_dates_from_the_first(samples: Samples) -> None:
    """Make calendar times start at zero, since they would leave an integrator too few digits."""
    first = float(samples.time[0])
    units = [unit for unit, least in _LEAST_DATE.items() if first > least]
    if not units:
        return
    unit = "seconds" if samples.clock_stated else units[0]
    origin = first * _IN_SECONDS[unit]
    samples.time = np.round((samples.time - first) * _IN_SECONDS[unit], 6)
    samples.clock_stated = True
    samples.note(time_origin=origin)
    message = (
        f"The times are calendar times, in {unit}. They are counted from the first, {origin:.6f} s."
    )
    warn("calendar_time", message, origin=origin)


def _choose_span(samples: Samples, start: float | None, end: float | None) -> None:
    start = -np.inf if start is None else scalar(start, "start")
    end = np.inf if end is None else scalar(end, "end")
    time = samples.time
    is_wanted = (time >= start - 1e-9) & (time <= end + 1e-9)
    if not is_wanted.any():
        raise AffineDriftError(
            f"no row lies from start ({start:g} s) to end ({end:g} s). The log runs from "
            f"{time[0]:g} to {time[-1]:g} s."
        )
    samples.reported = is_wanted


def _drop_repeated_rows(samples: Samples) -> None:
    """Drop each row that only repeats the one before, as OpenSim's tools repeat their last."""
    repeats = np.flatnonzero(np.diff(samples.time) == 0) + 1
    for values in samples.values.values():
        tolerance = 1e-6 * (1 + np.abs(values[repeats]))
        differs = np.abs(values[repeats] - values[repeats - 1]) > tolerance
        repeats = repeats[~differs.any(axis=1)]
    if repeats.size:
        samples.keep(np.delete(np.arange(len(samples.time)), repeats))
        samples.note(repeated_rows=len(repeats))


def _check_increasing(samples: Samples) -> None:
    samples.cut_at_breaks(_reversals(samples.time))
    remaining = _reversals(samples.time)
    if remaining.size:
        row = remaining[0] + 1
        before, after = samples.time[row - 1 : row + 1]
        raise AffineDriftError(
            f"{samples.row(row)}, column 'time': time goes from {before:g} to {after:g} s, but it "
            "must increase. Sort the rows, remove repeated ones, or save more decimals."
        )


def _reversals(time: Array) -> Array:
    """Return the rows after which time does not increase."""
    return np.flatnonzero(~(np.diff(time) > 0))


def _check_no_pause(samples: Samples) -> None:
    samples.cut_at_breaks(pauses(samples.time))
    remaining = pauses(samples.time)
    if remaining.size:
        row = remaining[0] + 1
        before, after = samples.time[row - 1 : row + 1]
        raise AffineDriftError(
            f"{samples.row(row)}, column 'time': there is a gap of {after - before:.3g} s "
            "before this row, too long to bridge. Analyse the two parts separately, with --end "
            f"{before:.10g} and --start {after:.10g}."
        )


def pauses(time: Array) -> Array:
    """Return the rows after which the clock has a long gap."""
    steps = np.diff(time)
    if len(steps) < 3:
        return np.zeros(0, dtype=int)
    usual = median_filter(steps, 11, mode="mirror") if len(steps) > 10 else np.median(steps)
    # With n rows missing, a step is n + 1 usual ones. Another half allows for jitter.
    longest = np.maximum((LONGEST_GAP_SAMPLES + 1.5) * usual, LONGEST_GAP_SECONDS)
    return np.flatnonzero(steps > longest)


def check_clock_unit(samples: Samples, rates_confirm_it: bool) -> None:
    """Refuse a clock without a unit whose steps are too long for seconds."""
    steps = np.diff(samples.time)
    if samples.clock_stated or rates_confirm_it or len(steps) <= 2:
        return
    step = np.median(steps)
    if step >= 1:
        raise samples.refusal(
            f"column 'time': the rows are {step:g} apart, which looks like "
            "milliseconds, microseconds, nanoseconds or frame numbers. State the unit with "
            "--time-unit, or write 'time (ms)' or 'time (s)' in the heading."
        )


def steady_clock(samples: Samples, choose: Callable[[Array], Choice]) -> Choice:
    """Choose a cut-off, first evening out the clock if the readings plainly came at an even rate.

    Args:
        samples: Their `time` is replaced if it is evened.
        choose: Gives the cut-off for the samples at these times (N,).
    """
    stamps = samples.time
    choice = choose(stamps)
    even_time = np.linspace(stamps[0], stamps[-1], len(stamps))
    if choice.change < _UNSTEADY:
        return choice
    step = even_time[1] - even_time[0]
    error = float(np.abs(stamps - even_time).max())
    if error < 1e-3 * step:
        return choice
    even_choice = choose(even_time)
    if _STEADIER * even_choice.change > choice.change:
        return choice
    samples.time = even_time
    message = (
        f"The time stamps wander by up to {1000 * error:.3g} ms, but the readings are smooth only "
        f"on an even clock. They are taken to be {1000 * step:.4g} ms apart."
    )
    warn("clock_evened", message, error=error)
    return even_choice
