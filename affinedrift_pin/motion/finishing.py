"""The one last step in making a motion, whether it was read, fitted or simulated."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..affine.states import checked_states
from ..contact.stances import ContactColumns, declared_stances
from ..core.choices import Allocation
from ..core.errors import AffineDriftError
from ..plant.constraints.ground import OPEN, STICKING
from ..plant.plant import Plant
from .motion import Motion
from .recovery import with_recovered_inputs


def finished(
    motion: Motion,
    unknown: Collection[str] | None = None,
    allocation: Allocation | None = None,
    *,
    logged: ContactColumns | None = None,
    kept_excitations: Collection[str] = (),
) -> Motion:
    """Put a motion on its ground and supply its unknown inputs, so that it can be analysed alone.

    Args:
        motion: Its states are final. Its ground is set if a simulation or measured loads gave one.
        unknown: The inputs to find by inverse dynamics. None skips that.
        allocation: How redundant inputs share a load.
        logged: What a log's columns say of the declared contacts.
        kept_excitations: The muscles whose excitation was measured.
    """
    motion = _on_the_ground(motion, logged)
    if unknown is not None:
        motion = with_recovered_inputs(motion, unknown, allocation, kept_excitations)
    elif not motion.provenance.solver:  # a simulation knows whether it carried a residual
        motion = motion.with_residual_judged()
    if motion.plant.laws:
        # This refuses a user's law that is not affine along the motion.
        checked_states(motion.plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return motion


def _on_the_ground(motion: Motion, logged: ContactColumns | None) -> Motion:
    plant = motion.plant
    if motion.ground is None and plant.contacts:
        ground, evidence = declared_stances(plant, motion.q, motion.v, logged)
        motion = replace(motion, plant=plant.supported(), ground=ground)
        return motion.with_provenance(stances_from=evidence)
    if motion.ground and motion.ground.has_measured_loads and logged:
        # Saved loads are filtered, so they smear the stances that were saved beside them.
        modes = motion.ground.modes.copy()
        for index, flags in logged.flags.items():
            is_own = np.array(motion.ground.names) == plant.contacts[index].name
            modes[:, is_own] = np.where(flags > 0.5, STICKING, OPEN)[:, None]
        return replace(motion, ground=replace(motion.ground, modes=modes))
    return motion


def with_plant(motion: Motion, plant: Plant, allocation: Allocation | None) -> Motion:
    """Return the same movement as another plant's, with its controls found again.

    The plant has the same coordinates, and the motion must give its disturbances.
    """
    u = np.zeros((len(motion.time), len(plant.inputs)))
    for column in np.flatnonzero(~plant.is_control):
        name = plant.inputs[column]
        if name not in motion.plant.inputs:
            raise AffineDriftError(f"The motion does not give the disturbance '{name}'.")
        u[:, column] = motion.u[:, motion.plant.inputs.index(name)]
    activation = np.zeros((len(motion.time), len(plant.activations)))
    moved = replace(motion, plant=plant, u=u, activation=activation)
    return finished(moved, plant.controls, allocation)
