"""Lagrange's equations of a small tree, in symbols.

The energies are polynomials in the joints' sines, cosines, travels and rates. SymPy's polynomial
rings keep them in one canonical form, with no search for simplifications.
"""

from typing import Any

import numpy as np

from ....core.errors import AffineDriftError, import_extra
from ..bodies import Body
from ..geometry import Array, hat
from ..mechanism import Mechanism, State

# The number of terms grows about tenfold with each joint of a spatial chain.
MOST_JOINTS = 3
_SHOWN_DIGITS = 10


def is_small(mechanism: Mechanism) -> bool:
    kinds = [body.kind for body in mechanism.bodies if body.kind != "fixed"]
    return (
        len(kinds) <= MOST_JOINTS
        and "free" not in kinds
        and not any(body.laws for body in mechanism.bodies)
    )


class Equations:
    """M(q) a + c(q, v) + ∂V/∂q = Q for the tree, with V the potential of gravity."""

    def __init__(self, mechanism: Mechanism) -> None:
        if not is_small(mechanism):
            raise AffineDriftError(
                f"Equations are written out for at most {MOST_JOINTS} moving joints, none of them "
                "floating or on a curve. Lock the others with 'locked'."
            )
        self._sympy = sympy = import_extra("sympy", "validate")
        self._mechanism = mechanism
        self._moving = [body for body in mechanism.bodies if body.kind != "fixed"]
        nv = len(mechanism.coordinates)
        count = len(self._moving)
        # A slide has no cosine, and its travel takes the place of the sine.
        self._ring, *symbols = sympy.ring(f"s:{count},c:{count},v:{nv}", sympy.RR)
        self._sines = symbols[:count]
        self._cosines = symbols[count:-nv]
        self._rates = symbols[-nv:]
        self._kinetic, self._potential = self._energies()
        momenta = [self._kinetic.diff(rate) for rate in self._rates]
        self._mass = [[momentum.diff(rate) for rate in self._rates] for momentum in momenta]
        self._weight = [self._slope(self._potential, k) for k in range(nv)]
        self._velocity = [
            self._rate(p) - self._slope(self._kinetic, k) for k, p in enumerate(momenta)
        ]

    def _reduced(self, polynomial: Any) -> Any:
        """With every sin² replaced by 1 - cos²."""
        for body, sine, cosine in zip(self._moving, self._sines, self._cosines, strict=True):
            if body.kind == "turn":
                polynomial = polynomial.rem(sine**2 + cosine**2 - 1)
        return polynomial

    def _slope(self, polynomial: Any, column: int) -> Any:
        """The partial derivative by one coordinate."""
        total = self._ring.zero
        for body, sine, cosine in zip(self._moving, self._sines, self._cosines, strict=True):
            if body.column == column:
                slope = polynomial.diff(sine)
                if body.kind == "turn":
                    slope = slope * cosine - polynomial.diff(cosine) * sine
                total += slope * body.multiplier
        return self._reduced(total)

    def _rate(self, polynomial: Any) -> Any:
        """The time derivative while v stays constant."""
        return sum(
            (self._slope(polynomial, k) * v for k, v in enumerate(self._rates)), self._ring.zero
        )

    def _lifted(self, values: Array) -> Array:
        """An array of numbers as one of polynomials."""
        return _objects(*(self._ring(float(x)) for x in values.ravel())).reshape(values.shape)

    def _across(self, body: Body) -> tuple[Array, Array, Array, Array]:
        """The body's rotation and position in its parent, and its own joint's velocity and spin."""
        axes = self._lifted(body.origin[:3, :3])
        offset = self._lifted(body.origin[:3, 3])
        still = self._lifted(np.zeros(3))
        if body.kind == "fixed":
            return axes, offset, still, still
        index = self._moving.index(body)
        axis = self._lifted(body.axis)
        turn = hat(body.axis)
        sine = _objects(self._sines[index])
        cosine = _objects(self._cosines[index])
        motion = axis * _objects(self._rates[body.column] * body.multiplier)
        if body.kind == "slide":
            return axes, offset + axes @ axis * sine, motion, still
        along = self._lifted(np.outer(body.axis, body.axis))
        turned = along + self._lifted(turn) * sine - self._lifted(turn @ turn) * cosine
        return axes @ turned, offset, still, motion

    def _energies(self) -> tuple[Any, Any]:
        """T without armature, and V. Each body's velocity, spin and gravity are carried in its own
        axes.
        """
        kinetic = potential = self._ring.zero
        still = self._lifted(np.zeros(3))
        carried = [(still, still, self._lifted(self._mechanism.gravity), self._ring.zero)]
        for body in self._mechanism.bodies[1:]:
            velocity, spin, gravity, height = carried[body.parent]
            axes, offset, sliding, turning = self._across(body)
            height = height - gravity @ offset
            velocity = axes.T @ (velocity + _cross(spin, offset)) + sliding
            spin = axes.T @ spin + turning
            gravity = axes.T @ gravity
            carried.append((velocity, spin, gravity, height))
            if body.mass or body.inertia.any():
                com = self._lifted(body.com)
                centre = velocity + _cross(spin, com)
                kinetic += (
                    centre @ centre * body.mass + spin @ self._lifted(body.inertia) @ spin
                ) * 0.5
                potential += (height - gravity @ com) * body.mass
        return self._reduced(kinetic), self._reduced(potential)

    def rigid_terms(self, state: State) -> tuple[Array, Array, Array]:
        """M without armature, and the loads of gravity and velocity."""
        amounts = np.array([body.position(state.q) for body in self._moving])
        turns = [body.kind == "turn" for body in self._moving]
        point = np.r_[np.where(turns, np.sin(amounts), amounts), np.cos(amounts), state.v]

        def values(polynomials: list[Any]) -> Array:
            return np.array(
                [
                    sum(float(c) * np.prod(point**powers) for powers, c in p.items())
                    for p in polynomials
                ],
                float,
            )

        return (
            np.array([values(row) for row in self._mass]),
            -values(self._weight),
            -values(self._velocity),
        )

    def _shown(self, polynomial: Any) -> Any:
        """As a SymPy expression in q1, v1, ..., without the terms that are only rounding."""
        sympy = self._sympy

        def number(value: float) -> Any:
            rounded = float(f"{value:.{_SHOWN_DIGITS}g}")
            return (
                sympy.Integer(rounded)
                if rounded.is_integer()
                else sympy.Float(rounded, _SHOWN_DIGITS)
            )

        amounts = [
            number(body.multiplier) * sympy.Symbol(f"q{body.column + 1}") + number(body.offset)
            for body in self._moving
        ]
        factors = [
            sympy.sin(x) if b.kind == "turn" else x
            for b, x in zip(self._moving, amounts, strict=True)
        ]
        factors += [*map(sympy.cos, amounts), *sympy.symbols(f"v1:{len(self._rates) + 1}")]
        energy = (
            self._potential if polynomial in (self._potential, *self._weight) else self._kinetic
        )
        noise = 1e-14 * max((abs(float(c)) for c in energy.values()), default=0.0)
        terms = [(powers, float(c)) for powers, c in polynomial.items() if abs(float(c)) > noise]
        return sympy.Add(
            *(number(c) * sympy.Mul(*map(sympy.Pow, factors, powers)) for powers, c in terms)
        )

    def __str__(self) -> str:
        names = self._mechanism.coordinates
        armature = self._mechanism.armature
        lines = [
            "M a + c + g = Q, where Q holds the inputs, passive loads and constraint reactions",
            ", ".join(f"q{k} = {name}" for k, name in enumerate(names, start=1))
            + "; v is the rate of q",
        ]
        for row, entries in enumerate(self._mass):
            for column in range(row, len(names)):
                entry = entries[column] + float(armature[row]) * (row == column)
                lines.append(f"M[{row + 1},{column + 1}] = {self._shown(entry)}")
        for letter, entries in (("c", self._velocity), ("g", self._weight)):
            lines += [
                f"{letter}[{k}] = {self._shown(entry)}" for k, entry in enumerate(entries, start=1)
            ]
        return "\n".join(lines)


def _objects(*polynomials: Any) -> Array:
    """As a vector, so that NumPy and not SymPy decides what a product with an array means."""
    return np.fromiter(polynomials, dtype=object)


def _cross(a: Array, b: Array) -> Array:
    return np.asarray(a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]])
