"""Which body stands on which force plate, and when."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...contact.stances import LEAST_HELD_FORCE
from ...core.arrays import Array, apply, norm
from ...core.errors import FileError, located, unknown_name
from ...motion.motion import Motion
from ...recordings.c3d import read_capture
from ...recordings.external_loads import MeasuredLoad
from ...recordings.force_plates import plate_count, read_plates
from ..smoothing import gaps

_LEAST_PEAK = 60.0  # N; an empty plate's offset and noise stay below this


@dataclass(frozen=True, eq=False)
class LoadAxes:
    """The model's axes as rows, and its origin, in the laboratory's. They may be mirrored."""

    axes: Array
    origin: Array

    def to_model(self, values: Array) -> Array:
        """(N, 9): a force, its point and a couple."""
        force, point, couple = np.hsplit(values, 3)
        return np.hstack(
            [
                x @ self.axes.T
                for x in (force, point - self.origin, np.linalg.det(self.axes) * couple)
            ]
        )


def plate_loads(
    path: Path, motion: Motion, axes: LoadAxes, assigned: Mapping[str, str]
) -> tuple[list[MeasuredLoad], list[str]]:
    """A load for each stance on a plate, and what was decided about each in words.

    A stance belongs to the body whose centre of mass keeps nearest to the centre of pressure,
    unless `assigned` names one for that plate's number.
    """
    loads = []
    decisions = []
    with located(path):
        plates = read_plates(path)
        numbers = [str(k + 1) for k in range(len(plates))]
        for number in set(assigned) - set(numbers):
            raise unknown_name("plate", number, numbers)
    for number, plate in zip(numbers, plates, strict=True):
        pressing = plate.force @ plate.normal
        pressing *= np.sign(pressing[np.abs(pressing).argmax()])
        for first, stop in gaps(pressing > LEAST_HELD_FORCE):
            rows = np.arange(first, stop)
            during = (motion.time >= plate.time[first]) & (motion.time <= plate.time[stop - 1])
            if pressing[rows].max() < _LEAST_PEAK or not during.any():
                continue
            values = np.zeros((len(plate.time), 9))
            values[rows] = axes.to_model(
                np.hstack([plate.force[rows], *plate.centre_of_pressure(rows)])
            )
            body = assigned.get(number) or _nearest_body(
                motion.part(during), plate.time[rows], values[rows]
            )
            loads.append(MeasuredLoad(body, plate.time, values))
            decisions.append(
                f"plate {number} to {body} from {plate.time[first]:.3f} to "
                f"{plate.time[stop - 1]:.3f} s"
            )
    if not loads:
        raise FileError(
            f"{path}: no plate is loaded during the motion. Check that the two are of one trial."
        )
    return loads, decisions


def _nearest_body(motion: Motion, time: Array, values: Array) -> str:
    tree = motion.plant.tree
    links = [link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)]
    links = [
        link for link in links if link.name in {foot.frame for foot in motion.plant.feet}
    ] or links
    centres = apply(
        tree.placements(motion.q, [link.name for link in links]),
        np.array([[*link.com, 1] for link in links]),
    )
    sampled = values[np.searchsorted(time, motion.time).clip(max=len(time) - 1)]
    distances = norm(centres[..., :3] - sampled[:, None, 3:6])
    return links[int(np.argmin(norm(sampled[:, :3]) @ distances))].name


def has_loaded_plates(path: Path) -> bool:
    """Whether a capture holds force plates that someone stood on."""
    if path.suffix.lower() != ".c3d" or not plate_count(read_capture(path)):
        return False
    with located(path):
        return any(
            np.abs(plate.force @ plate.normal).max() > _LEAST_PEAK for plate in read_plates(path)
        )
