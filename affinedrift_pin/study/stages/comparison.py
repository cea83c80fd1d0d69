"""The model's acceleration beside the measured one, where the two can differ."""

import numpy as np

from ..._arrays import Array, norm
from ..._notices import warn
from ..._schema import Stored
from ...report.presentation import Panel, Plot
from ..curves import recoloured
from ..stage import Case, Run, Stage
from .accelerations import acceleration_units

_TOLERATED = 0.1  # of the measured acceleration's RMS


class ComparisonResults(Stored):
    model_minus_measured_rms: dict[str, float]


class ModelAgainstMeasurement(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        record = case.motion.record
        has_residual = record.inverse_dynamics and record.inverse_dynamics.peak_residual
        self._can_differ = bool(has_residual or (record.measured and record.measured.inputs))
        self._squares = np.zeros(len(case.plant.coordinates))

    def visit(self, run: Run) -> None:
        if self._can_differ:
            both = {"model": run.solution.joints.total, "measured": run.motion.a}
            difference = both["model"] - both["measured"]
            self._squares += (difference**2).sum(axis=0)
            self.case.by_label("comparison", run.time, both | {"difference": difference}, self.case.plant.coordinates)
            self.case.curves.add("comparison", run.time, both)

    @property
    def _rms(self) -> Array:
        return np.sqrt(self._squares / len(self.case.motion.time))

    def finish(self) -> None:
        rms = self._rms
        if norm(rms) > _TOLERATED * np.sqrt(np.mean(norm(self.case.motion.a) ** 2)) + 1e-9:
            joint = self.case.plant.coordinates[rms.argmax()]
            warn(
                "model_misses",
                f"The model's acceleration under these inputs differs from the measured one, by {rms.max():.3g} "
                f"RMS at '{joint}'. The split is of the model's; the comparison table has both.",
                joint=joint,
                rms=float(rms.max()),
            )

    def results(self) -> Stored:
        by_joint = dict(zip(self.case.plant.coordinates, self._rms, strict=True))
        return ComparisonResults(model_minus_measured_rms=by_joint) if self._can_differ else Stored()

    def panels(self) -> list[Panel]:
        plant = self.case.plant
        plots = [
            Plot(name, unit, recoloured(self.case.curves.series("comparison", column), "inputs", "total"))
            for column, (name, unit) in enumerate(zip(plant.coordinates, acceleration_units(plant), strict=True))
        ]
        note = "Where the lines part, the model and its inputs do not explain the measured acceleration."
        return [Panel("comparison", "Model against measurement", note, plots)]
