"""Signs that a fit should not be trusted."""

from collections.abc import Sequence

import numpy as np

from ..affine.inputs.allocation import free_motion_projector
from ..core.arrays import Array, dot, norm, unit
from ..core.errors import listed
from ..core.notices import warn
from ..motion.motion import Motion
from ..plant.plant import Plant
from .equations import Equations, regressor_at
from .fitting import Estimate

# How many times less certain the torques may be for other motions of this vigour than for the logs
# themselves.
_MOST_EXTRAPOLATION = 10.0
_MOST_LEFT = 0.5  # of the largest joint's torque, as an RMS error
_ALIKE = 0.9  # the cosine between two torques that differ only by a factor
_OTHER_SCALE = 1.5


def warn_of_scale(plant: Plant, equations: Equations) -> bool:
    """Warn where a measured torque is the model's with another sign, or all are with one other
    factor.
    """
    measured = equations.measured.T
    needed = (equations.measured + equations.error).T
    rows = np.flatnonzero((norm(measured) > 0.1 * norm(measured).max()) & (norm(needed) > 0))
    cosines = dot(unit(measured[rows]), unit(needed[rows]))
    factors = norm(measured[rows]) / norm(needed[rows])
    is_common = len(rows) > 2 and cosines.min() > _ALIKE and factors.max() < 1.2 * factors.min()
    if flipped := [plant.coordinates[k] for k in rows[cosines < -_ALIKE]]:
        finding = f"The measured torque has the opposite sign to the model's at: {listed(flipped)}"
    elif is_common and abs(np.log(factors.mean())) > np.log(_OTHER_SCALE):
        finding = f"Every measured torque is about {factors.mean():.2g} times the model's"
    else:
        return False
    warn(
        "torque_scale",
        f"{finding}. Correct that with a scale in --columns.",
        severe=True,
        joints=flipped,
    )
    return True


def warn_of_a_poor_fit(plant: Plant, after: Equations) -> bool:
    errors, sizes = (
        np.sqrt(np.mean(x**2, axis=0)) * plant.tree.step for x in (after.error, after.measured)
    )
    if errors.max() <= _MOST_LEFT * sizes.max():
        return False
    joint = plant.coordinates[int(errors.argmax())]
    warn(
        "poor_fit",
        f"On held-out data, the error at '{joint}' is still "
        f"{errors.max() / max(sizes.max(), 1e-300):.0%} of the largest torque. Check the signs, "
        "units and clocks of the log, and the model's geometry and gravity.",
        severe=True,
        joint=joint,
    )
    return True


def warn_of_poor_excitation(
    plant: Plant, seen: Sequence[tuple[Motion, Array]], equations: Equations, estimate: Estimate
) -> None:
    """Compare the fit's uncertainty in the logs with that at random postures, at the logs' own
    pace.
    """
    generator = np.random.default_rng(0)
    tree = plant.tree
    count = 200
    paces = (
        np.sqrt(
            np.mean(np.vstack([getattr(log, x)[rows] for log, rows in seen]) ** 2 / tree.step**2)
        )
        for x in "va"
    )
    v, a = (
        max(pace, 1.0) * tree.free_step * generator.normal(size=(count, len(tree.step)))
        for pace in paces
    )
    q = (
        plant.constraints.assembled(count)
        if plant.constraints.count
        else tree.coordinates.random(generator, count, tree.length)
    )
    projector = (
        free_motion_projector(plant, plant.terms(q, v[: len(q)])) * tree.step / tree.step[:, None]
    )
    informed = np.abs(equations.regressor).max(axis=(0, 2)) > 1e-9
    elsewhere = projector @ regressor_at(plant, q, v[: len(q)], a[: len(q)])
    spread = estimate.change_slopes(estimate.x) @ estimate.covariance_root
    here, there = (
        np.sqrt(np.mean(norm(x[:, informed] @ spread) ** 2, axis=0))
        for x in (equations.regressor, elsewhere)
    )
    ratios = there / np.maximum(here, 1e-3 * here.max() + 1e-300)
    if ratios.max() > _MOST_EXTRAPOLATION:
        joint = str(np.array(plant.coordinates)[informed][ratios.argmax()])
        warn(
            "poor_excitation",
            f"The logs excite the model poorly: in other postures the fitted torque at '{joint}' "
            f"is {ratios.max():.0f} times less certain than in theirs. Add logs that take every "
            "joint both ways through its range.",
            joint=joint,
            ratio=float(ratios.max()),
        )
