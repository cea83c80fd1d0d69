"""From a bundled name, a model's file or a plant file to a description."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from .._errors import AffineDriftError, FileError, listed, located, suggestion
from .._files import Location, user_path
from .._schema import parse
from .description import Description
from .plant_file import read_plant_file
from .readers.urdf import read_urdf
from .spec import PlantSpec

#: The reader of each file suffix. A file with any other suffix is taken for a URDF.
READERS: dict[str, Callable[[Path], Description]] = {".urdf": read_urdf}
_MOTION_SUFFIXES = (".csv", ".tsv", ".mot", ".sto", ".c3d", ".trc", ".parquet")


def bundled_models() -> dict[str, Path]:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the models inside the package; a checkout has them beside it.
    folder = next(path for path in (package / "robots/urdf", package.parent / "robots/urdf") if path.is_dir())
    return {path.stem: path for suffix in ("urdf", "toml") for path in sorted(folder.glob(f"*.{suffix}"))}


def read_description(path: Path, keys: Mapping[str, object]) -> Description:
    """`keys` replace a plant file's values, which in turn replace those that the model's own file implies."""
    if path.suffix.lower() in _MOTION_SUFFIXES:
        raise FileError(f"{path}: this is a motion, not a model. The model comes first: a URDF or a plant file.")
    model_file, table = read_plant_file(path) if path.suffix.lower() == ".toml" else (path, {})
    read = READERS.get(model_file.suffix.lower(), read_urdf)(model_file)
    given = {key: value for key, value in keys.items() if value is not None}
    with located(path):
        spec = parse(PlantSpec, read.spec.as_table() | table | given)
    # An armature that is stated for one joint leaves the other joints' rotors as they are.
    rotors = {joint: inertia for joint, inertia in read.spec.armature.items() if joint not in spec.locked}
    own = spec.armature if "armature" in table | given else {}
    spec = spec.model_copy(update={"armature": rotors | own})
    return replace(read, spec=spec, files=tuple(dict.fromkeys([model_file.resolve(), path.resolve()])))


def model_path(model: Location) -> Path:
    if not isinstance(model, str | os.PathLike):
        raise AffineDriftError(f"Give the model as a bundled name or a path, not as {type(model).__name__}.")
    bundled = bundled_models()
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    path = user_path(model)
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on long names)
        raise FileError(
            f"{path}: there is no such file or bundled model.{suggestion(str(path), bundled)} "
            f"The bundled models are: {listed(sorted(bundled))}."
        )
    return path
