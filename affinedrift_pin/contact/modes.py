"""The mode of a plant's declared contacts, from a state alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from ..affine.solve import Response, summed_rows
from ..affine.states import States
from ..core.arrays import Array, apply, dot, norm, unit
from ..core.errors import AffineDriftError, SingularStateError, listed, unknown_name
from ..core.notices import warn
from ..plant.constraints.ground import OPEN, SLIDING, STICKING, Contact, ContactState, tangential
from ..plant.plant import Plant
from .coulomb import CoulombProblem

#: m. A point this near to its plane touches it. A bounce at `RESTING_SPEED` rises half as far.
TOUCHING = 1e-7
#: m/s. A slower approach has no bounce, and a slower departure is none. So bounces end, having lost
#: 1e-7 m.
RESTING_SPEED = 1e-3
#: m/s. A point that slides more slowly counts as at rest, which is well above the error of locating
#: its stop.
SLIPPING_SPEED = 1e-6
#: m. A point that lies deeper in the ground was not put there by rounding.
SUNK = 1e-6


class ContactPoints:
    """The declared contacts at one state.

    Arrays have a row for each, along its normal and then its two tangents.
    """

    def __init__(self, plant: Plant, state: States) -> None:
        self.plant = plant
        self.state = replace(state, ground=None)
        everything = ContactState.all_in(STICKING, plant.contacts)
        terms = replace(state, ground=everything).terms(plant)
        assert terms.held is not None
        self._rows = terms.held
        self._terms = replace(terms, held=None)
        self.axes = np.array([contact.axes for contact in plant.contacts])
        self.friction = np.array([contact.friction for contact in plant.contacts])
        self.heights = everything.heights(self._rows.points.position)[0]
        #: (3K, nv).
        self.jacobian = self._rows.jacobian[0]
        self.velocities = (self.jacobian @ state.v[0]).reshape(-1, 3)
        self._response = Response(plant, self._terms, steady=True)
        #: (3K, nv): the change of v for a unit of impulse along each row.
        self.mobility = self._response.solve(self._rows.jacobian)[0][0]

    @property
    def resting(self) -> Array:
        """(K,): which points touch their planes and are not leaving them."""
        return np.asarray((self.heights < TOUCHING) & (self.velocities[:, 0] < RESTING_SPEED))

    @property
    def slip(self) -> Array:
        """(K, 2): the direction of each point that slides, and zero for the others."""
        along = self.velocities[:, 1:]
        return np.asarray(unit(along) * (norm(along) > SLIPPING_SPEED)[:, None])

    def problem(self, among: Array, free: Array, slip: Array, usual_rate: float) -> CoulombProblem:
        """Pose the problem of the points `among` (K,), whose unforced rates are `free` (K, 3)."""
        rows = np.repeat(among, 3)
        compliance = self.mobility[rows] @ self.jacobian[rows].T
        mobility = self.plant.tree.least_mobility
        return CoulombProblem(
            (compliance + compliance.T) / 2,
            free[among],
            self.friction[among],
            slip[among],
            usual_rate,
            mobility,
        )

    @cached_property
    def free_accelerations(self) -> Array:
        """(K, 3): how the points would accelerate with no force from the ground."""
        rows = summed_rows(self.plant, self._terms, self.state.u, self.state.prescribed)
        accelerations, _ = self._response.solve(*rows)
        return np.asarray(self.jacobian @ accelerations[0, 0] + self._rows.gamma[0]).reshape(-1, 3)

    def accelerations_problem(self, among: Array, slip: Array) -> CoulombProblem:
        """Pose the choice of mode for the points `among` (K,), sliding along `slip` (K, 2)."""
        return self.problem(among, self.free_accelerations, slip, float(norm(self.plant.gravity)))

    def next_mode(self) -> ContactState | None:
        """Choose the mode in which the motion goes on from here, if there is one."""
        resting = self.resting
        modes = np.full(len(resting), OPEN)
        slip = np.zeros((len(resting), 2))
        if resting.any():
            solution = self.accelerations_problem(resting, self.slip).consistent()
            if solution is None:
                return None
            modes[resting] = solution.modes
            slip[resting] = solution.slip
        in_the_world = apply(self.axes[:, 1:].mT, slip)
        return ContactState.of(self.plant.contacts, modes[None], in_the_world[None])

    def no_mode(self, among: Array) -> "NoModeError":
        """Return the refusal of a state at which the points `among` (K,) have no mode."""
        names = listed(contact.name for contact in compress(self.plant.contacts, among))
        return NoModeError(
            f"no mode of the contacts {names} is consistent: friction jams them, or a prescribed "
            "joint drives them into the ground"
        )


class NoModeError(SingularStateError):
    """Rigid contact with Coulomb friction has no answer at this state."""


def changes_mode(plant: Plant) -> bool:
    """Return whether the plant's contacts land, slip and lift off by Coulomb's law.

    Points do. A sole is only ever held.
    """
    return bool(plant.contacts) and not plant.feet


def on_named_contacts(plant: Plant, states: States, names: str | Sequence[str]) -> States:
    """Let the named contacts stick, wherever they are, and open all the others.

    A name is that of a declared contact or of its frame. Any other frame is held at its origin.
    """
    contacts = list(plant.contacts)
    index_of = {contact.frame: index for index, contact in enumerate(contacts)}
    index_of |= {contact.name: index for index, contact in enumerate(contacts)}
    if not isinstance(names, Iterable):
        raise AffineDriftError(f"contacts is a list of names; got {type(names).__name__}.")
    held = []
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str) or name not in index_of:
            frames = [] if plant.feet else list(filter(plant.tree.carrier, plant.frames))
            if not isinstance(name, str) or name not in frames:
                raise unknown_name("contact", name, list(dict.fromkeys([*index_of, *frames])))
            index_of[name] = len(contacts)
            contacts.append(Contact(name, name, plant.up))
        held.append(index_of[name])
    if not contacts:
        return states
    modes = np.full((len(states), len(contacts)), OPEN)
    modes[:, held] = STICKING
    return replace(states, ground=ContactState.of(contacts, modes))


def in_their_modes(plant: Plant, states: States) -> States:
    """Give a user's states the mode that each has under its own inputs."""
    touching = as_they_touch(plant, states)
    if not changes_mode(plant):
        return touching
    assert touching.ground is not None
    modes = touching.ground.modes.copy()
    slip = touching.ground.slip.copy()
    for row in np.flatnonzero(modes.any(axis=1)):
        points = ContactPoints(plant, states[row : row + 1])
        found = points.next_mode()
        if found is None:
            raise NoModeError(f"State {row}: {points.no_mode(points.resting)}")
        modes[row] = found.modes[0]
        slip[row] = found.slip[0]
    return replace(states, ground=ContactState.of(plant.contacts, modes, slip))


def as_they_touch(plant: Plant, states: States) -> States:
    """Close, in a user's states, every point that rests on its plane, and every sole."""
    if not plant.contacts:
        return states
    held = ContactState.all_in(STICKING, plant.contacts, len(states))
    points = held.point_motions(plant.tree.kinematics(states.q, states.v, held.frames))
    if not changes_mode(plant):
        if np.abs(points.velocity).max() > RESTING_SPEED:
            warn(
                "feet_move",
                "The feet move in these states, but they are held without acceleration. For a "
                "measured motion, use motion.decompose(), which holds them as they were measured.",
            )
        return replace(states, ground=held)

    heights = held.heights(points.position)
    rising = dot(points.velocity[..., :3], held.normals)
    along = tangential(held, points.velocity[..., :3])
    is_touching = heights < TOUCHING
    _warn_if_off_the_plane(held, (heights < -SUNK) | (is_touching & (rising < -RESTING_SPEED)))
    closed = np.where(norm(along) > SLIPPING_SPEED, SLIDING, STICKING)
    modes = np.where(is_touching & (rising < RESTING_SPEED), closed, OPEN)
    return replace(states, ground=ContactState.of(plant.contacts, modes, unit(along)))


def _warn_if_off_the_plane(ground: ContactState, is_off: Array) -> None:
    """Name the first of the states and contacts (N, K) that is in the ground or running into it."""
    if not is_off.any():
        return
    state, index = np.argwhere(is_off)[0].tolist()
    name = ground.names[index]
    warn(
        "off_the_plane",
        f"In state {state} the contact '{name}' is in the ground, or is running into it. Its mode "
        "is read from the state alone. Say which feet hold with contacts=[...], or for a measured "
        "motion use motion.decompose(), and for a collision impact(...).",
        contact=name,
        state=state,
    )
