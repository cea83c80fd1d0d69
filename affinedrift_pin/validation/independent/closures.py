"""Loops as the wrenches that they can transmit, derived by vector geometry.

A row that transmits the wrench w forbids the relative motion on which w would do work, so the same
six numbers give the reaction and the constraint. The Lagrangian differentiates φ(q) instead.
"""

from typing import NamedTuple

import numpy as np

from .bodies import Table
from .geometry import Array, cross, norm
from .mechanism import Mechanism
from .rows import Block, held_rotations, held_translations, perpendicular_axes
from .wrenches import Kinematics

_ZERO = np.zeros(3)


class _Row(NamedTuple):
    """One row of a loop, in world axes."""

    #: (6,): on the first frame, per unit multiplier.
    wrench: Array
    #: The part of the row's acceleration that comes from the turning of that wrench.
    gamma: float
    residual: float
    scale: float = 1.0


class Closure(NamedTuple):
    """A loop's rows, and their wrenches (rows, bodies, 6) about each body's origin."""

    block: Block
    wrenches: Array


def closure(
    mechanism: Mechanism,
    frames: Kinematics,
    loop: Table,
    jacobians: Array,
    biases: Array,
) -> Closure:
    """Derive a loop's rows from the motion of the bodies that it joins.

    Each origin's classical acceleration, in world axes, is `jacobians` (bodies, 6, nv) times a,
    plus `biases` (bodies, 6).
    """
    first, second = mechanism.frame_pair(loop)
    offset = frames.position[first] - frames.position[second]
    velocity = frames.velocity[first] - frames.velocity[second]
    if loop["kind"] == "distance":
        rows = [_distance_row(offset, velocity, loop["length"], mechanism.length)]
    else:
        axes = frames.rotation[second].T[held_translations(loop)]
        spin = frames.spin[second]
        rows = [_linear_row(axis, spin, offset, velocity, mechanism.length) for axis in axes]
        rows += _angular_rows(frames, first, second, held_rotations(loop))
    on_first, gamma, residual, scales = map(np.array, zip(*rows, strict=True))

    wrenches = np.zeros((len(rows), len(mechanism.bodies), 6))
    wrenches[:, first] += on_first
    wrenches[:, second] -= on_first
    wrenches[:, second, 3:] -= np.cross(offset, on_first[:, :3])
    block = Block(
        name=loop["name"],
        jacobian=np.tensordot(wrenches, jacobians),
        gamma=gamma + np.tensordot(wrenches, biases),
        residual=residual,
        scales=scales,
        reaction=on_first,
    )
    return Closure(block, wrenches)


def _distance_row(offset: Array, velocity: Array, length: float | None, scale: float) -> _Row:
    """Return the row that keeps two origins `length` apart, or else as far apart as they are."""
    distance = norm(offset)
    direction = offset / distance
    sideways_speed = norm(cross(direction, velocity))
    return _Row(
        wrench=np.r_[direction, _ZERO],
        gamma=sideways_speed**2 / distance,
        residual=distance - (length or distance),
        scale=scale,
    )


def _linear_row(axis: Array, spin: Array, offset: Array, velocity: Array, scale: float) -> _Row:
    """Return the row that forbids an offset along an axis, which turns at `spin`."""
    axis_rate = cross(spin, axis)
    return _Row(
        wrench=np.r_[axis, _ZERO],
        gamma=2 * axis_rate @ velocity + cross(spin, axis_rate) @ offset,
        residual=float(axis @ offset),
        scale=scale,
    )


def _angular_rows(frames: Kinematics, first: int, second: int, held: list[int]) -> list[_Row]:
    """Return the rows that forbid rotation about the second frame's `held` axes."""
    first_axes = frames.rotation[first].T
    second_axes = frames.rotation[second].T
    first_spin = frames.spin[first]
    second_spin = frames.spin[second]
    relative_spin = first_spin - second_spin
    rows = []
    if len(held) == 3:
        for first_axis, second_axis in zip(first_axes, second_axes, strict=True):
            gamma = cross(second_spin, second_axis) @ relative_spin
            residual = norm(first_axis - second_axis)
            rows.append(_Row(np.r_[_ZERO, second_axis], gamma, residual))
        return rows
    for first_index, second_index in perpendicular_axes(held):
        first_axis = first_axes[first_index]
        second_axis = second_axes[second_index]
        couple = cross(first_axis, second_axis)
        couple_rate = cross(cross(first_spin, first_axis), second_axis)
        couple_rate += cross(first_axis, cross(second_spin, second_axis))
        gamma = couple_rate @ relative_spin
        rows.append(_Row(np.r_[_ZERO, couple], gamma, first_axis @ second_axis))
    return rows
