"""Tendons: lengths that depend on the posture, and the loads along them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, cross, dot, norm, unit
from ...description.spec import PathPoint, PlantSpec, TendonPoint, TendonSpec
from ..frames import Kinematics
from ..tree import Tree
from .load import Load


class Pull(NamedTuple):
    """A path at N states."""

    length: Array  # (N,) m
    rate: Array  # (N,) m/s
    #: (points, N, 6): what a newton of tension applies to each point's frame.
    wrenches: Array


class Path:
    """Straight segments between points on frames, in one strand or in several over pulleys."""

    def __init__(self, points: Sequence[PathPoint]) -> None:
        self._frames = [point.frame for point in points]
        self._points = np.array([point.xyz for point in points])
        # How much the segment that ends at each point counts. None ends where a strand begins.
        shares = []
        share = 1.0
        for point in points:
            pulley = point.pulley if isinstance(point, TendonPoint) else None
            share = 1 / pulley if pulley else share
            shares.append(0.0 if pulley else share)
        self._shares = np.array(shares[1:])

    def at(self, state: Kinematics) -> Pull:
        frames = [state.frames[name] for name in self._frames]
        origins = np.array([frame.position for frame in frames])
        levers = np.array(
            [frame.rotation @ point for frame, point in zip(frames, self._points, strict=True)]
        )
        segments = np.diff(levers + origins, axis=0)
        forces = self._shares[:, None, None] * unit(segments)
        pulls = np.zeros_like(levers)
        pulls[:-1] += forces
        pulls[1:] -= forces
        wrenches = np.concatenate([pulls, cross(levers, pulls)], axis=-1)
        # The power of a newton of tension is the speed at which the path shortens.
        velocities = np.array([frame.velocity for frame in frames])
        rate = -dot(wrenches, velocities).sum(axis=0)
        return Pull(self._shares @ norm(segments), rate, wrenches)


class Tendon:
    """A tendon's spring, damper and friction, and the inputs along it."""

    def __init__(self, tree: Tree, tendon: TendonSpec, spec: PlantSpec) -> None:
        self._tendon = tendon
        self._map = tree.map
        self._friction_velocity = spec.friction_velocity
        self._gears = {item.name: item.gear for item in spec.input if item.tendon == tendon.name}
        self._ratios, self._locked_length = tree.weighted_sum(tendon.joints)
        self._path = Path(tendon.path) if tendon.path else None
        self.frames = tuple(point.frame for point in tendon.path)
        sizes = {
            "elastic": tendon.stiffness,
            "damping": tendon.damping,
            "friction": tendon.friction,
        }
        self.sources = tuple(source for source, size in sizes.items() if size)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        tendon = self._tendon
        mapped = self._map.at(state.q)
        length = self._map.joint_positions(state.q) @ self._ratios + self._locked_length
        rate = mapped.velocity(state.v) @ self._ratios
        wrenches: Sequence[Array] = ()
        if self._path:
            pull = self._path.at(state)
            length += pull.length
            rate += pull.rate
            wrenches = list(pull.wrenches)

        passive = {
            "elastic": tendon.stiffness * (length - np.clip(length, *tendon.rest)),
            "damping": tendon.damping * rate,
            "friction": tendon.friction * np.tanh(rate / self._friction_velocity),
        }
        tensions = {source: passive[source] for source in self.sources}
        tensions |= {name: np.full_like(rate, -gear) for name, gear in self._gears.items()}
        for source, tension in tensions.items():
            on_joints = mapped.load(-tension[:, None] * self._ratios)
            on_frames = [tension[:, None] * wrench for wrench in wrenches]
            yield Load(source, on_joints, list(zip(self.frames, on_frames, strict=True)))
