"""Turn a checked description into a Pinocchio model.

The model is built through Pinocchio's own joints and inertias rather than its URDF parser, so that
locked joints are exact, planar joints honour their axis, and nothing is read twice.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pinocchio as pin

from ..core.errors import AffineDriftError, located, unknown_name
from ..description.couplings import Coupling
from ..description.robot import COORDINATES_BY_KIND, GROUND, Joint, Link, Robot, plane_axes, pose
from ..description.spec import WORLD, PlantSpec

MOST_COORDINATES = 200
BASE_JOINT = "base"


@dataclass(frozen=True, eq=False)
class BuiltModel:
    """`joints` are the model's moving joints in order; `parts` maps a URDF joint to its share of
    them.
    """

    model: Any
    joints: tuple[Joint, ...]
    parts: dict[str, tuple[str, ...]]
    frame_ids: dict[str, int]


def build_model(robot: Robot, spec: PlantSpec) -> BuiltModel:
    couplings = _resolved_couplings(robot)
    locked = _locked_values(robot, spec.locked, couplings)
    joints = [*robot.walk(), *robot.walk(GROUND)]
    if spec.floating_base:
        if BASE_JOINT in robot.joints or any(
            j.kind == "floating" and j.parent == robot.root for j in joints
        ):
            raise AffineDriftError(
                "'floating_base': the URDF already has a floating base or a joint named "
                f"'{BASE_JOINT}'. Remove the key, or rename that joint."
            )
        joints.insert(0, Joint(BASE_JOINT, "floating", GROUND, robot.root))
    count = sum(COORDINATES_BY_KIND[joint.kind] for joint in joints if joint.name not in locked)
    if count > MOST_COORDINATES:
        raise AffineDriftError(
            f"the model has {count} coordinates, over the limit of {MOST_COORDINATES}. Lock or "
            "fix some joints."
        )
    if not count:
        raise AffineDriftError(
            "the model has no moving joint. Add or unlock one, or set floating_base = true."
        )

    model = pin.Model()
    model.name = robot.name
    model.gravity = pin.Motion(np.array(spec.gravity), np.zeros(3))
    # link -> the moving joint that carries it, and where
    carriers = {GROUND: (0, pin.SE3.Identity())}
    frame_ids = {GROUND: 0}
    moving: list[Joint] = []
    parts = {}
    if not spec.floating_base:
        joints.insert(0, Joint("", "fixed", GROUND, robot.root))
    for joint in joints:
        index, placement = carriers[joint.parent]
        placement = placement * pin.SE3(joint.origin)
        frame = frame_ids[joint.parent]
        if joint.name in locked:
            placement = placement * _displacement(joint, locked[joint.name])
        elif joint.kind != "fixed":
            pieces = _pieces(replace(joint, coupling=couplings.get(joint.name)))
            parts[joint.name] = tuple(piece.name for piece in pieces)
            for piece in pieces:
                index = _add_joint(model, index, piece, placement)
                frame = model.addJointFrame(index, frame)
                placement = pin.SE3.Identity()
            moving += pieces
        link = robot.links[joint.child]
        if link.mass or link.inertia.any():
            model.appendBodyToJoint(index, spatial_inertia(link), placement)
        carriers[link.name] = (index, placement)
        frame_ids[link.name] = model.addFrame(
            pin.Frame(link.name, index, frame, placement, pin.BODY)
        )
    del frame_ids[GROUND]
    by_joint = {joint.name: frame_ids[joint.child] for joint in joints if joint.name}
    if WORLD in frame_ids and robot.root != WORLD:
        raise AffineDriftError(f"only the root link may be named '{WORLD}'. Rename that link.")
    return BuiltModel(model, tuple(moving), parts, by_joint | frame_ids | {WORLD: 0})


def spatial_inertia(link: Link) -> Any:
    # The usual constructor rejects the slightly indefinite inertias that real URDFs and rounding
    # give.
    parameters = np.r_[1.0, 0.0, 0.0, 0.0, link.inertia[np.tril_indices(3)]]
    inertia = pin.Inertia.FromDynamicParameters(parameters)
    inertia.mass = link.mass
    inertia.lever = np.array(link.com, dtype=float)
    return inertia


def _resolved_couplings(robot: Robot) -> dict[str, Coupling]:
    """Each follower in terms of a joint that follows no other."""
    resolved = {}
    for joint in robot.joints.values():
        coupling = joint.coupling
        seen = {joint.name}
        while coupling is not None:
            with located(f"{joint.place}, joint '{joint.name}'"):
                if coupling.leader not in robot.joints:
                    raise unknown_name("joint", coupling.leader, robot.joints)
                leader = robot.joints[coupling.leader]
                if (
                    leader.name in seen
                    or max(COORDINATES_BY_KIND[j.kind] for j in (joint, leader)) > 1
                ):
                    raise AffineDriftError(
                        "a mimic must lead, without a cycle, from and to joints with one "
                        "coordinate."
                    )
            seen.add(leader.name)
            resolved[joint.name] = coupling
            coupling = leader.coupling and coupling.after(leader.coupling)
    return resolved


def _locked_values(
    robot: Robot, declared: Mapping[str, float], couplings: dict[str, Coupling]
) -> dict[str, float]:
    for name, value in declared.items():
        if name not in robot.joints:
            raise AffineDriftError(f"'locked': {unknown_name('joint', name, robot.joints)}")
        if name in couplings:
            raise AffineDriftError(
                f"'locked': '{name}' mimics '{couplings[name].leader}'. Lock that joint instead."
            )
        if value and COORDINATES_BY_KIND[robot.joints[name].kind] != 1:
            raise AffineDriftError(
                f"'locked': '{name}' is {robot.joints[name].kind}, so it locks only at 0."
            )
    still = {name: 0.0 for name, joint in robot.joints.items() if joint.kind == "fixed"} | dict(
        declared
    )
    followers = {
        name: float(coupling.derivative(0, still[coupling.leader]))
        for name, coupling in couplings.items()
        if coupling.leader in still
    }
    return dict(declared) | followers


def _displacement(joint: Joint, value: float) -> Any:
    if joint.kind == "prismatic":
        return pin.SE3(pose(value * joint.axis))
    return pin.SE3(pin.exp3(value * joint.axis), np.zeros(3))


def _pieces(joint: Joint) -> list[Joint]:
    """A planar joint becomes two slides and a turn, because Pinocchio's own ignores the axis."""
    if joint.kind != "planar":
        return [joint]
    first, second = plane_axes(joint.axis)
    return [
        replace(joint, name=f"{joint.name}_x", kind="prismatic", axis=first),
        replace(joint, name=f"{joint.name}_y", kind="prismatic", axis=second),
        replace(joint, name=f"{joint.name}_angle", kind="continuous"),
    ]


@lru_cache(maxsize=1024)
def _joint_model(kind: str, axis: str) -> Any:
    """Pinocchio's parser picks the fastest joint for an axis, and only it can make a skew
    continuous one.
    """
    model = pin.buildModelFromXML(
        f'<robot name="r"><link name="a"/><link name="b"/><joint name="j" type="{kind}"><parent '
        f'link="a"/><child link="b"/><axis xyz="{axis}"/><limit effort="1" '
        'velocity="1"/></joint></robot>'
    )
    return pin.JointModel(model.joints[1])


def _add_joint(model: Any, parent: int, joint: Joint, placement: Any) -> int:
    if joint.kind == "floating":
        return int(model.addJoint(parent, pin.JointModelFreeFlyer(), placement, joint.name))
    kind = _joint_model(joint.kind, " ".join(repr(float(x)) for x in joint.axis))
    lower, upper = (
        ([-1.01] * 2, [1.01] * 2) if joint.kind == "continuous" else ([joint.lower], [joint.upper])
    )
    limits = ([joint.effort], [joint.velocity], lower, upper)
    return int(
        model.addJoint(parent, kind, placement, joint.name, *(np.array(x, float) for x in limits))
    )


def with_inertias(built: BuiltModel, links: Iterable[Link]) -> BuiltModel:
    """A copy whose bodies are made of these links, which must be all of them."""
    model = built.model.copy()
    for index in range(model.njoints):
        model.inertias[index] = pin.Inertia.Zero()
    for link in links:
        if link.mass or link.inertia.any():
            frame = model.frames[built.frame_ids[link.name]]
            model.appendBodyToJoint(frame.parentJoint, spatial_inertia(link), frame.placement)
    return replace(built, model=model)
