"""Each side's gait cycles, and the phases of their stances, from the contacts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array, apply, cross, norm, unit
from ...core.errors import AffineDriftError
from ...core.result import Columns, Result, table
from ...measurement.ground.footwork import Footwork
from ...measurement.smoothing import gaps
from ...motion.motion import Motion, checked_motion
from ...motion.recovery import needed_ground_force
from ...plant.constraints.ground import OPEN

if TYPE_CHECKING:
    import pandas as pd

SIDES = ("left", "right")
WALKING_PHASES = ("loading", "mid_stance", "terminal_stance", "pre_swing")
RUNNING_PHASES = ("braking", "propulsion")
# s. A sprinter's stance lasts longer than this, and so does any swing. Less is a plate's chatter.
_BRIEFEST = 0.06
_SLOWEST = 0.15  # m/s over the ground. A body that is slower is standing or jumping on the spot.


@dataclass(frozen=True, eq=False)
class Cycle:
    """One foot's stance, and the swing after it if the motion holds all of that."""

    side: str
    foot: str
    #: s: the strike, the toe-off, and the next strike or NaN.
    start: float
    toe_off: float
    end: float
    #: Each phase's start and end (s).
    phases: dict[str, tuple[float, float]]
    #: m/s over the ground or the belt.
    speed: float
    #: (3, 3): up, forward, and sideways towards the other foot, as rows.
    axes: Array
    #: Whether some load during the stance was not measured.
    estimated: bool

    @property
    def is_whole(self) -> bool:
        return not np.isnan(self.end)

    @property
    def stride_length(self) -> float:
        return self.speed * (self.end - self.start)

    @property
    def stance_share(self) -> float:
        return (self.toe_off - self.start) / (self.end - self.start)


@dataclass(frozen=True, eq=False, repr=False)
class GaitCycles(Result):
    """Every whole stance of a walk or a run, in order."""

    cycles: tuple[Cycle, ...]

    def used(self, side: str) -> list[Cycle]:
        """Return the stances that stand for one side: measured and whole cycles, if it has any."""
        own = [cycle for cycle in self.cycles if cycle.side == side]
        own = [cycle for cycle in own if not cycle.estimated] or own
        own = [cycle for cycle in own if cycle.is_whole] or own
        # A trial may break from a walk into a run.
        walked = [cycle for cycle in own if tuple(cycle.phases) == WALKING_PHASES]
        return walked if 2 * len(walked) >= len(own) else [one for one in own if one not in walked]

    def columns(self) -> Columns:
        names = ("side", "start", "toe_off", "end", "speed", "stride_length", "stance_share")
        columns = [(name, np.array([getattr(one, name) for one in self.cycles])) for name in names]
        used = [cycle for side in SIDES for cycle in self.used(side)]
        return [
            *columns,
            ("estimated", np.array([int(cycle.estimated) for cycle in self.cycles])),
            ("used", np.array([int(cycle in used) for cycle in self.cycles])),
        ]

    def to_dataframe(self) -> "pd.DataFrame":
        """One row a stance, as in cycles.csv. Where the cycle is not whole, its end is NaN."""
        return table(self.columns())

    def __repr__(self) -> str:
        whole = sum(cycle.is_whole for cycle in self.cycles)
        return f"<GaitCycles: {len(self.cycles)} stance(s), {whole} in whole cycles>"


def gait_cycles(motion: Motion) -> GaitCycles:
    """Find each side's gait cycles, from one strike to the next, and their stances' phases.

    Args:
        motion: A walk or a run on two feet, with measured or estimated loads.

    Returns:
        The cycles, with their times, speed, stride and share in stance.
    """
    found = found_cycles(checked_motion(motion))
    if not found.cycles:
        raise AffineDriftError(
            "This motion has no whole stance of a walk or a run on two feet. Give a longer trial, "
            "or check its loads."
        )
    return found


def found_cycles(motion: Motion) -> GaitCycles:
    """Do as `gait_cycles` does, but give no cycle for a motion that is no gait."""
    if motion.ground is None or len(motion.time) < 3:
        return GaitCycles(())
    footwork = Footwork(motion)
    if len(footwork.feet) != 2:
        return GaitCycles(())
    is_down = _feet_down(motion, footwork)
    jacobian, _ = motion.plant.tree.centre_of_mass(motion.q, motion.v)
    velocity = apply(jacobian, motion.v) - footwork.belt
    ground_force = needed_ground_force(motion)
    cycles = []
    for foot in range(2):
        stances = [span for span in gaps(is_down[:, foot]) if span[0] > 0]
        for index, (first, stop) in enumerate(stances):
            if stop < len(motion.time):
                after = int(stances[index + 1][0]) if index + 1 < len(stances) else None
                rows = (int(first), int(stop), after)
                cycles.append(
                    _cycle(footwork, foot, rows, is_down[:, 1 - foot], velocity, ground_force)
                )
    return GaitCycles(tuple(sorted(filter(None, cycles), key=lambda cycle: cycle.start)))


def _feet_down(motion: Motion, footwork: Footwork) -> Array:
    """Mark (N, 2) when each foot, or its toe, is on the ground, without any brief change."""
    assert motion.ground is not None
    time = motion.time
    is_down = np.zeros((len(time), 2), dtype=bool)
    for frame, modes in zip(motion.ground.frames, motion.ground.modes.T, strict=True):
        if (foot := footwork.foot_of(frame)) is not None:
            is_down[:, foot] |= modes != OPEN
    for own in is_down.T:
        for state in (False, True):
            for first, stop in gaps(own == state):
                if first > 0 and stop < len(time) and time[stop] - time[first] < _BRIEFEST:
                    own[first:stop] = not state
    return is_down


def _cycle(
    footwork: Footwork,
    foot: int,
    rows: tuple[int, int, int | None],
    is_other_down: Array,
    velocity: Array,
    ground_force: Array,
) -> Cycle | None:
    """Describe one stance, from the rows of its strike, its toe-off and the next strike."""
    motion = footwork.motion
    time = motion.time
    up = motion.plant.up
    first, stop, after = rows
    mean = velocity[first : after or stop].mean(axis=0)
    level = mean - (mean @ up) * up
    alone = first + np.flatnonzero(~is_other_down[first:stop])
    if norm(level) < _SLOWEST or not alone.size:
        return None
    forward = unit(level)
    is_left = _is_left(footwork, foot)
    if is_other_down[first] and is_other_down[stop - 1]:
        single_start, single_end = time[[alone[0], alone[-1] + 1]]
        edges = [time[first], single_start, (single_start + single_end) / 2, single_end, time[stop]]
        names: tuple[str, ...] = WALKING_PHASES
    elif not is_other_down[first] and not is_other_down[stop - 1]:
        slowest = first + int(np.cumsum(ground_force[first:stop] @ forward).argmin())
        edges = [time[first], time[max(slowest, first + 1)], time[stop]]
        names = RUNNING_PHASES
    else:
        return None  # a first or a last step, or one whose neighbour's load is missing
    return Cycle(
        side=SIDES[not is_left],
        foot=footwork.names[foot],
        start=float(time[first]),
        toe_off=float(time[stop]),
        end=float(time[after]) if after else np.nan,
        phases={name: (float(edges[k]), float(edges[k + 1])) for k, name in enumerate(names)},
        speed=float(norm(level)),
        axes=np.array([up, forward, cross(up, forward) * (-1 if is_left else 1)]),
        estimated=bool(motion.provenance.is_estimated(time[alone], shared=False).any()),
    )


def _is_left(footwork: Footwork, foot: int) -> bool:
    """Tell a foot's side from the standing model, whose toes point forwards."""
    plant = footwork.motion.plant
    poses = plant.tree.placements(plant.tree.coordinates.neutral()[None], footwork.names)[0]
    ahead = poses[foot, :3, :3] @ footwork.feet[foot].patch.mean(axis=0)
    return bool(cross(plant.up, ahead) @ (poses[foot, :3, 3] - poses[1 - foot, :3, 3]) > 0)
