"""The choices that an analysis takes. Each is a keyword of `analyze` and a flag of the command."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat

from ..affine.allocation import Allocation
from ..plant.schema import Declared


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Times = Annotated[tuple[float, ...], BeforeValidator(_as_list)]


class Options(Declared):
    gravity: tuple[float, float, float] | None = None
    lowpass: PositiveFloat | None = None
    allocation: Allocation | None = None
    frame: Names = ()
    joint: Names = ()
    table_format: Literal["csv", "parquet"] = "csv"

    ztcf_from: Times = ()
    branches: Annotated[int, Field(ge=0, le=1000)] | None = None
    horizon: Times = ()
    arrival: bool = False
    off: Names | None = None
    scale: dict[str, float] = Field(default_factory=dict)
    delay: dict[str, float] = Field(default_factory=dict)
    reference: dict[str, float] | None = None
    increment: tuple[float, float, float] | None = None
    members: NonNegativeInt = 0
    seed: NonNegativeInt = 0

    length_unit: str | None = None
    subject: str | None = None
    #: Passed on to `fit_swing`, with `body_mass` as its `mass`.
    swing: dict[str, Any] = Field(default_factory=dict)
