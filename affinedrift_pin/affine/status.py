"""How the constraints stand at each state: rank, residuals, singularities and contact."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, apply, chunks
from ..core.result import Result, data_frame
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.constraints.one_sided import FAILURES
from ..plant.plant import Plant
from .solve import rank_revealed
from .states import States
from .wrenches import held_rows, loop_reaction

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ConstraintStatus(Result):
    """One entry per state.

    Prescribed coordinates count as rows, and so do those of the contacts that hold.
    """

    rank: Array
    #: Coordinates less rank: how many ways the plant can still move.
    mobility: Array
    #: The smallest needed singular value of the unit-free Jacobian: about 1 at best, 0 at a
    #: singularity.
    singularity_margin: Array
    #: False with redundant rows. Reactions are then the smallest of many that give the same motion.
    reactions_unique: Array
    #: The largest gap in any loop row (m or rad), and its rate.
    position_residual: Array
    velocity_residual: Array

    def to_dataframe(self) -> "pd.DataFrame":
        return data_frame({name: np.atleast_1d(value) for name, value in vars(self).items()})


def constraint_status(plant: Plant, states: States) -> ConstraintStatus:
    constraints = plant.constraints
    rank = np.zeros(len(states), dtype=int)
    margin = np.ones(len(states))
    position = np.zeros(len(states))
    velocity = np.zeros(len(states))
    for part in chunks(len(states)) if constraints.count else ():
        rows = constraints.rows_at(states.q[part])
        values = rank_revealed(plant, rows.jacobian)[1][:, : constraints.rank]
        rank[part] = (values > RANK_TOLERANCE).sum(axis=1)
        margin[part] = values.min(axis=1, initial=1.0)
        for column, scaled in (
            (position, rows.residual),
            (velocity, apply(rows.jacobian, states.v[part])),
        ):
            column[part] = np.abs(scaled / constraints.scale).max(axis=1)
    count = np.full(len(states), constraints.count)
    for part in chunks(len(states)) if states.ground and states.ground.count else ():
        ground = held_rows(plant, states[part])
        count[part] += ground.present.sum(axis=1)
        loops = [constraints.rows_at(states.q[part]).jacobian] if constraints.count else []
        values = rank_revealed(
            plant, np.concatenate([*loops, ground.jacobian / plant.tree.length], axis=1)
        )[1]
        is_needed = values > RANK_TOLERANCE
        rank[part] = is_needed.sum(axis=1)
        margin[part] = np.minimum(margin[part], values.min(axis=1, where=is_needed, initial=1.0))
    held = rank + len(plant.prescribed)
    columns = (held, len(plant.coordinates) - held, margin, rank == count, position, velocity)
    return ConstraintStatus(*map(states.shaped, columns))


def contact_margins(plant: Plant, q: Array, v: Array, multipliers: Array) -> Array:
    """(N, contacts, 3): the margins against pulling, slipping and tipping, for total λ (N, m)."""
    state = plant.tree.kinematics(q, v, plant.constraints.frames)
    margins = np.empty((len(q), len(plant.one_sided), len(FAILURES)))
    for index, contact in enumerate(plant.one_sided):
        reaction = loop_reaction(plant, contact.loop.name, state, multipliers[:, None])
        margins[:, index] = contact.margins(state, reaction[:, 0])
    return margins


def contact_verdicts(margins: Array) -> Array:
    """ "holds", or the first failure. A contact that pulls has no grip or patch to speak of."""
    failing = margins < 0
    return np.where(failing.any(axis=-1), np.array(FAILURES)[failing.argmax(axis=-1)], "holds")
