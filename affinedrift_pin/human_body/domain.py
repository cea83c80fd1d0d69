"""The bundled human as it plugs into a study: its captures, its shoulders and its throws."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from ..analysis.sampled.chunks import Chunks, TableWriter
from ..core.errors import AffineDriftError
from ..core.files import user_path
from ..description.reading import bundled_models
from ..measurement.markers.fit import MarkerFit
from ..measurement.motion_files import read_table
from ..motion.motion import Motion
from ..plant.plant import LEGS, Plant
from ..recordings.limits import MARKER_SUFFIXES
from ..study.context import MotionContext
from ..study.domain import Domain, DomainFindings, refuse_domain_options
from ..study.options import Options
from ..study.setup import Setup
from .builder import BALL, is_human, person_of
from .chains import SIDES
from .fit import fitted_human
from .options import HumanOptions
from .report import THROW_SCREEN, model_in_words, person_report, plain_words
from .shoulders import anatomical_angles
from .throw import throw_findings

_NAME = "human_body"
_BRANCH_LEAD = 0.05  # s before release, about when the arm lies furthest back


class Human(Domain):
    """The domain of the bundled human, however it was scaled, fitted or saved."""

    sections = ("throw",)

    def claims(self, plant: Plant) -> bool:
        return is_human(plant)

    def read(self, plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
        """Fit a capture, or read a table on the human as it is."""
        if path.suffix.lower() not in MARKER_SUFFIXES:
            refuse_domain_options(options)
            return read_table(path, plant, options.reading)
        refuse_domain_options(options, _NAME)
        if options.gravity is not None or plant.spec.locked:
            raise AffineDriftError(
                "The human is built anew for a capture, upright and with every joint free. Leave "
                "--gravity and --lock out, and use --up if need be."
            )
        return fitted_human(path, _as_built(plant, _own(options)), options.reading)

    def more_files(self, options: Options) -> dict[str, Path]:
        numbered = enumerate(map(user_path, _own(options).calibrate_on), start=1)
        return {f"capture_{number}": path for number, path in numbered if path.is_file()}

    def context(self, motion: Motion) -> MotionContext:
        plant = motion.plant
        context = MotionContext(words=plain_words(plant), methods=model_in_words(plant))
        if BALL not in plant.frames:
            return context
        first, release = motion.time[[0, -1]].tolist()
        return replace(
            context,
            frame=BALL,
            events={"release": release},
            branch=max(first, release - _BRANCH_LEAD),
            body_name="ball and hand",
            body=(BALL,),
            is_alive=True,
            follow=(LEGS,),
            first_screen=THROW_SCREEN,
        )

    def findings(self, setup: Setup, samples: Chunks, write: TableWriter) -> DomainFindings:
        motion = setup.motion
        angles = [
            (f"{side}_{name}", values)
            for side in SIDES
            for name, values in anatomical_angles(motion, side).items()
        ]
        write("shoulders", [("time", motion.time), *angles])
        throw = throw_findings(samples, write) if BALL in motion.plant.frames else None
        return DomainFindings(
            {"throw": throw.figures} if throw else {}, person_report(motion, throw)
        )


DOMAIN = Human()


def _own(options: Options) -> HumanOptions:
    return cast(HumanOptions, options.domains[_NAME])


def _as_built(plant: Plant, options: HumanOptions) -> HumanOptions:
    """Fill the options that were not given with what a user's own human was built from."""
    # The bundled human's mass and height are nobody's, so they must not stand in for the user's.
    if bundled_models()["human"].resolve() in plant.description.files:
        return options
    person = person_of(plant)
    stated = person.model_dump(include={"mass", "height", "sex", "ball"}, exclude_defaults=True)
    built = {"body_mass" if key == "mass" else key: value for key, value in stated.items()}
    return replace(options, **{key: built[key] for key in built if getattr(options, key) is None})
