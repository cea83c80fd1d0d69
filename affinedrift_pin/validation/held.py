"""The split on the ground, against the screw formulation's with the same points held."""

from dataclasses import dataclass, replace

import numpy as np

from ..affine.decomposition import decompose_states
from ..affine.states import States
from ..affine.wrenches import held_rows
from ..core.arrays import Array, norm, unit
from ..description.robot import plane_axes
from ..plant.constraints.ground import OPEN, SLIDING, STICKING, ContactState, tangential
from ..plant.plant import Plant
from .independent.formulations import screw
from .independent.ground import Hold, held_solution
from .independent.mechanism import Mechanism
from .ledger import Ledger
from .rounding import GrossSizes


def in_seeded_modes(plant: Plant, states: States, seed: int) -> States:
    """Only accelerations are compared, so a contact can be held wherever a random state has it."""
    generator = np.random.default_rng(seed)
    if plant.feet:
        modes = generator.choice([OPEN, STICKING, STICKING], (len(states), len(plant.feet)))
        return replace(states, ground=ContactState.of(plant.feet, modes))
    if not plant.contacts:
        return states
    modes = generator.choice([OPEN, STICKING, SLIDING], (len(states), len(plant.contacts)))
    # Where several points slide, the share of each changes the friction, and redundant rows would
    # leave that open.
    modes[(modes == SLIDING).any(axis=1) & ((modes != OPEN).sum(axis=1) > 1)] %= SLIDING
    ground = ContactState.of(plant.contacts, modes)
    along = tangential(
        ground, held_rows(plant, replace(states, ground=ground)).points.velocity[..., :3]
    )
    return replace(states, ground=replace(ground, slip=unit(along)))


@dataclass(frozen=True, eq=False)
class HeldComparison:
    """`measured` (N, nv) are the accelerations that the supports follow, if there are any."""

    plant: Plant
    states: States
    measured: Array | None

    def compare(
        self,
        ledger: Ledger,
        index: int,
        number: int,
        mechanism: Mechanism,
        terms: screw.Terms,
        free: Array,
        gross: GrossSizes,
    ) -> None:
        """At row `index`, reported as state `number`.

        `free` (sources + 1, nv) is the solution with nothing held.
        """
        state = self.states[index : index + 1]
        ground = state.ground
        if ground is None or not ground.count or not ground.modes.any():
            return
        holds = [
            Hold(
                x.frame,
                point,
                "sliding" if mode == SLIDING else ground.model,
                x.normal,
                _ahead(x.normal),
                x.friction,
                slip,
            )
            for x, mode, point, slip in zip(
                ground.contacts, ground.modes[0], ground.points[0], ground.slip[0], strict=True
            )
            if mode != OPEN
        ]
        measured = None if self.measured is None else self.measured[index]
        expected = held_solution(mechanism, terms, free[:-1], holds, measured)
        solution = decompose_states(self.plant, state, contacts=False)
        names = [*mechanism.sources, "support"]
        loads = (
            solution.multipliers[0, :, self.plant.constraints.count :]
            @ held_rows(self.plant, state).loads[0]
        )
        found = [
            np.array(
                [
                    x[self.plant.source_index[name]] if name in self.plant.sources else 0 * x[0]
                    for name in names
                ]
            )
            for x in (solution.values[0], loads)
        ]
        sizes = (gross.joints, norm(gross.loads))
        for output, values, wanted, size in zip(
            ("held joints", "ground load"), found, expected, sizes, strict=True
        ):
            ledger.compare(
                ("screw", output), number, (names, mechanism.coordinates), values, wanted, size
            )


def _ahead(up: Array) -> Array:
    """The rule against twisting needs a level axis.

    That is a convention, so both sides take the same.
    """
    return plane_axes(up)[int(abs(up[1]) > 0.9)]
