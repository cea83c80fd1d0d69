"""Read MJCF: its bodies and joints, and the passive loads on them.

MuJoCo compiles the file, so that defaults, includes and shapes' inertias mean what they do there.
Here a body, joint or site is its index in the compiled model's arrays.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.errors import import_extra, listed, located
from ...core.files import checked_head
from ..couplings import Polynomial
from ..description import Description
from ..robot import Joint, Link, pose
from ..spec import MJCF, UNBOUNDED, WORLD
from .capped import run_capped
from .chains import UNSET, ball_hinges, joint_displacement
from .mjcf_actuators import add_actuators, add_their_rotors
from .mjcf_compiler import compile_mjcf
from .mjcf_equalities import add_equalities
from .mjcf_tendons import add_tendons
from .mjcf_tree import JOINT_KINDS, MjcfTree, geom_visual, mujoco_pose
from .xml_tree import MOST_MEGABYTES


def read_mjcf(path: Path) -> Description:
    """Read an MJCF file."""
    checked_head(path, MOST_MEGABYTES)
    mujoco = import_extra("mujoco", "mujoco")
    with located(path):
        compiled = run_capped(compile_mjcf, path.resolve())
        model = compiled.model
        add_their_rotors(model)
        _zero_what_is_disabled(model, mujoco.mjtDisableBit)
        tree = MjcfTree(compiled.name or path.stem, path.resolve().parent, model)
        for body in range(1, model.nbody):
            _add_body(tree, body)
        for site in range(model.nsite):
            if model.site(site).name:
                tree.site_frame(site)
        for geom, body in enumerate(model.geom_bodyid):
            if visual := geom_visual(compiled, geom, tree.robot.folder):
                tree.add_visual(tree.link_names[body], visual)
        if missing := compiled.missing_meshes:
            message = f"{path}: these meshes are missing, and are not drawn: {listed(missing)}."
            tree.remarks.note("missing_meshes", message, meshes=missing)

        add_equalities(tree)
        input_keys = add_actuators(tree, mujoco.mjtDisableBit)
        add_tendons(tree)
        _add_fluid(tree)
        _note_the_rest(tree)
        kinds = [JOINT_KINDS[kind] for kind in model.jnt_type]
        compensated = [body for body in _moving_bodies(model) if model.body_gravcomp[body]]
        return tree.description(
            gravity=model.opt.gravity,
            gravity_compensation={
                tree.link_names[body]: model.body_gravcomp[body] for body in compensated
            },
            joint_order=tree.moving_joint_names(),
            built_from={MJCF: dict(zip(tree.joint_names, kinds, strict=True))},
            **input_keys,
        )


def _zero_what_is_disabled(model: Any, bits: Any) -> None:
    """Zero the arrays whose effect the model's flags switch off."""
    flags = model.opt.disableflags
    no_springs = flags & int(bits.mjDSBL_SPRING)
    no_dampers = flags & int(bits.mjDSBL_DAMPER)
    no_constraints = flags & int(bits.mjDSBL_CONSTRAINT)
    no_friction = flags & int(bits.mjDSBL_FRICTIONLOSS) or no_constraints
    no_limits = flags & int(bits.mjDSBL_LIMIT) or no_constraints
    switches = (
        (flags & int(bits.mjDSBL_GRAVITY), [model.opt.gravity, model.body_gravcomp]),
        (no_springs, [model.jnt_stiffness, model.tendon_stiffness]),
        (no_springs, [model.jnt_stiffnesspoly, model.tendon_stiffnesspoly]),
        (no_dampers, [model.dof_damping, model.tendon_damping]),
        (no_dampers, [model.dof_dampingpoly, model.tendon_dampingpoly]),
        (no_friction, [model.dof_frictionloss, model.tendon_frictionloss]),
        (no_limits, [model.tendon_limited]),
        (flags & int(bits.mjDSBL_EQUALITY) or no_constraints, [model.eq_active0]),
    )
    for is_off, arrays in switches:
        for values in arrays if is_off else ():
            values[:] = 0
    if no_springs and no_dampers:  # which MuJoCo takes to mean no passive force of any kind
        model.body_gravcomp[:] = 0
        model.opt.density = model.opt.viscosity = 0


def _add_body(tree: MjcfTree, body: int) -> None:
    """Hang a body on its parent, through the chain of all its joints."""
    model = tree.model
    name = tree.free_name(model.body(body).name or f"body_{body}")
    com = model.body_ipos[body].copy()
    principal_axes = mujoco_pose(com, model.body_iquat[body])[:3, :3]
    inertia = principal_axes * model.body_inertia[body] @ principal_axes.T
    link = Link(name, float(model.body_mass[body]), com, inertia)

    origin = mujoco_pose(model.body_pos[body], model.body_quat[body])
    first_joint = model.body_jntadr[body]
    joints = range(first_joint, first_joint + model.body_jntnum[body])
    chain: list[Joint] = []
    centre = np.zeros(3)  # of the latest joint, in the body
    for joint in joints:
        offset = pose(model.jnt_pos[joint] - centre)
        centre = model.jnt_pos[joint]
        if tree.joint_kind(joint) == "free":
            origin = np.eye(4)  # its coordinates are the body's place in the world
            chain.append(Joint(tree.joint_names[joint], "floating", UNSET, UNSET))
        elif tree.joint_kind(joint) == "ball":
            chain += ball_hinges(tree.joint_names[joint], offset)
        else:
            chain.append(_hinge_or_slide(tree, joint, offset))
    tree.attach(link, tree.link_names[model.body_parentid[body]], origin, chain, pose(-centre))
    tree.link_names.append(name)
    for joint in joints:
        if tree.joint_kind(joint) in ("free", "ball"):
            _add_passives_in_space(tree, joint)


def _hinge_or_slide(tree: MjcfTree, joint: int, origin: Array) -> Joint:
    """Return the joint, and record its armature and its spring."""
    model = tree.model
    name = tree.joint_names[joint]
    in_q = model.jnt_qposadr[joint]
    dof = model.jnt_dofadr[joint]
    if model.dof_armature[dof]:
        tree.armature[name] = model.dof_armature[dof]
    if stiffness := model.jnt_stiffness[joint]:
        tree.add_table("spring", joint=name, stiffness=stiffness, rest=model.qpos_spring[in_q])
    kind = "prismatic" if tree.joint_kind(joint) == "slide" else "revolute"
    axis = model.jnt_axis[joint].copy()
    # The model is drawn with the joint at `ref`, so the joint's zero lies that far back.
    origin = origin @ joint_displacement(kind, -model.qpos0[in_q] * axis)
    lower, upper = model.jnt_range[joint].tolist() if model.jnt_limited[joint] else UNBOUNDED
    return Joint(
        name,
        kind,
        UNSET,
        UNSET,
        origin,
        axis,
        lower=lower,
        upper=upper,
        damping=float(model.dof_damping[dof]),
        friction=float(model.dof_frictionloss[dof]),
    )


def _add_passives_in_space(tree: MjcfTree, joint: int) -> None:
    """Add what resists a ball or a free joint, which is the same in every direction."""
    model = tree.model
    name = tree.joint_names[joint]
    dof = model.jnt_dofadr[joint]
    is_free = tree.joint_kind(joint) == "free"
    if model.dof_frictionloss[dof]:
        tree.cannot_read("ball_friction", f"the friction loss of the joint '{name}'")
    if model.dof_armature[dof] and is_free:
        tree.cannot_read("free_armature", f"the armature of the free joint '{name}'")
    elif model.dof_armature[dof]:
        _add_ball_rotor(tree, name, model.dof_armature[dof])

    stiffness = model.jnt_stiffness[joint]
    damping = model.dof_damping[dof]
    if not stiffness and not damping:
        return
    joints = tree.robot.joints
    if is_free:
        rest = model.qpos_spring[model.jnt_qposadr[joint] :][:7]
        held = joints[name].child
        seat = tree.add_frame(f"{name}_socket", WORLD, mujoco_pose(rest[:3], rest[3:]))
    else:
        first = joints[f"{name}_x"]
        held = joints[f"{name}_z"].child
        seat = tree.add_frame(f"{name}_socket", first.parent, first.origin)
    tree.add_table(
        "bushing",
        name=name,
        frames=[held, seat],
        stiffness=[stiffness * is_free, stiffness],
        damping=[damping * is_free, damping],
    )


def _add_ball_rotor(tree: MjcfTree, name: str, armature: float) -> None:
    """Give a ball joint's armature as a round flywheel on the ground, which copies its turns.

    That holds the energy armature × |ω|² / 2 at any posture. Armatures on the three hinges would
    do so only where their axes are square.
    """
    copies = [
        replace(hinge, coupling=Polynomial(f"{name}_{axis}"))
        for hinge, axis in zip(ball_hinges(f"{name}_rotor", np.eye(4)), "xyz", strict=True)
    ]
    flywheel = Link(tree.free_name(f"{name}_rotor"), inertia=armature * np.eye(3))
    tree.attach(flywheel, WORLD, np.eye(4), copies)


def _moving_bodies(model: Any) -> list[int]:
    """List the bodies that have mass, and a joint between them and the world."""
    has_a_joint = model.body_dofnum[model.body_weldid] > 0
    return [int(body) for body in np.flatnonzero(has_a_joint & (model.body_mass > 0))]


def _add_fluid(tree: MjcfTree) -> None:
    """Give each body the drag of the box that has its inertia."""
    model = tree.model
    options = model.opt
    if not options.density and not options.viscosity:
        return
    as_ellipsoids = model.geom_bodyid[model.geom_fluid[:, 0] > 0]
    for body in _moving_bodies(model):
        link = tree.link_names[body]
        if body in as_ellipsoids:
            tree.cannot_read("ellipsoid_fluid", f"the fluid's force on the ellipsoids of '{link}'")
            continue
        moments = model.body_inertia[body]
        squares = 6 * (moments.sum() - 2 * moments) / model.body_mass[body]
        principal_axes = mujoco_pose(model.body_ipos[body], model.body_iquat[body])
        tree.add_table(
            "drag",
            frame=tree.add_frame(f"{link}_centre", link, principal_axes),
            box=np.sqrt(np.maximum(squares, 0)),
            density=options.density,
            viscosity=options.viscosity,
            wind=options.wind,
        )


def _note_the_rest(tree: MjcfTree) -> None:
    """Record what no description can state, and what is left out on purpose."""
    model = tree.model
    curved = (
        model.jnt_stiffnesspoly,
        model.dof_dampingpoly,
        model.tendon_stiffnesspoly,
        model.tendon_dampingpoly,
        model.actuator_dampingpoly,
    )
    if any(terms.any() for terms in curved):
        tree.cannot_read("nonlinear_terms", "the nonlinear terms of its springs and dampers")
    if model.nplastic:
        tree.cannot_read("plasticity", "the yielding of its springs")
    if model.nflex:
        tree.cannot_read("flex", "its flexible bodies")
    for body in np.flatnonzero(model.body_plugin >= 0):
        tree.cannot_read("plugin", f"the plugin on the body '{tree.link_names[body]}'")

    assumptions = tree.remarks.assumptions
    if model.geom_contype.any() or model.npair:
        assumptions.append("The model's shapes do not collide.")
    if model.jnt_limited.any() or model.tendon_limited.any():
        assumptions.append("Its limits stop nothing, unless stops are asked for on the joints.")
