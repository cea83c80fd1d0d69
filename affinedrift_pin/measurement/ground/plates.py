"""Find which body stands on which force plate, and when."""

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
        """Put a force, its point and a couple (N, 9) into the model's axes."""
        force, point, couple = np.hsplit(values, 3)
        # A couple is an axial vector, so a mirror reverses it.
        vectors = (force, point - self.origin, np.linalg.det(self.axes) * couple)
        return np.hstack([vector @ self.axes.T for vector in vectors])


def plate_loads(
    path: Path, motion: Motion, axes: LoadAxes, assigned: Mapping[str, str]
) -> tuple[list[MeasuredLoad], list[str]]:
    """Return a load for each stance on a plate, and what was decided about each, in words.

    A stance belongs to the body whose centre of mass keeps nearest to the centre of pressure,
    unless `assigned` names one for that plate's number.
    """
    with located(path):
        plates = {str(number): plate for number, plate in enumerate(read_plates(path), start=1)}
        for number in assigned:
            if number not in plates:
                raise unknown_name("plate", number, plates)
    loads = []
    decisions = []
    for number, plate in plates.items():
        pressing = plate.force @ plate.normal
        pressing *= np.sign(pressing[np.abs(pressing).argmax()])  # the normal may point either way
        for first, stop in gaps(pressing > LEAST_HELD_FORCE):
            rows = np.arange(first, stop)
            time = plate.time[rows]
            during = (motion.time >= time[0]) & (motion.time <= time[-1])
            if pressing[rows].max() < _LEAST_PEAK or not during.any():
                continue
            stance = axes.to_model(np.hstack([plate.force[rows], *plate.centre_of_pressure(rows)]))
            body = assigned.get(number) or _nearest_body(motion.part(during), time, stance)
            values = np.zeros((len(plate.time), 9))
            values[rows] = stance
            loads.append(MeasuredLoad(body, plate.time, values))
            decisions.append(f"plate {number} to {body} from {time[0]:.3f} to {time[-1]:.3f} s")
    if not loads:
        raise FileError(
            f"{path}: no plate is loaded during the motion. Check that the two are of one trial."
        )
    return loads, decisions


def _nearest_body(motion: Motion, time: Array, stance: Array) -> str:
    """Name the foot, or else the moving link, nearest to a load (rows, 9), weighted by force."""
    tree = motion.plant.tree
    feet = {foot.frame for foot in motion.plant.feet}
    moving = [link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)]
    links = [link for link in moving if link.name in feet] or moving
    names = [link.name for link in links]
    centres = apply(tree.placements(motion.q, names), np.array([[*link.com, 1] for link in links]))
    sampled = stance[np.searchsorted(time, motion.time).clip(max=len(time) - 1)]
    distances = norm(centres[..., :3] - sampled[:, None, 3:6])
    return names[np.argmin(norm(sampled[:, :3]) @ distances)]


def has_loaded_plates(path: Path) -> bool:
    """Tell whether a capture holds force plates that someone stood on."""
    if path.suffix.lower() != ".c3d" or not plate_count(read_capture(path)):
        return False
    with located(path):
        return any(
            np.abs(plate.force @ plate.normal).max() > _LEAST_PEAK for plate in read_plates(path)
        )
