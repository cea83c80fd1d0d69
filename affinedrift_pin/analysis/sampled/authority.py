"""What the controls could have done at one frame, all along a motion."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...affine.inputs.authority import (
    MOST_INPUTS,
    Authority,
    InputChoice,
    at_unit_controls,
    frame_authority,
)
from ...affine.split import MOTION_COLUMNS
from ...core.arrays import Array, norm
from ...core.errors import no_effect
from ...core.notices import warn
from ...core.result import Columns, long_columns, named_columns
from ...core.thinning import Lines, Thinner
from ...motion.motion import Motion
from .chunks import Chunk, Chunks, TableWriter, labelled_rows

# A ratio whose denominator is nothing but ε would flatten the rest of the plot.
_LARGEST_RATIO_DRAWN = 1e6
_MOST_WORK = 4e9  # samples × inputs³, which is about a minute


@dataclass(frozen=True, eq=False)
class ControlAuthority:
    """What `control_authority` finds."""

    #: "DCR" and "realized ratio", which are NaN where they cannot be drawn. It is empty if they
    #: were not worked out.
    ratios: Lines
    #: Whether every control may be zero.
    is_zero_feasible: bool
    #: Whether it was left out because no control has bounds.
    is_moot: bool


def control_authority(
    samples: Chunks,
    write: TableWriter,
    frame: str,
    reference: Mapping[str, float] | None = None,
    increment: tuple[float, float, float] | None = None,
) -> ControlAuthority:
    """Write the tables authority, attainable and coupling for a frame.

    Args:
        samples, write: The motion, and where its tables go.
        frame, reference: As in `authority`.
        increment: An acceleration (m/s²) to find the inputs for, in the table increment.
    """
    motion = samples.motion
    plant = motion.plant
    lower, upper = plant.bounds[plant.is_control].T
    # A gait model has no bounds, and is not expected to, and nor have a muscle's reserves. The DCR
    # would be zero throughout.
    is_unbounded = np.isinf(upper - lower)
    is_gait_model = motion.ground and lower.size and is_unbounded.all()
    is_moot = bool(is_gait_model or (plant.fitted_muscles and is_unbounded.any()))
    ratios = Thinner(samples.bucket)
    if _is_affordable(motion) and not is_moot:
        for chunk in samples.each("Authority"):
            states = chunk.parts.states
            linear, angular = frame_authority(
                at_unit_controls(plant, states, frame), states, frame, reference
            )
            _write_tables(chunk, linear, angular, write)
            if plant.inputs:
                ratios.add(
                    chunk.time,
                    {
                        "DCR": _drawable(linear.dcr),
                        "realized ratio": _drawable(linear.realized_ratio),
                    },
                )
            if plant.inputs and increment is not None:
                write("increment", _increment_table(chunk, linear.inputs_for(increment)))
    elif reference is not None or increment is not None:
        asked = {"reference": reference, "increment": increment}
        raise no_effect(
            [name for name, value in asked.items() if value is not None],
            "this motion gets no authority tables",
        )
    is_zero_feasible = bool(((lower <= 0) & (upper >= 0)).all())
    return ControlAuthority(ratios.lines(), is_zero_feasible, is_moot)


def _is_affordable(motion: Motion) -> bool:
    """Return whether the work is within its limit, and warn if it is not."""
    inputs = len(motion.plant.inputs)
    count = len(motion.time)
    if inputs <= MOST_INPUTS and count * inputs**3 <= _MOST_WORK:
        return True
    warn(
        "authority_left_out",
        f"There are no authority tables, because {inputs} inputs at {count} samples are over the "
        f"limit: {MOST_INPUTS} inputs, and {_MOST_WORK:.0e} for samples × inputs³. Call "
        "authority(...) at chosen states.",
        inputs=inputs,
    )
    return False


def _drawable(ratio: Array) -> Array:
    return np.where((ratio > 0) & (ratio < _LARGEST_RATIO_DRAWN), ratio, np.nan)


def _write_tables(chunk: Chunk, linear: Authority, angular: Authority, write: TableWriter) -> None:
    time = chunk.time
    inputs = chunk.motion.plant.inputs
    write(
        "authority",
        [("time", time), ("dcr", linear.dcr), ("realized_ratio", linear.realized_ratio)],
    )
    increments = np.hstack([linear.increments, angular.increments])
    totals = np.hstack([linear.totals, angular.totals])
    ranges = {
        "least_increment": increments[..., 0],
        "greatest_increment": increments[..., 1],
        "least_total": totals[..., 0],
        "greatest_total": totals[..., 1],
    }
    write("attainable", labelled_rows(time, ranges, MOTION_COLUMNS))
    if inputs:
        coupling = np.hstack([linear.coupling, angular.coupling]).mT
        write(
            "coupling", long_columns(("time", time), ("source", inputs), coupling, MOTION_COLUMNS)
        )


def _increment_table(chunk: Chunk, choice: InputChoice) -> Columns:
    return [
        ("time", chunk.time),
        *named_columns(choice.u, chunk.motion.plant.inputs).items(),
        *named_columns(choice.residual, ("x", "y", "z"), "_residual").items(),
        ("nullity", (norm(choice.kernel.mT) > 0).sum(axis=1)),
    ]
