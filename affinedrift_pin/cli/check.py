"""Say what was loaded from a model, what was ignored and what looks wrong."""

import argparse
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._errors import collected_warnings, listed
from .common import load_plant

if TYPE_CHECKING:
    from ..plant.plant import Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model is all that it takes."""


def run(arguments: argparse.Namespace) -> int:
    with collected_warnings() as warnings:
        plant = load_plant(arguments)
    from ..report.shapes import missing_meshes

    mass = sum(link.mass for link in plant._robot.links.values())
    base = "floating" if plant._tree.coordinates.floating else "fixed"
    print(
        f"{plant.name}: {len(plant._robot.links)} links, {mass:.4g} kg, {base} base, gravity "
        f"{tuple(plant.gravity.tolist())} m/s²"
    )
    _section("Coordinates, in order", _coordinates(plant))
    _section(
        "Inputs, in order",
        (f"{c.name}: {c.role}, {c.bounds[0]:g} to {c.bounds[1]:g} {c.unit}".strip() for c in plant._channels),
    )
    _section("Groups", (f"{name}: {listed(members)}" for name, members in plant.groups.items()))
    _section("Constraints", _constraints(plant))
    print(f"Drift sources: {listed(plant._drift_sources)}")
    print(f"Frames: {listed(plant.frames)}")
    _section("Ignored", Counter(plant._provenance.findings.ignored))
    unbounded = [c.name for c in plant._channels if c.role == "control" and c.bounds[1] - c.bounds[0] == float("inf")]
    warnings += [f"These inputs have no bounds, so the DCR will be 0: {listed(unbounded)}."] * bool(unbounded)
    meshes = missing_meshes(plant)
    warnings += [f"These meshes are missing, so a skeleton will be drawn: {listed(meshes)}."] * bool(meshes)
    _section("Warnings", warnings)
    if not warnings:
        print("Nothing looks wrong.")
    return 0


def _section(title: str, lines: Iterable[str]) -> None:
    lines = list(lines)
    if lines:
        print(f"{title} ({len(lines)}):", *lines, sep="\n  ")


def _coordinates(plant: "Plant") -> Iterable[str]:
    joints = {joint.name: joint for joint in plant._tree.built.joints}
    for name in plant.coordinates:
        joint = joints.get(name)
        notes = ["floating, in the child's axes"] if joint is None else [joint.kind]
        if joint is not None:
            notes += [f"range {joint.lower:.4g} to {joint.upper:.4g}"] * (joint.upper - joint.lower < float("inf"))
            notes += [f"{key} {getattr(joint, key):g}" for key in ("damping", "friction") if getattr(joint, key)]
            notes += [
                f"mimicked by {other.name}" for other in joints.values() if other.mimic and other.mimic.leader == name
            ]
        notes += [f"spring {spring.stiffness:.4g}" for spring in plant._spec.spring if spring.joint == name]
        notes += [f"armature {plant._spec.armature[name]:g}"] if name in plant._spec.armature else []
        yield f"{name}: {', '.join(notes + ['prescribed'] * (name in plant.prescribed))}"


def _constraints(plant: "Plant") -> Iterable[str]:
    constraints = plant._constraints
    yield from (f"{name}: locked at {value:g}" for name, value in plant._spec.locked.items())
    for loop in plant._spec.loop:
        yield (
            f"{loop.name}: {loop.kind} between {loop.frames[0]} and {loop.frames[1]}"
            + ", one-sided" * bool(loop.contact)
        )
    if constraints.count:
        mobility = len(plant.coordinates) - constraints.rank - len(plant.prescribed)
        unique = "unique" if constraints.rank == constraints.count else "not unique (redundant rows)"
        yield f"{constraints.count} rows of rank {constraints.rank}: mobility {mobility}, reactions {unique}"
