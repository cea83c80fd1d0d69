"""MuJoCo's `qpos`, `qvel` and `qacc`, to and from the states of a plant that was read from MJCF.

| Joint | In MuJoCo | Here |
|---|---|---|
| free | w x y z, and a linear velocity in the world's axes | x y z w, and one in the body's axes |
| ball | a quaternion, and an angular velocity in the body's axes | three angles and their rates |
| locked, or following another | a coordinate | none |
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, apply, cross, numbers, rows
from ..core.errors import AffineDriftError, listed
from ..description.spec import MJCF
from .plant import Plant, checked_plant

# The entries of qpos and of qvel that each kind of joint has.
_WIDTHS = {"free": (7, 6), "ball": (4, 3), "slide": (1, 1), "hinge": (1, 1)}
# rad or m. MuJoCo's soft equalities hold a joint far closer than this.
_LOCK_SLACK = 0.05


class _Joint(NamedTuple):
    """One of MuJoCo's joints, and where it stands in qpos and in qvel."""

    name: str
    kind: str
    in_qpos: slice
    in_qvel: slice


def from_mujoco(
    plant: Plant, qpos: ArrayLike, qvel: ArrayLike, qacc: ArrayLike | None = None
) -> tuple[Array, ...]:
    """Convert MuJoCo's own state to the plant's.

    Args:
        plant: One that was loaded from an MJCF file.
        qpos, qvel, qacc: As in `mujoco.MjData`, for one state or with a row for each.

    Returns:
        q and v, and then a if `qacc` was given.
    """
    joints = _joints(checked_plant(plant))
    is_single = np.ndim(qpos) == 1
    position_count, width = mujoco_sizes(plant)
    positions = _checked(qpos, "qpos", position_count)
    count = len(positions)
    velocities = _checked(qvel, "qvel", width, count)
    accelerations = 0 * velocities if qacc is None else _checked(qacc, "qacc", width, count)

    layout = plant.tree.coordinates
    q = np.empty((count, layout.nq))
    v, a = np.empty((2, count, layout.nv))
    for joint in joints:
        state = (
            positions[:, joint.in_qpos],
            velocities[:, joint.in_qvel],
            accelerations[:, joint.in_qvel],
        )
        if joint.name in plant.spec.locked and joint.kind != "free":
            _check_lock(joint.name, plant.spec.locked[joint.name], state[0])
        if joint.kind == "free":
            state = _from_free(*state)
        elif joint.kind == "ball":
            state = _from_ball(*state)
        if in_v := _own_columns(plant, joint):
            q[:, layout.position_indices(in_v)], v[:, in_v], a[:, in_v] = state
    converted = (q, v) if qacc is None else (q, v, a)
    return tuple(values[0] if is_single else values for values in converted)


def to_mujoco(
    plant: Plant, q: ArrayLike, v: ArrayLike, a: ArrayLike | None = None
) -> tuple[Array, ...]:
    """Convert the plant's state to MuJoCo's own.

    Args:
        plant: One that was loaded from an MJCF file.
        q, v, a: As in `decompose`, for one state or with a row for each.

    Returns:
        qpos and qvel, and then qacc if `a` was given.
    """
    joints = _joints(checked_plant(plant))
    tree = plant.tree
    positions, is_single = tree.map.checked(q)
    count = len(positions)
    velocities = rows(v, "v", plant.coordinates, count)
    accelerations = 0 * velocities if a is None else rows(a, "a", plant.coordinates, count)
    mapped = tree.map.at(positions)
    of_tree = (
        tree.map.joint_positions(positions),
        mapped.velocity(velocities),
        mapped.velocity(accelerations) + tree.map.bias(positions, velocities),
    )

    states = []
    for joint in joints:
        in_v = _own_columns(plant, joint)
        in_q = tree.coordinates.position_indices(in_v)
        own = (positions[:, in_q], velocities[:, in_v], accelerations[:, in_v])
        if joint.kind == "free":
            states.append(_to_free(*own))
        elif joint.kind == "ball":
            states.append(_to_ball(*own))
        else:
            row, locked_at = tree.weighted_sum({joint.name: 1.0})
            position, rate, acceleration = (values @ row[:, None] for values in of_tree)
            states.append((position + locked_at, rate, acceleration))
    converted = [np.hstack(parts) for parts in zip(*states, strict=True)]
    return tuple(values[0] if is_single else values for values in converted[: 2 + (a is not None)])


def mujoco_sizes(plant: Plant) -> tuple[int, int]:
    """Return the lengths of qpos and of qvel."""
    last = _joints(plant)[-1]
    return last.in_qpos.stop, last.in_qvel.stop


def _joints(plant: Plant) -> list[_Joint]:
    """List MuJoCo's joints, or refuse a plant whose state they do not give."""
    if MJCF not in plant.spec.built_from or plant.spec.floating_base:
        raise AffineDriftError(
            "Only a plant that was loaded from MJCF, without floating_base, knows the order of "
            "MuJoCo's arrays."
        )
    return list(_laid_out(plant))


def _laid_out(plant: Plant) -> Iterator[_Joint]:
    in_qpos = in_qvel = slice(0, 0)
    for name, kind in plant.spec.built_from[MJCF].items():
        nq, nv = _WIDTHS[str(kind)]
        in_qpos = slice(in_qpos.stop, in_qpos.stop + nq)
        in_qvel = slice(in_qvel.stop, in_qvel.stop + nv)
        yield _Joint(name, str(kind), in_qpos, in_qvel)


def _own_columns(plant: Plant, joint: _Joint) -> list[int]:
    """Return where a joint stands in v. A locked joint or a follower is not there."""
    names = [f"{joint.name}_{axis}" for axis in "xyz"] if joint.kind == "ball" else [joint.name]
    by_joint = plant.tree.coordinates.by_joint
    columns = [column for name in names for column in by_joint.get(name, ())]
    if joint.kind in ("free", "ball") and len(columns) < _WIDTHS[joint.kind][1]:
        raise AffineDriftError(
            f"MuJoCo's state cannot be converted while {listed(names)} is locked."
        )
    return columns


def _checked(value: ArrayLike, name: str, width: int, count: int | None = None) -> Array:
    given = numbers(value, name)
    values = np.atleast_2d(given)
    if values.shape != (count or len(values), width):
        raise AffineDriftError(
            f"{name} has shape {given.shape}; expected MuJoCo's {width} numbers for each state."
        )
    return values


def _check_lock(name: str, locked_at: float, positions: Array) -> None:
    if np.abs(positions - locked_at).max() > _LOCK_SLACK:
        raise AffineDriftError(
            f"The joint '{name}' is locked at {locked_at:g}, but qpos has it elsewhere. Unlock it, "
            "or lock it there."
        )


def _from_free(qpos: Array, qvel: Array, qacc: Array) -> tuple[Array, Array, Array]:
    rotation = Rotation.from_quat(qpos[:, 3:], scalar_first=True)
    to_body = rotation.as_matrix().mT
    spin = qvel[:, 3:]
    velocity = apply(to_body, qvel[:, :3])
    acceleration = apply(to_body, qacc[:, :3]) - cross(spin, velocity)
    q = np.hstack([qpos[:, :3], rotation.as_quat()])
    return q, np.hstack([velocity, spin]), np.hstack([acceleration, qacc[:, 3:]])


def _to_free(q: Array, v: Array, a: Array) -> tuple[Array, Array, Array]:
    rotation = Rotation.from_quat(q[:, 3:])
    to_world = rotation.as_matrix()
    spin = v[:, 3:]
    acceleration = apply(to_world, a[:, :3] + cross(spin, v[:, :3]))
    qpos = np.hstack([q[:, :3], rotation.as_quat(scalar_first=True)])
    return qpos, np.hstack([apply(to_world, v[:, :3]), spin]), np.hstack([acceleration, a[:, 3:]])


def _hinge_axes(angles: Array) -> Array:
    """Return the axes of a ball's three hinges as columns (N, 3, 3), in the child's own axes."""
    x, y, z = np.eye(3)
    first = Rotation.from_euler("YZ", angles[:, 1:]).inv().apply(x)
    second = Rotation.from_euler("Z", angles[:, 2:]).inv().apply(y)
    return np.stack([first, second, np.broadcast_to(z, first.shape)], axis=-1)


def _ball_bias(axes: Array, rates: Array) -> Array:
    """Return the angular acceleration (N, 3) that steady rates of the three hinges give."""
    first, second, third = np.moveaxis(axes * rates[:, None], -1, 0)
    return cross(first, second + third) + cross(second, third)


def _from_ball(qpos: Array, qvel: Array, qacc: Array) -> tuple[Array, Array, Array]:
    rotation = Rotation.from_quat(qpos, scalar_first=True)
    angles = np.unwrap(rotation.as_euler("XYZ"), axis=0)
    axes = _hinge_axes(angles)
    to_rates = np.linalg.inv(axes)
    rates = apply(to_rates, qvel)
    return angles, rates, apply(to_rates, qacc - _ball_bias(axes, rates))


def _to_ball(angles: Array, rates: Array, a: Array) -> tuple[Array, Array, Array]:
    axes = _hinge_axes(angles)
    qpos = Rotation.from_euler("XYZ", angles).as_quat(scalar_first=True)
    return qpos, apply(axes, rates), apply(axes, a) + _ball_bias(axes, rates)
