"""Compare a plant with the independent formulations, source by source."""

import hashlib
import importlib
from dataclasses import replace
from itertools import zip_longest
from numbers import Integral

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
from . import sampling
from .held import HeldComparison, in_seeded_modes
from .identities import IDENTITY, Identities
from .independent.formulations import lagrangian, newton_euler, screw
from .independent.formulations.mujoco_terms import MujocoTree
from .independent.formulations.symbolic import Equations, is_small
from .independent.mechanism import GRAVITY, JOINTS, VELOCITY, Mechanism, Outputs, State, with_total
from .ledger import Check, Ledger, Precision
from .plant_outputs import PlantOutputs
from .result import MUJOCO, Validation
from .rounding import gross_sizes

EXACT = Precision(tolerance=1e-9, noise=1e-13)
# Both sides take finite differences of a Python constraint, and the plant's are good to about 1e-9.
DIFFERENCED = Precision(tolerance=1e-6, noise=1e-8)
# MuJoCo works about the whole tree's centre of mass, which costs a small, distant body some digits.
MUJOCO_PRECISION = Precision(tolerance=1e-6, noise=1e-10)
_MOST_STATES = 10_000


def validate(
    plant: Plant, motion: Motion | None = None, *, states: int = 12, seed: int = 0
) -> Validation:
    """Compare every source of the plant with Newton-Euler, Lagrangian and screw-theory models of
    it.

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
    measured = None if motion is None else checked_motion(motion, plant)
    return _validated(measured.plant if measured else plant, measured, states, seed)


def _as_urdf(description: Description) -> tuple[str, str, list[dict[str, object]]]:
    """The tree as URDF, that text's hash, and the curves that its mimic joints stand for.

    A URDF file is taken as it is, so that a mistake in reading it shows.
    """
    robot = description.adjusted()
    if (
        description.files
        and format_of(description.files[0]) == "urdf"
        and robot is description.robot
    ):
        return read_text(description.files[0], MOST_MEGABYTES), sha256(description.files[0]), []
    curves = Description(robot).with_curves_as_keys().spec.coupling
    mimics = [
        replace(robot.joints[curve.joint], coupling=Polynomial(curve.leader)) for curve in curves
    ]
    urdf = urdf_text(robot.updated(joints=mimics))
    return urdf, hashlib.sha256(urdf.encode()).hexdigest(), [curve.model_dump() for curve in curves]


def _validated(plant: Plant, measured: Motion | None, states: int, seed: int) -> Validation:
    urdf, digest, curves = _as_urdf(plant.description)
    # Warnings about these states, such as a contact that would slip, say nothing about agreement.
    with collected_warnings():
        if any(loop.kind == "distance" and loop.length is None for loop in plant.spec.loop):
            first = plant.constraints.assembled(1, seed) if measured is None else measured.q
            plant = plant.anchored(first[0])
        settled = {"stop": [vars(stop) for stop in plant.stops], "coupling": curves}
        mechanism = Mechanism(urdf, plant.spec.model_dump() | settled)
        checks, notes = _layout_failures(plant, mechanism)
        count = 0
        tolerance = EXACT.tolerance
        if not checks:
            if measured is None:
                chosen = sampling.seeded_states(plant, mechanism, states, seed)
                numbers = np.arange(len(chosen))
                chosen = in_seeded_modes(plant, chosen, seed)
            else:
                chosen, numbers, notes = sampling.spread_samples(plant, measured.states(), states)
            supported = measured.a[numbers] if measured and plant.is_supported else None
            comparison = _Comparison(HeldComparison(plant, chosen, supported), mechanism)
            checks = comparison.run(numbers)
            notes = notes + comparison.notes
            count = len(chosen)
            tolerance = comparison.precision.tolerance
    drawn_from = int(seed) if measured is None else None
    return Validation(
        plant.name, count, tolerance, tuple(notes), checks, mechanism, drawn_from, digest
    )


def _layout_failures(plant: Plant, mechanism: Mechanism) -> tuple[tuple[Check, ...], list[str]]:
    """Both sides order their names by the documented rules.

    If they differ, no number can be compared.
    """
    lists = {
        "positions": (plant.positions, mechanism.positions),
        "coordinates": (plant.coordinates, mechanism.coordinates),
        "inputs": (plant.inputs, mechanism.inputs),
        "prescribed": (plant.prescribed, [mechanism.coordinates[k] for k in mechanism.prescribed]),
        "frames": (sorted(plant.frames), sorted(mechanism.links)),
    }
    for what, pair in lists.items():
        for own, expected in zip_longest(*pair):
            if own != expected:
                check = Check(
                    IDENTITY,
                    "names",
                    what,
                    np.inf,
                    EXACT.tolerance,
                    own or expected,
                    0,
                    np.nan,
                    np.nan,
                )
                return (check,), [
                    f"The plant's {what} have {own!r} where the URDF now gives {expected!r}."
                ]
    return (), []


class _Comparison:
    def __init__(self, held: HeldComparison, mechanism: Mechanism) -> None:
        # Every formulation is compared with the plant off the ground, and the screw one on it too.
        self._held = held
        states = held.states
        plant = held.plant.supported(False)
        plant = plant.changed(contact=(), foot=()) if plant.contacts or plant.feet else plant
        self.notes: list[str] = []
        self._plant = plant
        self._mechanism = mechanism
        columns = (states.q, states.v, states.u, states.prescribed, states.activation)
        self._states = [State(*row) for row in zip(*columns, strict=True)]
        self._outputs = PlantOutputs(plant, states, mechanism.sources)
        self._equations = Equations(mechanism) if is_small(mechanism) else None
        self.precision = self._attainable_precision()
        self._mujoco = self._mujoco_tree()
        self._ledger = Ledger(self.precision, {MUJOCO: MUJOCO_PRECISION})

    def _attainable_precision(self) -> Precision:
        precision = EXACT
        if self._plant.spec.constraint:
            precision = DIFFERENCED
            self.notes.append(
                "Python constraints are differentiated numerically, which limits agreement."
            )
        constraints = self._plant.constraints
        if constraints.rank < constraints.count:
            self.notes.append(
                "Reactions that redundant rows leave open, and joint wrenches, are not compared."
            )
            rows = [screw.terms(self._mechanism.at(state.q), state).rows for state in self._states]
            if any(item.overdriven for item in rows):
                self.notes.append(
                    "The loops tie prescribed joints to each other, so only the sum of "
                    "`velocity` and `prescribed` is defined. Prescribe fewer joints."
                )
            # The model itself is ambiguous by as much as its rows fall short of being redundant.
            gaps = constraints.rows_at(np.array([state.q for state in self._states])).residual
            slack = min(max(np.abs(gaps).max(), *(item.dropped for item in rows)), RANK_TOLERANCE)
            if slack > 10 * precision.noise:
                precision = precision.at_least(
                    Precision(tolerance=float(100 * slack), noise=float(10 * slack))
                )
                self.notes.append(
                    f"The loops' rows are redundant only to {slack:.0e}, which limits agreement. "
                    "Write the URDF's angles and lengths with more digits."
                )
        return precision

    def _mujoco_tree(self) -> MujocoTree | None:
        try:
            return MujocoTree(importlib.import_module("mujoco"), self._mechanism)
        # whatever ails an optional opinion must not stop the other three
        except Exception as error:
            if not (isinstance(error, ModuleNotFoundError) and error.name == "mujoco"):
                self.notes.append(f"MuJoCo gives no opinion: {error}")
            return None

    def run(self, numbers: Array) -> tuple[Check, ...]:
        for index, number in enumerate(numbers):
            self._compare_state(index, int(number))
        if not all(check.agrees for check in self._ledger.checks if check.against == MUJOCO):
            self.notes.append(
                "MuJoCo disagrees with the plant. Its opinion does not decide the result."
            )
        at_joints = (check for check in self._ledger.checks if check.output == "joints")
        plain = self._ledger.plain_errors["Newton-Euler", "joints"]
        if plain > self.precision.tolerance and all(check.agrees for check in at_joints):
            self.notes.append(
                f"The model is ill-conditioned here: a joint acceleration differs by {plain:.0e} "
                "of its source's size, which rounding can explain. Look for tiny inertias and "
                "aligned axes."
            )
        # A source that the plant lacks is worth a row only if an independent model finds it.
        lacking = {*self._mechanism.sources, "support"} - set(self._held.plant.sources)
        shown = {
            check.source
            for check in self._ledger.checks
            if check.source not in lacking or check.error
        }
        return tuple(check for check in self._ledger.checks if check.source in shown)

    def _compare_state(self, index: int, number: int) -> None:
        state = self._states[index]
        mechanism = self._mechanism.at(state.q)
        by_screws = screw.terms(mechanism, state)
        by_energies = lagrangian.terms(mechanism, state, self._equations)
        opinions = {
            "Newton-Euler": newton_euler.solve(mechanism, state),
            "Lagrangian": lagrangian.solve(mechanism, by_energies),
            "screw": screw.solve(mechanism, by_screws),
        }
        if self._mujoco:
            opinions[MUJOCO] = self._by_mujoco(self._mujoco, state, by_screws)
        gross = gross_sizes(mechanism, state, by_screws, opinions["screw"][JOINTS])
        sources = (*mechanism.sources, "total")
        for against, opinion in opinions.items():
            for (kind, name), expected in opinion.items():
                columns, values = self._outputs.output(kind, name)
                sides = (values[index], expected, gross.of(kind, name))
                self._ledger.compare((against, kind), number, (sources, columns), *sides)
        self._held.compare(
            self._ledger, index, number, mechanism, by_screws, opinions["screw"][JOINTS], gross
        )
        identities = Identities(mechanism, state, self._outputs, index, number, self._ledger)
        identities.superposition(opinions["Newton-Euler"][JOINTS][-1], gross)
        identities.counterfactuals()
        identities.energy(by_energies, gross)
        identities.constraints(by_screws, gross)

    def _by_mujoco(self, tree: MujocoTree, state: State, borrowed: screw.Terms) -> Outputs:
        """MuJoCo's rigid-body terms, with the screw formulation's other loads and constraint rows."""
        loads = borrowed.loads.copy()
        rows = borrowed.rows
        mass, loads[GRAVITY], loads[VELOCITY] = tree.rigid_terms(state)
        mass = mass + np.diag(self._mechanism.at(state.q).armature)
        independent = (rows.independent @ rows.jacobian, rows.right @ rows.independent.T)
        try:
            return {JOINTS: screw.constrained(mass, with_total(loads), *independent)[0]}
        except ValueError:  # rounding has cost its mass matrix a tiny inertia
            return {}
