"""Read MJCF. MuJoCo compiles the file, so that defaults, includes and shapes' inertias mean what
they do there.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ...core.errors import import_extra, listed, located
from ...core.files import checked_head
from ...core.schema import parse
from ..couplings import Polynomial
from ..description import Description, Remarks
from ..robot import Joint, Link, Visual, pose
from ..spec import WORLD, PlantSpec
from .capped import run_capped
from .chains import TreeBuilder, ball_hinges
from .expansion import CompiledMjcf, compiled_mjcf
from .xml_tree import MOST_MEGABYTES

_FREE, _BALL, _SLIDE, _HINGE = range(4)
_CONNECT, _WELD, _JOINT = range(3)
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)
_SITE = 6  # MuJoCo's number for that type of object
_LAST_DRAWN_GROUP = 2  # by convention, higher groups are for collision


def read_mjcf(path: Path) -> Description:
    checked_head(path, MOST_MEGABYTES)
    mujoco = import_extra("mujoco", "mujoco")
    remarks = Remarks()
    with located(path):
        compiled = run_capped(compiled_mjcf, path.resolve())
        if missing := compiled.missing_meshes:
            message = f"{path}: these meshes are missing, and are not drawn: {listed(missing)}."
            remarks.note("missing_meshes", message, meshes=missing)
        _fold_in_options(compiled.model, mujoco.mjtDisableBit)
        return _Translation(compiled, path, remarks).description()


def _fold_in_options(model: Any, bits: Any) -> None:
    """Put what the actuators add, and what the flags switch off, into the arrays that are read."""
    for k in np.flatnonzero(model.actuator_trntype <= 1):
        in_v = model.jnt_dofadr[model.actuator_trnid[k, 0]]
        gear = model.actuator_gear[k, 0]
        model.dof_armature[in_v] += gear**2 * model.actuator_armature[k]
        model.dof_damping[in_v] += gear**2 * model.actuator_damping[k]
    switched = (
        (int(bits.mjDSBL_GRAVITY), model.opt.gravity),
        (int(bits.mjDSBL_SPRING), model.jnt_stiffness),
        (int(bits.mjDSBL_DAMPER), model.dof_damping),
        (int(bits.mjDSBL_CONSTRAINT) | int(bits.mjDSBL_FRICTIONLOSS), model.dof_frictionloss),
        (int(bits.mjDSBL_CONSTRAINT) | int(bits.mjDSBL_EQUALITY), model.eq_active0),
    )
    for flags, values in switched:
        if model.opt.disableflags & flags:
            values[:] = 0


def _pose(position: Array, quaternion: Array | None = None) -> Array:
    """MuJoCo's quaternions begin with w."""
    transform = pose(position)
    if quaternion is not None:
        transform[:3, :3] = Rotation.from_quat(quaternion, scalar_first=True).as_matrix()
    return transform


class _Translation:
    def __init__(self, compiled: CompiledMjcf, path: Path, remarks: Remarks) -> None:
        model = self._model = compiled.model
        self._mesh_files = compiled.mesh_files
        self._path = path
        self._remarks = remarks
        self._builder = TreeBuilder(compiled.name or path.stem, path.resolve().parent)
        self._links = [WORLD]
        self._joints = [model.joint(k).name or f"joint_{k}" for k in range(model.njnt)]
        self._keys: dict[str, Any] = {
            "spring": [],
            "bushing": [],
            "loop": [],
            "passive": [],
            "armature": {},
            "bounds": {},
            "locked": {},
        }

    def description(self) -> Description:
        model = self._model
        for body in range(1, model.nbody):
            self._add_body(body)
        for k in range(model.nsite):
            if name := model.site(k).name:
                self._builder.add_frame(
                    name,
                    self._links[model.site_bodyid[k]],
                    _pose(model.site_pos[k], model.site_quat[k]),
                )
        for geom in np.flatnonzero(model.geom_group <= _LAST_DRAWN_GROUP).tolist():
            if visual := self._visual(geom):
                self._builder.add_visual(self._links[model.geom_bodyid[geom]], visual)
        for equality in np.flatnonzero(model.eq_active0).tolist():
            self._add_equality(equality)
        self._add_inputs()
        self._note_what_is_left_out()
        spec = parse(PlantSpec, self._keys | {"gravity": model.opt.gravity.tolist()})
        return Description(self._builder.robot, spec, remarks=self._remarks)

    def _leave_out(self, what: str) -> None:
        self._remarks.note("left_out", f"{self._path}: {what}.", what=what)

    def _add_body(self, body: int) -> None:
        model = self._model
        builder = self._builder
        axes = _pose(np.zeros(3), model.body_iquat[body])[:3, :3]
        name = builder.free_name(model.body(body).name or f"body_{body}")
        link = Link(
            name,
            float(model.body_mass[body]),
            model.body_ipos[body].copy(),
            axes * model.body_inertia[body] @ axes.T,
        )
        parent = self._links[model.body_parentid[body]]
        origin = _pose(model.body_pos[body], model.body_quat[body])
        own = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        chain: list[Joint] = []
        centre = np.zeros(3)
        for k in own:
            if model.jnt_type[k] == _FREE:
                origin = np.eye(4)  # its coordinates are the body's place in the world
            chain += self._joint(k, pose(model.jnt_pos[k] - centre))
            centre = model.jnt_pos[k]
        builder.attach(link, parent, origin, chain, pose(-centre))
        self._links.append(name)
        for k in own:
            if model.jnt_type[k] == _BALL:
                self._add_ball_passives(k)

    def _joint(self, k: int, origin: Array) -> list[Joint]:
        model = self._model
        name = self._joints[k]
        kind = model.jnt_type[k]
        in_v = model.jnt_dofadr[k]
        in_q = model.jnt_qposadr[k]
        armature, damping, friction = (
            float(x[in_v]) for x in (model.dof_armature, model.dof_damping, model.dof_frictionloss)
        )
        if kind == _FREE:
            if armature or damping or friction or model.jnt_stiffness[k]:
                self._leave_out(
                    f"the armature, damping, friction and spring of the free joint '{name}' are "
                    "left out"
                )
            return [Joint(name, "floating", "", "")]
        if kind == _BALL:
            hinges = [replace(hinge, friction=friction) for hinge in ball_hinges(name, origin)]
            self._keys["armature"] |= {hinge.name: armature for hinge in hinges if armature}
            if armature or friction:
                self._leave_out(
                    f"the armature and friction of the ball joint '{name}' are exact only near "
                    "its rest posture"
                )
            return hinges
        self._keys["armature"] |= {name: armature} if armature else {}
        if model.jnt_stiffness[k]:
            self._keys["spring"].append(
                {
                    "joint": name,
                    "stiffness": float(model.jnt_stiffness[k]),
                    "rest": float(model.qpos_spring[in_q]),
                }
            )
        # The model is drawn with the joint at `ref`, so the joint's zero lies that far back.
        axis = model.jnt_axis[k].copy()
        back = -model.qpos0[in_q] * axis
        origin = (
            origin
            @ pin.exp6(np.r_[back, 0, 0, 0] if kind == _SLIDE else np.r_[0, 0, 0, back]).homogeneous
        )
        lower, upper = model.jnt_range[k].tolist() if model.jnt_limited[k] else (-np.inf, np.inf)
        joint_kind = "prismatic" if kind == _SLIDE else "revolute"
        return [
            Joint(
                name,
                joint_kind,
                "",
                "",
                origin,
                axis,
                lower,
                upper,
                damping=damping,
                friction=friction,
            )
        ]

    def _add_ball_passives(self, k: int) -> None:
        """A bushing acts on the whole rotation, as MuJoCo's spring and damper do, where hinges' own
        would not.
        """
        name = self._joints[k]
        joints = self._builder.robot.joints
        stiffness = float(self._model.jnt_stiffness[k])
        damping = float(self._model.dof_damping[self._model.jnt_dofadr[k]])
        if stiffness or damping:
            socket = self._builder.add_frame(
                f"{name}_socket", joints[f"{name}_x"].parent, joints[f"{name}_x"].origin
            )
            frames = [joints[f"{name}_z"].child, socket]
            self._keys["bushing"].append(
                {
                    "name": name,
                    "frames": frames,
                    "stiffness": [0, stiffness],
                    "damping": [0, damping],
                }
            )

    def _add_equality(self, k: int) -> None:
        model = self._model
        builder = self._builder
        kind = model.eq_type[k]
        values = model.eq_data[k]
        name = model.equality(k).name or f"equality_{k}"
        first = model.eq_obj1id[k]
        second = model.eq_obj2id[k]
        if kind == _JOINT:
            self._add_coupling(first, second, values[:5])
        elif kind in (_CONNECT, _WELD):
            if model.eq_objtype[k] == _SITE:
                ends = [
                    (model.site_bodyid[x], _pose(model.site_pos[x], model.site_quat[x]))
                    for x in (first, second)
                ]
            elif kind == _CONNECT:
                ends = [(first, _pose(values[:3])), (second, _pose(values[3:6]))]
            else:
                ends = [(first, _pose(values[3:6], values[6:10])), (second, _pose(values[:3]))]
            frames = [
                builder.add_frame(f"{name}_{n}", self._links[body], at)
                for n, (body, at) in enumerate(ends, 1)
            ]
            self._keys["loop"].append(
                {"name": name, "frames": frames, "kind": "point" if kind == _CONNECT else "weld"}
            )
        else:
            self._leave_out(
                f"the equality '{name}' is left out, since only connect, weld and joint are read"
            )

    def _add_coupling(self, follower: int, leader: int, coefficients: Array) -> None:
        """MuJoCo's polynomial is in the joints' departures from their `ref`."""
        rest = self._model.qpos0[self._model.jnt_qposadr]
        name = self._joints[follower]
        if leader < 0:
            self._keys["locked"][name] = float(rest[follower] + coefficients[0])
            return
        curve = (
            np.polynomial.Polynomial(coefficients)(np.polynomial.Polynomial([-rest[leader], 1]))
            + rest[follower]
        )
        coupling = Polynomial(self._joints[leader], tuple(curve.coef.tolist()))
        robot = self._builder.robot
        self._builder.robot = robot.updated(joints=[replace(robot.joints[name], coupling=coupling)])

    def _add_inputs(self) -> None:
        model = self._model
        joints = self._builder.robot.joints
        bounds = dict[str, Array]()
        for k in range(model.nu):
            joint = model.actuator_trnid[k, 0]
            if model.actuator_trntype[k] > 1 or model.jnt_type[joint] == _FREE:
                self._leave_out(
                    f"the actuator '{model.actuator(k).name or k}' is left out, since it drives "
                    "no single joint"
                )
            elif model.jnt_type[joint] == _BALL:
                bounds |= {f"{self._joints[joint]}_{x}": np.array([-np.inf, np.inf]) for x in "xyz"}
            else:
                name = self._joints[joint]
                total = self._torque_range(k) + bounds.get(self._joints[joint], 0.0)
                bounds[name] = (
                    np.clip(total, *model.jnt_actfrcrange[joint])
                    if model.jnt_actfrclimited[joint]
                    else total
                )
        bounds = {name: pair for name, pair in bounds.items() if name not in self._keys["locked"]}
        self._keys["input"] = [
            {"name": name, "joint": name} for name in bounds if joints[name].coupling
        ]
        self._keys["bounds"] = {name: pair.tolist() for name, pair in bounds.items()}
        moving = [
            x for x in joints.values() if x.kind not in ("fixed", "floating") and not x.coupling
        ]
        self._keys["passive"] = [
            x.name for x in moving if x.name not in bounds and x.name not in self._keys["locked"]
        ]

    def _torque_range(self, k: int) -> Array:
        """A servo's control is a position or a speed, so only a motor's control range bounds its
        force.
        """
        model = self._model
        force = np.array([-np.inf, np.inf])
        if model.actuator_ctrllimited[k] and not (
            model.actuator_gaintype[k] or model.actuator_biastype[k]
        ):
            force = np.sort(model.actuator_ctrlrange[k] * model.actuator_gainprm[k, 0])
        if model.actuator_forcelimited[k]:
            force = np.clip(force, *model.actuator_forcerange[k])
        return np.sort(force * (model.actuator_gear[k, 0] or 1.0))

    def _visual(self, k: int) -> Visual | None:
        model = self._model
        kind = model.geom_type[k]
        size = model.geom_size[k].tolist()
        origin = _pose(model.geom_pos[k], model.geom_quat[k])
        rgba = tuple(
            (
                model.mat_rgba[model.geom_matid[k]]
                if model.geom_matid[k] >= 0
                else model.geom_rgba[k]
            ).tolist()
        )
        if kind == _MESH:
            mesh = model.geom_dataid[k]
            file = self._mesh_files.get(model.mesh(mesh).name)
            # MuJoCo moves each mesh to its own centre and principal axes, and the file does not.
            origin = origin @ np.linalg.inv(_pose(model.mesh_pos[mesh], model.mesh_quat[mesh]))
            name = file and os.path.relpath(file, self._path.resolve().parent)
            return (
                Visual("mesh", tuple(model.mesh_scale[mesh].tolist()), origin, rgba, name)
                if name
                else None
            )
        shapes = {
            _SPHERE: ("sphere", size[:1]),
            _ELLIPSOID: ("sphere", [sum(size) / 3]),
            _CAPSULE: ("capsule", [size[0], 2 * size[1]]),
            _CYLINDER: ("cylinder", [size[0], 2 * size[1]]),
            _BOX: ("box", [2 * half for half in size]),
        }
        return (
            Visual(shapes[kind][0], tuple(shapes[kind][1]), origin, rgba)
            if kind in shapes
            else None
        )

    def _note_what_is_left_out(self) -> None:
        model = self._model
        present = {
            "tendons": model.ntendon,
            "gravity compensation": model.body_gravcomp.any(),
            "fluid forces": model.opt.density or model.opt.viscosity,
            "flexible bodies": model.nflex,
            "the nonlinear terms of springs and dampers": any(
                terms.any()
                for terms in (
                    model.jnt_stiffnesspoly,
                    model.dof_dampingpoly,
                    model.actuator_dampingpoly,
                )
            ),
        }
        if absent := [name for name, is_there in present.items() if is_there]:
            self._leave_out(f"these are left out of the dynamics: {listed(absent)}")
        if model.geom_contype.any():
            self._remarks.ignored.append("Contact between shapes is left out.")
        if model.jnt_limited.any():
            self._remarks.ignored.append(
                "Joint limits stop nothing, unless a plant file says stops = true."
            )
