"""The screw formulation's solution at one state, and the gross size of each of its outputs.

The gross size is how large an output would be if none of its terms cancelled. Rounding is
proportional to it, not to the result. A source that is zero on paper, such as gravity across a
level plane, is judged against it. Each source gets its own, from its own terms alone, so that a
large source never excuses a small one. Terms are added in quadrature.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, norm
from .independent.formulations import screw
from .independent.mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, State, with_total


@dataclass(frozen=True, eq=False)
class GrossSizes:
    """The gross size of each output, with an entry per source and then one for the total."""

    joints: Array
    frames: Array
    wrenches: Array
    reactions: dict[str, Array]
    #: (sources + 1, nv): of the generalised loads.
    loads: Array

    def of(self, kind: str, name: str) -> Array:
        """Return the gross sizes (sources + 1,) of one output."""
        if kind == "joints":
            return self.joints
        if kind == "joint wrench":
            return self.wrenches
        if kind == "reaction":
            return self.reactions[name]
        return self.frames


class Reference:
    """The screw formulation at one state. Nothing in it depends on the plant's own results."""

    def __init__(self, mechanism: Mechanism, state: State) -> None:
        self.mechanism = mechanism.at(state.q)
        self.state = state
        self.terms = screw.terms(self.mechanism, state)
        self.outputs = screw.solve(self.mechanism, self.terms)
        #: (sources + 1, nv).
        self.accelerations = self.outputs[JOINTS]
        self.gross = _gross_sizes(self.mechanism, state, self.terms, self.accelerations)


class _GrossBodies(NamedTuple):
    """The sizes of each body's inertia (bodies,), and of its Jacobian (bodies, nv)."""

    masses: Array
    inertias: Array
    #: How far its centre of mass is from its origin.
    centres: Array
    #: Bounds on its origin's speed, and on its spin, per unit of each rate.
    linear: Array
    angular: Array


def _in_quadrature(sizes: Array, matrix: Array) -> Array:
    """Return sizes @ matrix, with the terms added in quadrature."""
    return np.asarray(np.sqrt(sizes**2 @ matrix**2))


def _gross_bodies(mechanism: Mechanism, positions: Array) -> _GrossBodies:
    """Size up the bodies, whose origins are at `positions` (bodies, 3)."""
    bodies = mechanism.bodies
    linear, angular = np.zeros((2, len(bodies), mechanism.nv))
    for index, body in enumerate(bodies[1:], start=1):
        parent = body.parent
        distance = norm(positions[index] - positions[parent])
        subspace = body.motion_subspace
        linear[index] = linear[parent] + angular[parent] * distance
        linear[index, body.columns] += norm(subspace[:3].T)
        angular[index] = angular[parent]
        angular[index, body.columns] += norm(subspace[3:].T)
    return _GrossBodies(
        masses=np.array([body.mass for body in bodies]),
        inertias=np.array([np.abs(body.inertia).max() for body in bodies]),
        centres=np.array([norm(body.com) for body in bodies]),
        linear=linear,
        angular=angular,
    )


def _gross_solution(
    mechanism: Mechanism,
    terms: screw.Terms,
    loads: Array,
    in_rows: Array,
) -> tuple[Array, Array]:
    """Carry gross sizes through the equations of motion.

    Args:
        mechanism, terms: The screw formulation at one state.
        loads: (sources + 1, nv): the gross generalised loads.
        in_rows: (sources + 1,): the gross right side of any one scaled constraint row.

    Returns:
        The gross accelerations (sources + 1, nv), and the largest gross multiplier (sources + 1,).
    """
    jacobian = terms.rows.independent_jacobian
    rank = len(jacobian)
    system = np.block(
        [
            [terms.mass, jacobian.T],
            [jacobian, np.zeros((rank, rank))],
        ]
    )
    known = np.hstack([loads, np.tile(in_rows[:, None], rank)])
    solved = _in_quadrature(known, np.linalg.inv(system))
    accelerations, multipliers = np.hsplit(solved, [mechanism.nv])

    # Constraints may cancel the acceleration that a load would give, but not its rounding.
    free = np.delete(np.arange(mechanism.nv), mechanism.prescribed)
    free_mass = terms.mass[np.ix_(free, free)]
    accelerations += loads / screw.root_inertias(terms.mass) ** 2
    accelerations[:, free] += _in_quadrature(loads[:, free], np.linalg.inv(free_mass))
    multipliers = np.hstack([multipliers, loads * mechanism.steps])
    return accelerations, multipliers.max(axis=1)


def _gross_sizes(mechanism: Mechanism, state: State, terms: screw.Terms, a: Array) -> GrossSizes:
    """Return every output's gross size, given the solution `a` (sources + 1, nv)."""
    positions = terms.frames.position
    bodies = _gross_bodies(mechanism, positions)
    short_length = min(mechanism.length, 1.0)

    # The bodies' motion, and the acceleration that it alone gives.
    spins = _in_quadrature(state.v, bodies.angular.T)
    speeds = _in_quadrature(state.v, bodies.linear.T) + spins * bodies.centres
    centripetal = spins * speeds
    largest_bias = max(centripetal.max(), spins.max() ** 2)
    bias = mechanism.as_velocity_source(np.array(largest_bias))

    # The loads on the bodies (sources, bodies), and then on the coordinates.
    forces = terms.applied.gross_forces.copy()
    forces[GRAVITY] = bodies.masses * norm(mechanism.gravity)
    forces[VELOCITY] = bodies.masses * centripetal
    moments = terms.applied.gross_moments.copy()
    moments[GRAVITY] = forces[GRAVITY] * bodies.centres
    moments[VELOCITY] = forces[VELOCITY] * bodies.centres + bodies.inertias * spins**2
    loads = with_total(
        _in_quadrature(forces, bodies.linear)
        + _in_quadrature(moments, bodies.angular)
        + terms.applied.joints.gross
    )
    # Factorising M is as good as changing each entry by a rounding of √(Mii Mjj).
    roots = screw.root_inertias(terms.mass)
    loads += norm(a * roots)[:, None] * roots
    # Each scaled row is as good as one changed by a rounding in every direction.
    in_rows = norm(a / mechanism.steps) + bias / short_length
    accelerations, multipliers = _gross_solution(mechanism, terms, loads, in_rows)

    # A joint's wrench is at most what every body needs and bears, at the longest lever.
    linear = _in_quadrature(accelerations, bodies.linear.T)
    angular = _in_quadrature(accelerations, bodies.angular.T)
    on_bodies = (
        bodies.masses * (linear + angular * bodies.centres)
        + bodies.inertias * angular
        + with_total(forces + moments)
    )
    from_base = norm(positions[1:] - positions[1])
    reach = 1 + from_base.max()
    joints = accelerations.max(axis=1)
    return GrossSizes(
        joints=joints,
        frames=joints * reach + bias,
        wrenches=(norm(on_bodies) + multipliers / short_length) * reach,
        reactions={block.name: multipliers / block.scales.min() for block in terms.rows.blocks},
        loads=loads,
    )
