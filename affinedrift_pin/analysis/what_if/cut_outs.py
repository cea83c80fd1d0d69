"""What would happen if each motor in turn cut out, at the moment when it works hardest."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...core.arrays import norm
from ...core.notices import collected_warnings
from ...core.parallel import Failure, Workers, run_all
from ...core.result import Columns
from ...motion.motion import Motion
from ...simulation.integration import SolverSettings
from .branches import Intervention
from .sweep_rows import QUICK

#: s. About as long as a brake takes to close.
CUT_OUT_SPAN = 0.3
#: Branches that a page plays. Each holds every body's poses, so all would grow with joints².
MOST_PLAYED = 12
# The departures are quoted to three digits.
_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class CutOut:
    """One motor's branch, and how far it has left the measured motion by its last sample."""

    motor: str
    #: Its mean load over the span, in its own unit.
    load: float
    branch: Motion
    #: The joint that departs the most, and by how much (rad or m).
    joint: str
    departure: float
    #: m: how far the frame is from its measured place.
    distance: float

    @property
    def start(self) -> float:
        return float(self.branch.time[0])

    @property
    def duration(self) -> float:
        return float(np.ptp(self.branch.time))


def cut_outs(motion: Motion, frame: str, executor: Workers) -> list[CutOut]:
    """Cut each control for `CUT_OUT_SPAN`, while the others and the residual stay as measured."""
    time = motion.time
    width = int(np.searchsorted(time, time[0] + CUT_OUT_SPAN * (1 + 1e-9)))
    width = min(width, len(time))
    tasks = []
    for column in np.flatnonzero(motion.plant.is_control):
        # Entry k is the mean over the samples from k on.
        loads = uniform_filter1d(motion.u[:, column], width)[width // 2 :][: len(time) - width + 1]
        first = int(np.abs(loads).argmax())
        span = time[first : first + width]
        near = motion.around(span[0], span[-1])
        tasks.append(
            _Task(motion.plant.inputs[column], float(loads[first]), near, span[0], span[-1])
        )
    done = run_all(partial(_cut_out, frame), tasks, executor, "Cut-outs")
    return [found for found in done if not isinstance(found, Failure)]


@dataclass(frozen=True, eq=False)
class _Task:
    motor: str
    load: float
    motion: Motion
    start: float
    end: float


def _cut_out(frame: str, task: _Task) -> CutOut:
    motion = task.motion
    tree = motion.plant.tree
    times = motion.between(task.start, task.end).time
    settings = SolverSettings(_TOLERANCE, most_evaluations=QUICK.evaluations(len(times)))
    with collected_warnings():
        branch = Intervention.of(motion.plant, task.motor).branch(motion, times[0], times, settings)
    last = np.array([branch.q[-1], motion.q[np.abs(motion.time - branch.time[-1]).argmin()]])
    places = tree.placements(last, [frame])[:, 0, :3, 3]
    departures = last[0] - last[1]
    joint = int(np.abs(departures / tree.position_steps).argmax())
    return CutOut(
        motor=task.motor,
        load=task.load,
        branch=branch,
        joint=motion.plant.positions[joint],
        departure=float(departures[joint]),
        distance=float(norm(places[0] - places[1])),
    )


def farthest(found: list[CutOut]) -> list[CutOut]:
    """Return the `MOST_PLAYED` that stray the most, in their own order."""
    kept = sorted(found, key=lambda item: item.distance)[-MOST_PLAYED:]
    return [item for item in found if item in kept]


def cut_out_table(found: list[CutOut]) -> Columns:
    """Return one row for each motor."""
    headings = ("motor", "start", "duration", "load", "joint", "departure", "distance")
    return [(name, np.array([getattr(item, name) for item in found])) for name in headings]
