"""Positions that are right but written another way: a turn away, or as an equivalent set."""

from collections.abc import Iterator
from math import tau

import numpy as np
from scipy.ndimage import median_filter

from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError, listed
from ...core.notices import warn
from ...description.robot import Joint
from ...plant.plant import Plant
from .samples import Samples

# A change from one row to the next that is over this (rad) may be a wrap or a flip.
_LARGE_STEP = 1.0
# A step that a whole turn brings within this (rad) of the trend is a wrap.
_NEAR_THE_TREND = 0.5
# A joint whose range (rad) is under this cannot wrap without leaving it.
_SHORT_OF_A_TURN = 6.0
# A motion may leave a joint's range by this share of it without a warning.
_RANGE_SLACK = 0.05
# A quaternion that was saved with a few decimals may miss a length of one by this.
_LENGTH_SLACK = 1e-2


def scalar_joints(plant: Plant) -> Iterator[tuple[int, int, Joint]]:
    """Yield the index in q, the index in v and the joint, for each joint with one coordinate."""
    layout = plant.tree.coordinates
    joints = {joint.name: joint for joint in plant.tree.built.joints}
    for in_q, in_v in zip(layout.scalar_q.tolist(), layout.scalar_v.tolist(), strict=True):
        yield in_q, in_v, joints[layout.names[in_v]]


def unwrap(samples: Samples) -> None:
    """Make each angle continuous where it jumps by whole turns."""
    for in_q, in_v, joint in scalar_joints(samples.plant):
        if joint.kind == "prismatic":
            continue
        column = samples.column("q", in_q)
        seen = ~np.isnan(column)
        velocity = samples.column("v", in_v)
        unwrapped = _unwrapped(samples.time[seen], column[seen], velocity[seen], joint)
        if (unwrapped != column[seen]).any():
            column[seen] = unwrapped
            samples.note(unwrapped=[*samples.provenance.unwrapped, joint.name])


def _unwrapped(time: Array, angles: Array, velocity: Array, joint: Joint) -> Array:
    """Unwrap one joint's angles (N,). Its `velocity` (N,) is NaN where it was not measured."""
    width = joint.upper - joint.lower
    if len(angles) < 2:
        return angles
    if width < _SHORT_OF_A_TURN and joint.lower <= angles.min() and angles.max() <= joint.upper:
        return angles
    steps = np.diff(angles)
    intervals = np.diff(time)
    if np.ptp(angles) <= tau + 1e-2:
        # Within one turn, every large jump is a wrap.
        expected = np.nan_to_num(velocity[1:] + velocity[:-1]) / 2 * intervals
        turns = np.round((expected - steps) / tau)
        is_wrap = np.abs(steps) > _LARGE_STEP
    else:
        # Over more, only one that lands a whole turn from the trend is.
        expected = median_filter(steps / intervals, 5, mode="mirror") * intervals
        turns = np.round((expected - steps) / tau)
        is_wrap = np.abs(steps + tau * turns - expected) < _NEAR_THE_TREND
    unwrapped: Array = angles + tau * np.r_[0, np.cumsum(turns * is_wrap)]
    if width < tau + 0.1:
        # A range of up to about one turn says which turn the angles belong in.
        off_centre = (joint.lower + joint.upper - unwrapped.max() - unwrapped.min()) / 2
        unwrapped += tau * np.round(off_centre / tau)
    return unwrapped


def unflip(samples: Samples) -> None:
    """Keep each gimbal to the set of angles that its first row has.

    Three angles about one point have a second set that gives the same posture.
    """
    plant = samples.plant
    q = samples.values["q"]
    if not (np.abs(np.diff(q, axis=0)) > _LARGE_STEP).any():
        return
    for names, mirror in _gimbals(plant):
        in_v = plant.tree.coordinates.indices(names)
        # Whether given rates and torques went over to the other set too cannot be known.
        if samples.measured("v")[in_v].any() or samples.measured("u").any():
            continue
        columns = [plant.positions.index(name) for name in names]
        is_complete = ~np.isnan(q[:, columns]).any(axis=1)
        cells = np.ix_(np.flatnonzero(is_complete), np.array(columns))
        angles = q[cells]
        other = _other_set(angles, mirror)
        step_as_given = _distance(angles[1:], angles[:-1])
        step_to_other = _distance(other[1:], angles[:-1])
        flips = (step_as_given > _LARGE_STEP) & (step_to_other < step_as_given / 3)
        is_flipped = np.r_[0, np.cumsum(flips)] % 2 == 1
        if is_flipped.any():
            q[cells] = np.unwrap(np.where(is_flipped[:, None], other, angles), axis=0)
            samples.note(unflipped=[*samples.provenance.unflipped, *names])


def _distance(angles: Array, others: Array) -> Array:
    """Return the distance (N,) between sets of angles (N, 3), ignoring whole turns."""
    return norm((angles - others + np.pi) % tau - np.pi)


def _other_set(angles: Array, mirror: float) -> Array:
    """Turn the first and last of three angles by π, and take the middle one from `mirror`."""
    return np.asarray(angles * (1, -1, 1) + (np.pi, mirror, np.pi))


def _gimbals(plant: Plant) -> Iterator[tuple[list[str], float]]:
    """Yield the names of each three joints in a row that have a second set, and its `mirror`.

    The mirror is π for three different axes, and 0 if the first and last are the same. Each is
    tried at a random posture.
    """
    tree = plant.tree
    model = tree.model
    hinges = {
        tree.carrier(joint.child): joint
        for _, _, joint in scalar_joints(plant)
        if joint.kind != "prismatic"
    }
    posture = tree.coordinates.random(np.random.default_rng(0), 1, tree.length)
    for last, joint in hinges.items():
        middle = model.parents[last]
        first = model.parents[middle]
        if first not in hinges or middle not in hinges:
            continue
        # A mass between the joints would move, so the other set would be another posture.
        if model.inertias[first].mass or model.inertias[middle].mass:
            continue
        names = [hinges[first].name, hinges[middle].name, joint.name]
        columns = [plant.positions.index(name) for name in names]
        for mirror in (np.pi, 0.0):
            both = np.repeat(posture, 2, axis=0)
            both[1, columns] = _other_set(both[0, columns], mirror)
            placements = tree.placements(both, [joint.child])
            if np.ptp(placements, axis=0).max() < 1e-3:
                yield names, mirror


def check_ranges(samples: Samples) -> None:
    """Warn of the joints that go well outside the model's range in the reported rows."""
    outside = []
    for in_q, _, joint in scalar_joints(samples.plant):
        column = samples.values["q"][samples.reported, in_q]
        slack = _RANGE_SLACK * (joint.upper - joint.lower)
        if np.nanmin(column) < joint.lower - slack or np.nanmax(column) > joint.upper + slack:
            outside.append(joint.name)
    if outside:
        message = (
            f"The motion leaves the model's range at: {listed(outside)}. Check the signs and units."
        )
        warn("out_of_range", message, joints=outside)


def check_quaternions(samples: Samples) -> None:
    """Refuse quaternions that are not of unit length, and keep the others from flipping sign."""
    layout = samples.plant.tree.coordinates
    for in_q, _ in layout.floating:
        columns = slice(in_q + 3, in_q + 7)
        samples.cut_at_rows(_is_not_unit(samples.values["q"][:, columns]))
        q = samples.values["q"]
        quaternions = q[:, columns]
        wrong_rows = np.flatnonzero(_is_not_unit(quaternions))
        if wrong_rows.size:
            row = wrong_rows[0]
            raise AffineDriftError(
                f"{samples.place('q', columns.start, row)}: the quaternion has length "
                f"{norm(quaternions[row]):.4g}. Give a unit one."
            )
        seen = ~np.isnan(quaternions).any(axis=1)
        quaternions[~seen] = np.nan
        quaternions[seen] = layout.continuous(q[seen])[:, columns]


def _is_not_unit(quaternions: Array) -> Array:
    """Mark the rows (N,) whose length is not one. Those with a blank are not marked."""
    return np.asarray(np.abs(norm(quaternions) - 1) > _LENGTH_SLACK)
