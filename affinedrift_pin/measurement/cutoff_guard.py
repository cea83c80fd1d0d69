"""One guard for every bad signal: whether the torques depend on the cut-off."""

from collections.abc import Iterable

import numpy as np

from .._arrays import Array
from .._notices import already_said, collected_warnings, warn
from ..affine.inputs.inverse import solve_inputs
from ..motion.record import CutoffSensitivity
from ..motion.trajectory import Trajectory

#: The cut-off is tried at these multiples.
FACTORS = (2**-0.5, 2**0.5)
_TOO_MUCH = 0.35  # of an input's peak
# A small input is judged against this share of the largest input or drift load, since its own peak may be noise.
_SMALL_INPUT = 0.2
_MOST_ROWS = 300
# Each of these makes the torques depend on the filter, and its own warning names the cause better.
_KNOWN_CAUSES = ("step", "leap", "clamp", "too_short_to_smooth")


def with_cutoff_sensitivity(motion: Trajectory, others: Iterable[Array], cutoff: float) -> Trajectory:
    """Record, and if it is large warn of, how the recovered inputs change with `others`.

    Those are the accelerations (N, nv) at each of `FACTORS`, and `cutoff` is the lowest that was used (Hz).
    """
    plant, recovery = motion.plant, motion.record.inverse_dynamics
    if not (recovery and recovery.recovered):
        return motion
    # Within half a period of each end the smoother is uncertain whatever the data, as the manual says.
    margin = min(0.5 / (FACTORS[0] * cutoff), 0.25 * float(np.ptp(motion.time)))
    inner = np.flatnonzero((motion.time >= motion.time[0] + margin) & (motion.time <= motion.time[-1] - margin))
    moments = np.array([channel.typical_moment or 1.0 for channel in plant.channels])
    peaks = np.abs(motion.u[inner]).max(axis=0) * moments
    few = inner[:: -(-len(inner) // _MOST_ROWS)]
    drift = plant.terms(motion.q[few], motion.v[few]).drift_loads * plant.tree.free_step
    scale = np.maximum(peaks, _SMALL_INPUT * max(peaks.max(), np.abs(drift).max()) + 1e-9) / moments
    worst = max((_largest_change(motion, a, inner, scale) for a in others), key=lambda found: found.share)
    if worst.share > _TOO_MUCH and not already_said(*_KNOWN_CAUSES):
        unit = plant.channels[plant.inputs.index(worst.input)].unit
        warn(
            "cutoff_sensitive",
            f"UNRELIABLE: the torques depend on the filter. With the cut-off 1.4 times higher or lower than "
            f"{cutoff:.3g} Hz, '{worst.input}' changes by {worst.change:.3g} {unit} at {worst.time:.4g} s. Look at "
            "the data there, and choose a cut-off with --lowpass.",
            severe=True,
            cutoff=cutoff,
            **worst.stored(),
        )
    return motion.recording(cutoff_sensitivity=worst)


def _largest_change(motion: Trajectory, a: Array, inner: Array, scale: Array) -> CutoffSensitivity:
    plant, recovery = motion.plant, motion.record.inverse_dynamics
    assert recovery is not None
    # Of a long motion, only the rows where each joint's acceleration changes most need solving.
    most = max(1, _MOST_ROWS // a.shape[1])
    rows = inner[np.unique(np.argsort(-np.abs(a - motion.a)[inner], axis=0)[:most])]
    states, free = motion.states_for_inverse_dynamics()[rows], np.isin(plant.inputs, recovery.recovered)
    with collected_warnings():
        change = np.abs(solve_inputs(plant, states, a[rows], recovery.allocation, free).u - states.u)
    row, column = np.unravel_index(np.argmax(change / scale), change.shape)
    size = float(change[row, column])
    return CutoffSensitivity(
        input=plant.inputs[column], time=motion.time[rows[row]], change=size, share=size / scale[column]
    )
