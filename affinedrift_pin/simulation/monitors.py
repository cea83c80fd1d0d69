"""What an integration watches for after each step."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from ..affine.states import States
from ..affine.status import contact_margins, contact_verdicts
from ..core.arrays import Array, scalar
from ..plant.constraints.constraint_set import NEAR_SINGULAR, clearly_independent
from .flow import Ending, Flow, Trace

Until = Callable[[float, Array, Array], float]
# a solver's step holds at most a swing or two, so this finds a peak to a part in a thousand
_LOOKS_A_STEP = 32


def event_value(until: Until, time: float, state: States) -> float:
    result = until(time, state.q[0], state.v[0])
    value = scalar(result, "The result of until(t, q, v)")
    # A condition that turns true is a function that rises through zero.
    return value - 0.5 if np.asarray(result).dtype == bool else value


def _root(function: Callable[[float], float], start: float, end: float) -> float:
    return float(brentq(function, start, end, xtol=1e-13))


def _turned_over(before: Array, after: Array, rank: int) -> bool:
    """Tell whether a Jacobian (m, nv) has changed its orientation within its independent rows."""
    overlap = after @ before.T
    if rank < len(before):
        independent = np.linalg.svd(before, full_matrices=False)[0][:, :rank]
        overlap = independent.T @ overlap @ independent
    return bool(np.linalg.det(overlap) < 0)


class Monitors:
    """`ranges` (2, nq) are the joint ranges whose first breach is noted; that ends nothing."""

    def __init__(self, flow: Flow, until: Until | None, ranges: Array) -> None:
        self._flow = flow
        self._until = until
        self._ranges = ranges
        self._plant = flow.plant
        self._watches_range = bool(np.isfinite(ranges).any())
        self._watches_rank = self._plant.constraints.rank > 0
        self.left_range: tuple[float, str] | None = None
        self._last_speeds: Array | float = 0.0
        self._last_event = np.inf
        self._last_jacobian: Array | None = None

    def after(
        self, start: float, end: float, x: Array, trace: Trace, samples: Array
    ) -> Ending | None:
        """Look over the step from `start` to `end`, where the state is x.

        The first call has start = end.

        An event or a contact failure can come and go within one step, so for those its `samples`
        count too.
        """
        if self._flow.contact_rule and (
            change := self._flow.contact_rule.ending(self._flow, start, end, trace)
        ):
            return self._through(start, change.time, trace(change.time), trace, samples) or change
        return self._through(start, end, x, trace, samples)

    def _through(
        self, start: float, end: float, x: Array, trace: Trace, samples: Array
    ) -> Ending | None:
        if self._until or self._plant.one_sided:
            for time in samples[samples < end].tolist():
                if ending := self._between(start, time, trace(time), trace):
                    return ending
                start = time
        return self._between(start, end, x, trace)

    def _between(self, start: float, end: float, x: Array, trace: Trace) -> Ending | None:
        """Find the first ending from `start` to `end` (s), and watch the ranges up to it."""
        if not (self._watches_range or self._watches_rank or self._until):
            return None

        def state_at(time: float) -> States:
            return self._flow.states(np.array([time]), (x if time == end else trace(time))[None])

        q, v, _ = self._flow.one_state(float(end), x)
        ending = self._singularity(start, end, q, state_at) if self._watches_rank else None
        if self._plant.one_sided and ending is None:
            ending = self._failed_loop(start, end, state_at(end), state_at)
        if until := self._until:
            value = event_value(until, end, state_at(end))
            if self._last_event < 0 <= value:
                time = _root(lambda time: event_value(until, time, state_at(time)), start, end)
                if ending is None or time < ending.time:
                    ending = Ending(time, "event", "the event was reached")
            self._last_event = value
        if self._watches_range and ending:
            self._note_a_breach(start, ending.time, trace)
        elif self._watches_range and self._may_reach_a_limit(q, v, end - start):
            self._note_a_breach(start, end, trace)
        return ending

    def _failed_loop(
        self, start: float, end: float, now: States, state_at: Callable[[float], States]
    ) -> Ending | None:
        """Find when a one-sided loop could no longer supply its reaction."""
        last_margins = self._contact_margins(now)
        if last_margins.min() >= 0:
            return None

        def least_margin(time: float) -> float:
            return float(self._contact_margins(state_at(time)).min())

        time = _root(least_margin, start, end) if start < end and least_margin(start) > 0 else start
        # Slip and tipping come before lift-off, so the failure is read just after it begins.
        margins = self._contact_margins(state_at(min(end, time + 1e-9)))
        verdicts = contact_verdicts(margins if margins.min() < 0 else last_margins)
        failing = int(np.argmax(verdicts != "holds"))
        name = self._plant.one_sided[failing].loop.name
        return Ending(time, "contact", f"the contact '{name}' would {verdicts[failing]}")

    def _may_reach_a_limit(self, q: Array, v: Array, span: float) -> bool:
        """Return whether a joint is so near a limit that it may have passed it within a step."""
        layout = self._plant.tree.coordinates
        speeds = np.abs(v[layout.scalar_v])
        reach = (speeds + self._last_speeds) * span
        self._last_speeds = speeds
        return bool((self._room(q)[layout.scalar_q] <= reach).any())

    def _note_a_breach(self, start: float, end: float, trace: Trace) -> None:
        """Note the first breach of a range, even if the joint is back in it by `end`."""

        def room_at(time: Any) -> Array:
            return self._room(trace(time)[: len(self._plant.positions)].T)

        times = np.linspace(start, end, _LOOKS_A_STEP + 1)
        is_outside = room_at(times).min(axis=1) < 0
        if not is_outside.any():
            return
        first = int(is_outside.argmax())
        time = (
            _root(lambda time: room_at(time).min(), times[first - 1], times[first])
            if first
            else start
        )
        self.left_range = (time, self._plant.positions[int(room_at(time).argmin())])
        self._watches_range = False

    def _room(self, q: Array) -> Array:
        """(..., nq): how far each position is from the nearer end of its range."""
        return np.asarray(np.minimum(q - self._ranges[0], self._ranges[1] - q) + 1e-9)

    def _contact_margins(self, state: States) -> Array:
        return np.asarray(
            contact_margins(self._plant, state.q, state.v, self._flow.solved(state)[2])[0]
        )

    def _singularity(
        self, start: float, end: float, q: Array, state_at: Callable[[float], States]
    ) -> Ending | None:
        constraints = self._plant.constraints
        rank = self._plant.constraints.rank
        routine = self._plant.one_state
        jacobian = routine.loop_jacobian(q) if routine else constraints.rows_at(q[None]).jacobian[0]
        jacobian = jacobian * self._plant.tree.free_step
        time = end
        margin = np.inf
        if rank < constraints.count or not clearly_independent(jacobian):
            margin = np.linalg.svd(jacobian, compute_uv=False)[rank - 1]
        # A step can pass clean through a singularity. The Jacobian then turns inside out.
        if self._last_jacobian is not None and _turned_over(self._last_jacobian, jacobian, rank):
            lowest = minimize_scalar(
                lambda t: constraints.singular_values(state_at(t).q)[0, rank - 1],
                bounds=(start, end),
                options={"xatol": 1e-6 * (end - start)},
            )
            time = float(lowest.x)
            margin = lowest.fun
        self._last_jacobian = jacobian
        if margin < NEAR_SINGULAR:
            return Ending(
                time,
                "singularity",
                "the constraints reach a singularity, beyond which the motion is not unique",
            )
        return None
