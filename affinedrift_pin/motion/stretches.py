"""The smooth stretches of a motion, between its changes of contact."""

from dataclasses import dataclass, replace
from itertools import pairwise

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
    """Cut a motion at its changes. Each stretch also gets a sample at the changes that bound it."""
    start, end = motion.time[[0, -1]]
    changes = [change for change in motion.changes if start < change.time <= end]
    if not changes:
        return [Stretch(motion, slice(0, len(motion.time)), None)]
    cuts = np.searchsorted(motion.time, [change.time for change in changes])
    found = []
    for (first, stop), (opening, closing) in zip(
        pairwise([0, *cuts, None]), pairwise([None, *changes, None]), strict=True
    ):
        own = motion.part(slice(first, stop))
        joined = own
        if opening and not (own.time - opening.time < _SAME_INSTANT).any():
            joined = opening.after.followed_by([own])
        samples = slice(len(joined.time) - len(own.time), len(joined.time))
        if closing and closing.time - joined.time[-1] >= _SAME_INSTANT:
            joined = joined.followed_by([closing.before])
        found.append(Stretch(replace(joined, plant=motion.plant, changes=()), samples, closing))
    return found


def stretch_at(motion: Motion, time: float) -> Motion:
    """Return the stretch that holds this time (s). At a change, it is the one that follows."""
    return next(
        stretch.motion
        for stretch in stretches(motion)
        if stretch.ends_in is None or time < stretch.ends_in.time
    )
