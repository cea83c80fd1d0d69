"""One intervention, branched at many times, beside its replay and its stitched accounting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
from .sweep_rows import BranchTask, SweepRow, SweepSetup

if TYPE_CHECKING:
    import pandas as pd

SWEEP_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """One row per branch time and horizon. Index it by a column's name; docs/what-if.md lists them."""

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
    """When (s) to branch, and when to read outcomes: `at` a time, at `horizons` after each start,
    or at an event.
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
    removed = (() if scale or delay else CONTROLS) if off is None else off
    change = Intervention.of(measured.plant, removed, scale, delay).held_by(
        Restraints(stops, impedance, follow), measured
    )
    setup = SweepSetup(change, change.replay(), Outcomes(frame, measures or {}), tolerance)
    return run_sweep(measured, setup, schedule, executor)


def run_sweep(
    motion: Motion,
    setup: SweepSetup,
    schedule: Schedule,
    executor: Workers,
    replays: Sequence[Motion | None] = (),
) -> Sweep:
    """`replays` are those that are known already, by start."""

    motion.plant.tree.frame_id(setup.outcomes.frame)
    end = motion.instant(schedule.at, "at", -1)
    starts = [motion.instant(start, "A start") for start in schedule.starts]
    ends = [
        np.array([end]) if schedule.horizons is None else start + schedule.horizons
        for start in starts
    ]
    if not starts or any(
        not times.size or times.min() < start for start, times in zip(starts, ends, strict=True)
    ):
        raise AffineDriftError(
            "A sweep needs at least one start, and every outcome must come after its start."
        )
    until = (
        arrival(motion, setup.outcomes.frame, end)
        if isinstance(schedule.event, str)
        else schedule.event
    )
    setup = replace(setup, until=until)

    # Each task carries only the samples that it needs, since it may be sent to another process.
    parts = [
        motion.around(start - setup.reach, times.max() + setup.reach)
        for start, times in zip(starts, ends, strict=True)
    ]
    rows_of = [np.searchsorted(motion.time, part.time) for part in parts]
    needed = np.unique(np.concatenate(rows_of))
    accounting = np.zeros(len(motion.time))
    with collected_warnings():
        accounting[needed] = setup.speed_rate_changes(motion, needed)
    tasks = list(
        map(
            BranchTask,
            parts,
            starts,
            ends,
            (accounting[own] for own in rows_of),
            replays or [None] * len(starts),
        )
    )
    replayed: list[Motion | None] = []
    branches: list[Motion | None] = []
    rows: list[SweepRow] = []
    for task, done in zip(tasks, run_all(setup.run, tasks, executor, "Sweep"), strict=True):
        if isinstance(done, Failure):
            branches.append(None)
            replayed.append(None)
            rows += [
                SweepRow(task.start, float(time), ended="failed", message=done.cause)
                for time in task.ends
            ]
        else:
            branches.append(done[0])
            replayed.append(done[1])
            rows += done[2]
    moved = [
        x
        for branch in branches
        if branch
        for x in branch.provenance.notices
        if x.code == "start_projected"
    ]
    issue([x for x in moved if "contact" in x.fields][:1])
    # A measured foot that comes or goes is the usual end of a branch, and its row says so.
    expected = "contact" if branch_ground(motion) == "kept" else None
    if missing := [row for row in rows if np.isnan(row.speed) and row.ended != expected]:
        first = missing[0]
        message = (
            f"{len(missing)} of {len(rows)} sweep rows have no outcome. From {first.start:g} s: "
            f"{first.message}"
        )
        warn("no_outcome", message, rows=len(missing), start=first.start)
    return Sweep(setup.outcomes, tuple(branches), tuple(rows), tuple(replayed))
