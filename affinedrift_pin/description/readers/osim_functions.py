"""The values and functions of an OpenSim model file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ..couplings import Coupling, Polynomial, Spline
from .xml_tree import Node

_SPLINES = ("SimmSpline", "NaturalCubicSpline")  # the second is the first's earlier name


def numbers_in(node: Node, tag: str, default: Sequence[float] = ()) -> Array:
    """The numbers in a child's text. With a `default`, the child is optional and must hold as many."""
    child = node.optional(tag) if default else node.required(tag)
    if child is None or (default and not child.content):
        return np.array(default, dtype=float)
    as_attribute = replace(child, attributes={"value": child.content})
    return np.array(as_attribute.vector("value", len(default) or len(child.content.split())))


def text_in(node: Node, tag: str) -> str:
    child = node.optional(tag)
    return child.content if child else ""


def objects_in(node: Node, tag: str) -> list[Node]:
    """The members of a set, which may or may not stand in an <objects> element."""
    holder = node.optional(tag)
    return (holder.optional("objects") or holder).children if holder else []


def function_in(holder: Node, leader: str, scale: float = 1.0) -> Coupling:
    """A function is written as <X name="function">, or as <function><X>. It is zero if there is
    none.
    """
    wrappers = [x for x in holder.children if x.tag.endswith("function")]
    named = [x for x in holder.children if x.tag.endswith(("Function", "Spline", "Constant"))]
    node = next(iter([*(child for x in wrappers for child in x.children), *named]), None)
    if node is None:
        return Polynomial(leader, (0.0,))
    if node.tag == "MultiplierFunction":
        return function_in(node, leader, scale * numbers_in(node, "scale", [1])[0])
    if node.tag == "Constant":
        return Polynomial(leader, (float(scale * numbers_in(node, "value", [0])[0]),))
    if node.tag in ("LinearFunction", "PolynomialFunction"):
        return Polynomial(leader, tuple((scale * numbers_in(node, "coefficients")[::-1]).tolist()))
    if node.tag not in _SPLINES:
        raise node.refusal(
            f"the function <{node.tag}> is not read. Use a linear or polynomial one, or a "
            "SimmSpline."
        )
    knots = numbers_in(node, "x")
    values = scale * numbers_in(node, "y")
    if len(knots) != len(values) or len(knots) < 2 or (np.diff(knots) <= 0).any():
        raise node.refusal("a spline needs at least two increasing x, and as many y. Correct it.")
    if len(knots) == 2:
        slope = float(np.diff(values)[0] / np.diff(knots)[0])
        return Polynomial(leader, (float(values[0] - slope * knots[0]), slope))
    return Spline(leader, tuple(knots.tolist()), tuple(values.tolist()))
