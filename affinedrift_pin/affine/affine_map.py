"""The plant as an affine map at a state: a = drift + H u, and x' = f(x) + G(x) u."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array, apply, chunks, frozen
from ..core.result import Result, long_table
from ..plant.plant import Plant, Terms
from .inputs.allocation import InputSpace
from .inspection import Inspection
from .solve import Response, summed_rows
from .split import MOTION_COLUMNS
from .states import States
from .status import ConstraintStatus, constraint_status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class FrameMap(Result):
    """A frame's classical acceleration is `drift + H @ u`.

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
        """Per state, the drift and each input's column of H."""
        return _table(self.drift, self.H, self._inputs, MOTION_COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(Result):
    """The state x is (q, v), followed by any activations.

    What is not a field is worked out when it is first read.
    """

    drift: Array  #: (..., nv)
    W: Array  #: (..., nv, nv): acceleration per unit of generalised load
    H: Array  #: (..., nv, nu): acceleration per unit of input
    _plant: Plant
    _states: States

    def _shaped(self, values: Array) -> Array:
        return frozen(values[0] if self._states.single else values)

    def _gathered(self, compute: Callable[[Plant, Terms], Array]) -> Array:
        pieces = (self._states[part] for part in chunks(len(self._states)))
        found = [compute(self._plant, x.terms(self._plant)) for x in pieces]
        return self._states.shaped(frozen(np.concatenate(found)))

    def _rates(self, of_positions: Array) -> Array:
        pieces = [of_positions, self.drift.reshape(len(of_positions), -1)]
        if self._plant.activations:
            pieces.append(-self._states.activation / self._plant.time_constants)
        return self._shaped(np.concatenate(pieces, axis=1))

    def _gains(self, positions: int) -> Array:
        plant = self._plant
        (nv, nu) = self.H.shape[-2:]
        gains = np.zeros((*self.H.shape[:-2], positions + nv + len(plant.activations), nu))
        gains[..., positions : positions + nv, :] = self.H
        if plant.activations:
            gains[..., np.arange(-len(plant.activations), 0), plant.lagged] = (
                1 / plant.time_constants
            )
        return frozen(gains)

    @cached_property
    def f(self) -> Array:
        """(..., nx): x' with no input.

        A floating joint has the rates of its position and its quaternion.
        """
        q = self._states.q
        v = self._states.v
        return self._rates(self._plant.tree.coordinates.position_rates(q, v, v)[0])

    @cached_property
    def G(self) -> Array:
        """(..., nx, nu): x' per unit of input."""
        return self._gains(len(self._plant.positions))

    @cached_property
    def f_tangent(self) -> Array:
        """`f` with v as the rate of q, so that it composes with `derivatives` and with a frame's
        `J`.
        """
        return self._rates(self._states.v)

    @cached_property
    def G_tangent(self) -> Array:
        """`G` in the same coordinates as `f_tangent`."""
        return self._gains(len(self._plant.coordinates))

    @cached_property
    def M(self) -> Array:
        """(..., nv, nv): the mass matrix."""
        return self._shaped(self._plant.tree.mass_matrices(self._states.q))

    @cached_property
    def B(self) -> Array:
        """(..., nv, nu): the generalised load per unit of input."""
        return self._gathered(lambda plant, terms: acting_unit_loads(plant, terms).mT)

    @cached_property
    def Jc(self) -> Array:
        """(..., m, nv): loop rows, prescribed rows, and each contact's, which are zero if they do
        not hold.
        """
        return self._gathered(_constraint_jacobian)

    @cached_property
    def gamma(self) -> Array:
        """(..., m): the rows' acceleration when a is zero."""
        return self._gathered(_constraint_bias)

    @cached_property
    def input_rank(self) -> Array:
        """The rank of H: in how many independent ways the inputs act."""
        return self._gathered(_input_rank)

    @cached_property
    def constraints(self) -> ConstraintStatus:
        """How the constraints stand."""
        return constraint_status(self._plant, self._states)

    @property
    def rank(self) -> Array:
        """The rank of Jc's loop and prescribed rows, without any contact's; zero for an open chain."""
        return self.constraints.rank

    def at(self, frame: str) -> FrameMap:
        """The same map for a frame's acceleration: J drift + J_dot v, and J H.

        Args:
            frame: A link, a declared frame, or a joint, which stands for its child link.

        Returns:
            The frame's drift (m/s², rad/s²) and input gain, with its pose, velocity and Jacobian.
        """
        motion = self._plant.tree.frame_motion(self._states.q, self._states.v, frame)
        jacobian = motion.jacobian
        mapped = (apply(jacobian, self.drift) + motion.bias, jacobian @ self.H, jacobian)
        drift, gain, jacobian, position, rotation, velocity = map(
            self._states.shaped, (*mapped, motion.position, motion.rotation, motion.velocity)
        )
        return FrameMap(drift, gain, jacobian, position, rotation, velocity, self._plant.inputs)

    def to_dataframe(self) -> "pd.DataFrame":
        """Per state, the drift and each input's column of H."""
        return _table(self.drift, self.H, self._plant.inputs, self._plant.coordinates)


def affine_map_at(plant: Plant, states: States) -> AffineMap:
    """The map at checked states, whose inputs are zero and whose mode is known."""
    inspection = Inspection(plant)
    pieces = [_solved(plant, states[part], inspection) for part in chunks(len(states))]
    inspection.report()
    drift, mobility, gain = (
        states.shaped(np.concatenate(piece)) for piece in zip(*pieces, strict=True)
    )
    return AffineMap(drift, mobility, gain, plant, states)


def acting_unit_loads(plant: Plant, terms: Terms) -> Array:
    """B', as (N, nu, nv). An excitation's row is zero."""
    acting = plant.acting(np.ones((len(terms.drift_loads), len(plant.inputs))))
    return np.asarray(terms.unit_loads * acting[:, :, None])


def _solved(plant: Plant, states: States, inspection: Inspection) -> tuple[Array, Array, Array]:
    """The drift, W and H."""
    terms = states.terms(plant)
    response = Response(plant, terms)
    drift = response.solve(*summed_rows(plant, terms, states.u, states.prescribed))[0][:, 0]
    inspection.state(terms, states.first)
    inspection.solved(terms, response, drift, states.first)
    free = plant.tree.free_step > 0
    mobility = response.solve(np.eye(len(free))[None])[0] * np.outer(free, free)
    # Sliding friction acts across the row that it belongs to, and only then is W not symmetric.
    mobility = mobility.mT if states.ground else (mobility + mobility.mT) / 2
    return drift, mobility, mobility @ acting_unit_loads(plant, terms).mT


def _constraint_jacobian(plant: Plant, terms: Terms) -> Array:
    rows = terms.rows or plant.constraints.rows(terms.state)
    held = np.tile(
        np.eye(len(plant.coordinates))[plant.tree.prescribed], (len(rows.jacobian), 1, 1)
    )
    on_ground = [terms.held.jacobian] if terms.held else []
    return np.concatenate(
        [rows.jacobian / plant.constraints.scale[:, None], held, *on_ground], axis=1
    )


def _constraint_bias(plant: Plant, terms: Terms) -> Array:
    rows = terms.rows or plant.constraints.rows(terms.state)
    gamma = np.pad(rows.gamma / plant.constraints.scale, ((0, 0), (0, len(plant.prescribed))))
    return np.hstack([gamma, terms.held.gamma]) if terms.held else gamma


def _input_rank(plant: Plant, terms: Terms) -> Array:
    return InputSpace.of(
        plant, terms, acting_unit_loads(plant, terms), np.arange(len(plant.inputs))
    ).rank


def _table(
    drift: Array, gain: Array, inputs: tuple[str, ...], columns: tuple[str, ...]
) -> "pd.DataFrame":
    values = np.concatenate([drift[..., None, :], gain.mT], axis=-2)
    values = values.reshape(-1, *values.shape[-2:])
    return long_table(
        ("state", np.arange(len(values))), ("source", ("drift", *inputs)), values, columns
    )
