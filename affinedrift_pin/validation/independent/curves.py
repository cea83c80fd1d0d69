"""The laws by which one joint follows another: polynomials and splines."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .geometry import Array


class CurvePoint(NamedTuple):
    """A follower's position, and its first two derivatives by its leader's."""

    value: float
    slope: float
    curvature: float


#: Evaluates a curve at the leader's position.
Law = Callable[[float], CurvePoint]


def declared_law(table: Mapping[str, Any]) -> Law:
    """Return the law of a plant file's [[coupling]]."""
    if table["polynomial"]:
        return partial(polynomial, table["polynomial"])
    knots = np.array(table["knots"])
    values = np.array(table["values"])
    if table["straight"]:
        return partial(_polyline, knots, values)
    return partial(_spline, knots, values, _knot_curvatures(knots, values))


def polynomial(coefficients: Sequence[float], x: float) -> CurvePoint:
    """Evaluate a polynomial by Horner's rule. Its coefficients start with the constant."""
    value = slope = curvature = 0.0
    for coefficient in reversed(coefficients):
        curvature = curvature * x + 2 * slope
        slope = slope * x + value
        value = value * x + coefficient
    return CurvePoint(value, slope, curvature)


def composed(laws: Sequence[Law], x: float) -> CurvePoint:
    """Apply the laws in turn, from the independent joint outwards, by the chain rule."""
    slope = 1.0
    curvature = 0.0
    for law in laws:
        point = law(x)
        x = point.value
        curvature = point.slope * curvature + point.curvature * slope**2
        slope *= point.slope
    return CurvePoint(x, slope, curvature)


def _polyline(knots: Array, values: Array, x: float) -> CurvePoint:
    """Evaluate the line through the two knots around x, or else through the two nearest."""
    start = sum(knot <= x for knot in knots[1:-1])
    slope = _divided_difference(knots[start : start + 2], values[start : start + 2])
    return CurvePoint(values[start] + slope * (x - knots[start]), slope, 0.0)


def _divided_difference(x: Array, y: Array) -> float:
    """Return the leading coefficient of the polynomial through all the points."""
    if len(x) == 1:
        return float(y[0])
    upper = _divided_difference(x[1:], y[1:])
    lower = _divided_difference(x[:-1], y[:-1])
    return float((upper - lower) / (x[-1] - x[0]))


def _knot_curvatures(x: Array, y: Array) -> Array:
    """Return the second derivative at each knot of OpenSim's SimmSpline.

    On each end interval, its third derivative is that of the cubic through four knots. With fewer
    knots it is a line or a parabola.
    """
    count = len(x)
    if count < 3:
        return np.zeros(count)
    if count == 3:
        return np.full(count, 2 * _divided_difference(x, y))
    widths = np.diff(x)
    matrix = np.zeros((count, count))
    right = np.zeros(count)
    for knot in range(1, count - 1):
        near = slice(knot - 1, knot + 2)
        before = widths[knot - 1]
        after = widths[knot]
        matrix[knot, near] = before, 2 * (before + after), after
        right[knot] = 6 * (before + after) * _divided_difference(x[near], y[near])
    matrix[0, :2] = -1, 1
    right[0] = 6 * widths[0] * _divided_difference(x[:4], y[:4])
    matrix[-1, -2:] = -1, 1
    right[-1] = 6 * widths[-1] * _divided_difference(x[-4:], y[-4:])
    return np.linalg.solve(matrix, right)


def _spline(knots: Array, values: Array, curvatures: Array, x: float) -> CurvePoint:
    """Evaluate a cubic spline, which goes on as a straight line beyond its knots."""
    inside = min(max(x, knots[0]), knots[-1])
    start = np.searchsorted(knots[:-1], inside, "right") - 1
    end = start + 1
    width = knots[end] - knots[start]
    left = curvatures[start]
    right = curvatures[end]
    chord_slope = (values[end] - values[start]) / width
    cubic = (
        values[start],
        chord_slope - width * (2 * left + right) / 6,
        left / 2,
        (right - left) / (6 * width),
    )
    point = polynomial(cubic, inside - knots[start])
    if x == inside:
        return point
    return CurvePoint(point.value + point.slope * (x - inside), point.slope, 0.0)
