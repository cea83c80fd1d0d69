"""Constraint rows: their order, those that are written in the coordinates, and which are
independent.

The order is loops, Python constraints, then prescribed coordinates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from .geometry import Array
from .mechanism import PRESCRIBED, VELOCITY, Declared, Mechanism, Outputs, State, with_total

# Between the singular values that a plant drops (under 2e-5) and those it trusts (over 1e-3).
_REDUNDANT = 1e-4
# Central differences of eighth order, at -4 to 4 steps.
_STEP = 1e-2
_FIRST = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3]) / 840
_SECOND = np.array([-9, 128, -1008, 8064, -14350, 8064, -1008, 128, -9]) / 5040


def kept_axes(loop: Declared) -> tuple[list[int], list[int]]:
    """The second frame's axes along which, and about which, a weld or point loop holds."""
    rows = loop["rows"] or ("x", "y", "z", "rx", "ry", "rz")[: 6 if loop["kind"] == "weld" else 3]
    return [k for k in range(3) if "xyz"[k] in rows], [
        k for k in range(3) if f"r{'xyz'[k]}" in rows
    ]


def square_pairs(about: list[int]) -> list[tuple[int, int]]:
    """For a hinge or a universal joint: which axis of the first frame stays square to which of the
    second.
    """
    if len(about) == 1:
        return [((about[0] + 1) % 3, (about[0] + 2) % 3)]
    return [(3 - sum(about), axis) for axis in about]


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one constraint: jacobian a + gamma = demand."""

    name: str
    jacobian: Array  # (rows, nv)
    gamma: Array  # (rows,)
    gap: Array  # (rows,): how far the posture is off the constraint
    units: Array  # (rows,): a typical size of each row's gap
    reaction: Array  # (rows, components): the reported reaction per unit multiplier
    demand: float | None = None  # the acceleration of a prescribed coordinate


def coordinate_blocks(mechanism: Mechanism, state: State) -> list[Block]:
    blocks = [_python_block(mechanism, state, item) for item in mechanism.declaration["constraint"]]
    for column, demand in zip(mechanism.prescribed, state.prescribed, strict=True):
        row = np.eye(len(state.v))[[column]]
        zero = np.zeros(1)
        name = mechanism.coordinates[column]
        units = mechanism.steps[[column]]
        blocks.append(Block(name, row, zero, zero, units, np.eye(1), float(demand)))
    return blocks


def _python_block(mechanism: Mechanism, state: State, item: Declared) -> Block:
    function: Callable[[Array], Any] = item["function"]

    def samples(step: Array) -> Array:
        return np.array(
            [np.ravel(function(mechanism.moved(state.q, k * step))) for k in range(-4, 5)], float
        )

    steps = _STEP * mechanism.steps
    jacobian = np.array([_FIRST @ samples(step) for step in np.diag(steps)]).T / steps
    pace = float(np.abs(state.v / steps).max())
    along = samples(state.v / (pace or 1.0))
    slopes = np.linalg.norm(jacobian * mechanism.steps, axis=1)
    # A row with no slope, such as the out-of-plane row of a planar loop, must stay negligible.
    units = np.where(slopes > 1e-10 * slopes.max(), slopes, slopes.max() or 1.0)
    gamma = _SECOND @ (along - along[4]) * pace**2
    return Block(item["name"], jacobian, gamma, along[4], units, np.eye(len(units)))


class Rows:
    """All blocks as one system: jacobian a = right, with a row of `right` per source and for the
    total.
    """

    def __init__(self, mechanism: Mechanism, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.names = [block.name for block in blocks for _ in block.gap]
        self.jacobian = np.vstack(
            [np.zeros((0, len(mechanism.steps))), *(b.jacobian for b in blocks)]
        )
        self.gap = np.concatenate([np.zeros(0), *(block.gap for block in blocks)])
        self.units = np.concatenate([np.zeros(0), *(block.units for block in blocks)])
        self.is_prescribed = np.array(
            [b.demand is not None for b in blocks for _ in b.gap], dtype=bool
        )
        right = np.zeros((len(mechanism.sources), len(self.gap)))
        right[VELOCITY] = [-gamma for block in blocks for gamma in block.gamma]
        right[PRESCRIBED] = [block.demand or 0.0 for block in blocks for _ in block.gap]
        self.right = with_total(right)

        # Prescribed rows always hold, so the loops are judged on the coordinates that remain.
        scaled = (self.jacobian * mechanism.steps / self.units[:, None])[~self.is_prescribed]
        left, values, _ = np.linalg.svd(np.delete(scaled, mechanism.prescribed, axis=1))
        rank = int((values > _REDUNDANT).sum())
        #: (rank, rows): combinations of the rows that are independent.
        self.independent = (
            block_diag(left[:, :rank].T, np.eye(len(mechanism.prescribed))) / self.units
        )
        # Multipliers that load no free coordinate, and what they put on the prescribed ones.
        idle = left[:, rank:]
        passed_on = np.linalg.norm(idle.T @ scaled[:, mechanism.prescribed], axis=0)
        #: (rows,): whether the row's multiplier is determined.
        self.unique = np.r_[np.linalg.norm(idle, axis=1), passed_on] < 1e-9
        #: Whether the loops alone already fix some prescribed motion.
        self.overdriven = bool((passed_on > 1e-2).any())
        #: The largest singular value that was taken for zero.
        self.dropped = float(values[rank:].max(initial=0.0))

    def reactions(self, multipliers: Array) -> Outputs:
        """The reactions that are unique, from the multipliers (sources + 1, rank) of the
        independent rows.
        """
        by_row = multipliers @ self.independent
        start = 0
        outputs: Outputs = {}
        for block in self.blocks:
            span = slice(start, start := start + len(block.gap))
            if self.unique[span].all() and self.names.index(block.name) == span.start:
                outputs["reaction", block.name] = by_row[:, span] @ block.reaction
        return outputs
