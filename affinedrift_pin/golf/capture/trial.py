"""One swing's markers in the model's axes, and the targets and priors that they give a fit."""

from dataclasses import dataclass, replace

import numpy as np

from ...contact.sharing import inputs_on_the_ground
from ...core.arrays import Array
from ...core.notices import collected_warnings
from ...human.trunk import PELVIS
from ...measurement.markers.inverse_kinematics import Targets, fitted
from ...measurement.markers.recording import Filters, Recording
from ...measurement.smoothing import sample_rate, smoothed
from ...plant.plant import Plant
from ..model.postures import key_postures
from ..model.recipe import shaft_stiffness
from .events import Events
from .labels import Labelled


@dataclass(frozen=True, eq=False)
class Swing:
    """A capture in the model's axes, cut at impact.

    `reference` is the address frame or else the last.
    """

    time: Array
    markers: Labelled
    events: Events
    left_leads: bool
    #: (frames, nq): the bend that a flexible shaft's load would give, in its hinges' columns.
    bend: Array | float = 0.0

    @property
    def reference(self) -> int:
        return self.events.impact if self.events.address is None else self.events.address

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.markers.body, *self.markers.head, *self.markers.shaft)

    def at_reference(self, labels: tuple[str, ...] | list[str]) -> Array:
        places = self.markers.at(self.reference)
        return np.array([places[label] for label in labels])

    def targets(self, plant: Plant) -> Targets:
        weights = [marker.weight for marker in self.markers.body.values()]
        weights += [_CLUB_WEIGHT] * (len(self.labels) - len(weights))
        stiffness = shaft_stiffness(plant)
        pull = [
            _SHAFT_PULL * stiffness[name] if name in stiffness else _PULL
            for name in plant.coordinates
        ]
        pull = [
            0.0 if name in PELVIS else value
            for name, value in zip(plant.coordinates, pull, strict=True)
        ]
        return Targets.of(
            self.labels,
            self.markers.stacked(self.labels),
            np.array(weights),
            key_postures(plant).mean(axis=0) + self.bend,
            np.array(pull),
        )

    def typical_posture(self, plant: Plant) -> Array:
        """(1, nq): at the reference frame."""
        return key_postures(plant)[[2 if self.events.address is None else 0]]

    def recording(self, plant: Plant) -> Recording:
        first = self.first_posture(plant)
        return Recording.of(plant, self.targets(plant), self.time, self.reference, first)

    def first_posture(self, plant: Plant) -> Array:
        """(nq,): the posture at the reference frame, approached from the typical one by loosening
        its pull.
        """
        q = self.typical_posture(plant)
        instant = replace(
            self.targets(plant)[:1], points=self.at_reference(self.labels)[None], posture=q
        )
        for pull in (0.5, 0.1, 0.02):
            q, _ = fitted(
                plant,
                replace(instant, pull=np.maximum(instant.pull, pull * (instant.pull > 0))),
                q,
                15,
                loop_weight=0.2 / pull,
            )
        return np.asarray(q[0])


def with_expected_bend(trial: Swing, plant: Plant, filters: Filters) -> Swing:
    """Two marker clusters cannot fix the shape of a shaft.

    The shape that the head's load would give fills that in.

    The markers still decide how far it bends, so what they and the dynamics disagree on stays a
    residual.
    """
    hinges = shaft_stiffness(plant)
    if not hinges:
        return trial
    stiffness = np.array([hinges.get(name, np.inf) for name in plant.coordinates])
    with collected_warnings():
        rough = trial.recording(plant).motion(filters, None)
        needed = inputs_on_the_ground(
            rough.plant, rough.states_for_inverse_dynamics(), rough.a, None, plant.is_control
        )
    bend = -(needed.inertial + needed.velocity + needed.gravity) / stiffness
    return replace(
        trial,
        bend=smoothed(trial.time, bend, min(_BEND_CUTOFF, 0.4 * sample_rate(trial.time)))(
            trial.time
        ),
    )


_CLUB_WEIGHT = 3.0
_PULL = 0.004  # m/rad, with which angles are drawn to the typical ones
# m per N·m by which a shaft hinge departs from the bend that its load would give
_SHAFT_PULL = 0.002
_BEND_CUTOFF = 12.0  # Hz
