"""One intervention, branched at many times, beside its replay and its stitched accounting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array, checked_function, numbers
from ...core.errors import AffineDriftError, unknown_name
from ...core.notices import collected_warnings, issue, warn
from ...core.parallel import Failure, Workers, run_all
from ...core.result import Result, data_frame
from ...motion.motion import Motion, checked_motion
from ...plant.plant import Plant
from ...simulation.monitors import Until
from .branches import CONTROLS, Intervention, Restraints, branch_ground
from .outcomes import Measure, Outcomes, arrival
from .sweep_rows import BranchResult, BranchTask, SweepRow, SweepSetup

if TYPE_CHECKING:
    import pandas as pd

SWEEP_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """One row per branch time and horizon.

    Index it by a column's name; docs/what-if.md lists them.
    """

    outcomes: Outcomes
    #: The branch from each start, or None where it failed.
    branches: tuple[Motion | None, ...]
    rows: tuple[SweepRow, ...]
    replays: tuple[Motion | None, ...]

    @property
    def frame(self) -> str:
        """Whose outcomes these are."""
        return self.outcomes.frame

    @cached_property
    def columns(self) -> dict[str, Array]:
        cells = [row.cells(self.outcomes) for row in self.rows]
        return {name: np.array([row[name] for row in cells]) for name in cells[0]}

    def __getitem__(self, column: str) -> Array:
        if column not in self.columns:
            raise unknown_name("column", column, self.columns)
        return self.columns[column].copy()

    def to_dataframe(self) -> "pd.DataFrame":
        """The whole table."""
        return data_frame(self.columns)


@dataclass(frozen=True, eq=False)
class Schedule:
    """When (s) to branch, and when to read the outcomes.

    They are read `at` a time, at `horizons` after each start, or at an event.
    """

    starts: Sequence[float]
    at: float | None = None
    horizons: Array | None = None
    event: Until | Literal["arrival"] | None = None

    def __post_init__(self) -> None:
        if self.horizons is not None and (self.at is not None or self.event is not None):
            raise AffineDriftError("Give horizons, or at and event, but not both.")
        if isinstance(self.event, str) and self.event != "arrival":
            raise AffineDriftError(
                f"The event is '{self.event}'. Give \"arrival\" or a function of (t, q, v)."
            )
        if not isinstance(self.event, str | None):
            checked_function(self.event, "event", "t", "q", "v")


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
    stops: bool = False,
    impedance: float = 0.0,
    follow: str | Sequence[str] = (),
    measures: Mapping[str, Measure] | None = None,
    tolerance: float = SWEEP_TOLERANCE,
    executor: Workers = None,
) -> Sweep:
    """Branch at many times, and give each outcome's change: outcome(branch) - outcome(replay).

    Args:
        plant, motion, off, scale, delay: As in `intervene`. With no change given, each branch is a
            ZTCF.
        stops, impedance, follow: As in `intervene`. They hold in each replay too.
        starts: The branch times (s).
        frame: Whose speed (m/s), position (m) and orientation (rad) are the outcomes.
        at: When (s) to read them. By default it is the motion's end.
        horizons: Or how long (s) after each start.
        event: Or when `event(t, q, v)` rises through zero. "arrival" is the frame passing the place
            that it had at `at`.
        measures: More outcomes, as functions of the frame's position (3,), rotation (3, 3) and
            velocity (6,).
        tolerance: The solver's, for each branch and its replay alike.
        executor: A `concurrent.futures` executor, or a number of local processes.

    Returns:
        A table with one row for each start and horizon, and the branches themselves.
    """
    measured = checked_motion(motion, plant)
    spans = None if horizons is None else np.unique(numbers(horizons, "horizons"))
    schedule = Schedule(numbers(starts, "starts").ravel().tolist(), at, spans, event)
    if off is None:
        off = () if scale or delay else CONTROLS
    change = Intervention.of(measured.plant, off, scale, delay)
    change = change.held_by(Restraints(stops, impedance, follow), measured)
    setup = SweepSetup(change, change.replay(), Outcomes(frame, measures or {}), tolerance)
    return run_sweep(measured, setup, schedule, executor)


def run_sweep(
    motion: Motion,
    setup: SweepSetup,
    schedule: Schedule,
    executor: Workers,
    replays: Sequence[Motion | None] = (),
) -> Sweep:
    """Run a sweep. `replays` are those that are known already, by start."""
    frame = setup.outcomes.frame
    motion.plant.tree.frame_id(frame)  # refuses an unknown name
    end = motion.instant(schedule.at, "at", -1)
    starts = [motion.instant(start, "A start") for start in schedule.starts]
    horizons = schedule.horizons
    ends = [np.array([end]) if horizons is None else start + horizons for start in starts]
    if not starts or not ends[0].size or (np.min(ends, axis=1) < starts).any():
        raise AffineDriftError(
            "A sweep needs at least one start, and every outcome must come after its start."
        )
    event = schedule.event
    setup = replace(setup, until=arrival(motion, frame, end) if isinstance(event, str) else event)

    tasks = _tasks(motion, setup, starts, ends, replays)
    results = []
    for task, done in zip(tasks, run_all(setup.run, tasks, executor, "Sweep"), strict=True):
        if isinstance(done, Failure):
            failed = SweepRow(task.start, np.nan, ended="failed", message=done.cause)
            done = BranchResult([replace(failed, time=time) for time in task.ends.tolist()])
        results.append(done)
    found = Sweep(
        setup.outcomes,
        branches=tuple(result.branch for result in results),
        rows=tuple(row for result in results for row in result.rows),
        replays=tuple(result.replay for result in results),
    )
    _warn_of_troubles(found, motion)
    return found


def _tasks(
    motion: Motion,
    setup: SweepSetup,
    starts: list[float],
    ends: list[Array],
    replays: Sequence[Motion | None],
) -> list[BranchTask]:
    """Make one task a start, with only the samples that it needs: it may go to another process."""
    parts = [
        motion.around(start - setup.reach, times.max() + setup.reach)
        for start, times in zip(starts, ends, strict=True)
    ]
    rows_of = [np.searchsorted(motion.time, part.time) for part in parts]
    needed = np.unique(np.concatenate(rows_of))
    accounting = np.zeros_like(motion.time)
    with collected_warnings():
        accounting[needed] = setup.speed_rate_changes(motion, needed)
    rates = [accounting[rows] for rows in rows_of]
    return list(map(BranchTask, parts, starts, ends, rates, replays or repeat(None)))


def _warn_of_troubles(found: Sweep, motion: Motion) -> None:
    """Warn of the first start that was moved onto a contact, and of rows without an outcome."""
    moved = [
        notice
        for branch in filter(None, found.branches)
        for notice in branch.provenance.notices
        if notice.code == "start_projected" and "contact" in notice.fields
    ]
    issue(moved[:1])
    # A measured foot that comes or goes is the usual end of a branch, and its row says so.
    expected = "contact" if branch_ground(motion) == "kept" else None
    if missing := [row for row in found.rows if np.isnan(row.speed) and row.ended != expected]:
        first = missing[0]
        warn(
            "no_outcome",
            f"{len(missing)} of {len(found.rows)} sweep rows have no outcome. "
            f"From {first.start:g} s: {first.message}",
            rows=len(missing),
            start=first.start,
        )
