"""Joints and motors with friction that stand still.

Their measured velocity is then noise, whose sign friction would follow.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..core.arrays import Array
from ..core.errors import listed
from ..core.notices import warn
from ..motion.motion import Motion
from .smoothing import gaps, sample_rate

# A joint that merely turns round is slow for less than this (s).
_SHORTEST_REST = 0.1
# A velocity within this many standard deviations of its noise cannot be told from rest.
_NOISE_BAND = 4.0


def rests_of(motion: Motion, noise: Array, band: float) -> Array:
    """Mark (N, K) where each of the plant's frictions is at rest.

    Args:
        motion: With at least two samples.
        noise: (nv,): the standard deviation of each velocity.
        band: The frequency (Hz) up to which that noise reaches.
    """
    friction = motion.plant.friction
    rows = friction.rows_at(motion.q[:1])[0]
    rates = motion.v @ rows.T
    spread = _NOISE_BAND * np.sqrt(rows**2 @ noise**2)
    is_slow = np.abs(rates) <= np.maximum(spread, friction.still_speed)
    # A steady crawl may be slower than the noise, but it stays when the noise is averaged away.
    width = max(1, round(_SHORTEST_REST * sample_rate(motion.time)))
    crawl = uniform_filter1d(rates * is_slow, width, axis=0)
    spread_of_mean = spread / np.sqrt(max(1.0, 2 * band * _SHORTEST_REST))
    is_slow &= np.abs(crawl) <= np.maximum(spread_of_mean, friction.still_speed)

    is_at_rest = np.zeros(rates.shape, dtype=bool)
    for column in np.flatnonzero((rows * motion.plant.tree.free_step).any(axis=1)):
        for first, stop in gaps(is_slow[:, column]):
            if motion.time[stop - 1] - motion.time[first] >= _SHORTEST_REST:
                is_at_rest[first:stop, column] = True
    return is_at_rest


def with_rests_zeroed(motion: Motion, is_at_rest: Array) -> Motion:
    """Take from the velocities and accelerations whatever moves a friction that is at rest."""
    plant = motion.plant
    rows = plant.friction.rows_at(motion.q[:1])[0]
    v = motion.v.copy()
    a = motion.a.copy()
    patterns, pattern_of = np.unique(is_at_rest, axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        if pattern.any():
            samples = pattern_of.ravel() == index
            # Rounded, so that a joint's own rate becomes exactly zero.
            moving_part = np.round(np.linalg.pinv(rows[pattern]) @ rows[pattern], 14)
            v[samples] -= v[samples] @ moving_part
            a[samples] -= a[samples] @ moving_part
    return replace(motion, v=v, a=a)


def warn_of_rests(motion: Motion, is_at_rest: Array, recovered: Collection[str]) -> None:
    """Give the range that each recovered input could have in its longest rest."""
    plant = motion.plant
    friction = plant.friction
    rows = friction.rows_at(motion.q[:1])[0]
    unit_loads = plant.joint_input_loads(motion.q[:1])[0]
    descriptions = {}
    for column in np.flatnonzero(is_at_rest.any(axis=0)):
        first, stop = max(gaps(is_at_rest[:, column]).tolist(), key=np.ptp)
        span = f"from {motion.time[first]:.3g} to {motion.time[stop - 1]:.3g} s"
        ranges = np.abs(friction.limits[column] * rows[column] @ np.linalg.pinv(unit_loads))
        if ranges.any() and (name := plant.inputs[ranges.argmax()]) in recovered:
            median = np.median(motion.u[first:stop, ranges.argmax()])
            descriptions[name] = f"'{name}' {span} ({median:.3g} ± {ranges.max():.3g})"
    if descriptions:
        message = (
            "While a joint is at rest, its friction can hold any torque up to its limit, so the "
            "motion does not give the input. The middle of its range is taken. The longest rests, "
            f"in N·m or N: {listed(descriptions.values())}."
        )
        warn("friction_at_rest", message, joints=list(descriptions))
