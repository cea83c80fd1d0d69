"""A field of study, such as one sport, and what it may change about an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.errors import no_effect
from ..core.schema import Stored
from ..measurement.markers.fit import MarkerFit
from ..measurement.markers.fitting import fit_capture
from ..measurement.motion_files import read_table
from ..motion.motion import Motion
from ..plant.plant import Plant
from ..recordings.limits import MARKER_SUFFIXES
from ..recordings.options import ReadOptions
from ..report.sections.section import Section
from .context import MotionContext
from .declaration import domain_modules, given_values
from .options import Options
from .setup import Setup


@dataclass(frozen=True, eq=False)
class DomainFindings:
    """What a domain adds to an analysis: parts of the summary by name, and a section of the report."""

    summary: Mapping[str, Stored] = field(default_factory=dict)
    section: Section = field(default_factory=Section)


class Domain:
    """This one suits any mechanism. A subclass is listed in `declaration.py`."""

    #: Its own sections of the summary, whose figures go into a study's table.
    sections: tuple[str, ...] = ()

    def claims(self, plant: Plant) -> bool:
        return True

    def read(self, plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
        refuse_domain_options(options)
        return read_measurement(plant, path, options.reading)

    def more_files(self, options: Options) -> dict[str, Path]:
        """The files that results depend on but that no option names, by role."""
        return {}

    def context(self, motion: Motion) -> MotionContext:
        """Say what is known about a motion before it is analysed."""
        return MotionContext()

    def findings(self, setup: Setup, samples: Chunks, write: TableWriter) -> DomainFindings:
        """Run the domain's own analyses."""
        return DomainFindings()

    def demo(self) -> Motion | None:
        """A simulated motion to show a newcomer."""
        return None


def plugged_domains() -> list[Domain]:
    return [module.DOMAIN for module in domain_modules("domain").values()]


def domain_of(plant: Plant) -> Domain:
    return next((domain for domain in plugged_domains() if domain.claims(plant)), Domain())


def read_measurement(plant: Plant, path: Path, reading: ReadOptions) -> Motion | MarkerFit:
    is_capture = path.suffix.lower() in MARKER_SUFFIXES
    return fit_capture(path, plant, reading) if is_capture else read_table(path, plant, reading)


def refuse_domain_options(options: Options) -> None:
    for name, own in options.domains.items():
        if given := given_values(own):
            raise no_effect(given, f"that is for a {name} model with a C3D or TRC capture")
