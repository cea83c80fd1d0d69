"""How a joint follows another: by a polynomial, a spline or straight lines, or a chain of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial
from scipy.interpolate import CubicSpline

from ..core.arrays import Array


@dataclass(frozen=True)
class Coupling(ABC):
    """The position of a joint as a function of that of another, which is named `leader`."""

    leader: str

    @property
    def is_linear(self) -> bool:
        return False

    @abstractmethod
    def derivative(self, order: int, position: Array | float) -> Array:
        """Return the derivative of this order, from 0 to 3, at the leader's position."""

    def after(self, inner: "Coupling") -> "Coupling":
        """Return the coupling to the leader's own leader, which it follows by `inner`."""
        return _Chained(inner.leader, self, inner)


@dataclass(frozen=True)
class Polynomial(Coupling):
    """A polynomial whose `coefficients` run from the constant up."""

    coefficients: tuple[float, ...] = (0.0, 1.0)

    @property
    def is_linear(self) -> bool:
        return not any(self.coefficients[2:])

    def derivative(self, order: int, position: Array | float) -> Array:
        coefficients = polynomial.polyder(self.coefficients, order)
        return np.asarray(polynomial.polyval(position, coefficients))


@dataclass(frozen=True)
class Spline(Coupling):
    """OpenSim's SimmSpline through the points (knots, values). Beyond them it is a straight line.

    On each end interval, its third derivative is that of the cubic through the four end points.
    """

    knots: tuple[float, ...]
    values: tuple[float, ...]

    @cached_property
    def _curve(self) -> CubicSpline:
        x = np.array(self.knots)
        y = np.array(self.values)
        if len(x) < 5:
            return CubicSpline(x, y)  # the one polynomial through them all
        first_cubic = polynomial.polyfit(x[:4] - x[0], y[:4], 3)
        last_cubic = polynomial.polyfit(x[-4:] - x[-4], y[-4:], 3)
        wanted = np.array([first_cubic[3], last_cubic[3]])

        def with_end_curvatures(first: float, last: float) -> CubicSpline:
            return CubicSpline(x, y, bc_type=((2, first), (2, last)))

        def end_cubic_terms(first: float, last: float) -> Array:
            return np.asarray(with_end_curvatures(first, last).c[0, [0, -1]])

        # The cubic terms are linear in the curvatures at the two ends.
        natural = end_cubic_terms(0, 0)
        slopes = np.column_stack([end_cubic_terms(1, 0) - natural, end_cubic_terms(0, 1) - natural])
        curvatures = np.linalg.solve(slopes, wanted - natural)
        return with_end_curvatures(*curvatures)

    def derivative(self, order: int, position: Array | float) -> Array:
        clipped = np.clip(position, self.knots[0], self.knots[-1])
        value = self._curve(clipped, order)
        if order == 0:
            slope = self._curve(clipped, 1)
            return np.asarray(value + slope * (position - clipped))
        if order == 1:
            return np.asarray(value)
        is_inside = clipped == position
        return np.asarray(value * is_inside)


@dataclass(frozen=True)
class Polyline(Coupling):
    """Straight lines through the points (knots, values). The first and the last go on for ever."""

    knots: tuple[float, ...]
    values: tuple[float, ...]

    def derivative(self, order: int, position: Array | float) -> Array:
        if order > 1:
            return np.zeros_like(position)
        piece = np.searchsorted(self.knots[1:-1], position, "right")
        slope = (np.diff(self.values) / np.diff(self.knots))[piece]
        if order == 1:
            return np.asarray(slope)
        beyond_knot = position - np.take(self.knots, piece)
        return np.asarray(np.take(self.values, piece) + slope * beyond_knot)


@dataclass(frozen=True)
class _Chained(Coupling):
    """The composition outer(inner(position))."""

    outer: Coupling
    inner: Coupling

    @property
    def is_linear(self) -> bool:
        return self.outer.is_linear and self.inner.is_linear

    def derivative(self, order: int, position: Array | float) -> Array:
        # The chain rule for f(g), in which f[k] and g[k] are the k-th derivatives.
        g = [self.inner.derivative(k, position) for k in range(order + 1)]
        f = [self.outer.derivative(k, g[0]) for k in range(order + 1)]
        if order == 0:
            return f[0]
        if order == 1:
            return np.asarray(f[1] * g[1])
        if order == 2:
            return np.asarray(f[2] * g[1] ** 2 + f[1] * g[2])
        return np.asarray(f[3] * g[1] ** 3 + 3 * f[2] * g[1] * g[2] + f[1] * g[3])
