"""What a report is to show, as arrays.

The stages of a study fill these in, and the report draws them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..core.arrays import Array
from ..description.robot import Robot
from .numbers import figure

#: The questions under which a page groups its panels, in their usual order.
QUESTIONS = {
    "difference": "How do the two differ?",
    "ground": "What does the ground do?",
    "source": "Where does the motion come from?",
    "what-if": "What if the inputs were different?",
    "effort": "Which forces and torques act?",
    "motion": "How does it move?",
    "trust": "How far can this be trusted?",
}
Question = Literal["difference", "ground", "source", "what-if", "effort", "motion", "trust"]


@dataclass(frozen=True, eq=False)
class Series:
    """A line. `colour` is the source whose colour it takes.

    `level` is "group" for a sum of channels,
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
    #: Whether its lines are parts of a whole, so that the small ones may be added up. One with a
    #: "total" always is.
    is_split: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as they are to be read. The first of each row names it."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    #: For each row, the relative address that its first cell links to, or "".
    links: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class CursorTable:
    """Figures that follow the page's clock. `values` is (N, rows, columns), at the times (N,)."""

    #: The first heads the rows' names.
    headings: Sequence[str]
    rows: Sequence[str]
    #: For each row, how many decimals its figures are given.
    decimals: Sequence[int]
    time: Array
    values: Array


@dataclass(frozen=True, eq=False)
class EnergyTransfer:
    """What a joint passes from the part `start` to the part `end`, and what it adds itself (J)."""

    name: str
    start: str
    end: str
    passed: float
    added: float


@dataclass(frozen=True, eq=False)
class Panel:
    """Plots on one matter, with a line on how to read them.

    `x` is "time", "start", "names" or "percent".
    """

    key: str
    title: str
    note: str
    plots: Sequence[Plot]
    x: str = "time"
    names: Sequence[str] = ()
    #: What comes before the plots: the answer in a sentence, a table and a flow diagram.
    answer: str = ""
    table: Table | None = None
    flow: Sequence[EnergyTransfer] = ()
    question: Question = "source"
    #: A small table that goes with the answer, on the first screen too.
    glance: Table | None = None
    at_cursor: CursorTable | None = None
    #: The spans of time (s) that the answer rests on, if it is not the whole motion.
    read_over: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True, eq=False)
class Mark:
    """A minor event. `is_onset` tells a foot that lands or sticks from one that leaves or slips."""

    time: float
    label: str
    is_onset: bool
    #: That of its contact's line in the plot of the feet.
    colour: str = "#59636e"


@dataclass(frozen=True, eq=False)
class Headline:
    """One of an analysis's main figures."""

    value: float
    unit: str
    #: The same in every trial that it can be compared across. What is the trial's own is `remark`.
    label: str
    #: The key of the panel that shows where it comes from.
    panel: str
    remark: str = ""
    #: The instant (s) at which it is read, if it depends on the accelerations there.
    accelerations_at: float | None = None
    #: What to show in place of the value, such as its range.
    text: str = ""

    @property
    def figure(self) -> str:
        return self.text or figure(self.value, self.unit)


@dataclass(frozen=True, eq=False)
class Prop:
    """Scenery: a polyline (N, points, 3) with a radius (m)."""

    points: Array
    radius: float
    rgba: tuple[float, ...]
    #: (N,): how fully it has its colour, from grey at zero to one, as for a muscle's activation.
    strength: Array | None = None


@dataclass(frozen=True, eq=False)
class Force:
    """Vectors (N, 3) in newtons, at points (N, 3).

    `name` is a source's, if they are a source's part of a force.

    Those of one `chain` are laid tip to tail.
    """

    name: str
    points: Array
    vectors: Array
    chain: str = ""


@dataclass(frozen=True, eq=False)
class BodyLayout:
    """How a model's links are fixed to its rigid bodies.

    A body is named after the frame that carries it.
    """

    robot: Robot
    package_dirs: tuple[str, ...]
    body_of: dict[str, str]
    #: Each link's pose (4, 4) with every joint at zero.
    poses: dict[str, Array]
    #: With "world" first.
    bodies: tuple[str, ...]
    #: A length (m) typical of the model.
    size: float
    #: Whether muscles are drawn too, which the bodies' own shapes must not hide.
    has_muscles: bool = False


@dataclass(frozen=True, eq=False)
class Track:
    """The poses (N, bodies + 1, 4, 4) of the drawn bodies and the chosen frame, and its speed."""

    time: Array
    poses: Array
    speed: Array


@dataclass(frozen=True, eq=False)
class SceneContent:
    """What the 3D view shows at each instant of its track. Vectors are in world axes."""

    frame: str
    track: Track
    up: Array
    #: (N, 3) by name: the frame's drift, its increments and their total.
    arrows: dict[str, Array]
    #: (N, 1 + controls, 3): the centre and the generators of the attainable set.
    attainable: Array | None
    forces: Sequence[Force]
    force_label: str
    ground_forces: Sequence[Force]
    props: Sequence[Prop]
    markers: Array | None
    #: The floor's normal and its height along that, and named directions from which to look.
    #: Without them, they are chosen to suit.
    floor: tuple[Array, float] | None
    views: Mapping[str, tuple[float, float, float]]
    #: The corners (4, 3) of each force plate.
    plates: Sequence[Sequence[Sequence[float]]] = ()
