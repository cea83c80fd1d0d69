"""How much the inputs would change if a doubt about the data were settled another way.

A warning's severity follows this, and not the mere presence of a pattern in the data.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..contact.sharing import inputs_on_the_ground
from ..core.arrays import Array
from ..core.notices import already_severe, collected_warnings, warn
from ..motion.motion import Motion
from ..motion.provenance import CutoffSensitivity

_MOST_ROWS = 300  # enough for an RMS to a few per cent
# A small input may be only noise, as in a passive swing. It is judged against this share of the
# largest load.
_SMALL = 0.2


@dataclass(frozen=True)
class Effect:
    """A change of the inputs that the motion needs."""

    #: The input that changes most for its own size, when (s), and by how much (N·m or N).
    input: str
    time: float
    change: float
    #: That change over the input's peak, or over a fifth of the largest input's peak if that is
    #: more.
    share: float
    #: The largest change of any input, over the largest input.
    peak_share: float
    #: The RMS change of all the inputs, over their RMS.
    rms_share: float


def effect_on_inputs(motion: Motion, rows: Array, q: Array, a: Array) -> Effect | None:
    """The effect, at these rows, of other positions (N, nq) and accelerations (N, nv).

    None without controls.

    Sizes are compared with the smaller of the two answers, so that a spike does not excuse itself.
    """
    plant = motion.plant
    if not plant.is_control.any():
        return None
    spread = rows[:: -(-len(rows) // _MOST_ROWS)]
    departures = np.hstack([np.abs(a - motion.a), np.abs(q - motion.q)])[rows]
    # Of a long motion, only the rows where each column departs most can hold the largest change.
    most = max(1, _MOST_ROWS // departures.shape[1])
    solved = np.union1d(spread, rows[np.argsort(-departures, axis=0)[:most]])
    is_spread = np.isin(solved, spread)

    moments = (
        np.array([channel.typical_moment or 1.0 for channel in plant.channels]) * plant.is_control
    )
    own, other = (
        moments * _needed_inputs(x.part(solved)) for x in (motion, replace(motion, q=q, a=a))
    )
    drift = plant.terms(motion.q[spread], motion.v[spread]).drift_loads * plant.tree.free_step
    if not (is_slide := plant.tree.coordinates.is_length).all():
        # a walker's whole weight, on its root, would dwarf every torque
        drift = drift[..., ~is_slide]
    changes = np.abs(other - own)

    peaks = np.minimum(np.abs(own).max(axis=0), np.abs(other).max(axis=0))
    largest_drift = np.abs(drift).max() + 1e-9
    largest = max(peaks.max(), _SMALL * largest_drift)
    shares = changes / np.maximum(peaks, _SMALL * max(peaks.max(), largest_drift))
    row, column = np.unravel_index(np.argmax(shares), shares.shape)
    size = max(np.linalg.norm(own[is_spread]), _SMALL * np.linalg.norm(drift), 1e-9)
    return Effect(
        input=plant.inputs[column],
        time=float(motion.time[solved[row]]),
        change=float(changes[row, column] / (moments[column] or 1.0)),
        share=float(shares[row, column]),
        peak_share=float(changes.max() / largest),
        rms_share=float(np.linalg.norm(changes[is_spread]) / size),
    )


def _needed_inputs(motion: Motion) -> Array:
    """(N, nu): by inverse dynamics, whether or not the controls were measured."""
    plant = motion.plant
    states = motion.states_for_inverse_dynamics()
    with collected_warnings():  # the motion's own were given when it was made
        return inputs_on_the_ground(
            plant, states, motion.a, motion.provenance.allocation, plant.is_control
        ).u


#: The cut-off is tried at these multiples.
FACTORS = (2**-0.5, 2**0.5)
# Shares of an RMS. Ordinary walks, runs and robots' logs stay under these. Beyond the first, the
# torques are mostly noise. Beyond the other two together, the filter is cutting into the movement
# itself.
_TORQUES_ALONE = 0.65
_VELOCITIES = 0.25
_TORQUES_WITH_THEM = 0.1
# Each of these makes the torques depend on the filter, and its own warning names the cause better.
_KNOWN_CAUSES = ("clamp", "too_short_to_smooth", "low_cutoff")


def with_cutoff_sensitivity(
    motion: Motion, others: Iterable[tuple[Array, Array]], cutoff: float
) -> Motion:
    """Record, and if it is large warn of, how the recovered inputs change with the cut-off.

    `others` are the velocities and accelerations (N, nv) at each of `FACTORS`. `cutoff` (Hz) is the
    lowest used.
    """
    plant = motion.plant
    recovery = motion.provenance.inverse_dynamics
    if not (recovery and recovery.recovered):
        return motion
    rows = _away_from_the_ends(motion.time, cutoff)
    (_, lower_a), (higher_v, higher_a) = others
    effects = [
        effect
        for a in (lower_a, higher_a)
        if (effect := effect_on_inputs(motion, rows, motion.q, a))
    ]
    worst = max(effects, key=lambda effect: effect.share)
    torques = max(effect.rms_share for effect in effects)
    own, change = (
        np.linalg.norm(v[rows] / plant.tree.step) for v in (motion.v, higher_v - motion.v)
    )
    cuts_movement = change > _VELOCITIES * own and torques > _TORQUES_WITH_THEM

    found = CutoffSensitivity(
        input=worst.input,
        time=worst.time,
        change=worst.change,
        share=worst.share,
        rms_share=torques,
    )
    if (torques > _TORQUES_ALONE or cuts_movement) and not already_severe(*_KNOWN_CAUSES):
        unit = plant.channels[plant.inputs.index(worst.input)].unit
        warn(
            "cutoff_sensitive",
            "The torques depend on the filter. With the cut-off 1.4 times higher or "
            f"lower than {cutoff:.3g} Hz they change by {torques:.0%} RMS, and '{worst.input}' by "
            f"{worst.change:.3g} {unit} at {worst.time:.4g} s. Look at the data there, and choose "
            "a cut-off with --lowpass.",
            severe=True,
            cutoff=cutoff,
            **found.stored(),
        )
    return motion.with_provenance(cutoff_sensitivity=found)


def _away_from_the_ends(time: Array, cutoff: float) -> Array:
    """The rows to judge. Within half a period of each end the smoother is uncertain whatever the
    data.
    """
    margin = min(0.5 / (FACTORS[0] * cutoff), 0.25 * float(np.ptp(time)))
    inner = np.flatnonzero((time >= time[0] + margin) & (time <= time[-1] - margin))
    return inner if inner.size else np.arange(len(time))
