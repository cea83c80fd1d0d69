"""The column in which a table keeps what a simulation's contacts did between its rows.

Each cell is a `ModeCell` as JSON. docs/contact.md gives the format.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..core.schema import Declared
from ..plant.constraints.ground import MODE_NAMES, SLIDING

if TYPE_CHECKING:
    from .motion import Change, Motion

MODE_COLUMN = "contact_changes"

MODE_FORMAT = 1
Vector = tuple[float, float, float]
ModeName = Literal["open", "sticking", "sliding"]


class SavedState(Declared):
    """One side of a change, in the plant's own orders."""

    q: list[float]
    v: list[float]
    a: list[float]
    u: list[float]
    activation: list[float] = Field(default_factory=list)
    modes: list[ModeName]
    slip: list[Vector]


class SavedChange(Declared):
    """A `Change`. The names say which plant's orders its lists are in."""

    time: float
    coordinates: tuple[str, ...]
    contacts: tuple[str, ...]
    before: SavedState
    after: SavedState
    transfer: list[list[float]]
    impulses: list[Vector]
    during: list[ModeName]
    losses: list[float]


class ModeCell(Declared):
    """What one row of the table adds to its numbers."""

    format: int
    #: How many changes there have been up to this row. It shows whether rows were taken out.
    count: int
    #: The direction of each contact that slides, in world axes.
    sliding: dict[str, Vector] = Field(default_factory=dict)
    #: Those since the row before.
    changes: list[SavedChange] = Field(default_factory=list)


def mode_cells(part: "Motion", whole: "Motion") -> Array:
    """Write the cell (N,) of each sample of `part`, which is a run of the samples of `whole`."""
    ground = part.ground
    assert ground is not None
    changes = [change for change in whole.changes if change.time >= whole.time[0]]
    # How many changes come before the first sample, and then up to each.
    counts = np.r_[0, np.searchsorted([change.time for change in changes], whole.time, "right")]
    first = int(np.searchsorted(whole.time, part.time[0]))

    cells = np.empty(len(part.time), dtype=object)
    for row in range(len(cells)):
        earlier, count = counts[first + row : first + row + 2]
        sliding = np.flatnonzero(ground.modes[row] == SLIDING)
        cell = ModeCell(
            format=MODE_FORMAT,
            count=count,
            sliding={ground.names[index]: ground.slip[row, index].tolist() for index in sliding},
            changes=[_saved_change(change) for change in changes[earlier:count]],
        )
        cells[row] = cell.model_dump_json(exclude_defaults=True)
    return cells


def _saved_change(change: "Change") -> SavedChange:
    plant = change.after.plant
    return SavedChange(
        time=change.time,
        coordinates=plant.coordinates,
        contacts=tuple(contact.name for contact in plant.contacts),
        before=_saved_state(change.before),
        after=_saved_state(change.after),
        transfer=change.jump.transfer.tolist(),
        impulses=change.jump.impulses.tolist(),
        during=np.take(MODE_NAMES, change.jump.modes).tolist(),
        losses=change.losses.tolist(),
    )


def _saved_state(sample: "Motion") -> SavedState:
    assert sample.ground is not None
    return SavedState(
        q=sample.q[0].tolist(),
        v=sample.v[0].tolist(),
        a=sample.a[0].tolist(),
        u=sample.u[0].tolist(),
        activation=sample.activation[0].tolist(),
        modes=np.take(MODE_NAMES, sample.ground.modes[0]).tolist(),
        slip=sample.ground.slip[0].tolist(),
    )
