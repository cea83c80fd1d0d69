"""Postures that put a plant's frames on target points, with its loops closed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...core.arrays import Array, apply, chunks, dot, resampled
from ...plant.frames import Kinematics
from ...plant.plant import Plant

# A loop error counts this many times a marker error of the same size. What is left of it is
# projected away afterwards.
_LOOP_WEIGHT = 300.0
_LARGEST_STEP = 0.4  # rad; longer steps can land a full turn away
# Last steps (rad): of a fit that is differentiated twice, of one that only has to show where the
# markers are, and of one that another fit starts from.
_SETTLED = 1e-9
_TRACKED = 1e-5
_NEAR = 0.01
_DAMPING = 1e-8  # keeps the normal matrix invertible where the targets leave an angle open
_LEAST_TRACKING_PULL = 1e-3  # typical lengths per radian


@dataclass(frozen=True, eq=False)
class Targets:
    """What a fit aims at, at each of N instants.

    The cost of a posture q is Σ |weight (frame - point)|² + Σ (pull (q - posture))². The pull is
    what decides the angles that the markers leave open.
    """

    frames: tuple[str, ...]
    points: Array  # (N, frames, 3) in metres, NaN where unknown
    weights: Array  # (N, frames)
    posture: Array  # (N, nq)
    pull: Array  # (N, nv) in m/rad

    @classmethod
    def of(
        cls, frames: tuple[str, ...], points: Array, weights: Array, posture: Array, pull: Array
    ) -> "Targets":
        """Make targets, repeating for every instant whatever is given once."""

        def repeated(values: Array) -> Array:
            return np.broadcast_to(values, (len(points), values.shape[-1]))

        return cls(frames, points, repeated(weights), repeated(posture), repeated(pull))

    def __getitem__(self, rows: slice | Array) -> "Targets":
        return Targets(
            self.frames, self.points[rows], self.weights[rows], self.posture[rows], self.pull[rows]
        )

    def state(self, plant: Plant, q: Array) -> Kinematics:
        """Return the kinematics of the targets' and the loops' frames at the postures (N, nq)."""
        names = dict.fromkeys([*self.frames, *plant.constraints.frames])
        return plant.tree.kinematics_at_rest(q, tuple(names))

    def linearised(
        self, plant: Plant, state: Kinematics, loop_weight: float = _LOOP_WEIGHT
    ) -> tuple[Array, Array]:
        """Return the weighted residuals (N, rows) and their Jacobian (N, rows, columns).

        The rows are the markers', then the pull's, then the loops'. The frames' Jacobians may have
        columns beyond nv, for a calibration's parameters.
        """
        count = len(state.q)
        frames = [state.frames[name] for name in self.frames]
        weights = np.where(np.isnan(self.points[..., 0]), 0.0, self.weights)[..., None]
        positions = np.stack([frame.position for frame in frames], axis=1)
        misses = weights * np.nan_to_num(positions - self.points)
        slopes = np.stack([frame.jacobian[:, :3] for frame in frames], axis=1)
        slopes *= weights[..., None]
        width = slopes.shape[-1]
        residuals = [misses.reshape(count, -1)]
        jacobians = [slopes.reshape(count, -1, width)]

        layout = plant.tree.coordinates
        pull = self.pull[:, layout.scalar_v]
        residuals.append(pull * (state.q - self.posture)[:, layout.scalar_q])
        jacobians.append(pull[:, :, None] * np.eye(layout.nv, width)[layout.scalar_v])

        for member in plant.constraints.members:
            rows = member.rows(state)
            scale = loop_weight * plant.tree.length * member.scale
            padded = np.zeros((count, len(scale), width))
            padded[..., : rows.jacobian.shape[2]] = scale[:, None] * rows.jacobian
            residuals.append(scale * rows.residual)
            jacobians.append(padded)
        return np.concatenate(residuals, axis=1), np.concatenate(jacobians, axis=1)


def fitted(
    plant: Plant,
    targets: Targets,
    q: Array,
    iterations: int = 40,
    loop_weight: float = _LOOP_WEIGHT,
    settled: float = _SETTLED,
) -> tuple[Array, Array]:
    """Fit each instant on its own by Gauss-Newton, starting from the postures q (N, nq).

    A posture is left alone once its step is under `settled` (rad).

    Returns:
        The postures (N, nq), and the cost (N,) of each before its last step.
    """
    tree = plant.tree
    nv = tree.coordinates.nv
    damping = _DAMPING * tree.length**2 * np.eye(nv)
    costs = np.empty(len(q))
    q = q.copy()
    for part in chunks(len(q)):
        active = np.arange(part.start, part.stop)
        stride = np.ones(len(active))
        previous = np.zeros((len(active), nv))
        for _ in range(iterations):
            chosen = targets[active]
            state = chosen.state(plant, q[active])
            residual, jacobian = chosen.linearised(plant, state, loop_weight)
            costs[active] = dot(residual, residual)

            # Steps are in radians and typical lengths, so that their sizes can be compared.
            jacobian *= tree.step
            gradient = apply(jacobian.mT, residual)
            step = -np.linalg.solve(jacobian.mT @ jacobian + damping, gradient[..., None])[..., 0]

            # With large residuals Gauss-Newton can hop to and fro; shorter strides settle it.
            turned_back = dot(step, previous) < -0.5 * dot(previous, previous)
            stride[turned_back] /= 2
            size = np.abs(step).max(axis=1)
            fraction = np.minimum(stride, _LARGEST_STEP / np.maximum(size, 1e-300))
            q[active] = tree.coordinates.moved(q[active], step * fraction[:, None] * tree.step)

            moving = size > settled
            active = active[moving]
            stride = stride[moving]
            previous = step[moving]
            if not active.size:
                break
    return q, costs


def posture_shifts(plant: Plant, targets: Targets, q: Array, others: Sequence[Array]) -> Array:
    """Return, to first order, how fitted postures move when the targets' points do.

    Args:
        plant, targets: What was fitted.
        q: The fitted postures (N, nq).
        others: Other places (N, frames, 3) for the points.

    Returns:
        The shifts (others, N, nv).
    """
    damping = _DAMPING * np.diag((plant.tree.length / plant.tree.step) ** 2)
    shifts = np.empty((len(others), len(q), len(plant.coordinates)))
    for part in chunks(len(q)):
        chosen = targets[part]
        _, jacobian = chosen.linearised(plant, chosen.state(plant, q[part]))
        weighted = [chosen.weights[..., None] * (points[part] - chosen.points) for points in others]
        moves = np.stack(weighted, axis=-1).reshape(len(jacobian), -1, len(others))
        marker_rows = jacobian[:, : moves.shape[1]]
        solved = np.linalg.solve(jacobian.mT @ jacobian + damping, marker_rows.mT @ moves)
        shifts[:, part] = solved.transpose(2, 0, 1)
    return shifts


def tracked(
    plant: Plant, targets: Targets, time: Array, first: int, q: Array, spacing: float = 0.01
) -> Array:
    """Return postures (N, nq) that follow the targets both ways from the instant `first`.

    The posture there is near q (nq,). Started cold in mid-motion, a fit can land half a turn away.
    So key instants about `spacing` (s) apart are fitted in order, each from the last, and the ones
    between start from their interpolation.
    """
    stride = max(1, int(spacing / np.median(np.diff(time))))
    last = len(time) - 1
    backwards = [*range(first, 0, -stride), 0]
    forwards = [*range(first, last, stride), last]

    start, _ = fitted(plant, targets[first : first + 1], q[None])
    keys = {first: start}
    for indices in (backwards, forwards):
        for previous, index in pairwise(indices):
            keys[index] = _next_posture(plant, targets[index : index + 1], keys[previous])

    order = sorted(keys)
    layout = plant.tree.coordinates
    postures = layout.continuous(np.vstack([keys[index] for index in order]))
    guesses = layout.normalised(resampled(time, time[order], postures))
    return fitted(plant, targets, guesses, iterations=4, settled=_TRACKED)[0]


def _next_posture(plant: Plant, instant: Targets, previous: Array) -> Array:
    """Fit one instant, starting from the posture (1, nq) at its neighbour."""
    # A pull towards that posture carries the joints whose markers have vanished.
    instant = replace(
        instant,
        posture=(instant.posture + previous) / 2,
        pull=np.maximum(instant.pull, _LEAST_TRACKING_PULL * plant.tree.length),
    )
    return fitted(plant, instant, previous, iterations=4, settled=_NEAR)[0]
