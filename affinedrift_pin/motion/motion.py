"""The public motion."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .._arrays import Array
from .._errors import AffineDriftError
from .._result import Face, Result, behind, data_frame
from ..affine.decomposition import Decomposition, as_decomposition
from ..affine.solution import decompose_states
from ..plant.plant import Plant, system_of
from .events import Event, contact_events
from .trajectory import Trajectory, on_plant

if TYPE_CHECKING:
    import pandas as pd

_SHARED = ("time", "q", "v", "a", "u", "activation", "ended", "message", "left_range_at", "left_range_joint")


@dataclass(frozen=True, eq=False, repr=False)
class Motion(Result, Face[Trajectory]):
    """States and inputs over time, measured or simulated, with one row a sample."""

    time: Array  #: (N,) s
    q: Array  #: (N, nq)
    v: Array  #: (N, nv)
    #: (N, nv): the measured acceleration, or in a simulation the model's.
    a: Array
    u: Array  #: (N, nu)
    activation: Array  #: (N, activations)
    #: Why it ends: "completed", "event", "contact", "singularity" or "stalled".
    ended: str
    message: str
    #: When a simulation first left a joint's range, and which joint.
    left_range_at: float | None
    left_range_joint: str | None
    _inner: Trajectory

    @property
    def record(self) -> dict[str, Any]:
        """How the motion was made: its filter, corrections and allocation, or its solver."""
        return self._inner.record.stored()

    @property
    def events(self) -> tuple[Event, ...]:
        """Its changes of contact, in order. Each has a `time`, `contact`, `kind`, `impulse` and `energy_lost`."""
        return contact_events(self._inner)

    def decompose(self) -> Decomposition:
        """`decompose` at every sample, with the motion's own inputs, prescribed accelerations and contacts.

        Returns:
            Parts (N, nv), by source. For a measured motion on the ground, they include `support` and `residual`.
        """
        motion = trajectory_of(self)
        return as_decomposition(decompose_states(motion.plant, motion.states()))

    def to_dataframe(self) -> "pd.DataFrame":
        """The columns that `read_motion` reads back."""
        return data_frame(trajectory_of(self).columns())


def as_motion(trajectory: Trajectory) -> Motion:
    return Motion(**{name: getattr(trajectory, name) for name in _SHARED}, _inner=trajectory)


def trajectory_of(motion: object, plant: Plant | None = None) -> Trajectory:
    """What stands behind a user's motion, as one of `plant`'s if that is given."""
    if not isinstance(motion, Motion):
        raise AffineDriftError(
            f"Expected a motion from read_motion, make_motion or simulate; got {type(motion).__name__}."
        )
    # A user may have changed the face's fields with dataclasses.replace.
    trajectory = replace(behind(motion), **{name: getattr(motion, name) for name in _SHARED})
    return trajectory if plant is None else on_plant(system_of(plant), trajectory)
