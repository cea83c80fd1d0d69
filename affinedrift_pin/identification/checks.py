"""Signs that a fit should not be trusted."""

from collections.abc import Sequence

import numpy as np

from ..affine.inputs.inverse import unexplained_part
from ..core.arrays import Array, dot, norm, unit
from ..core.errors import listed
from ..core.notices import warn
from ..plant.plant import Plant
from .equations import Equations, Excerpt, regressor_at, rms
from .fitting import Estimate, correlation_lengths

_LOADED = 0.1  # of the largest joint's torque: a joint with less shows no sign or scale
_ALIKE = 0.9  # the cosine between two torques that differ only by a factor
_SAME_FACTOR = 1.2  # the joints share a factor if the largest is under this times the least
_OTHER_SCALE = 1.5  # a shared factor beyond this, either way, is taken for a wrong unit
_FEWEST_SHARING = 3  # joints, before a shared factor is reported
_MOST_ERROR = 0.5  # of the largest joint's torque, as an RMS error
# How many times less certain the torques may be for other motions of this vigour than for the logs
# themselves.
_MOST_EXTRAPOLATION = 10.0
# Of the least certain joint's uncertainty, so that a joint with next to none gives no huge ratio.
_LEAST_UNCERTAINTY = 1e-3
_RANDOM_STATES = 200
_STANDARD_ERRORS = 2.0  # by which an error must fall, so that chance does it one time in forty
_ROUNDING = 1e-9  # N·m
_NOTABLE_GROWTH = 0.02  # of a joint's own torque
_TINY = 1e-300  # keeps a divisor from being zero


def is_clearly_less(errors: Array, others: Array) -> bool:
    """Tell whether errors (N, k) are less than the others, by more than their own noise.

    The mean square of n independent errors is uncertain by √(2 / n) of itself.
    """
    squares = np.mean(errors**2, axis=0)
    independent = len(errors) / correlation_lengths(errors)
    noise = float(norm(squares * np.sqrt(2 / independent)))
    gain = float(np.mean(others**2, axis=0).sum() - squares.sum())
    return gain > _STANDARD_ERRORS * noise + _ROUNDING**2


def warn_of_worse_joints(
    plant: Plant, testing: Sequence[Excerpt], before: Equations, after: Equations
) -> None:
    """Name the joint that the fit made worse by the most, and the one that it may be coupled to."""
    errors = rms(after.error)
    growth = (errors - rms(before.error)) * plant.tree.step
    is_notable = growth > _NOTABLE_GROWTH * rms(after.measured) * plant.tree.step
    worse = [
        column
        for column in np.flatnonzero(is_notable)
        if is_clearly_less(before.error[:, [column]], after.error[:, [column]])
    ]
    if not worse:
        return
    column = max(worse, key=lambda column: growth[column])
    joint = plant.coordinates[column]
    partner = _likeliest_partner(plant, testing, after.error[:, column], int(column))
    warn(
        "joint_made_worse",
        f"The fit raises the error at '{joint}' from {rms(before.error)[column]:.3g} to "
        f"{errors[column]:.3g} RMS, though it lowers the whole. Its drive may be coupled to "
        f"another joint's, most likely that of '{partner}'. If so, declare a [[transmission]].",
        joint=joint,
        partner=partner,
    )


def _likeliest_partner(plant: Plant, testing: Sequence[Excerpt], error: Array, column: int) -> str:
    """Name the joint that best explains an error (N,), through a motor that turns with both."""
    v = np.vstack([log.v[rows] for log, rows in testing])
    a = np.vstack([log.a[rows] for log, rows in testing])
    own = v[:, column]

    def misfit(other: int) -> float:
        rate = v[:, other]
        signs = np.sign([own, own + rate, own - rate])
        terms = np.column_stack([*signs, own, rate, a[:, column], a[:, other]])
        return float(norm(error - terms @ np.linalg.lstsq(terms, error)[0]))

    others = [other for other in range(v.shape[1]) if other != column]
    return plant.coordinates[min(others, key=misfit)]


def warn_of_scale(plant: Plant, equations: Equations) -> bool:
    """Warn if a measured torque has the wrong sign, or if all are off by one factor.

    Returns:
        Whether it warned.
    """
    measured = equations.measured.T
    needed = (equations.measured + equations.error).T
    sizes = norm(measured)
    is_loaded = (sizes > _LOADED * sizes.max()) & (norm(needed) > 0)
    joints = np.flatnonzero(is_loaded)
    measured = measured[joints]
    needed = needed[joints]
    cosines = dot(unit(measured), unit(needed))
    factors = norm(measured) / norm(needed)
    flipped = [plant.coordinates[joint] for joint in joints[cosines < -_ALIKE]]
    if flipped:
        finding = f"The measured torque has the opposite sign to the model's at: {listed(flipped)}"
    elif _share_a_wrong_scale(cosines, factors):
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


def _share_a_wrong_scale(cosines: Array, factors: Array) -> bool:
    """Tell whether the joints' torques all have the model's shape, times one factor far from 1."""
    return bool(
        len(factors) >= _FEWEST_SHARING
        and cosines.min() > _ALIKE
        and factors.max() < _SAME_FACTOR * factors.min()
        and abs(np.log(factors.mean())) > np.log(_OTHER_SCALE)
    )


def warn_of_a_poor_fit(plant: Plant, after: Equations) -> bool:
    """Warn if the fitted plant's equations still have a large error.

    Returns:
        Whether it warned.
    """
    # Times a typical step, forces and torques are comparable.
    errors = rms(after.error) * plant.tree.step
    largest_torque = (rms(after.measured) * plant.tree.step).max()
    if errors.max() <= _MOST_ERROR * largest_torque:
        return False
    joint = plant.coordinates[int(errors.argmax())]
    share = errors.max() / max(largest_torque, _TINY)
    warn(
        "poor_fit",
        f"On held-out data, the error at '{joint}' is still {share:.0%} of the largest torque. "
        "Check the signs, units and clocks of the log, and the model's geometry and gravity.",
        severe=True,
        joint=joint,
    )
    return True


def warn_of_poor_excitation(
    plant: Plant,
    excerpts: Sequence[Excerpt],
    equations: Equations,
    estimate: Estimate,
) -> None:
    """Warn if the fitted torques are far less certain at random postures than in the logs."""
    is_informed = equations.is_informed
    uncertainty = estimate.change_uncertainty()

    def torque_uncertainty(regressor: Array) -> Array:
        return rms(norm(regressor[:, is_informed] @ uncertainty))

    in_logs = torque_uncertainty(equations.regressor)
    elsewhere = torque_uncertainty(_regressor_at_random(plant, excerpts))
    ratios = elsewhere / np.maximum(in_logs, _LEAST_UNCERTAINTY * in_logs.max() + _TINY)
    ratio = float(ratios.max())
    if ratio > _MOST_EXTRAPOLATION:
        names = np.array(plant.coordinates)[is_informed]
        joint = str(names[ratios.argmax()])
        warn(
            "poor_excitation",
            f"The logs excite the model poorly: in other postures the fitted torque at '{joint}' "
            f"is {ratio:.0f} times less certain than in theirs. Add logs that take every "
            "joint both ways through its range.",
            joint=joint,
            ratio=ratio,
        )


def _regressor_at_random(plant: Plant, excerpts: Sequence[Excerpt]) -> Array:
    """Return P Y (N, nv, parameters) at random postures, for motion as vigorous as the logs'."""
    generator = np.random.default_rng(0)
    tree = plant.tree

    def random_like(logged: list[Array]) -> Array:
        vigour = np.sqrt(np.mean(np.vstack(logged) ** 2 / tree.step**2))
        drawn = generator.normal(size=(_RANDOM_STATES, len(tree.step)))
        return np.asarray(max(vigour, 1.0) * tree.free_step * drawn)

    v = random_like([log.v[rows] for log, rows in excerpts])
    a = random_like([log.a[rows] for log, rows in excerpts])
    if plant.constraints.count:
        # Not every start closes the loops, so there may be fewer postures.
        q = plant.constraints.assembled(_RANDOM_STATES)
        v = v[: len(q)]
        a = a[: len(q)]
    else:
        q = tree.coordinates.random(generator, _RANDOM_STATES, tree.length)
    projector = unexplained_part(plant, plant.terms(q, v))
    return np.asarray(projector @ regressor_at(plant, q, v, a))
