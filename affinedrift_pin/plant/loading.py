"""`load`: from a model's name or file to a plant."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..core.errors import located
from ..core.notices import Notice, issue, notice
from ..description.plausibility import implausible_values
from ..description.reading import ModelSource, described
from .plant import Plant


def load(model: ModelSource, **keys: Any) -> Plant:
    """Load the plant M(q) a + h(q, v) = B(q, v) u + Jc' λ.

    Args:
        model: A bundled name; a URDF, xacro, MJCF or .osim file; a plant file (.toml); URDF text;
            or a `pinocchio.Model`.
        **keys: Plant-file keys, such as `gravity=(0, -9.81, 0)` or `loop=[{"name": ...}]`. Each
            replaces the file's value for that key. docs/plant-file.md lists them. A Pinocchio model
            also takes `geometry`, and an .osim file `muscles=True`.

    Returns:
        The plant. What looks wrong in it is issued as an `AffineDriftWarning`.
    """
    description, path = described(model, keys)
    with located(path):
        plant = Plant(description)
    notices = [
        *_notices_about_loops(plant),
        *implausible_values(description.robot, description.spec),
    ]
    for item in notices:
        description.remarks.notices.append(replace(item, message=f"{path}: {item.message}"))
    issue(description.notices())
    return plant


def _notices_about_loops(plant: Plant) -> Iterator[Notice]:
    """Warn of loops that lock the mechanism or tie its prescribed joints together."""
    if plant.constraints.rank == len(plant.coordinates) and not plant.prescribed:
        yield notice(
            "no_freedom",
            "the loops leave no freedom, so every acceleration is zero. If the mechanism should "
            'move, close hinges with kind = "point" and write the URDF\'s angles with more digits.',
        )
    if plant.constraints.overdetermined:
        yield notice(
            "prescribed_joints_tied",
            "the loops tie the prescribed joints to each other, so their motions can contradict "
            "each other, and only the sum of the sources 'velocity' and 'prescribed' is "
            "meaningful. Prescribe fewer joints.",
        )
