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

SEQUENCE = {"pelvis": "pelvis", "thorax": "thorax", "lead_arm": "lead_upper_arm", "club": "club"}
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Aim:
    """Level unit vectors: at the target, and from the golfer out towards the ball."""

    target: Array
    outward: Array

    @classmethod
    def of(cls, motion: Motion) -> "Aim":
        plant = motion.plant
        target = np.array([0.0, -1.0 if is_left_handed(plant) else 1.0, 0.0])
        if TARGET_LINE in plant.frames:
            target = plant.tree.placements(motion.q[:1], [TARGET_LINE])[0, 0, :3, 0]
        return cls(target, unit(np.array([1.0, 0.0, 0.0]) - target[0] * target))

    def bearing(self, direction: Array) -> Array:
        """Positive away from the golfer: an open face, or an in-to-out path, for either hand."""
        return np.asarray(np.arctan2(direction @ self.outward, direction @ self.target))

    def face_angle(self, position: Array, rotation: Array, velocity: Array) -> float:
        return float(self.bearing(rotation[:, 0]))


def swing_normal(motion: Motion) -> Array:
    """(3,): the normal of the plane that the club sweeps, for a downswing that ends at impact.

    A positive turn or couple about it takes the club towards the ball.
    """
    head, grip = (
        motion.plant.tree.frame_motion(motion.q, motion.v, name)
        for name in ("clubhead", "mid_grip")
    )
    swept = cross(head.position - grip.position, head.velocity[:, :3] - grip.velocity[:, :3])
    return unit((swept * norm(swept)[:, None]).sum(axis=0))


def hand_wrenches(parts: Decomposition) -> dict[str, Array]:
    """(N, sources, 6) on the club: each hand's about its own grip point, and the net one about
    mid-grip.
    """
    plant = parts.plant
    states = parts.states
    net = needed_wrench(plant, states, parts.values, "lead_grip", "mid_grip")
    lead = parts.joint_wrench("lead_grip", "mid_grip").values
    mid, *points = plant.tree.placements(states.q, ["mid_grip", "club", "grip_trail"])[
        :, :, :3, 3
    ].swapaxes(0, 1)
    return {
        "lead": moved_wrench(lead, mid - points[0]),
        "trail": moved_wrench(net - lead, mid - points[1]),
        "net": net,
    }


def net_wrenches(solution: Decomposition, measured: Array) -> Array:
    """(N, 3, 6) at mid-grip: the drift's, the inputs', and the one that the `measured` acceleration
    (N, nv) needs.
    """
    plant = solution.plant
    drift = len(solution.plant.drift_sources)
    unexplained = measured - solution.total
    parts = np.concatenate([solution.values, unexplained[:, None]], axis=1)
    net = needed_wrench(plant, solution.states, parts, "lead_grip", "mid_grip")
    return np.stack(
        [net[:, :drift].sum(axis=1), net[:, drift:-1].sum(axis=1), net.sum(axis=1)], axis=1
    )


def kinematic_columns(motion: Motion, aim: Aim) -> dict[str, Array]:
    """Clubhead and hand paths, and each segment's angular speed."""
    frames = motion.plant.tree.kinematics(
        motion.q, motion.v, ["clubhead", "mid_grip", *SEQUENCE.values()]
    ).frames
    head = frames["clubhead"]
    hands = frames["mid_grip"]
    velocity = head.velocity[:, :3]
    columns = {
        "clubhead_speed": norm(velocity),
        "club_path": aim.bearing(velocity),
        "attack_angle": np.arcsin(unit(velocity) @ _UP),
        "face_angle": aim.bearing(head.rotation[:, :, 0]),
        "hand_speed": norm(hands.velocity[:, :3]),
    } | {f"hand_{axis}": hands.position[:, k].copy() for k, axis in enumerate("xyz")}
    for segment, frame in SEQUENCE.items():
        spin = frames[frame].velocity[:, 3:]
        axis = frames[frame].rotation[:, :, 2]
        # The trunk turns about its long axis; the arm and the club swing across theirs.
        along = dot(spin, axis)
        turning = (
            along * np.sign(aim.target[1])
            if segment in ("pelvis", "thorax")
            else norm(spin - along[:, None] * axis)
        )
        columns[f"{segment}_angular_speed"] = turning
    return columns


def at_the_ball(motion: Motion, aim: Aim, address: int, impact: int) -> Motion:
    """The one state at which the face is level with its address position, within a sample of the
    impact frame.

    Path, attack and face angle each change by about 2° a millisecond, so on a frame they would
    mostly show where the frames happened to fall.
    """
    rows = [address, impact]
    head = motion.plant.tree.frame_motion(motion.q[rows], motion.v[rows], "clubhead")
    spacing = motion.time[impact] - motion.time[impact - 1]
    ahead = (
        (head.position[0] - head.position[1])
        @ aim.target
        / max(head.velocity[1, :3] @ aim.target, 1e-9)
    )
    lapse = float(np.clip(ahead, -spacing, spacing))
    last = motion.part(slice(impact, impact + 1))
    return replace(
        last,
        time=last.time + lapse,
        q=last.q + lapse * (last.v + lapse / 2 * last.a),
        v=last.v + lapse * last.a,
    )


def shaft_columns(motion: Motion) -> dict[str, Array]:
    """The shaft's bend (m at its end), twist, stored energy and part in the clubhead's speed; none
    if rigid.
    """
    plant = motion.plant
    stiffness = shaft_stiffness(plant)
    if not stiffness:
        return {}
    hinges = [plant.coordinates.index(name) for name in stiffness]
    frames = plant.tree.kinematics(motion.q, motion.v, ["club", "club_head", "clubhead"]).frames
    tip = apply(frames["club"].rotation.mT, frames["club_head"].position - frames["club"].position)
    head = frames["clubhead"]
    return {
        "shaft_lead": tip[:, 1] * (-1 if is_left_handed(plant) else 1),
        "shaft_toe_down": -tip[:, 0],
        "shaft_twist": motion.q[:, plant.coordinates.index("shaft_twist")],
        "shaft_energy": motion.q[:, hinges] ** 2 @ np.array(list(stiffness.values())) / 2,
        "shaft_speed": dot(
            apply(head.jacobian[:, :3, hinges], motion.v[:, hinges]), unit(head.velocity[:, :3])
        ),
    }


def hand_results(downswing: Motion) -> dict[str, float]:
    """For the ensemble: the net force and in-plane couple at impact, and the couple's peak."""
    net = net_wrenches(decompose_states(downswing.plant, downswing.states()), downswing.a)[:, 2]
    couple = net[:, 3:] @ swing_normal(downswing)
    return {
        "hand_force": float(norm(net[-1, :3])),
        "peak_couple": float(couple.max()),
        "couple_at_impact": float(couple[-1]),
    }
