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

# The events' times (s).
ADDRESS = 0.0
TOP = 0.8
IMPACT = 1.06

_RATE = 400.0  # Hz
_CLUB_FRAMES = ("mid_grip", "club_head", "clubhead")
_CLUB_WEIGHTS = np.array([1.0, 3.0, 3.0])
# How firmly (m/rad) each part keeps to its path, while the arms give way to the club's.
_PULLS = {"pelvis": 3.0, "spine": 0.5, "girdle": 0.15}
_ARM_PULL = 0.05
_STEERING = 50.0  # 1/s: the rate at which a departure from the path dies away
_TARGET = np.array([0.0, 1.0, 0.0])
_HANDS_AHEAD = 0.07  # m at impact
_HOSEL_HEIGHT = 0.015  # m at address
_BACKSWING = np.radians(-255)  # the club's turn in its plane, from address to the top


def demo_swing(plant: Plant, style: Array | float = 0.0) -> Motion:
    """Simulate a 0.8 s backswing from address, and a 0.26 s downswing.

    Args:
        plant: A right-hander with a rigid club and a welded grip.
        style: Angles (3, nq) to add to the key postures, for a swing unlike the fit's priors.
    """
    designed = _designed_swing(plant, style)
    path = JointPath(designed)
    planned = Signal(designed.time, designed.u)
    driven = plant.tree.free_step > 0

    def torques(time: float, q: Array, v: Array) -> Array:
        # A club held up by fixed torques topples, so over a whole second the golfer must steer.
        wanted_q, wanted_v, _ = path(np.array([time]))
        steering = _STEERING * (_STEERING * (wanted_q[0] - q) + 2 * (wanted_v[0] - v))
        correction = plant.tree.mass_matrices(q[None])[0] @ steering
        return np.asarray(planned(time) + correction[driven])

    simulated = simulate(
        plant,
        designed.q[0],
        designed.v[0],
        designed.time,
        torques,
        prescribed=designed,
        tolerance=1e-8,
    )
    return checked_motion(simulated).with_provenance(
        inverse_dynamics=designed.provenance.inverse_dynamics,
        events={"address": ADDRESS, "top": TOP, "impact": IMPACT},
    )


def _designed_swing(plant: Plant, style: Array | float) -> Motion:
    """Fit the golfer to the body's and the club's paths, and find the torques that this takes."""
    time = np.arange(round(IMPACT * _RATE) + 1) / _RATE
    body = _body_path(plant, time, style)
    club = _club_path(plant, time, body)
    pull = np.full(len(plant.coordinates), _ARM_PULL)
    for part, firmness in _PULLS.items():
        pull[[part in name for name in plant.coordinates]] = firmness

    targets = Targets.of(_CLUB_FRAMES, club, _CLUB_WEIGHTS, body, pull)
    at_address, _ = fitted(plant, targets[:1], body[:1], loop_weight=1.0)
    q = tracked(plant, targets, time, 0, at_address[0], spacing=0.02)
    unfiltered = dict.fromkeys(_CLUB_FRAMES, (None, 4))
    return Recording(plant, time, targets, targets.points, q).motion(unfiltered, None)


def _body_path(plant: Plant, time: Array, style: Array | float) -> Array:
    """Join the key postures into q (N, nq). The hips turn first, then the chest, then the arms."""
    keys = key_postures(plant) + style
    keys[:, plant.positions.index("pelvis_y")] = [0.0, -0.02, 0.08]
    keys[:, plant.positions.index("pelvis_z")] = [-0.04, -0.055, -0.025]
    pelvis = np.char.startswith(plant.positions, "pelvis")
    spine = np.char.startswith(plant.positions, "spine")

    path = _curve(keys, time, acceleration=1.8, speed=1.6)
    path[:, pelvis] = _curve(keys[:, pelvis], time, acceleration=3.0, speed=1.0, lead=0.07)
    path[:, spine] = _curve(keys[:, spine], time, acceleration=2.0, speed=1.4, lead=0.03)
    return path


def _club_path(plant: Plant, time: Array, body: Array) -> Array:
    """Return the positions (N, frames, 3) of the club's frames, for the body's path (N, nq).

    The hands carry the club, and it turns in the plane of its shaft at address.
    """
    poses = plant.tree.placements(body[:1], _CLUB_FRAMES)[0]
    from_grip = (np.linalg.inv(poses[0]) @ poses)[:, :3, 3]
    reach = -from_grip[1, 2]

    grip = marker_positions(plant, ("lead_palm", "trail_palm"), body).mean(axis=1)
    # The hands come back to where they began, a little ahead, so that the head meets the ball.
    shortfall = grip[0] + _HANDS_AHEAD * _TARGET - grip[-1]
    grip += shortfall * _curve(np.vstack([0.0, 0.0, 1.0]), time, acceleration=0.0, speed=1.0)

    lie = np.arcsin((grip[0, 2] - _HOSEL_HEIGHT) / reach)
    at_address = np.array([-np.cos(lie), 0.0, np.sin(lie)])
    normal = np.array([np.sin(lie), 0.0, np.cos(lie)])
    key_turns = np.vstack([0.0, _BACKSWING, -_HANDS_AHEAD / reach])
    turn = _curve(key_turns, time, acceleration=1.6, speed=2.25)
    up_the_shaft = np.cos(turn) * at_address - np.sin(turn) * _TARGET

    # The face opens by most of a quarter turn on the way back, and closes again on the way down.
    roll = np.radians(75) * np.tanh(-turn / 1.8)
    toe = np.cos(roll) * normal - np.sin(roll) * np.cross(up_the_shaft, normal)
    rotation = np.stack([toe, np.cross(up_the_shaft, toe), up_the_shaft], axis=2)
    return np.asarray(grip[:, None] + from_grip @ rotation.mT)


def _curve(keys: Array, time: Array, acceleration: float, speed: float, lead: float = 0.0) -> Array:
    """Return a smooth curve (N, k) that starts from rest and stops for an instant at the top.

    Args:
        keys: The values (3, k) at address, the top and impact.
        time: Where to sample it (s).
        acceleration: That at the top, over the downswing's mean speed divided by its duration.
        speed: That at impact, over the downswing's mean speed.
        lead: How long (s) before `TOP` this curve turns.
    """
    address, top, impact = keys
    duration = IMPACT - TOP + lead
    change = impact - top
    rest = 0 * change
    derivatives = [
        [address, rest, rest, rest],
        [top, rest, acceleration * change / duration**2],
        [impact, speed * change / duration],
    ]
    curve = BPoly.from_derivatives([ADDRESS, TOP - lead, IMPACT], derivatives)
    return np.asarray(curve(time))
