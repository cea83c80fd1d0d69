"""A motion together with the loads that the ground was measured to apply."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._arrays import Array, apply, cross, norm, unit
from ..._errors import FileError, unknown_name
from ...affine.inputs.choices import ContactModel
from ...motion.ground import LEAST_HELD_FORCE, load_group, with_ground_loads
from ...motion.trajectory import Trajectory
from ...plant.constraints.footing import OPEN, STICKING, Contact, Footing
from ..formats.external_loads import MeasuredLoad

_FARTHEST_POINT = 0.6  # m from the body's origin; a foot is under half as long
_MOST_TILT = np.radians(45)  # of the mean force from the vertical
_SOLE_POINTS = 40  # enough to follow the centre of pressure from heel to toe


def with_loads(motion: Trajectory, loads: Sequence[MeasuredLoad], model: ContactModel) -> Trajectory:
    """The loads are interpolated in straight lines and are not filtered, which keeps a heel strike sharp.

    The motion's controls are left as they are, to be recovered afterwards.
    """
    time, tree = motion.time + (motion.record.time_origin or 0.0), motion.plant.tree
    bodies = tuple(dict.fromkeys(load.body for load in loads))
    for body in bodies:
        if body not in motion.plant.frames or not tree.carrier(body):
            raise unknown_name("moving body", body, filter(tree.carrier, motion.plant.frames))
    poses = tree.placements(motion.q, bodies)
    origins = poses[..., :3, 3]
    wrenches, levers, sizes = np.zeros((len(time), len(bodies), 6)), np.zeros_like(origins), np.zeros(origins.shape[:2])
    for load in loads:
        k = bodies.index(load.body)
        force, point, couple = _sampled(load, time, origins[:, k])
        wrenches[:, k] += np.hstack([force, couple + cross(point - origins[:, k], force)])
        levers[:, k] += norm(force)[:, None] * (point - origins[:, k])
        sizes[:, k] += norm(force)
    _check_direction(wrenches[..., :3].sum(axis=(0, 1)), motion.plant.gravity)
    levers /= np.maximum(sizes, 1e-300)[..., None]

    plant = with_ground_loads(motion.plant, bodies)
    u = np.zeros((len(time), len(plant.inputs)))
    u[:, plant.input_indices(motion.plant.inputs)] = motion.u
    u[:, plant.input_indices(map(load_group, bodies))] = wrenches.reshape(len(time), -1)
    is_held, points = norm(wrenches[..., :3]) > LEAST_HELD_FORCE, apply(poses[..., :3, :3].mT, levers)
    contacts = []
    for k, body in enumerate(bodies):
        contact, rows = (
            Contact(body, body, plant.up, -np.inf, load_group=load_group(body)),
            np.flatnonzero(is_held[:, k]),
        )
        if rows.size:
            # A light load's point is mostly noise, so the held samples on either side stand in for it.
            points[:, k] = np.column_stack([np.interp(time, time[rows], x) for x in points[rows, k].T])
            floor = float(np.median((origins + levers)[rows, k] @ plant.up))
            contact = replace(contact, level=floor, patch=points[rows[:: len(rows) // _SOLE_POINTS + 1], k])
        contacts.append(contact)
    footing = Footing(tuple(contacts), model, np.where(is_held, STICKING, OPEN), points, 0 * points)
    return replace(motion, plant=plant, u=u, ground=footing)


def _sampled(load: MeasuredLoad, time: Array, origins: Array) -> list[Array]:
    """The force, its point and the couple, each (N, 3)."""
    slack = 1.5 * float(np.median(np.diff(load.time)))  # the times in such files are rounded
    if time[0] < load.time[0] - slack or time[-1] > load.time[-1] + slack:
        raise FileError(
            f"the loads run from {load.time[0]:g} to {load.time[-1]:g} s, and do not cover the motion, which runs from "
            f"{time[0]:g} to {time[-1]:g} s. Put them on one clock, or crop the motion with --start and --end."
        )
    values = load.values.copy()
    values[:, [0, 1, 2, 6, 7, 8]] = np.nan_to_num(values[:, [0, 1, 2, 6, 7, 8]])
    # The point of a sample without force is a filler, which must not drag its neighbour's towards it.
    has_point = (norm(values[:, :3]) > 0) & ~np.isnan(values[:, 3:6]).any(axis=1)
    if not has_point.any():
        return [0 * origins, origins, 0 * origins]
    values[:, 3:6] = np.column_stack([np.interp(load.time, load.time[has_point], x) for x in values[has_point, 3:6].T])
    force, point, couple = np.hsplit(np.column_stack([np.interp(time, load.time, x) for x in values.T]), 3)
    is_held = norm(force) > LEAST_HELD_FORCE
    distance = float(np.average(norm(point - origins), weights=norm(force) * is_held)) if is_held.any() else 0.0
    if distance > _FARTHEST_POINT:
        raise FileError(
            f"the load on '{load.body}' acts {distance:.3g} m away from that body, on average. Check that its points "
            "are in metres and in the model's axes, and that the plate belongs to this body."
        )
    return [force, point, couple]


def _check_direction(force: Array, gravity: Array) -> None:
    if force.any() and gravity.any() and unit(force) @ unit(-gravity) < np.cos(_MOST_TILT):
        raise FileError(
            f"the mean load points along {np.round(unit(force), 2).tolist()}, and gravity along "
            f"{np.round(unit(gravity), 2).tolist()}. Give the force on the body, in the model's axes."
        )
