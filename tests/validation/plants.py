"""Plants that between them declare everything a plant can."""

from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from tests.mechanisms import joint, link, random_link, write_urdf

DYNAMICS = '<dynamics damping="0.3" friction="0.2"/>'


def mimic(leader, multiplier, offset):
    return f'<mimic joint="{leader}" multiplier="{multiplier}" offset="{offset}"/>'


def every_joint_urdf(folder, rng):
    """Write a URDF with every kind of joint.

    It has a follower before its leader, a follower's follower and a pair that can be locked.
    """
    joints = [
        ("waist", "revolute", "base", "trunk", DYNAMICS),
        ("sled", "planar", "trunk", "plate", DYNAMICS),
        ("reach", "prismatic", "plate", "arm", DYNAMICS),
        ("wrist", "continuous", "arm", "hand", DYNAMICS),
        ("gear", "revolute", "trunk", "wheel", DYNAMICS + mimic("wrist", -1.5, 0.2)),
        ("rack", "prismatic", "wheel", "pinion", DYNAMICS + mimic("gear", 0.1, -0.05)),
        ("loose", "floating", "arm", "parcel", ""),
        ("bolt", "fixed", "hand", "tool", ""),
        ("latch", "revolute", "tool", "flap", DYNAMICS),
        ("twin", "revolute", "flap", "tab", mimic("latch", 2, 0.1)),
    ]
    parts = [random_link("base", rng)]
    for name, kind, parent, child, extra in joints:
        placement = (rng.uniform(-0.3, 0.3, 3), rng.uniform(-2, 2, 3), rng.normal(size=3))
        parts += [
            random_link(child, rng),
            joint(name, kind, parent, child, *placement, extra, reach=1),
        ]
    return write_urdf(folder, *parts)


def every_load(folder, rng, **keys):
    """Load `every_joint_urdf` with every kind of load and input."""

    def muscle(name, *frames, **more):
        path = [{"frame": frame, "xyz": rng.uniform(-0.1, 0.1, 3)} for frame in frames]
        return {
            "name": name,
            "path": path,
            "max_force": 50,
            "optimal_length": 0.7,
            "tendon_length": 0.05,
        } | more

    declared = {
        "gravity": (1.0, -2.0, -9.0),
        "locked": {"latch": 0.4},
        "passive": ["reach"],
        "armature": {"waist": 0.2, "gear": 0.05},
        "friction_velocity": 0.01,
        "frame": [
            {"name": "mark", "parent": "tool", "xyz": (0.1, 0.2, -0.1), "rpy": (0.3, -0.5, 1.0)},
            {"name": "post", "parent": "world", "xyz": (0.3, 0.1, 0.4), "rpy": (1.0, 0.2, 0.1)},
        ],
        "spring": [
            {"joint": "reach", "stiffness": 40, "rest": 0.1, "damping": 0.7},
            {"joint": "gear", "stiffness": 3, "rest": -0.2, "damping": 0.1},
        ],
        "bushing": [
            {
                "name": "mount",
                "frames": ["parcel", "mark"],
                "stiffness": [900, 30],
                "damping": [8, 0.5],
            }
        ],
        "input": [
            {"name": "motor", "joint": "wrist", "bounds": [1, 2]},
            {"name": "knock", "joint": "gear", "role": "disturbance"},
            {"name": "push", "frame": "mark", "force": [1, 2, 3]},
            {"name": "thrust", "frame": "parcel", "force": [0, 1, 1], "axes": "body"},
            {"name": "wind", "frame": "reach", "couple": [1, 0, 1], "role": "disturbance"},
            {"name": "gyro", "frame": "tab", "couple": [0, 1, 0], "axes": "body"},
        ],
        "muscle": [
            muscle("quick", "post", "trunk", "hand", max_velocity=3),
            muscle("slow", "wheel", "plate", "mark", input="excitation"),
        ],
    }
    return ad.load(every_joint_urdf(folder, rng), **declared | keys)


def level_arm(folder, **keys):
    """Load two links in a tilted plane, across which gravity does nothing but for rounding."""
    tilt = (0.4, -0.7, 0.2)
    path = write_urdf(
        folder,
        link("base"),
        link("upper", 1.0, (0.3, 0.1, 0)),
        link("lower", 1.0, (0.2, 0, 0)),
        joint("shoulder", "revolute", "base", "upper", rpy=tilt),
        joint("elbow", "revolute", "upper", "lower", (0.6, 0, 0)),
    )
    gravity = Rotation.from_euler("xyz", tilt).apply([0, 0, -9.81])
    return ad.load(path, gravity=gravity, **keys)
