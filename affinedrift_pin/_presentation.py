"""Plain descriptions of what a report shows. A field of study fills them in; the report draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._arrays import Array
from ._result import Columns

#: Scenery: a polyline (N, points, 3), its radius and its colour.
Prop = tuple[Array, float, tuple[float, ...]]


@dataclass(frozen=True, eq=False)
class Series:
    """A line. `colour` is the source whose colour it takes. `level` is "group" for a sum of channels,
    "channel" for one of those, and "" for what is always shown."""

    name: str
    x: Array
    y: Array
    colour: str = ""
    level: str = ""
    dashed: bool = False
    band: tuple[Array, Array] | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    label: str
    unit: str
    series: Sequence[Series]
    log: bool = False


@dataclass(frozen=True, eq=False)
class Panel:
    """Plots that answer one question, with one line on how to read them. `x` is "time", "start" or "names"."""

    key: str
    title: str
    note: str
    plots: Sequence[Plot]
    x: str = "time"
    names: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Headline:
    value: float
    unit: str
    label: str

    @property
    def figure(self) -> str:
        size = abs(self.value)
        digits = f"{self.value:.0f}" if size >= 100 else f"{self.value:.1f}" if size >= 10 else f"{self.value:.3g}"
        return f"{digits if size > 1e-9 else 0} {self.unit}".strip()


@dataclass(eq=False)
class Topic:
    """What a field of study adds to the analysis of a motion. The defaults suit any mechanism."""

    frame: str | None = None
    #: Times (s) to mark. The last is the moment at which outcomes are read.
    events: dict[str, float] = field(default_factory=dict)
    #: Where the branches, the sensitivity and the ensemble begin (s), and the branch to show first.
    start: float | None = None
    branch: float | None = None
    #: A span (s) in which the inputs should not be trusted, and why.
    unreliable: tuple[float, float, str] | None = None
    #: Further outcomes of the frame, and their units.
    measures: dict[str, Callable[[Array, Array, Array], float]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    #: Joints whose power flow is tabulated.
    joints: tuple[str, ...] = ()
    #: For the ensemble: further results, and links whose inertia is known better than the others'.
    results: Callable[..., dict[str, float]] | None = None
    link_scatter: dict[str, float] = field(default_factory=dict)
    #: More tables, for the decomposition and the motion of a run of samples.
    tables: Callable[..., dict[str, Columns]] | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    headlines: list[Headline] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    #: Named directions from which to look, in world axes.
    views: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    #: For a motion: forces to draw, each a label, points (N, 3) and vectors (N, 3).
    forces: Callable[..., list[tuple[str, Array, Array]]] | None = None
    force_label: str = ""
    #: For a motion: scenery that moves with it.
    props: Callable[..., list[Prop]] | None = None
