"""Measured samples before they become a motion."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from ..._arrays import Array
from ..._errors import FileError
from ..._notices import warn
from ...motion.record import Record
from ...plant.system import System


@dataclass
class Samples:
    """SI arrays by field, NaN where missing. A column that is all NaN was not measured. Checks change it in place."""

    plant: System
    time: Array
    values: dict[str, Array]
    #: The heading of each (field, column), for messages.
    headings: dict[tuple[str, int], str]
    #: Each row's line in its file, or its index in the user's arrays.
    lines: Array
    is_file: bool
    #: The columns of q whose unit was stated, and whether the clock's was.
    stated: set[int] = field(default_factory=set)
    clock_stated: bool = False
    record: Record = field(default_factory=Record)
    #: The times (s) between which rows are wanted.
    span: tuple[float | None, float | None] = (None, None)
    #: By field and contact, the columns (N,) that tell when it is on the ground. They are never smoothed.
    contacts: dict[tuple[str, int], Array] = field(default_factory=dict)

    def measured(self, name: str) -> Array:
        return np.asarray(~np.isnan(self.values[name]).all(axis=0))

    def row(self, index: int) -> str:
        return f"{'line' if self.is_file else 'row'} {self.lines[index]}"

    def place(self, name: str, column: int, index: int) -> str:
        return f"{self.row(index)}, column '{self.headings[name, column]}'"

    def keep(self, rows: Array) -> None:
        self.time, self.lines = self.time[rows], self.lines[rows]
        self.values = {name: values[rows] for name, values in self.values.items()}
        self.contacts = {key: values[rows] for key, values in self.contacts.items()}

    def note(self, **entries: object) -> None:
        self.record = self.record.but(**entries)

    def doubt_unit(self, message: str, column: str) -> None:
        """A file must state a unit that looks wrong. Arrays are in SI by contract, so they are used, with a warning."""
        if self.is_file:
            raise FileError(message)
        warn("suspect_unit", f"UNRELIABLE: {message}", severe=True, column=column)

    def position_heading(self, in_v: int) -> str:
        """The heading of the position that goes with an entry of v. A free body's turns go with qx, qy and qz."""
        layout = self.plant.tree.coordinates
        for start_q, start_v in layout.floating:
            if start_v <= in_v < start_v + 6:
                return self.headings["q", start_q + in_v - start_v]
        return self.headings["q", layout.position_indices([in_v])[0]]

    def travel(self) -> Array:
        """(N, nv): positions whose rate is v. For a floating joint, they add up its steps in its own axes."""
        layout, q = self.plant.tree.coordinates, self.values["q"]
        travel = np.zeros((len(q), layout.nv))
        travel[:, layout.scalar_v] = q[:, layout.scalar_q]
        for in_q, in_v in layout.floating if len(q) > 1 else ():
            attitude = Rotation.from_quat(q[:, in_q + 3 : in_q + 7])
            turns = (attitude[:-1].inv() * attitude[1:]).as_rotvec()
            halfway = attitude[:-1] * Rotation.from_rotvec(turns / 2)
            slides = halfway.inv().apply(np.diff(q[:, in_q : in_q + 3], axis=0))
            travel[1:, in_v : in_v + 6] = np.cumsum(np.hstack([slides, turns]), axis=0)
        return travel
