"""Lagrange's equations of a small tree, in symbols.

The energies are polynomials in the joints' sines, cosines, travels and rates. SymPy's polynomial
rings keep them in one canonical form, with no search for simplifications.
"""

from typing import Any, NamedTuple

import numpy as np

from ....core.errors import AffineDriftError, import_extra
from ..bodies import Body
from ..geometry import Array, hat
from ..mechanism import Mechanism, RigidTerms, State

# The number of terms grows about tenfold with each joint of a spatial chain.
_MOST_JOINTS = 3
_SHOWN_DIGITS = 10
# Of an energy's largest coefficient: a smaller one is rounding, and is not shown.
_ROUNDING = 1e-14

#: An element of a SymPy polynomial ring.
Polynomial = Any


class _JointSymbols(NamedTuple):
    """The symbols of one moving joint. For a prismatic joint, `sine` stands for the travel."""

    sine: Polynomial
    cosine: Polynomial


class _JointMotion(NamedTuple):
    """A body's pose in its parent, and the motion of its own joint in its own axes."""

    rotation: Array
    position: Array
    velocity: Array
    spin: Array


class _BodyMotion(NamedTuple):
    """The motion of a body's origin and the gravity that it feels, in its own axes."""

    velocity: Array
    spin: Array
    gravity: Array
    #: Of a unit mass at its origin.
    potential: Polynomial


def is_small(mechanism: Mechanism) -> bool:
    """Tell whether the mechanism's equations can be written out."""
    moving = [body for body in mechanism.bodies if body.kind != "fixed"]
    if len(moving) > _MOST_JOINTS:
        return False
    return not any(body.kind == "floating" or body.laws for body in moving)


class Equations:
    """M(q) a + c(q, v) + ∂V/∂q = Q for the tree, with V the potential of gravity."""

    def __init__(self, mechanism: Mechanism) -> None:
        if not is_small(mechanism):
            raise AffineDriftError(
                f"Equations are written out for at most {_MOST_JOINTS} moving joints, none of them "
                "floating or on a curve. Lock the others with 'locked'."
            )
        self._sympy = import_extra("sympy", "validate")
        self._mechanism = mechanism
        moving = [body for body in mechanism.bodies if body.kind != "fixed"]
        count = len(moving)
        names = f"s:{count},c:{count},v:{mechanism.nv}"
        self._ring, *symbols = self._sympy.ring(names, self._sympy.RR)
        self._joints = {
            body: _JointSymbols(symbols[index], symbols[count + index])
            for index, body in enumerate(moving)
        }
        self._rates = symbols[2 * count :]

        self._kinetic, self._potential = self._energies()
        # The rows of M, c and ∂V/∂q.
        self._mass = []
        self._velocity = []
        self._gravity = []
        for column, rate in enumerate(self._rates):
            momentum = self._kinetic.diff(rate)
            kinetic_slope = self._partial(self._kinetic, column)
            self._mass.append([momentum.diff(other) for other in self._rates])
            self._velocity.append(self._time_derivative(momentum) - kinetic_slope)
            self._gravity.append(self._partial(self._potential, column))

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        """Replace every sin² by 1 - cos²."""
        for body, (sine, cosine) in self._joints.items():
            if body.kind == "revolute":
                polynomial = polynomial.rem(sine**2 + cosine**2 - 1)
        return polynomial

    def _partial(self, polynomial: Polynomial, column: int) -> Polynomial:
        """Differentiate by one coordinate, through every joint that it moves."""
        total = self._ring.zero
        for body, (sine, cosine) in self._joints.items():
            if body.v_index == column:
                slope = polynomial.diff(sine)
                if body.kind == "revolute":
                    slope = slope * cosine - polynomial.diff(cosine) * sine
                total += slope * body.multiplier
        return self._reduced(total)

    def _time_derivative(self, polynomial: Polynomial) -> Polynomial:
        """Differentiate by time, while v stays constant."""
        total = self._ring.zero
        for column, rate in enumerate(self._rates):
            total += self._partial(polynomial, column) * rate
        return total

    def _constants(self, values: Array) -> Array:
        """Return an array of numbers as one of polynomials."""
        polynomials = [self._ring(float(value)) for value in values.ravel()]
        return _object_array(*polynomials).reshape(values.shape)

    def _joint_motion(self, body: Body) -> _JointMotion:
        axes = self._constants(body.origin[:3, :3])
        offset = self._constants(body.origin[:3, 3])
        zero = self._constants(np.zeros(3))
        if body.kind == "fixed":
            return _JointMotion(axes, offset, zero, zero)
        axis = self._constants(body.axis)
        sine, cosine = map(_object_array, self._joints[body])
        motion = axis * _object_array(self._rates[body.v_index] * body.multiplier)
        if body.kind == "prismatic":
            return _JointMotion(axes, offset + axes @ axis * sine, motion, zero)
        skew = hat(body.axis)
        rotation = (
            self._constants(np.outer(body.axis, body.axis))
            + self._constants(skew) * sine
            - self._constants(skew @ skew) * cosine
        )
        return _JointMotion(axes @ rotation, offset, zero, motion)

    def _energies(self) -> tuple[Polynomial, Polynomial]:
        """Return T without armature, and V."""
        kinetic = potential = self._ring.zero
        zero = self._constants(np.zeros(3))
        gravity = self._constants(self._mechanism.gravity)
        motions = [_BodyMotion(zero, zero, gravity, self._ring.zero)]
        for body in self._mechanism.bodies[1:]:
            parent = motions[body.parent]
            joint = self._joint_motion(body)
            to_body = joint.rotation.T
            carried = parent.velocity + _cross(parent.spin, joint.position)
            motion = _BodyMotion(
                velocity=to_body @ carried + joint.velocity,
                spin=to_body @ parent.spin + joint.spin,
                gravity=to_body @ parent.gravity,
                potential=parent.potential - parent.gravity @ joint.position,
            )
            motions.append(motion)
            if body.mass or body.inertia.any():
                com = self._constants(body.com)
                com_velocity = motion.velocity + _cross(motion.spin, com)
                linear = com_velocity @ com_velocity * body.mass
                angular = motion.spin @ self._constants(body.inertia) @ motion.spin
                kinetic += (linear + angular) * 0.5
                potential += (motion.potential - motion.gravity @ com) * body.mass
        return self._reduced(kinetic), self._reduced(potential)

    def rigid_terms(self, state: State) -> RigidTerms:
        """Evaluate the equations at one state."""
        positions = np.array([body.position(state.q) for body in self._joints])
        is_revolute = [body.kind == "revolute" for body in self._joints]
        sines = np.where(is_revolute, np.sin(positions), positions)
        point = np.r_[sines, np.cos(positions), state.v]
        return RigidTerms(
            mass=np.array([_evaluated(row, point) for row in self._mass]),
            gravity=-_evaluated(self._gravity, point),
            velocity=-_evaluated(self._velocity, point),
        )

    def _shown_number(self, value: float) -> Any:
        rounded = float(f"{value:.{_SHOWN_DIGITS}g}")
        if rounded.is_integer():
            return self._sympy.Integer(rounded)
        return self._sympy.Float(rounded, _SHOWN_DIGITS)

    def _shown_symbols(self) -> list[Any]:
        """Return what each of the ring's symbols stands for, in terms of q1, v1 and so on."""
        sympy = self._sympy
        sines = []
        cosines = []
        for body in self._joints:
            q = sympy.Symbol(f"q{body.v_index + 1}")
            position = self._shown_number(body.multiplier) * q + self._shown_number(body.offset)
            sines.append(sympy.sin(position) if body.kind == "revolute" else position)
            cosines.append(sympy.cos(position))
        rates = sympy.symbols(f"v1:{self._mechanism.nv + 1}")
        return [*sines, *cosines, *rates]

    def _shown(self, polynomial: Polynomial, energy: Polynomial) -> Any:
        """Return a SymPy expression, without the terms that are only rounding in `energy`."""
        sympy = self._sympy
        symbols = self._shown_symbols()
        largest = float(max(map(abs, energy.values()), default=0.0))
        terms = []
        for powers, coefficient in polynomial.items():
            value = float(coefficient)
            if abs(value) > _ROUNDING * largest:
                monomial = sympy.Mul(*map(sympy.Pow, symbols, powers))
                terms.append(self._shown_number(value) * monomial)
        return sympy.Add(*terms)

    def __str__(self) -> str:
        names = self._mechanism.coordinates
        armature = self._mechanism.armature
        legend = ", ".join(f"q{number} = {name}" for number, name in enumerate(names, start=1))
        lines = [
            "M a + c + g = Q, where Q holds the inputs, passive loads and constraint reactions",
            f"{legend}; v is the rate of q",
        ]
        for row, entries in enumerate(self._mass):
            for column in range(row, len(names)):
                entry = entries[column] + float(armature[row, column])
                lines.append(f"M[{row + 1},{column + 1}] = {self._shown(entry, self._kinetic)}")
        for number, entry in enumerate(self._velocity, start=1):
            lines.append(f"c[{number}] = {self._shown(entry, self._kinetic)}")
        for number, entry in enumerate(self._gravity, start=1):
            lines.append(f"g[{number}] = {self._shown(entry, self._potential)}")
        return "\n".join(lines)


def _evaluated(polynomials: list[Polynomial], point: Array) -> Array:
    """Return the value of each polynomial, where `point` has the value of each symbol."""
    values = np.zeros(len(polynomials))
    for index, polynomial in enumerate(polynomials):
        for powers, coefficient in polynomial.items():
            values[index] += float(coefficient) * np.prod(point**powers)
    return values


def _object_array(*polynomials: Polynomial) -> Array:
    """Return a vector, so that NumPy and not SymPy decides what a product with an array means."""
    return np.fromiter(polynomials, dtype=object)


def _cross(a: Array, b: Array) -> Array:
    """Return a × b for vectors of polynomials."""
    following = [1, 2, 0]
    preceding = [2, 0, 1]
    return np.asarray(a[following] * b[preceding] - a[preceding] * b[following])
