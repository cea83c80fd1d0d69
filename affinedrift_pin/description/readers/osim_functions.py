"""The values and functions of an OpenSim model file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ..couplings import Coupling, Polyline, Polynomial, Spline
from .xml_tree import Node

_SPLINES = ("SimmSpline", "NaturalCubicSpline", "natCubicSpline")  # today's name, and earlier ones
_POLYLINE = "PiecewiseLinearFunction"
_FUNCTION_ENDINGS = ("Function", "Spline", "Constant")


def numbers_in(node: Node, tag: str, default: Sequence[float] = ()) -> Array:
    """Return the numbers in a child's text.

    With a `default`, the child may be missing or empty, and otherwise must hold as many numbers.
    """
    child = node.optional(tag) if default else node.required(tag)
    if child is None or (default and not child.content):
        return np.array(default, dtype=float)
    count = len(default) or len(child.content.split())
    as_attribute = replace(child, attributes={"value": child.content})
    return np.array(as_attribute.vector("value", count))


def number_in(node: Node, tag: str, default: float) -> float:
    """Return the one number in a child's text, or `default` if the child is missing or empty."""
    return float(numbers_in(node, tag, [default])[0])


def text_in(node: Node, tag: str) -> str:
    """Return a child's text, which is empty if there is no such child."""
    child = node.optional(tag)
    return child.content if child else ""


def flag_in(node: Node, tag: str, default: bool = False) -> bool:
    """Return a child's truth value, which OpenSim takes in any letter case and as 1 or 0."""
    word = text_in(node, tag).lower()
    if word not in ("", "true", "false", "1", "0"):
        raise node.refusal(f"<{tag}> holds '{word}'. Write true or false.")
    return word in ("true", "1") if word else default


def is_enabled(node: Node) -> bool:
    """Tell whether a force or a constraint acts, under the tags of any version."""
    is_off = flag_in(node, "isDisabled")
    return flag_in(node, "appliesForce", True) and flag_in(node, "isEnforced", True) and not is_off


def objects_in(node: Node, tag: str) -> list[Node]:
    """List the members of a set, which may or may not stand in an <objects> element."""
    holder = node.optional(tag)
    if holder is None:
        return []
    return (holder.optional("objects") or holder).children


def function_in(holder: Node, leader: str, scale: float = 1.0) -> Coupling:
    """Return `scale` times the function in `holder`, as one of the coordinate `leader`.

    It is zero if `holder` has no function.
    """
    node = function_node(holder)
    if node is None:
        return Polynomial(leader, (0.0,))
    if node.tag == "MultiplierFunction":
        return function_in(node, leader, scale * number_in(node, "scale", 1))
    if node.tag == "Constant":
        return Polynomial(leader, (scale * number_in(node, "value", 0),))
    if node.tag in ("LinearFunction", "PolynomialFunction"):
        # OpenSim lists the highest power first.
        coefficients = scale * numbers_in(node, "coefficients")[::-1]
        return Polynomial(leader, tuple(coefficients.tolist()))
    if node.tag not in (*_SPLINES, _POLYLINE):
        raise node.refusal(
            f"the function <{node.tag}> is not read. Use a linear, piecewise linear or "
            "polynomial one, or a SimmSpline."
        )
    return _read_spline(node, leader, scale)


def function_node(holder: Node) -> Node | None:
    """Find a function, which is written as <function><X> or as <X name="function">."""
    for child in holder.children:
        if child.tag.endswith("function") and child.children:
            return child.children[0]
    for child in holder.children:
        if child.tag.endswith(_FUNCTION_ENDINGS):
            return child
    return None


def _read_spline(node: Node, leader: str, scale: float) -> Coupling:
    """Read a curve through points. One through two is a straight line."""
    knots = numbers_in(node, "x")
    values = scale * numbers_in(node, "y")
    if len(knots) != len(values) or len(knots) < 2 or (np.diff(knots) <= 0).any():
        raise node.refusal("a spline needs at least two increasing x, and as many y. Correct it.")
    if len(knots) == 2:
        slope = float((values[1] - values[0]) / (knots[1] - knots[0]))
        intercept = float(values[0] - slope * knots[0])
        return Polynomial(leader, (intercept, slope))
    kind = Polyline if node.tag == _POLYLINE else Spline
    return kind(leader, tuple(knots.tolist()), tuple(values.tolist()))
