"""How the constraints stand at each state: rank, residuals, singularities and contact."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, apply, chunks, norm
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

    Prescribed coordinates count as rows, and so do the contacts and the friction that hold.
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
    """Judge the rows of the loops and of the ground at each state."""
    constraints = plant.constraints
    count = np.full(len(states), constraints.count)
    rank = np.zeros_like(count)
    margin = np.ones(len(states))
    position = np.zeros(len(states))
    velocity = np.zeros(len(states))
    for part in chunks(len(states)):
        jacobians = []
        if constraints.count:
            rows = constraints.rows_at(states.q[part])
            jacobians.append(rows.jacobian)
            _, values = rank_revealed(plant, rows.jacobian)
            values = values[:, : constraints.rank]
            rank[part] = (values > RANK_TOLERANCE).sum(axis=1)
            margin[part] = values.min(axis=1, initial=1.0)
            rates = apply(rows.jacobian, states.v[part])
            position[part] = np.abs(rows.residual / constraints.scale).max(axis=1)
            velocity[part] = np.abs(rates / constraints.scale).max(axis=1)
        if states.ground and states.ground.count:
            ground = held_rows(plant, states[part])
            jacobians.append(ground.jacobian / plant.tree.length)
            count[part] += ground.present.sum(axis=1)
        if states.holding:
            is_held = states.holding.is_held[part]
            rows_of_friction = plant.friction.rows_at(states.q[part]) * is_held[..., None]
            sizes = np.maximum(norm(rows_of_friction * plant.tree.step), 1e-300)
            jacobians.append(rows_of_friction / sizes[..., None])
            count[part] += is_held.sum(axis=1)
        if len(jacobians) > bool(constraints.count):
            _, values = rank_revealed(plant, np.concatenate(jacobians, axis=1))
            is_needed = values > RANK_TOLERANCE
            rank[part] = is_needed.sum(axis=1)
            least = values.min(axis=1, where=is_needed, initial=1.0)
            margin[part] = np.minimum(margin[part], least)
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
    """Name the first failure, or say "holds". A contact that pulls has no grip to speak of."""
    failing = margins < 0
    return np.where(failing.any(axis=-1), np.array(FAILURES)[failing.argmax(axis=-1)], "holds")
