"""summary.json: what an analysis assumed, and what it found. Stages add sections of their own."""

from pathlib import Path

from pydantic import Field, JsonValue, ValidationError

from ..core.choices import Allocation
from ..core.errors import FileError, located
from ..core.notices import Notice, notices_from_messages
from ..core.schema import Stored, check_format
from ..motion.provenance import Filter, Provenance, Recovery
from .folder import Folder

SUMMARY_FORMAT = 1
SUMMARY = "summary.json"


class InputFile(Stored):
    name: str
    sha256: str


class PlantSummary(Stored):
    """The plant file's keys follow these. An infinite bound is stored as null."""

    name: str
    coordinates: list[str]
    inputs: list[str]
    sources: list[str]
    input_bounds: dict[str, list[float | None]]
    mass: float
    position_units: dict[str, str] = Field(default_factory=dict)
    input_units: dict[str, str] = Field(default_factory=dict)


class MotionSummary(Provenance):
    samples: int
    start: float
    end: float


class Figure(Stored):
    figure: str
    label: str
    #: The same in SI units, unrounded. The first release did not store these.
    value: float | None = None
    unit: str = ""
    #: Why it should be doubted, if it is read where the motion is unreliable.
    caution: str = ""


class UnreliableSpan(Stored):
    """A span (s) in which the inputs should not be trusted."""

    start: float
    end: float
    reason: str


class Summary(Stored):
    format: int
    version: str
    inputs: dict[str, InputFile]
    #: Stands for the model as it was read, with whatever its file includes. Earlier releases did
    #: not store it.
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


def readable_summary(folder: Path) -> Summary | None:
    """None where the folder holds no results that can be read."""
    try:
        return read_summary(folder)
    except FileError:
        return None


def read_summary(folder: Path) -> Summary:
    index = Folder(folder, SUMMARY).index()
    if index is None:
        raise FileError(
            f"{folder}: this is not a results folder, since it has no {SUMMARY} from this tool. "
            "Run 'affinedrift analyze' first."
        )
    content = index.stored()
    with located(folder / SUMMARY):
        check_format(content.get("format"), SUMMARY_FORMAT)
        try:
            summary = Summary.model_validate(content)
        except ValidationError:
            raise FileError("this file is damaged. Run the analysis again.") from None
    return (
        summary
        if "notices" in content
        else summary.updated(notices=notices_from_messages(content["warnings"]))
    )
