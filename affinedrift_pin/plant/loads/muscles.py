"""Muscles with rigid tendons, pulling along straight segments between points on links.

    F = a Fmax fl(l) fv(l') + Fpassive(l)

The curves are stated in docs/muscles-and-shafts.md. Fibre length l is in optimal lengths, and its
rate in units of the maximum shortening velocity.
"""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array, cross, dot, norm, unit
from ...core.errors import SingularStateError
from ...description.spec import MuscleSpec
from ..frames import Kinematics
from .load import Load

ACTIVE_WIDTH = 0.45
HILL_CURVATURE = 0.25
ECCENTRIC_PLATEAU = 1.4
PASSIVE_SHAPE = 4.0
PASSIVE_STRAIN = 0.6


def active_force_length(length: Array) -> Array:
    return np.asarray(np.exp(-((length - 1) ** 2) / ACTIVE_WIDTH))


def force_velocity(rate: Array) -> Array:
    """Hill's hyperbola in shortening, and in lengthening one of equal slope that rises to a
    plateau.
    """
    shortening = np.clip(rate, -1, 0)
    lengthening = np.maximum(rate, 0)
    rise = ECCENTRIC_PLATEAU - 1
    half_way = rise / (1 + 1 / HILL_CURVATURE)
    hill = (1 + shortening) / (1 - shortening / HILL_CURVATURE)
    return np.asarray(hill + rise * lengthening / (lengthening + half_way))


def passive_force_length(length: Array) -> Array:
    stretch = np.maximum(length - 1, 0)
    return np.asarray(np.expm1(PASSIVE_SHAPE * stretch / PASSIVE_STRAIN) / np.expm1(PASSIVE_SHAPE))


class Muscle:
    """Its passive force is an `elastic` load, and its active force is the load of one unit of
    activation.
    """

    sources: tuple[str, ...] = ("elastic",)

    def __init__(self, spec: MuscleSpec) -> None:
        self.spec = spec
        self.frames = tuple(point.frame for point in spec.path)
        self._points = np.array([point.xyz for point in spec.path])

    def path(self, state: Kinematics) -> tuple[Array, Array]:
        """The path's length (N,), and the wrench (points, N, 6) of one newton of tension on each
        frame.
        """
        frames = [state.frames[name] for name in self.frames]
        levers = np.array(
            [frame.rotation @ point for frame, point in zip(frames, self._points, strict=True)]
        )
        segments = np.diff(levers + np.array([frame.position for frame in frames]), axis=0)
        directions = unit(segments)
        pulls = np.zeros_like(levers)
        pulls[:-1] += directions
        pulls[1:] -= directions
        return norm(segments).sum(axis=0), np.concatenate([pulls, cross(levers, pulls)], axis=-1)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        spec = self.spec
        length, wrenches = self.path(state)
        if length.min() <= spec.tendon_length:
            raise SingularStateError(
                f"the path of the muscle '{spec.name}' shortens to {length.min():.4g} m, which "
                f"leaves no fibre beside a tendon of {spec.tendon_length:g} m. Check its "
                "tendon_length and path."
            )
        lengthening = -dot(
            wrenches, np.array([state.frames[name].velocity for name in self.frames])
        ).sum(axis=0)
        fibre = (length - spec.tendon_length) / spec.optimal_length
        rate = lengthening / (spec.optimal_length * spec.max_velocity)
        active = active_force_length(fibre) * force_velocity(rate)
        for source, share in (("elastic", passive_force_length(fibre)), (spec.name, active)):
            tension = spec.max_force * share[:, None]
            yield Load(source, wrenches=list(zip(self.frames, tension * wrenches, strict=True)))
