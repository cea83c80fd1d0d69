"""Error-controlled integration that restarts at input steps and says why it ended."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.integrate import DOP853, LSODA, Radau

from ..affine.decomposition import solved_sources
from ..affine.inspection import Inspection
from ..affine.projection import close_in_place
from ..affine.states import States
from ..core.arrays import Array, apply, checked_function, chunks, scalar
from ..core.errors import AffineDriftError, SingularStateError, unknown_name
from ..core.notices import warn
from ..motion.motion import Motion
from ..motion.provenance import Provenance, Solver
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant
from .flow import Ending, Flow
from .monitors import Monitors, Until

TOLERANCE = 1e-10
METHODS = {"DOP853": DOP853, "Radau": Radau, "LSODA": LSODA}
# this many steps in a row that average less than this many seconds
_STALL_WINDOW = 400
_STALL_STEP = 1e-7
_COLLAPSED = (
    "the steps collapsed: the motion diverges, an input chatters, or a joint without armature "
    "nears gimbal lock"
)
_CUT_SHORT = (
    "the run was cut short at its limit of work: the plant is very stiff, or the motion is wild. "
    "Soften or damp the stiffest spring, or call ztcf(...), which has no such limit"
)
# A start that moves by more than this (rad, or a share of its speed) is no longer the one that was
# asked for.
_FAR = 0.05
# 1/s. A passive motion that decays faster would hold an explicit method to steps of about 2 ms.
_STIFF_RATE = 1500.0
_CLOSED = 1e-9  # scaled; a tenth of what the manual promises
_NEARLY_CLOSED = 1e-5  # Newton's step leaves its square
_DIVERGED = 1e12  # no state of a mechanism is this large


@dataclass(frozen=True)
class SolverSettings:
    """How to integrate. A run stalls once it has evaluated the plant `most_evaluations` times."""

    tolerance: float = TOLERANCE
    method: str = "auto"
    until: Until | None = None
    most_evaluations: float = np.inf

    def __post_init__(self) -> None:
        if not 1e-13 <= scalar(self.tolerance, "tolerance") <= 1e-2:
            raise AffineDriftError(
                f"tolerance is {self.tolerance:g}. Choose one from 1e-13 to 1e-2."
            )
        if self.method not in ("auto", *METHODS):
            raise unknown_name("method", self.method, ["auto", *METHODS])
        if self.until is not None:
            checked_function(self.until, "until", "t", "q", "v")


@dataclass(frozen=True, eq=False)
class Start:
    """The time (s) and the state x = (q, v, activation).

    The joint ranges are widened to hold `visited` (N, nq).
    """

    time: float
    x: Array
    visited: Array | None = None
    #: (contacts,): those that a measurement has on the ground. They are put exactly on their
    #: planes.
    resting: Array | None = None

    @classmethod
    def at(cls, time: float, states: States, visited: Array | None = None) -> "Start":
        return cls(
            float(time), np.concatenate([states.q[0], states.v[0], states.activation[0]]), visited
        )


def in_one_mode(flow: Flow, start: Start, times: Array, settings: SolverSettings) -> Motion:
    """Integrate from `start`, and sample at `times` (s), while the flow's contacts hold."""
    initial = on_the_loops(flow, start.time, start.x)
    if settings.method == "auto":
        settings = replace(settings, method=_chosen_method(flow, start.time, initial))
    visited = initial[None, : len(flow.plant.positions)] if start.visited is None else start.visited
    monitors = Monitors(flow, settings.until, _watched_ranges(flow.plant, visited))
    reached, samples, ending = _run(flow, monitors, start.time, initial, times, settings)
    states, accelerations = _sampled(flow, reached, samples)
    left_at, left_joint = monitors.left_range or (None, None)
    return Motion(
        reached,
        states.q,
        states.v,
        accelerations,
        states.u,
        states.activation,
        flow.plant,
        ground=states.ground,
        has_residual=flow.drive.residual is not None,
        ended=ending.reason,
        message=f"At {ending.time:.6g} s {ending.message}.",
        left_range_at=left_at,
        left_range_joint=left_joint,
        provenance=Provenance(
            simulated=True, solver=Solver(method=settings.method, tolerance=settings.tolerance)
        ),
    )


def _watched_ranges(plant: Plant, visited: Array) -> Array:
    """Return the joint ranges (2, nq), widened to hold the postures `visited` (N, nq)."""
    layout = plant.tree.coordinates
    lower = np.minimum(layout.lower, visited.min(axis=0))
    upper = np.maximum(layout.upper, visited.max(axis=0))
    # Where a prescribed joint goes is given, and is no finding of the simulation.
    given = layout.position_indices(plant.tree.prescribed)
    lower[given] = -np.inf
    upper[given] = np.inf
    return np.array([lower, upper])


def on_the_loops(flow: Flow, start: float, initial: Array) -> Array:
    """The initial state on the constraints, after every check that `decompose` makes."""
    states = flow.states(np.array([start]), initial[None])
    q = states.q
    v = states.v
    given_q = q.copy()
    given_v = v.copy()
    _put_on_the_loops(flow.plant, q, v)
    moved = float(np.abs(q - given_q).max())
    slowed = float(np.abs(v - given_v).max())
    if (share := max(moved, slowed / (1 + float(np.abs(v).max())))) > RANK_TOLERANCE:
        message = (
            f"The initial state was off the constraints. It was moved by {moved:.3g} in q and "
            f"{slowed:.3g} in v."
        )
        warn("start_projected", message, severe=share > _FAR, position=moved, velocity=slowed)
    solved_sources(flow.plant, states, Inspection(flow.plant))
    return np.concatenate([q[0], v[0], states.activation[0]])


def _chosen_method(flow: Flow, start: float, initial: Array) -> str:
    """Explicit, unless friction or fast-decaying passive motion would hold its steps down."""
    sources = flow.plant.sources
    if "friction" in sources:
        return "LSODA"
    if "damping" in sources or flow.plant.spec.muscle or flow.drive.damps:
        decay = -np.linalg.eigvals(flow.jacobian(start, initial)).real.min()
        if decay > _STIFF_RATE:
            return "Radau"
    return "DOP853"


def _run(
    flow: Flow, monitors: Monitors, start: float, x: Array, times: Array, settings: SolverSettings
) -> tuple[Array, Array, Ending]:
    """Step to the last time or to an ending.

    Returns the times reached, x at each, and why it ended.
    """
    reached = [start] if times[0] == start else []
    samples = [x] * len(reached)
    now = start
    ending = monitors.after(
        start, start, x, lambda time: np.multiply.outer(x, np.ones_like(time)), times[:0]
    )
    steps = _steps(flow, start, x, float(times[-1]), settings)
    try:
        while ending is None and (solver := next(steps, None)):
            trace = _trace(solver)
            due = times[len(reached) : np.searchsorted(times, solver.t, "right")]
            ending = monitors.after(now, solver.t, solver.y, trace, due)
            if ending:
                due = due[due < ending.time]
                # The last sample is at the ending itself, unless the state there has no answer.
                if ending.reason != "singularity" and ending.time not in reached[-1:]:
                    due = np.append(due, ending.time)
            if due.size:
                reached += due.tolist()
                samples += list(trace(due).T)
            now = solver.t
    except (SingularStateError, np.linalg.LinAlgError) as error:
        ending = Ending(now, "singularity", str(error).rstrip("."))
    if ending is None and now < times[-1]:
        is_over_budget = flow.evaluations > settings.most_evaluations
        ending = Ending(now, "stalled", _CUT_SHORT if is_over_budget else _COLLAPSED)
    ending = ending or Ending(float(times[-1]), "completed", "the last time was reached")
    return np.array(reached or [start]), np.array(samples or [x]), ending


def _steps(
    flow: Flow, start: float, x: Array, end: float, settings: SolverSettings
) -> Iterator[Any]:
    """Yield the solver after each step, restarted at every break. A stall ends it early."""
    breaks = flow.drive.breaks
    inner = breaks[(breaks > start + 1e-12) & (breaks < end - 1e-12)]
    count = 0
    checkpoint = start
    for first, final in pairwise(np.unique(np.r_[start, inner, end])):
        solver = _solver(flow, settings, first, final, x)
        while solver.status == "running":
            with np.errstate(all="ignore"):
                solver.step()
            count += 1
            if count % _STALL_WINDOW == 0:
                if solver.t - checkpoint < _STALL_WINDOW * _STALL_STEP:
                    return
                checkpoint = solver.t
            if solver.status == "failed" or not np.abs(solver.y).max() < _DIVERGED:
                return
            yield solver
            if flow.evaluations > settings.most_evaluations:
                return
        x = solver.y


def _trace(solver: Any) -> Callable[[Any], Array]:
    """x within the last step.

    The interpolant costs extra evaluations, so it is made only if it is used.
    """
    dense = cache(solver.dense_output)
    return lambda time: dense()(time)


def _solver(flow: Flow, settings: SolverSettings, first: float, final: float, x: Array) -> Any:
    # Just inside the span, an input that steps at either end has this span's value.
    earliest = math.nextafter(first, math.inf)
    latest = math.nextafter(final, -math.inf)

    def rates(time: float, state: Array) -> Array:
        return flow.rates_at(min(max(float(time), earliest), latest), state)

    method = settings.method
    tolerance = settings.tolerance
    implicit = {} if method == "DOP853" else {"jac": flow.jacobian}
    return METHODS[method](
        rates,
        first,
        x,
        final,
        rtol=tolerance,
        atol=tolerance,
        max_step=flow.drive.largest_step,
        **implicit,
    )


def _sampled(flow: Flow, times: Array, samples: Array) -> tuple[States, Array]:
    """Return the sampled states, put back on their loops, and their accelerations."""
    states = flow.states(times, samples)
    accelerations = np.empty_like(states.v)
    for part in chunks(len(times)):
        _put_on_the_loops(flow.plant, states.q[part], states.v[part])
        accelerations[part] = flow.solved(states[part])[1]
    q, v, activation = map(np.ascontiguousarray, (states.q, states.v, states.activation))
    return replace(states, q=q, v=v, u=np.array(states.u), activation=activation), accelerations


def _put_on_the_loops(plant: Plant, q: Array, v: Array) -> None:
    """Close the loops in place. An integrator leaves so small a gap that one step is usual."""
    constraints = plant.constraints
    if not constraints.count:
        return
    rows = constraints.rows_at(q)
    if _CLOSED < np.abs(rows.residual).max() < _NEARLY_CLOSED:
        step = constraints.correction(rows.jacobian, rows.residual)
        q[:] = plant.tree.coordinates.moved(q, step)
        rows = constraints.rows_at(q)
    if np.abs(rows.residual).max() > _CLOSED:
        close_in_place(plant, q, v, np.zeros_like(v))
    else:
        v += constraints.correction(rows.jacobian, apply(rows.jacobian, v))
