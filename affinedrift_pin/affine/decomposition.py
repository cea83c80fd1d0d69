"""The solve of every source at N states, and the outputs that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array, chunks, frozen, increasing_times, rows, selecting_product
from ..core.errors import AffineDriftError, unknown_name
from ..core.notices import warn
from ..plant.constraints.ground import MODE_NAMES, HeldRows
from ..plant.one_state.routine import OneState
from ..plant.plant import Plant, Terms
from . import wrenches
from .inspection import Inspection
from .outputs import (
    joint_powers,
    loop_wrench,
    point_accelerations,
    prescribed_forces,
    source_powers,
    speed_rates,
)
from .solve import Response, source_drift_loads, source_right_sides
from .split import MOTION_COLUMNS, WRENCH_COLUMNS, Split, accumulated
from .states import States, unpacked_state
from .status import ConstraintStatus, constraint_status, contact_margins, contact_verdicts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decomposition(Split):
    """Joint accelerations by source. Its methods give other outputs, split the same way."""

    states: States
    #: (N, sources, m): λ in the constraint set's scaling, and then the ground's.
    multipliers: Array

    @classmethod
    def solved(
        cls, plant: Plant, states: States, accelerations: Array, multipliers: Array
    ) -> "Decomposition":
        """From each source's acceleration (N, sources, nv) and its λ."""
        return cls(
            plant,
            states.sources(plant),
            plant.coordinates,
            accelerations,
            states.single,
            states=states,
            multipliers=multipliers,
        )

    def part(self, rows: slice | Array) -> "Decomposition":
        """At some of its states."""
        return self.solved(self.plant, self.states[rows], self.values[rows], self.multipliers[rows])

    @cached_property
    def at_rest(self) -> "Decomposition":
        """At the ZVCF's states."""
        return decompose_states(self.plant, self.states.at_rest(self.plant), contacts=False)

    @cached_property
    def zvcf(self) -> Array:
        """The total at this posture, with no velocity or control, and prescribed joints still."""
        return self.at_rest.total

    def _by_chunk(self, output: Callable[..., Array], *arguments: object) -> Array:
        """Call output(plant, states, accelerations, multipliers), a chunk of states at a time."""
        pieces = []
        for chunk in chunks(len(self.states), self.plant.tree.chunk):
            solved = (self.states[chunk], self.values[chunk], self.multipliers[chunk])
            pieces.append(output(self.plant, *solved, *arguments))
        return np.concatenate(pieces)

    def _split(
        self, columns: tuple[str, ...], values: Array, method: str, *arguments: object
    ) -> Split:
        """What `method` returns. The same call at rest gives its ZVCF."""
        at_rest = partial(_called_at_rest, self, method, *arguments)
        return Split(self.plant, self.sources, columns, values, self.single, at_rest)

    def at(self, frame: str) -> Split:
        """A frame's acceleration, J a + J_dot v.

        Args:
            frame: A link, a declared frame, or a joint, which stands for its child link.

        Returns:
            Parts (..., 6): the classical linear (m/s²), then angular (rad/s²) acceleration, in
            world axes.
        """
        self.plant.tree.frame_id(frame)
        return self._split(MOTION_COLUMNS, self._by_chunk(point_accelerations, frame), "at", frame)

    def at_com(self) -> Split:
        """The acceleration of the moving bodies' centre of mass, Σ m a / Σ m.

        Returns:
            Parts (..., 3) in m/s², in world axes.
        """
        return self._split(MOTION_COLUMNS[:3], self._by_chunk(point_accelerations, None), "at_com")

    def speed_rate(self, frame: str | None = None) -> Split:
        """The rate of change of speed, v·a / |v|.

        At rest, the direction is that in which the point is about to move.

        Args:
            frame: The point, as in `at`. By default it is the centre of mass.

        Returns:
            Parts (...,) in m/s².
        """
        return self._split(("speed_rate",), self._by_chunk(speed_rates, frame), "speed_rate", frame)

    def power(self) -> Split:
        """Each source's power, load · v. The total is the rate of change of kinetic energy.

        The velocity terms only move energy between bodies, so theirs is zero. `prescribed` holds
        the whole power of whatever drives the prescribed joints.

        Returns:
            Parts (...,) in W.
        """
        return self._split(("power",), self._by_chunk(source_powers), "power")

    def work(self, time: ArrayLike) -> Split:
        """Each source's work since the first state, ∫ power dt, by Simpson's rule.

        Args:
            time: (N,) each state's time (s).

        Returns:
            Parts (N,) in J.
        """
        times = increasing_times(time, "time")
        if len(times) != len(self.states) or self.single:
            raise AffineDriftError(
                f"work needs N states and N times; got {len(self.states)} and {len(times)}."
            )
        return Split.of(self.plant, ("work",), accumulated(self.power().values, times))

    def driving_forces(self) -> Split:
        """The generalised forces that drive the prescribed joints.

        Returns:
            Parts (..., prescribed) in N·m or N.
        """
        forces = self._by_chunk(prescribed_forces)
        return self._split(self.plant.prescribed, forces, "driving_forces")

    def reaction(self, name: str, about: str | ArrayLike | None = None) -> Split:
        """What a constraint applies: its part of Jc' λ.

        Args:
            name: A loop, a contact, a prescribed joint or a user's constraint.
            about: The frame, or the point in the world (m), to take a loop's moment about. By
                default it is the origin of the loop's first frame, or the contact's held point.

        Returns:
            For a loop or a contact, parts (..., 6): the force (N), then moment (N·m), on its first
            frame, in world axes. For a prescribed joint, the generalised force that drives it. For
            a user's constraint, its multipliers.
        """
        plant = self.plant
        if (contact := self._contact_index(name)) is not None:
            points = self.held.points.position[:, contact]
            wrench = self._moved(self.ground_reactions[:, :, contact], points, about)
            return self._split(WRENCH_COLUMNS, wrench, "reaction", name, about)
        if plant.constraints.rank < plant.constraints.count:
            warn(
                "redundant_rows",
                "The constraints have redundant rows, so reactions are not unique. "
                "These are the smallest.",
            )
        if name not in plant.constraints.loops:
            return self._split(*self._generalised_reaction(name), "reaction", name, about)
        first_frame = plant.constraints.loops[name].frames[0]
        wrench = self._moved(self._by_chunk(loop_wrench, name), first_frame, about)
        return self._split(WRENCH_COLUMNS, wrench, "reaction", name, about)

    def _contact_index(self, name: str) -> int | None:
        names = self.states.ground.names if self.states.ground else ()
        return names.index(name) if name in names else None

    @cached_property
    def held(self) -> HeldRows:
        """The ground's rows."""
        return wrenches.held_rows(self.plant, self.states)

    @cached_property
    def ground_reactions(self) -> Array:
        """(N, sources, contacts, 6), about the held points."""
        return wrenches.ground_reactions(self.plant, self.held, self.states.u, self.multipliers)

    def _generalised_reaction(self, name: str) -> tuple[tuple[str, ...], Array]:
        """The columns and values for a user's constraint or a prescribed joint."""
        plant = self.plant
        if span := plant.constraints.spans.get(name):
            values = self.multipliers[:, :, span] * plant.constraints.scale[span]
            return tuple(f"{name}_{k}" for k in range(values.shape[2])), values
        if name not in (*plant.spec.prescribed, *plant.prescribed):
            contacts = [contact.name for contact in (self.states.ground or plant).contacts]
            valid = [*plant.constraints.spans, *contacts, *plant.spec.prescribed]
            raise unknown_name("constraint or prescribed joint", name, valid)
        columns = tuple(plant.coordinates[k] for k in plant.tree.coordinates.indices([name]))
        chosen = [plant.prescribed.index(column) for column in columns]
        return columns, self.driving_forces().values[:, :, chosen]

    def _moved(self, wrench: Array, origin: str | Array, about: str | ArrayLike | None) -> Array:
        """A wrench (N, sources, 6) about `origin`, moved to `about`.

        Each is a frame, or points (N, 3).
        """
        if about is None:
            return wrench
        return wrenches.moved_wrench(wrench, self._points(origin) - self._points(about))

    def _points(self, place: str | ArrayLike) -> Array:
        if isinstance(place, str):
            return self.plant.tree.placements(self.states.q, [place])[:, 0, :3, 3]
        return rows(place, "about", MOTION_COLUMNS[:3], len(self.states))

    def joint_wrench(self, joint: str, about: str | ArrayLike | None = None) -> Split:
        """What a joint applies to its child link.

        It is the rate of momentum beyond the joint, less the other loads there.

        Args:
            joint: Any joint, even a fixed one.
            about: The frame, or the point in the world (m), to take the moment about. By default it
                is the child's origin.

        Returns:
            Parts (..., 6): the force (N), then moment (N·m), in world axes.
        """
        child = wrenches.child_link(self.plant, joint)
        wrench = self._moved(self._by_chunk(wrenches.joint_wrench, joint), child, about)
        return self._split(WRENCH_COLUMNS, wrench, "joint_wrench", joint, about)

    def joint_power(self, joint: str) -> Split:
        """The power that a joint passes into its child link: F · v and M · ω at its origin.

        Args:
            joint: Any joint, even a fixed one.

        Returns:
            Parts (..., 2) in W: by force, and by moment.
        """
        powers = self._by_chunk(joint_powers, joint)
        return self._split(("by_force", "by_moment"), powers, "joint_power", joint)

    @cached_property
    def constraints(self) -> ConstraintStatus:
        """The rank, residuals and singularity margin of each state."""
        return constraint_status(self.plant, self.states)

    @cached_property
    def held_by_friction(self) -> dict[str, Array]:
        """For each joint or motor that its friction holds in any state, whether it does in each.

        No source accelerates a joint that is held.
        """
        holding = self.states.holding
        if holding is None:
            return {}
        columns = zip(self.plant.friction.names, holding.is_held.T, strict=True)
        return {name: self.states.shaped(frozen(held)) for name, held in columns if held.any()}

    def __repr__(self) -> str:
        text = super().__repr__()
        if not self.held_by_friction:
            return text
        return f"{text[:-1]}; held by friction: {', '.join(self.held_by_friction)}>"

    def contact(self, name: str, case: Literal["total", "ztcf", "zvcf"] = "total") -> Array:
        """Whether a one-sided loop can supply its reaction, or the mode of a contact.

        Args:
            name: A loop that has a `contact`, or a contact with the ground.
            case: For a loop, whose reaction to judge: the whole plant's, or a counterfactual's.

        Returns:
            For each state, a loop's "holds", "pull", "slip" or "tip"; or a contact's "open",
            "sticking" or "sliding".
        """
        return self.states.shaped(frozen(self._contact_states(name, case)))

    def _contact_states(self, name: str, case: str) -> Array:
        ground = self.states.ground
        if ground and name in ground.names:
            if case != "total":
                raise AffineDriftError(
                    f"A split keeps '{name}' in one mode. To see it change, simulate with "
                    "ztcf(...)."
                )
            return np.asarray(np.array(MODE_NAMES)[ground.modes[:, ground.names.index(name)]])
        names = [contact.loop.name for contact in self.plant.one_sided]
        if name not in names:
            raise unknown_name("loop with a contact", name, names)
        if case not in ("total", "ztcf", "zvcf"):
            raise unknown_name("case", case, ("total", "ztcf", "zvcf"))
        if case == "zvcf":
            return np.atleast_1d(self.at_rest.contact(name))
        multipliers = Split.of(self.plant, (), self.multipliers)
        summed = multipliers.total if case == "total" else multipliers.ztcf
        margins = contact_margins(self.plant, self.states.q, self.states.v, summed)
        return contact_verdicts(margins[:, names.index(name)])


def _called_at_rest(parts: Decomposition, method: str, *arguments: object) -> Split:
    output: Split = getattr(parts.at_rest, method)(*arguments)
    return output


def one_decomposition(plant: Plant, routine: OneState, x: Array) -> Decomposition | None:
    """Solve at one packed state, unless the short routine leaves it to the general one."""
    found = routine.by_source(x)
    if found is None:
        return None
    accelerations, multipliers = found
    attributes = {
        "plant": plant,
        "sources": plant.sources,
        "columns": plant.coordinates,
        "values": frozen(accelerations)[None],
        "single": True,
        "states": unpacked_state(routine.packing, x),
        "multipliers": frozen(multipliers)[None],
    }
    return Decomposition.assembled(attributes)


def decompose_states(plant: Plant, states: States, contacts: bool = True) -> Decomposition:
    """Solve for every source at these states.

    `contacts` says whether the states are real ones, whose failing one-sided loops deserve a
    warning.
    """
    shape = (len(states), len(states.sources(plant)))
    ground_rows = states.ground.count if states.ground else 0
    accelerations = np.empty((*shape, len(plant.coordinates)))
    multipliers = np.empty((*shape, plant.constraints.count + ground_rows))
    inspection = Inspection(plant)
    for part in chunks(len(states), plant.tree.chunk):
        _, multipliers[part] = solved_sources(plant, states[part], inspection, accelerations[part])
    inspection.report()
    parts = Decomposition.solved(plant, states, accelerations, multipliers)
    for contact in plant.one_sided if contacts else ():
        _warn_if_it_fails(parts, contact.loop.name)
    return parts


def _warn_if_it_fails(parts: Decomposition, loop: str) -> None:
    verdicts = np.atleast_1d(parts.contact(loop))
    failing = np.flatnonzero(verdicts != "holds")
    if failing.size:
        failure = str(verdicts[failing[0]])
        state = parts.states.first + int(failing[0])
        message = (
            f"The contact '{loop}' would {failure}, first in state {state}. Results assume it "
            "holds."
        )
        warn("contact_fails", message, contact=loop, failure=failure, state=state)


def solved_sources(
    plant: Plant, states: States, inspection: Inspection, out: Array | None = None
) -> tuple[Terms, Array]:
    """The terms at a chunk of states, and every source's scaled λ (N, S, m).

    `out` takes the accelerations (N, S, nv), which spares a copy of the largest array.
    """
    terms = states.terms(plant)
    response = Response(plant, terms)
    count, drift_count, nv = terms.drift_loads.shape
    accelerations = np.empty((count, len(states.sources(plant)), nv)) if out is None else out
    drift_loads = source_drift_loads(plant, terms, states.prescribed)
    accelerations[:, :drift_count] = drift_loads @ response.inverse_mass
    per_unit = selecting_product(terms.unit_loads, response.inverse_mass)
    increments = accelerations[:, drift_count : len(plant.sources)]
    np.multiply(per_unit, plant.acting(states.u)[:, :, None], out=increments)
    if terms.residual is not None:
        accelerations[:, -1:] = terms.residual[:, None] @ response.inverse_mass
    multipliers = response.close_loops(accelerations, source_right_sides(plant, terms))
    if states.prescribed.size:
        # Exact zeros read better in a table than the 1e-59 that an immovable joint gives way by.
        driven = plant.constraints.prescribed
        accelerations[:, :, driven] = 0.0
        accelerations[:, plant.source_index["prescribed"], driven] = states.prescribed
    if terms.stuck is not None:
        is_alone = np.count_nonzero(terms.stuck, axis=2) == 1
        is_held = (terms.stuck * is_alone[..., None]).any(axis=1)
        accelerations *= ~is_held[:, None]  # again for exact zeros
    inspection.state(terms, states.first)
    if response.redundant is not None:
        inspection.solved(terms, response, accelerations.sum(axis=1), states.first)
    return terms, multipliers
