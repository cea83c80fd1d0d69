"""A motion: states and inputs over time, measured or simulated."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Array, scalar
from .._errors import AffineDriftError, listed
from .._result import Result, data_frame, named_columns
from ..affine.states import States, checked_plant, checked_states
from ..plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd

# A table with angles beyond this (rad) must say that they are not degrees.
LARGE_ANGLE = 7.0


@dataclass(frozen=True, eq=False, repr=False)
class Motion(Result):
    """One row a sample. `a` is the measured acceleration, or in a simulation the model's."""

    time: Array
    q: Array
    v: Array
    a: Array
    u: Array
    activation: Array
    _plant: Plant
    #: Why it ends: "completed", "event", "contact", "singularity" or "stalled".
    ended: str = "completed"
    message: str = ""
    #: When a simulation first left a joint's range, and which joint.
    left_range_at: float | None = None
    left_range_joint: str | None = None
    _record: dict[str, Any] = field(default_factory=dict)
    #: Gives the same measurement with its filter's cut-off multiplied by a factor, where there was one.
    _refiltered: Callable[[float], "Motion"] | None = None

    @property
    def record(self) -> dict[str, Any]:
        """How the motion was made: its filter, corrections and allocation, or its solver."""
        return copy.deepcopy(self._record)

    def to_dataframe(self) -> "pd.DataFrame":
        """The columns that `read_motion` reads back."""
        return data_frame(self._columns())

    def _columns(self) -> dict[str, Array]:
        plant = self._plant
        inputs = [name + ("_torque" if name in plant.coordinates else "_input") for name in plant.inputs]
        return (
            {"time": self.time}
            | named_columns(self.q, plant.positions)
            | named_columns(self.v, plant.coordinates, "_vel")
            | named_columns(self.a, plant.coordinates, "_acc")
            | named_columns(self.u, inputs)
            | named_columns(self.activation, plant.activations, "_activation")
            | ({"in_degrees": np.zeros(len(self.time))} if np.abs(self.q).max() > LARGE_ANGLE else {})
        )

    def _states(self) -> States:
        return States(self.q, self.v, self.u, self.a[:, self._plant._constraints.prescribed], self.activation)

    def _states_with_activation_as_input(self) -> States:
        """For inverse dynamics, where what acts for a muscle with a lag is its activation."""
        u = self.u.copy()
        u[:, self._plant._lagged] = self.activation
        return replace(self._states(), u=u)

    def _part(self, rows: slice | Array) -> "Motion":
        arrays = {name: getattr(self, name)[rows] for name in ("time", "q", "v", "a", "u", "activation")}
        return replace(self, **arrays)

    def _around(self, start: float, end: float) -> "Motion":
        """The samples from `start` to `end`, with enough on either side that splines do not feel the cut."""
        first, last = np.searchsorted(self.time, [start, end])
        return replace(self._part(slice(max(0, first - 20), last + 21)), _refiltered=None)

    def _instant(self, time: float | None, name: str, default: int = 0) -> float:
        """A user's time, checked, and moved onto a sample that it misses only by rounding."""
        if time is None:
            return float(self.time[default])
        value = scalar(time, name)
        nearest = float(self.time[np.argmin(np.abs(self.time - value))])
        if abs(nearest - value) <= 0.02 * np.diff(self.time).min(initial=1.0):
            return nearest
        if not self.time[0] < value < self.time[-1]:
            raise AffineDriftError(
                f"{name} is {value:g} s, outside the motion, which runs from {self.time[0]:g} to "
                f"{self.time[-1]:g} s. Choose a time within it."
            )
        return value

    def _between(self, start: float | None, end: float | None) -> "Motion":
        """The samples from `start` to `end`, of which there must be at least two."""
        first, last = self._instant(start, "start"), self._instant(end, "end", -1)
        window = slice(int(np.searchsorted(self.time, first)), int(np.searchsorted(self.time, last, "right")))
        if window.stop - window.start < 2:
            raise AffineDriftError(f"There are fewer than two samples from {first:g} to {last:g} s. Widen that span.")
        return self._part(window)


def checked_motion(plant: Plant, motion: object) -> Motion:
    """The motion as one of this plant's, which need only share its names with the one that made it."""
    if not isinstance(motion, Motion):
        raise AffineDriftError(
            f"Expected a motion from read_motion, make_motion or simulate; got {type(motion).__name__}."
        )
    if motion._plant is checked_plant(plant):
        return motion
    for names in ("positions", "inputs", "activations"):
        ours, theirs = getattr(plant, names), getattr(motion._plant, names)
        if ours != theirs:
            raise AffineDriftError(
                f"The motion has the {names} {listed(theirs)}, but the plant has {listed(ours)}. Read the "
                "motion with this plant."
            )
    checked_states(plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return replace(motion, _plant=plant)
