"""What a frame is doing at the moment that matters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...affine.split import MOTION_COLUMNS
from ...core.arrays import Array, checked_function, norm, unit
from ...core.errors import AffineDriftError
from ...motion.motion import Motion
from ...motion.signals import states_at
from ...plant.frames import rotation_vectors
from ...plant.plant import Plant
from ...simulation.monitors import Until

#: A further outcome, from the frame's position (3,), rotation (3, 3) and velocity (6,) in world
#: axes.
Measure = Callable[[Array, Array, Array], float]
# A sweep has the column NAME_change for each of these.
_TAKEN = ("speed", *MOTION_COLUMNS, "time", "accounting_speed")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The frame's speed, position and orientation, then any measures."""

    frame: str
    measures: Mapping[str, Measure]

    def __post_init__(self) -> None:
        for name, measure in self.measures.items():
            if name in _TAKEN:
                raise AffineDriftError(
                    f"'{name}' is the name of one of our own outcomes. Give the measure another."
                )
            checked_function(measure, f"The measure '{name}'", "position", "rotation", "velocity")

    @property
    def names(self) -> tuple[str, ...]:
        return ("speed", *MOTION_COLUMNS, *self.measures)

    def changes(self, plant: Plant, q: Array, v: Array, base_q: Array, base_v: Array) -> Array:
        """Return the changes (N, outcomes) from the base states to (q, v).

        The change of orientation is a rotation vector.
        """
        new = plant.tree.frame_motion(q, v, self.frame)
        old = plant.tree.frame_motion(base_q, base_v, self.frame)
        columns = [
            norm(new.velocity[:, :3]) - norm(old.velocity[:, :3]),
            *(new.position - old.position).T,
            *rotation_vectors(new.rotation @ old.rotation.mT).T,
        ]
        for measure in self.measures.values():
            after = list(map(measure, new.position, new.rotation, new.velocity))
            before = list(map(measure, old.position, old.rotation, old.velocity))
            columns.append(np.subtract(after, before))
        return np.stack(columns, axis=1)


def frame_speed(plant: Plant, q: Array, v: Array, frame: str) -> Array:
    """Return the speed (N,) of a frame's origin, in m/s."""
    return norm(plant.tree.frame_motion(q, v, frame).velocity[:, :3])


def final_speed(plant: Plant, motion: Motion, frame: str) -> float:
    """Return a frame's speed (m/s) at a motion's last sample."""
    return float(frame_speed(plant, motion.q[-1:], motion.v[-1:], frame)[0])


@dataclass(frozen=True, eq=False)
class _Plane:
    """The event of a frame rising through a plane. It is a class so that it can be pickled."""

    plant: Plant
    frame: str
    point: Array
    normal: Array
    #: Up to this time (s) the frame counts as beyond the plane, so that it cannot rise through it.
    armed: float = -np.inf

    def heights(self, q: Array) -> Array:
        """Return how far (m) beyond the plane the frame is, at postures (N, nq)."""
        positions = self.plant.tree.placements(q, [self.frame])[:, 0, :3, 3]
        return np.asarray((positions - self.point) @ self.normal)

    def __call__(self, t: float, q: Array, v: Array) -> float:
        return 1.0 if t <= self.armed else float(self.heights(q[None])[0])


def arrival(motion: Motion, frame: str, time: float) -> Until:
    """Return the event of a frame passing the place that it has at `time` (s).

    The frame rises through the plane square to its travel there, on its last approach.
    """
    state = states_at(motion, np.array([time]))
    there = motion.plant.tree.frame_motion(state.q, state.v, frame)
    plane = _Plane(motion.plant, frame, there.position[0], unit(there.velocity[0, :3]))
    earlier = motion.part(motion.time < time - 1e-9)
    times_beyond = earlier.time[plane.heights(earlier.q) > 0]
    return replace(plane, armed=times_beyond.max(initial=-np.inf))
