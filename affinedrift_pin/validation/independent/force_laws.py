"""The declared laws that no formulation can derive: muscles, friction, stops, drag and others.

Each load comes with its gross size: how large its terms are before any of them cancel. Rounding
is proportional to that.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .bodies import Body, Table
from .geometry import Array
from .mechanism import DAMPING, ELASTIC, FRICTION, VELOCITY, Drive, Mechanism, State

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
    """One part of a tension (N), and the row of the source that it counts as."""

    source: int
    value: float
    gross: float


class _AffineForm(NamedTuple):
    """An input law at one state: load = constant + u @ unit_loads."""

    constant: Array  # (nv,)
    unit_loads: Array  # (inputs, nv)
    gross: Array  # (nv,)


def joint_loads(mechanism: Mechanism, state: State) -> JointLoads:
    """Return the loads of friction, drives, offsets, stops, joint inputs and laws."""
    declaration = mechanism.declaration
    shape = len(mechanism.sources), mechanism.nv
    loads = JointLoads(np.zeros(shape), np.zeros(shape))
    for body in mechanism.bodies:
        if body.friction:
            rate = body.multiplier * state.v[body.v_index]
            direction = math.tanh(rate / declaration["friction_velocity"])
            loads.add(FRICTION, body, -body.friction * direction)
    for drive in mechanism.drives:
        _add_drive(loads, drive, state, declaration["friction_velocity"])
    for joint, offset in declaration["offset"].items():
        loads.add(ELASTIC, mechanism.joint(joint), -offset)
    for stop in declaration["stop"]:
        _add_stop(loads, mechanism, state, stop)
    for limit in declaration["soft_limit"]:
        _add_soft_limit(loads, mechanism.joint(limit["joint"]), state, limit)
    for name, ratios in mechanism.joint_inputs.items():
        source, value = mechanism.source_and_value(name, state)
        for joint, ratio in ratios.items():
            loads.add(source, mechanism.joint(joint), ratio * value)
    for law in declaration["input_law"]:
        _add_input_law(loads, mechanism, state, law)
    return loads


def _add_drive(loads: JointLoads, drive: Drive, state: State, friction_velocity: float) -> None:
    """Add the torques at a drive's shaft, through its gears. A joint on a curve speeds it up."""
    rate = 0.0
    gross_rate = 0.0
    acceleration = 0.0
    for body, ratio in drive.gears:
        own_rate = state.v[body.v_index]
        rate += ratio * body.multiplier * own_rate
        gross_rate += abs(ratio * body.multiplier * own_rate)
        acceleration += ratio * body.curvature * own_rate**2
    largest_ratio = max(abs(ratio) for _, ratio in drive.gears)
    direction = math.tanh(rate / largest_ratio / friction_velocity)
    for body, ratio in drive.gears:
        loads.add(VELOCITY, body, -ratio * drive.inertia * acceleration)
        loads.add(FRICTION, body, -ratio * drive.friction * direction)
        loads.add(
            DAMPING, body, -ratio * drive.damping * rate, abs(ratio) * drive.damping * gross_rate
        )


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


def _add_soft_limit(loads: JointLoads, body: Body, state: State, limit: Table) -> None:
    """Add the spring and the damper at each end of a range, which a quintic step switches on."""
    position = body.position(state.q)
    rate = body.multiplier * state.v[body.v_index]
    for outwards, end, stiffness in zip((-1, 1), limit["range"], limit["stiffness"], strict=True):
        x = min(outwards * (position - end) / limit["transition"], 1.0)
        if x > 0:
            step = 6 * x**5 - 15 * x**4 + 10 * x**3
            gross = stiffness * (abs(end) + abs(position))
            loads.add(ELASTIC, body, step * stiffness * (end - position), gross)
            loads.add(DAMPING, body, -step * limit["damping"] * rate)


def strands(path: Sequence[Table]) -> Iterator[tuple[int, float]]:
    """Yield the first point of each of a path's segments, and how much the segment counts."""
    divisor = 1.0
    for first, (start, end) in enumerate(pairwise(path)):
        divisor = start.get("pulley") or divisor
        if not end.get("pulley"):
            yield first, 1 / divisor


def tendon_tensions(
    mechanism: Mechanism,
    state: State,
    tendon: Table,
    path_length: float,
    path_rate: float,
    loads: JointLoads,
) -> list[Tension]:
    """Return a tendon's tensions, given its path's length (m) and rate (m/s).

    What they do to the tendon's own `joints` is added to `loads`.
    """
    length = path_length
    rate = path_rate
    moving = []
    for joint, ratio in tendon["joints"].items():
        if joint in mechanism.locked:
            length += ratio * mechanism.locked[joint]
            continue
        body = mechanism.joint(joint)
        moving.append((body, ratio))
        length += ratio * body.position(state.q)
        rate += ratio * body.multiplier * state.v[body.v_index]

    shortest, longest = tendon["rest"]
    stretch = max(length - longest, 0.0) + min(length - shortest, 0.0)
    sliding = math.tanh(rate / mechanism.declaration["friction_velocity"])
    tensions = [
        Tension(ELASTIC, tendon["stiffness"] * stretch, tendon["stiffness"] * abs(length)),
        Tension(DAMPING, tendon["damping"] * rate, tendon["damping"] * abs(rate)),
        Tension(FRICTION, tendon["friction"] * sliding, tendon["friction"]),
    ]
    for table in mechanism.declaration["input"]:
        if table["tendon"] == tendon["name"]:
            source, value = mechanism.source_and_value(table["name"], state)
            push = table["gear"] * value
            tensions.append(Tension(source, -push, abs(push)))
    for source, tension, gross in tensions:
        for body, ratio in moving:
            loads.add(source, body, -ratio * tension, abs(ratio) * gross)
    return tensions


def drag_wrench(drag: Table, axes: Array, velocity: Array, spin: Array) -> Array:
    """Return a fluid's force and couple (6,) on a box with these axes (3, 3), in world axes."""
    sides = drag["box"]
    diameter = sum(sides) / 3
    through_fluid = velocity - drag["wind"]
    force = -3 * math.pi * diameter * drag["viscosity"] * through_fluid
    couple = -math.pi * diameter**3 * drag["viscosity"] * spin
    for index, axis in enumerate(axes.T):
        width, height = np.delete(sides, index)
        speed = through_fluid @ axis
        turning = spin @ axis
        force -= drag["density"] * width * height / 2 * speed * abs(speed) * axis
        sweep = sides[index] * (width**4 + height**4) / 64
        couple -= drag["density"] * sweep * turning * abs(turning) * axis
    return np.concatenate([force, couple])


def unit_wrench(table: Table) -> tuple[Array, Array]:
    """Return the force and the couple of one unit of an input on a frame, in its own axes."""
    if table["wrench"]:
        return np.array(table["wrench"][:3]), np.array(table["wrench"][3:])
    return np.array(table["force"] or np.zeros(3)), np.array(table["couple"] or np.zeros(3))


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
