"""A plant as segments that hold kinetic energy, and the joints between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...plant.plant import Plant

#: The segment of whatever is fixed to the world. It holds no energy.
GROUND_SEGMENT = -1
#: A further segment, for the rotors' energy and for the power that gears and users' constraints
#: pass between joints.
TRANSMISSION = "transmission"


@dataclass(frozen=True)
class Linkage:
    """Joints at one centre, with only massless links between them.

    A body is the number of its Pinocchio joint.
    """

    name: str
    parent_body: int
    child_body: int
    #: Where its own coordinates stand in v.
    columns: tuple[int, ...]


class Segments:
    """The segments of a plant, and the linkages between their bodies.

    Bodies that are welded together are one segment, and so are those that carry the frames
    `joined`.
    """

    def __init__(self, plant: Plant, joined: Sequence[str]) -> None:
        tree = plant.tree
        model = tree.model
        #: For each of Pinocchio's joints, from 1, the link that it moves.
        self.links = {index: joint.child for index, joint in enumerate(tree.built.joints, start=1)}
        # Where that link is a massless step of a joint, the body is named after its heaviest link.
        labels = dict(self.links)
        for link in sorted(tree.robot.links.values(), key=lambda link: link.mass):
            body = tree.carrier(link.name)
            if body and link.mass and not tree.robot.links[self.links[body]].mass:
                labels[body] = link.name
        parents = list(model.parents)
        needed = {tree.carrier(frame) for frame in (*plant.loaded_frames, *joined)}
        for index in self.links:
            # A massless link that reaches from one joint centre to another, like a collarbone,
            # keeps those joints apart.
            if model.jointPlacements[index].translation.any():
                needed.add(parents[index])
            if model.inertias[index].matrix().any() or parents.count(index) != 1:
                needed.add(index)
        #: The bodies that are more than a massless step within one joint.
        self.bodies = [index for index in self.links if index in needed]
        self.linkages = [self._linkage(plant, body) for body in self.bodies]

        label = _rigid_labels(plant, joined)
        members: dict[int, list[str]] = {}
        #: The segment of the world and of each of `bodies`.
        self.of_body = dict.fromkeys([0, *self.bodies], GROUND_SEGMENT)
        for body in self.bodies:
            if label[body] != label[0]:
                members.setdefault(label[body], []).append(labels[body])
                self.of_body[body] = list(members).index(label[body])
        self.names = [
            " + ".join(links) if len(links) < 4 else f"{links[0]} and more"
            for links in members.values()
        ]
        self.names.append(TRANSMISSION)

    def _linkage(self, plant: Plant, body: int) -> Linkage:
        """Follow the joints from a body up to the next body, or to the world."""
        tree = plant.tree
        chain = [body]
        while (parent := tree.model.parents[chain[0]]) and parent not in self.bodies:
            chain.insert(0, parent)
        joints = [tree.built.joints[index - 1].name for index in chain]
        columns = [k for joint in joints for k in tree.coordinates.by_joint.get(joint, ())]
        return Linkage(_common_name(plant, joints), parent, body, tuple(columns))


def _rigid_labels(plant: Plant, joined: Sequence[str]) -> list[int]:
    """Label each body, so that those which are welded or `joined` share a label."""
    loops = plant.constraints.loops.values()
    welds = [loop.frames for loop in loops if len(loop.spec.kept_rows) == 6]
    count = plant.tree.model.njoints
    is_tied = np.zeros((count, count))
    for first, second in (*welds, *pairwise(joined)):
        is_tied[plant.tree.carrier(first), plant.tree.carrier(second)] = 1
    return list(connected_components(is_tied, directed=False)[1])


def _common_name(plant: Plant, joints: list[str]) -> str:
    """Name joints by the group that they make up, by their first words, or by listing them."""
    for group, members in plant.groups.items():
        if set(members) == set(joints):
            return group
    shared = []
    for words in zip(*(name.split("_") for name in joints), strict=False):
        if len(set(words)) > 1:
            break
        shared.append(words[0])
    return "_".join(shared) or " + ".join(joints)
