"""How a motion was made. `Motion.record` and summary.json hold these models, serialised."""

from typing import Literal

import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..core.choices import Allocation
from ..core.notices import Notice
from ..core.schema import Stored


class Solver(Stored):
    method: str
    tolerance: float


class FilterGroup(Stored):
    """Markers that were smoothed alike."""

    cutoff_hz: float | None
    order: int
    markers: list[str]


class Filter(Stored):
    """A table has one cut-off, and a capture has `groups`."""

    method: str
    cutoff_hz: float | None = None
    order: int | None = None
    chosen: str = ""
    groups: list[FilterGroup] = Field(default_factory=list)

    @property
    def cutoffs(self) -> list[float]:
        """Every cut-off (Hz) that was used."""
        return [part.cutoff_hz for part in self._parts if part.cutoff_hz]

    @property
    def lowest(self) -> tuple[float, int] | None:
        """The lowest cut-off (Hz), which is the body's own, and its order; None without any."""
        pairs = [
            (part.cutoff_hz, part.order) for part in self._parts if part.cutoff_hz and part.order
        ]
        return min(pairs, default=None)

    @property
    def _parts(self) -> "list[Filter | FilterGroup]":
        return [self, *self.groups]


class Measured(Stored):
    """The coordinates and inputs that had a column."""

    velocities: list[str]
    accelerations: list[str]
    inputs: list[str]


class Correction(Stored):
    """The largest change that closing the loops made, in SI units."""

    position: float
    velocity: float
    acceleration: float

    @classmethod
    def of(cls, largest: tuple[float, float, float]) -> "Correction":
        return cls(position=largest[0], velocity=largest[1], acceleration=largest[2])


class Recovery(Stored):
    """What inverse dynamics did. `peak_residual` names only the coordinates that have one."""

    recovered: list[str]
    allocation: Allocation
    nullity: int
    allocation_dependent: list[str]
    peak_residual: dict[str, float]


class CutoffSensitivity(Stored):
    """The largest change in any input, away from the ends, with the cut-off √2 higher or lower."""

    input: str
    time: float
    change: float
    #: The change over that input's peak, or over a fifth of the largest input's peak if that is
    #: more.
    share: float
    #: The RMS change of all the inputs, over their RMS.
    rms_share: float | None = None


#: Why a foot's load had to be estimated.
Cause = Literal["shared_plate", "off_the_plates", "no_plates"]


class EstimatedLoad(Stored):
    """A span (s) in which the ground's load on a body was not measured on that body alone."""

    body: str
    start: float
    end: float
    cause: Cause

    def in_words(self) -> str:
        return f"{self.body} from {self.start:.3f} to {self.end:.3f} s"


class Consistency(Stored):
    """How far the consistent fit moved a motion, and what that did for the ground's wrench."""

    #: m: the markers' RMS shift, and the largest of any.
    marker_shift: float
    largest_marker_shift: float
    #: rad.
    largest_angle_change: float
    #: N and N·m RMS, before and after: what the motion needs and the ground did not give.
    unmet_force: tuple[float, float]
    unmet_moment: tuple[float, float]


class Provenance(Stored):
    simulated: bool = False
    solver: Solver | None = None
    #: Which body each force plate's loads were given to, and when.
    plates: list[str] | None = None
    #: Each plate's four corners (m), in the model's axes.
    plate_corners: list[list[list[float]]] = Field(default_factory=list)
    estimated_loads: list[EstimatedLoad] = Field(default_factory=list)
    #: By declared contact, what showed when it was on the ground.
    stances_from: dict[str, str] | None = None
    #: The calendar time (s) of the first row, where times are counted from it.
    time_origin: float | None = None
    unwrapped: list[str] = Field(default_factory=list)
    #: The joints that were put back on one of two equivalent sets of angles.
    unflipped: list[str] = Field(default_factory=list)
    #: The joints whose logged velocity was smoothed or replaced, to be their position's rate.
    reconciled: list[str] = Field(default_factory=list)
    repeated_rows: int = 0
    #: By column, for how many rows each reading was held.
    held: dict[str, float] = Field(default_factory=dict)
    #: By column, the times (s) of the leaps, steps and clamps that were repaired.
    repaired: dict[str, list[float]] = Field(default_factory=dict)
    #: The locked joints that the log accounts for, and where (rad or m) they stand.
    locked: dict[str, float] = Field(default_factory=dict)
    #: Those among them that were locked because it has no column for them.
    unlogged: list[str] = Field(default_factory=list)
    base_velocity: str = "local"
    #: By column or marker, how many samples.
    gaps_filled: dict[str, int] = Field(default_factory=dict)
    rejected_samples: dict[str, int] = Field(default_factory=dict)
    filter: Filter | None = None
    #: The cut-off (Hz) of the measured ground loads, if they were filtered.
    load_cutoff_hz: float | None = None
    cutoff_sensitivity: CutoffSensitivity | None = None
    measured: Measured | None = None
    #: The cut-off (Hz) of the centre of mass's path, if that was smoothed further.
    steadied_hz: float | None = None
    consistent_fit: Consistency | None = None
    projection: Correction | None = None
    inverse_dynamics: Recovery | None = None
    #: Named times (s) that are known, not found.
    events: dict[str, float] = Field(default_factory=dict)
    #: What a domain found in a marker capture, in a model of its own.
    capture: Stored | None = None
    #: What was noticed while the motion was made. It goes wherever the motion does.
    notices: list[Notice] = Field(default_factory=list)

    @property
    def has_no_plates(self) -> bool:
        """Whether all of the ground's loads were estimated from the motion."""
        return any(span.cause == "no_plates" for span in self.estimated_loads)

    def is_estimated(self, time: Array, body: str | None = None, shared: bool = True) -> Array:
        """Mark the times (N,) at which a load was estimated, on this body or on any.

        Without `shared`, a foot's part of a measured load does not count.
        """
        marked = np.zeros(len(time), dtype=bool)
        for span in self.estimated_loads:
            if body in (None, span.body) and (shared or span.cause != "shared_plate"):
                marked |= (time >= span.start) & (time <= span.end)
        return marked

    @property
    def allocation(self) -> Allocation | None:
        return self.inverse_dynamics.allocation if self.inverse_dynamics else None
