"""One mode of the declared contacts, and the instant at which it stops being possible."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from ..affine.states import States
from ..contact.cones import force_margins
from ..contact.modes import ContactPoints
from ..core.arrays import Array, apply, dot, norm, unit
from ..plant.constraints.ground import CLEAR_SLIP, OPEN, SLIDING, ContactState, tangential
from ..plant.plant import Plant
from .flow import Ending, Flow, Trace

#: Why a run in one mode ends, when the motion goes on in another.
CHANGE = "change"
# A mode is left once it fails by this much: of the weight, in m/s and in m. That is beyond rounding
# and integration error, so the next mode is not in doubt, and far inside the 1e-6 that results are
# good to.
_FORCE_SLACK = 1e-8
_SPEED_SLACK = 1e-9
_DEPTH = 1e-9
# rad between looks. A tumbling body's steps can be long, while its corners swing through the
# ground.
_LARGEST_TURN = 0.05
_MOST_LOOKS = 500  # in one step
# Contacts that are let go fall by at most this much (m), for at most this long (s).
_FALL = 2e-8
_LONGEST_FALL = 1e-4


@dataclass(frozen=True, eq=False)
class _Look:
    """The contacts at N times."""

    heights: Array  # (N, K): m
    rising: Array  # (N, K): m/s
    #: (N, 2K): how far each closed contact is from letting go or slipping, and each sliding one
    #: from stopping.
    margins: Array
    #: (N, K, 3): the last clear direction of sliding.
    slip: Array


class Mode:
    """A `ContactRule` for one mode.

    It remembers the way that each point slid at the start of each step.
    """

    def __init__(self, ground: ContactState, blind_until: float | None = None) -> None:
        """With `blind_until`, the mode lasts to that time (s) whatever happens, and no longer."""
        self._ground = ground
        self._modes = ground.modes[0]
        self._blind_until = blind_until
        self.is_airborne = not self._modes.any()
        self.slides = bool((self._modes == SLIDING).any())
        self._friction = np.array([contact.friction for contact in ground.contacts])
        self._axes = np.array([contact.axes for contact in ground.contacts])
        self._can_stop = (self._modes == SLIDING) & (self._friction > 0)
        # Each of the directions (steps, K, 3) holds from its time on.
        self._slip_times = np.array([-np.inf])
        self._slips = ground.slip
        self._slack: Array | float = 0.0

    @classmethod
    def let_go(cls, points: ContactPoints, time: float) -> "Mode":
        """Open every contact at `time` (s), for so short an instant that none sinks by `_FALL`."""
        fastest = float(np.abs(points.free_accelerations[:, 0]).max())
        span = min(np.sqrt(2 * _FALL / max(fastest, 1e-300)), _LONGEST_FALL)
        return cls(ContactState.all_in(OPEN, points.plant.contacts), time + span)

    def placed(self, time: Array, states: States) -> States:
        own = self._ground
        slip = self._slips[self._slip_times.searchsorted(time, "right") - 1]
        ground = ContactState(
            own.contacts,
            own.model,
            own.modes.repeat(len(time), 0),
            own.points.repeat(len(time), 0),
            slip,
        )
        return replace(states, ground=ground)

    def ending(self, flow: Flow, start: float, end: float, trace: Trace) -> Ending | None:
        change = self._change_within(flow, start, end, trace)
        return Ending(change, CHANGE, "the contacts change") if change <= end else None

    def _change_within(self, flow: Flow, start: float, end: float, trace: Trace) -> float:
        """Find the first time (s) in a step at which the mode fails.

        It is beyond `end` if it does not.
        """

        def look_at(time: float) -> _Look:
            return self._look(flow, np.array([time]), trace)

        if self._blind_until is not None:
            return self._blind_until
        if start == end:
            # The mode was chosen as the best that there is, so it is not left for what it misses by
            # at first.
            self._slack = 2 * np.maximum(-look_at(start).margins[0], 0.0)
            return np.inf

        tree = flow.plant.tree
        v = trace(end)[tree.coordinates.nq :][: tree.coordinates.nv]
        turn = np.abs(v / tree.step).max() * (end - start)
        times = np.linspace(start, end, 2 + int(min(max(turn / _LARGEST_TURN, 1), _MOST_LOOKS)))
        look = self._look(flow, times, trace)
        turns_upwards = (look.rising[:-1] < 0) & (look.rising[1:] > 0)
        dips: Array = ((look.heights[1:] < -_DEPTH) | turns_upwards) & (self._modes == OPEN)
        fails = look.margins[1:].min(axis=1) < 0
        for row in np.flatnonzero(fails | dips.any(axis=1)):
            first, last = times[row : row + 2].tolist()
            found = [
                _landing(look_at, int(contact), first, last)
                for contact in np.flatnonzero(dips[row])
            ]
            if fails[row]:
                found.append(
                    _crossing(lambda time: float(look_at(time).margins.min()), first, last)
                )
            if min(found) < np.inf:
                return min(found)
        if self._can_stop.any():
            self._slip_times = np.append(self._slip_times, end)
            self._slips = np.concatenate([self._slips, look.slip[-1:]])
        return np.inf

    def _look(self, flow: Flow, times: Array, trace: Trace) -> _Look:
        states = flow.states(times, trace(times).T)
        ground = states.ground
        assert ground is not None
        if self.is_airborne:
            points = ground.point_motions(
                flow.plant.tree.kinematics(states.q, states.v, ground.frames)
            )
            holding = np.full(ground.modes.shape, np.inf)
        else:
            terms, _, multipliers = flow.solved(states)
            assert terms.held is not None
            points = terms.held.points
            forces = terms.held.reactions(multipliers[:, None])[:, 0, :, :3]
            holding = self._holding(flow.plant, states, forces)
        velocity = points.velocity[..., :3]
        along = tangential(ground, velocity)
        going = np.where(self._can_stop, dot(along, ground.slip), np.inf)
        return _Look(
            heights=ground.heights(points.position),
            rising=dot(velocity, self._axes[:, 0]),
            margins=np.hstack([holding + _FORCE_SLACK, going + _SPEED_SLACK]) + self._slack,
            slip=np.where(norm(along)[..., None] > CLEAR_SLIP, unit(along), ground.slip),
        )

    def _holding(self, plant: Plant, states: States, forces: Array) -> Array:
        """Return the margins (N, K) of the forces (N, K, 3), as a share of the weight."""
        margins = force_margins(apply(self._axes, forces), self._modes, self._friction)
        closed = self._modes != OPEN
        if closed.sum() > 1:
            # Redundant contacts may be able to share the load better than the smallest forces do.
            for row in np.flatnonzero(margins.min(axis=1) < 0):
                margins[row, closed] = self._best_margins(plant, states[row : row + 1], closed)
        weight = plant.weight
        scale = weight + np.abs(forces).max(axis=(1, 2)) + 1e-12
        return np.asarray(margins / scale[:, None])

    def _best_margins(self, plant: Plant, state: States, closed: Array) -> Array:
        assert state.ground is not None
        points = ContactPoints(plant, state)
        remembered = apply(self._axes[:, 1:], state.ground.slip[0])
        slip = np.where(points.slip.any(axis=1, keepdims=True), points.slip, remembered)
        modes = self._modes[closed]
        shared = points.accelerations_problem(closed, slip).in_mode(modes, slip[closed])
        return force_margins(shared.forces, modes, self._friction[closed])


def _crossing(margin: Callable[[float], float], start: float, end: float) -> float:
    """Find when a margin that is negative at `end` became so."""
    if margin(start) <= 0:
        return start
    if margin(end) >= 0:
        return end
    return float(brentq(margin, start, end, xtol=1e-14, rtol=1e-15))


def _landing(look_at: Callable[[float], _Look], contact: int, start: float, end: float) -> float:
    """Find when an open contact reaches its plane. It is infinity if it only dips towards it."""

    def height(time: float) -> float:
        return float(look_at(time).heights[0, contact])

    def rising(time: float) -> float:
        return float(look_at(time).rising[0, contact])

    if height(end) >= -_DEPTH:
        end = _crossing(lambda time: -rising(time), start, end)  # the bottom of the dip
        if height(end) >= -_DEPTH:
            return np.inf
    if height(start) <= _DEPTH:
        start = _crossing(
            rising, start, end
        )  # the top of a bounce that lies wholly within this span
    level = 0.0 if height(start) > _DEPTH else -_DEPTH
    return _crossing(lambda time: height(time) - level, start, end)
