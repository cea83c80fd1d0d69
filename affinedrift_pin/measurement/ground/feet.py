"""The loads on declared feet: those saved with a motion, and whether they lie on the soles."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.spatial import ConvexHull

from ...affine.wrenches import centre_of_pressure, moved_wrench
from ...contact.stances import LEAST_HELD_FORCE, declared_stances
from ...contact.support import load_group
from ...core.arrays import Array, apply, norm
from ...core.errors import FileError
from ...core.notices import warn
from ...motion.motion import Motion
from ...plant.constraints.ground import OPEN, Contact
from ...recordings.external_loads import MeasuredLoad

# How far (m) a plate's centre of pressure may lie outside a fitted sole, on average.
_OFF_THE_SOLE = 0.08


def loads_among_the_inputs(motion: Motion) -> list[MeasuredLoad]:
    """Return the feet's loads, if the motion was saved with them as disturbances."""
    plant = motion.plant
    if not any(load_group(foot.frame) in plant.groups for foot in plant.feet):
        return []
    soles, _ = declared_stances(plant, motion.q, motion.v)
    time = motion.time + (motion.provenance.time_origin or 0.0)
    loads = []
    for foot in soles.contacts:
        if load_group(foot.frame) not in plant.groups:
            continue
        wrench = motion.u[:, plant.input_indices(load_group(foot.frame))]
        origin = plant.tree.placements(motion.q, [foot.frame])[:, 0, :3, 3]
        is_held = wrench[:, :3] @ foot.normal > LEAST_HELD_FORCE
        point = np.where(is_held[:, None], centre_of_pressure(wrench, origin, foot), origin)
        about_point = moved_wrench(wrench[:, None], origin - point)[:, 0]
        force, couple = np.hsplit(about_point, 2)
        if force.any():
            loads.append(MeasuredLoad(foot.frame, time, np.hstack([force, point, couple])))
    return loads


def distance_outside(
    motion: Motion, feet: Sequence[Contact], standing: Array, points: Array
) -> Array:
    """Return how far (m) points (N, 3) lie outside the feet's convex hull, seen from above.

    `standing` (N, feet) marks the feet that count. A row with no foot or no point gives zero.
    """
    poses = motion.plant.tree.placements(motion.q, [foot.frame for foot in feet])
    to_plane = feet[0].axes[1:].T
    corners = [foot.corners(poses[:, k]) @ to_plane for k, foot in enumerate(feet)]
    distances = np.zeros(len(points))
    for row in np.flatnonzero(standing.any(axis=1) & np.isfinite(points).all(axis=1)):
        hull = ConvexHull(np.vstack([sole[row] for sole in compress(corners, standing[row])]))
        beyond_edges = hull.equations @ np.r_[points[row] @ to_plane, 1.0]
        distances[row] = max(beyond_edges.max(), 0.0)
    return distances


def check_loads_are_on_the_soles(motion: Motion) -> None:
    """Refuse a measured load that acts far outside its declared sole, and warn if briefly so."""
    ground = motion.ground
    plant = motion.plant
    assert ground is not None
    for foot in plant.feet:
        if foot.frame not in ground.frames:
            continue
        k = ground.frames.index(foot.frame)
        pose = plant.tree.placements(motion.q, [foot.frame])[:, 0]
        points = apply(pose[:, :3, :3], ground.points[:, k]) + pose[:, :3, 3]
        distances = distance_outside(motion, [foot], ground.modes[:, [k]] != OPEN, points)
        sizes = norm(motion.u[:, plant.input_indices(load_group(foot.frame))[:3]])
        outside = sizes @ distances / (sizes.sum() or 1.0)
        if outside > _OFF_THE_SOLE:
            raise FileError(
                f"the load on '{foot.frame}' acts {outside:.2f} m outside its sole, on average. "
                "Check that the loads are in the capture's axes, or give --loads none."
            )
        weight = plant.tree.moving_mass * norm(plant.gravity)
        is_off = sizes * distances > _OFF_THE_SOLE * weight
        if is_off.any():
            start, end = motion.time[is_off][[0, -1]].tolist()
            message = (
                f"From {start:.3f} to {end:.3f} s the measured load on '{foot.frame}' acts up to "
                f"{distances[is_off].max():.2f} m outside its sole, as when a plate rocks or "
                "rings. Distrust that leg's torques there."
            )
            warn("off_the_sole", message, body=foot.frame, start=start, end=end)
