"""Which contacts hold in a measured motion.

The surest evidence is taken: a measured load, then a log's flag, then its force column, and last
the contact's own height and speed. The result is a `ContactState`, as a simulation's mode is.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array, apply, norm, resampled
from ..core.choices import ContactModel
from ..plant.constraints.ground import OPEN, STICKING, Contact, ContactState, clearances
from ..plant.plant import Plant
from .modes import SUNK
from .support import load_group

#: N. A body counts as held while its load is over this, as in OpenSim.
LEAST_HELD_FORCE = 15.0
# Of the weight, for a robot too small for LEAST_HELD_FORCE.
_LIGHT_LOAD = 0.02
# m. A rigid sole that is placed from skin markers misses the floor by up to half of this while it
# stands on it.
_LIFTED_SOLE = 0.05
# In the model's typical lengths: how far above its sole a foot's frame may sit, and how near to its
# usual height it stays in stance.
_FOOT_RADIUS = 0.25
_STANCE_HEIGHT = 0.02
# Of √(g × the typical length), which is about a trot's speed. A foot in stance rolls and settles
# more slowly.
_STANCE_SPEED = 0.2
# Enough points to follow the centre of pressure from heel to toe.
_PATCH_POINTS = 40


@dataclass(frozen=True, eq=False)
class ContactColumns:
    """What a log says of the declared contacts: columns (N,), by each contact's index."""

    flags: Mapping[int, Array] = field(default_factory=dict)
    #: N.
    forces: Mapping[int, Array] = field(default_factory=dict)


def declared_stances(
    plant: Plant, q: Array, v: Array, logged: ContactColumns | None = None
) -> tuple[ContactState, dict[str, str]]:
    """Find when each declared contact is on the ground, over the states (N, nq) and (N, nv).

    Returns:
        The stances, and by contact the evidence that was used, in words.
    """
    logged = logged or ContactColumns()
    contacts = _on_their_floor(plant, q)
    heights = clearances(plant.tree, contacts, q)
    weight = plant.weight
    least_force = min(LEAST_HELD_FORCE, _LIGHT_LOAD * weight)

    is_held = np.empty(heights.shape, dtype=bool)
    evidence = {}
    for index, contact in enumerate(contacts):
        if index in logged.flags:
            is_held[:, index] = logged.flags[index] > 0.5
            evidence[contact.name] = "its contact column"
        elif index in logged.forces:
            is_held[:, index] = np.abs(logged.forces[index]) > least_force
            evidence[contact.name] = "its force column"
        elif contact.has_sole:
            # Its lowest corner may stand while its frame moves fast, as when a heel rises.
            is_held[:, index] = heights[:, index] < _LIFTED_SOLE
            evidence[contact.name] = "its height"
        else:
            speed = norm(plant.tree.frame_motion(q, v, contact.frame).velocity[:, :3])
            is_held[:, index] = _is_low_and_slow(plant, heights[:, index], speed)
            evidence[contact.name] = "its height and speed"
    return ContactState.of(contacts, np.where(is_held, STICKING, OPEN)), evidence


def _on_their_floor(plant: Plant, q: Array) -> tuple[Contact, ...]:
    """Return the contacts, with the floor of any soles put where the lowest sole mostly is."""
    if not plant.feet:
        return plant.contacts
    lowest = clearances(plant.tree, plant.feet, q).min(axis=1)
    floor = float(np.quantile(lowest, 0.75))
    return tuple(replace(foot, level=floor) for foot in plant.feet)


def _is_low_and_slow(plant: Plant, height: Array, speed: Array) -> Array:
    """Return whether a point stands (N,), from its height above its plane and its speed."""
    length = plant.tree.length
    gravity = norm(plant.gravity) or 9.81
    is_slow = speed < _STANCE_SPEED * np.sqrt(gravity * length)
    standing = height[is_slow & (height < _FOOT_RADIUS * length)]
    # A foot is also slow at the top of a step on the spot, so its stance height is among its
    # lowest.
    stance_height = np.quantile(standing, 0.25) if standing.size else 0.0
    is_low = height < stance_height + _STANCE_HEIGHT * length
    return np.asarray((is_slow & is_low) | (np.abs(height) < SUNK))


def loaded_stances(
    plant: Plant,
    time: Array,
    q: Array,
    bodies: tuple[str, ...],
    forces: Array,
    centres: Array,
    model: ContactModel,
) -> ContactState:
    """Hold each body at its centre of pressure, for as long as its measured load bears on it.

    Args:
        plant, time, q: The motion's plant, times (N,) and postures (N, nq).
        bodies: The K frames that the loads act on.
        forces: (N, K, 3) in newtons and world axes, unfiltered.
        centres: (N, K, 3): each centre of pressure in the world (m).
        model: What is held of a loaded body.
    """
    poses = plant.tree.placements(q, bodies)
    points = apply(poses[..., :3, :3].mT, centres - poses[..., :3, 3])
    is_held = norm(forces) > LEAST_HELD_FORCE

    contacts = []
    for index, body in enumerate(bodies):
        contact = Contact(body, body, plant.up, -np.inf, load_group=load_group(body))
        rows = np.flatnonzero(is_held[:, index])
        if rows.size:
            # A light load's point is mostly noise, so the held samples on either side stand in for
            # it.
            points[:, index] = resampled(time, time[rows], points[rows, index])
            floor = float(np.median(centres[rows, index] @ plant.up))
            spread = rows[:: len(rows) // _PATCH_POINTS + 1]
            contact = replace(contact, level=floor, patch=points[spread, index])
        contacts.append(contact)
    modes = np.where(is_held, STICKING, OPEN)
    return ContactState(
        tuple(contacts), model, modes, points, np.zeros_like(points), raw_forces=forces
    )
