"""An impact: the same solve, with momentum as the load and a velocity as the right side.

M (v⁺ - v⁻) = Jc' Λ        normal velocity after ≥ -restitution × normal velocity before
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..affine.states import checked_states
from ..core.arrays import Array, apply, dot
from ..core.errors import AffineDriftError
from ..core.result import Result, data_frame, named_columns
from ..plant.constraints.ground import MODE_NAMES, OPEN
from ..plant.plant import Plant, checked_plant
from .coulomb import ModeSolution
from .modes import RESTING_SPEED, SUNK, ContactPoints, changes_mode

if TYPE_CHECKING:
    import pandas as pd

_HALVINGS = 12  # of the range in which the restitution is sought
_NOISE = 1e-9  # m/s, that a closed contact may have from integration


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


def jump_in(
    touch: ContactPoints, among: Array, choice: ModeSolution, restitution: Array | float = 0.0
) -> Jump:
    """The jump of one mode of the points `among` (K,)."""
    rows = np.repeat(among, 3)
    modes = np.full(len(among), OPEN)
    impulses = np.zeros((len(among), 3))
    rebound = _rebound(np.broadcast_to(restitution, len(among))).ravel()
    change = touch.mobility[rows].T @ choice.gain @ (rebound[:, None] * touch.jacobian)[rows]
    modes[among] = choice.modes
    impulses[among] = choice.forces
    return Jump(np.eye(len(change)) - change, apply(touch.axes.mT, impulses), modes)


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
        problem = touch.problem(among, free, np.zeros((len(among), 2)), speed)
        return jump_in(
            touch, among, touch.checked(problem.consistent(), among), share * restitution
        )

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
