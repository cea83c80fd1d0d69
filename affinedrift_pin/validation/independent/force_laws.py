"""The declared laws that no formulation can derive: muscles, friction, stops and joint inputs.

Each load comes with its gross size: how large its terms are before any of them cancel. Rounding
is proportional to that.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .bodies import Body, Table
from .geometry import Array
from .mechanism import DAMPING, ELASTIC, FRICTION, VELOCITY, Mechanism, State

# These numbers define the laws. They repeat the plant's on purpose, so that a change there shows.
_STOP_DEGREES = 10  # the excess at which a stop gives its `strength`
_STOP_DAMPING_TIME = 0.05  # s
_PASSIVE_SHAPE = 4
_PASSIVE_STRAIN = 0.6  # at which the passive tension is the muscle's greatest force
_ACTIVE_WIDTH = 0.45
# Rounding may put a fibre of this length on either side of 1, where the passive tension begins.
_NEARLY_TAUT = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class JointLoads:
    """Generalised loads and their gross sizes, each (sources, nv)."""

    values: Array
    gross: Array

    def add(self, source: int, body: Body, load: float, gross: float = 0.0) -> None:
        """Add a torque or force on one joint. A follower passes it on, by virtual work."""
        entry = source, body.v_index
        self.values[entry] += body.multiplier * load
        self.gross[entry] += abs(body.multiplier) * max(abs(load), gross)

    def add_generalised(self, source: int, load: Array, gross: Array) -> None:
        """Add a load (nv,) that is already in the coordinates."""
        self.values[source] += load
        self.gross[source] += gross


class Tension(NamedTuple):
    """One part of a muscle's tension (N), and the row of the source that it counts as."""

    source: int
    value: float
    gross: float


class _AffineForm(NamedTuple):
    """An input law at one state: load = constant + u @ unit_loads."""

    constant: Array  # (nv,)
    unit_loads: Array  # (inputs, nv)
    gross: Array  # (nv,)


def joint_loads(mechanism: Mechanism, state: State) -> JointLoads:
    """Return the loads of friction, rotors on curves, offsets, stops, joint inputs and laws."""
    declaration = mechanism.declaration
    shape = len(mechanism.sources), mechanism.nv
    loads = JointLoads(np.zeros(shape), np.zeros(shape))
    for body in mechanism.bodies:
        if body.friction:
            rate = body.multiplier * state.v[body.v_index]
            direction = math.tanh(rate / declaration["friction_velocity"])
            loads.add(FRICTION, body, -body.friction * direction)
    for joint, inertia in declaration["armature"].items():
        rotor = mechanism.joint(joint)
        rate = state.v[rotor.v_index]
        loads.add(VELOCITY, rotor, -inertia * rotor.curvature * rate**2)
    for joint, offset in declaration["offset"].items():
        loads.add(ELASTIC, mechanism.joint(joint), -offset)
    for stop in declaration["stop"]:
        _add_stop(loads, mechanism, state, stop)
    for name, joint in mechanism.joint_inputs.items():
        source, value = mechanism.source_and_value(name, state)
        loads.add(source, mechanism.joint(joint), value)
    for law in declaration["input_law"]:
        _add_input_law(loads, mechanism, state, law)
    return loads


def _add_stop(loads: JointLoads, mechanism: Mechanism, state: State, stop: Table) -> None:
    """Add the quadratic spring beyond a joint's range, and its damping, which never pulls."""
    body = mechanism.joint(stop["joint"])
    radian = stop["radian"]  # for a prismatic joint, the length that stands for one
    for outwards, limit in ((1, stop["upper"]), (-1, stop["lower"])):
        excess = outwards * (state.q[body.q_index] - limit)
        degrees = math.degrees(excess / radian)
        if degrees > 0:
            rate = outwards * state.v[body.v_index]
            spring = stop["strength"] * (degrees / _STOP_DEGREES) ** 2
            damped = spring * max(0.0, 1 + _STOP_DAMPING_TIME * rate / radian)
            loads.add(ELASTIC, body, -outwards * spring)
            loads.add(DAMPING, body, -outwards * (damped - spring), spring)


def _add_input_law(loads: JointLoads, mechanism: Mechanism, state: State, law: Table) -> None:
    """Add a law's load. At zero input it is elastic at rest, and damping for what v adds."""
    at_rest = _affine_form(mechanism, law, state.q, 0 * state.v)
    moving = _affine_form(mechanism, law, state.q, state.v)
    damping = moving.constant - at_rest.constant
    loads.add_generalised(ELASTIC, at_rest.constant, at_rest.gross)
    loads.add_generalised(DAMPING, damping, moving.gross + at_rest.gross)
    for name, unit_load in zip(law["inputs"], moving.unit_loads, strict=True):
        source, value = mechanism.source_and_value(name, state)
        loads.add_generalised(source, value * unit_load, abs(value) * moving.gross)


def _affine_form(mechanism: Mechanism, law: Table, q: Array, v: Array) -> _AffineForm:
    """Find a law's affine form from probes inside its inputs' bounds, where alone it must hold."""
    declared = mechanism.declaration["bounds"]
    bounds = [declared.get(name, (-np.inf, np.inf)) for name in law["inputs"]]
    lower, upper = np.array(bounds, dtype=float).T
    start = np.clip(0.0, lower, upper)
    # Each probe goes to the farther bound, or by one if that is infinite or leaves no room.
    up = upper - start
    down = lower - start
    steps = np.where(up >= -down, up, down)
    steps = np.where(np.isinf(steps), np.sign(steps), steps)
    steps[steps == 0] = 1.0
    # The function gets copies, since it may change its arguments.
    probes = np.vstack([start, start + np.diag(steps)])
    results = [np.ravel(law["function"](np.array(q), np.array(v), u)) for u in probes]
    values = np.array(results, dtype=float)
    unit_loads = (values[1:] - values[0]) / steps[:, None]
    amplification = (1 + np.abs(start).sum()) / np.abs(steps).min()
    return _AffineForm(
        constant=values[0] - start @ unit_loads,
        unit_loads=unit_loads,
        gross=np.abs(values).max(axis=0) * (1 + amplification),
    )


def fibre_length(muscle: Table, path_length: float) -> float:
    """Return the fibre's length in optimal lengths, for a path of this length (m)."""
    return float((path_length - muscle["tendon_length"]) / muscle["optimal_length"])


def _force_velocity(rate: float) -> float:
    """Return the active force's factor at a rate of lengthening, in greatest velocities."""
    # Hill's hyperbola has slope 5 at rest, and the lengthening branch leaves with it towards 1.4.
    if rate > 0:
        return 1 + 5 * rate / (1 + 12.5 * rate)
    return max(1 + rate, 0) / (1 - 4 * rate)


def muscle_tensions(
    mechanism: Mechanism,
    state: State,
    muscle: Table,
    path_length: float,
    path_rate: float,
) -> list[Tension]:
    """Return the passive and the active tension, for the path's length (m) and its rate (m/s)."""
    fibre = fibre_length(muscle, path_length)
    stretch = fibre - 1
    max_force = muscle["max_force"]

    exponent = _PASSIVE_SHAPE * max(stretch, 0.0) / _PASSIVE_STRAIN
    passive = max_force * math.expm1(exponent) / math.expm1(_PASSIVE_SHAPE)
    passive_gross = passive + max_force if fibre > _NEARLY_TAUT else 0.0

    source, activation = mechanism.source_and_value(muscle["name"], state)
    isometric = activation * max_force * math.exp(-(stretch**2) / _ACTIVE_WIDTH)
    rate = path_rate / (muscle["optimal_length"] * muscle["max_velocity"])
    return [
        Tension(ELASTIC, passive, passive_gross),
        Tension(source, isometric * _force_velocity(rate), abs(isometric)),
    ]
