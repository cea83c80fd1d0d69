"""How much the inputs would change if a doubt about the data were settled another way.

A warning's severity follows this, and not the mere presence of a pattern in the data.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Array
from .._notices import collected_warnings
from ..affine.inputs.inverse import solve_inputs
from ..motion.motion import Motion

_MOST_ROWS = 300  # enough for an RMS to a few per cent
# A small input may be only noise, as in a passive swing. It is judged against this share of the largest load.
_SMALL = 0.2


@dataclass(frozen=True)
class Effect:
    """A change of the inputs that the motion needs."""

    #: The input that changes most for its own size, when (s), and by how much (N·m or N).
    input: str
    time: float
    change: float
    #: That change over the input's peak, or over a fifth of the largest input's peak if that is more.
    share: float
    #: The largest change of any input, over the largest input.
    peak_share: float
    #: The RMS change of all the inputs, over their RMS.
    rms_share: float


def effect_on_inputs(motion: Motion, rows: Array, q: Array, a: Array) -> Effect | None:
    """The effect, at these rows, of other positions (N, nq) and accelerations (N, nv). None without controls.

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

    moments = np.array([channel.typical_moment or 1.0 for channel in plant.channels]) * plant.is_control
    own, other = (moments * _needed_inputs(x.part(solved)) for x in (motion, replace(motion, q=q, a=a)))
    drift = plant.terms(motion.q[spread], motion.v[spread]).drift_loads * plant.tree.free_step
    if not (is_slide := plant.tree.coordinates.is_length).all():
        drift = drift[..., ~is_slide]  # a walker's whole weight, on its root, would dwarf every torque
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
    plant, states = motion.plant, motion.states_for_inverse_dynamics()
    with collected_warnings():  # the motion's own were given when it was made
        return solve_inputs(plant, states, motion.a, motion.provenance.allocation, plant.is_control).u
