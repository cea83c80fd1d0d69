"""What the loops, the prescribed joints and chosen joints carry, and how the constraints stand."""

import numpy as np

from ...affine.split import WRENCH_COLUMNS
from ...affine.status import constraint_status
from ...affine.wrenches import child_link
from ...core.result import by_source
from ...core.schema import Stored
from ...results.table_files import file_stems
from ..stage import Case, Run, Stage

# For these, the worst state is the one with the most. For the rest it is the one with the least.
_WORST_WHEN_HIGH = ("mobility", "position_residual", "velocity_residual")


class ConstraintResults(Stored):
    #: Each column of the constraints table at its worst.
    constraints: dict[str, bool | int | float]


class Reactions(Stage):
    name = "reactions"

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        for joint in case.options.joint:
            child_link(case.plant, joint)
        self._worst: dict[str, bool | int | float] = {}

    def visit(self, run: Run) -> None:
        plant = self.case.plant
        tables = self.case.tables
        solution = run.solution
        for name, table in file_stems("reaction_", plant.constraints.spans).items():
            tables.append(table, solution.reaction(name).table(run.time))
        if plant.prescribed:
            tables.append("driving_forces", solution.driving_forces().table(run.time))
        for joint, table in file_stems("joint_", self.case.options.joint).items():
            values = np.concatenate(
                [solution.joint_wrench(joint).values, solution.joint_power(joint).values], axis=2
            )
            columns = (*WRENCH_COLUMNS, "power_by_force", "power_by_moment")
            tables.append(table, by_source(run.time, plant.sources, values, columns))
        if (
            plant.constraints.count
            or plant.prescribed
            or (run.motion.ground and run.motion.ground.count)
        ):
            self._write_status(run)

    def _write_status(self, run: Run) -> None:
        plant = self.case.plant
        status = vars(constraint_status(plant, run.solution.states))
        verdicts = [
            (f"{contact.loop.name}_{case}", run.solution.contact(contact.loop.name, case))
            for contact in plant.one_sided
            for case in ("total", "ztcf")
        ]
        self.case.tables.append("constraints", [("time", run.time), *status.items(), *verdicts])
        for name, column in status.items():
            values = column.tolist()
            worst = max if name in _WORST_WHEN_HIGH else min
            self._worst[name] = worst(self._worst.get(name, values[0]), *values)

    def results(self) -> Stored:
        return ConstraintResults(constraints=self._worst) if self._worst else Stored()
