"""The plant as a first-order system x' = F(t, x), with x = (q, v, activation)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ..affine.solve import Response, summed_rows
from ..affine.states import States
from ..contact.modes import changes_mode
from ..core.arrays import Array, apply, chunks
from ..motion.signals import JointPath
from ..plant.constraints.constraint_set import RESTORING
from ..plant.constraints.ground import OPEN, STICKING, Contact, ContactState
from ..plant.one_state.packing import ONE
from ..plant.plant import Plant, Terms


@dataclass(frozen=True, eq=False)
class Drive:
    """What is imposed from outside.

    Functions take one time and give a vector, or N times and give N rows.
    """

    inputs: Callable[[float | Array, Array, Array], Array]  # (t, q, v) to u
    #: The path that prescribed joints follow, or their accelerations (N, prescribed) as a function
    #: of t.
    prescribed: JointPath | Callable[[float | Array], Array]
    breaks: Array
    largest_step: float = np.inf
    #: Whether the inputs damp the state, which can make the motion stiff.
    damps: bool = False
    #: A measured motion's residual (nv,) as a function of t, if it is carried.
    residual: Callable[[float | Array], Array] | None = None


@dataclass(frozen=True)
class Ending:
    """When (s) and why a run ends. `reason` is one of `Motion.ended`."""

    time: float
    reason: str
    message: str


#: x within the last step, at one time or, as columns, at several.
Trace = Callable[[Any], Array]


class ContactRule(Protocol):
    """The contacts that hold through one run."""

    @property
    def is_airborne(self) -> bool:
        """Whether the ground does nothing at all, so that the plant's short routine may be used."""

    def placed(self, time: Array, states: States) -> States:
        """The states on their ground."""

    def ending(self, flow: "Flow", start: float, end: float, trace: Trace) -> Ending | None:
        """Find the first instant of an accepted step at which these contacts fail, if any."""


@dataclass(frozen=True)
class Planted:
    """A `ContactRule` in which every foot stays welded to the ground."""

    feet: tuple[Contact, ...]
    is_airborne: bool = False

    def placed(self, time: Array, states: States) -> States:
        return replace(
            states,
            ground=ContactState.all_in(STICKING, self.feet, len(time)),
        )

    def ending(self, flow: "Flow", start: float, end: float, trace: Trace) -> None:
        return None


class Flow:
    """x' = F(t, x) for a plant under a drive, held by the contacts of a rule."""

    def __init__(self, plant: Plant, drive: Drive, contact_rule: ContactRule | None = None) -> None:
        self.plant = plant
        self.drive = drive
        self.contact_rule = contact_rule
        self.evaluations = 0
        self._layout = layout = plant.tree.coordinates
        self._v = slice(layout.nq, layout.nq + layout.nv)
        self._driven_v = plant.tree.prescribed
        self._driven_q = np.array(layout.position_indices(self._driven_v), dtype=int)
        self._restores_the_ground = changes_mode(plant)
        self._path = None
        #: The entries of x that are read from the path instead of being integrated.
        self._imposed = np.zeros(0, dtype=int)
        if isinstance(drive.prescribed, JointPath) and plant.prescribed:
            self._path = drive.prescribed
            self._imposed = np.r_[self._driven_q, layout.nq + self._driven_v]
        #: Where the prescribed joints' accelerations stand in the path's (q, v, a).
        self._path_accelerations = self._v.stop + self._driven_v

    def states(self, time: Array, x: Array) -> States:
        """Return the states, with their inputs and their ground, at times (N,) and x (N, nx)."""
        x = x.copy()
        q = self._layout.normalised(x[:, : self._v.start])
        v = x[:, self._v]
        prescribed = x[:, :0]
        if self._path:
            path_q, path_v, path_a = self._path(time)
            q[:, self._driven_q] = path_q[:, self._driven_q]
            v[:, self._driven_v] = path_v[:, self._driven_v]
            prescribed = path_a[:, self._driven_v]
        elif not isinstance(self.drive.prescribed, JointPath):
            prescribed = self.drive.prescribed(time)
        states = States(q, v, self.drive.inputs(time, q, v), prescribed, x[:, self._v.stop :])
        if self.drive.residual:
            states.residual = self.drive.residual(time)
        return self.contact_rule.placed(time, states) if self.contact_rule else states

    def solved(self, states: States, restoring: bool = False) -> tuple[Terms, Array, Array]:
        """Return the terms, the total acceleration (N, nv) and the total scaled λ (N, m).

        With `restoring`, the errors of the loops and the contacts are made to decay.
        """
        plant = self.plant
        terms = states.terms(plant)
        load, right_side = summed_rows(plant, terms, states.u, states.prescribed)
        loop_count = plant.constraints.count
        if restoring and terms.rows is not None:
            right_side[:, 0, :loop_count] += _restoring(
                terms.rows.residual, apply(terms.rows.jacobian, states.v)
            )
        if restoring and terms.held is not None and self._restores_the_ground:
            ground = terms.held.ground
            # Only a point's height has a place to return to.
            gap = np.zeros_like(terms.held.gamma)
            gap[:, ::3] = ground.heights(terms.held.points.position) * (ground.modes != OPEN)
            right_side[:, 0, loop_count:] += _restoring(gap, apply(terms.held.jacobian, states.v))
        acceleration, multipliers = Response(plant, terms, steady=True).solve(load, right_side)
        return terms, acceleration[:, 0], multipliers[:, 0]

    def rates(self, time: Array, x: Array) -> Array:
        """Return x' (N, nx) at times (N,)."""
        self.evaluations += 1
        plant = self.plant
        states = self.states(time, x)
        _, acceleration, _ = self.solved(states, restoring=True)
        pieces = [self._layout.position_rates(states.q, states.v), acceleration]
        if plant.activations:
            pieces.append((states.u[:, plant.lagged] - states.activation) / plant.time_constants)
        rates = np.concatenate(pieces, axis=1)
        rates[:, self._imposed] = 0.0
        return rates

    def rates_at(self, time: float, x: Array) -> Array:
        """Return x' (nx,) at one state, by the plant's short routine where that covers it."""
        routine = self.plant.one_state
        if routine is None or (self.contact_rule and not self.contact_rule.is_airborne):
            return self.rates(np.array([time]), x[None]).ravel()
        drive = self.drive
        q, v, prescribed = self.one_state(time, x)
        packed = np.concatenate((q, v, drive.inputs(time, q, v), prescribed, ONE))
        acceleration = routine.total(packed, q, v, drive.residual(time) if drive.residual else None)
        if acceleration is None:
            return self.rates(np.array([time]), x[None]).ravel()
        self.evaluations += 1
        if self._layout.floating:
            v = self._layout.position_rates(q[None], v[None])[0]
        rates = np.concatenate((v, acceleration))
        if self._path:
            rates.put(self._imposed, 0.0)
        return rates

    def one_state(self, time: float, x: Array) -> tuple[Array, Array, Array]:
        """Return q, v and the prescribed accelerations at one time, as `states` has them."""
        if self._path or self._layout.floating:
            x = x.copy()
        q = x[: self._v.start]
        if self._layout.floating:
            self._layout.normalised(q[None])
        if self._path:
            path = self._path.at(time)
            x.put(self._imposed, path.take(self._imposed))
            return q, x[self._v], path.take(self._path_accelerations)
        if isinstance(self.drive.prescribed, JointPath):
            return q, x[self._v], x[:0]
        return q, x[self._v], self.drive.prescribed(time)

    def jacobian(self, time: float, x: Array) -> Array:
        """Return ∂F/∂x (nx, nx) by forward differences, for implicit steps and the stiffness."""
        steps = 1e-8 * (1 + np.abs(x))
        points = np.vstack([x, x + np.diag(steps)])
        times = np.full(len(points), time)
        rates = np.vstack([self.rates(times[part], points[part]) for part in chunks(len(points))])
        return np.asarray((rates[1:] - rates[0]).T / steps)


def _restoring(error: Array, error_rate: Array) -> Array:
    """Return the acceleration with which a constraint's error decays, critically damped."""
    return np.asarray(-RESTORING[0] * error - RESTORING[1] * error_rate)
