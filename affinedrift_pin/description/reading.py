"""From a bundled name, a model's file or a plant file to a description."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pinocchio as pin

from ..core.errors import AffineDriftError, FileError, listed, located, suggestion
from ..core.files import Location, checked_head, user_path
from ..core.schema import parse
from .description import Description
from .plant_file import read_plant_file
from .readers.expansion import read_xacro
from .readers.mjcf import read_mjcf
from .readers.osim import read_osim
from .readers.pinocchio_model import read_model
from .readers.urdf import read_urdf
from .readers.xml_tree import MOST_MEGABYTES
from .spec import PlantSpec

#: A bundled name, a file, URDF text or a `pinocchio.Model`.
ModelSource: TypeAlias = Location | pin.Model
_READERS: dict[str, Callable[[Path], Description]] = {
    "urdf": read_urdf,
    "mjcf": read_mjcf,
    "osim": read_osim,
}
_MOTION_SUFFIXES = (".csv", ".tsv", ".mot", ".sto", ".c3d", ".trc", ".parquet")


def bundled_models() -> dict[str, Path]:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the models inside the package; a checkout has them beside it.
    folder = next(
        path for path in (package / "robots/urdf", package.parent / "robots/urdf") if path.is_dir()
    )
    return {
        path.stem: path
        for suffix in ("urdf", "toml")
        for path in sorted(folder.glob(f"*.{suffix}"))
    }


def format_of(path: Path) -> Literal["urdf", "xacro", "mjcf", "osim"]:
    """MJCF and URDF both go by .xml, so there the top element tells.

    Any other suffix is taken for a URDF.
    """
    suffix = path.suffix.lower()
    if suffix in (".xml", ".mjcf") and re.search(
        rb"<mujoco[\s>]", checked_head(path, MOST_MEGABYTES).split(b"<robot")[0]
    ):
        return "mjcf"
    return "xacro" if suffix == ".xacro" else "osim" if suffix == ".osim" else "urdf"


def described(model: ModelSource, keys: Mapping[str, object]) -> tuple[Description, str]:
    """The description, and what messages call the model."""
    keys = dict(keys)
    if isinstance(model, pin.Model):
        with located("The Pinocchio model"):
            return _with_keys(
                read_model(model, keys.pop("geometry", None)), keys
            ), "The Pinocchio model"
    if isinstance(model, str) and model.lstrip("\ufeff \t\r\n").startswith("<"):
        read = read_urdf(Path("The URDF text"), model.lstrip("\ufeff"))
        with located("The URDF text"):
            return _with_keys(read, keys), "The URDF text"
    path = model_path(model)
    return read_description(path, keys), str(path)


def read_description(path: Path, keys: Mapping[str, object]) -> Description:
    """`keys` replace a plant file's values, which in turn replace those that the model's own file
    implies.
    """
    if path.suffix.lower() in _MOTION_SUFFIXES:
        raise FileError(
            f"{path}: this is a motion, not a model. The model comes first: a URDF or a plant file."
        )
    model_file, table = read_plant_file(path) if path.suffix.lower() == ".toml" else (path, {})
    table |= {key: value for key, value in keys.items() if value is not None}
    arguments = table.pop("xacro_args", {})
    kind = format_of(model_file)
    if not isinstance(arguments, Mapping) or (arguments and kind != "xacro"):
        raise FileError(
            f"{path}: xacro_args is a table of names and values, and is for a .xacro file alone."
        )
    if kind == "xacro":
        with located(path):
            packages = parse(
                PlantSpec, {"package_dirs": table.get("package_dirs", ())}
            ).package_dirs
        read = read_xacro(model_file, arguments, packages)
    else:
        read = _READERS[kind](model_file)
    with located(path):
        return replace(
            _with_keys(read, table),
            files=tuple(dict.fromkeys([model_file.resolve(), path.resolve()])),
        )


def _with_keys(read: Description, keys: Mapping[str, object]) -> Description:
    given = {key: value for key, value in keys.items() if value is not None}
    own = read.spec
    spec = parse(PlantSpec, read.spec.as_table() | given)
    # What is stated for one joint leaves the model's own values for the other joints as they are.
    locked = own.locked | spec.locked
    undriven = {*locked, *spec.prescribed, *spec.passive}
    kept: dict[str, Any] = {
        "locked": locked,
        "armature": {x: value for x, value in own.armature.items() if x not in locked}
        | (spec.armature if "armature" in given else {}),
        "bounds": {x: pair for x, pair in own.bounds.items() if x not in undriven}
        | (spec.bounds if "bounds" in given else {}),
        "passive": spec.passive
        if "passive" in given
        else tuple(x for x in own.passive if x not in locked),
        "spring": tuple(x for x in own.spring if x.joint not in locked),
    }
    # Likewise for springs, loops and bushings. An empty list takes the model's own away.
    for key, by in (("spring", "joint"), ("loop", "name"), ("bushing", "name")):
        if key in given:
            stated = getattr(spec, key)
            others = [
                x
                for x in kept.get(key, getattr(own, key))
                if all(getattr(x, by) != getattr(y, by) for y in stated)
            ]
            kept[key] = (*others, *stated) if stated else ()
    remarks = replace(
        read.remarks, gravity_assumed="gravity" not in {*given, *own.model_fields_set}
    )
    return replace(read, spec=spec.model_copy(update=kept), remarks=remarks)


def model_path(model: Location) -> Path:
    if not isinstance(model, str | os.PathLike):
        raise AffineDriftError(
            "Give the model as a bundled name, a path, URDF text or a pinocchio.Model, not as "
            f"{type(model).__name__}."
        )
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
