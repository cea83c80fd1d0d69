"""A smooth correction to a motion, found by banded least squares."""

from math import ceil

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import solveh_banded

from ...core.arrays import Array

_DEGREE = 5
_WIDTH = _DEGREE + 1  # the coefficients that act at any one time


class Offsets:
    """A quintic B-spline δq(t) in nv coordinates, and the normal equations of its coefficients.

    Attributes:
        coefficients: (K, nv). They start at zero.
    """

    def __init__(self, time: Array, spacing: float, nv: int) -> None:
        span_count = ceil(np.ptp(time) / spacing)
        step = np.ptp(time) / span_count
        knots = time[0] + step * np.arange(-_DEGREE, span_count + _DEGREE + 1)
        spans = np.minimum((time - time[0]) // step, span_count - 1).astype(int)
        # On even knots every basis function is a shifted copy of the first.
        first = BSpline.basis_element(knots[: _WIDTH + 1])
        shifted = time[:, None] - step * (spans[:, None] + np.arange(_WIDTH))
        #: (N, 3, 6): the value, rate and acceleration of the functions that act at each sample.
        self._basis = np.stack([first(shifted, order) for order in range(3)], axis=1)
        self._spans = spans
        self._rows = [np.flatnonzero(spans == span) for span in range(span_count)]
        self.coefficients = np.zeros((span_count + _DEGREE, nv))
        self._nv = nv
        self._stiffness = self._empty_blocks()

    @property
    def values(self) -> Array:
        """(N, 3, nv): δq, and its first two derivatives."""
        acting = self.coefficients[self._spans[:, None] + np.arange(_WIDTH)]
        return np.asarray(self._basis @ acting)

    def _empty_blocks(self) -> Array:
        """Return a banded matrix (K, 6, nv, nv), whose entry (i, d) is the block (i, i + d)."""
        return np.zeros((len(self.coefficients), _WIDTH, self._nv, self._nv))

    def _add(self, blocks: Array, span: int, normal: Array) -> None:
        """Add one span's normal matrix (6, 6, nv, nv) to a banded one."""
        for i in range(_WIDTH):
            blocks[span + i, : _WIDTH - i] += normal[i, i:]

    def resist(self, stiffness: Array, frequency: float) -> None:
        """Add the cost δq' S δq at each sample, for a stiffness S (N, nv, nv).

        δq's acceleration costs as much, for an oscillation at `frequency` (Hz).
        """
        scaled = self._basis[:, [0, 2]] / np.array([[1], [(2 * np.pi * frequency) ** 2]])
        products = scaled.mT @ scaled
        for span, rows in enumerate(self._rows):
            self._add(self._stiffness, span, np.tensordot(products[rows], stiffness[rows], (0, 0)))

    def step(self, residuals: Array, slopes: Array) -> None:
        """Take one Gauss-Newton step on residuals (N, m), with their slopes (N, 3, m, nv)."""
        nv = self._nv
        blocks = self._stiffness.copy()
        wanted = np.zeros_like(self.coefficients)
        # The equations are those of the whole correction, and not of its change.
        targets = np.einsum("nomv,nov->nm", slopes, self.values) - residuals
        for span, rows in enumerate(self._rows):
            jacobian = np.einsum("nok,nomv->nmkv", self._basis[rows], slopes[rows])
            jacobian = jacobian.reshape(-1, _WIDTH * nv)
            normal = (jacobian.T @ jacobian).reshape(_WIDTH, nv, _WIDTH, nv)
            self._add(blocks, span, normal.swapaxes(1, 2))
            wanted[span : span + _WIDTH] += (targets[rows].ravel() @ jacobian).reshape(_WIDTH, nv)

        # Each row of the matrix, from its diagonal on, is a column of LAPACK's lower bands.
        by_row = blocks.swapaxes(1, 2).reshape(len(blocks), nv, _WIDTH * nv)
        bands = np.zeros_like(by_row)
        for row in range(nv):
            bands[:, row, : _WIDTH * nv - row] = by_row[:, row, row:]
        solution = solveh_banded(bands.reshape(-1, _WIDTH * nv).T, wanted.ravel(), lower=True)
        self.coefficients = solution.reshape(-1, nv)
