"""The outcome of a validation, as a verdict, a table, a data frame and JSON."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ..core.result import Result, data_frame
from ..core.version import __version__
from .identities import IDENTITY
from .independent.formulations.symbolic import Equations
from .independent.mechanism import Mechanism
from .ledger import Check

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
KIND = "affinedrift validation"
MUJOCO = "MuJoCo"
_MOST_FAILURES_SHOWN = 8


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
        """The tree's Lagrange equations as text. Refused for more than three moving joints."""
        return str(Equations(self._mechanism))

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(check) | {"agrees": check.agrees} for check in self._checks]

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per formulation or identity, output and source: its worst error, and where that
        was.
        """
        rows = self._rows()
        return data_frame({key: [row[key] for row in rows] for key in rows[0]})

    def to_json(self) -> str:
        """The verdict, its assumptions and every check. A number that is not finite is null."""
        summary = {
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
        }
        return json.dumps(
            _finite(summary) | {"checks": [_finite(row) for row in self._rows()]}, indent=1
        )

    def __str__(self) -> str:
        where = "samples of the motion" if self._seed is None else f"states (seed {self._seed})"
        lines = [f"{self.model}: worst relative error over {self.states} {where}", ""]
        compared = [check for check in self._checks if check.against != IDENTITY]
        columns = list(dict.fromkeys(check.against for check in compared))
        table = [["source", *columns]]
        for source in dict.fromkeys(check.source for check in compared):
            own = [check for check in compared if check.source == source]
            table.append(
                [source, *(_cell(c for c in own if c.against == name) for name in columns)]
            )
        identities = [check for check in self._checks if check.against == IDENTITY]
        table.append([])
        for name in dict.fromkeys(check.output for check in identities):
            table.append([name, _cell(check for check in identities if check.output == name)])
        width = max(len(row[0]) for row in table if row)
        for row in table:
            cells = (cell.rjust(14) if k else cell.ljust(width) for k, cell in enumerate(row))
            lines.append("".join(cells).rstrip())
        return "\n".join([*lines, "", *(f"Note: {note}" for note in self.notes), *self._verdict()])

    def _verdict(self) -> list[str]:
        if self.passed:
            return [
                f"AGREE: the worst error is {self.worst_error:.1e}; the tolerance is "
                f"{self.tolerance:.0e}."
            ]
        # The joints come first, since a fault there spoils every other output too.
        failures = [check for check in self._deciding if not check.agrees]
        failures.sort(
            key=lambda check: (check.output != "joints", check.source == "total", -check.error)
        )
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


def _cell(checks: Iterable[Check]) -> str:
    worst = max(checks, key=lambda check: check.error)
    return f"{'' if worst.agrees else '* '}{worst.error:.1e}"


def _finite(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: None if isinstance(x, float) and not math.isfinite(x) else x
        for key, x in table.items()
    }
