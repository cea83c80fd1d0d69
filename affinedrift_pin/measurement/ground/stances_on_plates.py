"""Find whose load each stance on a plate is, and check the loads that name their own body."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.spatial import ConvexHull

from ...contact.stances import LEAST_HELD_FORCE
from ...core.arrays import Array, apply, dot, norm, resampled
from ...core.errors import FileError
from ...description.robot import plane_axes
from ...recordings.external_loads import MeasuredLoad
from ...recordings.force_plates import LEAST_PEAK
from ..smoothing import gaps
from .footwork import Footwork

# m. A centre of pressure this close to a sole is on it, allowing for the fit and a nominal shoe.
_ON_THE_SOLE = 0.06
# m. A load that keeps farther than this from every sole is something else's, such as a seat's.
_NEAR_A_FOOT = 0.2
# m. A model's floor may be this far above or below the real one.
_FLOOR_SLACK = 0.1
# Of a stance's impulse. More than this, acting between two feet, is no noise.
_SHARED_IMPULSE = 0.05
# m/s and m. Two feet this still, and this nearly level, are both standing.
_STILL = 0.1
_LEVEL = 0.03


@dataclass(frozen=True, eq=False)
class Stance:
    """A load over a span of time, on one body, or on several feet that share its plate."""

    load: MeasuredLoad
    bodies: tuple[str, ...]
    #: What was decided, in words, if the load had no body of its own.
    decision: str = ""


def stances_of(loads: list[MeasuredLoad], footwork: Footwork) -> list[Stance]:
    """Give each load its bodies. One that names none is cut into its stances first.

    A load that lies under another foot than the one it names is refused.
    """
    pressures = [
        [_Pressure(load, rows, footwork) for rows in _loaded_spans(load, footwork)]
        for load in loads
    ]
    # A foot that has a plate of its own is not taken to share another's.
    has_a_plate = np.zeros((len(footwork.time), len(footwork.feet)), dtype=bool)
    for pressure in chain(*pressures):
        if pressure.is_under_a_foot:
            has_a_plate[pressure.samples, pressure.nearest] = True

    stances = []
    for load, own in zip(loads, pressures, strict=True):
        if load.body and not load.label:
            stances += _checked(load, own, footwork, has_a_plate)
            continue
        for pressure in own:
            bodies = (load.body,) if load.body else pressure.bodies(has_a_plate)
            decision = f"{load.label} to {' and '.join(bodies)} {pressure.span}"
            stances.append(Stance(_only(load, pressure.rows), bodies, decision))
    if not stances:
        raise FileError(
            "no plate is loaded during the motion. Check that the two are of one trial."
        )
    return stances


def _loaded_spans(load: MeasuredLoad, footwork: Footwork) -> Iterator[slice]:
    """Yield the rows of each stance that falls within the motion."""
    sizes = norm(load.values[:, :3])
    for first, stop in gaps(sizes > LEAST_HELD_FORCE):
        during = (footwork.time >= load.time[first]) & (footwork.time <= load.time[stop - 1])
        if sizes[first:stop].max() > LEAST_PEAK and during.any():
            yield slice(first, stop)


def _only(load: MeasuredLoad, rows: slice) -> MeasuredLoad:
    values = np.zeros_like(load.values)
    values[rows] = load.values[rows]
    return replace(load, values=values)


def _checked(
    load: MeasuredLoad, pressures: list["_Pressure"], footwork: Footwork, has_a_plate: Array
) -> list[Stance]:
    """Check a named load against the feet, and cut out any stance that another foot shares."""
    own = footwork.foot_of(load.body)
    if own is None or load.point_frame == load.body:
        return [Stance(load, (load.body,))]
    shared = []
    rest = load.values.copy()
    for pressure in pressures:
        nearest = pressure.nearest
        misses = pressure.mean_misses
        feet = {nearest, *pressure.partners(has_a_plate)}
        if own not in feet and misses[nearest] < _ON_THE_SOLE < misses[own]:
            raise FileError(
                f"{pressure.span}, the load on '{load.body}' acts under "
                f"'{footwork.names[nearest]}', {misses[own]:.2f} m from its own foot. Left and "
                "right seem to be exchanged. Correct them, or give the loads without their "
                "bodies, as OpenSim's .mot or the C3D file."
            )
        if own in feet and len(feet) > 1:
            others = [footwork.names[k] for k in sorted(feet - {own})]
            shared.append(Stance(_only(load, pressure.rows), (load.body, *others)))
            rest[pressure.rows] = 0.0
    return [Stance(replace(load, values=rest), (load.body,)), *shared]


class _Pressure:
    """One stance's centre of pressure at the motion's samples, beside the feet.

    Attributes:
        rows, samples: Those of the load, and those of the motion, that the stance covers.
        span: Its times, in words.
        mean_misses: (K,): how far (m) it lies from each sole, weighted by its force.
    """

    def __init__(self, load: MeasuredLoad, rows: slice, footwork: Footwork) -> None:
        self._footwork = footwork
        self._up = footwork.motion.plant.up
        self._outline = load.outline
        self.rows = rows
        start, end = load.time[rows][[0, -1]]
        self.span = f"from {start:.3f} to {end:.3f} s"
        self.samples = np.flatnonzero((footwork.time >= start) & (footwork.time <= end))
        sampled = resampled(footwork.time[self.samples], load.time[rows], load.values[rows])
        sizes = norm(sampled[:, :3])
        self._shares = sizes / sizes.sum()
        self._points = sampled[:, 3:6]
        self._soles = [sole[self.samples] for sole in footwork.soles]
        self._misses = np.zeros((len(self.samples), len(self._soles)))
        for k, sole in enumerate(self._soles):
            self._misses[:, k] = self._distance(sole - self._points[:, None]).min(axis=1)
        self.mean_misses: Array = self._shares @ self._misses

    def _distance(self, offsets: Array) -> Array:
        """Return the lengths of offsets (..., 3), forgiving a small difference in height."""
        forgiven = np.clip(offsets @ self._up, -_FLOOR_SLACK, _FLOOR_SLACK)
        return norm(offsets - forgiven[..., None] * self._up)

    @property
    def nearest(self) -> int:
        return int(self.mean_misses.argmin())

    @property
    def is_under_a_foot(self) -> bool:
        return bool((self.mean_misses < _NEAR_A_FOOT).any())

    def bodies(self, has_a_plate: Array) -> tuple[str, ...]:
        """Name the feet that bear this load, or else the nearest moving body."""
        footwork = self._footwork
        partners = self.partners(has_a_plate) if footwork.feet else []
        if partners or self.is_under_a_foot or footwork.motion.plant.feet:
            return tuple(footwork.names[k] for k in sorted([self.nearest, *partners]))
        tree = footwork.motion.plant.tree
        links = [
            link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)
        ]
        poses = tree.placements(footwork.motion.q[self.samples], [link.name for link in links])
        centres = apply(poses, np.array([[*link.com, 1] for link in links]))[..., :3]
        return (links[int(np.argmin(self._shares @ norm(centres - self._points[:, None])))].name,)

    def partners(self, has_a_plate: Array) -> list[int]:
        """List the feet that bear a part of this load beside the nearest.

        `has_a_plate` (N, K) marks where each foot has some load of its own.
        """
        partners = []
        for other in set(range(len(self._soles))) - {self.nearest}:
            may_bear = ~has_a_plate[self.samples, other]
            may_bear &= self._footwork.readiness[self.samples, other] > 0.5
            both_stand = self._both_stand(other)
            is_drawn = self._lies_towards(other, np.where(both_stand, 0.5, 1.0) * _ON_THE_SOLE)
            stands_on_it = False
            if self._outline is not None:
                is_over_it = is_over(self._outline, self._soles[other], self._up)
                may_bear &= is_over_it.any(axis=1)
                stands_on_it = self._shares @ (may_bear & both_stand & is_over_it.all(axis=1)) > 0.5
            if stands_on_it or self._shares @ (may_bear & is_drawn) > _SHARED_IMPULSE:
                partners.append(other)
        return partners

    def _lies_towards(self, other: int, beyond: Array) -> Array:
        """Mark where the pressure has left the nearest sole by `beyond` (m), towards another."""
        start = self._soles[self.nearest][:, 0]
        way = self._soles[other][:, 0] - start
        progress = dot(self._points - start, way) / np.maximum(dot(way, way), 1e-12)
        off_the_way = self._distance(start + progress.clip(0, 1)[:, None] * way - self._points)
        has_left = self._misses[:, self.nearest] > beyond
        return np.asarray(has_left & (progress > 0) & (off_the_way < 2 * _ON_THE_SOLE))

    def _both_stand(self, other: int) -> Array:
        """Mark where the nearest foot and another are still, and level with each other."""
        pair = [self.nearest, other]
        first, second = ((self._soles[k] @ self._up).min(axis=1) for k in pair)
        speeds = self._footwork.speeds[self.samples][:, pair]
        return np.asarray((speeds.max(axis=1) < _STILL) & (abs(first - second) < _LEVEL))


def is_over(outline: Array, points: Array, up: Array) -> Array:
    """Mark the points (..., 3) that are within a plate's corners (4, 3), as seen from above."""
    to_plane = np.transpose(plane_axes(up))
    edges = ConvexHull(outline @ to_plane).equations
    return np.asarray(((points @ to_plane) @ edges[:, :2].T + edges[:, 2] <= 0).all(axis=-1))
