"""A motion that was fitted to markers, and how well it explains them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import unknown_name
from ...core.result import Result, table
from ...motion.motion import Motion
from ...plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MarkerFit(Result):
    """A fitted motion, its plant, and how well they explain the unfiltered markers."""

    #: The fitted motion, with its inputs.
    motion: Motion
    #: The markers that were used.
    markers: tuple[str, ...]
    #: (N, markers, 3): the measured positions (m) in the plant's world axes, NaN where unseen.
    measured: Array
    #: (N, markers): each marker's distance (m) from its frame, NaN where unseen.
    errors: Array
    #: Sets of markers that get an RMS of their own.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @staticmethod
    def of(motion: Motion, markers: tuple[str, ...], measured: Array) -> "MarkerFit":
        """Compare a motion's frames with the markers (N, markers, 3) that they are named for."""
        places = motion.plant.tree.placements(motion.q, markers)[..., :3, 3]
        return MarkerFit(motion, markers, measured, norm(places - measured))

    def following(self, motion: Motion) -> "MarkerFit":
        """Return the fit of another motion to the same markers."""
        return replace(self.of(motion, self.markers, self.measured), groups=self.groups)

    @property
    def plant(self) -> Plant:
        """The plant that the motion belongs to."""
        return self.motion.plant

    def rms(self, *markers: str) -> float:
        """Return the RMS error (m) of the named markers, or of all, wherever they were seen."""
        for name in markers:
            if name not in self.markers:
                raise unknown_name("fitted marker", name, self.markers)
        chosen = [self.markers.index(name) for name in markers] if markers else slice(None)
        return float(np.sqrt(np.nanmean(self.errors[:, chosen] ** 2)))

    def rms_by_marker(self) -> dict[str, float]:
        """Return the RMS error (m) of each marker that was ever seen."""
        tracks = zip(self.markers, self.errors.T, strict=True)
        return {name: self.rms(name) for name, errors in tracks if not np.isnan(errors).all()}

    def to_dataframe(self) -> "pd.DataFrame":
        """Tabulate each marker's error (m) over time."""
        return table([("time", self.motion.time), *zip(self.markers, self.errors.T, strict=True)])

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<{name} of {len(self.markers)} markers: {1000 * self.rms():.1f} mm RMS>"
