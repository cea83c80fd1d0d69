"""A shoulder's three hinges, kept clear of gimbal lock, and its anatomical angles.

Three hinges lock where the upper arm lies along the first one's axis. The arm can reach some end
of any fixed axis, so a trial that comes near the usual one gets another.
"""

from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import Array, cross, dot, unit
from ..motion.motion import Motion
from ..plant.plant import Plant
from .chains import OUTWARD, Hinge, JointTable

#: The axis of flexion, on the left side. It locks with the arm held straight out to the side.
FLEXION_AXIS = (0.0, -1.0, 0.0)
# An arm that keeps this far from the axis has its hinges' rates magnified at most twofold.
_CLEARANCE = np.radians(30)
_DOWN = np.array([0.0, 0.0, -1.0])
_TORQUE = 250  # N·m, which a pitcher's shoulder nears


def shoulder_hinges(first_axis: tuple[float, ...]) -> JointTable:
    """Return the hinges that start with this axis, and end with the twist of the upper arm."""
    twist = Hinge((0, 0, -1), -np.inf, np.inf, _TORQUE)
    if first_axis == FLEXION_AXIS:
        return {
            "shoulder_flexion": Hinge(FLEXION_AXIS, -90, 190, _TORQUE),
            "shoulder_abduction": Hinge((1, 0, 0), -60, 85, _TORQUE),
            "shoulder_rotation": twist._replace(lower=-150, upper=120),
        }
    lift_axis = unit(cross(np.array(first_axis), _DOWN))
    return {
        "shoulder_sweep": twist._replace(axis=tuple(unit(np.array(first_axis)))),
        "shoulder_lift": twist._replace(axis=tuple(lift_axis)),
        "shoulder_twist": twist,
    }


def clearest_axis(plant: Plant, q: Array, side: str) -> tuple[float, ...]:
    """Choose the first axis for one side's postures (N, nq). Flexion's is kept if it is clear."""
    directions = _turns(plant, q, f"{side}_girdle", side) @ _DOWN
    # The vertical is left out, since the arm hangs along it when every angle is zero.
    grid = product((-2.0, -1.0, 0.0, 1.0, 2.0), (0.0, -1.0, -2.0), (-2.0, -1.0, 0.0, 1.0, 2.0))
    axes = [FLEXION_AXIS, *(axis for axis in grid if any(axis[:2]))]
    nearest = np.abs(directions @ unit(np.array(axes)).T).max(axis=0)
    return FLEXION_AXIS if nearest[0] < np.cos(_CLEARANCE) else axes[int(nearest.argmin())]


def _turns(plant: Plant, q: Array, parent: str, side: str) -> Array:
    """Return an upper arm's rotation (N, 3, 3) in a link's frame, mirrored to the left side."""
    poses = plant.tree.placements(q, [parent, f"{side}_upper_arm"])[..., :3, :3]
    mirror = np.diag([1.0, OUTWARD[side], 1.0])
    return np.asarray(mirror @ poses[:, 0].mT @ poses[:, 1] @ mirror)


def anatomical_angles(motion: Motion, side: str) -> dict[str, Array]:
    """Return an upper arm's angles (N,) on the thorax, in radians, whatever its hinges are.

    `elevation` is from hanging. Its `plane` is zero out to the side, and a right angle straight
    ahead. `rotation` is inward, from where the shortest lift from hanging would leave the arm.
    `rotation_rate` (rad/s) is the arm's inward spin about its own length.
    """
    turns = _turns(motion.plant, motion.q, "thorax", side)
    ahead, outward, upward = (turns @ _DOWN).T
    _, _, z, w = Rotation.from_matrix(turns).as_quat().T
    twist = np.unwrap(-2 * np.arctan2(z, w))
    twist -= 2 * np.pi * np.round(np.median(twist) / (2 * np.pi))

    names = ["thorax", f"{side}_upper_arm"]
    thorax, arm = motion.plant.tree.kinematics(motion.q, motion.v, names).frames.values()
    spin = arm.velocity[:, 3:] - thorax.velocity[:, 3:]
    return {
        "elevation": np.arccos(np.clip(-upward, -1, 1)),
        "plane": np.arctan2(ahead, outward),
        "rotation": twist,
        "rotation_rate": OUTWARD[side] * dot(spin, arm.rotation @ _DOWN),
    }
