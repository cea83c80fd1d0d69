"""Loops as the wrenches that they can transmit, derived by vector geometry.

A row that transmits the wrench w forbids the relative motion on which w would do work, so the same
six numbers give the reaction and the constraint. The Lagrangian differentiates φ(q) instead.
"""

import numpy as np

from .geometry import Array, cross, size
from .mechanism import Declared, Mechanism
from .rows import Block, kept_axes, square_pairs
from .wrenches import Kinematics

_Row = tuple[Array, float, float, float]  # the wrench on the first frame, gamma, gap and unit


def loop_block(
    mechanism: Mechanism, frames: Kinematics, loop: Declared, jacobians: Array, biases: Array
) -> tuple[Block, Array]:
    """The loop's rows, and their wrenches (rows, bodies, 6) about each body's origin.

    Each origin's classical acceleration is jacobians (bodies, 6, nv) a + biases (bodies, 6), in
    world axes.
    """
    first, second = (mechanism.frame(name) for name in loop["frames"])
    rows = _linear_rows(frames, loop, first, second, mechanism.length)
    rows += _angular_rows(frames, loop, first, second)
    on_first, gamma, gap, units = (np.array(column) for column in zip(*rows, strict=True))
    wrenches = np.zeros((len(rows), len(mechanism.bodies), 6))
    wrenches[:, first] += on_first
    wrenches[:, second] -= on_first
    wrenches[:, second, 3:] -= np.cross(
        frames.position[first] - frames.position[second], on_first[:, :3]
    )
    jacobian = np.tensordot(wrenches, jacobians)
    gamma = gamma + np.tensordot(wrenches, biases)
    return Block(loop["name"], jacobian, gamma, gap, units, on_first), wrenches


def _linear_rows(
    frames: Kinematics, loop: Declared, first: int, second: int, length: float
) -> list[_Row]:
    apart = frames.position[first] - frames.position[second]
    parting = frames.velocity[first] - frames.velocity[second]
    spin = frames.spin[second]
    if loop["kind"] == "distance":
        distance = size(apart)
        gamma = size(cross(apart / distance, parting)) ** 2 / distance
        return [
            (
                np.r_[apart / distance, 0, 0, 0],
                gamma,
                distance - (loop["length"] or distance),
                length,
            )
        ]
    rows: list[_Row] = []
    for axis in frames.rotation[second].T[kept_axes(loop)[0]]:
        turning = cross(spin, axis)
        gamma = 2 * turning @ parting + cross(spin, turning) @ apart
        rows.append((np.r_[axis, 0, 0, 0], gamma, axis @ apart, length))
    return rows


def _angular_rows(frames: Kinematics, loop: Declared, first: int, second: int) -> list[_Row]:
    about = [] if loop["kind"] == "distance" else kept_axes(loop)[1]
    axes = frames.rotation[first].T
    other_axes = frames.rotation[second].T
    spin = frames.spin[first]
    other_spin = frames.spin[second]
    if len(about) == 3:
        return [
            (
                np.r_[0, 0, 0, other],
                cross(other_spin, other) @ (spin - other_spin),
                size(axis - other),
                1.0,
            )
            for axis, other in zip(axes, other_axes, strict=True)
        ]
    rows: list[_Row] = []
    for own, its in square_pairs(about):
        axis = axes[own]
        other = other_axes[its]
        turning = cross(cross(spin, axis), other) + cross(axis, cross(other_spin, other))
        rows.append(
            (np.r_[0, 0, 0, cross(axis, other)], turning @ (spin - other_spin), axis @ other, 1.0)
        )
    return rows
