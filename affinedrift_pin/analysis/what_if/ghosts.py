"""The branches that a report draws as ghosts: one sweep, its tables and its rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.arrays import Array, norm
from ...core.notices import warn
from ...core.parallel import Workers
from ...core.result import named_columns
from ...motion.motion import Motion
from ...plant.plant import LEGS, Plant
from ..sampled.chunks import TableWriter
from .branches import BranchGround, Intervention, Restraints, branch_ground
from .outcomes import Outcomes
from .sweep_rows import QUICK, SweepRow, SweepSetup
from .sweeps import SWEEP_TOLERANCE, Schedule, Sweep, run_sweep

# A replay that ends within this share of the model's typical length follows the motion.
_CLOSE_REPLAY = 0.01


@dataclass(frozen=True)
class GhostRules:
    """What holds a branch, besides its inputs."""

    restraints: Restraints
    #: Whether joints meet stops, the plant's own included.
    has_stops: bool
    #: For a body on soles, whether its legs keep to their measured path.
    legs: Literal["followed", "free"] | None
    #: The joints that move as measured: those that the plant prescribes, and those that the
    #: restraints add.
    prescribed: tuple[str, ...]
    followed: tuple[str, ...]
    ground: BranchGround
    has_muscles: bool

    @classmethod
    def of(cls, motion: Motion, restraints: Restraints) -> "GhostRules":
        plant = motion.plant
        followed = plant.joints_of(restraints.follow)
        legs: Literal["followed", "free"] | None = None
        if plant.feet:
            legs = "followed" if set(plant.joints_of(LEGS)) <= set(followed) else "free"
        return cls(
            restraints=restraints,
            has_stops=bool(restraints.stops or plant.stops),
            legs=legs,
            prescribed=plant.spec.prescribed,
            followed=followed,
            ground=branch_ground(motion),
            has_muscles=bool(plant.muscles),
        )


@dataclass(frozen=True, eq=False)
class Ghosts:
    """What `ghosts` finds."""

    sweep: Sweep
    starts: Sequence[float]
    rules: GhostRules
    #: The last row of the branch that is shown first, if that has an outcome.
    shown: SweepRow | None

    @property
    def solver_methods(self) -> list[str]:
        solvers = [branch.provenance.solver for branch in self.sweep.branches if branch]
        return sorted({solver.method for solver in solvers if solver})

    def last_row(self, start: float) -> SweepRow:
        """Return the row of one start's longest horizon."""
        return [row for row in self.sweep.rows if row.start == start][-1]

    def last_rows(self, column: str) -> Array:
        """Return a column of the sweep at each start's longest horizon."""
        rows_per_start = len(self.sweep.rows) // len(self.starts)
        return self.sweep.columns[column][rows_per_start - 1 :: rows_per_start]


def ghosts(
    motion: Motion,
    change: Intervention,
    restraints: Restraints,
    outcomes: Outcomes,
    schedule: Schedule,
    shown_start: float | None,
    executor: Workers,
    replays: Sequence[Motion | None] = (),
) -> Ghosts:
    """Branch at each start of the schedule, within the work that `analyze` allows a branch.

    `replays` are those that are known already, by start.
    """
    held = change.held_by(restraints, motion)
    setup = SweepSetup(held, held.replay(), outcomes, SWEEP_TOLERANCE, QUICK)
    swept = run_sweep(motion, setup, schedule, executor, replays)
    rows = [row for row in swept.rows if row.start == shown_start]
    shown = rows[-1] if rows and np.isfinite(rows[-1].speed) else None
    return Ghosts(swept, schedule.starts, GhostRules.of(motion, restraints), shown)


def write_ghosts(found: Ghosts, write: TableWriter, suffix: str = "") -> None:
    """Write the tables sweep and branches, with this suffix on their names."""
    write(f"sweep{suffix}", list(found.sweep.columns.items()))
    for start, branch in zip(found.starts, found.sweep.branches, strict=True):
        if branch is None:
            continue
        frame = branch.plant.tree.frame_motion(branch.q, branch.v, found.sweep.frame)
        times = {"time": branch.time, "start": np.full(len(branch.time), start)}
        path = named_columns(frame.position, ("frame_x", "frame_y", "frame_z"))
        path["frame_speed"] = norm(frame.velocity[:, :3])
        columns = times | branch.state_columns([*times, *path]) | path
        write(f"branches{suffix}", list(columns.items()))


def warn_of_replays(swept: Sweep, plant: Plant) -> None:
    """Warn if the measured inputs, replayed, end far from the measured motion."""
    errors = np.nan_to_num(swept.columns["replay_position_error"])
    worst = swept.rows[int(errors.argmax())]
    if worst.replay_position_error > _CLOSE_REPLAY * plant.tree.length:
        warn(
            "replay_misses",
            f"Replaying the inputs from {worst.start:.4g} s misses the measured '{swept.frame}' "
            f"by {1000 * worst.replay_position_error:.3g} mm: the plant is unstable under fixed "
            "inputs, or the samples are too far apart. The sweep's changes are from the replay; "
            "its table gives each replay's error.",
            start=worst.start,
            distance=worst.replay_position_error,
        )
