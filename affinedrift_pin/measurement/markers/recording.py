"""From marker tracks with gaps and faults to a smooth motion, and how well it fits them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...affine.projection import close_in_place
from ...core.arrays import Array, norm
from ...core.choices import Allocation
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...motion.finishing import finished
from ...motion.motion import Motion
from ...motion.provenance import Correction, Filter, FilterGroup, Provenance
from ...plant.plant import Plant
from ..effects import FACTORS, with_cutoff_sensitivity
from ..smoothing import FEWEST_SAMPLES, gaps, sample_rate, smoothed
from .cleaning import BRIDGEABLE, bridged, interpolated, seen_median, without_leaps
from .fit import MarkerFit
from .inverse_kinematics import Targets, fitted, posture_shifts, tracked

POOR_FIT = 0.025  # m RMS
_FADE = 0.05  # s over which a marker's weight falls before a gap and returns after it
_BRIEF = 0.03  # s: a bridge across so short a gap is as good as the marker
_BRIDGE_WEIGHT = 0.1  # in tracking, for a longer bridge: it matters only where no other marker does
_FILLED_WEIGHT = 0.002  # in smoothing
_STRAY = 0.06  # m beyond its own usual miss, at which a sample is a mislabelled or ghost marker
# An unseen marker is placed by the others if their errors reach it magnified by less than this.
_MOST_MAGNIFICATION = 40.0

#: Each marker's cut-off (Hz, or None for none) and the smoother's order.
Filters = Mapping[str, tuple[float | None, int]]


@dataclass(frozen=True, eq=False)
class Recording:
    """Markers made complete, with rough postures that follow them without a jump."""

    plant: Plant
    time: Array
    targets: Targets  # gaps filled
    measured: Array  # (N, markers, 3): NaN in gaps and where a sample was rejected
    q: Array
    provenance: Provenance = field(default_factory=Provenance)
    #: A fit that misses by more than this share of the model's typical length has not found the
    #: motion at all.
    hopeless: float = 0.25
    #: Adds the ground's measured loads to a motion, if there are any.
    with_loads: Callable[[Motion], Motion] | None = None

    @classmethod
    def of(cls, plant: Plant, targets: Targets, time: Array, first: int, q: Array) -> "Recording":
        """Track from the instant `first`, whose posture is near q (nq,).

        A gap is filled with the model's own marker plus the offset that the real one had on either
        side.
        """
        if len(time) < FEWEST_SAMPLES:
            raise AffineDriftError(
                f"there are {len(time)} frames, and a fit needs at least {FEWEST_SAMPLES}."
            )
        measured = without_leaps(targets.points)
        for _ in range(6):
            guide = with_faded_gaps(replace(targets, points=measured), time)
            postures = tracked(plant, guide, time, first, q)
            model = marker_positions(plant, targets.frames, postures)
            stray = _strays(norm(measured - model))
            if not stray.any():
                break
            measured = np.where(stray[..., None], np.nan, measured)
        unseen = np.isnan(measured[..., 0])
        rejected = unseen & ~np.isnan(targets.points[..., 0])
        if rejected.any():
            counts = [
                f"{name} ({count})" for name, count in _counts(targets.frames, rejected).items()
            ]
            message = (
                "Samples that lay far from their tracks were treated as gaps. Check the labels "
                f"of: {listed(counts)}."
            )
            warn("stray_samples", message, markers=list(_counts(targets.frames, rejected)))
        _check_gaps(plant, replace(targets, points=measured), guide, time, postures)
        complete = model.copy()
        for marker in np.flatnonzero(~unseen.all(axis=0)):
            complete[:, marker] += interpolated(time, (measured - model)[:, marker])
        record = Provenance(
            gaps_filled=_counts(targets.frames, unseen),
            rejected_samples=_counts(targets.frames, rejected),
        )
        return cls(plant, time, replace(targets, points=complete), measured, postures, record)

    def _smoothed(self, filters: Filters, factor: float) -> tuple[Targets, list[FilterGroup]]:
        """The markers, smoothed with each cut-off multiplied by `factor`."""
        time = self.time
        points = self.targets.points.copy()
        used: dict[tuple[float | None, int], list[str]] = {}
        for marker, name in enumerate(self.targets.frames):
            cutoff, order = filters[name]
            cutoff = (
                cutoff
                if cutoff is None or factor == 1
                else min(cutoff * factor, 0.45 * sample_rate(time))
            )
            weights = np.where(np.isnan(self.measured[:, marker, 0]), _FILLED_WEIGHT, 1.0)
            points[:, marker] = smoothed(time, points[:, marker], cutoff, order, weights)(time)
            used.setdefault((cutoff, order), []).append(name)
        groups = [
            FilterGroup(cutoff_hz=cutoff, order=order, markers=names)
            for (cutoff, order), names in used.items()
        ]
        return replace(self.targets, points=points), groups

    def _rates_at(self, motion: Motion, filters: Filters) -> Iterator[tuple[Array, Array]]:
        """v and a at each of the guard's other cut-offs.

        The markers move so little that one linear step will do.
        """
        plant = self.plant
        usual = self._smoothed(filters, 1.0)[0]
        others = [self._smoothed(filters, factor)[0].points for factor in FACTORS]
        for shift in posture_shifts(plant, usual, motion.q, others):
            spline = smoothed(self.time, shift, None)
            yield motion.v + spline(self.time, 1), motion.a + spline(self.time, 2)

    def motion(
        self, filters: Filters, allocation: Allocation | None, factor: float = 1.0
    ) -> Motion:
        """Smooth the markers, with each cut-off multiplied by `factor`; fit; differentiate; recover
        the inputs.
        """
        plant = self.plant
        time = self.time
        layout = self.plant.tree.coordinates
        targets, groups = self._smoothed(filters, factor)
        q = layout.continuous(fitted(plant, targets, self.q)[0])
        if plant.constraints.count:
            q = plant.constraints.closed(q, hold_prescribed=False)[0]
        spline = smoothed(time, q, None)
        q, v, a = layout.from_position_rates(q, spline(time, 1), spline(time, 2))
        correction = close_in_place(plant, q, v, a)
        smoothing = Filter(method="markers: quintic spline with a Whittaker penalty", groups=groups)
        record = self.provenance.updated(filter=smoothing, projection=Correction.of(correction))
        u, activation = (
            np.zeros((len(time), len(names))) for names in (plant.inputs, plant.activations)
        )
        again = partial(self.motion, filters, allocation) if smoothing.cutoffs else None
        motion = Motion(time, q, v, a, u, activation, plant, provenance=record, refiltered=again)
        if self.with_loads:
            motion = self.with_loads(motion)
        return finished(motion, plant.controls, allocation)

    def fit(self, filters: Filters, allocation: Allocation | None) -> MarkerFit:
        motion = self.motion(filters, allocation)
        names = self.targets.frames
        errors = norm(marker_positions(motion.plant, names, motion.q) - self.measured)
        fit = MarkerFit(motion, names, self.measured.copy(), errors)
        by_marker = fit.rms_by_marker()
        worst = max(by_marker, key=by_marker.__getitem__)
        if fit.rms() > max(self.hopeless * self.plant.tree.length, 2 * POOR_FIT):
            raise AffineDriftError(
                f"the markers miss the model by {1000 * fit.rms():.0f} mm RMS, and '{worst}' by "
                f"{1000 * by_marker[worst]:.0f} mm, so the fit is hopeless and no result is "
                "given. Check the labels, the length unit (--length-unit), the vertical (--up) "
                "and the model."
            )
        if fit.rms() > POOR_FIT or by_marker[worst] > 2 * POOR_FIT:
            warn(
                "poor_fit",
                f"The markers miss the model by {1000 * fit.rms():.0f} mm RMS, and "
                f"'{worst}' by {1000 * by_marker[worst]:.0f} mm. Do not rely on these results. "
                "Check the labels, the length unit and the model.",
                severe=True,
                rms=fit.rms(),
                marker=worst,
            )
        if cutoffs := [cutoff for cutoff, _ in filters.values() if cutoff]:
            others = self._rates_at(motion, filters)
            fit = replace(fit, motion=with_cutoff_sensitivity(motion, others, min(cutoffs)))
        return fit


def marker_positions(plant: Plant, names: tuple[str, ...], q: Array) -> Array:
    return plant.tree.placements(q, names)[:, :, :3, 3]


def with_faded_gaps(targets: Targets, time: Array) -> Targets:
    """Targets that can be tracked without a jump: gaps are bridged, and weights fade before the
    longer ones.
    """
    points = bridged(time, targets.points)
    fade = np.ones(points.shape[:2])
    for marker, unseen in enumerate(np.isnan(targets.points[..., 0]).T):
        for first, stop in gaps(unseen):
            floor = 0.0 if np.isnan(points[first, marker, 0]) else _BRIDGE_WEIGHT
            if not floor or time[stop - 1] - time[first] > _BRIEF:
                distance = np.maximum(np.maximum(time[first] - time, time - time[stop - 1]), 0)
                fade[:, marker] = np.minimum(
                    fade[:, marker], floor + np.sin(np.pi / 2 * np.minimum(distance / _FADE, 1))
                )
    return replace(targets, points=points, weights=targets.weights * fade)


def _counts(names: tuple[str, ...], marked: Array) -> dict[str, int]:
    return {
        name: int(count) for name, count in zip(names, marked.sum(axis=0), strict=True) if count
    }


def _strays(misses: Array) -> Array:
    """One wild marker drags its neighbours' misses up too, so only each frame's worst few are
    taken.
    """
    usual = seen_median(misses)
    excess = np.nan_to_num(misses - usual)
    return np.asarray(
        (excess > _STRAY + 2 * usual) & (excess > 0.7 * excess.max(axis=1, keepdims=True))
    )


def _check_gaps(plant: Plant, seen: Targets, guide: Targets, time: Array, q: Array) -> None:
    """Refuse a gap that nothing can fill, and warn of one whose filling is a guess."""
    guessed = []
    long = []
    for marker, name in enumerate(seen.frames):
        for first, stop in gaps(np.isnan(seen.points[:, marker, 0])):
            span = time[stop - 1] - time[first]
            is_bridged = not np.isnan(guide.points[first, marker, 0])
            if is_bridged and span <= _BRIEF:
                continue
            place = f"{name} from {time[first]:.3f} to {time[stop - 1]:.3f} s"
            rows = np.unique(np.linspace(first, stop - 1, 9).astype(int))
            if (
                _magnification(plant, (seen if is_bridged else guide)[rows], q[rows], name)
                < _MOST_MAGNIFICATION
            ):
                if span > BRIDGEABLE:
                    long.append(place)
            elif is_bridged:
                guessed.append(place)
            else:
                raise AffineDriftError(
                    f"the other markers do not show where {place} is, and that gap cannot be "
                    "bridged: it is at an end of the motion, or too long for so fast a marker. "
                    "Fill or relabel it in the capture software, or crop the trial."
                )
    if guessed:
        message = (
            "Do not rely on the motion near these gaps, which only interpolation could fill: "
            f"{listed(guessed)}."
        )
        warn("guessed_gaps", message, severe=True, gaps=guessed)
    if long:
        message = (
            "Long marker gaps were filled from the model, so the motion there is less certain: "
            f"{listed(long)}."
        )
        warn("long_gaps", message, gaps=long)


def _magnification(plant: Plant, targets: Targets, q: Array, name: str) -> float:
    """How far a frame could be misplaced, at worst, by a unit error in the markers that are seen."""
    state = targets.state(plant, q)
    unweighted = replace(targets, weights=np.ones_like(targets.weights), pull=0 * targets.pull)
    jacobian = unweighted.linearised(plant, state)[1] * plant.tree.step
    own = state.frames[name].jacobian[:, :3] * plant.tree.step
    normal = jacobian.mT @ jacobian + 1e-9 * plant.tree.length**2 * np.eye(len(plant.coordinates))
    return float(np.sqrt(np.trace(own @ np.linalg.solve(normal, own.mT), axis1=1, axis2=2).max()))
