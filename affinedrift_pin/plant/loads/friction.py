"""Coulomb friction in joints and in motors."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, apply
from ...description.spec import PlantSpec
from ..tree import Tree

#: rad/s or m/s. A joint that is faster than this is never taken to stand still.
_STILL_SPEED = 1e-3


class Friction:
    """The K joints and motors that rub. Each resists with limit × tanh(rate / friction_velocity).

    Attributes:
        names: (K,).
        rows: (K, model nv): each one's rate per unit of the tree's velocity. A motor's is scaled
            so that its largest entry is one, which makes it a rate of the joints.
        limits: (K,): the most that each can resist with, in the same scale.
        still_speed: The rate below which one counts as at rest.
    """

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        self._tree = tree
        self.velocity = spec.friction_velocity
        self.still_speed = min(spec.friction_velocity, _STILL_SPEED)
        rubbing = [
            (joint.name, tree.weighted_sum({joint.name: 1.0})[0], joint.friction)
            for joint in tree.built.joints
            if joint.kind != "floating" and joint.friction
        ]
        for motor in tree.motors:
            if motor.friction:
                rubbing.append((motor.name, motor.row / motor.gear, motor.friction * motor.gear))
        self.names = tuple(name for name, _, _ in rubbing)
        self.rows = np.reshape([row for _, row, _ in rubbing], (len(rubbing), tree.model.nv))
        self.limits = np.array([limit for _, _, limit in rubbing])

    def rows_at(self, q: Array) -> Array:
        """Return the rows (N or 1, K, nv) in the plant's own coordinates."""
        return self._tree.map.at(q).reduced(self.rows[None])

    def sliding(self, q: Array, v: Array) -> Array:
        """Return what each one applies (N, K), by the smooth law."""
        return np.asarray(-self.limits * np.tanh(apply(self.rows_at(q), v) / self.velocity))

    def load(self, q: Array, v: Array) -> Array:
        """Return their generalised load (N, nv), by the smooth law."""
        return apply(self.rows_at(q).mT, self.sliding(q, v))

    def is_still(self, q: Array, v: Array) -> Array:
        """Mark (N, K) those that are at rest, and that no prescribed motion alone keeps so."""
        rows = self.rows_at(q)
        is_free = (rows * self._tree.free_step).any(axis=2)
        return np.asarray(is_free & (np.abs(apply(rows, v)) < self.still_speed))


@dataclass(frozen=True, eq=False)
class Holding:
    """What friction does at N states in the joints and motors that are at rest."""

    #: (N, K): what each applies beyond the smooth law, in the scale of `Friction.limits`.
    extra: Array
    #: (N, K): whether that is within its limit, so that it stays at rest.
    is_held: Array

    def __getitem__(self, rows: slice | Array) -> "Holding":
        return Holding(self.extra[rows], self.is_held[rows])
