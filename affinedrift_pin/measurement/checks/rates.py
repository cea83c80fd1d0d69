"""A rate that was given must be the derivative of the column before it, in the plant's own convention."""

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.spatial.transform import Rotation

from ..._arrays import Array, apply, cross, norm
from ..._errors import AffineDriftError
from ..._notices import warn
from ..reading import BaseVelocity
from ..smoothing import FEWEST_SAMPLES
from .samples import Samples

_WINDOWS = 40  # over each of which a change is set against its rate's integral, so that noise averages out
_LEAST_MOVEMENT = 1e-2  # rad or m; with less, there is nothing to compare
# Mismatches beyond these count: in scale, and in all. A sampled acceleration misses more, since it may step.
_MISSCALED, _UNRELATED = {"v": 0.07, "a": 0.15}, {"v": 0.25, "a": 0.4}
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
    return (time[edges[1:]] + time[edges[:-1]]) / 2, np.diff(base[edges], axis=0), np.diff(integral[edges], axis=0)


def settle_base_velocity(samples: Samples, stated: BaseVelocity | None) -> None:
    """Put each floating joint's given rates in its own axes. If no convention is stated, the positions show it."""
    layout, values = samples.plant.tree.coordinates, samples.values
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
    return np.hstack([linear, apply(to_body, rates[:, 3:]) if convention == "world" else rates[:, 3:]])


def _found_convention(samples: Samples, own: slice, to_body: Array) -> str:
    if len(samples.time) < FEWEST_SAMPLES:
        return "local"
    travel, step = samples.travel()[:, own], samples.plant.tree.step[own]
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
        f"The floating base's velocity matches its positions only in {_CONVENTIONS[best]}, and is read so. State it "
        f"with --base-velocity {best}.",
        convention=best,
    )
    return best


def _slack(time: Array, rate: Array, actual: Array) -> Array:
    """How far each window's integral may miss, since a rate that steps may do so anywhere between two samples."""
    jumps = np.abs(np.diff(rate, axis=0, prepend=rate[:1]))
    doubts = np.gradient(time)[:, None] * jumps * (jumps > 0.3 * np.ptp(rate, axis=0))
    return np.asarray(_changes(time, np.cumsum(doubts, axis=0), rate)[1].ravel() + 0.05 * np.abs(actual).max())


def check_rates(samples: Samples) -> bool:
    """Returns whether some velocity agrees with its position, which confirms the clock's unit."""
    if len(samples.time) < FEWEST_SAMPLES:
        return bool(samples.measured("v").all())
    layout, confirmed = samples.plant.tree.coordinates, False
    # A floating joint's rates are judged three at a time, since one of them may be only noise.
    sets = [[int(k)] for k in layout.scalar_v] + [
        [v + h + k for k in range(3)] for _, v in layout.floating for h in (0, 3)
    ]
    for rate, base in (("v", samples.travel()), ("a", samples.values["v"])):
        for columns in sets:
            if samples.measured(rate)[columns].all() and not np.isnan(base[:, columns]).any():
                confirmed |= _agrees(samples, rate, base, columns) and rate == "v"
    return confirmed


def _agrees(samples: Samples, rate: str, base: Array, columns: list[int]) -> bool:
    times, actual, summed = _changes(samples.time, base[:, columns], samples.values[rate][:, columns])
    if max(np.abs(np.cumsum(x, axis=0)).max() for x in (actual, summed)) < _LEAST_MOVEMENT:
        return False
    window, worst = np.unravel_index(np.argmax(np.abs(summed - actual)), actual.shape)
    heading = samples.headings[rate, columns[worst]]
    of = samples.position_heading(columns[worst]) if rate == "v" else samples.headings["v", columns[worst]]
    actual, summed = actual.ravel(), summed.ravel()
    ratio = float(summed @ actual / max(actual @ actual, 1e-300))
    is_proportional = ratio != 0 and norm(summed - ratio * actual) < 0.2 * norm(summed)
    for factor, cause in _UNIT_RATIOS.items():
        if is_proportional and any(0.8 < ratio**power / factor < 1.25 for power in (1, -1)):
            raise AffineDriftError(
                f"the column '{heading}' is {ratio:.3g} times the rate of '{of}' in every row, so their units differ "
                f"({cause}). State them with --angle-unit or --time-unit, or in the headings, such as (deg/s) or (ms)."
            )
    if (
        rate == "a"
        and (np.abs(summed - actual) <= _slack(samples.time, samples.values[rate][:, columns], actual)).all()
    ):
        return True
    if is_proportional and abs(ratio - 1) > _MISSCALED[rate]:
        words = f"is {ratio:.3g} times the rate of '{of}'"
    elif norm(summed - actual) > _UNRELATED[rate] * max(norm(actual), norm(summed)):
        words = f"is not the time derivative of '{of}', least of all near {times[window]:.4g} s"
    else:
        return True
    warn(
        "rate_mismatch",
        f"UNRELIABLE: the column '{heading}' {words}. It is used as given, so torques, branches, work and origins "
        "may be wrong. Correct it, or remove it to have it worked out.",
        severe=True,
        column=heading,
        ratio=ratio,
        time=float(times[window]),
    )
    return False
