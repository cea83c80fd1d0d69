"""What the controls could have done at the leading frame."""

import numpy as np

from ...affine.inputs.authority import EPSILON, MOST_INPUTS, InputChoice, frame_authority
from ...affine.split import MOTION_COLUMNS
from ...core.arrays import Array, norm
from ...core.errors import no_effect
from ...core.notices import warn
from ...core.result import long_columns, named_columns
from ...core.schema import Stored
from ...report.presentation import Panel, Plot
from ..showing.curves import recoloured
from ..stage import Case, Run, Stage

# A ratio whose denominator is nothing but ε would flatten the rest of the plot.
_LARGEST_RATIO_DRAWN = 1e6
_MOST_WORK = 4e9  # samples × inputs³, which is about a minute


class AuthorityResults(Stored):
    zero_input_feasible: bool


class AuthorityConventions(Stored):
    dcr_space: str
    dcr_epsilon: float


class ControlAuthority(Stage):
    name = "authority"

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        controls = len(case.plant.inputs)
        samples = len(case.motion.time)
        lower, upper = case.plant.bounds[case.plant.is_control].T
        self._zero_feasible = bool(((lower <= 0) & (upper >= 0)).all())
        self._is_too_much = controls > MOST_INPUTS or samples * controls**3 > _MOST_WORK
        # A gait model has no bounds, and is not expected to. Its DCR would be zero throughout.
        self._is_moot = bool(case.motion.ground and lower.size and np.isinf(upper - lower).all())
        asked = [
            name for name in ("reference", "increment") if getattr(case.options, name) is not None
        ]
        if asked and (self._is_too_much or self._is_moot):
            raise no_effect(asked, "this motion gets no authority tables")
        if self._is_too_much:
            warn(
                "authority_left_out",
                f"There are no authority tables, because {controls} inputs at {samples} samples "
                f"are over the limit: {MOST_INPUTS} inputs, and {_MOST_WORK:.0e} for samples × "
                "inputs³. Call authority(...) at chosen states.",
                inputs=controls,
            )

    def visit(self, run: Run) -> None:
        if self._is_too_much or self._is_moot:
            return
        case = self.case
        time = run.time
        linear, angular = frame_authority(
            run.at_unit_controls, run.solution.states, case.frame, case.options.reference
        )
        case.tables.append(
            "authority",
            [("time", time), ("dcr", linear.dcr), ("realized_ratio", linear.realized_ratio)],
        )
        increments = np.concatenate([linear.increments, angular.increments], axis=1)
        totals = np.concatenate([linear.totals, angular.totals], axis=1)
        ranges = {
            "least_increment": increments[..., 0],
            "greatest_increment": increments[..., 1],
            "least_total": totals[..., 0],
            "greatest_total": totals[..., 1],
        }
        case.by_label("attainable", time, ranges, MOTION_COLUMNS)
        if not case.plant.inputs:
            return
        coupling = np.concatenate([linear.coupling, angular.coupling], axis=1).mT
        case.tables.append(
            "coupling",
            long_columns(("time", time), ("source", case.plant.inputs), coupling, MOTION_COLUMNS),
        )
        ratios = {"DCR": linear.dcr, "realized ratio": linear.realized_ratio}
        drawn = {
            name: np.where((x > 0) & (x < _LARGEST_RATIO_DRAWN), x, np.nan)
            for name, x in ratios.items()
        }
        case.curves.add("authority", time, drawn)
        if case.options.increment is not None:
            self._write_increment(time, linear.inputs_for(case.options.increment))

    def _write_increment(self, time: Array, choice: InputChoice) -> None:
        inputs = zip(self.case.plant.inputs, choice.u.T, strict=True)
        residual = named_columns(choice.residual, ("x", "y", "z"), "_residual")
        nullity = (norm(choice.kernel.mT) > 0).sum(axis=1)
        self.case.tables.append(
            "increment", [("time", time), *inputs, *residual.items(), ("nullity", nullity)]
        )

    def results(self) -> AuthorityResults:
        return AuthorityResults(zero_input_feasible=self._zero_feasible)

    def notes(self) -> dict[str, str]:
        return (
            {"Authority": "left out, since no control has bounds. Give them in a plant file."}
            if self._is_moot
            else {}
        )

    def sections(self) -> dict[str, Stored]:
        space = f"linear acceleration of {self.case.frame}"
        return {"conventions": AuthorityConventions(dcr_space=space, dcr_epsilon=EPSILON)}

    def panels(self) -> list[Panel]:
        lines = recoloured(self.case.curves.series("authority"), "drift", "inputs")
        plot = Plot(
            self.case.frame,
            "ratio",
            [line for line in lines if np.isfinite(line.y).any()],
            log=True,
        )
        note = (
            "Above 1, the drift outweighs the most that the inputs could add (DCR), or what they "
            "did add (realized ratio)."
        )
        return [Panel("authority", "Drift against control", note, [plot])]
