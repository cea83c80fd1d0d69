"""A plant as segments that hold kinetic energy, and the joints between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np
from scipy.sparse import coo_array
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
    """Bodies that are welded together are one segment, and so are those that carry the frames
    `joined`.
    """

    def __init__(self, plant: Plant, joined: Sequence[str]) -> None:
        tree = plant.tree
        model = plant.tree.model
        #: For each of Pinocchio's joints, from 1, the link that it moves.
        self.links = {index: joint.child for index, joint in enumerate(tree.built.joints, start=1)}
        parents = list(model.parents)
        loaded = {tree.carrier(frame) for frame in (*plant.loaded_frames, *joined)}
        # A massless link that reaches from one joint centre to another, like a collarbone, keeps
        # those joints apart.
        loaded |= {
            parents[index] for index in self.links if model.jointPlacements[index].translation.any()
        }
        #: The bodies that are more than a massless step within one joint.
        self.bodies = [
            index
            for index in self.links
            if model.inertias[index].matrix().any() or index in loaded or parents.count(index) != 1
        ]
        self.linkages = [self._linkage(plant, body) for body in self.bodies]

        welds = [
            loop.frames
            for loop in plant.constraints.loops.values()
            if len(loop.spec.kept_rows) == 6
        ]
        pairs = np.array(
            [(0, 0), *(tuple(map(tree.carrier, pair)) for pair in (*welds, *pairwise(joined)))]
        )
        graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(model.njoints, model.njoints))
        family = connected_components(graph, directed=False)[1]
        families = list(
            dict.fromkeys(family[body] for body in self.bodies if family[body] != family[0])
        )
        #: The segment of the world and of each of `bodies`.
        self.of_body = {
            body: families.index(family[body]) if family[body] in families else GROUND_SEGMENT
            for body in (0, *self.bodies)
        }
        members = [
            [self.links[body] for body in self.bodies if family[body] == own] for own in families
        ]
        self.names = (
            *(" + ".join(links) if len(links) < 4 else f"{links[0]} and more" for links in members),
            TRANSMISSION,
        )

    def _linkage(self, plant: Plant, body: int) -> Linkage:
        tree = plant.tree
        chain = [body]
        while (parent := tree.model.parents[chain[0]]) and parent not in self.bodies:
            chain.insert(0, parent)
        joints = [tree.built.joints[index - 1].name for index in chain]
        columns = [k for joint in joints for k in tree.coordinates.by_joint.get(joint, ())]
        return Linkage(_common_name(plant, joints), parent, body, tuple(columns))


def _common_name(plant: Plant, joints: list[str]) -> str:
    """A group that is exactly these joints; or the words that their names begin with; or all their
    names.
    """
    for group, members in plant.groups.items():
        if set(members) == set(joints):
            return group
    words = [name.split("_") for name in joints]
    shared = [
        first
        for first, *_ in takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))
    ]
    return "_".join(shared) or " + ".join(joints)
