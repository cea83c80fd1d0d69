"""How an outcome responds to each input at each earlier time, in one backward pass."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicHermiteSpline

from ...affine.derivatives import derivatives_at
from ...core.arrays import Array, chunks, norm
from ...core.errors import AffineDriftError, unknown_name
from ...core.notices import warn
from ...core.result import Columns, Result, long_columns, table
from ...motion.motion import Motion, checked_motion
from ...motion.signals import MeasuredInputs, MeasuredStates
from ...plant.plant import Plant
from .branches import Intervention, Restraints
from .impedance import DAMPING_TIME
from .outcomes import Measure, Outcomes

if TYPE_CHECKING:
    import pandas as pd

# In units of the friction velocity: the speeds at which a reversal of friction is sampled.
_REVERSAL_SPEEDS = (-5, -3, -2, -1.2, -0.6, 0, 0.6, 1.2, 2, 3, 5)
# Of the plant's quickest time constant. A step of fourth order then errs by 2e-5 at most.
_ACCURATE_STEP = 0.3
_MOST_STEPS = 16  # between two samples
_SETTLED = 1e-4  # of a costate, from halving the steps. The finer result errs by a fifteenth of it.


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Result):
    """Index it by an outcome for that outcome's gradient, (N, nu).

    To first order, a change δu(t) moves an outcome by the integral of gradient · δu over time.
    """

    time: Array
    outcomes: tuple[str, ...]
    inputs: tuple[str, ...]
    #: (N, outcomes, nu): the outcome's unit per unit of input and second.
    gradient: Array
    #: (N, outcomes, 2): the least and greatest first-order change that the controls' bounds still
    #: allow.
    correction: Array

    def __getitem__(self, outcome: str) -> Array:
        if outcome not in self.outcomes:
            raise unknown_name("outcome", outcome, self.outcomes)
        return self.gradient[:, self.outcomes.index(outcome)]

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per time and outcome, with a column for each input."""
        return table(sensitivity_table(self))


def sensitivity_table(found: Sensitivity) -> Columns:
    """Return one row for each time and outcome: the gradient, and then the corrections."""
    values = np.concatenate([found.gradient, found.correction], axis=2)
    columns = (*found.inputs, "least_correction", "greatest_correction")
    return long_columns(("time", found.time), ("outcome", found.outcomes), values, columns)


def sensitivity(
    plant: Plant,
    motion: Motion,
    frame: str,
    start: float | None = None,
    end: float | None = None,
    *,
    measures: Mapping[str, Measure] | None = None,
    stops: bool = False,
    impedance: float = 0.0,
    follow: str | Sequence[str] = (),
) -> Sensitivity:
    """Find how the outcomes at `end` respond to each input at each earlier time.

    δoutcome = ∫ gradient(t) · δu(t) dt.

    The plant is linearised along the motion, with its residual as a fixed load.
    It goes back no further than the last change of contact, and warns if it stops there.

    Args:
        plant, motion, frame, measures, stops, impedance, follow: As in `sweep`.
        start, end: The span (s). By default it is the whole motion.

    Returns:
        The gradient (N, outcomes, nu), and the first-order correction that the bounds still allow.
    """
    measured = checked_motion(motion, plant)
    whole = measured.between(start, end)
    window = since_last_change(whole)
    held = Intervention.of(measured.plant).held_by(Restraints(stops, impedance, follow), measured)
    first = float(window.time[0])
    if first > whole.time[0]:
        warn(
            "sensitivity_stops",
            f"The sensitivity goes back only to {first:.6g} s. It stops there, at the last change "
            "of contact.",
            time=first,
        )
    outcomes = Outcomes(frame, measures or {})
    return sensitivities_along(window, held, outcomes)[0]


def since_last_change(motion: Motion) -> Motion:
    """Keep the samples of the last mode. No linearisation holds across a change of contact."""
    if not (motion.ground and motion.ground.count and (events := motion.events)):
        return motion
    last = events[-1]
    window = motion.part(motion.time >= last.time)
    if len(window.time) < 2:
        raise AffineDriftError(
            "There is no sensitivity, since it stops at a change of contact, and "
            f"'{last.contact}' changes at {last.time:.6g} s, just before the outcome. "
            "Choose another end."
        )
    return window


def sensitivities_along(
    motion: Motion,
    held: Intervention,
    outcomes: Outcomes,
    others: Sequence[Array] = (),
) -> list[Sensitivity]:
    """Find the sensitivity in the body that `held` holds, and then at other impedances.

    They share one linearisation, which is most of the work.

    Args:
        others: Impedance gains, each (nu, nv).
    """
    plant = held.plant
    motion = replace(motion, plant=plant)
    of_activations = np.zeros((len(plant.inputs), len(plant.activations)))
    feedbacks = [
        np.hstack([gains, DAMPING_TIME * gains, of_activations])
        for gains in (held.impedance, *others)
    ]
    gradients = _backward_pass(plant, motion, feedbacks, _final_gradient(motion, outcomes))
    return [
        Sensitivity(
            motion.time, outcomes.names, plant.inputs, gradient, _correction(motion, gradient)
        )
        for gradient in gradients
    ]


def _backward_pass(plant: Plant, motion: Motion, feedbacks: list[Array], final: Array) -> Array:
    """Carry the costate `final` (outcomes, nx) back, under each feedback δu = -feedback δx.

    Returns:
        (feedbacks, N, outcomes, nu): the costate times B at each sample.
    """
    costates = np.array([final] * len(feedbacks))
    grid = np.union1d(motion.time, _around_reversals(motion))
    gradients: dict[float, Array] = {}
    measured = MeasuredStates(motion, grid[0], grid[-1])
    steps = MeasuredInputs(motion).breaks
    for block in reversed(list(chunks(len(grid) - 1, 32))):
        starts = grid[block]
        ends = grid[1:][block]
        # Just short of its end, an interval has not yet seen an input step there.
        lasts = np.where(np.isin(ends, steps), np.nextafter(ends, -np.inf), ends)
        times = np.column_stack([starts, (starts + ends) / 2, lasts])
        # Neighbours share an end, which is linearised once. `order` is (intervals, 3).
        nodes, order = np.unique(times, return_inverse=True)
        slopes = derivatives_at(plant, measured(nodes), through_reversals=True)
        entry = slopes.B[order]
        systems = slopes.A[:, None] - slopes.B[:, None] @ np.array(feedbacks)
        gradients.setdefault(grid[-1], costates @ entry[-1, -1])
        for k in reversed(range(len(starts))):
            costates = _carried_back(costates, systems[order[k]], ends[k] - starts[k])
            gradients[starts[k]] = costates @ entry[k, 0]
    return np.stack([gradients[time] for time in motion.time], axis=1)


def _around_reversals(motion: Motion) -> Array:
    """Return extra times (s) where a joint with friction turns round.

    Its friction flips in far less than a sample.
    """
    plant = motion.plant
    extra = []
    for row in plant.friction.rows_at(motion.q[:1])[0]:
        speed = CubicHermiteSpline(motion.time, motion.v @ row, motion.a @ row)
        for level in _REVERSAL_SPEEDS:
            extra.extend(speed.solve(plant.spec.friction_velocity * level, extrapolate=False))
    times = np.array(extra)
    return np.asarray(times[(times > motion.time[0]) & (times < motion.time[-1])])


def _carried_back(costates: Array, systems: Array, span: float) -> Array:
    """Carry costates (k, outcomes, nx) back over `span` (s).

    `systems` (3, k, nx, nx) has each one's A at the start, the middle and the end of that span.
    """
    # The blocks of A differ in unit, so the norm of A² is a far tighter bound on its fastest rate.
    fastest = np.abs(systems[1] @ systems[1]).sum(axis=1).max() ** 0.5
    steps = max(1, math.ceil(fastest * span / _ACCURATE_STEP))
    if steps <= _MOST_STEPS:
        return _in_steps(_explicit_step, costates, systems, span, steps)
    # A stiff spring's own ringing seldom matters, so the steps are halved only while that tells.
    steps = 1
    carried = _in_steps(_implicit_step, costates, systems, span, steps)
    while steps < _MOST_STEPS:
        steps *= 2
        coarse = carried
        carried = _in_steps(_implicit_step, costates, systems, span, steps)
        if (norm(carried - coarse) <= _SETTLED * norm(carried)).all():
            break
    return carried


def _in_steps(
    step: Callable[[Array, Array, Array], Array],
    costates: Array,
    systems: Array,
    span: float,
    count: int,
) -> Array:
    """Take `count` equal steps back, while A follows the parabola through its three values."""
    s = np.linspace(0, 1, 2 * count + 1)
    weights = np.column_stack([(1 - s) * (1 - 2 * s), 4 * s * (1 - s), s * (2 * s - 1)])
    for first in reversed(range(0, 2 * count, 2)):
        costates = step(costates, systems, span / count * weights[first : first + 3])
    return costates


def _explicit_step(costates: Array, systems: Array, weights: Array) -> Array:
    """Take one classical Runge-Kutta step back. `weights` (3, 3) give h A at its three nodes."""

    def change(values: Array, node: Array) -> Array:
        return np.asarray(node.dot((values @ systems).reshape(3, -1)).reshape(values.shape))

    early, middle, late = weights
    first = change(costates, late)
    second = change(costates + first / 2, middle)
    third = change(costates + second / 2, middle)
    fourth = change(costates + third, early)
    return np.asarray(costates + (first + fourth) / 6 + (second + third) / 3)


def _implicit_step(costates: Array, systems: Array, weights: Array) -> Array:
    """Take one Hermite-Simpson step back, which is stable however stiff the springs are."""
    early, middle, late = np.tensordot(weights, systems, 1)
    implicit = np.eye(early.shape[-1]) - late / 6 - middle / 3 + middle @ late / 12
    costates = np.linalg.solve(implicit.mT, costates.mT).mT
    return np.asarray(
        costates + costates @ (early / 6 + middle / 3) + costates @ middle @ early / 12
    )


def _final_gradient(motion: Motion, outcomes: Outcomes) -> Array:
    """Differentiate the outcomes by the last state, centrally, which gives (outcomes, nx)."""
    plant = motion.plant
    sizes = 1e-6 * np.tile(plant.tree.step, 2)
    dq, dv = np.hsplit(np.diag(sizes), 2)
    q = np.repeat(motion.q[-1:], len(sizes), axis=0)
    v = motion.v[-1]
    moved = plant.tree.coordinates.moved
    changes = outcomes.changes(plant, moved(q, dq), v + dv, moved(q, -dq), v - dv)
    return np.pad(changes.T / (2 * sizes), ((0, 0), (0, len(plant.activations))))


def _correction(motion: Motion, gradient: Array) -> Array:
    """Return `Sensitivity.correction`: the effect of each control at its bounds from then on."""
    # A control that is already beyond a bound has no room on that side.
    room = np.clip(motion.plant.bounds - motion.u[..., None], [-np.inf, 0], [0, np.inf])
    # Rounding in the gradient must not meet the infinite room of an unbounded control.
    size = abs(gradient)
    acts = (size > 1e-12 * size.max(initial=0.0)) & motion.plant.is_control
    effects = gradient[..., None] * np.where(acts[..., None], room[:, None], 0.0)
    rates = np.sort(effects).sum(axis=2)
    from_the_end: Array = cumulative_trapezoid(rates[::-1], -motion.time[::-1], axis=0, initial=0)
    return from_the_end[::-1].copy()
