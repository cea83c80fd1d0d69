"""Passive loads and inputs. Each element says what it applies, and the plant adds that up."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.arrays import Array, apply, numbers
from ...core.errors import AffineDriftError, listed, located, unknown_name
from ...description.spec import BushingSpec, InputLawSpec, InputSpec, PlantSpec, SoftLimitSpec
from ..frames import Kinematics, rotation_vectors
from ..tree import Tree
from .friction import Friction
from .load import Element, Load, reacting_wrench
from .muscles import Muscle
from .surroundings import Compensation, Drag
from .tendons import Tendon

# An input law may depart from a straight line by this share of its size, which allows for rounding.
_AFFINE_TOLERANCE = 1e-8


#: Every source that is not an input, in the order of the tables. A plant has those that act in it.
DRIFT_SOURCES = (
    "gravity",
    "velocity",
    "elastic",
    "damping",
    "friction",
    "prescribed",
    "activation",
)


class JointPassives:
    """The springs, viscous damping and Coulomb friction of the joints and the motors.

    The arrays are over the model's velocity, so a follower has entries of its own. `damping` is a
    matrix, since a motor may turn with several joints.
    """

    frames: tuple[str, ...] = ()

    def __init__(self, tree: Tree, spec: PlantSpec) -> None:
        self._map = tree.map
        self.friction = Friction(tree, spec)
        self.stiffness, self.preload, damping = np.zeros((3, tree.model.nv))
        for joint in tree.built.joints:
            if joint.kind != "floating":
                damping[tree.model_column(joint.name)] = joint.damping
        for spring in spec.spring:
            with located("'spring'"):
                column = tree.model_column(spring.joint)
            self.stiffness[column] += spring.stiffness
            self.preload[column] += spring.stiffness * spring.rest
            damping[column] += spring.damping
        for name, offset in spec.offset.items():
            with located("'offset'"):
                self.preload[tree.model_column(name)] -= offset
        self.damping = np.diag(damping)
        for motor in tree.motors:
            self.damping += motor.damping * np.outer(motor.row, motor.row)
        present = {
            "elastic": self.stiffness + np.abs(self.preload),
            "damping": self.damping,
            "friction": self.friction.limits,
        }
        self.sources = tuple(name for name, values in present.items() if values.any())

    def loads(self, state: Kinematics) -> Iterator[Load]:
        mapped = self._map.at(state.q)
        if "elastic" in self.sources:
            positions = self._map.joint_positions(state.q)
            yield Load("elastic", mapped.load(self.preload - self.stiffness * positions))
        if "damping" in self.sources:
            yield Load("damping", mapped.load(-mapped.velocity(state.v) @ self.damping))
        if "friction" in self.sources:
            yield Load("friction", self.friction.load(state.q, state.v))


class SoftLimits:
    """Springs and dampers that fade in beyond the ends of joints' ranges."""

    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, tree: Tree, limits: Sequence[SoftLimitSpec]) -> None:
        self._map = tree.map
        self._limits = limits
        self._columns = [tree.model_column(limit.joint) for limit in limits]

    def loads(self, state: Kinematics) -> Iterator[Load]:
        mapped = self._map.at(state.q)
        positions = self._map.joint_positions(state.q)
        speeds = mapped.velocity(state.v)
        elastic = np.zeros_like(speeds)
        damping = np.zeros_like(speeds)
        for limit, column in zip(self._limits, self._columns, strict=True):
            # Each has a column for the lower end, and one for the upper.
            past_ends = positions[:, [column]] - limit.range
            depth = np.clip(past_ends * (-1, 1) / limit.transition, 0, 1)
            engaged = depth**3 * (10 - 15 * depth + 6 * depth**2)
            elastic[:, column] -= (engaged * past_ends) @ limit.stiffness
            damping[:, column] -= limit.damping * engaged.sum(axis=1) * speeds[:, column]
        yield Load("elastic", mapped.load(elastic))
        yield Load("damping", mapped.load(damping))


class Bushing:
    """A spring and damper, the same in every direction, that pulls two frames together."""

    def __init__(self, spec: BushingSpec) -> None:
        self.frames: tuple[str, ...] = spec.frames
        self.sources: tuple[str, ...] = ("elastic",)
        if any(spec.damping):
            self.sources += ("damping",)
        self._stiffness = np.repeat(spec.stiffness, 3)
        self._damping = np.repeat(spec.damping, 3)

    def loads(self, state: Kinematics) -> Iterator[Load]:
        first, second = self.frames
        gap = state.frames[first].relative_to(state.frames[second])
        twist = apply(state.frames[second].rotation, rotation_vectors(gap.rotation))
        stretch = np.concatenate([gap.position, twist], axis=1)
        wrenches = {
            "elastic": -self._stiffness * stretch,
            "damping": -self._damping * gap.velocity,
        }
        for source in self.sources:
            wrench = wrenches[source]
            reaction = reacting_wrench(wrench, gap.position)
            yield Load(source, wrenches=[(first, wrench), (second, reaction)])


class FrameInput:
    """A force, a couple or both, which the surroundings apply to a frame."""

    sources: tuple[str, ...] = ()

    def __init__(self, spec: InputSpec, frame: str) -> None:
        self.frames: tuple[str, ...] = (frame,)
        self._spec = spec
        force = spec.force or (0, 0, 0)
        couple = spec.couple or (0, 0, 0)
        self._force_and_couple = np.reshape(spec.wrench or (*force, *couple), (2, 3))

    def loads(self, state: Kinematics) -> Iterator[Load]:
        frame = self.frames[0]
        axes = state.frames[frame].rotation
        if self._spec.axes != "body":
            axes = np.broadcast_to(np.eye(3), axes.shape)
        wrench = (self._force_and_couple @ axes.mT).reshape(-1, 6)
        yield Load(self._spec.name, wrenches=[(frame, wrench)])


class InputLaw:
    """A user's law(q, v, u), written as α(q, v) + B(q, v) u.

    α belongs to the drift: its value at rest is `elastic`, and the remainder `damping`.
    """

    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, spec: InputLawSpec, bounds: Array) -> None:
        self.spec = spec
        self._name = f"The input law of {listed(spec.inputs)}"
        # The law need only be defined within its bounds, so it is probed there. An input that
        # lacks a bound is probed over a width of 2.
        lower, upper = bounds.T
        width = upper - lower
        width[~np.isfinite(width)] = 2.0
        self._width = np.where(width > 0, width, 1.0)
        self._low = np.where(np.isfinite(lower), lower, np.minimum(upper - 2, -1.0))
        inside = np.random.default_rng(0).uniform(size=(4, len(bounds)))
        far_corner = np.ones(len(bounds))
        self._probes = self._low + self._width * np.vstack([inside, far_corner])

    def _call(self, q: Array, v: Array, u: Array) -> Array:
        """Return the law's checked load (nv,) at one state."""
        result = self.spec.function(q.copy(), v.copy(), u.copy())
        load = np.atleast_1d(numbers(result, f"{self._name}: its result"))
        if load.shape != v.shape:
            raise AffineDriftError(f"{self._name} returned shape {load.shape}; expected {v.shape}.")
        return load

    def affine_form(self, q: Array, v: Array, applied: Array | None = None) -> tuple[Array, Array]:
        """Return α (nv,) and B' (inputs, nv) at one state, or refuse a law that is not affine.

        The law is tested at the `applied` input if that is given, and otherwise across its bounds.
        """
        base = self._call(q, v, self._low)
        corners = np.array([self._call(q, v, self._low + step) for step in np.diag(self._width)])
        columns = (corners - base) / self._width[:, None]
        offset = base - self._low @ columns
        probes = self._probes if applied is None else [applied]
        for u in probes:
            departure = np.abs(self._call(q, v, u) - offset - u @ columns).max()
            input_size = np.maximum(np.abs(u), self._width)
            load_size = np.abs(offset).max() + (input_size @ np.abs(columns)).max()
            if departure > _AFFINE_TOLERANCE * load_size:
                raise AffineDriftError(
                    f"{self._name} is not affine in its inputs: at "
                    f"q = {np.round(q, 4).tolist()} and u = {np.round(u, 4).tolist()} it departs "
                    f"from a straight line by {departure:.3g}. Increments add only for a load of "
                    "the form α(q, v) + B(q, v) u. Take the load itself as the input, and apply "
                    "the nonlinear map before it."
                )
        return offset, columns

    def loads(self, state: Kinematics) -> Iterator[Load]:
        forms = [self.affine_form(q, v) for q, v in zip(state.q, state.v, strict=True)]
        offsets, columns = zip(*forms, strict=True)
        still = np.zeros(state.v.shape[1])
        at_rest = np.array([self.affine_form(q, still)[0] for q in state.q])
        yield Load("elastic", at_rest)
        yield Load("damping", np.array(offsets) - at_rest)
        yield from map(Load, self.spec.inputs, np.stack(columns, axis=1))


def declared_elements(tree: Tree, spec: PlantSpec) -> list[Element]:
    """Return the elements of the plant file's loads, apart from the joints' own and the stops."""
    by_place: dict[str, Element] = {}
    for number, bushing in enumerate(spec.bushing, 1):
        by_place[f"bushing {number}, '{bushing.name}'"] = Bushing(bushing)
    if spec.soft_limit:
        with located("'soft_limit'"):
            by_place["'soft_limit'"] = SoftLimits(tree, spec.soft_limit)
    for number, drag in enumerate(spec.drag, 1):
        by_place[f"drag {number}"] = Drag(drag)
    for name, share in spec.gravity_compensation.items():
        place = f"'gravity_compensation', '{name}'"
        if name not in tree.robot.links:
            raise AffineDriftError(f"{place}: {unknown_name('link', name, tree.robot.links)}")
        by_place[place] = Compensation(tree.robot.links[name], share, np.array(spec.gravity))
    tendons = [tendon.name for tendon in spec.tendon]
    for tendon in spec.tendon:
        place = f"tendon '{tendon.name}'"
        with located(place):
            if place in by_place:
                raise AffineDriftError("another tendon has this name. Choose another.")
            by_place[place] = Tendon(tree, tendon, spec)
    for item in spec.input:
        place = f"input '{item.name}'"
        if item.tendon and item.tendon not in tendons:
            raise AffineDriftError(f"{place}: {unknown_name('tendon', item.tendon, tendons)}")
        if item.frame:
            by_place[place] = FrameInput(item, item.frame)
    for muscle in spec.muscle:
        by_place[f"muscle '{muscle.name}'"] = Muscle(muscle)
    for place, element in by_place.items():
        with located(place):
            for frame in element.frames:
                tree.frame_id(frame)  # refuses an unknown frame
    return list(by_place.values())
