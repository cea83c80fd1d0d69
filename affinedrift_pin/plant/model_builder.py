"""Turn a checked description into a Pinocchio model.

The model is built through Pinocchio's own joints and inertias rather than its URDF parser, so that
locked joints are exact, planar joints honour their axis, and nothing is read twice.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pinocchio as pin

from ..core.errors import AffineDriftError, located, unknown_name
from ..description.couplings import Coupling
from ..description.robot import COORDINATES_BY_KIND, GROUND, Joint, Link, Robot, plane_axes, pose
from ..description.spec import WORLD, PlantSpec

# A larger model is refused. Pinocchio's workspace grows with the cube of the joint count.
MOST_COORDINATES = 200
BASE_JOINT = "base"
# The limit on a continuous joint's cosine and sine, as Pinocchio's own URDF parser sets it.
_COSINE_LIMIT = 1.01
_ONE_JOINT_URDF = """<robot name="r">
  <link name="a"/>
  <link name="b"/>
  <joint name="j" type="{kind}">
    <parent link="a"/>
    <child link="b"/>
    <axis xyz="{axis}"/>
    <limit effort="1" velocity="1"/>
  </joint>
</robot>"""


@dataclass(frozen=True, eq=False)
class BuiltModel:
    """A Pinocchio model, with what ties it to the description's names."""

    model: Any
    #: The model's moving joints, in its order.
    joints: tuple[Joint, ...]
    #: The same joints in the order of the plant's arrays. The two differ only where `joint_order`
    #: is not depth first, which Pinocchio's algorithms need.
    in_order: tuple[Joint, ...]
    #: The position of each joint that is locked, or that follows a locked one.
    locked: dict[str, float]
    #: The names of the joints that each moving joint of the description became.
    parts: dict[str, tuple[str, ...]]
    #: The frame of each link, of each joint's child link, and of the world.
    frame_ids: dict[str, int]


def build_model(robot: Robot, spec: PlantSpec) -> BuiltModel:
    """Build the open tree, in which a locked joint is fixed and a mimic joint is independent."""
    couplings = _resolved_couplings(robot)
    locked = _locked_values(robot, spec.locked, couplings)
    ranks = _ranks(robot, spec.joint_order)
    joints = _joints_from_ground(robot, spec.floating_base, ranks)
    _check_size(joint for joint in joints if joint.name not in locked)
    if WORLD in robot.links and robot.root != WORLD:
        raise AffineDriftError(f"only the root link may be named '{WORLD}'. Rename that link.")

    model = pin.Model()
    model.name = robot.name
    model.gravity = pin.Motion(np.array(spec.gravity), np.zeros(3))
    # By link: the moving joint that carries it, its placement on that joint, and its frame.
    carriers = {GROUND: 0}
    placements = {GROUND: pin.SE3.Identity()}
    frame_ids = {GROUND: 0}
    moving: list[Joint] = []
    parts = {}
    for joint in joints:
        carrier = carriers[joint.parent]
        placement = placements[joint.parent] * pin.SE3(joint.origin)
        parent_frame = frame_ids[joint.parent]
        if joint.name in locked:
            placement = placement * _displacement(joint, locked[joint.name])
        elif joint.kind != "fixed":
            pieces = _pieces(replace(joint, coupling=couplings.get(joint.name)))
            parts[joint.name] = tuple(piece.name for piece in pieces)
            moving += pieces
            for piece in pieces:
                carrier = _add_joint(model, carrier, piece, placement)
                parent_frame = model.addJointFrame(carrier, parent_frame)
                placement = pin.SE3.Identity()
        link = robot.links[joint.child]
        _add_inertia(model, carrier, link, placement)
        frame = pin.Frame(link.name, carrier, parent_frame, placement, pin.BODY)
        carriers[link.name] = carrier
        placements[link.name] = placement
        frame_ids[link.name] = model.addFrame(frame)
    del frame_ids[GROUND]
    by_joint = {joint.name: frame_ids[joint.child] for joint in joints if joint.name}
    # A floating base has no rank, and stays first.
    piece_ranks = {piece: ranks.get(name, -1) for name in parts for piece in parts[name]}
    in_order = sorted(moving, key=lambda piece: piece_ranks[piece.name])
    frame_ids = by_joint | frame_ids | {WORLD: 0}
    return BuiltModel(model, tuple(moving), tuple(in_order), locked, parts, frame_ids)


def _ranks(robot: Robot, order: Sequence[str]) -> dict[str, float]:
    """Return each joint's place in `order`. Those that it does not list come last."""
    for name in order:
        if name not in robot.joints:
            raise AffineDriftError(f"'joint_order': {unknown_name('joint', name, robot.joints)}")
    return dict.fromkeys(robot.joints, np.inf) | {name: rank for rank, name in enumerate(order)}


def with_inertias(built: BuiltModel, links: Iterable[Link]) -> BuiltModel:
    """Return a copy whose bodies are made of these links, which must be all of them."""
    model = built.model.copy()
    for index in range(model.njoints):
        model.inertias[index] = pin.Inertia.Zero()
    for link in links:
        frame = model.frames[built.frame_ids[link.name]]
        _add_inertia(model, frame.parentJoint, link, frame.placement)
    return replace(built, model=model)


def spatial_inertia(link: Link) -> Any:
    """Return a link's `pinocchio.Inertia`, in the link's own frame."""
    # The usual constructor rejects the slightly indefinite inertias that real URDFs and rounding
    # give. So start from a unit mass at the origin, and set the rest afterwards.
    rotational = link.inertia[np.tril_indices(3)]
    inertia = pin.Inertia.FromDynamicParameters(np.r_[1.0, 0.0, 0.0, 0.0, rotational])
    inertia.mass = link.mass
    inertia.lever = np.array(link.com, dtype=float)
    return inertia


def _add_inertia(model: Any, carrier: int, link: Link, placement: Any) -> None:
    if link.mass or link.inertia.any():
        model.appendBodyToJoint(carrier, spatial_inertia(link), placement)


def _joints_from_ground(robot: Robot, floating_base: bool, ranks: dict[str, float]) -> list[Joint]:
    """Return every joint, parents first, led by one that joins the root link to the ground.

    Of two branches, that which holds the lowest rank comes first.
    """
    lowest_beyond = dict.fromkeys(robot.links, np.inf)
    branch_ranks = dict(ranks)
    for joint in reversed(list(robot.walk())):
        branch_ranks[joint.name] = min(ranks[joint.name], lowest_beyond[joint.child])
        lowest_beyond[joint.parent] = min(lowest_beyond[joint.parent], branch_ranks[joint.name])
    joints = [*robot.walk(ranks=branch_ranks), *robot.walk(GROUND)]
    if not floating_base:
        return [Joint("", "fixed", GROUND, robot.root), *joints]
    floats = any(joint.kind == "floating" and joint.parent == robot.root for joint in joints)
    if floats or BASE_JOINT in robot.joints:
        raise AffineDriftError(
            "'floating_base': the URDF already has a floating base or a joint named "
            f"'{BASE_JOINT}'. Remove the key, or rename that joint."
        )
    return [Joint(BASE_JOINT, "floating", GROUND, robot.root), *joints]


def _check_size(unlocked: Iterable[Joint]) -> None:
    """Refuse a model with too many coordinates, or with none."""
    count = sum(COORDINATES_BY_KIND[joint.kind] for joint in unlocked)
    if count > MOST_COORDINATES:
        raise AffineDriftError(
            f"the model has {count} coordinates, over the limit of {MOST_COORDINATES}. Lock or "
            "fix some joints."
        )
    if not count:
        raise AffineDriftError(
            "the model has no moving joint. Add or unlock one, or set floating_base = true."
        )


def _resolved_couplings(robot: Robot) -> dict[str, Coupling]:
    """Return each follower's coupling in terms of a joint that follows no other."""
    resolved = {}
    for joint in robot.joints.values():
        if joint.coupling is not None:
            with located(f"{joint.place}, joint '{joint.name}'"):
                resolved[joint.name] = _resolved(robot, joint, joint.coupling)
    return resolved


def _resolved(robot: Robot, follower: Joint, coupling: Coupling) -> Coupling:
    """Compose the couplings along a follower's chain of leaders, to its end."""
    seen = {follower.name}
    while True:
        if coupling.leader not in robot.joints:
            raise unknown_name("joint", coupling.leader, robot.joints)
        leader = robot.joints[coupling.leader]
        width = max(COORDINATES_BY_KIND[follower.kind], COORDINATES_BY_KIND[leader.kind])
        if leader.name in seen or width > 1:
            raise AffineDriftError(
                "a mimic must lead, without a cycle, from and to joints with one coordinate."
            )
        if leader.coupling is None:
            return coupling
        seen.add(leader.name)
        coupling = coupling.after(leader.coupling)


def _locked_values(
    robot: Robot, declared: Mapping[str, float], couplings: dict[str, Coupling]
) -> dict[str, float]:
    """Return the position of each locked joint, and of each follower of a locked or fixed one."""
    for name, value in declared.items():
        if name not in robot.joints:
            raise AffineDriftError(f"'locked': {unknown_name('joint', name, robot.joints)}")
        if name in couplings:
            raise AffineDriftError(
                f"'locked': '{name}' mimics '{couplings[name].leader}'. Lock that joint instead."
            )
        kind = robot.joints[name].kind
        if value and COORDINATES_BY_KIND[kind] != 1:
            raise AffineDriftError(f"'locked': '{name}' is {kind}, so it locks only at 0.")
    locked = dict(declared)
    for name, coupling in couplings.items():
        leader = robot.joints[coupling.leader]
        if leader.name in declared or leader.kind == "fixed":
            leader_position = declared.get(leader.name, 0.0)
            locked[name] = float(coupling.derivative(0, leader_position))
    return locked


def _displacement(joint: Joint, value: float) -> Any:
    """Return the `pinocchio.SE3` by which a joint at this position moves its child."""
    if joint.kind == "prismatic":
        return pin.SE3(pose(value * joint.axis))
    return pin.SE3(pin.exp3(value * joint.axis), np.zeros(3))


def _pieces(joint: Joint) -> list[Joint]:
    """Split a planar joint into two slides and a turn, because Pinocchio's own ignores the axis."""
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
    """Return Pinocchio's joint for this kind and axis, by way of its URDF parser.

    The parser picks the fastest joint for an axis, and only it can make a skew continuous one.
    """
    model = pin.buildModelFromXML(_ONE_JOINT_URDF.format(kind=kind, axis=axis))
    return pin.JointModel(model.joints[1])


def _add_joint(model: Any, parent: int, joint: Joint, placement: Any) -> int:
    """Add a moving joint with its limits, and return its index."""
    if joint.kind == "floating":
        return int(model.addJoint(parent, pin.JointModelFreeFlyer(), placement, joint.name))
    axis = " ".join(repr(float(component)) for component in joint.axis)
    joint_model = _joint_model(joint.kind, axis)
    effort = np.array([joint.effort], float)
    velocity = np.array([joint.velocity], float)
    if joint.kind == "continuous":
        upper = np.full(2, _COSINE_LIMIT)
        lower = -upper
    else:
        lower = np.array([joint.lower], float)
        upper = np.array([joint.upper], float)
    limits = (effort, velocity, lower, upper)
    return int(model.addJoint(parent, joint_model, placement, joint.name, *limits))
