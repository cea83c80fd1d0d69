"""The solve of every source at N states, and each output that is linear in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._arrays import Array, apply, chunks, dot, norm, selecting_product, unit
from .._errors import AffineDriftError, unknown_name
from .._notices import warn
from ..plant.constraints.footing import MODE_NAMES, HeldRows
from ..plant.system import System, Terms
from . import wrenches
from .inspection import Inspection
from .parts import MOTION_COLUMNS, WRENCH_COLUMNS, Parts
from .solve import Response, source_drift_loads, source_right_sides, source_rows
from .states import States
from .status import contact_margins, contact_verdicts


@dataclass(eq=False)
class Solution:
    """`Decomposition` documents the outputs."""

    plant: System
    states: States
    accelerations: Array  # (N, sources, nv)
    multipliers: Array  # (N, sources, m), in the constraint set's scaling, and then the ground's

    @property
    def joints(self) -> Parts:
        return Parts(self.plant, self.plant.sources, self.plant.coordinates, self.accelerations)

    def __getitem__(self, rows: slice | Array) -> "Solution":
        return Solution(self.plant, self.states[rows], self.accelerations[rows], self.multipliers[rows])

    @cached_property
    def at_rest(self) -> "Solution":
        """At the ZVCF's states."""
        return decompose_states(self.plant, self.states.at_rest(self.plant), contacts=False)

    def output_at_rest(self, output: Callable[..., Parts], *arguments: object) -> Parts:
        return output(self.at_rest, *arguments)

    def of_joints(self) -> Parts:
        return self.joints

    def _output(self, columns: tuple[str, ...], compute: Callable[["Solution"], Array]) -> Parts:
        """Evaluate an output a chunk of states at a time."""
        pieces = (self[part] for part in chunks(len(self.states), self.plant.tree.chunk))
        return Parts.of(self.plant, columns, np.concatenate([compute(piece) for piece in pieces]))

    def at(self, frame: str) -> Parts:
        self.plant.tree.frame_id(frame)
        return self._output(MOTION_COLUMNS, lambda piece: _point_motion(piece, frame)[1])

    def at_com(self) -> Parts:
        return self._output(MOTION_COLUMNS[:3], lambda piece: _point_motion(piece, None)[1])

    def speed_rate(self, frame: str | None = None) -> Parts:
        def compute(piece: Solution) -> Array:
            velocity, parts = (x[..., :3] for x in _point_motion(piece, frame))
            return apply(parts, heading(velocity, parts.sum(axis=1)))

        return self._output(("speed_rate",), compute)

    def power(self) -> Parts:
        return self._output(("power",), _power)

    def driving_forces(self) -> Parts:
        return self._output(self.plant.prescribed, _driving_forces)

    def reaction(self, name: str, about: str | Array | None = None) -> Parts:
        plant, constraints = self.plant, self.plant.constraints
        if (footing := self.states.footing) and name in (names := [contact.name for contact in footing.contacts]):
            return self._ground_reaction(names.index(name), about)
        if constraints.rank < constraints.count:
            message = "The constraints have redundant rows, so reactions are not unique. These are the smallest."
            warn("redundant_rows", message)
        if name not in constraints.loops:
            return self._generalised_reaction(name)

        def compute(piece: Solution) -> Array:
            state = plant.tree.kinematics(piece.states.q, piece.states.v, constraints.frames)
            return wrenches.loop_reaction(plant, name, state, piece.multipliers)

        return self._moved(self._output(WRENCH_COLUMNS, compute), constraints.loops[name].frames[0], about)

    @cached_property
    def held(self) -> HeldRows:
        return wrenches.held_rows(self.plant, self.states)

    @cached_property
    def ground_reactions(self) -> Array:
        """(N, sources, contacts, 6), about the held points."""
        return wrenches.ground_reactions(self.plant, self.held, self.states.u, self.multipliers)

    def _ground_reaction(self, index: int, about: str | Array | None) -> Parts:
        reaction = Parts.of(self.plant, WRENCH_COLUMNS, self.ground_reactions[:, :, index])
        return self._moved(reaction, self.held.points.position[:, index], about)

    def _generalised_reaction(self, name: str) -> Parts:
        plant, constraints = self.plant, self.plant.constraints
        if name in constraints.spans:
            values = self.multipliers[:, :, constraints.spans[name]] * constraints.scale[constraints.spans[name]]
            return Parts.of(plant, tuple(f"{name}_{k}" for k in range(values.shape[2])), values)
        if name not in (*plant.spec.prescribed, *plant.prescribed):
            contacts = [contact.name for contact in (self.states.footing or plant).contacts]
            valid = [*constraints.spans, *contacts, *plant.spec.prescribed]
            raise unknown_name("constraint or prescribed joint", name, valid)
        columns = tuple(plant.coordinates[k] for k in plant.tree.coordinates.indices([name]))
        chosen = [plant.prescribed.index(column) for column in columns]
        return Parts.of(plant, columns, self.driving_forces().values[:, :, chosen])

    def _moved(self, wrench: Parts, origin: str | Array, about: str | Array | None) -> Parts:
        """A wrench about `origin`, moved to `about`. Each is a frame, or points (N, 3)."""
        if about is None:
            return wrench
        tree, q = self.plant.tree, self.states.q
        old, new = (tree.placements(q, [x])[:, 0, :3, 3] if isinstance(x, str) else x for x in (origin, about))
        return replace(wrench, values=wrenches.moved_wrench(wrench.values, old - new))

    def joint_wrench(self, joint: str, about: str | Array | None = None) -> Parts:
        def compute(piece: Solution) -> Array:
            return wrenches.joint_wrench(self.plant, piece.states, piece.accelerations, piece.multipliers, joint)

        return self._moved(self._output(WRENCH_COLUMNS, compute), wrenches.child_link(self.plant, joint), about)

    def joint_power(self, joint: str) -> Parts:
        child = wrenches.child_link(self.plant, joint)

        def compute(piece: Solution) -> Array:
            velocity = self.plant.tree.frame_motion(piece.states.q, piece.states.v, child).velocity
            wrench = piece.joint_wrench(joint).values
            return dot(wrench.reshape(*wrench.shape[:2], 2, 3), velocity.reshape(-1, 1, 2, 3))

        return self._output(("by_force", "by_moment"), compute)

    def contact(self, name: str, case: str = "total") -> Array:
        if (footing := self.states.footing) and name in (names := [contact.name for contact in footing.contacts]):
            if case != "total":
                raise AffineDriftError(
                    f"A split keeps '{name}' in one mode. To see it change, simulate with ztcf(...)."
                )
            return np.asarray(np.array(MODE_NAMES)[footing.modes[:, names.index(name)]])
        names = [contact.loop.name for contact in self.plant.one_sided]
        if name not in names:
            raise unknown_name("loop with a contact", name, names)
        if case not in ("total", "ztcf", "zvcf"):
            raise unknown_name("case", case, ("total", "ztcf", "zvcf"))
        if case == "zvcf":
            return self.at_rest.contact(name)
        multipliers = Parts.of(self.plant, (), self.multipliers)
        summed = multipliers.total if case == "total" else multipliers.ztcf
        margins = contact_margins(self.plant, self.states.q, self.states.v, summed)
        return contact_verdicts(margins[:, names.index(name)])


def heading(velocity: Array, acceleration: Array) -> Array:
    """(N, 3): the direction of travel or, at rest, the one in which a point is about to move."""
    return unit(np.where(norm(velocity)[:, None] > 1e-12, velocity, acceleration))


def _point_motion(solution: Solution, frame: str | None) -> tuple[Array, Array]:
    """The velocity (N, k) of a frame or of the centre of mass, and its acceleration (N, sources, k)."""
    tree, q, v = solution.plant.tree, solution.states.q, solution.states.v
    if frame is None:
        jacobian, bias = tree.centre_of_mass(q, v)
    else:
        motion = tree.frame_motion(q, v, frame)
        jacobian, bias = motion.jacobian, motion.bias
    parts = solution.accelerations @ jacobian.mT
    parts[:, solution.plant.source_index["velocity"]] += bias
    return apply(jacobian, v), parts


def _power(solution: Solution) -> Array:
    plant, states = solution.plant, solution.states
    terms = states.terms(plant)
    power = apply(source_rows(plant, terms, states.u, states.prescribed)[0], states.v)
    power[:, plant.source_index["velocity"]] = 0.0
    if terms.held is not None:
        reactions = solution.multipliers[:, :, plant.constraints.count :]
        of_ground = apply(reactions, apply(terms.held.loads, states.v))
        # What moves a foot as measured does that work. In a simulation it is friction, of which each source has its
        # part.
        if plant.is_supported:
            power[:, plant.source_index["support"]] = of_ground.sum(axis=1)
        else:
            power += of_ground
    if plant.prescribed:
        driving = _driving_forces(solution).sum(axis=1)
        power[:, plant.source_index["prescribed"]] = dot(driving, states.v[:, plant.tree.prescribed])
    return power


def decompose_states(plant: System, states: States, contacts: bool = True) -> Solution:
    """`contacts` says whether these states are real ones, whose failing contacts deserve a warning."""
    shape = (len(states), len(plant.sources))
    accelerations = np.empty((*shape, len(plant.coordinates)))
    multipliers = np.empty((*shape, plant.constraints.count + (states.footing.count if states.footing else 0)))
    inspection = Inspection(plant)
    for part in chunks(len(states), plant.tree.chunk):
        terms, multipliers[part] = solved_sources(plant, states[part], inspection, accelerations[part])
    inspection.report()
    solution = Solution(plant, states, accelerations, multipliers)
    if 0 < len(states) <= plant.tree.chunk and terms.held is not None:
        solution.held = terms.held  # which spares another pass over the feet
    for name in (contact.loop.name for contact in plant.one_sided if contacts):
        verdicts = solution.contact(name)
        for index in np.flatnonzero(verdicts != "holds")[:1]:
            failure, state = str(verdicts[index]), states.first + int(index)
            message = f"The contact '{name}' would {failure}, first in state {state}. Results assume it holds."
            warn("contact_fails", message, contact=name, failure=failure, state=state)
    return solution


def solved_sources(
    plant: System, states: States, inspection: Inspection, out: Array | None = None
) -> tuple[Terms, Array]:
    """The terms at a chunk of states, and every source's scaled λ (N, S, m).

    `out` takes the accelerations (N, S, nv), which spares a copy of the largest array.
    """
    terms = states.terms(plant)
    response = Response(plant, terms)
    count, drift_count, nv = terms.drift_loads.shape
    accelerations = np.empty((count, len(plant.sources), nv)) if out is None else out
    accelerations[:, :drift_count] = source_drift_loads(plant, terms, states.prescribed) @ response.inverse_mass
    per_unit = selecting_product(terms.unit_loads, response.inverse_mass)
    np.multiply(per_unit, plant.acting(states.u)[:, :, None], out=accelerations[:, drift_count:])
    multipliers = response.close_loops(accelerations, source_right_sides(plant, terms))
    if states.prescribed.size:
        # Exact zeros read better in a table than the 1e-59 that an immovable joint gives way by.
        accelerations[:, :, plant.constraints.prescribed] = 0.0
        accelerations[:, plant.source_index["prescribed"], plant.constraints.prescribed] = states.prescribed
    inspection.state(terms, states.first)
    if response.redundant is not None:
        inspection.solved(terms, response, accelerations.sum(axis=1), states.first)
    return terms, multipliers


def _driving_forces(solution: Solution) -> Array:
    """(N, S, prescribed): what is left over in the prescribed joints' rows of the equation of motion."""
    plant, states = solution.plant, solution.states
    terms = states.terms(plant)
    loads = source_rows(plant, terms, states.u, 0 * states.prescribed)[0]
    if terms.rows is not None:
        loads += solution.multipliers[:, :, : plant.constraints.count] @ terms.rows.jacobian
    if terms.held is not None:
        loads += solution.multipliers[:, :, plant.constraints.count :] @ terms.held.loads
    return np.asarray(
        (solution.accelerations @ plant.tree.mass_matrices(states.q) - loads)[:, :, plant.constraints.prescribed]
    )
