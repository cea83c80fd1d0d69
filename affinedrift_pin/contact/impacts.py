"""An impact: the same solve, with momentum as the load and a velocity as the right side.

M (v⁺ - v⁻) = Jc' Λ        normal velocity after ≥ -restitution × normal velocity before
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..affine.states import checked_states
from ..core.arrays import Array, apply, dot, norm
from ..core.errors import AffineDriftError
from ..core.result import Result, data_frame, named_columns
from ..plant.constraints.ground import MODE_NAMES, OPEN, STICKING
from ..plant.plant import Plant, checked_plant
from .coulomb import ModeSolution
from .modes import RESTING_SPEED, SUNK, ContactPoints, changes_mode

if TYPE_CHECKING:
    import pandas as pd

_HALVINGS = 12  # of the range in which the restitution is sought
_NOISE = 1e-9  # m/s, that a closed contact may have from integration

# A body that tips over an edge has points that go along the plane at up to this many times their
# speed off it.
_ROCKING = 3.0


@dataclass(frozen=True, eq=False)
class Jump:
    """An impact's change of velocity, v⁺ = transfer @ v⁻.

    It is linear within the impact's mode, so each part of a velocity jumps alike.
    """

    transfer: Array  # (nv, nv)
    #: (K, 3): N·s, in world axes.
    impulses: Array
    #: (K,): how each point stood during it.
    modes: Array

    def then(self, later: "Jump") -> "Jump":
        return Jump(later.transfer @ self.transfer, self.impulses + later.impulses, self.modes)

    def losses(self, points: ContactPoints) -> Array:
        """Return the kinetic energy (K,), in joules, that each impulse takes.

        By Kelvin's rule, that is the impulse times its point's mean velocity.
        """
        before = points.state.v[0]
        mean = (points.jacobian @ (before + self.transfer @ before) / 2).reshape(-1, 3)
        return -dot(apply(points.axes, self.impulses), mean)


def _jump_of(
    points: ContactPoints, among: Array, solution: ModeSolution, restitution: Array
) -> Jump:
    """Return the jump of one mode of the points `among` (K,), with their restitutions (K,)."""
    rows = np.repeat(among, 3)
    undone = _rebound(restitution).reshape(-1, 1) * points.jacobian
    change = points.mobility[rows].T @ solution.gain @ undone[rows]
    modes = np.full(len(among), OPEN)
    modes[among] = solution.modes
    impulses = np.zeros((len(among), 3))
    impulses[among] = solution.forces
    return Jump(np.eye(len(change)) - change, apply(points.axes.mT, impulses), modes)


def capture(points: ContactPoints, modes: Array) -> Jump:
    """Return the least jump that stops what these modes (K,) hold.

    It takes away only speeds that count as rest.
    """
    closed = modes != OPEN
    # A point that rocks off the ground moves along it too, and that slip ends together with the
    # rocking.
    fastest_rise = np.abs(points.velocities[closed, 0]).max()
    is_rocking = norm(points.velocities[:, 1:]) < _ROCKING * fastest_rise
    held = np.where(is_rocking & (points.friction > 0), STICKING, modes)[closed]
    no_slip = np.zeros((len(modes), 2))
    problem = points.problem(closed, points.velocities, no_slip, 0.0)
    gain = problem.gain(held, no_slip[closed])
    impulses = -(gain @ problem.free.ravel()).reshape(-1, 3)
    solution = ModeSolution(held, no_slip[closed], impulses, gain, violation=0.0)
    return _jump_of(points, closed, solution, np.zeros(len(modes)))


def _rebound(restitution: Array) -> Array:
    """(K, 3): the multiple of each velocity that an impulse has to undo."""
    return np.asarray(1 + np.outer(restitution, [1.0, 0.0, 0.0]))


def collision(points: ContactPoints, among: Array) -> Jump:
    """Collide the points `among` (K,) at once, with Newton's restitution and Coulomb's friction.

    With friction, or with unequal restitutions, that law can create energy. The restitution is then
    lowered until it does not. Without any, it never does.
    """
    nv = points.jacobian.shape[1]
    speed = float(np.abs(points.velocities[among]).max(initial=0.0))
    if not (points.velocities[among, 0] < -_NOISE).any():
        return Jump(np.eye(nv), np.zeros((len(among), 3)), np.full(len(among), OPEN))
    can_bounce = points.velocities[:, 0] < -RESTING_SPEED
    restitution = can_bounce * [contact.restitution for contact in points.plant.contacts]

    def attempt(share: float) -> Jump:
        free = points.velocities * _rebound(share * restitution)
        solution = points.problem(among, free, np.zeros((len(among), 2)), speed).consistent()
        if solution is None:
            raise points.no_mode(among)
        return _jump_of(points, among, solution, share * restitution)

    def gains(jump: Jump) -> bool:
        return bool(jump.losses(points).sum() < -1e-12 * speed * np.abs(jump.impulses).sum())

    if not gains(jump := attempt(1.0)):
        return jump
    low = 0.0
    high = 1.0
    jump = attempt(0.0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if gains(tried := attempt(middle)):
            high = middle
        else:
            low = middle
            jump = tried
    return jump


@dataclass(frozen=True, eq=False, repr=False)
class Impact(Result):
    """What a collision does to one state."""

    #: (nv,): the velocity after, and its change.
    v: Array
    jump: Array
    contacts: tuple[str, ...]
    #: (contacts, 3): what the ground applies to each point (N·s), in world axes.
    impulses: Array
    #: How each point stood during the impact: "open", "sticking" or "sliding".
    modes: tuple[str, ...]
    #: J. It leaves out any work of the prescribed joints, which keep their speeds.
    energy_lost: float

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each contact, with its mode and its impulse."""
        impulses = named_columns(self.impulses, ("impulse_x", "impulse_y", "impulse_z"))
        return data_frame({"contact": self.contacts, "mode": self.modes} | impulses)


def impact(plant: Plant, q: ArrayLike, v: ArrayLike) -> Impact:
    """Collide every contact that touches its plane: M (v⁺ - v⁻) = Jc' Λ.

    The impulses obey each contact's restitution and friction.

    Args:
        plant: One that has contacts.
        q: (nq,): the posture. A contact within 1e-6 m of its plane, or beyond it, takes part.
        v: (nv,): the velocity just before.

    Returns:
        The velocity just after, the impulses and the energy lost.
    """
    plant = checked_plant(plant)
    if not changes_mode(plant):
        raise AffineDriftError(
            "This plant has no contacts. Declare them with [[contact]], or load(..., "
            "contact=[...])."
        )
    state = checked_states(plant, q, v, activation=np.zeros(len(plant.activations)))
    if len(state) != 1:
        raise AffineDriftError(f"q holds {len(state)} states; impact takes one.")
    points = ContactPoints(plant, state)
    if not (among := points.heights < SUNK).any():
        nearest = int(points.heights.argmin())
        raise AffineDriftError(
            f"No contact touches its plane: the nearest, '{plant.contacts[nearest].name}', is "
            f"{points.heights[nearest]:.3g} m above it. Give the posture at the moment of impact."
        )
    jump = collision(points, among)
    names = tuple(contact.name for contact in plant.contacts)
    after = jump.transfer @ state.v[0]
    modes = tuple(MODE_NAMES[mode] for mode in jump.modes)
    return Impact(
        after, after - state.v[0], names, jump.impulses, modes, float(jump.losses(points).sum())
    )
