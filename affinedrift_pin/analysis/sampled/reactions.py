"""What the loops, the prescribed joints and chosen joints carry, and how the constraints stand."""

from collections.abc import Sequence

import numpy as np

from ...affine.decomposition import Decomposition
from ...affine.split import WRENCH_COLUMNS
from ...core.result import Columns, by_source, file_stems
from .chunks import Chunks, TableWriter

# For these, the worst state is the one with the most. For the rest it is the one with the least.
_WORST_WHEN_HIGH = ("mobility", "position_residual", "velocity_residual")


def reactions(
    samples: Chunks, write: TableWriter, joints: Sequence[str]
) -> dict[str, bool | int | float]:
    """Write the tables of the loops, of `joints`, of the driving forces and of the constraints.

    Returns:
        Each column of the constraints table at its worst. It is empty if nothing is constrained.
    """
    plant = samples.motion.plant
    ground = samples.motion.ground
    is_constrained = plant.constraints.count or plant.prescribed or (ground and ground.count)
    worst: dict[str, bool | int | float] = {}
    if not (is_constrained or joints):
        return worst
    for chunk in samples.each("Reactions"):
        parts = chunk.parts
        for name, stem in file_stems("reaction_", plant.constraints.spans).items():
            write(stem, parts.reaction(name).table(chunk.time))
        if plant.prescribed:
            write("driving_forces", parts.driving_forces().table(chunk.time))
        for joint, stem in file_stems("joint_", joints).items():
            values = np.dstack([parts.joint_wrench(joint).values, parts.joint_power(joint).values])
            columns = (*WRENCH_COLUMNS, "power_by_force", "power_by_moment")
            write(stem, by_source(chunk.time, parts.sources, values, columns))
        if is_constrained:
            status = vars(parts.constraints)
            write("constraints", [("time", chunk.time), *status.items(), *_verdicts(parts)])
            for name, column in status.items():
                values_so_far = column.tolist() + ([worst[name]] if name in worst else [])
                worst[name] = max(values_so_far) if name in _WORST_WHEN_HIGH else min(values_so_far)
    return worst


def _verdicts(parts: Decomposition) -> Columns:
    """Say whether each one-sided loop holds, in the motion and in its pointwise ZTCF."""
    names = [contact.loop.name for contact in parts.plant.one_sided]
    return [
        (f"{name}_{case}", parts.contact(name, case))
        for name in names
        for case in ("total", "ztcf")
    ]
