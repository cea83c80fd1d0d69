"""What an identification found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..core.result import Columns, Result, table
from ..plant.plant import Plant
from .causes import Cause
from .equations import Equations

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Identification(Result):
    """A fitted plant, and how well it does on data that the fit did not see.

    Print it for a summary.
    """

    #: The fitted plant. Motions that were read with the given one work with it.
    plant: Plant
    #: The equations of the held-out data, with the given plant and with the fitted one.
    before: Equations
    after: Equations
    parameters: Columns
    mismatches: list[Cause]
    #: If not, a warning says why, and no cause is named.
    is_sound: bool

    @property
    def causes(self) -> tuple[str, ...]:
        """The mismatch's simple causes, the likeliest first: "payload", "friction", "rotor inertia"
        or "offset".
        """
        return tuple(cause.name for cause in self.mismatches)

    def errors(self) -> "pd.DataFrame":
        """For each joint, on the held-out data: the RMS of the measured torque, and of its error
        before and after.
        """
        return table(self.error_table())

    def to_dataframe(self) -> "pd.DataFrame":
        """Each parameter as given and as fitted (SI), its standard error, and whether the motion
        determines it.
        """
        return table(self.parameters)

    @cached_property
    def coordinates(self) -> Array:
        """Those at which the logs say anything."""
        return np.flatnonzero(np.abs(self.before.regressor).max(axis=(0, 2)) > 1e-9)

    def error_table(self) -> Columns:
        chosen = self.coordinates
        layout = self.plant.tree.coordinates
        loads = {
            "measured": self.before.measured,
            "before": self.before.error,
            "after": self.after.error,
        }
        return [
            ("joint", np.array(layout.names, dtype=object)[chosen]),
            ("unit", np.where(layout.is_length, "N", "N·m").astype(object)[chosen]),
            *((name, np.sqrt(np.mean(load**2, axis=0))[chosen]) for name, load in loads.items()),
        ]

    def cause_in_words(self) -> str:
        if not self.is_sound:
            return "No cause of the mismatch is named, because the fit is not to be trusted."
        if not self.causes:
            return (
                "No simple cause explains the mismatch: it is not a payload, friction, rotor "
                "inertia or an offset."
            )
        return (
            f"The likeliest cause of the mismatch is {', then '.join(map(str, self.mismatches))}."
        )

    def __repr__(self) -> str:
        rows = zip(*(column for _, column in self.error_table()), strict=True)
        lines = [
            f"  {joint}: {before:.3g} before, {after:.3g} after ({unit}; the torque itself is "
            f"{size:.3g})"
            for joint, unit, size, before, after in rows
        ]
        determined = dict(self.parameters)["determined"]
        count = f"The motion determines {determined.sum()} of {len(determined)} parameters."
        return "\n".join(
            ["Torque error on held-out data, RMS:", *lines, self.cause_in_words(), count]
        )
