"""The plant's inputs: their names, roles, bounds and groups."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import AffineDriftError, located, unknown_name
from ..description.spec import UNBOUNDED, PlantSpec
from .tree import Tree

DRIFT_SOURCES = (
    "gravity",
    "velocity",
    "elastic",
    "damping",
    "friction",
    "prescribed",
    "activation",
)
#: A plant whose motion was measured on the ground has these drift sources too.
GROUND_SOURCES = ("support", "residual")
# Result tables use these in the same column as input names.
_RESERVED = (
    *DRIFT_SOURCES,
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
    """`column` is the model coordinate of a joint input; `time_constant` marks a muscle's
    excitation.

    `typical_moment` (N·m) is the size of what one unit does, where that is known beforehand.
    """

    name: str
    unit: str
    bounds: tuple[float, float] = UNBOUNDED
    role: str = "control"
    column: int | None = None
    time_constant: float | None = None
    typical_moment: float | None = None


def declare_channels(tree: Tree, spec: PlantSpec) -> tuple[Channel, ...]:
    """Joint inputs in the order of the coordinates, then declared inputs, input laws and muscles."""
    coordinates = tree.coordinates
    joints = {joint.name: joint for joint in tree.built.joints}

    def plain(name: str, is_force: bool, role: str) -> Channel:
        unit, moment = ("N", tree.length) if is_force else ("N·m", 1.0)
        return Channel(name, unit, role=role, typical_moment=moment)

    def on_joint(name: str, joint: str, role: str = "control") -> Channel:
        column = tree.model_column(joint)
        effort = joints[joint].effort if role == "control" else np.inf
        return replace(
            plain(name, joints[joint].kind == "prismatic", role),
            bounds=(-effort, effort),
            column=column,
        )

    with located("'passive'"):
        without = {
            coordinates.names[i] for i in coordinates.indices(spec.passive + spec.prescribed)
        }
    without |= {item.joint for item in spec.input if item.joint and item.role == "control"}
    channels = [
        on_joint(name, name)
        for name in coordinates.names
        if name in tree.built.parts and name not in without
    ]
    for item in spec.input:
        with located(f"input '{item.name}'"):
            on_frame = plain(item.name, bool(item.force), item.role)
            channel = on_joint(item.name, item.joint, item.role) if item.joint else on_frame
        channels.append(replace(channel, bounds=item.bounds or channel.bounds))
    channels += [Channel(name, "", role=law.role) for law in spec.input_law for name in law.inputs]
    for muscle in spec.muscle:
        lag = muscle.time_constant if muscle.input == "excitation" else None
        moment = muscle.max_force * tree.length
        channels.append(
            Channel(muscle.name, "", (0.0, 1.0), time_constant=lag, typical_moment=moment)
        )
    names = [channel.name for channel in channels]
    _check_names(names, spec)
    bounds = {
        member: spec.bounds[group]
        for group in spec.groups
        if group in spec.bounds
        for member in spec.groups[group]
    }
    bounds |= spec.bounds  # an input's own override its group's
    return tuple(
        replace(channel, bounds=bounds.get(channel.name, channel.bounds)) for channel in channels
    )


def _check_names(inputs: list[str], spec: PlantSpec) -> None:
    names = inputs + list(spec.groups)
    for name in names:
        if name in _RESERVED or names.count(name) > 1:
            raise AffineDriftError(
                f"the name '{name}' is already taken by a source, an input or a group. Rename the "
                "joint, input or group."
            )
    grouped = [name for members in spec.groups.values() for name in members]
    for key, used in (
        ("bounds", [name for name in spec.bounds if name not in spec.groups]),
        ("groups", grouped),
    ):
        for name in used:
            if name not in inputs:
                raise AffineDriftError(f"'{key}': {unknown_name('input', name, inputs)}")
            if used.count(name) > 1:
                raise AffineDriftError(
                    f"'groups': the input '{name}' is listed twice. Keep it in one group."
                )


def joint_input_loads(tree: Tree, channels: tuple[Channel, ...]) -> Array:
    """(nu, model nv): the load of one unit of each joint input; zero for inputs that depend on the
    state.
    """
    loads = np.zeros((len(channels), tree.model.nv))
    for row, channel in enumerate(channels):
        if channel.column is not None:
            loads[row, channel.column] = 1.0
    return loads
