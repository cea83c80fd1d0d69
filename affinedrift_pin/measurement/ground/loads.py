"""A motion together with the loads that the ground was measured to apply."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...affine.wrenches import moved_wrench
from ...contact.stances import LEAST_HELD_FORCE, loaded_stances
from ...contact.support import load_group, with_ground_loads
from ...core.arrays import Array, cross, norm, resampled, unit
from ...core.choices import ContactModel
from ...core.errors import FileError, unknown_name
from ...motion.motion import Motion
from ...recordings.external_loads import MeasuredLoad
from ..checks.clock import pauses
from ..smoothing import FEWEST_SAMPLES, sample_rate, smoothed

_FARTHEST_POINT = 0.6  # m from the body's origin; a foot is under half as long
_MOST_TILT = np.radians(45)  # of the mean force from the vertical


def with_loads(
    motion: Motion, loads: Sequence[MeasuredLoad], model: ContactModel, raw: bool
) -> Motion:
    """Unless they are to stay `raw`, the loads are filtered as the motion was.

    Inverse dynamics sets the loads against the accelerations, so an impact that is filtered out of
    one alone turns up as a false torque. When and where a body is held comes from the raw loads,
    since a filter smears and rings. The motion's controls are left as they are, to be recovered
    afterwards.
    """
    smoother = None if raw or not motion.provenance.filter else motion.provenance.filter.lowest
    if smoother and not all(_can_be_filtered(load.time, smoother[0]) for load in loads):
        smoother = None
    time = motion.time + (motion.provenance.time_origin or 0.0)
    tree = motion.plant.tree
    bodies = tuple(dict.fromkeys(load.body for load in loads))
    for body in bodies:
        if body not in motion.plant.frames or not tree.carrier(body):
            raise unknown_name("moving body", body, filter(tree.carrier, motion.plant.frames))
    poses = tree.placements(motion.q, bodies)
    origins = poses[..., :3, 3]
    wrenches = np.zeros((len(time), len(bodies), 6))
    forces = np.zeros_like(origins)
    levers = np.zeros_like(origins)
    sizes = np.zeros(origins.shape[:2])
    for load in loads:
        k = bodies.index(load.body)
        values = _completed(load, time)
        force, point, couple = np.hsplit(resampled(time, load.time, values), 3)
        _check_distance(load.body, force, point - origins[:, k])
        if smoother:
            used = _rows_to_filter(load.time, motion)
            wrenches[:, k] += _filtered_wrench(
                load.time[used], values[used], smoother, time, origins[:, k]
            )
        else:
            wrenches[:, k] += np.hstack([force, couple + cross(point - origins[:, k], force)])
        forces[:, k] += force
        levers[:, k] += norm(force)[:, None] * (point - origins[:, k])
        sizes[:, k] += norm(force)
    _check_direction(forces.sum(axis=(0, 1)), motion.plant.gravity)
    levers /= np.maximum(sizes, 1e-300)[..., None]

    plant = with_ground_loads(motion.plant, bodies)
    u = np.zeros((len(time), len(plant.inputs)))
    u[:, plant.input_indices(motion.plant.inputs)] = motion.u
    u[:, plant.input_indices(map(load_group, bodies))] = wrenches.reshape(len(time), -1)
    ground = loaded_stances(plant, time, motion.q, bodies, forces, origins + levers, model)
    loaded = replace(motion, plant=plant, u=u, ground=ground)
    return loaded.with_provenance(load_cutoff_hz=smoother[0]) if smoother else loaded


def _can_be_filtered(time: Array, cutoff: float) -> bool:
    """Loads that were sampled more coarsely hold nothing above the cut-off."""
    return len(time) >= FEWEST_SAMPLES and cutoff < sample_rate(time) / 2


def _rows_to_filter(own_time: Array, motion: Motion) -> slice:
    """A swing's markers are cut at impact, so that nothing is smoothed across it.

    Its loads end there too.
    """
    end = motion.time[-1] if motion.provenance.capture else np.inf
    return slice(max(int(np.searchsorted(own_time, end - 1e-9)) + 1, FEWEST_SAMPLES))


def _filtered_wrench(
    own_time: Array, values: Array, smoother: tuple[float, int], time: Array, about: Array
) -> Array:
    """(N, 6) at `time`, about the points (N, 3).

    It is filtered at its own rate, and about a point that stays still.

    Filtering the force and its point apart would not filter their product, which is the moment.
    """
    force, point, couple = np.hsplit(values, 3)
    spline = smoothed(own_time, np.hstack([force, couple + cross(point, force)]), *smoother)
    return np.asarray(
        moved_wrench(spline(time.clip(own_time[0], own_time[-1]))[:, None], -about)[:, 0]
    )


def _completed(load: MeasuredLoad, time: Array) -> Array:
    """Its values (rows, 9) without blanks, once it is known to cover these times."""
    slack = 1.5 * float(np.median(np.diff(load.time)))  # the times in such files are rounded
    if time[0] < load.time[0] - slack or time[-1] > load.time[-1] + slack:
        raise FileError(
            f"the loads run from {load.time[0]:g} to {load.time[-1]:g} s, and do not cover the "
            f"motion, which runs from {time[0]:g} to {time[-1]:g} s. Put them on one clock, or "
            "crop the motion with --start and --end."
        )
    for before, after in (load.time[row : row + 2] for row in pauses(load.time)):
        if ((time > before + slack) & (time < after - slack)).any():
            raise FileError(
                f"the loads have no rows from {before:g} to {after:g} s, which is too long to "
                "bridge. Export them again, or choose one side with --start or --end."
            )
    values = load.values.copy()
    values[:, [0, 1, 2, 6, 7, 8]] = np.nan_to_num(values[:, [0, 1, 2, 6, 7, 8]])
    # The point of a sample without force is a filler, which must not drag its neighbour's towards
    # it.
    has_point = (norm(values[:, :3]) > 0) & ~np.isnan(values[:, 3:6]).any(axis=1)
    if not has_point.any():
        return np.zeros_like(values)
    values[:, 3:6] = resampled(load.time, load.time[has_point], values[has_point, 3:6])
    return values


def _check_distance(body: str, force: Array, lever: Array) -> None:
    is_held = norm(force) > LEAST_HELD_FORCE
    distance = (
        float(np.average(norm(lever), weights=norm(force) * is_held)) if is_held.any() else 0.0
    )
    if distance > _FARTHEST_POINT:
        raise FileError(
            f"the load on '{body}' acts {distance:.3g} m away from that body, on average. Check "
            "that its points are in metres and in the model's axes, and that the plate belongs "
            "to this body."
        )


def _check_direction(force: Array, gravity: Array) -> None:
    if force.any() and gravity.any() and unit(force) @ unit(-gravity) < np.cos(_MOST_TILT):
        raise FileError(
            f"the mean load points along {np.round(unit(force), 2).tolist()}, and gravity along "
            f"{np.round(unit(gravity), 2).tolist()}. Give the force on the body, in the model's "
            "axes."
        )
