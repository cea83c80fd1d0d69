"""Putting states back on the constraints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array, apply, chunks, rows
from ..core.errors import AffineDriftError
from ..core.result import Result, data_frame, named_columns
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant, checked_plant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Result):
    q: Array
    v: Array
    a: Array
    #: The largest change to any entry of q, of v and of a, over all the states.
    correction: tuple[float, float, float]
    _plant: Plant

    def to_dataframe(self) -> "pd.DataFrame":
        names = self._plant.coordinates
        rates = named_columns(self.v, names, "_vel") | named_columns(self.a, names, "_acc")
        return data_frame(named_columns(self.q, self._plant.positions) | rates)


def project(
    plant: Plant, q: ArrayLike, v: ArrayLike | None = None, a: ArrayLike | None = None
) -> Projection:
    """The nearest state on the loops: φ(q) = 0, Jc v = 0 and Jc a + γ = 0.

    Prescribed joints keep their values.

    Args:
        plant, q: As in `decompose`.
        v, a: (nv,) or (N, nv). One that is left out is taken as zero before it is projected.

    Returns:
        The projected q, v and a, and the largest change to each.
    """
    plant = checked_plant(plant)
    positions, single = plant.tree.map.checked(q)
    nothing = np.zeros(len(plant.coordinates))
    velocities = rows(nothing if v is None else v, "v", plant.coordinates, len(positions))
    accelerations = rows(nothing if a is None else a, "a", plant.coordinates, len(positions))
    correction = close_in_place(plant.anchored(positions[0]), positions, velocities, accelerations)
    state = 0 if single else slice(None)
    return Projection(positions[state], velocities[state], accelerations[state], correction, plant)


def close_in_place(plant: Plant, q: Array, v: Array, a: Array) -> tuple[float, float, float]:
    """Move N states onto the loops. Returns the largest change to q, to v and to a."""
    constraints = plant.constraints
    largest = np.zeros(3)
    for part in chunks(len(q)) if constraints.count else ():
        closed, left = constraints.closed(q[part])
        found = constraints.rows_at(closed)
        for state in np.flatnonzero(left > RANK_TOLERANCE)[:1]:
            row = int(np.argmax(np.abs(found.residual[state])))
            raise AffineDriftError(
                f"The loop '{constraints.name_of_row(row)}' cannot close near state "
                f"{part.start + state}: a gap of "
                f"{abs(found.residual[state, row]) / constraints.scale[row]:.3g} (m or rad) is "
                "left. Check the posture's units and signs, and that the prescribed joints do "
                "not contradict the loop."
            )
        velocity = v[part] + constraints.correction(found.jacobian, apply(found.jacobian, v[part]))
        error = apply(found.jacobian, a[part]) + constraints.rows_at(closed, velocity).gamma
        acceleration = a[part] + constraints.correction(found.jacobian, error)
        for level, (old, new) in enumerate(((q, closed), (v, velocity), (a, acceleration))):
            largest[level] = max(largest[level], np.abs(new - old[part]).max())
            old[part] = new
    return float(largest[0]), float(largest[1]), float(largest[2])
