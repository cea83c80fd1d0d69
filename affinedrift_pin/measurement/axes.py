"""A measurement's axes, and whether they agree with the model's gravity."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, apply, norm
from ..core.errors import unknown_name
from ..core.notices import warn
from ..motion.motion import Motion
from ..plant.plant import Plant

AXES = {
    f"{sign}{letter}": (1 if sign == "+" else -1) * np.eye(3)[k]
    for k, letter in enumerate("xyz")
    for sign in "+-"
}
_OVER = np.radians(60)  # no body that stands or walks leans this far throughout


def checked_axis(name: str, what: str) -> str:
    key = str(name).strip().lower()
    key = key if key[:1] in "+-" else f"+{key}"
    if key not in AXES:
        raise unknown_name(f"{what} axis", name, AXES)
    return key


def turn_upright(up: str, plant: Plant) -> Array:
    """(3, 3): the least rotation that takes the capture's vertical onto the model's."""
    return np.asarray(
        Rotation.align_vectors([plant.up], [AXES[checked_axis(up, "up")]])[0].as_matrix()
    )


def warn_if_base_is_over(motion: Motion) -> None:
    """A base that is free to turn fits a capture in any axes, and gravity then pulls the wrong way."""
    plant = motion.plant
    tree = motion.plant.tree
    base = next(
        (j.child for j in tree.built.joints if tree.model.inertias[tree.carrier(j.child)].mass),
        None,
    )
    rows = np.linspace(0, len(motion.time) - 1, 20).astype(int)
    if base is None or not plant.gravity.any():
        return
    moving = tree.frame_motion(motion.q[rows], motion.v[rows], base)
    if np.linalg.matrix_rank(moving.jacobian, 1e-6).max() < 6:
        return
    upright = tree.placements(tree.coordinates.neutral()[None], [base])[0, 0, :3, :3]
    own_up = moving.rotation @ (upright.T @ plant.up)
    lean = np.arccos(np.clip(own_up @ plant.up, -1, 1))
    if lean.min() > _OVER:
        axis = max(AXES, key=lambda key: AXES[key] @ own_up.mean(axis=0))
        angle = float(np.median(lean))
        warn(
            "base_over",
            f"The base '{base}' is {np.degrees(angle):.0f}° over throughout, so "
            f"gravity may act along the wrong axis. If the capture's vertical is {axis}, give "
            f"--up {axis.lstrip('+')}. If it really lies so, state the vertical with --up all the "
            "same.",
            severe=True,
            angle=angle,
            axis=axis,
        )


_LEVEL = 0.25  # the sine of a limb's mean slope, under which it lies level
_ALONG_Y = 0.5  # the cosine of its mean angle to y, over which it lies along y


def warn_if_on_its_side(motion: Motion, convention: str) -> None:
    """For a motion in a format whose y is up. `convention` says which.

    Limbs mostly hang or stand. If they lie level and along y throughout, then y is the vertical
    that they were drawn for. A URDF cannot say so, and is given gravity along -z.
    """
    plant = motion.plant
    tree = motion.plant.tree
    links = [link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)]
    if not (plant.description.remarks.gravity_assumed and links):
        return
    poses = tree.placements(motion.q[:: len(motion.time) // 50 + 1], [link.name for link in links])
    moments = apply(
        poses[..., :3, :3], np.array([link.mass * np.asarray(link.com) for link in links])
    )
    _, along_y, along_z = np.abs(moments).sum(axis=(0, 1)) / max(norm(moments).sum(), 1e-300)
    if along_z < _LEVEL and along_y > _ALONG_Y:
        warn(
            "on_its_side",
            "The model lies on its side. Its file states no gravity, so that acts along -z, but "
            f"{convention}, in which y is up, and its limbs lie along y. If it should be upright, "
            "its torques are wrong: give --gravity 0 -9.81 0. If it does move in a level plane, "
            "say so with --gravity 0 0 -9.81.",
        )
