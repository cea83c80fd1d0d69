"""The keys of a plant file. `load` takes the same keys as arguments. See docs/plant-file.md."""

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
ROWS = ("x", "y", "z", "rx", "ry", "rz")


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if not bounds[0] <= bounds[1] or bounds[0] == float("inf") or bounds[1] == float("-inf"):
        raise ValueError(f"write bounds as [lower, upper]; got {list(bounds)}.")
    return bounds


def _normalised(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    length = sum(x * x for x in vector) ** 0.5
    if length < 1e-12:
        raise ValueError("the direction is zero. Give one such as [0, 0, 1].")
    return vector[0] / length, vector[1] / length, vector[2] / length


def _at_zero(locked: Any) -> Any:
    return dict.fromkeys(map(str, locked), 0.0) if isinstance(locked, list) else locked


Name = Annotated[str, Field(min_length=1)]
Vector = tuple[float, float, float]
Direction = Annotated[Vector, AfterValidator(_normalised)]
Limit = Annotated[float, AllowInfNan()]
Bounds = Annotated[tuple[Limit, Limit], AfterValidator(_ordered)]
UNBOUNDED = (float("-inf"), float("inf"))


class FrameSpec(Declared):
    name: Name
    parent: Name
    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)


class SpringSpec(Declared):
    joint: Name
    stiffness: NonNegativeFloat = 0.0
    rest: float = 0.0
    damping: NonNegativeFloat = 0.0


class PayloadSpec(Declared):
    """A point mass that a link carries."""

    name: Name = "payload"
    frame: Name
    mass: NonNegativeFloat
    xyz: Vector = (0.0, 0.0, 0.0)


class CouplingSpec(Declared):
    """`joint` stands at a polynomial of its leader's position, from the constant up, or on a spline
    through points.
    """

    joint: Name
    leader: Name
    polynomial: tuple[float, ...] = ()
    knots: tuple[float, ...] = ()
    values: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _is_one_curve(self) -> Self:
        is_spline = len(self.knots) == len(self.values) > 1 and all(
            a < b for a, b in pairwise(self.knots)
        )
        if not (is_spline and not self.polynomial) and not (
            self.polynomial and not self.knots + self.values
        ):
            raise ValueError(
                f"give '{self.joint}' either a polynomial, or increasing knots with as many values."
            )
        return self


class StopSpec(Declared):
    """What is left out comes from the joint: its range, and its input's bound as the strength."""

    joint: Name
    range: Bounds | None = None
    #: The load (N·m or N) that the joint meets 10° beyond its range.
    strength: PositiveFloat | None = None


class BushingSpec(Declared):
    """Each pair is (linear, angular)."""

    name: Name
    frames: tuple[Name, Name]
    stiffness: tuple[NonNegativeFloat, NonNegativeFloat]
    damping: tuple[NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0)


class InputSpec(Declared):
    """A load on a joint, or a force or couple on a frame."""

    name: Name
    joint: Name | None = None
    frame: Name | None = None
    force: Direction | None = None
    couple: Direction | None = None
    axes: Literal["world", "body"] = "world"
    role: Literal["control", "disturbance"] = "control"
    bounds: Bounds | None = None

    @model_validator(mode="after")
    def _acts_in_one_way(self) -> Self:
        given = {
            key for key in ("joint", "frame", "force", "couple") if getattr(self, key) is not None
        }
        if given not in ({"joint"}, {"frame", "force"}, {"frame", "couple"}):
            raise ValueError(
                f"the input '{self.name}' needs joint, or frame with one of force and couple."
            )
        return self


class InputLawSpec(Declared):
    """Python only: function(q, v, u) gives the generalised load of these inputs."""

    inputs: Annotated[tuple[Name, ...], Field(min_length=1)]
    function: Callable[..., Any]
    role: Literal["control", "disturbance"] = "control"


class PathPoint(Declared):
    frame: Name
    xyz: Vector = (0.0, 0.0, 0.0)


class MuscleSpec(Declared):
    name: Name
    path: Annotated[tuple[PathPoint, ...], Field(min_length=2)]
    max_force: PositiveFloat
    optimal_length: PositiveFloat
    tendon_length: NonNegativeFloat
    max_velocity: PositiveFloat = 10.0
    input: Literal["activation", "excitation"] = "activation"
    time_constant: PositiveFloat = 0.04


class OneSidedSpec(Declared):
    allows: Literal["push", "pull"] = "push"
    normal: Direction = (0.0, 0.0, 1.0)
    friction: NonNegativeFloat | None = None
    patch: tuple[Vector, ...] = ()


class LoopSpec(Declared):
    name: Name
    frames: tuple[Name, Name]
    kind: Literal["weld", "point", "distance"] = "weld"
    rows: (
        Annotated[tuple[Literal["x", "y", "z", "rx", "ry", "rz"], ...], Field(min_length=1)] | None
    ) = None
    length: PositiveFloat | None = None
    contact: OneSidedSpec | None = None

    @property
    def kept_rows(self) -> tuple[str, ...]:
        available = {"weld": ROWS, "point": ROWS[:3], "distance": ()}[self.kind]
        return tuple(row for row in available if self.rows is None or row in self.rows)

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
    """A frame's origin against the plane through `point`, whose `normal` points out of the ground.

    In world axes.
    """

    name: Name
    frame: Name
    friction: NonNegativeFloat = 1.0
    restitution: Annotated[float, Field(ge=0, le=1)] = 0.0
    normal: Direction = (0.0, 0.0, 1.0)
    point: Vector = (0.0, 0.0, 0.0)


class FootSpec(Declared):
    """A body that stands on level ground, and is held to its measured motion.

    `patch` is its sole's corners.
    """

    frame: Name
    patch: Annotated[tuple[Vector, ...], Field(min_length=3)]
    friction: PositiveFloat = 1.0


class ConstraintSpec(Declared):
    """Python only: function(q) is zero on the constraint."""

    name: Name
    function: Callable[..., Any]


class PlantSpec(Declared):
    gravity: Vector = (0.0, 0.0, -9.81)
    floating_base: bool = False
    prescribed: tuple[Name, ...] = ()
    passive: tuple[Name, ...] = ()
    locked: Annotated[dict[Name, float], BeforeValidator(_at_zero)] = Field(default_factory=dict)
    armature: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    bounds: dict[Name, Bounds] = Field(default_factory=dict)
    groups: dict[Name, Annotated[tuple[Name, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    friction_velocity: PositiveFloat = 1e-3
    friction: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    damping: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    offset: dict[Name, float] = Field(default_factory=dict)
    package_dirs: tuple[str, ...] = ()
    payload: tuple[PayloadSpec, ...] = ()
    coupling: tuple[CouplingSpec, ...] = ()
    frame: tuple[FrameSpec, ...] = ()
    spring: tuple[SpringSpec, ...] = ()
    stop: tuple[StopSpec, ...] = ()
    stops: bool = False
    bushing: tuple[BushingSpec, ...] = ()
    input: tuple[InputSpec, ...] = ()
    input_law: tuple[InputLawSpec, ...] = ()
    muscle: tuple[MuscleSpec, ...] = ()
    loop: tuple[LoopSpec, ...] = ()
    contact: tuple[ContactSpec, ...] = ()
    foot: tuple[FootSpec, ...] = ()
    constraint: tuple[ConstraintSpec, ...] = ()
    #: What a builder, such as `golfer`, made this plant from, under the builder's name. The
    #: mechanics ignore it.
    built_from: dict[Name, dict[str, JsonValue]] = Field(default_factory=dict)

    @field_validator(
        "locked", "friction", "damping", "offset", "armature", "bounds", "groups", mode="before"
    )
    @classmethod
    def _holds_no_key_of_the_file(cls, table: Any) -> Any:
        for key in set(table if isinstance(table, dict) else ()) & {
            "gravity",
            "prescribed",
            "passive",
            "locked",
            "floating_base",
        }:
            raise ValueError(f"'{key}' stands inside this table. {MISPLACED_KEY}")
        return table

    def as_table(self) -> dict[str, Any]:
        """The keys that differ from their defaults, with gravity always stated."""
        return {"gravity": self.gravity} | self.model_dump(exclude_defaults=True)
