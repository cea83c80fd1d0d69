"""How an outcome responds to each input at each earlier time, in one backward pass."""

from collections.abc import Mapping, Sequence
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
from ...motion.events import contact_events
from ...motion.motion import Motion, checked_motion
from ...motion.recovery import unexplained_acceleration
from ...motion.signals import MeasuredInputs, MeasuredStates
from ...plant.plant import Plant
from ...simulation.integration import SolverSettings
from .branches import BRANCH_TOLERANCE, Intervention, Restraints
from .impedance import DAMPING_TIME
from .outcomes import Measure, Outcomes
from .sweep_rows import PATIENT

if TYPE_CHECKING:
    import pandas as pd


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
    """How the outcomes at `end` respond to each input at each earlier time: δoutcome = ∫
    gradient(t) · δu(t) dt.

    The plant is linearised along the motion, or along its replay if the inputs do not reproduce it.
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
    if (first := float(window.time[0])) > whole.time[0]:
        message = (
            f"The sensitivity goes back only to {first:.6g} s. It stops there, at the last change "
            "of contact."
        )
        warn("sensitivity_stops", message, time=first)
    outcomes = Outcomes(frame, measures or {})
    return sensitivities_along(window, held, outcomes, PATIENT.evaluations(len(window.time)))[0]


def since_last_change(motion: Motion) -> Motion:
    """The samples of the last mode. The linearisation does not hold across a change of contact."""
    if not (motion.ground and motion.ground.count and (events := contact_events(motion))):
        return motion
    window = motion.part(motion.time >= events[-1].time)
    if len(window.time) < 2:
        raise AffineDriftError(
            "There is no sensitivity, since it stops at a change of contact, and "
            f"'{events[-1].contact}' changes at {events[-1].time:.6g} s, just before the outcome. "
            "Choose another end."
        )
    return window


def sensitivities_along(
    motion: Motion,
    held: Intervention,
    outcomes: Outcomes,
    most_evaluations: int,
    others: Sequence[Array] = (),
) -> list[Sensitivity]:
    """In the body that `held` holds, and then with each of the `others` as its impedance gains (nu,
    nv).

    They share one linearisation, which is most of the work.
    """

    plant = held.plant
    motion = replace(motion, plant=plant)
    if unexplained_acceleration(motion) is not None:
        motion = _replayed(motion, held, outcomes.frame, most_evaluations)
    own = (
        np.zeros((len(plant.inputs), len(plant.coordinates)))
        if held.impedance is None
        else held.impedance
    )
    padding = np.zeros((len(plant.inputs), len(plant.activations)))
    feedbacks = [np.hstack([gains, DAMPING_TIME * gains, padding]) for gains in (own, *others)]
    costates = [_final_gradient(motion, outcomes)] * len(feedbacks)
    grid = np.union1d(motion.time, _around_reversals(motion))
    gradients: dict[float, Array] = {}
    measured = MeasuredStates(motion, grid[0], grid[-1])
    steps = MeasuredInputs(motion).breaks
    for block in reversed(list(chunks(len(grid) - 1, 32))):
        starts = grid[block]
        ends = grid[1:][block]
        # Just short of its end, an interval has not yet seen an input step there.
        lasts = np.where(np.isin(ends, steps), np.nextafter(ends, -np.inf), ends)
        nodes, order = np.unique(
            np.column_stack([starts, (starts + ends) / 2, lasts]).ravel(), return_inverse=True
        )
        slopes = derivatives_at(plant, measured(nodes))
        entry = slopes.B[order]
        systems = [slopes.A[order] - entry @ feedback for feedback in feedbacks]
        gradients.setdefault(grid[-1], np.array(costates) @ entry[-1])
        for k in reversed(range(len(starts))):
            costates = [
                _carried_back(costate, system[3 * k : 3 * k + 3], ends[k] - starts[k])
                for costate, system in zip(costates, systems, strict=True)
            ]
            gradients[starts[k]] = np.array(costates) @ entry[3 * k]
    return [
        Sensitivity(
            motion.time, outcomes.names, plant.inputs, gradient, _correction(motion, gradient)
        )
        for gradient in np.stack([gradients[time] for time in motion.time], axis=1)
    ]


def _replayed(motion: Motion, held: Intervention, frame: str, most_evaluations: int) -> Motion:
    """Derivatives belong to a motion that the inputs really produce.

    At other states they can have any sign.
    """
    plant = motion.plant
    replay = held.branch(
        motion,
        float(motion.time[0]),
        motion.time,
        SolverSettings(BRANCH_TOLERANCE, most_evaluations=most_evaluations),
    )
    if replay.ended != "completed":
        raise AffineDriftError(
            f"There is no sensitivity, since the inputs cannot be replayed. {replay.message}"
        )
    miss = float(
        norm(
            Outcomes(frame, {}).changes(
                plant, replay.q[-1:], replay.v[-1:], motion.q[-1:], motion.v[-1:]
            )[0, 1:4]
        )
    )
    if miss > 1e-3 * plant.tree.length:
        warn(
            "sensitivity_of_replay",
            "The inputs do not reproduce the motion, so the sensitivity is that of their replay, "
            f"which ends {1000 * miss:.0f} mm from the measured '{frame}'.",
            distance=miss,
        )
    if held.impedance is not None:
        return replay
    # Between its samples the replay's controls were splines, which need not be sampled again.
    return replace(replay, u=np.where(plant.is_control, motion.u, replay.u))


def _around_reversals(motion: Motion) -> Array:
    """Extra times where a joint with friction turns round: its friction flips in far less than a
    sample.
    """
    plant = motion.plant
    time = motion.time
    rubbing = np.flatnonzero(
        plant.passives.friction(motion.q[:1], np.ones((1, motion.v.shape[1])))[0]
    )
    extra = [np.zeros(0)]
    for column in rubbing:
        speed = CubicHermiteSpline(time, motion.v[:, column], motion.a[:, column])
        levels = plant.spec.friction_velocity * np.array(
            [-5, -3, -2, -1.2, -0.6, 0, 0.6, 1.2, 2, 3, 5]
        )
        extra += [speed.solve(level, extrapolate=False) for level in levels]
    times = np.concatenate(extra)
    return np.asarray(times[(times > time[0]) & (times < time[-1])])


def _carried_back(costate: Array, system: Array, span: float) -> Array:
    """The costate one interval earlier, given A (3, nx, nx) at the interval's start, middle and
    end.
    """
    size = system.shape[1]
    # The blocks of A differ in unit, so the norm of A² is a far tighter bound on its fastest rate.
    fastest = np.linalg.norm(system[1] @ system[1], 1) ** 0.5
    steps = int(np.clip(np.ceil(fastest * span / 0.3), 1, 16))
    at = np.linspace(0, 1, 2 * steps + 1)
    weights = np.column_stack([(1 - at) * (1 - 2 * at), 4 * at * (1 - at), at * (2 * at - 1)])
    nodes = span / steps * np.tensordot(weights, system, 1)
    identity = np.eye(size)
    for first in reversed(range(0, 2 * steps, 2)):
        # Hermite-Simpson collocation: fourth order, and stable however stiff the springs are.
        early, middle, late = nodes[first : first + 3]
        costate = np.linalg.solve(
            (identity - late / 6 - middle / 3 + middle @ late / 12).T, costate.T
        ).T
        costate = costate + costate @ (early / 6 + middle / 3) + costate @ middle @ early / 12
    return costate


def _final_gradient(motion: Motion, outcomes: Outcomes) -> Array:
    """(outcomes, nx): the derivative with respect to the last state."""
    plant = motion.plant
    nv = motion.v.shape[1]
    sizes = 1e-6 * np.tile(plant.tree.step, 2)
    q, v = (np.repeat(x[-1:], 2 * nv, axis=0) for x in (motion.q, motion.v))
    ahead, behind = (
        (plant.tree.coordinates.moved(q, nudge[:, :nv]), v + nudge[:, nv:])
        for nudge in (np.diag(sizes), -np.diag(sizes))
    )
    slopes = outcomes.changes(plant, *ahead, *behind).T / (2 * sizes)
    return np.pad(slopes, ((0, 0), (0, len(plant.activations))))


def _correction(motion: Motion, gradient: Array) -> Array:
    plant = motion.plant
    room = plant.bounds - motion.u[:, :, None]
    room = np.stack([np.minimum(room[..., 0], 0), np.maximum(room[..., 1], 0)], axis=-1)
    acts = (np.abs(gradient) > 1e-12 * np.abs(gradient).max(initial=0.0)) & plant.is_control
    rates = np.sort(
        gradient[..., None] * np.where(acts[..., None], room[:, None], 0.0), axis=-1
    ).sum(axis=2)
    return np.asarray(
        cumulative_trapezoid(rates[::-1], -motion.time[::-1], axis=0, initial=0)[::-1].copy()
    )
