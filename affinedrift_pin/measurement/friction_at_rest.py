"""Joints with friction that stand still.

Their measured velocity is then noise, whose sign friction would follow.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import listed
from ..core.notices import warn
from ..motion.motion import Motion
from .smoothing import gaps

# A joint that merely turns round is slow for less than this (s).
_SHORTEST_REST = 0.1
# A velocity within this many standard deviations of its noise cannot be told from rest.
_NOISE_BAND = 4.0
# Noise under this share of `friction_velocity` makes only that share of the friction, and is left.
_HARMLESS_NOISE = 0.01


def with_rests_zeroed(motion: Motion, noise: Array) -> tuple[Motion, dict[int, Array]]:
    """Set the velocity of each joint with friction to zero while it is at rest.

    Args:
        motion: The motion, which is not changed.
        noise: (nv,): the standard deviation of each velocity.

    Returns:
        The new motion and, by coordinate, its rests (rests, 2) as first and one-past-last rows.
    """
    plant = motion.plant
    friction_velocity = plant.spec.friction_velocity
    v = motion.v.copy()
    rests = {}
    for column in np.flatnonzero(_friction_limits(motion) * plant.tree.free_step).tolist():
        slow_speed = max(_NOISE_BAND * noise[column], friction_velocity)
        spans = gaps(np.abs(v[:, column]) <= slow_speed)
        durations = motion.time[spans[:, 1] - 1] - motion.time[spans[:, 0]]
        spans = spans[durations >= _SHORTEST_REST]
        if spans.size:
            rests[column] = spans
        if noise[column] > _HARMLESS_NOISE * friction_velocity:
            for first, stop in spans:
                v[first:stop, column] = 0.0
    return replace(motion, v=v), rests


def _friction_limits(motion: Motion) -> Array:
    """Return the most (nv,) that friction can hold, which is what it gives at a great speed."""
    sliding = np.full((1, motion.v.shape[1]), 1e9)
    friction = motion.plant.passives.friction(motion.q[:1], sliding)
    return np.abs(friction).ravel()


def warn_of_rests(motion: Motion, rests: Mapping[int, Array]) -> None:
    """Give the range that each joint's input could have in its longest rest."""
    if not rests:
        return
    plant = motion.plant
    limits = _friction_limits(motion)
    descriptions = {}
    for column, spans in rests.items():
        name = plant.coordinates[column]
        first, stop = max(spans.tolist(), key=np.ptp)
        torque = f"± {limits[column]:.3g}"
        if name in plant.inputs:
            median = np.median(motion.u[first:stop, plant.inputs.index(name)])
            torque = f"{median:.3g} {torque}"
        span = f"from {motion.time[first]:.3g} to {motion.time[stop - 1]:.3g} s"
        descriptions[name] = f"'{name}' {span} ({torque})"
    message = (
        "While a joint is at rest, its friction can hold any torque up to its limit, so the "
        "motion does not give the input. Friction is taken as zero there. The longest rests, "
        f"in N·m or N: {listed(descriptions.values())}."
    )
    warn("friction_at_rest", message, joints=list(descriptions))
