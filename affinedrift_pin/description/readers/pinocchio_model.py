"""Read a `pinocchio.Model` that is held in memory."""

from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from ...core.arrays import Array, cross, dot, norm, unit
from ...core.errors import AffineDriftError
from ..description import Description
from ..robot import Joint, Link, Visual, pose
from ..spec import UNBOUNDED, WORLD
from .chains import UNSET, TreeBuilder, ball_hinges

_UNLIMITED = 1e6  # Pinocchio writes the largest float, or infinity, for no limit
# A twist whose slide along its own turn is larger than rounding (m/rad) is that of a screw.
_LARGEST_PITCH = 1e-9


def read_model(model: Any, geometry: Any = None) -> Description:
    """Describe a `pinocchio.Model`, with the shapes of a `pinocchio.GeometryModel` if given."""
    builder = TreeBuilder(model.name or "model", Path.cwd())
    data = model.createData()
    pin.computeJointJacobians(model, data, pin.neutral(model))
    frames = [
        frame
        for frame in model.frames
        if frame.type in (pin.BODY, pin.OP_FRAME) and frame.name not in (WORLD, "universe")
    ]
    link_names = [WORLD]  # by the index of the joint that carries each
    passive = []
    for index in range(1, model.njoints):
        name = builder.free_name(_body_name(model, frames, index))
        inertia = model.inertias[index]
        link = Link(name, float(inertia.mass), np.array(inertia.lever), np.array(inertia.inertia))
        parent = model.parents[index]
        at_rest = data.oMi[parent].actInv(data.oMi[index])
        joints, end = _chain(model, data, index)
        builder.attach(link, link_names[parent], np.array(at_rest.homogeneous), joints, end)
        link_names.append(name)
        if model.joints[index].shortname() == "JointModelPlanar":
            passive += [joint.name for joint in joints]
        builder.armature |= _armature(model, index, joints)
    for frame in frames:
        if frame.name not in link_names:
            origin = np.array(frame.placement.homogeneous)
            builder.add_frame(frame.name, link_names[frame.parentJoint], origin)

    if geometry is not None:
        for item in geometry.geometryObjects:
            visual = _visual(item)
            if visual:
                builder.add_visual(link_names[item.parentJoint], visual)
            else:
                builder.remarks.ignored.append(f"The shape '{item.name}' is not drawn.")
    return builder.description(
        gravity=model.gravity.linear, joint_order=builder.moving_joint_names(), passive=passive
    )


def _body_name(model: Any, frames: list[Any], index: int) -> str:
    """Name a joint's body after the first body frame that stands at the joint, if any does."""
    for frame in frames:
        if frame.parentJoint == index and frame.type == pin.BODY and frame.placement.isIdentity():
            return str(frame.name)
    return f"{model.names[index]}_body"


def _armature(model: Any, index: int, chain: list[Joint]) -> dict[str, float]:
    """Return a joint's armature, by the names of the joints that it has become."""
    first = model.idx_vs[index]
    rotors = model.armature[first : first + model.nvs[index]]
    if not rotors.any():
        return {}
    if len(chain) < len(rotors):
        raise AffineDriftError(
            f"the floating joint '{model.names[index]}' has armature, which is not read. Zero it."
        )
    return {joint.name: float(rotor) for joint, rotor in zip(chain, rotors, strict=True) if rotor}


def _chain(model: Any, data: Any, index: int) -> tuple[list[Joint], Array | None]:
    """Translate one joint into URDF's kinds.

    Returns:
        The joints, and the 4×4 pose of the body after the last, if it may not be at that joint.
    """
    joint = model.joints[index]
    name = model.names[index]
    kind = joint.shortname().removeprefix("JointModel")
    if kind == "FreeFlyer":
        return [Joint(name, "floating", UNSET, UNSET)], None
    if kind == "Spherical":
        return ball_hinges(name, np.eye(4)), None
    if kind == "Planar":
        # Pinocchio's velocity is in the moving axes, and ours is not. With a plain angle in place
        # of its cosine and sine, its own states are refused for their size, and not misread.
        x, y, z = np.eye(3)
        return [
            Joint(f"{name}_x", "prismatic", UNSET, UNSET, axis=x),
            Joint(f"{name}_y", "prismatic", UNSET, UNSET, axis=y),
            Joint(f"{name}_angle", "revolute", UNSET, UNSET, axis=z),
        ], None
    if kind == "Mimic":
        raise AffineDriftError(
            f"the joint '{name}' is a mimic. Load the model's URDF instead, where mimics are read."
        )
    # Any other joint is a product of turns and slides, whose axes are its twists at rest.
    jacobian = pin.getJointJacobian(model, data, index, pin.LOCAL).reshape(6, -1)
    twists = jacobian[:, joint.idx_v : joint.idx_v + joint.nv].T
    pitches = dot(twists[:, :3], twists[:, 3:])
    has_plain_positions = joint.nq == joint.nv or _is_continuous(joint)
    if not has_plain_positions or np.abs(pitches).max() > _LARGEST_PITCH:
        raise AffineDriftError(
            f"the joint '{name}' is of the kind {kind}, which is not read. Build it from simple "
            "ones."
        )
    return _turns_and_slides(model, index, twists)


def _is_continuous(joint: Any) -> bool:
    """Tell whether Pinocchio holds the joint's one angle as a cosine and a sine."""
    return bool(joint.nv == 1 and joint.nq == 2)


def _turns_and_slides(model: Any, index: int, twists: Array) -> tuple[list[Joint], Array]:
    """Return a joint for each of the twists (nv, 6), and the way back from the last one's centre.

    Each twist is linear, then angular, in the body's frame.
    """
    joint = model.joints[index]
    name = model.names[index]
    is_continuous = _is_continuous(joint)
    chain = []
    previous_centre: Array = np.zeros(3)
    for dof, twist in enumerate(twists):
        linear = twist[:3]
        angular = twist[3:]
        # The angular part is a unit vector or zero. Rounding drops the Jacobian's last-bit noise.
        if norm(angular) > 0.5:
            kind = "continuous" if is_continuous else "revolute"
            direction = angular
            centre = np.round(cross(angular, linear), 13)
        else:
            kind = "prismatic"
            direction = linear
            centre = previous_centre
        in_v = joint.idx_v + dof
        lower, upper = UNBOUNDED if is_continuous else _range(model, joint.idx_q + dof)
        step = Joint(
            name if joint.nv == 1 else f"{name}_{dof}",
            kind,
            UNSET,
            UNSET,
            origin=pose(centre - previous_centre),
            axis=unit(np.round(direction, 14)),
            lower=lower,
            upper=upper,
            effort=_limit(model.effortLimit[in_v]),
            velocity=_limit(model.velocityLimit[in_v]),
            damping=float(model.damping[in_v]),
            friction=float(model.friction[in_v]),
        )
        chain.append(step)
        previous_centre = centre
    return chain, pose(-previous_centre)


def _range(model: Any, in_q: int) -> tuple[float, float]:
    """Return the ends of a position's range, with infinity for an end that is not set."""
    lower = float(model.lowerPositionLimit[in_q])
    upper = float(model.upperPositionLimit[in_q])
    if not lower < upper:
        return UNBOUNDED
    if lower <= -_UNLIMITED:
        lower = -np.inf
    if upper >= _UNLIMITED:
        upper = np.inf
    return lower, upper


def _limit(value: float) -> float:
    """Return a limit on effort or speed, with infinity for one that is not set."""
    return float(value) if 0 < value < _UNLIMITED else np.inf


def _visual(item: Any) -> Visual | None:
    """Translate a `pinocchio.GeometryObject`, if it is a simple shape or names a mesh's file."""
    shape = item.geometry
    kind = type(shape).__name__
    origin = np.array(item.placement.homogeneous)
    rgba = tuple(item.meshColor.tolist())
    if kind == "Box":
        sides = 2 * shape.halfSide
        return Visual("box", tuple(sides.tolist()), origin, rgba)
    if kind == "Sphere":
        return Visual("sphere", (shape.radius,), origin, rgba)
    if kind in ("Cylinder", "Capsule"):
        return Visual(kind.lower(), (shape.radius, 2 * shape.halfLength), origin, rgba)
    if Path(item.meshPath).suffix:
        return Visual("mesh", tuple(item.meshScale.tolist()), origin, rgba, item.meshPath)
    return None
