"""Read a `pinocchio.Model` that is held in memory."""

from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from ...core.arrays import Array, cross, dot, norm, unit
from ...core.errors import AffineDriftError
from ..description import Description, Remarks
from ..robot import Joint, Link, Visual, pose
from ..spec import WORLD, PlantSpec
from .chains import TreeBuilder, ball_hinges

_UNLIMITED = 1e6  # Pinocchio writes the largest float, or infinity, for no limit


def read_model(model: Any, geometry: Any = None) -> Description:
    builder = TreeBuilder(model.name or "model", Path.cwd())
    remarks = Remarks()
    data = model.createData()
    pin.computeJointJacobians(model, data, pin.neutral(model))
    own_frames = [
        frame
        for frame in model.frames
        if frame.type in (pin.BODY, pin.OP_FRAME) and frame.name not in (WORLD, "universe")
    ]
    links = [WORLD]
    armature = dict[str, float]()
    for index in range(1, model.njoints):
        inertia = model.inertias[index]
        on_joint = [
            x
            for x in own_frames
            if x.parentJoint == index and x.type == pin.BODY and x.placement.isIdentity()
        ]
        name = builder.free_name(on_joint[0].name if on_joint else f"{model.names[index]}_body")
        link = Link(name, float(inertia.mass), np.array(inertia.lever), np.array(inertia.inertia))
        joints, end = _chain(model, data, index)
        at_rest = data.oMi[model.parents[index]].actInv(data.oMi[index]).homogeneous
        builder.attach(link, links[model.parents[index]], np.array(at_rest), joints, end)
        links.append(name)
        rotors = model.armature[model.idx_vs[index] :][: model.nvs[index]]
        if rotors.any() and len(joints) < len(rotors):
            raise AffineDriftError(
                f"the floating joint '{model.names[index]}' has armature, which is not read. Zero "
                "it."
            )
        armature |= {
            joint.name: float(value) for joint, value in zip(joints, rotors, strict=False) if value
        }
    for frame in own_frames:
        if frame.name not in links:
            builder.add_frame(
                frame.name, links[frame.parentJoint], np.array(frame.placement.homogeneous)
            )
    for item in geometry.geometryObjects if geometry is not None else ():
        if visual := _visual(item):
            builder.add_visual(links[item.parentJoint], visual)
        else:
            remarks.ignored.append(f"The shape '{item.name}' is not drawn.")
    gravity = tuple(model.gravity.linear.tolist())
    return Description(
        builder.robot, PlantSpec(gravity=gravity, armature=armature), remarks=remarks
    )


def _chain(model: Any, data: Any, index: int) -> tuple[list[Joint], Array | None]:
    """A joint as a product of turns and slides about its axes at rest, and the way back from the
    last one's centre.
    """
    joint = model.joints[index]
    name = model.names[index]
    kind = joint.shortname().removeprefix("JointModel")
    if kind == "FreeFlyer":
        return [Joint(name, "floating", "", "")], None
    if kind == "Spherical":
        return ball_hinges(name, np.eye(4)), None
    if kind == "Planar":
        return [Joint(name, "planar", "", "", axis=np.array([0.0, 0.0, 1.0]))], None
    if kind == "Mimic":
        raise AffineDriftError(
            f"the joint '{name}' is a mimic. Load the model's URDF instead, where mimics are read."
        )
    twists = (
        pin.getJointJacobian(model, data, index, pin.LOCAL)
        .reshape(6, -1)[:, joint.idx_v :][:, : joint.nv]
        .T
    )
    is_unbounded = joint.nv == 1 and joint.nq == 2
    if (joint.nq != joint.nv and not is_unbounded) or np.abs(
        dot(twists[:, :3], twists[:, 3:])
    ).max() > 1e-9:
        raise AffineDriftError(
            f"the joint '{name}' is of the kind {kind}, which is not read. Build it from simple "
            "ones."
        )
    joints: list[Joint] = []
    centre: Array = np.zeros(3)
    for k, twist in enumerate(twists):
        turns = bool(norm(twist[3:]) > 0.5)
        in_q = joint.idx_q + k
        in_v = joint.idx_v + k
        place = np.round(cross(twist[3:], twist[:3]), 13) if turns else centre
        lower, upper = (
            (-np.inf, np.inf)
            if is_unbounded
            else (model.lowerPositionLimit[in_q], model.upperPositionLimit[in_q])
        )
        is_ranged = lower < upper
        joints.append(
            Joint(
                name if joint.nv == 1 else f"{name}_{k}",
                "continuous" if is_unbounded else "revolute" if turns else "prismatic",
                "",
                "",
                pose(place - centre),
                unit(np.round(twist[3:] if turns else twist[:3], 14)),
                lower=float(lower) if is_ranged and lower > -_UNLIMITED else -np.inf,
                upper=float(upper) if is_ranged and upper < _UNLIMITED else np.inf,
                effort=_limit(model.effortLimit[in_v]),
                velocity=_limit(model.velocityLimit[in_v]),
                damping=float(model.damping[in_v]),
                friction=float(model.friction[in_v]),
            )
        )
        centre = place
    return joints, pose(-centre)


def _limit(value: float) -> float:
    return float(value) if 0 < value < _UNLIMITED else np.inf


def _visual(item: Any) -> Visual | None:
    shape = item.geometry
    kind = type(item.geometry).__name__
    origin = np.array(item.placement.homogeneous)
    rgba = tuple(item.meshColor.tolist())
    if kind == "Box":
        return Visual("box", tuple((2 * shape.halfSide).tolist()), origin, rgba)
    if kind == "Sphere":
        return Visual("sphere", (shape.radius,), origin, rgba)
    if kind in ("Cylinder", "Capsule"):
        return Visual(kind.lower(), (shape.radius, 2 * shape.halfLength), origin, rgba)
    return (
        Visual("mesh", tuple(item.meshScale.tolist()), origin, rgba, item.meshPath)
        if Path(item.meshPath).suffix
        else None
    )
