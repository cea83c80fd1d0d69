"""The frame that a report follows when none is named."""

import numpy as np

from ..core.notices import warn
from ..motion.motion import Motion


def leading_frame(motion: Motion) -> str:
    return _carried_body(motion) or _fastest_end(motion)


def _carried_body(motion: Motion) -> str | None:
    """On the ground, what matters is the body that the legs carry, and not the foot that swings
    fastest.
    """
    tree = motion.plant.tree
    root = next(
        (j.child for j in tree.built.joints if tree.model.inertias[tree.carrier(j.child)].mass),
        None,
    )
    if motion.ground is None or root is None:
        return None
    return (
        root
        if tree.moved_by(root)[tree.map.own_columns][tree.coordinates.is_length].any()
        else None
    )


def _fastest_end(motion: Motion) -> str:
    tree = motion.plant.tree
    fastest = motion.fastest_end()
    rows = slice(None, None, len(motion.time) // 50 + 1)
    if (
        np.abs(tree.frame_motion(motion.q[rows], motion.v[rows], fastest).jacobian[:, :3]).max()
        < 1e-12
    ):
        warn(
            "still_frame",
            f"The frame '{fastest}' lies on its joint's axis and cannot move. Add a frame at the "
            "point of interest, and give --frame.",
            frame=fastest,
        )
    return fastest
