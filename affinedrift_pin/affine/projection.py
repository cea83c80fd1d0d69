"""Putting states back on the constraints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array, apply, chunks, rows
from ..core.errors import AffineDriftError
from ..core.result import Result, data_frame, named_columns
from ..plant.constraints.constraint_set import RANK_TOLERANCE, ConstraintSet
from ..plant.plant import Plant, checked_plant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Result):
    """States that lie on the loops, and how far they were moved to get there."""

    q: Array  #: (..., nq)
    v: Array  #: (..., nv)
    a: Array  #: (..., nv)
    #: The largest change to any entry of q, of v and of a, over all the states.
    correction: tuple[float, float, float]
    _plant: Plant

    def to_dataframe(self) -> "pd.DataFrame":
        """Return one row per state, with the columns of a motion table."""
        columns = named_columns(self.q, self._plant.positions)
        columns |= named_columns(self.v, self._plant.coordinates, "_vel")
        columns |= named_columns(self.a, self._plant.coordinates, "_acc")
        return data_frame(columns)


def project(
    plant: Plant, q: ArrayLike, v: ArrayLike | None = None, a: ArrayLike | None = None
) -> Projection:
    """Return the nearest state on the loops: φ(q) = 0, Jc v = 0 and Jc a + γ = 0.

    Prescribed joints keep their values.

    Args:
        plant, q: As in `decompose`.
        v, a: (nv,) or (N, nv). One that is left out is taken as zero before it is projected.

    Returns:
        The projected q, v and a, and the largest change to each.
    """
    plant = checked_plant(plant)
    positions, single = plant.tree.map.checked(q)
    names = plant.coordinates
    count = len(positions)
    zero = np.zeros(len(names))
    velocities = rows(zero if v is None else v, "v", names, count)
    accelerations = rows(zero if a is None else a, "a", names, count)
    correction = close_in_place(plant.anchored(positions[0]), positions, velocities, accelerations)
    state = 0 if single else slice(None)
    return Projection(positions[state], velocities[state], accelerations[state], correction, plant)


def close_in_place(plant: Plant, q: Array, v: Array, a: Array) -> tuple[float, float, float]:
    """Move N states onto the loops, and return the largest change to q, to v and to a."""
    constraints = plant.constraints
    if not constraints.count:
        return 0.0, 0.0, 0.0
    largest = [0.0, 0.0, 0.0]
    for part in chunks(len(q)):
        closed = _closed_states(constraints, q[part], v[part], a[part], part.start)
        for level, values in enumerate((q, v, a)):
            change = np.abs(closed[level] - values[part]).max()
            largest[level] = max(largest[level], float(change))
            values[part] = closed[level]
    return largest[0], largest[1], largest[2]


def _closed_states(
    constraints: ConstraintSet, q: Array, v: Array, a: Array, first: int
) -> tuple[Array, Array, Array]:
    """Return the nearest q, v and a on the loops. A refusal numbers the states from `first`."""
    q, remaining = constraints.closed(q)
    at_rest = constraints.rows_at(q)
    is_open = remaining > RANK_TOLERANCE
    if is_open.any():
        state = is_open.argmax()
        residual = np.abs(at_rest.residual[state])
        row = int(residual.argmax())
        gap = residual[row] / constraints.scale[row]
        raise AffineDriftError(
            f"The loop '{constraints.name_of_row(row)}' cannot close near state {first + state}: "
            f"a gap of {gap:.3g} (m or rad) is left. Check the posture's units and signs, and "
            "that the prescribed joints do not contradict the loop."
        )
    jacobian = at_rest.jacobian
    v = v + constraints.correction(jacobian, apply(jacobian, v))
    gamma = constraints.rows_at(q, v).gamma
    a = a + constraints.correction(jacobian, apply(jacobian, a) + gamma)
    return q, v, a
