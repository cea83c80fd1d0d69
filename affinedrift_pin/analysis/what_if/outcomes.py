"""What a frame is doing at the moment that matters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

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
        """(N, outcomes): from the base states to (q, v). The orientation's is a rotation vector."""
        new = plant.tree.frame_motion(q, v, self.frame)
        old = plant.tree.frame_motion(base_q, base_v, self.frame)
        columns = [
            norm(new.velocity[:, :3]) - norm(old.velocity[:, :3]),
            *(new.position - old.position).T,
            *rotation_vectors(new.rotation @ old.rotation.mT).T,
        ]
        for measure in self.measures.values():
            after, before = (
                np.array(list(map(measure, m.position, m.rotation, m.velocity))) for m in (new, old)
            )
            columns.append(after - before)
        return np.stack(columns, axis=1)


def frame_speed(plant: Plant, q: Array, v: Array, frame: str) -> Array:
    """(N,): m/s."""
    return norm(plant.tree.frame_motion(q, v, frame).velocity[:, :3])


def arrival(motion: Motion, frame: str, time: float) -> Until:
    """The frame rising through the plane square to its travel at `time`, on its last approach to
    that plane.
    """
    tree = motion.plant.tree
    state = states_at(motion, np.array([time]))
    there = tree.frame_motion(state.q, state.v, frame)
    point = there.position[0]
    normal = unit(there.velocity[0, :3])
    earlier = motion.part(motion.time < time - 1e-9)
    ahead = (tree.placements(earlier.q, [frame])[:, 0, :3, 3] - point) @ normal > 0
    return partial(
        _past_plane, motion.plant, frame, point, normal, earlier.time[ahead].max(initial=-np.inf)
    )


def _past_plane(
    plant: Plant,
    frame: str,
    point: Array,
    normal: Array,
    armed: float,
    t: float,
    q: Array,
    v: Array,
) -> float:
    return (
        1.0
        if t <= armed
        else float((plant.tree.placements(q[None], [frame])[0, 0, :3, 3] - point) @ normal)
    )
