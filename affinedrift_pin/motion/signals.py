"""Between the samples: inputs that may step, and joint paths."""

from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from ..affine.states import States
from ..contact.support import explained_states
from ..core.arrays import Array, frozen
from ..core.errors import unknown_name
from ..plant.constraints.ground import ContactState
from .motion import Motion
from .stretches import stretch_at

Interpolation = Literal["auto", "cubic", "linear", "hold"]
# An interval this many times steeper than its neighbours is a step. No smooth signal is.
_STEP_RATIO = 20.0


def step_intervals(time: Array, values: Array) -> Array:
    """Mark the intervals (N - 1, k) in which a column changes far faster than around them."""
    changes = np.abs(np.diff(values, axis=0))
    slopes = changes / np.diff(time)[:, None]
    if len(slopes) < 3:
        return np.zeros(slopes.shape, dtype=bool)
    padded = np.pad(slopes, ((2, 2), (0, 0)))
    around = np.sort([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)
    # One steep neighbour is allowed, so that a pulse counts as two steps. At the ends there are too
    # few neighbours to spare one.
    usual = around[2]
    usual[[0, -1]] = around[3][[0, -1]]
    noise = 1e-9 * np.abs(values).max(axis=0, initial=0.0) + 1e-12
    return np.asarray((slopes > _STEP_RATIO * usual) & (changes > noise))


class _Pieces:
    """A piecewise polynomial.

    At one time it gives a flat vector, in a fifth of the time that SciPy's takes.
    """

    def __init__(self, coefficients: Array, knots: Array) -> None:
        self.polynomial = PPoly.construct_fast(coefficients, knots)
        self._starts = knots[:-1].tolist()
        self._by_piece = coefficients.swapaxes(0, 1).reshape(len(knots) - 1, len(coefficients), -1)
        self._powers = np.arange(len(coefficients) - 1.0, -1.0, -1.0)

    def __call__(self, time: float | Array) -> Array:
        if not isinstance(time, float):
            return np.asarray(self.polynomial(time))
        piece = max(bisect_right(self._starts, time) - 1, 0)
        values: Array = ((time - self._starts[piece]) ** self._powers).dot(self._by_piece[piece])
        return values


class Signal:
    """Samples (N, k) as a function of time that holds its end values outside them.

    "auto" is a cubic spline, cut at steps so that it does not ring. A step happens at the first
    sample that shows the new value.
    """

    def __init__(self, time: Array, values: Array, interpolation: Interpolation = "auto") -> None:
        if interpolation not in get_args(Interpolation):
            raise unknown_name("interpolation", interpolation, get_args(Interpolation))
        coefficients = np.zeros((4, len(time) + 1, values.shape[1]))
        coefficients[3] = np.vstack([values[0], values])
        inner = coefficients[:, 1:-1]
        steps = step_intervals(time, values) & (interpolation == "auto")
        varies = np.ptp(values, axis=0).any()
        if interpolation == "linear":
            inner[2] = np.diff(values, axis=0) / np.diff(time)[:, None]
        elif interpolation == "hold":
            steps = np.diff(values, axis=0) != 0
        elif varies:
            inner[:] = CubicSpline(time, values).c
            for column in np.flatnonzero(steps.any(axis=0)):
                cuts = np.flatnonzero(steps[:, column])
                inner[:, :, column] = _cut_spline(time, values[:, column], cuts)
        self._pieces = _Pieces(coefficients, np.r_[time[0] - 1, time, time[-1] + 1])
        self._width = values.shape[1]
        self._constant = None if varies else frozen(values[0].copy())
        #: The times at which an integrator should restart.
        self.breaks: Array = time[1:][steps.any(axis=1)]
        if interpolation == "linear":
            self.breaks = time[1:-1]

    def __call__(self, time: float | Array) -> Array:
        if self._constant is not None and isinstance(time, float):
            return self._constant
        return self._pieces(time) if self._width else np.zeros((*np.shape(time), 0))

    def integral(self, time: float | Array) -> Array:
        """From the first sample to `time`."""
        antiderivative = self._pieces.polynomial.antiderivative()
        return np.asarray(antiderivative(time) - antiderivative(antiderivative.x[1]))


def _cut_spline(time: Array, values: Array, steps: Array) -> Array:
    """Return the coefficients (4, N - 1) of a spline that starts afresh after each step."""
    coefficients = np.zeros((4, len(time) - 1))
    coefficients[3] = values[:-1]
    for first, stop in pairwise([0, *(steps + 1), len(time)]):
        if stop - first > 1:
            piece = CubicSpline(time[first:stop], values[first:stop])
            coefficients[:, first : stop - 1] = piece.c
            if stop < len(time):
                coefficients[2, stop - 1] = piece(time[stop - 1], 1)
    return coefficients


class JointPath:
    """The quintic through each sample's q, v and a.

    After the last sample it coasts at its last rate.
    """

    def __init__(self, motion: Motion) -> None:
        self._coordinates = layout = motion.plant.tree.coordinates
        q = layout.continuous(motion.q)
        first = layout.position_rates(q, motion.v)
        second = layout.position_accelerations(q, motion.v, motion.a)
        h = np.diff(motion.time)[:, None]
        position_gap = (q[1:] - q[:-1] - first[:-1] * h) / h**2 - second[:-1] / 2
        rate_gap = (first[1:] - first[:-1]) / h - second[:-1]
        curvature_gap = second[1:] - second[:-1]
        quintic = np.zeros((6, *q.shape))
        quintic[0, :-1] = (6 * position_gap - 3 * rate_gap + curvature_gap / 2) / h**3
        quintic[1, :-1] = (-15 * position_gap + 7 * rate_gap - curvature_gap) / h**2
        quintic[2, :-1] = (10 * position_gap - 4 * rate_gap + curvature_gap / 2) / h
        quintic[3, :-1] = second[:-1] / 2
        quintic[4] = first
        quintic[5] = q
        # The last sample itself belongs to the measured path, not to the coasting.
        knots = np.r_[motion.time[:-1], np.nextafter(motion.time[-1], np.inf), motion.time[-1] + 1]
        path = PPoly.construct_fast(quintic, knots)
        stacked = np.zeros((6, len(q), 3, q.shape[1]))
        for order in range(3):
            stacked[order:, :, order] = path.derivative(order).c
        if motion.has_residual and motion.has_measured_controls:
            # Its positions need not be the exact integral of its rates. The quintic would turn that
            # gap into large accelerations between the samples, so the rates get their own cubic.
            stacked[:, :-1, 1:] = 0.0
            stacked[2, :-1, 1] = (curvature_gap - 2 * rate_gap) / h**2
            stacked[3, :-1, 1] = (3 * rate_gap - curvature_gap) / h
            stacked[4, :-1, 1] = second[:-1]
            stacked[5, :-1, 1] = first[:-1]
            stacked[3:, :, 2] = stacked[2:5, :, 1] * np.reshape([3, 2, 1], (3, 1, 1))
        self._all = _Pieces(stacked, knots)

    def at(self, time: float) -> Array:
        """Return q, v and a at one time, end to end."""
        if not self._coordinates.floating:
            return self._all(time)
        return np.asarray(np.hstack(self(np.array([time])))[0])

    def __call__(self, time: Array) -> tuple[Array, Array, Array]:
        """q, v and a at times (N,)."""
        values = self._all(time)
        return self._coordinates.from_position_rates(values[:, 0], values[:, 1], values[:, 2])


class MeasuredInputs(Signal):
    """A motion's inputs between its samples.

    Inputs from inverse dynamics flip with each joint's friction, at instants that fall between the
    samples. Where it makes an input smoother, that share is taken out before interpolating, and put
    back from the measured velocity.
    """

    def __init__(self, motion: Motion) -> None:
        plant = motion.plant
        self._plant = plant
        self._ends = motion.time[[0, -1]]
        self._path: JointPath | None = None
        smooth = motion.u
        if plant.friction.names and plant.inputs and len(motion.time) > 2:
            unit_loads = plant.joint_input_loads(motion.q[:1])[0] * np.sign(plant.tree.free_step)
            self._to_inputs = np.linalg.pinv(unit_loads)
            friction = self._friction(motion.q, motion.v)
            is_smoother = _roughness(motion.u + friction) < _roughness(motion.u)
            self._to_inputs *= is_smoother
            if self._to_inputs.any():
                self._path = JointPath(motion)
                smooth = motion.u + friction * is_smoother
        super().__init__(motion.time, smooth)

    def _friction(self, q: Array, v: Array) -> Array:
        return np.asarray(self._plant.friction.load(q, v) @ self._to_inputs)

    def __call__(self, time: float | Array) -> Array:
        inputs = super().__call__(time)
        if self._path is None:
            return inputs
        # Beyond the samples the whole input is held, and so its share of friction must be too.
        q, v, _ = self._path(np.clip(np.ravel(time), *self._ends))
        return np.asarray(inputs - self._friction(q, v).reshape(inputs.shape))


def _roughness(values: Array) -> Array:
    """Sum the sizes of each column's second differences."""
    return np.asarray(np.abs(np.diff(values, 2, axis=0)).sum(axis=0))


class MeasuredResidual:
    """A motion's residual (nv,) between its samples.

    It mirrors every step and all the noise of the measured torques, and every flip of the
    friction. So it is the sum of the three that is interpolated, which is smooth.
    """

    def __init__(self, motion: Motion, inputs: Signal, path: JointPath) -> None:
        plant = motion.plant
        self._plant = plant
        self._inputs = inputs
        self._path = path
        self._first, self._last = motion.time[[0, -1]].tolist()
        self._unit_loads = plant.joint_input_loads(motion.q[:1])[0]
        #: (K, nv).
        self._friction_rows = plant.friction.rows_at(motion.q[:1])[0]
        self._sum = Signal(motion.time, motion.residual + self._others(motion.u, motion.v))
        self._rates = slice(len(plant.positions), -len(plant.coordinates))
        #: The times at which an integrator should restart.
        self.breaks = self._sum.breaks

    def _others(self, u: Array, v: Array) -> Array:
        load: Array = u.dot(self._unit_loads)
        friction = self._plant.friction
        if friction.names:
            resisting = friction.limits * np.tanh(v.dot(self._friction_rows.T) / friction.velocity)
            load = load - resisting.dot(self._friction_rows)
        return load

    def __call__(self, time: float | Array) -> Array:
        # Beyond the samples it is held, as the inputs are.
        v = np.zeros(0)
        if not isinstance(time, float):
            v = self._path(np.clip(time, self._first, self._last))[1]
        elif self._plant.friction.names:
            v = self._path.at(min(max(time, self._first), self._last))[self._rates]
        return np.asarray(self._sum(time) - self._others(self._inputs(time), v))


class ContactSignal:
    """A ground between its samples. Its modes hold until the next one, and the rest is smooth."""

    def __init__(self, time: Array, ground: ContactState) -> None:
        self._time = time
        self._ground = ground
        self._smooth = {
            name: Signal(time, values.reshape(len(time), -1), "cubic")
            for name, values in ground.arrays.items()
            if name != "modes" and np.ptp(values, axis=0).any()
        }

    def __call__(self, time: Array) -> ContactState:
        rows = np.searchsorted(self._time, time, "right") - 1
        latest = self._ground[np.maximum(rows, 0)]
        smooth: Any = {
            name: signal(time).reshape(latest.arrays[name].shape)
            for name, signal in self._smooth.items()
        }
        return replace(latest, **smooth)


class MeasuredStates:
    """A motion's states between its samples, from `first` to `last` (s).

    No impact may lie between those times. A measured contact keeps its mode until the first
    sample that shows another.
    """

    def __init__(self, motion: Motion, first: float, last: float) -> None:
        self._motion = near = stretch_at(motion.around(first, last), first)
        self._path = JointPath(near)
        self._inputs = MeasuredInputs(near)
        self._activation = Signal(near.time, near.activation)
        self._ground = ContactSignal(near.time, near.ground) if near.ground else None

    def __call__(self, time: Array) -> States:
        plant = self._motion.plant
        q, v, a = self._path(time)
        prescribed = a[:, plant.tree.prescribed]
        states = States(q, v, self._inputs(time), prescribed, self._activation(time))
        states.ground = self._ground(time) if self._ground else None
        return explained_states(plant, states, a, self._motion.has_residual)


def states_at(motion: Motion, time: Array) -> States:
    """The motion's states at times (N,) within it."""
    return MeasuredStates(motion, time.min(), time.max())(time)
