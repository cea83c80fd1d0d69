"""Positions that are right but written another way: in other units, a turn away, or as an equivalent set."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from ..._arrays import Array, norm
from ..._errors import AffineDriftError, listed
from ..._notices import warn
from ...description.robot import Joint
from ...motion.trajectory import LARGE_ANGLE
from ...plant.system import System
from .samples import Samples

_TURN = 2 * np.pi
_FASTEST_BASE = 150.0  # m/s; a base that seems faster is in millimetres


def check_units(samples: Samples) -> None:
    layout, q = samples.plant.tree.coordinates, samples.values["q"]
    for in_q, in_v, joint in _scalar_joints(samples.plant):
        if in_q in samples.stated:
            continue
        seen = np.flatnonzero(~np.isnan(q[:, in_q]))
        row = int(seen[np.argmax(np.abs(q[seen, in_q]))])
        largest, reach = q[row, in_q], max(abs(joint.lower), abs(joint.upper))
        place = f"{samples.place('q', in_q, row)}: the value {largest:g} looks like"
        if layout.is_length[in_v]:
            if abs(largest) > 20 * reach:
                fix = (
                    f"Write '{joint.name} (mm)' or '{joint.name} (m)' in the heading"
                    if samples.is_file
                    else "Use metres"
                )
                samples.doubt_unit(f"{place} millimetres, but no unit is stated. {fix}.", joint.name)
        elif _looks_like_degrees(samples.time[seen], q[seen, in_q], reach, joint.velocity):
            fix = f"State it with --angle-unit deg or rad, or write '{joint.name} (deg)' in the heading"
            samples.doubt_unit(f"{place} degrees, but no unit is stated. {fix}.", joint.name)
        elif abs(largest) > LARGE_ANGLE and samples.is_file:
            message = f"'{joint.name}' reaches {largest:.4g} with no unit stated. It is read as radians."
            warn("large_angle", message, joint=joint.name)
    for in_q, _ in layout.floating if len(q) > 1 else ():
        speed = np.nanquantile(norm(np.diff(q[:, in_q : in_q + 3], axis=0)) / np.diff(samples.time), 0.75)
        if speed > _FASTEST_BASE and in_q not in samples.stated:
            heading = samples.headings["q", in_q]
            message = f"column '{heading}': the base moves at {speed:.3g} a second, which looks like millimetres."
            samples.doubt_unit(f"{message} Write (mm) or (m) in the headings of its position.", heading)


def _scalar_joints(plant: System) -> Iterator[tuple[int, int, Joint]]:
    """Each joint with one coordinate, after its places in q and in v."""
    layout, joints = plant.tree.coordinates, {joint.name: joint for joint in plant.tree.built.joints}
    for in_q, in_v in zip(layout.scalar_q.tolist(), layout.scalar_v.tolist(), strict=True):
        yield in_q, in_v, joints[layout.names[in_v]]


def _looks_like_degrees(time: Array, angles: Array, reach: float, top_speed: float) -> bool:
    """Beyond a turn, and either out of range or unlike a shaft that is simply spinning up from near zero."""
    largest = np.abs(angles).max()
    if largest <= LARGE_ANGLE or largest > reach + 0.5:
        return bool(largest > LARGE_ANGLE)
    rise, fall = (angles - np.minimum.accumulate(angles)).max(), (np.maximum.accumulate(angles) - angles).max()
    rates = np.abs(np.diff(angles) / np.diff(time))
    fastest = rates.max(initial=0.0)
    comes_to_rest = rates.size > 0 and largest <= 360 and rates[len(rates) // 2 :].min() < 0.1 * fastest
    unlike_spin = abs(angles[0]) > LARGE_ANGLE or min(rise, fall) > 2 * _TURN or fastest > min(top_speed, 100.0)
    return bool((unlike_spin or (comes_to_rest and largest > 2 * _TURN)) and largest < 1000)


def unwrap(samples: Samples) -> None:
    for in_q, in_v, joint in _scalar_joints(samples.plant):
        if joint.kind == "prismatic":
            continue
        column = samples.values["q"][:, in_q]
        seen = np.flatnonzero(~np.isnan(column))
        unwrapped = _unwrapped(samples.time[seen], column[seen], samples.values["v"][seen, in_v], joint)
        if (unwrapped != column[seen]).any():
            column[seen] = unwrapped
            samples.note(unwrapped=[*samples.record.unwrapped, joint.name])


def _unwrapped(time: Array, angles: Array, velocity: Array, joint: Joint) -> Array:
    span, steps = joint.upper - joint.lower, np.diff(angles)
    if (span < 6 and joint.lower <= angles.min() and angles.max() <= joint.upper) or not steps.size:
        return angles
    expected = np.nan_to_num(velocity[1:] + velocity[:-1]) / 2 * np.diff(time)
    # Within one turn, every large jump is a wrap. Over more, only one that lands a whole turn from the trend is.
    is_within_a_turn = np.ptp(angles) <= _TURN + 1e-2
    if not is_within_a_turn:
        expected = median_filter(steps / np.diff(time), 5, mode="mirror") * np.diff(time)
    turns = np.round((expected - steps) / _TURN)
    is_wrap = np.abs(steps) > 1.0 if is_within_a_turn else np.abs(steps + _TURN * turns - expected) < 0.5
    unwrapped = angles + _TURN * np.r_[0, np.cumsum(turns * is_wrap)]
    if span < _TURN + 0.1:
        unwrapped += _TURN * np.round((joint.lower + joint.upper - unwrapped.max() - unwrapped.min()) / (2 * _TURN))
    return np.asarray(unwrapped)


def unflip(samples: Samples) -> None:
    """Three angles about one point have a second set that gives the same posture. Keep to the first row's."""
    q = samples.values["q"]
    if not (np.abs(np.diff(q, axis=0)) > 1.0).any():
        return
    for joints, mirror in _gimbals(samples.plant):
        in_v = samples.plant.tree.coordinates.indices(joints)
        # Whether given rates and torques went over to the other set too cannot be known.
        if samples.measured("v")[in_v].any() or samples.measured("u").any():
            continue
        columns = np.array([samples.plant.positions.index(name) for name in joints])
        seen = np.flatnonzero(~np.isnan(q[:, columns]).any(axis=1))
        angles = q[np.ix_(seen, columns)]
        other = _other_set(angles, mirror)
        straight, across = (norm((x[1:] - angles[:-1] + np.pi) % _TURN - np.pi) for x in (angles, other))
        flipped = np.r_[0, np.cumsum((straight > 1.0) & (across < straight / 3))] % 2 == 1
        if flipped.any():
            q[np.ix_(seen, columns)] = np.unwrap(np.where(flipped[:, None], other, angles), axis=0)
            samples.note(unflipped=[*samples.record.unflipped, *joints])


def _other_set(angles: Array, mirror: float) -> Array:
    return np.asarray(angles * (1, -1, 1) + (np.pi, mirror, np.pi))


def _gimbals(plant: System) -> Iterator[tuple[list[str], float]]:
    """Each three joints in a row that have a second set, and the angle that the middle one is taken from in it."""
    tree, layout = plant.tree, plant.tree.coordinates
    turning = {tree.carrier(joint.child): joint for _, _, joint in _scalar_joints(plant) if joint.kind != "prismatic"}
    posture = layout.random(np.random.default_rng(0), 1, tree.length)
    for last, joint in turning.items():
        middle = tree.model.parents[last]
        if middle not in turning or tree.model.parents[middle] not in turning:
            continue
        names = [turning[tree.model.parents[middle]].name, turning[middle].name, joint.name]
        columns = [plant.positions.index(name) for name in names]
        for mirror in (np.pi, 0.0):
            both = np.repeat(posture, 2, axis=0)
            both[1, columns] = _other_set(both[0, columns], mirror)
            carries_nothing = (
                not tree.model.inertias[middle].mass and not tree.model.inertias[tree.model.parents[middle]].mass
            )
            if carries_nothing and np.ptp(tree.placements(both, [joint.child]), axis=0).max() < 1e-3:
                yield names, mirror


def check_ranges(samples: Samples) -> None:
    outside = []
    for in_q, _, joint in _scalar_joints(samples.plant):
        column, slack = samples.values["q"][:, in_q], 0.05 * (joint.upper - joint.lower)
        if np.nanmin(column) < joint.lower - slack or np.nanmax(column) > joint.upper + slack:
            outside.append(joint.name)
    if outside:
        message = f"The motion leaves the model's range at: {listed(outside)}. Check the signs and units."
        warn("out_of_range", message, joints=outside)


def check_quaternions(samples: Samples) -> None:
    layout, q = samples.plant.tree.coordinates, samples.values["q"]
    for start, _ in layout.floating:
        quaternion = q[:, start + 3 : start + 7]
        quaternion[np.isnan(quaternion).any(axis=1)] = np.nan
        for index in np.flatnonzero(np.abs(norm(quaternion) - 1) > 1e-2)[:1]:
            length = norm(quaternion[index])
            place = samples.place("q", start + 3, index)
            raise AffineDriftError(f"{place}: the quaternion has length {length:.4g}. Give a unit one.")
        seen = ~np.isnan(quaternion[:, 0])
        quaternion[seen] = layout.continuous(q[seen])[:, start + 3 : start + 7]
