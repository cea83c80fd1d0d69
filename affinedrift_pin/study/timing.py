"""The times that an analysis turns on: where outcomes are read, and where branches start."""

from dataclasses import dataclass

import numpy as np

from ..analysis.what_if.branches import branch_ground
from ..analysis.what_if.cut_outs import CUT_OUT_SPAN
from ..core.arrays import Array
from ..motion.events import contact_events
from ..motion.motion import Motion
from .context import MotionContext
from .options import Options

_BRANCHES = 10
_BRANCHES_ON_FOOT = 5  # each costs far more, since held feet take the general solve
# In a motion longer than this (s), branches stop after one second: by then little of the start is
# left in them.
_LONGEST_WHOLE = 3.0
_HORIZON = 1.0
_WITHIN_A_STEP = 0.1  # s, which fits in a walk's double support


@dataclass(frozen=True)
class Timing:
    """All in seconds."""

    #: When outcomes are read.
    moment: float
    #: Where the energy, the accounting and the ensemble begin: at the motion's start, or at a named
    #: event.
    start: float
    #: The earliest time from which a simulation is run up to `moment`, as the sensitivity's and the
    #: ensemble's are.
    recent: float
    #: Where branches begin, and how long after that they are read. Without horizons, they are read
    #: at `moment`.
    starts: list[float]
    horizons: tuple[float, ...]
    #: The branch that the page and the headline show.
    shown: float | None


def timing_of(motion: Motion, context: MotionContext, options: Options) -> Timing:
    """Choose the times, where the options and the domain leave them open."""
    time = motion.time
    moment = float([time[-1], *context.events.values()][-1])
    first = float(time[0]) if context.start is None else context.start
    is_long = moment - first > _LONGEST_WHOLE
    # A branch on kept feet ends at their next change, so it has to be short, and to start soon
    # enough before one.
    ground = branch_ground(motion)
    changes = [event.time for event in contact_events(motion)] if ground == "kept" else []
    # A robot that has only its feet to land on falls through the floor soon after its torques go.
    is_legged_log = ground == "coulomb" and motion.plant.is_supported
    is_walk = (bool(changes) or is_legged_log) and not context.events

    horizons = options.horizon
    if not horizons and not options.arrival:
        if is_walk:
            horizons = (_WITHIN_A_STEP,)
        elif is_long:
            horizons = (CUT_OUT_SPAN if motion.has_measured_controls else _HORIZON,)
    latest = max(first, moment - max(horizons, default=0.0))

    count = options.branches
    if count is None:
        count = _BRANCHES_ON_FOOT if is_walk or changes else _BRANCHES
    # A branch that is to last until the moment cannot start before the last change of contact.
    earliest = first if horizons else max([first, *(when for when in changes if when < moment)])
    wanted = np.linspace(earliest, latest, count, endpoint=bool(horizons)).tolist()
    if changes and horizons:
        allowed = time[(time >= first) & (time <= latest)]
        wanted = _clear_of(changes, wanted, allowed, max(horizons))

    # A start that was moved up to a sample must still leave room for its horizon.
    last_row = max(0, int(np.searchsorted(time, latest + 1e-9)) - 1)
    last = float(time[last_row]) if horizons else moment
    on_samples = [min(start, last) for start in _on_samples(time, wanted) if start < moment]
    asked = [motion.instant(start, "--ztcf-from") for start in options.ztcf_from]
    # The domain's own branch is not moved to a sample, so that it is as long in every trial.
    usual = (
        [min(motion.instant(context.branch, "branch"), last)] if context.branch and count else []
    )
    usual = [start for start in usual if start < moment]
    starts = sorted({*asked, *usual, *on_samples}) if len(time) > 1 else []

    preferred = asked[0] if asked else context.branch or (first + latest) / 2
    shown = min(starts, key=lambda start: abs(start - preferred), default=None)
    recent = _on_samples(time, [moment - _HORIZON])[0] if is_long else first
    return Timing(moment, first, recent, starts, horizons, shown)


def _clear_of(
    changes: list[float], wanted: list[float], allowed: Array, horizon: float
) -> list[float]:
    """Move each wanted start to the nearest allowed time that has no change within its horizon."""
    ahead = np.array(changes) - allowed[:, None]
    is_cut_short = ((ahead > 0) & (ahead <= horizon + 1e-9)).any(axis=1)
    clear = allowed[~is_cut_short]
    if not clear.size:
        return wanted
    return [float(clear[np.abs(clear - start).argmin()]) for start in wanted]


def _on_samples(time: Array, wanted: list[float]) -> list[float]:
    """The first sample at or after each wanted time."""
    rows = np.searchsorted(time, np.array(wanted) - 1e-9)
    return [float(time[min(row, len(time) - 1)]) for row in rows]
