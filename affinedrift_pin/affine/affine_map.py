"""The plant as an affine map at a state: a = drift + H u, and x' = f(x) + G(x) u."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, apply, chunks, frozen
from ..core.result import Result, long_table
from ..plant.one_state.routine import OneState
from ..plant.one_state.rows import HeldPoints
from ..plant.plant import Plant, Terms
from .inputs.allocation import InputSpace
from .inspection import Inspection
from .solve import Response, summed_rows
from .split import MOTION_COLUMNS
from .states import States, unpacked_state
from .status import ConstraintStatus, constraint_status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class FrameMap(Result):
    """A frame's classical acceleration, as `drift + H @ u`.

    Six-vectors are linear, then angular, in world axes.
    """

    drift: Array  #: (..., 6)
    H: Array  #: (..., 6, nu)
    #: (..., 6, nv): the frame's velocity per unit of v, and its displacement per unit of δq.
    J: Array
    position: Array  #: (..., 3)
    rotation: Array  #: (..., 3, 3)
    velocity: Array  #: (..., 6)
    _inputs: tuple[str, ...]

    def to_dataframe(self) -> "pd.DataFrame":
        """Return, per state, a row for the drift and one for each input's column of H."""
        return _table(self.drift, self.H, self._inputs, MOTION_COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(Result):
    """The acceleration as `drift + H @ u`, and the state's rate as `f + G @ u`.

    The state x is (q, v), followed by any activations. What is not a field is worked out when it is
    first read.
    """

    drift: Array  #: (..., nv)
    W: Array  #: (..., nv, nv): acceleration per unit of generalised load
    H: Array  #: (..., nv, nu): acceleration per unit of input
    _plant: Plant
    _states: States

    def _shaped(self, values: Array) -> Array:
        return frozen(self._states.shaped(values))

    def _from_terms(self, compute: Callable[[Plant, Terms], Array]) -> Array:
        """Evaluate a function of the terms at every state, a chunk at a time."""
        pieces = []
        for part in chunks(len(self._states)):
            terms = self._states[part].terms(self._plant)
            pieces.append(compute(self._plant, terms))
        return self._states.shaped(frozen(np.concatenate(pieces)))

    def _state_rates(self, position_rates: Array) -> Array:
        """Return x' with no input, given the rates (N, k) that stand for q'."""
        pieces = [position_rates, self.drift.reshape(len(position_rates), -1)]
        if self._plant.activations:
            pieces.append(-self._states.activation / self._plant.time_constants)
        return self._shaped(np.concatenate(pieces, axis=1))

    def _state_gains(self, position_count: int) -> Array:
        """Return x' per unit of input, where x starts with this many positions."""
        plant = self._plant
        *leading, nv, nu = self.H.shape
        first_activation = position_count + nv
        nx = first_activation + len(plant.activations)
        gains = np.zeros((*leading, nx, nu))
        gains[..., position_count:first_activation, :] = self.H
        if plant.activations:
            gains[..., np.arange(first_activation, nx), plant.lagged] = 1 / plant.time_constants
        return frozen(gains)

    @cached_property
    def f(self) -> Array:
        """The state's rate x' (..., nx) with no input.

        A floating joint has the rates of its position and its quaternion.
        """
        v = self._states.v
        position_rates = self._plant.tree.coordinates.position_rates(self._states.q, v)
        return self._state_rates(position_rates)

    @cached_property
    def G(self) -> Array:
        """The state's rate per unit of input (..., nx, nu)."""
        return self._state_gains(len(self._plant.positions))

    @cached_property
    def f_tangent(self) -> Array:
        """`f` with v as the rate of q, which composes with `derivatives` and a frame's `J`."""
        return self._state_rates(self._states.v)

    @cached_property
    def G_tangent(self) -> Array:
        """`G` in the same coordinates as `f_tangent`."""
        return self._state_gains(len(self._plant.coordinates))

    @cached_property
    def M(self) -> Array:
        """The mass matrix (..., nv, nv)."""
        return self._shaped(self._plant.tree.mass_matrices(self._states.q))

    @cached_property
    def B(self) -> Array:
        """The generalised load per unit of input (..., nv, nu)."""
        return self._from_terms(lambda plant, terms: acting_unit_loads(plant, terms).mT)

    @cached_property
    def Jc(self) -> Array:
        """The constraints' Jacobian (..., m, nv).

        The loops' rows come first, then the prescribed joints', and then each contact's, which are
        zero if they do not hold.
        """
        return self._from_terms(_constraint_jacobian)

    @cached_property
    def gamma(self) -> Array:
        """The acceleration (..., m) of the rows of `Jc` when a is zero."""
        return self._from_terms(_constraint_bias)

    @cached_property
    def input_rank(self) -> Array:
        """The rank of H: in how many independent ways the inputs act."""
        return self._from_terms(_input_rank)

    @cached_property
    def constraints(self) -> ConstraintStatus:
        """How the constraints stand."""
        return constraint_status(self._plant, self._states)

    @property
    def rank(self) -> Array:
        """The rank of Jc's loop and prescribed rows alone, which is zero for an open chain."""
        return self.constraints.rank

    def at(self, frame: str) -> FrameMap:
        """Return the same map for a frame's acceleration: J drift + J_dot v, and J H.

        Args:
            frame: A link, a declared frame, or a joint, which stands for its child link.

        Returns:
            The frame's drift (m/s², rad/s²) and input gain, with its pose, velocity and Jacobian.
        """
        motion = self._plant.tree.frame_motion(self._states.q, self._states.v, frame)
        shaped = self._states.shaped
        return FrameMap(
            drift=shaped(apply(motion.jacobian, self.drift) + motion.bias),
            H=shaped(motion.jacobian @ self.H),
            J=shaped(motion.jacobian),
            position=shaped(motion.position),
            rotation=shaped(motion.rotation),
            velocity=shaped(motion.velocity),
            _inputs=self._plant.inputs,
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """Return, per state, a row for the drift and one for each input's column of H."""
        return _table(self.drift, self.H, self._plant.inputs, self._plant.coordinates)


def one_affine_map(
    plant: Plant, routine: OneState, x: Array, held: HeldPoints | None
) -> AffineMap | None:
    """Return the map at one packed state, unless the short routine leaves it to the general one."""
    found = routine.drift_and_mobility(x, held)
    if found is None:
        return None
    drift, mobility = found
    packing = routine.packing
    per_input = routine.loads.unit_loads.T
    # H is the lower part of G, so the two cost no more than one.
    gains = np.zeros((packing.v.stop, per_input.shape[1]))
    gain = mobility.dot(per_input, gains[packing.v])
    attributes: dict[str, object] = {
        "drift": frozen(drift),
        "W": frozen(mobility),
        "H": frozen(gain),
        "G": frozen(gains),
        "_plant": plant,
        "_states": unpacked_state(packing, x, held.ground if held else None),
    }
    if packing.q.stop == len(drift):  # without a quaternion, q' is v
        attributes["f"] = frozen(np.concatenate((x[packing.v], drift)))
    return AffineMap.assembled(attributes)


def affine_map_at(plant: Plant, states: States) -> AffineMap:
    """Return the map at checked states, whose inputs are zero and whose mode is known."""
    inspection = Inspection(plant)
    pieces = [_solved(plant, states[part], inspection) for part in chunks(len(states))]
    inspection.report()
    joined = map(np.concatenate, zip(*pieces, strict=True))
    drift, mobility, gain = map(states.shaped, joined)
    return AffineMap(drift, mobility, gain, plant, states)


def acting_unit_loads(plant: Plant, terms: Terms) -> Array:
    """Return B' (N, nu, nv), in which an excitation's row is zero."""
    count = len(terms.drift_loads)
    acting = plant.acting(np.ones((count, len(plant.inputs))))
    return np.asarray(terms.unit_loads * acting[:, :, None])


def _solved(plant: Plant, states: States, inspection: Inspection) -> tuple[Array, Array, Array]:
    """Return the drift, W and H for one chunk of states."""
    terms = states.terms(plant)
    response = Response(plant, terms)
    totals, _ = response.solve(*summed_rows(plant, terms, states.u, states.prescribed))
    drift = totals[:, 0]
    inspection.state(terms, states.first)
    inspection.solved(terms, response, drift, states.first)

    is_free = plant.tree.free_step > 0
    by_load, _ = response.solve(np.eye(len(is_free))[None])
    by_load = by_load * np.outer(is_free, is_free)
    # Sliding friction acts across the row that it belongs to, and only then is W not symmetric.
    mobility = by_load.mT if states.ground else (by_load + by_load.mT) / 2
    return drift, mobility, mobility @ acting_unit_loads(plant, terms).mT


def _constraint_jacobian(plant: Plant, terms: Terms) -> Array:
    """Return the unscaled Jc (N, m, nv)."""
    rows = terms.rows or plant.constraints.rows(terms.state)
    count, _, nv = rows.jacobian.shape
    of_loops = rows.jacobian / plant.constraints.scale[:, None]
    of_prescribed = np.tile(np.eye(nv)[plant.tree.prescribed], (count, 1, 1))
    blocks = [of_loops, of_prescribed]
    if terms.held:
        blocks.append(terms.held.jacobian)
    return np.concatenate(blocks, axis=1)


def _constraint_bias(plant: Plant, terms: Terms) -> Array:
    """Return the unscaled γ (N, m)."""
    rows = terms.rows or plant.constraints.rows(terms.state)
    of_loops = rows.gamma / plant.constraints.scale
    of_prescribed = np.zeros((len(of_loops), len(plant.prescribed)))
    blocks = [of_loops, of_prescribed]
    if terms.held:
        blocks.append(terms.held.gamma)
    return np.concatenate(blocks, axis=1)


def _input_rank(plant: Plant, terms: Terms) -> Array:
    every_input = np.arange(len(plant.inputs))
    return InputSpace.of(plant, terms, acting_unit_loads(plant, terms), every_input).rank


def _table(
    drift: Array, gain: Array, inputs: tuple[str, ...], columns: tuple[str, ...]
) -> "pd.DataFrame":
    values = np.concatenate([drift[..., None, :], gain.mT], axis=-2)
    values = values.reshape(-1, *values.shape[-2:])
    key = ("state", np.arange(len(values)))
    return long_table(key, ("source", ("drift", *inputs)), values, columns)
