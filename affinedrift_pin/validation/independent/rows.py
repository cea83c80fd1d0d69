"""The constraints' rows as one system, and which combinations of them are independent.

The order is loops, Python constraints, then prescribed coordinates. Each formulation derives the
loops' rows in its own way. The others are written in the coordinates, and are derived here.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from .bodies import Table
from .geometry import Array
from .mechanism import PRESCRIBED, VELOCITY, Mechanism, Outputs, State, with_total

# Between the singular values that a plant drops (under 2e-5) and those it trusts (over 1e-3).
_REDUNDANT = 1e-4
# A multiplier is unique if the redundant combinations hold no more of its row than this rounding.
_UNIQUE = 1e-9
# A redundant combination that loads a prescribed coordinate by more than this ties it to others.
_OVERDRIVEN = 1e-2
# A row whose slope is under this share of its constraint's steepest has none but for rounding.
_FLAT = 1e-10

# Central differences of eighth order, with samples this share of a typical step apart.
_STEP = 1e-2
_OFFSETS = range(-4, 5)
_FIRST_DERIVATIVE = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3]) / 840
_SECOND_DERIVATIVE = np.array([-9, 128, -1008, 8064, -14350, 8064, -1008, 128, -9]) / 5040


def held_translations(loop: Table) -> list[int]:
    """Return the second frame's axes along which a weld or a point loop holds."""
    if not loop["rows"]:
        return [0, 1, 2]
    return [axis for axis, name in enumerate("xyz") if name in loop["rows"]]


def held_rotations(loop: Table) -> list[int]:
    """Return the second frame's axes about which a weld or a point loop holds."""
    if not loop["rows"]:
        return [0, 1, 2] if loop["kind"] == "weld" else []
    return [axis for axis, name in enumerate("xyz") if f"r{name}" in loop["rows"]]


def perpendicular_axes(rotations: list[int]) -> list[tuple[int, int]]:
    """Return the pairs of axes, one of each frame, that stay perpendicular in a loop.

    A universal joint holds one rotation and has one pair. A hinge holds two and has two.
    """
    if len(rotations) == 1:
        held = rotations[0]
        return [((held + 1) % 3, (held + 2) % 3)]
    hinge_axis = 3 - sum(rotations)
    return [(hinge_axis, held) for held in rotations]


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one constraint: jacobian a + gamma = prescribed."""

    name: str
    #: (rows, nv).
    jacobian: Array
    #: (rows,).
    gamma: Array
    #: (rows,): how far the posture is off the constraint.
    residual: Array
    #: (rows,): a typical size of each row's residual.
    scales: Array
    #: (rows, components): the reported reaction per unit multiplier.
    reaction: Array
    #: The acceleration of a prescribed coordinate. Every other constraint has None, for zero.
    prescribed: float | None = None


def _prescribed_block(mechanism: Mechanism, column: int, acceleration: float) -> Block:
    return Block(
        name=mechanism.coordinates[column],
        jacobian=np.eye(mechanism.nv)[[column]],
        gamma=np.zeros(1),
        residual=np.zeros(1),
        scales=mechanism.steps[[column]],
        reaction=np.eye(1),
        prescribed=acceleration,
    )


def _python_block(mechanism: Mechanism, state: State, constraint: Table) -> Block:
    """Differentiate a Python constraint φ(q) numerically."""

    def sampled(step: Array) -> Array:
        postures = [mechanism.moved(state.q, offset * step) for offset in _OFFSETS]
        return np.array([np.ravel(constraint["function"](q)) for q in postures], float)

    steps = _STEP * mechanism.steps
    differences = [_FIRST_DERIVATIVE @ sampled(step) for step in np.diag(steps)]
    jacobian = np.array(differences).T / steps

    # Gamma is the second derivative along v, which is scaled so that its largest entry is a step.
    steps_per_second = np.abs(state.v / steps).max()
    along_motion = sampled(state.v / (steps_per_second or 1.0))
    residual = along_motion[_OFFSETS.index(0)]
    gamma = _SECOND_DERIVATIVE @ (along_motion - residual) * steps_per_second**2

    # A row with no slope, such as the out-of-plane row of a planar loop, must stay negligible.
    slopes = np.linalg.norm(jacobian * mechanism.steps, axis=1)
    steepest = slopes.max()
    scales = np.where(slopes > _FLAT * steepest, slopes, steepest or 1.0)
    return Block(constraint["name"], jacobian, gamma, residual, scales, np.eye(len(scales)))


class Rows:
    """All of a mechanism's constraints at one state, as the system jacobian a = right.

    Attributes:
        names: The constraint that each row belongs to.
        jacobian: (rows, nv).
        right: (sources + 1, rows), with the total last.
        residual, scales: (rows,), as in `Block`.
        is_prescribed: (rows,).
        independent: (rank, rows): combinations of the rows that are independent.
        independent_jacobian, independent_right: The system in those combinations.
        is_unique: (rows,): whether the row's multiplier is determined.
        overdriven: Whether the loops alone already fix some prescribed motion.
        dropped: The largest singular value that was taken for zero.
    """

    def __init__(self, mechanism: Mechanism, state: State, loops: list[Block]) -> None:
        self.blocks = list(loops)
        for constraint in mechanism.declaration["constraint"]:
            self.blocks.append(_python_block(mechanism, state, constraint))
        for column, acceleration in zip(mechanism.prescribed, state.prescribed, strict=True):
            self.blocks.append(_prescribed_block(mechanism, column, acceleration))
        self._stack_blocks(mechanism)
        self._find_independent_rows(mechanism)
        self.independent_jacobian = self.independent @ self.jacobian
        self.independent_right = self.right @ self.independent.T

    def _stack_blocks(self, mechanism: Mechanism) -> None:
        self.names: list[str] = []
        self._spans = []
        for block in self.blocks:
            start = len(self.names)
            self.names += [block.name] * len(block.residual)
            self._spans.append(slice(start, len(self.names)))
        count = len(self.names)
        self.jacobian = np.zeros((count, mechanism.nv))
        self.residual = np.zeros(count)
        self.scales = np.zeros(count)
        self.is_prescribed = np.zeros(count, dtype=bool)
        right = np.zeros((len(mechanism.sources), count))
        for block, span in zip(self.blocks, self._spans, strict=True):
            self.jacobian[span] = block.jacobian
            self.residual[span] = block.residual
            self.scales[span] = block.scales
            right[VELOCITY, span] = -block.gamma
            if block.prescribed is not None:
                self.is_prescribed[span] = True
                right[PRESCRIBED, span] = block.prescribed
        self.right = with_total(right)

    def _find_independent_rows(self, mechanism: Mechanism) -> None:
        # Prescribed rows always hold, so the loops are judged on the coordinates that remain.
        prescribed = mechanism.prescribed
        scaled = self.jacobian * mechanism.steps / self.scales[:, None]
        loops = scaled[~self.is_prescribed]
        combinations, singular_values, _ = np.linalg.svd(np.delete(loops, prescribed, axis=1))
        rank = np.count_nonzero(singular_values > _REDUNDANT)
        kept = block_diag(combinations[:, :rank].T, np.eye(len(prescribed)))
        self.independent: Array = kept / self.scales
        self.dropped = float(singular_values[rank:].max(initial=0.0))

        # These multipliers load no free coordinate, but they may load the prescribed ones.
        redundant = combinations[:, rank:]
        in_loops = np.linalg.norm(redundant, axis=1)
        on_prescribed = np.linalg.norm(redundant.T @ loops[:, prescribed], axis=0)
        self.is_unique = np.r_[in_loops, on_prescribed] < _UNIQUE
        self.overdriven = any(on_prescribed > _OVERDRIVEN)

    def reactions(self, multipliers: Array) -> Outputs:
        """Return the reactions that are unique, from the multipliers (sources + 1, rank)."""
        by_row = multipliers @ self.independent
        outputs: Outputs = {}
        for block, span in zip(self.blocks, self._spans, strict=True):
            is_first_of_its_name = self.names.index(block.name) == span.start
            if is_first_of_its_name and self.is_unique[span].all():
                outputs["reaction", block.name] = by_row[:, span] @ block.reaction
        return outputs
