"""A simulated swing for the demo. No capture went into it.

The body is led through key postures and the club round an inclined plane. Inverse kinematics and
inverse dynamics turn those paths into torques, and the golfer is then simulated forwards under
those torques.
"""

import numpy as np
from scipy.interpolate import BPoly

from ..core.arrays import Array
from ..measurement.markers.inverse_kinematics import Targets, fitted, tracked
from ..measurement.markers.recording import Recording, marker_positions
from ..motion.motion import Motion, checked_motion
from ..motion.signals import JointPath, Signal
from ..plant.plant import Plant
from ..simulation.forward import simulate
from .model.postures import key_postures

ADDRESS = 0.0
TOP = 0.8
IMPACT = 1.06  # s
_RATE = 400.0  # Hz
_FRAMES = ("mid_grip", "club_head", "clubhead")
_STEERING = 50.0  # 1/s
_TARGET = np.array([0.0, 1.0, 0.0])
_HANDS_AHEAD = 0.07  # m at impact


def _through(keys: Array, time: Array, start: float, finish: float, lead: float = 0.0) -> Array:
    """(N, k): from rest through keys (3, k) at address, the top and impact, turning `lead` (s)
    early.

    `start` is the acceleration at the turn and `finish` the speed at impact, as multiples of the
    mean.
    """
    span = IMPACT - TOP + lead
    drop = keys[2] - keys[1]
    rest = 0 * drop
    derivatives = [
        [keys[0], rest, rest, rest],
        [keys[1], rest, start * drop / span**2],
        [keys[2], finish * drop / span],
    ]
    return np.asarray(BPoly.from_derivatives([ADDRESS, TOP - lead, IMPACT], derivatives)(time))


def _body_path(plant: Plant, time: Array, style: Array | float) -> Array:
    """(N, nq): the key postures joined up, with the hips turning first, then the chest, then the
    arms.
    """
    keys = key_postures(plant) + style
    keys[:, plant.positions.index("pelvis_y")] = 0.0, -0.02, 0.08
    keys[:, plant.positions.index("pelvis_z")] = -0.04, -0.055, -0.025
    path = _through(keys, time, 1.8, 1.6)
    for prefix, start, finish, lead in (("pelvis", 3.0, 1.0, 0.07), ("spine", 2.0, 1.4, 0.03)):
        columns = np.char.startswith(plant.positions, prefix)
        path[:, columns] = _through(keys[:, columns], time, start, finish, lead)
    return path


def _club_path(plant: Plant, time: Array, body: Array) -> Array:
    """(N, frames, 3): the club turning in the plane of its shaft at address, carried by the hands."""
    poses = plant.tree.placements(body[:1], _FRAMES)[0]
    local = (np.linalg.inv(poses[0]) @ poses)[:, :3, 3]
    reach = -local[1, 2]
    grip = marker_positions(plant, ("lead_palm", "trail_palm"), body).mean(axis=1)
    # The hands come back to where they began, a little ahead, so that the head meets the ball.
    grip += (grip[0] + _HANDS_AHEAD * _TARGET - grip[-1]) * _through(
        np.array([[0.0], [0.0], [1.0]]), time, 0.0, 1.0
    )
    lie = np.arcsin((grip[0, 2] - 0.015) / reach)
    swing = _through(
        np.array([[0.0], [np.radians(-255)], [-_HANDS_AHEAD / reach]]), time, 1.6, 2.25
    )
    up_the_shaft = (
        np.cos(swing) * np.array([-np.cos(lie), 0.0, np.sin(lie)]) - np.sin(swing) * _TARGET
    )
    normal = np.array([np.sin(lie), 0.0, np.cos(lie)])
    # The face opens by most of a quarter turn as the club leaves the ball, and closes again on the
    # way down.
    roll = np.radians(75) * np.tanh(-swing / 1.8)
    toe = np.cos(roll) * normal - np.sin(roll) * np.cross(up_the_shaft, normal)
    rotation = np.stack([toe, np.cross(up_the_shaft, toe), up_the_shaft], axis=2)
    return np.asarray(grip[:, None] + local @ rotation.mT)


def demo_swing(plant: Plant, style: Array | float = 0.0) -> Motion:
    """Address, an 0.8 s backswing and a 0.26 s downswing, for a right-hander with a rigid club and
    a welded grip.

    `style` (3, nq) is added to the key postures, to give a swing that the fit's priors have not
    seen.
    """
    time = np.arange(round(IMPACT * _RATE) + 1) / _RATE
    body = _body_path(plant, time, style)
    firmness = {"pelvis": 3.0, "spine": 0.5, "girdle": 0.15}
    pull = [
        next((value for part, value in firmness.items() if part in name), 0.05)
        for name in plant.coordinates
    ]
    targets = Targets.of(
        _FRAMES, _club_path(plant, time, body), np.array([1.0, 3.0, 3.0]), body, np.array(pull)
    )
    start = fitted(plant, targets[:1], body[:1], loop_weight=1.0)[0][0]
    q = tracked(plant, targets, time, 0, start, spacing=0.02)
    designed = Recording(plant, time, targets, targets.points, q).motion(
        dict.fromkeys(_FRAMES, (None, 4)), None
    )
    path = JointPath(designed)
    planned = Signal(time, designed.u)
    driven = plant.tree.free_step > 0

    def torques(t: float, q: Array, v: Array) -> Array:
        # A club held up by fixed torques topples, so over a whole second the golfer has to steer a
        # little.
        wanted_q, wanted_v, _ = path(np.array([t]))
        steering = _STEERING * (_STEERING * (wanted_q[0] - q) + 2 * (wanted_v[0] - v))
        return np.asarray(planned(t) + (plant.tree.mass_matrices(q[None])[0] @ steering)[driven])

    followed = designed
    simulated = simulate(
        plant, designed.q[0], designed.v[0], time, torques, prescribed=followed, tolerance=1e-8
    )
    events = {"address": ADDRESS, "top": TOP, "impact": IMPACT}
    return checked_motion(simulated).with_provenance(
        inverse_dynamics=designed.provenance.inverse_dynamics, events=events
    )
