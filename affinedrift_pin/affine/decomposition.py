"""`decompose`, and the public face of its result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, frozen, increasing_times, rows
from .._errors import AffineDriftError
from .._notices import warn
from ..plant.plant import Plant, system_of
from .contact.modes import in_their_modes
from .parts import MOTION_COLUMNS, Parts, accumulated
from .solution import Solution, decompose_states
from .split import Split
from .states import ByName, as_states, checked_states, plain_state
from .status import ConstraintStatus, constraint_status


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Split):
    """Joint accelerations by source. Its methods give other outputs, split the same way."""

    _solution: Solution

    def _split(self, output: Callable[..., Parts], *arguments: object) -> Split:
        at_rest = partial(self._solution.output_at_rest, output, *arguments)
        return Split(output(self._solution, *arguments), self._single, at_rest)

    def _point(self, about: str | ArrayLike | None) -> str | Array | None:
        if about is None or isinstance(about, str):
            return about
        return rows(about, "about", MOTION_COLUMNS[:3], len(self._solution.states))

    def at(self, frame: str) -> Split:
        """A frame's acceleration, J a + J_dot v.

        Args:
            frame: A link, a declared frame, or a joint, which stands for its child link.

        Returns:
            Parts (..., 6): the classical linear (m/s²), then angular (rad/s²) acceleration, in world axes.
        """
        return self._split(Solution.at, frame)

    def at_com(self) -> Split:
        """The acceleration of the moving bodies' centre of mass, Σ m a / Σ m.

        Returns:
            Parts (..., 3) in m/s², in world axes.
        """
        return self._split(Solution.at_com)

    def speed_rate(self, frame: str | None = None) -> Split:
        """The rate of change of speed, v·a / |v|. At rest, the direction is that in which the point is about to move.

        Args:
            frame: The point, as in `at`. By default it is the centre of mass.

        Returns:
            Parts (...,) in m/s².
        """
        return self._split(Solution.speed_rate, frame)

    def power(self) -> Split:
        """Each source's power, load · v. The total is the rate of change of kinetic energy.

        The velocity terms only move energy between bodies, so theirs is zero. `prescribed` holds the
        whole power of whatever drives the prescribed joints.

        Returns:
            Parts (...,) in W.
        """
        return self._split(Solution.power)

    def work(self, time: ArrayLike) -> Split:
        """Each source's work since the first state, ∫ power dt, by Simpson's rule.

        Args:
            time: (N,) each state's time (s).

        Returns:
            Parts (N,) in J.
        """
        times, count = increasing_times(time, "time"), len(self._solution.states)
        if len(times) != count or self._single:
            raise AffineDriftError(f"work needs N states and N times; got {count} and {len(times)}.")
        power = self._solution.power()
        return Split(replace(power, columns=("work",), values=accumulated(power.values, times)), False, None)

    def reaction(self, name: str, about: str | ArrayLike | None = None) -> Split:
        """What a constraint applies: its part of Jc' λ.

        Args:
            name: A loop, a contact, a prescribed joint or a user's constraint.
            about: The frame, or the point in the world (m), to take a loop's moment about. By default it is
                the origin of the loop's first frame, or the contact's held point.

        Returns:
            For a loop or a contact, parts (..., 6): the force (N), then moment (N·m), on its first frame, in world
            axes. For a
            prescribed joint, the generalised force that drives it. For a user's constraint, its multipliers.
        """
        return self._split(Solution.reaction, name, self._point(about))

    def joint_wrench(self, joint: str, about: str | ArrayLike | None = None) -> Split:
        """What a joint applies to its child link: the rate of momentum beyond it, less the other loads there.

        Args:
            joint: Any joint, even a fixed one.
            about: The frame, or the point in the world (m), to take the moment about. By default it is the
                child's origin.

        Returns:
            Parts (..., 6): the force (N), then moment (N·m), in world axes.
        """
        return self._split(Solution.joint_wrench, joint, self._point(about))

    def joint_power(self, joint: str) -> Split:
        """The power that a joint passes into its child link: F · v and M · ω, at the child's origin.

        Args:
            joint: Any joint, even a fixed one.

        Returns:
            Parts (..., 2) in W: by force, and by moment.
        """
        return self._split(Solution.joint_power, joint)

    @cached_property
    def constraints(self) -> ConstraintStatus:
        """The rank, residuals and singularity margin of each state."""
        return constraint_status(self._solution.plant, self._solution.states)

    def contact(self, name: str, case: Literal["total", "ztcf", "zvcf"] = "total") -> Array:
        """Whether a one-sided loop can supply its reaction, or the mode of a contact.

        Args:
            name: A loop that has a `contact`, or a contact with the ground.
            case: For a loop, whose reaction to judge: the whole plant's, or a counterfactual's.

        Returns:
            For each state, a loop's "holds", "pull", "slip" or "tip"; or a contact's "open", "sticking" or "sliding".
        """
        return self._solution.states.shaped(frozen(self._solution.contact(name, case)))


def decompose(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
) -> Decomposition:
    """Split the acceleration into the drift's sources and the inputs' increments: a = drift + Σ H[:, i] u[i].

    Args:
        plant: From `load`.
        q: (nq,) or (N, nq): one posture or N, in the order of `plant.positions` (rad, m).
        v: (nv,) or (N, nv): velocities, in the order of `plant.coordinates`.
        u: (nu,) or (N, nu) in the order of `plant.inputs`, or a dict by name. What is left out is zero.
        prescribed: The accelerations of `plant.prescribed`, or of every coordinate, or a dict. By default zero.
        activation: For muscles whose activation is a state, in the order of `plant.activations`.

    Returns:
        Parts (..., nv) in rad/s² or m/s², by source. Its methods give the other outputs.
    """
    system = system_of(plant)
    routine = (
        system.one_state if activation is None and not (system.one_sided or system.contacts or system.feet) else None
    )
    state = routine and plain_state(system, q, v, u, prescribed)
    if routine and state and (found := routine.by_source(*state)):
        solution = Solution(system, as_states(state), found[0][None], found[1][None])
    else:
        states = checked_states(system, q, v, u, prescribed, activation)
        if prescribed is None and system.prescribed and np.ptp(states.v[:, system.tree.prescribed], axis=0).any():
            message = "The prescribed joints change speed, but their accelerations are taken as zero."
            warn("prescribed_missing", f"{message} Pass prescribed=motion.a.")
        solution = decompose_states(system, in_their_modes(system, states))
    return as_decomposition(solution)


def as_decomposition(solution: Solution) -> Decomposition:
    return Decomposition(
        solution.joints, solution.states.single, partial(solution.output_at_rest, Solution.of_joints), solution
    )
