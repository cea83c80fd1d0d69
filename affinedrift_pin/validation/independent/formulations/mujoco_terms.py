"""The tree's mass matrix, weight and velocity loads, from MuJoCo's recursive Newton-Euler
algorithm.

MuJoCo's constraints and friction are soft and its muscles are other muscles, so none of them is
used.
"""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry import Array, cross
from ..mechanism import Mechanism, State


def _quaternion(rotation: Array) -> Array:
    return np.asarray(Rotation.from_matrix(rotation).as_quat(scalar_first=True))


class MujocoTree:
    """Every joint is independent in MuJoCo's model, and a floating joint is three slides and a
    ball.
    """

    def __init__(self, mujoco: Any, mechanism: Mechanism) -> None:
        self._mujoco = mujoco
        self._mechanism = mechanism
        spec = mujoco.MjSpec()
        joint_types = mujoco.mjtJoint
        made = [spec.worldbody]
        for index, body in enumerate(mechanism.bodies[1:], start=1):
            pose = {"pos": body.origin[:3, 3], "quat": _quaternion(body.origin[:3, :3])}
            made.append(added := made[body.parent].add_body(name=str(index), **pose))
            # The compiler refuses massless links and point masses, so the real values go in
            # afterwards. These stand-ins are off-centre and turned, or it would take short cuts
            # that outlive them.
            added.explicitinertial = True
            added.mass = 1.0
            added.inertia = [1.0, 1.1, 1.2]
            added.ipos = [0.1, 0.2, 0.3]
            added.iquat = [0.5, 0.5, 0.5, 0.5]
            if body.kind == "free":
                for axis in np.eye(3):
                    added.add_joint(type=joint_types.mjJNT_SLIDE, axis=axis)
                added.add_joint(type=joint_types.mjJNT_BALL)
            elif body.kind != "fixed":
                kind = joint_types.mjJNT_SLIDE if body.kind == "slide" else joint_types.mjJNT_HINGE
                added.add_joint(type=kind, axis=body.axis)
        self._model = model = spec.compile()
        self._data = mujoco.MjData(model)
        #: Per moving body: the body, and where its joints start in qpos and in qvel.
        self._moving = []
        for index, body in enumerate(mechanism.bodies[1:], start=1):
            own = model.body(str(index))
            moments, axes = np.linalg.eigh(body.inertia)
            own.mass[:] = body.mass
            own.ipos[:] = body.com
            own.inertia[:] = moments
            own.iquat[:] = _quaternion(axes * np.linalg.det(axes))
            if body.kind != "fixed":
                self._moving.append(
                    (body, int(model.jnt_qposadr[own.jntadr[0]]), int(own.dofadr[0]))
                )

    def _needed(self, velocity: Array, acceleration: Array, gravity: Array) -> Array:
        """The generalised force that this motion needs, at the posture already set."""
        model = self._model
        data = self._data
        force = np.zeros(self._model.nv)
        model.opt.gravity[:] = gravity
        data.qvel[:] = velocity
        data.qacc[:] = acceleration
        self._mujoco.mj_comVel(model, data)
        self._mujoco.mj_rne(model, data, 1, force)
        return force

    def rigid_terms(self, state: State) -> tuple[Array, Array, Array]:
        """M without armature, and the loads of gravity and velocity, in the mechanism's
        coordinates.
        """
        model = self._model
        data = self._data
        # MuJoCo's velocity is spread v, and its acceleration spread a + turning.
        spread = np.zeros((model.nv, len(state.v)))
        (turning, still) = np.zeros((2, model.nv))
        for body, place, dof in self._moving:
            if body.kind == "free":
                pose = body.free_pose(state.q)
                twist = state.v[body.columns]
                data.qpos[place : place + 7] = np.r_[pose[:3, 3], _quaternion(pose[:3, :3])]
                spread[dof : dof + 6, body.columns] = np.eye(6)
                spread[dof : dof + 3, body.column : body.column + 3] = pose[:3, :3]
                turning[dof : dof + 3] = pose[:3, :3] @ cross(twist[3:], twist[:3])
            else:
                here = body.at(state.q)
                data.qpos[place] = here.position(state.q)
                spread[dof, body.column] = here.multiplier
                turning[dof] = here.curvature * state.v[body.column] ** 2
        self._mujoco.mj_kinematics(model, data)
        self._mujoco.mj_comPos(model, data)
        weightless = np.zeros(3)
        mass = np.array([self._needed(still, column, weightless) for column in spread.T]) @ spread
        weight = -self._needed(still, still, self._mechanism.gravity) @ spread
        return mass, weight, -self._needed(spread @ state.v, turning, weightless) @ spread
