"""What is wrong with the states of one call: they are off the loops, near a singularity, or
contradictory.
"""

import numpy as np

from ..core.arrays import Array, apply, norm
from ..core.errors import AffineDriftError
from ..core.notices import Notice, issue, notice
from ..plant.constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE
from ..plant.plant import Plant, Terms
from .solve import Response


class Inspection:
    """Looks over the states of one call, chunk by chunk, and speaks once about each kind of
    trouble.
    """

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self._worst: dict[tuple[str, ...], tuple[float, Notice]] = {}

    def _note(self, size: float, found: Notice) -> None:
        if found.subject not in self._worst or size > self._worst[found.subject][0]:
            self._worst[found.subject] = (size, found)

    def residual(
        self, level: str, unit: str, scaled: Array, allowed: Array | float, first: int
    ) -> None:
        """Note the worst loop row of `scaled` (N, m) beyond what is allowed."""
        constraints = self._plant.constraints
        excess = np.abs(scaled) / allowed
        if excess.size and excess.max() > 1:
            state, row = np.unravel_index(np.argmax(excess), excess.shape)
            name = constraints.name_of_row(int(row))
            size = float(abs(scaled[state, row]) / constraints.scale[row])
            number = first + int(state)
            message = (
                f"State {number} is off the constraint '{name}': its {level} residual is "
                f"{size:.3g} ({unit}). Results there describe a slightly different mechanism. Use "
                "project(...) first."
            )
            found = notice(
                "off_constraint", message, constraint=name, level=level, state=number, residual=size
            )
            self._note(float(excess.max()), found)

    def state(self, terms: Terms, first: int) -> None:
        if terms.rows is None:
            return
        pace = 1 + norm(terms.state.v / self._plant.tree.step)[:, None]
        self.residual("position", "m or rad", terms.rows.residual, RANK_TOLERANCE, first)
        drift = apply(terms.rows.jacobian, terms.state.v)
        self.residual("velocity", "m/s or rad/s", drift, RANK_TOLERANCE * pace, first)

    def solved(self, terms: Terms, response: Response, total: Array, first: int) -> None:
        """Warn near a singularity, and refuse states whose total acceleration (N, nv) breaks the
        loops.
        """
        if response.redundant is None or terms.rows is None:
            return
        if response.margin is not None and response.margin.min() < NEAR_SINGULAR:
            state = int(np.argmin(response.margin))
            margin = float(response.margin[state])
            message = (
                f"State {first + state} is at or near a singularity of the constraints (margin "
                f"{margin:.2g}), where results are unreliable. If that holds in every state, the "
                "loop is nearly redundant: write the URDF's angles with more digits."
            )
            self._note(
                -margin, notice("near_singularity", message, state=first + state, margin=margin)
            )
        step = self._plant.tree.step
        unmet = apply(
            response.redundant,
            apply(response.redundant.mT, apply(terms.rows.jacobian, total) + terms.rows.gamma),
        )
        size = norm(total / step) + norm(terms.state.v / step) ** 2
        for state in np.flatnonzero(norm(unmet) > 1e-3 * size + 1e-9)[:1]:
            involved = np.flatnonzero(np.abs(unmet[state]) > 0.05 * np.abs(unmet[state]).max())
            names = ", ".join(
                dict.fromkeys(self._plant.constraints.name_of_row(int(row)) for row in involved)
            )
            raise AffineDriftError(
                f"In state {first + state} the constraints contradict each other ({names}): no "
                "acceleration satisfies them all. Prescribe fewer joints, or give a state and "
                "prescribed accelerations that agree with the loops and are clear of "
                "singularities."
            )

    def report(self) -> None:
        issue(found for _, found in self._worst.values())
