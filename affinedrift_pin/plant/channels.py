"""The plant's inputs: their names, roles, bounds and groups."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import AffineDriftError, located, unknown_name
from ..description.spec import UNBOUNDED, InputSpec, PlantSpec
from .tree import Motor, Tree

#: The drift source of a plant whose feet are held to a measured motion.
SUPPORT = "support"
#: The source of what a model and its inputs leave unexplained. It belongs to a motion, and comes
#: after all of the plant's own.
RESIDUAL = "residual"
# Result tables use these in the same column as input names, and a what-if may add any of the
# sources among them. The names of rarer sources are taken only in a plant that has them.
_RESERVED = (
    "gravity",
    "velocity",
    "elastic",
    "damping",
    "friction",
    "prescribed",
    "activation",
    "total",
    "drift",
    "ztcf",
    "zvcf",
    "initial",
    "residual",
    "controls",
)


@dataclass(frozen=True)
class Channel:
    """One input of the plant."""

    name: str
    unit: str
    bounds: tuple[float, float] = UNBOUNDED
    role: str = "control"
    #: For an input on joints, the load of one unit on each, by its place in the model's velocity.
    ratios: Mapping[int, float] = field(default_factory=dict)
    #: For a muscle's excitation, the lag (s) of its activation.
    time_constant: float | None = None
    #: The size (N·m) of what one unit does, where that is known beforehand.
    typical_moment: float | None = None

    @property
    def column(self) -> int | None:
        """Where its joint stands in the model's velocity, if it is simply the load on one."""
        return next(iter(self.ratios)) if list(self.ratios.values()) == [1.0] else None


def declare_channels(tree: Tree, spec: PlantSpec) -> tuple[Channel, ...]:
    """Return the inputs in the order of u.

    After those of `input_order`, that is joints, motors, declared inputs, input laws and muscles.
    """
    channels = [_joint_channel(tree, name, name) for name in _actuated_joints(tree, spec)]
    channels += map(_motor_channel, tree.motors)
    channels += [_declared_channel(tree, item) for item in spec.input]
    for law in spec.input_law:
        channels += [Channel(name, "", role=law.role) for name in law.inputs]
    lags = {
        muscle.name: muscle.time_constant for muscle in spec.muscle if muscle.input == "excitation"
    }
    for muscle in spec.muscles:
        lag = lags.get(muscle.name)
        moment = muscle.max_force * tree.length
        channel = Channel(muscle.name, "", (0.0, 1.0), time_constant=lag, typical_moment=moment)
        channels.append(channel)
    _check_names([channel.name for channel in channels], spec)
    # A listed name may be no input, since its joint may have been locked or prescribed.
    ranks = {name: rank for rank, name in enumerate(spec.input_order)}
    channels.sort(key=lambda channel: ranks.get(channel.name, len(ranks)))
    bounds = _declared_bounds(spec)
    return tuple(
        replace(channel, bounds=bounds.get(channel.name, channel.bounds)) for channel in channels
    )


def joint_input_loads(tree: Tree, channels: tuple[Channel, ...]) -> Array:
    """Return the load (nu, model nv) of one unit of each joint input, and zero for the others."""
    loads = np.zeros((len(channels), tree.model.nv))
    for row, channel in enumerate(channels):
        for column, ratio in channel.ratios.items():
            loads[row, column] = ratio
    return loads


def _actuated_joints(tree: Tree, spec: PlantSpec) -> list[str]:
    """Return the joints that get an input of their own name, in the order of the coordinates."""
    names = tree.coordinates.names
    with located("'passive'"):
        unactuated = tree.coordinates.indices(spec.passive + spec.prescribed)
    excluded = {names[index] for index in unactuated}
    excluded |= {item.joint for item in spec.input if item.joint and item.role == "control"}
    excluded |= {joint for transmission in spec.transmission for joint in transmission.joints}
    return [name for name in names if name in tree.built.parts and name not in excluded]


def _unbounded_channel(tree: Tree, name: str, role: str, is_force: bool) -> Channel:
    if is_force:
        return Channel(name, "N", role=role, typical_moment=tree.length)
    return Channel(name, "N·m", role=role, typical_moment=1.0)


def _joint_channel(tree: Tree, name: str, joint_name: str, role: str = "control") -> Channel:
    """Return an input on a joint. Only a control is bounded by the joint's effort limit."""
    column = tree.model_column(joint_name)
    joint = next(joint for joint in tree.built.joints if joint.name == joint_name)
    effort = joint.effort if role == "control" else np.inf
    channel = _unbounded_channel(tree, name, role, is_force=joint.kind == "prismatic")
    return replace(channel, bounds=(-effort, effort), ratios={column: 1.0})


def _motor_channel(motor: Motor) -> Channel:
    ratios = {column: float(motor.row[column]) for column in np.flatnonzero(motor.row).tolist()}
    return Channel(motor.name, "N·m", motor.bounds, ratios=ratios)


def _declared_channel(tree: Tree, item: InputSpec) -> Channel:
    """Return the input that an `[[input]]` table declares."""
    if item.joint:
        with located(f"input '{item.name}'"):
            channel = _joint_channel(tree, item.name, item.joint, item.role)
    else:
        is_force = bool(item.force or item.tendon or (item.wrench and any(item.wrench[:3])))
        channel = _unbounded_channel(tree, item.name, item.role, is_force)
        if item.wrench or item.tendon:
            channel = replace(channel, typical_moment=None)  # it depends on the gear
    return replace(channel, bounds=item.bounds or channel.bounds)


def _declared_bounds(spec: PlantSpec) -> dict[str, tuple[float, float]]:
    """Return the `[bounds]` table by input. An input's own bounds override its group's."""
    of_groups: dict[str, tuple[float, float]] = {}
    for group, members in spec.groups.items():
        if group in spec.bounds:
            of_groups |= dict.fromkeys(members, spec.bounds[group])
    return of_groups | spec.bounds


def _check_names(inputs: list[str], spec: PlantSpec) -> None:
    """Refuse a name that is taken, and a bound or a group's member that names no input."""
    names = inputs + list(spec.groups)
    for name in names:
        if name in _RESERVED or names.count(name) > 1:
            raise AffineDriftError(
                f"the name '{name}' is already taken by a source, an input or a group. Rename the "
                "joint, input or group."
            )
    for name in spec.bounds:
        if name not in names:
            raise AffineDriftError(f"'bounds': {unknown_name('input', name, inputs)}")
    grouped = [name for members in spec.groups.values() for name in members]
    for name in grouped:
        if name not in inputs:
            raise AffineDriftError(f"'groups': {unknown_name('input', name, inputs)}")
        if grouped.count(name) > 1:
            raise AffineDriftError(
                f"'groups': the input '{name}' is listed twice. Keep it in one group."
            )
