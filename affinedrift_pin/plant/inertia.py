"""The scales that a model's bodies set, and the refusal of bodies that leave M singular."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array, norm
from ..core.errors import AffineDriftError

# Beyond this ratio of a joint's usual inertia to what it has left, fewer than five digits of M⁻¹
# are right.
MOST_INERTIA_RATIO = 1e11
# A joint with less than this share of the largest free joint's inertia moves no mass.
_MASSLESS = 1e-20
# A refusal names the joints that have at least this share of the largest part in a massless motion.
_NAMED_SHARE = 0.3


def typical_length(model: Any) -> float:
    """Return a model's largest joint offset, centre-of-mass offset or radius of gyration (m).

    The length weighs forces against moments, so a massless frame has no say.
    """
    lengths = [
        norm(placement.translation)
        for placement, parent in zip(model.jointPlacements, model.parents, strict=True)
        if parent
    ]
    _world, *bodies = model.inertias
    for body in bodies:
        if body.mass:
            gyration_radius = np.sqrt(np.abs(body.inertia).max() / body.mass)
            lengths += [norm(body.lever), gyration_radius]
    return float(max(lengths, default=0.0)) or 1.0


def checked_usual_inertia(mass: Array, names: Sequence[str], step: Array, is_free: Array) -> Array:
    """Return the usual diagonal of M (nv,), and refuse an M that is singular in every posture.

    Args:
        mass: M (N, nv, nv) at a few random postures.
        names: The coordinates' names.
        step: (nv,): a typical step in each coordinate, which makes slides and turns comparable.
        is_free: (nv,): whether each coordinate is not prescribed.
    """
    mass = np.nan_to_num(mass)
    usual: Array = np.diagonal(mass, axis1=1, axis2=2).max(axis=0)
    scaled = usual * step**2
    is_massless = scaled <= _MASSLESS * scaled[is_free].max(initial=0.0)
    if is_massless.any():
        name = names[int(is_massless.argmax())]
        raise AffineDriftError(
            f"the joint '{name}' moves no mass: everything beyond "
            "it is massless, or has no inertia about its axis (x, if none is given). Give "
            "those links an <inertial>, or lock the joint or add armature in a plant file."
        )
    values, vectors = np.linalg.eigh(mass / np.sqrt(np.outer(usual, usual)))
    least = values[:, 0]
    if least.max() < 1 / MOST_INERTIA_RATIO:
        motion = np.abs(vectors[least.argmax(), :, 0])
        involved = np.flatnonzero(motion > _NAMED_SHARE * motion.max()).tolist()
        joints = " and ".join(f"'{names[index]}'" for index in involved)
        raise AffineDriftError(
            f"the mass matrix is not positive definite: some motion of {joints} "
            "moves no mass, or an inertia is impossible. Check the massless links and the "
            "inertias there, or lock one of the joints or add armature in a plant file."
        )
    return usual
