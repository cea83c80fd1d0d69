"""One intervention, branched at many times, beside its replay and its stitched accounting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, apply, chunks, dot, norm, numbers, unit
from .._errors import AffineDriftError, unknown_name, warn
from .._parallel import Failure, Workers, run_all
from .._result import Result, data_frame
from ..affine.decomposition import decompose_states
from ..plant.plant import Plant
from .branches import CONTROLS, Intervention
from .monitors import Until
from .motion import Motion, checked_motion
from .outcomes import Measure, Outcomes, frame_speed
from .signals import MeasuredInputs, Signal, states_at

if TYPE_CHECKING:
    import pandas as pd

SWEEP_TOLERANCE = 1e-7
_MOST_STEPS = 10_000  # so that one wild branch cannot hold up the rest
_OVERRUN = 0.15  # s past the measured time that a branch is given to reach an event


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """One row per branch time and horizon. Index it by a column's name; docs/what-if.md lists them."""

    frame: str
    #: The branch from each start, or None where it failed.
    branches: tuple[Motion | None, ...]
    _columns: tuple[str, ...]
    _rows: tuple[dict[str, Any], ...]

    def __getitem__(self, column: str) -> Array:
        if column not in self._columns:
            raise unknown_name("column", column, self._columns)
        return np.array([row[column] for row in self._rows])

    def to_dataframe(self) -> "pd.DataFrame":
        return data_frame({column: self[column] for column in self._columns})


@dataclass(frozen=True, eq=False)
class _Plan:
    change: Intervention
    outcomes: Outcomes
    until: Until | None
    tolerance: float


def sweep(
    plant: Plant,
    motion: Motion,
    starts: ArrayLike,
    frame: str,
    *,
    at: float | None = None,
    horizons: ArrayLike | None = None,
    event: Until | Literal["arrival"] | None = None,
    off: str | Sequence[str] | None = None,
    scale: Mapping[str, float] | None = None,
    delay: Mapping[str, float] | None = None,
    measures: Mapping[str, Measure] | None = None,
    tolerance: float = SWEEP_TOLERANCE,
    executor: Workers = None,
) -> Sweep:
    """Branch at each of `starts` (s), and give the change in the frame's speed, position and orientation.

    The change is `off`, `scale` and `delay` as in `intervene`; with none given, it is the ZTCF. Outcomes
    are read at the time `at` (the motion's end by default), at `horizons` (s) after each start, or when
    `event(t, q, v)` rises through zero. The event "arrival" is the frame passing the place that it had at
    `at`. Each change is measured from a replay under the same solver.
    """
    motion = checked_motion(plant, motion)
    plant._tree.frame_id(frame)
    end = motion._instant(at, "at", -1)
    begins = [motion._instant(start, "A start") for start in numbers(starts, "starts").ravel()]
    if horizons is not None and (at is not None or event is not None):
        raise AffineDriftError("Give horizons, or at and event, but not both.")
    spans = None if horizons is None else np.unique(numbers(horizons, "horizons"))
    tasks = [(start, np.array([end]) if spans is None else start + spans) for start in begins]
    if not tasks or any(not ends.size or ends.min() < start for start, ends in tasks):
        raise AffineDriftError("A sweep needs at least one start, and every outcome must come after its start.")
    if isinstance(event, str) and event != "arrival":
        raise AffineDriftError(f"The event is '{event}'. Give \"arrival\" or a function of (t, q, v).")
    until = _arrival(motion, frame, end) if isinstance(event, str) else event
    removed = (() if scale or delay else CONTROLS) if off is None else off
    change = Intervention.of(plant, removed, scale, delay)
    plan = _Plan(change, Outcomes(frame, measures or {}), until, tolerance)
    blank = _blank_row(plan.outcomes)
    rows: list[dict[str, Any]] = []
    branches: list[Motion | None] = []
    # Each task carries only the samples that it needs, since it may be sent to another process.
    reach = np.abs(change.delay).max(initial=0.0) + (_OVERRUN if until else 0.0)
    parcels = [(motion._around(start - reach, ends.max() + reach), start, ends) for start, ends in tasks]
    for (start, ends), done in zip(
        tasks, run_all(partial(_branch_rows, plan), parcels, executor, "Sweep"), strict=True
    ):
        if isinstance(done, Failure):
            branches.append(None)
            found = [{"ended": "failed", "message": done.cause}] * len(ends)
        else:
            branches.append(done[0])
            found = done[1]
        rows += [blank | {"start": start, "time": float(time)} | row for time, row in zip(ends, found, strict=True)]
    missing = [row for row in rows if np.isnan(row["speed"])]
    if missing:
        warn(
            f"{len(missing)} of {len(rows)} sweep rows have no outcome. From {missing[0]['start']:g} s: "
            f"{missing[0]['message']}"
        )
    return Sweep(frame, tuple(branches), tuple(blank), tuple(rows))


def _blank_row(outcomes: Outcomes) -> dict[str, Any]:
    columns = [
        "start",
        "time",
        "speed",
        "replay_speed",
        *(f"{name}_change" for name in outcomes.names),
        "distance",
    ]
    columns += ["time_change", "accounting_speed_change", "accounting_difference"]
    columns += ["replay_speed_error", "replay_position_error", "left_range_at"]
    return dict.fromkeys(columns, np.nan) | {"ended": "", "message": ""}


def _arrival(motion: Motion, frame: str, time: float) -> Until:
    """The frame rising through the plane square to its travel at `time`, on its last approach to that plane."""
    tree, state = motion._plant._tree, states_at(motion, np.array([time]))
    there = tree.frame_motion(state.q, state.v, frame)
    point, normal = there.position[0], unit(there.velocity[0, :3])
    earlier = motion._part(motion.time < time - 1e-9)
    ahead = (tree.placements(earlier.q, [frame])[:, 0, :3, 3] - point) @ normal > 0
    return partial(_past_plane, motion._plant, frame, point, normal, earlier.time[ahead].max(initial=-np.inf))


def _past_plane(
    plant: Plant, frame: str, point: Array, normal: Array, armed: float, t: float, q: Array, v: Array
) -> float:
    return 1.0 if t <= armed else float((plant._tree.placements(q[None], [frame])[0, 0, :3, 3] - point) @ normal)


def _accounting(plan: _Plan, motion: Motion) -> Signal:
    """The change that the intervention makes to the rate of speed, at each measured state in turn."""
    inputs, rates = plan.change.inputs(MeasuredInputs(motion), motion.time), []
    for part in chunks(len(motion.time), 1024):
        measured = motion._states()[part]
        frame = motion._plant._tree.frame_motion(measured.q, measured.v, plan.outcomes.frame)
        jacobian, velocity = frame.jacobian[:, :3], frame.velocity[:, :3]
        before = decompose_states(motion._plant, measured, contacts=False).total
        after = decompose_states(plan.change.plant, replace(measured, u=inputs[part]), contacts=False).total
        heading = np.where(norm(velocity)[:, None] > 1e-12, velocity, apply(jacobian, before) + frame.bias[:, :3])
        rates.append(dot(unit(heading), apply(jacobian, after - before)))
    return Signal(motion.time, np.concatenate(rates)[:, None])


def _branch_rows(plan: _Plan, task: tuple[Motion, float, Array]) -> tuple[Motion, list[dict[str, Any]]]:
    motion, start, ends = task
    plant, accounting = motion._plant, _accounting(plan, motion)
    within = ends <= motion.time[-1] + 1e-9
    ends = np.minimum(ends, motion.time[-1])
    times = np.union1d(motion.time[(motion.time >= start) & (motion.time <= ends.max())], ends)
    if plan.until:
        times = np.r_[times, times[-1] + _OVERRUN]
    budget = _MOST_STEPS + 10 * len(times)
    branch = plan.change.branch(motion, start, times, plan.until, plan.tolerance, most_steps=budget)
    # Only the replay's outcome is kept, and sampling on the way would cost a fifth more.
    wanted = times if plan.until else np.unique(ends)
    replay = Intervention.of(plant).branch(motion, start, wanted, plan.until, plan.tolerance, most_steps=budget)
    rows = []
    for end, possible in zip(ends, within, strict=True):
        found = [_outcome_sample(run, end, plan.until is not None) for run in (branch, replay)]
        left = branch.left_range_at
        row: dict[str, Any] = {"left_range_at": left if left is not None and (plan.until or left <= end) else np.nan}
        if not possible:
            row |= {"ended": "beyond the motion", "message": "The horizon lies past the motion's end."}
        elif found[0] is None or found[1] is None:
            run, name = (branch, "branch") if found[0] is None else (replay, "replay")
            reason = "no event" if run.ended == "completed" else run.ended
            row |= {"ended": reason, "message": f"The {name} gave no outcome ({reason}). {run.message}"}
        else:
            row |= {"ended": "event" if plan.until else "completed"} | _compared(plan, motion, found[0], found[1])
        if possible:
            replayed = end if found[1] is None else found[1].time[0]
            row["accounting_speed_change"] = float((accounting.integral(replayed) - accounting.integral(start))[0])
            row["accounting_difference"] = row.get("speed_change", np.nan) - row["accounting_speed_change"]
        rows.append(row)
    return branch, rows


def _outcome_sample(run: Motion, end: float, at_event: bool) -> Motion | None:
    reached = np.flatnonzero(run.time == (run.time[-1] if at_event else end))
    return run._part(reached) if reached.size and (run.ended == "event" or not at_event) else None


def _compared(plan: _Plan, motion: Motion, branch: Motion, replay: Motion) -> dict[str, float]:
    plant, outcomes = motion._plant, plan.outcomes
    changes = outcomes.changes(plant, branch.q, branch.v, replay.q, replay.v)[0]
    measured = states_at(motion, replay.time)
    errors = outcomes.changes(plant, replay.q, replay.v, measured.q, measured.v)[0]
    return {f"{name}_change": float(value) for name, value in zip(outcomes.names, changes, strict=True)} | {
        "time": float(branch.time[0]),
        "time_change": float(branch.time[0] - replay.time[0]),
        "speed": float(frame_speed(plant, branch.q, branch.v, outcomes.frame)[0]),
        "replay_speed": float(frame_speed(plant, replay.q, replay.v, outcomes.frame)[0]),
        "distance": float(norm(changes[1:4])),
        "replay_speed_error": float(errors[0]),
        "replay_position_error": float(norm(errors[1:4])),
    }
