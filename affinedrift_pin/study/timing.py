"""The times that an analysis turns on: where outcomes are read, and where branches start."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..motion.events import contact_events
from ..motion.motion import Motion
from .framing import MotionContext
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


def timing_of(motion: Motion, framing: MotionContext, options: Options) -> Timing:
    time = motion.time
    moment = float([time[-1], *framing.events.values()][-1])
    first = float(time[0]) if framing.start is None else framing.start
    horizons = options.horizon
    # A branch on measured feet ends at their next change, so it has to be short, and to start soon
    # enough before one.
    ground = motion.ground
    changes = (
        [x.time for x in contact_events(motion)]
        if ground and ground.count and not motion.plant.contacts
        else []
    )
    # A robot that has only its feet to land on falls through the floor soon after its torques go.
    is_walking = bool(changes) or bool(motion.plant.contacts and motion.plant.is_supported)
    if not horizons and not options.arrival and is_walking and not framing.events:
        horizons = (_WITHIN_A_STEP,)
    elif not horizons and not options.arrival and moment - first > _LONGEST_WHOLE:
        horizons = (_HORIZON,)
    latest = max(first, moment - max(horizons, default=0.0))

    usual = _BRANCHES_ON_FOOT if is_walking and not framing.events else _BRANCHES
    count = usual if options.branches is None else options.branches
    wanted = np.linspace(first, latest, count, endpoint=bool(horizons)).tolist()
    if changes and horizons and count:
        ahead = np.array(changes) - time[:, None]
        roomy = time[
            (time >= first)
            & (time <= latest)
            & ~((ahead > 0) & (ahead <= max(horizons) + 1e-9)).any(axis=1)
        ]
        wanted = (
            [float(roomy[np.abs(roomy - start).argmin()]) for start in wanted]
            if roomy.size
            else wanted
        )
    if framing.branch and count:
        wanted.append(framing.branch)
    asked = [motion.instant(start, "--ztcf-from") for start in options.ztcf_from]
    # A start that was moved up to a sample must still leave room for its horizon.
    last = (
        float(time[max(0, int(np.searchsorted(time, latest + 1e-9)) - 1)]) if horizons else moment
    )
    on_samples = [min(start, last) for start in _on_samples(time, wanted) if start < moment]
    starts = sorted({*asked, *on_samples}) if len(time) > 1 else []

    preferred = asked[0] if asked else framing.branch or (first + latest) / 2
    shown = min(starts, key=lambda start: abs(start - preferred), default=None)
    recent = _on_samples(time, [moment - _HORIZON])[0] if moment - first > _LONGEST_WHOLE else first
    return Timing(moment, first, recent, starts, horizons, shown)


def _on_samples(time: Array, wanted: list[float]) -> list[float]:
    """The first sample at or after each wanted time."""
    rows = np.searchsorted(time, np.array(wanted) - 1e-9)
    return [float(time[min(row, len(time) - 1)]) for row in rows]
