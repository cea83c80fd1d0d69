"""What an identification found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.sampled.inputs import TOLERATED_MISS
from ..core.arrays import Array, norm
from ..core.result import Columns, Result, table
from ..plant.plant import Plant
from .causes import Cause
from .equations import Equations, rms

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
    #: The columns of `to_dataframe`.
    parameters: Columns
    #: The causes in full, the likeliest first.
    mismatches: list[Cause]
    #: Whether the fit can be trusted. If not, a warning says why, and no cause is named.
    is_sound: bool
    #: Whether `plant` is the given one, since the fit did no better on the held-out data.
    is_kept: bool

    @property
    def causes(self) -> tuple[str, ...]:
        """The mismatch's simple causes, the likeliest first.

        Each is "payload", "friction", "rotor inertia" or "offset".
        """
        return tuple(cause.name for cause in self.mismatches)

    def errors(self) -> "pd.DataFrame":
        """Tabulate each joint's RMS torque on the held-out data, and its error before and after."""
        return table(self.error_table())

    def to_dataframe(self) -> "pd.DataFrame":
        """Tabulate each parameter as given and as fitted, in SI units.

        Each has its standard error, and whether the motion determines it.
        """
        return table(self.parameters)

    @cached_property
    def coordinates(self) -> Array:
        """The indices of the coordinates at which the logs say anything."""
        return np.flatnonzero(self.before.is_informed)

    def error_table(self) -> Columns:
        """Return the columns of `errors`."""
        layout = self.plant.tree.coordinates
        columns = {
            "joint": np.array(layout.names, dtype=object),
            "unit": np.where(layout.is_length, "N", "N·m").astype(object),
            "measured": rms(self.before.measured),
            "before": rms(self.before.error),
            "after": rms(self.after.error),
        }
        return [(heading, column[self.coordinates]) for heading, column in columns.items()]

    @property
    def error_shares(self) -> tuple[float, float]:
        """The RMS error on the held-out data over that of the torques, before and after the fit."""
        steps = self.plant.tree.step[self.coordinates]
        columns = dict(self.error_table())
        measured, before, after = (
            float(norm(columns[name] * steps)) for name in ("measured", "before", "after")
        )
        return (before / measured, after / measured) if measured else (0.0, 0.0)

    def cause_in_words(self) -> str:
        """Return a sentence that names the causes, or says why none is named."""
        before, _ = self.error_shares
        if self.is_kept:
            kept = "The given model is kept, since a fit does no better on the held-out data."
            if self.is_sound and before < TOLERATED_MISS:
                return f"{kept} Nothing was found wrong with it."
            return f"{kept} What it misses is not an error of the parameters that were fitted."
        if not self.is_sound:
            return "No cause of the mismatch is named, because the fit is not to be trusted."
        if not self.causes:
            return (
                "No simple cause explains the mismatch: it is not a payload, friction, rotor "
                "inertia or an offset."
            )
        causes = ", then ".join(map(str, self.mismatches))
        return f"The likeliest cause of the mismatch is {causes}."

    def __repr__(self) -> str:
        lines = ["Torque error on held-out data, RMS:"]
        columns = [column for _, column in self.error_table()]
        for joint, unit, measured, before, after in zip(*columns, strict=True):
            lines.append(
                f"  {joint}: {before:.3g} before, {after:.3g} after ({unit}; the torque itself is "
                f"{measured:.3g})"
            )
        lines.append(self.cause_in_words())
        if not self.is_kept:
            known = dict(self.parameters)["determined"]
            lines.append(f"The motion determines {known.sum()} of {len(known)} parameters.")
        return "\n".join(lines)
