"""The most probable parameters, given the logs and a weak pull towards the model as it was given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import least_squares

from ..core.arrays import Array, dot, norm
from ..core.result import Columns
from ..description.description import Description
from .equations import Equations
from .parameters import Block

# of the torques' spread: even exact data is not trusted further than its derivatives
_LEAST_NOISE = 1e-4
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Problem:
    """The weighted equations, reduced to a triangle: the misfit of a change Δθ is |slopes Δθ +
    start|².
    """

    slopes: Array
    start: Array

    @classmethod
    def of(cls, equations: Equations) -> "Problem":
        """Each joint is weighted by what no parameters could explain, and by how many samples are
        independent.
        """
        spread = equations.measured.std(axis=0) + np.abs(equations.error).mean(axis=0) + 1e-12
        rough = cls._weighted(equations, np.maximum(spread, 1e-3 * spread.max()))
        left = equations.error + equations.regressor @ rough.best_change(
            np.arange(rough.slopes.shape[1])
        )
        noise = np.maximum(left.std(axis=0), _LEAST_NOISE * spread.max())
        return cls._weighted(equations, noise * np.sqrt(_alike_for(left)))

    @classmethod
    def _weighted(cls, equations: Equations, noise: Array) -> "Problem":
        whole = (
            np.concatenate([equations.regressor, equations.error[..., None]], axis=2)
            / noise[:, None]
        )
        triangle = np.asarray(np.linalg.qr(whole.reshape(-1, whole.shape[2]), mode="r"))
        return cls(triangle[:, :-1], triangle[:, -1])

    def best_change(self, columns: Array) -> Array:
        """Δθ, of which only these entries are free, whether it is physical or not."""
        change = np.zeros(self.slopes.shape[1])
        sizes = norm(self.slopes.T)[columns]
        sizes = np.maximum(sizes, 1e-8 * sizes.max(initial=0.0) + 1e-300)
        change[columns] = (
            -np.linalg.lstsq(self.slopes[:, columns] / sizes, self.start, rcond=1e-8)[0] / sizes
        )
        return change

    def misfit(self, change: Array) -> float:
        return float(norm(self.slopes @ change + self.start) ** 2)


def _alike_for(errors: Array) -> Array:
    """(nv,): for how many samples each joint's errors stay alike, from their autocorrelation up to
    its first zero.
    """
    spectrum = np.abs(np.fft.rfft(errors - errors.mean(axis=0), 2 * len(errors), axis=0)) ** 2
    correlation = np.fft.irfft(spectrum, axis=0)[: len(errors) // 10 + 1]
    correlation = correlation / np.maximum(correlation[0], 1e-300)
    lasting: Array = 2 * (correlation * np.cumprod(correlation > 0, axis=0)).sum(axis=0) - 1
    return lasting.clip(min=1.0)


class Estimate:
    """`x` holds every block's numbers end to end, and `covariance` is theirs."""

    def __init__(self, problem: Problem, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self._size = problem.slopes.shape[1]
        ends = np.cumsum([0, *(len(block.least) for block in blocks)])
        self.spans = [slice(first, last) for first, last in pairwise(ends.tolist())]
        least = np.concatenate([block.least for block in blocks])
        found = least_squares(
            lambda x: np.r_[problem.slopes @ self.change(x) + problem.start, x],
            np.concatenate([block.start for block in blocks]),
            lambda x: np.vstack([problem.slopes @ self.change_slopes(x), np.eye(len(x))]),
            bounds=(least, np.inf),
            x_scale="jac",
            max_nfev=300,
        )
        self.x: Array = found.x
        # Logs without noise make the normal equations too ill-conditioned to invert.
        _, values, right = np.linalg.svd(found.jac, full_matrices=False)
        self.covariance_root = right.T / values
        self.covariance = self.covariance_root @ self.covariance_root.T
        #: The logarithm of how likely the logs are under these blocks, by Laplace's approximation.
        self.evidence = float(-np.log(values).sum() - found.cost)

    def change(self, x: Array) -> Array:
        change = np.zeros(self._size)
        for block, span in zip(self.blocks, self.spans, strict=True):
            change[block.columns] += block.change(x[span])
        return change

    def change_slopes(self, x: Array) -> Array:
        slopes = np.zeros((self._size, len(x)))
        for block, span in zip(self.blocks, self.spans, strict=True):
            slopes[block.columns, span] = _slopes(block.change, x[span])
        return slopes

    def parameters(self) -> Columns:
        """Each parameter as given and as fitted, with its standard error."""
        given = []
        fitted = []
        errors = []
        implausible_values = []
        for block, span in zip(self.blocks, self.spans, strict=True):
            slopes = _slopes(block.values, self.x[span])
            given.append(block.values(0 * self.x[span]))
            fitted.append(block.values(self.x[span]))
            errors.append(np.sqrt(dot(slopes @ self.covariance[span, span], slopes)))
            implausible_values.append(norm(slopes))
        error = np.concatenate(errors)
        doubt = np.concatenate(implausible_values)
        is_small = (error < np.abs(np.concatenate(fitted)) / 4) | (error < doubt / 100)
        return [
            (
                "parameter",
                np.array([name for block in self.blocks for name in block.names], dtype=object),
            ),
            ("given", np.concatenate(given)),
            ("fitted", np.concatenate(fitted)),
            ("standard_error", error),
            ("determined", (error < doubt / 3) & is_small),
        ]

    def applied(self, description: Description) -> Description:
        for block, span in zip(self.blocks, self.spans, strict=True):
            description = block.applied(self.x[span], description)
        return description


def _slopes(function: Callable[[Array], Array], x: Array) -> Array:
    here = function(x)
    return np.column_stack(
        [(function(x + nudge) - here) / _NUDGE for nudge in _NUDGE * np.eye(len(x))]
    )
