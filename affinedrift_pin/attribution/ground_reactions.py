"""Who makes the ground push: the accelerations and the ground's reactions by source, with the loaded bodies held."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Array, norm
from ..affine.choices import ContactModel
from ..affine.held import Hold, held_split
from ..affine.solution import Solution
from ..affine.wrenches import moved_wrench
from ..motion.ground import LEAST_HELD_FORCE, load_group
from ..motion.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Induced:
    """By source, with each body's load as one. Wrenches are what the ground applies, in world axes."""

    sources: tuple[str, ...]
    accelerations: Array  # (N, sources, nv)
    com: Array  # (N, sources, 3)
    #: (bodies, N, sources, 6), about each body's centre of pressure.
    reactions: Array
    #: (N, sources, 6): their sum, about the world's origin.
    ground: Array
    held: Array  # (N, bodies)


def induced(motion: Trajectory, solution: Solution, contact: ContactModel) -> Induced:
    """`solution` is the motion's own split, in which the measured loads are disturbances."""
    plant, ground = motion.plant, motion.ground
    assert ground is not None
    groups, joints = [load_group(body) for body in ground.bodies], solution.joints
    members = {member for group in groups for member in plant.groups[group]}
    names = [*(name for name in plant.sources if name not in members), *groups]
    # What the root's residual load does is all that the other sources leave of the measured acceleration.
    free = np.stack([*(joints[name] for name in names), motion.a - joints.total], axis=1)
    measured = np.stack([motion.u[:, plant.input_indices(group)] for group in groups], axis=1)
    held, points = norm(measured[..., :3]) > LEAST_HELD_FORCE, ground.points.swapaxes(0, 1)
    holds = list(map(Hold, ground.bodies, points, held.T))
    accelerations, reactions = held_split(plant, solution.states, free, holds, contact)
    origins = plant.tree.placements(motion.q, ground.bodies)[..., :3, 3]
    for k, group in enumerate(groups):
        reactions[k, :, names.index(group)] += moved_wrench(measured[:, [k]], origins[:, k] - points[k])[:, 0]
    jacobian, bias = plant.tree.centre_of_mass(motion.q, motion.v)
    com = accelerations @ jacobian.mT
    com[:, plant.source_index["velocity"]] += bias
    together = np.sum(list(map(moved_wrench, reactions, points)), axis=0)
    return Induced((*names, "residual", "support"), accelerations, com, reactions, together, held)
