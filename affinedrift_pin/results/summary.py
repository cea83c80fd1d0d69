"""summary.json: what an analysis assumed, and what it found. Stages add sections of their own."""

from pathlib import Path

from pydantic import Field, JsonValue

from ..core.choices import Allocation
from ..core.errors import FileError, located
from ..core.migrations import migrated, newest_format
from ..core.notices import Notice
from ..core.schema import Stored
from ..motion.provenance import Filter, Provenance, Recovery
from .folder import Folder

SUMMARY_FORMAT = newest_format("summary")
SUMMARY = "summary.json"


class InputFile(Stored):
    """A file that went into the results. Its folder is not stored."""

    name: str
    sha256: str


class PlantSummary(Stored):
    """The plant's names and mass (kg), then its plant file's keys. An infinite bound is null."""

    name: str
    coordinates: list[str]
    inputs: list[str]
    sources: list[str]
    input_bounds: dict[str, list[float | None]]
    mass: float
    position_units: dict[str, str] = Field(default_factory=dict)
    input_units: dict[str, str] = Field(default_factory=dict)


class MotionSummary(Provenance):
    """How the motion was made, its number of samples and its span (s)."""

    samples: int
    start: float
    end: float


class Figure(Stored):
    """A headline: a rounded figure with its unit, such as "1.5 m/s", and what it is."""

    figure: str
    label: str
    #: The figure as a number, in `unit`.
    value: float | None = None
    unit: str = ""
    #: What has to be said with it, such as how far a branch ends from the real motion.
    remark: str = ""
    #: The key of the report's panel that shows where it comes from.
    panel: str = ""
    #: Why it should be doubted, if it is read where the motion is unreliable.
    caution: str = ""


class UnreliableSpan(Stored):
    """A span (s) in which the inputs should not be trusted."""

    start: float
    end: float
    reason: str


class Summary(Stored):
    """The content of summary.json. `inputs` are by role, and `events` are in seconds."""

    format: int
    version: str
    inputs: dict[str, InputFile]
    #: The hash of the model as it was read, with whatever its file includes. Empty if unknown.
    model_sha256: str = ""
    options: dict[str, JsonValue]
    plant: PlantSummary
    filter: Filter | None
    allocation: Allocation | None
    inverse_dynamics: Recovery | None
    motion: MotionSummary
    frames: list[str]
    events: dict[str, float]
    results: dict[str, JsonValue]
    headlines: list[Figure]
    unreliable: UnreliableSpan | None = None
    #: Short statements of what was found or assumed, by title.
    notes: dict[str, str] = Field(default_factory=dict)
    #: A paragraph for a paper.
    methods: str = ""
    #: The same for two runs that would give the same results.
    fingerprint: str
    notices: list[Notice] = Field(default_factory=list)

    def whole_label(self, label: str) -> str:
        """Return a headline's label in a form that can be read without the headline before it."""
        return label.replace("its speed", f"speed of the {self.frames[0]}")


def readable_summary(folder: Path) -> Summary | None:
    """Return a folder's summary, or None if it holds no results that can be read."""
    try:
        return read_summary(folder)
    except FileError:
        return None


def read_summary(folder: Path) -> Summary:
    """Read the summary of a results folder."""
    index = Folder(folder, SUMMARY).index()
    if index is None:
        raise FileError(
            f"{folder}: this is not a results folder, since it has no {SUMMARY} from this tool. "
            "Run 'affinedrift analyze' first."
        )
    with located(folder / SUMMARY):
        try:
            return Summary.model_validate(migrated("summary", index.stored()))
        except FileError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError):
            raise FileError("this file is damaged. Run the analysis again.") from None
