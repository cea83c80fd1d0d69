"""A branch on a measured motion's feet.

It keeps those that it starts with, and ends when they would change.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from ..affine.states import States
from ..contact.stances import LEAST_HELD_FORCE
from ..core.arrays import Array, dot
from ..motion.motion import Motion
from ..motion.signals import ContactSignal, MeasuredStates, Signal
from ..plant.constraints.ground import OPEN, ContactState, clearances
from ..plant.plant import Plant
from .flow import Ending, Flow, Trace

_POINTS_A_SAMPLE = 3  # so that interpolating the supports adds little to a replay's error
# m that a swinging foot must sink below where it was measured, which may itself be in the floor
_MARGIN = 0.002


def is_immovable(plant: Plant, frame: str) -> bool:
    """Whether prescribed joints alone carry the frame."""
    tree = plant.tree
    return not (tree.moved_by(frame)[tree.map.own_columns] * tree.free_step).any()


def with_root_carried(plant: Plant, ground: ContactState | None) -> Plant:
    """A welded foot on a leg that follows its measured path carries the root along, so that is
    prescribed too.
    """
    if ground is None or ground.model != "weld":
        return plant
    tree = plant.tree
    driven = {channel.column for channel in plant.channels}
    for contact, modes in zip(ground.contacts, ground.modes.T, strict=True):
        loose = np.flatnonzero(tree.moved_by(contact.frame)[tree.map.own_columns] * tree.free_step)
        if (
            modes.all()
            and 0 < len(loose) <= 6
            and not driven & set(tree.map.own_columns[loose].tolist())
        ):
            return plant.following([plant.coordinates[k] for k in loose])
    return plant


class KeptContacts:
    """A `ContactRule`, in which each held point accelerates as it was measured to, and the residual
    is replayed.
    """

    is_airborne = False

    def __init__(self, motion: Motion, start: float, end: float, gain: Array) -> None:
        """`gain` (nu,) is the branch's factor on each input."""
        ground = motion.ground
        time = motion.time
        plant = motion.plant
        assert ground is not None
        row = max(int(np.searchsorted(time, start, "right")) - 1, 0)
        # With no rows, the loads are only replayed, and nothing is held that could change.
        self._held = (ground.modes[row] != OPEN) & bool(ground.count)
        self._free = (ground.modes[row] == OPEN) & bool(ground.count)
        changes = np.argwhere((ground.modes[row:] != ground.modes[row]) & bool(ground.count))
        self._change = Ending(np.inf, "", "")
        if changes.size:
            later, k = changes[0]
            words = (
                f"the measured '{ground.contacts[k].name}' "
                f"{'lifts off' if self._held[k] else 'touches down'}"
            )
            self._change = Ending(float(np.nextafter(time[row + later], -np.inf)), "contact", words)
        last = max(start, min(end, self._change.time, float(time[-1])))
        count = 2 + _POINTS_A_SAMPLE * (1 + int(np.searchsorted(time, last)) - row)
        grid = np.unique(np.linspace(start, last, count))
        measured = MeasuredStates(motion, start, last)(grid)
        assert measured.ground is not None
        self._ground = ContactSignal(grid, measured.ground)
        self._columns = plant.input_indices(
            x.load_group
            for x, held in zip(ground.contacts, self._held, strict=True)
            if held and x.load_group
        )
        self._loads = Signal(grid, (gain * measured.u)[:, self._columns], "cubic")
        self._floors = (
            np.minimum(clearances(plant.tree, ground.contacts, measured.q).min(axis=0), 0.0)
            - _MARGIN
        )

    def placed(self, time: Array, states: States) -> States:
        u = states.u.copy()
        u[:, self._columns] = self._loads(time)
        return replace(states, u=u, ground=self._ground(time))

    def _margins(self, flow: Flow, time: float, trace: Trace) -> Array:
        """(K,): how far each held foot is from pulling (N), and each free one from the floor (m)."""
        states = flow.states(np.array([time]), trace(time)[None])
        terms, _, multipliers = flow.solved(states)
        assert terms.held is not None
        ground = terms.held.ground
        pressing = dot(
            terms.held.reactions(multipliers[:, None])[0, 0, :, :3],
            ground.normals,
        )
        room = clearances(flow.plant.tree, ground.contacts, states.q)[0] - self._floors
        # A load too small to count as holding is too small to count as pulling.
        return np.where(self._held, pressing + LEAST_HELD_FORCE, np.where(self._free, room, np.inf))

    def ending(self, flow: Flow, start: float, end: float, trace: Trace) -> Ending | None:
        last = max(start, min(end, self._change.time))
        if (margins := self._margins(flow, last, trace)).min() < 0:
            k = int(margins.argmin())
            if start < last and self._margins(flow, start, trace)[k] > 0:
                start = float(
                    brentq(lambda time: self._margins(flow, time, trace)[k], start, last, xtol=1e-9)
                )
            name = self._ground(np.array([start])).contacts[k].name
            return Ending(
                start, "contact", f"'{name}' would {'lift off' if self._held[k] else 'touch down'}"
            )
        return replace(self._change, time=last) if end >= self._change.time else None
