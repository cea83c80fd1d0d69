"""What golf researchers read off a swing.

Everything is in the golfer's world axes, SI units and radians.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..affine.decomposition import Decomposition, decompose_states
from ..affine.wrenches import moved_wrench, needed_wrench
from ..core.arrays import Array, apply, cross, dot, norm, unit
from ..motion.motion import Motion
from .model.builder import TARGET_LINE, is_left_handed
from .model.recipe import shaft_stiffness

#: The segments of the kinematic sequence, and the frame of each.
SEQUENCE = {"pelvis": "pelvis", "thorax": "thorax", "lead_arm": "lead_upper_arm", "club": "club"}
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Aim:
    """Level unit vectors: at the target, and from the golfer out towards the ball."""

    target: Array
    outward: Array

    @classmethod
    def of(cls, motion: Motion) -> "Aim":
        """Take the capture's target line if the golfer was fitted, and else square to the body."""
        plant = motion.plant
        if TARGET_LINE in plant.frames:
            target = plant.tree.placements(motion.q[:1], [TARGET_LINE])[0, 0, :3, 0]
        else:
            target = np.array([0.0, -1.0 if is_left_handed(plant) else 1.0, 0.0])
        forward = np.array([1.0, 0.0, 0.0])
        return cls(target, outward=unit(forward - target[0] * target))

    def bearing(self, direction: Array) -> Array:
        """Return the level angle from the target line to each direction (..., 3).

        It is positive away from the golfer: an open face, or an in-to-out path, for either hand.
        """
        return np.asarray(np.arctan2(direction @ self.outward, direction @ self.target))

    def face_angle(self, position: Array, rotation: Array, velocity: Array) -> float:
        """Return the bearing of the face's normal, as a measure of the `clubhead` frame's state."""
        return float(self.bearing(rotation[:, 0]))


def swing_normal(motion: Motion) -> Array:
    """Return the normal (3,) of the plane that the club sweeps in a downswing.

    A positive turn or couple about it takes the club towards the ball.
    """
    tree = motion.plant.tree
    head = tree.frame_motion(motion.q, motion.v, "clubhead")
    grip = tree.frame_motion(motion.q, motion.v, "mid_grip")
    swept = cross(head.position - grip.position, head.velocity[:, :3] - grip.velocity[:, :3])
    weighted = swept * norm(swept)[:, None]
    return unit(weighted.sum(axis=0))


def hand_wrenches(parts: Decomposition) -> dict[str, Array]:
    """Return the wrenches (N, sources, 6) of the hands on the club.

    `lead` and `trail` are each about that hand's own grip point, and `net` is about mid-grip.
    """
    plant = parts.plant
    net = needed_wrench(plant, parts.states, parts.values, "lead_grip", "mid_grip")
    lead = parts.joint_wrench("lead_grip", "mid_grip").values
    poses = plant.tree.placements(parts.states.q, ["mid_grip", "club", "grip_trail"])
    mid_grip, lead_point, trail_point = poses[:, :, :3, 3].swapaxes(0, 1)
    return {
        "lead": moved_wrench(lead, mid_grip - lead_point),
        "trail": moved_wrench(net - lead, mid_grip - trail_point),
        "net": net,
    }


def net_wrenches(solution: Decomposition, measured: Array) -> Array:
    """Return the hands' net wrench (N, 3, 6) on the club, about mid-grip.

    The three are the drift's, the inputs', and what the `measured` acceleration (N, nv) needs.
    """
    plant = solution.plant
    unexplained = measured - solution.total
    accelerations = np.concatenate([solution.values, unexplained[:, None]], axis=1)
    by_source = needed_wrench(plant, solution.states, accelerations, "lead_grip", "mid_grip")
    first_input = len(plant.drift_sources)
    drift = by_source[:, :first_input].sum(axis=1)
    inputs = by_source[:, first_input : len(plant.sources)].sum(axis=1)
    return np.stack([drift, inputs, by_source.sum(axis=1)], axis=1)


def kinematic_columns(motion: Motion, aim: Aim) -> dict[str, Array]:
    """Return columns (N,) of the clubhead's and the hands' motion, and of each segment's spin."""
    names = ["clubhead", "mid_grip", *SEQUENCE.values()]
    frames = motion.plant.tree.kinematics(motion.q, motion.v, names).frames
    head = frames["clubhead"]
    hands = frames["mid_grip"]
    velocity = head.velocity[:, :3]
    columns = {
        "clubhead_speed": norm(velocity),
        "club_path": aim.bearing(velocity),
        "attack_angle": np.arcsin(unit(velocity) @ _UP),
        "face_angle": aim.bearing(head.rotation[:, :, 0]),
        "hand_speed": norm(hands.velocity[:, :3]),
    }
    for index, axis in enumerate("xyz"):
        columns[f"hand_{axis}"] = hands.position[:, index].copy()

    for segment, frame in SEQUENCE.items():
        spin = frames[frame].velocity[:, 3:]
        long_axis = frames[frame].rotation[:, :, 2]
        twist = dot(spin, long_axis)
        # The trunk turns about its long axis; the arm and the club swing across theirs.
        if segment in ("pelvis", "thorax"):
            speed = twist * np.sign(aim.target[1])
        else:
            speed = norm(spin - twist[:, None] * long_axis)
        columns[f"{segment}_angular_speed"] = speed
    return columns


def at_the_ball(motion: Motion, aim: Aim, address: int, impact: int) -> Motion:
    """Return the one state at which the face passes its address position.

    Path, attack and face angle each change by about 2° a millisecond, so on a frame they would
    mostly show where the frames happened to fall. The state is extrapolated from the row `impact`,
    by one sample at most.
    """
    rows = [address, impact]
    head = motion.plant.tree.frame_motion(motion.q[rows], motion.v[rows], "clubhead")
    distance = (head.position[0] - head.position[1]) @ aim.target
    speed = max(head.velocity[1, :3] @ aim.target, 1e-9)
    spacing = motion.time[impact] - motion.time[impact - 1]
    delay = float(np.clip(distance / speed, -spacing, spacing))
    last = motion.part(slice(impact, impact + 1))
    return replace(
        last,
        time=last.time + delay,
        q=last.q + delay * (last.v + delay / 2 * last.a),
        v=last.v + delay * last.a,
    )


def shaft_columns(motion: Motion) -> dict[str, Array]:
    """Return a flexible shaft's columns (N,), or none for a rigid one.

    They are its bend (m at its end), its twist, its stored energy and its part in the head's speed.
    """
    plant = motion.plant
    stiffness = shaft_stiffness(plant)
    if not stiffness:
        return {}
    hinges = [plant.coordinates.index(name) for name in stiffness]
    frames = plant.tree.kinematics(motion.q, motion.v, ["club", "club_head", "clubhead"]).frames
    grip = frames["club"]
    head = frames["clubhead"]
    tip = apply(grip.rotation.mT, frames["club_head"].position - grip.position)
    from_bending = apply(head.jacobian[:, :3, hinges], motion.v[:, hinges])
    return {
        "shaft_lead": -tip[:, 1] if is_left_handed(plant) else tip[:, 1],
        "shaft_toe_down": -tip[:, 0],
        "shaft_twist": motion.q[:, plant.coordinates.index("shaft_twist")],
        "shaft_energy": motion.q[:, hinges] ** 2 @ list(stiffness.values()) / 2,
        "shaft_speed": dot(from_bending, unit(head.velocity[:, :3])),
    }


def hand_results(downswing: Motion) -> dict[str, float]:
    """Return the hands' net force and in-plane couple at impact, and the couple's peak."""
    solution = decompose_states(downswing.plant, downswing.states())
    net = net_wrenches(solution, downswing.a)[:, 2]
    couple = net[:, 3:] @ swing_normal(downswing)
    return {
        "hand_force": float(norm(net[-1, :3])),
        "peak_couple": float(couple.max()),
        "couple_at_impact": float(couple[-1]),
    }
