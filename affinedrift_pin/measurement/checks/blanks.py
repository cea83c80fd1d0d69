"""Rows that lack a reading: blank cells, and readings that were only held."""

import numpy as np
from scipy.interpolate import make_interp_spline

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ..smoothing import FEWEST_SAMPLES, gaps
from .clock import LONGEST_GAP_SAMPLES, LONGEST_GAP_SECONDS
from .samples import Samples

# Readings that last for fewer rows than this on average repeat only by chance.
_LEAST_HOLD = 1.1


def trim_ends(samples: Samples) -> None:
    """Refuse long gaps. Drop the first and last rows while they lack a position or an input."""
    _hold_the_last_inputs(samples)
    columns = samples.measured_columns(*samples.values)
    for key in columns:
        samples.cut_at_rows(_in_long_gaps(samples.time, samples.column(*key)))
    is_complete = np.ones(len(samples.time), dtype=bool)
    for name, index in columns:
        _refuse_long_gap(samples, name, index)
        if name in ("v", "a"):
            continue
        for first, stop in gaps(np.isnan(samples.column(name, index))):
            if first == 0 or stop == len(samples.time):
                is_complete[first:stop] = False
    if not (is_complete & samples.reported).any():
        raise AffineDriftError("no row has every position and input. Fill in the blank cells.")
    dropped = int((samples.reported & ~is_complete).sum())
    if dropped:
        message = f"{dropped} rows at the start or end have blank cells, and are left out."
        warn("ends_dropped", message, rows=dropped)
    if not is_complete.all():
        samples.keep(is_complete)


def _hold_the_last_inputs(samples: Samples) -> None:
    """Fill a last row that has no input at all from the one before.

    Optimal-control tools give an input for each step between states, and so one fewer.
    """
    u = samples.values["u"]
    if len(u) > 1 and samples.measured("u").any() and np.isnan(u[-1]).all():
        u[-1] = u[-2]


def _refuse_long_gap(samples: Samples, name: str, index: int) -> None:
    long_gaps = gaps(_in_long_gaps(samples.time, samples.column(name, index)))
    if long_gaps.size:
        first, stop = long_gaps[0]
        raise AffineDriftError(
            f"{samples.place(name, index, first)}: a gap of {stop - first} rows starts here, "
            f"over the limit of {LONGEST_GAP_SAMPLES} rows or {LONGEST_GAP_SECONDS} s. Fill "
            "it, or analyse the parts separately with --start and --end."
        )


def _in_long_gaps(time: Array, column: Array) -> Array:
    """Mark the blank rows (N,) that are too many to bridge."""
    is_long = np.zeros(len(time), dtype=bool)
    for first, stop in gaps(np.isnan(column)):
        before = max(first - 1, 0)
        after = min(stop, len(time) - 1)
        duration = time[after] - time[before]
        is_long[first:stop] = stop - first > LONGEST_GAP_SAMPLES and duration > LONGEST_GAP_SECONDS
    return is_long


def fill_gaps(samples: Samples) -> None:
    """Interpolate the blank cells of each measured column, and warn of those in reported rows."""
    filled = {}
    for name, index in samples.measured_columns(*samples.values):
        column = samples.column(name, index)
        missing = np.isnan(column)
        if not missing.any():
            continue
        # Positions and velocities are differentiated afterwards. Inputs may step, and a spline
        # would ring.
        degree = 3 if name in ("q", "v") else 1
        _interpolate(samples.time, column, missing, degree)
        count = int((missing & samples.reported).sum())
        if count:
            filled[samples.headings[name, index]] = count
    samples.plant.tree.coordinates.normalised(samples.values["q"])
    if filled:
        samples.note(gaps_filled=filled)
        counts = listed(f"{heading} ({count} rows)" for heading, count in filled.items())
        message = f"Short gaps were filled by interpolation: {counts}."
        warn("gaps_filled", message, columns=list(filled))


def _interpolate(time: Array, column: Array, missing: Array, degree: int) -> None:
    """Replace the `missing` rows of a column, in place, from a spline through the others."""
    known = ~missing
    degree = min(degree, int(known.sum()) - 1)
    spline = make_interp_spline(time[known], column[known], k=degree)
    column[missing] = spline(time[missing])


def release_held_readings(samples: Samples) -> None:
    """Interpolate the rows that only repeat a reading, if rates are to be worked out.

    Where a slow sensor was logged at a faster rate, only the first row of each reading is a
    measurement.
    """
    if samples.measured("a").all():
        return
    held = {}
    for key in samples.measured_columns("q", "v"):
        column = samples.column(*key)
        hold = _rows_per_reading(column)
        if hold > _LEAST_HOLD:
            held[samples.headings[key]] = hold
            _interpolate(samples.time, column, _repeated_rows(column, hold), degree=3)
    if held:
        samples.plant.tree.coordinates.normalised(samples.values["q"])
        samples.note(held=held)


def _rows_per_reading(column: Array) -> float:
    """Return for how many rows a reading usually lasts, or 1 if that cannot be told."""
    steps = np.abs(np.diff(column))
    moves = np.flatnonzero(steps > 0)
    if len(moves) < FEWEST_SAMPLES:
        return 1.0
    # An encoder's counts repeat too, but only while they move by one count at a time.
    sizes = steps[moves]
    is_between_large_moves = np.minimum(sizes[1:], sizes[:-1]) > 1.5 * sizes.min()
    holds = np.diff(moves)[is_between_large_moves]
    if len(holds) < len(moves) / 4:
        return 1.0
    is_usual = holds <= 2 * np.median(holds)  # a much longer one is a rest
    return float(holds[is_usual].mean())


def _repeated_rows(column: Array, hold: float) -> Array:
    """Mark the rows (N,) that only repeat a reading, given that one lasts for `hold` rows.

    A value that lasts for several holds was read afresh in each.
    """
    rows = np.arange(len(column))
    changes = np.r_[True, np.diff(column) != 0]
    last_change = np.maximum.accumulate(np.where(changes, rows, 0))
    never = 2 * len(rows)
    next_change = np.minimum.accumulate(np.where(changes, rows, never)[::-1])[::-1]
    is_due = (rows - last_change) % np.ceil(hold) == 0
    is_read_afresh = is_due & (next_change - rows >= hold / 2)
    is_repeat: Array = ~changes & ~is_read_afresh
    # The log may begin part-way through a reading, which was then taken before its first row.
    is_repeat[0] = next_change[1] < np.floor(hold)
    return is_repeat
