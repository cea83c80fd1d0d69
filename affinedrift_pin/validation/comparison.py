"""Compare a plant with the independent formulations, source by source."""

import hashlib
import importlib
from dataclasses import replace
from itertools import zip_longest
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import AffineDriftError, import_extra
from ..core.files import read_text, sha256
from ..core.notices import collected_warnings
from ..description.couplings import Polynomial
from ..description.description import Description
from ..description.readers.xml_tree import MOST_MEGABYTES
from ..description.reading import format_of
from ..description.urdf_writer import urdf_text
from ..motion.motion import Motion, checked_motion
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant, checked_plant
from .held import HeldComparison, off_the_ground
from .identities import Identities
from .independent.formulations import lagrangian, newton_euler, screw
from .independent.formulations.mujoco_terms import MujocoTree
from .independent.formulations.symbolic import Equations, is_small
from .independent.mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from .ledger import DIFFERENCED, EXACT, IDENTITY, MUJOCO, Check, Ledger, Precision
from .plant_outputs import PlantOutputs
from .reference import Reference
from .result import Validation
from .sampling import Samples, motion_samples, random_samples

_MOST_STATES = 10_000
# Rows that fall short of being redundant loosen the precision to these multiples of the shortfall.
_TOLERANCE_PER_SHORTFALL = 100
_NOISE_PER_SHORTFALL = 10
# A shortfall counts only if it is this many times the noise that is allowed anyway.
_NOTABLE_SHORTFALL = 10


class _Outcome(NamedTuple):
    """What a comparison found, over how many states and at which tolerance."""

    checks: list[Check]
    notes: list[str]
    states: int
    tolerance: float


def validate(
    plant: Plant, motion: Motion | None = None, *, states: int = 12, seed: int = 0
) -> Validation:
    """Compare every source of a plant with Newton-Euler, Lagrangian and screw-theory models of it.

    For each source and output, error = largest difference / largest entry; docs/validation.md gives
    the floor under that. It needs the `validate` extra.

    Args:
        plant: From `load`.
        motion: Compare at samples spread evenly over it, in place of random states on the
            constraints.
        states: How many states.
        seed: Of the random states.

    Returns:
        The verdict and every check. A disagreement is not an error: see `passed`, and print the
        result.
    """
    plant = checked_plant(plant)
    if not (isinstance(states, Integral) and 1 <= int(states) <= _MOST_STATES):
        raise AffineDriftError(
            f"states must be a whole number from 1 to {_MOST_STATES:,}; got {states!r}."
        )
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise AffineDriftError(f"seed must be a whole number, zero or more; got {seed!r}.")
    import_extra("sympy", "validate")
    if motion is not None:
        motion = checked_motion(motion, plant)
        plant = motion.plant
    # Warnings about these states, such as a contact that would slip, say nothing about agreement.
    with collected_warnings():
        return _validated(plant, motion, states, seed)


def _validated(plant: Plant, motion: Motion | None, count: int, seed: int) -> Validation:
    """Do the work of `validate`, on checked arguments."""
    if plant.fitted_muscles:
        raise AffineDriftError(
            "The independent models have no fitted muscles. Validate the model without --muscles."
        )
    if any(loop.kind == "distance" and loop.length is None for loop in plant.spec.loop):
        # Such a loop takes its length from the first posture.
        postures = plant.constraints.assembled(1, seed) if motion is None else motion.q
        plant = plant.anchored(postures[0])
    mechanism, urdf_sha256 = _read_independently(plant)
    mismatch = _first_name_mismatch(plant, mechanism)
    if mismatch is not None:
        outcome = mismatch
    elif motion is None:
        samples = random_samples(plant, mechanism, count, seed)
        outcome = _Comparison(plant, mechanism, samples, None).run()
    else:
        samples = motion_samples(plant, motion, count)
        measured = motion.a[samples.numbers] if plant.is_supported else None
        outcome = _Comparison(plant, mechanism, samples, measured).run()
    return Validation(
        model=plant.name,
        states=outcome.states,
        tolerance=outcome.tolerance,
        notes=tuple(outcome.notes),
        _checks=tuple(outcome.checks),
        _mechanism=mechanism,
        _seed=int(seed) if motion is None else None,
        _urdf_sha256=urdf_sha256,
    )


def _read_independently(plant: Plant) -> tuple[Mechanism, str]:
    """Return the plant as the independent models read it, and the SHA-256 of its URDF.

    A URDF file is taken as it is, so that a mistake in reading it shows. Any other tree is first
    written as URDF, in which a plain mimic joint stands for each curve.
    """
    description = plant.description
    robot = description.adjusted()
    files = description.files
    declaration = plant.spec.model_dump()
    declaration["stop"] = [vars(stop) for stop in plant.stops]
    if files and format_of(files[0]) == "urdf" and robot is description.robot:
        urdf = read_text(files[0], MOST_MEGABYTES)
        digest = sha256(files[0])
        declaration["coupling"] = []
    else:
        curves = Description(robot).with_curves_as_keys().spec.coupling
        mimics = [
            replace(robot.joints[curve.joint], coupling=Polynomial(curve.leader))
            for curve in curves
        ]
        urdf = urdf_text(robot.updated(joints=mimics))
        digest = hashlib.sha256(urdf.encode()).hexdigest()
        declaration["coupling"] = [curve.model_dump() for curve in curves]
    return Mechanism(urdf, declaration), digest


def _first_name_mismatch(plant: Plant, mechanism: Mechanism) -> _Outcome | None:
    """Return a failed outcome if the two sides' names differ, since no number can then be compared.

    Both sides order their names by the documented rules.
    """
    prescribed = [mechanism.coordinates[column] for column in mechanism.prescribed]
    name_pairs = {
        "positions": zip_longest(plant.positions, mechanism.positions),
        "coordinates": zip_longest(plant.coordinates, mechanism.coordinates),
        "inputs": zip_longest(plant.inputs, mechanism.inputs),
        "prescribed": zip_longest(plant.prescribed, prescribed),
        "frames": zip_longest(sorted(plant.frames), sorted(mechanism.links)),
    }
    for kind, pairs in name_pairs.items():
        for name, expected in pairs:
            if name != expected:
                check = Check(
                    against=IDENTITY,
                    output="names",
                    source=kind,
                    error=np.inf,
                    tolerance=EXACT.tolerance,
                    place=name or expected,
                    state=0,
                    value=np.nan,
                    expected=np.nan,
                )
                note = f"The plant's {kind} have {name!r} where the URDF now gives {expected!r}."
                return _Outcome([check], [note], states=0, tolerance=EXACT.tolerance)
    return None


class _Comparison:
    """The comparison of a plant with every formulation and identity, at some states.

    Every formulation is compared with the plant off the ground, and the screw one on it too.
    `measured` (N, nv) are the accelerations that the plant's supports follow, if it has any.
    """

    def __init__(
        self,
        plant: Plant,
        mechanism: Mechanism,
        samples: Samples,
        measured: Array | None,
    ) -> None:
        states = samples.states
        self._held = HeldComparison(plant, states, measured)
        self._plant = off_the_ground(plant)
        self._mechanism = mechanism
        self._notes = list(samples.notes)
        fields = states.q, states.v, states.u, states.prescribed, states.activation
        self._states = [State(*row) for row in zip(*fields, strict=True)]
        self._outputs = PlantOutputs(self._plant, states, mechanism.sources)
        self._equations = Equations(mechanism) if is_small(mechanism) else None
        self._precision = self._attainable_precision()
        self._mujoco = self._mujoco_tree()
        self._ledger = Ledger(self._precision, samples.numbers)

    def run(self) -> _Outcome:
        """Compare at every state."""
        for index, state in enumerate(self._states):
            self._compare_state(index, state)
        checks = self._ledger.checks
        self._note_excused_errors(checks)
        # A source that the plant lacks is worth a row only if an independent model finds it.
        hidden = {*self._mechanism.sources, "support"}
        hidden -= set(self._held.plant.sources)
        hidden -= {check.source for check in checks if check.error}
        shown = [check for check in checks if check.source not in hidden]
        return _Outcome(shown, self._notes, len(self._states), self._precision.tolerance)

    def _attainable_precision(self) -> Precision:
        """Return how well this plant can be expected to agree, and note what limits that."""
        precision = EXACT
        if self._plant.spec.constraint:
            precision = DIFFERENCED
            self._notes.append(
                "Python constraints are differentiated numerically, which limits agreement."
            )
        constraints = self._plant.constraints
        if constraints.rank >= constraints.count:
            return precision

        self._notes.append(
            "Reactions that redundant rows leave open, and joint wrenches, are not compared."
        )
        systems = [screw.terms(self._mechanism.at(state.q), state).rows for state in self._states]
        if any(rows.overdriven for rows in systems):
            self._notes.append(
                "The loops tie prescribed joints to each other, so only the sum of "
                "`velocity` and `prescribed` is defined. Prescribe fewer joints."
            )
        # The model itself is ambiguous by as much as its rows fall short of being redundant.
        residual = np.abs(constraints.rows_at(self._held.states.q).residual).max()
        dropped = max(rows.dropped for rows in systems)
        shortfall = float(min(max(residual, dropped), RANK_TOLERANCE))
        if shortfall > _NOTABLE_SHORTFALL * precision.noise:
            ambiguous = Precision(
                tolerance=_TOLERANCE_PER_SHORTFALL * shortfall,
                noise=_NOISE_PER_SHORTFALL * shortfall,
            )
            precision = precision.loosened_to(ambiguous)
            self._notes.append(
                f"The loops' rows are redundant only to {shortfall:.0e}, which limits agreement. "
                "Write the URDF's angles and lengths with more digits."
            )
        return precision

    def _mujoco_tree(self) -> MujocoTree | None:
        """Return MuJoCo's model, or None if it is not installed or fails."""
        try:
            return MujocoTree(importlib.import_module("mujoco"), self._mechanism)
        # Whatever ails an optional opinion must not stop the other three.
        except Exception as error:
            is_absent = isinstance(error, ModuleNotFoundError) and error.name == "mujoco"
            if not is_absent:
                self._notes.append(f"MuJoCo gives no opinion: {error}")
            return None

    def _compare_state(self, index: int, state: State) -> None:
        reference = Reference(self._mechanism, state)
        mechanism = reference.mechanism
        lagrangian_terms = lagrangian.terms(mechanism, state, self._equations)
        solutions = {
            "Newton-Euler": newton_euler.solve(mechanism, state),
            "Lagrangian": lagrangian.solve(mechanism, lagrangian_terms),
            "screw": reference.outputs,
        }
        if self._mujoco:
            solutions[MUJOCO] = _solve_by_mujoco(self._mujoco, reference)
        for formulation, solution in solutions.items():
            for (kind, name), expected in solution.items():
                output = self._outputs.output(kind, name)
                self._ledger.compare(
                    formulation,
                    kind,
                    index,
                    sources=[*mechanism.sources, "total"],
                    places=output.columns,
                    values=output.values[index],
                    expected=expected,
                    gross=reference.gross.of(kind, name),
                )
        self._held.compare(self._ledger, index, reference)
        identities = Identities(reference, self._outputs, index, self._ledger)
        identities.check_superposition(all_at_once=solutions["Newton-Euler"][JOINTS][-1])
        identities.check_counterfactuals()
        identities.check_energy(lagrangian_terms)
        identities.check_constraints()

    def _note_excused_errors(self, checks: list[Check]) -> None:
        """Note the differences that exceed the tolerance and yet do not decide the result."""
        if not all(check.agrees for check in checks if check.against == MUJOCO):
            self._notes.append(
                "MuJoCo disagrees with the plant. Its opinion does not decide the result."
            )
        joints_agree = all(check.agrees for check in checks if check.output == "joints")
        plain = self._ledger.plain_errors["Newton-Euler", "joints"]
        if joints_agree and plain > self._precision.tolerance:
            self._notes.append(
                f"The model is ill-conditioned here: a joint acceleration differs by {plain:.0e} "
                "of its source's size, which rounding can explain. Look for tiny inertias and "
                "aligned axes."
            )


def _solve_by_mujoco(tree: MujocoTree, reference: Reference) -> Outputs:
    """Solve with MuJoCo's rigid-body terms, and the screw formulation's other loads and rows."""
    mass, gravity, velocity = tree.rigid_terms(reference.state)
    rows = reference.terms.rows
    loads = reference.terms.loads.copy()
    loads[GRAVITY] = gravity
    loads[VELOCITY] = velocity
    try:
        a, _ = screw.solve_constrained(
            mass + reference.mechanism.armature,
            with_total(loads),
            rows.independent_jacobian,
            rows.independent_right,
        )
    except ValueError:  # rounding has cost its mass matrix a tiny inertia
        return {}
    return {JOINTS: a}
