"""What is fitted, in forms that stay physical.

Each block maps its own unknowns x to its part of Δθ. x is zero at the given model, and one where
the model would be about as wrong as models are.
"""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import pinocchio as pin

from ..core.arrays import Array
from ..description.description import Description
from ..description.spec import PayloadSpec
from ..plant.model_builder import spatial_inertia
from ..plant.plant import Plant
from .equations import body_columns, fitted_shafts, joint_columns

# Of the typical length: a point mass can be stretched only once it has some size.
_LEAST_SIZE = 0.01
# The limit on a body's scaled unknowns, which keeps their exponentials finite during the search.
_MOST_CHANGE = 20
# Of the robot's mass: from no mass at all, a search settles on a light payload that is far away.
_LEAST_START_MASS = 0.01
# How far inside its bound an unknown starts.
_INSIDE_BOUND = 1e-3
_BODY_NAMES = ("mass", "com_x", "com_y", "com_z", "ixx", "ixy", "iyy", "ixz", "iyz", "izz")
_LOWER_TRIANGLE = np.tril_indices(3)
_ABOVE_DIAGONAL = np.triu_indices(3, 1)


class Block(Protocol):
    """A group of parameters that are fitted through the same unknowns."""

    #: Where it acts in Δθ.
    columns: Array
    #: The least value of each unknown.
    lower_bounds: Array
    #: Where the search for them begins.
    start: Array
    #: Of what `values` gives.
    names: list[str]

    def change(self, x: Array) -> Array:
        """Return its part of Δθ."""

    def values(self, x: Array) -> Array:
        """Return the parameters as they are reported, in SI units."""

    def applied(self, x: Array, description: Description) -> Description:
        """Return the description with these parameters in it."""


class _RigidBody(NamedTuple):
    """A mass, its centre (3,) and its inertia (3, 3) about that, in the frame of its joint."""

    mass: float
    com: Array
    inertia: Array

    def dynamic_parameters(self) -> Array:
        """Return Pinocchio's ten: the mass, the first moment and the inertia about the joint."""
        mass, com, inertia = self
        parallel_axis = com @ com * np.eye(3) - np.outer(com, com)
        about_joint = inertia + mass * parallel_axis
        return np.concatenate([[mass], mass * com, about_joint[_LOWER_TRIANGLE]])


class BodyBlock:
    """One of Pinocchio's bodies, with another mass, moved and stretched.

    The unknowns, times `spread`, are the logarithm of the mass's factor, three shifts, and the
    three logarithmic scalings and three shears of its shape. The fitted body goes on the first of
    its links, and the others are emptied.
    """

    def __init__(self, plant: Plant, body: int, spread: float) -> None:
        tree = plant.tree
        self._spread = spread
        self._length = tree.length
        self._links = [name for name in plant.robot.links if tree.carrier(name) == body]
        self._first_link = tree.built.joints[body - 1].child
        whole = pin.Inertia.Zero()
        for name in self._links:
            placement = tree.model.frames[tree.frame_id(name)].placement
            whole += placement.act(spatial_inertia(plant.robot.links[name]))
        self.mass = float(whole.mass)
        self._com = np.array(whole.lever)
        self._given = np.array(whole.toDynamicParameters())

        # The shape is a square root of the covariance of the body's mass about its centre.
        second_moment = np.trace(whole.inertia) / 2 * np.eye(3) - whole.inertia
        variances, axes = np.linalg.eigh(second_moment / (self.mass or 1))
        least_variance = (_LEAST_SIZE * tree.length) ** 2
        self._shape = axes * np.sqrt(np.maximum(variances, least_variance))

        self.columns = body_columns(body)
        self.lower_bounds = np.full(len(_BODY_NAMES), -np.inf)
        self.start = np.zeros(len(_BODY_NAMES))
        self.names = [f"{self._first_link}.{name}" for name in _BODY_NAMES]

    def _body(self, x: Array) -> _RigidBody:
        x = np.clip(self._spread * x, -_MOST_CHANGE, _MOST_CHANGE)
        mass = float(self.mass * np.exp(x[0]))
        com = self._com + self._length * x[1:4] / 3
        stretch = np.diag(np.exp(x[4:7]))
        stretch[_ABOVE_DIAGONAL] = x[7:]
        shape = self._shape @ stretch
        second_moment = mass * shape @ shape.T
        inertia = np.trace(second_moment) * np.eye(3) - second_moment
        return _RigidBody(mass, com, inertia)

    def change(self, x: Array) -> Array:
        return np.asarray(self._body(x).dynamic_parameters() - self._given)

    def values(self, x: Array) -> Array:
        mass, com, inertia = self._body(x)
        return np.concatenate([[mass], com, inertia[_LOWER_TRIANGLE]])

    def applied(self, x: Array, description: Description) -> Description:
        links = description.robot.links
        mass, com, inertia = self._body(x)
        emptied = [replace(links[name], mass=0.0, inertia=np.zeros((3, 3))) for name in self._links]
        fitted = replace(links[self._first_link], mass=mass, com=com, inertia=inertia)
        return description.changed(description.robot.updated([*emptied, fitted]))


class PayloadBlock:
    """A point mass on a link.

    The unknowns are its mass over the whole robot's, and its position in typical lengths. So its
    mass is hardly held back, and the links do not take it for theirs.
    """

    def __init__(self, plant: Plant, link: str, guess: Array) -> None:
        """`guess` is the change in the carrying body's ten parameters that would suit the data."""
        tree = plant.tree
        length = tree.length
        self._link = link
        self._scales = np.array([tree.robot.mass, length, length, length])
        placement = tree.model.frames[tree.frame_id(link)].placement
        self._link_pose = np.array(placement.homogeneous)  # in the body's frame
        self.columns = body_columns(tree.carrier(link))
        self.lower_bounds = np.array([0, -np.inf, -np.inf, -np.inf])
        self.names = ["payload.mass", "payload.x", "payload.y", "payload.z"]

        mass = max(guess[0], _LEAST_START_MASS * tree.robot.mass)
        in_body = guess[1:4] / mass
        in_link = np.linalg.inv(self._link_pose) @ [*in_body, 1.0]
        position = np.clip(in_link[:3], -length, length)
        self.start = np.r_[mass, position] / self._scales

    def change(self, x: Array) -> Array:
        mass, *position = self.values(x)
        in_body = self._link_pose @ [*position, 1.0]
        return _RigidBody(mass, in_body[:3], np.zeros((3, 3))).dynamic_parameters()

    def values(self, x: Array) -> Array:
        return np.asarray(x * self._scales)

    def applied(self, x: Array, description: Description) -> Description:
        mass, *position = self.values(x).tolist()
        name = "payload"
        while name in description.with_frames().links:
            name += "_2"
        payload = PayloadSpec(name=name, frame=self._link, mass=mass, xyz=tuple(position))
        return description.changed(payload=(*description.spec.payload, payload))


class JointBlock:
    """One of the `JOINT_TERMS`, for all its joints and motors. Only an offset may be negative.

    The unknowns are its changes over `spreads` (shafts,), the sizes at which it matters greatly.
    """

    def __init__(self, plant: Plant, term: str, spreads: Array) -> None:
        self._term = term
        self._motor_key = "inertia" if term == "armature" else term
        self._shafts = fitted_shafts(plant, term)
        self._spreads = spreads
        # A torque grows with the gear, and one that depends on a rate with its square.
        power = 1 if term == "friction" else 2
        self._gearing = np.array([shaft.gear**power for shaft in self._shafts])
        motors = {motor.name: motor for motor in plant.tree.motors}
        given = []
        self.names = []
        for shaft in self._shafts:
            if shaft.is_motor:
                given.append(getattr(motors[shaft.name], self._motor_key))
            else:
                in_model = getattr(plant.tree.robot.joints[shaft.name], term, 0.0)
                given.append(getattr(plant.spec, term).get(shaft.name, in_model))
            self.names.append(f"{shaft.name}.{self._motor_key if shaft.is_motor else term}")
        self._given = np.array(given)
        self._least_value = -np.inf if term == "offset" else 0.0
        self.columns = joint_columns(plant, term)
        self.lower_bounds = (self._least_value - self._given) * self._gearing / spreads
        self.start = np.maximum(self.lower_bounds + _INSIDE_BOUND, 0.0)

    def change(self, x: Array) -> Array:
        return np.asarray(x * self._spreads)

    def values(self, x: Array) -> Array:
        return np.asarray(self._given + self.change(x) / self._gearing)

    def applied(self, x: Array, description: Description) -> Description:
        # Rounding may take a value that is at its bound just past it.
        values = np.maximum(self.values(x), self._least_value).tolist()
        pairs = list(zip(self._shafts, values, strict=True))
        of_joints = {shaft.name: value for shaft, value in pairs if not shaft.is_motor}
        of_motors = {shaft.name: value for shaft, value in pairs if shaft.is_motor}
        tables = []
        for table in description.spec.transmission:
            own = tuple(of_motors.get(name, 0.0) for name in table.motors)
            tables.append(table.model_copy(update={self._motor_key: own}) if of_motors else table)
        declared = getattr(description.spec, self._term)
        return description.changed(
            None, transmission=tuple(tables), **{self._term: declared | of_joints}
        )
