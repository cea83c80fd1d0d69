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
from ...description.robot import Joint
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
    """One joint's stop, with every default filled in."""

    joint: str
    lower: float
    upper: float
    #: The load (N·m or N) at an excess of DEPTH.
    strength: float
    #: One for a turn, and the model's typical length for a slide.
    radian: float

    def holding(self, least: float, greatest: float) -> "Stop":
        """Return the stop with its range widened to hold these positions."""
        return replace(self, lower=min(self.lower, least), upper=max(self.upper, greatest))


def settled_stops(
    tree: Tree, channels: Sequence[Channel], declared: Sequence[StopSpec], everywhere: bool
) -> list[Stop]:
    """Return the declared stops and, with `everywhere`, one on each other free joint's range."""
    names = tree.coordinates.names
    joints = {joint.name: joint for joint in tree.built.joints if joint.name in names}
    wanted = {}
    if everywhere:
        free = [name for name in joints if names.index(name) not in tree.prescribed]
        wanted = {name: StopSpec(joint=name) for name in free}
    wanted |= {spec.joint: spec for spec in declared}

    stops = []
    for name, spec in wanted.items():
        if name not in joints:
            raise AffineDriftError(
                f"'stop': {unknown_name('independent joint with one coordinate', name, joints)}"
            )
        joint = joints[name]
        lower, upper = spec.range or (joint.lower, joint.upper)
        if np.isinf([lower, upper]).all():
            if spec in declared:
                raise AffineDriftError(
                    f"'stop': the joint '{name}' has no range. Add range = [lower, upper]."
                )
            continue
        radian = float(tree.step[names.index(name)])
        stops.append(Stop(name, lower, upper, _strength(tree, channels, joint, spec), radian))
    return stops


def _strength(tree: Tree, channels: Sequence[Channel], joint: Joint, spec: StopSpec) -> float:
    """Return the first strength that is given and finite, from the declared one to a default."""
    column = tree.model_column(joint.name)
    bounds = [channel.bounds for channel in channels if channel.column == column]
    largest_input = np.abs(bounds).max(initial=0)
    # The stop stores strength × DEPTH / 3, which has to match the joint's kinetic energy.
    index = tree.coordinates.names.index(joint.name)
    halting = 1.5 * tree.usual_inertia[index] * tree.step[index] * _USUAL_SPEED**2 / DEPTH
    choices = (spec.strength, largest_input, joint.effort, halting)
    return next(float(strength) for strength in choices if strength and strength < np.inf)


class JointStops:
    """All of a plant's stops as one element. A coordinate without one has an endless range."""

    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, tree: Tree, stops: Sequence[Stop]) -> None:
        layout = tree.coordinates
        self._in_q = np.zeros(layout.nv, dtype=int)
        self._lower = np.full(layout.nv, -np.inf)
        self._upper = np.full(layout.nv, np.inf)
        self._stiffness = np.zeros(layout.nv)
        self._damping = np.zeros(layout.nv)
        for stop in stops:
            in_v = layout.names.index(stop.joint)
            self._in_q[in_v] = layout.positions.index(stop.joint)
            self._lower[in_v] = stop.lower
            self._upper[in_v] = stop.upper
            self._stiffness[in_v] = stop.strength / (DEPTH * stop.radian) ** 2
            self._damping[in_v] = DAMPING_TIME / stop.radian

    def by_source(self, q: Array, v: Array) -> dict[str, Array]:
        """Return the elastic and the damping load, each (..., nv), for one state or for N."""
        positions = q.take(self._in_q, axis=-1)
        within_range = np.minimum(np.maximum(positions, self._lower), self._upper)
        excess = positions - within_range
        elastic = -self._stiffness * excess * np.abs(excess)
        # At -1 the damping cancels the spring, and any more would pull.
        damping_share = np.maximum(self._damping * np.sign(excess) * v, -1.0)
        return {"elastic": elastic, "damping": elastic * damping_share}

    def loads(self, state: Kinematics) -> Iterator[Load]:
        for source, load in self.by_source(state.q, state.v).items():
            yield Load(source, load)
