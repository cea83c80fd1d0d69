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
from affinedrift_pin.golf.capture.labels import read_marker_set

from .captures import marker_tracks, unseen_swing, write_c3d

SIDES = ("lead", "trail")
LEGS = [
    name
    for name in ad.golfer(body="whole").inputs
    if any(x in name for x in ("hip", "knee", "ankle"))
]


@dataclass
class StandingSwing:
    path: Path
    time: np.ndarray
    forces: np.ndarray  # (N, 2, 3) on the lead and the trail foot
    torques: np.ndarray  # (N, LEGS)
    loads: Path  # the plates as a table, by left and right


def _with_legs(plant, upper, swing, sway):
    """The feet stay flat, the head turns back against the trunk, and the pelvis is moved by `sway`
    (N, 2).
    """
    tree, names = plant.tree, list(plant.positions)
    q = np.zeros((len(swing.time), len(names)))
    q[:, [names.index(name) for name in upper.positions]] = swing.q
    q[:, names.index("neck_rotation")] = -0.7 * (
        q[:, names.index("pelvis_yaw")] + q[:, names.index("spine_rotation")]
    )
    q[:, names.index("pelvis_z")] -= 0.02
    q[:, :2] += sway
    knots = np.arange(0, len(q), 8)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        columns = [names.index(name) for name in LEGS if name.startswith(side)]
        foot = pin.SE3(pin.rpy.rpyToMatrix(0, 0, 0.2 * sign), np.array([0.02, 0.27 * sign, 0.078]))

        def miss(angles, row, columns=columns, side=side, foot=foot):
            row[columns] = angles
            placed = pin.SE3(tree.placements(row[None], [f"{side}_foot"])[0, 0])
            return np.r_[
                pin.log6(foot.inverse() * placed).vector, 0.02 * (angles[3] - 0.5), 0.05 * angles[6]
            ]

        legs = [
            least_squares(miss, [0.5, 0.2, 0, 0.5, 0.2, 0.2, 0], args=(q[k].copy(),)).x
            for k in knots
        ]
        q[:, columns] = make_interp_spline(swing.time[knots], legs, k=5)(swing.time)
    return q


def _unsupported(tree, names, time, q):
    """At each state: the joint forces (N, nv) that the motion needs with no ground, and the root's
    wrench (N, 6).
    """
    model, data, spline = tree.model, tree.model.createData(), make_interp_spline(time, q, k=5)
    assert list(model.names)[1:] == list(names)
    root, needed, net = model.getJointId("pelvis_list"), [], []
    for state in zip(q, spline(time, 1), spline(time, 2), strict=True):
        needed.append(pin.rnea(model, data, *state).copy())
        pin.forwardKinematics(model, data, state[0])
        net.append(data.oMi[root].act(data.f[root]).vector)
    return np.array(needed), np.array(net)


def _balancing_sway(net, step):
    """The shift that brings the centre of pressure between the feet, for 60 kg at 1.15 m on a cart."""
    excess = np.column_stack([-net[:, 4] - 0.08 * net[:, 2], net[:, 3]])
    second = np.diff(np.eye(len(net) + 2), 2, axis=0)[:, 1:-1] / step**2
    return np.linalg.solve(60 * (1.15 * second - 9.81 * np.eye(len(net))), excess)


def _centre_of_pressure(force, moment):
    return np.column_stack([-moment[:, 1], moment[:, 0], 0 * moment[:, 0]]) / force[:, 2:]


def _plates(net, feet):
    """(N, 2, 6) about the origin. The feet also squeeze the floor with 50 N, which no motion shows."""
    force, moment = net[:, :3], net[:, 3:]
    centre = _centre_of_pressure(force, moment)
    couple, apart = moment - np.cross(centre, force), (feet[0] - feet[1]) * [1, 1, 0]
    share = ((centre - feet[1]) @ apart / (apart @ apart)).clip(0.15, 0.85)[:, None]
    wrenches = []
    for part, offset, sign in ((share, 1 - share, 1), (1 - share, -share, -1)):
        # Three quarters of the twist comes from pushing the feet opposite ways.
        own = part * force + sign * (
            0.75 * np.cross(couple, apart) / (apart @ apart) - 50 * apart / np.linalg.norm(apart)
        )
        wrenches.append(
            np.hstack([own, np.cross(centre + offset * apart, own) + 0.25 * part * couple])
        )
    return np.stack(wrenches, axis=1)


def _write_loads(path, wrenches):
    table = {"time": np.arange(len(wrenches)) / 400}
    for side, (force, moment) in zip(
        ("left", "right"), (np.hsplit(x, 2) for x in wrenches.swapaxes(0, 1)), strict=True
    ):
        point = _centre_of_pressure(force, moment)
        for kind, values in zip(
            "fpt", (force, point, moment - np.cross(point, force)), strict=True
        ):
            table |= {
                f"{side}_foot_{kind}{axis}": x for axis, x in zip("xyz", values.T, strict=True)
            }
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def standing_swing(folder, marker_set="gears", seed=0, mirrored=False):
    upper, swing = unseen_swing("driver", seed)
    plant = ad.golfer(height=1.75, mass=72, club="driver", body="whole")
    tree, sway = plant.tree, np.zeros((len(swing.time), 2))
    for _ in range(3):
        q = _with_legs(plant, upper, swing, sway)
        needed, net = _unsupported(tree, plant.positions, swing.time, q)
        sway += _balancing_sway(net, swing.time[1] - swing.time[0])
    model, data = tree.model, tree.model.createData()
    plates = _plates(net, tree.placements(q[:1], [f"{side}_foot" for side in SIDES])[0, :, :3, 3])
    for row, (position, wrenches) in enumerate(zip(q, plates, strict=True)):
        for side, wrench in zip(SIDES, wrenches, strict=True):
            frame = model.getFrameId(f"{side}_foot")
            needed[row] -= (
                pin.computeFrameJacobian(model, data, position, frame, pin.WORLD).T @ wrench
            )
    torques = needed[:, [model.joints[model.getJointId(name)].idx_v for name in LEGS]]

    labels, points = marker_tracks(plant, q, read_marker_set(marker_set), seed)
    measured = np.concatenate([plates, plates[-1:].repeat(len(points) - len(q), axis=0)])
    measured += np.random.default_rng(seed).normal(0, 1, measured.shape) * [2, 2, 2, 0.3, 0.3, 0.3]
    if mirrored:
        labels = [{"L": "R", "R": "L"}.get(label[0], label[0]) + label[1:] for label in labels]
        points, measured = points * [1, -1, 1], measured * [1, -1, 1, -1, 1, -1]
    path = write_c3d(folder / "standing.c3d", labels, points, 400, plates=measured)
    loads = _write_loads(folder / "loads.csv", measured[:, ::-1] if mirrored else measured)
    return StandingSwing(
        path, swing.time, plates[..., :3] * [1, -1 if mirrored else 1, 1], torques, loads
    )


def errors(fit, truth):
    """Over the downswing, short of the last 11 ms: each foot's force, and the legs' torques, as RMS
    over their RMS.
    """
    motion = fit.motion
    rows = np.flatnonzero((motion.time > 0.8) & (motion.time < 1.049))
    true = np.searchsorted(truth.time, motion.time[rows] - 1e-6)
    split, axes = motion.decompose(), np.array(motion.record["capture"]["model_axes"])
    forces = np.stack(
        [split.reaction(f"{side}_foot").total[rows, :3] @ axes for side in SIDES], axis=1
    )

    torques = motion.u[rows][:, [fit.plant.inputs.index(name) for name in LEGS]]
    pairs = ((forces, truth.forces[true]), (torques, truth.torques[true]))
    return [float(np.linalg.norm(found - right) / np.linalg.norm(right)) for found, right in pairs]
