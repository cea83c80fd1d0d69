"""Steady a walker's centre of mass, where jitter would swamp the force estimated from it."""

from dataclasses import replace

import numpy as np

from ...core.arrays import apply, norm
from ...motion.motion import Motion
from ..smoothing import FEWEST_SAMPLES, sample_rate, smoothed
from .footwork import Footwork

# Hz. A walk's ground force is mostly the first two harmonics of its steps, which lie below this.
_CUTOFF = 4.5
_ORDER = 3
# Of gravity, RMS. Above the cut-off a laboratory's walk has half of this, and one from video twice.
_JITTER = 0.1


def steadied(footwork: Footwork) -> Motion:
    """Return the motion, with its root slid so that a jittery centre of mass moves smoothly.

    No joint angle changes. A motion with a flight has sharp landings, and is left as it is.
    """
    motion = footwork.motion
    tree = motion.plant.tree
    time = motion.time
    slides = footwork.root[tree.coordinates.is_length[footwork.root]]
    is_too_coarse = len(time) < FEWEST_SAMPLES or sample_rate(time) < 4 * _CUTOFF
    if not slides.size or is_too_coarse or tree.coordinates.floating or footwork.has_a_flight:
        return motion
    jacobian, bias = tree.centre_of_mass(motion.q, motion.v)
    own = (
        tree.centres_of_mass(motion.q),
        apply(jacobian, motion.v),
        apply(jacobian, motion.a) + bias,
    )
    smooth = smoothed(time, own[0], _CUTOFF, _ORDER)
    changes = [smooth(time, order) - values for order, values in enumerate(own)]
    if np.sqrt(np.mean(norm(changes[2]) ** 2)) < _JITTER * norm(motion.plant.gravity):
        return motion
    to_slides = np.linalg.pinv(jacobian[0][:, slides])
    q, v, a = (values.copy() for values in (motion.q, motion.v, motion.a))
    for values, change in zip((q, v, a), changes, strict=True):
        values[:, slides] += apply(to_slides, change)
    return replace(motion, q=q, v=v, a=a).with_provenance(steadied_hz=_CUTOFF)
