"""What stands behind a `Motion`: states and inputs over time, with their plant and their record."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from .._arrays import Array, norm, scalar
from .._errors import AffineDriftError, listed
from .._notices import Notice, collected_warnings, issue
from .._result import named_columns
from ..affine.states import States, checked_states
from ..plant.system import System
from .ground import Ground, with_ground_loads
from .record import Record

# A table with angles beyond this (rad) must say that they are not degrees.
LARGE_ANGLE = 7.0
DEGREES_COLUMN = "in_degrees"
# A severe warning travels in a table as a column of ones, headed with this and its code.
WARNING_PREFIX = "warning_"


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """The fields that a `Motion` also has mean the same."""

    time: Array
    q: Array
    v: Array
    a: Array
    u: Array
    activation: Array
    plant: System
    ended: str = "completed"
    message: str = ""
    left_range_at: float | None = None
    left_range_joint: str | None = None
    record: Record = field(default_factory=Record)
    #: Gives the same measurement with its filter's cut-off multiplied by a factor, where there was one.
    refiltered: Callable[[float], "Trajectory"] | None = None
    ground: Ground | None = None

    def recording(self, **entries: object) -> "Trajectory":
        """The same motion, with these entries set in its record."""
        return replace(self, record=self.record.but(**entries))

    def state_columns(self, taken: Collection[str]) -> dict[str, Array]:
        """Every position, rate, input and activation. A position whose name is `taken` gets the suffix _pos."""
        plant = self.plant
        positions = [f"{name}_pos" if name in taken else name for name in plant.positions]
        inputs = [name + ("_torque" if name in plant.coordinates else "_input") for name in plant.inputs]
        return (
            named_columns(self.q, positions)
            | named_columns(self.v, plant.coordinates, "_vel")
            | named_columns(self.a, plant.coordinates, "_acc")
            | named_columns(self.u, inputs)
            | named_columns(self.activation, plant.activations, "_activation")
        )

    def columns(self, whole: "Trajectory | None" = None) -> dict[str, Array]:
        """A table that reads back, severe warnings included. `whole` is the motion that this one is part of."""
        marks = {WARNING_PREFIX + item.code: 1.0 for item in self.record.notices if item.severity == "severe"}
        if max((whole or self).q.max(), -(whole or self).q.min()) > LARGE_ANGLE:
            marks[DEGREES_COLUMN] = 0.0
        flags = {heading: np.full(len(self.time), value) for heading, value in marks.items()}
        return {"time": self.time} | self.state_columns(("time", DEGREES_COLUMN)) | flags

    def warned(self, notices: Iterable[Notice]) -> "Trajectory":
        """Issue what was noticed while this motion was made, and keep that in its record."""
        with collected_warnings() as kept:
            issue([*self.record.notices, *notices])
        issue(kept)
        return self.recording(notices=kept) if kept else self

    def states(self) -> States:
        return States(self.q, self.v, self.u, self.a[:, self.plant.constraints.prescribed], self.activation)

    def states_with_activation_as_input(self) -> States:
        """For inverse dynamics, where what acts for a muscle with a lag is its activation."""
        u = self.u.copy()
        u[:, self.plant.lagged] = self.activation
        return replace(self.states(), u=u)

    def part(self, rows: slice | Array) -> "Trajectory":
        arrays = {name: getattr(self, name)[rows] for name in ("time", "q", "v", "a", "u", "activation")}
        return replace(self, **arrays, ground=self.ground and replace(self.ground, points=self.ground.points[rows]))

    def around(self, start: float, end: float) -> "Trajectory":
        """The samples from `start` to `end`, with enough on either side that splines do not feel the cut."""
        first, last = np.searchsorted(self.time, [start, end])
        return replace(self.part(slice(max(0, first - 20), last + 21)), refiltered=None)

    def fastest_end(self) -> str:
        """The end of the mechanism that moves fastest."""
        tree = self.plant.tree
        parents = {joint.parent for joint in tree.robot.joints.values()}
        ends = [joint.child for joint in tree.robot.walk() if joint.child not in parents and tree.carrier(joint.child)]
        rows = np.unique(np.linspace(0, len(self.time) - 1, 50).astype(int))
        frames = tree.kinematics(self.q[rows], self.v[rows], ends[::-1] or [tree.robot.root]).frames
        return max(frames, key=lambda name: round(float(norm(frames[name].velocity[:, :3]).max()), 9))

    def instant(self, time: float | None, name: str, default: int = 0) -> float:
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

    def between(self, start: float | None, end: float | None) -> "Trajectory":
        """The samples from `start` to `end`, of which there must be at least two."""
        first, last = self.instant(start, "start"), self.instant(end, "end", -1)
        window = slice(int(np.searchsorted(self.time, first)), int(np.searchsorted(self.time, last, "right")))
        if window.stop - window.start < 2:
            raise AffineDriftError(f"There are fewer than two samples from {first:g} to {last:g} s. Widen that span.")
        return self.part(window)


def on_plant(plant: System, motion: Trajectory) -> Trajectory:
    """The motion as one of this plant's, which need only share its names with the one that made it."""
    if motion.plant is plant:
        return motion
    if motion.ground:
        plant = with_ground_loads(plant, motion.ground.bodies)
    for names in ("positions", "inputs", "activations"):
        ours, theirs = getattr(plant, names), getattr(motion.plant, names)
        if ours != theirs:
            raise AffineDriftError(
                f"The motion has the {names} {listed(theirs)}, but the plant has {listed(ours)}. Read the "
                "motion with this plant."
            )
    checked_states(plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return replace(motion, plant=plant)
