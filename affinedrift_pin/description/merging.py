"""Lay a user's plant-file keys over those that a model's own file implies."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..core.errors import AffineDriftError, FileError, listed
from ..core.schema import Declared, parse
from .description import Description, Unread
from .robot import Robot
from .spec import WORLD, Name, PlantSpec

# These are merged entry by entry, so that what a user states of one joint leaves the others be.
_MERGED_VALUES = ("locked", "armature", "bounds", "gravity_compensation", "markers", "built_from")
# So are these lists of tables. The user's table replaces the model's that has the same such field.
_MERGED_TABLES = {
    "spring": "joint",
    "soft_limit": "joint",
    "loop": "name",
    "bushing": "name",
    "tendon": "name",
    "drag": "frame",
    "input": "name",
    "transmission": "motors",
}
_MOST_PARTS_NAMED = 3  # of each kind, since a model may have hundreds


class _LeaveOut(Declared):
    leave_out: tuple[Name, ...]


def with_keys(description: Description, keys: Mapping[str, object]) -> Description:
    """Check the user's keys and apply them. A key whose value is None counts as not given.

    A model is refused if some of its mechanics were not read, unless `leave_out` names them.
    """
    given = {key: value for key, value in keys.items() if value is not None}
    leave_out = parse(_LeaveOut, {"leave_out": given.pop("leave_out", ())}).leave_out
    own = description.spec
    stated = parse(PlantSpec, {"gravity": own.gravity} | given)
    left_out = _what_is_left_out(description.remarks.unread, leave_out, stated)

    update = {key: getattr(stated, key) for key in given}
    usable = _still_usable(own, stated, description.robot)
    for key in _MERGED_VALUES:
        update[key] = getattr(usable, key) | getattr(stated, key)
    for key, field in _MERGED_TABLES.items():
        # An empty list takes the model's own away.
        if tables := getattr(stated, key):
            replaced = {getattr(table, field) for table in tables}
            kept = [
                table for table in getattr(usable, key) if getattr(table, field) not in replaced
            ]
            update[key] = (*kept, *tables)
    remarks = replace(
        description.remarks,
        gravity_assumed="gravity" not in given and "gravity" not in own.model_fields_set,
        assumptions=description.remarks.assumptions + left_out,
    )
    return replace(description, spec=usable.model_copy(update=update), remarks=remarks)


def with_locks(description: Description, locked: Mapping[str, float]) -> Description:
    """Lock some more joints, and drop the values that they can no longer use."""
    usable = _still_usable(description.spec, PlantSpec(locked=dict(locked)), description.robot)
    spec = usable.model_copy(update={"locked": usable.locked | dict(locked)})
    return replace(description, spec=spec)


def _still_usable(own: PlantSpec, stated: PlantSpec, robot: Robot) -> PlantSpec:
    """Drop the model's own values for joints that are locked, or whose input the user removes."""
    locked = _with_followers(robot, own.locked | stated.locked)
    undriven = {*locked, *stated.prescribed, *stated.passive}
    undriven |= {joint for table in stated.transmission for joint in table.joints}
    undriven |= {
        table.joint
        for table in stated.input
        if table.joint and table.role == "control" and table.name != table.joint
    }
    gone = undriven | {table.name for table in own.input if table.joint in undriven}
    groups = {name: set(members) - gone for name, members in own.groups.items()}
    gone |= {name for name, members in groups.items() if not members}

    update: dict[str, Any] = {
        "bounds": {name: pair for name, pair in own.bounds.items() if name not in gone},
        "input": tuple(table for table in own.input if table.joint not in undriven),
        "groups": {
            name: tuple(member for member in members if member not in gone)
            for name, members in own.groups.items()
            if groups[name]
        },
    }
    # A loop within one rigid body holds nothing.
    body_of = _rigid_bodies(robot, own, locked)
    update["loop"] = tuple(
        loop for loop in own.loop if len({body_of.get(frame, frame) for frame in loop.frames}) > 1
    )
    # A user's own motors on a joint take the place of the model's motors there.
    replaced = {joint for table in stated.transmission for joint in table.joints}
    update["transmission"] = tuple(
        table for table in own.transmission if replaced.isdisjoint(table.joints)
    )
    for key in ("armature", "offset"):
        update[key] = {name: item for name, item in getattr(own, key).items() if name not in locked}
    for key in ("spring", "stop", "soft_limit"):
        update[key] = tuple(table for table in getattr(own, key) if table.joint not in locked)
    for key in ("passive", "prescribed"):
        update[key] = tuple(name for name in getattr(own, key) if name not in locked)
    return own.model_copy(update=update)


def _rigid_bodies(robot: Robot, spec: PlantSpec, locked: Collection[str]) -> dict[str, str]:
    """Name the rigid body of each link and declared frame, by the first link of that body."""
    body_of = {robot.root: robot.root}
    for joint in robot.walk():
        is_rigid = joint.kind == "fixed" or joint.name in locked
        body_of[joint.child] = body_of[joint.parent] if is_rigid else joint.child
    return body_of | {frame.name: body_of.get(frame.parent, WORLD) for frame in spec.frame}


def _with_followers(robot: Robot, joints: Collection[str]) -> set[str]:
    """Return these joints, and all that follow them directly or through others."""
    found = set(joints)
    leaders = {
        name: joint.coupling.leader for name, joint in robot.joints.items() if joint.coupling
    }
    while more := {name for name, leader in leaders.items() if leader in found} - found:
        found |= more
    return found


def _what_is_left_out(
    unread: list[Unread], leave_out: Collection[str], stated: PlantSpec
) -> list[str]:
    """Refuse the unread parts that the user has not dealt with, and state those left out."""
    kinds = list(dict.fromkeys(item.kind for item in unread))
    for kind in leave_out:
        if kind not in kinds:
            raise AffineDriftError(
                f"'leave_out': the model has no '{kind}' to leave out. What is not read of it is: "
                f"{listed(kinds) if kinds else 'nothing'}."
            )
    # A declared table cannot be matched to a part that was not read, so they are only counted.
    needed = Counter(item.key for item in unread if item.key)
    declared = [key for key, count in needed.items() if len(getattr(stated, key)) >= count]
    missing = [item for item in unread if item.kind not in leave_out and item.key not in declared]
    if missing:
        raise _refusal(missing)
    left_out = [item for item in unread if item.kind in leave_out]
    return [f"Left out as asked: {_named(left_out)}."] if left_out else []


def _named(parts: list[Unread]) -> str:
    phrases = []
    for kind, count in Counter(item.kind for item in parts).items():
        phrases += [item.part for item in parts if item.kind == kind][:_MOST_PARTS_NAMED]
        if count > _MOST_PARTS_NAMED:
            phrases.append(f"{count - _MOST_PARTS_NAMED} more like it")
    return "; ".join(phrases)


def _refusal(parts: list[Unread]) -> FileError:
    kinds = list(dict.fromkeys(item.kind for item in parts))
    flags = " ".join(f"--leave-out {kind}" for kind in kinds)
    message = (
        f"some of this model's mechanics cannot be read: {_named(parts)}. To work without them, "
        f"give {flags}, or leave_out={kinds} in Python or a plant file."
    )
    if lines := dict.fromkeys(item.lines for item in parts if item.lines):
        message += " To apply them, add to a plant file:\n" + "\n".join(lines)
    return FileError(message)
