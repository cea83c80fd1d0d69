"""Forward simulation from a given state."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, increasing_times, numbers
from .._errors import AffineDriftError, warn
from ..affine.states import ByName, checked_states, named_rows, prescribed_accelerations
from ..plant.plant import Plant
from .flow import Drive
from .integration import TOLERANCE, integrate
from .monitors import Until
from .motion import Motion, checked_motion
from .signals import Interpolation, JointPath, Signal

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
    """Integrate from (q0, v0) at times[0], and sample at `times` (s).

    `u` is None, a vector, samples at `times`, or a function of (t, q, v). Inputs are not clipped to their
    bounds. Samples are joined by a cubic spline that is cut at steps, unless `interpolation` says
    otherwise. `breaks` lists times at which a function steps; without it the error control finds any
    step or pulse that the sampling could show. `prescribed` is a motion to follow, or the prescribed
    joints' accelerations in the same forms as `u` (a function takes t alone).

    The run ends early when `until(t, q, v)` rises through zero, when a contact fails or at a
    singularity. `ended` and `message` say which.
    """
    times = increasing_times(times, "times")
    first = checked_states(plant, q0, v0, activation=activation)
    if len(first) != 1:
        raise AffineDriftError(f"q0 holds {len(first)} states; simulate starts from one.")
    restarts = [numbers(breaks, "breaks").ravel()]
    largest_step = np.inf

    if callable(u):
        function = u

        def inputs(time: Array, q: Array, v: Array) -> Array:
            given = (function(float(t), *state) for t, *state in zip(time, q.copy(), v.copy(), strict=True))
            return np.vstack([named_rows(value, "The result of u(t, q, v)", plant.inputs, 1) for value in given])

    else:
        samples = Signal(times, named_rows(u, "u", plant.inputs, len(times)), interpolation)
        restarts.append(samples.breaks)

        def inputs(time: Array, q: Array, v: Array) -> Array:
            return samples(time)

    path: JointPath | Callable[[Array], Array]
    if isinstance(prescribed, Motion):
        for time in times[[0, -1]]:
            prescribed._instant(time, "A time of the simulation")
        path = JointPath(checked_motion(plant, prescribed))
    elif callable(prescribed):
        accelerations = prescribed

        def path(time: Array) -> Array:
            return np.vstack([prescribed_accelerations(plant, accelerations(float(t)), 1) for t in time])

    else:
        path = Signal(times, prescribed_accelerations(plant, prescribed, len(times)), interpolation)
        restarts.append(path.breaks)
    if len(times) > 1:
        # A long step could jump a pulse that comes after a quiet stretch.
        varies = callable(u) or callable(prescribed) or np.ndim(u) == 2 or isinstance(u, dict)  # type: ignore[arg-type]
        span = times[-1] - times[0]
        largest_step = min(3 * float(np.median(np.diff(times))), span / 20) if varies else span / 20
    drive = Drive(inputs, path, np.concatenate(restarts), largest_step)
    initial = np.r_[first.q[0], first.v[0], first.activation[0]]
    motion = integrate(plant, drive, float(times[0]), initial, times, until=until, tolerance=tolerance, method=method)
    if plant._laws:
        checked_states(plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return announced(motion)


def announced(motion: Motion) -> Motion:
    if motion.ended not in ("completed", "event"):
        warn(f"The simulation ended early. {motion.message}")
    return motion
