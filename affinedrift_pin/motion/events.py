"""A motion's changes of contact."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, frozen
from ..core.result import Columns, named_columns
from ..plant.constraints.ground import OPEN, SLIDING, STICKING

if TYPE_CHECKING:
    from .motion import Motion


@dataclass(frozen=True, eq=False)
class Event:
    """What happened to one contact at one instant."""

    time: float
    contact: str
    #: "touch-down", "bounce", "lift-off", "slip" or "stick"; or "impact", for a closed contact that
    #: keeps its mode.
    kind: str
    #: (3,): N·s in world axes, and the kinetic energy (J) that it takes. A measured motion has
    #: neither.
    impulse: Array
    energy_lost: float


def _kind(before: int, after: int) -> str:
    """Name what happens to a contact between two modes, given that something does."""
    if before == after:
        return "bounce" if before == OPEN else "impact"
    if before == OPEN:
        return "touch-down"
    return {OPEN: "lift-off", SLIDING: "slip", STICKING: "stick"}[after]


def contact_events(motion: "Motion") -> tuple[Event, ...]:
    """List what happens to the contacts, in order.

    A simulation knows the instant of each change. Otherwise it is put at the first sample that
    shows it.
    """
    ground = motion.ground
    if ground is None:
        return ()
    events = []
    if not motion.changes:
        for row, index in np.argwhere(np.diff(ground.modes, axis=0)):
            kind = _kind(*ground.modes[row : row + 2, index])
            time = float(motion.time[row + 1])
            events.append(Event(time, ground.names[index], kind, frozen(np.zeros(3)), 0.0))
    for change in motion.changes:
        if not motion.time[0] <= change.time <= motion.time[-1]:
            continue
        before = _modes(change.before)
        after = _modes(change.after)
        is_struck = change.jump.modes != OPEN
        for index in np.flatnonzero((before != after) | is_struck):
            kind = _kind(before[index], after[index])
            impulse = frozen(change.jump.impulses[index].copy())
            events.append(
                Event(change.time, ground.names[index], kind, impulse, float(change.losses[index]))
            )
    return tuple(events)


def _modes(sample: "Motion") -> Array:
    assert sample.ground is not None
    return np.asarray(sample.ground.modes[0])


def event_table(events: tuple[Event, ...]) -> Columns:
    """Return one row for each event."""
    impulses = np.array([event.impulse for event in events]).reshape(-1, 3)
    return [
        ("time", np.array([event.time for event in events])),
        ("contact", np.array([event.contact for event in events], dtype=object)),
        ("kind", np.array([event.kind for event in events], dtype=object)),
        *named_columns(impulses, ("impulse_x", "impulse_y", "impulse_z")).items(),
        ("energy_lost", np.array([event.energy_lost for event in events])),
    ]
