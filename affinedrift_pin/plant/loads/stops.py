"""Joint stops: passive loads that begin where a joint's range ends.

    load = strength × (excess / 10°)² × max(0, 1 + damping time × the rate of the excess, in rad/s)

The first two factors are `elastic`, and the rest is `damping`, which never pulls. For a slide, a
radian is the model's typical length.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.errors import AffineDriftError, unknown_name
from ...description.spec import StopSpec
from ..channels import Channel
from ..frames import Kinematics
from ..tree import Tree
from .load import Load

#: The excess (rad) at which a stop pushes with its whole strength.
DEPTH = np.radians(10)
#: s/rad. A joint that arrives at 10 rad/s leaves with half its energy, and one at 20 rad/s with a
#: third.
DAMPING_TIME = 0.05
# A joint that has no bound gets the strength that halts it within DEPTH from this speed (rad/s).
_USUAL_SPEED = 10.0


@dataclass(frozen=True)
class Stop:
    """Every value settled. `radian` is one for a turn, and the model's typical length for a slide."""

    joint: str
    lower: float
    upper: float
    strength: float
    radian: float

    def holding(self, least: float, greatest: float) -> "Stop":
        """With its range widened to hold these positions."""
        return replace(self, lower=min(self.lower, least), upper=max(self.upper, greatest))


def settled_stops(
    tree: Tree, channels: Sequence[Channel], declared: Sequence[StopSpec], everywhere: bool
) -> list[Stop]:
    """The declared stops and, with `everywhere`, one on every other free joint that has a range."""
    layout = tree.coordinates
    joints = {joint.name: joint for joint in tree.built.joints if joint.name in layout.names}
    wanted = {
        name: StopSpec(joint=name)
        for name in joints
        if everywhere and tree.free_step[layout.names.index(name)]
    }
    stops = []
    for name, spec in (wanted | {spec.joint: spec for spec in declared}).items():
        if name not in joints:
            raise AffineDriftError(
                f"'stop': {unknown_name('independent joint with one coordinate', name, joints)}"
            )
        lower, upper = spec.range or (joints[name].lower, joints[name].upper)
        if np.isinf([lower, upper]).all():
            if spec in declared:
                raise AffineDriftError(
                    f"'stop': the joint '{name}' has no range. Add range = [lower, upper]."
                )
            continue
        column = layout.names.index(name)
        radian = float(tree.step[column])
        bounds = [
            abs(x)
            for item in channels
            if item.column == tree.model_column(name)
            for x in item.bounds
        ]
        inertial = 1.5 * tree.usual_inertia[column] * radian * _USUAL_SPEED**2 / DEPTH
        strength = next(
            x
            for x in (spec.strength, max(bounds, default=0), joints[name].effort, inertial)
            if x and x < np.inf
        )
        stops.append(Stop(name, lower, upper, float(strength), radian))
    return stops


class JointStops:
    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, tree: Tree, stops: Sequence[Stop]) -> None:
        layout = tree.coordinates
        self._in_q = np.zeros(layout.nv, dtype=int)
        self._lower = np.full(layout.nv, -np.inf)
        self._upper = np.full(layout.nv, np.inf)
        self._stiffness, self._damping = np.zeros((2, layout.nv))
        for stop in stops:
            k = layout.names.index(stop.joint)
            self._in_q[k] = layout.positions.index(stop.joint)
            self._lower[k] = stop.lower
            self._upper[k] = stop.upper
            self._stiffness[k] = stop.strength / (DEPTH * stop.radian) ** 2
            self._damping[k] = DAMPING_TIME / stop.radian

    def by_source(self, q: Array, v: Array) -> dict[str, Array]:
        """Each (..., nv), for one state or N."""
        positions = q.take(self._in_q, axis=-1)
        excess = positions - np.minimum(np.maximum(positions, self._lower), self._upper)
        elastic = -self._stiffness * excess * np.abs(excess)
        return {
            "elastic": elastic,
            "damping": elastic * np.maximum(self._damping * np.sign(excess) * v, -1.0),
        }

    def loads(self, state: Kinematics) -> Iterator[Load]:
        return (Load(source, load) for source, load in self.by_source(state.q, state.v).items())
