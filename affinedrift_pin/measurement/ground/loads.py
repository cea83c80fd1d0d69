"""Give a motion the loads that the ground was measured to apply, as inputs and as contacts."""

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
_POINT = slice(3, 6)  # among a load's values, between the force and the couple


def with_loads(
    motion: Motion, loads: Sequence[MeasuredLoad], model: ContactModel, raw: bool
) -> Motion:
    """Add the loads to a motion. Unless they are to stay `raw`, filter them as it was filtered.

    Inverse dynamics sets the loads against the accelerations, so an impact that is filtered out of
    one alone turns up as a false torque. When and where a body is held comes from the raw loads,
    since a filter smears and rings. The motion's controls are left as they are, to be recovered
    afterwards.
    """
    plant = motion.plant
    smoother = None if raw else _smoother(motion, loads)
    time = motion.time + (motion.provenance.time_origin or 0.0)
    bodies = tuple(dict.fromkeys(load.body for load in loads))
    for body in bodies:
        if body not in plant.frames or not plant.tree.carrier(body):
            raise unknown_name("moving body", body, filter(plant.tree.carrier, plant.frames))
    origins = plant.tree.placements(motion.q, bodies)[..., :3, 3]
    wrenches = np.zeros((len(time), len(bodies), 6))
    forces = np.zeros_like(origins)
    # Where several loads act on one body, its point is their mean, weighted by their sizes.
    levers = np.zeros_like(origins)
    sizes = np.zeros(origins.shape[:2])
    for load in loads:
        k = bodies.index(load.body)
        _check_coverage(load.time, time)
        load = _without_blanks(load)
        force, point, couple = np.hsplit(resampled(time, load.time, load.values), 3)
        lever = point - origins[:, k]
        size = norm(force)
        _check_distance(load.body, size, lever)
        if smoother:
            wrench = _filtered_wrench(load, motion, smoother, time)
            wrenches[:, k] += moved_wrench(wrench[:, None], -origins[:, k])[:, 0]
        else:
            wrenches[:, k] += np.hstack([force, couple + cross(lever, force)])
        forces[:, k] += force
        levers[:, k] += size[:, None] * lever
        sizes[:, k] += size
    _check_direction(forces.sum(axis=(0, 1)), plant.gravity)
    points = origins + levers / np.maximum(sizes, 1e-300)[..., None]

    loaded = with_ground_loads(plant, bodies)
    u = np.zeros((len(time), len(loaded.inputs)))
    u[:, loaded.input_indices(plant.inputs)] = motion.u
    u[:, loaded.input_indices(map(load_group, bodies))] = wrenches.reshape(len(time), -1)
    ground = loaded_stances(loaded, time, motion.q, bodies, forces, points, model)
    motion = replace(motion, plant=loaded, u=u, ground=ground)
    return motion.with_provenance(load_cutoff_hz=smoother[0]) if smoother else motion


def _smoother(motion: Motion, loads: Sequence[MeasuredLoad]) -> tuple[float, int] | None:
    """Return the motion's cut-off (Hz) and order, or None if the loads cannot be so filtered."""
    used = motion.provenance.filter
    if used is None or used.lowest is None:
        return None
    for load in loads:
        # A load that was sampled more coarsely holds nothing above the cut-off.
        if len(load.time) < FEWEST_SAMPLES or sample_rate(load.time) / 2 <= used.lowest[0]:
            return None
    return used.lowest


def _filtered_wrench(
    load: MeasuredLoad, motion: Motion, smoother: tuple[float, int], time: Array
) -> Array:
    """Filter a load at its own rate, and return it at `time` as a wrench (N, 6) about the origin.

    Filtering the force and its point apart would not filter their product, which is the moment.
    """
    # A swing's markers are cut at impact, so that nothing is smoothed across it. Its loads end
    # there too.
    end = motion.time[-1] if motion.provenance.capture else np.inf
    count = max(int(np.searchsorted(load.time, end - 1e-9)) + 1, FEWEST_SAMPLES)
    own_time = load.time[:count]
    force, point, couple = np.hsplit(load.values[:count], 3)
    spline = smoothed(own_time, np.hstack([force, couple + cross(point, force)]), *smoother)
    wrench: Array = spline(time.clip(own_time[0], own_time[-1]))
    return wrench


def _check_coverage(own_time: Array, time: Array) -> None:
    """Refuse a load whose own times do not span the motion's, or pause during them."""
    slack = 1.5 * np.median(np.diff(own_time))  # the times in such files are rounded
    if time[0] < own_time[0] - slack or time[-1] > own_time[-1] + slack:
        raise FileError(
            f"the loads run from {own_time[0]:g} to {own_time[-1]:g} s, and do not cover the "
            f"motion, which runs from {time[0]:g} to {time[-1]:g} s. Put them on one clock, or "
            "crop the motion with --start and --end."
        )
    for row in pauses(own_time):
        before, after = own_time[row : row + 2]
        if ((time > before + slack) & (time < after - slack)).any():
            raise FileError(
                f"the loads have no rows from {before:g} to {after:g} s, which is too long to "
                "bridge. Export them again, or choose one side with --start or --end."
            )


def _without_blanks(load: MeasuredLoad) -> MeasuredLoad:
    """Take a blank force or couple as zero, and interpolate the points that are not known."""
    values = np.nan_to_num(load.values)
    # The point of a sample without force is a filler, which must not drag its neighbour's towards
    # it.
    has_point = (norm(values[:, :3]) > 0) & ~np.isnan(load.values[:, _POINT]).any(axis=1)
    if has_point.any():
        values[:, _POINT] = resampled(load.time, load.time[has_point], values[has_point, _POINT])
    else:
        values[:] = 0.0
    return replace(load, values=values)


def _check_distance(body: str, size: Array, lever: Array) -> None:
    """Refuse a force of this size (N,) whose lever (N, 3) takes it far from its body."""
    is_held = size > LEAST_HELD_FORCE
    if not is_held.any():
        return
    distance = np.average(norm(lever), weights=size * is_held)
    if distance > _FARTHEST_POINT:
        raise FileError(
            f"the load on '{body}' acts {distance:.3g} m away from that body, on average. Check "
            "that its points are in metres and in the model's axes, and that the plate belongs "
            "to this body."
        )


def _check_direction(force: Array, gravity: Array) -> None:
    """Refuse loads whose total force (3,) does not hold the body up."""
    if force.any() and gravity.any() and unit(force) @ unit(-gravity) < np.cos(_MOST_TILT):
        raise FileError(
            f"the mean load points along {np.round(unit(force), 2).tolist()}, and gravity along "
            f"{np.round(unit(gravity), 2).tolist()}. Give the force on the body, in the model's "
            "axes."
        )
