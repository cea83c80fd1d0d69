"""How much the inputs would change if a doubt about the data were settled another way.

A warning's severity follows this, and not the mere presence of a pattern in the data.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..contact.sharing import inputs_on_the_ground
from ..core.arrays import Array
from ..core.notices import already_severe, collected_warnings, warn
from ..motion.motion import Motion
from ..motion.provenance import CutoffSensitivity

#: The cut-off is tried at these multiples.
FACTORS = (2**-0.5, 2**0.5)

# This many rows give an RMS to a few per cent.
_MOST_ROWS = 300
# A small input may be only noise, as in a passive swing. It is judged against this share of the
# largest load.
_SMALL = 0.2
# Shares of an RMS. Ordinary walks, runs and robots' logs stay under these. Beyond the first, the
# torques are mostly noise. Beyond the other two together, the filter is cutting into the movement
# itself.
_TORQUES_ALONE = 0.65
_VELOCITIES = 0.25
_TORQUES_WITH_VELOCITIES = 0.1
# Each of these makes the torques depend on the filter, and its own warning names the cause better.
_KNOWN_CAUSES = ("clamp", "too_short_to_smooth", "low_cutoff")


@dataclass(frozen=True)
class Effect:
    """A change of the inputs that the motion needs.

    Attributes:
        input: The input that changes most for its own size.
        time: When it does so (s).
        change: By how much (N·m or N).
        share: That change over the input's peak, or over a fifth of the largest load if that is
            more.
        peak_share: The largest change of any input, over the largest input.
        rms_share: The RMS change of all the inputs, over their RMS.
    """

    input: str
    time: float
    change: float
    share: float
    peak_share: float
    rms_share: float


def effect_on_inputs(motion: Motion, rows: Array, q: Array, a: Array) -> Effect | None:
    """Work out how the controls would change with other positions and accelerations.

    Args:
        motion: The motion as it stands.
        rows: The indices of the rows to judge.
        q: (N, nq): the other positions.
        a: (N, nv): the other accelerations.

    Returns:
        The effect, or None if the plant has no controls.
    """
    plant = motion.plant
    if not plant.is_control.any():
        return None
    stride = math.ceil(len(rows) / _MOST_ROWS)
    even_rows = rows[::stride]
    solved_rows = np.union1d(even_rows, _rows_that_differ_most(motion, rows, q, a))
    is_even = np.isin(solved_rows, even_rows)

    # Inputs of every kind are compared as the moments that they make. Disturbances count for none.
    weights = np.array([channel.typical_moment or 1.0 for channel in plant.channels])
    weights = weights * plant.is_control
    own = weights * _needed_inputs(motion.part(solved_rows))
    other = weights * _needed_inputs(replace(motion, q=q, a=a).part(solved_rows))
    changes = np.abs(other - own)
    drift = _drift_moments(motion, even_rows)
    largest_drift = np.abs(drift).max() + 1e-9

    # A peak is that of the smaller answer, so that a spike does not excuse itself.
    peaks = np.minimum(np.abs(own).max(axis=0), np.abs(other).max(axis=0))
    least_peak = _SMALL * max(peaks.max(), largest_drift)
    shares = changes / np.maximum(peaks, least_peak)
    row, column = np.unravel_index(np.argmax(shares), shares.shape)
    largest_input = max(peaks.max(), _SMALL * largest_drift)
    overall_size = max(np.linalg.norm(own[is_even]), _SMALL * np.linalg.norm(drift), 1e-9)
    return Effect(
        input=plant.inputs[column],
        time=float(motion.time[solved_rows[row]]),
        change=float(changes[row, column] / (weights[column] or 1.0)),
        share=float(shares[row, column]),
        peak_share=float(changes.max() / largest_input),
        rms_share=float(np.linalg.norm(changes[is_even]) / overall_size),
    )


def _rows_that_differ_most(motion: Motion, rows: Array, q: Array, a: Array) -> Array:
    """Return the rows where each column of q and a differs most, which hold the largest change."""
    differences = np.abs(np.hstack([a - motion.a, q - motion.q]))[rows]
    per_column = max(1, _MOST_ROWS // differences.shape[1])
    largest_first = np.argsort(-differences, axis=0)
    return rows[largest_first[:per_column]]


def _needed_inputs(motion: Motion) -> Array:
    """Return the inputs (N, nu) by inverse dynamics, whether or not the controls were measured."""
    plant = motion.plant
    states = motion.states_for_inverse_dynamics()
    allocation = motion.provenance.allocation
    with collected_warnings():  # the motion's own were given when it was made
        return inputs_on_the_ground(plant, states, motion.a, allocation, plant.is_control).u


def _drift_moments(motion: Motion, rows: Array) -> Array:
    """Return the drift's loads at these rows, as moments, leaving out slides if anything turns.

    A walker's whole weight, on its root, would dwarf every torque.
    """
    tree = motion.plant.tree
    terms = motion.plant.terms(motion.q[rows], motion.v[rows])
    moments: Array = terms.drift_loads * tree.free_step
    is_slide = tree.coordinates.is_length
    return moments if is_slide.all() else moments[..., ~is_slide]


def with_cutoff_sensitivity(
    motion: Motion, others: Iterable[tuple[Array, Array]], cutoff: float
) -> Motion:
    """Record how the recovered inputs change with the cut-off, and warn if that is a lot.

    Args:
        motion: The motion at the cut-off that was used.
        others: Its velocities and accelerations (N, nv) at each of `FACTORS`.
        cutoff: The lowest that was used (Hz).
    """
    plant = motion.plant
    recovery = motion.provenance.inverse_dynamics
    if not (recovery and recovery.recovered):
        return motion
    rows = _away_from_the_ends(motion.time, cutoff)
    (_, lower_a), (higher_v, higher_a) = others
    lower = effect_on_inputs(motion, rows, motion.q, lower_a)
    higher = effect_on_inputs(motion, rows, motion.q, higher_a)
    if lower is None or higher is None:
        return motion
    worst = higher if higher.share > lower.share else lower
    torque_share = max(lower.rms_share, higher.rms_share)
    sensitivity = CutoffSensitivity(
        input=worst.input,
        time=worst.time,
        change=worst.change,
        share=worst.share,
        rms_share=torque_share,
    )

    speed = np.linalg.norm(motion.v[rows] / plant.tree.step)
    speed_change = np.linalg.norm((higher_v - motion.v)[rows] / plant.tree.step)
    # Loads that were estimated from the motion would change with it, which that share leaves out.
    reaches_torques = torque_share > _TORQUES_WITH_VELOCITIES or motion.provenance.has_no_plates
    cuts_movement = speed_change > _VELOCITIES * speed and reaches_torques
    is_mostly_noise = torque_share > _TORQUES_ALONE
    if (is_mostly_noise or cuts_movement) and not already_severe(*_KNOWN_CAUSES):
        unit = plant.channels[plant.inputs.index(worst.input)].unit
        message = (
            "The torques depend on the filter. With the cut-off 1.4 times higher or lower than "
            f"{cutoff:.3g} Hz they change by {torque_share:.0%} RMS, and '{worst.input}' by "
            f"{worst.change:.3g} {unit} at {worst.time:.4g} s. Look at the data there, and choose "
            "a cut-off with --lowpass."
        )
        warn("cutoff_sensitive", message, severe=True, cutoff=cutoff, **sensitivity.stored())
    return motion.with_provenance(cutoff_sensitivity=sensitivity)


def _away_from_the_ends(time: Array, cutoff: float) -> Array:
    """Return the rows to judge. Within half a period of an end, any smoother is uncertain."""
    half_period = 0.5 / (FACTORS[0] * cutoff)
    margin = min(half_period, 0.25 * float(np.ptp(time)))
    inner = np.flatnonzero((time >= time[0] + margin) & (time <= time[-1] - margin))
    return inner if inner.size else np.arange(len(time))
