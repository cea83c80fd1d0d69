"""One start of a sweep: the branch, beside its replay and its stitched accounting."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ...affine.decomposition import decompose_states
from ...affine.outputs import heading
from ...core.arrays import Array, apply, chunks, dot, norm
from ...core.notices import collected_warnings
from ...motion.motion import Motion
from ...motion.signals import MeasuredInputs, Signal, states_at
from ...simulation.integration import SolverSettings
from ...simulation.monitors import Until
from .branches import Intervention
from .outcomes import Outcomes, final_speed

_OVERRUN = 0.15  # s past the measured time that a branch is given to reach an event


@dataclass(frozen=True)
class Budget:
    """How many evaluations of the plant one run may take.

    The limit keeps a wild or stiff run from holding up the rest.
    """

    fixed: int
    per_sample: int

    def evaluations(self, samples: int) -> int:
        return self.fixed + self.per_sample * samples


#: For a call that a user makes, and for the many runs that `analyze` makes unasked.
PATIENT = Budget(120_000, 120)
QUICK = Budget(6000, 30)


@dataclass(frozen=True)
class SweepRow:
    """docs/what-if.md explains the fields. NaN stands for what a failed branch does not give."""

    start: float
    time: float
    speed: float = np.nan
    replay_speed: float = np.nan
    #: Branch less replay, by outcome.
    changes: Mapping[str, float] = field(default_factory=dict)
    distance: float = np.nan
    time_change: float = np.nan
    accounting_speed_change: float = np.nan
    accounting_difference: float = np.nan
    replay_speed_error: float = np.nan
    replay_position_error: float = np.nan
    left_range_at: float = np.nan
    ended: str = ""
    message: str = ""

    def cells(self, outcomes: Outcomes) -> dict[str, float | str]:
        """Return the row by column, with one column for each outcome's change."""
        cells = {}
        for name, value in vars(self).items():
            if name == "changes":
                for outcome in outcomes.names:
                    cells[f"{outcome}_change"] = value.get(outcome, np.nan)
            else:
                cells[name] = value
        return cells


@dataclass(frozen=True, eq=False)
class BranchTask:
    """Branch from `motion` at `start`, and read outcomes at `ends` (s)."""

    motion: Motion
    start: float
    ends: Array
    #: (N,): `SweepSetup.speed_rate_changes` at the motion's samples. Starts share it, since their
    #: samples overlap.
    accounting: Array
    #: The replay from this start, if an earlier sweep has already made it.
    replay: Motion | None


@dataclass(frozen=True, eq=False)
class BranchResult:
    """What one task gives. A task that failed has only its rows."""

    rows: list[SweepRow]
    branch: Motion | None = None
    replay: Motion | None = None


@dataclass(frozen=True, eq=False)
class SweepSetup:
    """What every start of a sweep shares."""

    change: Intervention
    replay: Intervention
    outcomes: Outcomes
    tolerance: float
    budget: Budget = PATIENT
    until: Until | None = None

    @property
    def reach(self) -> float:
        """How far (s) outside its own span a branch reads the motion."""
        lag = float(abs(self.change.delay).max(initial=0.0))
        return lag + _OVERRUN if self.until else lag

    def run(self, task: BranchTask) -> BranchResult:
        """Simulate the branch and its replay, and make a row for each of the task's ends."""
        motion = task.motion
        start = task.start
        ends = np.minimum(task.ends, motion.time[-1])
        times = np.union1d(motion.time[(motion.time >= start) & (motion.time <= ends.max())], ends)
        if self.until:
            times = np.append(times, times[-1] + _OVERRUN)
        most = self.budget.evaluations(len(times))
        settings = SolverSettings(self.tolerance, until=self.until, most_evaluations=most)
        with collected_warnings() as notices:
            branch = self.change.branch(motion, start, times, settings)
            branch = branch.with_provenance(notices=notices)
        # Only the replay's outcome is kept, and sampling on the way would cost a fifth more.
        replay_times = times if self.until else np.unique(ends)
        replay = task.replay or self.replay.branch(motion, start, replay_times, settings)
        accounting = Signal(motion.time, task.accounting[:, None])
        rows = [self._row(task, end, branch, replay, accounting) for end in task.ends.tolist()]
        return BranchResult(rows, branch, replay)

    def _row(
        self, task: BranchTask, wanted: float, branch: Motion, replay: Motion, accounting: Signal
    ) -> SweepRow:
        """Read the outcomes at the time `wanted` (s), or say why there are none."""
        end = min(wanted, float(task.motion.time[-1]))
        left = branch.left_range_at
        row = SweepRow(task.start, wanted)
        if left is not None and (self.until or left <= end):
            row = replace(row, left_range_at=left)
        if wanted > end + 1e-9:
            return replace(
                row, ended="beyond the motion", message="The horizon lies past the motion's end."
            )
        branched = self._outcome_sample(branch, end)
        replayed = self._outcome_sample(replay, end)
        if branched and replayed:
            row = self._compared(row, task.motion, branched, replayed)
        else:
            run = replay if branched else branch
            name = "replay" if branched else "branch"
            reason = "no event" if run.ended == "completed" else run.ended
            message = f"The {name} gave no outcome ({reason}). {run.message}"
            row = replace(row, ended=reason, message=message)
        if replayed:
            end = replayed.time[0]
        stitched = (accounting.integral(end) - accounting.integral(task.start)).item()
        difference = row.changes.get("speed", np.nan) - stitched
        return replace(row, accounting_speed_change=stitched, accounting_difference=difference)

    def _outcome_sample(self, run: Motion, end: float) -> Motion | None:
        """Return a run's sample at the event or at `end` (s), if it got there."""
        if self.until:
            return run.part(slice(-1, None)) if run.ended == "event" else None
        return run.part(run.time == end) if end in run.time else None

    def _compared(self, row: SweepRow, motion: Motion, branch: Motion, replay: Motion) -> SweepRow:
        """Fill in a row from one sample of the branch and one of the replay."""
        plant = motion.plant
        outcomes = self.outcomes
        changes = outcomes.changes(plant, branch.q, branch.v, replay.q, replay.v)[0]
        measured = states_at(motion, replay.time)
        errors = outcomes.changes(plant, replay.q, replay.v, measured.q, measured.v)[0]
        # Outcome 0 is the speed, and 1 to 3 are the position.
        return replace(
            row,
            time=float(branch.time[0]),
            speed=final_speed(plant, branch, outcomes.frame),
            replay_speed=final_speed(plant, replay, outcomes.frame),
            changes=dict(zip(outcomes.names, changes.tolist(), strict=True)),
            distance=float(norm(changes[1:4])),
            time_change=float(branch.time[0] - replay.time[0]),
            replay_speed_error=float(errors[0]),
            replay_position_error=float(norm(errors[1:4])),
            ended="event" if self.until else "completed",
        )

    def speed_rate_changes(self, motion: Motion, rows: Array) -> Array:
        """Return what the intervention adds to the rate of speed (m/s²) at each of these rows."""
        rates = []
        for part in chunks(len(rows), 1024):
            chosen = motion.part(rows[part])
            near = motion.around(chosen.time[0] - self.reach, chosen.time[-1] + self.reach)
            measured = replace(chosen.states(), holding=None)  # a change may free a held joint
            changed = replace(measured, u=self.change.inputs(MeasuredInputs(near), chosen.time))
            if measured.residual is not None:
                changed.residual = self.change.residual_gain * measured.residual
            # A branch may prescribe more joints than the motion does.
            measured.prescribed = changed.prescribed = chosen.a[
                :, self.change.plant.tree.prescribed
            ]
            before = decompose_states(self.replay.plant, measured, contacts=False).total
            after = decompose_states(self.change.plant, changed, contacts=False).total
            frame = motion.plant.tree.frame_motion(measured.q, measured.v, self.outcomes.frame)
            jacobian = frame.jacobian[:, :3]
            direction = heading(frame.velocity[:, :3], apply(jacobian, before) + frame.bias[:, :3])
            rates.append(dot(direction, apply(jacobian, after - before)))
        return np.concatenate(rates)
