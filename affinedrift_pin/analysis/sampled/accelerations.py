"""Each source's power, and its acceleration of the joints, centre of mass and chosen frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from ...affine.outputs import along_the_path, point_motion, point_parts
from ...affine.split import MOTION_COLUMNS, BySource, Split, accumulated
from ...core.arrays import Array, norm
from ...core.result import file_stems, long_columns
from ...core.schema import Stored
from ...core.thinning import Lines, Thinner
from ...motion.motion import Motion
from ...motion.signals import Signal
from ...plant.frames import FrameMotion
from ...plant.plant import Plant
from .chunks import Chunks, TableWriter, labelled_rows

# Beyond these many lines in a plot, or series in all of an output's plots, the inputs are added up.
_MOST_LINES = 24
_MOST_SERIES = 1500


class SpeedSplit(Stored):
    """Each source's and group's part (m/s) of the speed, counted from one time to another (s)."""

    start: float = Field(serialization_alias="from")
    to: float
    by_source: dict[str, float]


@dataclass(frozen=True, eq=False)
class Accelerations:
    """What `accelerations` finds. The leading frame is the first."""

    time: Array
    #: (N,): the leading frame's speed (m/s).
    speed: Array
    #: By source, with a column for each coordinate.
    at_joints: Lines
    #: By frame and source. The columns are the rate of change of speed, and then the six
    #: accelerations.
    at_frames: dict[str, Lines]
    #: The change of the leading frame's speed over the span, if that has two samples.
    accounting: SpeedSplit | None


@dataclass(frozen=True, eq=False)
class Power:
    """What `power` finds."""

    #: By source. The columns are the power (W) and the work so far (J).
    lines: Lines
    #: J by source, over the whole motion.
    work: dict[str, float]
    #: Whether there are impacts, whose losses these leave out.
    has_impacts: bool


def shown_sources(split: BySource) -> dict[str, Array]:
    """Choose what a plot by source draws: each source and group, their members, and the total."""
    plant = split.plant
    lines = split.grouped()
    width = len(split.columns)
    if len(lines) > _MOST_LINES or len(lines) * width > _MOST_SERIES:
        families = plant.input_families()
        others = {name: values for name, values in lines.items() if name not in families}
        return others | {"inputs": split.total - sum(others.values()), "total": split.total}
    members = [name for group in plant.groups.values() for name in group]
    if (len(lines) + len(members)) * width <= _MOST_SERIES:
        lines |= {name: split[name] for name in members}
    return lines | {"total": split.total}


def accelerations(
    samples: Chunks, write: TableWriter, frames: Sequence[str], start: float, end: float
) -> Accelerations:
    """Split the accelerations, and account for the first frame's speed from `start` to `end` (s).

    It writes the tables accelerations, counterfactuals, com, paths and one for each frame.
    """
    motion = samples.motion
    plant = motion.plant
    speed = np.empty(len(motion.time))
    speed_rate = np.empty((len(motion.time), len(motion.sources)))
    at_joints = Thinner(samples.bucket)
    at_frames = {frame: Thinner(samples.bucket) for frame in frames}
    for chunk in samples.each("Accelerations"):
        parts = chunk.parts
        write("accelerations", parts.table(chunk.time))
        counterfactuals = {"drift": parts.drift, "ztcf": parts.ztcf, "zvcf": parts.zvcf}
        write("counterfactuals", labelled_rows(chunk.time, counterfactuals, plant.coordinates))
        at_joints.add(chunk.time, shown_sources(parts))
        if plant.tree.moving_mass:
            centre = point_motion(plant, parts.states, parts.values, None)
            write("com", _with_speed_rate(plant, *centre).table(chunk.time))
        moving = plant.tree.kinematics(chunk.motion.q, chunk.motion.v, tuple(frames)).frames
        for frame, stem in file_stems("frame_", frames).items():
            own = moving[frame]
            by_source = point_parts(plant, parts.values, own.jacobian, own.bias)
            split = _with_speed_rate(plant, own.velocity, by_source)
            write(stem, split.table(chunk.time))
            rate_first = replace(split, values=np.roll(split.values, 1, axis=2))
            at_frames[frame].add(chunk.time, shown_sources(rate_first))
            if frame == frames[0]:
                speed_rate[chunk.rows] = split.values[..., -1]
        paths = _paths(moving.values())
        columns = ("x", "y", "z", "vx", "vy", "vz", "speed")
        write("paths", long_columns(("time", chunk.time), ("frame", frames), paths, columns))
        speed[chunk.rows] = paths[:, 0, -1]
    return Accelerations(
        time=motion.time,
        speed=speed,
        at_joints=at_joints.lines(),
        at_frames={frame: thinner.lines() for frame, thinner in at_frames.items()},
        accounting=_accounting(motion, speed_rate, start, end),
    )


def _with_speed_rate(plant: Plant, velocity: Array, parts: Array) -> Split:
    """Return a point's accelerations (N, sources, k), and then its rate of change of speed."""
    columns = (*MOTION_COLUMNS[: parts.shape[2]], "speed_rate")
    return Split.of(plant, columns, np.dstack([parts, along_the_path(velocity, parts)]))


def _paths(frames: Iterable[FrameMotion]) -> Array:
    """Return each frame's position, velocity and speed, (N, frames, 7)."""
    paths = []
    for moving in frames:
        velocity = moving.velocity[:, :3]
        paths.append(np.column_stack([moving.position, velocity, norm(velocity)]))
    return np.stack(paths, axis=1)


def _accounting(motion: Motion, speed_rate: Array, start: float, end: float) -> SpeedSplit | None:
    """Integrate each source's rate of change of speed (N, sources) over the span."""
    within = (motion.time >= start) & (motion.time <= end)
    if within.sum() < 2:
        return None
    gained = Signal(motion.time[within], speed_rate[within]).integral(end)
    grouped = Split.of(motion.plant, ("speed",), gained[None]).grouped()
    return SpeedSplit(
        start=start, to=end, by_source={name: part[0] for name, part in grouped.items()}
    )


def power(samples: Chunks, write: TableWriter) -> Power:
    """Find each source's power and work, and write the table power."""
    motion = samples.motion
    plant = motion.plant
    powers = np.concatenate([chunk.parts.power().values for chunk in samples.each("Power")])
    # A source at a time, since the integration makes several copies of what it is given.
    work = np.column_stack([accumulated(column, motion.time) for column in powers.T])
    thinner = Thinner(samples.bucket)
    for rows in samples.rows:
        split = Split.of(plant, ("power", "work"), np.dstack([powers[rows], work[rows]]))
        write("power", split.table(motion.time[rows]))
        shown = shown_sources(split)
        del shown["velocity"]  # its power is always zero
        thinner.add(motion.time[rows], shown)
    return Power(
        lines=thinner.lines(),
        work=dict(zip(motion.sources, work[-1].tolist(), strict=True)),
        has_impacts=any(change.jump.modes.any() for change in motion.changes),
    )
