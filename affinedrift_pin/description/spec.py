"""The keys of a plant file. `load` takes the same keys as arguments. See docs/plant-file.md."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AllowInfNan,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from ..core.schema import MISPLACED_KEY, Declared

WORLD = "world"
#: Under this name, `built_from` gives the kind of each of an MJCF file's joints, in their order.
MJCF = "mjcf"
#: The rows of a weld: three along the axes, then three about them.
ROWS = ("x", "y", "z", "rx", "ry", "rz")
UNBOUNDED = (-math.inf, math.inf)

_ROWS_BY_LOOP_KIND = {"weld": ROWS, "point": ROWS[:3], "distance": ()}
_WAYS_TO_ACT = (
    ("joint",),
    ("tendon",),
    ("frame", "force"),
    ("frame", "couple"),
    ("frame", "wrench"),
)
# TOML puts a key that is written below a [table] inside it. These are keys of the whole file, so
# there they are taken for that mistake and not for a joint's name.
_WHOLE_FILE_KEYS = ("gravity", "prescribed", "passive", "locked", "floating_base")


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    """Refuse bounds between which no finite value lies."""
    lower, upper = bounds
    if not lower <= upper or lower == math.inf or upper == -math.inf:
        raise ValueError(f"write bounds as [lower, upper]; got {list(bounds)}.")
    return bounds


def _normalised(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    length = sum(part * part for part in vector) ** 0.5
    if length < 1e-12:
        raise ValueError("the direction is zero. Give one such as [0, 0, 1].")
    x, y, z = vector
    return x / length, y / length, z / length


def _list_as_locked_at_zero(locked: Any) -> Any:
    if isinstance(locked, list):
        return dict.fromkeys(map(str, locked), 0.0)
    return locked


Name = Annotated[str, Field(min_length=1)]
Vector = tuple[float, float, float]
Direction = Annotated[Vector, AfterValidator(_normalised)]
Limit = Annotated[float, AllowInfNan()]
Bounds = Annotated[tuple[Limit, Limit], AfterValidator(_ordered)]
Names = Annotated[tuple[Name, ...], Field(min_length=1)]
Row = Literal["x", "y", "z", "rx", "ry", "rz"]
Role = Literal["control", "disturbance"]
Locks = Annotated[dict[Name, float], BeforeValidator(_list_as_locked_at_zero)]


class FrameSpec(Declared):
    """A named frame, placed on a link or the world as a URDF origin is (m, rad)."""

    name: Name
    parent: Name
    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)


class SpringSpec(Declared):
    """A spring and damper on a joint, whose load is -stiffness (q - rest) - damping v."""

    joint: Name
    stiffness: NonNegativeFloat = 0.0
    rest: float = 0.0
    damping: NonNegativeFloat = 0.0


class PayloadSpec(Declared):
    """A point mass (kg) that the link `frame` carries at `xyz` (m)."""

    name: Name = "payload"
    frame: Name
    mass: NonNegativeFloat
    xyz: Vector = (0.0, 0.0, 0.0)


class CouplingSpec(Declared):
    """A joint that follows its leader, by a polynomial or by a spline.

    `polynomial` runs from the constant up. The spline goes through (`knots`, `values`), in
    `straight` lines if that is set.
    """

    joint: Name
    leader: Name
    polynomial: tuple[float, ...] = ()
    knots: tuple[float, ...] = ()
    values: tuple[float, ...] = ()
    straight: bool = False

    @model_validator(mode="after")
    def _is_one_curve(self) -> Self:
        if self.polynomial:
            is_valid = not self.knots and not self.values
        else:
            increases = all(before < after for before, after in pairwise(self.knots))
            is_valid = increases and len(self.knots) == len(self.values) > 1
        if not is_valid:
            raise ValueError(
                f"give '{self.joint}' either a polynomial, or increasing knots with as many values."
            )
        return self


class StopSpec(Declared):
    """A stop at the ends of a joint's range.

    What is left out comes from the joint: its range, and its input's bound as the strength.
    """

    joint: Name
    range: Bounds | None = None
    #: The load (N·m or N) that the joint meets 10° beyond its range.
    strength: PositiveFloat | None = None


class SoftLimitSpec(Declared):
    """Linear springs beyond a joint's range, as in OpenSim's CoordinateLimitForce.

    The `stiffness` below and above the range, and the `damping`, fade in over `transition`.
    """

    joint: Name
    range: tuple[float, float]
    stiffness: tuple[NonNegativeFloat, NonNegativeFloat]
    transition: PositiveFloat
    damping: NonNegativeFloat = 0.0


class DragSpec(Declared):
    """The resistance of a fluid to a box that is centred on a frame, as in MuJoCo.

    `box` holds its sides (m). `density` is in kg/m³, `viscosity` in Pa·s, and `wind` in m/s along
    the world's axes.
    """

    frame: Name
    box: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    density: NonNegativeFloat = 0.0
    viscosity: NonNegativeFloat = 0.0
    wind: Vector = (0.0, 0.0, 0.0)


class BushingSpec(Declared):
    """A spring and damper between two frames. Each pair of values is (linear, angular)."""

    name: Name
    frames: tuple[Name, Name]
    stiffness: tuple[NonNegativeFloat, NonNegativeFloat]
    damping: tuple[NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0)


class InputSpec(Declared):
    """A load on a joint, a force, couple or wrench on a frame, or a force along a tendon.

    `force` and `couple` are directions. `wrench` is the force and the moment of one unit. Along a
    tendon, one unit gives a force of `gear` that would lengthen it.
    """

    name: Name
    joint: Name | None = None
    frame: Name | None = None
    tendon: Name | None = None
    force: Direction | None = None
    couple: Direction | None = None
    wrench: tuple[float, float, float, float, float, float] | None = None
    gear: float = 1.0
    axes: Literal["world", "body"] = "world"
    role: Role = "control"
    bounds: Bounds | None = None

    @model_validator(mode="after")
    def _acts_in_one_way(self) -> Self:
        keys = ("joint", "frame", "tendon", "force", "couple", "wrench")
        given = tuple(key for key in keys if getattr(self, key) is not None)
        if given not in _WAYS_TO_ACT:
            raise ValueError(
                f"the input '{self.name}' needs joint, or tendon, or frame with one of force, "
                "couple and wrench."
            )
        if self.gear != 1 and not self.tendon:
            raise ValueError(
                f"the input '{self.name}' has a gear, which is for a tendon. To gear a joint, "
                "declare a [[transmission]]."
            )
        return self


class TransmissionSpec(Declared):
    """Motors that drive joints, in place of those joints' own inputs.

    The motors' angles are `ratios` (motors, joints) times the joints'. Each of the other keys has
    an entry for each motor, which holds at the motor's own shaft.
    """

    motors: Names
    joints: Names
    ratios: tuple[tuple[float, ...], ...]
    inertia: tuple[NonNegativeFloat, ...] = ()
    friction: tuple[NonNegativeFloat, ...] = ()
    damping: tuple[NonNegativeFloat, ...] = ()
    bounds: tuple[Bounds, ...] = ()

    @model_validator(mode="after")
    def _has_a_row_for_each_motor(self) -> Self:
        count = len(self.motors)
        if [len(row) for row in self.ratios] != [len(self.joints)] * count:
            raise ValueError(
                f"the ratios need a row for each motor ({count}), and in it a number for each "
                f"joint ({len(self.joints)})."
            )
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("a joint is listed twice. Give each once.")
        for key in ("inertia", "friction", "damping", "bounds"):
            if len(getattr(self, key)) not in (0, count):
                raise ValueError(f"give {key} for each motor ({count}), or for none.")
        for motor, row in zip(self.motors, self.ratios, strict=True):
            if not any(row):
                raise ValueError(f"every ratio of '{motor}' is zero. Give it a joint to drive.")
        return self

    def of_motor(self, index: int) -> tuple[float, float, float, tuple[float, float]]:
        """Return one motor's inertia, friction, damping and bounds."""
        return (
            self.inertia[index] if self.inertia else 0.0,
            self.friction[index] if self.friction else 0.0,
            self.damping[index] if self.damping else 0.0,
            self.bounds[index] if self.bounds else UNBOUNDED,
        )


class InputLawSpec(Declared):
    """Inputs whose generalised load is function(q, v, u). It can be given only from Python."""

    inputs: Names
    function: Callable[..., Any]
    role: Role = "control"


class PathPoint(Declared):
    """A point (m) in a frame, through which a muscle runs."""

    frame: Name
    xyz: Vector = (0.0, 0.0, 0.0)


class TendonPoint(PathPoint):
    """A point of a tendon's path.

    With `pulley`, a new strand begins here, whose length is divided by that number.
    """

    pulley: PositiveFloat | None = None


class TendonSpec(Declared):
    """A length that depends on the posture, with a spring, a damper and friction along it.

    The length is that of the `path`, plus the positions of the `joints` times their ratios. The
    spring is slack between the two `rest` lengths.
    """

    name: Name
    joints: dict[Name, float] = Field(default_factory=dict)
    path: tuple[TendonPoint, ...] = ()
    stiffness: NonNegativeFloat = 0.0
    rest: Bounds = (0.0, 0.0)
    damping: NonNegativeFloat = 0.0
    friction: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if len(self.path) == 1 or not (self.path or self.joints):
            raise ValueError(
                f"the tendon '{self.name}' needs joints, or a path of at least two points."
            )
        return self


class MuscleSpec(Declared):
    """A muscle that pulls along a path of points. See docs/muscles-and-shafts.md.

    Forces are in N, lengths in m and times in s. `max_velocity` is in optimal lengths per second.
    """

    name: Name
    path: Annotated[tuple[PathPoint, ...], Field(min_length=2)]
    max_force: PositiveFloat
    optimal_length: PositiveFloat
    tendon_length: NonNegativeFloat
    max_velocity: PositiveFloat = 10.0
    input: Literal["activation", "excitation"] = "activation"
    time_constant: PositiveFloat = 0.04


class CurveSpec(Declared):
    """A smooth curve through the points (`at`, `values`), which goes on straight beyond them."""

    at: Annotated[tuple[float, ...], Field(min_length=2)]
    values: tuple[float, ...]

    @model_validator(mode="after")
    def _has_a_value_at_each_point(self) -> Self:
        increases = all(before < after for before, after in pairwise(self.at))
        if not increases or len(self.at) != len(self.values):
            raise ValueError("a curve needs increasing points in 'at', and as many values.")
        return self


class FittedMuscleSpec(Declared):
    """A muscle whose length is a polynomial in its joints' positions. See docs/muscles.md.

    Each joint's range is scaled to [-1, 1]. The `coefficients` (m) go with the products of
    Chebyshev polynomials whose degrees add up to at most `degree`, in lexical order.
    """

    name: Name
    joints: tuple[Name, ...]
    ranges: tuple[Bounds, ...]
    degree: Annotated[int, Field(ge=0, le=30)]
    coefficients: tuple[float, ...]
    max_force: PositiveFloat
    optimal_length: PositiveFloat
    tendon_length: NonNegativeFloat
    max_velocity: PositiveFloat = 10.0
    #: rad, at the optimal length.
    pennation: Annotated[float, Field(ge=0, lt=math.pi / 2)] = 0.0
    #: The passive force, in `max_force`, of a fibre that lengthens at `max_velocity`.
    damping: NonNegativeFloat = 0.0
    #: Among `curves`: the active force by length and by velocity, and the passive force by length.
    curves: tuple[Name, Name, Name]
    #: Its line of action, which is only drawn.
    path: tuple[PathPoint, ...] = ()

    @model_validator(mode="after")
    def _has_every_term(self) -> Self:
        terms = math.comb(self.degree + len(self.joints), self.degree)
        has_ranges = [0 < upper - lower < math.inf for lower, upper in self.ranges]
        if has_ranges != [True] * len(self.joints) or len(self.coefficients) != terms:
            raise ValueError(
                f"the muscle '{self.name}' needs a finite range for each joint, and {terms} "
                "coefficients."
            )
        return self


class OneSidedSpec(Declared):
    """Makes a loop one that can only push, or only pull.

    `normal` is in the second frame's axes. `patch` holds the support's corners (m), in the first.
    """

    allows: Literal["push", "pull"] = "push"
    normal: Direction = (0.0, 0.0, 1.0)
    friction: NonNegativeFloat | None = None
    patch: tuple[Vector, ...] = ()


class LoopSpec(Declared):
    """A constraint between two frames, which closes a loop."""

    name: Name
    frames: tuple[Name, Name]
    kind: Literal["weld", "point", "distance"] = "weld"
    rows: Annotated[tuple[Row, ...], Field(min_length=1)] | None = None
    length: PositiveFloat | None = None
    contact: OneSidedSpec | None = None

    @property
    def kept_rows(self) -> tuple[str, ...]:
        """The rows that the loop holds, in the order of `ROWS`. A distance has none of them."""
        available = _ROWS_BY_LOOP_KIND[self.kind]
        if self.rows is None:
            return available
        return tuple(row for row in available if row in self.rows)

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.rows is not None and set(self.rows) != set(self.kept_rows):
            raise ValueError(
                f"the {self.kind} loop '{self.name}' does not have the rows {list(self.rows)}."
            )
        if self.length is not None and self.kind != "distance":
            raise ValueError(
                f"the loop '{self.name}' has a length, so its kind must be \"distance\"."
            )
        return self


class ContactSpec(Declared):
    """A frame's origin against the plane through `point`.

    `normal` points out of the ground. Both are in world axes.
    """

    name: Name
    frame: Name
    friction: NonNegativeFloat = 1.0
    restitution: Annotated[float, Field(ge=0, le=1)] = 0.0
    normal: Direction = (0.0, 0.0, 1.0)
    point: Vector = (0.0, 0.0, 0.0)


class FootSpec(Declared):
    """A body that stands on level ground, and is held to its measured motion.

    `patch` holds its sole's corners (m).
    """

    frame: Name
    patch: Annotated[tuple[Vector, ...], Field(min_length=3)]
    friction: PositiveFloat = 1.0


class ConstraintSpec(Declared):
    """The constraint function(q) = 0. It can be given only from Python."""

    name: Name
    function: Callable[..., Any]


class PlantSpec(Declared):
    """Everything that a plant file adds to a tree of links, in SI units."""

    gravity: Vector = (0.0, 0.0, -9.81)
    floating_base: bool = False
    prescribed: tuple[Name, ...] = ()
    passive: tuple[Name, ...] = ()
    locked: Locks = Field(default_factory=dict)
    armature: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    bounds: dict[Name, Bounds] = Field(default_factory=dict)
    groups: dict[Name, Names] = Field(default_factory=dict)
    friction_velocity: PositiveFloat = 1e-3
    friction: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    damping: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    offset: dict[Name, float] = Field(default_factory=dict)
    gravity_compensation: dict[Name, float] = Field(default_factory=dict)
    #: The frame of each marker, by its label.
    markers: dict[Name, Name] = Field(default_factory=dict)
    #: Those that these list come first in q and v, and in u, in this order.
    joint_order: tuple[Name, ...] = ()
    input_order: tuple[Name, ...] = ()
    package_dirs: tuple[str, ...] = ()
    payload: tuple[PayloadSpec, ...] = ()
    coupling: tuple[CouplingSpec, ...] = ()
    frame: tuple[FrameSpec, ...] = ()
    spring: tuple[SpringSpec, ...] = ()
    stop: tuple[StopSpec, ...] = ()
    stops: bool = False
    soft_limit: tuple[SoftLimitSpec, ...] = ()
    bushing: tuple[BushingSpec, ...] = ()
    tendon: tuple[TendonSpec, ...] = ()
    drag: tuple[DragSpec, ...] = ()
    transmission: tuple[TransmissionSpec, ...] = ()
    input: tuple[InputSpec, ...] = ()
    input_law: tuple[InputLawSpec, ...] = ()
    muscle: tuple[MuscleSpec, ...] = ()
    fitted_muscle: tuple[FittedMuscleSpec, ...] = ()
    curves: dict[Name, CurveSpec] = Field(default_factory=dict)
    loop: tuple[LoopSpec, ...] = ()
    contact: tuple[ContactSpec, ...] = ()
    foot: tuple[FootSpec, ...] = ()
    constraint: tuple[ConstraintSpec, ...] = ()
    #: What a builder, such as `golfer`, made this plant from, under the builder's name. The
    #: mechanics ignore it.
    built_from: dict[Name, dict[str, JsonValue]] = Field(default_factory=dict)

    @field_validator(
        *("locked", "friction", "damping", "offset", "armature", "bounds", "groups"),
        *("gravity_compensation", "markers"),
        mode="before",
    )
    @classmethod
    def _holds_no_key_of_the_file(cls, table: Any) -> Any:
        for key in _WHOLE_FILE_KEYS:
            if isinstance(table, dict) and key in table:
                raise ValueError(f"'{key}' stands inside this table. {MISPLACED_KEY}")
        return table

    @property
    def muscles(self) -> tuple[MuscleSpec | FittedMuscleSpec, ...]:
        """The muscles of both kinds."""
        return (*self.muscle, *self.fitted_muscle)

    def as_table(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults, with gravity always stated."""
        return {"gravity": self.gravity} | self.model_dump(exclude_defaults=True)
