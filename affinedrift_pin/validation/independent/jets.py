"""Arithmetic on a quantity together with its first two time derivatives, without truncation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .geometry import Array


@dataclass(frozen=True, eq=False)
class Jet:
    """A quantity and its first two time derivatives, as three arrays of one shape.

    They may be complex, to carry a complex step as well.
    """

    value: Array
    rate: Array
    acceleration: Array

    @classmethod
    def constant(cls, value: Array) -> "Jet":
        zero = np.zeros_like(value)
        return cls(value, zero, zero)

    def mapped(self, linear: Callable[[Array], Array]) -> "Jet":
        """Apply a linear function that does not change with time."""
        return Jet(linear(self.value), linear(self.rate), linear(self.acceleration))

    def __getitem__(self, index: Any) -> "Jet":
        return self.mapped(lambda part: part[index])

    def __add__(self, other: "Jet | Array | float") -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.rate, self.acceleration)
        return Jet(
            self.value + other.value,
            self.rate + other.rate,
            self.acceleration + other.acceleration,
        )

    def __sub__(self, other: "Jet") -> "Jet":
        return self + other * -1.0

    def __mul__(self, other: "Jet | Array | float") -> "Jet":
        return self._product(other, np.multiply)

    def __matmul__(self, other: "Jet | Array") -> "Jet":
        return self._product(other, np.matmul)

    def _product(self, other: "Jet | Array | float", times: Callable[[Array, Any], Array]) -> "Jet":
        """Multiply by the product rule."""
        if not isinstance(other, Jet):
            return self.mapped(lambda part: times(part, other))
        value = times(self.value, other.value)
        rate = times(self.rate, other.value) + times(self.value, other.rate)
        acceleration = (
            times(self.acceleration, other.value)
            + times(self.value, other.acceleration)
            + 2 * times(self.rate, other.rate)
        )
        return Jet(value, rate, acceleration)

    def chain_rule(self, value: Array, slope: Array, curvature: Array) -> "Jet":
        """Return f(self), given f and its first two derivatives at `self.value`."""
        acceleration = slope * self.acceleration + curvature * self.rate**2
        return Jet(value, slope * self.rate, acceleration)

    def sin(self) -> "Jet":
        sine = np.sin(self.value)
        return self.chain_rule(sine, np.cos(self.value), -sine)

    def cos(self) -> "Jet":
        cosine = np.cos(self.value)
        return self.chain_rule(cosine, -np.sin(self.value), -cosine)

    def norm(self) -> "Jet":
        """Return the length along the last axis, with no conjugate to spoil a complex step."""
        square = (self * self).mapped(lambda part: part.sum(axis=-1))
        root = np.sqrt(square.value)
        return square.chain_rule(root, 0.5 / root, -0.25 / root**3)

    def transposed(self) -> "Jet":
        return self.mapped(lambda part: part.mT)
