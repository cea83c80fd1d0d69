"""Contact with the ground: rows of Jc that are present in some states and not in others.

A `Contact` is a named set of points on a body against a plane, with Coulomb friction. A
`ContactState` says which contacts hold at each state, whether a simulation or a measurement chose
them. `HeldRows` turns that into rows for the one solve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...core.arrays import Array, apply, cross, dot, norm, skew
from ...core.errors import AffineDriftError, located
from ...description.robot import plane_axes
from ...description.spec import PlantSpec
from ..frames import FrameMotion, Kinematics
from ..tree import Tree

OPEN, STICKING, SLIDING = range(3)
MODE_NAMES = ("open", "sticking", "sliding")
#: How many rows hold a sticking contact, by contact model: three for its point, and then its turns.
ROW_COUNTS = {"measured": 0, "point": 3, "rolling": 4, "weld": 6}
#: m/s. Below this speed the last clear direction of sliding is blended in, or the motion would be
#: too stiff to integrate.
CLEAR_SLIP = 1e-5


def friction_margin(pressing: Array, shear: Array, friction: Array | float) -> Array:
    """Return how far a force lies inside Coulomb's cone, μ f_n - |f_t|. It is negative outside.

    Args:
        pressing: (...,) the part along the normal.
        shear: (..., 2 or 3) the part across it.
        friction: μ.
    """
    return np.asarray(friction * pressing - norm(shear))


@dataclass(frozen=True, eq=False)
class Contact:
    """Points of a frame that the ground may hold. The ground is the plane normal · x = level."""

    name: str
    frame: str
    normal: Array
    level: float = 0.0
    friction: float = 1.0
    restitution: float = 0.0
    #: (P, 3): the points that can bear on the ground, in the frame.
    patch: Array = field(default_factory=lambda: np.zeros((1, 3)))
    #: The group of disturbances that holds its measured load, if that was measured.
    load_group: str = ""

    @property
    def has_sole(self) -> bool:
        """Whether it bears on an area, and so can carry a moment."""
        return len(self.patch) > 1

    @cached_property
    def axes(self) -> Array:
        """(3, 3): the normal, and then two tangents, as rows."""
        return np.array([self.normal, *plane_axes(self.normal)])

    def corners(self, poses: Array) -> Array:
        """Return its patch in the world (N, P, 3), from its frame's poses (N, 4, 4)."""
        return np.asarray(self.patch @ poses[:, :3, :3].mT + poses[:, None, :3, 3])


def clearances(tree: Tree, contacts: Sequence[Contact], q: Array) -> Array:
    """Return the height (N, K), in metres, of each contact's lowest point above its plane."""
    poses = tree.placements(q, [contact.frame for contact in contacts])
    heights = np.empty((len(q), len(contacts)))
    for index, contact in enumerate(contacts):
        along_normal = contact.corners(poses[:, index]) @ contact.normal
        heights[:, index] = along_normal.min(axis=1) - contact.level
    return heights


def declared_contacts(tree: Tree, spec: PlantSpec, up: Array) -> tuple[Contact, ...]:
    """Return the contacts of [[contact]] or of [[foot]].

    A foot stands on level ground, whose height is not known until there is a motion.
    """
    if spec.contact and spec.foot:
        raise AffineDriftError(
            "a plant has either [[contact]] points or [[foot]] patches. Remove one kind."
        )
    contacts = []
    for point in spec.contact:
        normal = np.array(point.normal)
        level = float(normal @ point.point)
        contacts.append(
            Contact(point.name, point.frame, normal, level, point.friction, point.restitution)
        )
    for foot in spec.foot:
        patch = np.array(foot.patch)
        contacts.append(Contact(foot.frame, foot.frame, up, friction=foot.friction, patch=patch))

    taken = [loop.name for loop in spec.loop] + [item.name for item in spec.constraint]
    for contact in contacts:
        with located(f"contact '{contact.name}'"):
            if contact.name in taken:
                raise AffineDriftError("another contact or a loop has this name. Choose another.")
            if not tree.carrier(contact.frame):
                raise AffineDriftError(
                    f"the frame '{contact.frame}' is fixed to the world. Choose one that moves."
                )
        taken.append(contact.name)
    return tuple(contacts)


@dataclass(frozen=True, eq=False)
class ContactState:
    """How K contacts stand at N states."""

    contacts: tuple[Contact, ...]
    #: One of `ROW_COUNTS`.
    model: str
    modes: Array  # (N, K)
    #: (N, K, 3): the material point that is held, in the contact's frame.
    points: Array
    #: (N, K, 3): the way in which a sliding point goes, in world axes. It counts where the point's
    #: speed shows none.
    slip: Array
    #: (N, K × rows): the rows' measured acceleration.
    support: Array | None = None
    #: (N, K, 3): where the loads were measured, each force (N) before it was filtered, in world
    #: axes.
    raw_forces: Array | None = None

    @classmethod
    def of(
        cls, contacts: Sequence[Contact], modes: Array, slip: Array | None = None
    ) -> "ContactState":
        """Hold declared contacts at the middle of their patches, in these modes (N, K).

        A sole is welded, and a lone point is free to turn.
        """
        middles = np.empty((*modes.shape, 3))
        middles[:] = [contact.patch.sum(axis=0) / len(contact.patch) for contact in contacts]
        model = "weld" if contacts[0].has_sole else "point"
        return cls(
            tuple(contacts), model, modes, middles, np.zeros_like(middles) if slip is None else slip
        )

    @classmethod
    def all_in(cls, mode: int, contacts: Sequence[Contact], count: int = 1) -> "ContactState":
        """Put every contact in one mode, at `count` states."""
        return cls.of(contacts, np.full((count, len(contacts)), mode))

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __getitem__(self, rows: slice | Array) -> "ContactState":
        return replace(self, **{name: value[rows] for name, value in self.arrays.items()})  # type: ignore[arg-type]

    def followed_by(self, others: Sequence["ContactState"]) -> "ContactState":
        joined = {
            name: np.concatenate([x.arrays[name] for x in (self, *others)]) for name in self.arrays
        }
        return replace(self, **joined)  # type: ignore[arg-type]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(contact.name for contact in self.contacts)

    @property
    def frames(self) -> tuple[str, ...]:
        return tuple(contact.frame for contact in self.contacts)

    @property
    def normals(self) -> Array:
        """(K, 3)."""
        return np.array([contact.normal for contact in self.contacts])

    @property
    def count(self) -> int:
        """Of its rows, present or not."""
        return len(self.contacts) * ROW_COUNTS[self.model]

    @property
    def has_measured_loads(self) -> bool:
        return bool(self.contacts[0].load_group)

    def point_motions(self, state: Kinematics) -> FrameMotion:
        """Return how the held points move. Each array has the leading axes (N, K)."""
        frames = [state.frames[contact.frame] for contact in self.contacts]
        fields = ([getattr(frame, name) for frame in frames] for name in FrameMotion.__slots__)
        moving = FrameMotion(*(np.array(by_contact).swapaxes(0, 1) for by_contact in fields))
        if self.points.any():
            lever = apply(moving.rotation, self.points)
            spin = moving.velocity[..., 3:]
            circling = cross(spin, lever)
            moving.position += lever
            moving.jacobian[..., :3, :] -= skew(lever) @ moving.jacobian[..., 3:, :]
            moving.velocity[..., :3] += circling
            moving.bias[..., :3] += cross(moving.bias[..., 3:], lever) + cross(spin, circling)
        return moving

    def heights(self, positions: Array) -> Array:
        """(N, K): of points (N, K, 3) above their planes (m)."""
        return dot(positions, self.normals) - [contact.level for contact in self.contacts]

    def directions(self, length: float) -> Array:
        """(K, rows, 6): what each row holds.

        Turns are scaled by `length`, so that every λ is a force.
        """
        blocks = np.zeros((len(self.contacts), 6, 6))
        blocks[:, :3, :3] = [contact.axes for contact in self.contacts]
        blocks[:, 3:, 3:] = length * blocks[:, :3, :3]
        return blocks[:, : ROW_COUNTS[self.model]]


@dataclass(slots=True, eq=False)
class HeldRows:
    """jacobian a + gamma = support, held by the loads λ @ loads.

    A row that is absent from a state is zero there.
    """

    ground: ContactState
    points: FrameMotion
    jacobian: Array  # (N, m, nv)
    gamma: Array  # (N, m)
    #: (N, m, nv). It is `jacobian` but for a sliding contact, whose normal force drags its friction
    #: along.
    loads: Array
    #: (N, K, rows, 6): the wrench about the held point for a unit of each λ.
    wrenches: Array

    @classmethod
    def of(cls, ground: ContactState, state: Kinematics, length: float) -> "HeldRows":
        """Build the rows at N states. `length` (m) is the plant's typical one."""
        points = ground.point_motions(state)
        directions = ground.directions(length)
        is_sliding = ground.modes == SLIDING
        # A sticking contact has all its rows, and a sliding one only the first, along its normal.
        is_normal = np.arange(directions.shape[1]) == 0
        is_present = (ground.modes == STICKING)[..., None] | (is_sliding[..., None] & is_normal)
        held = directions * is_present[..., None]
        gamma = apply(held, points.bias)
        if ground.model == "rolling":
            gamma[..., 3] += (
                length * _twisting(ground.contacts[0].normal, points) * is_present[..., 3]
            )

        shape = (len(state.v), ground.count, state.v.shape[1])
        jacobian = (held @ points.jacobian).reshape(shape)
        wrenches = held
        loads = jacobian
        if is_sliding.any():
            friction = is_sliding * [contact.friction for contact in ground.contacts]
            wrenches = held.copy()
            wrenches[:, :, 0, :3] -= friction[..., None] * slip_directions(ground, points)
            loads = (wrenches @ points.jacobian).reshape(shape)
        return cls(ground, points, jacobian, gamma.reshape(shape[:2]), loads, wrenches)

    @property
    def present(self) -> Array:
        """(N, m): the rows that each state has."""
        return np.asarray(self.wrenches.any(axis=-1)).reshape(self.gamma.shape)

    @property
    def levers(self) -> Array:
        """(N, K, 3): from each contact's frame to its held point, in world axes."""
        return apply(self.points.rotation, self.ground.points)

    def reactions(self, multipliers: Array) -> Array:
        """(N, S, K, 6): about the held points, from λ (N, S, loop rows + m)."""
        own = multipliers[..., multipliers.shape[2] - self.ground.count :]
        by_contact = own.reshape(*own.shape[:2], *self.wrenches.shape[1:3]).swapaxes(1, 2)
        return np.asarray(by_contact @ self.wrenches).swapaxes(1, 2)


def _twisting(up: Array, points: FrameMotion) -> Array:
    """Return the further term of OpenSim's rule against twisting: α_y + ω_x ω_z = 0, with y up."""
    ahead = plane_axes(up)[int(abs(up[1]) > 0.9)]
    spin = points.velocity[..., 3:]
    return np.asarray((spin @ ahead) * (spin @ cross(ahead, up)))


def tangential(ground: ContactState, vectors: Array) -> Array:
    """The part of vectors (N, K, 3) that lies in each contact's plane."""
    normals = ground.normals
    return np.asarray(vectors - dot(vectors, normals)[..., None] * normals)


def slip_directions(ground: ContactState, points: FrameMotion) -> Array:
    """Return the directions (N, K, 3) in which the points slide.

    A direction does not flip as a point stops, so an integrator can step past the stop to find it.
    """
    along = tangential(ground, points.velocity[..., :3])
    along *= np.where(dot(along, ground.slip) < 0, -1.0, 1.0)[..., None]
    along += np.maximum(CLEAR_SLIP - norm(along), 0)[..., None] * ground.slip
    return np.asarray(along / np.maximum(norm(along), 1e-300)[..., None])
