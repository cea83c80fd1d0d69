"""What pushed the mechanism: the wrench at a frame that best explains a motion's residual."""

from dataclasses import dataclass

import numpy as np

from ..affine.inputs.inverse import unexplained_part
from ..affine.split import WRENCH_COLUMNS
from ..core.arrays import Array, apply, chunks, frozen, norm
from ..core.errors import AffineDriftError, listed
from ..core.notices import warn
from ..motion.motion import Motion, checked_motion

# A wrench that loads the joints by less than this share of the most that one of its size can
# counts as unseen. Solving for it would magnify the torques' errors two hundredfold.
_UNSEEN = 5e-3
# Of the typical length. Where a force or a moment would load the joints alike, a force is taken,
# unless its lever would be shorter than this.
_SHORTEST_LEVER = 3e-3
# Of the largest joint's noise. A quieter joint's model is not that much better, too.
_LEAST_NOISE = 0.05
# Of a component's square. If more of it lies among the unseen directions, it is named.
_NOTABLE_SHARE = 0.1
_DEVIATION_PER_MEDIAN = 1.48  # for Gaussian noise


@dataclass(frozen=True, eq=False)
class ExternalLoad:
    """A wrench (N, 6) at a frame's origin, in world axes."""

    frame: str
    time: Array
    wrench: Array
    #: (N, 6): the share of each component that the posture cannot see, from 0 to 1.
    unseen: Array


def external_wrench(motion: Motion, frame: str) -> Array:
    """Find the wrench w at a frame for which J' w comes closest to the motion's residual.

    Each joint is weighted by its noise. An error of the model looks like a push too, so `identify`
    it first. A warning names the components that the postures cannot see. Of the wrenches that
    then fit equally, the one with the least moment and then the least force is given.

    Args:
        motion: A log with measured torques.
        frame: The link or declared frame that the push acts on.

    Returns:
        (N, 6): the force (N) on the frame, and then the moment (N·m) about its origin, in world
        axes.
    """
    return frozen(external_load(checked_motion(motion), frame).wrench)


def external_load(motion: Motion, frame: str) -> ExternalLoad:
    """Do the work of `external_wrench`, and say what was not seen."""
    plant = motion.plant
    tree = plant.tree
    if not tree.carrier(frame):
        raise AffineDriftError(
            f"The frame '{frame}' is fixed to the world, so no joint feels a push on it. Choose "
            "another."
        )
    loads, noise = _loads_and_noise(motion)
    states = motion.states_for_inverse_dynamics()
    scale = np.repeat([1 / tree.length, 1.0], 3)  # what stands for one N·m in each component
    wrench = np.empty((len(loads), 6))
    unseen = np.empty_like(wrench)
    for rows in chunks(len(loads), tree.chunk):
        chunk = states[rows]
        terms = plant.declared_terms(chunk.q, chunk.v, None, chunk.ground)
        felt = tree.step[:, None] * unexplained_part(plant, terms, ~motion.is_measured)
        jacobian = tree.kinematics_at_rest(chunk.q, [frame]).frames[frame].jacobian
        effects = felt @ jacobian.mT * scale
        found, unseen[rows] = _best_wrench(effects, apply(felt, loads[rows]), noise[rows])
        wrench[rows] = found * scale
    if unseen.min() > 1 - 1e-9:
        raise AffineDriftError(
            f"No measured torque feels a push on '{frame}', so it cannot be found. Give a log with "
            "the torques of the joints that carry it."
        )
    _warn_of_what_is_unseen(motion.time, frame, unseen)
    return ExternalLoad(frame, motion.time, wrench, unseen)


def _loads_and_noise(motion: Motion) -> tuple[Array, Array]:
    """Return the load (N, nv) to explain, and its standard deviation times a typical step.

    What friction holds at rest may just as well be the push, so it counts as part of the load, and
    that friction's limit counts as noise.
    """
    plant = motion.plant
    step = plant.tree.step
    loads = np.array(motion.residual)
    variance = np.zeros_like(loads)
    if holding := motion.states().holding:
        rows = plant.friction.rows_at(motion.q)
        loads += apply(rows.mT, holding.extra)
        is_still = holding.is_held | (holding.extra != 0)
        variance += apply((rows * step).mT ** 2, is_still * plant.friction.limits**2 / 3)
    noise = np.ones(len(step))
    if len(loads) > 2:
        # A second difference has little of a push left in it, and six times the noise's variance.
        differences = np.abs(np.diff(loads * step, 2, axis=0))
        noise = _DEVIATION_PER_MEDIAN * np.median(differences, axis=0) / np.sqrt(6)
    noise = np.maximum(noise, _LEAST_NOISE * noise.max())
    deviation = np.sqrt(variance + noise**2)
    return loads, np.maximum(deviation, 1e-3 * deviation.max() + 1e-30)


def _best_wrench(effects: Array, wanted: Array, noise: Array) -> tuple[Array, Array]:
    """Solve effects (N, nv, 6) @ w = wanted (N, nv), all unit-free, by weighted least squares.

    Returns:
        w (N, 6), and the share (N, 6) of each component that is unseen.
    """
    # What can be seen is a matter of the posture alone, so it is judged without the weights.
    squares, directions = np.linalg.eigh(effects.mT @ effects)
    is_seen = squares > _UNSEEN**2 * np.maximum(squares[:, -1:], 1e-6)
    seen = directions * is_seen[:, None]
    unseen = directions - seen
    weights = noise.min(axis=1, keepdims=True) / noise
    weighted = effects @ seen * weights[..., None]
    normal = weighted.mT @ weighted + np.eye(6) * ~is_seen[:, None]
    found = seen @ np.linalg.solve(normal, apply(weighted.mT, wanted * weights)[..., None])

    # Along a direction that loads no joint at all, the wrench may go where it costs least.
    is_idle = squares < 1e-12 * squares[:, -1:]
    costs = np.repeat([_SHORTEST_LEVER, 1.0], 3)[:, None]
    idle = directions * is_idle[:, None]
    gram = (costs * idle).mT @ (costs * idle) + np.eye(6) * ~is_idle[:, None]
    found -= idle @ np.linalg.solve(gram, (costs * idle).mT @ (costs * found))
    return found[..., 0], norm(unseen) ** 2


def _warn_of_what_is_unseen(time: Array, frame: str, unseen: Array) -> None:
    is_blind = unseen.sum(axis=1) > 0.5
    if not is_blind.any():
        return
    is_named = unseen[is_blind].mean(axis=0) > _NOTABLE_SHARE
    names = [name for name, named in zip(WRENCH_COLUMNS, is_named, strict=True) if named]
    start, end = time[is_blind][[0, -1]].tolist()
    when = f"In {is_blind.sum()} of the {len(time)} postures, between {start:.4g} and {end:.4g} s"
    if is_blind.all():
        when = "In every posture"
    warn(
        "unseen_wrench",
        f"{when}, the joints cannot feel some directions of a wrench on '{frame}'. Those lie "
        f"along {listed(names)}, which are then not to be relied on.",
        components=names,
        start=start,
        end=end,
    )
