"""A motion's changes of contact, and the smooth stretches between them."""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Array, frozen
from .._result import Columns, named_columns
from ..plant.constraints.footing import OPEN, SLIDING
from .trajectory import Change, Trajectory

# A sample this close (s) to a change stands for the state there. Splines and Simpson's rule could not use both.
_SAME_INSTANT = 1e-7


@dataclass(frozen=True, eq=False)
class Event:
    """What happened to one contact at one instant."""

    time: float
    contact: str
    #: "touch-down", "bounce", "lift-off", "slip" or "stick"; or "impact", for a closed contact that keeps its mode.
    kind: str
    #: (3,): N·s in world axes, and the kinetic energy (J) that it takes. A measured motion has neither.
    impulse: Array
    energy_lost: float


def _kind(before: int, after: int) -> str:
    if OPEN in (before, after):
        return "bounce" if before == after else "touch-down" if before == OPEN else "lift-off"
    return "impact" if before == after else "slip" if after == SLIDING else "stick"


def contact_events(motion: Trajectory) -> tuple[Event, ...]:
    """A simulation's are at their instants. A measured motion's are at the first sample that shows them."""
    if not (ground := motion.ground):
        return ()
    names, events = [contact.name for contact in ground.contacts], []
    if motion.plant.is_supported:
        return tuple(
            Event(
                float(motion.time[row + 1]), names[k], _kind(*ground.modes[row : row + 2, k]), frozen(np.zeros(3)), 0.0
            )
            for row, k in np.argwhere(np.diff(ground.modes, axis=0))
        )
    for change in motion.changes:
        before, after = (_modes(side) for side in (change.before, change.after))
        struck = change.jump.modes != OPEN
        for k in np.flatnonzero((before != after) | struck) if motion.time[0] <= change.time <= motion.time[-1] else ():
            impulse = frozen(change.jump.impulses[k].copy())
            events.append(Event(change.time, names[k], _kind(before[k], after[k]), impulse, float(change.losses[k])))
    return tuple(events)


def _modes(sample: Trajectory) -> Array:
    assert sample.ground is not None
    return np.asarray(sample.ground.modes[0])


def event_table(events: tuple[Event, ...]) -> Columns:
    def column(name: str, kind: type) -> tuple[str, Array]:
        return name, np.array([getattr(event, name) for event in events], dtype=kind)

    impulses = named_columns(column("impulse", float)[1].reshape(-1, 3), ("impulse_x", "impulse_y", "impulse_z"))
    first = [column("time", float), column("contact", object), column("kind", object)]
    return [*first, *impulses.items(), column("energy_lost", float)]


@dataclass(frozen=True, eq=False)
class Stretch:
    """Part of a motion without a jump. It runs from change to change, and `ends_in` is None for the last."""

    motion: Trajectory
    #: Which of its rows are the whole motion's own samples.
    samples: slice
    ends_in: Change | None


def stretches(motion: Trajectory) -> list[Stretch]:
    changes = [change for change in motion.changes if motion.time[0] < change.time <= motion.time[-1]]
    if not changes:
        return [Stretch(motion, slice(0, len(motion.time)), None)]
    cuts = [0, *np.searchsorted(motion.time, [change.time for change in changes]), len(motion.time)]
    found = []
    for k, (opening, closing) in enumerate(zip([None, *changes], [*changes, None], strict=True)):
        own = motion.part(slice(cuts[k], cuts[k + 1]))
        pieces, lead = [own], 0
        if opening and not (own.time - opening.time < _SAME_INSTANT).any():
            pieces, lead = [opening.after, own], 1
        if closing and closing.time - max(x.time.max(initial=-np.inf) for x in pieces) >= _SAME_INSTANT:
            pieces.append(closing.before)
        joined = replace(pieces[0].followed_by(pieces[1:]), plant=motion.plant, changes=())
        found.append(Stretch(joined, slice(lead, lead + len(own.time)), closing))
    return found


def stretch_at(motion: Trajectory, time: float) -> Trajectory:
    """The stretch that holds this time (s). At a change, it is the one that follows."""
    return next(x.motion for x in stretches(motion) if x.ends_in is None or time < x.ends_in.time)
