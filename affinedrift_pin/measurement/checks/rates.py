"""Given velocities and accelerations, each of which must be the derivative of the column before it.

Differentiating would amplify noise. So over each of a few dozen windows, the change of that column
(the base) is set against the rate's integral.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, apply, cross, norm
from ...core.errors import AffineDriftError, listed, no_effect
from ...core.notices import warn
from ...recordings.options import BaseVelocity
from ..smoothing import FEWEST_SAMPLES
from .samples import Samples

# Within each of this many windows, the noise averages out.
_WINDOWS = 40
# A second difference has far more noise, and so needs fewer and longer ones.
_SECOND_ORDER_WINDOWS = 10
# With less movement than this (rad or m), there is nothing to compare.
_LEAST_MOVEMENT = 1e-2
# One series is a multiple of another if that explains all but this share of it.
_MOST_UNEXPLAINED = 0.2
# Mismatches beyond these shares count: in scale, and in all. A sampled acceleration misses more,
# since it may step.
_MISSCALED = {"v": 0.07, "a": 0.15}
_UNRELATED = {"v": 0.25, "a": 0.4}
# Where each step differs from the last by less than this share of itself, the samples trace a path
# that can be differentiated. Unrelated states and velocities that jump at impacts give over 1.
_TRACEABLE = 0.7
_UNIT_RATIOS = {
    180 / np.pi: "degrees and radians",
    1e3: "milliseconds or millimetres",
    1e6: "microseconds",
    1e9: "nanoseconds",
}
_CONVENTIONS = {
    "local": "its own axes",
    "world": "world axes",
    "mujoco": "MuJoCo's mix: linear in world axes, angular in its own",
}


@dataclass(frozen=True, eq=False)
class _Windows:
    """A base and its rate, compared over each window.

    Attributes:
        edges: (windows + 1,): the rows that bound the windows.
        change: (windows, k): that of the base.
        integral: (windows, k): that of the rate, which should be the same.
    """

    edges: Array
    change: Array
    integral: Array

    @property
    def error(self) -> Array:
        return np.asarray(self.integral - self.change)

    @property
    def shows_movement(self) -> bool:
        by_base = np.abs(np.cumsum(self.change, axis=0)).max()
        by_rate = np.abs(np.cumsum(self.integral, axis=0)).max()
        return bool(max(by_base, by_rate) >= _LEAST_MOVEMENT)


@dataclass(frozen=True)
class _Mismatch:
    """A rate that is not the derivative of its base.

    Attributes:
        heading: The rate's.
        finding: What is wrong, as words that follow the heading.
        ratio: The rate over the derivative, or zero if it is no multiple of it.
        time: When they differ most (s).
    """

    heading: str
    finding: str
    ratio: float
    time: float


def _window_edges(row_count: int, window_count: int) -> Array:
    return np.unique(np.linspace(0, row_count - 1, window_count + 1).astype(int))


def _compare(time: Array, base: Array, rate: Array) -> _Windows:
    """Set the change of `base` (N, k) against the integral of `rate` (N, k)."""
    edges = _window_edges(len(time), min(_WINDOWS, len(time) // 4))
    integral = cumulative_simpson(rate, x=time, axis=0, initial=0.0)
    return _Windows(edges, np.diff(base[edges], axis=0), np.diff(integral[edges], axis=0))


def derivative_ratio(time: Array, base: Array, rate: Array, order: int) -> float:
    """Return `rate` over the first or second derivative of `base`, or zero if it is no multiple.

    Both are (N,), and may have blanks.
    """
    seen = ~np.isnan(base + rate)
    if seen.sum() < FEWEST_SAMPLES:
        return 0.0
    time = time[seen]
    integral = rate[seen]
    for _ in range(order):
        integral = cumulative_simpson(integral, x=time, initial=0.0)
    edges = _window_edges(len(time), _SECOND_ORDER_WINDOWS)

    def differences(values: Array) -> Array:
        slopes = np.diff(values[edges]) / np.diff(time[edges])
        return np.asarray(np.diff(slopes, order - 1))

    return _multiple(differences(integral), differences(base[seen]))


def _multiple(values: Array, reference: Array) -> float:
    """Return `values` over `reference` by least squares, or zero if they are no multiple of it."""
    ratio = float(values @ reference / max(reference @ reference, 1e-300))
    unexplained = norm(values - ratio * reference)
    return ratio if unexplained < _MOST_UNEXPLAINED * norm(values) else 0.0


def is_near(ratio: float, factor: float) -> bool:
    """Tell whether a ratio is a unit's factor. Those lie so far apart that a quarter is allowed."""
    return 0.8 < ratio / factor < 1.25


def settle_base_velocity(samples: Samples, stated: BaseVelocity | None) -> None:
    """Put each floating joint's given rates in its own axes.

    If no convention is stated, the positions show it.
    """
    floating = samples.plant.tree.coordinates.floating
    has_v = samples.measured("v")
    given = [(in_q, in_v) for in_q, in_v in floating if has_v[in_v : in_v + 6].all()]
    if stated and not given:
        raise no_effect(["base_velocity"], "no floating base's velocity is given")
    for in_q, in_v in given:
        columns = slice(in_v, in_v + 6)
        attitude = Rotation.from_quat(samples.values["q"][:, in_q + 3 : in_q + 7])
        to_body = attitude.as_matrix().mT
        convention = stated or _find_convention(samples, columns, to_body)
        if convention == "local":
            continue
        velocity = _in_own_axes(samples.values["v"][:, columns], to_body, convention)
        samples.values["v"][:, columns] = velocity
        if samples.measured("a")[columns].any():
            acceleration = _in_own_axes(samples.values["a"][:, columns], to_body, convention)
            acceleration[:, :3] -= cross(velocity[:, 3:], velocity[:, :3])  # the axes turn
            samples.values["a"][:, columns] = acceleration
        samples.note(base_velocity=convention)


def _in_own_axes(rates: Array, to_body: Array, convention: str) -> Array:
    """Turn a floating joint's rates (N, 6) into its own axes, by rotations (N, 3, 3)."""
    linear = rates[:, :3]
    angular = rates[:, 3:]
    if convention != "local":
        linear = apply(to_body, linear)
    if convention == "world":
        angular = apply(to_body, angular)
    return np.hstack([linear, angular])


def _find_convention(samples: Samples, columns: slice, to_body: Array) -> str:
    """Return the convention in which a floating joint's velocity matches its positions.

    That is "local" unless another matches well, and far better.
    """
    if len(samples.time) < FEWEST_SAMPLES:
        return "local"
    travel = samples.travel()[:, columns]
    scale = samples.plant.tree.step[columns]
    errors = {}
    for convention in _CONVENTIONS:
        velocity = _in_own_axes(samples.values["v"][:, columns], to_body, convention)
        windows = _compare(samples.time, travel, velocity)
        moved = max(float(np.linalg.norm(windows.change / scale)), 1e-3)
        errors[convention] = float(np.linalg.norm(windows.error / scale)) / moved
    best = min(errors, key=errors.__getitem__)
    is_local_as_good = errors["local"] < max(0.01, 3 * errors[best])
    if is_local_as_good or errors[best] > _UNRELATED["v"]:
        return "local"
    message = (
        f"The floating base's velocity matches its positions only in {_CONVENTIONS[best]}, and is "
        f"read so. State it with --base-velocity {best}."
    )
    warn("base_velocity_found", message, convention=best)
    return best


def check_rates(samples: Samples) -> bool:
    """Drop the rates that contradict the positions, and refuse those in another unit.

    Of two columns that disagree, the position is the one that a sensor reads, so it is believed if
    it can be differentiated.

    Returns:
        Whether some velocity agrees, which confirms the clock.
    """
    # The part shares its arrays with the samples, and so loses what they lose.
    part = samples.reported_part() if samples.reported.sum() >= FEWEST_SAMPLES else samples
    if len(part.time) < FEWEST_SAMPLES:
        return bool(samples.measured("v").all())
    travel = part.travel()
    is_confirmed = False
    dropped = []
    kept = []
    for columns in _column_groups(samples):
        bases = {"v": travel[:, columns], "a": part.values["v"][:, columns]}
        for name, base in bases.items():
            if not part.measured(name)[columns].all():
                continue
            if not samples.measured("v")[columns].all():
                _check_acceleration_unit(part, travel, columns)
                continue
            windows = _compare(part.time, base, part.values[name][:, columns])
            if not windows.shows_movement:
                continue
            mismatch = _find_mismatch(part, name, columns, windows)
            if mismatch is None:
                is_confirmed |= name == "v"
            elif _is_traceable(base):
                samples.values[name][:, columns] = np.nan
                dropped.append(mismatch)
            else:
                kept.append(mismatch)
    if kept or dropped:
        _warn_of_mismatches(kept + dropped, is_used=bool(kept))
    return is_confirmed


def _column_groups(samples: Samples) -> list[list[int]]:
    """Group the entries of v that are judged together.

    A floating joint's are judged three at a time, since one of them may be only noise.
    """
    layout = samples.plant.tree.coordinates
    groups = [[in_v] for in_v in layout.scalar_v.tolist()]
    for _, in_v in layout.floating:
        columns = list(range(in_v, in_v + 6))
        groups += [columns[:3], columns[3:]]
    return groups


def _is_traceable(values: Array) -> bool:
    """Tell whether samples (N, k) are close enough together to be differentiated."""
    steps = np.diff(values, axis=0)
    step_changes = np.diff(steps, axis=0)
    return bool(norm(step_changes.ravel()) < _TRACEABLE * norm(steps.ravel()))


def _find_mismatch(
    samples: Samples, name: str, columns: list[int], windows: _Windows
) -> _Mismatch | None:
    """Describe how these columns of the field "v" or "a" differ from their base's derivative."""
    errors = np.abs(windows.error)
    window, worst = np.unravel_index(np.argmax(errors), errors.shape)
    in_v = columns[worst]
    heading = samples.headings[name, in_v]
    base_heading = samples.position_heading(in_v) if name == "v" else samples.headings["v", in_v]
    change = windows.change.ravel()
    integral = windows.integral.ravel()
    ratio = _multiple(integral, change)
    _refuse_another_unit(ratio, heading, f"rate of '{base_heading}'")
    if name == "a":
        slack = _slack(samples.time, samples.values["a"][:, columns], windows)
        if (errors <= slack).all():
            return None

    time = float(samples.time[windows.edges[window : window + 2]].mean())
    if ratio and abs(ratio - 1) > _MISSCALED[name]:
        finding = f"is {ratio:.3g} times the rate of '{base_heading}'"
    elif norm(integral - change) > _UNRELATED[name] * max(norm(change), norm(integral)):
        finding = f"is not the time derivative of '{base_heading}', least of all near {time:.4g} s"
    else:
        return None
    return _Mismatch(heading, finding, ratio, time)


def _slack(time: Array, rate: Array, windows: _Windows) -> Array:
    """Return how far (windows, k) the integral of `rate` (N, k) may miss in each window.

    A rate that steps may do so anywhere between two samples.
    """
    changes = np.abs(np.diff(rate, axis=0, prepend=rate[:1]))
    is_step = changes > 0.3 * np.ptp(rate, axis=0)
    uncertainty = np.cumsum(np.gradient(time)[:, None] * changes * is_step, axis=0)
    of_steps = np.diff(uncertainty[windows.edges], axis=0)
    return np.asarray(of_steps + 0.05 * np.abs(windows.change).max())


def _check_acceleration_unit(samples: Samples, travel: Array, columns: list[int]) -> None:
    """Set accelerations against the positions themselves, where no velocity lies between them."""
    for in_v in columns:
        ratio = derivative_ratio(samples.time, travel[:, in_v], samples.column("a", in_v), order=2)
        expected = f"acceleration of '{samples.position_heading(in_v)}'"
        _refuse_another_unit(ratio, samples.headings["a", in_v], expected)


def _refuse_another_unit(ratio: float, heading: str, expected: str) -> None:
    """Refuse a column that is `ratio` times what is `expected`, if a unit explains that."""
    for factor, cause in _UNIT_RATIOS.items():
        if is_near(ratio, factor) or is_near(ratio, 1 / factor):
            raise AffineDriftError(
                f"the column '{heading}' is {ratio:.3g} times the {expected} in every row, so "
                f"their units differ ({cause}). State them in the headings, such as (deg/s) or "
                "(ms), or the clock's with --time-unit."
            )


def _warn_of_mismatches(mismatches: list[_Mismatch], is_used: bool) -> None:
    """Give one warning for them all, which is severe if the first `is_used` all the same."""
    first, *others = mismatches
    message = f"The column '{first.heading}' {first.finding}."
    if others:
        message += f" Nor do these agree: {listed(other.heading for other in others)}."
    if is_used:
        message += (
            " The samples are too coarse to show which is right, so it is used as given. Torques, "
            "branches, work and origins may be wrong."
        )
    else:
        message += (
            " Such rates are ignored, and worked out afresh. Check the log's clock and its scales."
        )
    warn(
        "rate_mismatch",
        message,
        severe=is_used,
        column=first.heading,
        ratio=first.ratio,
        time=first.time,
    )
