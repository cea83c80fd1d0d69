"""The actuators of an MJCF model, as inputs in their own order.

An input is what the actuator delivers, whatever servo or filter leads to that. On a hinge or a
slide it is the joint's load, and has the joint's name. Any other is the actuator's own force.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from ...core.arrays import Array
from ..spec import UNBOUNDED
from .mjcf_tendons import fixed_ratios, is_wrapped, tendon_name
from .mjcf_tree import MjcfTree

# MuJoCo's own numbers, from mjtTrn, mjtDyn and mjtGain.
_JOINT, _JOINT_IN_PARENT, _SLIDER_CRANK, _TENDON, _SITE, _ADHESION, _ROTATION = range(7)
_DIRECT, _INTEGRATOR, _FILTER, _EXACT_FILTER = range(4)
_FIXED_GAIN = 0
_MUSCLE_GAIN = 2


def _gear(model: Any, actuator: int) -> Array:
    return np.asarray(model.actuator_gear[model.actuator_outadr[actuator]])


def add_their_rotors(model: Any) -> None:
    """Add each actuator's armature and damping, through its gear, to its joint's or tendon's."""
    for actuator, (target, _) in enumerate(model.actuator_trnid):
        square = _gear(model, actuator)[0] ** 2
        armature = square * model.actuator_armature[actuator]
        damping = square * model.actuator_damping[actuator]
        if model.actuator_trntype[actuator] in (_JOINT, _JOINT_IN_PARENT):
            model.dof_armature[model.jnt_dofadr[target]] += armature
            model.dof_damping[model.jnt_dofadr[target]] += damping
        elif model.actuator_trntype[actuator] == _TENDON:
            model.tendon_armature[target] += armature
            model.tendon_damping[target] += damping


def add_actuators(tree: MjcfTree, bits: Any) -> dict[str, Any]:
    """Add the tables of the inputs, and return the keys that go with them.

    `bits` is `mujoco.mjtDisableBit`.
    """
    model = tree.model
    flags = model.opt.disableflags
    inputs = _Inputs(tree)
    for actuator in range(0 if flags & int(bits.mjDSBL_ACTUATION) else model.nactuator):
        group = int(model.actuator_group[actuator])
        if group < 0 or not model.opt.disableactuator >> group & 1:
            is_clamped = not flags & int(bits.mjDSBL_CLAMPCTRL)
            inputs.add(actuator, _force_range(model, actuator, is_clamped))
    return inputs.keys()


def _force_range(model: Any, actuator: int, is_clamped: bool) -> Array:
    """Return the least and the greatest force of an actuator, before its gear."""
    force = np.array(UNBOUNDED)
    dynamics = model.actuator_dyntype[actuator]
    gain = model.actuator_gainprm[actuator, 0]
    # A servo's force depends on the state, so its control bounds nothing.
    is_motor = model.actuator_gaintype[actuator] == _FIXED_GAIN
    if is_motor and not model.actuator_biastype[actuator]:
        drive = np.array(UNBOUNDED)
        control = model.actuator_ctrladr[actuator]
        follows_control = dynamics in (_DIRECT, _FILTER, _EXACT_FILTER)
        if follows_control and is_clamped and model.actuator_ctrllimited[control]:
            drive = model.actuator_ctrlrange[control]
        if dynamics != _DIRECT and model.actuator_actlimited[actuator]:
            drive = np.clip(drive, *model.actuator_actrange[actuator])
        force = _scaled(drive, gain)
    elif model.actuator_gaintype[actuator] == _MUSCLE_GAIN:
        force[1] = 0.0  # it only pulls
    if model.actuator_forcelimited[actuator]:
        force = np.clip(force, *model.actuator_forcerange[actuator])
    return force


def _scaled(bounds: Array, factor: float) -> Array:
    return np.sort(bounds * factor) if factor else np.zeros(2)


class _Inputs:
    """Gathers the inputs, actuator by actuator."""

    def __init__(self, tree: MjcfTree) -> None:
        self._tree = tree
        self._order: list[str] = []
        #: By hinge or slide, the range of the load that all its actuators give together.
        self._joint_loads: dict[int, Array] = {}
        #: By ball joint, the axis of each of its actuators.
        self._ball_axes: dict[int, list[Array]] = defaultdict(list)

    def add(self, actuator: int, force: Array) -> None:
        """Add an actuator whose force has this range."""
        tree = self._tree
        model = tree.model
        kind = model.actuator_trntype[actuator]
        target, reference = model.actuator_trnid[actuator].tolist()
        gear = _gear(model, actuator)
        name = model.actuator(actuator).name or f"actuator_{actuator}"
        is_on_joint = kind in (_JOINT, _JOINT_IN_PARENT) or (kind == _ROTATION and reference < 0)
        on = tree.joint_kind(target) if is_on_joint else ""
        if on in ("hinge", "slide"):
            self._order.append(tree.joint_names[target])
            self._joint_loads[target] = _scaled(force, gear[0]) + self._joint_loads.get(target, 0)
        elif on == "ball":
            self._order += _hinge_names(tree, target)
            self._ball_axes[target] += list(np.eye(3)) if kind == _ROTATION else [gear[:3]]
        elif on == "free" and (axes := _axes_on_a_free_joint(kind, gear)):
            frame = tree.link_names[model.jnt_bodyid[target]]
            self._declare(name, frame=frame, wrench=gear, axes=axes, bounds=force)
        elif kind == _SITE and reference < 0:
            self._declare(
                name, frame=tree.site_frame(target), wrench=gear, axes="body", bounds=force
            )
        elif kind == _TENDON:
            self._add_on_tendon(name, target, gear[0], force)
        elif kind == _ADHESION:
            tree.cannot_read("adhesion", f"the actuator '{name}', which acts through contacts")
        else:
            tree.cannot_read("transmission", f"the transmission of the actuator '{name}'")

    def _add_on_tendon(self, name: str, tendon: int, gear: float, force: Array) -> None:
        tree = self._tree
        model = tree.model
        if model.tendon_actfrclimited[tendon]:
            force = np.clip(force, *model.tendon_actfrcrange[tendon])
        ratios = fixed_ratios(tree, tendon)
        if gear and any(ratios.values()):
            tree.add_table(
                "transmission",
                motors=[self._own_name(name)],
                joints=list(ratios),
                ratios=[[gear * ratio for ratio in ratios.values()]],
                bounds=[force],
            )
        elif is_wrapped(model, tendon):
            tree.cannot_read("wrapping", f"the actuator '{name}', whose tendon wraps round a shape")
        else:
            self._declare(name, tendon=tendon_name(model, tendon), gear=gear, bounds=force)

    def _declare(self, name: str, **table: object) -> None:
        self._tree.add_table("input", name=self._own_name(name), **table)

    def _own_name(self, name: str) -> str:
        """Give an input the next place, and a name that no joint or other input has."""
        while name in self._tree.robot.joints or name in self._order:
            name += "_motor"
        self._order.append(name)
        return name

    def keys(self) -> dict[str, Any]:
        """Return the keys that give an input to each joint with an actuator, and to no other."""
        tree = self._tree
        model = tree.model
        bounds = {}
        for joint, load in self._joint_loads.items():
            if model.jnt_actfrclimited[joint]:
                load = np.clip(load, *model.jnt_actfrcrange[joint])
            bounds[tree.joint_names[joint]] = load
        for joint, axes in self._ball_axes.items():
            if np.linalg.matrix_rank(axes) == 3:
                bounds |= dict.fromkeys(_hinge_names(tree, joint), np.array(UNBOUNDED))
            else:
                part = (
                    f"the actuators of '{tree.joint_names[joint]}', which cannot turn it every way"
                )
                tree.cannot_read("transmission", part)

        # A joint that follows another, or that a motor drives, has no input unless one is declared.
        geared = {joint for table in tree.tables["transmission"] for joint in table["joints"]}
        passive = []
        for moving in tree.robot.moving_joints():
            name = moving.name
            if name not in bounds and not moving.coupling:
                passive.append(name)
            elif name in bounds and (moving.coupling or name in geared):
                tree.add_table("input", name=name, joint=name)
        order = list(dict.fromkeys(self._order))
        return {"bounds": bounds, "passive": passive, "input_order": order}


def _hinge_names(tree: MjcfTree, ball: int) -> list[str]:
    return [f"{tree.joint_names[ball]}_{axis}" for axis in "xyz"]


def _axes_on_a_free_joint(kind: int, gear: Array) -> str | None:
    """Name the axes of an actuator's wrench, or return None if its force and couple differ in that.

    The force is always in the world's axes.
    """
    if kind == _JOINT_IN_PARENT or not gear[3:].any():
        return "world"
    return None if gear[:3].any() else "body"
