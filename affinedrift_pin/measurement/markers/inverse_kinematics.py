"""Postures that put a plant's frames on target points, with its loops closed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array, apply, chunks, dot, resampled
from ...plant.frames import Kinematics
from ...plant.plant import Plant

# A loop error counts this many times a marker error of the same size. What is left is projected
# away.
_LOOP_WEIGHT = 300.0
_LARGEST_STEP = 0.4  # rad; longer steps can land a full turn away
_SETTLED = 1e-9


@dataclass(frozen=True, eq=False)
class Targets:
    """Minimise Σ |weight (frame - point)|² + Σ (pull (q - posture))², at each of N instants.

    `pull` (m/rad) is what decides the angles that the markers leave open.
    """

    frames: tuple[str, ...]
    points: Array  # (N, frames, 3), NaN where unknown
    weights: Array  # (N, frames)
    posture: Array  # (N, nq)
    pull: Array  # (N, nv)

    @classmethod
    def of(
        cls, frames: tuple[str, ...], points: Array, weights: Array, posture: Array, pull: Array
    ) -> "Targets":
        """Repeat for every instant whatever is given once."""
        count = len(points)
        return cls(
            frames,
            points,
            *(np.broadcast_to(x, (count, x.shape[-1])) for x in (weights, posture, pull)),
        )

    def __getitem__(self, rows: slice | Array) -> "Targets":
        return Targets(
            self.frames, self.points[rows], self.weights[rows], self.posture[rows], self.pull[rows]
        )

    def state(self, plant: Plant, q: Array) -> Kinematics:
        names = tuple(dict.fromkeys([*self.frames, *plant.constraints.frames]))
        return plant.tree.kinematics_at_rest(q, names)

    def linearised(
        self, plant: Plant, state: Kinematics, loop_weight: float = _LOOP_WEIGHT
    ) -> tuple[Array, Array]:
        """Weighted residuals (N, rows) and their Jacobian (N, rows, columns).

        The frames' Jacobians may have columns beyond nv, for a calibration's parameters.
        """
        layout = plant.tree.coordinates
        count = len(state.q)
        weights = np.where(np.isnan(self.points[..., 0]), 0.0, self.weights)[..., None]
        frames = [state.frames[name] for name in self.frames]
        misses = weights * np.nan_to_num(
            np.stack([frame.position for frame in frames], axis=1) - self.points
        )
        slopes = np.stack([frame.jacobian[:, :3] for frame in frames], axis=1)
        slopes *= weights[..., None]
        width = slopes.shape[-1]
        pull = self.pull[:, layout.scalar_v]
        residuals = [misses.reshape(count, -1), pull * (state.q - self.posture)[:, layout.scalar_q]]
        jacobians = [
            slopes.reshape(count, -1, width),
            pull[:, :, None] * np.eye(layout.nv, width)[layout.scalar_v],
        ]
        for member in plant.constraints.members:
            rows = member.rows(state)
            scale = loop_weight * plant.tree.length * member.scale
            residuals.append(scale * rows.residual)
            jacobians.append(np.zeros((count, len(scale), width)))
            jacobians[-1][..., : rows.jacobian.shape[2]] = scale[:, None] * rows.jacobian
        return np.concatenate(residuals, axis=1), np.concatenate(jacobians, axis=1)


def fitted(
    plant: Plant,
    targets: Targets,
    q: Array,
    iterations: int = 40,
    loop_weight: float = _LOOP_WEIGHT,
) -> tuple[Array, Array]:
    """Gauss-Newton from the postures q (N, nq), each on its own. Returns them, and their costs."""
    costs = np.empty(len(q))
    q = q.copy()
    layout = plant.tree.coordinates
    step_size = plant.tree.step
    for part in chunks(len(q)):
        active = np.arange(part.start, part.stop)
        stride = np.ones(len(active))
        previous = np.zeros((len(active), layout.nv))
        for _ in range(iterations):
            chosen = targets[active]
            residual, jacobian = chosen.linearised(
                plant, chosen.state(plant, q[active]), loop_weight
            )
            costs[active] = dot(residual, residual)
            jacobian = jacobian * step_size
            normal = jacobian.mT @ jacobian + 1e-8 * plant.tree.length**2 * np.eye(layout.nv)
            step = -np.linalg.solve(normal, apply(jacobian.mT, residual)[..., None])[..., 0]
            # With large residuals Gauss-Newton can hop to and fro; shorter strides settle it.
            stride = np.where(
                dot(step, previous) < -0.5 * dot(previous, previous), stride / 2, stride
            )
            size = np.abs(step).max(axis=1)
            scaled = step * np.minimum(stride, _LARGEST_STEP / np.maximum(size, 1e-300))[:, None]
            q[active] = layout.moved(q[active], scaled * step_size)
            moving = size > _SETTLED
            active = active[moving]
            stride = stride[moving]
            previous = step[moving]
            if not active.size:
                break
    return q, costs


def posture_shifts(plant: Plant, targets: Targets, q: Array, others: Sequence[Array]) -> Array:
    """(others, N, nv): to first order, how the fitted postures q move if the points move to each of
    `others`.
    """
    shifts = np.empty((len(others), len(q), len(plant.coordinates)))
    for part in chunks(len(q)):
        chosen = targets[part]
        jacobian = chosen.linearised(plant, chosen.state(plant, q[part]))[1]
        moves = np.stack(
            [chosen.weights[..., None] * (points[part] - chosen.points) for points in others],
            axis=-1,
        )
        moves = moves.reshape(len(moves), -1, len(others))
        normal = jacobian.mT @ jacobian + 1e-8 * np.diag((plant.tree.length / plant.tree.step) ** 2)
        shifts[:, part] = np.linalg.solve(
            normal, jacobian[:, : moves.shape[1]].mT @ moves
        ).transpose(2, 0, 1)
    return shifts


def tracked(
    plant: Plant, targets: Targets, time: Array, first: int, q: Array, spacing: float = 0.01
) -> Array:
    """Follow the targets both ways from the instant `first`, whose posture is near q (nq,).

    Started cold in mid-motion, a fit can land half a turn away. So instants about `spacing` (s)
    apart are fitted in order, each from the last, and the ones between start from their
    interpolation.
    """
    stride = max(1, int(spacing / np.median(np.diff(time))))
    keys = {first: fitted(plant, targets[first : first + 1], q[None])[0]}
    for end in (0, len(time) - 1):
        last = keys[first]
        for index in [*range(first, end, stride if end > first else -stride), end][1:]:
            # A pull towards the last posture carries joints whose markers have vanished.
            instant = targets[index : index + 1]
            instant = replace(
                instant,
                posture=(instant.posture + last) / 2,
                pull=np.maximum(instant.pull, 1e-3 * plant.tree.length),
            )
            last = keys[index] = fitted(plant, instant, last, iterations=4)[0]
    order = sorted(keys)
    layout = plant.tree.coordinates
    postures = layout.continuous(np.vstack([keys[index] for index in order]))
    guesses = layout.normalised(resampled(time, time[order], postures))
    return fitted(plant, targets, guesses, iterations=4)[0]
