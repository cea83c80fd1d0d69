"""The acceleration split by source, and every other output that is linear in the same solve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_simpson

from .._arrays import Array, apply, chunks, dot, frozen, increasing_times, norm, rows, unit
from .._errors import AffineDriftError, unknown_name, warn
from ..plant.plant import Plant
from . import wrenches
from .solve import Inspection, driving_forces, solved_sources, source_rows
from .split import Split
from .states import ByName, States, checked_states
from .status import ConstraintStatus, constraint_status, contact_margins, contact_verdicts

MOTION_COLUMNS = ("x", "y", "z", "rx", "ry", "rz")
WRENCH_COLUMNS = ("fx", "fy", "fz", "mx", "my", "mz")


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Split):
    """Joint accelerations by source. Its methods give other outputs, split the same way."""

    _states: States
    _multipliers: Array  # (N, sources, m), in the constraint set's scaling

    @cached_property
    def _rest(self) -> "Decomposition":
        return decompose_states(self._plant, self._states.at_rest(self._plant), contacts=False)

    @cached_property
    def zvcf(self) -> Array:
        """The acceleration at this posture with velocities and controls zero and prescribed joints held still."""
        return self._rest.total

    def _output(self, columns: tuple[str, ...], compute: Callable[[slice], Array], *call: object) -> Split:
        """Evaluate an output chunk by chunk. `call` names the method and arguments that give it again at rest."""
        values = np.concatenate([compute(part) for part in chunks(len(self._states), self._plant._tree.chunk)])
        again = partial(_output_at_rest, self, *call) if call else None
        return Split(columns, self.sources, self._plant, values, self._single, again)

    def _carried(self, part: slice, jacobian: Array, bias: Array) -> Array:
        values: Array = self._values[part] @ jacobian.mT
        values[:, self._plant._source_index["velocity"]] += bias
        return values

    def at(self, frame: str) -> Split:
        """(..., 6): the frame's classical linear (m/s²), then angular (rad/s²) acceleration, in world axes."""

        def compute(part: slice) -> Array:
            motion = self._plant._tree.frame_motion(self._states.q[part], self._states.v[part], frame)
            return self._carried(part, motion.jacobian, motion.bias)

        return self._output(MOTION_COLUMNS, compute, "at", frame)

    def at_com(self) -> Split:
        """(..., 3): the acceleration (m/s²) of the moving bodies' centre of mass, in world axes."""

        def compute(part: slice) -> Array:
            return self._carried(part, *self._plant._tree.centre_of_mass(self._states.q[part], self._states.v[part]))

        return self._output(MOTION_COLUMNS[:3], compute, "at_com")

    def speed_rate(self, frame: str | None = None) -> Split:
        """(...,): v·a / |v| (m/s²) at a frame, or at the centre of mass.

        At rest, the direction is the one in which the point is about to move.
        """

        def compute(part: slice) -> Array:
            tree, q, v = self._plant._tree, self._states.q[part], self._states.v[part]
            if frame is None:
                jacobian, bias = tree.centre_of_mass(q, v)
            else:
                motion = tree.frame_motion(q, v, frame)
                jacobian, bias = motion.jacobian[:, :3], motion.bias[:, :3]
            velocity, parts = apply(jacobian, v), self._carried(part, jacobian, bias)
            return apply(parts, unit(np.where(norm(velocity)[:, None] > 1e-12, velocity, parts.sum(axis=1))))

        return self._output(("speed_rate",), compute, "speed_rate", frame)

    def power(self) -> Split:
        """(...,): the power (W) of each source. The total is the rate of change of kinetic energy.

        The velocity terms only move energy between bodies, so theirs is zero. `prescribed` holds the
        whole power of whatever drives the prescribed joints.
        """

        def compute(part: slice) -> Array:
            plant, states = self._plant, self._states[part]
            terms = plant._terms(states.q, states.v, states.activation)
            power = apply(source_rows(plant, terms, states.u, states.prescribed)[0], states.v)
            power[:, plant._source_index["velocity"]] = 0.0
            if plant.prescribed:
                driving = self._driving_forces(part).sum(axis=1)
                power[:, plant._source_index["prescribed"]] = dot(driving, states.v[:, plant._constraints.prescribed])
            return power

        return self._output(("power",), compute, "power")

    def _driving_forces(self, part: slice) -> Array:
        return driving_forces(self._plant, self._states[part], self._values[part], self._multipliers[part])

    def work(self, time: ArrayLike) -> Split:
        """(N,): the work (J) of each source since the first state, by Simpson's rule over `time`."""
        times = increasing_times(time, "time")
        if len(times) != len(self._states) or self._single:
            raise AffineDriftError(f"work needs N states and N times; got {len(self._states)} and {len(times)}.")
        return Split._of(self._plant, ("work",), accumulated(self.power()._values, times))

    def reaction(self, name: str, about: str | ArrayLike | None = None) -> Split:
        """(..., 6): the force (N), then moment (N·m), that a loop applies to its first frame, in world axes.

        The moment is about that frame's origin, or `about` a frame or a point in the world (m). For a prescribed
        joint the result is the generalised force that drives it, and for a user's constraint its multipliers.
        """
        plant, constraints = self._plant, self._plant._constraints
        if constraints.rank < constraints.count:
            warn("The constraints have redundant rows, so reactions are not unique. These are the smallest.")
        if name not in constraints.loops:
            return self._generalised_reaction(name)

        def compute(part: slice) -> Array:
            state = plant._tree.kinematics(self._states.q[part], self._states.v[part], constraints.frames)
            return wrenches.loop_reaction(plant, name, state, self._multipliers[part])

        return self._wrench(compute, constraints.loops[name].frames[0], about, "reaction", name)

    def _wrench(
        self, compute: Callable[[slice], Array], origin: str, about: str | ArrayLike | None, *call: object
    ) -> Split:
        """A wrench that `compute` gives about the frame `origin`, moved to the user's point."""
        if about is None:
            return self._output(WRENCH_COLUMNS, compute, *call)
        tree, q = self._plant._tree, self._states.q
        if isinstance(about, str):
            points = tree.placements(q, [about])[:, 0, :3, 3]
        else:
            about = points = rows(about, "about", MOTION_COLUMNS[:3], len(q))
        offset = tree.placements(q, [origin])[:, 0, :3, 3] - points
        return self._output(
            WRENCH_COLUMNS, lambda part: wrenches.moved_wrench(compute(part), offset[part]), *call, about
        )

    def _generalised_reaction(self, name: str) -> Split:
        plant, constraints = self._plant, self._plant._constraints
        if name in constraints.spans:
            span = constraints.spans[name]
            columns = tuple(f"{name}_{k}" for k in range(span.stop - span.start))
            return self._output(
                columns,
                lambda part: (self._multipliers[part] * constraints.scale)[:, :, span],
                "reaction",
                name,
            )
        if name not in (*plant._spec.prescribed, *plant.prescribed):
            raise unknown_name("constraint or prescribed joint", name, [*constraints.spans, *plant._spec.prescribed])
        columns = tuple(plant.coordinates[k] for k in plant._tree.coordinates.indices([name]))
        chosen = [plant.prescribed.index(column) for column in columns]
        return self._output(columns, lambda part: self._driving_forces(part)[:, :, chosen], "reaction", name)

    def joint_wrench(self, joint: str, about: str | ArrayLike | None = None) -> Split:
        """(..., 6): the force (N), then moment (N·m), that a joint applies to its child link, in world axes.

        The joint may be fixed. The moment is about the child's origin, or `about` a frame or a point (m).
        """
        child = wrenches.child_link(self._plant, joint)
        return self._wrench(partial(self._joint_wrench, joint), child, about, "joint_wrench", joint)

    def _joint_wrench(self, joint: str, part: slice) -> Array:
        solved = (self._values[part], self._multipliers[part])
        return wrenches.joint_wrench(self._plant, self._states[part], *solved, joint)

    def joint_power(self, joint: str) -> Split:
        """(..., 2): the power (W) into a joint's child link, by force and by moment, at the child's origin."""
        child = wrenches.child_link(self._plant, joint)

        def compute(part: slice) -> Array:
            velocity = self._plant._tree.frame_motion(self._states.q[part], self._states.v[part], child).velocity
            wrench = self._joint_wrench(joint, part)
            return dot(wrench.reshape(*wrench.shape[:2], 2, 3), velocity.reshape(-1, 1, 2, 3))

        return self._output(("by_force", "by_moment"), compute, "joint_power", joint)

    @cached_property
    def constraints(self) -> ConstraintStatus:
        return constraint_status(self._plant, self._states)

    def contact(self, name: str, case: Literal["total", "ztcf", "zvcf"] = "total") -> Array:
        """Per state, "holds", "pull", "slip" or "tip": what a one-sided loop would do in this case."""
        names = [contact.loop.name for contact in self._plant._contacts]
        if name not in names:
            raise unknown_name("loop with a contact", name, names)
        if case not in ("total", "ztcf", "zvcf"):
            raise unknown_name("case", case, ("total", "ztcf", "zvcf"))
        if case == "zvcf":
            return self._rest.contact(name)
        multipliers = getattr(Split._of(self._plant, (), self._multipliers), case)
        margins = contact_margins(self._plant, self._states.q, self._states.v, multipliers)
        return self._states.shaped(frozen(contact_verdicts(margins[:, names.index(name)])))


def _output_at_rest(parts: Decomposition, *call: object) -> Split:
    split: Split = getattr(parts._rest, str(call[0]))(*call[1:])
    return split


def accumulated(rates: Array, time: Array) -> Array:
    """The integral of (N, ...) from the first sample on."""
    return np.asarray(cumulative_simpson(rates, x=time, axis=0, initial=0.0)) if len(time) > 1 else 0 * rates


def decompose(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
) -> Decomposition:
    """Split the acceleration at one state, or at N states as rows, into drift sources and increments.

    `u` follows `plant.inputs`. `prescribed` holds the accelerations of `plant.prescribed`, or of every
    coordinate. Both default to zero, and may be dicts by name. `activation` follows `plant.activations`.
    """
    states = checked_states(plant, q, v, u, prescribed, activation)
    if prescribed is None and np.ptp(states.v[:, plant._constraints.prescribed], axis=0).any():
        warn("The prescribed joints change speed, but their accelerations are taken as zero. Pass prescribed=motion.a.")
    return decompose_states(plant, states)


def decompose_states(plant: Plant, states: States, contacts: bool = True) -> Decomposition:
    """`contacts` says whether these states are real ones, whose failing contacts deserve a warning."""
    shape = (len(states), len(plant.sources))
    accelerations = np.empty((*shape, len(plant.coordinates)))
    multipliers = np.empty((*shape, plant._constraints.count))
    inspection = Inspection(plant)
    for part in chunks(len(states), plant._tree.chunk):
        multipliers[part] = solved_sources(plant, states[part], inspection, part.start, accelerations[part])[1]
    parts = Decomposition(
        plant.coordinates, plant.sources, plant, accelerations, states.single, None, states, multipliers
    )
    inspection.report()
    for name in (contact.loop.name for contact in plant._contacts if contacts):
        verdicts = np.atleast_1d(parts.contact(name))
        for state in np.flatnonzero(verdicts != "holds")[:1]:
            warn(f"The contact '{name}' would {verdicts[state]}, first in state {state}. Results assume it holds.")
    return parts
