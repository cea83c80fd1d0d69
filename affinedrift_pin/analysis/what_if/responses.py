"""The sensitivity that a report shows, and from it what a little more from each group would do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...affine.split import MOTION_COLUMNS, accumulated
from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError
from ...core.result import Columns, named_columns
from ...motion.motion import Motion
from .branches import Intervention, Restraints
from .impedance import can_react, impedance_gains
from .outcomes import Outcomes
from .sensitivity import Sensitivity, sensitivities_along, since_last_change

#: The impedances at which responses are given: soft, firm and stiff.
STIFFNESSES = (0.5, 1.0, 2.0)
#: The share by which a group's inputs are raised. It is small enough for a first-order answer.
MORE = 0.05
_MOST_COORDINATES = 60  # the work grows with their cube


@dataclass(frozen=True, eq=False)
class Responses:
    """The effect of `MORE` from each group, while every control has an impedance."""

    groups: list[str]
    outcomes: tuple[str, ...]
    #: (groups, stiffnesses, outcomes), to first order.
    changes: Array

    @classmethod
    def of(cls, motion: Motion, by_stiffness: Sequence[Sensitivity]) -> "Responses":
        plant = motion.plant
        groups = [
            name
            for name in plant.input_families()
            if plant.is_control[plant.input_indices(name)].all()
        ]
        extra = MORE * motion.u[:, None]
        by_input = np.array(
            [accumulated(found.gradient * extra, motion.time)[-1] for found in by_stiffness]
        )
        changes = np.array(
            [by_input[..., plant.input_indices(name)].sum(axis=-1) for name in groups]
        )
        return cls(groups, by_stiffness[0].outcomes, changes)

    @property
    def distances(self) -> Array:
        """(groups, stiffnesses): how far (m) the frame ends from where it did."""
        return norm(self.changes[..., 1:4])

    @property
    def signed(self) -> dict[str, Array]:
        """The changes (groups, stiffnesses) of the speed, and then of each further measure."""
        return {
            name: self.changes[..., index]
            for index, name in enumerate(self.outcomes)
            if name not in MOTION_COLUMNS
        }

    def keeps_its_sign(self, outcome: str) -> Array:
        """Return, for each group, whether the change has one sign at every stiffness."""
        changes = self.signed[outcome]
        return np.asarray(changes.min(axis=1) * changes.max(axis=1) >= 0)

    def columns(self) -> Columns:
        count = len(STIFFNESSES)
        return [
            ("source", np.repeat(np.array(self.groups, dtype=object), count)),
            ("impedance", np.tile(STIFFNESSES, len(self.groups))),
            *named_columns(self.changes, self.outcomes, "_change").items(),
            ("distance", self.distances.ravel()),
            *(
                (f"{name}_sign_holds", np.repeat(self.keeps_its_sign(name), count))
                for name in self.signed
            ),
        ]


@dataclass(frozen=True, eq=False)
class LateSensitivity:
    """What `late_sensitivity` finds."""

    sensitivity: Sensitivity
    responses: Responses | None
    #: Whether it goes back only to a change of contact.
    stops_at_a_change: bool


def late_sensitivity(
    motion: Motion,
    start: float,
    end: float,
    restraints: Restraints,
    outcomes: Outcomes,
    wants_responses: bool,
) -> LateSensitivity:
    """Find the sensitivity from `start`, or from the last change of contact, up to `end` (s)."""
    plant = motion.plant
    if (count := len(plant.coordinates)) > _MOST_COORDINATES:
        raise AffineDriftError(
            f"There is no sensitivity table, because the plant has {count} coordinates and "
            f"analyze makes one for up to {_MOST_COORDINATES}. Call sensitivity(...) for it."
        )
    asked = motion.between(start, end)
    window = since_last_change(asked)
    held = Intervention.of(plant).held_by(restraints, motion)
    reacts = can_react(plant)
    gains = []
    if wants_responses and reacts.any():
        gains = [impedance_gains(plant, stiffness, reacts) for stiffness in STIFFNESSES]
    own, *by_stiffness = sensitivities_along(window, held, outcomes, gains)
    responses = Responses.of(window, by_stiffness) if by_stiffness else None
    return LateSensitivity(own, responses, bool(window.time[0] > asked.time[0]))
