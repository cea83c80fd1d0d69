"""What a frame is doing at the moment that matters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, norm
from ..affine.decomposition import MOTION_COLUMNS
from ..plant.plant import Plant
from ..plant.tree import rotation_vectors

#: A further outcome, from the frame's position (3,), rotation (3, 3) and velocity (6,) in world axes.
Measure = Callable[[Array, Array, Array], float]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The frame's speed, position and orientation, then any measures."""

    frame: str
    measures: Mapping[str, Measure]

    @property
    def names(self) -> tuple[str, ...]:
        return ("speed", *MOTION_COLUMNS, *self.measures)

    def changes(self, plant: Plant, q: Array, v: Array, base_q: Array, base_v: Array) -> Array:
        """(N, outcomes): from the base states to (q, v). The orientation's is a rotation vector."""
        new, old = (
            plant._tree.frame_motion(q, v, self.frame),
            plant._tree.frame_motion(base_q, base_v, self.frame),
        )
        columns = [
            norm(new.velocity[:, :3]) - norm(old.velocity[:, :3]),
            *(new.position - old.position).T,
            *rotation_vectors(new.rotation @ old.rotation.mT).T,
        ]
        for measure in self.measures.values():
            after, before = (np.array(list(map(measure, m.position, m.rotation, m.velocity))) for m in (new, old))
            columns.append(after - before)
        return np.stack(columns, axis=1)


def frame_speed(plant: Plant, q: Array, v: Array, frame: str) -> Array:
    """(N,): m/s."""
    return norm(plant._tree.frame_motion(q, v, frame).velocity[:, :3])
