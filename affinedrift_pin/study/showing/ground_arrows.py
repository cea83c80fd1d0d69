"""The ground's force on each foot, by source, as arrows for the 3D view."""

from dataclasses import replace

import numpy as np

from ...affine.decomposition import Decomposition
from ...affine.wrenches import centre_of_pressure
from ...core.arrays import norm
from ...plant.constraints.ground import ContactState
from ...report.presentation import Force

_MOST_SOURCES = 5


def ground_forces(solution: Decomposition, footing: ContactState) -> list[Force]:
    """For each contact, a chain of every source's part, and then their total.

    They start at its centre of pressure.
    """
    points = solution.held.points.position
    forces = []
    for k, contact in enumerate(footing.contacts):
        reaction = solution.reaction(contact.name)
        point = points[:, k]
        if footing.model == "weld" and not contact.load_group:
            centre = centre_of_pressure(reaction.total, point, contact)
            point = np.where(
                norm(centre - point)[:, None] < 2 * norm(contact.patch).max(), centre, point
            )
        forces += [
            Force(name, point, part[:, :3], contact.name)
            for name, part in reaction.grouped().items()
        ]
        forces.append(Force("total", point, reaction.total[:, :3]))
    return forces


def largest_sources(forces: list[Force]) -> list[Force]:
    """The same, with all but the largest sources added up as `others`."""
    sizes: dict[str, float] = {}
    for force in (x for x in forces if x.chain):
        sizes[force.name] = sizes.get(force.name, 0.0) + float(norm(force.vectors).sum())
    shown = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])[:_MOST_SOURCES]
    kept = [x for x in forces if x.name in shown or not x.chain]
    for chain in dict.fromkeys(x.chain for x in forces if x.chain):
        rest = [x for x in forces if x.chain == chain and x.name not in shown]
        if any(x.vectors.any() for x in rest):
            kept.append(
                replace(rest[0], name="others", vectors=np.sum([x.vectors for x in rest], axis=0))
            )
    return kept
