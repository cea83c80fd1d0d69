"""How an outcome responds to each input at each earlier time, in one backward pass."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.integrate import cumulative_trapezoid

from .._arrays import Array, skew
from .._errors import unknown_name
from .._result import Result, long_table
from ..affine.derivatives import derivatives_at
from ..plant.plant import Plant
from .motion import Motion, checked_motion
from .outcomes import Measure, Outcomes
from .signals import Signal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Result):
    """Index it by an outcome for that outcome's gradient, (N, nu).

    To first order, a change δu(t) moves an outcome by the integral of gradient · δu over time.
    """

    time: Array
    outcomes: tuple[str, ...]
    inputs: tuple[str, ...]
    #: (N, outcomes, nu): the outcome's unit per unit of input and second.
    gradient: Array
    #: (N, outcomes, 2): the least and greatest first-order change that the controls' bounds still allow.
    correction: Array

    def __getitem__(self, outcome: str) -> Array:
        if outcome not in self.outcomes:
            raise unknown_name("outcome", outcome, self.outcomes)
        return self.gradient[:, self.outcomes.index(outcome)]

    def to_dataframe(self) -> "pd.DataFrame":
        values = np.concatenate([self.gradient, self.correction], axis=2)
        columns = (*self.inputs, "least_correction", "greatest_correction")
        return long_table(("time", self.time), ("outcome", self.outcomes), values, columns)


def sensitivity(
    plant: Plant,
    motion: Motion,
    frame: str,
    start: float | None = None,
    end: float | None = None,
    *,
    measures: Mapping[str, Measure] | None = None,
) -> Sensitivity:
    """The response of the frame's speed, position and orientation at `end` to the inputs since `start`.

    The plant is linearised along the motion. `measures` adds outcomes: functions of the frame's
    position, rotation and velocity.
    """
    motion = checked_motion(plant, motion)._between(start, end)
    outcomes = Outcomes(frame, measures or {})
    costate = _final_gradient(motion, outcomes)
    system, entry = _linearised(motion)
    between = Signal(motion.time, system.reshape(len(system), -1), "cubic")
    fastest = max(np.abs(np.linalg.eigvals(system[k])).max() for k in (0, len(system) // 2, -1))
    gradient = np.empty((len(motion.time), len(outcomes.names), len(plant.inputs)))
    gradient[-1] = costate @ entry[-1]
    identity = np.eye(system.shape[1])
    for k in reversed(range(len(motion.time) - 1)):
        steps = int(np.clip(np.ceil(fastest * (motion.time[k + 1] - motion.time[k]) / 0.2), 1, 16))
        h = (motion.time[k + 1] - motion.time[k]) / steps
        nodes = between(np.linspace(motion.time[k], motion.time[k + 1], 2 * steps + 1)).reshape(-1, *identity.shape)
        for j in reversed(range(0, 2 * steps, 2)):
            # Hermite-Simpson collocation: fourth order, and stable however stiff the springs are.
            early, middle, late = h * nodes[j : j + 3]
            implicit = identity - late / 6 - middle / 3 + middle @ late / 12
            costate = np.linalg.solve(implicit.T, costate.T).T @ (
                identity + early / 6 + middle / 3 + middle @ early / 12
            )
        gradient[k] = costate @ entry[k]
    return Sensitivity(motion.time, outcomes.names, plant.inputs, gradient, _correction(motion, gradient))


def _final_gradient(motion: Motion, outcomes: Outcomes) -> Array:
    """(outcomes, nx): the derivative with respect to the last state."""
    plant, nv = motion._plant, motion.v.shape[1]
    sizes = 1e-6 * np.tile(plant._tree.step, 2)
    q, v = (np.repeat(x[-1:], 2 * nv, axis=0) for x in (motion.q, motion.v))
    ahead, behind = (
        (plant._tree.coordinates.moved(q, nudge[:, :nv]), v + nudge[:, nv:])
        for nudge in (np.diag(sizes), -np.diag(sizes))
    )
    slopes = outcomes.changes(plant, *ahead, *behind).T / (2 * sizes)
    return np.pad(slopes, ((0, 0), (0, len(plant.activations))))


def _linearised(motion: Motion) -> tuple[Array, Array]:
    """A (N, nx, nx) and B (N, nx, nu) of δx' = A δx + B δu, with δx = (δq, δv, δactivation)."""
    plant, (count, nv) = motion._plant, motion.v.shape
    slopes = derivatives_at(plant, motion._states())
    size = 2 * nv + len(plant.activations)
    system, entry = np.zeros((count, size, size)), np.zeros((count, size, len(plant.inputs)))
    system[:, :nv, nv : 2 * nv] = np.eye(nv)
    system[:, nv : 2 * nv] = np.concatenate([slopes.dq, slopes.dv, slopes.dactivation], axis=2)
    system[:, 2 * nv :, 2 * nv :] = np.diag(-1 / plant._time_constants)
    entry[:, nv : 2 * nv] = slopes.du
    entry[:, np.arange(2 * nv, size), plant._lagged] = 1 / plant._time_constants
    for _, first in plant._tree.coordinates.floating:
        # A floating joint's δq is in the body's axes, which move: δq' = δv - v × δq.
        slide, turn = slice(first, first + 3), slice(first + 3, first + 6)
        system[:, slide, slide] = system[:, turn, turn] = -skew(motion.v[:, turn])
        system[:, slide, turn] = -skew(motion.v[:, slide])
    return system, entry


def _correction(motion: Motion, gradient: Array) -> Array:
    plant = motion._plant
    room = plant.bounds - motion.u[:, :, None]
    room = np.stack([np.minimum(room[..., 0], 0), np.maximum(room[..., 1], 0)], axis=-1)
    acts = (np.abs(gradient) > 1e-12 * np.abs(gradient).max(initial=0.0)) & plant._is_control
    rates = np.sort(gradient[..., None] * np.where(acts[..., None], room[:, None], 0.0), axis=-1).sum(axis=2)
    return np.asarray(cumulative_trapezoid(rates[::-1], -motion.time[::-1], axis=0, initial=0)[::-1].copy())
