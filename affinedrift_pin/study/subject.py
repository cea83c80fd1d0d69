"""Turn what the user named into a plant and a motion, and record the files behind them."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from ..core.errors import AffineDriftError, no_effect
from ..core.files import Location, sha256, user_path
from ..core.notices import issue
from ..core.version import __version__
from ..description.plant_file import model_sha256
from ..description.reading import ModelSource
from ..measurement.markers.fit import MarkerFit
from ..motion.motion import Motion, on_plant
from ..plant.loading import load
from ..plant.plant import Plant
from ..recordings.external_loads import data_file_of
from ..recordings.limits import check_motion_size
from ..results.folder import plain
from ..results.summary import InputFile
from .domain import Domain, domain_of, refuse_domain_options
from .options import Options, every_option, with_files

Model: TypeAlias = Plant | ModelSource
Measurement = Motion | MarkerFit | Location


@dataclass(frozen=True, eq=False)
class Subject:
    """The motion to analyse, its fit if it came from markers, and its domain."""

    motion: Motion
    fit: MarkerFit | None
    domain: Domain


def loaded_plant(model: Model, options: Options) -> Plant:
    """Load a model, or take a plant as it is, with the options' locks and gravity."""
    if not isinstance(model, Plant):
        return load(model, **options.model_keys)
    issue(model.description.notices())
    if options.leave_out:
        raise no_effect(["leave_out"], "that applies when a model is loaded")
    if options.muscles and not model.muscles:
        raise no_effect(["muscles"], "that applies when a model is loaded")
    model = model.with_locks({name: 0.0 for name in options.lock if name not in model.spec.locked})
    return model if options.gravity is None else model.changed(gravity=options.gravity)


def _input_files(plant: Plant, measurement: Measurement, options: Options) -> dict[str, Path]:
    """Return every file that the results depend on, by its role."""
    files = dict(zip(("urdf", "plant_file"), plant.description.files, strict=False))
    if isinstance(measurement, str | os.PathLike):
        logs = {"motion": user_path(measurement)}
        for number, name in enumerate(options.merge, start=1):
            logs[f"merged_{number}"] = user_path(name)
        for path in logs.values():
            check_motion_size(path)
        files |= logs
    elif not isinstance(measurement, Motion | MarkerFit):
        raise AffineDriftError(
            f"Give the motion as a file, a motion or a fit, not as {type(measurement).__name__}."
        )
    for name, value in options.given().items():
        if every_option()[name].is_file and isinstance(value, str) and user_path(value).is_file():
            files[name] = user_path(value)
    loads = files.get("loads")
    if loads and loads.suffix.lower() == ".xml" and data_file_of(loads).is_file():
        files["load_data"] = data_file_of(loads)
    return files | domain_of(plant).more_files(options)


def described(files: Mapping[str, Path]) -> dict[str, InputFile]:
    """Return each file's name and hash, by its role."""
    return {role: InputFile(name=path.name, sha256=sha256(path)) for role, path in files.items()}


@dataclass(frozen=True)
class Sources:
    """What goes into a result.

    It is hashed before it is read, so that a file edited meanwhile counts as changed.
    """

    #: By role.
    paths: dict[str, Path]
    files: dict[str, InputFile]
    #: The hash of the plant's description.
    model: str

    @classmethod
    def of(cls, plant: Plant, measurement: Measurement, options: Options) -> "Sources":
        paths = _input_files(plant, measurement, options)
        return cls(paths, described(paths), model_sha256(plant.description))

    def fingerprint(self, options: Options) -> str:
        """Return a hash that is the same for two runs that would give the same results."""
        choices = with_files(options.given(), lambda file: Path(file).name)
        hashes = {role: file.sha256 for role, file in self.files.items()}
        everything = plain([__version__, self.model, hashes, choices])
        return hashlib.sha256(json.dumps(everything, sort_keys=True).encode()).hexdigest()


def read_subject(plant: Plant, measurement: Measurement, options: Options) -> Subject:
    """Read a file as the plant's domain does, or take a motion or a fit that is already made."""
    domain = domain_of(plant)
    if isinstance(measurement, Motion):
        measurement = _already_made(plant, measurement, options)
    elif isinstance(measurement, MarkerFit):
        measurement = replace(measurement, motion=_already_made(plant, measurement.motion, options))
    else:
        measurement = domain.read(plant, user_path(measurement), options)
    if isinstance(measurement, MarkerFit):
        return Subject(measurement.motion, measurement, domain)
    return Subject(measurement, None, domain)


def _already_made(plant: Plant, motion: Motion, options: Options) -> Motion:
    """Put a motion on the plant and repeat its warnings. Options for reading it are refused."""
    refuse_domain_options(options)
    reason = "that applies when a file is read, so give it where the motion is made"
    options.reading.refuse(vars(options.reading), reason)
    motion = on_plant(plant, motion)
    issue(motion.provenance.notices)
    return motion
