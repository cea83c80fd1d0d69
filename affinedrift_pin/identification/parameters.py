"""What is fitted, in forms that stay physical. Each block maps its own numbers x to its part of Δθ.

x is zero at the given model, and one where the model would be about as wrong as models are.
"""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pinocchio as pin

from ..core.arrays import Array
from ..description.description import Description
from ..description.spec import PayloadSpec
from ..plant.model_builder import spatial_inertia
from ..plant.plant import Plant
from .equations import JOINT_TERMS, fitted_joints

#: How wrong a model's bodies may be, as a share of their mass and size: guessed, from CAD, and
#: measured.
BODY_SPREADS = (0.3, 0.03, 0.003)
# of the typical length: a point mass can be stretched only once it has some size
_LEAST_SIZE = 0.01
_BODY_NAMES = ("mass", "com_x", "com_y", "com_z", "ixx", "ixy", "iyy", "ixz", "iyz", "izz")
_LOWER_TRIANGLE = np.tril_indices(3)


class Block(Protocol):
    #: Where it acts in Δθ.
    columns: Array
    #: The least value of each of its numbers.
    least: Array
    #: Where the search for them begins.
    start: Array
    #: Of what `values` gives.
    names: list[str]

    def change(self, x: Array) -> Array: ...
    def values(self, x: Array) -> Array: ...
    def applied(self, x: Array, description: Description) -> Description: ...


def _dynamic_parameters(mass: float, com: Array, inertia: Array) -> Array:
    """Pinocchio's ten: mass, first moment, and the inertia about the joint."""
    about_joint = inertia + mass * (com @ com * np.eye(3) - np.outer(com, com))
    return np.concatenate([[mass], mass * com, about_joint[_LOWER_TRIANGLE]])


class BodyBlock:
    """A body of another mass, moved and stretched.

    It goes on the first of its links, and the others are emptied.
    """

    def __init__(self, plant: Plant, body: int, spread: float) -> None:
        tree = plant.tree
        self._spread = spread
        self._links = [name for name in plant.robot.links if tree.carrier(name) == body]
        self._link = tree.built.joints[body - 1].child
        frames = [tree.model.frames[tree.frame_id(name)].placement for name in self._links]
        whole = pin.Inertia.Zero()
        for name, placement in zip(self._links, frames, strict=True):
            whole += placement.act(spatial_inertia(plant.robot.links[name]))
        self.mass = float(whole.mass)
        self._com = np.array(whole.lever)
        self._length = tree.length
        self._given = np.array(whole.toDynamicParameters())
        variances, axes = np.linalg.eigh(
            (np.trace(whole.inertia) / 2 * np.eye(3) - whole.inertia) / (self.mass or 1)
        )
        self._shape = axes * np.sqrt(np.maximum(variances, (_LEAST_SIZE * tree.length) ** 2))
        self.columns = 10 * (body - 1) + np.arange(10)
        self.least = np.full(10, -np.inf)
        self.start = np.zeros(10)
        self.names = [f"{self._link}.{name}" for name in _BODY_NAMES]

    def _body(self, x: Array) -> tuple[float, Array, Array]:
        x = np.clip(self._spread * x, -20, 20)
        stretch = np.diag(np.exp(x[4:7]))
        stretch[[0, 0, 1], [1, 2, 2]] = x[7:]
        mass = self.mass * np.exp(x[0])
        shape = self._shape @ stretch
        second_moment = mass * shape @ shape.T
        return (
            float(mass),
            self._com + self._length * x[1:4] / 3,
            np.trace(second_moment) * np.eye(3) - second_moment,
        )

    def change(self, x: Array) -> Array:
        return np.asarray(_dynamic_parameters(*self._body(x)) - self._given)

    def values(self, x: Array) -> Array:
        mass, com, inertia = self._body(x)
        return np.concatenate([[mass], com, inertia[_LOWER_TRIANGLE]])

    def applied(self, x: Array, description: Description) -> Description:
        links = description.robot.links
        (mass, com, inertia) = self._body(x)
        emptied = [replace(links[name], mass=0.0, inertia=np.zeros((3, 3))) for name in self._links]
        fitted = replace(links[self._link], mass=mass, com=com, inertia=inertia)
        return description.changed(description.robot.updated([*emptied, fitted]))


class PayloadBlock:
    """A point mass on a link.

    Its mass is hardly held back, so that the links do not take it for theirs.
    """

    def __init__(self, plant: Plant, link: str, guess: Array) -> None:
        """`guess` is the change in the carrying body's ten parameters that would suit the data."""
        tree = plant.tree
        self.link = link
        self._scales = np.array([tree.robot.mass, *[tree.length] * 3])
        self._placement = np.array(tree.model.frames[tree.frame_id(link)].placement.homogeneous)
        self.columns = 10 * (tree.carrier(link) - 1) + np.arange(10)
        self.least = np.array([0, *[-np.inf] * 3])
        # From no mass at all, a search settles on a light payload that is far away.
        mass = max(float(guess[0]), 0.01 * tree.robot.mass)
        place = (np.linalg.inv(self._placement) @ [*(guess[1:4] / mass), 1.0])[:3]
        self.start = np.r_[mass, np.clip(place, -tree.length, tree.length)] / self._scales
        self.names = [f"payload.{name}" for name in ("mass", "x", "y", "z")]

    def change(self, x: Array) -> Array:
        mass, *place = self.values(x)
        return _dynamic_parameters(mass, (self._placement @ [*place, 1.0])[:3], np.zeros((3, 3)))

    def values(self, x: Array) -> Array:
        return np.asarray(x * self._scales)

    def applied(self, x: Array, description: Description) -> Description:
        (mass, *place) = self.values(x).tolist()
        name = "payload"
        while name in description.with_frames().links:
            name += "_2"
        payload = PayloadSpec(name=name, frame=self.link, mass=mass, xyz=tuple(place))
        return description.changed(payload=(*description.spec.payload, payload))


class JointBlock:
    """One of the `JOINT_TERMS`, for every joint.

    `spreads` (joints,) are sizes at which it would matter greatly.
    """

    def __init__(self, plant: Plant, term: str, spreads: Array) -> None:
        self._term = term
        self._joints = fitted_joints(plant)
        self._spreads = spreads
        joints = plant.tree.robot.joints
        given = getattr(plant.spec, term)
        self._given = np.array(
            [given.get(name, getattr(joints[name], term, 0.0)) for name in self._joints]
        )
        self.columns = joint_columns(plant, term)
        self.least = np.full(len(spreads), -np.inf) if term == "offset" else -self._given / spreads
        self.start = np.maximum(self.least + 1e-3, 0.0)
        self.names = [f"{name}.{term}" for name in self._joints]

    def change(self, x: Array) -> Array:
        return np.asarray(x * self._spreads)

    def values(self, x: Array) -> Array:
        return np.asarray(self._given + self.change(x))

    def applied(self, x: Array, description: Description) -> Description:
        values = self.values(x) if self._term == "offset" else np.maximum(self.values(x), 0)
        fitted = dict(zip(self._joints, values.tolist(), strict=True))
        return description.changed(
            None, **{self._term: getattr(description.spec, self._term) | fitted}
        )


def joint_columns(plant: Plant, term: str) -> Array:
    """Where one of the `JOINT_TERMS` stands in Δθ."""
    count = len(fitted_joints(plant))
    return np.asarray(
        10 * (plant.tree.model.njoints - 1) + count * JOINT_TERMS.index(term) + np.arange(count)
    )
