"""From a bundled name, a model's file or a plant file to a description."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

import pinocchio as pin

from ..core.errors import AffineDriftError, FileError, listed, located, suggestion
from ..core.files import Location, checked_head, user_path
from ..core.schema import parse
from .description import Description
from .merging import with_keys
from .plant_file import read_plant_file
from .readers.mjcf import read_mjcf
from .readers.osim import read_osim
from .readers.osim_muscles import muscle_groups, with_muscles
from .readers.pinocchio_model import read_model
from .readers.urdf import read_urdf
from .readers.xacro import read_xacro
from .readers.xml_tree import MOST_MEGABYTES
from .robot import check_tree
from .spec import PlantSpec

#: A bundled name, a file, URDF text or a `pinocchio.Model`.
ModelSource: TypeAlias = Location | pin.Model
_READERS: dict[str, Callable[[Path], Description]] = {
    "urdf": read_urdf,
    "mjcf": read_mjcf,
    "osim": read_osim,
}
_MOTION_SUFFIXES = (".csv", ".tsv", ".mot", ".sto", ".c3d", ".trc", ".parquet", ".npz", ".mat")
_BYTE_ORDER_MARK = "\ufeff"


def described(model: ModelSource, keys: Mapping[str, object]) -> tuple[Description, str]:
    """Return the description of a model with these plant-file keys, and what messages call it."""
    keys = dict(keys)
    if isinstance(model, pin.Model):
        name = "The Pinocchio model"
        geometry = keys.pop("geometry", None)
        with located(name):
            description = read_model(model, geometry)
    elif isinstance(model, str) and model.lstrip(f"{_BYTE_ORDER_MARK} \t\r\n").startswith("<"):
        name = "The URDF text"
        description = read_urdf(Path(name), model.lstrip(_BYTE_ORDER_MARK))
    else:
        path = _model_path(model)
        return read_description(path, keys), str(path)
    check_tree(description.robot, name)
    with located(name):
        return with_keys(description, keys), name


def read_description(path: Path, keys: Mapping[str, object]) -> Description:
    """Read a model's file or a plant file.

    `keys` replace a plant file's values, which in turn replace those that the model's own file
    implies. A key whose value is None counts as not given.
    """
    suffix = path.suffix.lower()
    if suffix in _MOTION_SUFFIXES:
        raise FileError(
            f"{path}: this is a motion, not a model. The model comes first: a URDF or a plant file."
        )
    model_file = path
    table: dict[str, object] = {}
    if suffix == ".toml":
        model_file, table = read_plant_file(path)
    table |= {key: value for key, value in keys.items() if value is not None}
    xacro_args = table.pop("xacro_args", {})
    kind = format_of(model_file)
    has_muscles = table.pop("muscles", False)
    if has_muscles not in (True, False) or (has_muscles and kind != "osim"):
        raise FileError(f"{path}: muscles is true or false, and is for an .osim file alone.")
    if not isinstance(xacro_args, Mapping) or (xacro_args and kind != "xacro"):
        raise FileError(
            f"{path}: xacro_args is a table of names and values, and is for a .xacro file alone."
        )
    if kind == "xacro":
        # The folders are needed before the other keys can be checked.
        with located(path):
            checked = parse(PlantSpec, {"package_dirs": table.get("package_dirs", ())})
        description = read_xacro(model_file, xacro_args, checked.package_dirs)
    else:
        description = _READERS[kind](model_file)
    check_tree(description.robot, str(model_file))
    if has_muscles:
        description = with_muscles(description, model_file)
    with located(path):
        description = with_keys(description, table)
    if has_muscles and "groups" not in table:
        description = description.changed(groups=muscle_groups(description))
    files = dict.fromkeys([model_file.resolve(), path.resolve()])
    return replace(description, files=tuple(files))


def bundled_models() -> dict[str, Path]:
    """Return the file of each bundled model, by name. A plant file wins over its URDF."""
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the models inside the package; a checkout has them beside it.
    folders = (package / "robots/urdf", package.parent / "robots/urdf")
    folder = next(filter(Path.is_dir, folders))
    paths = sorted(folder.glob("*.urdf")) + sorted(folder.glob("*.toml"))
    return {path.stem: path for path in paths}


def format_of(path: Path) -> Literal["urdf", "xacro", "mjcf", "osim"]:
    """Tell a model's format by its suffix. Any unknown suffix is taken for a URDF."""
    suffix = path.suffix.lower()
    if suffix == ".xacro":
        return "xacro"
    if suffix == ".osim":
        return "osim"
    if suffix in (".xml", ".mjcf"):
        # MJCF and URDF both go by .xml, and a URDF may hold a <mujoco> inside its <robot>.
        before_robot = checked_head(path, MOST_MEGABYTES).split(b"<robot")[0]
        if re.search(rb"<mujoco[\s>]", before_robot):
            return "mjcf"
    return "urdf"


def _model_path(model: Location) -> Path:
    """Return the file that a bundled name or a user's path stands for."""
    if not isinstance(model, str | os.PathLike):
        raise AffineDriftError(
            "Give the model as a bundled name, a path, URDF text or a pinocchio.Model, not as "
            f"{type(model).__name__}."
        )
    bundled = bundled_models()
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    path = user_path(model)
    # Path.exists raises on long names.
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110
        raise FileError(
            f"{path}: there is no such file or bundled model.{suggestion(str(path), bundled)} "
            f"The bundled models are: {listed(sorted(bundled))}."
        )
    return path
