"""A motion together with the loads that the ground was measured to apply."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._arrays import Array, cross, norm, unit
from .._errors import FileError, located, unknown_name
from .._files import user_path
from .._notices import Notice, collected_warnings, issue, warn
from ..motion.ground import LEAST_HELD_FORCE, Ground, load_group, with_ground_loads
from ..motion.recovery import with_recovered_inputs
from ..motion.trajectory import Trajectory
from .formats.external_loads import MeasuredLoad, read_loads
from .plate_contacts import plate_loads
from .reading import Reading

_FARTHEST_POINT = 0.6  # m from the body's origin; a foot is under half as long
_MOST_TILT = np.radians(45)  # of the mean force from the vertical
# Of the peak ground force. Ordinary inverse kinematics leaves a tenth, and a wrong plate or mass leaves far more.
_LARGE_RESIDUAL = 0.25
# These speak of torques that were worked out before the loads were known.
_WITHOUT_LOADS = ("residual", "cutoff_sensitive", "friction_at_rest")


def with_any_loads(motion: Trajectory, notices: Sequence[Notice], reading: Reading) -> tuple[Trajectory, list[Notice]]:
    """The motion with the loads that `reading` names, if any, and the notices that then still hold."""
    if reading.loads is None:
        reading.refuse(["contact", "plate"], "that goes with measured --loads")
        return motion, list(notices)
    with collected_warnings() as of_loads:
        loaded = with_loads(motion, user_path(reading.loads), reading)
    return loaded, [*(item for item in notices if item.code not in _WITHOUT_LOADS), *of_loads]


def with_loads(motion: Trajectory, path: Path, reading: Reading) -> Trajectory:
    """The loads are interpolated in straight lines and are not filtered, which keeps a heel strike sharp."""
    if path.suffix.lower() == ".c3d":
        loads, decisions = plate_loads(path, motion, reading.up, {str(k): x for k, x in (reading.plate or {}).items()})
        motion = motion.recording(plates=decisions)
    else:
        reading.refuse(["plate"], "a table of loads names its own bodies")
        loads = read_loads(path)
    time = motion.time + (motion.record.time_origin or 0.0)
    with located(path):
        bodies = tuple(dict.fromkeys(load.body for load in loads))
        for body in bodies:
            if body not in motion.plant.frames or not motion.plant.tree.carrier(body):
                raise unknown_name("moving body", body, filter(motion.plant.tree.carrier, motion.plant.frames))
        origins = motion.plant.tree.placements(motion.q, bodies)[..., :3, 3]
        wrenches, points, weights = (
            np.zeros((len(time), len(bodies), 6)),
            1e-9 * origins,
            np.full((len(time), len(bodies), 1), 1e-9),
        )
        for load in loads:
            k = bodies.index(load.body)
            force, point, couple = _sampled(load, time, origins[:, k])
            wrenches[:, k] += np.hstack([force, couple + cross(point - origins[:, k], force)])
            points[:, k] += norm(force)[:, None] * point
            weights[:, k, 0] += norm(force)
        _check_direction(wrenches[..., :3].sum(axis=(0, 1)), motion.plant.gravity)
    plant = with_ground_loads(motion.plant, bodies)
    u = np.zeros((len(time), len(plant.inputs)))
    u[:, plant.input_indices(motion.plant.inputs)] = motion.u
    u[:, plant.input_indices(map(load_group, bodies))] = wrenches.reshape(len(time), -1)
    recovery = motion.record.inverse_dynamics
    free = np.isin(plant.inputs, recovery.recovered if recovery else [])
    loaded = replace(
        motion, plant=plant, u=u, refiltered=None, ground=Ground(bodies, points / weights, reading.contact or "rolling")
    )
    loaded = loaded.recording(cutoff_sensitivity=None)
    with collected_warnings() as notices:
        loaded = with_recovered_inputs(loaded, free, reading.allocation)
    issue(item for item in notices if item.code != "residual")
    _warn_of_a_large_residual(loaded, float(norm(wrenches[..., :3].sum(axis=1)).max()))
    return loaded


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
            "are in "
            "metres and in the model's axes, and that the plate belongs to this body."
        )
    return [force, point, couple]


def _check_direction(force: Array, gravity: Array) -> None:
    if force.any() and gravity.any() and unit(force) @ unit(-gravity) < np.cos(_MOST_TILT):
        raise FileError(
            f"the mean load points along {np.round(unit(force), 2).tolist()}, and gravity along "
            f"{np.round(unit(gravity), 2).tolist()}. Give the force on the body, in the model's axes."
        )


def peak_residual_force(motion: Trajectory) -> float:
    """N: the largest along any one coordinate that slides."""
    recovery, layout = motion.record.inverse_dynamics, motion.plant.tree.coordinates
    residuals = recovery.peak_residual if recovery else {}
    return max((size for name, size in residuals.items() if layout.is_length[layout.names.index(name)]), default=0.0)


def _warn_of_a_large_residual(motion: Trajectory, peak: float) -> None:
    if (residual := peak_residual_force(motion)) > _LARGE_RESIDUAL * peak:
        warn(
            "large_residual",
            f"The measured loads do not explain the motion: a residual force of up to {residual:.0f} N is left at the "
            "root, "
            f"beside a peak ground force of {peak:.0f} N. Check the model's mass, the clocks, and that no step misses "
            "a plate.",
            residual=residual,
            peak=peak,
        )
