"""A simulated swing of the whole body, with a plate under each foot.

Its kinetics come from Pinocchio alone.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pinocchio as pin
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares

import affinedrift_pin as ad
from affinedrift_pin.human_body.marker_set import read_marker_set

from .captures import (
    downswing_rows,
    marker_tracks,
    other_side,
    relative_error,
    unseen_swing,
    write_c3d,
)

SIDES = ("lead", "trail")
LEGS = [
    name
    for name in ad.golfer(body="whole").inputs
    if any(joint in name for joint in ("hip", "knee", "ankle"))
]


@dataclass
class StandingSwing:
    """A capture with plates, and the true kinetics behind it."""

    path: Path
    time: np.ndarray
    forces: np.ndarray  # (N, 2, 3) on the lead and the trail foot
    torques: np.ndarray  # (N, LEGS)
    loads: Path  # the plates as a table, by left and right


def standing_swing(folder, marker_set="gears", seed=0, mirrored=False):
    """Write a capture of a balanced swing. A mirrored one is a left-hander's."""
    _, swing = unseen_swing("driver", seed)
    plant = ad.golfer(height=1.75, mass=72, club="driver", body="whole")
    sway = np.zeros((len(swing.time), 2))
    for _ in range(3):
        q = _with_legs(plant, swing, sway)
        needed, net = _unsupported(plant, swing.time, q)
        sway += _balancing_sway(net, swing.time[1] - swing.time[0])
    feet = plant.tree.placements(q[:1], [f"{side}_foot" for side in SIDES])[0, :, :3, 3]
    plates = _plates(net, feet)
    torques = _leg_torques(plant.tree.model, q, needed, plates)
    forces = plates[..., :3]

    labels, points = marker_tracks(plant, q, read_marker_set(marker_set), seed)
    measured = np.concatenate([plates, plates[-1:].repeat(len(points) - len(q), axis=0)])
    measured += np.random.default_rng(seed).normal(0, 1, measured.shape) * [2, 2, 2, 0.3, 0.3, 0.3]
    left_then_right = measured
    if mirrored:
        labels = [other_side(label) for label in labels]
        points = points * [1, -1, 1]
        forces = forces * [1, -1, 1]
        measured = measured * [1, -1, 1, -1, 1, -1]
        left_then_right = measured[:, ::-1]
    path = write_c3d(folder / "standing.c3d", labels, points, 400, plates=measured)
    loads = _write_loads(folder / "loads.csv", left_then_right)
    return StandingSwing(path, swing.time, forces, torques, loads)


def errors(fit, truth):
    """Return the relative errors of the feet's forces and the legs' torques, over the downswing."""
    motion = fit.motion
    rows, true_rows = downswing_rows(motion.time, truth.time)
    split = motion.decompose()
    axes = np.array(motion.record["capture"]["model_axes"])
    forces = [split.reaction(f"{side}_foot").total[rows, :3] @ axes for side in SIDES]
    torques = motion.u[rows][:, [fit.plant.inputs.index(name) for name in LEGS]]
    return (
        relative_error(np.stack(forces, axis=1), truth.forces[true_rows]),
        relative_error(torques, truth.torques[true_rows]),
    )


def _with_legs(plant, swing, sway):
    """Return the whole body's q for an upper body's swing, with the pelvis moved by `sway` (N, 2).

    The feet stay flat, and the head turns back against the trunk.
    """
    column = plant.positions.index
    q = np.zeros((len(swing.time), len(plant.positions)))
    q[:, [column(name) for name in swing.plant.positions]] = swing.q
    trunk_turn = q[:, column("pelvis_yaw")] + q[:, column("spine_rotation")]
    q[:, column("neck_rotation")] = -0.7 * trunk_turn
    q[:, column("pelvis_z")] -= 0.02
    q[:, :2] += sway

    def miss(angles, posture, columns, side, foot):
        posture[columns] = angles
        placed = pin.SE3(plant.tree.placements(posture[None], [f"{side}_foot"])[0, 0])
        error = pin.log6(foot.inverse() * placed).vector
        # The leg has an angle to spare, so the knee and the ankle's rotation are gently held.
        return np.r_[error, 0.02 * (angles[3] - 0.5), 0.05 * angles[6]]

    knots = np.arange(0, len(q), 8)
    guess = [0.5, 0.2, 0, 0.5, 0.2, 0.2, 0]
    for side, sign in zip(SIDES, (1, -1), strict=True):
        columns = [column(name) for name in LEGS if name.startswith(side)]
        foot = pin.SE3(pin.rpy.rpyToMatrix(0, 0, 0.2 * sign), np.array([0.02, 0.27 * sign, 0.078]))
        legs = [least_squares(miss, guess, args=(row, columns, side, foot)).x for row in q[knots]]
        q[:, columns] = make_interp_spline(swing.time[knots], legs, k=5)(swing.time)
    return q


def _unsupported(plant, time, q):
    """Return the joint forces (N, nv) and the root's wrench (N, 6) that q needs with no ground."""
    model = plant.tree.model
    data = model.createData()
    assert list(model.names)[1:] == list(plant.positions)
    spline = make_interp_spline(time, q, k=5)
    root = model.getJointId("pelvis_list")
    needed = []
    net = []
    for position, velocity, acceleration in zip(q, spline(time, 1), spline(time, 2), strict=True):
        needed.append(pin.rnea(model, data, position, velocity, acceleration).copy())
        pin.forwardKinematics(model, data, position)
        net.append(data.oMi[root].act(data.f[root]).vector)
    return np.array(needed), np.array(net)


def _balancing_sway(net, step):
    """Return the shift (N, 2) that brings the centre of pressure between the feet.

    For this, the body is 60 kg at a height of 1.15 m on a cart.
    """
    excess = np.column_stack([-net[:, 4] - 0.08 * net[:, 2], net[:, 3]])
    second_derivative = np.diff(np.eye(len(net) + 2), 2, axis=0)[:, 1:-1] / step**2
    return np.linalg.solve(60 * (1.15 * second_derivative - 9.81 * np.eye(len(net))), excess)


def _centre_of_pressure(force, moment):
    return np.column_stack([-moment[:, 1], moment[:, 0], 0 * moment[:, 0]]) / force[:, 2:]


def _plates(net, feet):
    """Share the net wrench between the two feet, as wrenches (N, 2, 6) about the origin."""
    force, moment = np.hsplit(net, 2)
    centre = _centre_of_pressure(force, moment)
    couple = moment - np.cross(centre, force)
    apart = (feet[0] - feet[1]) * [1, 1, 0]
    lead_share = ((centre - feet[1]) @ apart / (apart @ apart)).clip(0.15, 0.85)[:, None]
    # Three quarters of the twist comes from pushing the feet opposite ways.
    push = 0.75 * np.cross(couple, apart) / (apart @ apart)
    # The feet also squeeze the floor with 50 N, which no motion shows.
    push -= 50 * apart / np.linalg.norm(apart)

    def wrench(share, point, own_push):
        own = share * force + own_push
        return np.hstack([own, np.cross(point, own) + 0.25 * share * couple])

    lead = wrench(lead_share, centre + (1 - lead_share) * apart, push)
    trail = wrench(1 - lead_share, centre - lead_share * apart, -push)
    return np.stack([lead, trail], axis=1)


def _leg_torques(model, q, unsupported, plates):
    """Take the plates' part off the joint forces (N, nv), and return the legs' columns."""
    data = model.createData()
    needed = unsupported.copy()
    for row, position in enumerate(q):
        for side, wrench in zip(SIDES, plates[row], strict=True):
            frame = model.getFrameId(f"{side}_foot")
            jacobian = pin.computeFrameJacobian(model, data, position, frame, pin.WORLD)
            needed[row] -= jacobian.T @ wrench
    return needed[:, [model.joints[model.getJointId(name)].idx_v for name in LEGS]]


def _write_loads(path, wrenches):
    table = {"time": np.arange(len(wrenches)) / 400}
    for index, side in enumerate(("left", "right")):
        force, moment = np.hsplit(wrenches[:, index], 2)
        point = _centre_of_pressure(force, moment)
        couple = moment - np.cross(point, force)
        for kind, vectors in {"f": force, "p": point, "t": couple}.items():
            for axis, values in zip("xyz", vectors.T, strict=True):
                table[f"{side}_foot_{kind}{axis}"] = values
    pd.DataFrame(table).to_csv(path, index=False)
    return path
