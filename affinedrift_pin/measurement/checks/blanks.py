"""Rows that lack a reading: blank cells, and readings that were only held."""

import numpy as np
from scipy.interpolate import make_interp_spline

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ..smoothing import FEWEST_SAMPLES, gaps
from .clock import LONGEST_GAP_SAMPLES, LONGEST_GAP_SECONDS
from .samples import Samples

_LEAST_HOLD = 1.1  # rows a reading; fewer repeats than that are chance


def trim_ends(samples: Samples) -> None:
    """Refuse long gaps. Drop the first and last rows while they lack a position or an input."""
    columns = [
        (name, k)
        for name in samples.values
        for k in np.flatnonzero(samples.measured(name)).tolist()
    ]
    for name, column in columns:
        samples.end_at_rows(_in_long_gaps(samples.time, samples.values[name][:, column]))
    complete = np.ones(len(samples.time), dtype=bool)
    for name, column in columns:
        values = samples.values[name][:, column]
        for first, stop in gaps(_in_long_gaps(samples.time, values))[:1]:
            raise AffineDriftError(
                f"{samples.place(name, column, first)}: a gap of {stop - first} rows starts here, "
                f"over the limit of {LONGEST_GAP_SAMPLES} rows or {LONGEST_GAP_SECONDS} s. Fill "
                "it, or analyse the parts separately with --start and --end."
            )
        for first, stop in gaps(np.isnan(values)):
            if name not in ("v", "a") and (first == 0 or stop == len(values)):
                complete[first:stop] = False
    if not (complete & samples.reported).any():
        raise AffineDriftError("no row has every position and input. Fill in the blank cells.")
    if dropped := int((samples.reported & ~complete).sum()):
        warn(
            "ends_dropped",
            f"{dropped} rows at the start or end have blank cells, and are left out.",
            rows=dropped,
        )
    if not complete.all():
        samples.keep(complete)


def _in_long_gaps(time: Array, column: Array) -> Array:
    """(N,): the blank rows that are too many to bridge."""
    is_long = np.zeros(len(time), dtype=bool)
    for first, stop in gaps(np.isnan(column)):
        span = time[min(stop, len(time) - 1)] - time[max(first - 1, 0)]
        is_long[first:stop] = stop - first > LONGEST_GAP_SAMPLES and span > LONGEST_GAP_SECONDS
    return is_long


def fill_gaps(samples: Samples) -> None:
    filled = {}
    for name, values in samples.values.items():
        for column in np.flatnonzero(
            samples.measured(name) & np.isnan(values).any(axis=0)
        ).tolist():
            missing = np.isnan(values[:, column])
            # Positions are differentiated twice afterwards; inputs may step, and a spline would
            # ring.
            _bridge(samples.time, values[:, column], missing, 3 if name in ("q", "v") else 1)
            if count := int((missing & samples.reported).sum()):
                filled[samples.headings[name, column]] = count
    samples.plant.tree.coordinates.normalised(samples.values["q"])
    if filled:
        samples.note(gaps_filled=filled)
        counts = listed(f"{heading} ({count} rows)" for heading, count in filled.items())
        warn(
            "gaps_filled",
            f"Short gaps were filled by interpolation: {counts}.",
            columns=list(filled),
        )


def _bridge(time: Array, column: Array, missing: Array, degree: int) -> None:
    degree = min(degree, int((~missing).sum()) - 1)
    column[missing] = make_interp_spline(time[~missing], column[~missing], k=degree)(time[missing])


def release_held_readings(samples: Samples) -> None:
    """Where a slow sensor was logged at a faster rate, only the first row of each reading is a
    measurement.
    """
    held = {}
    for name in ("q", "v") if not samples.measured("a").all() else ():
        for index in np.flatnonzero(samples.measured(name)).tolist():
            column = samples.values[name][:, index]
            if (hold := _held_for(column)) > 1:
                held[samples.headings[name, index]] = hold
                _bridge(samples.time, column, _stale(column, hold), 3)
    if held:
        samples.plant.tree.coordinates.normalised(samples.values["q"])
        samples.note(held=held)


def _held_for(column: Array) -> float:
    """For how many rows each reading is repeated; 1 if they are not."""
    steps = np.abs(np.diff(column))
    moves = np.flatnonzero(steps > 0)
    if len(moves) < FEWEST_SAMPLES:
        return 1.0
    # An encoder's counts repeat too, but only while they move by one count at a time.
    sizes = steps[moves]
    runs = np.diff(moves)[np.minimum(sizes[1:], sizes[:-1]) > 1.5 * sizes.min()]
    if len(runs) < len(moves) / 4:
        return 1.0
    usual = float(runs[runs <= 2 * np.median(runs)].mean())
    return usual if usual > _LEAST_HOLD else 1.0


def _stale(column: Array, hold: float) -> Array:
    """(N,): the rows that only repeat a reading.

    A value that lasts for several holds was read afresh in each.
    """
    rows = np.arange(len(column))
    changes = np.r_[True, np.diff(column) != 0]
    since = rows - np.maximum.accumulate(np.where(changes, rows, 0))
    until = np.minimum.accumulate(np.where(changes, rows, 2 * len(rows))[::-1])[::-1] - rows
    stale = ~changes & ((since % np.ceil(hold) != 0) | (until < hold / 2))
    # The log may begin part-way through a reading, which was then taken before its first row.
    stale[0] = until[1] + 1 < np.floor(hold)
    return np.asarray(stale)
