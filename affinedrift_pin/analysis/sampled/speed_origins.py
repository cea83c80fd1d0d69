"""The origins of velocity along a whole motion, and of a frame's speed over one span of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.parallel import progress
from ...core.result import long_columns
from ..origins import Tracer, Travel
from ..what_if.choices import origins_by_choice
from .accelerations import SpeedSplit
from .chunks import Chunks, TableWriter


@dataclass(frozen=True, eq=False)
class SpanOrigins:
    """The shares of the leading frame's speed (m/s), traced over one span."""

    #: At the moment that is worth quoting.
    quoted: SpeedSplit
    #: The quoted shares under other modelling choices, by choice.
    by_choice: dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class SpeedOrigins:
    """What `speed_origins` finds."""

    #: The largest gap between the parts' sum and the measured velocity, over the peak velocity.
    closure: float
    span: SpanOrigins | None


def speed_origins(
    samples: Chunks,
    write: TableWriter,
    frames: tuple[str, ...],
    start: float,
    end: float,
    prescribable: Sequence[Sequence[str]],
) -> SpeedOrigins:
    """Trace the velocity and the frames' speeds, and write the tables origins and origins_speed.

    Args:
        samples, write: The motion, and where its tables go.
        frames: The first of them is also traced from `start` to `end` (s).
        prescribable: The sets of groups to try prescribing, to see how far the shares move.
    """
    motion = samples.motion
    is_whole = start <= motion.time[0] and end >= motion.time[-1]
    tracer = Tracer(motion)
    travels = [Travel.of(motion, frame) for frame in frames]
    leading = []
    for rows, velocities in progress(tracer.chunks(samples.length), "Origins", len(samples.rows)):
        time = motion.time[rows]
        shares = np.dstack([travel.shares(velocities, rows).values for travel in travels])
        speeds = replace(velocities, columns=frames, values=shares)
        for stem, split in (("origins", velocities), ("origins_speed", speeds)):
            write(
                stem,
                long_columns(
                    ("time", time), ("source", split.sources), split.values, split.columns
                ),
            )
        if is_whole:
            leading.append(shares[..., 0])

    span = None
    if start < end:
        window = motion.between(start, end)
        if is_whole:
            travel = travels[0]
            traced = replace(speeds, columns=("speed",), values=np.concatenate(leading))
        else:
            travel = Travel.of(window, frames[0])
            traced = travel.traced_shares(window)
        quoted = SpeedSplit(
            start=start, to=window.time[travel.quoted_row], by_source=travel.quoted(traced)
        )
        by_choice = origins_by_choice(window, frames[0], prescribable)
        span = SpanOrigins(quoted, by_choice)
    return SpeedOrigins(tracer.closure, span)
