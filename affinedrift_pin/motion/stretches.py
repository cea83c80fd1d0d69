"""The smooth stretches of a motion, between its changes of contact."""

from dataclasses import dataclass, replace

import numpy as np

from .motion import Change, Motion

# A sample this close (s) to a change stands for the state there. Splines and Simpson's rule could
# not use both.
_SAME_INSTANT = 1e-7


@dataclass(frozen=True, eq=False)
class Stretch:
    """Part of a motion without a jump.

    It runs from change to change, and `ends_in` is None for the last.
    """

    motion: Motion
    #: Which of its rows are the whole motion's own samples.
    samples: slice
    ends_in: Change | None


def stretches(motion: Motion) -> list[Stretch]:
    changes = [
        change for change in motion.changes if motion.time[0] < change.time <= motion.time[-1]
    ]
    if not changes:
        return [Stretch(motion, slice(0, len(motion.time)), None)]
    cuts = [0, *np.searchsorted(motion.time, [change.time for change in changes]), len(motion.time)]
    found = []
    for k, (opening, closing) in enumerate(zip([None, *changes], [*changes, None], strict=True)):
        own = motion.part(slice(cuts[k], cuts[k + 1]))
        pieces = [own]
        lead = 0
        if opening and not (own.time - opening.time < _SAME_INSTANT).any():
            pieces = [opening.after, own]
            lead = 1
        if (
            closing
            and closing.time - max(x.time.max(initial=-np.inf) for x in pieces) >= _SAME_INSTANT
        ):
            pieces.append(closing.before)
        joined = replace(pieces[0].followed_by(pieces[1:]), plant=motion.plant, changes=())
        found.append(Stretch(joined, slice(lead, lead + len(own.time)), closing))
    return found


def stretch_at(motion: Motion, time: float) -> Motion:
    """The stretch that holds this time (s). At a change, it is the one that follows."""
    return next(x.motion for x in stretches(motion) if x.ends_in is None or time < x.ends_in.time)
