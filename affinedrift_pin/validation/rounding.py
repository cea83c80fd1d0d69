"""How large each output would be if none of its terms cancelled.

Rounding is proportional to this gross size, not to the result. A source that is zero on paper, such
as gravity across a level plane, is judged against it. Each source gets its own, from its own terms
alone, so that a large source never excuses a small one. Terms are added in quadrature.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, norm
from .independent.formulations.screw import Terms, root_inertias
from .independent.mechanism import GRAVITY, VELOCITY, Mechanism, State, with_total


@dataclass(frozen=True, eq=False)
class GrossSizes:
    """Each has an entry per source, then one for the total."""

    joints: Array
    frames: Array
    wrenches: Array
    reactions: dict[str, Array]
    loads: Array  # (sources + 1, nv)

    def of(self, kind: str, name: str) -> Array:
        if kind == "reaction":
            return self.reactions[name]
        return {"joints": self.joints, "joint wrench": self.wrenches}.get(kind, self.frames)


def _through(sizes: Array, matrix: Array) -> Array:
    """sizes @ matrix, in quadrature."""
    return np.asarray(np.sqrt(sizes**2 @ matrix**2))


def _reaches(mechanism: Mechanism, terms: Terms) -> tuple[Array, Array]:
    """(bodies, nv): bounds on the speed of each body's origin, and on its spin, per unit of each
    rate.
    """
    levers, turns = np.zeros((2, len(mechanism.bodies), len(mechanism.steps)))
    position = terms.frames.position
    for index, body in enumerate(mechanism.bodies[1:], start=1):
        levers[index] = levers[body.parent] + turns[body.parent] * norm(
            position[index] - position[body.parent]
        )
        turns[index] = turns[body.parent]
        levers[index, body.columns] += norm(body.directions[:3].T)
        turns[index, body.columns] += norm(body.directions[3:].T)
    return levers, turns


def gross_sizes(mechanism: Mechanism, state: State, terms: Terms, a: Array) -> GrossSizes:
    """`a` (sources + 1, nv) is the independent solution: nothing here depends on the plant's own."""
    levers, turns = _reaches(mechanism, terms)
    masses = np.array([body.mass for body in mechanism.bodies])
    inertias = np.array([np.abs(body.inertia).max() for body in mechanism.bodies])
    centres = np.array([norm(body.com) for body in mechanism.bodies])
    spins = _through(state.v, turns.T)
    swings = spins * (_through(state.v, levers.T) + spins * centres)

    forces, moments = terms.applied.sizes.transpose(2, 0, 1).copy()
    for source, force in ((GRAVITY, masses * norm(mechanism.gravity)), (VELOCITY, masses * swings)):
        forces[source] = force
        moments[source] = force * centres
    moments[VELOCITY] += inertias * spins**2
    loads = with_total(
        _through(forces, levers) + _through(moments, turns) + terms.applied.joints.sizes
    )
    # Factorising M is as good as changing each entry by a rounding of √(Mii Mjj).
    roots = root_inertias(terms.mass)
    loads += norm(a * roots)[:, None] * roots
    coasting = mechanism.in_velocity(np.array([max(swings.max(), spins.max() ** 2)]))[:, 0]

    rows = terms.rows
    nv = len(roots)
    jacobian = rows.independent @ rows.jacobian
    inverse = np.linalg.inv(
        np.block([[terms.mass, jacobian.T], [jacobian, np.zeros((len(jacobian),) * 2)]])
    )
    # Each scaled row is as good as one changed by a rounding in every direction.
    in_rows = norm(a / mechanism.steps) + coasting / min(mechanism.length, 1.0)
    known = np.hstack([loads, np.tile(in_rows[:, None], len(jacobian))])
    solved = _through(known, inverse)
    # Constraints may cancel the acceleration that a load would give, but not its rounding.
    accelerations = solved[:, :nv]
    free = np.delete(np.arange(nv), mechanism.prescribed)
    accelerations += loads / roots**2
    accelerations[:, free] += _through(
        loads[:, free], np.linalg.inv(terms.mass[np.ix_(free, free)])
    )
    multipliers = np.hstack([solved[:, nv:], loads * mechanism.steps]).max(axis=1)

    linear = _through(accelerations, levers.T)
    angular = _through(accelerations, turns.T)
    on_bodies = (
        masses * (linear + angular * centres) + inertias * angular + with_total(forces + moments)
    )
    reach = 1 + float(norm(terms.frames.position - terms.frames.position[1])[1:].max())
    joints = accelerations.max(axis=1)
    return GrossSizes(
        joints=joints,
        frames=joints * reach + coasting,
        wrenches=(norm(on_bodies) + multipliers / min(mechanism.length, 1.0)) * reach,
        reactions={block.name: multipliers / block.units.min() for block in rows.blocks},
        loads=loads,
    )
