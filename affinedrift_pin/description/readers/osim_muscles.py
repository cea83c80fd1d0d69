"""An OpenSim model's muscles. OpenSim samples their lengths, and polynomials are fitted."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.chebyshev import Basis
from ...core.errors import FileError, import_extra, listed
from ..description import Description
from ..robot import Robot
from ..spec import CurveSpec, FittedMuscleSpec, PathPoint
from .osim_muscle_curves import KINDS, force_curves

RESERVES = "reserves"
# Muscles that do one job, by the names that OpenSim's leg models give them.
_GROUPS = {
    "gastrocnemius": r"gas",
    "vasti": r"^vas",
    "hamstrings": r"semim|semit|bifemlh|bflh",
    "gluteus_maximus": r"glut_?max|glmax",
    "hip_abductors": r"glut_?m(ed|in)|glm(ed|in)",
    "hip_adductors": r"^add",
    "iliopsoas": r"iliacus|psoas",
    "dorsiflexors": r"tib_?ant|ext_(dig|hal)|e[dh]l|per_tert",
    "deep_plantarflexors": r"tib_?post|flex_(dig|hal)|f[dh]l|per_?(brev|long)",
}

_POSTURES = 3000
_MOST_TERMS = 500  # which leaves six postures to each
_MOST_DEGREE = 12
# Of a joint's range. The fit keeps just inside, since a conditional point may vanish at its end.
_INSET = 1e-3
# Ranges are often far wider than any movement, so most postures are drawn near the default one.
_NEAR_SHARE = 0.6
_NEAR_SPREAD = 0.4  # rad
_FAR_WEIGHT = 0.1
_TRIED_POSTURES = 3  # at which each joint is moved, to see which muscles it stretches
_NO_CHANGE = 1e-7  # m
_DIGITS = 9


def with_muscles(description: Description, path: Path) -> Description:
    """Give a model's description its muscles. The joints' own torques become their reserves."""
    opensim = import_extra("opensim", "opensim")
    sampler = _Sampler(opensim, path, description.robot)
    if not sampler.muscles:
        raise FileError(f"{path}: this model has no muscles. Leave --muscles out.")
    kinds = {muscle.getConcreteClassName() for muscle in sampler.muscles}
    if others := sorted(kinds - set(KINDS)):
        raise FileError(
            f"{path}: muscles of the kind {listed(others)} are not read. Replace them in OpenSim "
            f"with one of {listed(KINDS)}, or leave --muscles out."
        )

    curves: dict[CurveSpec, str] = {}
    muscles = []
    for muscle, length in zip(sampler.muscles, _fitted_lengths(sampler), strict=True):
        tables, damping = force_curves(opensim, muscle)
        names = [curves.setdefault(table, f"curve_{len(curves) + 1}") for table in tables]
        keys = {
            "name": muscle.getName(),
            "max_force": muscle.getMaxIsometricForce(),
            "optimal_length": muscle.getOptimalFiberLength(),
            "tendon_length": muscle.getTendonSlackLength(),
            "max_velocity": muscle.getMaxContractionVelocity(),
            "pennation": muscle.getPennationAngleAtOptimalFiberLength(),
            "damping": damping,
            "curves": names,
            "path": sampler.drawn_path(muscle),
        }
        muscles.append(FittedMuscleSpec.model_validate(keys | length))

    assumptions = [text for text in description.remarks.assumptions if "Muscle" not in text]
    assumptions.append(
        f"The model's {len(muscles)} muscles have rigid tendons, and joint torques stand for its "
        "reserves and other actuators."
    )
    with_them = description.changed(
        fitted_muscle=tuple(muscles), curves={name: table for table, name in curves.items()}
    )
    return replace(with_them, remarks=replace(description.remarks, assumptions=assumptions))


def muscle_groups(description: Description) -> dict[str, tuple[str, ...]]:
    """Group the muscles by their job and side, and the torques of the joints that they span."""
    spec = description.spec
    groups = defaultdict(list)
    for muscle in spec.fitted_muscle:
        side = re.search(r"_[rl]$|$", muscle.name)
        job = next((job for job, names in _GROUPS.items() if re.search(names, muscle.name)), None)
        if job and side:
            groups[job + side[0]].append(muscle.name)
    taken = {muscle.name for muscle in spec.muscles} | set(description.robot.joints)
    found = {name: tuple(own) for name, own in groups.items() if len(own) > 1 and name not in taken}
    spanned = dict.fromkeys(joint for muscle in spec.fitted_muscle for joint in muscle.joints)
    undriven = {*spec.locked, *spec.passive, *spec.prescribed}
    reserves = tuple(joint for joint in spanned if joint not in undriven)
    return found | ({RESERVES: reserves} if reserves else {})


class _Sampler:
    """OpenSim's own model, posed by the K coordinates that follow no other.

    Attributes:
        ranges: (K, 2).
        default: (K,).
    """

    def __init__(self, opensim: ModuleType, path: Path, robot: Robot) -> None:
        self._opensim = opensim
        self._robot = robot
        opensim.Logger.removeFileSink()  # it would write a log into the working folder
        opensim.Logger.setLevelString("off")
        try:
            self._model = opensim.Model(str(path))
            for coordinate in self._model.getCoordinateSet():
                coordinate.set_locked(False)
                coordinate.set_clamped(False)
            self._state = self._model.initSystem()
        except RuntimeError as error:
            raise FileError(f"{path}: OpenSim cannot open this model: {error}") from None
        found = map(opensim.Muscle.safeDownCast, self._model.getComponentsList())
        self.muscles = [muscle for muscle in found if muscle and muscle.get_appliesForce()]
        self._coordinates = {item.getName(): item for item in self._model.getCoordinateSet()}
        self.names = [name for name in self._coordinates if not robot.joints[name].coupling]
        free = [self._coordinates[name] for name in self.names]
        self.default = np.array([item.getDefaultValue() for item in free])
        # A joint without a range has a huge one, and no muscle follows more than a turn.
        stated = np.array([[item.getRangeMin(), item.getRangeMax()] for item in free])
        ranges = stated.clip(self.default[:, None] - np.pi, self.default[:, None] + np.pi)
        self.ranges = ranges + (_INSET * np.diff(ranges) - _NO_CHANGE) * [1, -1]

    def _pose(self, posture: Array) -> None:
        positions = dict(zip(self.names, posture.tolist(), strict=True))

        def position(name: str) -> float:
            coupling = self._robot.joints[name].coupling
            return (
                float(coupling.derivative(0, position(coupling.leader)))
                if coupling
                else positions[name]
            )

        for name, coordinate in self._coordinates.items():
            coordinate.setValue(self._state, position(name), False)
        self._model.realizePosition(self._state)

    def lengths(self, postures: Array) -> Array:
        """Return the muscles' lengths (N, muscles) at postures (N, K), in metres."""
        lengths = []
        for posture in postures:
            self._pose(posture)
            lengths.append([muscle.getLength(self._state) for muscle in self.muscles])
        return np.array(lengths)

    def drawn_path(self, muscle: Any) -> list[PathPoint]:
        """Return the points that a muscle runs through by default, without its wraps."""
        self._pose(self.default)
        path = self._opensim.GeometryPath.safeDownCast(muscle.getPath())
        points = []
        for point in path.getPathPointSet() if path else ():
            body = point.getParentFrame().findBaseFrame()
            if point.isActive(self._state) and body.getName() in self._robot.links:
                place = point.getParentFrame().findStationLocationInAnotherFrame(
                    self._state, point.getLocation(self._state), body
                )
                points.append(PathPoint(frame=body.getName(), xyz=tuple(place.to_numpy().round(5))))
        return points


def _fitted_lengths(sampler: _Sampler) -> list[dict[str, object]]:
    """Fit each muscle's length, and return the keys of `FittedMuscleSpec` that state it."""
    postures, weights = _postures(sampler)
    lengths = sampler.lengths(postures)
    lower, upper = sampler.ranges.T
    scaled = (2 * postures - lower - upper) / (upper - lower)
    spans = _spans(sampler, postures)
    fits: dict[int, dict[str, object]] = {}
    for span in dict.fromkeys(spans):
        members = [index for index, own in enumerate(spans) if own == span]
        degree = max(
            d for d in range(_MOST_DEGREE + 1) if math.comb(d + len(span), d) <= _MOST_TERMS
        )
        terms = Basis(len(span), degree).values(scaled[:, span])
        weighted = terms.T * weights**2
        coefficients = np.linalg.solve(weighted @ terms, weighted @ lengths[:, members])
        for index, own in zip(members, coefficients.T.round(_DIGITS), strict=True):
            fits[index] = {
                "joints": [sampler.names[k] for k in span],
                "ranges": sampler.ranges[list(span)].tolist(),
                "degree": degree,
                "coefficients": own.tolist(),
            }
    return [fits[index] for index in range(len(spans))]


def _postures(sampler: _Sampler) -> tuple[Array, Array]:
    """Draw the postures (N, K) to fit at, and their weights (N,)."""
    generator = np.random.default_rng(0)
    lower, upper = sampler.ranges.T
    shape = (_POSTURES, len(lower))
    # Crowding the ends keeps a polynomial from swinging between its samples there.
    anywhere = lower + (upper - lower) * generator.beta(0.7, 0.7, shape)
    near = generator.normal(sampler.default, _NEAR_SPREAD, shape)
    is_near = generator.uniform(size=_POSTURES) < _NEAR_SHARE
    postures = np.where(is_near[:, None] & (near > lower) & (near < upper), near, anywhere)
    return postures, np.where(is_near, 1.0, _FAR_WEIGHT)


def _spans(sampler: _Sampler, postures: Array) -> Sequence[tuple[int, ...]]:
    """Return, for each muscle, the indices of the coordinates that change its length."""
    count = len(sampler.names)
    changes = np.zeros((count, len(sampler.muscles)))
    for start, other in postures[: 2 * _TRIED_POSTURES].reshape(-1, 2, count):
        lengths = sampler.lengths(np.vstack([start, np.where(np.eye(count), other, start)]))
        changes = np.maximum(changes, np.abs(lengths[1:] - lengths[0]))
    return [tuple(np.flatnonzero(column > _NO_CHANGE).tolist()) for column in changes.T]
