"""A field of study, such as one sport, and what it may change about an analysis."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import no_effect
from ..measurement.markers.fit import MarkerFit
from ..measurement.markers.fitting import fit_capture
from ..measurement.motion_files import read_table
from ..motion.motion import Motion
from ..plant.plant import Plant
from ..recordings.limits import MARKER_SUFFIXES
from ..recordings.options import ReadOptions
from .declaration import domain_modules, given_values
from .framing import MotionContext
from .options import Options
from .stage import Stage


class Domain:
    """This one suits any mechanism. A subclass plugs in through `_domains.py`."""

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

    def framing(self, motion: Motion) -> MotionContext:
        return MotionContext()

    def stages(self) -> Sequence[type[Stage]]:
        return ()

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
