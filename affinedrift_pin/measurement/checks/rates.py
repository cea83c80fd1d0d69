"""A rate that was given must be the derivative of the column before it, in the plant's own
convention.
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

# over each of which a change is set against its rate's integral, so that noise averages out
_WINDOWS = 40
_LEAST_MOVEMENT = 1e-2  # rad or m; with less, there is nothing to compare
# Mismatches beyond these count: in scale, and in all. A sampled acceleration misses more, since it
# may step.
_MISSCALED = {"v": 0.07, "a": 0.15}
_UNRELATED = {"v": 0.25, "a": 0.4}
_SECOND_ORDER_WINDOWS = 10  # fewer and longer, since a second difference has far more noise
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


def _changes(time: Array, base: Array, rate: Array) -> tuple[Array, Array, Array]:
    """Over each window: its middle time, the change of `base` (N, ...), and the integral of `rate`."""
    edges = np.unique(np.linspace(0, len(time) - 1, min(_WINDOWS, len(time) // 4) + 1).astype(int))
    integral = cumulative_simpson(rate, x=time, axis=0, initial=0.0)
    return (
        (time[edges[1:]] + time[edges[:-1]]) / 2,
        np.diff(base[edges], axis=0),
        np.diff(integral[edges], axis=0),
    )


def proportion(time: Array, base: Array, rate: Array, order: int) -> float:
    """How many times the first or second derivative of `base` (N,) the column `rate` is; zero if it
    is no multiple.
    """
    seen = ~np.isnan(base + rate)
    if seen.sum() < FEWEST_SAMPLES:
        return 0.0
    time = time[seen]
    base = base[seen]
    summed = rate[seen]
    edges = np.unique(np.linspace(0, len(time) - 1, _SECOND_ORDER_WINDOWS + 1).astype(int))
    for _ in range(order):
        summed = cumulative_simpson(summed, x=time, initial=0.0)
    actual, summed = (np.diff(x[edges]) / np.diff(time[edges]) for x in (base, summed))
    return _multiple(np.diff(actual, order - 1), np.diff(summed, order - 1))


def _multiple(actual: Array, summed: Array) -> float:
    """`summed` over `actual`, or zero if it is no multiple."""
    ratio = float(summed @ actual / max(actual @ actual, 1e-300))
    return ratio if norm(summed - ratio * actual) < 0.2 * norm(summed) else 0.0


def is_near(ratio: float, factor: float) -> bool:
    """Whether a ratio is that of two units. Those lie so far apart that a quarter may be allowed."""
    return 0.8 < ratio / factor < 1.25


def settle_base_velocity(samples: Samples, stated: BaseVelocity | None) -> None:
    """Put each floating joint's given rates in its own axes.

    If no convention is stated, the positions show it.
    """
    layout = samples.plant.tree.coordinates
    values = samples.values
    if stated and not any(
        samples.measured("v")[in_v : in_v + 6].all() for _, in_v in layout.floating
    ):
        raise no_effect(["base_velocity"], "no floating base's velocity is given")
    for in_q, in_v in layout.floating:
        own = slice(in_v, in_v + 6)
        if not samples.measured("v")[own].all():
            continue
        to_body = Rotation.from_quat(values["q"][:, in_q + 3 : in_q + 7]).as_matrix().mT
        convention = stated or _found_convention(samples, own, to_body)
        if convention != "local":
            values["v"][:, own] = velocity = _in_own_axes(values["v"][:, own], to_body, convention)
            if samples.measured("a")[own].any():
                values["a"][:, own] = _in_own_axes(values["a"][:, own], to_body, convention)
                values["a"][:, in_v : in_v + 3] -= cross(velocity[:, 3:], velocity[:, :3])
            samples.note(base_velocity=convention)


def _in_own_axes(rates: Array, to_body: Array, convention: str) -> Array:
    linear = rates[:, :3] if convention == "local" else apply(to_body, rates[:, :3])
    return np.hstack(
        [linear, apply(to_body, rates[:, 3:]) if convention == "world" else rates[:, 3:]]
    )


def _found_convention(samples: Samples, own: slice, to_body: Array) -> str:
    if len(samples.time) < FEWEST_SAMPLES:
        return "local"
    travel = samples.travel()[:, own]
    step = samples.plant.tree.step[own]
    misses = {}
    for convention in _CONVENTIONS:
        _, actual, summed = _changes(
            samples.time, travel, _in_own_axes(samples.values["v"][:, own], to_body, convention)
        )
        moved = max(float(np.linalg.norm(actual / step)), 1e-3)
        misses[convention] = float(np.linalg.norm((summed - actual) / step)) / moved
    best = min(misses, key=misses.__getitem__)
    if misses["local"] < max(0.01, 3 * misses[best]) or misses[best] > _UNRELATED["v"]:
        return "local"
    warn(
        "base_velocity_found",
        f"The floating base's velocity matches its positions only in {_CONVENTIONS[best]}, and is "
        f"read so. State it with --base-velocity {best}.",
        convention=best,
    )
    return best


def _slack(time: Array, rate: Array, actual: Array) -> Array:
    """How far each window's integral may miss, since a rate that steps may do so anywhere between
    two samples.
    """
    jumps = np.abs(np.diff(rate, axis=0, prepend=rate[:1]))
    implausible_values = np.gradient(time)[:, None] * jumps * (jumps > 0.3 * np.ptp(rate, axis=0))
    return np.asarray(
        _changes(time, np.cumsum(implausible_values, axis=0), rate)[1].ravel()
        + 0.05 * np.abs(actual).max()
    )


def check_rates(samples: Samples) -> bool:
    """Drop the rates that contradict the positions.

    Returns whether some velocity agrees, which confirms the clock.
    """
    part = samples.reported_part() if samples.reported.sum() >= FEWEST_SAMPLES else samples
    if len(part.time) < FEWEST_SAMPLES:
        return bool(samples.measured("v").all())
    layout = samples.plant.tree.coordinates
    travel = part.travel()
    # A floating joint's rates are judged three at a time, since one of them may be only noise.
    sets = [[int(k)] for k in layout.scalar_v]
    sets += [[v + half + k for k in range(3)] for _, v in layout.floating for half in (0, 3)]
    is_confirmed = False
    dropped = []
    kept = []
    for columns in sets:
        for rate, base in (("v", travel[:, columns]), ("a", part.values["v"][:, columns])):
            if not part.measured(rate)[columns].all():
                continue
            if not samples.measured("v")[columns].all():
                _check_acceleration_unit(part, travel, columns)
            elif not _moves(part, rate, base, columns):
                continue
            elif (mismatch := _mismatch(part, rate, base, columns)) is None:
                is_confirmed |= rate == "v"
            elif norm(np.diff(base, 2, axis=0).ravel()) < _TRACEABLE * norm(
                np.diff(base, axis=0).ravel()
            ):
                samples.values[rate][:, columns] = np.nan
                dropped.append(mismatch)
            else:
                kept.append(mismatch)
    _warn_of(kept, dropped)
    return is_confirmed


@dataclass(frozen=True)
class _Mismatch:
    heading: str
    words: str
    ratio: float
    time: float


def _warn_of(kept: list[_Mismatch], dropped: list[_Mismatch]) -> None:
    """Of two columns that disagree, the position is the one that a sensor reads, so it is believed
    if it can be.
    """
    if not (mismatches := kept + dropped):
        return
    first = mismatches[0]
    others = [item.heading for item in mismatches[1:]]
    finding = f"column '{first.heading}' {first.words}." + (
        f" Nor do these agree: {listed(others)}." if others else ""
    )
    if kept:
        message = (
            f"The {finding} The samples are too coarse to show which is right, so it "
            "is used as given. Torques, branches, work and origins may be wrong."
        )
    else:
        message = (
            f"The {finding} Such rates are ignored, and worked out afresh. Check the log's clock "
            "and its scales."
        )
    warn(
        "rate_mismatch",
        message,
        bool(kept),
        column=first.heading,
        ratio=first.ratio,
        time=first.time,
    )


def _check_acceleration_unit(samples: Samples, travel: Array, columns: list[int]) -> None:
    """With no velocity between them, an acceleration is set against the position itself."""
    for k in columns:
        ratio = proportion(samples.time, travel[:, k], samples.column("a", k), 2)
        _refuse_another_unit(
            ratio, samples.headings["a", k], f"acceleration of '{samples.position_heading(k)}'"
        )


def _refuse_another_unit(ratio: float, heading: str, of: str) -> None:
    for factor, cause in _UNIT_RATIOS.items():
        if is_near(ratio, factor) or is_near(ratio, 1 / factor):
            raise AffineDriftError(
                f"the column '{heading}' is {ratio:.3g} times the {of} in every row, so their "
                f"units differ ({cause}). State them in the headings, such as (deg/s) or (ms), or "
                "the clock's with --time-unit."
            )


def _moves(samples: Samples, rate: str, base: Array, columns: list[int]) -> bool:
    changes = _changes(samples.time, base, samples.values[rate][:, columns])[1:]
    return bool(max(np.abs(np.cumsum(x, axis=0)).max() for x in changes) >= _LEAST_MOVEMENT)


def _mismatch(samples: Samples, rate: str, base: Array, columns: list[int]) -> _Mismatch | None:
    """How these columns of the field `rate` differ from the derivative of `base` (N, columns), if
    they do.
    """
    given = samples.values[rate][:, columns]
    times, actual, summed = _changes(samples.time, base, given)
    window, worst = np.unravel_index(np.argmax(np.abs(summed - actual)), actual.shape)
    heading = samples.headings[rate, columns[worst]]
    of = (
        samples.position_heading(columns[worst])
        if rate == "v"
        else samples.headings["v", columns[worst]]
    )
    actual = actual.ravel()
    summed = summed.ravel()
    ratio = _multiple(actual, summed)
    _refuse_another_unit(ratio, heading, f"rate of '{of}'")
    if rate == "a" and (np.abs(summed - actual) <= _slack(samples.time, given, actual)).all():
        return None
    if ratio and abs(ratio - 1) > _MISSCALED[rate]:
        words = f"is {ratio:.3g} times the rate of '{of}'"
    elif norm(summed - actual) > _UNRELATED[rate] * max(norm(actual), norm(summed)):
        words = f"is not the time derivative of '{of}', least of all near {times[window]:.4g} s"
    else:
        return None
    return _Mismatch(heading, words, ratio, float(times[window]))
