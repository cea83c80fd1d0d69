"""One swing's markers in the model's axes, and the targets and priors that they give a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array, apply
from ...core.notices import collected_warnings
from ...human_body.trunk import PELVIS
from ...measurement.markers.inverse_kinematics import Targets, fitted
from ...measurement.markers.recording import Filters, Recording
from ...measurement.smoothing import sample_rate, smoothed
from ...plant.plant import Plant
from ..model.postures import key_postures
from ..model.recipe import shaft_stiffness
from .events import Events
from .labels import Labelled

_CLUB_WEIGHT = 3.0  # of each marker on the club, beside the weights that the set gives the body's
_PULL = 0.004  # m/rad, with which angles are drawn to the typical ones
# m per N·m by which a shaft hinge departs from the bend that its load would give
_SHAFT_PULL = 0.002
_BEND_CUTOFF = 12.0  # Hz, for that bend


@dataclass(frozen=True, eq=False)
class Swing:
    """A capture in the model's axes, cut at impact."""

    time: Array
    markers: Labelled
    events: Events
    left_leads: bool
    #: (frames, nq): the bend that a flexible shaft's load would give, in its hinges' columns.
    bend: Array | float = 0.0

    @property
    def reference(self) -> int:
        """The frame whose posture is best known: address if it was captured, or else impact."""
        return self.events.impact if self.events.address is None else self.events.address

    @property
    def labels(self) -> tuple[str, ...]:
        """The body's markers, then the club's."""
        return (*self.markers.body, *self.markers.club)

    def at_reference(self, labels: Sequence[str]) -> Array:
        """Return these markers' places (labels, 3) at the reference frame."""
        places = self.markers.at(self.reference)
        return np.array([places[label] for label in labels])

    def typical_posture(self, plant: Plant) -> Array:
        """Return the posture (1, nq) that a golfer usually has at the reference frame."""
        address, _, impact = key_postures(plant)[:, None]
        posture: Array = impact if self.events.address is None else address
        return posture

    def targets(self, plant: Plant) -> Targets:
        """Return the markers to fit, with a weak pull towards a swing's mean posture."""
        weights = [marker.weight for marker in self.markers.body.values()]
        weights += [_CLUB_WEIGHT] * len(self.markers.club)
        pulls = {name: _SHAFT_PULL * value for name, value in shaft_stiffness(plant).items()}
        pulls |= dict.fromkeys(PELVIS, 0.0)
        return Targets.of(
            self.labels,
            self.markers.stacked(self.labels),
            np.array(weights),
            key_postures(plant).mean(axis=0) + self.bend,
            np.array([pulls.get(name, _PULL) for name in plant.coordinates]),
        )

    def recording(self, plant: Plant) -> Recording:
        """Track the markers with a plant that wears them, outwards from the reference frame."""
        targets = self.targets(plant)
        q = self.typical_posture(plant)
        instant = replace(targets[:1], points=self.at_reference(self.labels)[None], posture=q)
        # The first posture is approached from the typical one, by loosening the pull towards it.
        for least in (0.5, 0.1, 0.02):
            pull = np.maximum(instant.pull, least * (instant.pull > 0))
            q, _ = fitted(plant, replace(instant, pull=pull), q, 15, loop_weight=0.2 / least)
        return Recording.of(plant, targets, self.time, self.reference, q[0])


def usable_cutoff(cutoff: float, time: Array) -> float:
    """Lower a cut-off (Hz), if need be, to keep it well below half the sample rate."""
    return min(cutoff, 0.4 * sample_rate(time))


def with_expected_bend(trial: Swing, plant: Plant, filters: Filters) -> Swing:
    """Give a trial the bend that the head's load would cause in a flexible shaft.

    Two marker clusters cannot fix the shape of a shaft, so this fills it in. The markers still
    decide how far it bends, and what they and the dynamics disagree on stays a residual.
    """
    hinges = shaft_stiffness(plant)
    if not hinges:
        return trial
    stiffness = np.array([hinges.get(name, np.inf) for name in plant.coordinates])
    with collected_warnings():
        rough = trial.recording(plant).kinematic_fit(filters).motion
    needed = apply(plant.tree.mass_matrices(rough.q), rough.a)
    needed -= plant.tree.gravity_and_velocity_loads(rough.q, rough.v).sum(axis=1)
    bend = -needed / stiffness
    spline = smoothed(trial.time, bend, usable_cutoff(_BEND_CUTOFF, trial.time))
    return replace(trial, bend=spline(trial.time))
