"""Turn marker tracks with gaps and faults into a smooth motion, and judge how well it fits."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...core.arrays import Array, norm
from ...core.choices import Allocation
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...motion.finishing import finished
from ...motion.motion import Motion
from ...motion.provenance import Filter, FilterGroup, Provenance
from ...plant.plant import Plant
from ..consistent.fit import HELD, LEAST_MARKER_ERROR, made_consistent
from ..effects import FACTORS, with_cutoff_sensitivity
from ..smoothing import FEWEST_SAMPLES, gaps, sample_rate, smoothed
from ..states_of_postures import states_of_postures
from .cleaning import BRIDGEABLE, bridged, interpolated, seen_median, without_leaps
from .fit import MarkerFit
from .inverse_kinematics import Targets, fitted, posture_shifts, tracked

_POOR_FIT = 0.025  # m RMS over all markers; one marker may miss by twice this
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
    #: The markers, with their gaps filled.
    targets: Targets
    #: (N, markers, 3): NaN in gaps and where a sample was rejected.
    measured: Array
    #: (N, nq): the rough postures.
    q: Array
    provenance: Provenance = field(default_factory=Provenance)
    #: A fit that misses by more than this share of the model's typical length has not found the
    #: motion at all.
    hopeless: float = 0.25
    #: Adds the ground's loads to a motion, if there are any.
    with_loads: Callable[[Motion], Motion] | None = None
    #: Whether the motion is then moved until those loads, or its feet, explain it.
    is_consistent: bool = False
    #: The markers that this must not move.
    held: tuple[str, ...] = ()
    #: The frames that the motion keeps. The others still steady the smoother at its ends.
    kept: slice = field(default_factory=lambda: slice(None))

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
        # Each round drops the samples that stray from the model, and tracks again without them.
        for _ in range(6):
            guide = _with_faded_gaps(replace(targets, points=measured), time)
            postures = tracked(plant, guide, time, first, q)
            modelled = marker_positions(plant, targets.frames, postures)
            is_stray = _strays(norm(measured - modelled))
            if not is_stray.any():
                break
            measured = np.where(is_stray[..., None], np.nan, measured)
        is_unseen = np.isnan(measured[..., 0])
        rejected = _counts(targets.frames, is_unseen & ~np.isnan(targets.points[..., 0]))
        if rejected:
            counts = listed(f"{name} ({count})" for name, count in rejected.items())
            message = (
                "Samples that lay far from their tracks were treated as gaps. Check the labels "
                f"of: {counts}."
            )
            warn("stray_samples", message, markers=list(rejected))
        _check_gaps(plant, replace(targets, points=measured), guide, time, postures)

        offsets = measured - modelled
        for marker in np.flatnonzero(~is_unseen.all(axis=0)):
            modelled[:, marker] += interpolated(time, offsets[:, marker])
        filled = _counts(targets.frames, is_unseen)
        record = Provenance(gaps_filled=filled, rejected_samples=rejected)
        return cls(plant, time, replace(targets, points=modelled), measured, postures, record)

    def fit(self, filters: Filters, allocation: Allocation | None) -> MarkerFit:
        """Make the motion, check it against the markers, and test how it depends on the cut-off."""
        fit = self.kinematic_fit(filters)
        _check_misses(fit, hopeless=self.hopeless * self.plant.tree.length)
        motion = self._finished(fit, filters, allocation)
        fit = fit.following(motion)
        cutoffs = [cutoff for cutoff, _ in filters.values() if cutoff]
        if not cutoffs:
            return fit
        rates = self._rates_at_other_cutoffs(motion, filters)
        return replace(fit, motion=with_cutoff_sensitivity(motion, rates, min(cutoffs)))

    def motion(
        self, filters: Filters, allocation: Allocation | None, factor: float = 1.0
    ) -> Motion:
        """Make the motion with its inputs, with each cut-off multiplied by `factor`."""
        return self._finished(self.kinematic_fit(filters, factor), filters, allocation)

    def kinematic_fit(self, filters: Filters, factor: float = 1.0) -> MarkerFit:
        """Smooth the markers, fit postures to them and differentiate. The inputs are left zero."""
        plant = self.plant
        time = self.time
        targets, groups = self._smoothed(filters, factor)
        q, v, a, correction = states_of_postures(plant, time, fitted(plant, targets, self.q)[0])
        smoothing = Filter(method="markers: quintic spline with a Whittaker penalty", groups=groups)
        record = self.provenance.updated(filter=smoothing, projection=correction)
        u = np.zeros((len(time), len(plant.inputs)))
        activation = np.zeros((len(time), len(plant.activations)))
        motion = Motion(time, q, v, a, u, activation, plant, provenance=record).part(self.kept)
        return MarkerFit.of(motion, targets.frames, self.measured[self.kept].copy())

    def between(self, start: float | None, end: float | None) -> "Recording":
        """Keep only the frames from `start` to `end` (s)."""
        first = np.searchsorted(self.time, -np.inf if start is None else start - 1e-9)
        stop = np.searchsorted(self.time, np.inf if end is None else end + 1e-9)
        if stop - first < FEWEST_SAMPLES:
            raise AffineDriftError(
                f"a fit needs {FEWEST_SAMPLES} frames between its start and its end, and the "
                f"markers run from {self.time[0]:g} to {self.time[-1]:g} s. Widen that span."
            )
        return replace(self, kept=slice(int(first), int(stop)))

    def _finished(self, fit: MarkerFit, filters: Filters, allocation: Allocation | None) -> Motion:
        """Put a kinematic fit on its ground, and recover its inputs."""
        is_filtered = any(cutoff for cutoff, _ in filters.values())
        again = partial(self.motion, filters, allocation) if is_filtered else None
        motion = replace(fit.motion, refiltered=again)
        if self.with_loads and self.is_consistent:
            motion = made_consistent(motion, self.with_loads, marker_errors(fit, self.held))
        elif self.with_loads:
            motion = self.with_loads(motion)
        return finished(motion, self.plant.controls, allocation)

    def _smoothed(self, filters: Filters, factor: float) -> tuple[Targets, list[FilterGroup]]:
        """Smooth the markers with each cut-off multiplied by `factor`, and say what was used."""
        time = self.time
        points = self.targets.points.copy()
        weights = np.where(np.isnan(self.measured[..., 0]), _FILLED_WEIGHT, 1.0)
        used: dict[tuple[float | None, int], list[str]] = {}
        for marker, name in enumerate(self.targets.frames):
            cutoff, order = filters[name]
            if cutoff is not None and factor != 1:
                cutoff = min(cutoff * factor, 0.45 * sample_rate(time))  # below half the rate
            spline = smoothed(time, points[:, marker], cutoff, order, weights[:, marker])
            points[:, marker] = spline(time)
            used.setdefault((cutoff, order), []).append(name)
        groups = [
            FilterGroup(cutoff_hz=cutoff, order=order, markers=names)
            for (cutoff, order), names in used.items()
        ]
        return replace(self.targets, points=points), groups

    def _rates_at_other_cutoffs(
        self, motion: Motion, filters: Filters
    ) -> Iterator[tuple[Array, Array]]:
        """Yield v and a with the cut-offs multiplied by each of `FACTORS`.

        The markers move so little that one linear step will do.
        """
        usual = self._smoothed(filters, 1.0)[0][self.kept]
        others = [self._smoothed(filters, factor)[0].points[self.kept] for factor in FACTORS]
        for shift in posture_shifts(self.plant, usual, motion.q, others):
            spline = smoothed(motion.time, shift, None)
            yield motion.v + spline(motion.time, 1), motion.a + spline(motion.time, 2)


def marker_positions(plant: Plant, names: tuple[str, ...], q: Array) -> Array:
    """Return where the named frames are in the world (N, names, 3) at the postures (N, nq)."""
    return plant.tree.placements(q, names)[:, :, :3, 3]


def marker_errors(fit: MarkerFit, held: Collection[str]) -> dict[str, float]:
    """Return how far (m) the consistent fit may take each marker to be from its true place."""
    errors = {name: max(rms, LEAST_MARKER_ERROR) for name, rms in fit.rms_by_marker().items()}
    return errors | dict.fromkeys(held, HELD)


def _check_misses(fit: MarkerFit, hopeless: float) -> None:
    """Refuse a fit whose RMS miss exceeds `hopeless` (m), and warn of a poor one."""
    rms = fit.rms()
    worst = max(fit.rms_by_marker(), key=fit.rms)
    worst_rms = fit.rms(worst)
    misses = (
        f"markers miss the model by {1000 * rms:.0f} mm RMS, and '{worst}' by "
        f"{1000 * worst_rms:.0f} mm"
    )
    if rms > max(hopeless, 2 * _POOR_FIT):
        raise AffineDriftError(
            f"the {misses}, so the fit is hopeless and no result is given. Check the labels, the "
            "length unit (--length-unit), the vertical (--up) and the model."
        )
    if rms > _POOR_FIT or worst_rms > 2 * _POOR_FIT:
        message = (
            f"The {misses}. Do not rely on these results. Check the labels, the length unit and "
            "the model."
        )
        warn("poor_fit", message, severe=True, rms=rms, marker=worst)


def _with_faded_gaps(targets: Targets, time: Array) -> Targets:
    """Bridge the gaps, and fade the weights round the longer ones, so that tracking never jumps."""
    points = bridged(time, targets.points)
    fade = np.ones(points.shape[:2])
    for marker, is_unseen in enumerate(np.isnan(targets.points[..., 0]).T):
        for first, stop in gaps(is_unseen):
            start = time[first]
            end = time[stop - 1]
            is_bridged = not np.isnan(points[first, marker, 0])
            if is_bridged and end - start <= _BRIEF:
                continue
            from_gap = np.maximum(start - time, time - end)
            weight = np.sin(np.pi / 2 * np.clip(from_gap / _FADE, 0, 1))
            if is_bridged:
                weight += _BRIDGE_WEIGHT
            fade[:, marker] = np.minimum(fade[:, marker], weight)
    return replace(targets, points=points, weights=targets.weights * fade)


def _counts(names: tuple[str, ...], marked: Array) -> dict[str, int]:
    """Count the marked samples (N, markers) of each marker that has any."""
    counts = zip(names, marked.sum(axis=0).tolist(), strict=True)
    return {name: count for name, count in counts if count}


def _strays(misses: Array) -> Array:
    """Mark the misses (N, markers) that are far beyond their marker's usual one.

    One wild marker drags its neighbours' misses up too, so only each frame's worst few are taken.
    """
    usual = seen_median(misses)
    excess = np.nan_to_num(misses - usual)
    is_stray: Array = excess > _STRAY + 2 * usual
    is_stray &= excess > 0.7 * excess.max(axis=1, keepdims=True)
    return is_stray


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
            others = seen if is_bridged else guide
            if _magnification(plant, others[rows], q[rows], name) < _MOST_MAGNIFICATION:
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
    """Return how far, at worst, a unit error in the markers that are seen could misplace one."""
    state = targets.state(plant, q)
    unweighted = replace(targets, weights=np.ones_like(targets.weights), pull=0 * targets.pull)
    jacobian = unweighted.linearised(plant, state)[1] * plant.tree.step
    own = state.frames[name].jacobian[:, :3] * plant.tree.step
    normal = jacobian.mT @ jacobian + 1e-9 * plant.tree.length**2 * np.eye(len(plant.coordinates))
    covariance = own @ np.linalg.solve(normal, own.mT)
    return float(np.sqrt(np.linalg.trace(covariance).max()))
