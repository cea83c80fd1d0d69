"""The model's acceleration beside the measured one, where the two can differ."""

import numpy as np

from ...affine.inputs.inverse import solve_inputs
from ...core.arrays import Array, norm
from ...core.notices import warn
from ...core.schema import Stored
from ...report.presentation import Panel, Plot
from ..showing.curves import recoloured
from ..stage import Case, Run, Stage
from .accelerations import acceleration_units

_TOLERATED = 0.1  # of the RMS of the torque that the motion needs


class ComparisonResults(Stored):
    model_minus_measured_rms: dict[str, float]
    #: N·m or N: the torque that the motion needs and the inputs do not give.
    torque_error_rms: dict[str, float]


class ModelAgainstMeasurement(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        record = case.motion.provenance
        has_residual = record.inverse_dynamics and record.inverse_dynamics.peak_residual
        self._can_differ = bool(has_residual or (record.measured and record.measured.inputs))
        controls = np.array(case.plant.inputs)[case.plant.is_control]
        self._has_torques = bool(
            record.measured and np.isin(controls, record.measured.inputs).any()
        )
        self._squares, self._torque_squares, self._error_squares = np.zeros(
            (3, len(case.plant.coordinates))
        )

    def visit(self, run: Run) -> None:
        if self._can_differ:
            joints = run.solution
            unexplained = joints["residual"] if self.case.plant.is_supported else 0.0
            both = {"model": joints.total - unexplained, "measured": run.motion.a}
            difference = both["model"] - both["measured"]
            self._squares += (difference**2).sum(axis=0)
            self.case.by_label(
                "comparison",
                run.time,
                both | {"difference": difference},
                self.case.plant.coordinates,
            )
            self.case.curves.add("comparison", run.time, both)
            plant = self.case.plant
            states = run.motion.states_for_inverse_dynamics()
            balance = solve_inputs(
                plant, states, run.motion.a, None, np.zeros(len(plant.inputs), dtype=bool)
            )
            needed = balance.inertial + balance.velocity + balance.gravity + balance.passive
            self._torque_squares += (needed**2).sum(axis=0)
            self._error_squares += (balance.residual**2).sum(axis=0)

    @property
    def _rms(self) -> Array:
        return np.sqrt(self._squares / len(self.case.motion.time))

    @property
    def _torque_errors(self) -> Array:
        return np.sqrt(self._error_squares / len(self.case.motion.time))

    def finish(self) -> None:
        plant = self.case.plant
        errors = self._torque_errors
        needed = np.sqrt(self._torque_squares / len(self.case.motion.time))
        weights = plant.tree.free_step
        if (
            self._has_torques
            and norm(errors * weights) > _TOLERATED * norm(needed * weights) + 1e-9
        ):
            worst = int(np.argmax(errors * weights))
            joint = plant.coordinates[worst]
            unit = "N" if plant.tree.coordinates.is_length[worst] else "N·m"
            warn(
                "model_misses",
                f"The model's torque differs from the measured one, by {errors[worst]:.3g} {unit} "
                f"RMS at '{joint}', where the model needs {needed[worst]:.3g}. The split is of "
                "the model's acceleration under the measured torques. To find the cause and mend "
                "the model, run 'affinedrift identify'.",
                joint=joint,
                rms=float(errors[worst]),
            )

    def results(self) -> Stored:
        by_joint = dict(zip(self.case.plant.coordinates, self._rms, strict=True))
        torques = dict(zip(self.case.plant.coordinates, self._torque_errors, strict=True))
        results = ComparisonResults(model_minus_measured_rms=by_joint, torque_error_rms=torques)
        return results if self._can_differ else Stored()

    def panels(self) -> list[Panel]:
        plant = self.case.plant
        plots = [
            Plot(
                name,
                unit,
                recoloured(self.case.curves.series("comparison", column), "inputs", "total"),
            )
            for column, (name, unit) in enumerate(
                zip(plant.coordinates, acceleration_units(plant), strict=True)
            )
        ]
        note = (
            "Where the lines part, the model and its inputs do not explain the measured "
            "acceleration."
        )
        return [Panel("comparison", "Model against measurement", note, plots, question="trust")]
