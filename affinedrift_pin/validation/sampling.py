"""The states at which a plant is validated: seeded ones, or a motion's. All lie on the constraints."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..affine.projection import project
from ..affine.states import States, checked_states
from ..core.arrays import Array, apply, norm
from ..core.errors import AffineDriftError
from ..description.spec import LoopSpec
from ..plant.constraints.constraint_set import RANK_TOLERANCE
from ..plant.plant import Plant
from .independent.force_laws import fibre_length
from .independent.formulations import newton_euler
from .independent.mechanism import Mechanism, State
from .independent.wrenches import bushing_twist, muscle_path

# Nearer to a singularity than this, the plant itself warns, and the rank is a matter of opinion.
LEAST_MARGIN = 1e-3
_COMFORTABLE_MARGIN = 0.03
_DEFLECTION = 0.1  # of springs and bushings, in radians or typical lengths
_FIBRE_LENGTHS = (0.05, 3.0)
_MOST_BUSHING_TWIST = 3.0  # rad: at π the rotation vector jumps
_ROUNDS = 8


def seeded_states(plant: Plant, mechanism: Mechanism, count: int, seed: int) -> States:
    generator = np.random.default_rng(seed)
    q = _postures(plant, mechanism, count, generator)
    count = len(q)
    constraints = plant.constraints
    v, a = generator.normal(size=(2, count, len(plant.coordinates))) * plant.tree.step
    # Friction is flat but for a sliver near rest, so every fourth state is slow enough to test
    # that.
    v[3::4] *= plant.spec.friction_velocity
    if constraints.count:
        # Prescribed joints take part, so that their motion is one that the loops allow.
        jacobian = constraints.rows_at(q).jacobian
        drawn = v
        for _ in range(2):
            v = v + constraints.correction(jacobian, apply(jacobian, v), hold_prescribed=False)
        v = _without_remnants(v, drawn)
        unmet = apply(jacobian, a) + constraints.rows_at(q, v).gamma
        a += constraints.correction(jacobian, unmet, hold_prescribed=False)
    lower, upper = plant.bounds.T
    nearest_zero = np.clip(0.0, lower, upper)
    low, high = (
        np.where(np.isinf(end), nearest_zero + np.sign(end), end) for end in (lower, upper)
    )
    u = generator.uniform(low, high, (count, len(low)))
    activation = generator.uniform(0.1, 1.0, (count, len(plant.activations)))
    return checked_states(plant, q, v, u, a if plant.prescribed else None, activation)


def _without_remnants(projected: Array, before: Array) -> Array:
    """What is left of a velocity that the loops forbid altogether is rounding, in no allowed
    direction.
    """
    return np.where((norm(projected) > 1e-10 * norm(before))[:, None], projected, 0.0)


def _postures(
    plant: Plant, mechanism: Mechanism, count: int, generator: np.random.Generator
) -> Array:
    """Up to `count` closed postures, preferring those far from a singularity."""
    stiffened = _with_rigid_bushings(plant)
    constraints = plant.constraints
    found = np.zeros((0, len(plant.positions)))
    for attempt in range(_ROUNDS):
        q = _near_rest(plant, stiffened, mechanism, 2 * count + 4, generator)
        if constraints.count:
            q, gap = constraints.closed(q, hold_prescribed=False)
            q = q[gap < RANK_TOLERANCE]
            if attempt and not len(q):
                q = constraints.assembled(count, int(generator.integers(2**31)))
        found = np.vstack([found, *(posture for posture in q if _is_sensible(mechanism, posture))])
        margins = singularity_margins(plant, found)
        if (margins > _COMFORTABLE_MARGIN).sum() >= count:
            break
    best = np.argsort(-np.minimum(margins, _COMFORTABLE_MARGIN), kind="stable")[:count]
    best = best[margins[best] >= LEAST_MARGIN]
    if not len(best):
        raise AffineDriftError(
            "No random posture closes the loops away from a singularity and leaves every muscle "
            "a fibre. Give a motion to validate at."
        )
    return found[best]


def _with_rigid_bushings(plant: Plant) -> Plant | None:
    """The plant with a weld for each bushing, if it has any and they can all be at rest together."""
    spec = plant.spec
    welds = [LoopSpec(name=f"bushing {item.name}", frames=item.frames) for item in spec.bushing]
    with suppress(AffineDriftError):
        return plant.changed(loop=(*spec.loop, *welds)) if welds else None
    return None


def _near_rest(
    plant: Plant,
    stiffened: Plant | None,
    mechanism: Mechanism,
    count: int,
    generator: np.random.Generator,
) -> Array:
    """Random postures in which springs and bushings are deflected only a little."""
    tree = plant.tree
    q = tree.coordinates.random(generator, count, tree.length)
    deflections = (
        generator.uniform(-_DEFLECTION, _DEFLECTION, (2, count, len(tree.step))) * tree.step
    )
    for spring in plant.spec.spring:
        if spring.stiffness and spring.joint in plant.coordinates:
            body = mechanism.joint(spring.joint)
            q[:, body.place] = spring.rest + deflections[0, :, body.column]
    if stiffened is None:
        return q
    constraints = stiffened.constraints
    return tree.coordinates.moved(constraints.closed(q, hold_prescribed=False)[0], deflections[1])


def _is_sensible(mechanism: Mechanism, q: Array) -> bool:
    muscles = mechanism.declaration["muscle"]
    bushings = [item for item in mechanism.declaration["bushing"] if item["stiffness"][1]]
    if not muscles and not bushings:
        return True
    frames = newton_euler.kinematics(
        mechanism.at(q), State(q, np.zeros(len(mechanism.steps)), *np.zeros((3, 0)))
    )
    for muscle in muscles:
        points = np.array([point for _, _, point in muscle_path(mechanism, frames, muscle)])
        fibre = fibre_length(muscle, np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
        if not _FIBRE_LENGTHS[0] < fibre < _FIBRE_LENGTHS[1]:
            return False
    twists = [np.linalg.norm(bushing_twist(mechanism, frames, bushing)) for bushing in bushings]
    return bool(max(twists, default=0.0) < _MOST_BUSHING_TWIST)


def singularity_margins(plant: Plant, q: Array) -> Array:
    constraints = plant.constraints
    if not constraints.count or not len(q):
        return np.ones(len(q))
    return np.asarray(
        constraints.singular_values(q)[:, : constraints.rank].min(axis=1, initial=1.0)
    )


def spread_samples(plant: Plant, states: States, count: int) -> tuple[States, Array, list[str]]:
    """Up to `count` evenly spread states put on the constraints, their sample numbers, and notes.

    Off a constraint, equally right ways to write it give different accelerations.
    """
    samples = np.unique(
        np.linspace(0, len(states) - 1, min(count, len(states))).round().astype(int)
    )
    states = states[samples]
    notes = []
    if plant.constraints.count:
        closed = project(plant, states.q, states.v)
        if max(closed.correction[:2]) > 1e-6:
            notes.append(
                f"The samples were first put on the constraints, which changed q by up to "
                f"{closed.correction[0]:.2g} and v by up to {closed.correction[1]:.2g}."
            )
        states = replace(states, q=closed.q, v=_without_remnants(closed.v, states.v))
    regular = singularity_margins(plant, states.q) >= LEAST_MARGIN
    if not regular.any():
        raise AffineDriftError(
            "Every chosen sample is at a singularity. Validate without the motion."
        )
    if not regular.all():
        notes.append(f"Left out, as too near a singularity: samples {samples[~regular].tolist()}.")
    return states[regular], samples[regular], notes
