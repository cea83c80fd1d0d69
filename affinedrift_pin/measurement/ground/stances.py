"""When each of a plant's declared contacts is on the ground, in a measured motion."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...contact.modes import SUNK
from ...contact.support import LEAST_HELD_FORCE
from ...core.arrays import Array, dot, norm
from ...motion.motion import Motion
from ...plant.constraints.ground import OPEN, STICKING, ContactState

#: The fields of a log's columns that tell of a contact, the surest first.
FLAG = "contact"
FORCE = "contact_force"
_LIGHT_LOAD = 0.02  # of the weight, for a robot too small for LEAST_HELD_FORCE
# In the model's typical lengths. A foot's frame may sit this far above its sole, and in stance it
# stays within the second.
_FOOT_RADIUS = 0.25
_STANCE_HEIGHT = 0.02
# Of √(g × the typical length), which is about a trot's speed. A foot in stance rolls and settles
# more slowly.
_STANCE_SPEED = 0.2


def with_stances(motion: Motion, logged: Mapping[tuple[str, int], Array]) -> Motion:
    """`logged` has the columns (N,) that the log gives, by field and contact."""
    plant = motion.plant.supported()
    footing = ContactState.at_origins(
        plant.contacts, np.full((len(motion.time), len(plant.contacts)), OPEN)
    )
    least_force = min(
        LEAST_HELD_FORCE, _LIGHT_LOAD * plant.tree.moving_mass * float(norm(plant.gravity))
    )
    found = {}
    for k, contact in enumerate(plant.contacts):
        if (FLAG, k) in logged:
            is_held = logged[FLAG, k] > 0.5
            found[contact.name] = "its contact column"
        elif (FORCE, k) in logged:
            is_held = np.abs(logged[FORCE, k]) > least_force
            found[contact.name] = "its force column"
        else:
            is_held = _low_and_slow(motion, k)
            found[contact.name] = "its height and speed"
        footing.modes[is_held, k] = STICKING
    return replace(motion, plant=plant, ground=footing).with_provenance(stances_from=found)


def _low_and_slow(motion: Motion, index: int) -> Array:
    plant = motion.plant
    length = motion.plant.tree.length
    contact = plant.contacts[index]
    foot = plant.tree.frame_motion(motion.q, motion.v, contact.frame)
    heights = dot(foot.position, contact.normal) - contact.level
    is_slow = norm(foot.velocity[:, :3]) < _STANCE_SPEED * np.sqrt(
        (norm(plant.gravity) or 9.81) * length
    )
    standing = heights[is_slow & (heights < _FOOT_RADIUS * length)]
    # A foot is also slow at the top of a step on the spot, so its stance height is among its
    # lowest.
    level = np.quantile(standing, 0.25) if standing.size else 0.0
    return np.asarray(
        (is_slow & (heights < level + _STANCE_HEIGHT * length)) | (np.abs(heights) < SUNK)
    )
