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
    """v⁺ = transfer @ v⁻. It is linear within the impact's mode, so each part of a velocity jumps
    alike.
    """

    transfer: Array  # (nv, nv)
    #: (K, 3): N·s, in world axes.
    impulses: Array
    #: (K,): how each point stood during it.
    modes: Array

    def then(self, later: "Jump") -> "Jump":
        return Jump(later.transfer @ self.transfer, self.impulses + later.impulses, self.modes)

    def losses(self, touch: ContactPoints) -> Array:
        """(K,): the kinetic energy (J) that each impulse takes, by Kelvin's rule: Λ · the point's
        mean velocity.
        """
        before = touch.state.v[0]
        mean = (touch.jacobian @ (before + self.transfer @ before) / 2).reshape(-1, 3)
        return -dot(apply(touch.axes, self.impulses), mean)


def _jump_of(
    touch: ContactPoints, among: Array, solution: ModeSolution, restitution: Array
) -> Jump:
    """Return the jump of one mode of the points `among` (K,), with their restitutions (K,)."""
    rows = np.repeat(among, 3)
    undone = _rebound(restitution).reshape(-1, 1) * touch.jacobian
    change = touch.mobility[rows].T @ solution.gain @ undone[rows]
    modes = np.full(len(among), OPEN)
    modes[among] = solution.modes
    impulses = np.zeros((len(among), 3))
    impulses[among] = solution.forces
    return Jump(np.eye(len(change)) - change, apply(touch.axes.mT, impulses), modes)


def capture(touch: ContactPoints, modes: Array) -> Jump:
    """Return the least jump that stops what these modes (K,) hold.

    It takes away only speeds that count as rest.
    """
    closed = modes != OPEN
    # A point that rocks off the ground moves along it too, and that slip ends together with the
    # rocking.
    fastest_rise = np.abs(touch.velocities[closed, 0]).max()
    is_rocking = norm(touch.velocities[:, 1:]) < _ROCKING * fastest_rise
    held = np.where(is_rocking & (touch.friction > 0), STICKING, modes)[closed]
    no_slip = np.zeros((len(modes), 2))
    problem = touch.problem(closed, touch.velocities, no_slip, 0.0)
    gain = problem.gain(held, no_slip[closed])
    impulses = -(gain @ problem.free.ravel()).reshape(-1, 3)
    solution = ModeSolution(held, no_slip[closed], impulses, gain, violation=0.0)
    return _jump_of(touch, closed, solution, np.zeros(len(modes)))


def _rebound(restitution: Array) -> Array:
    """(K, 3): the multiple of each velocity that an impulse has to undo."""
    return np.asarray(1 + np.outer(restitution, [1.0, 0.0, 0.0]))


def collision(touch: ContactPoints, among: Array) -> Jump:
    """Newton's restitution, with Coulomb friction on the impulses, for all the touching points at
    once.

    With friction, or with unequal restitutions, that law can create energy. The restitution is then
    lowered until it does not. Without any, it never does.
    """
    nv = touch.jacobian.shape[1]
    speed = float(np.abs(touch.velocities[among]).max(initial=0.0))
    if not (touch.velocities[among, 0] < -_NOISE).any():
        return Jump(np.eye(nv), np.zeros((len(among), 3)), np.full(len(among), OPEN))
    restitution = np.array([x.restitution for x in touch.plant.contacts]) * (
        touch.velocities[:, 0] < -RESTING_SPEED
    )

    def attempt(share: float) -> Jump:
        free = touch.velocities * _rebound(share * restitution)
        solution = touch.problem(among, free, np.zeros((len(among), 2)), speed).consistent()
        if solution is None:
            raise touch.no_mode(among)
        return _jump_of(touch, among, solution, share * restitution)

    def gains(jump: Jump) -> bool:
        return bool(jump.losses(touch).sum() < -1e-12 * speed * np.abs(jump.impulses).sum())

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
    """The collision of every contact that touches its plane: M (v⁺ - v⁻) = Jc' Λ, with restitution
    and friction.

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
    touch = ContactPoints(plant, state)
    if not (among := touch.heights < SUNK).any():
        nearest = int(touch.heights.argmin())
        raise AffineDriftError(
            f"No contact touches its plane: the nearest, '{plant.contacts[nearest].name}', is "
            f"{touch.heights[nearest]:.3g} m above it. Give the posture at the moment of impact."
        )
    jump = collision(touch, among)
    names = tuple(contact.name for contact in plant.contacts)
    after = jump.transfer @ state.v[0]
    modes = tuple(MODE_NAMES[mode] for mode in jump.modes)
    return Impact(
        after, after - state.v[0], names, jump.impulses, modes, float(jump.losses(touch).sum())
    )
