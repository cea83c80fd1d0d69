"""Muscles whose lengths are polynomials, with rigid tendons and pennate fibres of one thickness.

    F = Fmax (a fl(l) fv(l') + fp(l) + damping l') cos(pennation)

The moment arms are the lengths' own slopes, so the muscles' work is exactly -∫ F dL.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...core.arrays import Array, apply
from ...core.chebyshev import Basis
from ...core.errors import located, unknown_name
from ...description.spec import CurveSpec, FittedMuscleSpec, PlantSpec
from ..frames import Kinematics
from ..tree import Tree
from .load import Load

# In optimal lengths. A path that leaves less beside its tendon is slack, and pulls no more.
_SHORTEST_FIBRE = 0.01


class Tensions(NamedTuple):
    """The parts (N, muscles) of each tendon's force, in newtons."""

    at_full_activation: Array
    elastic: Array
    damping: Array


class _Curve:
    def __init__(self, spec: CurveSpec) -> None:
        self._ends = (spec.at[0], spec.at[-1])
        self._inner = PchipInterpolator(spec.at, spec.values)

    def __call__(self, x: Array) -> Array:
        inside = x.clip(*self._ends)
        values: Array = self._inner(inside) + self._inner(inside, 1) * (x - inside)
        return values.clip(min=0.0)


class _Span:
    """The muscles that cross the same joints, and so share their polynomials' terms."""

    def __init__(self, tree: Tree, spec: PlantSpec, members: Sequence[int]) -> None:
        muscles = [spec.fitted_muscle[index] for index in members]
        first = muscles[0]
        self.members = np.array(members)
        self._basis = Basis(len(first.joints), first.degree)
        self._coefficients = np.array([muscle.coefficients for muscle in muscles])
        ranges = np.reshape(first.ranges, (-1, 2))
        half_widths = np.diff(ranges)[:, 0] / 2
        with located(f"muscle '{first.name}'"):
            sums = [tree.weighted_sum({joint: 1.0}) for joint in first.joints]
        # The scaled positions are rows @ (the joints' positions) + offsets.
        self._rows = (
            np.reshape([row for row, _ in sums], (-1, tree.model.nv)) / half_widths[:, None]
        )
        self._offsets = (
            np.array([locked for _, locked in sums]) - ranges.mean(axis=1)
        ) / half_widths

    def at(self, positions: Array) -> tuple[Array, Array]:
        """Return the lengths (N, m) and their slopes (N, m, model nv) at the joints' positions."""
        scaled = positions @ self._rows.T + self._offsets
        lengths, slopes = self._basis.with_slopes(scaled, self._coefficients)
        return lengths, slopes @ self._rows


class FittedMuscles:
    """All of a plant's fitted muscles. Their passive forces are `elastic` and `damping`."""

    frames: tuple[str, ...] = ()

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        muscles = spec.fitted_muscle
        self._map = tree.map
        self.names = [muscle.name for muscle in muscles]
        by_span: dict[object, list[int]] = {}
        for index, muscle in enumerate(muscles):
            by_span.setdefault((muscle.joints, muscle.ranges, muscle.degree), []).append(index)
        self._spans = [_Span(tree, spec, members) for members in by_span.values()]
        self._curves = [_curves_by_muscle(spec, muscles, role) for role in range(3)]
        self._max_force = np.array([muscle.max_force for muscle in muscles])
        self._optimal = np.array([muscle.optimal_length for muscle in muscles])
        self._tendon = np.array([muscle.tendon_length for muscle in muscles])
        self._max_velocity = np.array([muscle.max_velocity for muscle in muscles])
        self._thickness = np.sin([muscle.pennation for muscle in muscles])
        self._damping = np.array([muscle.damping for muscle in muscles])
        self.sources: tuple[str, ...] = (
            ("elastic", "damping") if self._damping.any() else ("elastic",)
        )

    def geometry(self, q: Array) -> tuple[Array, Array]:
        """Return the lengths (N, muscles) and the moment arms (N, muscles, nv), in metres."""
        positions = self._map.joint_positions(q)
        lengths = np.empty((len(q), len(self.names)))
        slopes = np.empty((*lengths.shape, positions.shape[1]))
        for span in self._spans:
            lengths[:, span.members], slopes[:, span.members] = span.at(positions)
        return lengths, -self._map.at(q).reduced(slopes)

    def tensions(self, lengths: Array, arms: Array, v: Array) -> Tensions:
        """Return the forces for what `geometry` gives, at the velocities (N, nv)."""
        along = np.maximum((lengths - self._tendon) / self._optimal, _SHORTEST_FIBRE)
        fibre = np.hypot(along, self._thickness)
        cosine = along / fibre
        rate = -apply(arms, v) * cosine / (self._optimal * self._max_velocity)
        by_length, by_rate, passive = np.empty((3, *fibre.shape))
        for values, x, curves in zip(
            (by_length, by_rate, passive), (fibre, rate, fibre), self._curves, strict=True
        ):
            for curve, members in curves:
                values[:, members] = curve(x[:, members])
        scale = self._max_force * cosine
        return Tensions(scale * by_length * by_rate, scale * passive, scale * self._damping * rate)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        lengths, arms = self.geometry(state.q)
        tensions = self.tensions(lengths, arms, state.v)
        for source in self.sources:
            yield Load(source, apply(arms.mT, getattr(tensions, source)))
        active = tensions.at_full_activation[..., None] * arms
        yield from map(Load, self.names, active.swapaxes(0, 1))


def _curves_by_muscle(
    spec: PlantSpec, muscles: Sequence[FittedMuscleSpec], role: int
) -> list[tuple[_Curve, Array]]:
    """Return each curve that plays one of the three roles, with the muscles that use it."""
    names = np.array([muscle.curves[role] for muscle in muscles])
    curves = []
    for name in dict.fromkeys(names.tolist()):
        if name not in spec.curves:
            raise unknown_name("curve", name, spec.curves)
        curves.append((_Curve(spec.curves[name]), np.flatnonzero(names == name)))
    return curves
