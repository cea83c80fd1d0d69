"""A model whose gravity was assumed, and plainly is not that of its motion."""

import numpy as np

from .._arrays import apply, norm
from .._notices import warn
from ..motion.motion import Motion

_LEVEL = 0.25  # the sine of a limb's mean slope, under which it lies level
_ALONG_Y = 0.5  # the cosine of its mean angle to y, over which it lies along y


def warn_if_on_its_side(motion: Motion, convention: str) -> None:
    """For a motion in a format whose y is up. `convention` says which.

    Limbs mostly hang or stand. If they lie level and along y throughout, then y is the vertical that they were drawn
    for. A URDF cannot say so, and is given gravity along -z.
    """
    plant, tree = motion.plant, motion.plant.tree
    links = [link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)]
    if not (plant.description.remarks.gravity_assumed and links):
        return
    poses = tree.placements(motion.q[:: len(motion.time) // 50 + 1], [link.name for link in links])
    moments = apply(poses[..., :3, :3], np.array([link.mass * np.asarray(link.com) for link in links]))
    _, along_y, along_z = np.abs(moments).sum(axis=(0, 1)) / max(norm(moments).sum(), 1e-300)
    if along_z < _LEVEL and along_y > _ALONG_Y:
        warn(
            "on_its_side",
            f"The model lies on its side. Its file states no gravity, so that acts along -z, but {convention}, in "
            "which y is up, and its limbs lie along y. If it should be upright, its torques are wrong: give --gravity "
            "0 -9.81 0. If it does move in a level plane, say so with --gravity 0 0 -9.81.",
        )
