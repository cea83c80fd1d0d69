"""The outcome of a validation, as a verdict, a table, a data frame and JSON."""

import json
import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ..core.result import Result, data_frame
from ..core.version import __version__
from .independent.formulations.symbolic import Equations
from .independent.mechanism import Mechanism
from .ledger import IDENTITY, MUJOCO, Check

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
KIND = "affinedrift validation"
_MOST_FAILURES_SHOWN = 8
_COLUMN_WIDTH = 14


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """How a plant compares with the independent formulations. Print it for the table."""

    model: str
    #: How many states were compared.
    states: int
    #: The relative error up to which results agree.
    tolerance: float
    #: What was left out or loosened, and why.
    notes: tuple[str, ...]
    _checks: tuple[Check, ...]
    _mechanism: Mechanism
    _seed: int | None  # None at a motion's states
    _urdf_sha256: str

    @property
    def _deciding(self) -> list[Check]:
        return [check for check in self._checks if check.against != MUJOCO]

    @property
    def passed(self) -> bool:
        """Whether the three formulations and the identities all agree. MuJoCo does not vote."""
        return all(check.agrees for check in self._deciding)

    @property
    def worst_error(self) -> float:
        """The largest relative error among the checks that decide `passed`."""
        return max(check.error for check in self._deciding)

    def equations(self) -> str:
        """Return the tree's Lagrange equations as text, if it has at most three moving joints."""
        return str(Equations(self._mechanism))

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(check) | {"agrees": check.agrees} for check in self._checks]

    def to_dataframe(self) -> "pd.DataFrame":
        """Tabulate the worst error and its place for each formulation, output and source."""
        rows = self._rows()
        columns = {}
        for heading in rows[0]:
            columns[heading] = [row[heading] for row in rows]
        return data_frame(columns)

    def to_json(self) -> str:
        """Return the verdict, its assumptions and every check. A non-finite number is null."""
        record = {
            "format": FORMAT,
            "kind": KIND,
            "version": __version__,
            "model": self.model,
            "urdf_sha256": self._urdf_sha256,
            "gravity": self._mechanism.gravity.tolist(),
            "states": self.states,
            "seed": self._seed,
            "tolerance": self.tolerance,
            "passed": self.passed,
            "worst_error": self.worst_error,
            "notes": self.notes,
            "checks": [_with_nulls(row) for row in self._rows()],
        }
        return json.dumps(_with_nulls(record), indent=1)

    def __str__(self) -> str:
        where = "samples of the motion" if self._seed is None else f"states (seed {self._seed})"
        lines = [
            f"{self.model}: worst relative error over {self.states} {where}",
            "",
            *_aligned(self._table()),
            "",
            *(f"Note: {note}" for note in self.notes),
            *self._verdict(),
        ]
        return "\n".join(lines)

    def _table(self) -> list[list[str]]:
        """Return the cells of the worst errors: by source and formulation, then by identity."""
        compared = [check for check in self._checks if check.against != IDENTITY]
        formulations = list(_grouped(compared, "against"))
        table = [["source", *formulations]]
        for source, checks in _grouped(compared, "source").items():
            by_formulation = _grouped(checks, "against")
            cells = [_cell(by_formulation.get(name, [])) for name in formulations]
            table.append([source, *cells])
        table.append([""])
        identities = [check for check in self._checks if check.against == IDENTITY]
        for identity, checks in _grouped(identities, "output").items():
            table.append([identity, _cell(checks)])
        return table

    def _verdict(self) -> list[str]:
        """Return the last lines of the printed result, which list the worst failures."""
        if self.passed:
            return [
                f"AGREE: the worst error is {self.worst_error:.1e}; the tolerance is "
                f"{self.tolerance:.0e}."
            ]
        failures = [check for check in self._deciding if not check.agrees]
        failures.sort(key=_order_of_blame)
        lines = [
            f"DISAGREE: {len(failures)} of {len(self._deciding)} checks exceed "
            f"{self.tolerance:.0e}."
        ]
        for check in failures[:_MOST_FAILURES_SHOWN]:
            output = "joint" if check.output == "joints" else check.output
            lines.append(
                f"  {check.against}: source '{check.source}', {output} '{check.place}', state "
                f"{check.state}: {check.value:.12g} where {check.expected:.12g} is expected "
                f"(error {check.error:.1e})"
            )
        return lines


def _order_of_blame(check: Check) -> tuple[bool, bool, float]:
    """Put the joints first, since a fault there spoils every other output, and totals last."""
    return check.output != "joints", check.source == "total", -check.error


def _grouped(checks: list[Check], field: str) -> dict[str, list[Check]]:
    """Group the checks by one of their fields, in order of first appearance."""
    groups: dict[str, list[Check]] = {}
    for check in checks:
        groups.setdefault(getattr(check, field), []).append(check)
    return groups


def _cell(checks: list[Check]) -> str:
    """Return the worst of the checks' errors as text, with a star if it is too large."""
    if not checks:  # only the screw formulation has the ground's `support`
        return "-"
    worst = max(checks, key=lambda check: check.error)
    mark = "" if worst.agrees else "* "
    return f"{mark}{worst.error:.1e}"


def _aligned(table: list[list[str]]) -> list[str]:
    """Return a table's lines, with the labels on the left and the other cells set to the right."""
    width = max(len(row[0]) for row in table)
    lines = []
    for label, *cells in table:
        line = label.ljust(width)
        for cell in cells:
            line += cell.rjust(_COLUMN_WIDTH)
        lines.append(line.rstrip())
    return lines


def _with_nulls(record: dict[str, Any]) -> dict[str, Any]:
    """Return a copy with None for each number that JSON cannot hold."""
    copy = dict(record)
    for key, value in record.items():
        if isinstance(value, float) and not math.isfinite(value):
            copy[key] = None
    return copy
