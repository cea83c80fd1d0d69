"""Whether a one-sided constraint can really supply its reaction."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ...core.arrays import Array, apply, cross, dot, norm, unit
from ...core.errors import AffineDriftError
from ...description.robot import plane_axes
from ...description.spec import LoopSpec, OneSidedSpec
from ..frames import Kinematics
from .ground import friction_margin

FAILURES = ("pull", "slip", "tip")


class OneSidedLoop:
    """The normal is in the second frame's axes, and the patch's corners are in the first frame."""

    def __init__(self, loop: LoopSpec, spec: OneSidedSpec) -> None:
        self.loop = loop
        self._spec = spec
        self._normal = np.array(spec.normal) * (1 if spec.allows == "push" else -1)
        # a point on each edge of the patch, and the edge's direction
        self._edges = np.zeros((0, 2, 3))
        if spec.patch:
            corners = np.array(spec.patch)
            plane = np.array(plane_axes(self._normal))
            try:
                corners = corners[ConvexHull(corners @ plane.T).vertices]
            except QhullError:
                raise AffineDriftError(
                    f"loop '{loop.name}': the patch needs at least three corners that span an "
                    "area across the normal."
                ) from None
            self._edges = np.stack([corners, unit(np.roll(corners, -1, axis=0) - corners)], axis=1)

    def margins(self, state: Kinematics, wrench: Array) -> Array:
        """(N, 3): how far the reaction is from pulling (N), slipping (N) and tipping (N·m).

        A negative margin is a failure. What was not declared has an infinite margin.
        """
        first, second = (state.frames[name] for name in self.loop.frames)
        force = wrench[:, :3]
        moment = wrench[:, 3:]
        normal = second.rotation @ self._normal
        if self.loop.kind == "distance":
            normal = unit(first.position - second.position) * (
                1 if self._spec.allows == "push" else -1
            )
        margins = np.full((len(wrench), 3), np.inf)
        margins[:, 0] = pressing = dot(force, normal)
        if self._spec.friction is not None:
            margins[:, 1] = friction_margin(
                pressing, force - pressing[:, None] * normal, self._spec.friction
            )
        if len(self._edges):
            force, moment = (
                apply(first.rotation.mT, vector)[:, None] for vector in (force, moment)
            )
            about_edges = dot(moment - cross(self._edges[:, 0], force), self._edges[:, 1])
            margins[:, 2] = about_edges.min(axis=1)
        # Rounding must not make a contact that carries exactly nothing in some direction fail.
        return np.asarray(margins + 1e-9 * (1 + norm(wrench)[:, None]))
