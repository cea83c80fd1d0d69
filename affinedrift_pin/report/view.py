"""Everything that the page shows.

It is kept in the results folder as view.json, so the page can be rebuilt.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..core.errors import FileError, listed, located
from ..core.migrations import migrated, newest_format
from ..core.notices import Notice
from ..core.schema import Stored
from ..results.folder import plain
from ..results.summary import Figure, Summary, read_summary
from .encoding import Packed
from .numbers import counted
from .presentation import EnergyTransfer, Mark, Table

VIEW_FORMAT = newest_format("view")
VIEW = "view.json"
# These notes of a summary are findings, and the page gives them elsewhere.
_FINDINGS = ("Ground", "Energy", "Kinematic sequence", "Sensitivity", "Cut-out", "Push", "Arm")
_DEFAULT_GRAVITY = (0, 0, -9.81)  # m/s²; a summary leaves it out, as a plant file does


class PageData(Stored):
    """A record that the page's scripts read, with its keys in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    def as_json(self) -> str:
        return json.dumps(plain(self), separators=(",", ":"), allow_nan=False)


class SeriesData(PageData):
    """One line of a plot, as a `Series` describes it."""

    name: str
    colour: str
    dash: str
    level: str
    #: The number of its x array among the view's `axes`.
    x: int
    y: Packed
    band: list[Packed] | None
    #: In a comparison, the name of its run.
    run: str = ""
    #: "minor" for a small part of a split, and "rest" for the sum of those.
    fold: str = ""


class PlotData(PageData):
    """One plot. With `log`, its y axis is logarithmic."""

    label: str
    unit: str
    series: list[SeriesData]
    log: bool
    is_split: bool = False
    #: Its label in the model's own names, after which a saved file is called.
    key: str = ""


class CursorTableData(PageData):
    """A table that follows the clock, as a `CursorTable` describes it."""

    headings: list[str]
    rows: list[str]
    decimals: list[int]
    time: Packed
    values: Packed


class PanelData(PageData):
    """The plots and the table on one matter, as a `Panel` describes them."""

    key: str
    title: str
    note: str
    plots: list[PlotData]
    x: str
    names: list[str]
    answer: str = ""
    table: Table | None = None
    #: In a comparison, the second run's.
    other_table: Table | None = None
    flow: tuple[EnergyTransfer, ...] = ()
    question: str = ""
    glance: Table | None = None
    at_cursor: CursorTableData | None = None
    read_over: Sequence[tuple[float, float]] = ()


class Caution(PageData):
    """A warning, with its place on the page."""

    message: str
    is_severe: bool = False
    #: The keys of the panels beside whose answers it stands.
    spoils: Sequence[str] = ()
    #: The spans of time (s) that every plot shades, and what a legend calls them.
    spans: Sequence[tuple[float, float]] = ()
    label: str = ""


class TrackData(PageData):
    """A motion in the 3D view. `poses` is (N, bodies + 1, 7): a position and a quaternion."""

    time: Packed
    poses: Packed
    speed: Packed


class BranchData(TrackData):
    """A what-if motion that leaves the measured one at `start` (s), drawn as a ghost."""

    start: float
    left_range_at: float | None
    left_range_joint: str | None
    #: Why it ended early, if it did.
    stopped: str
    #: What it led to, in a sentence that takes the place of the sweep's answer while it is shown.
    answer: str = ""


class GhostKind(PageData):
    """A set of branches with the same change."""

    label: str
    assumes: str
    branches: list[BranchData]


class PropData(PageData):
    """A piece of scenery that is no part of the model."""

    points: Packed
    radius: float
    rgba: list[float]
    strength: Packed | None = None


class ForceData(PageData):
    """A force that is drawn as an arrow: where it acts, and its vector, at each sample."""

    name: str
    points: Packed
    vectors: Packed
    chain: str = ""


class ArrowData(PageData):
    """The parts of the frame's acceleration, by name, which are drawn tip to tail."""

    names: list[str]
    vectors: Packed


class SceneData(PageData):
    """Everything in the 3D view of one run."""

    #: Meshcat's own commands, which make the shapes.
    commands: list[str]
    bodies: int
    fixed: list[bool]
    track: TrackData
    frame: str
    up: list[float]
    outline: Packed
    #: The floor's height along its normal, which is `up` unless it is given.
    floor: float
    floor_normal: list[float] | None = None
    views: dict[str, list[float]]
    props: list[PropData]
    forces: list[ForceData]
    force_label: str
    ground_forces: Sequence[ForceData] = ()
    markers: Packed | None
    arrows: ArrowData
    attainable: Packed | None
    plates: Sequence[Sequence[Sequence[float]]] = ()


class View(PageData):
    """The page of one run, or of two that are compared."""

    format: int
    title: str
    subtitle: str
    #: The first screen: its figures, and the keys of the panels whose answers it gives.
    headlines: list[Figure]
    answers: Sequence[str] = ()
    notices: list[Notice]
    #: None until the notices are placed.
    cautions: list[Caution] | None = None
    #: What was assumed, as rows of a title and a value for each run, and then as a paragraph for
    #: each run.
    settings: Sequence[Sequence[str]] = ()
    methods: Sequence[str] = ()
    #: Plain words for the model's names.
    words: Mapping[str, str] = Field(default_factory=dict)
    events: dict[str, float]
    marks: Sequence[Mark] = ()
    unreliable: tuple[float, float, str] | None
    #: The span (s) that plots open on.
    focus: tuple[float, float] | None
    scene: SceneData
    #: In a comparison, the second run, and the names of both.
    other: SceneData | None
    runs: Sequence[str] = ()
    #: The page opens on the first kind, at its branch number `first_branch`.
    ghosts: Sequence[GhostKind]
    first_branch: int
    colours: dict[str, str]
    has_channels: bool
    panels: list[PanelData]
    axes: list[Packed]


class StudyView(PageData):
    """A study's page. Its events are in per cent of the normalised time."""

    title: str
    subtitle: str
    answers: Sequence[str]
    cautions: list[Caution]
    methods: Sequence[str]
    events: dict[str, float]
    panels: list[PanelData]
    axes: list[Packed]


def read_view(folder: Path) -> View:
    """Read the view of a results folder."""
    with located(folder / VIEW):
        try:
            stored = json.loads((folder / VIEW).read_text(encoding="utf-8"))
            view = View.model_validate(migrated("view", stored))
        except FileError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise FileError("this file is missing or damaged. Run the analysis again.") from None
    if view.settings:
        return view
    return view.updated(settings=settings_of(read_summary(folder)))


def settings_of(summary: Summary) -> list[tuple[str, str]]:
    """Return the rows of the page's table of what was assumed, each a title and a text."""
    plant = summary.plant
    motion = summary.motion
    coordinates = counted(len(plant.coordinates), "coordinate")
    sizes = f"{coordinates}, {counted(len(plant.inputs), 'input')}, {plant.mass:.4g} kg"
    gravity = plant.stored().get("gravity", _DEFAULT_GRAVITY)
    components = ", ".join(f"{component:.4g}" for component in gravity)
    samples = "simulated samples" if motion.simulated else "samples"
    notes = {title: text for title, text in summary.notes.items() if title not in _FINDINGS}
    options = ", ".join(f"{name} = {value}" for name, value in summary.options.items())
    rows = {
        "Files": listed(file.name for file in summary.inputs.values()),
        "Model": f"{plant.name}, with {sizes}",
        "Gravity": f"({components}) m/s²",
        "Motion": f"{motion.samples} {samples} from {motion.start:.3f} to {motion.end:.3f} s",
        **notes,
        "Options": options or "the defaults",
        "Software": f"affinedrift_pin {summary.version}",
    }
    return list(rows.items())
