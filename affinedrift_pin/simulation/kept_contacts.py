"""Hold a branch on the measured contacts that it starts with, until they would change."""

from dataclasses import replace
from itertools import compress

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
# How far (m) a swinging foot must sink below where it was measured, which may be in the floor.
_MARGIN = 0.002


def is_immovable(plant: Plant, frame: str) -> bool:
    """Tell whether prescribed joints alone carry the frame."""
    return not _free_carriers(plant, frame).size


def _free_carriers(plant: Plant, frame: str) -> Array:
    """Return the indices of the coordinates that move a frame and are not prescribed."""
    tree = plant.tree
    return np.flatnonzero(tree.moved_by(frame)[tree.map.own_columns] * tree.free_step)


def with_root_carried(plant: Plant, ground: ContactState | None) -> Plant:
    """Prescribe the root too, where a welded foot on a prescribed leg would carry it along."""
    if ground is None or ground.model != "weld":
        return plant
    driven = {column for channel in plant.channels for column in channel.ratios}
    for contact, modes in zip(ground.contacts, ground.modes.T, strict=True):
        free = _free_carriers(plant, contact.frame)
        is_root = 0 < len(free) <= 6 and driven.isdisjoint(plant.tree.map.own_columns[free])
        if is_root and OPEN not in modes:
            return plant.following([plant.coordinates[k] for k in free])
    return plant


class KeptContacts:
    """A `ContactRule` that keeps the contacts that a measured motion has at `start`.

    Each held point accelerates as it was measured to. `gain` (nu,) is the branch's factor on each
    input.
    """

    is_airborne = False

    def __init__(self, motion: Motion, start: float, end: float, gain: Array) -> None:
        ground = motion.ground
        time = motion.time
        assert ground is not None
        self._contacts = ground.contacts
        row = max(int(np.searchsorted(time, start, "right")) - 1, 0)
        modes = ground.modes[row:]
        # With no constraint rows, the loads are only replayed, and nothing is held that could
        # change.
        has_rows = ground.count > 0
        self._held = has_rows & (modes[0] != OPEN)
        self._free = has_rows & (modes[0] == OPEN)
        changes = np.argwhere(has_rows & (modes != modes[0]))
        self._change = Ending(np.inf, "", "")
        if changes.size:
            later, k = changes[0]
            just_before = float(np.nextafter(time[row + later], -np.inf))
            verb = "lifts off" if self._held[k] else "touches down"
            words = f"the measured '{ground.contacts[k].name}' {verb}"
            self._change = Ending(just_before, "contact", words)

        last = max(start, min(end, self._change.time, float(time[-1])))
        count = 2 + _POINTS_A_SAMPLE * (1 + np.searchsorted(time, last) - row)
        grid = np.unique(np.linspace(start, last, count))
        measured = MeasuredStates(motion, start, last)(grid)
        assert measured.ground is not None
        self._ground = ContactSignal(grid, measured.ground)
        held = compress(ground.contacts, self._held)
        groups = [contact.load_group for contact in held if contact.load_group]
        self._columns = motion.plant.input_indices(groups)
        self._loads = Signal(grid, (gain * measured.u)[:, self._columns], "cubic")
        #: The residual (nv,) over time. A body that stands is unstable, so it is sampled finely.
        self.residual = None if measured.residual is None else Signal(grid, measured.residual)
        lowest = clearances(motion.plant.tree, ground.contacts, measured.q).min(axis=0)
        self._floors = np.minimum(lowest, 0.0) - _MARGIN

    def placed(self, time: Array, states: States) -> States:
        """Put the states on the measured ground, with the held feet's measured loads."""
        u = states.u.copy()
        u[:, self._columns] = self._loads(time)
        return replace(states, u=u, ground=self._ground(time))

    def ending(self, flow: Flow, start: float, end: float, trace: Trace) -> Ending | None:
        """End the branch within a step if a contact would change there, or was measured to."""
        last = max(start, min(end, self._change.time))
        margins = self._margins(flow, last, trace)
        k = margins.argmin()
        if margins[k] < 0:

            def margin(time: float) -> float:
                return float(self._margins(flow, time, trace)[k])

            if start < last and margin(start) > 0:
                start = brentq(margin, start, last, xtol=1e-9)
            verb = "lift off" if self._held[k] else "touch down"
            return Ending(start, "contact", f"'{self._contacts[k].name}' would {verb}")
        return replace(self._change, time=last) if end >= self._change.time else None

    def _margins(self, flow: Flow, time: float, trace: Trace) -> Array:
        """Return how far each held foot is from pulling (N), and each free one from landing (m)."""
        states = flow.states(np.array([time]), trace(time)[None])
        terms, _, multipliers = flow.solved(states)
        assert terms.held is not None
        forces = terms.held.reactions(multipliers[:, None])[0, 0, :, :3]
        pressing = dot(forces, terms.held.ground.normals)
        room = clearances(flow.plant.tree, self._contacts, states.q)[0] - self._floors
        # A load too small to count as holding is too small to count as pulling.
        return np.where(self._held, pressing + LEAST_HELD_FORCE, np.where(self._free, room, np.inf))
