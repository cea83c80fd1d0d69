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
from .flow import Ending, Flow, Trace

CHANGE = "change"
# A mode is left once it fails by this much: of the weight, or in m/s or m. That is beyond rounding
# and integration error, so the next mode is not in doubt, and far inside the 1e-6 that results are
# good to.
_FORCE_SLACK = 1e-8
_SPEED_SLACK = 1e-9
_DEPTH = 1e-9
_LARGEST_TURN = (
    # rad between looks. A tumbling body's steps can be long, while its corners swing through the
    # ground.
    0.05
)
# Contacts that are let go fall by at most this much (m), for at most this long (s).
_FALL = 2e-8
_LONGEST_FALL = 1e-4

_PRECISELY = {"xtol": 1e-14, "rtol": 1e-15}


@dataclass(frozen=True, eq=False)
class _Look:
    """The contacts at N times."""

    heights: Array  # (N, K)
    rising: Array  # (N, K): m/s
    #: (N, 2K): how far each closed contact is from letting go or slipping, and each sliding one
    #: from stopping.
    margins: Array
    #: (N, K, 3): the last clear direction of sliding.
    slip: Array


class Mode:
    """A `ContactRule`. It remembers the way that each point slid at the start of each step."""

    def __init__(self, ground: ContactState, blind_until: float | None = None) -> None:
        """With `blind_until`, the mode lasts to that time (s) whatever happens, and no longer."""
        self._blind_until = blind_until
        self._ground = ground
        self._modes = ground.modes[0]
        self.is_airborne = not self._modes.any()
        self.slides = bool((self._modes == SLIDING).any())
        self._friction = np.array([contact.friction for contact in ground.contacts])
        self._axes = np.array([contact.axes for contact in ground.contacts])
        self._can_stop = (self._modes == SLIDING) & (self._friction > 0)
        self._since = np.array([-np.inf])
        self._slips = ground.slip
        self._slack: Array | float = 0.0

    @classmethod
    def let_go(cls, points: ContactPoints, time: float) -> "Mode":
        """Open every contact at `time` (s), for so short an instant that none sinks by `_FALL`."""
        fastest = float(np.abs(points.free_accelerations[:, 0]).max())
        span = min(np.sqrt(2 * _FALL / max(fastest, 1e-300)), _LONGEST_FALL)
        return cls(ContactState.all_in(OPEN, points.plant.contacts), time + span)

    def placed(self, time: Array, states: States) -> States:
        slip = self._slips[np.searchsorted(self._since, time, "right") - 1]
        ground = ContactState.of(self._ground.contacts, np.tile(self._modes, (len(time), 1)), slip)
        return replace(states, ground=ground)

    def _look(self, flow: Flow, times: Array, trace: Trace) -> _Look:
        states = flow.states(times, trace(times).T)
        plant = flow.plant
        ground = states.ground
        assert ground is not None
        holding = np.full((len(times), len(self._modes)), np.inf)
        if self.is_airborne:
            points = ground.point_motions(plant.tree.kinematics(states.q, states.v, ground.frames))
        else:
            terms, _, multipliers = flow.solved(states)
            assert terms.held is not None
            points = terms.held.points
            holding = self._holding(
                flow, states, terms.held.reactions(multipliers[:, None])[:, 0, :, :3]
            )
        velocity = points.velocity[..., :3]
        along = tangential(ground, velocity)
        going = np.where(self._can_stop, dot(along, ground.slip), np.inf)
        slip = np.where(norm(along)[..., None] > CLEAR_SLIP, unit(along), ground.slip)
        margins = np.hstack([holding + _FORCE_SLACK, going + _SPEED_SLACK]) + self._slack
        return _Look(
            ground.heights(points.position), dot(velocity, self._axes[:, 0]), margins, slip
        )

    def _holding(self, flow: Flow, states: States, forces: Array) -> Array:
        """(N, K): the margins of the forces (N, K, 3), as a share of the weight."""
        plant = flow.plant
        closed = self._modes != OPEN
        scale = (
            plant.tree.moving_mass * float(norm(plant.gravity))
            + np.abs(forces).max(axis=(1, 2))
            + 1e-12
        )
        margins: Array = force_margins(apply(self._axes, forces), self._modes, self._friction)
        # Redundant contacts may be able to share the load better than the smallest forces do.
        for row in np.flatnonzero(margins.min(axis=1) < 0) if closed.sum() > 1 else ():
            touch = ContactPoints(plant, states[row : row + 1])
            assert states.ground is not None
            slip = np.where(
                touch.slip.any(axis=1, keepdims=True),
                touch.slip,
                apply(self._axes[:, 1:], states.ground.slip[row]),
            )
            shared = (
                touch.accelerations_problem(closed, slip)
                .in_mode(self._modes[closed], slip[closed])
                .forces
            )
            margins[row, closed] = force_margins(
                shared, self._modes[closed], self._friction[closed]
            )
        return np.asarray(margins / scale[:, None])

    def ending(self, flow: Flow, start: float, end: float, trace: Trace) -> Ending | None:
        if self._blind_until is not None:
            return (
                Ending(self._blind_until, CHANGE, "the contacts change")
                if end >= self._blind_until
                else None
            )
        if start == end:
            # The mode was chosen as the best that there is, so it is not left for what it misses by
            # at first.
            self._slack = 2 * np.maximum(
                -self._look(flow, np.array([start]), trace).margins[0], 0.0
            )
            return None
        tree = flow.plant.tree
        turn = np.abs(trace(end)[tree.coordinates.nq :][: len(tree.step)] / tree.step).max() * (
            end - start
        )
        times = np.linspace(start, end, 2 + int(np.clip(turn / _LARGEST_TURN, 1, 500)))
        look = self._look(flow, times, trace)

        def at(time: float) -> _Look:
            return self._look(flow, np.array([time]), trace)

        dips: Array = (look.heights[1:] < -_DEPTH) | (
            (look.rising[:-1] < 0) & (look.rising[1:] > 0)
        )
        dips &= self._modes == OPEN
        fails = look.margins[1:].min(axis=1) < 0
        for row in np.flatnonzero(fails | dips.any(axis=1)):
            span = (float(times[row]), float(times[row + 1]))
            found = [_landing(at, int(k), *span) for k in np.flatnonzero(dips[row])]
            found += (
                [_crossing(lambda time: float(at(time).margins.min()), *span)] if fails[row] else []
            )
            if min(found) < np.inf:
                return Ending(min(found), CHANGE, "the contacts change")
        if self._can_stop.any():
            self._since = np.r_[self._since, end]
            self._slips = np.concatenate([self._slips, look.slip[-1:]])
        return None


def _crossing(margin: Callable[[float], float], start: float, end: float) -> float:
    """When a margin that is negative at `end` became so."""
    if margin(start) <= 0:
        return start
    return end if margin(end) >= 0 else float(brentq(margin, start, end, **_PRECISELY))


def _landing(at: Callable[[float], _Look], contact: int, start: float, end: float) -> float:
    """When an open contact reaches its plane; or infinity, if it only dips towards it."""

    def height(time: float) -> float:
        return float(at(time).heights[0, contact])

    def rising(time: float) -> float:
        return float(at(time).rising[0, contact])

    if height(end) >= -_DEPTH:
        end = _crossing(lambda time: -rising(time), start, end)
        if height(end) >= -_DEPTH:
            return np.inf
    if height(start) <= _DEPTH:
        # the top of a bounce that lies wholly within this span
        start = _crossing(rising, start, end)
    level = 0.0 if height(start) > _DEPTH else -_DEPTH
    return _crossing(lambda time: height(time) - level, start, end)
