"""Differentiate postures that are smooth already, and keep them on the plant's loops."""

from ..affine.projection import close_in_place
from ..core.arrays import Array
from ..motion.provenance import Correction
from ..plant.plant import Plant
from .smoothing import smoothed


def states_of_postures(
    plant: Plant, time: Array, q: Array
) -> tuple[Array, Array, Array, Correction]:
    """Return q, v and a for postures (N, nq), and what closing the loops changed in them."""
    layout = plant.tree.coordinates
    q = layout.continuous(q)
    if plant.constraints.count:
        q = plant.constraints.closed(q, hold_prescribed=False)[0]
    spline = smoothed(time, q, None)
    q, v, a = layout.from_position_rates(q, spline(time, 1), spline(time, 2))
    return q, v, a, Correction.of(close_in_place(plant, q, v, a))
