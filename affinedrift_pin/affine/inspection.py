"""Finding states that are off the loops, near a singularity, or contradictory."""

import numpy as np

from ..core.arrays import Array, apply, norm
from ..core.errors import AffineDriftError
from ..core.notices import Notice, issue, notice
from ..plant.constraints.constraint_set import NEAR_SINGULAR, RANK_TOLERANCE
from ..plant.plant import Plant, Terms
from .solve import Response

# The constraints contradict each other where the scaled acceleration that they leave unmet is more
# than this share of the state's own, plus this much (1/s²) for a state in which nothing moves.
_UNMET_SHARE = 1e-3
_UNMET_AT_REST = 1e-9
# The refusal names the constraints whose rows miss by more than this share of the worst row.
_NAMED_SHARE = 0.05


class Inspection:
    """Looks over the states of one call, chunk by chunk, and warns once of each kind of trouble.

    In each method, `first` is the number by which messages call the chunk's first state.
    """

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        #: By subject, the worst notice so far and how bad its trouble is.
        self._worst: dict[tuple[str, ...], Notice] = {}
        self._badness: dict[tuple[str, ...], float] = {}

    def _keep_if_worst(self, found: Notice, badness: float) -> None:
        if badness > self._badness.get(found.subject, -np.inf):
            self._worst[found.subject] = found
            self._badness[found.subject] = badness

    def residual(
        self, level: str, unit: str, scaled: Array, allowed: Array | float, first: int
    ) -> None:
        """Note the loop row of `scaled` (N, m) that is furthest beyond what is allowed, if any."""
        constraints = self._plant.constraints
        excess = np.abs(scaled) / allowed
        worst = float(excess.max(initial=0.0))
        if worst > 1:
            state, row = map(int, np.unravel_index(excess.argmax(), excess.shape))
            name = constraints.name_of_row(row)
            size = float(abs(scaled[state, row]) / constraints.scale[row])
            number = first + state
            message = (
                f"State {number} is off the constraint '{name}': its {level} residual is "
                f"{size:.3g} ({unit}). Results there describe a slightly different mechanism. Use "
                "project(...) first."
            )
            found = notice(
                "off_constraint", message, constraint=name, level=level, state=number, residual=size
            )
            self._keep_if_worst(found, worst)

    def state(self, terms: Terms, first: int) -> None:
        """Note positions and velocities that are off the loops."""
        if terms.rows is None:
            return
        self.residual("position", "m or rad", terms.rows.residual, RANK_TOLERANCE, first)
        slip = apply(terms.rows.jacobian, terms.state.v)
        pace = 1 + norm(terms.state.v / self._plant.tree.step)[:, None]
        self.residual("velocity", "m/s or rad/s", slip, RANK_TOLERANCE * pace, first)

    def solved(self, terms: Terms, response: Response, total: Array, first: int) -> None:
        """Note a singularity, and refuse a total acceleration (N, nv) that breaks the loops."""
        if response.redundant is None or terms.rows is None:
            return
        if response.margin is not None:
            self._note_singularity(response.margin, first)
        step = self._plant.tree.step
        miss = apply(terms.rows.jacobian, total) + terms.rows.gamma
        unmet = apply(response.redundant, apply(response.redundant.mT, miss))
        size = norm(total / step) + norm(terms.state.v / step) ** 2
        is_contradictory = norm(unmet) > _UNMET_SHARE * size + _UNMET_AT_REST
        if is_contradictory.any():
            state = int(is_contradictory.argmax())
            raise self._contradiction(np.abs(unmet[state]), first + state)

    def _note_singularity(self, margins: Array, first: int) -> None:
        margin = float(margins.min())
        if margin < NEAR_SINGULAR:
            number = first + int(margins.argmin())
            message = (
                f"State {number} is at or near a singularity of the constraints (margin "
                f"{margin:.2g}), where results are unreliable. If that holds in every state, the "
                "loop is nearly redundant: write the URDF's angles with more digits."
            )
            found = notice("near_singularity", message, state=number, margin=margin)
            self._keep_if_worst(found, -margin)

    def _contradiction(self, misses: Array, number: int) -> AffineDriftError:
        """Return the refusal of a state whose rows miss by these amounts (m,)."""
        involved = np.flatnonzero(misses > _NAMED_SHARE * misses.max()).tolist()
        names = dict.fromkeys(map(self._plant.constraints.name_of_row, involved))
        return AffineDriftError(
            f"In state {number} the constraints contradict each other ({', '.join(names)}): no "
            "acceleration satisfies them all. Prescribe fewer joints, or give a state and "
            "prescribed accelerations that agree with the loops and are clear of singularities."
        )

    def report(self) -> None:
        """Issue the worst notice of each kind."""
        issue(self._worst.values())
