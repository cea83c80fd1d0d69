"""Each source's power and work."""

import numpy as np

from ...affine.split import Split, accumulated
from ...core.arrays import chunks
from ...core.schema import Stored
from ...report.presentation import Panel, Plot
from ..showing.curves import shown_sources
from ..stage import Case, Run, Stage


class PowerResults(Stored):
    #: J by source, over the whole motion.
    work: dict[str, float]


class Power(Stage):
    name = "power"

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._power = np.empty((len(case.motion.time), len(case.plant.sources)))
        self._work: dict[str, float] = {}

    def visit(self, run: Run) -> None:
        self._power[run.rows] = run.solution.power().values

    def finish(self) -> None:
        case = self.case
        time = self.case.motion.time
        work = np.column_stack([accumulated(column, time) for column in self._power.T])
        for rows in chunks(len(time), case.run_length):
            split = Split.of(
                case.plant, ("power", "work"), np.stack([self._power[rows], work[rows]], axis=2)
            )
            case.tables.append("power", split.table(time[rows]))
            lines = {
                name: values for name, values in shown_sources(split).items() if name != "velocity"
            }
            case.curves.add("power", time[rows], lines)
        self._work = dict(zip(case.plant.sources, work[-1].tolist(), strict=True))

    def results(self) -> PowerResults:
        return PowerResults(work=self._work)

    def panels(self) -> list[Panel]:
        curves = self.case.curves
        plots = [
            Plot("Power", "W", curves.series("power", 0)),
            Plot("Work", "J", curves.series("power", 1)),
        ]
        note = "Positive power feeds the motion. The total is the change of kinetic energy."
        if any(change.jump.modes.any() for change in self.case.motion.changes):
            note += " That leaves out the impacts, whose losses are in the energy flow."
        return [Panel("power", "Power and work", note, plots, question="effort")]
