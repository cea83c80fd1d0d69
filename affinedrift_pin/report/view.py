"""Everything that the page shows.

It is kept in the results folder as view.json, so the page can be rebuilt.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..core.errors import FileError, listed, located
from ..core.notices import Notice, notices_from_messages
from ..core.schema import Stored, check_format
from ..results.folder import plain
from ..results.summary import Figure, Summary, read_summary
from .encoding import Packed
from .presentation import EnergyTransfer, Mark, Table

VIEW_FORMAT = 3
VIEW = "view.json"


class PageData(Stored):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    def as_json(self) -> str:
        return json.dumps(plain(self), separators=(",", ":"), allow_nan=False)


class SeriesData(PageData):
    name: str
    colour: str
    dash: str
    level: str
    #: The number of its x array among the view's `axes`.
    x: int
    y: Packed
    band: list[Packed] | None
    #: In a comparison, "A" or "B".
    run: str = ""
    #: "minor" for a small part of a split, and "rest" for the sum of those.
    fold: str = ""


class PlotData(PageData):
    label: str
    unit: str
    series: list[SeriesData]
    log: bool
    is_split: bool = False
    #: Its label in the model's own names, after which a saved file is called.
    key: str = ""


class PanelData(PageData):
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
    #: Whether its lines depend on accelerations, and so on the view's unreliable span.
    is_shaded: bool = False


class TrackData(PageData):
    """`poses` is (N, bodies + 1, 7): a position and a quaternion."""

    time: Packed
    poses: Packed
    speed: Packed


class BranchData(TrackData):
    start: float
    left_range_at: float | None
    left_range_joint: str | None
    #: Why it ended early, if it did.
    stopped: str


class GhostKind(PageData):
    """Another set of branches that the user can switch to."""

    label: str
    note: str
    assumes: str
    branches: list[BranchData]


class PropData(PageData):
    points: Packed
    radius: float
    rgba: list[float]


class ForceData(PageData):
    name: str
    points: Packed
    vectors: Packed
    chain: str = ""


class ArrowData(PageData):
    names: list[str]
    vectors: Packed


class SceneData(PageData):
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


class View(PageData):
    format: int
    title: str
    subtitle: str
    headlines: list[Figure]
    notices: list[Notice]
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
    #: In a comparison, the second run.
    other: SceneData | None
    branches: list[BranchData]
    first_branch: int
    ghost_label: str
    ghost_note: str
    ghost_assumes: str = ""
    other_ghosts: tuple[GhostKind, ...] = ()
    colours: dict[str, str]
    has_channels: bool
    panels: list[PanelData]
    axes: list[Packed]


class StudyView(PageData):
    """A study's page. Its events are in per cent of the normalised time."""

    title: str
    subtitle: str
    notices: list[Notice]
    methods: Sequence[str]
    events: dict[str, float]
    panels: list[PanelData]
    axes: list[Packed]


def read_view(folder: Path) -> View:
    with located(folder / VIEW):
        try:
            content = json.loads((folder / VIEW).read_text(encoding="utf-8"))
            check_format(content["format"], VIEW_FORMAT)
            if content["format"] == 1:
                content["notices"] = notices_from_messages(content.pop("warnings"))
            # before format 3 it was a copy of parts of the summary
            if content.pop("assumptions", None):
                content |= {"format": VIEW_FORMAT, "settings": settings_of(read_summary(folder))}
            return View.model_validate(content)
        except FileError:
            raise
        except (OSError, ValueError, KeyError, TypeError):
            raise FileError("this file is missing or damaged. Run the analysis again.") from None


# These notes are findings, and the page gives them elsewhere.
_FINDINGS = ("Ground", "Energy", "Kinematic sequence", "Sensitivity")


def settings_of(summary: Summary) -> list[tuple[str, str]]:
    plant = summary.plant
    motion = summary.motion
    sizes = f"{len(plant.coordinates)} coordinates, {len(plant.inputs)} inputs, {plant.mass:.4g} kg"
    samples = f"{motion.samples} {'simulated ' if motion.simulated else ''}samples"
    rows = {
        "Files": listed(file.name for file in summary.inputs.values()),
        "Model": f"{plant.name}, with {sizes}",
        "Gravity": "("
        + ", ".join(f"{x:.4g}" for x in plant.stored().get("gravity", (0, 0, -9.81)))
        + ") m/s²",
        "Motion": f"{samples} from {motion.start:.3f} to {motion.end:.3f} s",
        **{title: text for title, text in summary.notes.items() if title not in _FINDINGS},
        "Options": ", ".join(f"{name} = {value}" for name, value in summary.options.items())
        or "the defaults",
        "Software": f"affinedrift_pin {summary.version}",
    }
    return list(rows.items())
