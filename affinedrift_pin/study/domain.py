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
from ..report.sections.section import Section
from .context import MotionContext
from .declaration import domain_modules, given_values
from .options import Options
from .setup import Setup


@dataclass(frozen=True, eq=False)
class DomainFindings:
    """What a domain adds: parts of the summary, by name, and a section of the report."""

    summary: Mapping[str, Stored] = field(default_factory=dict)
    section: Section = field(default_factory=Section)


class Domain:
    """The domain that suits any mechanism. A subclass is listed in `declaration.py`."""

    #: Its own sections of the summary, whose figures go into a study's table.
    sections: tuple[str, ...] = ()

    def claims(self, plant: Plant) -> bool:
        """Tell whether a plant belongs to this domain."""
        return True

    def read(self, plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
        """Fit a capture of markers, or read a table of joint positions."""
        refuse_domain_options(options)
        read = fit_capture if path.suffix.lower() in MARKER_SUFFIXES else read_table
        return read(path, plant, options.reading)

    def more_files(self, options: Options) -> dict[str, Path]:
        """Return the files that results depend on but that no option names, by role."""
        return {}

    def context(self, motion: Motion) -> MotionContext:
        """Say what is known about a motion before it is analysed."""
        return MotionContext()

    def findings(self, setup: Setup, samples: Chunks, write: TableWriter) -> DomainFindings:
        """Run the domain's own analyses."""
        return DomainFindings()

    def demo(self) -> Motion | None:
        """Return a simulated motion to show a newcomer, if the domain has one."""
        return None


def plugged_domains() -> list[Domain]:
    """Return the domains that `declaration.py` lists."""
    return [module.DOMAIN for module in domain_modules("domain").values()]


def domain_of(plant: Plant) -> Domain:
    """Return the first domain that claims a plant, or else the general one."""
    for domain in plugged_domains():
        if domain.claims(plant):
            return domain
    return Domain()


def refuse_domain_options(options: Options, reader: str = "") -> None:
    """Refuse the domains' options that nothing would use, but for those of the domain `reader`."""
    given = {name: given_values(own) for name, own in options.domains.items()}
    for own in given.values():
        if idle := [key for key in own if key not in given.get(reader, ())]:
            users = " or ".join(name for name in given if idle[0] in given[name]).replace("_", " ")
            raise no_effect(idle, f"that is for a {users} model with a C3D or TRC capture")
