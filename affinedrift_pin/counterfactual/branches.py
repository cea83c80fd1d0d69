"""Branches: simulations that start from a measured state, with something changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, scalar
from .._errors import AffineDriftError
from ..plant.plant import Plant
from .flow import Drive
from .integration import integrate
from .monitors import Until
from .motion import Motion, checked_motion
from .signals import JointPath, MeasuredInputs, Signal, states_at
from .simulation import announced

CONTROLS = "controls"
# Measured inputs are smooth only to their second derivative, so a tighter default would buy nothing.
BRANCH_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Intervention:
    """Each input becomes gain × u(t - delay). `plant` is the one to simulate, perhaps without gravity."""

    plant: Plant
    gain: Array
    delay: Array

    @classmethod
    def of(
        cls,
        plant: Plant,
        off: str | Sequence[str] = (),
        scale: Mapping[str, float] | None = None,
        delay: Mapping[str, float] | None = None,
    ) -> "Intervention":
        def indices(name: str) -> list[int]:
            return np.flatnonzero(plant._is_control).tolist() if name == CONTROLS else plant._input_indices(name)

        gains, lags = np.ones(len(plant.inputs)), np.zeros(len(plant.inputs))
        weight = 1.0
        factors = [
            *((name, 0.0) for name in ([off] if isinstance(off, str) else off)),
            *(scale or {}).items(),
        ]
        for name, factor in factors:
            if name == "gravity":
                weight *= scalar(factor, "The scale of gravity")
            else:
                gains[indices(name)] *= scalar(factor, f"The scale of '{name}'")
        for name, lag in (delay or {}).items():
            lags[indices(name)] = scalar(lag, f"The delay of '{name}'")
        return cls(plant if weight == 1 else plant._changed(gravity=tuple(weight * plant.gravity)), gains, lags)

    def inputs(self, samples: Signal, time: Array) -> Array:
        """(N, nu): the changed inputs at times (N,)."""
        if not self.gain.any():
            return np.zeros((len(time), len(self.gain)))
        if not self.delay.any():
            return np.asarray(self.gain * samples(time))
        return np.asarray(self.gain * samples(time[:, None] - self.delay).diagonal(0, 1, 2))

    def branch(
        self,
        motion: Motion,
        start: float,
        times: Array,
        until: Until | None = None,
        tolerance: float = BRANCH_TOLERANCE,
        method: str = "auto",
        most_steps: float = np.inf,
    ) -> Motion:
        """Past the motion's end, inputs hold their last values and prescribed joints coast."""
        reach = np.abs(self.delay).max(initial=0.0)
        near = motion._around(start - reach, times[-1] + reach)
        samples = MeasuredInputs(near)
        steps = [samples.breaks + lag for lag in set(self.delay[self.gain != 0])]
        varies = np.ptp(near.u * self.gain, axis=0).any()
        drive = Drive(
            lambda time, q, v: self.inputs(samples, time),
            JointPath(near),
            np.concatenate([*steps, motion.time[-1:]]),
            5 * float(np.median(np.diff(near.time))) if varies else np.inf,
            most_steps,
        )
        state = states_at(near, np.array([start]))
        initial = np.r_[state.q[0], state.v[0], state.activation[0]]
        return integrate(
            self.plant,
            drive,
            start,
            initial,
            times,
            until=until,
            tolerance=tolerance,
            method=method,
            visited=motion.q,
        )


def intervene(
    plant: Plant,
    motion: Motion,
    start: float | None = None,
    *,
    off: str | Sequence[str] = (),
    scale: Mapping[str, float] | None = None,
    delay: Mapping[str, float] | None = None,
    end: float | None = None,
    until: Until | None = None,
    tolerance: float = BRANCH_TOLERANCE,
    method: str = "auto",
) -> Motion:
    """Branch from the measured state at `start` (s), and sample at the motion's own times up to `end`.

    `off`, `scale` and `delay` (s) name inputs, groups or "controls"; `off` and `scale` also take
    "gravity". Every other input, and the prescribed joints, stay as measured. With nothing changed this
    is a replay, whose departure from the motion shows the error of the method.
    """
    motion = checked_motion(plant, motion)
    first, last = motion._instant(start, "start"), motion._instant(end, "end", -1)
    times = motion.time[(motion.time >= first) & (motion.time <= last)]
    if not times.size:
        raise AffineDriftError(f"There is no sample from start ({first:g} s) to end ({last:g} s). Widen that span.")
    return announced(Intervention.of(plant, off, scale, delay).branch(motion, first, times, until, tolerance, method))


def ztcf(
    plant: Plant,
    motion: Motion,
    start: float | None = None,
    off: str | Sequence[str] | None = None,
    *,
    end: float | None = None,
    until: Until | None = None,
    tolerance: float = BRANCH_TOLERANCE,
    method: str = "auto",
) -> Motion:
    """The branched Zero-Torque Counterfactual: `intervene` with every control, or those in `off`, removed."""
    removed = CONTROLS if off is None else off
    return intervene(plant, motion, start, off=removed, end=end, until=until, tolerance=tolerance, method=method)
