"""The declared laws that no formulation can derive: muscle curves, friction and the joint inputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .bodies import Body
from .geometry import Array
from .mechanism import DAMPING, ELASTIC, FRICTION, VELOCITY, Declared, Mechanism, State


@dataclass(frozen=True, eq=False)
class JointLoads:
    """Generalised loads (sources, nv), and the `sizes` of their terms before any cancel."""

    values: Array
    sizes: Array

    def add(self, source: int, body: Body, load: float, gross: float = 0.0) -> None:
        """A torque or force on one joint. A mimic joint passes it to its leader, by virtual work."""
        self.values[source, body.column] += body.multiplier * load
        self.sizes[source, body.column] += abs(body.multiplier) * max(abs(load), gross)


def joint_loads(mechanism: Mechanism, state: State) -> JointLoads:
    """Friction, stops, joint inputs and input laws: the joint loads that are declared as loads."""
    loads = JointLoads(*np.zeros((2, len(mechanism.sources), len(state.v))))
    for body in mechanism.bodies:
        if body.friction:
            rate = (
                body.multiplier * state.v[body.column] / mechanism.declaration["friction_velocity"]
            )
            loads.add(FRICTION, body, -body.friction * math.tanh(rate))
    for joint, inertia in mechanism.declaration["armature"].items():
        rotor = mechanism.joint(joint)
        loads.add(VELOCITY, rotor, -inertia * rotor.curvature * state.v[rotor.column] ** 2)
    for joint, offset in mechanism.declaration["offset"].items():
        loads.add(ELASTIC, mechanism.joint(joint), -offset)
    for stop in mechanism.declaration["stop"]:
        _add_stop(loads, stop, mechanism.joint(stop["joint"]), state)
    for name, joint in mechanism.joint_inputs.items():
        source, strength = mechanism.applied(name, state)
        loads.add(source, mechanism.joint(joint), strength)
    for law in mechanism.declaration["input_law"]:
        at_rest, _, rest_size = _affine_form(mechanism, law, state.q, 0 * state.v)
        moving, columns, gross = _affine_form(mechanism, law, state.q, state.v)
        terms = [(ELASTIC, at_rest, rest_size), (DAMPING, moving - at_rest, gross + rest_size)]
        for name, column in zip(law["inputs"], columns, strict=True):
            source, strength = mechanism.applied(name, state)
            terms.append((source, strength * column, abs(strength) * gross))
        for source, values, sizes in terms:
            loads.values[source] += values
            loads.sizes[source] += sizes
    return loads


def _add_stop(loads: JointLoads, stop: Declared, body: Body, state: State) -> None:
    for outwards, limit in ((1, stop["upper"]), (-1, stop["lower"])):
        degrees = math.degrees(outwards * (state.q[body.place] - limit) / stop["radian"])
        if degrees > 0:
            spring = stop["strength"] * (degrees / 10) ** 2
            whole = spring * max(0.0, 1 + 0.05 * outwards * state.v[body.column] / stop["radian"])
            loads.add(ELASTIC, body, -outwards * spring)
            loads.add(DAMPING, body, -outwards * (whole - spring), spring)


def _affine_form(
    mechanism: Mechanism, law: Declared, q: Array, v: Array
) -> tuple[Array, Array, Array]:
    """α (nv,), B' (inputs, nv) and the size of the values used, from probes inside the bounds."""
    bounds = mechanism.declaration["bounds"]
    low, high = np.array(
        [bounds.get(name, (-np.inf, np.inf)) for name in law["inputs"]], dtype=float
    ).T
    start = np.clip(0.0, low, high)
    steps = np.where(high - start >= start - low, high - start, low - start)
    steps = np.where(np.isinf(steps), np.sign(steps), np.where(steps == 0, 1.0, steps))
    probes = [start.copy(), *(start + np.diag(steps))]
    values = np.array(
        [np.ravel(law["function"](np.array(q), np.array(v), u)) for u in probes], dtype=float
    )
    columns = (values[1:] - values[0]) / steps[:, None]
    gross = np.abs(values).max(axis=0) * (1 + (1 + np.abs(start).sum()) / np.abs(steps).min())
    return values[0] - start @ columns, columns, gross


def fibre_length(muscle: Declared, path_length: float) -> float:
    """In optimal lengths."""
    return float((path_length - muscle["tendon_length"]) / muscle["optimal_length"])


def muscle_tensions(
    mechanism: Mechanism, state: State, muscle: Declared, path_length: float, path_rate: float
) -> Iterator[tuple[int, float, float]]:
    """For the passive, then the active part: its source, its tension (N) and the size of its terms."""
    fibre = fibre_length(muscle, path_length)
    strongest = muscle["max_force"]
    passive = strongest * math.expm1(4 * (fibre - 1) / 0.6) / math.expm1(4) if fibre > 1 else 0.0
    yield ELASTIC, passive, (passive + strongest) * (fibre > 1 - 1e-9)
    rate = path_rate / (muscle["optimal_length"] * muscle["max_velocity"])
    # Hill's hyperbola has slope 5 at rest, and the lengthening branch leaves with it towards 1.4.
    by_rate = 1 + 5 * rate / (1 + 12.5 * rate) if rate > 0 else max(1 + rate, 0) / (1 - 4 * rate)
    source, activation = mechanism.applied(muscle["name"], state)
    isometric = activation * strongest * math.exp(-((fibre - 1) ** 2) / 0.45)
    yield source, isometric * by_rate, abs(isometric)
