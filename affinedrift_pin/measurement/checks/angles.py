"""Positions that are right but written another way: a turn away, or as an equivalent set."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...description.robot import Joint
from ...plant.plant import Plant
from .samples import Samples

_TURN = 2 * np.pi
# by which a quaternion that was saved with a few decimals may miss a length of one
_UNIT_LENGTH = 1e-2


def scalar_joints(plant: Plant) -> Iterator[tuple[int, int, Joint]]:
    """Each joint with one coordinate, after its places in q and in v."""
    layout = plant.tree.coordinates
    joints = {joint.name: joint for joint in plant.tree.built.joints}
    for in_q, in_v in zip(layout.scalar_q.tolist(), layout.scalar_v.tolist(), strict=True):
        yield in_q, in_v, joints[layout.names[in_v]]


def unwrap(samples: Samples) -> None:
    for in_q, in_v, joint in scalar_joints(samples.plant):
        if joint.kind == "prismatic":
            continue
        column = samples.values["q"][:, in_q]
        seen = np.flatnonzero(~np.isnan(column))
        unwrapped = _unwrapped(
            samples.time[seen], column[seen], samples.values["v"][seen, in_v], joint
        )
        if (unwrapped != column[seen]).any():
            column[seen] = unwrapped
            samples.note(unwrapped=[*samples.provenance.unwrapped, joint.name])


def _unwrapped(time: Array, angles: Array, velocity: Array, joint: Joint) -> Array:
    span = joint.upper - joint.lower
    steps = np.diff(angles)
    if (span < 6 and joint.lower <= angles.min() and angles.max() <= joint.upper) or not steps.size:
        return angles
    expected = np.nan_to_num(velocity[1:] + velocity[:-1]) / 2 * np.diff(time)
    # Within one turn, every large jump is a wrap. Over more, only one that lands a whole turn from
    # the trend is.
    is_within_a_turn = np.ptp(angles) <= _TURN + 1e-2
    if not is_within_a_turn:
        expected = median_filter(steps / np.diff(time), 5, mode="mirror") * np.diff(time)
    turns = np.round((expected - steps) / _TURN)
    is_wrap = (
        np.abs(steps) > 1.0 if is_within_a_turn else np.abs(steps + _TURN * turns - expected) < 0.5
    )
    unwrapped = angles + _TURN * np.r_[0, np.cumsum(turns * is_wrap)]
    if span < _TURN + 0.1:
        unwrapped += _TURN * np.round(
            (joint.lower + joint.upper - unwrapped.max() - unwrapped.min()) / (2 * _TURN)
        )
    return np.asarray(unwrapped)


def unflip(samples: Samples) -> None:
    """Three angles about one point have a second set that gives the same posture.

    Keep to the first row's.
    """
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
        straight, across = (
            norm((x[1:] - angles[:-1] + np.pi) % _TURN - np.pi) for x in (angles, other)
        )
        flipped = np.r_[0, np.cumsum((straight > 1.0) & (across < straight / 3))] % 2 == 1
        if flipped.any():
            q[np.ix_(seen, columns)] = np.unwrap(np.where(flipped[:, None], other, angles), axis=0)
            samples.note(unflipped=[*samples.provenance.unflipped, *joints])


def _other_set(angles: Array, mirror: float) -> Array:
    return np.asarray(angles * (1, -1, 1) + (np.pi, mirror, np.pi))


def _gimbals(plant: Plant) -> Iterator[tuple[list[str], float]]:
    """Each three joints in a row that have a second set, and the angle that the middle one is taken
    from in it.
    """
    tree = plant.tree
    layout = plant.tree.coordinates
    turning = {
        tree.carrier(joint.child): joint
        for _, _, joint in scalar_joints(plant)
        if joint.kind != "prismatic"
    }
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
                not tree.model.inertias[middle].mass
                and not tree.model.inertias[tree.model.parents[middle]].mass
            )
            if (
                carries_nothing
                and np.ptp(tree.placements(both, [joint.child]), axis=0).max() < 1e-3
            ):
                yield names, mirror


def check_ranges(samples: Samples) -> None:
    outside = []
    for in_q, _, joint in scalar_joints(samples.plant):
        column = samples.values["q"][samples.reported, in_q]
        slack = 0.05 * (joint.upper - joint.lower)
        if np.nanmin(column) < joint.lower - slack or np.nanmax(column) > joint.upper + slack:
            outside.append(joint.name)
    if outside:
        message = (
            f"The motion leaves the model's range at: {listed(outside)}. Check the signs and units."
        )
        warn("out_of_range", message, joints=outside)


def check_quaternions(samples: Samples) -> None:
    layout = samples.plant.tree.coordinates
    for start, _ in layout.floating:
        samples.end_at_rows(
            np.abs(norm(samples.values["q"][:, start + 3 : start + 7]) - 1) > _UNIT_LENGTH
        )
        q = samples.values["q"]
        quaternion = q[:, start + 3 : start + 7]
        quaternion[np.isnan(quaternion).any(axis=1)] = np.nan
        for index in np.flatnonzero(np.abs(norm(quaternion) - 1) > _UNIT_LENGTH)[:1]:
            length = norm(quaternion[index])
            place = samples.place("q", start + 3, index)
            raise AffineDriftError(
                f"{place}: the quaternion has length {length:.4g}. Give a unit one."
            )
        seen = ~np.isnan(quaternion[:, 0])
        quaternion[seen] = layout.continuous(q[seen])[:, start + 3 : start + 7]
