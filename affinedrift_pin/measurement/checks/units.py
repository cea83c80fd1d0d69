"""Columns that state no unit. Each is read as SI, unless the data say that it may not be."""

from math import tau

import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import listed
from ...core.notices import warn
from ...description.robot import Joint
from ...motion.motion import LARGE_ANGLE
from .angles import scalar_joints
from .rates import derivative_ratio, is_near
from .samples import ColumnKey, Samples

_DEGREES_PER_RADIAN = 180 / np.pi
# A value under this is zero in any unit.
_ZERO = 1e-6
# A joint that seems to turn faster than this (rad/s) is taken to be in degrees.
_FASTEST_SPIN = 100.0
# An angle beyond this, within its joint's range, is taken for a shaft's radians.
_MOST_DEGREES = 1000
# A base that seems to move faster than this (m/s) is in millimetres.
_FASTEST_BASE = 150.0
# Millimetres give over this many times a slide's reach, for all but the smallest movements.
_FAR_OUT_OF_RANGE = 20.0


def check_units(samples: Samples) -> None:
    """Settle the unit of each column that states none, or refuse it if it may not be SI."""
    _settle_mixed_angles(samples)
    _refuse_degrees(samples)
    _refuse_millimetres(samples)


def _settle_mixed_angles(samples: Samples) -> None:
    """Beside columns in degrees, read a bare one in the unit that its joint's others show."""
    for in_q, in_v, _ in scalar_joints(samples.plant):
        orders = {("q", in_q): 0, ("v", in_v): 1, ("a", in_v): 2}
        stated = next((key for key in orders if key in samples.stated), None)
        for key in orders:
            if stated and key in samples.unit_in_doubt:
                _settle(samples, key, stated, orders[key] - orders[stated])
    undecided = []
    for key in sorted(samples.unit_in_doubt):
        if (np.abs(samples.column(*key)) > _ZERO).any():
            undecided.append(samples.headings[key])
    if undecided:
        raise samples.refusal(
            f"the table speaks of degrees, but these columns state no unit: {listed(undecided)}. "
            f"Write each one's in its heading, as in '{undecided[0]} (deg)'. If they all have the "
            "same, give it with --angle-unit."
        )


def _settle(samples: Samples, bare: ColumnKey, stated: ColumnKey, order: int) -> None:
    """Convert a bare column if a stated one shows it to be in radians or in degrees.

    The bare column is this order of derivative of the stated one or, if negative, its integral.
    """
    base, rate = (stated, bare) if order > 0 else (bare, stated)
    ratio = derivative_ratio(samples.time, samples.column(*base), samples.column(*rate), abs(order))
    if not ratio:
        return
    bare_over_stated = ratio ** np.sign(order)
    for per_radian in (1.0, _DEGREES_PER_RADIAN):
        if is_near(bare_over_stated, per_radian):
            samples.column(*bare)[:] /= per_radian
            samples.unit_in_doubt.remove(bare)
            samples.stated.add(bare)


def _refuse_degrees(samples: Samples) -> None:
    """Refuse bare angles that look like degrees, and warn of other large ones in a file."""
    in_degrees = {}  # by heading, the cell that shows it
    in_either = []
    for in_q, _, joint in scalar_joints(samples.plant):
        if joint.kind == "prismatic" or ("q", in_q) in samples.stated:
            continue
        column = samples.column("q", in_q)
        seen = ~np.isnan(column)
        heading = samples.headings["q", in_q]
        place, largest = _largest_cell(samples, in_q)
        if _looks_like_degrees(samples.time[seen], column[seen], joint):
            in_degrees[heading] = f"{place}: the value {largest:g}"
        elif abs(largest) > LARGE_ANGLE and samples.is_file:
            message = (
                f"'{heading}' reaches {largest:.4g} with no unit stated. It is read as radians."
            )
            warn("large_angle", message, column=heading)
        elif abs(largest) > _ZERO:
            in_either.append(heading)
    if not in_degrees:
        return
    first, *others = in_degrees
    message = f"{in_degrees[first]} looks like degrees, but no unit is stated."
    if others:
        message += f" So do: {listed(others)}."
    if samples.is_file:
        message += f" Write the unit in the heading, as in '{first} (deg)' or '{first} (rad)'."
    # One unit for all is offered only where most columns plainly have it, since it would convert
    # the others too.
    if len(in_either) < len(in_degrees) or not samples.is_file:
        message += " If all the angles have one unit, give it with --angle-unit deg or rad."
    if in_either:
        message += f" These could be in either: {listed(in_either)}."
    raise samples.refusal(message)


def _looks_like_degrees(time: Array, angles: Array, joint: Joint) -> bool:
    """Tell whether angles (N,) pass a turn, and are out of range or unlike a spinning shaft's.

    A shaft starts near zero, keeps to one direction and to a possible speed, and does not come to
    rest short of 360.
    """
    largest = np.abs(angles).max()
    if largest <= LARGE_ANGLE:
        return False
    if largest > _reach(joint) + 0.5:
        return True
    if largest >= _MOST_DEGREES:
        return False
    starts_far_out = abs(angles[0]) > LARGE_ANGLE
    if starts_far_out:
        return True
    rise = (angles - np.minimum.accumulate(angles)).max()
    fall = (np.maximum.accumulate(angles) - angles).max()
    goes_both_ways = min(rise, fall) > 2 * tau
    speeds = np.abs(np.diff(angles) / np.diff(time))
    is_too_fast = speeds.max() > min(joint.velocity, _FASTEST_SPIN)
    later_speeds = speeds[len(speeds) // 2 :]
    comes_to_rest = 2 * tau < largest <= 360 and later_speeds.min() < 0.1 * speeds.max()
    return bool(goes_both_ways or is_too_fast or comes_to_rest)


def _refuse_millimetres(samples: Samples) -> None:
    """Refuse a slide that goes far out of range, or a floating base that moves far too fast."""
    advice = "Write (mm) or (m) in the heading." if samples.is_file else "Use metres."
    for in_q, _, joint in scalar_joints(samples.plant):
        if joint.kind != "prismatic" or ("q", in_q) in samples.stated:
            continue
        place, largest = _largest_cell(samples, in_q)
        if abs(largest) > _FAR_OUT_OF_RANGE * _reach(joint):
            finding = f"the value {largest:g} looks like millimetres, but no unit is stated"
            raise samples.refusal(f"{place}: {finding}. {advice}")
    for in_q, _ in samples.plant.tree.coordinates.floating:
        if len(samples.time) < 2 or ("q", in_q) in samples.stated:
            continue
        steps = norm(np.diff(samples.values["q"][:, in_q : in_q + 3], axis=0))
        speed = np.nanquantile(steps / np.diff(samples.time), 0.75)
        if speed > _FASTEST_BASE:
            finding = f"the base moves at {speed:.3g} a second, which looks like millimetres"
            raise samples.refusal(f"column '{samples.headings['q', in_q]}': {finding}. {advice}")


def _reach(joint: Joint) -> float:
    """Return how far from zero a joint's range goes."""
    return max(-joint.lower, joint.upper)


def _largest_cell(samples: Samples, in_q: int) -> tuple[str, float]:
    """Return the place and the value of a position's reading that is farthest from zero."""
    column = samples.column("q", in_q)
    row = int(np.nanargmax(np.abs(column)))
    return samples.place("q", in_q, row), float(column[row])
