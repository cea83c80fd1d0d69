"""Columns that state no unit. Each is read as SI, unless the data say that it may not be."""

import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import listed
from ...core.notices import warn
from ...motion.motion import LARGE_ANGLE
from .angles import scalar_joints
from .rates import is_near, proportion
from .samples import Samples

_TURN = 2 * np.pi
_DEGREES = 180 / np.pi
_FASTEST_BASE = 150.0  # m/s; a base that seems faster is in millimetres
# times a slide's reach, which millimetres give for all but the smallest movements
_FAR_OUT_OF_RANGE = 20.0
_ZERO = 1e-6  # in any unit


def check_units(samples: Samples) -> None:
    _settle_mixed_angles(samples)
    _refuse_degrees(samples)
    _refuse_millimetres(samples)


def _settle_mixed_angles(samples: Samples) -> None:
    """Beside columns in degrees, a bare one is read in the unit that its joint's other columns
    show, or refused.
    """
    for in_q, in_v, _ in scalar_joints(samples.plant):
        levels = [("q", in_q), ("v", in_v), ("a", in_v)]
        known = [k for k, key in enumerate(levels) if key in samples.stated]
        for level, key in enumerate(levels):
            if key in samples.unit_in_doubt and known:
                _settle(samples, key, levels[known[0]], level - known[0])
    undecided = [
        key for key in sorted(samples.unit_in_doubt) if (np.abs(samples.column(*key)) > _ZERO).any()
    ]
    if headings := [samples.headings[key] for key in undecided]:
        raise samples.refusal(
            f"the table speaks of degrees, but these columns state no unit: {listed(headings)}. "
            f"Write each one's in its heading, as in '{headings[0]} (deg)'. If they all have the "
            "same, give it with --angle-unit."
        )


def _settle(samples: Samples, bare: tuple[str, int], stated: tuple[str, int], order: int) -> None:
    """The bare column is this order of derivative of the stated one, or with a negative order its
    integral.
    """
    base, rate = (stated, bare) if order > 0 else (bare, stated)
    ratio = proportion(samples.time, samples.column(*base), samples.column(*rate), abs(order))
    for per_radian in (1.0, _DEGREES) if ratio else ():
        if is_near(ratio ** np.sign(order), per_radian):
            samples.column(*bare)[:] /= per_radian
            samples.unit_in_doubt.remove(bare)
            samples.stated.add(bare)


def _refuse_degrees(samples: Samples) -> None:
    places = {}
    small = []
    for in_q, _, joint in scalar_joints(samples.plant):
        if joint.kind == "prismatic" or ("q", in_q) in samples.stated:
            continue
        seen = ~np.isnan(samples.column("q", in_q))
        angles = samples.column("q", in_q)[seen]
        heading = samples.headings["q", in_q]
        place, largest = _largest(samples, in_q)
        if _looks_like_degrees(
            samples.time[seen], angles, max(-joint.lower, joint.upper), joint.velocity
        ):
            places[heading] = f"{place}: the value {largest:g}"
        elif abs(largest) > LARGE_ANGLE and samples.is_file:
            message = (
                f"'{heading}' reaches {largest:.4g} with no unit stated. It is read as radians."
            )
            warn("large_angle", message, column=heading)
        elif abs(largest) > _ZERO:
            small.append(heading)
    if not places:
        return
    first, *others = places
    message = f"{places[first]} looks like degrees, but no unit is stated."
    message += f" So do: {listed(others)}." if others else ""
    if samples.is_file:
        message += f" Write the unit in the heading, as in '{first} (deg)' or '{first} (rad)'."
    # One unit for all is offered only where most columns plainly have it, since it would convert
    # the others too.
    if len(small) < len(places) or not samples.is_file:
        message += " If all the angles have one unit, give it with --angle-unit deg or rad."
    if small:
        message += f" These could be in either: {listed(small)}."
    raise samples.refusal(message)


def _looks_like_degrees(time: Array, angles: Array, reach: float, top_speed: float) -> bool:
    """Beyond a turn, and either out of range or unlike a shaft that is simply spinning up from near
    zero.
    """
    largest = np.abs(angles).max()
    if largest <= LARGE_ANGLE or largest > reach + 0.5:
        return bool(largest > LARGE_ANGLE)
    rise = (angles - np.minimum.accumulate(angles)).max()
    fall = (np.maximum.accumulate(angles) - angles).max()
    rates = np.abs(np.diff(angles) / np.diff(time))
    fastest = rates.max(initial=0.0)
    comes_to_rest = (
        rates.size > 0 and largest <= 360 and rates[len(rates) // 2 :].min() < 0.1 * fastest
    )
    unlike_spin = (
        abs(angles[0]) > LARGE_ANGLE
        or min(rise, fall) > 2 * _TURN
        or fastest > min(top_speed, 100.0)
    )
    return bool((unlike_spin or (comes_to_rest and largest > 2 * _TURN)) and largest < 1000)


def _refuse_millimetres(samples: Samples) -> None:
    fix = "Write (mm) or (m) in the heading." if samples.is_file else "Use metres."
    for in_q, _, joint in scalar_joints(samples.plant):
        if joint.kind == "prismatic" and ("q", in_q) not in samples.stated:
            place, largest = _largest(samples, in_q)
            if abs(largest) > _FAR_OUT_OF_RANGE * max(-joint.lower, joint.upper):
                finding = f"the value {largest:g} looks like millimetres, but no unit is stated"
                raise samples.refusal(f"{place}: {finding}. {fix}")
    for in_q, _ in samples.plant.tree.coordinates.floating if len(samples.time) > 1 else ():
        steps = norm(np.diff(samples.values["q"][:, in_q : in_q + 3], axis=0))
        speed = np.nanquantile(steps / np.diff(samples.time), 0.75)
        if speed > _FASTEST_BASE and ("q", in_q) not in samples.stated:
            finding = f"the base moves at {speed:.3g} a second, which looks like millimetres"
            raise samples.refusal(f"column '{samples.headings['q', in_q]}': {finding}. {fix}")


def _largest(samples: Samples, in_q: int) -> tuple[str, float]:
    """The place and the value of a position's entry that is farthest from zero."""
    row = int(np.nanargmax(np.abs(samples.column("q", in_q))))
    return samples.place("q", in_q, row), float(samples.column("q", in_q)[row])
