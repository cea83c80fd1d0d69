"""One guard for every bad signal: whether the torques depend on the cut-off."""

from collections.abc import Iterable

import numpy as np

from .._arrays import Array
from .._notices import already_severe, warn
from ..motion.motion import Motion
from ..motion.provenance import CutoffSensitivity
from .effects import effect_on_inputs

#: The cut-off is tried at these multiples.
FACTORS = (2**-0.5, 2**0.5)
# Shares of an RMS. Ordinary walks, runs and robots' logs stay under these. Beyond the first, the torques are mostly
# noise. Beyond the other two together, the filter is cutting into the movement itself.
_TORQUES_ALONE = 0.65
_VELOCITIES, _TORQUES_WITH_THEM = 0.25, 0.1
# Each of these makes the torques depend on the filter, and its own warning names the cause better.
_KNOWN_CAUSES = ("clamp", "too_short_to_smooth", "low_cutoff")


def with_cutoff_sensitivity(motion: Motion, others: Iterable[tuple[Array, Array]], cutoff: float) -> Motion:
    """Record, and if it is large warn of, how the recovered inputs change with the cut-off.

    `others` are the velocities and accelerations (N, nv) at each of `FACTORS`. `cutoff` (Hz) is the lowest used.
    """
    plant, recovery = motion.plant, motion.provenance.inverse_dynamics
    if not (recovery and recovery.recovered):
        return motion
    rows = _away_from_the_ends(motion.time, cutoff)
    (_, lower_a), (higher_v, higher_a) = others
    effects = [effect for a in (lower_a, higher_a) if (effect := effect_on_inputs(motion, rows, motion.q, a))]
    worst = max(effects, key=lambda effect: effect.share)
    torques = max(effect.rms_share for effect in effects)
    own, change = (np.linalg.norm(v[rows] / plant.tree.step) for v in (motion.v, higher_v - motion.v))
    cuts_movement = change > _VELOCITIES * own and torques > _TORQUES_WITH_THEM

    found = CutoffSensitivity(
        input=worst.input, time=worst.time, change=worst.change, share=worst.share, rms_share=torques
    )
    if (torques > _TORQUES_ALONE or cuts_movement) and not already_severe(*_KNOWN_CAUSES):
        unit = plant.channels[plant.inputs.index(worst.input)].unit
        warn(
            "cutoff_sensitive",
            f"UNRELIABLE: the torques depend on the filter. With the cut-off 1.4 times higher or lower than "
            f"{cutoff:.3g} Hz they change by {torques:.0%} RMS, and '{worst.input}' by {worst.change:.3g} {unit} at "
            f"{worst.time:.4g} s. Look at the data there, and choose a cut-off with --lowpass.",
            severe=True,
            cutoff=cutoff,
            **found.stored(),
        )
    return motion.with_provenance(cutoff_sensitivity=found)


def _away_from_the_ends(time: Array, cutoff: float) -> Array:
    """The rows to judge. Within half a period of each end the smoother is uncertain whatever the data."""
    margin = min(0.5 / (FACTORS[0] * cutoff), 0.25 * float(np.ptp(time)))
    inner = np.flatnonzero((time >= time[0] + margin) & (time <= time[-1] - margin))
    return inner if inner.size else np.arange(len(time))
