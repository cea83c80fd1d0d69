"""Measured samples before they become a motion."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ...core.errors import AffineDriftError, FileError
from ...motion.provenance import Provenance
from ...plant.plant import Plant


@dataclass
class Samples:
    """SI arrays by field, NaN where missing.

    A column that is all NaN was not measured. Checks change it in place.
    """

    plant: Plant
    time: Array
    values: dict[str, Array]
    #: The heading of each (field, column), for messages.
    headings: dict[tuple[str, int], str]
    #: Each row's line in its file, or its index in the user's arrays.
    lines: Array
    is_file: bool
    #: The (field, column) pairs whose unit was stated, and whether the clock's was.
    stated: set[tuple[str, int]] = field(default_factory=set)
    clock_stated: bool = False
    #: The columns of angles and their rates that state no unit, in a table that speaks of degrees
    #: elsewhere.
    unit_in_doubt: set[tuple[str, int]] = field(default_factory=set)
    provenance: Provenance = field(default_factory=Provenance)
    #: (N,): the rows that were asked for. The others only give the smoother something to go on.
    reported: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    #: By field and index, the columns (N,) that are never smoothed: those of contacts and of locked
    #: joints.
    extras: dict[tuple[str, int], Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.reported.size:
            self.reported = np.ones(len(self.time), dtype=bool)

    def measured(self, name: str) -> Array:
        return np.asarray(~np.isnan(self.values[name]).all(axis=0))

    def column(self, name: str, index: int) -> Array:
        """(N,): a view, through which a check may change it."""
        return self.values[name][:, index] if name in self.values else self.extras[name, index]

    def row(self, index: int) -> str:
        return f"{'line' if self.is_file else 'row'} {self.lines[index]}"

    def place(self, name: str, column: int, index: int) -> str:
        return f"{self.row(index)}, column '{self.headings[name, column]}'"

    def keep(self, rows: Array | slice) -> None:
        self.time = self.time[rows]
        self.lines = self.lines[rows]
        self.reported = self.reported[rows]
        self.values = {name: values[rows] for name, values in self.values.items()}
        self.extras = {key: values[rows] for key, values in self.extras.items()}

    @property
    def reported_rows(self) -> slice:
        first, last = np.flatnonzero(self.reported)[[0, -1]]
        return slice(int(first), int(last) + 1)

    def reported_part(self) -> "Samples":
        part = replace(self)
        part.keep(self.reported_rows)
        return part

    def end_at(self, breaks: Array) -> None:
        """Drop what lies beyond any break outside the reported rows, so that trouble there does
        them no harm.

        `breaks` lists each k for which the record breaks between rows k and k + 1.
        """
        wanted = self.reported_rows
        first = breaks[breaks < wanted.start].max(initial=-1) + 1
        last = breaks[breaks >= wanted.stop - 1].min(initial=len(self.time) - 1)
        self.keep(slice(int(first), int(last) + 1))

    def end_at_rows(self, is_bad: Array) -> None:
        """The same, for rows (N,) that are themselves of no use."""
        rows = np.flatnonzero(is_bad & ~self.reported)
        self.end_at(np.r_[rows - 1, rows])

    def note(self, **entries: object) -> None:
        self.provenance = self.provenance.updated(**entries)

    def refusal(self, message: str) -> AffineDriftError:
        return FileError(message) if self.is_file else AffineDriftError(message)

    def position_heading(self, in_v: int) -> str:
        """The heading of the position that goes with an entry of v.

        A free body's turns go with qx, qy and qz.
        """
        layout = self.plant.tree.coordinates
        for start_q, start_v in layout.floating:
            if start_v <= in_v < start_v + 6:
                return self.headings["q", start_q + in_v - start_v]
        return self.headings["q", layout.position_indices([in_v])[0]]

    def travel(self) -> Array:
        """(N, nv): positions whose rate is v.

        For a floating joint, they add up its steps in its own axes.
        """
        layout = self.plant.tree.coordinates
        q = self.values["q"]
        travel = np.zeros((len(q), layout.nv))
        travel[:, layout.scalar_v] = q[:, layout.scalar_q]
        for in_q, in_v in layout.floating if len(q) > 1 else ():
            attitude = Rotation.from_quat(q[:, in_q + 3 : in_q + 7])
            turns = (attitude[:-1].inv() * attitude[1:]).as_rotvec()
            halfway = attitude[:-1] * Rotation.from_rotvec(turns / 2)
            slides = halfway.inv().apply(np.diff(q[:, in_q : in_q + 3], axis=0))
            travel[1:, in_v : in_v + 6] = np.cumsum(np.hstack([slides, turns]), axis=0)
        return travel
