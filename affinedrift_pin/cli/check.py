"""Say what was loaded from a model, what was ignored and what looks wrong."""

import argparse
import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..core.errors import listed
from ..core.notices import collected_warnings
from .common import add_model_options, model_keys

if TYPE_CHECKING:
    from ..plant.plant import Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..description.meshes import missing_meshes
    from ..plant.loading import load

    with collected_warnings() as notices:
        plant = load(arguments.model, **model_keys(arguments))
    base = "floating" if plant.tree.coordinates.floating else "fixed"
    gravity = tuple(plant.gravity.tolist())
    print(
        f"{plant.name}: {len(plant.robot.links)} links, {plant.tree.robot.mass:.4g} kg, {base} "
        f"base, gravity {gravity} m/s²"
    )
    _section(
        "Coordinates, in order",
        (f"{name}: {', '.join(_traits(plant, name))}" for name in plant.coordinates),
    )
    inputs = [
        f"{c.name}: {c.role}, {c.bounds[0]:g} to {c.bounds[1]:g} {c.unit}".strip()
        for c in plant.channels
    ]
    _section("Inputs, in order", inputs)
    _section("Groups", (f"{name}: {listed(members)}" for name, members in plant.groups.items()))
    _section("Constraints", _constraints(plant))
    print(f"Drift sources: {listed(plant.drift_sources)}")
    print(f"Frames: {listed(plant.frames)}")
    _section("Ignored", _grouped(plant.description.remarks.ignored))

    messages = _grouped(item.message for item in notices)
    controls = [channel for channel in plant.channels if channel.role == "control"]
    if unbounded := [
        channel.name for channel in controls if math.isinf(channel.bounds[1] - channel.bounds[0])
    ]:
        messages.append(f"These inputs have no bounds, so the DCR will be 0: {listed(unbounded)}.")
    if meshes := missing_meshes(plant.description):
        messages.append(f"These meshes are missing, so a skeleton will be drawn: {listed(meshes)}.")
    _section("Warnings", messages)
    if not messages:
        print("Nothing looks wrong.")
    return 0


def _grouped(messages: Iterable[str]) -> list[str]:
    """Findings that differ only in their place, their numbers or an attribute's name are given
    once.
    """
    alike: dict[str, list[str]] = {}
    for message in dict.fromkeys(messages):
        finding = re.sub(r"^.*?, line \d+(, \w+ '[^']*')?: ", "", message)
        alike.setdefault(re.sub(r"attribute \S+|-?\d[\d.e+-]*", "", finding), []).append(message)
    lines = []
    for first, *others in alike.values():
        names = dict.fromkeys(
            re.findall(r"(?:link|joint) ('[^']*')|attribute (\S+)", " ".join(others))
        )
        where = listed(
            place or attribute
            for place, attribute in names
            if (place or attribute) not in first.split()
        )
        lines.append(f"{first} There are {len(others)} more like it: {where}." if others else first)
    return lines


def _section(title: str, lines: Iterable[str]) -> None:
    lines = list(lines)
    if lines:
        print(f"{title} ({len(lines)}):", *lines, sep="\n  ")


def _traits(plant: "Plant", name: str) -> Iterator[str]:
    joints = {joint.name: joint for joint in plant.tree.built.joints}
    joint = joints.get(name)
    yield joint.kind if joint else "floating, in the child's axes"
    if joint and math.isfinite(joint.upper - joint.lower):
        yield f"range {joint.lower:.4g} to {joint.upper:.4g}"
    if joint and joint.damping:
        yield f"damping {joint.damping:g}"
    if joint and joint.friction:
        yield f"friction {joint.friction:g}"
    yield from (
        f"mimicked by {x.name}" for x in joints.values() if x.coupling and x.coupling.leader == name
    )
    yield from (
        f"spring {spring.stiffness:.4g}" for spring in plant.spec.spring if spring.joint == name
    )
    if name in plant.spec.armature:
        yield f"armature {plant.spec.armature[name]:g}"
    if name in plant.prescribed:
        yield "prescribed"


def _constraints(plant: "Plant") -> Iterator[str]:
    constraints = plant.constraints
    yield from (f"{name}: locked at {value:g}" for name, value in plant.spec.locked.items())
    for loop in plant.spec.loop:
        sides = ", one-sided" if loop.contact else ""
        yield f"{loop.name}: {loop.kind} between {loop.frames[0]} and {loop.frames[1]}{sides}"
    for x in () if plant.feet else plant.contacts:
        plane = f"the plane {x.level:g} m along {tuple(x.normal.round(4).tolist())}"
        yield f"{x.name}: contact of {x.frame} with {plane}, friction {x.friction:g}, restitution {x.restitution:g}"
    yield from (
        f"{x.name}: a foot with {len(x.patch)} corners, friction {x.friction:g}" for x in plant.feet
    )
    if constraints.count:
        mobility = len(plant.coordinates) - constraints.rank - len(plant.prescribed)
        unique = (
            "unique" if constraints.rank == constraints.count else "not unique (redundant rows)"
        )
        yield f"{constraints.count} rows of rank {constraints.rank}: mobility {mobility}, reactions {unique}"
