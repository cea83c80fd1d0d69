"""Measured samples before they become a motion."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ...core.errors import AffineDriftError, FileError
from ...motion.provenance import Provenance
from ...plant.plant import Plant

#: A column's field, such as "q", and its index in that field.
ColumnKey = tuple[str, int]


@dataclass
class Samples:
    """Measured values in SI units, which the checks change in place.

    Attributes:
        plant: The plant that they were measured on.
        time: (N,) seconds.
        values: By field, an array (N, columns) with NaN where a reading is missing. A column that
            is all NaN was not measured.
        headings: Each column's heading, for messages.
        lines: (N,): each row's line in its file, or its index in the user's arrays.
        is_file: Whether they come from a table, and not from arrays.
        stated: The columns whose unit was stated.
        clock_stated: Whether the clock's unit was.
        unit_in_doubt: The columns of angles and their rates that state no unit, in a table that
            speaks of degrees elsewhere.
        provenance: What has been done to them so far.
        reported: (N,): marks the rows that were asked for, by default all. The others only give the
            smoother something to go on.
        extras: The columns (N,) that are never smoothed: those of contacts and of locked joints.
    """

    plant: Plant
    time: Array
    values: dict[str, Array]
    headings: dict[ColumnKey, str]
    lines: Array
    is_file: bool
    stated: set[ColumnKey] = field(default_factory=set)
    clock_stated: bool = False
    unit_in_doubt: set[ColumnKey] = field(default_factory=set)
    provenance: Provenance = field(default_factory=Provenance)
    reported: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    extras: dict[ColumnKey, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.reported.size:
            self.reported = np.ones(len(self.time), dtype=bool)

    def measured(self, name: str) -> Array:
        """Mark the columns of a field that have any reading."""
        return np.asarray(~np.isnan(self.values[name]).all(axis=0))

    def measured_columns(self, *names: str) -> list[ColumnKey]:
        """List the columns of these fields that have any reading."""
        return [
            (name, index)
            for name in names
            for index in np.flatnonzero(self.measured(name)).tolist()
        ]

    def column(self, name: str, index: int) -> Array:
        """Return a column (N,) as a view, through which a check may change it."""
        if name in self.values:
            return self.values[name][:, index]
        return self.extras[name, index]

    def row(self, row: int) -> str:
        """Name a row for a message, as the user knows it."""
        word = "line" if self.is_file else "row"
        return f"{word} {self.lines[row]}"

    def place(self, name: str, index: int, row: int) -> str:
        """Name a cell for a message."""
        return f"{self.row(row)}, column '{self.headings[name, index]}'"

    def keep(self, rows: Array | slice) -> None:
        """Drop every row but these."""
        self.time = self.time[rows]
        self.lines = self.lines[rows]
        self.reported = self.reported[rows]
        self.values = {name: values[rows] for name, values in self.values.items()}
        self.extras = {key: values[rows] for key, values in self.extras.items()}

    @property
    def reported_rows(self) -> slice:
        """The rows from the first that was asked for to the last."""
        rows = np.flatnonzero(self.reported)
        return slice(int(rows[0]), int(rows[-1]) + 1)

    def reported_part(self) -> "Samples":
        """Return the reported rows alone, as views of the same arrays."""
        part = replace(self)
        part.keep(self.reported_rows)
        return part

    def cut_at_breaks(self, breaks: Array) -> None:
        """Drop what lies beyond any break outside the reported rows, so that it does them no harm.

        `breaks` lists each k for which the record breaks between rows k and k + 1.
        """
        reported = self.reported_rows
        before = breaks[breaks < reported.start]
        after = breaks[breaks >= reported.stop - 1]
        first = before.max(initial=-1) + 1
        last = after.min(initial=len(self.time) - 1)
        self.keep(slice(int(first), int(last) + 1))

    def cut_at_rows(self, is_bad: Array) -> None:
        """Drop the unreported rows that `is_bad` (N,) marks, and what lies beyond them."""
        rows = np.flatnonzero(is_bad & ~self.reported)
        self.cut_at_breaks(np.r_[rows - 1, rows])

    def note(self, **entries: object) -> None:
        """Set entries of the provenance."""
        self.provenance = self.provenance.updated(**entries)

    def refusal(self, message: str) -> AffineDriftError:
        """Return the error that suits where the samples came from."""
        return FileError(message) if self.is_file else AffineDriftError(message)

    def position_heading(self, in_v: int) -> str:
        """Return the heading of the position that goes with an entry of v.

        A free body's turns go with qx, qy and qz.
        """
        layout = self.plant.tree.coordinates
        for start_q, start_v in layout.floating:
            if start_v <= in_v < start_v + 6:
                return self.headings["q", start_q + in_v - start_v]
        return self.headings["q", layout.position_indices([in_v])[0]]

    def travel(self) -> Array:
        """Return positions (N, nv) whose rate is v.

        For a floating joint, they add up its steps in its own axes.
        """
        layout = self.plant.tree.coordinates
        q = self.values["q"]
        travel = np.zeros((len(q), layout.nv))
        travel[:, layout.scalar_v] = q[:, layout.scalar_q]
        if len(q) > 1:
            for in_q, in_v in layout.floating:
                steps = _steps_in_own_axes(q[:, in_q : in_q + 7])
                travel[1:, in_v : in_v + 6] = np.cumsum(steps, axis=0)
        return travel


def _steps_in_own_axes(poses: Array) -> Array:
    """Return the slides and turns (N - 1, 6) between poses (N, 7), in the axes halfway between."""
    attitude = Rotation.from_quat(poses[:, 3:])
    turns = (attitude[:-1].inv() * attitude[1:]).as_rotvec()
    halfway = attitude[:-1] * Rotation.from_rotvec(turns / 2)
    slides = halfway.inv().apply(np.diff(poses[:, :3], axis=0))
    return np.hstack([slides, turns])
