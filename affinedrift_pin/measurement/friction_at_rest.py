"""A joint with friction that is still.

Its measured velocity is then noise, whose sign friction would follow.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import listed
from ..core.notices import warn
from ..motion.motion import Motion
from .smoothing import gaps

_SHORTEST_REST = 0.1  # s; a joint that merely turns round is slow for less than this
_BAND = 4.0  # standard deviations of the velocity's noise


def with_rests_zeroed(motion: Motion, noise: Array) -> tuple[Motion, dict[int, Array]]:
    """The motion with such velocities at zero, and for each such coordinate its spans (rests, 2) of
    rows.

    `noise` (nv,) is the standard deviation of each velocity.
    """
    plant = motion.plant
    time = motion.time
    v = motion.v.copy()
    rests = {}
    for column in np.flatnonzero(_holding(motion) * plant.tree.free_step).tolist():
        is_slow = np.abs(v[:, column]) <= max(_BAND * noise[column], plant.spec.friction_velocity)
        spans = [
            span for span in gaps(is_slow) if time[span[1] - 1] - time[span[0]] >= _SHORTEST_REST
        ]
        for first, stop in spans if noise[column] > 0.01 * plant.spec.friction_velocity else ():
            v[first:stop, column] = 0.0
        if spans:
            rests[column] = np.array(spans)
    return replace(motion, v=v), rests


def _holding(motion: Motion) -> Array:
    """(nv,): the most that friction can hold."""
    sliding = np.full((1, motion.v.shape[1]), 1e9)
    return np.abs(motion.plant.passives.friction(motion.q[:1], sliding)).ravel()


def warn_of_rests(motion: Motion, rests: Mapping[int, Array]) -> None:
    plant = motion.plant
    holding = _holding(motion)
    places = {}
    for column, spans in rests.items():
        name = plant.coordinates[column]
        (first, stop) = max(spans.tolist(), key=np.ptp)
        torque = (
            f"{np.median(motion.u[first:stop, plant.inputs.index(name)]):.3g} "
            if name in plant.inputs
            else ""
        )
        span = f"from {motion.time[first]:.3g} to {motion.time[stop - 1]:.3g} s"
        places[name] = f"'{name}' {span} ({torque}± {holding[column]:.3g})"
    if places:
        warn(
            "friction_at_rest",
            "While a joint is at rest, its friction can hold any torque up to its limit, so the "
            "motion does not give the input. Friction is taken as zero there. The longest rests, "
            f"in N·m or N: {listed(places.values())}.",
            joints=list(places),
        )
