"""The states at which a plant is validated: random ones, or a motion's, on the constraints."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..affine.projection import project
from ..affine.states import States, checked_states
from ..core.arrays import Array, apply, norm
from ..core.errors import AffineDriftError
from ..description.spec import LoopSpec
from ..motion.motion import Motion
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant
from .held import in_random_modes
from .independent.force_laws import fibre_length
from .independent.formulations import newton_euler
from .independent.mechanism import Mechanism, State
from .independent.wrenches import muscle_path

# A margin is the least singular value of the constraints' independent rows. Under the first, the
# plant itself warns and the rank is a matter of opinion. Postures over the second are all as good.
_LEAST_MARGIN = 1e-3
_COMFORTABLE_MARGIN = 0.03
_DEFLECTION = 0.1  # of springs and bushings, in radians or typical lengths
# In optimal lengths. A shorter fibre has all but vanished, and a longer one's force is enormous.
_SHORTEST_FIBRE = 0.05
_LONGEST_FIBRE = 3.0
_MOST_BUSHING_ANGLE = 3.0  # rad: at π the rotation vector jumps
_MOST_DRAWS = 8  # of a batch of postures, before making do with those found
_ROUNDING = 1e-10  # of a velocity: a projection that leaves less has left nothing
_NOTABLE_CORRECTION = 1e-6  # of a motion's q or v, from which a note reports it


class Samples(NamedTuple):
    """The states to compare at."""

    states: States
    #: (N,): what each is called in the result. For a motion, that is its sample's number.
    numbers: Array
    #: What was changed or left out.
    notes: list[str]


def random_samples(plant: Plant, mechanism: Mechanism, count: int, seed: int) -> Samples:
    """Draw up to `count` states on the constraints, with their inputs inside the bounds."""
    generator = np.random.default_rng(seed)
    q = _random_postures(plant, mechanism, count, generator)
    count = len(q)
    v, a = _random_rates(plant, q, generator)

    # An infinite bound is replaced by one that is a unit beyond the value nearest to zero.
    lower, upper = plant.bounds.T
    nearest_zero = np.clip(0.0, lower, upper)
    lower = np.where(np.isinf(lower), nearest_zero - 1, lower)
    upper = np.where(np.isinf(upper), nearest_zero + 1, upper)
    u = generator.uniform(lower, upper, (count, len(lower)))
    activation = generator.uniform(0.1, 1.0, (count, len(plant.activations)))
    states = checked_states(plant, q, v, u, a if plant.prescribed else None, activation)
    return Samples(in_random_modes(plant, states, seed), np.arange(count), [])


def motion_samples(plant: Plant, motion: Motion, count: int) -> Samples:
    """Take up to `count` evenly spread samples of a motion, and put them on the constraints.

    Off a constraint, equally right ways to write it give different accelerations.
    """
    states = motion.states()
    spread = np.linspace(0, len(states) - 1, min(count, len(states)))
    numbers = np.unique(spread.round().astype(int))
    states = states[numbers]
    notes = []
    if plant.constraints.count:
        closed = project(plant, states.q, states.v)
        q_change, v_change, _ = closed.correction
        if max(q_change, v_change) > _NOTABLE_CORRECTION:
            notes.append(
                "The samples were first put on the constraints, which changed q by up to "
                f"{q_change:.2g} and v by up to {v_change:.2g}."
            )
        states = replace(states, q=closed.q, v=_without_remnants(closed.v, states.v))
    is_regular = _singularity_margins(plant, states.q) >= _LEAST_MARGIN
    if not is_regular.any():
        raise AffineDriftError(
            "Every chosen sample is at a singularity. Validate without the motion."
        )
    left_out = numbers[~is_regular].tolist()
    if left_out:
        notes.append(f"Left out, as too near a singularity: samples {left_out}.")
    return Samples(states[is_regular], numbers[is_regular], notes)


def _random_rates(plant: Plant, q: Array, generator: np.random.Generator) -> tuple[Array, Array]:
    """Draw velocities and accelerations (N, nv) that the loops allow at these postures."""
    step = plant.tree.step
    v, a = generator.normal(size=(2, len(q), len(step))) * step
    # Friction is flat but for a sliver near rest, so every fourth state is slow enough to test it.
    v[3::4] *= plant.spec.friction_velocity
    constraints = plant.constraints
    if not constraints.count:
        return v, a
    # Prescribed joints take part, so that their motion is one that the loops allow.
    jacobian = constraints.rows_at(q).jacobian
    allowed = v.copy()
    for _ in range(2):  # the second pass removes what the first leaves
        allowed += constraints.correction(jacobian, apply(jacobian, allowed), hold_prescribed=False)
    v = _without_remnants(allowed, v)
    residual = apply(jacobian, a) + constraints.rows_at(q, v).gamma
    a += constraints.correction(jacobian, residual, hold_prescribed=False)
    return v, a


def _without_remnants(projected: Array, before: Array) -> Array:
    """Set to zero the velocities (N, nv) that the loops forbid altogether.

    What a projection leaves of them is rounding, in no allowed direction.
    """
    is_real = norm(projected) > _ROUNDING * norm(before)
    return np.where(is_real[:, None], projected, 0.0)


def _random_postures(
    plant: Plant,
    mechanism: Mechanism,
    count: int,
    generator: np.random.Generator,
) -> Array:
    """Draw up to `count` closed postures, preferring those far from a singularity."""
    welded = _with_welded_bushings(plant)
    constraints = plant.constraints
    found = np.zeros((0, len(plant.positions)))
    for draw in range(_MOST_DRAWS):
        q = _postures_near_rest(plant, welded, mechanism, 2 * count + 4, generator)
        if constraints.count:
            q, residual = constraints.closed(q, hold_prescribed=False)
            q = q[residual < RANK_TOLERANCE]
            if draw > 0 and not len(q):
                q = constraints.assembled(count, seed=int(generator.integers(2**31)))
        sensible = [posture for posture in q if _is_sensible(mechanism, posture)]
        found = np.vstack([found, *sensible])
        margins = _singularity_margins(plant, found)
        if (margins > _COMFORTABLE_MARGIN).sum() >= count:
            break
    merit = np.minimum(margins, _COMFORTABLE_MARGIN)
    best = np.argsort(-merit, kind="stable")[:count]
    best = best[margins[best] >= _LEAST_MARGIN]
    if not len(best):
        raise AffineDriftError(
            "No random posture closes the loops away from a singularity and leaves every muscle "
            "a fibre. Give a motion to validate at."
        )
    return found[best]


def _with_welded_bushings(plant: Plant) -> Plant | None:
    """Return the plant with a weld for each bushing, if it has some that can all be at rest."""
    welds = [
        LoopSpec(name=f"bushing {bushing.name}", frames=bushing.frames)
        for bushing in plant.spec.bushing
    ]
    if not welds:
        return None
    try:
        return plant.changed(loop=(*plant.spec.loop, *welds))
    except AffineDriftError:
        return None


def _postures_near_rest(
    plant: Plant,
    welded: Plant | None,
    mechanism: Mechanism,
    count: int,
    generator: np.random.Generator,
) -> Array:
    """Draw postures (count, nq) in which springs and bushings are deflected only a little."""
    tree = plant.tree
    q = tree.coordinates.random(generator, count, tree.length)
    deflections = generator.uniform(-_DEFLECTION, _DEFLECTION, (2, count, len(tree.step)))
    of_springs, of_bushings = deflections * tree.step
    for spring in plant.spec.spring:
        if spring.stiffness and spring.joint in plant.coordinates:
            body = mechanism.joint(spring.joint)
            q[:, body.q_index] = spring.rest + of_springs[:, body.v_index]
    if welded is None:
        return q
    at_rest, _ = welded.constraints.closed(q, hold_prescribed=False)
    return tree.coordinates.moved(at_rest, of_bushings)


def _is_sensible(mechanism: Mechanism, q: Array) -> bool:
    """Tell whether every muscle's fibre and every bushing's angle is in its law's range."""
    muscles = mechanism.declaration["muscle"]
    # Only a bushing's angular stiffness, which is its second, depends on the angle.
    bushings = [table for table in mechanism.declaration["bushing"] if table["stiffness"][1]]
    if not muscles and not bushings:
        return True
    unused = np.zeros(0)
    state = State(q, np.zeros(mechanism.nv), u=unused, prescribed=unused, activation=unused)
    frames = newton_euler.kinematics(mechanism.at(q), state)
    for muscle in muscles:
        points = [point.position for point in muscle_path(mechanism, frames, muscle)]
        length = norm(np.diff(points, axis=0)).sum()
        if not _SHORTEST_FIBRE < fibre_length(muscle, length) < _LONGEST_FIBRE:
            return False
    for bushing in bushings:
        rotation = frames.rotation_vector(*mechanism.frame_pair(bushing))
        if norm(rotation) >= _MOST_BUSHING_ANGLE:
            return False
    return True


def _singularity_margins(plant: Plant, q: Array) -> Array:
    """Return how far each posture is from a singularity of the constraints, up to 1."""
    constraints = plant.constraints
    if not constraints.count or not len(q):
        return np.ones(len(q))
    singular_values = constraints.singular_values(q)[:, : constraints.rank]
    return np.asarray(singular_values.min(axis=1, initial=1.0))
