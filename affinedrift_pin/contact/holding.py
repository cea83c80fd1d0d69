"""Which of the joints that are at rest their friction holds, and with what load.

Each gives whatever keeps it still, up to its limit. One that would need more gives its limit.
"""

from dataclasses import replace

import numpy as np

from ..affine.solve import Response, summed_rows
from ..affine.states import States
from ..core.arrays import Array, apply, chunks
from ..plant.loads.friction import Holding
from ..plant.plant import Plant

# Of the largest diagonal entry. Where several frictions could hold one motion, they then share it.
_SHARING = 1e-12
# Changing every wrong bound at once nearly always settles within this many rounds. After that they
# are changed one at a time, which cannot cycle (Murty's rule).
_BOLD_ROUNDS = 6
_MOST_ROUNDS = 400


def with_friction_holding(plant: Plant, states: States) -> States:
    """Let friction hold what it can in a user's states, under their own inputs."""
    if not plant.friction.names:
        return states
    is_still = plant.friction.is_still(states.q, states.v)
    if not is_still.any():
        return states
    found = []
    for part in chunks(len(states)):
        chunk = states[part]
        terms = chunk.terms(plant)
        response = Response(plant, terms)
        rows = plant.friction.rows_at(chunk.q)
        sliding, _ = response.solve(*summed_rows(plant, terms, chunk.u, chunk.prescribed))
        by_friction, _ = response.solve(rows)
        wanted = -apply(rows, sliding[:, 0])
        found.append(_holding(plant, chunk, is_still[part], rows @ by_friction.mT, wanted))
    return replace(states, holding=joined(found))


def explaining_friction(
    plant: Plant, states: States, is_still: Array, unexplained_part: Array, needed: Array
) -> Holding:
    """Let the friction of the still joints (N, K) supply what it can of a needed load (N, nv).

    `unexplained_part` (N or 1, nv, nv) leaves of a load what no constraint bears.
    """
    unit_free = plant.tree.step[:, None] * unexplained_part
    effects = plant.friction.rows_at(states.q) @ unit_free.mT
    wanted = apply(effects, apply(unit_free, needed))
    return _holding(plant, states, is_still, effects @ effects.mT, wanted)


def joined(pieces: list[Holding]) -> Holding:
    """Return the holdings of consecutive states as one."""
    extra = np.concatenate([piece.extra for piece in pieces])
    return Holding(extra, np.concatenate([piece.is_held for piece in pieces]))


def _holding(
    plant: Plant, states: States, is_still: Array, matrix: Array, wanted: Array
) -> Holding:
    """Solve matrix (N or 1, K, K) @ extra = wanted (N, K), as far as the limits allow."""
    limits = plant.friction.limits
    smooth = plant.friction.sliding(states.q, states.v)
    count = len(limits)
    largest = matrix.diagonal(0, 1, 2).max(axis=1)
    matrix = matrix + np.multiply.outer(_SHARING * largest + 1e-300, np.eye(count))
    matrix = np.broadcast_to(matrix, (len(wanted), count, count))

    # Each is at its lower limit (-1), within its limits (0) or at its upper limit (1).
    sides = np.zeros(wanted.shape)
    extra = np.zeros(wanted.shape)
    unsettled = np.flatnonzero(is_still.any(axis=1))
    for round_number in range(_MOST_ROUNDS):
        if not unsettled.size:
            break
        side = sides[unsettled]
        still = is_still[unsettled]
        is_within = still & (side == 0)
        at_limits = still * (side * limits - smooth[unsettled])
        equations = np.where(is_within[..., None], matrix[unsettled], np.eye(count))
        right_sides = np.where(is_within, wanted[unsettled], at_limits)
        found = np.linalg.solve(equations, right_sides[..., None])[..., 0]
        extra[unsettled] = found

        whole = found + smooth[unsettled]
        shortfall = wanted[unsettled] - apply(matrix[unsettled], found)
        is_wrong = (is_within & (np.abs(whole) > limits)) | (side * shortfall < 0)
        if round_number >= _BOLD_ROUNDS:
            is_wrong &= is_wrong.cumsum(axis=1) == 1
        sides[unsettled] = np.where(is_wrong, is_within * np.sign(whole), side)
        unsettled = unsettled[is_wrong.any(axis=1)]
    return Holding(extra, is_still & (sides == 0))
