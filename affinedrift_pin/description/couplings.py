"""How one joint follows another: by a polynomial, by a spline, or by one of those after another."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial
from scipy.interpolate import CubicSpline

from ..core.arrays import Array


@dataclass(frozen=True)
class Coupling(ABC):
    leader: str

    @property
    def is_linear(self) -> bool:
        return False

    @abstractmethod
    def derivative(self, order: int, position: Array | float) -> Array:
        """The follower's position, or its derivative of this order (up to 3), at the leader's
        position.
        """

    def after(self, inner: "Coupling") -> "Coupling":
        """The coupling to the leader's own leader."""
        return _Chained(inner.leader, self, inner)


@dataclass(frozen=True)
class Polynomial(Coupling):
    """`coefficients` run from the constant up."""

    coefficients: tuple[float, ...] = (0.0, 1.0)

    @property
    def is_linear(self) -> bool:
        return not any(self.coefficients[2:])

    def derivative(self, order: int, position: Array | float) -> Array:
        return np.asarray(
            polynomial.polyval(position, polynomial.polyder(self.coefficients, order))
        )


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
        wanted = np.array(
            [
                polynomial.polyfit(x[end] - x[end][0], y[end], 3)[3]
                for end in (slice(4), slice(-4, None))
            ]
        )
        # The cubic terms are linear in the curvatures at the two ends.
        flat, *bent = (
            CubicSpline(x, y, bc_type=((2, a), (2, b))).c[0, [0, -1]]
            for a, b in ((0, 0), (1, 0), (0, 1))
        )
        first, last = np.linalg.solve((np.array(bent) - flat).T, wanted - flat)
        return CubicSpline(x, y, bc_type=((2, first), (2, last)))

    def derivative(self, order: int, position: Array | float) -> Array:
        inside = np.clip(position, self.knots[0], self.knots[-1])
        if order == 0:
            return np.asarray(self._curve(inside) + self._curve(inside, 1) * (position - inside))
        return np.asarray(self._curve(inside, order) * (order == 1 or inside == position))


@dataclass(frozen=True)
class _Chained(Coupling):
    outer: Coupling
    inner: Coupling

    @property
    def is_linear(self) -> bool:
        return self.outer.is_linear and self.inner.is_linear

    def derivative(self, order: int, position: Array | float) -> Array:
        g = [self.inner.derivative(k, position) for k in range(order + 1)]
        f = [self.outer.derivative(k, g[0]) for k in range(order + 1)]
        if order < 2:
            return np.asarray(f[1] * g[1] if order else f[0])
        if order == 2:
            return np.asarray(f[2] * g[1] ** 2 + f[1] * g[2])
        return np.asarray(f[3] * g[1] ** 3 + 3 * f[2] * g[1] * g[2] + f[1] * g[3])
