"""A motion: states and inputs over time, with their plant and how they were made."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..affine.decomposition import Decomposition, decompose_states
from ..affine.states import States, checked_states
from ..contact.impacts import Jump
from ..contact.modes import changes_mode
from ..contact.support import explained_states, for_inverse_dynamics, with_ground_loads
from ..core.arrays import Array, frozen, norm, scalar
from ..core.errors import AffineDriftError, listed
from ..core.notices import Notice, collected_warnings, issue, one_a_cause
from ..core.result import Result, data_frame, named_columns
from ..plant.constraints.ground import OPEN, ContactState
from ..plant.plant import Plant, checked_plant
from .events import Event, contact_events
from .mode_column import MODE_COLUMN, mode_cells
from .provenance import Provenance

if TYPE_CHECKING:
    import pandas as pd

# A table with angles beyond this (rad) must say that they are not degrees.
LARGE_ANGLE = 7.0
DEGREES_COLUMN = "in_degrees"
# A severe warning travels in a table as a column of ones, headed with this and its code.
WARNING_PREFIX = "warning_"
# Samples. A spline's error falls nearly fourfold with each, so a cut this far off is not felt.
_SPLINE_REACH = 20
# Of a usual load. A smaller residual is rounding.
_ROUNDING = 1e-9
_SAMPLED = ("time", "q", "v", "a", "u", "activation")


@dataclass(frozen=True, eq=False, repr=False)
class Motion(Result):
    """States and inputs over time, measured or simulated, with one row a sample."""

    time: Array  #: (N,) s
    q: Array  #: (N, nq)
    v: Array  #: (N, nv)
    #: (N, nv): the measured acceleration, or in a simulation the model's.
    a: Array
    u: Array  #: (N, nu)
    activation: Array  #: (N, activations)
    #: The plant that it belongs to. Measured ground loads are among this plant's inputs.
    plant: Plant
    #: Why it ends: "completed", "event", "contact", "singularity" or "stalled".
    ended: str = "completed"
    message: str = ""
    #: When a simulation first left a joint's range, and which joint.
    left_range_at: float | None = None
    left_range_joint: str | None = None
    provenance: Provenance = field(default_factory=Provenance)
    #: Gives a filtered measurement again, with its cut-off multiplied by a factor.
    refiltered: Callable[[float], "Motion"] | None = None
    #: How its contacts stand at each sample.
    ground: ContactState | None = None
    #: The changes of mode that a simulation went through, which fall between the samples.
    changes: tuple["Change", ...] = ()
    #: Whether `residual` is among its sources. It is wherever that is more than rounding.
    has_residual: bool = False

    @property
    def residual(self) -> Array:
        """(N, nv): the generalised load (N·m or N) that the model and the inputs leave unexplained.

        It is r in M a + h = B u + Jc' λ + r, so it has the sign of a push from outside.
        """
        residual = self.states().residual
        return frozen(np.zeros_like(self.a) if residual is None else residual)

    @property
    def sources(self) -> tuple[str, ...]:
        """The plant's sources, and then any residual."""
        return self.plant.sources_with(self.has_residual)

    @property
    def is_measured(self) -> Array:
        """(nu,): the inputs that were given and not recovered. A simulated motion's all are."""
        recovery = self.provenance.inverse_dynamics
        return ~np.isin(self.plant.inputs, recovery.recovered if recovery else [])

    @property
    def has_measured_controls(self) -> bool:
        """Whether it is a log with a column for some control."""
        measured = self.provenance.measured
        return bool(measured and set(self.plant.controls) & set(measured.inputs))

    @property
    def record(self) -> dict[str, Any]:
        """How the motion was made: its filter, corrections and allocation, or its solver."""
        return self.provenance.stored()

    @property
    def events(self) -> tuple[Event, ...]:
        """Its changes of contact, in order."""
        return contact_events(self)

    def decompose(self) -> Decomposition:
        """Split the acceleration at every sample, as `decompose` does for given states.

        It uses the motion's own plant, inputs, prescribed accelerations and contacts.

        Returns:
            Parts (N, nv), by source, which add up to `a`. They include any `residual` and, for a
            measured motion on the ground, `support`.
        """
        return decompose_states(self.plant, self.states())

    def to_dataframe(self) -> "pd.DataFrame":
        """The columns that `read_motion` reads back."""
        return data_frame(self.columns())

    def __repr__(self) -> str:
        span = f" from {self.time[0]:g} to {self.time[-1]:g} s" if len(self.time) else ""
        return f"<Motion of '{self.plant.name}': {len(self.time)} samples{span}, {self.ended}>"

    def with_provenance(self, **entries: object) -> "Motion":
        """The same motion, with these entries set in its record."""
        return replace(self, provenance=self.provenance.updated(**entries))

    def state_columns(self, taken: Collection[str]) -> dict[str, Array]:
        """Every position, rate, input and activation.

        A position whose name is `taken` gets the suffix _pos.
        """
        plant = self.plant
        positions = [f"{name}_pos" if name in taken else name for name in plant.positions]
        inputs = [plant.input_heading(name) for name in plant.inputs]
        return (
            named_columns(self.q, positions)
            | named_columns(self.v, plant.coordinates, "_vel")
            | named_columns(self.a, plant.coordinates, "_acc")
            | named_columns(self.u, inputs)
            | named_columns(self.activation, plant.activations, "_activation")
            | self._contact_columns()
        )

    def _contact_columns(self) -> dict[str, Array]:
        """Return a column for each declared contact, which is one while it is on the ground."""
        if not self.ground:
            return {}
        is_down = (self.ground.modes != OPEN).T.astype(float)
        declared = {contact.name for contact in self.plant.contacts}
        flags = zip(self.ground.names, is_down, strict=True)
        return {f"{name}_contact": column for name, column in flags if name in declared}

    def columns(self, whole: "Motion | None" = None) -> dict[str, Array]:
        """Return a table that reads back, with its severe warnings and its changes of contact.

        `whole` is the motion that this one is a part of, if it is written a part at a time.
        """
        whole = whole or self
        # Without their columns, locked joints would stand at zero when the table is read again.
        constants = dict(self.provenance.locked)
        for item in self.provenance.notices:
            if item.is_severe:
                constants[WARNING_PREFIX + item.code] = 1.0
        if max(whole.q.max(), -whole.q.min()) > LARGE_ANGLE:
            constants[DEGREES_COLUMN] = 0.0

        columns = {"time": self.time} | self.state_columns(("time", DEGREES_COLUMN, MODE_COLUMN))
        columns |= {heading: np.full(len(self.time), value) for heading, value in constants.items()}
        if self.has_own_modes:
            columns[MODE_COLUMN] = mode_cells(self, whole)
        return columns

    @property
    def has_own_modes(self) -> bool:
        """Whether Coulomb's law chose its contacts' modes, and not a measurement."""
        return self.ground is not None and changes_mode(self.plant) and not self.plant.is_supported

    def warned(self, notices: Iterable[Notice]) -> "Motion":
        """Issue what was noticed while this motion was made, and keep that in its record."""
        with collected_warnings() as kept:
            issue(one_a_cause([*self.provenance.notices, *notices]))
        issue(kept)
        return self.with_provenance(notices=kept) if kept else self

    def sampled_states(self) -> States:
        """Return the samples as they stand, without the supports and the residual of `states`."""
        prescribed = self.a[:, self.plant.tree.prescribed]
        return States(self.q, self.v, self.u, prescribed, self.activation, ground=self.ground)

    @cached_property
    def _explained_states(self) -> States:
        with collected_warnings():  # whoever solves at these states finds the same troubles
            return explained_states(self.plant, self.sampled_states(), self.a, self.has_residual)

    def states(self) -> States:
        """Return the states to solve at, whose sources add up to `a`."""
        return self._explained_states

    def with_residual_judged(self) -> "Motion":
        """Return it with `has_residual` set anew, as after a change of its plant or inputs."""
        trial = replace(self, has_residual=True)
        if self.ground and self.plant.is_supported:
            return trial
        tree = self.plant.tree
        usual_load = np.abs(self.a * tree.usual_inertia * tree.free_step).max()
        usual_load += self.plant.weight * tree.length
        if np.abs(trial.residual * tree.step).max() > _ROUNDING * usual_load + 1e-12:
            return trial
        return replace(self, has_residual=False)

    def states_for_inverse_dynamics(self) -> States:
        return for_inverse_dynamics(self.plant, self.sampled_states())

    def part(self, rows: slice | Array) -> "Motion":
        """Return some of its samples."""
        arrays = {name: getattr(self, name)[rows] for name in _SAMPLED}
        return replace(self, **arrays, ground=self.ground and self.ground[rows])

    def followed_by(self, others: Sequence["Motion"]) -> "Motion":
        """Return it with the others' samples after its own."""
        arrays: dict[str, Any] = {}
        for name in _SAMPLED:
            arrays[name] = np.concatenate([getattr(motion, name) for motion in (self, *others)])
        grounds = [other.ground for other in others if other.ground]
        return replace(self, **arrays, ground=self.ground and self.ground.followed_by(grounds))

    def around(self, start: float, end: float) -> "Motion":
        """Return the samples from `start` to `end` (s), with a margin for splines on each side."""
        first, last = np.searchsorted(self.time, [start, end])
        rows = slice(max(0, first - _SPLINE_REACH), last + _SPLINE_REACH + 1)
        return replace(self.part(rows), refiltered=None)

    def extremes(self) -> Array:
        """Return each position's least and greatest (2, nq), allowing for peaks between samples."""
        layout = self.plant.tree.coordinates
        interval = np.diff(self.time).max(initial=0)
        # A parabola rises above its two ends by at most a h² / 8.
        overshoot = np.zeros_like(self.q)
        overshoot[:, layout.scalar_q] = np.abs(self.a[:, layout.scalar_v]) * interval**2 / 8
        return np.array([(self.q - overshoot).min(axis=0), (self.q + overshoot).max(axis=0)])

    def fastest_end(self) -> str:
        """The end of the mechanism that moves fastest."""
        tree = self.plant.tree
        parents = {joint.parent for joint in tree.robot.joints.values()}
        ends = [
            joint.child
            for joint in tree.robot.walk()
            if joint.child not in parents and tree.carrier(joint.child)
        ]
        # A link on a joint that moves no mass, such as the coordinate of a kneecap, is no part of
        # the body.
        ends = [end for end in ends if tree.model.inertias[tree.carrier(end)].mass] or ends
        rows = np.unique(np.linspace(0, len(self.time) - 1, 50).astype(int))
        frames = tree.kinematics(self.q[rows], self.v[rows], ends[::-1] or [tree.robot.root]).frames
        speeds = {name: norm(frame.velocity[:, :3]).max() for name, frame in frames.items()}
        # Rounding must not choose between two ends that move alike.
        return max(speeds, key=lambda name: round(speeds[name], 9))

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

    def between(self, start: float | None, end: float | None) -> "Motion":
        """The samples from `start` to `end`, of which there must be at least two."""
        first = self.instant(start, "start")
        last = self.instant(end, "end", -1)
        window = slice(np.searchsorted(self.time, first), np.searchsorted(self.time, last, "right"))
        if window.stop - window.start < 2:
            raise AffineDriftError(
                f"There are fewer than two samples from {first:g} to {last:g} s. Widen that span."
            )
        return self.part(window)


@dataclass(frozen=True, eq=False)
class Change:
    """An instant at which the mode changes, with the state on either side as one sample."""

    before: Motion
    after: Motion
    jump: Jump
    #: (contacts,): the kinetic energy (J) that each one's impulse takes.
    losses: Array

    @property
    def time(self) -> float:
        return float(self.after.time[0])


def on_plant(plant: Plant, motion: Motion) -> Motion:
    """Move a motion to a plant that has the same names as the one that made it."""
    if motion.plant is plant:
        return motion
    if motion.ground and motion.ground.has_measured_loads:
        plant = with_ground_loads(plant, motion.ground.frames)
    plant = plant.supported(motion.plant.is_supported)
    for names in ("positions", "inputs", "activations"):
        ours = getattr(plant, names)
        theirs = getattr(motion.plant, names)
        if ours != theirs:
            raise AffineDriftError(
                f"The motion has the {names} {listed(theirs)}, but the plant has {listed(ours)}. "
                "Read the motion with this plant."
            )
    checked_states(plant, motion.q, motion.v, motion.u, activation=motion.activation)
    return replace(motion, plant=plant).with_residual_judged()


def checked_motion(motion: object, plant: object = None) -> Motion:
    """Check that a user's argument is a motion, and move it to `plant` if that is given."""
    if not isinstance(motion, Motion):
        raise AffineDriftError(
            "Expected a motion from read_motion, make_motion or simulate; got "
            f"{type(motion).__name__}."
        )
    return motion if plant is None else on_plant(checked_plant(plant), motion)
