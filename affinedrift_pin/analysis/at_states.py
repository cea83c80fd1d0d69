"""The public calls that take states as arrays.

Each checks them, finds their contacts' mode, and solves.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..affine.affine_map import AffineMap, affine_map_at, one_affine_map
from ..affine.decomposition import Decomposition, decompose_states, one_decomposition
from ..affine.derivatives import Derivatives, derivatives_at
from ..affine.inputs.authority import MOST_INPUTS, Authority, Space, authority_at
from ..affine.inputs.inverse import TORQUE_PARTS, InverseDynamics
from ..affine.states import ByName, States, checked_states, given_columns, unpacked_state
from ..contact.holding import with_friction_holding
from ..contact.modes import as_they_touch, in_their_modes, on_named_contacts
from ..contact.sharing import inputs_on_the_ground
from ..core.arrays import Array, rows
from ..core.choices import Allocation
from ..core.errors import AffineDriftError
from ..plant.one_state.routine import OneState
from ..plant.one_state.rows import HeldPoints
from ..plant.plant import Plant, checked_plant


def decompose(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
    contacts: Sequence[str] | None = None,
) -> Decomposition:
    """Split the acceleration by source: a = drift + Σ H[:, i] u[i].

    The parts are the drift's sources and the inputs' increments. For the states of a motion, call
    `motion.decompose()`, which also knows their prescribed accelerations and their contacts. A
    joint that is at rest stays so if its friction can hold it; see `held_by_friction`.

    Args:
        plant: From `load`.
        q: (nq,) or (N, nq): one posture or N, in the order of `plant.positions` (rad, m).
        v: (nv,) or (N, nv): velocities, in the order of `plant.coordinates`.
        u: (nu,) or (N, nu) in the order of `plant.inputs`, or a dict by name. What is left out is
            zero.
        prescribed: The accelerations of `plant.prescribed`, or of every coordinate, or a dict. A
            joint that is at rest may be left out, and then stays so. Give 0 for joints that keep a
            steady speed.
        activation: For muscles whose activation is a state, in the order of `plant.activations`.
        contacts: The contacts that hold, wherever they are; the others are open. A frame's name
            holds that frame's origin. By default each contact's mode is read from the state.

    Returns:
        Parts (..., nv) in rad/s² or m/s², by source. Its methods give the other outputs.
    """
    plant = checked_plant(plant)
    # One plain state takes a quicker route, where nothing needs a mode or a warning.
    has_modes = plant.one_sided or plant.contacts or contacts is not None
    routine = plant.one_state if activation is None and not has_modes else None
    if routine and (x := routine.packing.packed(q, v, u, prescribed)) is not None:
        parts = one_decomposition(plant, routine, x)
        if parts is not None:
            return parts
    states = _states_in_their_modes(plant, q, v, u, prescribed, activation, contacts)
    return decompose_states(plant, with_friction_holding(plant, states))


def affine_map(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
    contacts: Sequence[str] | None = None,
) -> AffineMap:
    """The plant as an affine map of its inputs: a = drift + H u, and x' = f(x) + G(x) u.

    Args:
        plant, q, v, prescribed, activation, contacts: As in `decompose`.

    Returns:
        The drift, H, and the terms that they are made from. Each has a leading axis N if q has.
    """
    plant = checked_plant(plant)
    routine = plant.one_state if activation is None else None
    if routine and (x := routine.packing.packed(q, v, None, prescribed)) is not None:
        held = None
        if isinstance(contacts, (list, tuple)):
            held = _held_points(plant, routine, x, contacts)
        has_no_ground = contacts is None and not plant.contacts
        if (held or has_no_ground) and (found := one_affine_map(plant, routine, x, held)):
            return found
    return affine_map_at(
        plant, _states_in_their_modes(plant, q, v, None, prescribed, activation, contacts)
    )


def derivatives(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    *,
    activation: ArrayLike | ByName | None = None,
    contacts: Sequence[str] | None = None,
) -> Derivatives:
    """Differentiate the total acceleration.

    δa = dq δq + dv δv + du δu + dactivation δactivation.

    Coulomb friction keeps the value that it has at this state, so it adds nothing to `dv`.

    Args:
        plant, q, v, u, prescribed, activation, contacts: As in `decompose`.

    Returns:
        The four matrices, each (..., nv, n). δq is measured like a velocity, so it has nv entries.
    """
    plant = checked_plant(plant)
    states = _states_in_their_modes(plant, q, v, u, prescribed, activation, contacts)
    return derivatives_at(plant, states, through_reversals=False)


def inverse_dynamics(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    a: ArrayLike,
    *,
    allocation: Allocation | None = None,
    known: ArrayLike | ByName | None = None,
    contacts: Sequence[str] | None = None,
) -> InverseDynamics:
    """Solve M a + h = B u + Jc' λ + residual for the inputs u, with the least residual.

    Args:
        plant, q, v, contacts: As in `decompose`.
        a: (nv,) or (N, nv): the acceleration to produce.
        allocation: Where several inputs would do, the choice: "min-norm" (least Σu², the default),
            "strength" (least Σ(u / bound)²) or "bounded" (the same within the bounds; the default
            with muscles).
        known: The inputs that were measured: some by name, or all in order. Disturbances are never
            solved for, and are zero unless known.

    Returns:
        The inputs (..., nu), the parts of the torque that is needed, and what the motion leaves
        open.
    """
    plant = checked_plant(plant)
    states = checked_states(plant, q, v, known, activation=np.zeros(len(plant.activations)))
    given = given_columns(known, "known", plant.inputs, len(states), plant.groups)
    free = plant.is_control & ~np.isin(plant.inputs, list(given))
    if contacts is None:
        touching = as_they_touch(plant, states)
    else:
        touching = on_named_contacts(plant, states, contacts)
    wanted = rows(a, "a", plant.coordinates, len(states))
    result = inputs_on_the_ground(plant, touching, wanted, allocation, free)
    shaped: dict[str, Any] = {
        name: states.shaped(getattr(result, name))
        for name in ("u", "nullity", "null_space", *TORQUE_PARTS)
    }
    return replace(result, **shaped)


def authority(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    *,
    frame: str | None = None,
    part: Literal["linear", "angular"] = "linear",
    coordinates: Sequence[str] | None = None,
    reference: ArrayLike | ByName | None = None,
    activation: ArrayLike | ByName | None = None,
    contacts: Sequence[str] | None = None,
) -> Authority:
    """What the controls could do within their bounds, and the DCR = ‖P drift‖ / (max ‖P H u‖ + ε).

    Args:
        plant, q, v, u, prescribed, activation, contacts: As in `decompose`.
        frame, part: The space P, as the linear (m/s²) or angular (rad/s²) acceleration of a frame.
        coordinates: Or the space P, as up to three coordinates that share a unit. By default it is
            all of them.
        reference: A feasible u about which to take increments, in place of zero.

    Returns:
        The DCR, the realized ratio, and the attainable accelerations.
    """
    plant = checked_plant(plant)
    if len(plant.inputs) > MOST_INPUTS:
        raise AffineDriftError(
            f"The plant has {len(plant.inputs)} inputs, over authority's limit of {MOST_INPUTS}. "
            "Remove some."
        )
    states = _states_in_their_modes(plant, q, v, u, prescribed, activation, contacts)
    return authority_at(plant, states, Space(plant, frame, part, coordinates), reference)


def _held_points(
    plant: Plant, routine: OneState, x: Array, contacts: Sequence[str]
) -> HeldPoints | None:
    """Return the named contacts for the short routine, if they are points and it can hold them."""
    try:
        return routine.held[tuple(contacts)]
    except (KeyError, TypeError):
        # This refuses what is no list of names.
        ground = on_named_contacts(plant, unpacked_state(routine.packing, x), contacts).ground
    held = None
    if ground and ground.model == "point" and routine.can_hold_points:
        held = HeldPoints(plant.tree, ground)
    routine.held[tuple(contacts)] = held
    return held


def _states_in_their_modes(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None,
    prescribed: ArrayLike | ByName | None,
    activation: ArrayLike | ByName | None,
    contacts: Sequence[str] | None,
) -> States:
    """Check a user's states, and find the mode of their contacts."""
    states = checked_states(plant, q, v, u, prescribed, activation, needs_prescribed=True)
    if contacts is None:
        return in_their_modes(plant, states)
    return on_named_contacts(plant, states, contacts)
