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
    """A loop that can only push or only pull, within its friction cone and its patch.

    The normal is in the second frame's axes, and the patch's corners are in the first frame.
    """

    def __init__(self, loop: LoopSpec, spec: OneSidedSpec) -> None:
        self.loop = loop
        self._friction = spec.friction
        self._sign = 1 if spec.allows == "push" else -1
        self._normal = self._sign * np.array(spec.normal)
        # The patch's corners, anticlockwise about the normal, and the direction from each to the
        # next.
        self._corners = np.array(spec.patch)
        if spec.patch:
            try:
                hull = ConvexHull(self._corners @ np.transpose(plane_axes(self._normal)))
            except QhullError:
                raise AffineDriftError(
                    f"loop '{loop.name}': the patch needs at least three corners that span an "
                    "area across the normal."
                ) from None
            self._corners = self._corners[hull.vertices]
            self._edges = unit(np.roll(self._corners, -1, axis=0) - self._corners)

    def margins(self, state: Kinematics, wrench: Array) -> Array:
        """Return how far a reaction (N, 6) is from pulling (N), slipping (N) and tipping (N·m).

        The result is (N, 3). A negative margin is a failure, and what was not declared has an
        infinite margin.
        """
        first, second = (state.frames[name] for name in self.loop.frames)
        force = wrench[:, :3]
        if self.loop.kind == "distance":
            normal = self._sign * unit(first.position - second.position)
        else:
            normal = second.rotation @ self._normal
        pressing = dot(force, normal)
        margins = np.full((len(wrench), 3), np.inf)
        margins[:, 0] = pressing
        if self._friction is not None:
            along_surface = force - pressing[:, None] * normal
            margins[:, 1] = friction_margin(pressing, along_surface, self._friction)
        if self._corners.size:
            local_force = apply(first.rotation.mT, force)[:, None]
            local_moment = apply(first.rotation.mT, wrench[:, 3:])[:, None]
            about_corners = local_moment - cross(self._corners, local_force)
            margins[:, 2] = dot(about_corners, self._edges).min(axis=1)
        # Rounding must not make a contact that carries exactly nothing in some direction fail.
        margins += 1e-9 * (1 + norm(wrench)[:, None])
        return margins
