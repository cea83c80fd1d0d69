"""The loads on a capture's force plates, in the model's axes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...contact.stances import LEAST_HELD_FORCE
from ...core.arrays import Array, norm
from ...core.errors import located, unknown_name
from ...recordings.c3d import read_capture
from ...recordings.external_loads import MeasuredLoad
from ...recordings.force_plates import LEAST_PEAK, plate_count, read_plates

_NOTABLE_BASELINE = 5.0  # N, which is under 1% of a person's weight


@dataclass(frozen=True, eq=False)
class LoadAxes:
    """The model's axes as rows, and its origin, in the laboratory's. They may be mirrored."""

    axes: Array
    origin: Array

    def to_model(self, values: Array) -> Array:
        """Put a force, its point and a couple (N, 9) into the model's axes."""
        force, point, couple = np.hsplit(values, 3)
        # A couple is an axial vector, so a mirror reverses it.
        vectors = (force, point - self.origin, np.linalg.det(self.axes) * couple)
        return np.hstack([vector @ self.axes.T for vector in vectors])

    def of_load(self, load: MeasuredLoad) -> MeasuredLoad:
        """Put a load into the model's axes, but for what is given in those of a body."""
        is_in_a_body = np.repeat([load.force_frame, load.point_frame, load.force_frame], 3) != ""
        return replace(load, values=np.where(is_in_a_body, load.values, self.to_model(load.values)))


def plate_loads(path: Path, axes: LoadAxes, assigned: Mapping[str, str]) -> list[MeasuredLoad]:
    """Return each plate's load. It has no body, unless `assigned` names one for its number."""
    with located(path):
        plates = {str(number): plate for number, plate in enumerate(read_plates(path), start=1)}
        for number in assigned:
            if number not in plates:
                raise unknown_name("plate", number, plates)
    loads = []
    for number, plate in plates.items():
        rows = np.flatnonzero(plate.pressing > LEAST_HELD_FORCE)
        values = np.zeros((len(plate.time), 9))
        values[rows] = axes.to_model(
            np.hstack([plate.force[rows], *plate.centre_of_pressure(rows)])
        )
        offset = norm(plate.baseline[:3])
        label = f"plate {number}"
        if offset > _NOTABLE_BASELINE:
            label += f" (less a baseline of {offset:.0f} N)"
        outline = (plate.corners - axes.origin) @ axes.axes.T
        loads.append(
            MeasuredLoad(assigned.get(number, ""), plate.time, values, label, outline=outline)
        )
    return loads


def has_loaded_plates(path: Path) -> bool:
    """Tell whether a capture holds force plates that someone stood on."""
    if path.suffix.lower() != ".c3d" or not plate_count(read_capture(path)):
        return False
    with located(path):
        return any(plate.pressing.max() > LEAST_PEAK for plate in read_plates(path))
