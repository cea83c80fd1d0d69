"""A capture's axes, and how they stand to the model's."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..._arrays import Array
from ..._errors import unknown_name
from ..._notices import warn
from ...motion.motion import Motion
from ...plant.plant import Plant

AXES = {f"{sign}{letter}": (1 if sign == "+" else -1) * np.eye(3)[k] for k, letter in enumerate("xyz") for sign in "+-"}
_OVER = np.radians(60)  # no body that stands or walks leans this far throughout


def checked_axis(name: str, what: str) -> str:
    key = str(name).strip().lower()
    key = key if key[:1] in "+-" else f"+{key}"
    if key not in AXES:
        raise unknown_name(f"{what} axis", name, AXES)
    return key


def turn_upright(up: str, plant: Plant) -> Array:
    """(3, 3): the least rotation that takes the capture's vertical onto the model's."""
    return np.asarray(Rotation.align_vectors([plant.up], [AXES[checked_axis(up, "up")]])[0].as_matrix())


def warn_if_base_is_over(motion: Motion) -> None:
    """A base that is free to turn fits a capture in any axes, and gravity then pulls the wrong way."""
    plant, tree = motion.plant, motion.plant.tree
    base = next((j.child for j in tree.built.joints if tree.model.inertias[tree.carrier(j.child)].mass), None)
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
        axis, angle = max(AXES, key=lambda key: AXES[key] @ own_up.mean(axis=0)), float(np.median(lean))
        warn(
            "base_over",
            f"UNRELIABLE: the base '{base}' is {np.degrees(angle):.0f}° over throughout, so gravity may act along the "
            f"wrong axis. If the capture's vertical is {axis}, give --up {axis.lstrip('+')}. If it really lies so, "
            "state the vertical with --up all the same.",
            severe=True,
            angle=angle,
            axis=axis,
        )
