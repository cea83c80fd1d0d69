"""The tree's mass matrix, weight and velocity loads, from MuJoCo's recursive Newton-Euler.

MuJoCo's constraints and friction are soft and its muscles follow other laws, so none of them is
used.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..bodies import Body
from ..geometry import Array, cross
from ..mechanism import Mechanism, RigidTerms, State

_WEIGHTLESS = np.zeros(3)


class _Joint(NamedTuple):
    """A moving body, and where its joint starts in MuJoCo's qpos and qvel."""

    body: Body
    qpos: int
    dof: int


def _quaternion(rotation: Array) -> Array:
    """Return a rotation matrix as MuJoCo's w, x, y, z."""
    return np.asarray(Rotation.from_matrix(rotation).as_quat(scalar_first=True))


def _compiled(mujoco: Any, mechanism: Mechanism) -> Any:
    """Return the tree as an `MjModel` with stand-in inertias. Bodies are named by their index."""
    spec = mujoco.MjSpec()
    joint_types = mujoco.mjtJoint
    nodes = [spec.worldbody]
    for index, body in enumerate(mechanism.bodies[1:], start=1):
        node = nodes[body.parent].add_body(
            name=str(index),
            pos=body.origin[:3, 3],
            quat=_quaternion(body.origin[:3, :3]),
        )
        nodes.append(node)
        # The compiler refuses massless links and point masses, so the real values go in
        # afterwards. These stand-ins are off-centre and turned, or it would take short cuts
        # that outlive them.
        node.explicitinertial = True
        node.mass = 1.0
        node.inertia = [1.0, 1.1, 1.2]
        node.ipos = [0.1, 0.2, 0.3]
        node.iquat = [0.5, 0.5, 0.5, 0.5]
        if body.kind == "floating":
            for axis in np.eye(3):
                node.add_joint(type=joint_types.mjJNT_SLIDE, axis=axis)
            node.add_joint(type=joint_types.mjJNT_BALL)
        elif body.kind == "prismatic":
            node.add_joint(type=joint_types.mjJNT_SLIDE, axis=body.axis)
        elif body.kind == "revolute":
            node.add_joint(type=joint_types.mjJNT_HINGE, axis=body.axis)
    return spec.compile()


class MujocoTree:
    """A mechanism's tree as a MuJoCo model.

    Every joint is independent in that model, and a floating joint is three slides and a ball.
    """

    def __init__(self, mujoco: Any, mechanism: Mechanism) -> None:
        self._mujoco = mujoco
        self._gravity = mechanism.gravity
        self._model = _compiled(mujoco, mechanism)
        self._data = mujoco.MjData(self._model)
        self._joints = []
        for index, body in enumerate(mechanism.bodies[1:], start=1):
            node = self._model.body(str(index))
            moments, axes = np.linalg.eigh(body.inertia)
            right_handed = axes * np.linalg.det(axes)
            node.mass[:] = body.mass
            node.ipos[:] = body.com
            node.inertia[:] = moments
            node.iquat[:] = _quaternion(right_handed)
            if body.kind != "fixed":
                qpos = self._model.jnt_qposadr[node.jntadr[0]]
                self._joints.append(_Joint(body, qpos, node.dofadr[0]))

    def rigid_terms(self, state: State) -> RigidTerms:
        """Return the rigid-body terms, in the mechanism's coordinates."""
        jacobian, bias = self._set_posture(state)
        zero = np.zeros_like(bias)
        mass = [self._inverse_dynamics(zero, column, _WEIGHTLESS) for column in jacobian.T]
        against_gravity = self._inverse_dynamics(zero, zero, self._gravity)
        against_velocity = self._inverse_dynamics(jacobian @ state.v, bias, _WEIGHTLESS)
        return RigidTerms(
            mass=np.array(mass) @ jacobian,
            gravity=-against_gravity @ jacobian,
            velocity=-against_velocity @ jacobian,
        )

    def _set_posture(self, state: State) -> tuple[Array, Array]:
        """Put MuJoCo at this posture, and return the Jacobian and the bias of its coordinates.

        MuJoCo's velocity is jacobian v, and its acceleration is jacobian a + bias.
        """
        model = self._model
        data = self._data
        jacobian = np.zeros((model.nv, len(state.v)))
        bias = np.zeros(model.nv)
        for body, qpos, dof in self._joints:
            if body.kind == "floating":
                pose = body.floating_pose(state.q)
                axes = pose[:3, :3]
                twist = state.v[body.columns]
                data.qpos[qpos : qpos + 7] = np.r_[pose[:3, 3], _quaternion(axes)]
                # The slides run along the joint's axes, and the ball turns in the body's.
                block = np.eye(6)
                block[:3, :3] = axes
                jacobian[dof : dof + 6, body.columns] = block
                bias[dof : dof + 3] = axes @ cross(twist[3:], twist[:3])
            else:
                here = body.at(state.q)
                data.qpos[qpos] = here.position(state.q)
                jacobian[dof, body.v_index] = here.multiplier
                bias[dof] = here.curvature * state.v[body.v_index] ** 2
        self._mujoco.mj_kinematics(model, data)
        self._mujoco.mj_comPos(model, data)
        return jacobian, bias

    def _inverse_dynamics(self, velocity: Array, acceleration: Array, gravity: Array) -> Array:
        """Return the generalised force that this motion needs, at the posture already set."""
        model = self._model
        data = self._data
        force = np.zeros(model.nv)
        model.opt.gravity[:] = gravity
        data.qvel[:] = velocity
        data.qacc[:] = acceleration
        self._mujoco.mj_comVel(model, data)
        self._mujoco.mj_rne(model, data, 1, force)
        return force
