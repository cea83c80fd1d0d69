"""Muscles with rigid tendons, pulling along straight segments between points on links.

    F = a Fmax fl(l) fv(l') + Fpassive(l)

The curves are stated in docs/muscles-and-shafts.md. Fibre length l is in optimal lengths, and its
rate in units of the maximum shortening velocity.
"""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array
from ...core.errors import SingularStateError
from ...description.spec import MuscleSpec
from ..frames import Kinematics
from .load import Load
from .tendons import Path

ACTIVE_WIDTH = 0.45  # of the bell curve of active force against length
HILL_CURVATURE = 0.25  # Hill's a / Fmax
ECCENTRIC_PLATEAU = 1.4  # the force in fast lengthening, in Fmax
PASSIVE_SHAPE = 4.0  # the exponent of the passive curve
PASSIVE_STRAIN = 0.6  # the stretch at which the passive force reaches Fmax


def active_force_length(length: Array) -> Array:
    """Return fl, a bell curve that is 1 at the optimal length."""
    return np.asarray(np.exp(-((length - 1) ** 2) / ACTIVE_WIDTH))


def force_velocity(rate: Array) -> Array:
    """Return fv, which is Hill's hyperbola in shortening.

    In lengthening it is another hyperbola, which starts at the same slope and rises to a plateau.
    """
    shortening = np.clip(rate, -1, 0)
    lengthening = np.maximum(rate, 0)
    rise = ECCENTRIC_PLATEAU - 1
    half_way = rise / (1 + 1 / HILL_CURVATURE)
    hill = (1 + shortening) / (1 - shortening / HILL_CURVATURE)
    return np.asarray(hill + rise * lengthening / (lengthening + half_way))


def passive_force_length(length: Array) -> Array:
    """Return the passive force in Fmax, which grows exponentially beyond the optimal length."""
    stretch = np.maximum(length - 1, 0)
    return np.asarray(np.expm1(PASSIVE_SHAPE * stretch / PASSIVE_STRAIN) / np.expm1(PASSIVE_SHAPE))


class Muscle:
    """A muscle, whose passive force is `elastic` and whose active force is its input's load."""

    sources: tuple[str, ...] = ("elastic",)

    def __init__(self, spec: MuscleSpec) -> None:
        self.spec = spec
        self.frames = tuple(point.frame for point in spec.path)
        self._path = Path(spec.path)

    def geometry(self, state: Kinematics) -> tuple[Array, Array]:
        """Return the length (N, 1) and the moment arms (N, 1, nv), in metres."""
        length, _, wrenches = self._path.at(state)
        pull = Load(self.spec.name, wrenches=list(zip(self.frames, wrenches, strict=True)))
        return length[:, None], pull.generalised(state)[:, None]

    def loads(self, state: Kinematics) -> Iterator[Load]:
        spec = self.spec
        length, lengthening, wrenches = self._path.at(state)
        if length.min() <= spec.tendon_length:
            raise SingularStateError(
                f"the path of the muscle '{spec.name}' shortens to {length.min():.4g} m, which "
                f"leaves no fibre beside a tendon of {spec.tendon_length:g} m. Check its "
                "tendon_length and path."
            )
        fibre_length = (length - spec.tendon_length) / spec.optimal_length
        fibre_rate = lengthening / (spec.optimal_length * spec.max_velocity)
        passive = passive_force_length(fibre_length)
        active = active_force_length(fibre_length) * force_velocity(fibre_rate)
        for source, share in (("elastic", passive), (spec.name, active)):
            tension = spec.max_force * share[:, None]
            yield Load(source, wrenches=list(zip(self.frames, tension * wrenches, strict=True)))
