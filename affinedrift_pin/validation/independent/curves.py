"""How one joint follows another: each law gives the follower's position, slope and curvature at its
leader's.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .geometry import Array

Law = Callable[[float], tuple[float, float, float]]


def declared_law(table: Mapping[str, Any]) -> Law:
    """From a plant file's [[coupling]]."""
    if table["polynomial"]:
        return partial(polynomial, table["polynomial"])
    knots = np.array(table["knots"])
    values = np.array(table["values"])
    return partial(_spline, knots, values, _curvatures(knots, values))


def polynomial(coefficients: tuple[float, ...], x: float) -> tuple[float, float, float]:
    """Horner's rule, from the constant up."""
    value = slope = curvature = 0.0
    for coefficient in reversed(coefficients):
        curvature = curvature * x + 2 * slope
        slope = slope * x + value
        value = value * x + coefficient
    return value, slope, curvature


def _divided_difference(x: Array, y: Array) -> float:
    if len(x) == 1:
        return float(y[0])
    return float(
        (_divided_difference(x[1:], y[1:]) - _divided_difference(x[:-1], y[:-1])) / (x[-1] - x[0])
    )


def _curvatures(x: Array, y: Array) -> Array:
    """At a SimmSpline's knots.

    On each end interval, its third derivative is that of the cubic through four knots.
    """
    count = len(x)
    h = np.diff(x)
    if count < 4:
        return np.full(count, 2 * _divided_difference(x, y) if count == 3 else 0.0)
    matrix = np.zeros((count, count))
    right = np.zeros(count)
    for k in range(1, count - 1):
        matrix[k, k - 1 : k + 2] = h[k - 1], 2 * (h[k - 1] + h[k]), h[k]
        right[k] = 6 * (h[k - 1] + h[k]) * _divided_difference(x[k - 1 : k + 2], y[k - 1 : k + 2])
    matrix[0, :2] = matrix[-1, -2:] = -1, 1
    right[0] = 6 * h[0] * _divided_difference(x[:4], y[:4])
    right[-1] = 6 * h[-1] * _divided_difference(x[-4:], y[-4:])
    return np.asarray(np.linalg.solve(matrix, right))


def _spline(knots: Array, values: Array, curvatures: Array, x: float) -> tuple[float, float, float]:
    """Beyond the knots it is a straight line."""
    inside = min(max(x, knots[0]), knots[-1])
    k = min(int(np.searchsorted(knots, inside, "right")) - 1, len(knots) - 2)
    h = knots[k + 1] - knots[k]
    (left, right) = curvatures[k : k + 2]
    cubic = (
        values[k],
        (values[k + 1] - values[k]) / h - h * (2 * left + right) / 6,
        left / 2,
        (right - left) / (6 * h),
    )
    value, slope, curvature = polynomial(cubic, inside - knots[k])
    return value + slope * (x - inside), slope, curvature * (x == inside)


def chained(laws: tuple[Law, ...], x: float) -> tuple[float, float, float]:
    """The laws in turn, from the independent joint outwards."""
    slope = 1.0
    curvature = 0.0
    for law in laws:
        x, own_slope, own_curvature = law(x)
        curvature = own_slope * curvature + own_curvature * slope**2
        slope = own_slope * slope
    return x, slope, curvature
