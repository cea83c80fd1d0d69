"""What an integration watches for after each step."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from ..affine.states import States
from ..affine.status import contact_margins, contact_verdicts
from ..core.arrays import Array, scalar
from ..plant.constraints.constraint_set import NEAR_SINGULAR
from .flow import Ending, Flow, Trace

Until = Callable[[float, Array, Array], float]
# a solver's step holds at most a swing or two, so this finds a peak to a part in a thousand
_LOOKS_A_STEP = 32


def event_value(until: Until, time: float, state: States) -> float:
    result = until(time, state.q[0], state.v[0])
    value = scalar(result, "The result of until(t, q, v)")
    # A condition that turns true is a function that rises through zero.
    return value - 0.5 if np.asarray(result).dtype == bool else value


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
        self._last_basis: tuple[Array, Array] | None = None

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
        for time in samples[samples < end].tolist() if self._until or self._plant.one_sided else ():
            if ending := self._between(start, time, trace(time), trace):
                return ending
            start = time
        return self._between(start, end, x, trace)

    def _between(self, start: float, end: float, x: Array, trace: Trace) -> Ending | None:
        if not (self._watches_range or self._watches_rank or self._until):
            return None

        def state_at(time: float) -> States:
            return self._flow.states(np.array([time]), (x if time == end else trace(time))[None])

        def root(margin: Callable[[States], float]) -> float:
            """When `margin`, which is negative at the end of the step, became so."""
            if start == end or margin(state_at(start)) <= 0:
                return start
            return float(brentq(lambda time: margin(state_at(time)), start, end, xtol=1e-13))

        now = state_at(end)
        endings = [self._singularity(start, end, now, state_at)] if self._watches_rank else []
        if (
            self._plant.one_sided
            and not any(endings)
            and (margins := self._contact_margins(now)).min() < 0
        ):
            time = root(lambda state: float(self._contact_margins(state).min()))
            # Slip and tipping come before lift-off, so the failure is read just after it begins.
            verdicts = contact_verdicts(self._contact_margins(state_at(min(end, time + 1e-9))))
            verdicts = verdicts if (verdicts != "holds").any() else contact_verdicts(margins)
            failing = int(np.argmax(verdicts != "holds"))
            name = self._plant.one_sided[failing].loop.name
            endings.append(
                Ending(time, "contact", f"the contact '{name}' would {verdicts[failing]}")
            )
        if until := self._until:
            value = event_value(until, end, now)
            if self._last_event < 0 <= value:
                time = float(
                    brentq(lambda t: event_value(until, t, state_at(t)), start, end, xtol=1e-13)
                )
                endings.append(Ending(time, "event", "the event was reached"))
            self._last_event = value
        ending = min(filter(None, endings), key=lambda found: found.time, default=None)
        if self._watches_range:
            self._watch_range(
                start,
                end if ending is None else ending.time,
                now if ending is None else None,
                trace,
            )
        return ending

    def _watch_range(self, start: float, end: float, now: States | None, trace: Trace) -> None:
        """Note the first breach, even if the joint is back in its range by `end`.

        `now` is the state then, if known.
        """
        layout = self._plant.tree.coordinates
        if now is not None:
            # Far from every limit, the step's inside need not be worked out.
            speeds = np.abs(now.v[0, layout.scalar_v])
            reach = (speeds + self._last_speeds) * (end - start)
            self._last_speeds = speeds
            if (self._room(now.q[0])[layout.scalar_q] > reach).all():
                return
        times = np.linspace(start, end, _LOOKS_A_STEP + 1)
        rooms = self._room(trace(times)[: layout.nq].T)
        for first in np.flatnonzero(rooms.min(axis=1) < 0)[:1]:

            def least_room(time: float) -> float:
                return float(self._room(trace(time)[: layout.nq]).min())

            time = (
                float(brentq(least_room, times[first - 1], times[first], xtol=1e-13))
                if first
                else start
            )
            self.left_range = (
                time,
                self._plant.positions[int(self._room(trace(time)[: layout.nq]).argmin())],
            )
            self._watches_range = False

    def _room(self, q: Array) -> Array:
        """(..., nq): how far each position is from the nearer end of its range."""
        return np.asarray(np.minimum(q - self._ranges[0], self._ranges[1] - q) + 1e-9)

    def _contact_margins(self, state: States) -> Array:
        return np.asarray(
            contact_margins(self._plant, state.q, state.v, self._flow.solved(state)[2])[0]
        )

    def _singularity(
        self, start: float, end: float, now: States, state_at: Callable[[float], States]
    ) -> Ending | None:
        constraints = self._plant.constraints
        rank = self._plant.constraints.rank
        routine = self._plant.one_state
        jacobian = (
            routine.loop_jacobian(now.q[0]) if routine else constraints.rows_at(now.q).jacobian[0]
        )
        jacobian = jacobian * self._plant.tree.free_step
        left, values, right = np.linalg.svd(jacobian, full_matrices=False)
        time = end
        margin = values[rank - 1]
        # A step can pass clean through a singularity. The Jacobian then turns inside out.
        if (
            self._last_basis
            and np.linalg.det(self._last_basis[0].T @ jacobian @ self._last_basis[1].T) < 0
        ):
            lowest = minimize_scalar(
                lambda t: constraints.singular_values(state_at(t).q)[0, rank - 1],
                bounds=(start, end),
                options={"xatol": 1e-6 * (end - start)},
            )
            time = float(lowest.x)
            margin = lowest.fun
        self._last_basis = (left[:, :rank], right[:rank])
        if margin < NEAR_SINGULAR:
            return Ending(
                time,
                "singularity",
                "the constraints reach a singularity, beyond which the motion is not unique",
            )
        return None
