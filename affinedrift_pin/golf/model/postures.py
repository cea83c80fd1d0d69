"""Typical joint angles through a swing: the fit's priors, and the demo's key postures."""

import numpy as np

from ...core.arrays import Array
from ...plant.plant import Plant

# Degrees, at address, at the top and at impact.
_ANGLES = {
    "pelvis_yaw": (0, -42, 40),
    "pelvis_tilt": (22, 18, 8),
    "pelvis_list": (0, -3, 6),
    "spine_flexion": (18, 10, 18),
    "spine_bend": (7, -10, 28),
    "spine_rotation": (2, -55, -22),
    "lead_girdle_elevation": (0, 20, 0),
    "lead_girdle_protraction": (10, 22, 10),
    "lead_shoulder_flexion": (38, 100, 40),
    "lead_shoulder_abduction": (-10, -28, -8),
    "lead_shoulder_rotation": (25, 35, 25),
    "lead_elbow_flexion": (12, 25, 12),
    "lead_forearm_pronation": (0, 45, 5),
    "lead_wrist_flexion": (-15, -10, 5),
    "lead_wrist_deviation": (-28, 35, -35),
    "trail_girdle_elevation": (-5, 0, -8),
    "trail_girdle_protraction": (14, 5, 12),
    "trail_shoulder_flexion": (38, 60, 34),
    "trail_shoulder_abduction": (-4, 22, 8),
    "trail_shoulder_rotation": (15, -25, 5),
    "trail_elbow_flexion": (18, 100, 42),
    "trail_forearm_pronation": (-10, -10, -15),
    "trail_wrist_flexion": (-10, -50, -25),
    "trail_wrist_deviation": (-25, 20, -35),
    "neck_flexion": (10, 5, 15),
    "neck_rotation": (0, 60, -15),
    "lead_hip_flexion": (32, 35, 15),
    "lead_hip_abduction": (12, 15, 0),
    "lead_hip_rotation": (-5, -20, 15),
    "lead_knee_flexion": (22, 40, 18),
    "lead_ankle_dorsiflexion": (10, 20, 5),
    "lead_ankle_inversion": (10, 5, 12),
    "trail_hip_flexion": (32, 35, 10),
    "trail_hip_abduction": (12, 0, 25),
    "trail_hip_rotation": (-3, 20, -10),
    "trail_knee_flexion": (22, 20, 28),
    "trail_ankle_dorsiflexion": (10, 5, 10),
    "trail_ankle_inversion": (10, 10, 5),
}


def key_postures(plant: Plant) -> Array:
    """Return q (3, nq) at address, the top and impact. The loop is not closed in them."""
    return np.radians([_ANGLES.get(name, (0, 0, 0)) for name in plant.positions]).T
