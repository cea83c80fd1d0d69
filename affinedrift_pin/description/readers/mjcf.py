"""Read MJCF.

MuJoCo compiles the file, so that defaults, includes and shapes' inertias mean what they do there.
Here a body, joint, site, equality or actuator is its index in the compiled model's arrays.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.errors import import_extra, listed, located
from ...core.files import checked_head
from ...core.schema import parse
from ..couplings import Polynomial
from ..description import Description, Remarks
from ..robot import Joint, Link, pose
from ..spec import UNBOUNDED, WORLD, PlantSpec
from .capped import run_capped
from .chains import UNSET, TreeBuilder, ball_hinges, joint_displacement
from .mjcf_compiler import CompiledMjcf, compile_mjcf
from .mjcf_geometry import geom_visual, mujoco_pose, site_pose
from .xml_tree import MOST_MEGABYTES

# MuJoCo's own numbers, since it is optional and cannot be imported here.
_FREE, _BALL, _SLIDE, _HINGE = range(4)  # mjtJoint
_CONNECT, _WELD, _JOINT = range(3)  # mjtEq
_SITE = 6  # mjtObj
_JOINT_TRANSMISSIONS = (0, 1)  # mjtTrn: a joint, and a joint in its parent's axes


class _Passives(NamedTuple):
    """What resists a joint's motion, in SI units."""

    armature: float
    damping: float
    friction: float
    stiffness: float


def read_mjcf(path: Path) -> Description:
    """Read an MJCF file, with a warning for each part of its dynamics that is left out."""
    checked_head(path, MOST_MEGABYTES)
    mujoco = import_extra("mujoco", "mujoco")
    with located(path):
        compiled = run_capped(compile_mjcf, path.resolve())
        _add_actuator_rotors(compiled.model)
        _zero_what_is_disabled(compiled.model, mujoco.mjtDisableBit)
        return _Translation(compiled, path).description()


def _add_actuator_rotors(model: Any) -> None:
    """Add each actuator's armature and damping, through its gear, to those of its joint."""
    for actuator in range(model.nu):
        if model.actuator_trntype[actuator] in _JOINT_TRANSMISSIONS:
            joint = model.actuator_trnid[actuator, 0]
            dof = model.jnt_dofadr[joint]
            gear = model.actuator_gear[actuator, 0]
            model.dof_armature[dof] += gear**2 * model.actuator_armature[actuator]
            model.dof_damping[dof] += gear**2 * model.actuator_damping[actuator]


def _zero_what_is_disabled(model: Any, bits: Any) -> None:
    """Zero the arrays whose effect the model's flags switch off."""
    constraints = int(bits.mjDSBL_CONSTRAINT)
    switches = (
        (int(bits.mjDSBL_GRAVITY), model.opt.gravity),
        (int(bits.mjDSBL_SPRING), model.jnt_stiffness),
        (int(bits.mjDSBL_DAMPER), model.dof_damping),
        (int(bits.mjDSBL_FRICTIONLOSS) | constraints, model.dof_frictionloss),
        (int(bits.mjDSBL_EQUALITY) | constraints, model.eq_active0),
    )
    for flags, values in switches:
        if model.opt.disableflags & flags:
            values[:] = 0


def _load_range(model: Any, actuator: int) -> Array:
    """Return the least and the greatest load (N·m or N) that an actuator puts on its joint."""
    force = np.array(UNBOUNDED)
    # A servo's control is a position or a speed, so only a motor's control range bounds its force.
    is_motor = not model.actuator_gaintype[actuator] and not model.actuator_biastype[actuator]
    if is_motor and model.actuator_ctrllimited[actuator]:
        gain = model.actuator_gainprm[actuator, 0]
        force = np.sort(model.actuator_ctrlrange[actuator] * gain)
    if model.actuator_forcelimited[actuator]:
        force = np.clip(force, *model.actuator_forcerange[actuator])
    gear = model.actuator_gear[actuator, 0] or 1.0
    return np.sort(force * gear)


class _Translation:
    """Gathers the tree and the plant-file keys of one compiled model."""

    def __init__(self, compiled: CompiledMjcf, path: Path) -> None:
        model = compiled.model
        self._compiled = compiled
        self._model = model
        self._path = path
        self._remarks = Remarks()
        self._builder = TreeBuilder(compiled.name or path.stem, path.resolve().parent)
        self._link_names = [WORLD]
        self._joint_names = [
            model.joint(joint).name or f"joint_{joint}" for joint in range(model.njnt)
        ]
        self._armature: dict[str, float] = {}
        self._locked: dict[str, float] = {}
        self._springs: list[dict[str, Any]] = []
        self._bushings: list[dict[str, Any]] = []
        self._loops: list[dict[str, Any]] = []

    def description(self) -> Description:
        """Translate the whole model. Call this once."""
        model = self._model
        missing = self._compiled.missing_meshes
        if missing:
            message = (
                f"{self._path}: these meshes are missing, and are not drawn: {listed(missing)}."
            )
            self._remarks.note("missing_meshes", message, meshes=missing)
        for body in range(1, model.nbody):
            self._add_body(body)
        self._add_sites()
        self._add_visuals()
        for equality in np.flatnonzero(model.eq_active0).tolist():
            self._add_equality(equality)
        input_keys = self._input_keys()
        self._note_other_dynamics()
        keys = {
            "gravity": model.opt.gravity,
            "armature": self._armature,
            "locked": self._locked,
            "spring": self._springs,
            "bushing": self._bushings,
            "loop": self._loops,
        }
        spec = parse(PlantSpec, keys | input_keys)
        return Description(self._builder.robot, spec, remarks=self._remarks)

    def _leave_out(self, what: str) -> None:
        self._remarks.note("left_out", f"{self._path}: {what}.", what=what)

    def _add_body(self, body: int) -> None:
        """Hang a body on its parent, through the chain of all its joints."""
        model = self._model
        link = self._link(body)
        parent = self._link_names[model.body_parentid[body]]
        origin = mujoco_pose(model.body_pos[body], model.body_quat[body])
        first_joint = model.body_jntadr[body]
        joints = range(first_joint, first_joint + model.body_jntnum[body])
        chain: list[Joint] = []
        centre = np.zeros(3)  # of the latest joint, in the body
        for joint in joints:
            offset = pose(model.jnt_pos[joint] - centre)
            centre = model.jnt_pos[joint]
            if model.jnt_type[joint] == _FREE:
                origin = np.eye(4)  # its coordinates are the body's place in the world
                chain.append(self._free_joint(joint))
            elif model.jnt_type[joint] == _BALL:
                chain += self._ball_joint(joint, offset)
            else:
                chain.append(self._hinge_or_slide(joint, offset))
        self._builder.attach(link, parent, origin, chain, pose(-centre))
        self._link_names.append(link.name)
        for joint in joints:
            if model.jnt_type[joint] == _BALL:
                self._add_ball_bushing(joint)

    def _link(self, body: int) -> Link:
        model = self._model
        name = self._builder.free_name(model.body(body).name or f"body_{body}")
        com = model.body_ipos[body].copy()
        principal_axes = mujoco_pose(com, model.body_iquat[body])[:3, :3]
        inertia = principal_axes * model.body_inertia[body] @ principal_axes.T
        return Link(name, float(model.body_mass[body]), com, inertia)

    def _passives(self, joint: int) -> _Passives:
        model = self._model
        dof = model.jnt_dofadr[joint]
        return _Passives(
            armature=float(model.dof_armature[dof]),
            damping=float(model.dof_damping[dof]),
            friction=float(model.dof_frictionloss[dof]),
            stiffness=float(model.jnt_stiffness[joint]),
        )

    def _free_joint(self, joint: int) -> Joint:
        name = self._joint_names[joint]
        if any(self._passives(joint)):
            self._leave_out(
                f"the armature, damping, friction and spring of the free joint '{name}' are "
                "left out"
            )
        return Joint(name, "floating", UNSET, UNSET)

    def _ball_joint(self, joint: int, origin: Array) -> list[Joint]:
        """Return three hinges, each with the ball's friction, and record their armature."""
        name = self._joint_names[joint]
        passives = self._passives(joint)
        hinges = [replace(hinge, friction=passives.friction) for hinge in ball_hinges(name, origin)]
        if passives.armature:
            self._armature |= {hinge.name: passives.armature for hinge in hinges}
        if passives.armature or passives.friction:
            self._leave_out(
                f"the armature and friction of the ball joint '{name}' are exact only near "
                "its rest posture"
            )
        return hinges

    def _hinge_or_slide(self, joint: int, origin: Array) -> Joint:
        """Return the joint, and record its armature and its spring."""
        model = self._model
        name = self._joint_names[joint]
        in_q = model.jnt_qposadr[joint]
        passives = self._passives(joint)
        if passives.armature:
            self._armature[name] = passives.armature
        if passives.stiffness:
            rest = float(model.qpos_spring[in_q])
            self._springs.append({"joint": name, "stiffness": passives.stiffness, "rest": rest})
        kind = "prismatic" if model.jnt_type[joint] == _SLIDE else "revolute"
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
            damping=passives.damping,
            friction=passives.friction,
        )

    def _add_ball_bushing(self, joint: int) -> None:
        """Give a ball joint's spring and damper as a bushing.

        A bushing acts on the whole rotation, as they do in MuJoCo. The hinges' own would not.
        """
        passives = self._passives(joint)
        if not passives.stiffness and not passives.damping:
            return
        name = self._joint_names[joint]
        first_hinge = self._builder.robot.joints[f"{name}_x"]
        last_hinge = self._builder.robot.joints[f"{name}_z"]
        socket = self._builder.add_frame(f"{name}_socket", first_hinge.parent, first_hinge.origin)
        self._bushings.append(
            {
                "name": name,
                "frames": [last_hinge.child, socket],
                "stiffness": [0, passives.stiffness],
                "damping": [0, passives.damping],
            }
        )

    def _add_sites(self) -> None:
        """Make each site that has a name a frame."""
        model = self._model
        for site in range(model.nsite):
            name = model.site(site).name
            if name:
                link = self._link_names[model.site_bodyid[site]]
                self._builder.add_frame(name, link, site_pose(model, site))

    def _add_visuals(self) -> None:
        for geom, body in enumerate(self._model.geom_bodyid):
            visual = geom_visual(self._compiled, geom, self._builder.robot.folder)
            if visual:
                self._builder.add_visual(self._link_names[body], visual)

    def _add_equality(self, equality: int) -> None:
        model = self._model
        kind = model.eq_type[equality]
        name = model.equality(equality).name or f"equality_{equality}"
        if kind == _JOINT:
            self._add_coupling(equality)
        elif kind in (_CONNECT, _WELD):
            self._add_loop(equality, name)
        else:
            self._leave_out(
                f"the equality '{name}' is left out, since only connect, weld and joint are read"
            )

    def _add_loop(self, equality: int, name: str) -> None:
        """Add a frame at each end of a connect or a weld, and a loop between the two."""
        model = self._model
        is_weld = model.eq_type[equality] == _WELD
        ends = [model.eq_obj1id[equality], model.eq_obj2id[equality]]
        data = model.eq_data[equality]
        if model.eq_objtype[equality] == _SITE:
            bodies = model.site_bodyid[ends]
            origins = [site_pose(model, site) for site in ends]
        elif is_weld:
            # A weld's data begins with the anchor on its second body, and a connect's with the
            # anchor on its first.
            bodies = ends
            origins = [mujoco_pose(data[3:6], data[6:10]), pose(data[:3])]
        else:
            bodies = ends
            origins = [pose(data[:3]), pose(data[3:6])]
        frames = []
        for number, body, origin in zip((1, 2), bodies, origins, strict=True):
            link = self._link_names[body]
            frames.append(self._builder.add_frame(f"{name}_{number}", link, origin))
        self._loops.append({"name": name, "frames": frames, "kind": "weld" if is_weld else "point"})

    def _add_coupling(self, equality: int) -> None:
        """Make one joint follow another or, where the equality names no other, lock it."""
        model = self._model
        follower = model.eq_obj1id[equality]
        leader = model.eq_obj2id[equality]
        name = self._joint_names[follower]
        # MuJoCo's quartic is in the joints' departures from their `ref`.
        coefficients = model.eq_data[equality, :5]
        refs = model.qpos0[model.jnt_qposadr]
        if leader < 0:
            self._locked[name] = float(refs[follower] + coefficients[0])
            return
        quartic = np.polynomial.Polynomial(coefficients)
        departure = np.polynomial.Polynomial([-refs[leader], 1])
        curve = quartic(departure) + refs[follower]
        coupling = Polynomial(self._joint_names[leader], tuple(curve.coef.tolist()))
        self._builder.couple(name, coupling)

    def _input_keys(self) -> dict[str, Any]:
        """Return the keys that give an input to each joint with an actuator, and to no other."""
        robot = self._builder.robot
        bounds = {
            name: pair for name, pair in self._actuator_bounds().items() if name not in self._locked
        }
        # A joint that follows another has no input unless one is declared.
        inputs = [{"name": name, "joint": name} for name in bounds if robot.joints[name].coupling]
        passive = [
            joint.name
            for joint in robot.moving_joints()
            if not (joint.coupling or joint.name in bounds or joint.name in self._locked)
        ]
        return {"input": inputs, "bounds": bounds, "passive": passive}

    def _actuator_bounds(self) -> dict[str, Array]:
        """Return, by joint, the range of the load that all its actuators give together."""
        model = self._model
        bounds: dict[str, Array] = {}
        for actuator in range(model.nu):
            joint = model.actuator_trnid[actuator, 0]
            is_on_joint = model.actuator_trntype[actuator] in _JOINT_TRANSMISSIONS
            if not is_on_joint or model.jnt_type[joint] == _FREE:
                label = model.actuator(actuator).name or actuator
                self._leave_out(
                    f"the actuator '{label}' is left out, since it drives no single joint"
                )
                continue
            name = self._joint_names[joint]
            if model.jnt_type[joint] == _BALL:
                bounds |= {f"{name}_{axis}": np.array(UNBOUNDED) for axis in "xyz"}
                continue
            total = _load_range(model, actuator) + bounds.get(name, 0.0)
            if model.jnt_actfrclimited[joint]:
                total = np.clip(total, *model.jnt_actfrcrange[joint])
            bounds[name] = total
        return bounds

    def _note_other_dynamics(self) -> None:
        """Remark on what the model has that no description can state."""
        model = self._model
        nonlinear = (model.jnt_stiffnesspoly, model.dof_dampingpoly, model.actuator_dampingpoly)
        features = {
            "tendons": model.ntendon,
            "gravity compensation": model.body_gravcomp.any(),
            "fluid forces": model.opt.density or model.opt.viscosity,
            "flexible bodies": model.nflex,
            "the nonlinear terms of springs and dampers": any(terms.any() for terms in nonlinear),
        }
        used = [name for name, is_used in features.items() if is_used]
        if used:
            self._leave_out(f"these are left out of the dynamics: {listed(used)}")
        if model.geom_contype.any():
            self._remarks.ignored.append("Contact between shapes is left out.")
        if model.jnt_limited.any():
            self._remarks.ignored.append(
                "Joint limits stop nothing, unless a plant file says stops = true."
            )
