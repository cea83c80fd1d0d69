"""Where locked joints stand, and which to lock because the log lacks them."""

import numpy as np
from scipy.ndimage import median_filter

from ...core.errors import AffineDriftError
from ...motion.motion import LARGE_ANGLE
from ...plant.plant import Plant
from ...recordings.headers import LOCKED, Vocabulary
from ...recordings.typed_tables import Table
from .samples import Samples

# A still joint that is tracked by markers has about this RMS noise (rad, or typical lengths).
_STILL = 0.02
# A move of this (rad, or typical lengths) changes a weight's moment by half a per cent at most.
_SAME_PLACE = 0.005
# The median of this many rows ignores three dropped readings.
_MEDIAN_ROWS = 7
# Fingers, hands and feet have under this share of the moving mass, and where they stand hardly
# changes a torque.
_LIGHT = 0.02


def unlogged_joints(plant: Plant, table: Table) -> dict[str, float]:
    """Return where to lock each joint that has no column, nor any follower with one.

    That is at the model's default for it, or else as near to zero as its range allows.
    """
    vocabulary = Vocabulary(plant)
    found = filter(None, map(vocabulary.quantity, table.headings))
    logged = {quantity.index for quantity in found if quantity.field == "q"}
    spelt = {heading.strip() for heading in table.headings}
    led = {
        joint.coupling.leader
        for joint in plant.tree.built.joints
        if joint.coupling and joint.name in spelt
    }
    layout = plant.tree.coordinates
    places = {}
    for name, joint in plant.robot.joints.items():
        in_q = layout.position_indices(layout.by_joint.get(name, ()))
        if logged and in_q and logged.isdisjoint(in_q) and name not in led:
            nearest_zero = float(np.clip(0.0, joint.lower, joint.upper))
            places[name] = nearest_zero if joint.default is None else joint.default
    return places


def place_locked_joints(samples: Samples, keeps_plant: bool) -> None:
    """Stand each locked joint where the log has it, which may replace the samples' plant.

    If the caller `keeps_plant`, refuse what would need another plant.
    """
    plant = samples.plant
    logged = {}
    for index, name in enumerate(plant.spec.locked):
        if (LOCKED, index) in samples.extras:
            position = _logged_position(samples, index, name, keeps_plant)
            if position is not None:
                logged[name] = position
    if logged:
        samples.note(locked=samples.provenance.locked | logged)
    locked = plant.spec.locked | logged
    if locked != plant.spec.locked:
        samples.plant = plant.changed(locked=locked)


def _logged_position(samples: Samples, index: int, name: str, keeps_plant: bool) -> float | None:
    """Return where the log puts a locked joint, or None if a light one is to stay as declared."""
    plant = samples.plant
    key = (LOCKED, index)
    column = median_filter(samples.extras[key][samples.reported], _MEDIAN_ROWS, mode="mirror")
    if plant.robot.joints[name].kind == "prismatic":
        scale = plant.tree.length
        unit = "m"
    else:
        scale = 1.0
        unit = "rad"
        column = np.unwrap(column)
    position = float(np.median(column))
    if abs(position) > LARGE_ANGLE * scale and key not in samples.stated:
        raise samples.refusal(
            f"column '{samples.headings[key]}': {position:g} is too large for {unit}, and no unit "
            "is stated. Write it in the heading."
        )

    robot = plant.tree.robot  # with any payloads
    is_heavy = robot.mass_beyond(robot.joints[name].child) > _LIGHT * plant.tree.moving_mass
    if is_heavy and column.std() > _STILL * scale:
        raise AffineDriftError(
            f"the joint '{name}' is locked, but its column moves from {column.min():.3g} to "
            f"{column.max():.3g} {unit}, which changes the other joints' torques. Unlock it "
            "or, to leave that movement out, remove the column."
        )
    declared = plant.spec.locked[name]
    is_elsewhere = abs(position - declared) > _SAME_PLACE * scale
    if not is_elsewhere:
        return declared
    if not keeps_plant:
        return position
    if is_heavy:
        raise AffineDriftError(
            f"the joint '{name}' is locked at {declared:g} {unit}, but the log holds it at "
            f"{position:.4g}. Load the plant with locked={{'{name}': {position:.4g}}}."
        )
    return None
