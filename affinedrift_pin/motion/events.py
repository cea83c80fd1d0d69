"""A motion's changes of contact."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, frozen
from ..core.result import Columns, named_columns
from ..plant.constraints.ground import OPEN, SLIDING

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
    if OPEN in (before, after):
        return "bounce" if before == after else "touch-down" if before == OPEN else "lift-off"
    return "impact" if before == after else "slip" if after == SLIDING else "stick"


def contact_events(motion: "Motion") -> tuple[Event, ...]:
    """A simulation's are at their instants.

    A measured motion's are at the first sample that shows them.
    """
    if not (ground := motion.ground):
        return ()
    names = [contact.name for contact in ground.contacts]
    events = []
    if motion.plant.is_supported:
        return tuple(
            Event(
                float(motion.time[row + 1]),
                names[k],
                _kind(*ground.modes[row : row + 2, k]),
                frozen(np.zeros(3)),
                0.0,
            )
            for row, k in np.argwhere(np.diff(ground.modes, axis=0))
        )
    for change in motion.changes:
        before, after = (_modes(side) for side in (change.before, change.after))
        struck = change.jump.modes != OPEN
        for k in (
            np.flatnonzero((before != after) | struck)
            if motion.time[0] <= change.time <= motion.time[-1]
            else ()
        ):
            impulse = frozen(change.jump.impulses[k].copy())
            events.append(
                Event(
                    change.time,
                    names[k],
                    _kind(before[k], after[k]),
                    impulse,
                    float(change.losses[k]),
                )
            )
    return tuple(events)


def _modes(sample: "Motion") -> Array:
    assert sample.ground is not None
    return np.asarray(sample.ground.modes[0])


def event_table(events: tuple[Event, ...]) -> Columns:
    def column(name: str, kind: type) -> tuple[str, Array]:
        return name, np.array([getattr(event, name) for event in events], dtype=kind)

    impulses = named_columns(
        column("impulse", float)[1].reshape(-1, 3), ("impulse_x", "impulse_y", "impulse_z")
    )
    first = [column("time", float), column("contact", object), column("kind", object)]
    return [*first, *impulses.items(), column("energy_lost", float)]
