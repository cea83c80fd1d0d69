"""The most probable parameters, given the logs and a weak pull towards the model as given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from ..core.arrays import Array, dot, norm
from ..core.result import Columns
from ..description.description import Description
from .equations import Equations
from .parameters import Block

# Of the torques' spread: even exact data is not trusted further than its derivatives.
_LEAST_NOISE = 1e-4
# Of the largest joint's spread, so that an unloaded joint does not outweigh the others.
_LEAST_SPREAD = 1e-3
# Of the largest column or singular value: the logs say nothing about what has less.
_UNSEEN = 1e-8
# The autocorrelation is followed for at most one in this many of the samples.
_SAMPLES_PER_LAG = 10
_DIFFERENCE_STEP = 1e-6  # of an unknown, whose typical size is one
_MOST_EVALUATIONS = 300
_TINY = 1e-300  # keeps a divisor from being zero


@dataclass(frozen=True, eq=False)
class Problem:
    """Linear least squares in Δθ, with the residual jacobian Δθ + residual."""

    jacobian: Array  # (rows, parameters)
    residual: Array  # (rows,), where nothing is changed

    @classmethod
    def weighted(cls, equations: Equations) -> "Problem":
        """Weight each joint by its noise, and by how many of its samples are independent.

        The noise is what no parameters can explain, in a first fit with rough weights.
        """
        spread = equations.measured.std(axis=0) + np.abs(equations.error).mean(axis=0) + 1e-12
        rough_noise = np.maximum(spread, _LEAST_SPREAD * spread.max())
        change = cls._reduced(equations, rough_noise).best_change()
        unexplained = equations.error + equations.regressor @ change
        noise = np.maximum(unexplained.std(axis=0), _LEAST_NOISE * spread.max())
        return cls._reduced(equations, noise * np.sqrt(correlation_lengths(unexplained)))

    @classmethod
    def _reduced(cls, equations: Equations, noise: Array) -> "Problem":
        """Divide each joint's equations by its `noise` (nv,), and reduce them all to a triangle."""
        augmented = np.dstack([equations.regressor, equations.error]) / noise[:, None]
        rows = augmented.reshape(-1, augmented.shape[2])
        triangle = np.asarray(np.linalg.qr(rows, mode="r"))
        return cls(triangle[:, :-1], triangle[:, -1])

    @property
    def parameter_count(self) -> int:
        return int(self.jacobian.shape[1])

    def best_change(self, columns: Array | None = None) -> Array:
        """Return the Δθ of least misfit, whether it is physical or not.

        If `columns` are given, only those entries are free.
        """
        if columns is None:
            columns = np.arange(self.parameter_count)
        scales = norm(self.jacobian.T)[columns]
        scales = np.maximum(scales, _UNSEEN * scales.max(initial=0.0) + _TINY)
        scaled = self.jacobian[:, columns] / scales
        solution = np.linalg.lstsq(scaled, self.residual, rcond=_UNSEEN)[0]
        change = np.zeros(self.parameter_count)
        change[columns] = -solution / scales
        return change

    def least_misfit(self, columns: Array | None = None) -> float:
        """Return the sum of the squared residuals that `best_change` leaves."""
        residual = self.jacobian @ self.best_change(columns) + self.residual
        return float(norm(residual) ** 2)


def correlation_lengths(errors: Array) -> Array:
    """Return for how many samples (nv,) each joint's errors (N, nv) stay alike.

    That is the sum of their autocorrelation, on both sides, up to its first zero.
    """
    count = len(errors)
    centred = errors - errors.mean(axis=0)
    power = np.abs(np.fft.rfft(centred, 2 * count, axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[: count // _SAMPLES_PER_LAG + 1]
    correlation = covariance / np.maximum(covariance[0], _TINY)
    before_first_zero = np.cumprod(correlation > 0, axis=0)
    lengths: Array = 2 * (correlation * before_first_zero).sum(axis=0) - 1
    return lengths.clip(min=1.0)


class Estimate:
    """The blocks' unknowns that minimise the problem's misfit plus |x|².

    Attributes:
        x: Every block's unknowns, end to end.
        covariance_root: A matrix R for which R R' is their covariance.
        evidence: The logarithm of how likely the logs are under these blocks, by Laplace's
            approximation.
    """

    def __init__(self, problem: Problem, blocks: Sequence[Block]) -> None:
        self._parameter_count = problem.parameter_count
        #: Each block, and where its unknowns stand in x.
        self._spans: dict[Block, slice] = {}
        count = 0
        for block in blocks:
            self._spans[block] = slice(count, count + len(block.start))
            count += len(block.start)

        def residual(x: Array) -> Array:
            of_logs = problem.jacobian @ self._change(x) + problem.residual
            return np.concatenate([of_logs, x])

        def jacobian(x: Array) -> Array:
            of_logs = problem.jacobian @ self._change_jacobian(x)
            return np.vstack([of_logs, np.eye(count)])

        start = np.concatenate([block.start for block in blocks])
        lower_bounds = np.concatenate([block.lower_bounds for block in blocks])
        found = least_squares(
            residual,
            start,
            jacobian,
            bounds=(lower_bounds, np.inf),
            x_scale="jac",
            max_nfev=_MOST_EVALUATIONS,
        )
        self.x: Array = found.x
        # Logs without noise make the normal equations too ill-conditioned to invert.
        _, singular_values, directions = np.linalg.svd(found.jac, full_matrices=False)
        self.covariance_root = directions.T / singular_values
        self.evidence = float(-np.log(singular_values).sum() - found.cost)

    def _change(self, x: Array) -> Array:
        """Return Δθ."""
        change = np.zeros(self._parameter_count)
        for block, span in self._spans.items():
            change[block.columns] += block.change(x[span])
        return change

    def _change_jacobian(self, x: Array) -> Array:
        """Return the derivative (parameters, unknowns) of Δθ by x."""
        jacobian = np.zeros((self._parameter_count, len(x)))
        for block, span in self._spans.items():
            jacobian[block.columns, span] = _forward_differences(block.change, x[span])
        return jacobian

    def change_uncertainty(self) -> Array:
        """Return a matrix R (parameters, unknowns) for which R R' is the covariance of Δθ."""
        return np.asarray(self._change_jacobian(self.x) @ self.covariance_root)

    def parameters(self) -> Columns:
        """Tabulate each parameter as given and as fitted, with its standard error."""
        covariance = self.covariance_root @ self.covariance_root.T
        names: list[str] = []
        given: list[float] = []
        fitted: list[float] = []
        errors: list[float] = []
        determined: list[bool] = []
        for block, span in self._spans.items():
            x = self.x[span]
            values = block.values(x)
            jacobian = _forward_differences(block.values, x)
            error = np.sqrt(dot(jacobian @ covariance[span, span], jacobian))
            names.extend(block.names)
            given.extend(block.values(0 * x))
            fitted.extend(values)
            errors.extend(error)
            # Before the logs were seen, the covariance of x was the identity.
            determined.extend(_is_determined(values, error, prior_error=norm(jacobian)))
        return [
            ("parameter", np.array(names, dtype=object)),
            ("given", np.array(given)),
            ("fitted", np.array(fitted)),
            ("standard_error", np.array(errors)),
            ("determined", np.array(determined)),
        ]

    def applied(self, description: Description) -> Description:
        """Return the description with the fitted parameters in it."""
        for block, span in self._spans.items():
            description = block.applied(self.x[span], description)
        return description


def _is_determined(values: Array, error: Array, prior_error: Array) -> Array:
    """Tell whether the logs cut each standard error to a third, and to a quarter of the value."""
    return np.asarray((error < prior_error / 3) & (error < np.abs(values) / 4))


def _forward_differences(function: Callable[[Array], Array], x: Array) -> Array:
    """Return the Jacobian of a function at x."""
    here = function(x)
    steps = _DIFFERENCE_STEP * np.eye(len(x))
    differences = [function(x + step) - here for step in steps]
    return np.asarray(np.column_stack(differences) / _DIFFERENCE_STEP)
