"""From what the user named to a plant and a motion, and the files that they came from."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TypeAlias

from ..core.errors import AffineDriftError
from ..core.files import Location, sha256, user_path
from ..core.notices import issue
from ..core.version import __version__
from ..description.plant_file import model_sha256
from ..description.reading import ModelSource
from ..measurement.markers.fit import MarkerFit
from ..motion.motion import Motion, checked_motion, on_plant
from ..plant.loading import load
from ..plant.plant import Plant, checked_plant
from ..recordings.external_loads import data_file_of
from ..recordings.limits import check_motion_size
from ..recordings.options import ReadOptions
from ..results.folder import plain
from ..results.summary import InputFile
from .domain import Domain, domain_of, refuse_domain_options
from .options import Options, every_option, with_files

Model: TypeAlias = Plant | ModelSource
Measurement = Motion | MarkerFit | Location


@dataclass(frozen=True, eq=False)
class Subject:
    motion: Motion
    fit: MarkerFit | None
    domain: Domain


def loaded_plant(model: Model, options: Options) -> Plant:
    if not isinstance(model, Plant):
        return load(model, **options.model_keys)
    plant = checked_plant(model)
    issue(plant.description.notices())
    if unlocked := [name for name in options.lock if name not in plant.spec.locked]:
        plant = plant.changed(locked=plant.spec.locked | dict.fromkeys(unlocked, 0.0))
    return plant if options.gravity is None else plant.changed(gravity=options.gravity)


def _input_files(plant: Plant, measurement: Measurement, options: Options) -> dict[str, Path]:
    """Every file that the results depend on, by its role."""
    files = dict(zip(("urdf", "plant_file"), plant.description.files, strict=False))
    if not isinstance(measurement, Motion | MarkerFit):
        if not isinstance(measurement, str | os.PathLike):
            raise AffineDriftError(
                "Give the motion as a file, a motion or a fit, not as "
                f"{type(measurement).__name__}."
            )
        files["motion"] = user_path(measurement)
        files |= {f"merged_{k + 1}": user_path(name) for k, name in enumerate(options.merge)}
        for role in (role for role in files if role.startswith(("motion", "merged"))):
            check_motion_size(files[role])
    for name, value in options.given().items():
        if every_option()[name].is_file and isinstance(value, str) and user_path(value).is_file():
            files[name] = user_path(value)
    if (
        "loads" in files
        and files["loads"].suffix.lower() == ".xml"
        and data_file_of(files["loads"]).is_file()
    ):
        files["load_data"] = data_file_of(files["loads"])
    return files | domain_of(plant).more_files(options)


def described(files: Mapping[str, Path]) -> dict[str, InputFile]:
    return {role: InputFile(name=path.name, sha256=sha256(path)) for role, path in files.items()}


@dataclass(frozen=True)
class Sources:
    """What goes into a result.

    It is hashed before it is read, so that a file edited meanwhile counts as changed.
    """

    #: By role.
    paths: dict[str, Path]
    files: dict[str, InputFile]
    model: str

    @classmethod
    def of(cls, plant: Plant, measurement: Measurement, options: Options) -> "Sources":
        paths = _input_files(plant, measurement, options)
        return cls(paths, described(paths), model_sha256(plant.description))

    def fingerprint(self, options: Options) -> str:
        """The same for two runs that would give the same results."""
        choices = with_files(options.given(), lambda file: Path(file).name)
        hashes = {role: file.sha256 for role, file in self.files.items()}
        everything = plain([__version__, self.model, hashes, choices])
        return hashlib.sha256(json.dumps(everything, sort_keys=True).encode()).hexdigest()


def read_subject(plant: Plant, measurement: Measurement, options: Options) -> Subject:
    domain = domain_of(plant)
    if isinstance(measurement, Motion | MarkerFit):
        found = _already_made(plant, measurement, options)
    else:
        found = domain.read(plant, user_path(measurement), options)
    return (
        Subject(found.motion, found, domain)
        if isinstance(found, MarkerFit)
        else Subject(found, None, domain)
    )


def _already_made(
    plant: Plant, measurement: Motion | MarkerFit, options: Options
) -> Motion | MarkerFit:
    refuse_domain_options(options)
    choices = [item.name for item in fields(ReadOptions)]
    options.reading.refuse(
        choices, "that applies when a file is read, so give it where the motion is made"
    )
    fit = measurement if isinstance(measurement, MarkerFit) else None
    motion = on_plant(plant, fit.motion if fit else checked_motion(measurement))
    issue(motion.provenance.notices)
    return replace(fit, motion=motion) if fit else motion
