"""A measurement's axes, and whether they agree with the model's gravity."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, apply, norm
from ..core.errors import unknown_name
from ..core.notices import warn
from ..motion.motion import Motion
from ..plant.plant import Plant

_X, _Y, _Z = np.eye(3)
AXES = {"+x": _X, "-x": -_X, "+y": _Y, "-y": -_Y, "+z": _Z, "-z": -_Z}

# No body that stands or walks leans this far throughout.
_MOST_LEAN = np.radians(60)
# The sine of the limbs' mean slope, under which they lie level.
_LEVEL = 0.25
# The cosine of their mean angle to y, over which they lie along y.
_ALONG_Y = 0.5


def checked_axis(name: str, what: str) -> str:
    """Return the key in `AXES` for a user's axis, such as "Y". `what` names it in a refusal."""
    key = str(name).strip().lower()
    if key[:1] not in "+-":
        key = f"+{key}"
    if key not in AXES:
        raise unknown_name(f"{what} axis", name, AXES)
    return key


def turn_upright(up: str, plant: Plant) -> Array:
    """Return the least rotation (3, 3) that takes the capture's vertical onto the model's."""
    vertical = AXES[checked_axis(up, "up")]
    rotation, _ = Rotation.align_vectors([plant.up], [vertical])
    return np.asarray(rotation.as_matrix())


def warn_if_base_is_over(motion: Motion) -> None:
    """Warn if a free base leans far over throughout the motion.

    A base that is free to turn fits a capture in any axes, and gravity then pulls the wrong way.
    """
    plant = motion.plant
    tree = plant.tree
    base = _first_link_with_mass(plant)
    if base is None or not plant.gravity.any():
        return
    rows = np.linspace(0, len(motion.time) - 1, 20).astype(int)
    base_motion = tree.frame_motion(motion.q[rows], motion.v[rows], base)
    freedoms = np.linalg.matrix_rank(base_motion.jacobian, 1e-6)
    if freedoms.max() < 6:
        return
    neutral = tree.coordinates.neutral()
    neutral_rotation = tree.placements(neutral[None], [base])[0, 0, :3, :3]
    base_up = base_motion.rotation @ (neutral_rotation.T @ plant.up)
    lean = np.arccos(np.clip(base_up @ plant.up, -1, 1))
    if lean.min() > _MOST_LEAN:
        mean_up = base_up.mean(axis=0)
        axis = max(AXES, key=lambda key: AXES[key] @ mean_up)
        angle = float(np.median(lean))
        message = (
            f"The base '{base}' is {np.degrees(angle):.0f}° over throughout, so gravity may act "
            f"along the wrong axis. If the capture's vertical is {axis}, give --up "
            f"{axis.lstrip('+')}. If it really lies so, state the vertical with --up all the same."
        )
        warn("base_over", message, severe=True, angle=angle, axis=axis)


def _first_link_with_mass(plant: Plant) -> str | None:
    tree = plant.tree
    for joint in tree.built.joints:
        if tree.model.inertias[tree.carrier(joint.child)].mass:
            return joint.child
    return None


def warn_if_on_its_side(motion: Motion, convention: str) -> None:
    """Warn if a model that was drawn with y up has been given gravity along -z.

    Limbs mostly hang or stand. If they lie level and along y throughout, then y is the vertical
    that they were drawn for. A URDF cannot say so.

    Args:
        motion: One that was read from a format in which y is up.
        convention: A clause that names the format, such as "walk.mot is an OpenSim file".
    """
    plant = motion.plant
    tree = plant.tree
    links = [link for link in tree.robot.links.values() if link.mass and tree.carrier(link.name)]
    if not (plant.description.remarks.gravity_assumed and links):
        return
    stride = len(motion.time) // 50 + 1
    poses = tree.placements(motion.q[::stride], [link.name for link in links])
    # A link's first moment of mass points along its limb, and gives the heavy ones more say.
    local_moments = np.array([link.mass * np.asarray(link.com) for link in links])
    moments = apply(poses[..., :3, :3], local_moments)
    total = max(norm(moments).sum(), 1e-300)
    _, along_y, along_z = np.abs(moments).sum(axis=(0, 1)) / total
    if along_z < _LEVEL and along_y > _ALONG_Y:
        warn(
            "on_its_side",
            "The model lies on its side. Its file states no gravity, so that acts along -z, but "
            f"{convention}, in which y is up, and its limbs lie along y. If it should be upright, "
            "its torques are wrong: give --gravity 0 -9.81 0. If it does move in a level plane, "
            "say so with --gravity 0 0 -9.81.",
        )
