"""From what the user named to a plant, a motion and the field of study that they belong to."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._errors import AffineDriftError, listed, located
from .._files import sha256
from .._presentation import Topic
from ..counterfactual.motion import Motion, checked_motion
from ..golf.builder import golfer, is_golfer
from ..golf.capture import fit_swing
from ..golf.club import club_file
from ..golf.topic import golf_topic
from ..measurement.fitting import fit_markers
from ..measurement.limits import MARKER_SUFFIXES, check_motion_size
from ..measurement.motion_files import read_motion
from ..measurement.recording import MarkerFit
from ..plant.loading import bundled_models, load
from ..plant.plant import Plant
from ..plant.schema import parse
from .options import Options

Model = Plant | str | os.PathLike[str]
Measurement = Motion | MarkerFit | str | os.PathLike[str]

_SWING_KEYS = {"body_mass", *inspect.signature(fit_swing).parameters} - {
    "path",
    "mass",
    *Options.model_fields,
}
_FILE_KEYS = ("calibration", "marker_set", "club")
_BUILD_KEYS = ("body_mass", "height", "sex", "club", "shaft", "grip", "handedness")


def checked_options(keywords: Mapping[str, Any]) -> Options:
    given = {key: value for key, value in keywords.items() if value is not None}
    swing = {key: given.pop(key) for key in sorted(_SWING_KEYS & set(given))}
    with located("Option"):
        return parse(Options, given | {"swing": swing})


@dataclass(frozen=True, eq=False)
class Subject:
    motion: Motion
    fit: MarkerFit | None
    topic: Topic
    #: Whether the plant was built here, and so has to be saved with the results.
    built: bool


def loaded_plant(model: Model, options: Options) -> Plant:
    if not isinstance(model, Plant):
        return load(model, gravity=options.gravity)
    return model if options.gravity is None else model._changed(gravity=options.gravity)


def input_files(plant: Plant, measurement: Measurement, options: Options) -> dict[str, Path]:
    """Every file that the results depend on, by its role."""
    files = dict(zip(("urdf", "plant_file"), plant._provenance.files, strict=False))
    if not isinstance(measurement, Motion | MarkerFit):
        files["motion"] = Path(measurement)
        check_motion_size(files["motion"])
    for key in _FILE_KEYS:
        value = options.swing.get(key)
        if isinstance(value, str) and Path(value).is_file():
            files[key] = Path(value)
            files |= {"calibration_urdf": load(value)._provenance.files[0]} if key == "calibration" else {}
    return files


def described(files: Mapping[str, Path]) -> dict[str, dict[str, str]]:
    return {role: {"name": path.name, "sha256": sha256(path)} for role, path in files.items()}


def _is_bundled_golfer(plant: Plant) -> bool:
    return bundled_models()["golfer"].resolve() in plant._provenance.files


def _refuse_golf_options(options: Options) -> None:
    if options.swing:
        flags = listed("--" + key.replace("_", "-") for key in options.swing)
        raise AffineDriftError(
            f"{flags} would have no effect: that is for the model 'golfer' with a C3D or TRC capture. Leave it out."
        )


def _read_file(plant: Plant, path: Path, options: Options) -> Motion | MarkerFit:
    swing = {"mass" if key == "body_mass" else key: value for key, value in options.swing.items()}
    if str(swing.get("club", "")).lower().endswith(".toml"):
        swing["club"] = club_file(Path(swing["club"]))
    shared = {key: getattr(options, key) for key in ("lowpass", "allocation", "length_unit", "subject")}
    is_capture = path.suffix.lower() in MARKER_SUFFIXES
    if is_capture and is_golfer(plant):
        if options.gravity is not None:
            raise AffineDriftError(
                "A golf capture is turned so that z is up. Leave --gravity out, and use --up if need be."
            )
        if not _is_bundled_golfer(plant):
            swing.setdefault("calibration", plant)
        return fit_swing(path, **swing, **shared)
    if _is_bundled_golfer(plant) and swing and set(options.swing) <= set(_BUILD_KEYS):
        plant = golfer(**swing)._changed(gravity=plant._spec.gravity)
    else:
        _refuse_golf_options(options)
    if is_capture:
        return fit_markers(path, plant, **shared)
    return read_motion(path, plant, lowpass=options.lowpass, allocation=options.allocation)


def read_subject(plant: Plant, measurement: Measurement, options: Options) -> Subject:
    if isinstance(measurement, Motion | MarkerFit):
        _refuse_golf_options(options)
        if options.lowpass or options.allocation:
            raise AffineDriftError(
                "lowpass and allocation apply when a file is read. Give them where the motion is made."
            )
        fit = measurement if isinstance(measurement, MarkerFit) else None
        motion = checked_motion(plant, fit.motion if fit else measurement)
    else:
        found = _read_file(plant, Path(measurement), options)
        fit, motion = (found, found.motion) if isinstance(found, MarkerFit) else (None, found)
    if not options.members:
        motion = replace(motion, _refiltered=None)  # it holds the raw samples, which may be large
    topic = golf_topic(motion, fit) if is_golfer(motion._plant) else Topic()
    spec = motion._plant._spec
    unsaved = not motion._plant._provenance.files and not (spec.constraint or spec.input_law)
    return Subject(motion, fit, topic, unsaved)
