"""Passive loads and inputs. Each element says what it applies; the plant adds them up by source."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array, apply, numbers
from ...core.errors import AffineDriftError, listed, located
from ...description.spec import BushingSpec, InputLawSpec, InputSpec, PlantSpec
from ..frames import Kinematics, rotation_vectors
from ..tree import Tree
from .load import Element, Load, reacting_wrench
from .muscles import Muscle


class JointPassives:
    """Joint springs, viscous damping, and Coulomb friction smoothed as tanh(v / friction_velocity).

    Its arrays are (model nv,), so a follower has entries of its own.
    """

    frames: tuple[str, ...] = ()

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        self._map = tree.map
        self.friction_velocity = spec.friction_velocity
        self.stiffness, self.preload, self.damping, self.coulomb = np.zeros((4, tree.model.nv))
        for joint in tree.built.joints:
            if joint.kind != "floating":
                column = tree.model_column(joint.name)
                self.damping[column] = joint.damping
                self.coulomb[column] = joint.friction
        for spring in spec.spring:
            with located("'spring'"):
                column = tree.model_column(spring.joint)
            self.stiffness[column] += spring.stiffness
            self.preload[column] += spring.stiffness * spring.rest
            self.damping[column] += spring.damping
        for name, offset in spec.offset.items():
            with located("'offset'"):
                self.preload[tree.model_column(name)] -= offset
        present = {
            "elastic": self.stiffness + np.abs(self.preload),
            "damping": self.damping,
            "friction": self.coulomb,
        }
        self.sources = tuple(name for name, values in present.items() if values.any())

    def loads(self, state: Kinematics) -> Iterator[Load]:
        mapped = self._map.at(state.q)
        if "elastic" in self.sources:
            yield Load(
                "elastic",
                mapped.load(self.preload - self.stiffness * self._map.joint_positions(state.q)),
            )
        if "damping" in self.sources:
            yield Load("damping", mapped.load(-self.damping * mapped.velocity(state.v)))
        if "friction" in self.sources:
            yield Load("friction", self.friction(state.q, state.v))

    def friction(self, q: Array, v: Array) -> Array:
        """(N, nv)."""
        mapped = self._map.at(q)
        return mapped.load(-self.coulomb * np.tanh(mapped.velocity(v) / self.friction_velocity))


class Bushing:
    """A spring and damper, the same in every direction, that pulls two frames together."""

    def __init__(self, spec: BushingSpec) -> None:
        self.frames: tuple[str, ...] = spec.frames
        self._stiffness = np.repeat(spec.stiffness, 3)
        self._damping = np.repeat(spec.damping, 3)
        self.sources: tuple[str, ...] = (
            ("elastic", "damping") if any(spec.damping) else ("elastic",)
        )

    def loads(self, state: Kinematics) -> Iterator[Load]:
        first, second = self.frames
        gap = state.frames[first].relative_to(state.frames[second])
        twist = apply(state.frames[second].rotation, rotation_vectors(gap.rotation))
        stretch = np.concatenate([gap.position, twist], axis=1)
        wrenches = {"elastic": -self._stiffness * stretch, "damping": -self._damping * gap.velocity}
        for source in self.sources:
            wrench = wrenches[source]
            yield Load(
                source, wrenches=[(first, wrench), (second, reacting_wrench(wrench, gap.position))]
            )


class FrameInput:
    """A force or couple that the surroundings apply to a frame."""

    sources: tuple[str, ...] = ()

    def __init__(self, spec: InputSpec, frame: str) -> None:
        self.frames: tuple[str, ...] = (frame,)
        self._spec = spec
        self._force_and_couple = np.array(
            [spec.force or (0, 0, 0), spec.couple or (0, 0, 0)], dtype=float
        )

    def loads(self, state: Kinematics) -> Iterator[Load]:
        rotation = state.frames[self.frames[0]].rotation
        axes = rotation if self._spec.axes == "body" else np.broadcast_to(np.eye(3), rotation.shape)
        yield Load(
            self._spec.name,
            wrenches=[(self.frames[0], (self._force_and_couple @ axes.mT).reshape(-1, 6))],
        )


def declared_elements(tree: Tree, spec: PlantSpec) -> list[Element]:
    """An element for each table of the plant file that declares a load on frames."""
    named: dict[str, Element] = {
        f"bushing {k + 1}, '{item.name}'": Bushing(item) for k, item in enumerate(spec.bushing)
    }
    named |= {
        f"input '{item.name}'": FrameInput(item, item.frame) for item in spec.input if item.frame
    }
    named |= {f"muscle '{item.name}'": Muscle(item) for item in spec.muscle}
    for place, element in named.items():
        with located(place):
            for frame in element.frames:
                tree.frame_id(frame)
    return list(named.values())


_TOLERANCE = 1e-8


class InputLaw:
    """Writes law(q, v, u) as α(q, v) + B(q, v) u.

    α belongs to the drift: its value at rest is `elastic`, and the remainder `damping`.
    """

    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, spec: InputLawSpec, bounds: Array) -> None:
        self.spec = spec
        # The law need only be defined within its bounds, so it is probed there.
        width = np.where(np.isfinite(np.diff(bounds)[:, 0]), np.diff(bounds)[:, 0], 2.0)
        self._width = np.where(width > 0, width, 1.0)
        self._low = np.where(
            np.isfinite(bounds[:, 0]), bounds[:, 0], np.minimum(bounds[:, 1] - 2, -1.0)
        )
        fractions = np.random.default_rng(0).uniform(size=(4, len(bounds)))
        self._probes = self._low + self._width * np.vstack([fractions, np.ones(len(bounds))])

    def _call(self, q: Array, v: Array, u: Array) -> Array:
        name = f"The input law of {listed(self.spec.inputs)}"
        load = np.atleast_1d(
            numbers(self.spec.function(q.copy(), v.copy(), u.copy()), f"{name}: its result")
        )
        if load.shape != v.shape:
            raise AffineDriftError(f"{name} returned shape {load.shape}; expected {v.shape}.")
        return load

    def affine_form(self, q: Array, v: Array, applied: Array | None = None) -> tuple[Array, Array]:
        """α (nv,) and B' (inputs, nv) at one state, tested across the bounds and at the applied
        input.
        """
        base = self._call(q, v, self._low)
        corners = np.array([self._call(q, v, self._low + step) for step in np.diag(self._width)])
        columns = (corners - base) / self._width[:, None]
        offset = base - self._low @ columns
        for u in self._probes if applied is None else [applied]:
            departure = np.abs(self._call(q, v, u) - offset - u @ columns).max()
            size = (
                np.abs(offset).max() + (np.maximum(np.abs(u), self._width) @ np.abs(columns)).max()
            )
            if departure > _TOLERANCE * size:
                raise AffineDriftError(
                    f"The input law of {listed(self.spec.inputs)} is not affine in its inputs: at "
                    f"q = {np.round(q, 4).tolist()} and u = {np.round(u, 4).tolist()} it departs "
                    f"from a straight line by {departure:.3g}. Increments add only for a load of "
                    "the form α(q, v) + B(q, v) u. Take the load itself as the input, and apply "
                    "the nonlinear map before it."
                )
        return offset, columns

    def loads(self, state: Kinematics) -> Iterator[Load]:
        forms = [self.affine_form(q, v) for q, v in zip(state.q, state.v, strict=True)]
        at_rest = np.array([self.affine_form(q, np.zeros(state.v.shape[1]))[0] for q in state.q])
        yield Load("elastic", at_rest)
        yield Load("damping", np.array([offset for offset, _ in forms]) - at_rest)
        for index, name in enumerate(self.spec.inputs):
            yield Load(name, np.array([columns[index] for _, columns in forms]))
