"""Arithmetic on a quantity together with its first two time derivatives, free of truncation error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .geometry import Array


@dataclass(frozen=True, eq=False)
class Jet:
    """The three arrays share a shape. They may be complex, to carry a complex step as well."""

    value: Array
    rate: Array
    acceleration: Array

    def mapped(self, linear: Callable[[Array], Array]) -> "Jet":
        return Jet(linear(self.value), linear(self.rate), linear(self.acceleration))

    def __getitem__(self, index: Any) -> "Jet":
        return self.mapped(lambda part: part[index])

    def __add__(self, other: "Jet | Array | float") -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.rate, self.acceleration)
        return Jet(
            self.value + other.value, self.rate + other.rate, self.acceleration + other.acceleration
        )

    def __sub__(self, other: "Jet") -> "Jet":
        return self + other * -1.0

    def __mul__(self, other: "Jet | Array | float") -> "Jet":
        return self._product(other, np.multiply)

    def __matmul__(self, other: "Jet | Array") -> "Jet":
        return self._product(other, np.matmul)

    def _product(self, other: "Jet | Array | float", times: Callable[[Array, Any], Array]) -> "Jet":
        if not isinstance(other, Jet):
            return self.mapped(lambda part: times(part, other))
        rate = times(self.rate, other.value) + times(self.value, other.rate)
        acceleration = times(self.acceleration, other.value) + times(self.value, other.acceleration)
        return Jet(
            times(self.value, other.value), rate, acceleration + 2 * times(self.rate, other.rate)
        )

    def chained(self, value: Array, slope: Array, curvature: Array) -> "Jet":
        return Jet(value, slope * self.rate, slope * self.acceleration + curvature * self.rate**2)

    def sin(self) -> "Jet":
        return self.chained(np.sin(self.value), np.cos(self.value), -np.sin(self.value))

    def cos(self) -> "Jet":
        return self.chained(np.cos(self.value), -np.sin(self.value), -np.cos(self.value))

    def norm(self) -> "Jet":
        """The length along the last axis, without the conjugate that would spoil a complex step."""
        square = (self * self).mapped(lambda part: part.sum(axis=-1))
        root = np.sqrt(square.value)
        return square.chained(root, 0.5 / root, -0.25 / root**3)

    def transposed(self) -> "Jet":
        return self.mapped(lambda part: part.mT)


def constant(value: Array) -> Jet:
    return Jet(value, np.zeros_like(value), np.zeros_like(value))
