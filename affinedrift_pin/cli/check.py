"""Say what was loaded from a model, what was ignored and what looks wrong."""

import argparse
import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..core.errors import listed
from ..core.notices import collected_warnings
from .common import add_model_options, load_plant

if TYPE_CHECKING:
    from ..plant.plant import Plant

# What a reader ignored is plain text, with no code or fields to go by.
_IGNORED_ATTRIBUTE = re.compile(
    r"(?:(?:link|joint) (?P<owner>'[^']*'))?: the attribute (?P<name>\S+) of <(?P<tag>\S+)>"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    # Loading joins the notices that have one cause, by their codes and fields.
    with collected_warnings() as notices:
        plant = load_plant(arguments)
    base = "floating" if plant.tree.coordinates.floating else "fixed"
    gravity = tuple(plant.gravity.tolist())
    print(
        f"{plant.name}: {len(plant.robot.links)} links, {plant.tree.robot.mass:.4g} kg, {base} "
        f"base, gravity {gravity} m/s²"
    )
    coordinates = [f"{name}: {', '.join(_traits(plant, name))}" for name in plant.coordinates]
    groups = [f"{name}: {listed(members)}" for name, members in plant.groups.items()]
    _print_section("Coordinates, in order", coordinates)
    _print_section("Inputs, in order", _inputs(plant))
    _print_section("Groups", groups)
    _print_section("Constraints", _constraints(plant))
    print(f"Drift sources: {listed(plant.drift_sources)}")
    print(f"Frames: {listed(plant.frames)}")
    _print_section("Assumed", plant.description.remarks.assumptions)
    _print_section("Ignored", _ignored(plant.description.remarks.ignored))

    warnings = [item.message for item in notices]
    warnings += _omissions(plant)
    _print_section("Warnings", warnings)
    if not warnings:
        print("Nothing looks wrong.")
    return 0


def _print_section(title: str, lines: Iterable[str]) -> None:
    lines = list(lines)
    if lines:
        print(f"{title} ({len(lines)}):", *lines, sep="\n  ")


def _traits(plant: "Plant", name: str) -> Iterator[str]:
    """Yield the phrases that describe one coordinate."""
    joints = {joint.name: joint for joint in plant.tree.built.joints}
    if name in joints:
        joint = joints[name]
        yield joint.kind
        if math.isfinite(joint.upper - joint.lower):
            yield f"range {joint.lower:.4g} to {joint.upper:.4g}"
        if joint.damping:
            yield f"damping {joint.damping:g}"
        if joint.friction:
            yield f"friction {joint.friction:g}"
    else:
        yield "floating, in the child's axes"
    for follower in joints.values():
        if follower.coupling and follower.coupling.leader == name:
            yield f"mimicked by {follower.name}"
    for spring in plant.spec.spring:
        if spring.joint == name:
            yield f"spring {spring.stiffness:.4g}"
    if name in plant.spec.armature:
        yield f"armature {plant.spec.armature[name]:g}"
    if name in plant.prescribed:
        yield "prescribed"


def _inputs(plant: "Plant") -> Iterator[str]:
    """Yield a line for each input, with its role and its bounds."""
    for channel in plant.channels:
        lower, upper = channel.bounds
        yield f"{channel.name}: {channel.role}, {lower:g} to {upper:g} {channel.unit}".strip()


def _constraints(plant: "Plant") -> Iterator[str]:
    """Yield a line for each lock, loop, contact and foot, and one on the freedom that is left."""
    for name, position in plant.spec.locked.items():
        yield f"{name}: locked at {position:g}"
    for loop in plant.spec.loop:
        first, second = loop.frames
        sides = ", one-sided" if loop.contact else ""
        yield f"{loop.name}: {loop.kind} between {first} and {second}{sides}"
    for contact in plant.contacts:
        if contact.has_sole:
            corners = len(contact.patch)
            yield f"{contact.name}: a foot with {corners} corners, friction {contact.friction:g}"
        else:
            normal = tuple(contact.normal.round(4).tolist())
            yield (
                f"{contact.name}: contact of {contact.frame} with the plane {contact.level:g} m "
                f"along {normal}, friction {contact.friction:g}, restitution "
                f"{contact.restitution:g}"
            )
    count = plant.constraints.count
    if count:
        rank = plant.constraints.rank
        mobility = len(plant.coordinates) - rank - len(plant.prescribed)
        reactions = "unique" if rank == count else "not unique (redundant rows)"
        yield f"{count} rows of rank {rank}: mobility {mobility}, reactions {reactions}"


def _ignored(remarks: list[str]) -> Iterator[str]:
    """Yield what the reader ignored, with the attributes of each kind of tag on one line."""
    by_tag: dict[str, list[str]] = {}
    for remark in dict.fromkeys(remarks):
        attribute = _IGNORED_ATTRIBUTE.search(remark)
        by_tag.setdefault(attribute["tag"] if attribute else remark, []).append(remark)
    for first, *others in by_tag.values():
        if not others:
            yield first
            continue
        names: list[str] = []
        for attribute in _IGNORED_ATTRIBUTE.finditer(" ".join(others)):
            names += attribute.group("owner", "name")
        new_names = [name for name in dict.fromkeys(names) if name and name not in first.split()]
        yield f"{first} There are {len(others)} more like it: {listed(new_names)}."


def _omissions(plant: "Plant") -> Iterator[str]:
    """Yield warnings of what a model is allowed to lack, but that its report would miss."""
    from ..description.meshes import missing_meshes

    unbounded = []
    for channel in plant.channels:
        lower, upper = channel.bounds
        if channel.role == "control" and math.isinf(upper - lower):
            unbounded.append(channel.name)
    if unbounded:
        yield f"These inputs have no bounds, so the DCR will be 0: {listed(unbounded)}."
    meshes = missing_meshes(plant.description)
    if meshes:
        yield f"These meshes are missing, so a skeleton will be drawn: {listed(meshes)}."
