"""Forward simulation from a given state."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..affine.states import ByName, checked_states, named_rows, prescribed_accelerations
from ..core.arrays import Array, checked_function, increasing_times, numbers
from ..core.errors import AffineDriftError
from ..core.notices import warn
from ..motion.motion import Motion, on_plant
from ..motion.signals import Interpolation, JointPath, Signal
from ..plant.plant import Plant, checked_plant
from .flow import Drive
from .hybrid import integrate
from .integration import TOLERANCE, SolverSettings, Start
from .monitors import Until

InputFunction = Callable[[float, Array, Array], ArrayLike | ByName]


def simulate(
    plant: Plant,
    q0: ArrayLike,
    v0: ArrayLike,
    times: ArrayLike,
    u: ArrayLike | ByName | InputFunction | None = None,
    *,
    prescribed: Motion | ArrayLike | ByName | Callable[[float], ArrayLike] | None = None,
    activation: ArrayLike | ByName | None = None,
    until: Until | None = None,
    breaks: ArrayLike = (),
    interpolation: Interpolation = "auto",
    tolerance: float = TOLERANCE,
    method: str = "auto",
) -> Motion:
    """Integrate q' = v, v' = drift(q, v) + H(q, v) u forwards in time.

    Args:
        plant: From `load`.
        q0, v0, activation: The state at times[0], as in `decompose`.
        times: (N,) the times (s) at which to sample.
        u: None, a vector, samples at `times`, or a function of (t, q, v). It is not clipped to its
            bounds.
        prescribed: A motion for the prescribed joints to follow, or their accelerations in the same
            forms as `u`. A function takes t alone.
        until: A function of (t, q, v). The run ends when it rises through zero, or turns true.
        breaks: The times at which a function steps. Without them, the error control finds any step
            or pulse that the sampling could show.
        interpolation: How samples are joined. "auto" is a cubic spline that is cut at steps.
        tolerance: The solver's relative and absolute tolerance.
        method: "DOP853", "Radau" or "LSODA". "auto" chooses by the plant's friction and stiffness.

    Returns:
        The motion. Declared contacts land, slip and lift off, and `events` lists that. It ends
        early if a one-sided loop fails, if the contacts have no consistent mode or at a
        singularity, and `ended` and `message` say so.
    """
    plant = checked_plant(plant).supported(False)
    times = increasing_times(times, "times")
    first = checked_states(plant, q0, v0, activation=activation)
    if len(first) != 1:
        raise AffineDriftError(f"q0 holds {len(first)} states; simulate starts from one.")
    inputs, input_steps = _inputs(plant, u, times, interpolation)
    path, path_steps = _prescribed(plant, prescribed, times, interpolation)
    may_vary = _may_vary(u) or _may_vary(prescribed)
    may_switch = until or plant.contacts or plant.one_sided or plant.stops or plant.laws
    largest_step = _largest_step(times, may_vary) if may_vary or may_switch else np.inf
    if isinstance(prescribed, Motion):
        largest_step = min(largest_step, _largest_step(prescribed.time, may_vary=True))
    restarts = np.concatenate([numbers(breaks, "breaks").ravel(), input_steps, path_steps])
    drive = Drive(inputs, path, restarts, largest_step)
    settings = SolverSettings(tolerance, method, until)
    motion = integrate(plant, drive, Start.at(times[0], first), times, settings)
    warn_if_ended_early(motion)
    return motion


def _inputs(
    plant: Plant,
    u: ArrayLike | ByName | InputFunction | None,
    times: Array,
    interpolation: Interpolation,
) -> tuple[Callable[[float | Array, Array, Array], Array], ArrayLike]:
    """Return the inputs as a function of one time and state or of N, and the times of steps."""
    if not callable(u):
        rows = named_rows(u, "u", plant.inputs, len(times), plant.groups)
        signal = Signal(times, rows, interpolation)
        return lambda time, q, v: signal(time), signal.breaks
    checked_function(u, "u", "t", "q", "v")

    def inputs(time: float | Array, q: Array, v: Array) -> Array:
        if not isinstance(time, float):
            return np.array([inputs(*instant) for instant in zip(time.tolist(), q, v, strict=True)])
        value = u(float(time), q.copy(), v.copy())
        return named_rows(value, "The result of u(t, q, v)", plant.inputs, 1, plant.groups).ravel()

    return inputs, ()


def _prescribed(
    plant: Plant,
    prescribed: Motion | ArrayLike | ByName | Callable[[float], ArrayLike] | None,
    times: Array,
    interpolation: Interpolation,
) -> tuple[JointPath | Callable[[float | Array], Array], ArrayLike]:
    """Return the prescribed joints' path or accelerations, and the times at which those step."""
    if isinstance(prescribed, Motion):
        followed = on_plant(plant, prescribed)
        for time in times[[0, -1]]:
            followed.instant(time, "A time of the simulation")  # refuses one outside the motion
        return JointPath(followed), ()
    if not callable(prescribed):
        rows = prescribed_accelerations(plant, prescribed, len(times))
        signal = Signal(times, rows, interpolation)
        return signal, signal.breaks
    checked_function(prescribed, "prescribed", "t")

    def accelerations(time: float | Array) -> Array:
        rows = [prescribed_accelerations(plant, prescribed(float(t)), 1)[0] for t in np.ravel(time)]
        return np.array(rows[0] if isinstance(time, float) else rows)

    return accelerations, ()


def _may_vary(given: Any) -> bool:
    """Tell whether inputs or accelerations were given in a form that can change with time."""
    return callable(given) or isinstance(given, Mapping) or np.ndim(given) == 2


def _largest_step(times: Array, may_vary: bool) -> float:
    """Limit the solver's step (s), since a long one could jump a pulse after a quiet stretch."""
    if len(times) < 2:
        return np.inf
    longest = float(times[-1] - times[0]) / 20
    return min(3 * float(np.median(np.diff(times))), longest) if may_vary else longest


def warn_if_ended_early(motion: Motion) -> None:
    """Warn if a run ended neither at its last time nor at the user's own event."""
    if motion.ended not in ("completed", "event"):
        warn("ended_early", f"The simulation ended early. {motion.message}", reason=motion.ended)
