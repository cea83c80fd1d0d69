"""Impedance about a measured motion.

Δu = K × bound × ((q* - q) + 0.02 s × (v* - v)), with angles in radians.
"""

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...motion.signals import JointPath
from ...plant.plant import Plant

#: s. It damps a human arm at about half of critical when K is 1.
DAMPING_TIME = 0.02


def can_react(plant: Plant) -> Array:
    """Mark (nu,) the controls that can be given an impedance: the bounded ones on joints."""
    on_joint = [channel.column in plant.tree.map.own_columns for channel in plant.channels]
    is_bounded = np.isfinite(plant.bounds).all(axis=1)
    return np.asarray(plant.is_control & is_bounded & np.array(on_joint, dtype=bool))


def impedance_gains(plant: Plant, stiffness: float, active: Array) -> Array:
    """Return each input's change per unit by which a coordinate falls short, (nu, nv).

    Only `active` (nu,) controls react.
    """
    gains = np.zeros((len(plant.inputs), len(plant.coordinates)))
    active = active & plant.is_control
    if not stiffness or not active.any():
        return gains
    own_columns = plant.tree.map.own_columns.tolist()
    bounds = abs(plant.bounds).max(axis=1)
    for row in np.flatnonzero(active & can_react(plant)):
        column = own_columns.index(plant.channels[row].column)
        gains[row, column] = stiffness * bounds[row] / plant.tree.step[column]
    if left_out := [plant.inputs[row] for row in np.flatnonzero(active & ~gains.any(axis=1))]:
        need = (
            "Impedance is a share of a joint input's bound, and these controls are unbounded or "
            "act on no joint"
        )
        if not gains.any():
            raise AffineDriftError(f"{need}: {listed(left_out)}. Give them bounds in a plant file.")
        warn("no_impedance", f"{need}, so they get none: {listed(left_out)}.", inputs=left_out)
    return gains


class Feedback:
    """What the impedance adds to the inputs, at one time and state or at N."""

    def __init__(self, plant: Plant, gains: Array, path: JointPath) -> None:
        layout = plant.tree.coordinates
        self._path = path
        by_position = np.zeros((len(gains), layout.nq))
        by_position[:, layout.scalar_q] = gains[:, layout.scalar_v]
        self._by_state = np.hstack([by_position, DAMPING_TIME * gains]).T

    def __call__(self, time: float | Array, q: Array, v: Array) -> Array:
        wanted = self._path.at(time) if isinstance(time, float) else np.hstack(self._path(time))
        shortfall = wanted[..., : len(self._by_state)] - np.concatenate((q, v), axis=-1)
        return np.asarray(shortfall.dot(self._by_state))
