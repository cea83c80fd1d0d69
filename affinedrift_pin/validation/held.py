"""The split on the ground, against the screw formulation's with the same points held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..affine.decomposition import decompose_states
from ..affine.states import States
from ..affine.wrenches import held_rows
from ..core.arrays import Array, norm, unit
from ..description.robot import plane_axes
from ..plant.constraints.ground import OPEN, SLIDING, STICKING, ContactState, tangential
from ..plant.plant import Plant
from .independent.ground import Hold, held_solution
from .ledger import Ledger
from .reference import Reference

# A ground counts as having y up if its normal has more than this along y.
_MOSTLY = 0.9


def off_the_ground(plant: Plant) -> Plant:
    """Return the plant with no supports, contacts or feet."""
    plant = plant.supported(False)
    if plant.contacts:
        return plant.changed(contact=(), foot=())
    return plant


def in_random_modes(plant: Plant, states: States, seed: int) -> States:
    """Return the states with each foot or contact in a random mode.

    Only accelerations are compared, so a contact can be held wherever a random state has it.
    """
    generator = np.random.default_rng(seed)
    if plant.feet:
        modes = generator.choice([OPEN, STICKING, STICKING], (len(states), len(plant.feet)))
        return replace(states, ground=ContactState.of(plant.feet, modes))
    if not plant.contacts:
        return states
    modes = generator.choice([OPEN, STICKING, SLIDING], (len(states), len(plant.contacts)))
    # A point slides only if it alone touches. Its share of the load sets its friction, and
    # redundant rows would leave that share open.
    touching = (modes != OPEN).sum(axis=1, keepdims=True)
    modes[(modes == SLIDING) & (touching > 1)] = OPEN
    ground = ContactState.of(plant.contacts, modes)
    points = held_rows(plant, replace(states, ground=ground)).points
    slip = unit(tangential(ground, points.velocity[..., :3]))
    return replace(states, ground=replace(ground, slip=slip))


@dataclass(frozen=True, eq=False)
class HeldComparison:
    """A plant as it was given, and N states in which the ground may hold it."""

    plant: Plant
    states: States
    #: (N, nv): the accelerations that the supports follow, if it has any.
    measured: Array | None

    def compare(self, ledger: Ledger, index: int, reference: Reference) -> None:
        """Compare the accelerations and the ground's load at one state, if anything is held."""
        state = replace(self.states[index : index + 1], holding=None, residual=None)
        holds = _holds(state.ground)
        if not holds:
            return
        mechanism = reference.mechanism
        expected = held_solution(
            mechanism,
            reference.terms,
            free=reference.accelerations[:-1],
            holds=holds,
            measured=None if self.measured is None else self.measured[index],
        )
        solution = decompose_states(self.plant, state, contacts=False)
        multipliers = solution.multipliers[0, :, self.plant.constraints.count :]
        ground_loads = multipliers @ held_rows(self.plant, state).loads[0]
        sources = [*mechanism.sources, "support"]
        ledger.compare(
            "screw",
            "held joints",
            index,
            sources=sources,
            places=mechanism.coordinates,
            values=self._in_order(solution.values[0], sources),
            expected=expected.accelerations,
            gross=reference.gross.joints,
        )
        ledger.compare(
            "screw",
            "ground load",
            index,
            sources=sources,
            places=mechanism.coordinates,
            values=self._in_order(ground_loads, sources),
            expected=expected.ground_loads,
            gross=norm(reference.gross.loads),
        )

    def _in_order(self, values: Array, sources: Sequence[str]) -> Array:
        """Return the plant's rows in the order of `sources`, with zero for those that it lacks."""
        by_source = dict(zip(self.plant.sources, values, strict=True))
        return np.array([by_source.get(source, 0 * values[0]) for source in sources])


def _holds(ground: ContactState | None) -> list[Hold]:
    """Return the points that are held in a contact state of one sample."""
    if ground is None or not ground.count:
        return []
    holds = []
    for index, contact in enumerate(ground.contacts):
        mode = ground.modes[0, index]
        if mode != OPEN:
            hold = Hold(
                frame=contact.frame,
                point=ground.points[0, index],
                kind="sliding" if mode == SLIDING else ground.model,
                normal=contact.normal,
                level_axis=_level_axis(contact.normal),
                friction=contact.friction,
                slip=ground.slip[0, index],
            )
            holds.append(hold)
    return holds


def _level_axis(normal: Array) -> Array:
    """Return the level axis that the rule against twisting needs.

    It is a convention, so both sides take the same.
    """
    is_y_up = abs(normal[1]) > _MOSTLY
    return plane_axes(normal)[1 if is_y_up else 0]
