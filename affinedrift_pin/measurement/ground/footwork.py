"""A person's feet, and how they move: where the soles are, and which could be standing."""

import re
from functools import cached_property

import numpy as np

from ...core.arrays import Array, apply, cross, norm, unit
from ...description.robot import plane_axes
from ...motion.motion import Motion
from ...plant.constraints.ground import Contact
from ...plant.plant import Plant

_FOOT_NAME = re.compile(r"calc|foot", re.I)
# An adult's foot, in shares of its length. That is 0.28 of the height of the body's centre of mass
# above the foot's, which lies 44% of the way from the heel (de Leva, 1996).
_FOOT_LENGTH = 0.28
_HEEL_BALL_AND_TOE = (-0.44, 0.28, 0.56)
_HALF_WIDTH = 0.15
_SOLE_DEPTH = 0.12
# m/s. A foot that moves this much faster than the slowest bears no load. In stance a fitted foot
# creeps at up to a third of it, and in swing it passes it within 50 ms.
_SWING_SPEED = 0.9
# m/s. The velocities of feet in stance lie this close together, and a belt is faster than twice it.
_STANCE_SCATTER = 0.15
_MOST_SAMPLES = 400  # that are compared pair by pair


def feet_of(plant: Plant) -> tuple[Contact, ...]:
    """Return the declared feet, or else the bodies that are named as feet, with an adult's sole.

    Their soles are placed in the posture with every joint at zero, which must be standing.
    """
    if plant.contacts:
        return plant.feet
    tree = plant.tree
    robot = tree.robot
    neutral = tree.coordinates.neutral()[None]
    feet = []
    for name in _named_feet(plant):
        links = [robot.links[link] for link in robot.beyond(name) if robot.links[link].mass]
        poses = tree.placements(neutral, [link.name for link in links])[0]
        centres = apply(poses, np.array([[*link.com, 1] for link in links]))[:, :3]
        centre = np.average(centres, axis=0, weights=[link.mass for link in links])
        length = _FOOT_LENGTH * (tree.centres_of_mass(neutral)[0] - centre) @ plant.up
        ahead = centre - poses[0, :3, 3]
        ahead -= (ahead @ plant.up) * plant.up
        if length < norm(ahead):
            return ()  # it is not standing
        ahead = unit(ahead) if ahead.any() else plane_axes(plant.up)[0]
        sideways = _HALF_WIDTH * cross(plant.up, ahead)
        corners = [
            along * ahead + side * sideways for along in _HEEL_BALL_AND_TOE for side in (-1, 1)
        ]
        sole = centre + length * (np.array(corners) - _SOLE_DEPTH * plant.up)
        patch = (sole - poses[0, :3, 3]) @ poses[0, :3, :3]
        feet.append(Contact(name, name, plant.up, patch=patch))
    return tuple(feet)


def _named_feet(plant: Plant) -> list[str]:
    """List the first moving body of each branch that is named as a foot."""
    robot = plant.tree.robot
    feet = []
    within: set[str] = set()
    for joint in robot.walk():
        link = robot.links[joint.child]
        is_foot = _FOOT_NAME.search(link.name) and link.mass and plant.tree.carrier(link.name)
        if is_foot and link.name not in within:
            feet.append(link.name)
            within.update(robot.beyond(link.name))
    return feet


class Footwork:
    """The K feet of a motion, at its N samples.

    Attributes:
        time: (N,) seconds, on the clock of the loads.
    """

    def __init__(self, motion: Motion) -> None:
        self.motion = motion
        self.time: Array = motion.time + (motion.provenance.time_origin or 0.0)
        self.feet = feet_of(motion.plant)
        self.names = [foot.frame for foot in self.feet]
        self.frames = motion.plant.tree.kinematics(motion.q, motion.v, self.names).frames

    def foot_of(self, body: str) -> int | None:
        """Return which foot a body is, or is carried by, as a toe is."""
        robot = self.motion.plant.tree.robot
        return next((k for k, name in enumerate(self.names) if body in robot.beyond(name)), None)

    @cached_property
    def root(self) -> Array:
        """The coordinates that carry every foot and that nothing drives, if they can fall."""
        plant = self.motion.plant
        tree = plant.tree
        # A model of one leg lacks the other's support, and the weight of the trunk.
        if len(self.feet) < 2:
            return np.zeros(0, dtype=int)
        carries_all = np.all([tree.moved_by(name) for name in self.names], axis=0)
        is_driven = plant.is_driven(self.motion.q[0])
        root = np.flatnonzero(carries_all[tree.map.own_columns] & ~is_driven & (tree.free_step > 0))
        slides = root[tree.coordinates.is_length[root]]
        lifts = plant.up @ self.frames[self.names[0]].jacobian[0, :3][:, slides]
        return root if norm(lifts) > 0.99 else root[:0]

    def levers(self, k: int, points: Array) -> Array:
        """Return the vectors (N, P, 3) from a foot's origin to its points (P, 3) in the world."""
        return np.asarray(points @ self.frames[self.names[k]].rotation.mT)

    @cached_property
    def _spread(self) -> list[Array]:
        """For each foot, its corners and points within them (P, 3), a few centimetres apart."""
        spreads = []
        for foot in self.feet:
            middle = foot.patch.mean(axis=0)
            rings = [middle + share * (foot.patch - middle) for share in (1 / 3, 2 / 3, 1)]
            spreads.append(np.vstack([middle, *rings]))
        return spreads

    @cached_property
    def soles(self) -> list[Array]:
        """For each foot, points all over its sole (N, P, 3) in the world."""
        origins = [self.frames[name].position[:, None] for name in self.names]
        return [origins[k] + self.levers(k, points) for k, points in enumerate(self._spread)]

    @cached_property
    def _velocities(self) -> list[Array]:
        """For each foot, the velocities (N, P, 3) of `soles`."""
        velocities = []
        for k, name in enumerate(self.names):
            linear, spin = np.split(self.frames[name].velocity[:, None], 2, axis=-1)
            velocities.append(linear + cross(spin, self.levers(k, self._spread[k])))
        return velocities

    @cached_property
    def belt(self) -> Array:
        """(3,): the velocity (m/s) of a treadmill, or zero."""
        up = self.motion.plant.up
        lowest = [
            velocities[np.arange(len(sole)), (sole @ up).argmin(axis=1)]
            for sole, velocities in zip(self.soles, self._velocities, strict=True)
        ]
        return _belt_velocity(np.vstack(lowest), up)

    @cached_property
    def speeds(self) -> Array:
        """(N, K): how fast (m/s) each sole's slowest point moves over the ground or the belt."""
        return np.column_stack([norm(own - self.belt).min(axis=1) for own in self._velocities])

    @cached_property
    def readiness(self) -> Array:
        """(N, K): from one for the slowest foot, smoothly down to zero for one that swings.

        In a runner's flight even the slower foot swings.
        """
        faster = self.speeds - np.minimum(self.speeds.min(axis=1, keepdims=True), _SWING_SPEED)
        return np.asarray(np.maximum(1 - (faster / _SWING_SPEED) ** 2, 0) ** 2)

    @property
    def has_a_flight(self) -> bool:
        """Whether every foot ever swings at once."""
        return bool((self.speeds.min(axis=1) > _SWING_SPEED).any())

    @property
    def stays_put(self) -> bool:
        """Whether no foot ever swings."""
        return bool(self.readiness.all())


def _belt_velocity(velocities: Array, up: Array) -> Array:
    """Return the ground's velocity (3,), which is the commonest among the feet's (M, 3)."""
    some = velocities[:: len(velocities) // _MOST_SAMPLES + 1]
    are_close = norm(some[:, None] - some) < _STANCE_SCATTER
    commonest = some[are_close[are_close.sum(axis=1).argmax()]].mean(axis=0)
    level = commonest - (commonest @ up) * up
    return np.asarray(level * (norm(level) > 2 * _STANCE_SCATTER))
