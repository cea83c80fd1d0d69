"""Calibrate the human's joint centres and marker places to a trial, and to any others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, apply, norm
from ..description.robot import pose
from ..measurement.markers.calibration import calibrated, offsets
from ..measurement.markers.cleaning import seen_median, without_leaps
from ..measurement.markers.inverse_kinematics import Targets, fitted, tracked
from ..measurement.markers.recording import marker_positions
from ..plant.plant import Plant
from .builder import Person, described_human
from .chains import SIDES
from .geometry import body_parameters, segment_lengths, with_geometry, with_origins
from .shoulders import clearest_axis
from .trial import LOOSE, Trial
from .trunk import PELVIS

# m/rad, with which an angle is drawn to the standing posture. Markers decide most angles.
_PULL = 0.002
# A foot with two markers, or a girdle with one, would spin under so weak a pull.
_FIRM_PULL = 0.03
_FIRMLY_HELD = ("girdle", "inversion", "pronation", "wrist", "neck")
# In a static trial the legs and the trunk are straight, which tells their angles from offsets.
_STANDING_PULL = 0.5
_STRAIGHT_IN_STANDING = ("hip_flexion", "knee", "ankle_dorsiflexion", "inversion", "spine", "neck")
_STILL = 0.05  # m, which no marker moves in a static trial

_INSTANTS = 40
_ROUGH_SPACING = 0.025  # s between the postures that are tracked before the calibration
_MARKER_NOISE = 0.002  # m; see `calibrated`
_HEADINGS = 8  # that are tried for the first posture


def targets_of(trial: Trial, plant: Plant) -> Targets:
    """Return a trial's markers, with a weak pull towards standing."""

    def pull(name: str) -> float:
        if name in PELVIS or name.endswith(("sweep", "lift")):
            return 0.0
        return _FIRM_PULL if any(part in name for part in _FIRMLY_HELD) else _PULL

    weights = np.array([marker.weight for marker in trial.markers.values()])
    pulls = np.array([pull(name) for name in plant.coordinates])
    return Targets.of(trial.labels, trial.points, weights, plant.tree.coordinates.neutral(), pulls)


def first_posture(trial: Trial, plant: Plant, targets: Targets) -> tuple[int, Array]:
    """Return the frame that is nearest to standing among the best seen, and its posture (nq,)."""
    counts = np.isfinite(trial.points[..., 0]).sum(axis=1)
    rows = np.flatnonzero(counts == counts.max())
    layout = plant.tree.coordinates
    standing = marker_positions(plant, trial.labels, layout.neutral()[None])[0]
    heights = trial.points[rows, :, 2] - standing[:, 2]
    first = int(rows[np.nanstd(heights, axis=1).argmin()])

    q = np.tile(layout.neutral(), (_HEADINGS, 1))
    q[:, :3] = np.nanmean(trial.points[first] - standing, axis=0)
    q[:, plant.positions.index("pelvis_yaw")] = np.linspace(-np.pi, np.pi, _HEADINGS)
    instant = targets[np.full(_HEADINGS, first)]
    is_joint = ~np.isin(plant.coordinates, PELVIS)
    # The posture is approached from standing, by loosening the pull towards it.
    for least in (0.5, 0.1, 0.02):
        q, costs = fitted(
            plant, replace(instant, pull=np.maximum(instant.pull, least * is_joint)), q, 12
        )
    best = q[costs.argmin()]
    yaw = plant.positions.index("pelvis_yaw")
    best[yaw] = (best[yaw] + np.pi) % (2 * np.pi) - np.pi
    return first, best


def calibrated_human(trial: Trial, others: Sequence[Trial], person: Person) -> tuple[Plant, Person]:
    """Fit the body to the trials, and choose each shoulder's hinges for the first.

    Returns:
        The plant that wears the markers, and the person with those hinges.
    """
    trials = [trial, *others]
    plant = _wearing(trials, person)
    postures = _rough_postures(trial, plant)
    axes = tuple(clearest_axis(plant, postures[1], side) for side in SIDES)
    if axes != person.shoulder_axes:
        person = person.model_copy(update={"shoulder_axes": axes})
        plant = _wearing(trials, person)
        postures = _rough_postures(trial, plant)

    markers = {label: marker for one in trials for label, marker in one.markers.items()}
    labels = tuple(markers)
    instants = [_instants(trial, plant, labels, *postures)]
    for other in others:
        own, q = _instants(other, plant, labels, *_rough_postures(other, plant))
        instants.append((_straightened_if_static(own, plant), q))
    fields = ("points", "weights", "posture", "pull")
    joined = (np.concatenate([getattr(own, name) for own, _ in instants]) for name in fields)
    targets = Targets(labels, *joined)
    q = np.concatenate([own for _, own in instants])

    loose = [label for label, marker in markers.items() if marker.spread >= LOOSE]
    plant = _with_places_from_the_data(plant, targets, q, loose)
    parameters = body_parameters(plant.robot, SIDES)
    for label, marker in markers.items():
        parameters += offsets(f"{label}_mount", marker.spread / marker.weight)
    plant, _ = calibrated(plant, targets, q, parameters, _MARKER_NOISE)
    return rebuilt(plant, person), person


def rebuilt(fitted_plant: Plant, person: Person) -> Plant:
    """Build a person with the joints' origins and the markers of a plant, and inertias to suit."""
    geometry = fitted_plant.robot
    described = described_human(person, segment_lengths(geometry, SIDES[0]))
    return Plant(replace(described, robot=with_geometry(described.robot, geometry, kept=PELVIS)))


def _wearing(trials: Sequence[Trial], person: Person) -> Plant:
    described = described_human(person)
    robot = described.robot
    for trial in trials:
        robot = trial.wearing(robot, person.height)
    return Plant(replace(described, robot=robot))


def _rough_postures(trial: Trial, plant: Plant) -> tuple[Array, Array]:
    """Track a trial's firm markers at some of its frames. Return those, and the postures."""
    stride = max(1, int(_ROUGH_SPACING / np.median(np.diff(trial.time))))
    rows = np.arange(0, len(trial.time), stride)
    some = replace(trial, time=trial.time[rows], points=without_leaps(trial.points)[rows])
    targets = targets_of(some, plant)
    # A wand that is not where the set expects it would twist its limb round.
    is_firm = np.array([marker.spread < LOOSE for marker in trial.markers.values()])
    targets = replace(targets, weights=targets.weights * np.where(is_firm, 1.0, 0.1))
    first, q = first_posture(some, plant, targets)
    if len(rows) == 1:
        return rows, q[None]
    return rows, tracked(plant, targets, some.time, first, q)


def _instants(
    trial: Trial, plant: Plant, labels: tuple[str, ...], rows: Array, q: Array
) -> tuple[Targets, Array]:
    """Choose the instants to calibrate on, evenly over time and over the markers' travel.

    Returns:
        Their targets, with a column for each of `labels`; and their postures.
    """
    places = marker_positions(plant, trial.labels, q)
    steps = norm(np.diff(places, axis=0)).max(axis=1, initial=0.0)
    progress = np.r_[0, np.cumsum(steps + steps.sum() / max(len(steps), 1))]
    chosen = np.searchsorted(progress, np.linspace(0, progress[-1], _INSTANTS) - 1e-9)
    own = targets_of(replace(trial, points=without_leaps(trial.points)), plant)[rows[chosen]]

    columns = [labels.index(label) for label in trial.labels]
    points = np.full((_INSTANTS, len(labels), 3), np.nan)
    weights = np.zeros(points.shape[:2])
    points[:, columns] = own.points
    weights[:, columns] = own.weights
    return Targets(labels, points, weights, own.posture, own.pull), q[chosen]


def _straightened_if_static(targets: Targets, plant: Plant) -> Targets:
    """Pull the legs and the trunk straight, if no marker moves."""
    if (np.abs(targets.points - targets.points[0]) > _STILL).any():
        return targets
    is_straight = [
        any(part in name for part in _STRAIGHT_IN_STANDING) for name in plant.coordinates
    ]
    return replace(targets, pull=np.where(is_straight, _STANDING_PULL, targets.pull))


def _with_places_from_the_data(
    plant: Plant, targets: Targets, q: Array, labels: Sequence[str]
) -> Plant:
    """Put these markers where they usually are on their links, in the postures (N, nq)."""
    origins = {}
    for label in labels:
        mount = plant.robot.joints[f"{label}_mount"]
        link = plant.tree.placements(q, [mount.parent])[:, 0]
        offset = targets.points[:, targets.frames.index(label)] - link[:, :3, 3]
        origins[mount.name] = pose(seen_median(apply(link[:, :3, :3].mT, offset)))
    return plant.changed(with_origins(plant.robot, origins))
